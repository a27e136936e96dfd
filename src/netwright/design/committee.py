"""The most accurate model: families of networks on shared folds, blended on their out-of-fold predictions."""

import time
from dataclasses import dataclass, replace

import numpy as np
from joblib import effective_n_jobs

from netwright.arrays import Doubles
from netwright.design import families
from netwright.design.blend import blend_shares
from netwright.design.candidate import Candidate
from netwright.design.families import X
from netwright.design.leaderboard import Rule, entry_for
from netwright.design.outcome import Outcome
from netwright.design.workbench import Trial, Workbench
from netwright.errors import counted
from netwright.model.program import Node, weights_in
from netwright.model.steps import Combine
from netwright.notes import Note
from netwright.prepare.targets import code_logarithms

_SCREENING_ROWS = 300  # held out before a family is judged
_HOPELESS, _NEGLIGIBLE = 0.05, 0.03  # shares of the blend


@dataclass(frozen=True)
class Portfolio:
    """Every family that was tried, and the share of each that is in the blend."""

    trials: list[Trial]
    shares: dict[Trial, float]

    def fold_node(self, fold: int) -> Node:
        """The blend of the networks that did not train on a fold's held-out rows."""
        return _combined([(trial.fold_node(fold), share) for trial, share in self.shares.items()])


def try_portfolio(bench: Workbench, most_weights: float, drop_early: bool = True) -> Portfolio:
    """Train every family on the first folds, and those that promise to help on the rest."""
    control, linear = bench.control, Trial(bench, families.linear(bench))
    with control.stage(0, 0.03, "linear model"):
        bench.advance([linear], must_finish=True)
    if linear.is_exact or not bench.coder.robust.width:
        return Portfolio([linear], {linear: 1.0})
    candidates = _paced(bench, families.portfolio(bench, most_weights))
    logarithms = code_logarithms(bench.data, bench.targets) if X.get("log", 1) else None
    twins = {c.name: families.on_logarithms(c, logarithms) for c in candidates if logarithms and c.name != "sparse"}
    later = [twins.pop("curved")] if "curved" in twins else []
    trials = [Trial(bench, candidate) for candidate in (*candidates, *twins.values())]
    sizes = np.cumsum([split.held_out.size for split in bench.splits])
    first = min(int(np.searchsorted(sizes, _SCREENING_ROWS)) + 1, 2, sizes.size)
    start = time.time()
    with control.stage(0.03, first / sizes.size, "screening"):
        bench.advance(trials, first)
    trials = [trial for trial in (*trials, linear) if trial.folds]
    shares = _shares(bench, trials, _HOPELESS if drop_early else 0)
    if control.time_left() > (time.time() - start) * (sizes.size / first):
        if sum(share for trial, share in shares.items() if trial.candidate.targets is logarithms) > 0.5:
            trials += (added := [Trial(bench, candidate) for candidate in later])
            shares |= dict.fromkeys(added, 0.0)
        with control.stage(first / sizes.size, 1, "cross-validation"):
            bench.advance(list(shares))
        shares = _shares(bench, [trial for trial in {*shares, linear} if trial.folds], _NEGLIGIBLE * drop_early, trials)
    return Portfolio([trial for trial in trials if trial.folds], shares)


def _paced(bench: Workbench, candidates: list[Candidate]) -> list[Candidate]:
    """Under a time limit, schedules short enough to end: a run that ends beats a longer one that is cut off."""
    if bench.control.deadline is None or not candidates:
        return candidates
    fraction, start = 0.02, time.time()
    bench.run([replace(bench.fold_job(families.lengthened(candidates[0], fraction), 0), held=None)])
    needed = (time.time() - start) / fraction * 2 * len(candidates) / min(effective_n_jobs(bench.n_jobs), 3)
    factor = min(1.0, max(bench.control.time_left() / needed, fraction))
    return [families.lengthened(candidate, factor) for candidate in candidates]


def _shares(
    bench: Workbench, trials: list[Trial], least: float, order: list[Trial] | None = None
) -> dict[Trial, float]:
    """The blend's shares on the rows that all the trials have held out, without those under `least`."""
    trials = [trial for trial in order or trials if trial in trials]
    count = min(len(trial.predictions) for trial in trials)
    errors = np.array([bench.errors(trial.predictions[:count]) for trial in trials])
    shares = blend_shares(errors, bench.data.weights[bench.held[:count]], bench.rng)
    kept = shares >= least
    return {trial: float(share / shares[kept].sum()) for trial, share, keep in zip(trials, shares, kept) if keep}


