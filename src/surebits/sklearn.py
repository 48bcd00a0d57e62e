"""A selector, a binner and a scoring function for scikit-learn."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from numbers import Integral
from typing import Any, Literal, Self

import numpy as np
import pyarrow as pa

from surebits.bins import fit_coders
from surebits.io.memory import MemorySource
from surebits.ranking import rank_columns
from surebits.ranking.scoring import INFORMATIVE, LEAK
from surebits.schema.binning import BinCount
from surebits.selection import select_from
from surebits.support.messages import as_list, listed, require
from surebits.support.threads import thread_map
from surebits.table.dataset import open_dataset
from surebits.table.weights import amounts
from surebits.tokens import rank_tokens
from surebits.tokens.matrix import is_sparse

require("sklearn", "sklearn")

from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin  # noqa: E402
from sklearn.feature_selection import SelectorMixin  # noqa: E402
from sklearn.utils import Tags, _safe_indexing  # noqa: E402
from sklearn.utils.validation import (  # noqa: E402
    check_array,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

__all__ = ["Binner", "InformationSelector", "information_scores"]

DENSE_CELLS, DENSE_COLUMNS = 2**24, (200, 2000)  # of a sparse matrix, that a selection looks at

_NO_ROWS = object()


class _OnAnyColumns(BaseEstimator):
    """An estimator that takes strings, categories and gaps as they are."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _checked(self, X: Any, *, reset: bool) -> Any:
        """``X`` as a frame or an array, once its columns are noted or found to match."""
        if not reset:
            check_is_fitted(self)
        X = _as_table(X, self, self.__sklearn_tags__().input_tags.sparse)
        return validate_data(self, X, reset=reset, skip_check_array=True)

    def _labels(self, y: Any) -> Any:
        if y is None:
            name = type(self).__name__
            raise ValueError(f"{name} requires y to be passed, but the target y is None.")
        return _as_labels(y)


