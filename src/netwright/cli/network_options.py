"""The options that make `netwright fit` train one network of the user's own design."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from netwright.cli.option_groups import option
from netwright.errors import InputError


def flag(name: str, text: str) -> Any:
    return typer.Option(name, help=text)


def network_options(
    hidden: Annotated[str | None, option("N[,N]", "Train one network with these hidden layers; 0 for none.")] = None,
    trainer: Annotated[str | None, option("NAME", "adam, sgd, rprop, scg, lbfgs, lm, bayes or perceptron.")] = None,
    activation: Annotated[str | None, option("NAME[,NAME]", "tanh, logistic, relu, silu or linear.")] = None,
    output_activation: Annotated[str | None, option("NAME", "One of those, softmax or sign.")] = None,
    loss: Annotated[str | None, option("NAME", "squared, cross_entropy, absolute, huber or huber:BEND.")] = None,
    initial_weights: Annotated[
        str | None, option("NAME", "small, signs, nguyen_widrow, glorot, he, zeros, or a .json file of layers.")
    ] = None,
    max_epochs: Annotated[int | None, option("N", "The most epochs.")] = None,
    validation_fraction: Annotated[float | None, option("SHARE", "The rows that choose the best epoch.")] = None,
    patience: Annotated[int | None, option("N", "Stop after N epochs with no better validation loss.")] = None,
    stop: Annotated[
        list[str] | None,
        option(
            "RULE=VALUE",
            "error_goal, misclassification, weight_change, gradient, progress, above_best, above_previous or every.",
        ),
    ] = None,
    batch_size: Annotated[str | None, option("N|full", "For adam and sgd.")] = None,
    learning_rate: Annotated[float | None, option("RATE", "For adam, sgd and perceptron; rprop's first step.")] = None,
    schedule: Annotated[str | None, option("NAME", "constant, linear or cosine.")] = None,
    momentum: Annotated[float | None, option("SHARE", "For sgd; adam's first beta.")] = None,
    no_shuffle: Annotated[bool, flag("--no-shuffle", "Keep the rows in their order.")] = False,
    weight_decay: Annotated[float | None, option("RATE", "For every trainer but bayes.")] = None,
    decay_per_input: Annotated[bool, flag("--decay-per-input", "For bayes.")] = False,
    dropout: Annotated[float | None, option("SHARE", "For adam and sgd.")] = None,
    noise: Annotated[float | None, option("SD", "Noise for the scaled inputs of the training rows.")] = None,
    mixup: Annotated[float | None, option("ALPHA", "Mix pairs of training rows.")] = None,
    pretrain: Annotated[bool, flag("--pretrain", "Start the layers as Boltzmann machines.")] = False,
    unlabelled: Annotated[Path | None, option("TABLE", "More rows to pre-train on.")] = None,
    undecided: Annotated[str | None, option("LOW:HIGH", "Answer 'undecided' between these probabilities.")] = None,
) -> dict[str, Any]:
    """Those that are given, under the estimator's names; its groups as dicts."""
    name, _, bend = (loss or "").partition(":")
    rules = [text.partition("=") for text in stop or ()]
    stopping = {rule.replace("-", "_"): _numbers("--stop", value)[0] if value else True for rule, _, value in rules}
    varied = {key: amount for key, amount in (("noise", noise), ("mixup", mixup)) if amount is not None}
    given = {
        "hidden": hidden and (() if hidden == "0" else _numbers("--hidden", hidden)),
        "trainer": trainer,
        "activation": activation.split(",") if activation and "," in activation else activation,
        "output_activation": output_activation,
        "loss": (name, _numbers("--loss", bend)[0]) if bend else loss,
        "initial_weights": _start(initial_weights),
        "max_epochs": max_epochs,
        "validation_fraction": validation_fraction,
        "patience": patience,
        "stopping": stopping or None,
        "batch_size": batch_size if batch_size in (None, "full") else _numbers("--batch-size", str(batch_size))[0],
        "learning_rate": learning_rate,
        "schedule": schedule,
        "momentum": momentum,
        "shuffle": False if no_shuffle else None,
        "weight_decay": weight_decay,
        "decay_per_input": decay_per_input or None,
        "dropout": dropout,
        "augmentation": varied or None,
        "pretraining": {} if pretrain else None,
        "unlabelled": unlabelled,
        "undecided": undecided and _numbers("--undecided", undecided.replace(":", ",")),
    }
    return {key: value for key, value in given.items() if value is not None}


def _numbers(flag: str, text: str) -> tuple[float, ...]:
    try:
        return tuple(int(part) if part.strip().isdecimal() else float(part) for part in text.split(","))
    except ValueError:
        raise InputError(f"{flag} needs a number where it has {text!r}. See netwright fit --help.") from None


def _start(text: str | None) -> Any:
    if text is None or not text.lower().endswith(".json"):
        return text and text.replace("-", "_")
    try:
        content = json.loads(Path(text).read_bytes())
        return list(content["layers"] if isinstance(content, dict) else content)
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{text} must hold a [weights, biases] pair for each layer, as summary.json does.") from error
