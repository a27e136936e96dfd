"""Every choice about one network has its effect, or is refused with a reason."""

import json
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import load_digits, load_iris, make_friedman1

from netwright import (
    Augmentation,
    InputError,
    NetClassifier,
    NetRegressor,
    Preparation,
    Pretraining,
    Stopping,
    load,
)

EVERY = "adam sgd rprop scg lbfgs lm bayes"
BATCHES, FIRST_ORDER = "adam sgd", "adam sgd rprop scg lbfgs"
# An option's value, and the trainers on which it has an effect. The others refuse it.
CHOICES = [
    ("hidden", (7, 3), EVERY),
    ("activation", ["silu"], EVERY),
    ("output_activation", "logistic", EVERY),
    *(("loss", loss, FIRST_ORDER) for loss in ("absolute", "huber", ("huber", 0.1))),
    ("loss", "squared", EVERY),
    *(("initial_weights", name, EVERY) for name in ("small", "signs", "nguyen_widrow", "glorot", "he")),
    ("initial_weights", [(np.eye(4), np.ones(4)), (np.eye(4, 3), np.ones(3))], EVERY),
    *(("batch_size", size, BATCHES) for size in (1, 11, "full")),
    ("max_epochs", 3, EVERY),
    ("validation_fraction", 0.3, EVERY),
    ("random_state", 5, EVERY),
    ("patience", 1, EVERY),
    ("learning_rate", 0.003, "adam sgd rprop"),
    ("schedule", "cosine", BATCHES),
    ("momentum", 0.5, BATCHES),
    ("momentum", (0.9, 0.999), "adam"),
    ("shuffle", False, BATCHES),
    ("weight_decay", 0.1, f"{FIRST_ORDER} lm"),
    ("dropout", 0.2, BATCHES),
    ("decay_per_input", True, "bayes"),
    *(("stopping", Stopping(**{rule: 0.6}), EVERY) for rule in ("error_goal", "misclassification", "progress")),
    *(("stopping", Stopping(**{rule: 5}), EVERY) for rule in ("weight_change", "gradient")),
    *(("stopping", Stopping(**{rule: 0}), EVERY) for rule in ("above_best", "above_previous")),
    ("stopping", Stopping(seconds=1e-9), EVERY),
    ("stopping", Stopping(callback=lambda status: status.epoch == 2), EVERY),
    ("augmentation", Augmentation(noise=0.1), EVERY),
    ("augmentation", Augmentation(mixup=0.4), EVERY),
    ("augmentation", Augmentation(function=lambda x, y, rng: (x * rng.uniform(0.9, 1.1), y)), EVERY),
    *(("pretraining", Pretraining(2, visible=kind), EVERY) for kind in ("auto", "binary")),
    ("preparation", Preparation(scaling="minmax"), EVERY),
    ("undecided", True, EVERY),
    ("warm_start", True, EVERY),
]


@pytest.fixture(scope="module")
def noisy_iris():
    x, y = load_iris(return_X_y=True)
    return x + np.random.default_rng(0).normal(0, 0.7, x.shape), y


@pytest.fixture(scope="module")
def friedman():
    return make_friedman1(200, 5, noise=2, random_state=0)


def test_every_option_is_in_the_table():
    assert {name for name, _, _ in CHOICES} | {"trainer", "verbose"} == set(NetClassifier().get_params())


@pytest.mark.parametrize("trainer", EVERY.split())
def test_each_option_has_an_effect_or_is_refused(trainer, noisy_iris):
    def outcome(**choice):
        net = NetClassifier(4, trainer=trainer, max_epochs=150).set_params(**choice)
        net.fit(*noisy_iris).fit(*noisy_iris)
        return net.loss_curve_, net.predict(noisy_iris[0]).tolist()

    plain = outcome()
    for name, value, takers in CHOICES:
        if trainer in takers.split():
            assert outcome(**{name: value}) != plain, (name, value)
        else:
            with pytest.raises(InputError, match=name):
                outcome(**{name: value})


