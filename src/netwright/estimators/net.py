"""One network, with every choice the user's."""

from collections.abc import Sequence
from typing import Any

from netwright.estimators.groups import Augmentation, Pretraining, Stopping, group_of
from netwright.estimators.network import Network
from netwright.estimators.options import number
from netwright.estimators.preparation import Preparation
from netwright.estimators.tasks import ProbabilityClassifier, Regressor


class _Net(Network):
    """
    Parameters
    ----------
    hidden : the number of units in each hidden layer; `()` gives a linear model.
    activation : "tanh", "logistic", "relu", "silu" or "linear", for the hidden layers; or a list, one for each.
    output_activation : any of those, "softmax", or "sign" for a perceptron.
    loss : "squared", "cross_entropy", "absolute", "huber", or ("huber", the scaled error at which it turns straight).
    trainer : "adam", "sgd", "rprop", "scg", "lbfgs", "lm" (Levenberg-Marquardt), "bayes" (the same, with weight decay
        set by the evidence), or "auto": "bayes" for a small problem, otherwise "adam".
    initial_weights : "small", "signs", "nguyen_widrow", "glorot", "he", "zeros", or your own, as in `layers_`.
    batch_size, learning_rate, schedule, momentum, shuffle, dropout : for "adam" and "sgd". A batch may be "full". The
        schedule is "constant", "linear" or "cosine". For "adam" the momentum may be the pair (β₁, β₂).
    weight_decay : for every trainer but "bayes".
    decay_per_input : for "bayes": give each input its own decay, which switches off those that do not help.
    max_epochs : the most passes over the rows. For "scg", "lbfgs", "lm" and "bayes" an epoch is one accepted step.
    validation_fraction : the share of rows that choose the best epoch instead of training. 0 turns that off.
    patience : stop after this many epochs without a better validation loss.
    stopping, augmentation, pretraining, preparation : an object of the class of that name, with more choices.
    undecided : for classes, answer "undecided" between two probabilities. True is (0.1, 0.9).
    warm_start : let `fit` go on from the fitted model, with its preparation.
    verbose : show progress on standard error.
    random_state : the seed. One seed gives one model.

    An option that can have no effect is refused.

    Attributes
    ----------
    layers_, n_weights_, trainer_, n_epochs_, best_epoch_, stop_reason_, loss_curve_, validation_loss_curve_,
    effective_parameters_ (for "bayes"), and notes_: each automatic decision with its reason.
    """

    def __init__(
        self,
        hidden: Sequence[int] | int = (20,),
        activation: str | Sequence[str] = "tanh",
        trainer: str = "auto",
        batch_size: int | str = "auto",
        max_epochs: int | str = "auto",
        validation_fraction: float = 0.15,
        random_state: Any = 0,
        *,
        output_activation: str = "auto",
        loss: str | tuple[str, float] = "auto",
        initial_weights: Any = "auto",
        patience: int | str = "auto",
        learning_rate: float | str = "auto",
        schedule: str = "auto",
        momentum: float | tuple[float, float] | str = "auto",
        shuffle: bool = True,
        weight_decay: float = 0.0,
        dropout: float = 0.0,
        decay_per_input: bool = False,
        stopping: Stopping | None = None,
        augmentation: Augmentation | None = None,
        pretraining: Pretraining | None = None,
        preparation: Preparation | None = None,
        undecided: bool | tuple[float, float] = False,
        warm_start: bool = False,
        verbose: bool = False,
    ) -> None:
        self.hidden = hidden
        self.activation = activation
        self.trainer = trainer
        self.batch_size = batch_size
        self.max_epochs = max_epochs
        self.validation_fraction = validation_fraction
        self.random_state = random_state
        self.output_activation = output_activation
        self.loss = loss
        self.initial_weights = initial_weights
        self.patience = patience
        self.learning_rate = learning_rate
        self.schedule = schedule
        self.momentum = momentum
        self.shuffle = shuffle
        self.weight_decay = weight_decay
        self.dropout = dropout
        self.decay_per_input = decay_per_input
        self.stopping = stopping
        self.augmentation = augmentation
        self.pretraining = pretraining
        self.preparation = preparation
        self.undecided = undecided
        self.warm_start = warm_start
        self.verbose = verbose

    def _seconds(self) -> float | None:
        seconds = group_of(Stopping, self.stopping).seconds
        return None if seconds is None else number("seconds", seconds, positive=True)


class NetRegressor(Regressor, _Net):
    __doc__ = f"One network that predicts one or several numbers.\n{_Net.__doc__}"


class NetClassifier(ProbabilityClassifier, _Net):
    __doc__ = f"One network that predicts a class.\n{_Net.__doc__}"
