"""From a network estimator's options to checked choices."""

from collections.abc import Callable
from typing import Any

import numpy as np

from netwright.design.choices import TRAINER_OPTIONS, NetworkChoices
from netwright.engine.activations import ACTIVATIONS
from netwright.engine.descent import SCHEDULES
from netwright.engine.network import LOSSES
from netwright.errors import InputError
from netwright.estimators.groups import Augmentation, Pretraining, Stopping, group_of
from netwright.estimators.options import is_auto, layer_sizes, number, one_of, whole
from netwright.train.boltzmann import DeepBelief
from netwright.train.starts import STARTS
from netwright.train.stopping import Rules

_HIDDEN = [name for name in ACTIVATIONS if name not in ("softmax", "sign")]
_USUAL_RISE = 0.2
_EVERY_ROW = 10**9


def network_choices(given: dict[str, Any], for_classes: bool) -> NetworkChoices:
    def unless_auto(name: str, check: Callable[..., Any], *arguments: Any) -> Any:
        return None if is_auto(given[name]) else check(name, given[name], *arguments)

    hidden, varied = layer_sizes("hidden", given["hidden"]), group_of(Augmentation, given["augmentation"])
    loss, bend = (
        given["loss"] if isinstance(given["loss"], tuple | list) and len(given["loss"]) == 2 else (given["loss"], None)
    )
    own_weights = isinstance(given["initial_weights"], list | tuple)
    choices = NetworkChoices(
        hidden=hidden,
        activations=_activations(given["activation"], len(hidden)),
        output_activation=unless_auto("output_activation", one_of, ("auto", *ACTIVATIONS)),
        loss=None if is_auto(loss) else one_of("loss", loss, ("auto", *LOSSES) if bend is None else ["huber"]),
        bend=1.0 if bend is None else number("The bend of Huber's loss", bend, positive=True),
        start=given["initial_weights"] if own_weights else unless_auto("initial_weights", one_of, ("auto", *STARTS)),
        trainer=unless_auto("trainer", one_of, ("auto", *TRAINER_OPTIONS)),
        options=_trainer_options(given),
        max_epochs=unless_auto("max_epochs", whole),
        patience=unless_auto("patience", whole),
        validation_fraction=number("validation_fraction", given["validation_fraction"], below=1),
        rules=_rules(group_of(Stopping, given["stopping"]), for_classes),
        noise=number("noise", varied.noise),
        mixup=number("mixup", varied.mixup),
        redraw=_function("The function for augmentation", varied.function),
        pretraining=None if given["pretraining"] is None else _machines(group_of(Pretraining, given["pretraining"])),
        undecided=_thresholds(given["undecided"]),
    )
    if choices.undecided and not for_classes:
        raise InputError("undecided has no effect in regression. Leave it out.")
    if "dropout" in choices.options and not hidden:
        raise InputError("dropout has no effect without a hidden layer. Leave it out, or add one.")
    if choices.output_activation == "sign" and hidden:
        raise InputError("The sign function passes no error back to a hidden layer. Set hidden=(), or use 'tanh'.")
    if choices.pretraining and choices.start is not None:
        raise InputError("pretraining and initial_weights both set the first weights. Give one of them.")
    return choices


def _activations(value: Any, layers: int) -> tuple[str, ...]:
    if not isinstance(value, list | tuple):
        return (one_of("activation", value, _HIDDEN),) * layers
    if len(value) != layers:
        raise InputError(
            f"activation names {len(value)} layers, but hidden has {layers}. The last one's is output_activation."
        )
    return tuple(one_of("Each activation", name, _HIDDEN) for name in value)


def _trainer_options(given: dict[str, Any]) -> dict[str, Any]:
    """Those that are set."""
    checks: dict[str, Callable[[str, Any], Any]] = {
        "batch_size": lambda name, value: (
            _EVERY_ROW if isinstance(value, str) and value == "full" else whole(name, value)
        ),
        "learning_rate": lambda name, value: number(name, value, positive=True),
        "schedule": lambda name, value: one_of(name, value, SCHEDULES),
        "momentum": _momentum,
    }
    options = {name: check(name, given[name]) for name, check in checks.items() if not is_auto(given[name])}
    amounts = {
        "weight_decay": number("weight_decay", given["weight_decay"]),
        "dropout": number("dropout", given["dropout"], below=1),
        "decay_per_input": one_of("decay_per_input", given["decay_per_input"], (False, True)),
    }
    options |= {name: amount for name, amount in amounts.items() if amount}
    return options if one_of("shuffle", given["shuffle"], (False, True)) else options | {"shuffle": False}


def _momentum(name: str, value: Any) -> float | tuple[float, ...]:
    if isinstance(value, list | tuple) and len(value) == 2:
        return tuple(number(name, beta, below=1) for beta in value)
    return number(name, value, below=1)


def _function(name: str, value: Any) -> Any:
    if value is not None and not callable(value):
        raise InputError(f"{name} must be a function or None, not {value!r}.")
    return value


def _rules(stopping: Stopping, for_classes: bool) -> Rules:
    given = stopping.get_params()
    every, callback = whole("every", given.pop("every")), _function("callback", given.pop("callback"))
    del given["seconds"]  # the estimator's clock keeps that
    for name in ("above_best", "above_previous"):
        if isinstance(given[name], bool | np.bool_):
            given[name] = _USUAL_RISE if given[name] else None
    limits = {name: number(name, value) for name, value in given.items() if value is not None}
    if "misclassification" in limits and not for_classes:
        raise InputError("misclassification has no effect in regression. Leave it out, or use error_goal.")
    number("misclassification", limits.get("misclassification", 0), below=1)
    if every > 1 and not limits:
        raise InputError("every has no effect without a rule to check. Leave it out, or add one.")
    return Rules(**limits, every=every, callback=callback)


def _machines(given: Pretraining) -> DeepBelief:
    return DeepBelief(
        epochs=None if is_auto(given.epochs) else whole("The epochs of pretraining", given.epochs),
        learning_rate=None
        if is_auto(given.learning_rate)
        else number("learning_rate", given.learning_rate, positive=True),
        batch_size=whole("batch_size", given.batch_size),
        k=whole("k", given.k),
        visible=None if is_auto(given.visible) else one_of("visible", given.visible, ("auto", "binary", "gaussian")),
    )


def _thresholds(value: Any) -> tuple[float, float] | None:
    if isinstance(value, bool | np.bool_):
        return (0.1, 0.9) if value else None
    if isinstance(value, list | tuple) and len(value) == 2:
        low, high = (number("Each threshold of undecided", side, below=1) for side in value)
        if low <= 0.5 <= high and low < high:
            return low, high
    raise InputError(
        f"undecided must be True, False, or a threshold on each side of 0.5, such as (0.1, 0.9), not {value!r}."
    )
