"""A fitted model in a notebook. It draws nothing, and so does not wait for Matplotlib."""

import polars as pl

from netwright.errors import counted
from netwright.model.model import Model
from netwright.report.layout import board_listing, templates


def model_summary(model: Model) -> str:
    classes = f" ({counted(len(model.target.classes), 'label')})" if model.target.classes else ""
    inputs, weights = counted(len(model.schema.columns), "input"), counted(model.n_weights, "weight")
    lead = f"Predicts {', '.join(model.target.names)}{classes} from {inputs}, with {weights}."
    listings = {}
    if "leaderboard" in model.record:
        listings["Networks tried"] = board_listing(pl.DataFrame(model.record["leaderboard"], infer_schema_length=None))
    paragraphs = [lead, "For an honest score, call report()."]
    template = templates().get_template("notebook.html")
    return template.render(title=model.estimator["class"], paragraphs=paragraphs, notes=model.notes, listings=listings)