class InformationSelector(SelectorMixin, _OnAnyColumns):
    """Keep the columns that `select_columns` picks; the arguments are the same.

    ``k="all"`` keeps every column. Columns are given by name, by position or by a mask. After
    ``fit``, ``selection_`` is the result, ``support_`` says which columns are kept, and ``scores_``
    and ``pvalues_`` hold each column's figures alone. ``sample_weight`` holds counts: a weight of 2
    equals a repeated row.

    >>> X = [["red", 1.5], ["blue", 1.5], ["red", None], ["blue", None]] * 10
    >>> InformationSelector().fit(X, [0, 1] * 20).get_support().tolist()
    [True, False]
    """

    def __init__(
        self,
        k: int | Literal["all"] | None = None,
        *,
        method: str = "forward",
        required: Any = (),
        alpha: float | None = None,
        bins: BinCount = "auto",
        categorical: Any = (),
        numeric: Any = (),
    ) -> None:
        self.k, self.method, self.required, self.alpha = k, method, required, alpha
        self.bins, self.categorical, self.numeric = bins, categorical, numeric

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, ordered_by: Any = None
    ) -> Self:
        """Pick the columns. ``groups`` is ``grouped_by``, and says which rows belong together."""
        X, y, counts = self._checked(X, reset=True), self._labels(y), _counts(sample_weight)
        names = [*map(str, range(X.shape[1]))] if is_sparse(X) else (X := MemorySource(X)).names
        kinds = {kind: _named(getattr(self, kind), names) for kind in ("categorical", "numeric")}
        required, k = _named(self.required, names), None if self.k == "all" else self.k
        self.scores_, self.pvalues_ = np.zeros(len(names)), np.ones(len(names))
        if is_sparse(X):
            X = MemorySource(self._dense_leaders(X, y, counts, kinds, required))
            left_out = set(names) - set(X.names)
            kinds = {kind: _without(given, left_out) for kind, given in kinds.items()}
        design = {"grouped_by": groups, "ordered_by": ordered_by}
        dataset = open_dataset(X, target=y, counts=counts, bins=self.bins, **design, **kinds)
        self.selection_ = found = select_from(
            dataset, k, self.method, required, self.alpha, len(names) - len(X.names)
        )
        place = {name: i for i, name in enumerate(names)}
        for row in found.alone:
            self.scores_[place[row.name]], self.pvalues_[place[row.name]] = row.score, row.p_value
        self.support_ = np.full(len(names), self.k == "all")
        self.support_[[place[row.name] for row in found]] = True
        if self.k != "all" and found and all(r.verdict not in (INFORMATIVE, LEAK) for r in found):
            warnings.warn("No pick is sure, so all of them may be chance.", stacklevel=2)
        return self

    def _dense_leaders(
        self, X: Any, y: Any, counts: Any, kinds: dict[str, Any], required: Any
    ) -> dict[str, np.ndarray]:
        """As many columns of a sparse matrix as fit, of those whose being filled tells the most."""
        asked = self.k if isinstance(self.k, Integral) else 0
        most = max(np.clip(DENSE_CELLS // X.shape[0], *DENSE_COLUMNS), 2 * int(asked))
        kept = np.arange(X.shape[1])
        if len(kept) > most:
            self.scores_, self.pvalues_ = information_scores(
                X != 0, y, bins=self.bins, sample_weight=counts, **kinds
            )
            places = [int(name) for name in as_list(required) if str(name).isdigit()]
            kept = np.union1d(np.argsort(-self.scores_, kind="stable")[:most], places).astype(int)
            kept = kept[kept < X.shape[1]]
        return dict(zip(map(str, kept), X[:, kept].toarray(order="F").T, strict=True))

    def transform(self, X: Any) -> Any:
        """The picked columns, in their order in ``X``. ``set_output`` keeps their types."""
        if X is _NO_ROWS:
            return np.empty((0, self.support_.sum()))
        X, places = self._checked(X, reset=False), np.flatnonzero(self.support_)
        if not len(places):
            warnings.warn("No column tells more about the target than chance.", stacklevel=2)
        picked = (
            X.select(places.tolist())
            if isinstance(X, pa.Table)
            else _safe_indexing(X, places, axis=1)
        )
        # scikit-learn has no public way to read set_output, but it wraps what this method returns.
        return _converted(picked, type(self.transform(_NO_ROWS)))

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class Binner(OneToOneFeatureMixin, TransformerMixin, _OnAnyColumns):
    """Turn every column into whole-number codes from 0.

    Numbers and dates get the bins of `fit_bins`: of equal count, or fitted to ``y`` if
    ``supervised``. Text, truth values, ``categorical`` columns and whole numbers that ``y`` shows
    to be codes get a code for each value, in order. The next code is for gaps, and the one after
    that for a value that ``fit`` never saw. After ``fit``, ``coders_`` holds each column's
    ``.labels``, and ``.edges`` if it has bins. ``sample_weight`` holds counts.

    >>> binner = Binner(bins=2).fit([[0.5, "b"], [1.5, "a"], [2.5, "b"], [3.5, "a"]])
    >>> binner.transform([[1.0, "b"], [9.0, "a"], [None, None], [0.0, "new"]]).tolist()
    [[0, 1], [1, 0], [2, 2], [0, 3]]
    """

    def __init__(
        self,
        bins: BinCount = "auto",
        *,
        supervised: bool = False,
        categorical: Any = (),
        numeric: Any = (),
    ) -> None:
        self.bins, self.supervised = bins, supervised
        self.categorical, self.numeric = categorical, numeric

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find each column's bins or values."""
        source = MemorySource(self._checked(X, reset=True))
        kinds = {kind: self._present(kind, source.names) for kind in ("categorical", "numeric")}
        dataset = open_dataset(
            source,
            target=self._labels(y) if self.supervised else None,
            bins=self.bins,
            counts=_counts(sample_weight),
            **kinds,
        )
        coders: dict[str, Any] = fit_coders(dataset)
        self.coders_ = [replace(coders[name], has_missing=True) for name in source.names]
        return self

    def _present(self, kind: str, names: list[str]) -> Any:
        """The columns that a parameter means, less any that an earlier step has dropped."""
        given = _named(getattr(self, kind), names)
        known = {name.strip().casefold() for name in names} | (
            {"target"} if self.supervised else set()
        )
        gone = {
            n for n in as_list(given) if isinstance(n, str) and n.strip().casefold() not in known
        }
        if gone and not hasattr(self, "feature_names_in_"):
            warnings.warn(
                f"{kind} names {listed(sorted(gone))}, but X has no column names. "
                "In a pipeline, set_output(transform='pandas') keeps them.",
                stacklevel=2,
            )
        return _without(given, gone)

    def transform(self, X: Any) -> np.ndarray:
        """int32[row, column] of codes."""
        source = MemorySource(X := self._checked(X, reset=False))
        columns = list(source.columns(source.names).values())
        codes = np.empty(X.shape, np.int32, order="F")

        def encode(i: int) -> None:
            try:
                codes[:, i] = self.coders_[i].encode(columns[i])
            except ValueError as error:
                raise ValueError(f"Cannot bin {source.names[i]!r}. {error}") from error

        thread_map(encode, range(len(columns)), codes.size)
        return codes

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.supervised
        tags.transformer_tags.preserves_dtype = []
        return tags


def information_scores(
    X: Any,
    y: Any,
    *,
    correction: str = "chance",
    bins: BinCount = "auto",
    categorical: Any = (),
    numeric: Any = (),
    sample_weight: Any = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Each column's score from `rank_columns`, in bits a row, and its p-value.

    It is a ``score_func`` for ``SelectKBest``, ``SelectFdr`` and their like. A sparse ``X`` is
    read as `rank_tokens` reads it: by whether each entry is above 0.

    >>> scores, p_values = information_scores([[0, 5], [1, 5]] * 20, [0, 1] * 20)
    >>> scores.round(2).tolist(), (p_values < 0.001).tolist()
    ([0.98, 0.0], [True, False])
    """
    X = X if is_sparse(X) else _as_table(X, None)
    y, counts = _as_labels(y), _counts(sample_weight)
    settings: dict[str, Any] = {"correction": correction, "bins": bins, "counts": counts}
    settings |= {"categorical": categorical, "numeric": numeric}
    scores, p_values = np.zeros(X.shape[1]), np.ones(X.shape[1])
    if is_sparse(X):
        settings |= {
            kind: settings[kind] is True or "target" in as_list(settings[kind])
            for kind in ("categorical", "numeric")
        }
        tokens = rank_tokens(X, y, min_count=0, **settings)
        scores[tokens.columns], p_values[tokens.columns] = tokens.scores, tokens.p_values
        return scores, p_values
    source = MemorySource(X)
    settings |= {kind: _named(settings[kind], source.names) for kind in ("categorical", "numeric")}
    place = {name: i for i, name in enumerate(source.names)}
    for row in rank_columns(source, y, **settings):
        scores[place[row.name]], p_values[place[row.name]] = row.score, row.p_value
    return scores, p_values


def _named(given: Any, names: Sequence[str]) -> Any:
    """Names for a mask, and for positions that are no column's label. All else stays as it is."""
    if isinstance(given, bool | np.bool_):
        return given
    if (items := as_list(given)) and all(isinstance(item, bool | np.bool_) for item in items):
        if len(items) != len(names):
            raise ValueError(
                f"The mask has {len(items):,} entries, but X has {len(names):,} columns."
            )
        return list(compress(names, items))
    places = dict(enumerate(names)) | dict(enumerate(names, -len(names)))
    labels = set(names)
    return [
        places.get(int(item), item)
        if isinstance(item, Integral) and str(item) not in labels
        else str(item)
        for item in items
    ]


def _without(given: Any, names: set[str]) -> Any:
    return [name for name in given if name not in names] if isinstance(given, list) else given


def _converted(picked: Any, kind: type) -> Any:
    """Some columns as an array, or as this kind of frame with their own types."""
    if is_sparse(picked) or isinstance(picked, kind):
        return picked
    if kind is np.ndarray or not hasattr(picked, "columns"):
        return np.asarray(picked)
    if hasattr(picked, "iloc"):
        picked = pa.Table.from_pandas(picked, preserve_index=False)
    return pa.table(picked).to_pandas() if hasattr(kind, "iloc") else kind(picked)


def _as_table(X: Any, estimator: BaseEstimator | None, sparse: bool = False) -> Any:
    """A frame as it is, so that each column keeps its type. All else as a 2-D array."""
    if hasattr(X, "columns") and hasattr(X, "shape") and all(X.shape):
        return X
    # NumPy would turn a list's numbers into text, if any of its columns is text.
    if isinstance(X, list | tuple) and np.asarray(X).dtype.kind in "SU":
        X = np.array(X, object)
    return check_array(
        X, sparse and ["csr", "csc"], dtype=None, ensure_all_finite=False, estimator=estimator
    )


def _as_labels(y: Any) -> Any:
    is_column = isinstance(y, list) or len(getattr(y, "shape", ())) == 1
    several = getattr(y, "shape", (0, 0))[1:] > (1,)
    return y if several or (is_column and np.ndim(y[:1]) == 1) else column_or_1d(y, warn=True)


def _counts(sample_weight: Any) -> np.ndarray | None:
    counts = None if sample_weight is None else amounts(np.asarray(sample_weight), "sample weights")
    if counts is not None and not counts.any():
        raise ValueError("There are no rows to count: every sample weight is zero.")
    return counts
