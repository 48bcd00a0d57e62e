import numpy as np
import pytest

from surebits import network


def among_noise(rows, rng):
    numbers = {f"number {i}": rng.normal(size=rows) for i in range(10)}
    return numbers | {f"kind {i}": rng.choice(list("abc"), rows) for i in range(20)}


@pytest.mark.parametrize("learn", [network.search, network.miic])
@pytest.mark.parametrize("periods", [4, 10, 25])
def test_a_wave_is_linked(learn, periods):
    rng = np.random.default_rng(periods)
    x = rng.random(3000)
    tide = np.cos(2 * np.pi * periods * x) + rng.normal(0, 0.5, 3000)
    graph = learn(among_noise(3000, rng) | {"x": x, "tide": tide})
    assert [set(link) for link in graph.links] == [{"x", "tide"}]
    assert graph.strength["x", "tide"] > 0.2


def exclusive_or(rows):
    rng = np.random.default_rng(rows)
    a, b = rng.random((2, rows)) < 0.5
    return among_noise(rows, rng) | {"a": a, "b": b, "y": (a ^ b) + rng.normal(0, 0.5, rows)}


@pytest.mark.parametrize("rows", [500, 10_000])
def test_two_categories_that_set_a_number_together_are_its_parents(rows):
    assert network.search(exclusive_or(rows)).parents("y") == ("a", "b")


def test_such_parents_yield_to_constraints():
    table = exclusive_or(500)
    assert ("a", "y") not in network.search(table, forbidden=[("a", "y")]).arcs
    assert ("y", "a") in network.search(table, required=[("y", "a")]).arcs
    assert len(network.search(table, max_parents=1).parents("y")) <= 1


@pytest.mark.parametrize("rows", [30, 300, 5000])
def test_what_terms_can_see_keeps_them(rows):
    rng = np.random.default_rng(rows)
    table = among_noise(rows, rng)
    x, a, b = table["number 0"], table["kind 0"] == "a", table["kind 1"] == "b"
    shapes = {"square": x**2, "tail": x > 1.6, "sum": 1.0 * a + b, "both": a & b}
    table |= {name: y + rng.normal(0, 0.1, rows) for name, y in shapes.items()}
    assert not network.search(table, effort=0).notes
