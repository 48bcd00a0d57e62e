"""Dates that a frame holds as text give what real dates give."""

import numpy as np
import pandas as pd
import pytest

import surebits as sb
from surebits.sklearn import Binner


@pytest.fixture(scope="module")
def frames():
    rng = np.random.default_rng(0)
    hours = rng.integers(24 * 700, size=800)
    when = pd.Series(np.datetime64("2024-01-01T00:00:00") + hours.astype("m8[h]"))
    y = (hours // 24 % 7 >= 5) ^ (rng.random(800) < 0.1)
    real = pd.DataFrame({"when": when.where(hours % 50 > 0), "x": hours + rng.normal(size=800)})
    real["y"] = y
    return real, real.assign(when=real["when"].dt.strftime("%Y-%m-%d %H:%M:%S"))


def predictions(frame):
    return sb.network.fit(sb.network.search(frame), frame).predict_proba(frame[:3], "y").tolist()


@pytest.mark.parametrize(
    "job",
    [
        lambda frame: sb.rank_columns(frame, "y"),
        lambda frame: sb.rank_columns(frame, "when"),
        lambda frame: sb.rank_columns(frame, ["when", "y"]).rows,
        lambda frame: sb.rank_columns(frame, "x", given="when"),
        lambda frame: sb.select_columns(frame, "y"),
        lambda frame: sb.rank_pairs(frame, "y"),
        lambda frame: sb.dependence_matrix(frame),
        lambda frame: sb.independence_test(frame["when"], frame["y"]),
        lambda frame: sb.mutual_information(frame["when"], frame["y"], correction="chance"),
        lambda frame: Binner().fit(frame).transform(frame[:3]).tolist(),
        predictions,
    ],
)
def test_every_job_agrees(frames, job):
    real, text = frames
    assert repr(job(text)) == repr(job(real))


def test_parquet_too(frames, tmp_path):
    frames[1].to_parquet(path := tmp_path / "text.parquet")
    assert sb.rank_columns(path, "y")["when"].reading == "weekday"


def test_other_text_stays_codes(frames):
    text = frames[1]
    odd = text.assign(when=text["when"].where(text.index != 700, "soon"))
    day_first = text.assign(when=frames[0]["when"].dt.strftime("%d/%m/%Y %H:%M"))
    for frame, options in ((odd, {}), (day_first, {}), (text, {"categorical": "when"})):
        assert sb.rank_columns(frame, "y", **options)["when"].verdict == "identifier"
