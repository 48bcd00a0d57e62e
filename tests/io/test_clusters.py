"""Dask and Spark frames give the answers of the same rows in memory."""

import os
import shutil
import sys

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from distributed import Client, LocalCluster

import surebits as sb
from tests.coding import plain_table

ROWS = 3000


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    label = rng.integers(3, size=ROWS)
    return pd.DataFrame(
        {
            "word": pd.array(
                np.array(["a", "b", "c", None])[(label + rng.integers(2, size=ROWS))], "str"
            ),
            "a.b `c`": rng.integers(20, size=ROWS),
            "size": np.where(rng.random(ROWS) < 0.1, np.nan, rng.normal(label)),
            "day": np.datetime64("2024-01-01", "us") + rng.integers(300, size=ROWS).astype("m8[D]"),
            "id": [f"row{i}" for i in range(ROWS)],
            "weight": rng.random(ROWS) + 0.5,
            "label": label,
        }
    )


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, scheduler_kwargs=scheduler, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def spark():
    if not shutil.which("java") and not os.environ.get("CI"):
        pytest.skip("Spark needs Java")
    from pyspark.sql import SparkSession

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("SPARK_LOCAL_HOSTNAME", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        settings = {
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
        }
        with SparkSession.builder.master("local[2]").config(map=settings).getOrCreate() as session:
            yield session


def assert_same_ranking(spread, frame, target="label", **options):
    found, expected = (
        pa.table(sb.rank_columns(data, target, **options)) for data in (spread, frame)
    )
    assert found["name"] == expected["name"]
    np.testing.assert_allclose(found["score"], expected["score"], rtol=0, atol=1e-12)


def assert_same_codes(spread, frame):
    (found, _), (expected, _) = plain_table(spread), plain_table(frame)
    for name in expected.schema:
        np.testing.assert_array_equal(found.codes(name)[0].array, expected.codes(name)[0].array)


def in_pieces(frame, ends):
    pieces = [frame[start:stop] for start, stop in zip([0, *ends], [*ends, ROWS], strict=True)]
    return dd.concat([dd.from_pandas(piece, npartitions=1) for piece in pieces])


@pytest.mark.parametrize("ends", [[], [0, 1, 1, ROWS], range(100, ROWS, 150)], ids=len)
def test_dask_with_any_partitions(client, frame, ends):
    assert_same_ranking(in_pieces(frame, ends), frame)


def test_dask_with_weights_a_binned_target_and_rows_in_order(client, frame):
    spread = in_pieces(frame, [0, 10, 2000])
    assert_same_ranking(spread, frame, "size", weights="weight")
    assert_same_codes(spread, frame)


def test_dask_reads_each_partition_once_however_many_columns(frame, tmp_path):
    def logged(piece):
        with open(tmp_path / "log", "a") as log:
            log.write("x")
        return piece

    spread = dd.from_pandas(frame, npartitions=4)
    sb.rank_columns(spread.map_partitions(logged, meta=spread._meta), "label")
    assert (tmp_path / "log").read_text() == "x" * 4


def test_dask_survives_a_killed_worker(client, frame, tmp_path):
    def fatal(piece):
        if piece.index[0] >= ROWS // 2 and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os._exit(1)
        return piece

    spread = dd.from_pandas(frame, npartitions=20)
    assert_same_ranking(spread.map_partitions(fatal, meta=spread._meta), frame)
    assert (tmp_path / "killed").exists()


def test_dask_frames_that_come_from_parquet(client, frame, tmp_path):
    in_pieces(frame, [0, 1000, 2000]).to_parquet(tmp_path)
    whole = dd.read_parquet(tmp_path)
    assert_same_ranking(whole, frame)
    assert_same_codes(whole, frame)
    assert_same_ranking(whole.partitions[2:], frame[1000:])
    assert_same_ranking(whole.partitions[2:].optimize(), frame[1000:])
    assert_same_ranking(dd.read_parquet(tmp_path / "part.3*"), frame[2000:])
    some = dd.read_parquet(tmp_path, filters=[("weight", "<", 1)], columns=["word", "label"])
    assert_same_ranking(some, frame.loc[frame.weight < 1, ["word", "label"]])


def test_dask_frames_that_differ_from_their_files(frame, tmp_path):
    rows = frame[["word", "size", "weight", "label"]]
    rows.to_parquet(tmp_path / "flat", partition_cols=[])
    rows.assign(version=np.where(rows.label, "1.1", "1.10")).to_parquet(
        tmp_path / "nested", partition_cols=["version"]
    )
    rows.to_parquet(f"memory://{tmp_path}/flat/other.parquet")
    flat = dd.read_parquet(tmp_path / "flat")
    spreads = [
        flat,
        flat.rename(columns={"size": "weight", "weight": "size"}).optimize(),
        flat.assign(size=flat.label).optimize(),
        flat[flat.weight < 1].simplify(),
        flat[["word", "label"]].simplify(),
        dd.read_parquet(tmp_path / "flat", index="size"),
        dd.read_parquet(tmp_path / "nested"),
        dd.read_parquet(f"memory://{tmp_path}/flat"),
    ]
    rows[:500].to_parquet(tmp_path / "flat" / "late.parquet")
    with dask.config.set(scheduler="threads"):
        for spread in spreads:
            assert_same_ranking(spread, spread.compute())


def test_dask_without_rows(client, frame):
    with pytest.raises(ValueError, match="no rows"):
        sb.rank_columns(dd.from_pandas(frame[:0], npartitions=1), "label")


def test_spark(spark, frame):
    spread = spark.createDataFrame(pa.Table.from_pandas(frame))
    assert_same_ranking(spread.repartition(6, "label"), frame)  # half are empty
    assert_same_ranking(spread, frame, "size", weights="weight")
    assert_same_codes(spread, frame)


@pytest.mark.parametrize("form", ["csv", "json", "parquet"])
def test_folders_that_spark_wrote(spark, frame, tmp_path, form):
    frame = frame[["word", "size", "label"]].replace({"word": {"a": 'say "a", twice'}})
    rows = spark.createDataFrame(pa.table(frame)).repartition(8, "label")
    rows.write.option("header", True).format(form).save(str(tmp_path / "plain"))
    rows.write.option("header", True).partitionBy("label").format(form).save(str(tmp_path / "cut"))
    for folder in tmp_path.iterdir():
        assert_same_ranking(folder, frame)


def test_dask_reads_parquet_without_distributed(frame, tmp_path, monkeypatch):
    dd.from_pandas(frame[::-1], 2, sort=False).to_parquet(tmp_path)
    assert_same_ranking(tmp_path, frame)
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert_same_ranking(dd.read_parquet(tmp_path), frame)
