"""A selector, a binner and a scoring function for scikit-learn."""

import warnings
from dataclasses import replace
from typing import Any, Self

import numpy as np

from surebits.bins import fit_coders
from surebits.io.memory import MemorySource
from surebits.ranking import rank_columns
from surebits.schema.binning import BinCount
from surebits.selection import select_columns
from surebits.support.messages import as_list, require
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
        return validate_data(self, _as_table(X, self), reset=reset, skip_check_array=True)

    def _labels(self, y: Any) -> Any:
        if y is None:
            name = type(self).__name__
            raise ValueError(f"{name} requires y to be passed, but the target y is None.")
        return _as_labels(y)


class InformationSelector(SelectorMixin, _OnAnyColumns):
    """Keep the columns that `select_columns` picks; the arguments are the same.

    After ``fit``, ``selection_`` is its result, and ``support_`` says which columns are kept.
    ``sample_weight`` holds counts: a weight of 2 equals a repeated row.

    >>> X = [["red", 1.5], ["blue", 1.5], ["red", None], ["blue", None]] * 10
    >>> InformationSelector().fit(X, [0, 1] * 20).get_support().tolist()
    [True, False]
    """

    def __init__(
        self,
        k: int | None = None,
        *,
        method: str = "cmim",
        bins: BinCount = "auto",
        categorical: Any = (),
        numeric: Any = (),
    ) -> None:
        self.k, self.method, self.bins, self.categorical = k, method, bins, categorical
        self.numeric = numeric

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Pick the columns. ``groups`` says which rows belong together, as ``grouped_by`` does."""
        source, y = MemorySource(self._checked(X, reset=True)), self._labels(y)
        counts = _counts(sample_weight)
        self.selection_ = select_columns(
            source, y, counts=counts, grouped_by=groups, **self.get_params()
        )
        picked = set(self.selection_.names)
        self.support_ = np.array([name in picked for name in source.names])
        return self

    def transform(self, X: Any) -> Any:
        """The picked columns, in their order in ``X``. ``set_output`` keeps their types."""
        if X is _NO_ROWS:
            return np.empty((0, self.support_.sum()))
        X = self._checked(X, reset=False)
        if not self.support_.any():
            warnings.warn("No column tells more about the target than chance.", stacklevel=2)
        picked = _safe_indexing(X, np.flatnonzero(self.support_), axis=1)
        # scikit-learn has no public way to read set_output, but it wraps what this method returns.
        plain = isinstance(self.transform(_NO_ROWS), np.ndarray)
        return np.asarray(picked) if plain else picked

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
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
        dataset = open_dataset(
            source,
            target=self._labels(y) if self.supervised else None,
            bins=self.bins,
            categorical=self.categorical,
            numeric=self.numeric,
            counts=_counts(sample_weight),
        )
        coders: dict[str, Any] = fit_coders(dataset)
        self.coders_ = [replace(coders[name], has_missing=True) for name in source.names]
        return self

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
    place = {name: i for i, name in enumerate(source.names)}
    for row in rank_columns(source, y, **settings):
        scores[place[row.name]], p_values[place[row.name]] = row.score, row.p_value
    return scores, p_values


def _as_table(X: Any, estimator: BaseEstimator | None) -> Any:
    """A frame as it is, so that each column keeps its type. All else as a 2-D array."""
    if hasattr(X, "columns") and hasattr(X, "shape") and all(X.shape):
        return X
    # NumPy would turn a list's numbers into text, if any of its columns is text.
    if isinstance(X, list | tuple) and np.asarray(X).dtype.kind in "SU":
        X = np.array(X, object)
    return check_array(X, dtype=None, ensure_all_finite=False, estimator=estimator)


def _as_labels(y: Any) -> Any:
    is_column = isinstance(y, list) or len(getattr(y, "shape", ())) == 1
    several = getattr(y, "shape", (0, 0))[1:] > (1,)
    return y if several or (is_column and np.ndim(y[:1]) == 1) else column_or_1d(y, warn=True)


def _counts(sample_weight: Any) -> np.ndarray | None:
    counts = None if sample_weight is None else amounts(np.asarray(sample_weight), "sample weights")
    if counts is not None and not counts.any():
        raise ValueError("There are no rows to count: every sample weight is zero.")
    return counts