@pytest.mark.parametrize("value", [-1, "wrong", float("nan")])
def test_a_bad_option_is_named(value, noisy_iris):
    for name in {name for name, _, _ in CHOICES} | {"trainer"}:
        with pytest.raises(InputError, match=name):
            NetClassifier(**{name: value}).fit(*noisy_iris)
    for option, kind in (("stopping", Stopping), ("augmentation", Augmentation), ("pretraining", Pretraining)):
        for name in kind().get_params():
            with pytest.raises(InputError, match=name):
                NetClassifier(**{option: kind(**{name: value})}).fit(*noisy_iris)


@pytest.mark.parametrize(
    "options",
    [
        {"stopping": Stopping(misclassification=0.1)},
        {"stopping": Stopping(above_best=True), "validation_fraction": 0},
        {"undecided": True},
        {"loss": "cross_entropy"},
        {"output_activation": "sign"},
        {"output_activation": "logistic", "preparation": Preparation(target_scaling="zscore")},
        {"activation": ["tanh", "relu"]},
        {"initial_weights": "zeros"},
        {"initial_weights": [(np.ones((5, 3)), np.ones(3))]},
        {"pretraining": Pretraining(), "activation": "relu"},
        {"augmentation": Augmentation(function=lambda x, y, rng: x)},
    ],
)
def test_choices_that_cannot_work_are_refused(options, friedman):
    with pytest.raises(InputError):
        NetRegressor(**options).fit(*friedman)


def test_the_rule_that_fired_is_recorded_and_the_best_weights_return(friedman):
    x, y = friedman
    net = NetRegressor(30, trainer="rprop", stopping=Stopping(above_best=True, error_goal=0.01))
    net.fit(x[:100], y[:100], validation=(x[100:], y[100:]))
    curve = np.array(net.validation_loss_curve_)
    assert (net.stop_reason_, net.best_epoch_) == ("above_best", curve.argmin() + 1)
    assert (curve > 1.2 * np.minimum.accumulate(curve)).nonzero()[0].tolist() == [curve.size - 1]
    assert np.mean((net.predict(x[100:]) - y[100:]) ** 2) / y[:100].var() / 2 == pytest.approx(curve.min(), rel=1e-4)
    net.set_params(validation_fraction=0, stopping=Stopping(error_goal=3, gradient=1e-9)).fit(x, y)
    assert net.stop_reason_ == "error_goal"
    assert 2.8 < np.mean((net.predict(x) - y) ** 2) <= 3
    net.set_params(stopping=Stopping(error_goal=3, every=25)).fit(x, y)
    assert net.n_epochs_ % 25 == 0


def test_a_time_limit_is_recorded(friedman):
    stopping = Stopping(seconds=0.05, callback=lambda _: time.sleep(0.02))
    assert NetRegressor(trainer="lbfgs", stopping=stopping).fit(*friedman).stop_reason_ == "time_limit"


@pytest.mark.parametrize("loss", ["absolute", ("huber", 0.05)])
def test_robust_losses_ignore_outliers(loss, rng):
    x = rng.uniform(-1, 1, (300, 1))
    y = 2 * x[:, 0] + np.where(rng.random(300) < 0.1, 10, 0)
    errors = [NetRegressor((), loss=own, trainer="lbfgs").fit(x, y).predict([[0]])[0] for own in (loss, "squared")]
    assert abs(errors[0]) < 0.05 < 0.5 < errors[1]


@pytest.mark.parametrize("first_row", [0, 50])
def test_undecided_between_two_thresholds(first_row, noisy_iris, tmp_path):
    x, y = (part[first_row:] for part in noisy_iris)
    NetClassifier(3, undecided=(0.2, 0.7)).fit(x, y).save(tmp_path / "model")
    model = load(tmp_path / "model")
    answers, chances = model.predict(x), model.predict_proba(x)[:, bool(first_row) :]
    unsure = ((chances > 0.2) & (chances < 0.7)).any(axis=1) | ((chances.max(axis=1) < 0.7) & (not first_row))
    assert 0 < unsure.mean() < 1
    np.testing.assert_array_equal(answers == "undecided", unsure)
    assert model.score(x, y) == pytest.approx(np.mean(answers == y))


