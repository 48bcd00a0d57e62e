"""The ways in which people write numbers and dates.

Cells that differ only in their digits share a shape, such as ``$9,999.99``. Each shape is matched
once, and the digits of all its cells are then read together by position.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from surebits.io.arrow import text_array, to_numpy
from surebits.io.columns import MISSING_WORDS
from surebits.io.hashed import index_text


class Form(NamedTuple):
    """What a cell can be read as."""

    kind: str  # "number", "date", "truth", "code", "word", "gap word" or "empty"
    styles: tuple[str, ...] = ()  # the decimal marks or date orders that fit, if that matters
    detail: str = ""  # "fraction" or "long" (past 2^53) for a number, "time" for a date
    unit: str = ""


class Group(NamedTuple):
    """Cells of one form, with their values in each of its styles, or under ""."""

    form: Form
    cells: np.ndarray
    values: dict[str, np.ndarray]


WORD, GAP_WORD, CODE = Form("word"), Form("gap word"), Form("code")
MARKS, ORDERS = (".", ","), ("dmy", "mdy", "ymd")
MAX_LENGTH = 64  # bytes; anything longer is a word
LAST_SHORT_YEAR = 68  # 68 is 2068 and 69 is 1969, as in POSIX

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
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?P<name>jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?"
    r"|sep(t|tember)?|oct(ober)?|(nov|dec)(ember)?)\.?"
)
_DAYS = (
    r"(?P<y>9999)(?P<by>[-/.])(?P<m>99?)(?P=by)(?P<d>99?)",
    r"(?P<a>99?)(?P<by>[-/.])(?P<b>99?)(?P=by)(?P<y>9999)",
    r"(?P<a>99?)(?P<by>[-/]|(?<=99)\.(?=99))(?P<b>99?)(?P=by)(?P<y>99)",  # 1.2.10 is a version
    rf"(?P<d>99?)(st|nd|rd|th|\.)?[- /]?{_MONTH},?[- /]?(?P<y>9999|99)",
    rf"{_MONTH}[- ](?P<d>99?)(st|nd|rd|th)?,?[- ](?P<y>9999)",
)
_WEEKDAY = r"((mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_TIME = (
    r"((T|,? +)(?P<hour>99?):(?P<minute>99)(:(?P<second>99)([.,](?P<part>9{1,6})9*)?)?"
    r"\s?(?P<half>[ap]m)? ?(Z|UTC|GMT)?((?P<zone>[-+])(?P<zone_hour>99):?(?P<zone_minute>99)?)?)?"
)
_ISO = re.compile(rb"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d{1,6})?")
_THREE_DECIMALS = re.compile(rb"\.\d{3}\b")
_SHAPE = bytes.maketrans(b"012345678", b"999999999")


def text_buffers(texts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """The offsets and bytes of large strings."""
    _, offsets, data = texts.buffers()
    ends = np.frombuffer(offsets, np.int64, len(texts) + 1, 8 * texts.offset)
    return ends, np.frombuffer(data or b"", np.uint8)


def beyond_doubt(numbers: bytes) -> bytes:
    """Numbers that were stored as such, with a fourth decimal if three could pass for thousands."""
    return _THREE_DECIMALS.sub(lambda found: found[0] + b"0", numbers)


def find_groups(texts: pa.Array) -> Iterator[Group]:
    """Sort cells, none of them empty, by form."""
    offsets, data = text_buffers(texts)
    data, offsets = data[offsets[0] : offsets[-1]], offsets - offsets[0]
    if _ISO.fullmatch(data[: offsets[1]].tobytes()) and (np.diff(offsets) == offsets[1]).all():
        with suppress(pa.ArrowInvalid):  # the commonest times, which Arrow reads more quickly
            times = to_numpy(texts.cast(pa.timestamp("us")))
            yield Group(Form("date", (), "time"), np.arange(len(texts)), {"": times})
            return
    codes, shapes = index_text([text_array(offsets, data.tobytes().translate(_SHAPE))])
    words = np.zeros(len(shapes), np.bool_)
    for code, shape in enumerate(shapes.to_pylist()):
        word, size = shape.strip().lower(), len(shape.encode())
        if word in _GAP_WORDS:
            yield Group(GAP_WORD, np.flatnonzero(codes == code), {})
        elif word in _CONSTANTS:
            (form, value), cells = _CONSTANTS[word], np.flatnonzero(codes == code)
            yield Group(form, cells, {"": np.full(len(cells), value)})
        elif size <= MAX_LENGTH and "9" in shape and (found := _match(shape)):
            cells = np.flatnonzero(codes == code)
            letters = np.lib.stride_tricks.sliding_window_view(data, size)[offsets[cells]]
            read = _read_dates if "date" in found else _read_numbers
            for form, chosen, values in read(found, letters):
                if chosen.any():
                    yield Group(form, cells[chosen], {s: v[chosen] for s, v in values.items()})
        else:
            words[code] = True
    if words.any():
        yield Group(WORD, np.flatnonzero(words[codes]), {})


_Matches = dict[str, re.Match[str]]
_Read = Iterator[tuple[Form, np.ndarray, dict[str, np.ndarray]]]


@cache
def _patterns() -> tuple[dict[str, re.Pattern[str]], list[re.Pattern[str]]]:
    numbers = {
        mark: re.compile(
            rf"\s*(?P<open>\()?(?P<sign>[-+−])?(?P<money>{_MONEY})?\s?(?(sign)|(?P<late>[-−])?)"
            rf"(?=[{mark}]?9)(?P<whole>9*|9{{1,3}}(?P<by>[{other}'’\s])(99(?P=by))*999((?P=by)999)*)"
            rf"([{mark}](?P<part>9*))?(?P<power>[eE][-+]?9{{1,3}})?(?P<last>-)?"
            rf"(?(money)|\s?(?P<unit>{_MONEY}|{_UNITS})?)(?(open)\))\s*"
        )
        for mark, other in (MARKS, MARKS[::-1])
    }
    return numbers, [re.compile(rf"\s*{_WEEKDAY}{day}{_TIME}\s*", re.IGNORECASE) for day in _DAYS]


def _match(shape: str) -> _Matches:
    """The shape as a number under each decimal mark that fits, or else as a "date"."""
    numbers, dates = _patterns()
    found = {mark: match for mark in MARKS if (match := numbers[mark].fullmatch(shape))}
    if not found and (match := next(filter(None, (date.fullmatch(shape) for date in dates)), None)):
        return {"date": match}
    return found


def _places(match: re.Match[str], group: str) -> list[int]:
    """The byte positions of a group's digits and exponent."""
    text = match.string
    spelled = range(*match.span(group)) if group in match.re.groupindex else ()
    return [len(text[:at].encode()) for at in spelled if text[at] in "9eE+-"]


