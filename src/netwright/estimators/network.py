"""What every estimator of one network can do: go on training, and show and take weights."""

from dataclasses import replace
from typing import Any, Self

import numpy as np

from netwright.arrays import Doubles
from netwright.control import Control
from netwright.design.choices import BY_BATCHES, NetworkChoices
from netwright.design.single import fit_network, resume_network
from netwright.errors import InputError
from netwright.estimators.base import Estimator
from netwright.estimators.groups import group_of
from netwright.estimators.net_choices import network_choices
from netwright.estimators.options import generator, one_of
from netwright.estimators.preparation import Preparation, recipe_for
from netwright.estimators.tasks import Classifier
from netwright.model.layers import layers_of, with_layers
from netwright.model.model import Model
from netwright.prepare.recipe import Recipe
from netwright.tables.dataset import Dataset
from netwright.tables.frames import as_table
from netwright.tables.roles import for_target
from netwright.train.descent import Memory
from netwright.train.starts import checked_layers
from netwright.train.stopping import Rules

_FIXED = ("preparation", "pretraining")  # options that only a fresh fit acts on


class Network(Estimator):
    random_state: Any
    warm_start: bool
    _memory: Memory | None = None

    def _choices(self) -> NetworkChoices:
        return network_choices(self.get_params(deep=False), isinstance(self, Classifier))

    def _design(self, data: Dataset, recipe: Recipe, control: Control) -> Model:
        return fit_network(data, self._choices(), recipe, generator(self.random_state), control)

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        *,
        times: Any = None,
        subsets: Any = None,
        validation: tuple[Any, Any] | None = None,
        unlabelled: Any = None,
    ) -> Self:
        """As `AutoRegressor.fit`. `validation` is your own (X, y), and `unlabelled` rows are for pretraining."""
        with self.running() as control:
            data = self.dataset(X, y, sample_weight, groups, times, subsets)
            if validation is not None:
                if not isinstance(validation, tuple | list) or len(validation) != 2 or subsets is not None:
                    raise InputError("validation must be a pair (X, y), and cannot be given with subsets.")
                data = replace(data, validation=self.dataset(*validation))
            data = replace(data, unlabelled=None if unlabelled is None else as_table(unlabelled))
            if self._memory:
                del self._memory
            if one_of("warm_start", self.warm_start, (False, True)) and hasattr(self, "model_"):
                return self._resume(data.without_test_rows(), self._choices(), control, None)
            data = self.settled(data)
            return self._adopt(self.design(data, control), True, data)

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """One pass over some more rows of a stream, by "adam" or "sgd" at a constant rate, with no validation.

        The first call learns the preparation. A classifier needs every one of the `classes` then.
        """
        choices, data = self._choices(), self.dataset(X, y, sample_weight)
        if choices.trainer not in (None, *BY_BATCHES) or choices.options.get("schedule", "constant") != "constant":
            raise InputError("partial_fit is for the trainers 'adam' and 'sgd', at a constant rate. Or use warm_start.")
        once: dict[str, Any] = {"max_epochs": 1, "patience": None, "validation_fraction": 0.0, "rules": Rules()}
        once["trainer"] = choices.trainer or ("sgd" if choices.output_activation == "sign" else "adam")
        choices = replace(choices, **once, options=choices.options | {"schedule": "constant"})
        self._memory = memory = self._memory or Memory()
        with self.running() as control:
            if hasattr(self, "model_"):
                if classes is not None and self._read_target(classes)[0].classes != self.model_.target.classes:
                    raise InputError("classes must be those of the first call. Leave them out of the later ones.")
                return self._resume(data, choices, control, memory)
            if classes is not None:
                data = for_target(data, replace(self._read_target(classes)[0], names=data.target.names))
            if data.target.classes is not None and len(data.target.classes) < 2:
                raise InputError("The first rows have only one class. Pass every one of them as classes.")
            data = self.settled(data)
            recipe = recipe_for(data, group_of(Preparation, self.preparation))
            model = fit_network(data, choices, recipe, generator(self.random_state), control, memory)
            return self._adopt(self.signed(model), True)

    def _resume(self, data: Dataset, choices: NetworkChoices, control: Control, memory: Memory | None) -> Self:
        preparation, rng = group_of(Preparation, self.preparation), generator(self.random_state)
        then, now = self.model_.estimator["options"], self.signed(self.model_).estimator["options"]
        if changed := [name for name in _FIXED if now.get(name) not in (None, then.get(name))]:
            raise InputError(f"{changed[0]} cannot change while training goes on. Set it as it was, or fit afresh.")
        recipe = Recipe(balance=preparation.balance, subsample=None if memory else preparation.subsample)
        if memory:
            rng = np.random.default_rng([int(rng.integers(2**63)), memory.steps])
        elif recipe.subsample or preparation.splitting != "random":  # these measure distances between rows
            data = self.settled(data)
        model = resume_network(self.model_, for_target(data, self.model_.target), choices, recipe, rng, control, memory)
        return self._adopt(replace(model, estimator=self.model_.estimator | {"options": now | _fixed(then)}))

    @property
    def layers_(self) -> list[tuple[Doubles, Doubles]]:
        """A (weights, biases) pair for each layer, with a row of weights for each of its inputs. They are copies."""
        return [(layer.weights.copy(), layer.bias.copy()) for layer in layers_of(self._fitted())]

    def set_weights(self, layers: Any) -> Self:
        """Put other weights, given as in `layers_`, into the fitted model. Its preparation stays."""
        shapes = [weights.shape for weights, _ in self.layers_]
        return self._adopt(
            with_layers(self.model_, checked_layers(layers, shapes)),
            training=self._memento.training if self._memento else None,
        )


def _fixed(options: dict[str, Any]) -> dict[str, Any]:
    return {name: options[name] for name in _FIXED if name in options}
