"""Automatic design: families of networks trained on shared folds, and blended on their out-of-fold predictions."""

from dataclasses import dataclass

import numpy as np
from joblib import Parallel, delayed
from scipy.optimize import nnls

from netwright.control import Control
from netwright.design.networks import architecture_for, coded, engine_rows, network_node
from netwright.design.splits import Split, folds
from netwright.engine.network import Architecture, Rows
from netwright.engine.ready import load_kernels
from netwright.model.model import Model
from netwright.model.program import Node, Program, evaluate
from netwright.model.steps import Combine
from netwright.notes import Note
from netwright.prepare.inputs import InputCoder, mean_and_deviation
from netwright.prepare.targets import code_targets
from netwright.tables.dataset import Dataset, check_learnable, rare_class_notes
from netwright.tables.schema import learn_schema
from netwright.train.adam import Adam
from netwright.train.levenberg import LevenbergMarquardt
from netwright.train.loop import Run, Trainer, train


@dataclass(frozen=True)
class Family:
    architecture: Architecture
    trainer: Trainer
    max_epochs: int
    patience: int


def design_committee(data: Dataset, n_jobs: int, rng: np.random.Generator, control: Control) -> Model:
    check_learnable(data)
    schema, notes = learn_schema(data.table)
    notes += rare_class_notes(data)
    raw = schema.encode(data.table)
    inputs, targets = InputCoder(schema, raw).robust, code_targets(data)
    rows, splits = engine_rows(coded(inputs, raw), targets.values, data.weights), folds(data, 5, rng)
    width, outputs, batch = inputs.width, targets.values.shape[1], 32 if len(data) < 4_000 else 128
    epochs = int(np.clip(4_000 * batch // len(data), 40, 200))
    wide = architecture_for(inputs, (64 if len(data) < 4_000 else 128,) * 3, "silu", targets)
    families = [Family(wide, Adam(batch, weight_decay=0.02), epochs, epochs)]
    units = int(min(320, len(data) / 2) // (width + 1 + outputs))
    for hidden in [(), (units,)] if units else [()]:
        small = architecture_for(inputs, hidden, "tanh", targets)
        if small.n_weights**2 * (len(data) * outputs + small.n_weights) < 2e9:
            families.append(Family(small, LevenbergMarquardt(True, inputs.origins if hidden else None), 150, 30))
    load_kernels()
    jobs = [(family, split) for family in families for split in splits]
    tasks = (delayed(_train)(*job, rows, seed, control) for job, seed in zip(jobs, rng.spawn(len(jobs)), strict=True))
    members, held_out = [], np.zeros((len(families), len(data), len(data.target.classes or data.target.names)))
    for done, run in enumerate(Parallel(n_jobs, prefer="threads", return_as="generator")(tasks)):
        members.append(network_node(inputs, run.architecture, run.weights).then(*targets.decoding))
        held = jobs[done][1].held_out
        held_out[done // len(splits), held] = evaluate(members[-1], raw[held])
        control.report((done + 1) / len(jobs), f"trained {done + 1} of {len(jobs)} networks")
    truth = data.y if data.target.classes is None else np.eye(len(data.target.classes))[data.y]
    spread = np.array([mean_and_deviation(column)[1] or 1 for column in data.y.T]) if data.target.classes is None else 1
    errors = ((held_out - truth) / spread * np.sqrt(data.weights)[:, None]).reshape(len(families), -1)
    shares = nnls(np.vstack([errors.T, np.ones(len(families))]), np.r_[np.zeros(errors.shape[1]), 1])[0]
    weights = np.repeat(shares / shares.sum() / len(splits), len(splits))
    kept = np.flatnonzero(weights)
    prediction = Node(Combine(weights[kept]), tuple(members[k] for k in kept))
    if stop := control.reason_to_stop():
        notes.append(Note("Kept the best networks so far", stop.value, True))
    return Model(schema, data.target, Program.of({"prediction": prediction}), (*data.notes, *notes))


def _train(family: Family, split: Split, rows: Rows, rng: np.random.Generator, control: Control) -> Run:
    return train(
        family.trainer,
        family.architecture,
        family.architecture.initial_weights(rng, output_spread=0.1),
        rows.only(split.training),
        rows.only(split.held_out),
        max_epochs=family.max_epochs,
        patience=family.patience,
        rng=rng,
        control=control,
    )
