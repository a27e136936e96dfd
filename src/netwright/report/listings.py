"""The page's tables, as text."""

import numpy as np
import polars as pl

from netwright.export.inputs import inputs_of
from netwright.model.ground import Ground
from netwright.report.layout import Listing, board_listing, listing
from netwright.report.prose import RIVAL_WORDS
from netwright.report.study import UNSEEN, Study

_LEVELS_SHOWN = 5
_CRITERIA = (
    "candidate",
    "architecture",
    "effective_parameters",
    "misclassification",
    "aic",
    "aicc",
    "bic",
    "fpe",
    "gcv",
)


def score_listings(study: Study) -> dict[str, Listing]:
    words = {"netwright": "This model", "standard_error": "± its standard error"}
    words |= {name: own.removeprefix("a ").capitalize() for name, own in RIVAL_WORDS.items()}
    words["mean"] += " (the commonest class)" if study.model.target.classes else " (the mean)"
    found = {}
    for own in study.tables["scores"].partition_by("target", maintain_order=True):
        names = [
            words[name] + f", on {rows} rows" * (rows != UNSEEN) for name, rows in own.select("model", "rows").rows()
        ]
        table = own.drop("target", "model", "rows").insert_column(0, pl.Series(" ", names))
        found[study.label(own["target"][0])] = listing(table, np.arange(len(own)) == 0)
    return found


def column_listing(study: Study) -> Listing:
    model = study.model
    inputs = {own.name: own for own in inputs_of(model, Ground.of(model))}
    gaps = dict(zip(inputs, np.isnan(study.raw).mean(axis=0).tolist(), strict=True))
    rows = []
    for name in model.schema.names:
        if own := inputs.get(name):
            more = len(own.levels) - _LEVELS_SHOWN
            seen = ", ".join(own.levels[:_LEVELS_SHOWN]) + f" and {more} more" * (more > 0) if own.levels else own.range
            rows.append(
                (study.label(name), own.kind, seen, f"{gaps[name]:.1%}" if gaps[name] else "some" * own.has_gaps)
            )
        else:
            rows.append((study.label(name), "left out", "", ""))
    return listing(
        pl.DataFrame(rows, dict.fromkeys(["input", "read as", "in training", "gaps"], pl.String), orient="row")
    )


def board_listings(study: Study) -> list[Listing]:
    if (board := study.tables.get("leaderboard")) is None:
        return []
    return [board_listing(board), board_listing(board, _CRITERIA)]


def worst_listing(study: Study) -> Listing:
    headings = {name: study.label(name) for name in study.model.schema.names} | {
        "probability_of_the_truth": "probability of the truth"
    }
    for name in study.model.target.names:
        first = "true" if study.model.target.classes else "measured"
        headings |= {f"measured_{name}": f"{first} {study.label(name)}", f"predicted_{name}": "predicted"}
    return listing(study.tables["worst_rows"], headings=headings)
