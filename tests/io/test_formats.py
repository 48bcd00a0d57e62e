"""Folders, and the formats and frames that keep their types."""

import gzip
import json
import sys
from datetime import date, datetime, timedelta
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset
import pyarrow.feather
import pyarrow.parquet as pq
import pyreadstat
import pytest

import surebits as sb
from surebits.io import open_source, streamed
from surebits.io.files import json_records
from tests.io.reading import contents

TABLE = {"n": [1, None, 3], "word": ["a", "b", None], "day": [date(2024, 1, d) for d in (1, 2, 3)]}
RECORDS = [{"n": 1, "word": "a"}, {"word": "b"}, {"n": 3}]
PLAIN = {name: TABLE[name] for name in ("n", "word")}


@pytest.fixture
def partitioned(tmp_path):
    table = {"x": [1, 2, 3], "year": [2023, 2024, 2024], "shop": ["007", "7", "8"]}
    pq.write_to_dataset(pa.table(table), tmp_path / "run=1", partition_cols=["year", "shop"])
    return tmp_path / "run=1", table


def test_partitions_are_columns_however_the_files_are_named(partitioned):
    folder, table = partitioned
    files = sorted(folder.rglob("*.parquet"))
    (folder / "_temporary").mkdir()
    (folder / "_temporary/part.parquet").write_text("unfinished")
    for data in (
        folder,
        files,
        sorted(folder.glob("y*")),
        f"{folder}/*/*/*.parquet",
        f"{folder}/**",
    ):
        assert contents(data)[0] == table
    assert contents(files[0])[0] == {"x": [1]}


def test_links_are_followed_once_and_litter_is_passed_over(partitioned, tmp_path):
    folder, table = partitioned
    (folder / "year=2024").rename(tmp_path / "elsewhere")
    (folder / "year=2024").symlink_to(tmp_path / "elsewhere")
    (folder / "again").symlink_to(folder)
    (folder / "latest").symlink_to(folder / "year=2023")
    for name in ("desktop.ini", "Thumbs.db", "~$book.xlsx", ".DS_Store"):
        (folder / name).write_text("junk")
    assert contents(folder)[0] == table
    assert contents([*sorted(folder.glob("year=*")), folder / "~$book.xlsx"])[0] == table
    (folder / "gone").symlink_to(tmp_path / "nowhere")
    with pytest.raises(ValueError, match="link to nothing"):
        contents(folder)


@pytest.mark.parametrize(
    ("log", "name"), [("_delta_log/0.json", "Delta"), ("metadata/v1.metadata.json", "Iceberg")]
)
def test_tables_with_a_log_are_refused_by_name(partitioned, log, name):
    folder, table = partitioned
    files = sorted(folder.rglob("*.parquet"))
    (folder / log).parent.mkdir()
    (folder / log).write_text("{}")
    for data in (folder, folder.parent, folder / "year=2024", f"{folder}/*/*/*.parquet", files):
        with pytest.raises(ValueError, match=f"{name} table.* Pass "):
            contents(data)
    assert contents(pyarrow.dataset.dataset(files))[0] == {"x": table["x"]}


@pytest.mark.parametrize(
    ("suffix", "parts"),
    [
        ("csv", ["", "n,word\n", 'n,word\n1,"a \\"b\\", c"\n,b\n', 'n,word\n3,""\n']),
        ("json", ["", '{"word":"a \\"b\\", c","n":1}\n', '{"word":"b"}\n', '{"n":3}\n']),
    ],
)
@pytest.mark.parametrize("packed", ["", ".gz"])
def test_folders_as_spark_writes_them(tmp_path, suffix, parts, packed):
    for at, text in enumerate(parts):
        data = gzip.compress(text.encode()) if packed else text.encode()
        (tmp_path / f"part-0000{at}-5f3a-c000.{suffix}{packed}").write_bytes(data)
    assert contents(tmp_path) == ({"n": [1, None, 3], "word": ['a "b", c', "b", None]}, "")


@pytest.mark.parametrize("block", [8, 2**20])
@pytest.mark.parametrize("indent", [None, 2])
def test_an_array_of_records(read, monkeypatch, block, indent):
    monkeypatch.setattr(json_records, "BLOCK_BYTES", block)
    text = json.dumps(RECORDS, indent=indent)
    assert read(text, "t.json") == read("\ufeff" + text, "t.json") == read(text, "t") == (PLAIN, "")
    for broken in (text[:-1], text[:-9], text + "]", "[1, 2]", '[{"a": 1} {"a": 2}]'):
        with pytest.raises(ValueError, match=r"Line \d+ .* array of JSON objects"):
            read(broken, "t.json")


