"""The ways in which people write numbers, and the sorting of cells by how they are written.

Cells that differ only in their digits share a shape, such as ``$9,999.99``. Each shape is matched
once, and the digits of all its cells are then read together by position.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from surebits._kernels.text.fields import EXACT_DIGITS
from surebits.io.arrow import from_numpy, text_array, text_buffers, to_numpy
from surebits.io.columns import MISSING_WORDS
from surebits.io.files.times import WORD, Form, Read, places, read_iso, time_reader
from surebits.io.hashed import index_text


class Group(NamedTuple):
    """Cells of one form, with their values in each of its styles, or under ""."""

    form: Form
    cells: np.ndarray
    values: dict[str, np.ndarray]


GAP_WORD, CODE = Form("gap word"), Form("code")
MARKS = (".", ",")
MANY_SHAPES = 100  # fewer are matched sooner one by one
MAX_LENGTH = 64  # bytes; anything longer is a word

_GAP_WORDS = MISSING_WORDS | {"nat", "–", "—", "#div/9!", "#value!", "#ref!", "#num!", "#name?"}
_CONSTANTS = {
    "true": (Form("truth"), 1.0),
    "false": (Form("truth"), 0.0),
    **{
        sign + word: (Form("number", (), "fraction"), float(sign + "inf"))
        for sign in ("", "+", "-")
        for word in ("inf", "infinity")
    },
}

_MONEY = r"[$€£¥₹₩₽₺]|R\$|USD|EUR|GBP|CHF"
_UNITS = (
    r"%|°[CF]?|kr|zł|[kmµ]?g|lbs?|oz|[kcm]?m|m²|ft|in|mi|m?[lL]|m?s|sec|min|h|days|months|years"
    r"|km/h|mph|k?Wh?|[kKMG]B"
)
# No number or time has these letters between digits, and nearly every hash and UUID does.
_HEX = r"(?i)9([abcf]|[a-f]{2}|[abce][a-f]{2}|[a-f]{4,})9"


def beyond_doubt(number: str) -> str:
    """A number that was stored as such, with a fourth decimal if three could pass for thousands."""
    return number + "0" if number[-4:-3] == "." and number[-3:].isdecimal() else number


def find_groups(texts: pa.Array) -> Iterator[Group]:
    """Sort cells, none of them empty, by form."""
    if iso := read_iso(texts):
        yield Group(iso[0], np.arange(len(texts)), {"": iso[1]})
        return
    offsets, data = text_buffers(texts)
    data, offsets = data[offsets[0] : offsets[-1]], offsets - offsets[0]
    codes, shapes = _shapes(offsets, data)
    words = np.zeros(len(shapes), np.bool_)
    if len(shapes) > MANY_SHAPES:
        words = to_numpy(pc.match_substring_regex(shapes, _HEX))
    others = np.flatnonzero(~words)
    for code, shape in zip(
        others.tolist(), shapes.take(from_numpy(others)).to_pylist(), strict=True
    ):
        word, size = shape.strip().lower(), len(shape.encode())
        if word in _GAP_WORDS:
            yield Group(GAP_WORD, np.flatnonzero(codes == code), {})
        elif word in _CONSTANTS:
            (form, value), cells = _CONSTANTS[word], np.flatnonzero(codes == code)
            yield Group(form, cells, {"": np.full(len(cells), value)})
        elif size <= MAX_LENGTH and "9" in shape and (read := _reader(shape)):
            cells = np.flatnonzero(codes == code)
            own = texts if len(shapes) == 1 else texts.take(from_numpy(cells))
            ends, letters = text_buffers(own)
            letters = letters[ends[0] : ends[-1]].reshape(-1, size)
            for form, chosen, values in read(letters):
                if chosen.all():
                    yield Group(form, cells, values)
                elif len(some := np.flatnonzero(chosen)):
                    styled = {s: values[s].take(some) for s in form.styles or values}
                    yield Group(form, cells.take(some), styled)
        else:
            words[code] = True
    if words.any():
        yield Group(WORD, np.flatnonzero(words[codes]), {})


def _shapes(offsets: np.ndarray, data: np.ndarray) -> tuple[np.ndarray, pa.Array]:
    """The number of each cell's shape, and the shapes."""
    shaped = np.maximum(data, ((data - ord("0")) < 10).view(np.uint8) * ord("9"))
    shapes, size = text_array(offsets, shaped), offsets[1]
    if (shaped[size:] == shaped[: len(shaped) - size]).all() and (np.diff(offsets) == size).all():
        return np.zeros(len(shapes), np.uint8), shapes[:1]
    return index_text([shapes])