def design_committee(bench: Workbench, most_weights: float, rule: Rule) -> Outcome:
    blended = rule.criterion == "cv"
    with bench.control.stage(0, 0.7, "search"):
        portfolio = try_portfolio(bench, most_weights / 2, drop_early=blended)
    entries, shares, notes = [entry_for(trial) for trial in portfolio.trials], portfolio.shares, []
    if not blended:
        place, reason = rule.choose(portfolio.trials, entries)
        shares = {portfolio.trials[place]: 1.0}
        notes.append(Note(f"Chose the {entries[place].candidate} family, {entries[place].architecture}", reason))
    with bench.control.stage(0.7, 1, "training on all rows"):
        members = _within(_members(bench, shares), most_weights)
    total = sum(member.say for member in members)
    shares = {trial: sum(m.say for m in members if m.trial is trial) / total for trial in portfolio.trials}
    used = {trial: share for trial, share in shares.items() if share}
    count = min(len(trial.predictions) for trial in used)
    held: Doubles = np.asarray(sum(share * trial.predictions[:count] for trial, share in used.items()))
    most_folds = max(entry.folds for entry in entries)
    board = [
        replace(entry, share=share, remark="dropped early" if entry.folds < most_folds and not share else "")
        for entry, share in zip(entries, shares.values(), strict=True)
    ]
    if portfolio.trials[-1].is_exact and len(portfolio.trials) == 1:
        notes.append(Note("Chose a linear model", "it fits the held-out rows exactly"))
    elif blended:
        parts = "; ".join(f"{entry.share:.0%} {entry.candidate}" for entry in board if entry.share)
        notes.append(Note(f"Blended {counted(len(members), 'network')} ({parts})", "that mix validated best"))
    return Outcome(bench, _combined([(member.node, member.say) for member in members]), held, board, notes)


@dataclass(frozen=True)
class _Member:
    trial: Trial
    node: Node
    say: float


def _members(bench: Workbench, shares: dict[Trial, float]) -> list[_Member]:
    """Each family's networks: new ones trained on all rows, and with less say those of the folds."""
    jobs = []
    for trial, share in shares.items():
        candidate = trial.candidate
        last = len(candidate.checkpoints) - 1
        still_improving = trial.checkpoint >= last - X.get("si", 1)
        factor = X.get("long", 2) if still_improving else 1.25
        if still_improving and trial.loss < X.get("low", 0.01):
            factor = max(factor, X.get("vl", 250_000) / getattr(candidate.trainer, "steps", 1e9) / getattr(candidate.trainer, "batch_size", 1))
        longer = families.lengthened(candidate, factor)
        count = 1 if not candidate.hidden else int(share * X.get("R", 5) + X.get("Rr", 0.99))
        jobs += [(trial, bench.final_job(longer, min(trial.checkpoint + X.get("late", 1), last)))] * count
    results = bench.run([job for _, job in jobs])
    members = []
    for trial, share in shares.items():
        finals = [h for (owner, _), h in zip(jobs, results, strict=True) if owner is trial and h and not h.cut_short]
        says = [(trial.node(history.checkpoints[-1].weights), X.get("fw", 3.0)) for history in finals]
        if not (finals and (not trial.candidate.hidden or bench.folds_are_small or X.get("nofold", 1))):
            says += [(trial.fold_node(fold, X.get("flate", 1)), 1.0) for fold in range(len(trial.folds))]
        members += [_Member(trial, node, share * say / sum(say for _, say in says)) for node, say in says]
    return members


def _within(members: list[_Member], most_weights: float) -> list[_Member]:
    """Those with most say that fit together."""
    if most_weights == np.inf:
        return members
    kept: list[_Member] = []
    for member in sorted(members, key=lambda member: -member.say):
        if weights_in(member.node, *(other.node for other in kept)) <= most_weights:
            kept.append(member)
    return kept


def _combined(says: list[tuple[Node, float]]) -> Node:
    nodes, weights = zip(*says, strict=True)
    return nodes[0] if len(nodes) == 1 else Node(Combine(np.array(weights) / sum(weights)), nodes)
