import pytest

from evoframe.tables import ReadOptions, read_table


@pytest.fixture
def read(tmp_path):
    """Reads text or bytes as a file."""

    def call(content, like=None, target=None, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, ReadOptions(**options), like=like, target=target)

    return call
