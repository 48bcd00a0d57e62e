"""The ranking of tokens that users get, and its file."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from surebits._kernels.compiler import readonly
from surebits.report.figures import SHOWN_CLASSES, Bars, Row, Split, bars, split
from surebits.report.text import as_text
from surebits.results import Result
from surebits.results.levels import are_sure
from surebits.stats.information import best_first
from surebits.support.messages import plural, quoted
from surebits.support.output import PathLike, whole_file
from surebits.tokens.documents import Analyzer
from surebits.tokens.scoring import P_VALUE, Profiles
from surebits.tokens.words import tokenize

# The file holds the fields of TokenRanking by name. Any change to them needs a new version, and
# `load` must go on reading the old ones.
FORMAT, VERSION = "surebits tokens", 2

SPLIT_TOKENS = 6  # the leaders that get a picture of their own on the page


class TokenScore(NamedTuple):
    """What one token's presence tells of the labels, in bits a document."""

    name: Any
    score: float  # information − chance
    information: float  # plain mutual information
    chance: float  # what the correction takes off
    share: float  # score, over the labels' entropy
    count: float  # type: ignore[assignment]  # documents that hold it
    points_to: Any  # the class that holds it most beyond its share; None if none does
    p_value: float  # for this token alone, unless alpha or fdr was given


@dataclass(frozen=True, repr=False, eq=False)
class TokenRanking(Result):
    """Tokens, best first. Iterating gives the tokens, and ``ranking[token]`` a `TokenScore`.

    A slice gives rows by position, and so does a whole number where the tokens are text.
    It serves as it is in ``CountVectorizer(vocabulary=ranking, analyzer=ranking.analyzer)``.
    """

    names: np.ndarray
    scores: np.ndarray
    information: np.ndarray
    chance: np.ndarray
    counts: np.ndarray
    points_to: np.ndarray
    columns: np.ndarray | None  # each token's column, if the documents were a sparse matrix
    classes: tuple[Any, ...]
    target: str
    target_entropy: float  # bits a document
    correction: str
    row_count: float
    dropped_rows: float  # for want of a label
    tested: int  # the tokens that were scored, of which these were kept
    notes: tuple[str, ...]
    analyzer: Analyzer  # finds the same tokens in a document
    alpha: float | None  # the level, if the p-values allow for all the tokens tested
    fdr: bool
    _profiles: Profiles
    _p_values: np.ndarray | None  # unless they follow from the profiles

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    @property
    def title(self) -> str:
        return (
            f"What each token tells about {quoted(self.target)}, in bits a document "
            f"({plural(self.row_count, 'document')}; "
            f"the labels hold {self.target_entropy:.3f} bits)"
        )

    @cached_property
    def shares(self) -> np.ndarray:
        """Each score, over the labels' entropy."""
        return readonly(self.scores / (self.target_entropy or np.inf))

    @cached_property
    def p_values(self) -> np.ndarray:
        """Worked out on first use, unless `alpha` or `fdr` needed them sooner."""
        return readonly(self._profiles.p_values()) if self._p_values is None else self._p_values

    @cached_property
    def sure(self) -> np.ndarray:
        """For each token, whether it is more than luck, at `alpha` or else 5%, among so many."""
        return readonly(are_sure(self.p_values, self.alpha, self.tested))

    def to_dict(self) -> dict[str, np.ndarray]:
        measures = self.scores, self.information, self.chance, self.shares
        columns = self.names, *measures, self.counts, self.points_to, self.p_values
        return dict(zip(TokenScore._fields, columns, strict=True))

    def class_counts(self, token: Any, *, weighted: bool = False) -> np.ndarray:
        """Two rows: the documents of each of `classes` with the token, and those without.

        ``weighted`` sums their sampling weights instead, on an arbitrary scale.
        """
        table = self._profiles.table(int(self._profiles.of_token[self._places[token]]))
        return table[len(table) // 2 if weighted else 0]

    def _figure(self, top: int | None = None) -> Bars:
        def sure(row: Row) -> bool:
            return bool(are_sure(row["p_value"], self.alpha, self.tested))

        return bars(self.title, self._table(), top, self.correction, sure)

    def _figure_of(self, name: Any, top: int | None = None) -> Split:
        if name not in self:
            raise ValueError(f"The ranking has no token {quoted(name)}.")
        amounts, classes = self.class_counts(name, weighted=True), list(map(as_text, self.classes))
        if len(classes) > SHOWN_CLASSES:  # those that hold the token most, and the rest as one
            kept = best_first(amounts[0] / amounts.sum(), classes)[: SHOWN_CLASSES - 1]
            amounts = np.column_stack([amounts[:, kept], np.delete(amounts, kept, 1).sum(axis=1)])
            classes = [*(classes[i] for i in kept), f"({len(classes) - len(kept):,} others)"]
        return split(name, self.target, ["with it", "without it"], classes, amounts)

    def _facts(self) -> dict[str, Any]:
        leading = self._figure(SPLIT_TOKENS).bars
        return {"splits": [self._figure_of(bar.row["name"]) for bar in leading if bar.sure]}

    @cached_property
    def _places(self) -> dict[Any, int]:
        return {token: place for place, token in enumerate(self)}

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.names.tolist())

    def __contains__(self, token: object) -> bool:
        return token in self._places

    def __getitem__(self, token: Any) -> Any:
        if isinstance(token, slice):
            return tuple(map(self._row, range(len(self))[token]))
        by_position = isinstance(token, Integral) and self.names.dtype == object
        return self._row(range(len(self))[token] if by_position else self._places[token])

    def _row(self, place: int) -> TokenScore:
        return TokenScore(*(values.item(place) for values in self.to_dict().values()))

    def save(self, path: PathLike) -> None:
        """Write all of the ranking, as JSON that `load` reads in this and any later release."""
        saved = {
            "format": FORMAT,
            "version": VERSION,
            **{name: getattr(self, name) for name in _PUBLIC},
            "analyzer": "built-in" if self.analyzer is tokenize else "custom",
            "profiles": self._profiles._asdict(),
            "p_values": self._p_values,
        }
        with whole_file(path) as stream:
            stream.write(json.dumps(saved, default=lambda array: array.tolist()).encode())

    @classmethod
    def load(cls, path: PathLike, *, analyzer: Analyzer | None = None) -> "TokenRanking":
        """Read what `save` wrote. The file holds no code, so pass your own ``analyzer`` again."""
        problem = f"{str(path)!r} is not a whole file from TokenRanking.save."
        try:
            saved = json.loads(Path(path).read_bytes())
            if saved["format"] == FORMAT and saved["version"] in (1, VERSION):
                return cls(**_fields_from(saved, analyzer))
            if saved["format"] == FORMAT:
                problem = f"{str(path)!r} has format version {saved['version']}; upgrade surebits."
        except (ValueError, KeyError, TypeError, IndexError) as error:
            raise ValueError(problem) from error
        raise ValueError(problem)


