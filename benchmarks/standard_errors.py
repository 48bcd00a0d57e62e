"""Is `error` the score's standard error? Its root mean square, over the spread of the scores.

python benchmarks/standard_errors.py
"""

from collections.abc import Iterator

import numpy as np

import surebits as sb

SAMPLES = 200


def columns(rng: np.random.Generator, y: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """Columns of several kinds, each tied to a normal y."""
    noise = rng.normal(size=len(y))
    for states in (5, 50, 500):
        x = np.tanh((0.5 * y + noise) / 1.3)
        yield f"{states} categories", ((x + 1) / 2 * states).astype(int) * 7919 % states
    for r in (0.0, 0.2, 0.6, 0.95):
        yield f"number, r = {r}", r * y + np.sqrt(1 - r * r) * noise
    yield "number, bent", y**2 + noise
    yield "number, shared scale", np.exp(y / 2) * noise
    yield "number, half blank", np.where(rng.random(len(y)) < 0.5, np.nan, y + noise)


def main() -> None:
    """Print the ratio for each kind of column, against classes and against a quantity."""
    rng, rows, ratios = np.random.default_rng(0), 2000, {}
    settings = [
        (target, weighted) for weighted in (False, True) for target in ("classes", "number")
    ]
    for target, weighted in settings:
        found: dict[str, list[tuple[float, float]]] = {}
        for _ in range(SAMPLES):
            data = dict(columns(rng, y := rng.normal(size=rows)))
            for row in sb.rank_columns(
                data,
                y > 0.5 if target == "classes" else y,
                categorical=[name for name in data if "categories" in name],
                weights=rng.lognormal(0, 0.8, rows) if weighted else None,
            ):
                found.setdefault(row.name, []).append((row.score, row.error))
        for name in sorted(found):
            scores, errors = np.transpose(found[name])
            ratios[name, target, weighted] = np.sqrt(np.mean(errors**2)) / scores.std(ddof=1)
    print(" " * 22, *(f"{target + ', weights' * weighted:>17}" for target, weighted in settings))
    for name in sorted(found):
        print(f"{name:22}", *(f"{ratios[name, *setting]:17.2f}" for setting in settings))


if __name__ == "__main__":
    main()