def _read_numbers(found: _Matches, letters: np.ndarray) -> _Read:
    # Of two readings, the one that takes the mark as a decimal comes first.
    styles = tuple(sorted(found, key=lambda mark: found[mark]["part"] is None))
    match = found[styles[0]]
    whole, unit = _places(match, "whole"), match["money"] or match["unit"] or ""
    values = {mark: _number_values(found[mark], letters) for mark in styles}
    padded = letters[:, whole[0]] == ord("0") if whole else np.zeros(len(letters), np.bool_)
    if len(styles) == 2 and match.groups() == found[styles[1]].groups():  # no mark at all
        styles, values = (), {"": values["."]}
    if match["part"] is not None or match["power"]:
        yield Form("number", styles, "fraction", unit), ~padded, values
        yield Form("number", styles[:1], "fraction", unit), padded, values
        return
    (numbers,) = values.values()
    code = (padded & (len(whole) > 1)) | (abs(numbers) >= 2.0**63)
    long = ~code & (abs(numbers) >= 2.0**53)
    yield CODE, code, {}
    yield Form("number", styles, "", unit), ~code & ~long, values
    if long.any():
        exact = np.zeros(len(letters), np.int64)
        exact[long] = _parse(letters[long][:, whole], pa.int64())
        exact[numbers < 0] *= -1
        yield Form("number", styles, "long", unit), long, dict.fromkeys(values, exact)


