"""What the user can choose about one network, and the trainer that follows from it."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from netwright.engine.network import Architecture
from netwright.errors import InputError, listed
from netwright.notes import Note
from netwright.train.boltzmann import DeepBelief
from netwright.train.descent import Descent
from netwright.train.full_batch import LimitedMemoryBfgs, Rprop, ScaledConjugateGradient
from netwright.train.levenberg import LevenbergMarquardt, refuse_if_too_large
from netwright.train.loop import Trainer
from netwright.train.stopping import Rules

_OF_DESCENT = ("batch_size", "learning_rate", "schedule", "momentum", "shuffle", "weight_decay", "dropout")
# The options that only some trainers have.
TRAINER_OPTIONS = {
    "adam": _OF_DESCENT,
    "sgd": _OF_DESCENT,
    "rprop": ("learning_rate", "weight_decay"),
    "scg": ("weight_decay",),
    "lbfgs": ("weight_decay",),
    "lm": ("weight_decay",),
    "bayes": ("decay_per_input",),
}
BY_BATCHES = ("adam", "sgd")
MAX_WEIGHTS = 100_000_000

_FULL_BATCH = {"rprop": Rprop, "scg": ScaledConjugateGradient, "lbfgs": LimitedMemoryBfgs}
_CHEAP_ITERATION = 2e9  # multiplications; a few hundredths of a second


@dataclass(frozen=True)
class NetworkChoices:
    """None leaves a choice open. `options` holds those of TRAINER_OPTIONS that the user has set."""

    hidden: tuple[int, ...]
    activations: tuple[str, ...]
    output_activation: str | None = None
    loss: str | None = None
    bend: float = 1.0
    start: Any = None  # a name, or the user's own layers
    trainer: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    max_epochs: int | None = None
    patience: int | None = None
    validation_fraction: float = 0.0
    rules: Rules = field(default_factory=Rules)
    noise: float = 0.0
    mixup: float = 0.0
    redraw: Any = None  # the user's function for augmentation
    pretraining: DeepBelief | None = None
    undecided: tuple[float, float] | None = None

    @property
    def has_own_weights(self) -> bool:
        return not (self.start is None or isinstance(self.start, str))


def trainer_name(choices: NetworkChoices, architecture: Architecture, n_rows: int, notes: list[Note]) -> str:
    name = choices.trainer
    if name is None:
        name, reason = _suitable(choices, architecture, n_rows)
        notes.append(Note(f"Chose the trainer {name}", reason))
    for option in choices.options:
        if option not in TRAINER_OPTIONS[name]:
            owners = listed(trainer for trainer, options in TRAINER_OPTIONS.items() if option in options)
            raise InputError(f"{option} has no effect on the trainer {name!r}. Leave it out, or use {owners}.")
    if "sign" in architecture.activations and name != "sgd":
        raise InputError("The sign function has no slope, and is trained by Rosenblatt's rule. Use trainer='sgd'.")
    if name in ("lm", "bayes"):
        refuse_if_too_large(architecture)
        if architecture.loss in ("absolute", "huber"):
            raise InputError(
                f"The loss {architecture.loss!r} has no curvature for {name!r} to use. Use 'lbfgs' or 'adam'."
            )
    return name


def _suitable(choices: NetworkChoices, architecture: Architecture, n_rows: int) -> tuple[str, str]:
    size, hidden = architecture.n_weights, listed(dict.fromkeys(choices.activations)).replace("'", "")
    if "sign" in architecture.activations:
        return "sgd", "it follows Rosenblatt's rule"
    if choices.options:
        option = next(iter(choices.options))
        return next(trainer for trainer, own in TRAINER_OPTIONS.items() if option in own), f"it has {option}"
    if architecture.loss in ("absolute", "huber"):
        return "adam", f"it takes the {architecture.loss} loss"
    if choices.noise or choices.mixup or choices.redraw:
        return "adam", "it sees freshly varied rows in each epoch"
    if size**2 * (n_rows * architecture.sizes[-1] + 2 * size) <= _CHEAP_ITERATION and "relu" not in choices.activations:
        return "bayes", f"{size:,} weights and {n_rows:,} rows are few enough for second-order steps"
    return "adam", f"second-order steps would not pay for {size:,} {hidden} weights on {n_rows:,} rows"


def trainer_for(
    name: str, choices: NetworkChoices, architecture: Architecture, n_rows: int, origins: Any
) -> tuple[Trainer, int, int]:
    """The trainer, its most epochs and its patience. `origins` says which inputs come from one column."""
    options = dict(choices.options)
    trainer: Trainer
    if name in BY_BATCHES:
        trainer = descent = _descent(name == "adam", options, architecture, n_rows)
        steps = (10_000 if descent.adaptive else 20_000) * (8 if descent.batch_size < 4 else 1)
        epochs = int(np.clip(steps // math.ceil(n_rows / descent.batch_size), 30, 500 if descent.adaptive else 2_000))
        patience = max(20, (choices.max_epochs or epochs) // (2 if descent.schedule != "constant" else 5))
    elif name in _FULL_BATCH:
        trainer, epochs, patience = _FULL_BATCH[name](**options), 1_000, 100
    else:
        groups = origins if options.pop("decay_per_input", False) else None
        trainer, epochs, patience = LevenbergMarquardt(name == "bayes", groups, **options), 300, 30
    # A rule of the user's own on the validation error takes the place of the usual patience.
    if choices.rules.watch_validation:
        patience = 10**9
    return trainer, choices.max_epochs or epochs, choices.patience or patience


def _descent(adaptive: bool, options: dict[str, Any], architecture: Architecture, n_rows: int) -> Descent:
    widest, momentum = max(*architecture.sizes[:-1], 1), options.pop("momentum", 0.9)
    if isinstance(momentum, tuple) and not adaptive:
        raise InputError("momentum is one number for 'sgd'. A pair is for the two moments of 'adam'.")
    betas = momentum if isinstance(momentum, tuple) else (momentum, 0.98)
    batch_size = options.get("batch_size", 32 if n_rows < 4_000 or not adaptive else 128)
    if adaptive:
        usual = Descent(batch_size, 0.01 * min(1, 64 / widest) ** 0.5, betas=betas)
    else:
        # The largest stable step falls with the units' signal; momentum multiplies it, and a batch smooths its noise.
        logistic = 4 if "logistic" in architecture.activations[:-1] else 1
        rate = (
            min(0.06 * min(batch_size, n_rows, 32) ** 0.5 * (1 - betas[0]), 0.1) * logistic * min(1, 32 / widest) ** 0.5
        )
        usual = Descent(batch_size, rate * (0.5 if batch_size < 4 else 1), "constant", betas=betas, adaptive=False)
    return replace(usual, **options)
