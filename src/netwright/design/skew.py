"""Whether automatic design should take logarithms or roots of the skewed inputs."""

from dataclasses import replace

import numpy as np

from netwright.arrays import Doubles
from netwright.model.program import evaluate
from netwright.prepare.inputs import InputCoder
from netwright.prepare.recipe import Recipe
from netwright.prepare.targets import code_logarithms, code_targets
from netwright.tables.dataset import Dataset
from netwright.tables.schema import Schema
from netwright.tables.table import Kind

_MOST_ROWS, _MOST_INPUTS = 3_000, 100
_WORTHWHILE, _CLEAR = 0.05, 2.0  # a share of the squared error; and standard errors


def with_transforms_that_help(data: Dataset, schema: Schema, raw: Doubles, recipe: Recipe) -> Recipe:
    """Only if they make the relation clearly straighter. Otherwise the robust scaling has already tamed the tails."""
    left_open = [one.name for one in schema.columns if one.kind is Kind.NUMBER and one.name not in recipe.transforms]
    if not left_open or len(schema.columns) > min(_MOST_INPUTS, len(data) / 5):
        return recipe
    rows = np.arange(0, len(data), -(-len(data) // _MOST_ROWS))
    sample, raw = replace(data, y=data.y[rows], weights=data.weights[rows]), raw[rows]
    evened = replace(recipe, transforms={**recipe.transforms, **dict.fromkeys(left_open, "auto")})
    coder, plain = InputCoder(schema, raw, evened), InputCoder(schema, raw, recipe)
    if len(coder.notes) == len(plain.notes) or coder.robust.width > min(3 * _MOST_INPUTS, rows.size / 3):
        return recipe
    codings = code_targets(sample, recipe), code_logarithms(sample, recipe)
    targets = [coding.values.astype(np.float64) for coding in codings if coding]
    after = _least_losses([evaluate(coder.robust.node, raw)], targets)
    before = _least_losses([evaluate(coding.node, raw) for coding in (plain.robust, plain.standard)], targets)
    gains = before - after
    helps = gains.mean() > max(_WORTHWHILE * before.mean(), _CLEAR * gains.std() / np.sqrt(gains.size), 1e-9)
    return evened if helps else recipe


def _least_losses(codings: list[Doubles], targets: list[Doubles]) -> Doubles:
    """Each row's squared error when it is left out of a linear fit, for the inputs and targets that fit best."""
    losses = []
    for inputs in codings:
        terms = np.c_[inputs, np.ones(len(inputs))]
        solver = np.linalg.solve(terms.T @ terms + 1e-4 * np.eye(terms.shape[1]), terms.T)
        free = np.maximum(1 - np.einsum("rc,cr->r", terms, solver), 0.05)[:, None]
        losses += [(((values - terms @ (solver @ values)) / free) ** 2).sum(axis=1) for values in targets]
    return min(losses, key=np.mean)