def test_weights_are_plain_to_read_and_to_set(friedman):
    x, y = friedman
    net = NetRegressor((4, 3), ["relu", "tanh"], preparation=Preparation(scaling="none", target_scaling="none"))
    layers = [(weights * 0.5, biases + 1) for weights, biases in net.fit(x, y).layers_]
    (w1, b1), (w2, b2), (w3, b3) = layers
    expected = np.tanh(np.maximum(x @ w1 + b1, 0) @ w2 + b2) @ w3 + b3
    np.testing.assert_allclose(net.set_weights(layers).predict(x), expected[:, 0])
    with pytest.raises(InputError, match=r"\(5, 4\), \(4, 3\), \(3, 1\)"):
        net.set_weights(layers[:2])
    released = load(Path(__file__).with_name("released") / "format-1-network.netwright")
    assert sum(weights.size + biases.size for weights, biases in released.layers_) == released.n_weights_


def test_a_warm_start_goes_on_from_a_saved_model(mixed, tmp_path):
    options = {"trainer": "sgd", "momentum": 0, "batch_size": "full", "validation_fraction": 0, "learning_rate": 0.1}
    NetRegressor(5, max_epochs=10, **options).fit(*mixed).save(tmp_path / "model")
    resumed = load(tmp_path / "model").set_params(warm_start=True).fit(*mixed)
    straight = NetRegressor(5, max_epochs=20, **options).fit(*mixed)
    np.testing.assert_allclose(resumed.predict(mixed[0]), straight.predict(mixed[0]), atol=1e-5)
    assert (
        resumed.set_params(trainer="lm", momentum="auto", learning_rate="auto", batch_size="auto")
        .fit(*mixed)
        .score(*mixed)
        > 0.98
    )
    with pytest.raises(InputError, match="cannot change"):
        resumed.set_params(hidden=6).fit(*mixed)


def test_a_warm_start_keeps_its_split_and_never_loses_ground(friedman):
    net = NetRegressor(10, trainer="rprop", warm_start=True).fit(*friedman)
    best, before = min(net.validation_loss_curve_), net.predict(friedman[0])
    net.set_params(learning_rate=1e-6, max_epochs=1).fit(*friedman)
    assert net.validation_loss_curve_[0] == pytest.approx(best, rel=1e-3)
    net.set_params(learning_rate=0.3, max_epochs=2).fit(*friedman)
    np.testing.assert_allclose(net.predict(friedman[0]), before, atol=1e-2)
    with pytest.raises(InputError, match="preparation cannot change"):
        net.set_params(preparation__scaling="minmax").fit(*friedman)


def test_marked_validation_rows_are_never_trained_on(friedman):
    net = NetRegressor(validation_fraction=0, max_epochs=3).fit(*friedman, subsets=["train", "validation"] * 100)
    assert len(net.validation_loss_curve_) == 3


def test_a_models_own_layers_start_another_and_their_inputs_have_names(mixed):
    x, y = mixed[0].assign(same=1), mixed[1]
    net = NetRegressor(3).fit(x, y)
    assert net.input_names_ == [
        "speed",
        "load",
        "load is missing",
        *(f"alloy = {a}" for a in ("None", "brass", "steel")),
    ]
    assert NetRegressor(3, max_epochs=1, initial_weights=net.layers_).fit(x, y).score(x, y) > 0.95


def test_a_stream_may_change_its_trainer(friedman):
    net = NetRegressor(5, trainer="sgd").partial_fit(*friedman)
    assert net.score(*friedman) < net.set_params(trainer="adam").partial_fit(*friedman).score(*friedman)


