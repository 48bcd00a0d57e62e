"""The ranking of tokens that users get, and its file."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from surebits.results import Result
from surebits.support.messages import plural
from surebits.support.output import PathLike, whole_file
from surebits.tokens.documents import Analyzer
from surebits.tokens.words import tokenize

# The file holds the fields of TokenRanking by name. Any change to them needs a new version, and
# `load` must go on reading the old ones.
FORMAT, VERSION = "surebits tokens", 1


class TokenScore(NamedTuple):
    """What one token's presence tells of the labels, in bits a document."""

    name: Any
    score: float  # information − chance
    information: float  # plain mutual information
    chance: float  # what the correction takes off
    share: float  # score, over the labels' entropy
    count: float  # type: ignore[assignment]  # documents that hold it
    points_to: Any  # the class that holds it most beyond its share; None if none does
    p_value: float


@dataclass(frozen=True, repr=False, eq=False)
class TokenRanking(Result):
    """Tokens, best first. Iterating gives the tokens, and ``ranking[token]`` a `TokenScore`.

    It serves as it is in ``CountVectorizer(vocabulary=ranking, analyzer=ranking.analyzer)``.
    """

    names: np.ndarray
    scores: np.ndarray
    information: np.ndarray
    chance: np.ndarray
    counts: np.ndarray
    points_to: np.ndarray
    p_values: np.ndarray
    columns: np.ndarray | None  # each token's column, if the documents were a sparse matrix
    classes: tuple[Any, ...]
    target: str
    target_entropy: float  # bits a document
    correction: str
    row_count: float
    dropped_rows: float  # for want of a label
    notes: tuple[str, ...]
    analyzer: Analyzer  # finds the same tokens in a document
    _starts: np.ndarray  # int64, [token + 1]: where each token's cells start
    _cells: np.ndarray  # float64, [cell, (class, documents)]; with weights also Σw and Σw²
    _sizes: np.ndarray  # float64, [layer, class]: the same totals for all documents

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    @property
    def title(self) -> str:
        return (
            f"What each token tells about {self.target!r}, in bits a document "
            f"({plural(self.row_count, 'document')}; "
            f"the labels hold {self.target_entropy:.3f} bits)"
        )

    @cached_property
    def shares(self) -> np.ndarray:
        """Each score, over the labels' entropy."""
        return self.scores / (self.target_entropy or np.inf)

    def to_dict(self) -> dict[str, np.ndarray]:
        measures = self.scores, self.information, self.chance, self.shares
        columns = self.names, *measures, self.counts, self.points_to, self.p_values
        return dict(zip(TokenScore._fields, columns, strict=True))

    def class_counts(self, token: Any, *, weighted: bool = False) -> np.ndarray:
        """Two rows: the documents of each of `classes` with the token, and those without.

        ``weighted`` sums their sampling weights instead, on an arbitrary scale.
        """
        place, layer = self._places[token], len(self._sizes) // 2 if weighted else 0
        cells = self._cells[self._starts[place] : self._starts[place + 1]]
        holding = np.bincount(cells[:, 0].astype(np.intp), cells[:, 1 + layer], len(self.classes))
        return np.array([holding, np.maximum(self._sizes[layer] - holding, 0)])

    @cached_property
    def _places(self) -> dict[Any, int]:
        return {token: place for place, token in enumerate(self)}

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.names.tolist())

    def __contains__(self, token: object) -> bool:
        return token in self._places

    def __getitem__(self, token: Any) -> TokenScore:
        return TokenScore(*(values.item(self._places[token]) for values in self.to_dict().values()))

    def save(self, path: PathLike) -> None:
        """Write all of the ranking, as JSON that `load` reads in this and any later release."""
        saved = {"format": FORMAT, "version": VERSION}
        for field in fields(self):
            value = getattr(self, field.name)
            saved[field.name.lstrip("_")] = value.tolist() if hasattr(value, "tolist") else value
        saved["analyzer"] = "built-in" if self.analyzer is tokenize else "custom"
        with whole_file(path) as stream:
            stream.write(json.dumps(saved).encode())

    @classmethod
    def load(cls, path: PathLike, *, analyzer: Analyzer | None = None) -> "TokenRanking":
        """Read what `save` wrote. The file holds no code, so pass your own ``analyzer`` again."""
        problem = f"{str(path)!r} is not a whole file from TokenRanking.save."
        try:
            saved = json.loads(Path(path).read_bytes())
            if saved["format"] == FORMAT and saved["version"] == VERSION:
                return cls(**_fields_from(saved, analyzer))
            if saved["format"] == FORMAT:
                problem = f"{str(path)!r} has format version {saved['version']}; upgrade surebits."
        except (ValueError, KeyError, TypeError, IndexError) as error:
            raise ValueError(problem) from error
        raise ValueError(problem)


def _fields_from(saved: dict[str, Any], analyzer: Analyzer | None) -> dict[str, Any]:
    found = {field.name: saved[field.name.lstrip("_")] for field in fields(TokenRanking)}
    for name, value in found.items():
        if name in ("classes", "notes"):
            found[name] = tuple(value)
        elif isinstance(value, list):  # NumPy's own strings would lose a NUL at the end
            objects = name == "points_to" or (value and isinstance(value[0], str))
            found[name] = np.array(value, object if objects else None)
    found["analyzer"] = analyzer or (tokenize if saved["analyzer"] == "built-in" else _not_saved)
    return found


def _not_saved(document: Any) -> list[Any]:
    raise ValueError("This ranking had its own analyzer: pass it to load(path, analyzer=...).")
