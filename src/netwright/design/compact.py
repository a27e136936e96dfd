"""One small network, sized as the textbooks do it: from the size rules, by trial, with each step recorded."""

import math
from dataclasses import replace

import numpy as np

from netwright.arrays import Indices
from netwright.design import families
from netwright.design.leaderboard import Entry, Rule, entry_for, smallest_within_one_error
from netwright.design.outcome import Outcome
from netwright.design.portfolio import try_portfolio
from netwright.design.teacher import Teacher
from netwright.design.trial import Trial, advance
from netwright.design.workbench import Workbench
from netwright.errors import InputError, counted, listed
from netwright.notes import Note
from netwright.prepare.sizing import size_rules

PRINTABLE = 500  # weights, unless the user sets a limit

_GROWTH = 1.5
_WORTHWHILE = 0.02  # the least fall in squared error that counts as help
_FINAL_RESTARTS = 4

Hidden = tuple[int, ...]


class _Trail:
    """The networks tried so far, each with the reason for trying it."""

    def __init__(self, most_weights: float) -> None:
        self.most_weights = most_weights
        self.remarks: dict[Trial, str] = {}
        self._tried: dict[tuple[Workbench, Hidden], Trial] = {}

    @property
    def best(self) -> Trial:
        return min(self.remarks, key=lambda trial: trial.loss)

    @property
    def smallest_good(self) -> Trial:
        trials = list(self.remarks)
        return trials[smallest_within_one_error(trials)]

    def fits(self, bench: Workbench, hidden: Hidden) -> bool:
        return families.small(bench, hidden).n_weights <= self.most_weights

    def attempt(self, bench: Workbench, hidden: Hidden, remark: str) -> Trial | None:
        """None if it is too large, or was not trained to the end."""
        if self.remarks and bench.control.reason_to_stop():
            return None
        if (bench, hidden) not in self._tried and self.fits(bench, hidden):
            self._tried[bench, hidden] = trial = Trial(bench, families.small(bench, hidden))
            self.record(trial, remark)
        found = self._tried.get((bench, hidden))
        return found if found in self.remarks else None

    def record(self, trial: Trial, remark: str) -> None:
        done = 1 - 0.9 ** len(self.remarks)
        with trial.bench.control.stage(done, 1 - 0.9 * (1 - done), str(trial.candidate.architecture)):
            advance(trial.bench, [trial], must_finish=not self.remarks)
        if len(trial.folds) == len(trial.bench.splits) or (trial.folds and not self.remarks):
            self.remarks[trial] = remark

    def grow(self, bench: Workbench, start: Trial, remark: str) -> Trial:
        """Add units until two larger networks in a row do not help, or the limit is reached."""
        best, units, depth, misses = start, start.candidate.hidden[0], len(start.candidate.hidden), 0
        while misses < 2:
            wider = range(math.ceil(units * _GROWTH), units, -1)
            units = next((count for count in wider if self.fits(bench, _layers(count, depth))), 0)
            if not units or not (trial := self.attempt(bench, _layers(units, depth), remark)):
                break
            best, misses = (trial, 0) if _helps(trial, best) else (best, misses + 1)
        return best


