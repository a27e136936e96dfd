"""Each classic method against its definition, worked out apart from the engine."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.datasets import load_iris, make_friedman1
from sklearn.neural_network import MLPRegressor

from netwright import NetClassifier, NetRegressor, Perceptron, Preparation, Stopping, load
from netwright.design.choices import TRAINER_OPTIONS
from netwright.engine.boltzmann import Machine, contrast_steps
from netwright.engine.network import Architecture, Rows
from netwright.train.starts import drawn_weights

AS_GIVEN = Preparation(scaling="none", target_scaling="none")
SQUARE = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])


def flat(layers):
    return np.concatenate([np.r_[weights.ravel(), biases] for weights, biases in layers])


@pytest.fixture
def small(rng):
    """Rows, a 3-4-1 network's first layers, and its mean loss and gradient in float64."""
    x = rng.normal(size=(24, 3))
    y = np.sin(x[:, 0]) + x[:, 1] * x[:, 2]
    layers = [(rng.normal(0, 0.5, shape), rng.normal(0, 0.5, shape[1])) for shape in ((3, 4), (4, 1))]

    def objective(w):
        hidden = np.tanh(x @ w[:12].reshape(3, 4) + w[12:16])
        errors = hidden @ w[16:20] + w[20] - y
        back = errors[:, None] * w[16:20] * (1 - hidden**2)
        return (errors**2).mean() / 2, np.r_[(x.T @ back).ravel(), back.sum(0), errors @ hidden, errors.sum()] / 24

    return x, y, layers, objective


def steps_of(small, epochs, **options):
    x, y, layers, _ = small
    seen = []
    stopping = Stopping(callback=lambda status: seen.append(flat(status.layers)))
    fixed = {"initial_weights": layers, "preparation": AS_GIVEN, "validation_fraction": 0, "stopping": stopping}
    NetRegressor(4, max_epochs=epochs, **fixed, **options).fit(x, y)
    return np.array(seen)


def test_han_and_kambers_worked_example():
    before = [([[0.2, -0.3], [0.4, 0.1], [-0.5, 0.2]], [-0.4, 0.2]), ([[-0.3], [-0.2]], [0.1])]
    after = [0.1921, -0.3059, 0.4, 0.1, -0.5079, 0.1941, -0.4079, 0.1941, -0.2608, -0.138, 0.2181]
    net = NetRegressor(2, "logistic", "sgd", 1, 1, output_activation="logistic", learning_rate=0.9, momentum=0)
    net.set_params(initial_weights=before, preparation=AS_GIVEN).fit([[1, 0, 1]], [1])
    np.testing.assert_allclose(flat(net.layers_), after, atol=5e-5)
    assert net.predict([[1, 0, 1]]) == pytest.approx(0.5152, abs=5e-5)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("batch", [1, 7, 24])
@pytest.mark.parametrize(("trainer", "momentum"), [("sgd", 0), ("sgd", 0.8), ("adam", (0.9, 0.999))])
def test_descent_follows_scikit_learn_step_for_step(trainer, momentum, batch, small):
    x, y, layers, _ = small
    peer = MLPRegressor(hidden_layer_sizes=4, activation="tanh", solver=trainer, alpha=0, batch_size=batch)
    peer.set_params(shuffle=False, learning_rate_init=0.02, nesterovs_momentum=False, momentum=np.max(momentum))
    peer.partial_fit(x, y)
    del peer._optimizer
    peer.coefs_, peer.intercepts_ = ([layer[part].copy() for layer in layers] for part in (0, 1))
    expected = [flat(zip(peer.partial_fit(x, y).coefs_, peer.intercepts_, strict=True)) for _ in range(5)]
    options = {"trainer": trainer, "momentum": momentum, "batch_size": batch, "learning_rate": 0.02, "shuffle": False}
    np.testing.assert_allclose(steps_of(small, 5, schedule="constant", **options), expected, atol=2e-5)
    stream = NetRegressor(4, initial_weights=layers, preparation=AS_GIVEN, **options)
    for first in [*range(0, 24, batch)] * 5:
        stream.partial_fit(x[first : first + batch], y[first : first + batch])
    np.testing.assert_allclose(flat(stream.layers_), expected[-1], atol=2e-5)


