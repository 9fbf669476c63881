import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=20, database=None)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail if a test is skipped, as for want of a browser")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    is_worker = hasattr(session.config, "workerinput")
    if session.config.getoption("--no-skips") and not is_worker and reporter.stats.get("skipped"):
        reporter.write_line("\nTests were skipped, and with --no-skips that is a failure.", red=True)
        session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def shared():
    """The folder of real records, which are not ours to distribute."""
    folder = os.environ.get("OCEAN_GAPFILL_DATA")
    if not folder:
        pytest.skip("OCEAN_GAPFILL_DATA does not name the folder of real records")
    return Path(folder)
