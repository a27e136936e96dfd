"""The rows that one network learns from and is validated on, coded by its own model's steps."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from netwright.arrays import Doubles, Indices, Singles
from netwright.design.choices import NetworkChoices
from netwright.design.networks import engine_rows
from netwright.design.splits import hold_out, users_split
from netwright.engine.network import Rows
from netwright.errors import InputError
from netwright.model.layers import network_inputs
from netwright.model.model import Model
from netwright.model.program import evaluate
from netwright.notes import Note
from netwright.prepare.balance import balanced_rows
from netwright.tables.dataset import VALIDATION, Dataset
from netwright.tables.roles import for_target
from netwright.train.augmenting import Augmenter

_FEWEST_HELD = 3  # rows; fewer would choose the epoch by luck


@dataclass
class Lessons:
    model: Model
    data: Dataset
    raw: Doubles
    choices: NetworkChoices
    balance: str | None
    rng: np.random.Generator

    def __post_init__(self) -> None:
        self._inputs = network_inputs(self.model)

    def _truth(self, y: np.ndarray) -> Doubles:
        classes = self.model.target.classes
        return y if classes is None else (y[:, None] == np.arange(len(classes))).astype(np.float64)

    def _coded(self, raw: Doubles, y: np.ndarray) -> tuple[Singles, Singles]:
        assert self.model.encoding
        return evaluate(self._inputs, raw, np.float32), self.model.encoding.run(self._truth(y), np.float32)["targets"]

    def split(self, notes: list[Note]) -> tuple[Rows, Rows | None]:
        """The training rows, and any for validation."""
        data, choices, validation = self.data, self.choices, None
        training = engine_rows(*self._coded(self.raw, data.y), data.weights)
        needed = choices.patience or choices.rules.watch_validation
        if data.validation is not None:
            given = for_target(data.validation, self.model.target)
            validation = engine_rows(*self._coded(self.model.schema.encode(given.table), given.y), given.weights)
        elif (split := users_split(data, VALIDATION)) or choices.validation_fraction:
            if split or (len(data) > 1 if needed else round(len(data) * choices.validation_fraction) >= _FEWEST_HELD):
                split = split or hold_out(data, choices.validation_fraction, self.rng)
                training, validation = training.only(split.training), training.only(split.held_out)
            else:
                notes.append(Note("Trained on every row, with no validation", "there are too few to spare three"))
        if needed and validation is None:
            raise InputError(
                "patience, above_best and above_previous have no effect without validation rows. "
                "Leave them out, or set validation_fraction."
            )
        return balanced_rows(training, data.y, self.balance, self.rng), validation

    def errors(self, model: Model, rows: Indices) -> tuple[float, float]:
        """A model's mean squared error on some rows, in real units or probabilities; and the share misclassified."""
        predictions, y = model.answers.run(self.raw[rows])["prediction"], self.data.y[rows]
        squares, wrong = (predictions - self._truth(y)) ** 2, y.ndim == 1 and predictions.argmax(axis=1) != y
        weights = self.data.weights[rows] / self.data.weights[rows].sum()
        return float(weights @ squares.mean(axis=1)), float(np.sum(weights * wrong))

    @cached_property
    def augmenter(self) -> Augmenter | None:
        choices, numbers = self.choices, self.model.record["network"]["numbers"]
        if choices.noise and not numbers:
            raise InputError("noise has no effect, since no input is a number. Leave it out, or use mixup.")
        if not (choices.noise or choices.mixup or choices.redraw):
            return None
        return Augmenter(choices.noise, choices.mixup, numbers, choices.redraw and self._redrawn, self.rng)

    def _redrawn(self, rows: Indices) -> tuple[Singles, Singles]:
        raw, y, classes = self.raw[rows], self.data.y[rows], self.model.target.classes
        labels = None if classes is None else np.array(classes)
        shown = labels[y] if labels is not None else y[:, 0] if y.shape[1] == 1 else y
        result = self.choices.redraw(raw.copy(), shown.copy(), self.rng)
        try:
            new_raw, new_y = np.asarray(result[0], np.float64), np.asarray(result[1]).reshape(y.shape)
            known = bool((np.isfinite(new_y) if labels is None else np.isin(new_y, labels)).all())
        except TypeError, ValueError, LookupError:
            known = False
        if not known or new_raw.shape != raw.shape or np.isinf(new_raw).any():
            raise InputError(
                f"The function for augmentation must return (X, y) as it got them: X of the shape {raw.shape}, "
                "and a target of the same kind for each row."
            )
        return self._coded(new_raw, new_y.astype(np.float64) if labels is None else np.searchsorted(labels, new_y))