@cache
def _number_patterns() -> dict[str, re.Pattern[str]]:
    return {
        mark: re.compile(
            rf"\s*(?P<open>\()?(?P<sign>[-+−])?(?P<money>{_MONEY})?\s?(?(sign)|(?P<late>[-−])?)"
            rf"(?=[{mark}]?9)(?P<whole>9*|9{{1,3}}(?P<by>[{other}'’\s])(99(?P=by))*999((?P=by)999)*)"
            rf"([{mark}](?P<part>9*))?(?P<power>[eE][-+]?9{{1,3}})?(?P<last>-)?"
            rf"(?(money)|\s?(?P<unit>{_MONEY}|{_UNITS})?)(?(open)\))\s*"
        )
        for mark, other in (MARKS, MARKS[::-1])
    }


def _reader(shape: str) -> Callable[[np.ndarray], Read] | None:
    """What reads cells of this shape: as numbers under each decimal mark that fits, or as times."""
    found = {
        m: match for m, number in _number_patterns().items() if (match := number.fullmatch(shape))
    }
    return partial(_read_numbers, found) if found else time_reader(shape)


def _read_numbers(found: dict[str, re.Match[str]], letters: np.ndarray) -> Read:
    # Of two readings, the one that takes the mark as a decimal comes first.
    styles = tuple(sorted(found, key=lambda mark: found[mark]["part"] is None))
    match = found[styles[0]]
    whole, unit = places(match, "whole"), match["money"] or match["unit"] or ""
    values = {mark: _number_values(found[mark], letters) for mark in styles}
    padded = letters[:, whole[0]] == ord("0") if whole else np.zeros(len(letters), np.bool_)
    if len(styles) == 2 and match.groups() == found[styles[1]].groups():  # no mark at all
        styles, values = (), {"": values["."]}
    fraction = np.full(len(letters), match["part"] is not None or bool(match["power"]))
    if len(whole) > EXACT_DIGITS and not match["power"]:  # an id may be saved with .0 after it
        fraction = (letters[:, places(match, "part")] != ord("0")).any(axis=1)
    yield Form("number", styles, "fraction", unit), fraction & ~padded, values
    yield Form("number", styles[:1], "fraction", unit), fraction & padded, values
    if fraction.all():
        return
    (numbers,) = values.values()
    code = ~fraction & padded & (len(whole) > 1)
    long = ~fraction & ~code & (abs(numbers) >= 2.0**53)
    yield Form("number", styles, "", unit), ~fraction & ~code & ~long, values
    if long.any():
        digits, negative = letters[:, whole], bool(numbers.min() < 0)
        spelled = np.ascontiguousarray(digits).view(f"S{len(whole)}")[:, 0]
        limit = b"%0*d" % (len(whole), 2 ** (64 - negative))
        code |= long & (spelled >= limit if len(limit) == len(whole) else False)
        exact = np.zeros(len(letters), np.uint64)
        exact[long & ~code] = _parse(digits[long & ~code], pa.uint64())
        unsigned, signed = exact >= 2**63, exact.view(np.int64) * (-1 if negative else 1)
        form = Form("number", styles, "negative" if negative else "long", unit)
        yield form, long & ~code & ~unsigned, dict.fromkeys(values, signed)
        yield form._replace(detail="unsigned"), unsigned, dict.fromkeys(values, exact)
    yield CODE, code, {"": numbers}


def _number_values(match: re.Match[str], letters: np.ndarray) -> np.ndarray:
    whole, part, power = (places(match, group) for group in ("whole", "part", "power"))
    plain = letters[:, [*whole, 0, *part, *power]]
    plain[:, len(whole)] = ord(".")
    negative = match["open"] or match["late"] or match["last"] or match["sign"] in ("-", "−")
    return _parse(plain, pa.float64()) * (-1 if negative else 1)


def _parse(letters: np.ndarray, kind: pa.DataType) -> np.ndarray:
    offsets = np.arange(len(letters) + 1, dtype=np.int64) * letters.shape[1]
    return to_numpy(text_array(offsets, letters.tobytes()).cast(kind))