def test_the_first_steps_of_rprop(small):
    *_, layers, objective = small
    w, sizes, last, expected = flat(layers), np.full(21, 0.1), np.zeros(21), []
    for _ in range(8):
        for i, g in enumerate(objective(w)[1]):
            if g * last[i] > 0:
                sizes[i] *= 1.2
            elif g * last[i] < 0:
                sizes[i], g = sizes[i] * 0.5, 0
            w[i], last[i] = w[i] - np.sign(g) * sizes[i], g
        expected.append(w.copy())
    assert sizes.min() < 0.1 < sizes.max()
    np.testing.assert_allclose(steps_of(small, 8, trainer="rprop", learning_rate=0.1), expected, atol=1e-6)


def test_the_first_steps_of_scg(small):
    """With the exact curvature along each direction, where the trainer takes a difference."""
    *_, layers, objective = small
    w, damping, expected = flat(layers), 1.0, []
    (value, g), p = objective(w), -objective(w)[1]
    for _ in range(4):
        curvature = p @ (objective(w + 1e-6 * p)[1] - objective(w - 1e-6 * p)[1]) / 2e-6 + damping * p @ p
        step = -(p @ g) / curvature
        new_value, new_g = objective(w := w + step * p)
        gain = 2 * (new_value - value) / (step * p @ g)
        assert gain > 0.25
        damping /= 2 if gain > 0.75 else 1
        p, g, value = (g - new_g) @ new_g / (p @ g) * p - new_g, new_g, new_value
        expected.append(w)
    np.testing.assert_allclose(steps_of(small, 4, trainer="scg"), expected, atol=2e-3)


@pytest.mark.parametrize("trainer", ["sgd", "rprop", "scg", "lbfgs", "lm"])
def test_weight_decay_gives_ridge_regression(trainer, small):
    x, y, *_ = small
    centred = x - x.mean(axis=0)
    expected = np.linalg.solve(centred.T @ centred / 24 + 0.5 * np.eye(3), centred.T @ y / 24)
    net = NetRegressor((), trainer=trainer, weight_decay=0.5, validation_fraction=0, preparation=AS_GIVEN).fit(x, y)
    np.testing.assert_allclose(net.layers_[0][0][:, 0], expected, atol=2e-3)


def test_the_perceptron_learns_and_but_not_xor(tmp_path):
    model = Perceptron().fit(SQUARE, [0, 0, 0, 1])
    model.save(tmp_path / "model")
    assert (load(tmp_path / "model").predict(SQUARE).tolist(), model.stop_reason_) == ([0, 0, 0, 1], "converged")
    model.fit(SQUARE, [0, 1, 1, 0])
    assert (model.score(SQUARE, [0, 1, 1, 0]) <= 0.75, model.stop_reason_) == (True, "max_epochs")


def test_the_perceptron_follows_rosenblatts_rule(rng):
    x = rng.normal(size=(30, 2))
    y, weights = np.digitize(x[:, 0] + x[:, 1], [-0.5, 0.5]), np.zeros((3, 3))
    for row, label in [*zip(np.c_[x, np.ones(30)], y, strict=True)] * 2:
        weights += 0.3 * np.outer(row, np.where(np.arange(3) == label, 1, -1) - np.where(row @ weights > 0, 1, -1))
    model = Perceptron(0.3, 2, shuffle=False, preparation=Preparation(scaling="none")).fit(x, y)
    np.testing.assert_allclose(flat(model.layers_), weights.ravel(), atol=1e-5)
    np.testing.assert_array_equal(model.predict(x), (np.c_[x, np.ones(30)] @ weights).argmax(axis=1))
    gates = np.array([[0, 0], [0, 1], [0, 1], [1, 1]])  # AND and OR at once
    both = NetRegressor((), output_activation="sign", batch_size=1).fit(SQUARE, gates)
    np.testing.assert_array_equal(both.predict(SQUARE), gates)


