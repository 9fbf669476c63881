import os
import subprocess
import sys

import pytest

MODULE = """
from ocean_gapfill.core.kernel import kernel

@kernel
def double(x):
    return 2 * x

@kernel
def halve(x):
    return x / 2

print(halve(double(21)))
"""


@pytest.fixture
def start(tmp_path, request):
    (tmp_path / "loops.py").write_text(MODULE)
    inherited = {name: value for name, value in os.environ.items() if name not in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME")}

    def start(**environment):
        environment = inherited | {"PYTHONPATH": str(request.config.rootpath)} | environment
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([sys.executable, "loops.py"], cwd=tmp_path, env=environment, **pipes)

    return start


def test_first_runs_at_once_say_that_they_compile_and_later_ones_do_not(start):
    outputs = [process.communicate() for process in [start() for _ in range(3)]]
    assert [stdout for stdout, _ in outputs] == ["21.0\n"] * 3
    assert max(stderr.count("Compiling") for _, stderr in outputs) == 1
    assert start().communicate() == ("21.0\n", "")


def test_it_works_where_no_cache_can_be_written(start, tmp_path):
    # Files stand where the folders would be made, since permissions do not stop root.
    (tmp_path / "__pycache__").touch()
    (tmp_path / "home").touch()
    stdout, stderr = start(HOME=str(tmp_path / "home")).communicate()
    assert stdout == "21.0\n"
    assert "NUMBA_CACHE_DIR" in stderr


CALLER = """
from ocean_gapfill.core.kernel import kernel
from callee import OFFSET, inner

@kernel
def outer(x):
    return inner(x) + OFFSET

print(outer(1))
"""
CALLEE = """
from ocean_gapfill.core.kernel import kernel

OFFSET = {offset}

@kernel
def inner(x):
    return {factor} * x
"""


def test_a_change_in_another_file_is_not_served_from_the_cache(start, tmp_path):
    (tmp_path / "loops.py").write_text(CALLER)
    for factor, offset in [(2, 0), (3, 0), (3, 10)]:
        (tmp_path / "callee.py").write_text(CALLEE.format(factor=factor, offset=offset))
        assert start(PYTHONDONTWRITEBYTECODE="1").communicate()[0] == f"{factor + offset}\n"


def test_a_damaged_cache_is_made_again(start, tmp_path):
    start().communicate()
    indexes = list(tmp_path.glob("__pycache__/*.nbi"))
    assert indexes
    for index in indexes:
        index.write_bytes(index.read_bytes()[:40])
    assert start().communicate()[0] == "21.0\n"
    assert start().communicate() == ("21.0\n", "")
