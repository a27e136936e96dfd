"""From options as the command line spells them to an estimator."""

from typing import Any

from netwright.errors import InputError, listed
from netwright.estimators.auto import AutoClassifier, AutoRegressor
from netwright.estimators.base import GROUPS, Estimator
from netwright.estimators.groups import Stopping
from netwright.estimators.net import NetClassifier, NetRegressor
from netwright.estimators.perceptron import Perceptron
from netwright.estimators.preparation import Preparation
from netwright.tables.dataset import Target

_FLAGS = {"limits": "--limit", "threshold": "--threshold", "costs": "--cost", "stopping": "--stop or --time-limit"}
_FLAGS |= {"augmentation": "--noise or --mixup", "pretraining": "--pretrain"}


def estimator_for(target: Target, options: dict[str, Any]) -> Estimator:
    estimator = AutoRegressor() if target.classes is None else AutoClassifier()
    given = {name: value for name, value in options.items() if value is not None}
    given["preparation"] = _preparation(given["preparation"], target)
    if network := given.pop("network"):
        usual = estimator.get_params(deep=False)
        return _one_network(
            target, network | {name: value for name, value in given.items() if value != usual.get(name)}
        )
    if foreign := [name for name in given if name not in estimator.get_params()]:
        raise InputError(f"{_FLAGS[foreign[0]]} has no effect in {target.task}. Leave it out, or set --task.")
    if "sizes" in given:
        given["sizes"] = [_layers(text) for text in given["sizes"]]
    if "limits" in given:
        given["limits"] = {_target_meant(name, target) or name: bounds for name, bounds in map(_limit, given["limits"])}
        if len(given["limits"]) < len(options["limits"]):
            raise InputError("--limit names a column twice. Give both its sides at once, as COL=LOW:HIGH.")
    if "costs" in given:
        given["costs"] = _costs(given["costs"], [str(label) for label in target.classes or ()])
    return estimator.set_params(**given)


def _one_network(target: Target, given: dict[str, Any]) -> Estimator:
    estimator: Estimator = NetRegressor() if target.classes is None else NetClassifier()
    given.pop("n_jobs", None)
    if given.get("trainer") == "perceptron":
        if target.classes is None:
            raise InputError("A perceptron predicts classes. Set --task classification, or choose another trainer.")
        estimator, given = Perceptron(), {name: value for name, value in given.items() if name != "trainer"}
    if unknown := [rule for rule in given.get("stopping", ()) if rule not in Stopping().get_params()]:
        raise InputError(f"--stop has no rule {listed(unknown)}. See netwright fit --help.")
    if "time_limit" in given:
        given["stopping"] = given.get("stopping", {}) | {"seconds": given.pop("time_limit")}
    if foreign := [name for name in given if name not in estimator.get_params()]:
        flag, what = _FLAGS.get(foreign[0], f"--{foreign[0].replace('_', '-')}"), type(estimator).__name__
        what = "a perceptron" if what == "Perceptron" else "one network of your own design"
        raise InputError(f"{flag} is not an option for {what}. Leave it out.")
    groups = {name: kind(**given[name]) for name, kind in GROUPS.items() if isinstance(given.get(name), dict)}
    return estimator.set_params(**given | groups)


def _target_meant(name: str, target: Target) -> str | None:
    return next((own for own in target.names if own in (name, f"column {name}")), None)


def _preparation(choices: dict[str, Any], target: Target) -> Preparation | None:
    """--scale and --transform name inputs and targets alike."""
    choices = dict(choices)
    for option in ("scaling", "transform"):
        given = [(_target_meant(name, target), name, value) for name, value in choices[option].items()]
        choices[f"target_{option}"] = {meant: value for meant, _, value in given if meant} or None
        choices[option] = {name: value for meant, name, value in given if not meant} or None
    return None if Preparation(**choices) == Preparation() else Preparation(**choices)


def _layers(text: str) -> tuple[int, ...]:
    try:
        return tuple(int(units) for units in text.split(","))
    except ValueError:
        raise InputError(f"--sizes {text} cannot be read. Give the units in each layer, such as 10 or 10,5.") from None


def _limit(text: str) -> tuple[str, Any]:
    name, _, bounds = text.rpartition("=")
    try:
        low, high = (
            float(side) if side.strip() else None for side in ("0:" if bounds == "positive" else bounds).split(":")
        )
    except ValueError:
        name = ""
    if not name:
        raise InputError(f"--limit {text} cannot be read. Write it as COL=0:100, or COL=0: for one side.")
    return name.strip(), (low, high)


def _costs(texts: list[str], classes: list[str]) -> dict[str, dict[str, float]]:
    costs: dict[str, dict[str, float]] = {}
    for text in texts:
        pair, _, cost = text.rpartition("=")
        try:  # a class may itself hold a colon
            (true,) = (label for label in classes if pair.startswith(f"{label}:") and pair[len(label) + 1 :] in classes)
            costs.setdefault(true, {})[pair[len(true) + 1 :]] = float(cost)
        except ValueError:
            raise InputError(
                f"--cost {text} cannot be read. Write it as TRUE:ANSWER=5, with two of the classes {listed(classes)}."
            ) from None
    return costs
