"""What each column is: as the user declares, or else as its cells suggest. It is settled once, before any split."""

import re
from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from netwright.arrays import Doubles
from netwright.errors import InputError, listed
from netwright.notes import Note
from netwright.tables.categories import UNKNOWN, category_codes, read_categories, read_text
from netwright.tables.cells import checked, manner_notes, parse, spelled, with_usual_spelling
from netwright.tables.dates import parse_dates, parse_times
from netwright.tables.numbers import Parsed, is_gap_word, parse_numbers
from netwright.tables.spelling import GAP_MARKS
from netwright.tables.table import Cells, Codes, Kind, Table, for_each_column

Role = Kind | Codes

LEFT_OUT = {
    Kind.IDENTIFIER: "its cells name the rows, like an identifier (if it should count, give it a role)",
    Kind.TEXT: "it is free text",
    Kind.IGNORED: "you asked for that",
}

_SAMPLE = 300
_LIMIT, _SPREADSHEET_ERROR = r"^\s*[<>≤≥]", r"^\s*#[A-Z/0]+[!?]"  # <0.01, #DIV/0!
_MISTYPED = r"^\s*[0-9.,]*[0-9][0-9.,]*[Ool][0-9.,Ool]*\s*$"  # 2OO
_SERIAL_NAME = re.compile(r"(?i)(serial|row)([ _]?(number|no\.?))|序号|编号")
_ID_NAME = re.compile(r"(?i:(.*[ _.-])?id|index|idx|nr\.?|row|#|unnamed: 0)|(.*[ _.-])?[Nn]o\.?|.*[a-z](Id|ID)")
_DATE_NAME = re.compile(r"(?i)(?!.*to[ _-]date)(.*[ _.-])?(date|datum|datetime)([ _.-].*)?")


@dataclass(frozen=True)
class _Settled:
    kind: Kind
    cells: Cells
    manners: tuple[str, ...] = ()
    notes: list[Note] = field(default_factory=list)


def declared_roles(roles: Any, table: Table, notes: list[Note]) -> dict[str, Role]:
    """From each column's kind, its levels in order, or a number for each level, as the user gives them."""
    if roles is None:
        return {}
    if not isinstance(roles, Mapping):
        raise InputError(f"roles must be a dict by column, such as {{'zip': 'category'}}, not {roles!r}.")
    return {name: _role(name, role) for name, role in table.by_name(roles, notes).items()}


def _role(name: str, role: Any) -> Role:
    words = [kind.value for kind in Kind if kind is not Kind.ORDERED]
    if isinstance(role, str) and role in words:
        return Kind(role)
    pairs = list(role.items()) if isinstance(role, Mapping) else []
    pairs += [(level, place) for place, level in enumerate(role)] if isinstance(role, list | tuple) else []
    codes = {
        str(level).strip(): float(code) for level, code in pairs if isinstance(code, Real) and np.isfinite(float(code))
    }
    if len(codes) == len(pairs) and len(set(codes.values())) > 1 and "" not in codes:
        return codes
    raise InputError(
        f"The role of {name!r} must be one of {listed(words)}, its levels in order and each once, "
        f"or a number for each level; not {role!r}."
    )


def settled(table: Table, roles: Mapping[str, Role], keep_all: bool = False) -> tuple[Table, list[Note]]:
    """The table with a kind for every column and its cells read accordingly, and what was guessed.

    With `keep_all` it is only read, not yet for learning: stray spellings stay, and so do stray cells, as text.
    """
    table = with_usual_spelling(table)
    codes = {**table.codes, **{name: role for name, role in roles.items() if not isinstance(role, Kind)}}
    kinds = {**table.kinds, **{name: role if isinstance(role, Kind) else Kind.ORDERED for name, role in roles.items()}}
    found = for_each_column(table, partial(_settle, kinds=kinds, codes=codes, by_user=roles.keys(), keep_all=keep_all))
    if len(found) == 1 and table.names[0] not in kinds and isinstance(found[0].cells, np.ndarray):
        found = [replace(one, kind=Kind.NUMBER) if one.kind is Kind.IDENTIFIER else one for one in found]
    by_name = dict(zip(table.names, found, strict=True))
    notes = manner_notes({name: one.manners for name, one in by_name.items()})
    notes += [note for one in found for note in one.notes]
    result = replace(
        table,
        columns=[one.cells for one in found],
        kinds={name: one.kind for name, one in by_name.items()},
        codes={name: own for name, own in codes.items() if kinds.get(name) is Kind.ORDERED},
        manners={name: one.manners for name, one in by_name.items() if one.manners},
    )
    return result, notes


