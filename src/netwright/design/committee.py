"""The most accurate model: the blend's families, trained again on all the rows."""

import math
from dataclasses import dataclass, replace

from netwright.design import families
from netwright.design.leaderboard import Rule, entry_for
from netwright.design.outcome import Outcome
from netwright.design.portfolio import seated, trained_longer, try_portfolio
from netwright.design.trial import Trial
from netwright.design.workbench import Workbench
from netwright.errors import counted
from netwright.model.program import Node, mean_of, weights_in
from netwright.notes import Note
from netwright.train.soap import Soap


@dataclass(frozen=True)
class _Member:
    trial: Trial
    node: Node
    say: float


def design_committee(bench: Workbench, most_weights: float, rule: Rule) -> Outcome:
    """Cross-validation blends the families. Any other criterion chooses one of them."""
    blended = rule.criterion == "cv"
    with bench.control.stage(0, 0.25 if _holds_out_few(bench) else 0.6):
        portfolio = try_portfolio(bench, most_weights / 2, drop_early=blended)
    notes, is_final = portfolio.notes, blended and _holds_out_few(bench)
    if is_final:
        with bench.control.stage(0.25, 1, "training for longer"):
            portfolio = trained_longer(bench, portfolio, families.committee_size(bench, 1.0))
    trials, shares = portfolio.trials, portfolio.shares
    entries = [entry_for(trial) for trial in trials]
    if not blended:
        place, reason = rule.choose(trials, entries)
        shares = {trials[place]: 1.0}
        notes.append(Note(f"Chose the {entries[place].candidate} family, {entries[place].architecture}", reason))
    networks = 1 if rule.criterion == "fastest" else families.committee_size(bench, min(trial.loss for trial in shares))
    with bench.control.stage(0.6, 1, "training on all rows"):
        own = [_Member(trial, trial.fold_node(0), share) for trial, share in shares.items()] if is_final else []
        members = _within(own or _members(bench, shares, networks), most_weights)
    total, most_folds = sum(member.say for member in members), max(entry.folds for entry in entries)
    says = [sum(member.say for member in members if member.trial is trial) / total for trial in trials]
    board = [
        replace(entry, share=say, remark="dropped early" if entry.folds < most_folds and not say else "")
        for entry, say in zip(entries, says, strict=True)
    ]
    if blended and len(members) > 1:
        parts = "; ".join(f"{entry.share:.0%} {entry.candidate}" for entry in board if entry.share)
        notes.append(Note(f"Blended {counted(len(members), 'network')} ({parts})", "that mix validated best"))
    used = replace(portfolio, shares={trial: say for trial, say in zip(trials, says, strict=True) if say})
    prediction, leader = mean_of([(member.node, member.say) for member in members]), trials[says.index(max(says))]
    return Outcome(bench, prediction, used.held_predictions, board, notes, leader=leader)


def _holds_out_few(bench: Workbench) -> bool:
    """The latest rows, or the user's own, would be missed however few."""
    data = bench.data
    is_random = data.times is None and data.subsets is None
    return len(data) > families.HUGE and is_random and bench.splits[0].training.size > 0.9 * len(data)


def _members(bench: Workbench, shares: dict[Trial, float], networks: int) -> list[_Member]:
    """About so many networks in all. Where time ran out first, a family's networks from the folds stand in."""
    counts = {
        trial: math.ceil(share * networks - 1e-9) if trial.candidate.hidden else 1 for trial, share in shares.items()
    }
    if len(bench.data) > families.HUGE:  # each network is dear, so none is added by rounding up
        seats = seated(shares, networks)
        counts = {trial: seats.count(trial) if isinstance(trial.candidate.trainer, Soap) else 1 for trial in shares}
    jobs = [
        (trial, bench.final_job(families.for_all_rows(trial), trial.checkpoint + 1))  # an average overfits later
        for trial, count in counts.items()
        for _ in range(count)
    ]
    results = list(zip(jobs, bench.run([job for _, job in jobs]), strict=True))
    members = []
    for trial, share in shares.items():
        finished = [history for (owner, _), history in results if owner is trial and history and not history.cut_short]
        nodes = [trial.node(history.checkpoints[-1].weights) for history in finished]
        nodes = nodes or [trial.fold_node(fold) for fold in range(len(trial.folds))]
        members += [_Member(trial, node, share / len(nodes)) for node in nodes]
    return members


def _within(members: list[_Member], most_weights: float) -> list[_Member]:
    """Those with most say that fit together."""
    kept: list[_Member] = []
    for member in sorted(members, key=lambda member: -member.say):
        if weights_in(member.node, *(other.node for other in kept)) <= most_weights:
            kept.append(member)
    return kept
