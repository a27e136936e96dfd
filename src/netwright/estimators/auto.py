"""Estimators that design the network themselves."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from netwright.arrays import Doubles
from netwright.control import Control
from netwright.design.auto import GOALS, Brief, design_model
from netwright.design.leaderboard import CRITERIA, Rule
from netwright.design.timing import with_timings
from netwright.errors import InputError
from netwright.estimators.base import Estimator
from netwright.estimators.declarations import cost_matrix, target_limits
from netwright.estimators.options import generator, layer_sizes, number, one_of, whole, workers
from netwright.estimators.preparation import Preparation
from netwright.estimators.tasks import ProbabilityClassifier, Regressor, shaped
from netwright.model.model import Model
from netwright.model.program import Program
from netwright.model.steps import Clip
from netwright.prepare.recipe import Recipe
from netwright.tables.dataset import Dataset

_PARAMETERS = """
    Parameters
    ----------
    goal : "accuracy" for a committee of networks, or "compact" for one that is small enough to print.
    max_weights : a hard limit on the weights, biases and knots of the whole model. "compact" defaults to 500.
    time_limit : seconds, after which the best model so far is returned. Without one, a seed gives one model.
    n_jobs : the number of workers; -1 is one on each core.
    random_state : the seed.
    criterion : what selects: "cv" (cross-validation), "aic", "aicc", "bic", "fpe", "gcv", "expected_test_error",
        "misclassification", or "fastest": the fastest whose validation error is within `tolerance` of the best.
    sizes : for "compact", the hidden layers to try instead of its own search, such as [5, 10, (10, 5)].
    preparation : a `Preparation`, with your own choices of roles, scaling, transforms, redundancy and balance.
    verbose : show progress on standard error.
    {}

    Attributes
    ----------
    n_weights_, leaderboard_, and notes_: each automatic decision with its reason.
"""


class _Auto(Estimator):
    def __init__(
        self,
        goal: str = "accuracy",
        max_weights: int | None = None,
        time_limit: float | None = None,
        n_jobs: int | None = -1,
        random_state: Any = 0,
        *,
        criterion: str = "cv",
        tolerance: float | None = None,
        sizes: Sequence[int | Sequence[int]] | None = None,
        preparation: Preparation | None = None,
        verbose: bool = False,
    ) -> None:
        self.goal = goal
        self.max_weights = max_weights
        self.time_limit = time_limit
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.criterion = criterion
        self.tolerance = tolerance
        self.sizes = sizes
        self.preparation = preparation
        self.verbose = verbose

    @property
    def leaderboard_(self) -> pl.DataFrame:
        """Every candidate in the order tried. Prediction times are measured now, on this machine."""
        return pl.DataFrame(with_timings(self._fitted().record["leaderboard"]), infer_schema_length=None)

    def _seconds(self) -> float | None:
        return None if self.time_limit is None else number("time_limit", self.time_limit, positive=True)

    def _search(
        self, data: Dataset, recipe: Recipe, control: Control, limits: Clip | None = None, costs: Doubles | None = None
    ) -> Model:
        brief = Brief(
            goal=one_of("goal", self.goal, GOALS),
            max_weights=None if self.max_weights is None else whole("max_weights", self.max_weights),
            rule=self._rule(data),
            sizes=self._sizes(),
            limits=limits,
            costs=costs,
            recipe=recipe,
            n_jobs=workers(self.n_jobs),
        )
        return design_model(data, brief, generator(self.random_state), control)

    def _rule(self, data: Dataset) -> Rule:
        criterion = one_of("criterion", self.criterion, CRITERIA)
        if criterion == "misclassification" and data.target.classes is None:
            raise InputError("The criterion 'misclassification' is for classes. Choose another for numbers.")
        if self.tolerance is None:
            return Rule(criterion)
        if criterion != "fastest":
            raise InputError("tolerance has no effect unless the criterion is 'fastest'. Leave it out, or set that.")
        return Rule(criterion, number("tolerance", self.tolerance))

    def _sizes(self) -> tuple[tuple[int, ...], ...] | None:
        if self.sizes is None:
            return None
        if self.goal != "compact":
            raise InputError("sizes has no effect unless the goal is 'compact'. Leave it out, or set that goal.")
        if isinstance(self.sizes, str) or not hasattr(self.sizes, "__len__") or not len(self.sizes):
            raise InputError(f"sizes must list hidden layers, such as [5, 10, (10, 5)], not {self.sizes!r}.")
        return tuple(dict.fromkeys(layer_sizes("sizes", hidden) for hidden in self.sizes))


class AutoRegressor(Regressor, _Auto):
    __doc__ = "Designs networks that predict one or several numbers.\n" + _PARAMETERS.format(
        'limits : what no prediction or interval may cross: "positive", (low, high) with None for an open side,\n'
        "        or a dict of those by target name."
    )

    def __init__(
        self,
        goal: str = "accuracy",
        max_weights: int | None = None,
        time_limit: float | None = None,
        n_jobs: int | None = -1,
        random_state: Any = 0,
        *,
        criterion: str = "cv",
        tolerance: float | None = None,
        sizes: Sequence[int | Sequence[int]] | None = None,
        limits: Any = None,
        preparation: Preparation | None = None,
        verbose: bool = False,
    ) -> None:
        shared = goal, max_weights, time_limit, n_jobs, random_state
        super().__init__(
            *shared, criterion=criterion, tolerance=tolerance, sizes=sizes, preparation=preparation, verbose=verbose
        )
        self.limits = limits

    def _design(self, data: Dataset, recipe: Recipe, control: Control) -> Model:
        return self._search(data, recipe, control, limits=target_limits(self.limits, data))

    def predict_interval(self, X: Any, coverage: float = 0.9) -> tuple[Doubles, Doubles]:
        """(lower, upper), each shaped as `predict`'s result, which hold that share of new measurements."""
        model, coverage = self._fitted(), number("coverage", coverage, positive=True, below=1)
        nodes = model.program.nodes()
        assert model.intervals
        bounds = self._predict(X, Program.of(model.intervals.bounds(nodes["prediction"], nodes["spread"], coverage)))
        return shaped(bounds.outputs["lower"]), shaped(bounds.outputs["upper"])


class AutoClassifier(ProbabilityClassifier, _Auto):
    __doc__ = "Designs networks that predict a class, with calibrated probabilities.\n" + _PARAMETERS.format(
        "threshold : with two classes, answer the second of `classes_` when its probability is above this.\n"
        "    costs : answer the class of least expected cost. A matrix with a row for each true class and a column\n"
        "        for each answer, or {true class: {answer: cost}}, where a mistake that is not named costs 1."
    )

    def __init__(
        self,
        goal: str = "accuracy",
        max_weights: int | None = None,
        time_limit: float | None = None,
        n_jobs: int | None = -1,
        random_state: Any = 0,
        *,
        criterion: str = "cv",
        tolerance: float | None = None,
        sizes: Sequence[int | Sequence[int]] | None = None,
        threshold: float | None = None,
        costs: Any = None,
        preparation: Preparation | None = None,
        verbose: bool = False,
    ) -> None:
        shared = goal, max_weights, time_limit, n_jobs, random_state
        super().__init__(
            *shared, criterion=criterion, tolerance=tolerance, sizes=sizes, preparation=preparation, verbose=verbose
        )
        self.threshold = threshold
        self.costs = costs

    def _design(self, data: Dataset, recipe: Recipe, control: Control) -> Model:
        return self._search(data, recipe, control, costs=cost_matrix(self.threshold, self.costs, data.target))
