"""Training one network, with every choice the user's and a sound default for each that is left open.

A fresh fit, a warm start and a part of a stream are one and the same: a model comes in, and goes out with new weights.
"""

from dataclasses import replace

import numpy as np

from netwright.arrays import Doubles, Singles
from netwright.control import Control, Stop
from netwright.design.choices import BY_BATCHES, NetworkChoices, trainer_for, trainer_name
from netwright.design.lessons import Lessons
from netwright.design.preparing import prepared
from netwright.design.untrained import undecided_node, untrained_model
from netwright.engine.blas import one_blas_thread
from netwright.engine.network import Architecture
from netwright.engine.ready import load_kernels
from netwright.errors import InputError, counted
from netwright.model.layers import layers_of, with_layers
from netwright.model.model import Model
from netwright.model.program import Program, evaluate
from netwright.notes import Note
from netwright.prepare.balance import with_balanced_weights
from netwright.prepare.ranges import widened
from netwright.prepare.recipe import Recipe
from netwright.tables.dataset import Dataset, check_learnable
from netwright.train.descent import Descent, Memory
from netwright.train.loop import Epoch, train
from netwright.train.starts import given_weights
from netwright.train.stopping import Rules, Watch


def fit_network(
    data: Dataset,
    choices: NetworkChoices,
    recipe: Recipe,
    rng: np.random.Generator,
    control: Control,
    memory: Memory | None = None,
) -> Model:
    """`memory` makes it the first part of a stream."""
    own_weights = not (choices.start is None or isinstance(choices.start, str))
    if memory or own_weights or choices.redraw or data.unlabelled is not None:  # each counts on every column
        recipe = replace(recipe, keep_constant=True)
    if not (memory or own_weights) or not data.table.names:
        check_learnable(data)
    if data.unlabelled is not None and not choices.pretraining:
        raise InputError("unlabelled rows have no effect without pretraining. Leave them out, or set that.")
    load_kernels()
    with one_blas_thread():
        ready = prepared(data, recipe, 1, rng, control)
        model, targets = untrained_model(ready, choices, recipe, rng, control)
        model = _trained(model, ready.data, ready.raw, choices, recipe, rng, control, memory)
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
    load_kernels()
    raw, notes = model.schema.read(data.table)
    model = replace(model, program=widened(model.program, model.schema, raw), notes=(*data.notes, *notes))
    data = with_balanced_weights(data) if recipe.balance else data
    with one_blas_thread():
        return _with_answers(_trained(model, data, raw, choices, recipe, rng, control, memory), choices)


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
        outputs["undecided"] = undecided_node(
            outputs["prediction"], len(model.target.classes or ()), *choices.undecided
        )
    return replace(model, program=Program.of(outputs))


def _trained(
    model: Model,
    data: Dataset,
    raw: Doubles,
    choices: NetworkChoices,
    recipe: Recipe,
    rng: np.random.Generator,
    control: Control,
    memory: Memory | None,
) -> Model:
    architecture, notes = _architecture(model), list[Note]()
    weights = given_weights([(layer.weights, layer.bias) for layer in layers_of(model)], architecture)
    name = trainer_name(choices, architecture, len(data), notes)
    lessons = Lessons(model, data, raw, choices, rng)
    training, validation = lessons.split(recipe.balance, notes)
    origins = np.array(model.record["network"]["origins"], np.int64)
    trainer, max_epochs, patience = trainer_for(name, choices, architecture, training.chosen.size, origins)
    watch = None
    if choices.rules != Rules():
        rows = training.chosen
        watch = Watch(
            choices.rules,
            architecture,
            weights,
            training,
            lambda: lessons.errors(_with_weights(model, architecture, weights), rows),
        )
    if isinstance(trainer, Descent):
        trainer = replace(
            trainer, vary=lessons.augmenter.varied if lessons.augmenter else None, memory=memory or Memory()
        )
    if lessons.augmenter and name not in BY_BATCHES:
        training = lessons.augmenter.with_copies(training)

    def on_epoch(number: int, epoch: Epoch, validation_loss: float | None) -> Stop | None:
        if control.progress:
            validated = "" if validation_loss is None else f", validation {validation_loss:.4g}"
            control.report(number / max_epochs, f"epoch {number}: training loss {epoch.loss:.4g}{validated}")
        if not epoch.loss and "sign" in architecture.activations:
            return Stop.CONVERGED
        return watch(number, epoch.loss, validation_loss) if watch else None

    limits = {"max_epochs": max_epochs, "patience": patience}
    run = train(
        trainer, architecture, weights, training, validation, **limits, rng=rng, control=control, on_epoch=on_epoch
    )
    epochs = len(run.training_curve)
    notes.append(Note(f"Stopped after {counted(epochs, 'epoch')}", run.stop.value, run.stop is Stop.INTERRUPTED))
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
