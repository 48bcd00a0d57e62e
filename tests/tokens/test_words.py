"""The tokenizer, in Python and in its kernel."""

import pickle
import sys
import unicodedata

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from surebits.io.arrow import strings, text_array
from surebits.schema.lists import tokens_of
from surebits.schema.values import order_of
from surebits.tokens import tokenize
from surebits.tokens.words import tokenize_all

AWKWARD = (
    "aZ9_$ \n\0.'ßẞİıΣςÅÅé\u0301\u0323\u0345\u200d\u200b\xad\ufe0f"
    "कि्ष東ひが\u3099カーｶﾞ한\u1112\u1161ﬁ½™≠❤😀🏽\ud800"
)
texts = st.text(st.sampled_from(AWKWARD) | st.characters(), max_size=30)


def compiled(array):
    starts, stops, codes, values = tokenize_all(array)
    words = tokens_of(values).tolist()
    assert len(set(words)) == len(words)
    return [[words[code] for code in codes[a:b]] for a, b in zip(starts, stops, strict=True)]


def every_character():
    codes = map(chr, range(sys.maxunicode + 1))
    return [c for c in codes if unicodedata.category(c) not in ("Cn", "Co")]


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Don't PAY $5.50, a_b", ["don", "t", "pay", "$", "5", "50", "a_b"]),
        ("STRASSE Straße", ["strasse", "strasse"]),
        ("ΟΔΟΣ οδος", ["οδοσ", "οδοσ"]),
        ("caf\xe9 cafe\u0301", ["café", "café"]),
        ("हिन्दी भाषा। தமிழ்", ["हिन्दी", "भाषा", "தமிழ்"]),
        ("我爱Python编程", ["我", "爱", "python", "编", "程"]),
        ("コーヒーがすき ｺｰﾋｰ", ["コーヒー", "が", "す", "き", "コーヒー"]),
        ("한국어 공부", ["한국어", "공부"]),
        ("ＦＲＥＥ ﬁne 𝐖𝐈𝐍", ["free", "fine", "win"]),
        ("soft\xadly zero\u200bwidth", ["softly", "zero", "width"]),
        ("ok❤\ufe0f❤👍🏽", ["ok", "❤", "❤", "👍"]),
        (" \u0301 … \ud800", []),
    ],
)
def test_known_tokens(text, tokens):
    assert tokenize(text) == tokens
    assert compiled(strings([text])) == [tokens]


@settings(max_examples=400)
@given(st.lists(texts, min_size=1, max_size=6))
@example([""])
@example(["a", "\u0301b", "c"])
def test_kernel_finds_what_the_analyzer_does(documents):
    assert compiled(strings(documents)) == list(map(tokenize, documents))
    assert compiled(strings(["cut off", *documents])[1:]) == list(map(tokenize, documents))


@settings(max_examples=300)
@given(texts)
def test_composed_and_decomposed_text_agree(text):
    assert tokenize(unicodedata.normalize("NFC", text)) == tokenize(text)
    assert tokenize(unicodedata.normalize("NFD", text)) == tokenize(text)


def test_every_character():
    characters = every_character()
    documents = [
        "".join(f"a{c}b {c}{c} " for c in characters[start : start + 200])
        for start in range(0, len(characters), 200)
    ]
    expected = list(map(tokenize, documents))
    assert compiled(strings(documents)) == expected
    assert [tokenize(unicodedata.normalize("NFD", text)) for text in documents] == expected
    assert all(map(all, expected))


@settings(max_examples=200)
@given(st.lists(st.binary(max_size=12), min_size=1, max_size=4))
@example([b"a\xc1\x81b\xe0\x81\x81c\xf8\x80\x80\x80d\xf7\xbf\xbf\xbf", b"x\xc3", b"\xa9y"])
def test_malformed_bytes_separate_words(raw):
    array = text_array(np.cumsum([0, *map(len, raw)]), b"".join(raw))
    assert compiled(array) == [tokenize(text.decode(errors="surrogateescape")) for text in raw]


def test_analyzer_pickles_and_passes_lists_through():
    assert pickle.loads(pickle.dumps(tokenize))(("A b", "")) == ["A b", ""]
    assert tokenize(None) == tokenize(float("nan")) == []
    assert tokenize("Größe".encode()) == ["grösse"]


@pytest.mark.parametrize("prefix", ["", "ab", "a long shared prefix"])
def test_names_sort_by_code_point(prefix):
    rng = np.random.default_rng(0)
    letters = ["\0", "a", "b", "é", "\uffff", "😀"]
    drawn = ([letters[i] for i in rng.integers(0, 6, rng.integers(9))] for _ in range(6000))
    names = list(dict.fromkeys(prefix + "".join(word) for word in drawn))
    assert [names[i] for i in order_of(strings(names))] == sorted(names)
