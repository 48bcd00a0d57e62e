"""TensorFlow Transform's labelled vocabulary, with its quirks and without TensorFlow."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from surebits.counting.cells import Cells, count_cells
from surebits.counting.codes import Codes
from surebits.counting.weights import RowWeights
from surebits.io.memory import check_aligned
from surebits.results import PICTURES, Result
from surebits.schema.encoding import factorize
from surebits.schema.lists import (
    Lists,
    are_bytes,
    as_rows,
    encode_lists,
    encode_tokens,
    holds_lists,
    python_rows,
    tokens_of,
)
from surebits.schema.values import kind_of
from surebits.special import partial_expected_mutual_information, partial_mutual_information
from surebits.stats.information import best_first
from surebits.support.messages import check_whole, plural, quoted
from surebits.support.output import PathLike, whole_file
from surebits.table.weights import amounts

__all__ = ["Vocabulary", "vocabulary"]

CLIP = 1e-6  # how near 0 or 1 a class's share of a token may come
RESERVED_SCORE, DUMMY_SCORE = -1, 1
DUMMY_TEXT, DUMMY_NUMBER = "49d0cd50-04bb-48c0-bc6f-5b575dce351a", -1


@dataclass(frozen=True, repr=False)
class Vocabulary(Result):
    """Tokens in the order of their ids. Iterating gives the tokens."""

    names: tuple[str | bytes, ...]  # as in the file, so whole numbers are decimal text
    scores: tuple[float, ...]  # bits for the whole sample
    min_diff_from_avg: float
    store_frequency: bool
    notes: tuple[str, ...]

    @property
    def title(self) -> str:
        return "TensorFlow Transform's vocabulary, with scores in bits for the whole sample"

    def to_dict(self) -> dict[str, list[Any]]:
        return {"name": list(self.names), "score": list(map(float, self.scores))}

    def write(self, path: PathLike) -> None:
        """Save the vocabulary file, with a token a line; or a table or picture, by extension."""
        if Path(path).suffix.lower() in (".csv", ".json", *PICTURES):
            super().write(path)
        else:
            self._write_lines(path)

    def _write_lines(self, path: PathLike) -> None:
        with whole_file(path) as stream:
            for name, score in zip(self.names, self.scores, strict=True):
                stream.write(f"{score} ".encode() * self.store_frequency + _bytes(name) + b"\n")

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[str | bytes]:
        return iter(self.names)


def vocabulary(
    tokens: Any,
    labels: Any,
    *,
    use_adjusted_mutual_info: bool = False,
    min_diff_from_avg: float | None = None,
    weights: Any = None,
    top_k: int | None = None,
    frequency_threshold: float | None = None,
    key_fn: Callable[[Any], Hashable] | None = None,
    coverage_top_k: int | None = None,
    coverage_frequency_threshold: float | None = None,
    fingerprint_shuffle: bool = False,
    reserved_tokens: Iterable[Any] | None = None,
    store_frequency: bool = False,
    vocab_filename: PathLike | None = None,
) -> Vocabulary:
    """What ``tft.vocabulary(tokens, labels=labels, ...)`` gives, in bits for the whole sample.

    ``tokens`` has a token or a list of tokens for each row: strings, bytes or whole numbers.
    ``labels`` has a whole number from 0 for each row, -1 for none, or a list of them. ``weights``
    has a number for each row, which acts as a count. Where tokens and labels are dense and of one
    shape, each element is a row with its own label, and the weights may have that shape too.

    A token that occurs x times in n rows, k of them among the y rows of some class, scores the
    sum of k log2(kn/xy) over the classes where k is at least ``min_diff_from_avg`` from xy/n.
    By default that gap grows from 2 to 25 with the rows. ``use_adjusted_mutual_info`` subtracts
    each term's mean under chance.

    Both thresholds apply to the score. The best ``coverage_top_k`` for each ``key_fn(token)``
    join the best ``top_k``. ``vocab_filename`` is a path to write the text file to.

    >>> found = vocabulary(["a", "a", "b", "c"], [1, 1, 0, 0], min_diff_from_avg=0)
    >>> found.names, [round(score, 3) for score in found.scores]
    (('a', 'c', 'b'), [2.0, 1.0, 1.0])
    """
    main = _limits("", top_k, frequency_threshold)
    coverage = _limits("coverage_", coverage_top_k, coverage_frequency_threshold)
    if (key_fn is None) != (coverage_top_k is None and coverage_frequency_threshold is None):
        raise ValueError(
            "key_fn needs coverage_top_k or coverage_frequency_threshold, and they need key_fn."
        )
    if key_fn is not None and not callable(key_fn):
        raise ValueError(f"key_fn must be a function from a token to its key, not {key_fn!r}.")
    reserved = _reserved(reserved_tokens)
    check_aligned({"tokens": tokens, "labels": labels, "weights": weights})
    tokens, labels, weights = _by_element(tokens, labels, weights)
    lists = _token_lists(tokens)
    cells, x, y, n = _count(lists, labels, weights)
    if min_diff_from_avg is None:
        min_diff_from_avg = float(np.floor(np.clip(2 + 23 * (n - 10_000) / 990_000, 2, 25)))
    _check_not_negative("min_diff_from_avg", min_diff_from_avg)

    given = tokens_of(lists.values).tolist()
    lines = list(map(_bytes, given))
    occurring = np.flatnonzero(np.bincount(lists.codes)).tolist()
    writable = [token for token in occurring if _fits_a_line(lines[token])]
    if too_common := [t for t in np.flatnonzero(np.rint(x) > round(n)) if _fits_a_line(lines[t])]:
        raise ValueError(
            f"Token {quoted(given[too_common[0]])} occurs more often than there are rows. "
            "Remove the repeats from each row."
        )
    scores = _scores(cells, x, y, n, min_diff_from_avg, use_adjusted_mutual_info)

    taken = set(map(_bytes, reserved))
    order = sorted(writable, key=lines.__getitem__)[::-1]
    ranked = np.array(order, np.intp)[best_first(scores[order], range(len(order)))]
    chosen = (np.arange(len(ranked)) < main[0]) & (scores[ranked] >= main[1])
    if key_fn is not None:
        places: dict[Hashable, Iterator[int]] = defaultdict(count)
        for i in np.flatnonzero(scores[ranked] >= coverage[1]).tolist():
            chosen[i] |= next(places[key_fn(given[ranked[i]])]) < coverage[0]
    kept = [token for token in ranked[chosen].tolist() if lines[token] not in taken]
    if fingerprint_shuffle:
        kept.sort(key=lambda token: hashlib.sha1(lines[token], usedforsecurity=False).digest())

    names = [*reserved, *(given[token] for token in kept)]
    values = [RESERVED_SCORE] * len(reserved) + scores[kept].tolist()
    if not names:
        names, values = (
            [DUMMY_NUMBER if kind_of(lists.values) == "whole" else DUMMY_TEXT],
            [DUMMY_SCORE],
        )
    dropped = len(occurring) - len(writable)
    result = Vocabulary(
        tuple(map(_bytes if are_bytes(lists.values) else _text, names)),
        tuple(values),
        min_diff_from_avg,
        bool(store_frequency),
        (f"Dropped {plural(dropped, 'token')} that a line cannot hold.",) if dropped else (),
    )
    if vocab_filename is not None:
        result._write_lines(vocab_filename)
    return result


def _limits(prefix: str, top_k: int | None, threshold: float | None) -> tuple[float, float]:
    """The most tokens and the least score."""
    most = np.inf if top_k is None else check_whole(f"{prefix}top_k", top_k, 1)
    if threshold is None:
        return most, -np.inf
    _check_not_negative(f"{prefix}frequency_threshold", threshold)
    return most, threshold


def _check_not_negative(what: str, value: Any) -> None:
    if not isinstance(value, Real) or not float(value) >= 0:
        raise ValueError(f"{what} must be a number from 0, not {value!r}.")


def _reserved(tokens: Iterable[Any] | None) -> list[Any]:
    reserved = [] if tokens is None else python_rows(tokens, "reserved_tokens")
    lines = set(map(_bytes, reserved))
    if len(lines) < len(reserved) or not all(map(_fits_a_line, lines)):
        raise ValueError("reserved_tokens must be distinct and not empty, with no line breaks.")
    return reserved


def _bytes(token: Any) -> bytes:
    return token if isinstance(token, bytes) else str(token).encode()


def _text(token: Any) -> str:
    return token.decode() if isinstance(token, bytes) else str(token)


def _fits_a_line(token: bytes) -> bool:
    return bool(token) and b"\n" not in token and b"\r" not in token


def _by_element(tokens: Any, labels: Any, weights: Any) -> tuple[Any, Any, Any]:
    """Dense tokens and labels of one shape as a row for each element, and others as they are."""
    shape = _dense_shape(labels)
    if len(shape) < 2 or shape != _dense_shape(tokens):
        return tokens, labels, weights
    if weights is not None:
        given = np.asarray(weights)
        if given.shape not in (shape, shape[:1], (shape[0], 1)):
            raise ValueError(f"The weights have shape {given.shape}, and the tokens {shape}.")
        weights = given.ravel().repeat(np.prod(shape) // max(given.size, 1))
    return np.asarray(tokens, object).ravel(), np.asarray(labels, object).ravel(), weights


def _dense_shape(values: Any) -> tuple[int, ...]:
    """The shape of an array or of nested lists, as far down as they are of equal length."""
    if isinstance(values, np.ndarray) and values.dtype != object:
        return values.shape
    if not isinstance(values, list | tuple | np.ndarray) or not len(values):
        return ()
    inner = _dense_shape(values[0])
    return (
        len(values),
        *(inner if inner and all(_dense_shape(v) == inner for v in values) else ()),
    )


def _token_lists(values: Any, what: str = "tokens") -> Lists:
    """A flat column as lists of one, or a list for each row as it is."""
    rows = as_rows(values, what)
    if isinstance(rows, list):
        kinds = set(map(type, rows))
        nested = {kind for kind in kinds if issubclass(kind, list | tuple | set | np.ndarray)}
        if nested and nested != kinds:
            raise ValueError(f"The {what} must be a list in every row or in none.")
        if nested:
            return encode_lists(rows)
    elif holds_lists(rows):
        return encode_lists(rows)
    return Lists(np.arange(len(rows)), np.arange(1, len(rows) + 1), *encode_tokens(rows))


def _count(lists: Lists, labels: Any, weights: Any) -> tuple[Cells, np.ndarray, np.ndarray, float]:
    """The cells of class and token, and the weight of each token, of each class and of all rows."""
    size, lengths = len(lists.starts), lists.stops - lists.starts
    rows, classes = _labelled_rows(labels, size)
    row_weights = np.ones(size) if weights is None else amounts(weights, "weights", size)
    if not row_weights.any():
        raise ValueError("There are no rows to count, or every weight is 0.")
    x = np.bincount(lists.codes, row_weights.repeat(lengths), len(lists.values))
    y = np.bincount(classes.array, row_weights[rows], classes.size)
    # Each occurrence counts once for each label of its row.
    each = lengths[rows]
    places = np.arange(each.sum()) + (lists.stops[rows] - each.cumsum()).repeat(each)
    cells = count_cells(
        Codes(classes.array.repeat(each), classes.size),
        Codes(lists.codes.take(places), len(x)),
        RowWeights.of(None if weights is None else row_weights[rows].repeat(each)),
    )
    return cells, x, y, float(row_weights.sum())


def _labelled_rows(labels: Any, size: int) -> tuple[np.ndarray, Codes]:
    """The row and the class of each label other than -1."""
    try:
        starts, stops, codes, values = _token_lists(labels, "labels")
        if len(values) and not (isinstance(values, np.ndarray) and values.min() >= -1):
            raise ValueError
    except ValueError as error:
        raise ValueError(
            "The labels must be whole numbers from 0, or -1 for none: one a row, or a list a row."
        ) from error
    if len(starts) != size:
        raise ValueError(f"Unequal lengths: {size:,} rows but {len(starts):,} labels.")
    numbers = np.asarray(values, np.int64).take(codes)
    classes = factorize(numbers[numbers >= 0]).codes
    rows = np.arange(size).repeat(stops - starts)[numbers >= 0]
    if (stops - starts).max(initial=0) > 1:
        cells = count_cells(Codes(rows, size), classes)
        if len(cells.x) < len(rows):
            raise ValueError(f"Row {cells.x[cells.rows.argmax()]} lists a label more than once.")
    return rows, classes


def _scores(
    cells: Cells, x: np.ndarray, y: np.ndarray, n: float, gap: float, adjusted: bool
) -> np.ndarray:
    """Only the cells where a token is present count, and a token in every row scores 0."""
    scores, scored = np.zeros(len(x)), (x > 0) & (np.rint(x) < np.rint(n))
    bounds = cells.x.searchsorted(np.arange(len(y) + 1))
    for j in np.flatnonzero(y):
        own, shares = slice(bounds[j], bounds[j + 1]), np.zeros(len(x))
        shares[cells.y[own]] = cells.rows[own] / x[cells.y[own]]
        k = x * shares.clip(CLIP, 1 - CLIP)
        far = np.flatnonzero(scored & (np.abs(k - x * y[j] / n) >= gap))
        terms = partial_mutual_information(k[far], x[far], y[j], n)
        if adjusted:
            sizes, size_of = np.unique(x[far], return_inverse=True)
            terms = terms - partial_expected_mutual_information(n, sizes, y[j])[size_of]
        scores[far] += terms
    return scores
