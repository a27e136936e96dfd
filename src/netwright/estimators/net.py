"""One network, with every choice the user's."""

from collections.abc import Sequence
from typing import Any

from netwright.control import Control
from netwright.design.single import TRAINER_OPTIONS, NetworkChoices, fit_network
from netwright.engine.activations import ACTIVATIONS
from netwright.engine.descent import SCHEDULES
from netwright.errors import InputError
from netwright.estimators.base import Classifier, Estimator, Regressor
from netwright.estimators.options import generator, is_auto, layer_sizes, number, one_of, whole
from netwright.estimators.preparation import Preparation
from netwright.model.model import Model
from netwright.prepare.recipe import Recipe
from netwright.tables.dataset import Dataset


class _Net(Estimator):
    """
    Parameters
    ----------
    hidden : the number of units in each hidden layer; `()` gives a linear model.
    activation : "tanh", "logistic", "relu", "silu" or "linear", for the hidden layers.
    trainer : "adam", "lm" (Levenberg-Marquardt), "bayes" (the same, with weight decay set by the evidence), or
        "auto": "bayes" for a small problem, otherwise "adam".
    batch_size, learning_rate, schedule, weight_decay, dropout : for "adam". The schedule is "linear" (the default),
        "cosine" or "constant".
    decay_per_input : for "bayes": give each input its own decay, which switches off those that do not help.
    max_epochs : the most passes over the rows. For "lm" and "bayes" an epoch is one accepted step.
    validation_fraction : the share of rows that choose the best epoch instead of training. 0 turns that off.
    patience : stop after this many epochs without a better validation loss.
    preparation : a `Preparation`, with your own choices of roles, scaling, transforms, redundancy and balance.
    verbose : show progress on standard error.
    random_state : the seed. One seed gives one model.

    An option that the trainer does not have is refused.

    Attributes
    ----------
    n_weights_, trainer_, n_epochs_, best_epoch_, stop_reason_, loss_curve_, validation_loss_curve_,
    effective_parameters_ (for "bayes"), and notes_: each automatic decision with its reason.
    """

    def __init__(
        self,
        hidden: Sequence[int] | int = (20,),
        activation: str = "tanh",
        trainer: str = "auto",
        batch_size: int | str = "auto",
        max_epochs: int | str = "auto",
        validation_fraction: float = 0.15,
        random_state: Any = 0,
        *,
        patience: int | str = "auto",
        learning_rate: float | str = "auto",
        schedule: str = "auto",
        weight_decay: float = 0.0,
        dropout: float = 0.0,
        decay_per_input: bool = False,
        preparation: Preparation | None = None,
        verbose: bool = False,
    ) -> None:
        self.hidden = hidden
        self.activation = activation
        self.trainer = trainer
        self.batch_size = batch_size
        self.max_epochs = max_epochs
        self.validation_fraction = validation_fraction
        self.random_state = random_state
        self.patience = patience
        self.learning_rate = learning_rate
        self.schedule = schedule
        self.weight_decay = weight_decay
        self.dropout = dropout
        self.decay_per_input = decay_per_input
        self.preparation = preparation
        self.verbose = verbose

    def _design(self, data: Dataset, recipe: Recipe, control: Control) -> Model:
        options = {
            "batch_size": None if is_auto(self.batch_size) else whole("batch_size", self.batch_size),
            "learning_rate": None
            if is_auto(self.learning_rate)
            else number("learning_rate", self.learning_rate, positive=True),
            "schedule": None if is_auto(self.schedule) else one_of("schedule", self.schedule, SCHEDULES),
            "weight_decay": number("weight_decay", self.weight_decay),
            "dropout": number("dropout", self.dropout, below=1),
            "decay_per_input": one_of("decay_per_input", self.decay_per_input, (False, True)),
        }
        choices = NetworkChoices(
            hidden=layer_sizes("hidden", self.hidden),
            activation=one_of("activation", self.activation, [name for name in ACTIVATIONS if name != "softmax"]),
            trainer=None if is_auto(self.trainer) else one_of("trainer", self.trainer, ("auto", *TRAINER_OPTIONS)),
            max_epochs=None if is_auto(self.max_epochs) else whole("max_epochs", self.max_epochs),
            patience=None if is_auto(self.patience) else whole("patience", self.patience),
            validation_fraction=number("validation_fraction", self.validation_fraction, below=1),
            options={name: value for name, value in options.items() if value},
        )
        if choices.patience and not choices.validation_fraction:
            raise InputError(
                "patience has no effect without validation rows. Leave it out, or set validation_fraction."
            )
        if self.dropout and not choices.hidden:
            raise InputError("dropout has no effect without a hidden layer. Leave it out, or add one.")
        return fit_network(data, choices, recipe, generator(self.random_state), control)


class NetRegressor(Regressor, _Net):
    __doc__ = f"One network that predicts one or several numbers.\n{_Net.__doc__}"


class NetClassifier(Classifier, _Net):
    __doc__ = f"One network that predicts a class.\n{_Net.__doc__}"
