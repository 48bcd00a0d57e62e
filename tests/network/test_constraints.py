from itertools import permutations

import pytest

from surebits.network.constraints import read_constraints

NAMES = ["age", "job", "pay", "town"]


def test_the_arrays_say_what_the_names_say():
    constraints = read_constraints(
        NAMES, required=[("Town", "job")], forbidden=[["age", "pay"]], tiers=["age", ["job", "pay"]]
    )
    required, allowed = constraints.arrays(NAMES)
    assert [axis.tolist() for axis in required.nonzero()] == [[3], [1]]
    assert allowed.tolist() == [[0, 1, 0, 1], [0, 0, 1, 0], [0, 1, 0, 1], [1, 1, 1, 0]]
    for a, b in permutations(range(4), 2):
        assert allowed[a, b] == constraints.allows(NAMES[a], NAMES[b])


def test_a_column_that_is_left_out_may_be_forbidden_or_in_a_tier():
    constraints = read_constraints(NAMES, forbidden=[("id", "age")], tiers=["id"], left_out=["id"])
    assert constraints.arrays(NAMES)[1].sum() == 12


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"required": [("age", "pay")], "forbidden": [("age", "pay")]}, "'age' → 'pay'.*forbidden"),
        ({"required": [("age", "pay"), ("pay", "age")]}, "cycle, 'age' → 'pay' → 'age'"),
        ({"required": [("age", "job"), ("job", "pay"), ("pay", "age")]}, "cycle.*'job'"),
        ({"required": [("pay", "age")], "tiers": [["age"], ["pay"]]}, "'age' is in an earlier"),
        ({"required": [("age", "pay"), ("job", "pay")], "max_parents": 1}, "'pay'.*'age', 'job'"),
        ({"required": [("id", "pay")], "left_out": ["id"]}, "'id' is left out"),
        ({"required": [("age", "age")]}, "itself"),
        ({"required": ("age", "pay")}, "pairs of names"),
        ({"forbidden": [("age", "job", "pay")]}, "pairs of names"),
        ({"forbidden": [("age", "twon")]}, "did you mean 'town'"),
        ({"tiers": [["age"], ["age", "pay"]]}, "'age' is in two tiers"),
        ({"tiers": {"age": 0}}, "lists of names"),
        ({"max_parents": -1}, "max_parents"),
    ],
)
def test_contradictions_are_refused_by_name(arguments, message):
    with pytest.raises(ValueError, match=message):
        read_constraints(NAMES, **arguments)


def test_none_is_no_constraint_and_a_set_has_no_direction():
    assert read_constraints(NAMES, required=None, forbidden=None) == read_constraints(NAMES)
    for required in ([{"age", "job"}], 5):
        with pytest.raises(ValueError, match="required takes pairs"):
            read_constraints(NAMES, required=required)
