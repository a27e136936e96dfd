"""A paragraph for a paper's methods, from what the model records."""

from itertools import takewhile
from typing import Any

import numpy as np

from netwright import __version__
from netwright.assess.assessment import OWN_TEST_ROWS
from netwright.errors import counted
from netwright.explain.connections import networks_in
from netwright.model.layers import layers_of
from netwright.model.steps import Affine, Function, Locate, Lookup, Power, Project, Scale
from netwright.report.layout import figure
from netwright.report.prose import of_target, series, share
from netwright.report.study import Study

_TRAINERS = {
    "lm": "the Levenberg-Marquardt method",
    "bayes": "the Levenberg-Marquardt method with Bayesian regularisation",
    "adam": "Adam",
    "sgd": "stochastic gradient descent",
    "rprop": "resilient back-propagation",
    "scg": "scaled conjugate gradients",
    "lbfgs": "L-BFGS",
    "soap": "the preconditioned optimiser SOAP",
}
_UNITS = {"silu": "SiLU", "relu": "ReLU"}


def methods_paragraph(study: Study) -> str:
    model, assessment = study.model, study.assessment
    seed = model.estimator.get("options", {}).get("random_state")
    rows = f", on a table of {counted(len(study.training), 'row')}," if study.training else ""
    sentences = [
        f"A model of {series([study.label(name) for name in model.target.names])} was built from "
        f"{counted(len(model.schema.columns), 'input')}{rows} with Netwright {__version__}"
        f"{'' if seed is None else f' (seed {seed})'}.",
        _preparation(study),
        _search(study) if "leaderboard" in model.record else _one_network(study),
    ]
    if study.training and np.ptp(study.training.weights):
        sentences.append("Rows were weighted.")
    if study.settings:
        sentences.append(f"The settings that differed from the defaults were {study.settings}.")
    if model.intervals:
        sentences.append("Prediction intervals were sized by conformal prediction on out-of-fold residuals.")
    if assessment:
        if len(assessment.models) == 1 and assessment.models[0] is model:
            how = f"The model was tested on {counted(len(assessment.tested), 'given row')}"
            how += "" if assessment.doubts else ", which played no part in any choice"
        else:
            method = "a test part set aside beforehand" if assessment.method == OWN_TEST_ROWS else assessment.method
            how = f"The whole procedure was repeated without the rows that scored it ({method})"
        results = []
        for name in model.target.names:
            found, error = of_target(assessment.test, name), of_target(assessment.uncertainty, name)
            if "rmse" in found:
                r2 = "" if found["r2"] is None else f" and R² {found['r2']:.3f}"
                unit, of = (
                    f" {study.units[name]}" if name in study.units else "",
                    f" for {name}" * (len(model.target.names) > 1),
                )
                results.append(f"RMSE {figure(found['rmse'])} ± {figure(error['rmse'], 2)}{unit}{r2}{of}")
            else:
                results.append(
                    f"accuracy {share(found['accuracy'])} ± {error['accuracy']:.1%} "
                    f"and log loss {figure(found['log_loss'])}"
                )
        sentences.append(f"{how}, giving {'; '.join(results)} (± one bootstrap standard error).")
    return " ".join(filter(None, sentences))


def _preparation(study: Study) -> str:
    columns, steps = study.model.schema.columns, study.model.program.only("prediction").steps
    kinds, functions = {type(step) for step in steps}, {step.name for step in steps if isinstance(step, Function)}
    before_layers = takewhile(lambda step: type(step) is not Affine, steps)
    is_regression = study.model.target.classes is None
    done = {
        "numbers were scaled": any(isinstance(own, Scale) and own.centre.any() for own in before_layers),
        "some were transformed by a logarithm or a root": Power in kinds
        or (is_regression and bool({"log", "exp"} & functions)),
        "some networks learned a piecewise-linear curve for each": Locate in kinds,
        "principal components were taken": Project in kinds,
        "categories were coded numerically": Lookup in kinds,
        "dates and times were given their cycles": "sin" in functions,
        "missing values were filled in and flagged": any(own.has_gaps for own in columns),
    }
    parts = [words for words, happened in done.items() if happened]
    return f"The preparation was learned from training rows only: {'; '.join(parts)}." if parts else ""


def _shape(entry: dict[str, Any]) -> str:
    return f"{entry['architecture']}, {_UNITS.get(entry['activation'], entry['activation'])}"


def _search(study: Study) -> str:
    board, count = study.model.record["leaderboard"], networks_in(study.model)
    chosen = sorted((entry for entry in board if entry["share"]), key=lambda entry: -entry["share"])
    if not chosen[0]["folds"]:
        return "A linear model, solved by least squares, fitted every row exactly."
    folds, criterion = chosen[0]["folds"], study.model.estimator["options"].get("criterion", "cv")
    by = f"by cross-validation on {folds} folds" if folds > 1 else "on a validation part"
    by += f", under the criterion {criterion}" * (criterion != "cv")
    trainers = [_TRAINERS[name] for name in dict.fromkeys(entry.get("trainer") for entry in chosen) if name]
    weights = counted(study.model.program.only("prediction").n_weights, "weight")
    chosen_things = f"The size, among {len(board)} candidates, and the length of training were"
    chosen_things = chosen_things if board[1:] else "The length of training was"
    members = "; ".join(f"{entry['share']:.0%} {_shape(entry)}" for entry in chosen)
    result = (
        f"a weighted average of {count} feed-forward networks ({members})"
        if count > 1
        else f"one feed-forward network ({_shape(chosen[0])})"
    )
    return (
        f"{chosen_things} chosen {by}. "
        f"The model is {result} with {weights}{f', trained by {series(trainers)}' if trainers else ''}."
    )


def _one_network(study: Study) -> str:
    record, layers = study.model.record, layers_of(study.model)
    sizes = "-".join(map(str, [len(layers[0].weights), *(layer.bias.size for layer in layers)]))
    hidden = [_UNITS.get(name, name) for name in dict.fromkeys(record.get("network", {}).get("activations", [""])[:-1])]
    sentence = (
        f"The network ({' '.join([sizes, '/'.join(hidden)]).strip()}; {counted(study.model.n_weights, 'weight')})"
    )
    kept = f", and the weights of epoch {record['best_epoch']}, which validated best, were kept" * bool(
        record["validation_loss_curve"]
    )
    trainer = _TRAINERS.get(record["trainer"], record["trainer"])
    return f"{sentence} was trained by {trainer} for {counted(record['n_epochs'], 'epoch')}{kept}."
