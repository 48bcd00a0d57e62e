import pytest

import surebits as sb
from surebits.support.messages import quoted

LONG = "start" + "x" * 100_000 + "end"


def test_long_text_keeps_both_ends():
    assert quoted(LONG).startswith("'startx") and quoted(LONG).endswith("xend'")
    assert quoted("it's\n") == repr("it's\n")


def test_titles_and_notes_stay_short(tmp_path):
    rows = "".join(f"{i},{i % 2},1\n" for i in range(100))
    (path := tmp_path / "long.csv").write_text(f"{LONG}_id,{LONG},one\n{rows}")
    for result in (sb.rank_columns(path, LONG), sb.dependence_matrix(path)):
        assert len(str(result)) < 3000


@pytest.mark.parametrize(
    "job",
    [
        lambda: sb.rank_columns({LONG: [1], "b": [2]}, "absent"),
        lambda: sb.rank_columns({LONG: [1], "b": [2, 3]}, "b"),
        lambda: sb.rank_columns({"a": [1], "b": [2]}, LONG),
        lambda: sb.network.Graph([LONG, LONG]),
        lambda: sb.network.fit(sb.network.Graph("a"), {"a": ["x"]}).log_likelihood({"a": [LONG]}),
    ],
)
def test_errors_stay_short(job):
    with pytest.raises(ValueError, match="startx") as caught:
        job()
    assert len(str(caught.value)) < 500
