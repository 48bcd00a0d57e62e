"""Token rankings are saved, pickled and read back whole."""

import json
import pickle

import numpy as np
import pytest

import surebits as sb
from surebits.tokens import TokenRanking, tokenize
from tests.tokens.corpus import assert_same, corpus


def test_any_token_is_kept_as_it_is_and_survives_saving(tmp_path):
    lists = [["\n", "", "\n"], ["\n", "nul\0", ""], ["a\nb", "\r", " "], ["a\nb", "\ud800", "=1"]]
    ranking = sb.rank_tokens(lists, list("yynn"), correction="none")
    assert list(ranking) == ["", "\n", "a\nb", "\r", " ", "=1", "nul\0", "\ud800"]
    assert ranking.scores[:3].tolist() == [1, 1, 1]
    ranking.save(tmp_path / "tokens.json")
    assert_same(TokenRanking.load(tmp_path / "tokens.json"), ranking)


@pytest.mark.parametrize("options", [{"top_k": 3}, {"weights": np.arange(300)}, {"min_count": 999}])
def test_all_of_a_ranking_is_saved_and_pickled(tmp_path, options):
    ranking = sb.rank_tokens(*corpus(), **options)
    ranking.save(tmp_path / "saved")
    for copy in (TokenRanking.load(tmp_path / "saved"), pickle.loads(pickle.dumps(ranking))):
        assert copy.to_json() == ranking.to_json()
        assert copy.analyzer is tokenize
        assert all((copy.class_counts(t) == ranking.class_counts(t)).all() for t in ranking)


VERSION_1 = {
    "format": "surebits tokens",
    "version": 1,
    "analyzer": "custom",
    "columns": None,
    "names": ["hi"],
    "scores": [1.0],
    "information": [1.0],
    "chance": [0.0],
    "counts": [2],
    "points_to": ["b"],
    "classes": ["a", "b"],
    "target": "y",
    "target_entropy": 1.0,
    "correction": "none",
    "row_count": 4.0,
    "dropped_rows": 0.0,
    "tested": 1,
    "notes": [],
    "profiles": {"of_token": [0], "starts": [0, 1], "cells": [[1, 2]], "sizes": [[2, 2]]},
}


def test_version_1_still_opens(tmp_path):
    (path := tmp_path / "old.json").write_text(json.dumps(VERSION_1))
    ranking = TokenRanking.load(path)
    assert ranking["hi"] == ("hi", 1, 1, 0, 1, 2, "b", pytest.approx(1 / 3))
    with pytest.raises(ValueError, match="own analyzer"):
        ranking.analyzer("hi")
    assert TokenRanking.load(path, analyzer=str.split).analyzer("Hi") == ["Hi"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (json.dumps(VERSION_1 | {"version": 3}), "version 3"),
        (json.dumps(VERSION_1)[:-9], "not a whole file"),
        (json.dumps(VERSION_1).replace("[[1, 2]]", "[[7, 2]]"), "not a whole file"),
        ("[]", "not a whole file"),
    ],
)
def test_other_files_are_refused(tmp_path, text, message):
    (tmp_path / "other").write_text(text)
    with pytest.raises(ValueError, match=message):
        TokenRanking.load(tmp_path / "other")
