"""Gives each date in a column of keys one spelling. dateutil does the parsing."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, time

import pyarrow as pa
import pyarrow.compute as pc
from dateutil import parser

from compare_auc.errors import Message, option
from compare_auc.files.numbers import first, matches

# dateutil finds a date in almost any code, so it is given only a few numbers and names, with perhaps a time.
NAME = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)[a-z]*"
FIELD = rf"((1[89]|2[01])\d\d|\d\d?(st|nd|rd|th)?|(\d\d?)?{NAME}\d*)"
TIME = r"[T, ]+\d\d?:\d\d.*"
DATE = rf"({NAME},? )?({FIELD}[-/., 年月]+){{1,2}}{FIELD}[.月日]?({TIME})?|\d\d{NAME}\d+|(19|20)\d{{6}}"
YEAR_LAST = re.compile(r"(\d\d?)([-/. ]) ?(\d\d?)[-/. ]+(\d+)")
type Fault = Callable[[int, Message], Exception]  # the error for the value at a position, given its cause


def unify_dates(names: pa.Array, order: str | None, fault: Fault) -> pa.Array:
    """The distinct values of a column, with equal dates made equal text. Other columns are unchanged."""
    shaped = pc.indices_nonzero(pc.and_not(matches(names, DATE), matches(names, r"\d+[.,]\d+")))
    half = max(len(names) - names.null_count, 1) / 2
    if len(shaped) < half:
        return names
    texts = names.to_pylist()
    dates = {at: ways for at in shaped.to_pylist() if (ways := _readings(texts[at]))}
    if len(dates) < half:
        return names
    if (at := first(matches(names, r"[2-5]\d{4}(\.\d+)?"))) >= 0:
        raise fault(at, "may be a spreadsheet's number for a date, among dates. Write it as 2024-01-31.")
    # A date that can be read in only one order, such as 31/01/2024, settles those with the same separator.
    year_last = {at: found for at in dates if (found := YEAR_LAST.match(texts[at]))}
    seen = {(found[2], *dates[at]) for at, found in year_last.items() if len(dates[at]) == 1}
    has_short_year = any(len(found[4]) < 4 for found in year_last.values())
    if has_short_year and len(seen) > len({separator for separator, _ in seen}):
        return names  # 13-01-24 beside 01-13-24 are more likely codes than one date
    for at, found in year_last.items():
        if order and order not in dates[at]:
            raise fault(at, f"is not a date in the order {order}. Write it as 2024-01-31.")
        orders = [order] if order else [way for way in dates[at] if (found[2], way) in seen] or dates[at]
        dates[at] = {way: dates[at][way] for way in orders}
    unsettled = [at for at in year_last if len(set(dates[at].values())) > 1]
    if unsettled and (len(year_last) < len(dates) or len({found[2] for found in year_last.values()}) > 1):
        raise fault(
            unsettled[0],
            t"may have the day or the month first. Pass {option('date_order', 'dmy')} or"
            t" {option('date_order', 'mdy')}.",
        )
    spellings: dict[str, str] = {}
    for at, ways in dates.items():
        date = next(iter(ways.values()))
        texts[at] = spellings.setdefault(date, texts[at] if unsettled or has_short_year else date)
    return pa.array(texts, names.type)


def _readings(text: str) -> dict[str, str]:
    """The date in ISO form, under each order of day and month that gives one."""
    if found := YEAR_LAST.match(text):
        months = {"dmy": int(found[3]), "mdy": int(found[1])}
        dates = {way: _to_iso(text, way == "dmy", months[way]) for way in months}
    else:
        dates = {"ymd": _to_iso(re.sub("[年月日]", "-", text).rstrip("-."), False, None)}
    return {way: date for way, date in dates.items() if date}


def _to_iso(text: str, day_first: bool, month: int | None) -> str:
    def parse(default: datetime) -> datetime:
        with suppress(ValueError):
            return datetime.fromisoformat(text)  # a hundred times faster than dateutil
        return parser.parse(text.upper(), dayfirst=day_first, default=default, tzinfos=_known_offset)

    try:
        # The fields that change with the default are those that the text does not give.
        moment, other = parse(datetime(2000, 1, 1)), parse(datetime(2004, 3, 15))
        moment = moment if moment.utcoffset() else moment.replace(tzinfo=None)
    except ValueError, OverflowError:
        return ""
    # dateutil swaps the day and the month unasked when that makes a date.
    if (moment.year, moment.month) != (other.year, other.month) or month not in (None, moment.month):
        return ""
    if moment.day != other.day:
        return f"{moment:%Y-%m}" if str(moment.year) in text else ""
    return moment.date().isoformat() if moment.timetz() == time() else moment.isoformat(" ")


def _known_offset(name: str | None, offset: int | None) -> int | None:
    """Guard against unknown time zones, which dateutil would drop, merging keys that differ."""
    if name and offset is None:
        raise ValueError(name)
    return offset