def test_json_numbers_can_be_kept_as_written(read):
    assert read('{"v": 1.10}\n{"v": 1.1}', "t.json", as_text="v")[0] == {"v": ["1.10", "1.1"]}
    ids = [2**64 - 1, 2**64 - 2]
    assert read("\n".join(json.dumps({"id": n}) for n in ids), "t.json")[0] == {"id": ids}


def test_token_lists_in_files_and_streams(tmp_path):
    lists, labels = [["New York", "b"], None, ["b", "b"], []] * 5, [1, 0, 0, 1] * 5
    table = pa.table({"tokens": lists, "label": labels})
    pq.write_table(table, tmp_path / "t.parquet")
    pyarrow.feather.write_feather(table, tmp_path / "t.feather")
    (tmp_path / "t.json").write_text(json.dumps(table.to_pylist()))
    (tmp_path / "t.jsonl").write_text("\n".join(map(json.dumps, table.to_pylist())))
    expected = str(sb.rank_tokens(lists, labels)).splitlines()[2:]
    twice = [tmp_path / "t.parquet"] * 2
    for data in (*tmp_path.iterdir(), pl.from_arrow(table).lazy()):
        assert str(sb.rank_tokens(data, "label", text="tokens")).splitlines()[2:] == expected
    assert sb.rank_tokens(twice, "label", text="tokens")["New York"].count == 10
    assert contents(tmp_path / "t.jsonl")[0]["tokens"][:2] == ['["New York", "b"]', None]


def test_token_lists_of_mixed_types_are_refused(tmp_path):
    (path := tmp_path / "t.json").write_text('{"t": ["a", 1], "y": 0}\n{"t": ["b"], "y": 1}')
    with pytest.raises(ValueError, match="all of strings"):
        sb.rank_tokens(path, "y", text="t")


def test_feather_lazy_frames_and_datasets_are_streamed(tmp_path, monkeypatch):
    monkeypatch.setattr(streamed, "PART_CELLS", 1)
    table = pa.Table.from_batches(pa.table(TABLE).to_batches(1))
    pyarrow.feather.write_feather(table, path := tmp_path / "t.feather")
    with pa.ipc.new_stream(tmp_path / "stream", table.schema) as writer:
        writer.write(table)
    dataset = pyarrow.dataset.dataset(path, format="feather")
    for data in (path, tmp_path / "stream", dataset):
        assert contents(data) == (TABLE, "")
        assert len(list(open_source(data).parts(["day", "n"]))) == 3
    assert contents(pl.scan_ipc(path)) == (TABLE, "")


def test_arff(read):
    text = (
        "% plants\n@relation p\n@attribute 'plant height' numeric\n"
        "@attribute soil {'wet clay',sürr}\n@data\n1.5,'wet clay'\n?,sürr\n2,?\n"
    )
    assert read(text, "p.arff")[0] == {
        "plant height": [1.5, None, 2],
        "soil": ["wet clay", "sürr", None],
    }
    for row in ("3,sand", "3,sürr,4", "3", "tall,sürr", "3,'wet", "3,,sürr", "{0 3}"):
        with pytest.raises(ValueError, match=r"Line 9 .* as ARFF"):
            read(text + row, "p.arff")


def test_arff_strings_and_dates(read):
    text = (
        "@RELATION r\r\n@ATTRIBUTE said STRING % free text\r\n@attribute day date 'dd/MM/yyyy'\r\n"
        "@attribute at date\r\n@attribute k{ 1, '?' }\r\n@DATA\r\n"
        "'it\\'s 5%, or so', 01/02/2024, 2024-02-01T09:30:00, '?' % odd\r\n"
        '"a\\nb",?,?,1\r\n?,?,?,?\r\n'
    )
    assert read(text, "p.arff")[0] == {
        "said": ["it's 5%, or so", "a\nb", None],
        "day": [datetime(2024, 2, 1), None, None],
        "at": [datetime(2024, 2, 1, 9, 30), None, None],
        "k": ["?", "1", None],
    }