def _layers(units: int, depth: int) -> Hidden:
    return (units, (units + 1) // 2)[:depth]


def _helps(trial: Trial, earlier: Trial) -> bool:
    """Whether it is better by more than the row-by-row differences could be by chance."""
    gains = earlier.losses - trial.losses[: earlier.losses.size]
    return bool(gains.mean() > max(_WORTHWHILE * earlier.loss, gains.std() / np.sqrt(gains.size)))


def design_compact(
    bench: Workbench, most_weights: float, rule: Rule, sizes: tuple[Hidden, ...] | None, smallest: bool
) -> Outcome:
    """Unless the `smallest` good network is wanted, the one that validates best is taken."""
    trail, control = _Trail(most_weights), bench.control
    if sizes:
        with control.stage(0, 0.9):
            _try_grid(trail, bench, sizes)
    elif most_weights < (outputs := bench.targets.values.shape[1]):
        raise InputError(f"max_weights is too small: the model needs a bias for each of {outputs} outputs. Raise it.")
    else:
        with control.stage(0, 0.15, "committee"), control.within(0.3):
            teacher = Teacher(bench, try_portfolio(bench, np.inf))
        with control.stage(0.15, 0.9), control.within(0.85):
            _search(trail, teacher)
    trials = list(trail.remarks)
    entries = [replace(entry_for(trial), remark=remark) for trial, remark in trail.remarks.items()]
    place, reason = rule.choose(trials, entries)
    if not smallest and rule.criterion == "cv":
        place, reason = trials.index(trail.best), f"it validated best within {int(most_weights):,} weights"
    chosen, entries[place] = trials[place], replace(entries[place], share=1.0)
    with control.stage(0.9, 1, "training on all rows"):
        final = chosen.bench.final_job(replace(chosen.candidate, restarts=_FINAL_RESTARTS), chosen.checkpoint + 1)
        (history,) = chosen.bench.run([final])
    node = chosen.node(history.checkpoints[-1].weights) if history and not history.cut_short else chosen.fold_node(0)
    return Outcome(chosen.bench, node, chosen.predictions, entries, _notes(chosen, entries, reason), leader=chosen)


def _try_grid(trail: _Trail, bench: Workbench, sizes: tuple[Hidden, ...]) -> None:
    for hidden in sizes:
        if not trail.fits(bench, hidden):
            candidate = families.small(bench, hidden)
            raise InputError(
                f"A {candidate.architecture} network has {candidate.n_weights:,} weights, and max_weights is "
                f"{int(trail.most_weights):,}. Raise that limit, or leave this size out."
            )
    for hidden in sizes:
        trail.attempt(bench, hidden, "from your grid")


def _search(trail: _Trail, teacher: Teacher) -> None:
    ranking = teacher.ranking()

    def on_first(count: int) -> tuple[Workbench, str]:
        used = "" if count == ranking.size else f", on the {counted(count, 'input')} that the committee leans on most"
        return teacher.bench_for(ranking[:count]), used

    bench, used = on_first(room := _widest(trail, teacher, ranking, ()))
    trail.attempt(bench, (), f"no hidden layer{used}")
    # A hidden layer needs room for a few units, and more inputs than a quarter of the rows cannot be told from noise.
    fewer_inputs = min(max(_widest(trail, teacher, ranking, (4,)), 1), max(len(bench.data) // 4, 5))
    if len(bench.data) < 5 * ranking.size:  # a wide table
        fewer_inputs = min(fewer_inputs, 2 * teacher.useful_inputs + 2)
    if fewer_inputs < room and not bench.control.reason_to_stop():
        trail.attempt(bench, (1,), f"one unit{used}")
        bench, used = on_first(fewer_inputs)
        trail.attempt(bench, (), f"no hidden layer{used}")
    _size(trail, bench)
    best = trail.best
    if bench.control.reason_to_stop():
        return
    if (fewer := _drop_inputs(trail, teacher, ranking)).bench is not bench:
        shape = fewer.candidate.hidden
        if shape and not trail.fits(bench, _layers(math.ceil(shape[0] * _GROWTH), len(shape))):
            trail.grow(fewer.bench, fewer, "more units, in the room that the dropped inputs left")
    for pupil in dict.fromkeys((trail.best, trail.smallest_good)):
        if pupil.candidate.hidden and teacher.loss < (1 - _WORTHWHILE) * best.loss and teacher.can_teach:
            trail.record(Trial(pupil.bench, teacher.teach(pupil)), "distilled from the committee")


def _widest(trail: _Trail, teacher: Teacher, ranking: Indices, hidden: Hidden) -> int:
    """How many of the inputs fit, in order."""
    outputs = teacher.bench.targets.values.shape[1]
    units, rest = (hidden[0], (hidden[0] + 1) * outputs) if hidden else (outputs, 0)
    widths = np.bincount(teacher.bench.coder.robust.origins, minlength=len(teacher.bench.schema.columns))
    if (widths.sum() + 1) * units + rest <= trail.most_weights:
        return ranking.size
    widths = np.maximum(widths, 1)  # each column may add a principal component
    return int(((np.cumsum(widths[ranking]) + 1) * units + rest <= trail.most_weights).sum())


def _size(trail: _Trail, bench: Workbench) -> None:
    if not bench.coder.robust.width:
        return
    rules = size_rules(bench.coder.robust.width, bench.targets.values.shape[1])
    starts = []
    for units in sorted(set(rules.values())):
        names = ", ".join(rule for rule, count in rules.items() if count == units)
        starts.append(trail.attempt(bench, (units,), f"size rule: {names}"))
    if not any(starts):
        starts = [trail.attempt(bench, (1,), "the size rules give too many weights")]
    if not (tried := [trial for trial in starts if trial]):
        return
    single = trail.grow(bench, tried[-1], "more units")
    single = min((single, *tried), key=lambda trial: trial.loss)
    units = max(single.candidate.hidden[0], 3)
    for count in range(units, 2, -1):  # as many weights as the single layer has, or the fewest that make two layers
        if count == 3 or families.small(bench, _layers(count, 2)).n_weights <= single.candidate.n_weights:
            if double := trail.attempt(bench, _layers(count, 2), "a second layer, as more units had stopped helping"):
                trail.grow(bench, double, "more units in both layers")
            return


def _drop_inputs(trail: _Trail, teacher: Teacher, ranking: Indices) -> Trial:
    """Halve the way to the fewest inputs that do as well as all, dropping first those the committee needs least."""
    full = kept = trail.smallest_good
    ranking = ranking[: len(full.bench.schema.columns)]
    enough, too_few = ranking.size, 0
    count = min(max(teacher.useful_inputs, 1), enough - 1)
    while too_few < count < enough and not teacher.bench.control.reason_to_stop():
        names = listed((teacher.bench.schema.columns[place].name for place in ranking[count:]), 4)
        trial = trail.attempt(teacher.bench_for(ranking[:count]), full.candidate.hidden, f"without {names}")
        if trial and not _helps(full, trial) and trial.loss <= full.loss + full.standard_error + 1e-12:
            kept, enough = trial, count
        else:
            too_few = count
        count = (too_few + enough + 1) // 2 if enough - too_few > 2 else enough - 1
    return kept


def _notes(chosen: Trial, entries: list[Entry], reason: str) -> list[Note]:
    candidate = chosen.candidate
    shape = f"the {candidate.architecture} network" if candidate.hidden else "a linear model"
    notes = [Note(f"Chose {shape} of {counted(candidate.n_weights, 'weight')}, from {len(entries)} tried", reason)]
    if candidate.lessons:
        notes.append(Note("Distilled the committee into it", "that validated better than the rows alone"))
    return notes
