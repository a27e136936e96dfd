"""One network, with every choice the user's and a sound default for each that is left open."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from netwright.control import Control, Stop
from netwright.design.networks import architecture_for, coded, engine_rows, network_node
from netwright.design.preparing import Prepared, prepared
from netwright.design.splits import hold_out, users_split
from netwright.engine.blas import one_blas_thread
from netwright.engine.network import Architecture
from netwright.engine.ready import load_kernels
from netwright.errors import InputError
from netwright.model.model import Model
from netwright.model.program import Program, evaluate
from netwright.notes import Note
from netwright.prepare.balance import balanced_rows
from netwright.prepare.inputs import InputCoder
from netwright.prepare.ranges import outside_node
from netwright.prepare.recipe import Recipe
from netwright.prepare.targets import code_targets, target_notes
from netwright.tables.dataset import VALIDATION, Dataset, check_learnable
from netwright.train.adam import Adam
from netwright.train.levenberg import LevenbergMarquardt, refuse_if_too_large
from netwright.train.loop import Epoch, Trainer, train

# The options that only some trainers have.
TRAINER_OPTIONS = {
    "adam": ("batch_size", "learning_rate", "schedule", "weight_decay", "dropout"),
    "lm": (),
    "bayes": ("decay_per_input",),
}
MAX_WEIGHTS = 100_000_000

_CHEAP_ITERATION = 2e9  # multiplications; a few hundredths of a second


@dataclass(frozen=True)
class NetworkChoices:
    """None leaves a choice open. `options` holds those of TRAINER_OPTIONS that the user has set."""

    hidden: tuple[int, ...]
    activation: str
    trainer: str | None
    max_epochs: int | None
    patience: int | None
    validation_fraction: float
    options: dict[str, Any]


def fit_network(
    data: Dataset, choices: NetworkChoices, recipe: Recipe, rng: np.random.Generator, control: Control
) -> Model:
    check_learnable(data)
    load_kernels()
    with one_blas_thread():
        return _fit(prepared(data, recipe, 1, rng, control), choices, recipe, rng, control)


def _fit(ready: Prepared, choices: NetworkChoices, recipe: Recipe, rng: np.random.Generator, control: Control) -> Model:
    data, schema, raw = ready.data, ready.schema, ready.raw
    coder = InputCoder(schema, raw, recipe)
    inputs, targets = coder.standard, code_targets(data, recipe)
    notes = [*data.notes, *ready.notes, *coder.notes, *target_notes(data, targets)]
    architecture = architecture_for(inputs, choices.hidden, choices.activation, targets)
    name = _trainer_name(choices, architecture, len(data), notes)
    training, validation = engine_rows(coded(inputs, raw), targets.values, data.weights), None
    if choices.validation_fraction:
        split = users_split(data, VALIDATION) or hold_out(data, choices.validation_fraction, rng)
        training, validation = training.only(split.training), training.only(split.held_out)
    training = balanced_rows(training, data.y, recipe.balance, rng)

    trainer: Trainer
    if name == "adam":
        trainer = adam = replace(_default_adam(architecture, training.chosen.size), **choices.options)
        batches = math.ceil(training.chosen.size / adam.batch_size)
        max_epochs = choices.max_epochs or int(np.clip(10_000 // batches, 30, 500))
        patience = choices.patience or max(20, max_epochs // 2)
    else:
        trainer = LevenbergMarquardt(name == "bayes", inputs.origins if choices.options else None)
        max_epochs, patience = choices.max_epochs or 300, choices.patience or 30

    def report(number: int, epoch: Epoch, validation_loss: float | None) -> None:
        validated = "" if validation_loss is None else f", validation {validation_loss:.4g}"
        control.report(number / max_epochs, f"epoch {number}: training loss {epoch.loss:.4g}{validated}")

    run = train(
        trainer,
        architecture,
        architecture.initial_weights(rng, output_spread=0.1),
        training,
        validation,
        max_epochs=max_epochs,
        patience=patience,
        rng=rng,
        control=control,
        on_epoch=report if control.progress else None,
    )
    epochs = len(run.training_curve)
    notes.append(Note(f"Stopped after {epochs} epochs", run.stop.value, run.stop is Stop.INTERRUPTED))
    record = {
        "trainer": name,
        "n_epochs": epochs,
        "best_epoch": run.best_epoch,
        "stop_reason": run.stop.name.lower(),
        "loss_curve": run.training_curve,
        "validation_loss_curve": run.validation_curve,
        "effective_parameters": run.effective_parameters,
    }
    prediction = targets.decoded(network_node(inputs, architecture, run.weights))
    if targets.transforms:
        prediction = prediction.then(*targets.transforms.correction(evaluate(prediction, raw), data.y, data.weights))
    program = Program.of({"prediction": prediction, "outside": outside_node(schema, raw, coder)})
    return Model(schema, data.target, program, None, tuple(notes), ready.record | record)


def _trainer_name(choices: NetworkChoices, architecture: Architecture, n_rows: int, notes: list[Note]) -> str:
    size, name = architecture.n_weights, choices.trainer
    if size > MAX_WEIGHTS:
        raise InputError(
            f"A {architecture} network has {size:,} weights, and the limit is {MAX_WEIGHTS:,}. Use fewer units."
        )
    if name is None:
        if choices.options:
            option = next(iter(choices.options))
            name = next(trainer for trainer, options in TRAINER_OPTIONS.items() if option in options)
            reason = f"it is the one with {option}"
        elif (
            size**2 * (n_rows * architecture.sizes[-1] + 2 * size) <= _CHEAP_ITERATION and choices.activation != "relu"
        ):
            name, reason = "bayes", f"{size:,} weights and {n_rows:,} rows are few enough for second-order steps"
        else:
            name, reason = (
                "adam",
                f"second-order steps would not pay for {size:,} {choices.activation} weights on {n_rows:,} rows",
            )
        notes.append(Note(f"Chose the trainer {name}", reason))
    for option in choices.options:
        if option not in TRAINER_OPTIONS[name]:
            owner = next(trainer for trainer, options in TRAINER_OPTIONS.items() if option in options)
            raise InputError(f"{option} has no effect on the trainer {name!r}. Leave it out, or use trainer={owner!r}.")
    if name != "adam":
        refuse_if_too_large(architecture)
    return name


def _default_adam(architecture: Architecture, n_rows: int) -> Adam:
    widest = max(architecture.sizes[:-1])
    return Adam(batch_size=32 if n_rows < 4_000 else 128, learning_rate=0.01 * min(1, 64 / max(widest, 1)) ** 0.5)