def guessed_kind(table: Table, name: str) -> tuple[Kind, Parsed | None]:
    """A column is of numbers, dates or times if it is meant so, stray cells or not. Any other is a category."""
    cells = table[name]
    if isinstance(cells, np.ndarray):
        kind = table.kinds.get(name, Kind.NUMBER)
        return kind, parse(table, name, kind)
    sample = read_text(cells.gather_every(max(len(cells) // _SAMPLE, 1))).drop_nulls()
    numbers = parse_numbers(sample, table.spelling)
    if numbers.unreadable.sum() <= 0.9 * len(sample) and not _are_codes(sample, cells):
        parsed = numbers if len(sample) == len(cells) else parse(table, name, Kind.NUMBER)
        if _meant_as_numbers(cells, parsed):
            return Kind.NUMBER, parsed
    sample = sample.filter(~is_gap_word(sample))
    if len(sample) and sample.str.contains("[0-9][-/.: 年]|[-/. ][0-9]|[a-zA-Z][0-9]{4}$").mean() >= 0.8:  # type: ignore[operator]
        if parse_dates(sample, table.spelling).unreadable.mean() <= 0.2:
            return Kind.DATE, parse(table, name, Kind.DATE)
        ratios = sample.n_unique() < 8 and sample.str.contains("^[0-9]:[0-9]+$").all()
        if parse_times(sample).unreadable.mean() <= 0.1 and not ratios:
            return Kind.TIME, parse(table, name, Kind.TIME)
    return Kind.CATEGORY, None


def _are_codes(sample: pl.Series, cells: pl.Series) -> bool:
    """Digits that no float holds, or postcodes and the like, whose leading zeros are part of them."""
    if not len(sample) or not sample.str.contains("^[0-9]{4,}$").all():
        return False
    return bool((sample.str.len_bytes() > 15).all() or cells.str.contains(r"^\s*0[0-9]").any())


def _meant_as_numbers(cells: pl.Series, parsed: Parsed) -> bool:
    """A few grades such as 2, 4 and 'more' are not; nor are 'None' and 'NA' with no number beside them."""
    if not parsed.unreadable.any():
        return not np.isnan(parsed.values).all() or read_text(cells).drop_nulls().n_unique() < 2
    read = parsed.values[np.isfinite(parsed.values)]
    distinct, strays = np.unique(read), cells.filter(parsed.unreadable)
    if distinct.size > max(10, strays.n_unique()) and read.size > 0.2 * len(strays):
        return True
    if read.size and strays.str.contains(_SPREADSHEET_ERROR).all():
        return True
    fractions, limits = bool((distinct % 1 > 0).any()), strays.str.contains(_LIMIT).all()
    if fractions and limits:
        return distinct.size > 2 and len(strays) < read.size
    measured = fractions or limits or strays.str.contains(_MISTYPED).all()
    return distinct.size > 2 and measured and len(strays) <= max(1, 0.02 * read.size)


def _settle(
    table: Table,
    name: str,
    kinds: Mapping[str, Kind],
    codes: Mapping[str, Codes],
    by_user: Container[str],
    keep_all: bool,
) -> _Settled:
    declared, cells = kinds.get(name), table[name]
    kind, parsed = (declared, None) if declared else guessed_kind(table, name)
    if kind in LEFT_OUT:
        return _Settled(kind, cells)
    if kind is Kind.ORDERED:
        return _ordered(table, name, codes[name])
    if keep_all and (kind is Kind.CATEGORY or (parsed and (parsed.unreadable | np.isinf(parsed.values)).any())):
        return _as_found(table, name, kind, parsed)
    if kind is Kind.CATEGORY:
        if name not in by_user and (useless := _useless_text(read_text(cells).drop_nulls())):
            return _Settled(useless, cells)
        text, notes = read_categories(spelled(table, name), name)
        return _Settled(kind, text, notes=notes + ([] if declared else _nearly_numbers(table, name, text)))
    parsed = parsed or parse(table, name, kind)
    if not declared and not keep_all and kind is Kind.NUMBER and table.named:
        if _DATE_NAME.fullmatch(name) and (dates := dates_in_disguise(table, name, parsed.values)):
            kind, parsed = Kind.DATE, dates
        elif _numbers_the_rows(name, parsed.values):
            return _Settled(Kind.IDENTIFIER, parsed.values)
    return _Settled(kind, checked(table, name, kind, parsed), parsed.manners)


def _nearly_numbers(table: Table, name: str, text: pl.Series) -> list[Note]:
    """Grades such as 1, 2, 3 and 'more' are a category, but a rare word among numbers may be a slip."""
    rows = np.flatnonzero((text.cast(pl.Float64, strict=False).is_null() & ~is_gap_word(text)).to_numpy())
    if not 0 < rows.size <= max(1, 0.05 * len(text)) < len(text) - text.null_count():
        return []
    reason = f"among its numbers it has {listed(text[rows].unique(maintain_order=True), 5)} in {table.where(rows)}"
    return [Note(f"Read {name!r} as categories", f"{reason}. If that is a slip, correct it", True)]


def _as_found(table: Table, name: str, kind: Kind, parsed: Parsed | None) -> _Settled:
    text = read_text(spelled(table, name)).replace(GAP_MARKS, None)
    if not parsed:
        return _Settled(kind, text)
    if not (rows := np.flatnonzero(parsed.unreadable)).size:
        return _Settled(kind, parsed.values, parsed.manners)
    reason = f"among its {kind}s it has {listed(text[rows].unique(maintain_order=True), 5)} in {table.where(rows)}"
    return _Settled(Kind.TEXT, text, notes=[Note(f"Kept {name!r} as text", reason, True)])


def _ordered(table: Table, name: str, codes: Codes) -> _Settled:
    levels, respelled = list(codes), dict[str, str]()
    places = category_codes(table[name], levels, respelled)
    if (rows := np.flatnonzero(places == UNKNOWN)).size:
        raise InputError(
            f"Column {name!r} has {listed(read_text(table[name][rows]).unique(maintain_order=True), 5)} in "
            f"{table.where(rows)}, but its levels are given as {listed(levels)}. Add the level, or correct the cell."
        )
    text = pl.Series(levels).gather(pl.Series(places, nan_to_null=True).cast(pl.Int64))
    return _Settled(Kind.ORDERED, text, notes=respelling_notes(name, respelled))


def respelling_notes(name: str, respelled: dict[str, str]) -> list[Note]:
    decision = f"Read {listed(respelled, 5)} in {name!r} as {listed(dict.fromkeys(respelled.values()), 5)}"
    return [Note(decision, "no level is spelled so, and only that one differs just in case", True)] if respelled else []


def _useless_text(text: pl.Series) -> Kind | None:
    distinct = text.n_unique()
    if distinct <= max(10, 0.5 * len(text)):
        return None
    if text.head(_SAMPLE).str.count_matches(r"\S+").to_numpy().mean() >= 4:
        return Kind.TEXT
    return Kind.IDENTIFIER if distinct > 0.8 * len(text) else None


def _numbers_the_rows(name: str, values: Doubles) -> bool:
    """Only with the name's word for it: a column of 1, 2, 3 ... may as well be the very setting that was varied."""
    if name.lower() in ("column 1", "sample", "specimen"):  # the first is the unnamed index that R and pandas write
        return values.size > 10 and values.min() in (0, 1) and bool((np.diff(np.sort(values)) == 1).all())
    if not (_SERIAL_NAME.fullmatch(name) or _ID_NAME.fullmatch(name)) or not np.isfinite(values).all():
        return False
    fewest = 10 if _SERIAL_NAME.fullmatch(name) else max(10, 0.8 * values.size)
    return not (values % 1).any() and np.unique(values).size > fewest


def dates_in_disguise(table: Table, name: str, values: Doubles) -> Parsed | None:
    if not np.fmin.reduce(values, initial=np.inf) >= 30_000 or np.isnan(values).all():
        return None
    dates = parse(table, name, Kind.DATE)
    return None if dates.unreadable.any() else dates


def holds_numbers(table: Table, name: str) -> bool:
    """As a target, where leading zeros make no codes."""
    kind, _ = guessed_kind(table, name)
    cells = table[name]
    return kind is Kind.NUMBER or (isinstance(cells, pl.Series) and cells.str.contains(r"^\s*[0-9]{1,15}\s*$").all())
