"""Each kernel against a slow, obvious float64 twin, and the twin's derivatives by finite differences."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, huber, softmax

from netwright.design.networks import architecture_for, coded, engine_rows, network_node
from netwright.engine.descent import Moments, StepPlan, descent_steps
from netwright.engine.network import Architecture, Rows
from netwright.engine.passes import network_outputs, summed_loss, sweep
from netwright.engine.products import BLAS_FROM
from netwright.engine.samples import sample_steps
from netwright.engine.soap import SoapPlan, set_weights, soap_steps
from netwright.model.program import evaluate
from netwright.prepare.inputs import InputCoder
from netwright.prepare.knots import curve_coding
from netwright.prepare.targets import code_numbers
from netwright.tables.schema import Column, Schema
from netwright.train.descent import Descent
from netwright.train.levenberg import NormalEquations
from netwright.train.loop import Problem
from netwright.train.soap import Soap

TWINS = {
    "linear": lambda z: z,
    "tanh": np.tanh,
    "logistic": expit,
    "relu": lambda z: np.maximum(z, 0),
    "silu": lambda z: z * expit(z),
    "softmax": lambda z: softmax(z, axis=1),
}
HIDDEN = [name for name in TWINS if name != "softmax"]
HEADS = [(name, "squared") for name in TWINS] + [("logistic", "cross_entropy"), ("softmax", "cross_entropy")]
ROBUST_HEADS = [(name, loss) for name in ("linear", "tanh", "softmax") for loss in ("absolute", "huber")]


def twin_sums(architecture, weights, inputs):
    values = inputs.astype(float)
    for matrix, name in zip(architecture.matrices(weights), [*architecture.activations[:-1], "linear"], strict=True):
        values = TWINS[name](values @ matrix[:-1] + matrix[-1])
    return values


def twin_outputs(architecture, weights, inputs):
    return TWINS[architecture.activations[-1]](twin_sums(architecture, weights, inputs))


def twin_loss(architecture, weights, rows):
    y, t = twin_outputs(architecture, weights, rows.inputs), rows.targets
    if architecture.loss == "squared":
        each = 0.5 * (y - t) ** 2
    elif architecture.loss in ("absolute", "huber"):
        each = np.abs(y - t) if architecture.loss == "absolute" else huber(architecture.bend, y - t)
    else:
        each = -t * np.log(y) - ((1 - t) * np.log(1 - y) if architecture.activations[-1] == "logistic" else 0)
    return (rows.weights * each.sum(axis=1))[rows.chosen].sum()


def differences(function, weights, step=1e-6):
    shifts = np.eye(weights.size) * step
    return np.stack([(function(weights + shift) - function(weights - shift)) / (2 * step) for shift in shifts], axis=-1)


def random_problem(architecture, count, seed=0):
    rng = np.random.default_rng(seed)
    inputs = rng.standard_normal((count, architecture.sizes[0]), np.float32)
    targets = rng.dirichlet(np.ones(architecture.sizes[-1]), count).astype(np.float32)
    rows = Rows(inputs, targets, rng.uniform(0, 2, count).astype(np.float32), rng.permutation(count))
    return Problem(architecture, architecture.workspace(), architecture.initial_weights(rng), rows, 1, rng)


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, atol=2e-5 * np.abs(expected).max() + 1e-7, rtol=0)


@pytest.mark.parametrize("name", HIDDEN)
def test_activations_are_accurate_to_float32_rounding(name):
    sizes = np.geomspace(1e-20, 38, 20_000)
    x = np.r_[-sizes, 0, sizes, np.linspace(-6, 6, 20_000)].astype(np.float32)[:, None]
    architecture = Architecture((1, 1), (name,))
    rows = Rows(x, x, np.ones(len(x), np.float32), np.arange(len(x)))
    found = network_outputs(architecture.workspace(), np.float32([1, 0]), rows)
    np.testing.assert_allclose(found, TWINS[name](x.astype(float)), rtol=2.5 * np.finfo(np.float32).eps)


@pytest.mark.parametrize("name", ["tanh", "logistic", "silu", "relu"])
def test_activations_saturate_and_keep_nan(name):
    x = np.float32([[-1e4], [1e4], [np.nan]])
    rows = Rows(x, x, np.ones(3, np.float32), np.arange(3))
    found = network_outputs(Architecture((1, 1), (name,)).workspace(), np.float32([1, 0]), rows)
    np.testing.assert_allclose(found, TWINS[name](x.astype(float)), atol=1e-12)


@pytest.mark.parametrize(("output", "loss"), ROBUST_HEADS)
@pytest.mark.parametrize("width", [1, 3])
def test_the_robust_losses_agree_with_finite_differences(output, loss, width):
    architecture = Architecture((3, 5, width + (output == "softmax")), ("tanh", output), loss, bend=0.3)
    problem = random_problem(architecture, 200)
    rows, weights, gradient = problem.rows, problem.weights.astype(float), np.empty_like(problem.weights)
    found = summed_loss(problem.work, problem.weights, rows, gradient)
    assert found == pytest.approx(twin_loss(architecture, weights, rows), rel=1e-5)
    assert_close(gradient, differences(lambda w: twin_loss(architecture, w, rows), weights))


@pytest.mark.parametrize("sizes", [(3, 1), (5, 4), (7, 19, 1), (1, 1, 2), (18, 33, 1, 17, 3)])
@pytest.mark.parametrize("hidden", ["tanh", "relu"])
def test_the_path_for_single_rows_agrees_with_the_general_one(sizes, hidden):
    architecture, results = Architecture(sizes, (*[hidden] * (len(sizes) - 2), "logistic"), "cross_entropy"), []
    for take_steps in (sample_steps, descent_steps):
        problem = random_problem(architecture, 40)
        moments = Moments(*np.zeros((3, architecture.n_weights), np.float32), np.uint64([1]))
        plan = StepPlan(1, 40, 1, 0.05, 0.5, 0.9, 0.1, 0.0, False)
        loss = take_steps(problem.work, problem.weights, problem.rows, plan, moments, 0, 40)
        results.append(np.r_[problem.weights, loss / 40])
    assert_close(*results)


@pytest.mark.parametrize("hidden", HIDDEN)
@pytest.mark.parametrize(("output", "loss"), HEADS)
def test_gradient_and_jacobian_agree_with_finite_differences(hidden, output, loss):
    architecture = Architecture((3, 5, 4, 3), (hidden, hidden, output), loss)
    problem = random_problem(architecture, 300)
    rows, weights = problem.rows, problem.weights.astype(float)
    gradient = np.empty_like(problem.weights)
    found = summed_loss(problem.work, problem.weights, rows, gradient)
    assert found == pytest.approx(twin_loss(architecture, weights, rows), rel=1e-5)
    assert_close(gradient, differences(lambda w: twin_loss(architecture, w, rows), weights))

    y = twin_outputs(architecture, weights, rows.inputs)
    if loss == "squared":
        jacobian = differences(lambda w: twin_outputs(architecture, w, rows.inputs), weights)
        inner = np.broadcast_to(np.eye(3), (len(y), 3, 3))
    else:
        jacobian = differences(lambda w: twin_sums(architecture, w, rows.inputs), weights)
        inner = y[:, :, None] * (np.eye(3) - y[:, None, :]) * (1 if output == "softmax" else np.eye(3))
    expected = np.einsum("n,nki,nkl,nlj->ij", rows.weights, jacobian, inner, jacobian, optimize=True)
    equations = NormalEquations(problem)
    list(equations.sum_blocks())
    assert_close(np.triu(equations.matrix), np.triu(expected))


def check_along_a_direction(sizes, count):
    architecture = Architecture(tuple(sizes), (*["tanh"] * (len(sizes) - 2), "linear"))
    problem = random_problem(architecture, count)
    rows, weights = problem.rows, problem.weights.astype(float)
    expected = twin_outputs(architecture, weights, rows.inputs)[rows.chosen]
    np.testing.assert_allclose(network_outputs(problem.work, problem.weights, rows), expected, atol=2e-5)
    gradient = np.full_like(problem.weights, np.nan)
    summed_loss(problem.work, problem.weights, rows, gradient)
    direction = problem.rng.standard_normal(weights.size)
    slope = differences(lambda t: twin_loss(architecture, weights + t * direction, rows), np.zeros(1))
    assert gradient @ direction == pytest.approx(slope[0], abs=1e-4 * float(np.linalg.norm(gradient)) + 1e-5)


@given(st.lists(st.integers(1, 100), min_size=2, max_size=5), st.integers(1, 300))
def test_any_sizes_and_any_number_of_rows(sizes, count):
    check_along_a_direction(sizes, count)


def test_layers_large_enough_for_blas():
    assert BLAS_FROM <= 701 * 650
    check_along_a_direction([5, 701, 650, 2], 150)


@pytest.mark.parametrize("wide", [False, True])
def test_solutions_and_inverse_diagonal(wide):
    problem = random_problem(Architecture((4, 6, 1), ("tanh", "linear")), 2000)
    equations = NormalEquations(problem)
    if wide:
        equations.widen()
    list(equations.sum_blocks())
    diagonal, vector = problem.rng.uniform(5, 10, (2, problem.weights.size))
    full = np.triu(equations.matrix) + np.triu(equations.matrix, 1).T + np.diag(diagonal)
    tolerance = 1e-9 if wide else 1e-2
    np.testing.assert_allclose(equations.solve(diagonal, vector), np.linalg.solve(full, vector), rtol=tolerance)
    np.testing.assert_allclose(equations.inverse_diagonal(diagonal), np.diag(np.linalg.inv(full)), rtol=tolerance)
    assert equations.solve(-1e6 * diagonal, vector) is None


def test_dropout_silences_its_share_and_keeps_the_gradient_true():
    architecture = Architecture((2, 50, 1), ("tanh", "linear"))
    problem = random_problem(architecture, 128)

    def dropped(weights, gradient):
        return sweep(problem.work, weights, problem.rows, gradient, gradient[:0], 0.3, np.uint64([7]))

    gradient = np.empty_like(problem.weights)
    dropped(problem.weights, gradient)
    hidden = problem.work.values[2 * 128 : 52 * 128].reshape(128, 50)
    assert (hidden == 0).mean() == pytest.approx(0.3, abs=0.02)
    assert np.abs(np.corrcoef(hidden.T == 0) - np.eye(50)).max() < 0.4
    step = 1e-3 * gradient / np.linalg.norm(gradient)
    rise = dropped(problem.weights + step, gradient[:0]) - dropped(problem.weights - step, gradient[:0])
    assert rise == pytest.approx(2 * gradient @ step, rel=0.01)


def test_adam_follows_the_published_rule_step_for_step():
    architecture = Architecture((3, 4, 1), ("tanh", "linear"))
    problem = random_problem(architecture, 20)
    problem = Problem(architecture, problem.work, problem.weights, problem.rows, 5, problem.rng)
    weights, mean, square = problem.weights.astype(float), 0, 0
    decayed = np.ones(weights.size)
    for matrix in architecture.matrices(decayed):
        matrix[-1] = 0
    epochs = Descent(20, 0.05, "constant", weight_decay=0.2, betas=(0.9, 0.99)).epochs(problem)
    for step, _ in enumerate(epochs, 1):
        gradient = differences(lambda w: twin_loss(architecture, w, problem.rows), weights) / 20
        mean, square = 0.9 * mean + 0.1 * gradient, 0.99 * square + 0.01 * gradient**2
        move = mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
        weights = weights - 0.05 * (move + 0.2 * decayed * weights)
        np.testing.assert_allclose(problem.weights, weights, atol=1e-5)
    assert step == 5


@pytest.fixture
def curved(rng):
    """A network with curves for two numbers, and a plain input; its rows; and the steps that prepare them."""
    raw = np.column_stack([rng.lognormal(size=200), rng.integers(5, size=200), rng.integers(2, size=200)])
    schema = Schema(tuple("abc"), True, tuple(Column(name, False) for name in "abc"))
    coding, targets = curve_coding(InputCoder(schema, raw), 60), code_numbers(raw[:, :2], np.ones(200))
    rows = engine_rows(coded(coding, raw), targets.values, rng.uniform(0, 2, 200))
    return architecture_for(coding, (5,), "silu", targets), rows, coding, raw


def test_curves_match_the_models_steps_and_finite_differences(curved, rng):
    architecture, rows, coding, raw = curved
    weights = rng.normal(0, 0.5, architecture.n_weights).astype(np.float32)

    def loss(w):
        errors = evaluate(network_node(coding, architecture, w), raw) - rows.targets
        return 0.5 * rows.weights @ (errors**2).sum(axis=1)

    gradient = np.ones_like(weights)
    assert summed_loss(architecture.workspace(), weights, rows, gradient) == pytest.approx(loss(weights), rel=1e-5)
    assert_close(gradient, differences(loss, weights.astype(float)))


def test_the_first_soap_step_is_adams_in_the_free_numbers(curved, rng):
    """After one step, the first moment holds the gradient of the gates, the ramps' heights and the turned layers."""
    architecture, rows, coding, _ = curved
    size, work, ramps = architecture.n_weights, architecture.workspace(), coding.ramps
    weights = architecture.initial_weights(rng)
    state = Soap(1, 200, ramps=ramps)._first_state(Problem(architecture, work, weights, rows, 1, rng))
    state.free[size:] = rng.uniform(0.5, 2, architecture.sizes[0])

    def loss(free):
        set_weights(work, weights, free.astype(np.float32), ramps)
        return summed_loss(work, weights, rows) / 200

    expected = differences(loss, state.free.astype(float), 1e-2)
    loss(state.free)
    soap_steps(
        work, weights, rows, ramps, SoapPlan(StepPlan(200, 1, 0, 0.01, 0.9, 0.98, 0.0, 0.0), 0.0, 0.0), state, 0, 1
    )
    found = state.adam.mean * 10
    for matrix, at in zip(architecture.matrices(found), state.bases_at, strict=True):
        basis = state.bases[at : at + len(matrix) ** 2].reshape(len(matrix), -1)
        np.testing.assert_allclose(basis @ basis.T, np.eye(len(matrix)), atol=1e-5)
        matrix[:] = basis.T @ matrix
    np.testing.assert_allclose(found, expected, atol=2e-3 * np.abs(expected).max())
