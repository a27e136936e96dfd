"""Dates as days since 1970-01-01, in UTC where a zone is given, and times of day as fractions of a day."""

import numpy as np
import polars as pl

from netwright.arrays import Doubles, Flags
from netwright.tables.numbers import Parsed, is_gap_word
from netwright.tables.spelling import DATE_ORDERS, Spelling
from netwright.tables.table import MICROSECONDS_A_DAY, unpadded

MANNERS = {"dmy": "the day first", "mdy": "the month first", "ymd": "two-digit years first"}
SERIAL_MANNER = "a spreadsheet's day numbers"

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH_NUMBERS = {spelled: place for place, name in enumerate(_MONTHS, 1) for spelled in (name, name[:3])} | {"sept": 9}
_MONTH = "|".join(_MONTH_NUMBERS)
_CLOCK = (
    r"(?<hour>[0-9]{1,2})[:.](?<minute>[0-9]{2})(?:[:.](?<second>[0-9]{2}(?:[.,][0-9]+)?))?\s*(?:(?<half>[ap])\.?m\.?)?"
    r"\s*(?:z|utc|gmt)?(?:(?<shift>[+-][0-9]{2}):?(?<shift_minutes>[0-9]{2})?)?"
)
_DATE = (
    rf"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]?\s+)?(?<a>[0-9]{{1,4}}|{_MONTH})(?:st|nd|rd|th)?(?<mark>[-/. 年]+)"
    rf"(?<b>[0-9]{{1,4}}|{_MONTH})(?:st|nd|rd|th)?(?:[-/., 月]+(?<c>[0-9]{{1,4}}))?[月日.]?(?:[t, ]+{_CLOCK})?$"
)
_PACKED = r"^(?:([0-9]{4})([0-9]{2})([0-9]{2})|([0-9]{2})([a-z]{3})([0-9]{4}))$"  # 20240131, 31JAN2024
_ISO = {10: "%Y-%m-%d", 19: "%Y-%m-%d %H:%M:%S"}
_SERIAL_ZERO, _LAST_SERIAL = -25_569, 80_000  # 1899-12-30, and a day in 2119


def parse_dates(text: pl.Series, spelling: Spelling) -> Parsed:
    """The order of day and month is the one that makes a date of most cells."""
    if (form := _ISO.get(text.str.len_bytes().max())) and text.str.contains("^[0-9]{4}-").all():  # type: ignore[arg-type]
        moments = text.str.replace("T", " ", literal=True).str.to_datetime(form, time_unit="us", strict=False)
        if moments.null_count() == text.null_count():
            return Parsed(moments.dt.timestamp().to_numpy() / MICROSECONDS_A_DAY, np.zeros(len(text), bool))
    parts = _tidied(text).str.replace(_PACKED, "${1}${4}-${2}${5}-${3}${6}").str.extract_groups(_DATE).struct.unnest()
    days = {order: _days(parts, order) for order in DATE_ORDERS}
    orders = [spelling.date_order] if spelling.date_order else _likeliest(days, parts)
    values = days[orders[0]]
    two_ways = np.flatnonzero(np.any([_differ(values, days[order]) for order in orders], axis=0))
    chosen = any(_differ(values, other).any() for other in days.values())
    values = values + np.where(parts["hour"].is_null().to_numpy(), 0, _clock(parts))
    doubt = int(two_ways[0]) if two_ways.size else None
    return Parsed(values, np.isnan(values) & ~is_gap_word(text).to_numpy(), doubt, (MANNERS[orders[0]],) * chosen)


def parse_times(text: pl.Series) -> Parsed:
    values = _clock(_tidied(text).str.extract_groups(f"^{_CLOCK}$").struct.unnest())
    return Parsed(values, np.isnan(values) & ~is_gap_word(text).to_numpy())


def dates_from_numbers(numbers: Doubles) -> Parsed:
    """20240131, Unix seconds, or what a spreadsheet shows when a date has lost its format."""
    largest = np.fmax.reduce(numbers, initial=0)
    if 1e7 <= largest < 1e8:
        return parse_dates(pl.Series(numbers, nan_to_null=True).cast(pl.String).str.strip_suffix(".0"), Spelling())
    if 1e8 <= largest < 2e9:
        return Parsed(numbers / 86_400, np.zeros(numbers.size, bool), None, ("Unix seconds",))
    serial = (numbers > 3_000) & (numbers < _LAST_SERIAL)  # a smaller one is likelier a year
    manners = (SERIAL_MANNER,) * bool(serial.any())
    return Parsed(np.where(serial, numbers + _SERIAL_ZERO, np.nan), ~serial & ~np.isnan(numbers), None, manners)