def test_learning_from_a_stream(rng):
    x = rng.uniform(-1, 1, (3_000, 2))
    y, net = np.array(["a", "b", "c"])[np.digitize(x[:, 0] * x[:, 1], [-0.1, 0.1])], NetClassifier()
    net.partial_fit(x[:1], y[:1], classes=["a", "b", "c"])
    for rows in np.array_split(np.arange(1, 3_000), 100) * 6:
        net.partial_fit(x[rows], y[rows])
    assert net.score(x, y) > 0.9
    assert net.outside_training_range([[0.9, -0.9], [2, 0]]).tolist() == [False, True]
    with pytest.raises(InputError, match="lack 'd'"):
        net.partial_fit(x[:1], ["d"])
    with pytest.raises(InputError, match="'adam' and 'sgd'"):
        NetClassifier(trainer="lm").partial_fit(x, y)


def test_only_training_rows_are_augmented(friedman):
    x, y = friedman
    seen = set()

    def noted(rows, targets, _):
        seen.update(targets)
        return rows, targets

    marks = ["train"] * 150 + ["validation"] * 30 + ["test"] * 20
    NetRegressor(max_epochs=2, augmentation=Augmentation(function=noted)).fit(x, y, subsets=marks)
    assert seen == set(y[:150])


@pytest.mark.parametrize("activation", ["logistic", "tanh"])
def test_pretraining_on_unlabelled_rows_helps(activation):
    x, y = load_digits(return_X_y=True)
    net = NetClassifier((100, 100), activation, "sgd", validation_fraction=0, max_epochs=200)
    net.set_params(preparation=Preparation(scaling="minmax"))
    pretrained = clone(net).set_params(pretraining=Pretraining()).fit(x[:100], y[:100], unlabelled=x[100:1300])
    assert all(curve[-1] < curve[0] for curve in pretrained.pretraining_curves_)
    assert pretrained.score(x[1300:], y[1300:]) > net.fit(x[:100], y[:100]).score(x[1300:], y[1300:])


def test_one_network_on_the_command_line(cli, tmp_path, monkeypatch, noisy_iris):
    monkeypatch.chdir(tmp_path)
    table = pd.DataFrame(noisy_iris[0], columns=list("abcd")).assign(kind=noisy_iris[1])
    table.to_csv("t.csv", index=False)
    fit = ["fit", "t.csv", "--target", "kind", "--out", "out", "--overwrite"]
    own = ["--hidden", "6,4", "--trainer", "lm", "--activation", "tanh,logistic", "--stop", "above_best", "--seed", 3]
    assert "undecided" in cli(*fit, *own, "--undecided", "0.1:0.9").stdout
    same = NetClassifier((6, 4), ["tanh", "logistic"], "lm", random_state=3, stopping=Stopping(above_best=True))
    same.fit(table.drop(columns="kind"), table.kind)
    summary, tested = json.loads(Path("out/summary.json").read_bytes()), pd.read_csv("out/predictions.csv", dtype=str)
    assert (summary["training"]["stop_reason"], summary["training"]["trainer"]) == (same.stop_reason_, "lm")
    np.testing.assert_allclose(summary["layers"][0][0], same.layers_[0][0], atol=1e-4)
    assert summary["test"]["accuracy"] == pytest.approx((tested.kind == tested.predicted_kind).mean())
    Path("start.json").write_text(json.dumps(summary))
    for options in (
        ["--hidden", "6,4", "--initial-weights", "start.json", "--trainer", "sgd", "--batch-size", "full"],
        ["--trainer", "perceptron", "--max-epochs", 5],
        ["--pretrain", "--unlabelled", "t.csv", "--noise", 0.1, "--loss", "huber:0.5", "--time-limit", 60],
    ):
        assert (done := cli(*fit, *options)).returncode == 0, done.stderr
    Path("xor.csv").write_text("a,b,kind\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n")
    assert "rows are too few" in cli("fit", "xor.csv", *fit[2:], "--hidden", 4).stdout
    for options, message in [
        (["--hidden", 3, "--goal", "compact"], "--goal is not an option"),
        (["--hidden", "three"], "needs a number"),
        (["--stop", "luck=1"], "no rule 'luck'"),
        (["--trainer", "lm", "--dropout", 0.1], "dropout has no effect"),
        (["--trainer", "perceptron", "--hidden", 3], "--hidden is not an option"),
    ]:
        assert message in cli(*fit, *options).stderr
