"""What the reader of a test score must be told plainly."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from netwright.assess.scores import row_losses, scores
from netwright.assess.uncertainty import lead
from netwright.errors import listed
from netwright.model.intervals import COVERAGE
from netwright.model.model import Prediction
from netwright.notes import DO_NOT_RELY, Note
from netwright.tables.dataset import Dataset, Target

RIVALS = {"mean": "The mean", "linear": "The linear model", "boosted_trees": "Boosted trees"}

CLEAR = 2  # standard errors


def findings(tested: Dataset, prediction: Prediction, baselines: dict[str, Prediction]) -> list[Note]:
    """Each of several targets is judged by itself."""
    notes = []
    for one, own, rivals in by_target(tested, prediction, baselines):
        notes += _of_one_target(one, own, rivals, f" for {one.target.names[0]!r}" * (one is not tested))
    if missing := [name.replace("_", " ") for name in RIVALS if name not in baselines]:
        notes.append(Note(f"Left out the baselines {listed(missing)}", "they need time, and the training rows"))
    return notes


def by_target(
    tested: Dataset, prediction: Prediction, baselines: dict[str, Prediction]
) -> Iterator[tuple[Dataset, Prediction, dict[str, Prediction]]]:
    """The same three, for each target by itself."""
    if len(tested.target.names) == 1:
        yield tested, prediction, baselines
        return
    for place, name in enumerate(tested.target.names):
        one = replace(tested, target=Target((name,)), y=tested.y[:, [place]])
        rivals = {rival: _of_column(found, one.target, place) for rival, found in baselines.items()}
        yield one, _of_column(prediction, one.target, place), rivals


def _of_column(prediction: Prediction, target: Target, place: int) -> Prediction:
    return Prediction(
        target, {name: values[:, [place]] for name, values in prediction.outputs.items() if name != "outside"}
    )


def _of_one_target(tested: Dataset, prediction: Prediction, baselines: dict[str, Prediction], of: str) -> list[Note]:
    leads, found = (
        {name: lead(tested, prediction, rival) for name, rival in baselines.items()},
        scores(tested, prediction),
    )
    notes = []
    if leads.pop("mean") < CLEAR:
        guess = "the mean" if tested.target.classes is None else "the share of each class"
        reason = f"on unseen rows, there was nothing learned beyond {guess} that chance could not explain"
        notes.append(Note(DO_NOT_RELY + of, reason, True))
        leads = {
            name: margin for name, margin in leads.items() if lead(tested, baselines[name], baselines["mean"]) > CLEAR
        }
    elif (found.get("r2") or 0) < 0:
        reason = "it beats the training rows' mean, but its errors are larger than the spread of the test rows"
        notes.append(Note(DO_NOT_RELY + of, reason, True))
    for name, margin in leads.items():
        if margin < -0.05:
            reason = "the gap is clear, so consider that instead" if margin < -CLEAR else "the gap is within chance"
            notes.append(Note(f"{RIVALS[name]} did better than the network{of}", reason, margin < -CLEAR))
    if (found.get("r2") or 0) > 1 - 1e-8:
        return notes
    if found.get("interval_coverage", 1) < COVERAGE - max(0.05, 3 * np.sqrt(COVERAGE * (1 - COVERAGE) / len(tested))):
        reason = "the test rows differ from those that sized them, or those were few"
        notes.append(Note(f"The intervals{of} were too narrow", reason, True))
    losses = tested.weights * row_losses(tested, prediction)
    if tested.target.classes is None and len(tested) >= 30 and losses.max() > 0.5 * losses.sum():
        where = tested.table.where(np.argmax(losses, keepdims=True))
        notes.append(Note(f"Check {where}", f"by itself it makes most of the squared error{of}", True))
    return notes