def _tidied(text: pl.Series) -> pl.Series:
    return unpadded(text).str.to_lowercase().str.replace_all(r"\s+", " ")


def _numbers(field: pl.Series) -> Doubles:
    return field.cast(pl.Float64, strict=False).to_numpy()


def _differ(first: Doubles, second: Doubles) -> Flags:
    return (first != second) & ~(np.isnan(first) & np.isnan(second))


def _days(parts: pl.DataFrame, order: str) -> Doubles:
    """NaN where a cell is no date. Only cells that do not show their own order take the given one."""
    plain = [_numbers(parts[name]) for name in "abc"]
    named = [_numbers(parts[name].replace_strict(_MONTH_NUMBERS, default=None)) for name in "ab"]
    a, b, c = np.fmax(plain[0], named[0]), np.fmax(plain[1], named[1]), plain[2]
    sizes = [parts[name].str.len_bytes().fill_null(0).to_numpy() for name in "abc"]
    long_a, long_b, long_c = ((size == 4) & ~np.isnan(values) for size, values in zip(sizes, plain, strict=True))
    short_c, no_day = sizes[2] == 2, sizes[2] == 0
    year_first = long_a | (short_c & (order == "ymd") & np.isnan(named[0] * 0) & np.isnan(named[1]))
    month_first = ~np.isnan(named[0]) | no_day | (np.isnan(named[1]) & (order == "mdy"))
    year = np.select([year_first, no_day & long_b, long_c | short_c], [a, b, c], np.nan)
    month = np.where(month_first & ~year_first, a, b)
    day = np.select([no_day, year_first, month_first], [1, c, b], a)
    century = np.where(long_a | long_b | long_c, 0, np.where(year < 69, 2000, 1900))
    valid = (year + century >= np.where(no_day, 1800, 1000)) & (year < 2300) & (month >= 1) & (month <= 12) & (day >= 1)
    dotted = (parts["mark"] == ".").fill_null(False).to_numpy()
    valid &= ~dotted | (~no_day & (long_a | long_c | (sizes[1] == 2)))  # 2024.5 is a number, and 1.2.10 a version
    if order == "ymd":
        valid &= year_first | ~np.isnan(np.fmax(*named)) | no_day
    months = np.where(valid, (year + century - 1970) * 12 + month - 1, 0).astype(np.int64)
    start, end = ((months + ahead).astype("datetime64[M]").astype("datetime64[D]").astype(np.int64) for ahead in (0, 1))
    return np.where(valid & (start + day <= end), start + day - 1, np.nan)


def _likeliest(days: dict[str, Doubles], parts: pl.DataFrame) -> list[str]:
    counts = {order: int(np.isfinite(values).sum()) for order, values in days.items()}
    orders = [order for order, count in counts.items() if count == max(counts.values())]
    if not max(counts.values()):
        return orders[:1]
    # A day of the month taken for a two-digit year scatters the dates over decades.
    spans = {order: np.nanmax(days[order]) - np.nanmin(days[order]) for order in orders}
    orders = [order for order in orders if spans[order] <= 3 * min(spans.values()) + 1_500]
    dotted = (parts["mark"].drop_nulls() == ".").all()
    return ["dmy"] if dotted and "dmy" in orders else orders  # nobody writes 03.04.2024 for March


def _clock(parts: pl.DataFrame) -> Doubles:
    hour, minute, shift = (_numbers(parts[name]) for name in ("hour", "minute", "shift"))
    second, shift_minutes = (
        np.nan_to_num(_numbers(parts[name].str.replace(",", "."))) for name in ("second", "shift_minutes")
    )
    half = parts["half"].fill_null("").to_numpy()
    valid = (hour * 60 + minute <= np.where(half == "", 24 * 60, 13 * 60 - 1)) & (minute < 60) & (second < 61)
    hour = np.where(half == "", hour, hour % 12 + 12 * (half == "p"))
    ahead = np.nan_to_num(shift * 60 + np.copysign(shift_minutes, shift))
    return np.where(valid, ((hour * 60 + minute - ahead) * 60 + second) / 86_400, np.nan)
