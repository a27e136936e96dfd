"""One network as a model, before any training: the preparation, the first weights, and the way back to real units."""

from dataclasses import replace

import numpy as np

from netwright.control import Control
from netwright.design.choices import MAX_WEIGHTS, NetworkChoices
from netwright.design.networks import architecture_for, coded, network_node
from netwright.design.preparing import Prepared
from netwright.errors import InputError
from netwright.model.model import Model
from netwright.model.program import Node, Program, joined
from netwright.model.steps import Affine, Function, Outside, scale
from netwright.notes import Note
from netwright.prepare.inputs import InputCoder
from netwright.prepare.ranges import outside_node
from netwright.prepare.recipe import Recipe
from netwright.prepare.targets import TargetCoding, code_targets, target_notes
from netwright.train.starts import drawn_weights, given_weights


def untrained_model(
    ready: Prepared, choices: NetworkChoices, recipe: Recipe, rng: np.random.Generator, control: Control
) -> tuple[Model, TargetCoding]:
    data, schema, raw = ready.data, ready.schema, ready.raw
    every = raw if data.unlabelled is None else np.vstack([raw, schema.encode(data.unlabelled)])
    if choices.pretraining and choices.pretraining.visible == "binary":
        recipe = replace(recipe, scalings=dict.fromkeys(schema.names, "minmax") | dict(recipe.scalings))
    coder, targets = (
        InputCoder(schema, every, recipe),
        code_targets(data, recipe, choices.output_activation, choices.loss),
    )
    inputs = coder.standard
    architecture = architecture_for(inputs, choices.hidden, "tanh", targets)
    architecture = replace(architecture, activations=(*choices.activations, targets.activation), bend=choices.bend)
    if architecture.n_weights > MAX_WEIGHTS:
        raise InputError(
            f"A {architecture} network has {architecture.n_weights:,} weights, and the limit is {MAX_WEIGHTS:,}. "
            "Use fewer units."
        )
    notes = [*data.notes, *ready.notes, *coder.notes, *target_notes(data, targets)]
    if not choices.has_own_weights:
        ranged = coded(inputs, raw) if choices.start == "nguyen_widrow" else np.empty((0, 0), np.float32)
        weights = drawn_weights(choices.start, architecture, ranged, rng)
    else:
        weights = given_weights(choices.start, architecture)
    network = {"activations": list(architecture.activations), "loss": architecture.loss, "bend": architecture.bend}
    record = ready.record | {"network": network | {"origins": inputs.origins.tolist(), "numbers": coder.numbers.size}}
    record["input_names"] = coder.standard_names
    if choices.pretraining:
        with control.stage(0, 0, "pre-training"), control.within(0.5):
            curves = choices.pretraining.pretrain(architecture, weights, coded(inputs, every), rng, control)
        record["pretraining_curves"] = curves
        notes.append(Note(f"Pre-trained on {len(every):,} rows", f"{len(every) - len(raw):,} of them have no target"))
    prediction = targets.decoded(network_node(inputs, architecture, weights))
    program = Program.of({"prediction": prediction, "outside": outside_node(schema, raw, coder)})
    encoding = Program.of({"targets": targets.encoding})
    return Model(schema, data.target, program, None, tuple(notes), record, encoding=encoding), targets


def undecided_node(probabilities: Node, count: int, low: float, high: float) -> Node:
    """1 unless some class reaches `high` and none lies between the thresholds. Of two classes, the second decides."""
    own = probabilities.then(scale(np.arange(count == 2, count)))
    width, middle = count - (count == 2), (low + high) / 2
    both_ways = np.hstack([np.eye(width), -np.eye(width)])
    distances = Affine(both_ways, -middle * both_ways.sum(axis=0)), Function("relu")
    parts = [own.then(*distances, Affine(np.abs(both_ways).T, np.zeros(width)))]
    least = [(high - low) / 2] * width
    if count > 2:
        parts.append(own.then(Outside(np.zeros(width), np.full(width, np.nextafter(high, 0)))))
        least.append(1)
    return joined(*parts).then(Outside(np.array(least), np.full(len(least), np.inf)))