@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_value_labels(tmp_path, monkeypatch, suffix):
    frame = pd.DataFrame({"sex": [1, 2, None], "age": [30, 99, 41.0], "note": ["a", "", "b"]})
    labels = {"sex": {1: "male", 2: "female"}, "age": {99: "refused"}}
    path = tmp_path / f"study.{suffix}"
    getattr(pyreadstat, f"write_{suffix}")(frame, str(path), variable_value_labels=labels)
    table, notes = contents(path)
    assert table == {"sex": ["male", "female", None], "age": [30, 99, 41], "note": ["a", None, "b"]}
    assert "'refused'" in notes
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(ImportError, match=r"(SPSS|Stata) files needs pyreadstat.*'readstat' extra"):
        contents(path)


def test_portable_spss(tmp_path):
    pyreadstat.write_por(pd.DataFrame({"X": [1.5, 2], "T": ["a", ""]}), str(tmp_path / "t.por"))
    assert contents(tmp_path / "t.por")[0] == {"X": [1.5, 2], "T": ["a", None]}
    with pytest.raises(ValueError, match="encoding does not apply"):
        contents(tmp_path / "t.por", encoding="cp1252")


def test_sas_transport_and_a_broken_file(tmp_path, read):
    pyreadstat.write_xport(pd.DataFrame({"x": [1.5, 2]}), str(tmp_path / "t.xpt"))
    assert contents(tmp_path / "t.xpt")[0] == {"x": [1.5, 2]}
    with pytest.raises(ValueError, match="as SAS"):
        read("x\n1\n", "t.sas7bdat")


def test_int96_reaches_the_year_9999(tmp_path):
    table = {"end": [datetime(9999, 12, 31), datetime(2024, 1, 1)]}
    pq.write_table(pa.table(table), tmp_path / "t.parquet", use_deprecated_int96_timestamps=True)
    assert contents(tmp_path)[0] == table


def test_intervals_and_periods_are_quantities(tmp_path):
    query = duckdb.sql(
        "FROM (VALUES (INTERVAL '1 day 2 hours'), (NULL), (INTERVAL '90 seconds')) t(x)"
    )
    query.write_parquet(str(tmp_path / "t.parquet"))
    for data in (query, tmp_path / "t.parquet"):
        assert contents(data)[0] == {"x": [timedelta(hours=26), None, timedelta(seconds=90)]}
    frame = pd.DataFrame({"x": pd.PeriodIndex(["2024Q2", None], freq="Q")})
    frame.to_parquet(tmp_path / "t.parquet")
    for data in (frame, frame.astype(object), tmp_path / "t.parquet"):
        assert contents(data)[0] == {"x": [datetime(2024, 4, 1), None]}
    ranges = pd.arrays.IntervalArray.from_breaks([0, 2, np.inf])
    assert contents({"x": ranges})[0]["x"] == pytest.approx([1, 2])


def test_a_saved_index_is_not_data(tmp_path):
    frame = pd.DataFrame({"x": [1, 2, 3]}, index=[5, 1, 9])
    frame.to_parquet(tmp_path / "t.parquet")
    frame.to_feather(tmp_path / "t.feather")
    frame.rename_axis("__null_dask_index__").to_parquet(tmp_path / "dask.parquet")
    path = tmp_path / "t.parquet"
    frames = [pa.table(frame), pl.read_parquet(path), pl.scan_parquet(path)]
    for data in (*tmp_path.iterdir(), *frames, pyarrow.dataset.dataset(path)):
        assert contents(data)[0] == {"x": [1, 2, 3]}


def test_long_ids_are_the_same_in_every_source(read):
    ids = [2**63, 2**63 + 1, 5]
    columns = [
        ids,
        np.array(ids, np.uint64),
        [Decimal(f"{n}.00") for n in ids],
        pa.array(ids, pa.decimal128(38)),
    ]
    for values in columns:
        assert contents({"id": values})[0] == {"id": ids}
    assert read("\n".join(["id", *map(str, ids)]))[0] == {"id": ids}


def test_polars_objects_are_compared_by_value():
    objects = pl.Series("x", [Decimal(i % 2) for i in range(6)], pl.Object)
    assert sb.entropy(objects) == 1
    assert contents(pl.DataFrame([objects]))[0] == {"x": [0, 1] * 3}


def test_an_option_that_would_do_nothing_is_refused(tmp_path, read):
    pq.write_table(pa.table(TABLE), path := tmp_path / "t.parquet")
    for data, options in ((path, {"delimiter": ";"}), (pa.table(TABLE), {"header": False})):
        with pytest.raises(ValueError, match=f"{next(iter(options))} does not apply"):
            contents(data, **options)
    with pytest.raises(ValueError, match="sheet does not apply to delimited text"):
        read("a\n1\n", sheet=1)
    assert contents(path, header=True, sheet=None)[0] == TABLE
