"""A trial of each team on later rows, the seats that they win, and the training of those that take them."""

from collections import Counter
from itertools import cycle, islice

import numpy as np
from joblib import delayed

from netwright.arrays import Doubles
from netwright.control import Control
from netwright.design.workers import in_parallel
from netwright.errors import DivergedError
from netwright.series.lags import linear_weights
from netwright.series.recipes import MANY_ROWS, Member, Recipe, Team
from netwright.series.signals import Signals
from netwright.train.through_time import train_through_time

# Each trains on the share of the record before it. One that has little to train on misjudges networks, and counts less.
_FOLDS = {(0.5, 0.75): 0.7, (0.75, 1.0): 1.0}
_CLEARLY_BETTER = 0.8  # of the ARX model's squared error
_NETWORKS, _TRIED, _DRAWS, _BLOCKS = 16, 2, 200, 4


def _trained(
    signals: Signals, recipe: Recipe, until: float, rng: np.random.Generator, control: Control
) -> Member | None:
    if not recipe.schedule:
        earlier = signals.record.progress < until
        y = np.where(earlier[:, None], signals.y, np.nan)
        return Member(recipe, linear_weights(signals.u, y, signals.record.starts, recipe.lags).ravel())
    windows = signals.training(recipe, until)
    if control.reason_to_stop() or not windows.starts.size:
        return None
    try:
        run = train_through_time(recipe.shape(signals.y.shape[1]), recipe.schedule, windows, rng, control)
    except DivergedError:
        return None
    return None if control.reason_to_stop() else Member(recipe, run.weights)


def _errors(signals: Signals, member: Member, since: float, until: float) -> Doubles:
    windows = signals.validation(member.recipe, since, until)
    errors = windows.errors(member.recipe.shape(signals.y.shape[1]), member.weights.astype(np.float32))
    return (errors[:, -1:] if signals.horizon else errors).ravel()


def _fewer(signals: Signals, networks: int) -> int:
    """Networks that have many rows differ less."""
    return networks if len(signals.y) < MANY_ROWS else networks // 2


def trial_errors(
    signals: Signals, teams: list[Team], n_jobs: int, rng: np.random.Generator, control: Control
) -> dict[Team, list[Doubles]]:
    """For each team that was finished, the errors on the folds of a small average of its networks."""

    def trial(recipe: Recipe, fold: tuple[float, float], seed: np.random.Generator) -> Doubles | None:
        member = _trained(signals, recipe, fold[0], seed, control)
        return _errors(signals, member, *fold) if member else None

    def tried(team: Team) -> list[Recipe]:
        least = _fewer(signals, _TRIED) if team.recipes[0].units else 1
        return list(team.recipes) * max(least // len(team.recipes), 1)

    jobs = [(team, recipe, fold) for team in teams for recipe in tried(team) for fold in _FOLDS]
    tasks = [delayed(trial)(*job[1:], seed) for job, seed in zip(jobs, rng.spawn(len(jobs)), strict=True)]
    found: dict[Team, list[Doubles]] = {team: [] for team in teams}
    for (team, *_), errors in zip(jobs, in_parallel(tasks, n_jobs, control), strict=True):
        found[team].append(np.full(1, np.nan) if errors is None else errors)
    return {
        team: [np.mean(own[fold :: len(_FOLDS)], axis=0) for fold in range(len(_FOLDS))]
        for team, own in found.items()
        if np.isfinite(every := np.concatenate(own)).all() and every.size
    }


def seats(
    signals: Signals, errors: dict[Team, list[Doubles]], size: int | None, rng: np.random.Generator
) -> Counter[Recipe]:
    """Each resample of the blocks of time votes for its best team, or pair. One short record would choose by luck.

    It votes for the ARX model, which extrapolates most safely, unless those are clearly better.
    """
    if not errors:
        return Counter()
    products = []
    for fold, weight in enumerate(_FOLDS.values()):
        own = np.array([team.handicap * each[fold] for team, each in errors.items()])
        usual = float(np.median(np.square(own).sum(axis=1))) + 1e-300
        products += [weight / usual * block @ block.T for block in np.array_split(own, _BLOCKS, axis=1)]
    votes, won = np.zeros(len(errors)), np.zeros(len(errors), np.int64)
    arx = np.array([team.family == "ARX" for team in errors])
    for gram in np.tensordot(rng.standard_exponential((_DRAWS, len(products))), products, 1):
        alone = np.diag(gram)
        # In free run, pairs gave linear models seats that they did not earn on new records.
        pairs = (alone[:, None] + alone + 2 * gram) / 4 if signals.horizon else np.maximum.outer(alone, alone)
        if arx.any() and pairs.min() > _CLEARLY_BETTER * alone @ arx:
            votes += 2 * arx
        else:
            np.add.at(votes, list(np.unravel_index(pairs.argmin(), pairs.shape)), 1)
    for _ in range(size or _fewer(signals, _NETWORKS)):  # by Sainte-Laguë's rule
        won[np.argmax(votes / (2 * won + 1))] += 1
    return Counter(
        own for team, count in zip(errors, won, strict=True) for own in islice(cycle(team.recipes), int(count))
    )


def trained_members(
    signals: Signals, counts: Counter[Recipe], n_jobs: int, rng: np.random.Generator, control: Control
) -> dict[Member, float]:
    """For free run, each is the better of two starts: short windows do not show a network that gets stuck."""

    def member(recipe: Recipe, seed: np.random.Generator) -> Member | None:
        if signals.horizon or not recipe.units:
            return _trained(signals, recipe, 1.0, seed, control)
        starts = filter(None, (_trained(signals, recipe, 1.0, seed, control) for _ in range(2)))
        return min(starts, key=lambda own: float(np.square(_errors(signals, own, 0, 1)).sum()), default=None)

    jobs = [recipe for recipe, count in counts.items() for _ in range(count if recipe.units else 1)]
    tasks = [delayed(member)(recipe, seed) for recipe, seed in zip(jobs, rng.spawn(len(jobs)), strict=True)]
    says = {own: 1 if own.recipe.units else counts[own.recipe] for own in in_parallel(tasks, n_jobs, control) if own}
    return {own: say / sum(says.values()) for own, say in says.items()}
