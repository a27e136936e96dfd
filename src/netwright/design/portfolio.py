"""Families of networks on shared folds. Those that would get no say in the blend are dropped early."""

import time
from dataclasses import dataclass, replace

import numpy as np
from joblib import effective_n_jobs

from netwright.arrays import Doubles
from netwright.design import families
from netwright.design.blend import blend_shares
from netwright.design.candidate import Candidate
from netwright.design.trial import Trial, advance
from netwright.design.wide import is_wide, wide_families
from netwright.design.workbench import Workbench
from netwright.model.program import Node, mean_of
from netwright.notes import Note
from netwright.prepare.targets import code_logarithms
from netwright.train.soap import Soap

_SCREENING_ROWS = 300  # held out before a family is judged
_WITHIN_REACH = 4  # times the best squared error, for a longer schedule to be worth trying
_HOPELESS, _NEGLIGIBLE, _WORTH_ITS_TIME = 0.05, 0.03, 0.1  # shares of the blend


@dataclass(frozen=True)
class Portfolio:
    """Every family that was tried, and the share of each that is in the blend."""

    trials: list[Trial]
    shares: dict[Trial, float]
    notes: list[Note]

    @property
    def held_predictions(self) -> Doubles:
        count = min(len(trial.predictions) for trial in self.shares)
        return np.sum([share * trial.predictions[:count] for trial, share in self.shares.items()], axis=0)

    def fold_node(self, fold: int) -> Node:
        """The blend of the networks that did not train on a fold's held-out rows."""
        return mean_of([(trial.fold_node(fold), share) for trial, share in self.shares.items()])


def try_portfolio(bench: Workbench, most_weights: float, drop_early: bool = True) -> Portfolio:
    control, linear = bench.control, Trial(bench, families.linear(bench))
    if not bench.coder.robust.width or control.deadline is not None or control.interrupted:  # else beside the others
        with control.stage(0, 0.03, "linear model"):
            advance(bench, [linear], must_finish=True)
        if not bench.coder.robust.width or control.reason_to_stop():
            return Portfolio([linear], {linear: 1.0}, [])
    notes: list[Note] = []
    offered = [*families.portfolio(bench, most_weights), *wide_families(bench, most_weights, notes)]
    candidates = {candidate.name: candidate for candidate in _paced(bench, offered)}
    logarithms = code_logarithms(bench.data, bench.recipe)

    def twins(*names: str) -> list[Trial]:
        named = [candidate for candidate in (*candidates.values(), linear.candidate) if candidate.name in names]
        return [Trial(bench, families.on_logarithms(one, logarithms)) for one in named] if logarithms else []

    trials = [*(Trial(bench, candidate) for candidate in candidates.values()), *twins("plain", "Bayesian")]
    trials += [*(twins("linear") if bench.recipe.transforms else []), linear]  # logarithms all round: a power law
    sizes, start = np.cumsum([split.held_out.size for split in bench.splits]), time.time()
    first = min(int(np.searchsorted(sizes, _SCREENING_ROWS)) + 1, 2, sizes.size)
    with control.stage(0.03, first / sizes.size, "screening"):
        advance(bench, [linear, *trials[:-1]], first, must_finish=not linear.folds)
    shares = _shares(bench, trials, _HOPELESS * drop_early)
    if control.time_left() > (time.time() - start) * (sizes.size / first + 2):  # with time for the final networks
        added = twins("curved") if favours_logarithms(shares) else []
        loss = min(trial.loss for trial in trials)
        promising = "curved" in candidates and trials[0].loss < _WITHIN_REACH * loss
        longer = promising and families.for_precision(candidates["curved"], loss, len(bench.data))
        if longer and control.time_left() > 20 * (time.time() - start):
            added.append(Trial(bench, longer))
            shares.pop(trials[0], None)  # the curved family, which this replaces
        trials[-1:-1] = added
        hopeful = [trial for trial in trials if trial in (*shares, *added) or not trial.candidate.hidden]
        with control.stage(first / sizes.size, 1, "cross-validation"):
            advance(bench, hopeful)
        shares = _shares(bench, hopeful, _NEGLIGIBLE * drop_early)
        if drop_early and is_wide(bench) and bench.data.target.classes is None:
            shares = _linear_unless_beaten(bench, hopeful, shares, notes)
    return Portfolio([trial for trial in trials if trial.folds], shares, notes)


