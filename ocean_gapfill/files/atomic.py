"""An output is written whole or not at all."""

import os
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.signals import signals_held


def check_writable(path: str | os.PathLike[str], overwrite: bool = False) -> None:
    """Refuse an output that cannot be written. Call it before long work, so that the work is not lost."""
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file to write.")
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists. Choose another name, or replace it with --overwrite (overwrite=True).")
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a regular file. Name a file to write.")
    if not path.parent.is_dir():
        raise InputError(f"{path} cannot be written: there is no folder {path.parent}. Make it first.")
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"{path} cannot be written: the folder is read-only. Choose another folder.")


@contextmanager
def whole_file(path: str | os.PathLike[str], overwrite: bool = False) -> Iterator[Path]:
    """Yield a temporary path beside `path`, which takes its name only if the block succeeds.

    A file that replaces another has that one's permissions. A signal leaves no temporary file behind.
    """
    path = Path(path)
    check_writable(path, overwrite)
    partial = path.with_name(f".{uuid.uuid4().hex[:12]}.partial{path.suffix}")
    try:
        with signals_held(before_dying=lambda: partial.unlink(missing_ok=True)):
            if path.exists():
                partial.touch(0o600)  # what may be private is so while it is written, too
            yield partial
        check_writable(path, overwrite)  # someone may have written it meanwhile
        if path.exists():
            _copy_permissions(path, partial)
        partial.replace(path)
    except OSError as error:
        cause = error.strerror or error
        raise InputError(f"{path} cannot be written: {cause}. Check the disk and the name.") from error
    finally:
        partial.unlink(missing_ok=True)


def _copy_permissions(old: Path, new: Path) -> None:
    status = old.stat()
    mode = stat.S_IMODE(status.st_mode)
    if status.st_gid != new.stat().st_gid:
        try:
            os.chown(new, -1, status.st_gid)
        except PermissionError:  # what the old group might do, another may not
            mode &= ~stat.S_IRWXG
    new.chmod(mode)