@pytest.mark.parametrize("trainer", TRAINER_OPTIONS)
def test_every_trainer_solves_xor(trainer):
    for seed in range(3):
        net = NetClassifier(8, trainer=trainer, random_state=seed).fit(SQUARE, [0, 1, 1, 0])
        assert net.predict(SQUARE).tolist() == [0, 1, 1, 0]
        net = NetRegressor(8, trainer=trainer, random_state=seed).fit(SQUARE, [0, 1, 1, 0])
        np.testing.assert_allclose(net.predict(SQUARE), [0, 1, 1, 0], atol=0.05)


@pytest.mark.parametrize("trainer", TRAINER_OPTIONS)
def test_every_trainers_defaults_fit_well(trainer):
    x, y = make_friedman1(1_500, 6, noise=0.3, random_state=0)
    assert NetRegressor(trainer=trainer).fit(x[:800], y[:800]).score(x[800:], y[800:]) > 0.97
    x, y = load_iris(return_X_y=True)
    assert NetClassifier(trainer=trainer).fit(x[::2], y[::2]).score(x[1::2], y[1::2]) > 0.9


def test_the_first_weights(rng):
    architecture, inputs = Architecture((50, 40, 3), ("tanh", "linear")), np.float32([[10] * 50, [30] * 50])
    drawn = {
        name: architecture.matrices(drawn_weights(name, architecture, inputs, rng))
        for name in ("small", "signs", "nguyen_widrow", "glorot", "he")
    }
    assert 0.09 < max(np.abs(matrix).max() for matrix in (*drawn["small"], drawn["signs"][0])) <= 0.1
    assert (np.sort(drawn["signs"][1][:-1], axis=0).T == [-1] * 20 + [1] * 20).all()
    assert np.abs(drawn["glorot"][0]).max() == pytest.approx(np.sqrt(6 / 90), rel=0.01)
    assert drawn["he"][0][:-1].std() == pytest.approx(np.sqrt(2 / 50), rel=0.05)
    hidden, length = drawn["nguyen_widrow"][0], 0.7 * 40 ** (1 / 50)
    np.testing.assert_allclose(np.linalg.norm(hidden[:-1] * 10, axis=0), length, rtol=1e-5)
    assert 0.8 * length < np.abs(inputs.mean(axis=0) @ hidden[:-1] + hidden[-1]).max() < length


@pytest.mark.parametrize(("gaussian", "k"), [(False, 1), (True, 1), (False, 3)])
def test_a_step_of_contrastive_divergence(gaussian, k, rng):
    """Hidden units that are all but certain make the sampling exact."""
    data = (rng.random((5, 7)) < 0.5).astype(np.float32)
    weights, visible_biases = np.float32(rng.normal(0, 0.05, (8, 19))), np.float32(rng.normal(size=7))
    weights[-1] = np.resize([30, -30, 30], 19)
    weights[0], data[:, 0] = weights[0] * 0, 1
    matrix, biases, dream = weights[:-1].astype(float), weights[-1], data
    for _ in range(k):
        dream = (expit(dream @ matrix + biases) > 0.5) @ matrix.T + visible_biases
        dream = dream if gaussian else expit(dream)
    change = data.T @ expit(data @ matrix + biases) - dream.T @ expit(dream @ matrix + biases)
    expected = visible_biases + 0.1 * (data - dream).mean(axis=0)
    machine = Machine(visible_biases, *np.zeros((4, 400), np.float32), np.uint64([1]), 5, k, gaussian, 0.1)
    loss = contrast_steps(machine, weights.ravel(), Rows(data, data, np.ones(5, np.float32), np.arange(5)), 0, 1)
    np.testing.assert_allclose(weights[:-1], matrix + 0.1 * change / 5, atol=1e-5)
    np.testing.assert_allclose(visible_biases, expected, atol=1e-5)
    assert loss == pytest.approx(((data - dream) ** 2).sum() / 2, rel=1e-5)
