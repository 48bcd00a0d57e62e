"""The ways in which people write dates, periods, times of day and durations.

The patterns match shapes, in which every digit is a 9.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial, reduce
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from surebits._kernels.coding.calendar import NOT_A_TIME
from surebits.io.arrow import text_buffers, to_numpy
from surebits.io.columns import MONTH_SECONDS


class Form(NamedTuple):
    """What a cell can be read as."""

    kind: str  # "number", "date", "duration", "truth", "code", "word", "gap word" or "empty"
    styles: tuple[str, ...] = ()  # the decimal marks, date orders or clocks that fit, if it matters
    detail: str = ""  # what the column's type must allow for, such as a "fraction" or a "time"
    unit: str = ""  # or a time's zone


# Forms, which cells have each, and the values of all cells in each of its styles or under "".
Read = Iterator[tuple[Form, np.ndarray, dict[str, np.ndarray]]]

WORD = Form("word")
ORDERS, CLOCKS = ("dmy", "mdy", "ymd"), ("h:m", "m:s")
LAST_SHORT_YEAR = 68  # 68 is 2068 and 69 is 1969, as in POSIX

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?P<name>jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?"
    r"|sep(t|tember)?|oct(ober)?|(nov|dec)(ember)?)\.?"
)
_DAYS = (
    r"(?P<y>9999)(?P<by>[-/.])(?P<m>99?)(?P=by)(?P<d>99?)(/9999-99-99)?",
    r"(?P<a>99?)(?P<by>[-/.])(?P<b>99?)(?P=by)(?P<y>9999)",
    r"(?P<a>99?)(?P<by>[-/]|(?<=99)\.(?=99))(?P<b>99?)(?P=by)(?P<y>99)",  # 1.2.10 is a version
    rf"(?P<d>99?)(st|nd|rd|th|\.)?[- /]?{_MONTH},?[- /]?(?P<y>9999|99)",
    rf"{_MONTH}[- ](?P<d>99?)(st|nd|rd|th)?,?[- ](?P<y>9999)",
)
_PERIODS = (
    r"(?P<y>9999)([-/M](?P<m>99)|[- ]?Q(?P<quarter>9)|-?W(?P<week>99))",
    r"((?P<m>99?)/|Q(?P<quarter>9)[- /]?)(?P<y>9999)",
    rf"{_MONTH}[- ](?P<y>9999)",
)
_WEEKDAY = r"((mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_PART = r"([.,](?P<part>9{1,6})9*)?"
_HALF = r"\s?((?P<half>[ap])(m|\.\s?m\.))?"
_CLOCK = rf"(?P<hour>9{{1,4}}):(?P<minute>99)(:(?P<second>99){_PART})?{_HALF}"
_ZONE = r" ?(?P<utc>Z|UTC|GMT)?((?P<zone>[-+])(?P<zone_hour>99):?(?P<zone_minute>99)?)?"
_COUNT = "9{1,6}"
_DURATIONS = (
    rf"(?P<minus>-)?(?P<minute>99?):(?P<second>99)(?=[.,]){_PART}",
    rf"((?P<year>99?) years? )?((?P<month>99?) mon(th)?s? )?"
    rf"((?P<back>-)?(?P<day>{_COUNT}) days?,? \+?)?(?P<minus>-)?{_CLOCK}(Z|\+99(:99)?)?",
    rf"(?P<minus>-)?P((?P<year>99?)Y)?((?P<month>99?)M)?((?P<day>{_COUNT})D)?"
    rf"(?=T)T((?P<hour>{_COUNT})H)?((?P<minute>{_COUNT})M)?((?P<second>{_COUNT}){_PART}S)?",
    rf"(?=9+ ?[a-z]+ ?9)((?P<day>{_COUNT}) ?d(ays?)? ?)?((?P<hour>{_COUNT}) ?h(r|our)?s? ?)?"
    rf"((?P<minute>99?) ?m(ins?|inutes?)? ?)?((?P<second>99?){_PART} ?s(ecs?|econds?)?)?",
)
ISO = re.compile(rb"\d{4}-\d\d-\d\d([T ]\d\d:\d\d:\d\d(\.\d{1,6})?(Z|[-+]\d\d:\d\d)?)?")


def read_iso(texts: pa.Array) -> tuple[Form, np.ndarray] | None:
    """The commonest dates and times, which Arrow reads more quickly, if all cells are alike."""
    offsets, data = text_buffers(texts)
    size, data = offsets[1] - offsets[0], data[offsets[0] : offsets[-1]]
    if not (match := ISO.fullmatch(data[:size].tobytes())) or (np.diff(offsets) != size).any():
        return None
    zone = (match[3] or b"").decode()
    if any((data[at::size] != data[at]).any() for at in range(size - len(zone), size)):
        return None
    with suppress(pa.ArrowInvalid):
        kind = pa.timestamp("us", "UTC" if zone else None) if match[1] else pa.date32()
        unit = "UTC" if zone in ("Z", "+00:00", "-00:00") else zone
        return Form("date", (), "time" if match[1] else "", unit), to_numpy(texts.cast(kind))
    return None


def time_reader(shape: str) -> Callable[[np.ndarray], Read] | None:
    """What reads the letters of cells of this shape, if it is that of a date or a duration."""
    for pattern, read in _patterns():
        if match := pattern.fullmatch(shape):
            return partial(read, match)
    return None


@cache
def _patterns() -> list[tuple[re.Pattern[str], Callable[..., Read]]]:
    dates = [*(rf"{_WEEKDAY}{day}((T|,? +){_CLOCK}{_ZONE})?" for day in _DAYS), *_PERIODS]
    return [
        (re.compile(rf"\s*(?:{pattern})\s*", re.IGNORECASE), read)
        for patterns, read in ((dates, _read_dates), (_DURATIONS, _read_durations))
        for pattern in patterns
    ]


def places(match: re.Match[str], group: str) -> list[int]:
    """The byte positions of a group's digits and exponent."""
    text = match.string
    spelled = range(*match.span(group)) if group in match.re.groupindex else ()
    return [len(text[:at].encode()) for at in spelled if text[at] in "9eE+-"]


