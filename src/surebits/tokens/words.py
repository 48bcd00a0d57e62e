"""The built-in tokenizer, for one document in Python and for many in a kernel.

Both cut text by the same table of characters and then fold the words with the same function.
Saved rankings rely on these rules: to change them, keep these for files of version 1.
"""

import re
import sys
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa

from surebits._kernels.text.words import GAP, KATAKANA, LETTER, MARK, SINGLE, split_words
from surebits.io.arrow import text_array, text_buffers
from surebits.io.columns import is_missing
from surebits.io.hashed import index_text
from surebits.schema.lists import Lists, split_text
from surebits.support.messages import quoted

_KIND_OF_CATEGORY = {
    **dict.fromkeys(["Lu", "Ll", "Lt", "Lm", "Lo", "Nd", "Nl", "No", "Pc"], LETTER),
    **dict.fromkeys(["Mn", "Mc", "Me", "Cf"], MARK),
    **dict.fromkeys(["Sc", "So"], SINGLE),
}
_IN_USE = ((0, 0x40000), (0xE0000, 0xE1000))  # all other code points are private or unassigned
# The letters of these blocks are written without spaces.
_BLOCKS = {
    SINGLE: (
        *((0x3005, 0x3008), (0x3040, 0x30A0), (0x3400, 0xA000), (0xF900, 0xFB00)),
        (0x20000, 0x40000),
    ),
    KATAKANA: ((0x30A0, 0x3100), (0x31F0, 0x3200), (0xFF66, 0xFFA0)),
}
_ZERO_WIDTH_SPACE = 0x200B
# Soft hyphens, joiners, direction marks, variation selectors and tags: none of them shows.
_UNSEEN = re.compile(
    "[\xad\u034f\u061c\u180b-\u180f\u200c-\u200f\u202a-\u202e\u2060-\u206f\ufe00-\ufe0f\ufeff"
    "\U000e0000-\U000e0fff]"
)

_ASCII_WORD = re.compile(r"[a-z0-9_]+|\$")
_WORD = re.compile("{0}[{0}{3}]*|{1}[{1}{3}]*|{2}{3}*".format(*map(chr, range(LETTER, MARK + 1))))


def tokenize(document: Any) -> list[Any]:
    """The tokens of a document. A list of tokens stays as it is, and a missing document has none.

    A token is a run of letters, digits and underscores in any script, with its combining marks.
    Each Chinese character, hiragana, emoji and currency sign is a token by itself. Tokens are
    case-folded and put in Unicode's form NFKC.

    >>> tokenize("WIN £500, Straße! 東京タワー")
    ['win', '£', '500', 'strasse', '東', '京', 'タワー']
    """
    text = as_document(document)
    if not isinstance(text, str):
        return list(text)
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    words = [text[word.start() : word.end()] for word in _WORD.finditer(text.translate(_kinds()))]
    return _fold("\n".join(words)).split("\n") if words else []


def as_document(document: Any) -> str | Collection[Any]:
    """Text or a collection of tokens. What is missing is empty text."""
    if isinstance(document, str | list):
        return document
    if isinstance(document, bytes):
        return document.decode()
    if isinstance(document, np.ndarray):
        return document.tolist()
    if isinstance(document, Mapping):  # from token to how often it occurs
        return [token for token, times in document.items() if times]
    if isinstance(document, Iterable):
        return list(document)
    if is_missing(document):
        return ""
    raise ValueError(f"A document must be a string or a list of tokens, not {quoted(document)}.")


def tokenize_all(texts: pa.Array) -> Lists:
    """What `tokenize` finds in each row of a ``large_string`` array without nulls."""
    bounds, text = text_buffers(texts)
    room = int(bounds[-1] - bounds[0]) + 1
    letters, offsets = np.empty(room, np.uint8), np.empty(room, np.int64)
    firsts = np.empty(len(bounds), np.int64)
    split_words(text, bounds, np.frombuffer(_kinds(), np.uint8), letters, offsets, firsts)
    codes, words = index_text([text_array(offsets[: firsts[-1] + 1], letters)])
    offsets, letters = text_buffers(words)
    if letters.max(initial=0) >= 128:  # each distinct word is folded once, and all in one string
        lines = np.insert(letters, offsets[1:], ord("\n")).tobytes().decode()
        lookup, words = index_text([split_text(_fold(lines).encode(), b"\n")])
        codes = lookup.take(codes)
    return Lists(firsts[:-1], firsts[1:], codes, words)


def _fold(words: str) -> str:
    """One spelling for words that differ only in case or in how they are encoded."""
    composed = unicodedata.normalize("NFKC", _UNSEEN.sub("", words))
    return unicodedata.normalize("NFKC", composed.casefold())


@cache
def _kinds() -> bytes:
    """The kind of each code point."""
    kinds = np.full(sys.maxunicode + 1, GAP, np.uint8)
    for start, stop in _IN_USE:
        categories = map(unicodedata.category, map(chr, range(start, stop)))
        kinds[start:stop] = bytearray([_KIND_OF_CATEGORY.get(name, GAP) for name in categories])
    for kind, blocks in _BLOCKS.items():
        for start, stop in blocks:
            block = kinds[start:stop]
            block[block == LETTER] = kind
    kinds[_ZERO_WIDTH_SPACE] = GAP
    return kinds.tobytes()
