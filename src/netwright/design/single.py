"""Training one network, with every choice the user's and a sound default for each that is left open.

A fresh fit, a warm start and a part of a stream are one and the same: a model comes in, and goes out with new weights.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from netwright.arrays import Singles
from netwright.control import Control, Stop
from netwright.design.choices import BY_BATCHES, NetworkChoices, trainer_for, trainer_name
from netwright.design.lessons import Lessons
from netwright.design.preparing import prepared, rows_that_count
from netwright.design.untrained import undecided_node, untrained_model
from netwright.engine.network import Architecture
from netwright.engine.ready import load_kernels
from netwright.errors import InputError, counted
from netwright.model.layers import layers_of, with_layers
from netwright.model.model import UNDECIDED, Model
from netwright.model.program import Program, evaluate
from netwright.notes import Note, warn_of
from netwright.prepare.inputs import InputCoder
from netwright.prepare.ranges import widened
from netwright.prepare.recipe import Recipe
from netwright.tables.dataset import Dataset, check_learnable
from netwright.tables.schema import learn_schema
from netwright.threads import one_blas_thread
from netwright.train.descent import Descent, Memory
from netwright.train.loop import Epoch, train
from netwright.train.starts import given_weights
from netwright.train.stopping import Rules, Watch

_FEWEST_TO_SCALE = 10  # rows at the start of a stream


def fit_network(
    data: Dataset,
    choices: NetworkChoices,
    recipe: Recipe,
    rng: np.random.Generator,
    control: Control,
    memory: Memory | None = None,
) -> Model:
    """`memory` makes it the first part of a stream."""
    own_weights, splitting = choices.has_own_weights, rng.spawn(1)[0]
    if not (memory or own_weights) or not data.table.names or (data.target.classes and len(data.target.classes) < 2):
        check_learnable(data)
    if memory or choices.redraw or data.unlabelled is not None or (own_weights and _needs_every_column(data, choices)):
        recipe = replace(recipe, keep_constant=True)
    if len(data) < (_FEWEST_TO_SCALE if memory else 2):
        data, recipe = _unscaled(data, recipe)
    if data.unlabelled is not None and not choices.pretraining:
        raise InputError("unlabelled rows have no effect without pretraining. Leave them out, or set that.")
    load_kernels()
    with one_blas_thread():
        ready = prepared(data, recipe, 1, rng, control)
        model, targets = untrained_model(ready, choices, recipe, rng, control)
        model = _trained(
            Lessons(model, ready.data, ready.raw, choices, recipe.balance, splitting), rng, control, memory
        )
        outputs = model.program.nodes()
        if targets.transforms:
            predictions = evaluate(outputs["prediction"], ready.raw)
            correction = targets.transforms.correction(predictions, ready.data.y, ready.data.weights)
            outputs["prediction"] = outputs["prediction"].then(*correction)
    return _with_answers(replace(model, program=Program.of(outputs)), choices)


def resume_network(
    model: Model,
    data: Dataset,
    choices: NetworkChoices,
    recipe: Recipe,
    rng: np.random.Generator,
    control: Control,
    memory: Memory | None = None,
) -> Model:
    """Train a model further, on data with its own targets. Its preparation stays as it was learned."""
    if model.encoding is None:
        raise InputError("This model was saved before warm starts existed. Pass its layers_ as initial_weights.")
    architecture = _architecture(model)
    asked = choices.hidden, choices.activations, choices.output_activation, choices.loss
    has = architecture.sizes[1:-1], architecture.activations[:-1], architecture.activations[-1], architecture.loss
    if any(wanted not in (None, found) for wanted, found in zip(asked, has, strict=True)):
        raise InputError("hidden, the activations and the loss cannot change while training goes on. Fit afresh.")
    if data.unlabelled is not None:
        raise InputError("unlabelled rows are for pretraining, which a warm start does not repeat. Leave them out.")
    load_kernels()
    notes = [note for note in model.notes if not note.decision.startswith(("Stopped", "Chose the trainer"))]
    splitting, data = rng.spawn(1)[0], rows_that_count(data, recipe, notes)  # the same rows get the same split again
    raw, surprises = model.schema.read(data.table)
    warn_of([*data.notes, *surprises], 5)
    model = replace(model, program=widened(model.program, model.schema, raw), notes=tuple(dict.fromkeys(notes)))
    with one_blas_thread():
        lessons = Lessons(model, data, raw, choices, recipe.balance, splitting)
        return _with_answers(_trained(lessons, rng, control, memory, resumed=True), choices)


def _needs_every_column(data: Dataset, choices: NetworkChoices) -> bool:
    """Unless the user's first layer fits the inputs without the constant columns, as a fitted model's does."""
    schema, _ = learn_schema(data.table)
    width = InputCoder(schema, schema.encode(data.table)).standard.width
    try:
        return len(choices.start[0][0]) != width
    except TypeError, LookupError:
        return False


def _unscaled(data: Dataset, recipe: Recipe) -> tuple[Dataset, Recipe]:
    inputs, targets = (dict.fromkeys(names, "none") for names in (data.table.names, data.target.names))
    unscaled = replace(
        recipe, scalings=inputs | dict(recipe.scalings), target_scalings=targets | dict(recipe.target_scalings)
    )
    note = Note(
        "Left the numbers unscaled", "so few rows cannot show their range. Give more, or scale them yourself", True
    )
    return replace(data, notes=(*data.notes, *[note] * (not recipe.scalings))), unscaled


def _architecture(model: Model) -> Architecture:
    layers, network = layers_of(model), model.record["network"]
    sizes = (len(layers[0].weights), *(layer.bias.size for layer in layers))
    return Architecture(sizes, tuple(network["activations"]), network["loss"], bend=float(network["bend"]))


def _with_weights(model: Model, architecture: Architecture, weights: Singles) -> Model:
    return with_layers(model, [(own[:-1], own[-1]) for own in architecture.matrices(weights.astype(np.float64))])


def _with_answers(model: Model, choices: NetworkChoices) -> Model:
    if not choices.undecided and "undecided" not in model.program.outputs:
        return model
    outputs = model.program.only("prediction", "outside").nodes()
    if choices.undecided:
        if UNDECIDED in (model.target.classes or ()):
            raise InputError(f"A class is itself named {UNDECIDED!r}. Rename it, or leave out the thresholds.")
        outputs["undecided"] = undecided_node(
            outputs["prediction"], len(model.target.classes or ()), *choices.undecided
        )
    return replace(model, program=Program.of(outputs))


def _trained(
    lessons: Lessons, rng: np.random.Generator, control: Control, memory: Memory | None, resumed: bool = False
) -> Model:
    model, data, choices = lessons.model, lessons.data, lessons.choices
    architecture, notes = _architecture(model), list[Note]()
    weights = given_weights([(layer.weights, layer.bias) for layer in layers_of(model)], architecture)
    name = trainer_name(choices, architecture, len(data), notes)
    training, validation = lessons.split(notes)
    origins = np.array(model.record["network"]["origins"], np.int64)
    trainer, max_epochs, patience = trainer_for(name, choices, architecture, training.chosen.size, origins)
    watch = None
    if choices.rules != Rules():
        rows, decay = training.chosen, 0.0 if name == "adam" else choices.options.get("weight_decay", 0.0)

        def errors() -> tuple[float, float]:
            return lessons.errors(_with_weights(model, architecture, weights), rows)

        watch = Watch(choices.rules, architecture, weights, training, decay, errors)
    if isinstance(trainer, Descent):
        trainer = replace(
            trainer, vary=lessons.augmenter.varied if lessons.augmenter else None, memory=memory or Memory()
        )
    if lessons.augmenter and name not in BY_BATCHES:
        training = lessons.augmenter.with_copies(training)

    def on_epoch(number: int, epoch: Epoch, validation_loss: float | None) -> Stop | None:
        if control.onlooker:
            control.onlooker.epoch("your network", number, epoch.loss, validation_loss)
        if control.progress:
            validated = "" if validation_loss is None else f", validation {validation_loss:.4g}"
            control.report(number / max_epochs, f"epoch {number}: training loss {epoch.loss:.4g}{validated}")
        if not epoch.loss and "sign" in architecture.activations:
            return Stop.CONVERGED
        return watch(number, epoch.loss, validation_loss) if watch else None

    limits: dict[str, Any] = {"max_epochs": max_epochs, "patience": patience, "start_counts": resumed}
    run = train(
        trainer, architecture, weights, training, validation, **limits, rng=rng, control=control, on_epoch=on_epoch
    )
    epochs = len(run.training_curve)
    earlier = f", and kept epoch {run.best_epoch}, which validated best" * (run.best_epoch < epochs)
    notes.append(
        Note(f"Stopped after {counted(epochs, 'epoch')}{earlier}", run.stop.value, run.stop is Stop.INTERRUPTED)
    )
    record = {
        "trainer": name,
        "n_epochs": epochs,
        "best_epoch": run.best_epoch,
        "stop_reason": run.stop.name.lower(),
        "loss_curve": run.training_curve,
        "validation_loss_curve": run.validation_curve,
        "effective_parameters": run.effective_parameters,
    }
    model = _with_weights(model, architecture, run.weights)
    return replace(model, notes=(*model.notes, *notes), record=model.record | record)
