"""The design of a series' model: lags, a trial of each recipe on later rows, and a committee of those that did best."""

from typing import Any

import numpy as np

from netwright.arrays import Doubles
from netwright.control import Control
from netwright.errors import InputError, counted, listed
from netwright.model.model import Model
from netwright.notes import Note
from netwright.series.lags import Lags, are_rare, choose_lags, linear_weights
from netwright.series.recipes import Member, Recipe, Team, Wishes, teams_for
from netwright.series.records import Record
from netwright.series.signals import Signals, sensor_limits
from netwright.series.stepping import Coder, stepping_program
from netwright.series.trials import seats, trained_members, trial_errors
from netwright.tables.dataset import Target
from netwright.threads import one_blas_thread

FEWEST_TARGETS, HISTORY = 20, 8
_SETTLING = 40  # steps of history where targets are rare, and so the state must settle by the inputs alone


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
        history = _history(record, teams_for(found, len(record), wishes, len(record)), wishes)
        teams = teams_for(found, len(record), wishes, history)
        signals = Signals(record, u, y, history, wishes.horizon)
        with control.stage(0, 0.5, "trials"), control.within(0.5):
            errors = trial_errors(signals, teams, wishes.n_jobs, rng, control)
            cut_short = control.reason_to_stop()
        counts = seats(signals, errors, wishes.networks, rng)
        arx = Member(Recipe("ARX", found), linear_weights(u, y, record.starts, found).ravel())
        with control.stage(0.5, 1, "training on all rows"):
            members = trained_members(signals, counts, wishes.n_jobs, rng, control)
    notes = [*coder.notes, *_lag_notes(found, coder.names, record)]
    if stop := cut_short or control.reason_to_stop():
        notes.append(
            Note(f"Tried {len(errors)} of {len(teams)} candidates, and may lack some networks", stop.value, True)
        )
    notes += _limit_notes(target, record)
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
        "leaderboard": [_entry(team, np.concatenate(own), members, coder) for team, own in errors.items()],
    }

    def model(own: dict[Member, float], limits: Doubles) -> Model:
        program, state = stepping_program(coder, own, signals.reach, limits)
        return Model(coder.schema, target, program, None, tuple(notes), details | {"series": facts}, state=state)

    limits = sensor_limits(y)
    return model(members, limits), model({arx: 1.0}, np.full_like(limits, np.inf) * [[-1], [1]])


def _history(record: Record, teams: list[Team], wishes: Wishes) -> int:
    """Free run starts from a few measured steps, and a forecast from as many as any recipe reads."""
    wanted = max(
        _SETTLING if are_rare(record.y) else HISTORY,
        wishes.target_lags or 0,
        *(own.lags.targets for team in teams for own in team.recipes if wishes.horizon),
    )
    room = int(np.quantile(record.ends - record.starts, 0.75)) // 3
    if room < max(wishes.target_lags or 0, 1) or (wishes.horizon or 0) > len(record) / 4:
        raise InputError(
            f"Unbroken stretches of about {counted(3 * room, 'row')} are too short for what is asked. Check the "
            "time and group columns, lower the horizon or the lags, or resample to even times."
        )
    return min(wanted, room)


def _entry(team: Team, errors: Doubles, members: dict[Member, float], coder: Coder) -> dict[str, Any]:
    unit = float(coder.spreads[0]) if coder.spreads.size == 1 else 1.0
    return {
        "candidate": team.name,
        "target_lags": max(own.lags.targets for own in team.recipes),
        "input_terms": max(len(own.lags.terms) for own in team.recipes),
        "units": team.recipes[0].units,
        "validation_error": unit * float(np.sqrt(np.sum(errors**2) / max(int(np.count_nonzero(errors)), 1))),
        "share": sum(say for member, say in members.items() if member.recipe in team.recipes),
    }


def _limit_notes(target: Target, record: Record) -> list[Note]:
    return [
        Note(f"Kept {name!r} at or {side} {limit:g}", "it often stays at that limit, as a saturated sensor does")
        for name, own in zip(target.names, sensor_limits(record.y).T, strict=True)
        for side, limit in zip(("above", "below"), own, strict=True)
        if np.isfinite(limit)
    ]


def _lag_notes(lags: Lags, names: list[str], record: Record) -> list[Note]:
    def span(first: int, last: int) -> str:
        return f"lag {first}" if first == last else f"lags {first} to {last}"

    parts = [f"{span(*own)} of {listed([name])}" for name, own in zip(names, lags.inputs, strict=True) if own][:8]
    parts += [f"{span(1, lags.targets)} of the target"] if lags.targets else []
    notes = [Note(f"Found {'; '.join(parts) or 'no lag that matters'}", "a linear model has the best BIC with that")]
    after_gaps = np.flatnonzero(record.begins & (record.progress > 0))
    if gaps := after_gaps.size:
        is_short = bool(np.median(record.ends - record.starts) < 3 * HISTORY)
        remedy = ". That leaves short stretches: if the rows follow on, as working days do, ignore the time column"
        notes.append(
            Note(
                f"Cut the series at {counted(gaps, 'gap')} in the times",
                f"no window may cross one, as before {record.table.where(after_gaps)}" + remedy * is_short,
                is_short,
            )
        )
    return notes
