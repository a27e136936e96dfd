"""The workbook as a user meets it: inputs on the left, results beside them, and the working beyond."""

import io
import math
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import xlsxwriter
from rich.cells import cell_len
from xlsxwriter.utility import xl_rowcol_to_cell

from netwright.errors import InputError
from netwright.export.inputs import Input
from netwright.export.plan import Plan, Result
from netwright.export.seal import UNSEALED
from netwright.export.source_text import SIGNATURE, Export
from netwright.export.terms import Formulas, formulas_for
from netwright.export.workbook.tables import COLUMNS, Constants, write_plain
from netwright.export.workbook.working import EPOCH, ROW, Column, Working, cell, sheet_name
from netwright.model.model import Model

_RANGES, _HEADINGS, _FIRST = 3, 4, 5  # rows, from 0
_FORMULAS, _MOST_ROWS, _FEWEST_ROWS = 60_000, 1_000, 20
_BOX = {"border": 1, "border_color": "#D9D9D9"}
_HEADING = {"bold": True, "text_wrap": True, "valign": "vcenter", "align": "center", **_BOX}
_STYLES: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 14},
    "bold": {"bold": True},
    "grey": {"font_color": "#767676"},
    "range": {"font_color": "#595959", "font_size": 9, "align": "center", "text_wrap": True},
    "input heading": _HEADING | {"bg_color": "#FFF2CC"},
    "result heading": _HEADING | {"bg_color": "#1F4E79", "font_color": "#FFFFFF"},
    "other heading": _HEADING | {"bg_color": "#F2F2F2", "font_color": "#767676", "bold": False},
    "number": {},
    "category": {"num_format": "@", "align": "center"},  # so that 1-2 or =a stays text when it is typed
    "date": {"num_format": "yyyy-mm-dd"},
    "moment": {"num_format": "yyyy-mm-dd hh:mm"},
    "time": {"num_format": "hh:mm:ss"},
    "unusual": {"bg_color": "#FFE0B2"},
    "wrong": {"bg_color": "#F8CBAD", "font_color": "#C00000"},
}


def workbook_files(plan: Plan, path: Path) -> Export:
    if len(table_columns(plan.model)) + len(plan.results) >= COLUMNS:
        raise InputError(
            f"A sheet has {COLUMNS:,} columns, too few for this table's. Fit with fewer, or export to another format."
        )
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        book.set_properties({"comments": SIGNATURE})
        rows = _Book(book, plan).rows
    with zipfile.ZipFile(buffer, "a") as archive:  # the one place that is not compressed
        archive.comment = UNSEALED.encode()
    summary = f"Type or paste inputs on the sheet Predict. It has formulas for {rows:,} rows; copy the last for more."
    return Export({path: buffer.getvalue()}, summary)


def table_columns(model: Model) -> list[str]:
    """All of the training table's, targets too: rows pasted from it must fall into place, and not over the results."""
    return list(dict.fromkeys([*model.schema.whole, *model.schema.names, *model.target.names]))


