"""Every candidate's figures, and the rules that choose by them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from netwright.design.trial import Trial, shown_error
from netwright.engine.passes import network_outputs
from netwright.train.soap import Soap

FORMULAS = ("aic", "aicc", "bic", "fpe", "gcv", "expected_test_error")
CRITERIA = ("cv", *FORMULAS, "misclassification", "fastest")

_MOST_ROWS = 2_000  # of each fold, for the training error
_ACTIVATION_COST = 20  # multiply-adds


@dataclass(frozen=True)
class Entry:
    """One candidate. Errors are RMSE (in deviations if there are several targets), or log loss for classes."""

    candidate: str
    architecture: str
    activation: str
    weights: int
    effective_parameters: float | None
    folds: int
    training_error: float
    validation_error: float | None
    misclassification: float | None
    aic: float | None
    aicc: float | None
    bic: float | None
    fpe: float | None
    gcv: float | None
    expected_test_error: float | None
    knots: tuple[int, ...]
    share: float = 0.0
    remark: str = ""
    trainer: str = ""


def criteria(loss: float, n: float, parameters: float, regression: bool) -> dict[str, Any]:
    """From the mean squared error of n residuals, or the mean deviance of n rows. None where undefined."""
    k = parameters + regression  # the noise variance counts
    fit = n * (math.log(max(loss, 1e-300)) if regression else loss)
    fpe = loss * (n + parameters) / (n - parameters) if n > parameters else None
    return {
        "aic": fit + 2 * k,
        "aicc": fit + 2 * k + 2 * k * (k + 1) / (n - k - 1) if n > k + 1 else None,
        "bic": fit + k * math.log(n),
        "fpe": fpe,
        "gcv": loss / (1 - parameters / n) ** 2 if n > parameters else None,
        "expected_test_error": None if fpe is None else shown_error(fpe, regression),
    }


def entry_for(trial: Trial) -> Entry:
    """The training figures are means over the folds' own training rows, so all candidates are compared alike."""
    bench, candidate, regression = trial.bench, trial.candidate, trial.bench.data.target.classes is None
    work = candidate.architecture.workspace()
    kept = [history.at(trial.checkpoint) for history in trial.folds]
    losses, sizes = [], []
    for fold, (checkpoint, split) in enumerate(zip(kept, bench.splits, strict=False)):
        sample = split.training[:: -(-split.training.size // _MOST_ROWS)]
        outputs = network_outputs(work, checkpoint.weights, bench.some_rows(candidate.on_fold(fold), sample))
        losses.append(bench.mean_loss(trial.corrected(candidate.targets.decode(outputs)), sample))
        sizes.append(split.training.size * (bench.truth.shape[1] if regression else 1))
    counts = [point.effective_parameters for point in kept if point.effective_parameters is not None]
    effective, loss = float(np.mean(counts)) if counts else None, float(np.mean(losses))
    held = bench.held_for(trial.predictions)
    wrong = trial.predictions.argmax(axis=1) != bench.data.y[held] if not regression else None
    return Entry(
        candidate=candidate.name,
        architecture=str(candidate.architecture),
        activation=candidate.architecture.activations[0] if candidate.hidden else "linear",
        weights=candidate.n_weights,
        effective_parameters=effective,
        folds=len(kept),
        training_error=shown_error(loss, regression),
        validation_error=trial.validation_error,
        misclassification=None if wrong is None else float(np.average(wrong, weights=bench.data.weights[held])),
        trainer="soap" if isinstance(candidate.trainer, Soap) else "bayes",
        knots=candidate.architecture.knots,
        **criteria(loss, float(np.mean(sizes)), effective or candidate.architecture.n_weights, regression),
    )


@dataclass(frozen=True)
class Rule:
    """`tolerance` is the share by which the fastest may exceed the best validation error."""

    criterion: str = "cv"
    tolerance: float = 0.05

    def choose(self, trials: Sequence[Trial], entries: Sequence[Entry]) -> tuple[int, str]:
        """The place of the chosen candidate, and why it was."""
        if self.criterion == "fastest":
            errors = [entry.validation_error or 0.0 for entry in entries]
            close = [place for place, error in enumerate(errors) if error <= (1 + self.tolerance) * min(errors)]
            reason = f"it is the fastest within {self.tolerance:.0%} of the best validation error"
            return min(close, key=lambda place: _operations(trials[place])), reason
        if self.criterion == "cv":
            return smallest_within_one_error(trials), "it is the smallest within one standard error of the best"
        values = {place: getattr(entry, self.criterion) for place, entry in enumerate(entries)}
        if not (defined := [place for place, value in values.items() if value is not None]):
            return smallest_within_one_error(trials), f"{self.criterion} is undefined for so few rows, so by validation"
        return min(
            defined, key=lambda place: (values[place], trials[place].loss)
        ), f"its {self.criterion} is the lowest"


def smallest_within_one_error(trials: Sequence[Trial]) -> int:
    best = min(trials, key=lambda trial: trial.loss)
    close = [place for place, trial in enumerate(trials) if trial.loss <= best.loss + best.standard_error]
    return min(close, key=lambda place: (trials[place].candidate.n_weights, trials[place].loss))


def _operations(trial: Trial) -> int:
    """Counted, not timed, so that a seed gives one model."""
    architecture = trial.candidate.architecture
    return architecture.offsets[-1] + _ACTIVATION_COST * (sum(architecture.sizes[1:]) + 4 * len(architecture.knots))
