import pytest

from surebits.io.files import delimited
from tests.io.reading import contents


@pytest.fixture
def read(tmp_path):
    def read(text, name="table.csv", **options):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return contents(tmp_path / name, **options)

    return read


@pytest.fixture
def column(read):
    def column(cells, **options):
        text = "row\tx\n" + "".join(f"{row}\t{cell}\n" for row, cell in enumerate(cells))
        table, notes = read(text, **options)
        return table["x"], notes

    return column


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(delimited, "HEAD_BYTES", 4096)
    monkeypatch.setattr(delimited, "BLOCK_BYTES", (8192, 8192))
