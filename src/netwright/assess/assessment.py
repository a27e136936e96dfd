"""Scores a way of making models, preparation and search included, on rows that played no part in any choice."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from joblib import delayed

from netwright.arrays import Indices
from netwright.assess.baselines import baseline_predictions, mean_prediction
from netwright.assess.findings import RIVALS, findings
from netwright.assess.scores import Scores, scores
from netwright.assess.uncertainty import standard_errors
from netwright.assess.verdict import score_lines
from netwright.control import Control
from netwright.design.splits import Split, folds, hold_out, users_split
from netwright.design.suspicions import share_seen_before
from netwright.design.workers import in_parallel
from netwright.errors import InputError, counted
from netwright.model.model import Model, Prediction
from netwright.notes import Note
from netwright.tables.dataset import TEST, Dataset
from netwright.threads import one_blas_thread

Procedure = Callable[[Dataset, Control], Model]

FEWEST_ROWS = 5
CROSS_VALIDATE_UP_TO = 5_000
OWN_TEST_ROWS = "your own test split"

_INTERIOR = Note(
    "The score is for interpolation", "Kennard-Stone leaves only inner rows to test, so it is on the good side"
)
_BASELINES_SHARE = 0.25  # of a time limit


@dataclass(frozen=True)
class Assessment:
    """The tested rows, with the fold that held each out, and what the network and the baselines said of them.

    `models` are those that were tested, one for each fold.
    """

    method: str
    tested: Dataset
    folds: Indices
    prediction: Prediction
    baselines: dict[str, Prediction]
    models: tuple[Model, ...]
    doubts: tuple[Note, ...] = ()

    @cached_property
    def test(self) -> Scores:
        return scores(self.tested, self.prediction)

    @cached_property
    def uncertainty(self) -> Scores:
        """The standard error of each score in `test`."""
        return standard_errors(self.tested, self.prediction)

    @cached_property
    def baseline_scores(self) -> dict[str, Scores]:
        return {name: scores(self.tested, prediction) for name, prediction in self.baselines.items()}

    @cached_property
    def findings(self) -> list[Note]:
        """That nothing was learned, that a simpler model won, or that the score should be doubted."""
        return [*findings(self.tested, self.prediction, self.baselines), *self.doubts]

    def __str__(self) -> str:
        rivals = {"netwright": self.test, "± standard error": self.uncertainty}
        rivals |= {name.replace("_", " "): found for name, found in self.baseline_scores.items()}
        heading = f"Scores on {counted(len(self.tested), 'unseen row')}, by {self.method}:"
        return "\n".join([heading, *score_lines(rivals), *map(str, self.findings)])


def outer_splits(data: Dataset, rng: np.random.Generator) -> list[Split]:
    if given := users_split(data, TEST):
        return [given]
    if len(data) < FEWEST_ROWS:
        raise InputError(
            f"{len(data)} rows are too few to train on some and test on others. Give at least {FEWEST_ROWS}."
        )
    if data.groups is not None and (count := np.unique(data.groups).size) < 3:
        raise InputError(
            f"Training, validation and test need a group each, but there are only {count}. Give more groups."
        )
    return folds(data, 5, rng) if len(data) <= CROSS_VALIDATE_UP_TO else [hold_out(data, 0.2, rng)]


def assess_procedure(
    procedure: Procedure, data: Dataset, splits: list[Split], rng: np.random.Generator, control: Control, n_jobs: int
) -> Assessment | None:
    """None if interrupted: a score from part of the training would not describe the model."""
    parts = [(data.take(training), data.take(test)) for training, test in splits]
    with control.within(_BASELINES_SHARE):
        baselines = _baselines(parts, rng, control, n_jobs)
    models, predictions = [], []
    for fold, (training, test) in enumerate(parts):
        stage = control.stage(fold / len(parts), (fold + 1) / len(parts), f"test {fold + 1} of {len(parts)}")
        if control.interrupted:
            return None
        with stage, control.within(0.95 / (len(parts) - fold)):
            models.append(procedure(training, control))
        predictions.append(models[-1].predict(test.table))
    if control.interrupted:
        return None
    rows = np.concatenate([split.held_out for split in splits])
    order = np.argsort(rows)
    fold_of_row = np.repeat(np.arange(len(splits)) + 1, [split.held_out.size for split in splits])
    return Assessment(
        _method(data, len(splits)),
        data.take(rows[order]),
        fold_of_row[order],
        Prediction.stacked(predictions, order),
        {name: Prediction.stacked(found, order) for name, found in baselines.items()},
        tuple(models),
        _doubts(*parts[0]) if users_split(data, TEST) else (_INTERIOR,) * data.split_evenly,
    )


def assess_model(
    model: Model, training: Dataset | None, test: Dataset, rng: np.random.Generator, control: Control, n_jobs: int
) -> Assessment:
    """For rows that the user set aside, the model itself is scored. Without training rows, only beside the mean."""
    doubts: tuple[Note, ...] = ()
    if training is None:
        baselines = {"mean": Prediction(test.target, {"prediction": mean_prediction(test, len(test))})}
    else:
        baselines = {name: found[0] for name, found in _baselines([(training, test)], rng, control, n_jobs).items()}
        doubts = _doubts(training, test)
    fold = np.ones(len(test), np.int64)
    return Assessment(OWN_TEST_ROWS, test, fold, model.predict(test.table), baselines, (model,), doubts)


def _doubts(training: Dataset, test: Dataset) -> tuple[Note, ...]:
    """Of test rows that the user chose."""
    notes = []
    if (share := share_seen_before(training, test)) > 0.1:
        reason = "so they are not unseen, and the score is too good. Remove them from one side"
        notes.append(Note(f"{share:.0%} of the test rows are also training rows", reason, True))
    if training.times is not None and test.times is not None and test.times.min() < training.times.max():
        notes.append(
            Note("Some test rows are earlier than training rows", "so the score is not that of a forecast", True)
        )
    return tuple(notes)


def _baselines(
    parts: list[tuple[Dataset, Dataset]], rng: np.random.Generator, control: Control, n_jobs: int
) -> dict[str, list[Prediction]]:
    """Each baseline's predictions for each pair of training and test rows. A time limit may leave some out."""
    tasks = [
        delayed(baseline_predictions)(training, test.table, seed, control)
        for (training, test), seed in zip(parts, rng.spawn(len(parts)), strict=True)
    ]
    # scikit-learn's warnings, of slow convergence or many classes, are not the user's concern.
    with one_blas_thread(), warnings.catch_warnings(action="ignore"), control.stage(0, 0, "baselines"):
        found = in_parallel(tasks, n_jobs, control)
    names = [name for name in RIVALS if all(name in each for each in found)]
    return {name: [Prediction(parts[0][0].target, {"prediction": each[name]}) for each in found] for name in names}


def _method(data: Dataset, count: int) -> str:
    if data.subsets is not None and (data.subsets == TEST).any():
        return OWN_TEST_ROWS
    if data.split_evenly:
        return "a Kennard-Stone test part"
    whole = "" if data.groups is None else ", with groups kept whole"
    if data.times is not None:
        return f"{count} later periods, each after its training rows{whole}" if count > 1 else f"the latest rows{whole}"
    return f"{count}-fold cross-validation{whole}" if count > 1 else f"a test part{whole}"
