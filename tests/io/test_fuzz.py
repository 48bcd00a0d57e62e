"""Seeded noise for the parsers that are ours: they give the right rows, or a one-line error."""

import json
import random
from datetime import datetime, timedelta

import pytest

import surebits as sb
from surebits.io.files import json_records

TEXT = (
    'Sales\nname,size,day\n"a, b",1.5,2024-01-31 10:00+01:00\nc,"2,000.5",1 day 1:02:03\nTotal,3,\n'
)
JSON = '{"a": 1, "b": {"c": ["x"]}, "d": "2024Q1"}\n{"a": 2.5, "b": null, "d": "1:30"}\n'
ARFF = (
    "@relation r\n@attribute a real\n@attribute 'b c' {x,'y z'}\n@attribute d date yyyy-MM\n"
    "@attribute e string\n@data\n1.5,'y z',2024-01,'it\\'s'\n2,?,?,so % what\n"
)
PIECES = [
    *'",;|\t \r\n\0\\{}[]:-.+e09%',
    "é",
    "\ufeff",
    "\xa0",
    "null",
    "9" * 25,
    "1e999",
    '""',
    "\\ud83d",
]


def damaged(text, rng, pieces=PIECES):
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(text) + 1)
        other = rng.randrange(len(text) + 1)
        new = rng.choice([rng.choice(pieces), rng.choice(pieces), "", text[other : other + 12]])
        text = text[:at] + new + text[at + rng.choice([0, 0, 1, 5]) :]
    return text


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.csv", TEXT),
        ("part-00000-a.csv", 'a,b\n"x \\"y\\"",1\n,\n"\\\\",2\n'),
        ("t.csv", "a b c\n1 2 3\n 4 5 6\n7 8 9\n"),
        ("t.csv", "Id,Q,,R\n,x,y,Response\nWho?,How so?,Why?,What?\n" + "1,2,3,4\n" * 5),
        ("t.arff", ARFF),
        ("t.jsonl", JSON),
        ("t.json", "[" + JSON.replace("\n", ",", 1) + "]"),
    ],
    ids=["commas", "spark", "spaces", "survey", "arff", "lines", "array"],
)
def test_damaged_files(read, name, text):
    rng, outcomes = random.Random(0), set()
    for _ in range(200):
        try:
            table, _ = read(damaged(text, rng), name)
            assert len(set(map(len, table.values()))) == 1
            outcomes.add("rows")
        except ValueError as error:
            assert type(error).__name__ in ("ValueError", "NoRowsError")
            assert "\n" not in str(error)
            outcomes.add("refusal")
    assert outcomes == {"rows", "refusal"}


def test_damaged_cells_never_raise(column):
    rng = random.Random(0)
    seeds = [
        "-1,234.5e3 kg",
        "9" * 19,
        "2024-01-31T10:00:00.5+01:00",
        "3 Feb 24",
        "2024-W05",
        "P1DT2H",
        "-2 days +1:02:03",
        "1h 5m",
    ]
    for _ in range(100):
        cells = [damaged(rng.choice(seeds), rng, [*"0919-+.,:/ eTZ"]) for _ in range(20)]
        assert (
            len(column(cells, delimiter="tab", skip_rows=0, decimal=".", date_order="dmy")[0]) >= 17
        )


@pytest.mark.parametrize(
    "layout",
    ["%Y-%m-%d %H:%M:%S", "%d/%m/%Y %H:%M:%S", "%b %d, %Y %I:%M:%S %p", "%a, %d %B %Y %H:%M:%S"],
)
def test_what_python_writes_as_a_time_is_read_back(column, layout):
    rng = random.Random(0)
    times = [datetime(1800, 1, 1) + timedelta(seconds=rng.randrange(10**10)) for _ in range(500)]
    assert column(f"{time:{layout}}" for time in times)[0] == times
    durations = [(time - times[0]) / 7 for time in times]
    assert column(map(str, durations))[0] == durations


def test_json_is_read_alike_by_both_parsers(read, monkeypatch):
    rng = random.Random(0)
    pools = [
        [1, -7, 2**60],
        [0.5, 3],
        ["x", "é"],
        [True, False],
        [["a"], []],
        [[1, 2], []],
        [{"i": 1}, {"j": "x"}, {}],
        [7, "x", 2**70],
    ]
    for _ in range(40):
        kinds = {key: [*rng.choice(pools), None] for key in "abc"}
        records = [
            {"row": row} | {k: rng.choice(kinds[k]) for k in rng.sample("abc", rng.randrange(4))}
            for row in range(30)
        ]
        expected = read(json.dumps(records), "t.json")
        with monkeypatch.context() as patch, sb.threads(2):
            patch.setattr(json_records, "BLOCK_BYTES", 100)
            patch.setattr(json_records, "HEAD_BYTES", 60)
            assert read("\n".join(map(json.dumps, records)), "t.jsonl") == expected


BIF = """network "n" { property made by hand; }
variable a { type discrete [ 2 ] { yes, "no way" }; }
// a comment
variable b { type discrete [ 3 ] { 1, 2, 3 }; property position = (1, 2); }
probability ( a ) { table 0.25, 0.75; }
probability ( b | a ) { (yes) 0.1, 0.2, 0.7; default 0.5 0.5 0; }
"""


def test_damaged_bif(tmp_path):
    path, rng, read = tmp_path / "n.bif", random.Random(0), 0
    path.write_text(BIF)
    sb.network.read(path).write(path)
    rows = {"a b": [1.5, 2, 7] * 9, "c": ["x y", None, "é"] * 9}
    named = sb.network.fit(sb.network.search(rows), rows)
    named.write(ours := tmp_path / "ours.bif")
    pieces = [*PIECES, *"()/*", "table", "default", "nan", "inf", "variable", "-1"]
    for text in [BIF, path.read_text(), ours.read_text()] * 500:
        path.write_text(damaged(text, rng, pieces))
        try:
            network = sb.network.read(path)
        except ValueError as error:
            assert type(error) is ValueError
            assert "\n" not in str(error)
        else:
            read += 1
            network.write(ours)
            assert sb.network.read(ours).states == network.states
    assert 0 < read < 1000
