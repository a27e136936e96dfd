"""Running a series' model over a record. Like any prediction, it needs NumPy alone."""

import numpy as np

from netwright.arrays import Doubles, Flags
from netwright.model.model import Model, Prediction
from netwright.model.steps import Affine
from netwright.notes import Note
from netwright.series.fusing import fused
from netwright.series.records import Record, raw_inputs

_STATE_CELLS = 4_000_000  # kept at once, for forecasts
_LONG, _FEW_STRETCHES, _MOST_FUSED = 100, 8, 1_000


def forecasts(model: Model, record: Record, visible: Flags | None = None, horizon: int = 1) -> Prediction:
    """Each row's target from the inputs up to that row, and the measured targets up to `horizon` rows before it.

    Targets that are not `visible` count as not measured, and the model's own predictions stand in for them.
    """
    return _run(model, record, raw_inputs(model.schema, record)[0], visible, horizon)


def _run(model: Model, record: Record, raw: Doubles, visible: Flags | None, horizon: int) -> Prediction:
    y = record.y if visible is None else np.where(visible[:, None], record.y, np.nan)
    known = np.c_[raw, np.where(record.begins[:, None], np.nan, np.roll(y, 1, axis=0))]
    unknown, program = np.c_[raw, np.full(y.shape, np.nan)], model.program.only("prediction", "state")
    values, starts = np.empty(y.shape), np.flatnonzero(record.begins)
    lengths, state = record.ends[starts] - starts, np.zeros((starts.size, model.state))
    stepper = program
    if len(record) > _LONG * starts.size and starts.size <= _FEW_STRETCHES and _fuses_well(model):
        stepper = fused(program, known.shape[1], model.state)
    waiting: list[tuple[np.ndarray, Doubles]] = []
    for age in range(int(lengths.max())):  # all the stretches side by side
        going = lengths > age
        starts, lengths, rows = starts[going], lengths[going], starts[going] + age
        outputs = stepper.run(np.concatenate([known[rows], state[going]], axis=1))
        state = outputs["state"]
        if horizon == 1 or not age:
            values[rows] = outputs["prediction"]
        waiting += [(rows, state)] * (horizon > 1)
        if waiting and (len(waiting) * state.size > _STATE_CELLS or age == lengths.max() - 1):
            origins, ahead = (np.concatenate(own) for own in zip(*waiting, strict=True))
            for steps in range(1, horizon):
                within = origins + steps < record.ends[origins]
                origins, later = origins[within], program.run(np.c_[unknown[origins[within] + steps], ahead[within]])
                ahead, wanted = later["state"], record.begins[origins] | (steps == horizon - 1)
                values[origins[wanted] + steps] = later["prediction"][wanted]
            waiting = []
    flags = model.program.only("outside").run(known)
    return Prediction(model.target, {"prediction": values, **flags}, ())


def _fuses_well(model: Model) -> bool:
    units = sum(step.bias.size for step in model.program.steps if isinstance(step, Affine))
    return model.state + units + len(model.record["lags"]["inputs"]) < _MOST_FUSED


def as_used(model: Model, record: Record, history: int | None = None, horizon: int | None = None) -> Prediction:
    """In the table's own order. `history` is how many of each stretch's first targets may be seen.

    By default a model for a horizon sees all. One for free run simulates a stretch whose targets are all known from
    its first few; and goes on from the latest measurement in one where some are missing.
    `horizon` replaces the model's own.
    """
    facts, notes, has_target = model.record["series"], [*record.notes], ~np.isnan(record.y).all(axis=1)
    visible = np.ones(len(record), bool) if history is None else record.ages < history
    if history is None and not facts["horizon"]:
        complete = np.bincount(record.starts, np.isnan(record.y).any(axis=1))[record.starts] == 0
        visible, remedy = (
            ~complete | (record.ages < facts["history"]),
            "(--history, or history=, sets how many it sees)",
        )
        if not visible.all():
            reason = f"every target is given, and the model is for free run {remedy}"
            notes.append(Note(f"Simulated from the first {facts['history']} measured targets", reason))
        if (visible & has_target & (record.ages >= facts["history"])).any():
            notes.append(Note("Used each measured target for the rows after it", f"so this is no free run {remedy}"))
    seen = np.cumsum(has_target & visible)
    seen_before = np.r_[0, seen][record.starts]
    early = seen[np.minimum(record.starts + facts["history"], record.ends) - 1] - seen_before
    if (cold := np.flatnonzero(record.begins & (early == 0))).size:
        reason = "a series, or its part after a gap in the times, starts with no measured target and may be far off"
        notes.append(Note(f"Started from the targets' mean at {record.table.where(cold)}", reason, True))
    (raw, of_inputs), horizon = raw_inputs(model.schema, record), horizon or facts["horizon"] or 1
    found = _run(model, record, raw, visible, horizon)
    future = (seen == seen[record.ends - 1]) & ~(has_target & visible)
    if horizon > 1 and future.any():  # a true forecast may use all that is known
        found.values[future] = _run(model, record, raw, visible, 1).values[future]
    outputs = {name: record.as_given(own) for name, own in found.outputs.items()}
    return Prediction(model.target, outputs, (*of_inputs, *notes, *_wild_notes(model, record, raw, visible)))


def _wild_notes(model: Model, record: Record, raw: Doubles, visible: Flags) -> list[Note]:
    """The flag marks only the row after such a target, though the state carries it much further."""
    flag = model.program.only("outside")
    halfway = (record.y + model.record["series"]["means"]) / 2
    with_it, without = (flag.run(np.c_[raw, y])["outside"].ravel() for y in (halfway, np.nan * halfway))
    if not (rows := np.flatnonzero(visible & (with_it > without))).size:
        return []
    reason = "the predictions after it may be far off. If it is a fault or a code, empty the cell"
    return [Note(f"The measured target in {record.table.where(rows)} is far beyond those of training", reason, True)]
