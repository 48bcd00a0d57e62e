"""One value typed in several ways: ``Lyon``, ``lyon`` and ``Lyon.``."""

from collections.abc import Iterable
from unicodedata import normalize

import numpy as np
import pyarrow as pa

from surebits.io.arrow import text_array, text_buffers
from surebits.io.hashed import index_text
from surebits.support.messages import listed, plural, quoted

MAX_VALUES, MAX_BYTES = 2**15, 2**22  # with more, a column holds ids or prose, not typed names
CODE_LETTERS = 2  # in so few, as in the genotypes AA and Aa, letter case tends to matter
QUICK_VALUES = 100  # fewer are compared sooner one by one

_UNFOLDED, _SPACES = b"abcdefghijklmnopqrstuvwxyz0123456789_-", bytes(range(33)) + b"."
_DROPPED = bytes.maketrans(_SPACES, bytes(len(_SPACES)))


def _tidied(text: str) -> str:
    return " ".join(normalize("NFC", text).replace("\u200b", "").split())


def _folded(text: str) -> str:
    return _tidied(text).casefold().rstrip(". ")


def _alike(texts: Iterable[str], codes_apart: bool) -> list[list[str]]:
    """Groups of texts that differ only in letter case, spaces, Unicode form or a full stop."""
    groups: dict[str, list[str]] = {}
    for text in texts:
        groups.setdefault(_folded(text), []).append(text)
    for key in [key for key, group in groups.items() if codes_apart and len(group) > 1]:
        if sum(map(str.isalpha, key)) <= CODE_LETTERS:
            for text in groups.pop(key):
                groups.setdefault(f"\n{_tidied(text)}", []).append(text)
    return [group for group in groups.values() if len(group) > 1]


def _may_be_alike(values: pa.Array) -> bool:
    """Whether distinct values are few enough, and a quick look cannot tell them apart."""
    offsets, data = text_buffers(values)
    text = data[offsets[0] : offsets[-1]].tobytes() if len(values) <= MAX_VALUES else b""
    if len(text) > MAX_BYTES or not text.translate(None, _UNFOLDED):
        return False
    if len(values) < QUICK_VALUES or not text.isascii():
        return True
    dropped = np.flatnonzero(np.frombuffer(text.translate(_DROPPED), np.uint8) == 0)
    ends = offsets - offsets[0]
    keys = text_array(ends - dropped.searchsorted(ends), text.lower().translate(None, _SPACES))
    return len(index_text([keys])[1]) < len(values)


class Typings:
    """How many cells hold each of a column's values, while those are few enough."""

    def __init__(self) -> None:
        self._counted: list[tuple[pa.Array, np.ndarray]] = []
        self.open = True
        self._merges: dict[str, str] | None = None

    def add(self, values: pa.Array, cells: np.ndarray) -> None:
        """Count some values, which may repeat."""
        if self.open:
            self._counted, self._merges = [*self._counted, (values, cells)], None
            if sum(len(v) / MAX_VALUES + v.nbytes / MAX_BYTES for v, _ in self._counted) > 2:
                self._sum()

    def merges(self) -> dict[str, str]:
        """The commonest way of typing each value that was typed in another way too."""
        if self._merges is None:
            self._merges = {}
            if self._counted and _may_be_alike((total := self._sum())[0]):
                cells = dict(zip(total[0].to_pylist(), total[1].tolist(), strict=True))
                for group in _alike(filter(None, cells), codes_apart=True):
                    usual, *others = sorted(group, key=lambda text: (-cells[text], text))
                    self._merges |= dict.fromkeys(others, usual)
        return self._merges

    def note(self) -> str:
        """What was merged, to follow the column's name."""
        if not (merges := sorted(self.merges().items())):
            return ""
        shown = ", ".join(f"{quoted(other)} as {quoted(usual)}" for other, usual in merges[:3])
        return (
            f"has {plural(len(merges), 'other spelling')} of its values merged ({shown}); "
            "as_text (--as-text) keeps it as it is written."
        )

    def _sum(self) -> tuple[pa.Array, np.ndarray]:
        codes, values = index_text([values for values, _ in self._counted])
        total = values, np.bincount(codes, np.concatenate([cells for _, cells in self._counted]))
        self.open = len(values) <= MAX_VALUES and text_buffers(values)[1].size <= MAX_BYTES
        self._counted = [total] * self.open
        return total


def typings_note(name: str, values: pa.Array) -> list[str]:
    """A note, if some of a column's distinct ``large_string`` values look like one value."""
    if not _may_be_alike(values):
        return []
    texts = [raw.decode(errors="replace") for raw in values.view(pa.large_binary()).to_pylist()]
    groups = sorted(map(sorted, _alike(dict.fromkeys(texts), codes_apart=False)))
    return [
        f"Column {quoted(name)} has values that differ only in letter case, spaces or a full stop, "
        f"such as {listed(group)}; they are kept apart."
        for group in groups[:1]
    ]
