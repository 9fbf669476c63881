import signal
import stat
import subprocess
import sys

import pytest

from ocean_gapfill.files.atomic import whole_file

DYING = """
import signal, sys
from ocean_gapfill.files.atomic import whole_file
signal.signal(signal.SIGHUP, signal.SIG_DFL)
with whole_file(sys.argv[1]) as partial:
    partial.write_text("half")
    signal.raise_signal(signal.SIGHUP)
"""
WITHOUT_ROOM = """
import resource, sys
import ocean_gapfill as og
model = og.load_model("tests/released/0.1.0/buoy.linear.model.nc")
resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))
try:
    model.save(sys.argv[1])
except og.InputError as error:
    print(error)
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "out.nc"


@pytest.fixture
def handle(request):
    def handle(number, handler):
        previous = signal.signal(number, handler)
        request.addfinalizer(lambda: signal.signal(number, previous))

    return handle


@pytest.fixture
def python(path, request):
    def python(program):
        command = [sys.executable, "-c", program, path]
        return subprocess.run(command, cwd=request.config.rootpath, capture_output=True, text=True)

    return python


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("old", [0o600, 0o664, 0o444])
def test_a_replaced_file_keeps_its_permissions_and_is_private_meanwhile(path, old):
    path.touch()
    path.chmod(old)
    with whole_file(path, overwrite=True) as partial:
        partial.write_text("new")
        assert mode(partial) == 0o600
    assert (mode(path), path.read_text()) == (old, "new")


def test_a_new_file_has_the_usual_permissions(path, tmp_path):
    with whole_file(path) as partial:
        partial.write_text("new")
    (tmp_path / "other").touch()
    assert mode(path) == mode(tmp_path / "other")


@pytest.mark.parametrize(("presses", "reached"), [(1, ["the end"]), (2, [])])
def test_ctrl_c_waits_for_the_writer_once_and_keeps_the_old_file(path, handle, presses, reached):
    handle(signal.SIGINT, signal.default_int_handler)
    path.write_text("old")
    steps = []
    with pytest.raises(KeyboardInterrupt), whole_file(path, overwrite=True) as partial:
        partial.write_text("new")
        for _ in range(presses):
            signal.raise_signal(signal.SIGINT)
        steps.append("the end")
    assert steps == reached
    assert (list(path.parent.iterdir()), path.read_text()) == ([path], "old")
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


@pytest.mark.parametrize("handler", [signal.SIG_IGN, lambda *_: None], ids=["nohup", "the caller's own"])
def test_a_signal_that_ends_nothing_loses_nothing(path, handle, handler):
    handle(signal.SIGHUP, handler)
    with whole_file(path) as partial:
        partial.write_text("whole")
        signal.raise_signal(signal.SIGHUP)
    assert path.read_text() == "whole"


def test_a_script_that_a_signal_ends_leaves_nothing(path, python):
    assert python(DYING).returncode == -signal.SIGHUP
    assert not list(path.parent.iterdir())


def test_a_full_disk_gives_a_message_and_leaves_nothing(path, python):
    run = python(WITHOUT_ROOM)
    assert "cannot be written" in run.stdout
    assert run.returncode == 0
    assert not list(path.parent.iterdir())
