"""Parquet files and folders."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from surebits.io.files import open_files, parquet
from tests.io.reading import CLEAN, contents


@pytest.mark.parametrize("group_rows", [7, 1000])
def test_parquet_keeps_its_types(tmp_path, monkeypatch, group_rows):
    monkeypatch.setattr(parquet, "PART_ROWS", 20)
    table = {"code": ["1", "2", None] * 99, "a.b": [2**60 + 1, None, 3] * 99}
    pq.write_table(pa.table(table), tmp_path / "t.parquet", row_group_size=group_rows)
    assert contents(tmp_path / "t.parquet")[0] == table


@pytest.mark.parametrize("group_rows", [5, 1000])
def test_parquet_parts_of_long_text_are_small(tmp_path, monkeypatch, group_rows):
    monkeypatch.setattr(parquet, "PART_BYTES", 20_000)
    table = {"text": [f"{i:1000}" for i in range(300)], "n": list(range(300))}
    pq.write_table(pa.table(table), path := tmp_path / "t.parquet", row_group_size=group_rows)
    source = open_files(path, {})
    assert max(len(part.load()["text"]) for part in source.parts(["text"])) <= 20
    assert len(list(source.parts(["n"]))) == 1
    assert contents(path)[0] == table


def test_folder_names_never_merge(tmp_path):
    table = {"x": [1, 2, 3], "version": ["1.1", "1.10", None]}
    pq.write_to_dataset(pa.table(table), tmp_path, partition_cols=["version"])
    assert contents(tmp_path)[0] == table


def test_parquet_folders_name_columns(tmp_path):
    table = {"x": [1, 2, 3], "year": [2023, 2024, None], "shop": ["a/b", "c", "c"]}
    pq.write_to_dataset(pa.table(table), tmp_path, partition_cols=["year", "shop"])
    (tmp_path / "_SUCCESS").touch()
    assert contents(tmp_path)[0] == table
    (tmp_path / "notes.txt").write_text("hello")
    with pytest.raises(ValueError, match=r"notes\.txt' is not Parquet"):
        contents(tmp_path)


def test_broken_parquet_is_refused(read):
    with pytest.raises(ValueError, match="as Parquet"):
        read(CLEAN, "table.parquet")
