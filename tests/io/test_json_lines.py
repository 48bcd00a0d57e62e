"""JSON Lines."""

import json
from datetime import date

import pytest

from surebits.io.files import json_records
from tests.io.reading import CLEAN, TABLE


def test_json_lines(read, monkeypatch):
    monkeypatch.setattr(json_records, "BLOCK_BYTES", 16)
    records = [
        {"n": 7, "big": 2**53 + 1, "at": {"day": "2024-01-31"}, "gap": 1.234},
        {"n": "7", "at": None, "gap": "n/a"},
        {"late": True},
    ]
    assert read("\n\n".join(map(json.dumps, records)), "t.jsonl")[0] == {
        "n": ["7", '"7"', None],
        "big": [2**53 + 1, None, None],
        "at.day": [date(2024, 1, 31), None, None],
        "gap": [1.234, None, None],
        "late": [None, None, True],
    }
    assert read(r'{"a": "\ud83d"}', "t.jsonl")[0] == {"a": [r"\ud83d"]}
    with pytest.raises(ValueError, match=r"Line 2 .* not one JSON object"):
        read('{"a": 1}\n{"a": \n', "t.jsonl")
    with pytest.raises(ValueError, match=r"named 'a\.b'"):
        read('{"a.b": 1, "a": {"b": 2}}', "t.jsonl")
    assert read(CLEAN, "from.json.csv")[0] == TABLE


def test_json_lines_whose_keys_are_data_are_refused(read):
    with pytest.raises(ValueError, match="20,000 different keys"):
        read("\n".join(json.dumps({key: 1}) for key in range(20_000)), "t.jsonl")
