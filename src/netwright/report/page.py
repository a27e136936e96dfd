"""The report as one HTML file that needs nothing beside it."""

import base64
import platform
import re
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from netwright import __version__
from netwright.arrays import whole_columns
from netwright.export.equation.document import equation_text, worked_formulas
from netwright.export.formats import MOST_WEIGHTS
from netwright.export.plan import Plan
from netwright.export.scripts import javascript_source
from netwright.report import listings, prose
from netwright.report.figures.rendering import Picture
from netwright.report.figures.search import error_name
from netwright.report.layout import listing, templates
from netwright.report.methods import methods_paragraph
from netwright.report.study import MOST_TARGETS, Study

MOST_BYTES = 5_000_000

_MOST_SLIDERS, _MOST_EQUATION_LETTERS = 500, 150_000
_LIBRARIES = ("numpy", "numba", "scikit-learn", "polars", "matplotlib")


def page_of(study: Study, pictures: Sequence[Picture]) -> str:
    """Without the what-if panel if the model would make the page too large."""
    model, assessment, tables = study.model, study.assessment, study.tables
    plan = Plan(model) if model.schema.columns else None
    worries = prose.worries(study)
    values = {
        "study": study,
        "verdict": prose.verdict(study),
        "worries": worries,
        "remarks": [note for note in assessment.findings if not note.warning] if assessment else [],
        "decisions": [note for note in study.notes if note not in worries],
        "sufficiency": prose.sufficiency(study),
        "scores": listings.score_listings(study),
        "columns": listings.column_listing(study),
        "boards": listings.board_listings(study),
        "families": prose.families(study),
        "error_name": error_name(study),
        "classes": listing(tables["classes"]) if "classes" in tables else None,
        "worst": listings.worst_listing(study),
        "figures": [(own.plot, base64.b64encode(own.svg).decode()) for own in pictures],
        "most_targets": MOST_TARGETS,
        "equation": _equation(plan) if plan and model.n_weights <= MOST_WEIGHTS["equation"] else None,
        "methods": methods_paragraph(study),
        "versions": {"Netwright": __version__, "Python": platform.python_version()}
        | {n: version(n) for n in _LIBRARIES},
    }
    template = templates().get_template("report.html")
    if plan and 5 * model.n_weights < MOST_BYTES:
        page = template.render(values, what_if=_what_if(study, plan))
        if len(page.encode()) < MOST_BYTES:
            return page
    return template.render(values, what_if=None)


def _equation(plan: Plan) -> str | None:
    text = equation_text(plan, worked_formulas(plan)).partition("\n")[2]
    return text if len(text) < _MOST_EQUATION_LETTERS else None


def _what_if(study: Study, plan: Plan) -> dict[str, Any]:
    """The JavaScript export, and what the page's own script needs to build a form around it."""
    target, whole = study.model.target, whole_columns(study.raw).tolist()
    controls = {
        own.name: {
            "name": own.name,
            "label": study.label(own.name),
            "start": own.shown(raw) if own.levels else raw,
            "whole": is_whole,
        }
        for own, raw, is_whole in zip(plan.inputs, study.ordinary_row.tolist(), whole, strict=True)
    }
    settings = {
        "controls": [controls[name] for name in study.ranked_inputs()],
        "most_controls": _MOST_SLIDERS,
        "targets": [{"name": name, "unit": study.units.get(name, "")} for name in target.names],
        "classes": target.classes and [str(label) for label in target.classes],
    }
    return {"model": re.sub(r"\A(//.*\n)+", "", javascript_source(plan, "")), "settings": settings}