def _field(match: re.Match[str], letters: np.ndarray, group: str) -> np.ndarray:
    value = np.zeros(len(letters), np.int32)
    for place in places(match, group):
        value *= 10
        value += letters[:, place] - ord("0")
    return value


def _clock(match: re.Match[str], letters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Microseconds from the hours on, and whether a clock could show the minutes and seconds."""
    named = match.groupdict()
    hour, minute, second, part = (
        _field(match, letters, group) for group in ("hour", "minute", "second", "part")
    )
    if half := named.get("half"):
        hour = hour % 12 + 12 * (half.lower() == "p")
    clock = ((60 * hour + minute).astype(np.int64) * 60 + second) * 10**6
    return clock + part * 10 ** (6 - len(named["part"] or "")), (minute < 60) & (second <= 60)


def _read_durations(match: re.Match[str], letters: np.ndarray) -> Read:
    named, field = match.groupdict(), partial(_field, match, letters)
    clock, valid = _clock(match, letters)
    valid |= ":" not in match.string or not named.get("hour")
    days = field("day").astype(np.int64) * (-86_400 if named.get("back") else 86_400)
    whole = (days + (12 * field("year") + field("month")).astype(np.int64) * MONTH_SECONDS) * 10**6
    values = ((whole + clock) * (-1 if named.get("minus") else 1)).view("m8[us]")
    yield WORD, ~valid, {}
    if re.fullmatch(r"\s*-?9+:99\s*", match.string):
        styled, late = dict(zip(CLOCKS, (values, values // 60), strict=True)), field("hour") > 24
        yield Form("duration", CLOCKS), valid & ~late, styled
        yield Form("duration", CLOCKS, "past 24"), valid & late, styled
    else:
        yield Form("duration", (), "seconds"), valid, {"": values}


def _read_dates(match: re.Match[str], letters: np.ndarray) -> Read:
    named, field = match.groupdict(), partial(_field, match, letters)
    year, short = field("y"), len(match["y"]) == 2
    if "a" in named:
        a, b = field("a"), field("b")
        days = {"dmy": _days(year, b, a, short), "mdy": _days(year, a, b, short)}
        if short and len(match["a"]) == 2:
            days["ymd"] = _days(a, b, year, short)
    elif named.get("week"):  # the first is the one that holds 4 January
        week, fourth = field("week"), _days(year, np.ones_like(year), 4, short)
        monday = np.busday_offset(fourth, week - 1, "backward", weekmask="Mon")
        days = {"": np.where((week >= 1) & (week <= 53), monday, np.datetime64("NaT"))}
    else:
        month = 3 * field("quarter") - 2 if named.get("quarter") else field("m")
        month += _MONTHS.index(named["name"][:3].lower()) + 1 if "name" in named else 0
        days = {"": _days(year, month, field("d") if "d" in named else 1, short)}
    detail, zones = "", {"": np.True_}
    if named.get("hour"):
        clock, valid = _clock(match, letters)
        east = (60 * field("zone_hour") + field("zone_minute")) * (
            -1 if match["zone"] == "-" else 1
        )
        clock -= east.astype(np.int64) * 60 * 10**6
        clock[~valid | (field("hour") > 24) | (abs(east) >= 24 * 60)] = NOT_A_TIME
        detail, days = "time", {order: _after(day, clock) for order, day in days.items()}
        if match["zone"] or match["utc"]:
            zones = {_zone(minutes): east == minutes for minutes in np.unique(east).tolist()}
    ticks = [day.view(np.int64) for day in days.values()]  # which compare far sooner than dates
    fits = reduce(np.add, ((t != NOT_A_TIME).view(np.uint8) * 2**n for n, t in enumerate(ticks)))
    yield WORD, fits == 0, {}
    alike = (ticks[0] == ticks[-1]) & (fits > 0) & (len(days) == 2)
    for zone, there in zones.items():
        yield Form("date", (), detail, zone), there & alike, {"": next(iter(days.values()))}
        for bits in range(1, 2 ** len(days)):
            styles = tuple(order for bit, order in enumerate(days) if order and bits >> bit & 1)
            yield Form("date", styles, detail, zone), there & ~alike & (fits == bits), days


def _after(days: np.ndarray, clock: np.ndarray) -> np.ndarray:
    """Days and microseconds added as whole numbers, which is several times as quick."""
    ticks = days.view(np.int64)
    valid = (ticks != NOT_A_TIME) & (clock != NOT_A_TIME)
    return ((ticks * (86_400 * 10**6) + clock) * valid + NOT_A_TIME * ~valid).view("M8[us]")


def _zone(minutes: int) -> str:
    hours, rest = divmod(abs(minutes), 60)
    return f"{'+' if minutes > 0 else '-'}{hours:02}:{rest:02}" if minutes else "UTC"


def _days(year: np.ndarray, month: np.ndarray, day: np.ndarray | int, short: bool) -> np.ndarray:
    """Dates, or NaT where the calendar has no such day."""
    if short:
        year = year + np.where(year <= LAST_SHORT_YEAR, 2000, 1900)
    months = 12 * (year - 1970) + month - 1
    first = int(months.min())
    starts = np.arange(first, months.max() + 2).astype("M8[M]").astype("M8[D]").view(np.int64)
    months = (months - first).astype(np.intp)
    days = starts.take(months) + (day - 1)
    valid = (month >= 1) & (month <= 12) & (day >= 1) & (days < starts[1:].take(months))
    return (days * valid + NOT_A_TIME * ~valid).view("M8[D]")  # quicker than a mask
