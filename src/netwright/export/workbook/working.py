"""The columns of formulas that lead from a row's inputs to its results.

They lie in the row itself, so that sorting, inserting and filling down keep each row whole. Only those for which the
first sheet has no room go to further sheets.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from xlsxwriter.utility import xl_col_to_name

from netwright.arrays import Doubles
from netwright.export.inputs import GAP_CODE, Input
from netwright.export.terms import Formulas, Term
from netwright.export.workbook.tables import COLUMNS, Constants
from netwright.tables.spelling import GAP_WORDS

ROW = "\0"  # stands for the row's number
EPOCH = 25_569  # a spreadsheet's number for 1970-01-01

_MOST_RUNS = 8
_SHIFT = 1 - GAP_CODE  # added to each code, so that 0 is left for no match

_FORMULAS = {
    "fill": 'IF({0}="",{n[0]},{0})',
    "blank": 'IF({0}="",1,0)',
    "tanh": "TANH({0})",
    "logistic": "(1/(1+EXP(-MAX({0},-700))))",
    "relu": "MAX({0},0)",
    "silu": "({0}/(1+EXP(-MAX({0},-700))))",
    "soft_clip": "(3*SIN(ATAN({0}/3)))",
    "exp": "EXP(MIN({0},700))",
    "log": "LN(MAX({0},1E-300))",
    "sign": "IF({0}>0,1,-1)",
    "sin": "SIN({0})",
    "power": "(SIGN({0})*ABS({0})^{n[0]})",
    "ratio": "({0}/{1})",
    "unless": "IF({0}>0,{n[0]},{1})",
    "number": "{n[0]}",
}
_OF_LISTS = {"max": "MAX({})", "mean": "AVERAGE({})", "total": "SUM({})", "deviation": "SQRT(VARP({})+1E-300)"}


@dataclass(frozen=True)
class Column:
    """`place` counts on through the sheets. `values` are for the example row and for an empty one."""

    place: int
    heading: str
    formula: str
    values: Sequence[float]


def sheet_name(place: int) -> str:
    return "Predict" if place < COLUMNS else f"Working{place // COLUMNS}"


def cell(place: int, last: int | None = None) -> str:
    """With its sheet's name, which the formula's own sheet drops again."""
    ends = [place] if last in (None, place) else [place, last or 0]
    return f"{sheet_name(place)}!" + ":".join(f"${xl_col_to_name(end % COLUMNS)}{ROW}" for end in ends)


def _unpadded(x: str) -> str:
    return f'TRIM(CLEAN(SUBSTITUTE({x},"\u00a0"," ")))'


def _number(value: float) -> str:
    text = f"{value:.16G}"
    return f"({text})" if value < 0 else text


class Working:
    def __init__(self, formulas: Formulas, first: int, weights: Constants, lists: Constants) -> None:
        self.columns: list[Column] = []
        self._formulas, self._next, self._weights, self._lists = formulas, first, weights, lists
        self._places: dict[Term, int] = {}
        self._rows: dict[int, int] = {}  # by a table's identity
        self._copies: dict[tuple[Term, ...], list[tuple[int, int]]] = {}
        self._names: dict[Term, str] = dict(formulas.symbols)
        self._levels: dict[Term, tuple[str, ...]] = {}

    def read(self, inputs: Sequence[Input], places: Sequence[int]) -> None:
        """Each input as the model's raw value, with "" for a gap. Text that is no number makes #N/A."""
        words = self._lists.add("Text that marks a gap among numbers", [], [[word] for word in GAP_WORDS[1:]])
        gap_words = self._lists.cells(words, 0, len(GAP_WORDS) - 1)
        terms = self._formulas.inputs
        each = [
            self._category(own, cell(place), term) if own.levels else self._quantity(own, cell(place), gap_words)
            for own, place, term in zip(inputs, places, terms, strict=True)
        ]
        for own, term, formula in zip(inputs, terms, each, strict=True):
            self._names[term], self._levels[term] = own.name, own.levels
            self._places[term] = self._add(f"{own.name} (read)", formula, term.values)

    def work(self) -> None:
        for term, symbol in self._formulas.symbols.items():
            self._places[term] = self._add(symbol, self._formula(term), term.values)

    def of(self, term: Term) -> str:
        return cell(self._places[term]) if term in self._places else self._formula(term)

    def _add(self, heading: str, formula: str, values: Doubles) -> int:
        self.columns.append(Column(self._next, heading, formula, values.tolist()))
        self._next += 1
        return self._next - 1

    def _quantity(self, own: Input, x: str, gap_words: str) -> str:
        text = _unpadded(x)
        is_gap, value = f'({text}="")+SUMPRODUCT(--({gap_words}=LOWER({text})))', x
        if own.kind == "number":  # stored as text; but nothing that might be taken for a date
            is_plain = f'ISERROR(FIND("-",SUBSTITUTE(LOWER({text}),"e-",""),2))'
            is_plain += "".join(f'*ISERROR(FIND("{mark}",{text}))' for mark in "/: ")
            value = f'IF(ISNUMBER({x}),{x},IF({is_plain},IFERROR(_xlfn.NUMBERVALUE({text},".","|"),NA()),NA()))'
        else:
            value = f"IF(ISNUMBER({x}),{x}{f'-{EPOCH}' * (own.kind == 'date')},NA())"
        if own.gap_texts:
            codes = [[code] for code in (*own.gap_texts, *own.gap_numbers)]
            listed = self._lists.cells(self._lists.add(f"Codes for a gap in {own.name}", [], codes), 0, len(codes))
            is_gap += f"+SUMPRODUCT(({listed}={x})+({listed}={text}))"
        return f'IF(ISNA({x}),"",IF({is_gap},"",{value}))'

    def _category(self, own: Input, x: str, term: Term) -> str:
        """Compared cell by cell, since MATCH would take * and ? for wildcards."""
        loose = own.loose_codes
        loose |= {word: loose[number] for word, number in (("false", 0.0), ("true", 1.0)) if number in loose}
        loose |= {f"{word}.": code for word, code in loose.items() if isinstance(word, str)}
        lists = []
        for title, codes in (("Spellings", own.exact_codes), ("Looser spellings", loose)):
            rows = [[text, code + _SHIFT] for text, code in codes.items() if text != ""]
            first = self._lists.add(f"{title} of {own.name}", [], rows)
            lists += [self._lists.cells(first, column, len(rows)) for column in (0, 1)]
        word = f"LOWER({_unpadded(x)})"
        if any(isinstance(meaning, float) for meaning in loose):
            word = f'IF(ISTEXT({x}),IFERROR(_xlfn.NUMBERVALUE({x},".","|"),{word}),{x}+0)'
        exact, near = f'SUMPRODUCT(EXACT({lists[0]},{x}&"")*{lists[1]})', f"SUMPRODUCT(({lists[2]}={word})*{lists[3]})"
        matching = f'IF(ISNA({x}),1,IF({_unpadded(x)}="",1,IF({exact}>0,{exact},{near})))'
        found = cell(self._add(f"{own.name} (matched)", matching, np.nan_to_num(term.values + _SHIFT, nan=1)))
        return f'IF({found}=1,"",IF({found}=0,-1,{found}-{_SHIFT}))'

    def _formula(self, term: Term) -> str:
        kind, numbers = term.kind, term.numbers
        if term.table is not None and kind != "clip":
            return self._with_table(term, term.table)
        if kind in _OF_LISTS:
            return _OF_LISTS[kind].format(",".join(cell(*run) for run in self._runs(term.parts)))
        if kind == "best":
            scores = cell(*self._runs(term.parts, most=1)[0])
            return f"(MATCH(MAX({scores}),{scores},0)-1)"
        parts = [self.of(part) for part in term.parts]
        if kind == "sum":
            signed = {1.0: "+", -1.0: "-"}
            added = (signed.get(by, f"+{_number(by)}*") + part for by, part in zip(numbers, parts, strict=True))
            return f"({''.join(added).removeprefix('+')})"
        if kind == "clip":
            held = f"MAX({parts[0]},{_number(numbers[0])})" if np.isfinite(numbers[0]) else parts[0]
            return f"MIN({held},{_number(numbers[1])})" if np.isfinite(numbers[1]) else held
        if kind == "scale":
            centre, gain, offset = map(_number, numbers)
            moved = f"({parts[0]}-{centre})" if numbers[0] else parts[0]
            return f"({moved}*{gain}{f'+{offset}' if numbers[2] else ''})"
        return _FORMULAS[kind].format(*parts, n=[_number(value) for value in numbers])

    def _runs(self, terms: tuple[Term, ...], most: int = _MOST_RUNS) -> list[tuple[int, int]]:
        """The terms as a few ranges of cells, copied side by side if need be."""
        if terms not in self._copies:
            places = [self._places.get(term, -1) for term in terms]
            places = [
                place if place >= 0 else self._add("test", self._formula(term), term.values)
                for place, term in zip(places, terms, strict=True)
            ]
            if len(_ranges(places)) > most:
                if most == 1 and (room := -self._next % COLUMNS) < len(terms):
                    self._next += room
                places = [self._add("copy", cell(at), term.values) for at, term in zip(places, terms, strict=True)]
            self._copies[terms] = _ranges(places)
        return self._copies[terms]

    def _with_table(self, term: Term, table: Doubles) -> str:
        if id(table) not in self._rows:
            self._rows[id(table)] = self._weights.add(*self._laid_out(term, table))
        first, cells = self._rows[id(table)], self._weights.cells
        if term.kind == "lookup":
            x, count = self.of(term.parts[0]), len(table)
            return f'INDEX({cells(first, 1 + term.column, count)},IF({x}="",{count - 1},IF({x}<0,{count},{x}+1)))'
        if term.kind == "curve":
            x = self.of(term.parts[0])
            k = f"MATCH({x},{cells(first, 1, len(table) - 1)},1)"
            x0, x1, y0, y1 = (
                f"INDEX({cells(first + step, 1 + column, len(table) - 1)},{k})"
                for column in (0, term.column)
                for step in (0, 1)
            )
            return f"({y0}+({y1}-{y0})*({x}-{x0})/({x1}-{x0}))"
        pieces, column = [], 1
        for start, end in self._runs(term.parts):
            x, width = cell(start, end), end - start + 1
            if term.kind == "layer":
                pieces.append(f"SUMPRODUCT({x},{cells(first + term.column, 1 + column, 1, width)})")
            else:
                low, high = (cells(first + side, column, 1, width) for side in (0, 1))
                pieces.append(f"SUMPRODUCT(ISNUMBER({x})*(({x}<{low})+({x}>{high})))")
            column += width
        added = "+".join(pieces)
        return f"({cells(first + term.column, 1)}+{added})" if term.kind == "layer" else f"MIN({added},1)"

    def _laid_out(self, term: Term, table: Doubles) -> tuple[str, list[str], list[list[str | float]]]:
        names = [self._names.get(part, self._names.get(part.parts[0], "") if part.parts else "") for part in term.parts]
        if term.kind == "layer":
            title, headings, body = f"A layer of {table.shape[1]}", ["bias", *names], np.roll(table, 1, axis=0).T
            labels = [f"unit {place + 1}" for place in range(len(body))]
        elif term.kind == "outside":
            title, headings, labels = "Bounds", names, ["lowest", "highest"]
            body = np.clip(table, -1e300, 1e300)
        elif term.kind == "lookup":
            title, headings, body = f"The coding of {names[0]}", [], table
            labels = [*self._levels[term.parts[0]], "(a gap)", "(unknown)"]
        else:
            title, headings, body = f"The curves of {names[0]}", ["knot", "heights"], table
            labels = [""] * len(table)
        return title, ["", *headings], [[label, *row] for label, row in zip(labels, body.tolist(), strict=True)]


def _ranges(places: list[int]) -> list[tuple[int, int]]:
    runs = groupby(enumerate(places), key=lambda own: (own[1] - own[0], own[1] // COLUMNS))
    return [(run[0][1], run[-1][1]) for run in (list(own) for _, own in runs)]
