"""Small objects that each hold a group of an estimator's options."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Any, Self

from netwright.errors import InputError


@dataclass(repr=False)
class Group:
    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """As an estimator's, so that a grid search can set `preparation__scaling`."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **choices: Any) -> Self:
        vars(self).update(vars(replace(self, **choices)))
        return self

    def __repr__(self) -> str:
        given = (field.name for field in fields(self) if getattr(self, field.name) != field.default)
        return f"{type(self).__name__}({', '.join(f'{name}={getattr(self, name)!r}' for name in given)})"


def group_of[Own: Group](kind: type[Own], value: Any) -> Own:
    """The option that is named for its class; with nothing chosen if it is None."""
    if value is not None and not isinstance(value, kind):
        raise InputError(f"{kind.__name__.lower()} must be a netwright.{kind.__name__}(...) or None, not {value!r}.")
    return kind() if value is None else value


@dataclass(repr=False)
class Stopping(Group):
    """Rules that end training, beside `max_epochs` and `patience`. The first to fire is named in `stop_reason_`.

    Parameters
    ----------
    seconds : a limit on the time.
    error_goal : the training rows' mean squared error, in the target's own units or in probabilities.
    misclassification : the share of the training rows in the wrong class.
    weight_change : the largest change of any weight in an epoch.
    gradient : the length of the mean loss's gradient.
    progress : the share by which the last five epochs' mean loss exceeds their least. Prechelt's is 0.0001.
    above_best, above_previous : the share by which the validation loss may exceed its best, or that of the check
        before. True is 0.2.
    every : check those rules only every so many epochs.
    callback : called after each epoch with its `epoch`, `loss`, `validation_loss` and `layers`. True stops.
    """

    seconds: float | None = None
    error_goal: float | None = None
    misclassification: float | None = None
    weight_change: float | None = None
    gradient: float | None = None
    progress: float | None = None
    above_best: float | bool | None = None
    above_previous: float | bool | None = None
    every: int = 1
    callback: Callable[[Any], Any] | None = None


@dataclass(repr=False)
class Augmentation(Group):
    """Variations of the training rows: fresh in each epoch for "adam" and "sgd", and otherwise five fixed copies.

    Parameters
    ----------
    noise : the deviation of normal noise that is added to each scaled number.
    mixup : mix pairs of rows, inputs and targets alike, in shares drawn from Beta(mixup, mixup).
    function : your own, as `function(X, y, rng) -> (X, y)`. X is a matrix of the rows in their own units.
    """

    noise: float = 0.0
    mixup: float = 0.0
    function: Callable[..., Any] | None = None


@dataclass(repr=False)
class Pretraining(Group):
    """Start each hidden layer as a restricted Boltzmann machine, trained by CD-k. `fit` takes `unlabelled` rows for it.

    Parameters
    ----------
    epochs : for each machine. By default it sees about 100,000 rows.
    learning_rate : by default 0.1 for binary inputs, and 0.005 for Gaussian ones.
    visible : the first machine's inputs: "binary" (scaled to 0 to 1 unless you choose), "gaussian", or "auto".
    """

    epochs: int | str = "auto"
    learning_rate: float | str = "auto"
    batch_size: int = 10
    k: int = 1
    visible: str = "auto"
