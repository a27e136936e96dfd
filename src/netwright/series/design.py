"""The design of a series' model: lags, a trial of each recipe on later rows, and a committee of those that did best."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
from joblib import delayed

from netwright.arrays import Doubles
from netwright.control import Control
from netwright.design.workers import in_parallel
from netwright.engine.blas import one_blas_thread
from netwright.errors import DivergedError, InputError, counted, listed
from netwright.model.model import Model
from netwright.notes import Note
from netwright.series.lags import Lags, are_rare, choose_lags, linear_weights
from netwright.series.members import Member, Recipe, Signals, Wishes, recipes_for, sensor_limits
from netwright.series.records import Record
from netwright.series.stepping import Coder, stepping_program
from netwright.tables.dataset import Target
from netwright.train.through_time import train_through_time

FEWEST_TARGETS, HISTORY = 20, 8
_SETTLING = 40  # steps of history where targets are rare, and so the state must settle by the inputs alone

# Each trains on the share of the record before it. One that has little to train on misjudges networks, and counts less.
_FOLDS = {(0.55, 0.7): 0.4, (0.7, 0.85): 1.0, (0.85, 1.0): 1.0}
_CLEARLY_BETTER = 0.8  # of the ARX model's squared error
_NETWORKS, _SEEDS, _DRAWS, _BLOCKS = 16, 2, 200, 4


def design_series(
    record: Record, target: Target, wishes: Wishes, rng: np.random.Generator, control: Control
) -> tuple[Model, Model]:
    """The model, and a linear ARX model to compare it with."""
    if (known := int((~np.isnan(record.y)).sum(axis=0).min())) < FEWEST_TARGETS:
        raise InputError(
            f"A series needs {FEWEST_TARGETS} measured values of each target, and has {known}. Give more rows."
        )
    coder = Coder.of(record)
    u, y = coder.coded(record)
    with one_blas_thread():
        found = choose_lags(u, y, record.starts)
        recipes = recipes_for(found, len(record), wishes)
        history = _history(record, recipes, wishes)
        recipes = list(
            dict.fromkeys(
                replace(own, lags=replace(own.lags, targets=min(own.lags.targets, history))) if own.schedule else own
                for own in recipes
            )
        )
        signals = Signals(record, u, y, history, wishes.horizon)
        with control.stage(0, 0.65, "trials"), control.within(0.6):
            errors = _trials(
                signals, [own for own in recipes if own.lags.targets <= history], wishes.n_jobs, rng, control
            )
            cut_short = control.reason_to_stop()
        counts = _committee(errors, wishes.networks or _NETWORKS, rng)
        arx = Member(Recipe("ARX", found), linear_weights(u, y, record.starts, found).ravel())
        with control.stage(0.65, 1, "training on all rows"):
            members = _members(signals, counts, wishes.n_jobs, rng, control)
    notes = [*coder.notes, *_lag_notes(found, coder.names, record)]
    if stop := cut_short or control.reason_to_stop():
        notes.append(
            Note(f"Tried {len(errors)} of {len(recipes)} candidates, and may lack some networks", stop.value, True)
        )
    limits = sensor_limits(y)
    if held := [name for name, own in zip(target.names, limits.T, strict=True) if np.isfinite(own).any()]:
        notes.append(
            Note(f"Kept {listed(held)} within its limit", "it often stays at that, as a saturated sensor does")
        )
    if not members:
        members = {arx: 1.0}
        notes.append(Note("Kept the linear ARX model", "no network was trained to the end", True))
    families = dict.fromkeys(member.recipe.family for member in members)
    says = {family: sum(say for own, say in members.items() if own.recipe.family == family) for family in families}
    use = f"{counted(wishes.horizon, 'step')} ahead" if wishes.horizon else "in free run"
    parts = "; ".join(f"{say:.0%} {family}" for family, say in says.items())
    notes.append(Note(f"Chose {parts}, in {counted(len(members), 'model')}", f"that did best on later rows, {use}"))
    facts = {"horizon": wishes.horizon, "history": history, "step": record.step, "means": coder.centres.tolist()}
    details = {
        "lags": {
            "target": found.targets,
            "inputs": {name: own and list(own) for name, own in zip(coder.names, found.inputs, strict=True)},
        },
        "leaderboard": [_entry(recipe, np.concatenate(own), members, coder) for recipe, own in errors.items()],
    }

    def model(own: dict[Member, float], limits: Doubles) -> Model:
        program, state = stepping_program(coder, own, signals.reach, limits)
        return Model(coder.schema, target, program, None, tuple(notes), details | {"series": facts}, state=state)

    return model(members, limits), model({arx: 1.0}, np.full_like(limits, np.inf) * [[-1], [1]])


def _history(record: Record, recipes: list[Recipe], wishes: Wishes) -> int:
    """Free run starts from a few measured steps, and a forecast from as many as any recipe reads."""
    wanted = max(
        _SETTLING if are_rare(record.y) else HISTORY,
        wishes.target_lags or 0,
        *(own.lags.targets for own in recipes if wishes.horizon),
    )
    room = int(np.quantile(record.ends - record.starts, 0.75)) // 3
    if room < max(wishes.target_lags or 0, 1) or (wishes.horizon or 0) > len(record) / 4:
        raise InputError(
            f"Unbroken stretches of about {counted(3 * room, 'row')} are too short for what is asked. Check the "
            "time and group columns, lower the horizon or the lags, or resample to even times."
        )
    return min(wanted, room)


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


def _trials(
    signals: Signals, recipes: list[Recipe], n_jobs: int, rng: np.random.Generator, control: Control
) -> dict[Recipe, list[Doubles]]:
    """For each recipe that was finished, the errors on the folds of a small average of its networks."""

    def trial(recipe: Recipe, seed: np.random.Generator) -> list[Doubles] | None:
        folds = []
        for since, until in _FOLDS:
            members = [_trained(signals, recipe, since, seed, control) for _ in range(_SEEDS if recipe.units else 1)]
            if None in members:
                return None
            folds.append(np.mean([_errors(signals, own, since, until) for own in members if own], axis=0))
        return folds if np.isfinite(every := np.concatenate(folds)).all() and every.size else None

    tasks = [delayed(trial)(recipe, seed) for recipe, seed in zip(recipes, rng.spawn(len(recipes)), strict=True)]
    found = zip(recipes, in_parallel(tasks, n_jobs, control), strict=True)
    return {recipe: errors for recipe, errors in found if errors}


def _committee(errors: dict[Recipe, list[Doubles]], size: int, rng: np.random.Generator) -> Counter[Recipe]:
    """Greedy averages, each on a resample of the blocks of time. One short record would otherwise choose by luck.

    A resample votes for the ARX model, which extrapolates most safely, unless its average is clearly better.
    """
    if not errors:
        return Counter()
    products, votes = [], np.zeros(len(errors))
    for fold, weight in enumerate(_FOLDS.values()):
        own = np.array([each[fold] for each in errors.values()])
        usual = float(np.median(np.square(own).sum(axis=1))) + 1e-300
        products += [weight / usual * block @ block.T for block in np.array_split(own, _BLOCKS, axis=1)]
    linear = np.array([recipe.schedule is None for recipe in errors])
    for _ in range(_DRAWS):
        gram, chosen = np.tensordot(rng.standard_exponential(len(products)), products, 1), np.zeros(len(errors))
        for _ in range(min(size, 4)):
            chosen[np.argmin(2 * gram @ chosen + np.diag(gram))] += 1
        chosen /= chosen.sum()
        votes += (
            linear if linear.any() and chosen @ gram @ chosen > _CLEARLY_BETTER * linear @ gram @ linear else chosen
        )
    counts = np.zeros(len(errors), np.int64)
    for _ in range(size):  # seats, by Sainte-Laguë's rule
        counts[np.argmax(votes / (2 * counts + 1))] += 1
    return Counter({recipe: int(count) for recipe, count in zip(errors, counts, strict=True) if count})


def _members(
    signals: Signals, counts: Counter[Recipe], n_jobs: int, rng: np.random.Generator, control: Control
) -> dict[Member, float]:
    """Each the better of two starts over the whole record: short windows do not show a network that gets stuck."""

    def member(recipe: Recipe, seed: np.random.Generator) -> Member | None:
        starts = (_trained(signals, recipe, 1.0, seed, control) for _ in range(2 if recipe.units else 1))
        return min(
            filter(None, starts), key=lambda own: float(np.square(_errors(signals, own, 0, 1)).sum()), default=None
        )

    jobs = [recipe for recipe, count in counts.items() for _ in range(count if recipe.units else 1)]
    tasks = [delayed(member)(recipe, seed) for recipe, seed in zip(jobs, rng.spawn(len(jobs)), strict=True)]
    says = {own: 1 if own.recipe.units else counts[own.recipe] for own in in_parallel(tasks, n_jobs, control) if own}
    return {own: say / sum(says.values()) for own, say in says.items()}


def _entry(recipe: Recipe, errors: Doubles, members: dict[Member, float], coder: Coder) -> dict[str, Any]:
    unit = float(coder.spreads[0]) if coder.spreads.size == 1 else 1.0
    return {
        "candidate": recipe.family + f", {recipe.regime}" * bool(recipe.units),
        "target_lags": recipe.lags.targets,
        "input_terms": len(recipe.lags.terms),
        "units": recipe.units,
        "validation_error": unit * float(np.sqrt(np.sum(errors**2) / max(int(np.count_nonzero(errors)), 1))),
        "share": sum(say for member, say in members.items() if member.recipe == recipe),
    }


def _lag_notes(lags: Lags, names: list[str], record: Record) -> list[Note]:
    def span(first: int, last: int) -> str:
        return f"lag {first}" if first == last else f"lags {first} to {last}"

    parts = [f"{span(*own)} of {listed([name])}" for name, own in zip(names, lags.inputs, strict=True) if own][:8]
    parts += [f"{span(1, lags.targets)} of the target"] if lags.targets else []
    notes = [Note(f"Found {'; '.join(parts) or 'no lag that matters'}", "a linear model has the best BIC with that")]
    if gaps := int(record.begins.sum()) - (int(record.groups.max()) + 1):
        is_short = bool(np.median(record.ends - record.starts) < 3 * HISTORY)
        remedy = ". That leaves short stretches: if the rows follow on, as working days do, ignore the time column"
        notes.append(
            Note(
                f"Cut the series at {counted(gaps, 'gap')} in the times",
                "no window may cross one" + remedy * is_short,
                is_short,
            )
        )
    return notes