_PUBLIC = [field.name for field in fields(TokenRanking) if not field.name.startswith("_")]


def _fields_from(saved: dict[str, Any], analyzer: Analyzer | None) -> dict[str, Any]:
    profiles = _checked_profiles(saved["profiles"])
    if saved["version"] == 1:  # it had no level, and its p-values were refined by no draws
        p_values = profiles.assess("none", test=True)[profiles.of_token, P_VALUE]
        saved = saved | {"alpha": None, "fdr": False, "p_values": p_values}
    found = {name: saved[name] for name in _PUBLIC} | {"_p_values": saved["p_values"]}
    for name, value in found.items():
        if name in ("classes", "notes"):
            found[name] = tuple(value)
        elif isinstance(value, list):  # NumPy's own strings would lose a NUL at the end
            objects = name == "points_to" or (value and isinstance(value[0], str))
            found[name] = np.array(value, object if objects else None)
    found["analyzer"] = analyzer or (tokenize if saved["analyzer"] == "built-in" else _not_saved)
    found["_profiles"] = profiles
    return found


def _checked_profiles(saved: dict[str, Any]) -> Profiles:
    """Kernels trust their indices, so those from a file are checked."""
    sizes, starts = np.array(saved["sizes"], np.float64), np.array(saved["starts"], np.int64)
    cells = np.array(saved["cells"], np.float64).reshape(starts[-1], 1 + len(sizes))
    known = np.isin(cells[:, 0], np.arange(sizes.shape[1])).all()
    if not known or len(sizes) not in (1, 3) or starts[0] or (np.diff(starts) <= 0).any():
        raise ValueError("Its counts are damaged.")
    return Profiles(np.array(saved["of_token"], np.int32), starts, cells, sizes)


def _not_saved(document: Any) -> list[Any]:
    raise ValueError("This ranking had its own analyzer: pass it to load(path, analyzer=...).")