def seated(shares: dict[Trial, float], networks: int) -> list[Trial]:
    """A family for each of so many networks, by Sainte-Laguë's rule. Only those that a longer schedule helps."""
    votes = {trial: share for trial, share in shares.items() if isinstance(trial.candidate.trainer, Soap)}
    seats: list[Trial] = []
    while votes and len(seats) < networks:
        seats.append(max(votes, key=lambda trial: votes[trial] / (2 * seats.count(trial) + 1)))
    return seats


def trained_longer(bench: Workbench, portfolio: Portfolio, networks: int) -> Portfolio:
    """Where few rows are held out, the final networks are validated too. The blend and the intervals are theirs."""
    seats = seated(portfolio.shares, networks)
    longer = _paced(bench, [families.for_all_rows(trial) for trial in seats])
    names = [f"{own.name}, long" + ", again" * (seats[at] in seats[:at]) for at, own in enumerate(longer)]
    added = [
        Trial(bench, replace(own, name=name, patience=len(own.checkpoints)))
        for own, name in zip(longer, names, strict=True)
    ]
    advance(bench, added)
    trials = [*(trial for trial in added if trial.folds), *portfolio.trials]
    return replace(portfolio, trials=trials, shares=_shares(bench, [*added, *portfolio.shares], _WORTH_ITS_TIME))


def favours_logarithms(shares: dict[Trial, float]) -> bool:
    return sum(share for trial, share in shares.items() if trial.candidate.targets.transforms) > 0.5


def _linear_unless_beaten(
    bench: Workbench, trials: list[Trial], shares: dict[Trial, float], notes: list[Note]
) -> dict[Trial, float]:
    """With few rows and many families, some network always validates a little better by luck."""
    linear = _shares(bench, [trial for trial in trials if not trial.candidate.hidden], _NEGLIGIBLE)
    simple, blended = (bench.losses(Portfolio([], own, []).held_predictions) for own in (linear, shares))
    if simple.size != blended.size or (gains := simple - blended).mean() > gains.std() / np.sqrt(gains.size):
        return shares
    notes.append(Note("Kept to linear models", "no blend with hidden layers validated clearly better"))
    return linear


def _paced(bench: Workbench, candidates: list[Candidate]) -> list[Candidate]:
    """Under a time limit, schedules short enough to end: a run that ends beats a longer one that is cut off."""
    if bench.control.deadline is None or not candidates:
        return candidates
    fraction = 0.01
    probe = replace(bench.fold_job(families.lengthened(candidates[0], fraction), 0), held=None)
    start = time.time()
    bench.run([probe])
    needed = (time.time() - start) / fraction * len(candidates) / min(effective_n_jobs(bench.n_jobs), 2)
    factor = min(1.0, max(bench.control.time_left() / needed, fraction))
    return [families.lengthened(candidate, factor) for candidate in candidates]


def _shares(bench: Workbench, trials: list[Trial], least: float) -> dict[Trial, float]:
    """The blend's shares on the rows that all the trials have held out, without those under `least`."""
    trials = [trial for trial in trials if trial.folds]
    count = min(len(trial.predictions) for trial in trials)
    errors = np.array([bench.errors(trial.predictions[:count]) for trial in trials])
    shares = blend_shares(errors, bench.data.weights[bench.held[:count]], bench.rng)
    total = shares[shares >= least].sum()
    return {trial: float(share / total) for trial, share in zip(trials, shares, strict=True) if share >= least}