def _number_values(match: re.Match[str], letters: np.ndarray) -> np.ndarray:
    whole, part, power = (_places(match, group) for group in ("whole", "part", "power"))
    plain = letters[:, [*whole, 0, *part, *power]]
    plain[:, len(whole)] = ord(".")
    negative = match["open"] or match["late"] or match["last"] or match["sign"] in ("-", "−")
    return _parse(plain, pa.float64()) * (-1 if negative else 1)


def _parse(letters: np.ndarray, kind: pa.DataType) -> np.ndarray:
    offsets = np.arange(len(letters) + 1, dtype=np.int64) * letters.shape[1]
    return to_numpy(text_array(offsets, letters.tobytes()).cast(kind))


def _read_dates(found: _Matches, letters: np.ndarray) -> _Read:
    match = found["date"]
    named = match.groupdict()

    def field(group: str) -> np.ndarray:
        value = np.zeros(len(letters), np.int32)
        for place in _places(match, group):
            value = 10 * value + (letters[:, place] - ord("0"))
        return value

    year, short = field("y"), len(match["y"]) == 2
    if "a" in named:
        a, b = field("a"), field("b")
        days = {"dmy": _days(year, b, a, short), "mdy": _days(year, a, b, short)}
        if short and len(match["a"]) == 2:
            days["ymd"] = _days(a, b, year, short)
    elif "name" in named:
        month = np.full(len(letters), _MONTHS.index(named["name"][:3].lower()) + 1)
        days = {"": _days(year, month, field("d"), short)}
    else:
        days = {"": _days(year, field("m"), field("d"), short)}
    detail = "time" if match["hour"] else ""
    if detail:
        hour, minute, second = field("hour"), field("minute"), field("second")
        valid = (hour <= 24) & (minute < 60) & (second <= 60)
        if match["half"]:
            hour = hour % 12 + 12 * (match["half"].lower() == "pm")
        zone = (60 * field("zone_hour") + field("zone_minute")) * (
            -1 if match["zone"] == "-" else 1
        )
        clock = ((60 * hour + minute - zone) * 60 + second).astype(np.int64) * 10**6
        clock += field("part") * 10 ** (6 - len(match["part"] or ""))
        clock[~valid] = np.iinfo(np.int64).min  # NaT
        days = {order: day + clock.view("m8[us]") for order, day in days.items()}
    fits = np.add.reduce([~np.isnat(day) * 2**bit for bit, day in enumerate(days.values())])
    yield WORD, fits == 0, {}
    if len(days) == 2:
        alike = days["dmy"] == days["mdy"]
        yield Form("date", (), detail), alike, {"": days["dmy"]}
        fits = np.where(alike, 0, fits)
    for bits in range(1, 2 ** len(days)):
        styles = tuple(order for bit, order in enumerate(days) if order and bits >> bit & 1)
        yield Form("date", styles, detail), fits == bits, days


def _days(year: np.ndarray, month: np.ndarray, day: np.ndarray, short: bool) -> np.ndarray:
    """Dates, or NaT where the calendar has no such day."""
    if short:
        year = year + np.where(year <= LAST_SHORT_YEAR, 2000, 1900)
    months = 12 * (year - 1970) + month - 1
    first = int(months.min())
    starts = np.arange(first, months.max() + 2).astype("M8[M]").astype("M8[D]").view(np.int64)
    months = (months - first).astype(np.intp)
    days = starts.take(months) + (day - 1)
    valid = (month >= 1) & (month <= 12) & (day >= 1) & (days < starts[1:].take(months))
    days[~valid] = np.iinfo(np.int64).min
    return days.view("M8[D]")
