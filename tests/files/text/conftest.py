import pytest

from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.files.text import read_text


@pytest.fixture
def read(tmp_path):
    def read(content, name="record.csv", **settings):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_text(path, Settings(**settings))

    return read