class _Book:
    def __init__(self, book: Any, plan: Plan) -> None:
        self.book, self.plan, self.names = book, plan, table_columns(plan.model)
        self.styles = {name: book.add_format(style) for name, style in _STYLES.items()}
        self.sheet = book.add_worksheet("Predict")
        weights, self.lists = (
            Constants(book.add_worksheet(name), self.styles["bold"]) for name in ("Weights", "Lists")
        )
        example = np.array([[own.example for own in plan.inputs], np.full(len(plan.inputs), np.nan)])
        formulas = formulas_for(plan, example)
        places = {name: place for place, name in enumerate(self.names)}
        working = Working(formulas, len(self.names) + len(plan.results) + 1, weights, self.lists)
        working.read(plan.inputs, [places[own.name] for own in plan.inputs])
        working.work()
        self.rows = int(np.clip(_FORMULAS // len(working.columns) // 10 * 10, _FEWEST_ROWS, _MOST_ROWS))
        self._write_introduction()
        inputs = {own.name: own for own in plan.inputs}
        for place, name in enumerate(self.names):
            self._write_input(place, name, inputs.get(name))
        self._write_results(formulas, working)
        for column in working.columns:
            self._write_working(column)

    def _write_introduction(self) -> None:
        model, sheet = self.plan.model, self.sheet
        interval = " Lower and upper hold 90% of new values." * ("lower" in self.plan.outputs)
        sheet.write_string(0, 0, f"A model of {', '.join(model.target.names)}", self.styles["title"])
        sheet.write_string(
            1, 0, f"Type or paste a case in each row, under the yellow names. An empty cell is a gap.{interval}"
        )
        sheet.write_string(
            2,
            0,
            "Above each name is what training saw; a value beyond that turns orange. "
            f"For more than {self.rows:,} cases, copy the last whole row down.",
            self.styles["grey"],
        )
        sheet.set_row(_RANGES, 26)
        sheet.set_row(_HEADINGS, 32)
        sheet.freeze_panes(_FIRST, 0)
        sheet.set_selection(_FIRST, 0, _FIRST, 0)
        sheet.print_area(0, 0, _FIRST + min(self.rows, 40) - 1, len(self.names) + len(self.plan.results) - 1)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)

    def _write_heading(self, place: int, name: str, style: str, cells: Any = None, least: int = 11) -> None:
        write_plain(self.sheet, _HEADINGS, place, name, self.styles[style])
        self.sheet.set_column(place, place, min(max(cell_len(name) + 3, least), 30), cells)

    def _write_input(self, place: int, name: str, own: Input | None) -> None:
        sheet, styles = self.sheet, self.styles
        if own is None:
            self._write_heading(place, name, "other heading", styles["grey"])
            sheet.write_string(_RANGES, place, "not used", styles["range"])
            return
        style = "moment" if own.kind == "date" and (own.low % 1 or own.high % 1) else own.kind
        least = {"moment": 18, "date": 12}.get(style, max([11, *(cell_len(level) + 2 for level in own.levels)]))
        self._write_heading(place, name, "input heading", styles[style], least)
        area, x = (_FIRST, place, _FIRST + self.rows - 1, place), xl_rowcol_to_cell(_FIRST, place)
        if own.levels:
            sheet.write_string(_RANGES, place, f"one of {len(own.levels)}", styles["range"])
            write_plain(sheet, _FIRST, place, own.shown(own.typical), styles[style])
            first = self.lists.add(f"The choices for {name}", [], [[level] for level in own.levels])
            rule = {"validate": "list", "source": f"={self.lists.cells(first, 0, len(own.levels))}"}
            message = "Training did not see this. The model will take an average category, and flag the row."
            sheet.data_validation(*area, rule | {"error_type": "warning", "error_message": message})
            return
        shift = EPOCH if own.kind == "date" else 0
        sheet.write_string(_RANGES, place, f"{own.range} {own.unit}".strip(), styles["range"])
        sheet.write_number(_FIRST, place, own.example + shift, styles[style])
        beyond = f"AND(ISNUMBER({x}),OR({x}<{own.low + shift:.16G},{x}>{own.high + shift:.16G}))"
        for condition, look in ((beyond, "unusual"), (f"ISTEXT({x})", "wrong")):
            sheet.conditional_format(*area, {"type": "formula", "criteria": f"={condition}", "format": styles[look]})

    def _write_results(self, formulas: Formulas, working: Working) -> None:
        plan, is_empty = self.plan, f"COUNTA({cell(0, len(self.names) - 1)})=0"
        for place, (result, term) in enumerate(zip(plan.results, formulas.results, strict=True), len(self.names)):
            formula, value = working.of(term), term.values[0].item()
            if result.kind == "flag":
                formula, value = f"{formula}>0", value > 0
                flagged = {"type": "formula", "criteria": f"={xl_rowcol_to_cell(_FIRST, place)}=TRUE"}
                area = _FIRST, place, _FIRST + self.rows - 1, place
                self.sheet.conditional_format(*area, flagged | {"format": self.styles["unusual"]})
            elif result.kind == "label":
                labels = self.lists.cells(
                    self.lists.add("Classes", [], [[own] for own in plan.labels]), 0, len(plan.labels)
                )
                formula, value = f"INDEX({labels},{formula}+1)", plan.labels[int(value)]
            style = self.book.add_format({"bg_color": "#EAF1F8", "num_format": self._digits(result), **_BOX})
            self._write_heading(place, result.name, "result heading")
            self._fill_down(self.sheet, place, f'IF({is_empty},"",{formula})', (value, ""), style)
        self.sheet.write_string(_RANGES, len(self.names) + len(plan.results) + 1, "The working", self.styles["grey"])

    def _digits(self, result: Result) -> str:
        if result.kind != "number":
            return '"TRUE";"TRUE";"FALSE"' if result.kind == "flag" else "General"
        decimals = 3 - math.floor(math.log10(self.plan.spreads[result.column]))
        return "General" if decimals > 9 else "0" + ("." + "0" * decimals) * (decimals > 0)

    def _write_working(self, column: Column) -> None:
        name = sheet_name(column.place)
        sheet = self.book.get_worksheet_by_name(name) or self.book.add_worksheet(name)
        write_plain(sheet, _HEADINGS, column.place % COLUMNS, column.heading, self.styles["other heading"])
        values = ["" if math.isnan(value) else value for value in column.values]
        self._fill_down(sheet, column.place % COLUMNS, column.formula, (values[0], values[1]), self.styles["grey"])

    def _fill_down(self, sheet: Any, place: int, formula: str, values: tuple[Any, Any], style: Any) -> None:
        """With the values too, for a program that shows a workbook without calculating it."""
        formula = formula.replace(f"{sheet.name}!", "")
        for row in range(_FIRST, _FIRST + self.rows):
            sheet.write_formula(row, place, formula.replace(ROW, str(row + 1)), style, values[row > _FIRST])
