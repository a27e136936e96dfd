"""The trainers and the loop, through the estimators, on the faults that users report of other tools."""

import signal
import tracemalloc
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import load_iris, make_classification, make_friedman1

from netwright import (
    AutoClassifier,
    AutoRegressor,
    DivergedError,
    InputError,
    NetClassifier,
    NetRegressor,
    NetwrightWarning,
    load,
)
from netwright.control import Control
from netwright.design.choices import TRAINER_OPTIONS

TRAINERS = list(TRAINER_OPTIONS)
REGRESSORS = [NetRegressor(trainer="lm"), NetRegressor(), AutoRegressor()]


@pytest.fixture
def friedman():
    return make_friedman1(200, 5, noise=0.5, random_state=0)


@pytest.mark.parametrize("estimator", REGRESSORS, ids=repr)
@pytest.mark.parametrize(("shift", "size"), [(0, 1), (1000, 1e6)])
def test_units_do_not_change_the_fit(estimator, shift, size):
    x, asked = np.linspace(0, 1, 100)[:, None], np.linspace(0, 1, 777)[:, None]
    truth = size * np.sin(2 * np.pi * asked[:, 0])
    for seed in range(10):
        model = clone(estimator).set_params(random_state=seed).fit(x + shift, size * np.sin(2 * np.pi * x[:, 0]))
        assert np.sqrt(np.mean((model.predict(asked + shift) - truth) ** 2)) < 1e-3 * truth.std()


def test_a_small_signal_on_a_large_value_survives(rng):
    x = 1e7 + rng.uniform(0, 1, (300, 1))
    y = np.sin(6 * (x[:, 0] - 1e7))
    assert NetRegressor().fit(x[:200], y[:200]).score(x[200:], y[200:]) > 0.9999


@pytest.mark.parametrize("trainer", ["lm", "bayes"])
def test_a_forced_second_order_trainer_is_refused_with_the_memory_it_needs(trainer, rng):
    with pytest.raises(InputError, match=r"100,041 weights.*160\.1 GB.*adam"):
        NetRegressor(trainer=trainer).fit(rng.normal(size=(40, 5000)), rng.normal(size=40))


def test_many_rows_change_the_trainer_and_it_says_so(rng):
    x = rng.normal(size=(300_000, 10))
    model = NetRegressor(max_epochs=2).fit(x, x[:, 0] * x[:, 1])
    assert model.trainer_ == "adam"
    assert "300,000 rows" in str(model.notes_[0])


def test_lm_memory_does_not_grow_with_a_jacobian(rng):
    x = rng.normal(size=(100_000, 4))
    model = NetRegressor(hidden=(60,), trainer="lm", max_epochs=1).fit(x[:50], x[:50, 0])
    tracemalloc.start()
    model.fit(x, x[:, 0])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.2 * len(x) * model.n_weights_ * 4


@pytest.mark.parametrize("estimator", [NetRegressor(), AutoRegressor()], ids=repr)
def test_text_that_is_unique_in_each_row_is_left_out_with_the_reason(estimator, mixed):
    x, y = mixed
    with pytest.warns(NetwrightWarning, match="Left out 'sample'.*identifier"):
        model = clone(estimator).fit(x.assign(sample=[f"S-{i}" for i in range(len(x))]), y)
    np.testing.assert_array_equal(model.predict(x), clone(estimator).fit(x, y).predict(x))


@pytest.mark.parametrize("trainer", TRAINERS)
@pytest.mark.parametrize("validation", [0, 0.15])
@pytest.mark.parametrize("slope", [0, 3])
def test_singular_problems_end_finite(trainer, validation, slope, rng):
    first = rng.normal(size=15)
    x = np.column_stack([first, 2 * first, rng.dirichlet(np.ones(3), 15)])
    y = slope * first + 1
    for seed in range(10):
        model = NetRegressor(trainer=trainer, validation_fraction=validation, random_state=seed).fit(x, y)
        assert np.abs(model.predict(x) - y).mean() <= 0.25 * y.std() + 1e-9


@pytest.mark.parametrize("kind", [NetRegressor, NetClassifier])
@pytest.mark.parametrize("activation", ["tanh", "relu"])
@pytest.mark.parametrize("rate", [1e3, 1e6])
def test_divergence_is_named_with_a_remedy(kind, activation, rate, friedman):
    x, y = friedman
    with pytest.raises(DivergedError, match=r"diverged.*Lower the learning rate"):
        kind(activation=activation, learning_rate=rate).fit(x, y > 14)


def test_an_infinite_cell_is_named(mixed):
    x, y = mixed
    x.loc[17, "speed"] = np.inf
    with pytest.raises(InputError, match=r"'speed'.*inf.*row 17"):
        NetRegressor().fit(x, y)


@pytest.mark.parametrize("estimator", [*(NetRegressor(trainer=name) for name in TRAINERS), AutoRegressor()], ids=repr)
def test_ctrl_c_leaves_a_usable_model(estimator, friedman, monkeypatch, tmp_path):
    checks, reason_to_stop = iter(range(10**9)), Control.reason_to_stop

    def press_ctrl_c_once(control):
        if next(checks) == 25:
            signal.raise_signal(signal.SIGINT)
        return reason_to_stop(control)

    monkeypatch.setattr(Control, "reason_to_stop", press_ctrl_c_once)
    with pytest.warns(NetwrightWarning, match="interrupted"):
        model = clone(estimator).fit(*friedman)
    assert model.score(*friedman) > 0.5
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    model.save(tmp_path / "model")
    assert load(tmp_path / "model").notes_ == model.notes_


def test_one_seed_gives_one_model_and_no_seed_collapses():
    x, y = make_classification(
        1200, 8, n_informative=6, n_classes=7, n_clusters_per_class=1, flip_y=0.2, random_state=1
    )
    alone, together = (AutoClassifier(n_jobs=jobs).fit(x[:200], y[:200]) for jobs in (1, 2))
    np.testing.assert_array_equal(alone.predict_proba(x), together.predict_proba(x))
    for estimator in (AutoClassifier(), *(NetClassifier(trainer=name) for name in TRAINERS)):
        models = [clone(estimator).set_params(random_state=seed).fit(x[:200], y[:200]) for seed in range(6)]
        accuracies = [model.score(x[200:], y[200:]) for model in models]
        assert min(accuracies) > max(2.5 / 7, max(accuracies) - 0.12), estimator
        assert len(set(accuracies)) > 1


@pytest.mark.parametrize("estimator", REGRESSORS, ids=repr)
def test_a_refit_equals_a_fresh_fit(estimator, mixed, friedman):
    refitted, fresh = clone(estimator).fit(*mixed).fit(*friedman), clone(estimator).fit(*friedman)
    np.testing.assert_array_equal(refitted.predict(friedman[0]), fresh.predict(friedman[0]))
    assert vars(refitted).keys() == vars(fresh).keys()


@pytest.mark.parametrize("estimator", [NetRegressor(1, trainer="adam"), NetRegressor(1), AutoRegressor()], ids=repr)
def test_sizes_of_one(estimator, rng):
    x = rng.normal(size=(257, 1))
    y = np.tanh(x[:, 0])
    models = [clone(estimator).fit(x, shape) for shape in (y, y[:, None], pd.DataFrame({"t": y}), list(y))]
    for model in models:
        np.testing.assert_array_equal(model.predict(x), models[0].predict(x))
    assert models[0].score(x, y) > 0.99
    np.testing.assert_allclose(models[0].predict(x[256:]), models[0].predict(x)[256:], rtol=1e-12)


@pytest.mark.parametrize("trainer", TRAINERS)
def test_the_loop_records_curves_and_returns_the_best_epoch(trainer, friedman):
    options = {"trainer": trainer, "schedule": "constant" if trainer == "adam" else "auto"}
    model = NetRegressor(patience=4, **options).fit(*friedman)
    assert model.stop_reason_ == "validation"
    assert len(model.loss_curve_) == len(model.validation_loss_curve_) == model.n_epochs_ == model.best_epoch_ + 4
    assert np.argmin(model.validation_loss_curve_) + 1 == model.best_epoch_
    cut_short = NetRegressor(max_epochs=model.best_epoch_, **options).fit(*friedman)
    np.testing.assert_array_equal(cut_short.predict(friedman[0]), model.predict(friedman[0]))


@pytest.mark.parametrize("trainer", TRAINERS)
def test_without_validation_every_epoch_runs(trainer, friedman, capsys):
    model = NetRegressor(trainer=trainer, validation_fraction=0, max_epochs=17, verbose=True).fit(*friedman)
    assert (model.n_epochs_, model.stop_reason_, model.validation_loss_curve_) == (17, "max_epochs", [])
    assert "epoch 17" in capsys.readouterr().err


@pytest.mark.parametrize("trainer", TRAINERS)
@pytest.mark.parametrize("classes", [2, 3])
def test_every_trainer_classifies(trainer, classes):
    x, y = load_iris(return_X_y=True)
    y = np.array(["a", "b", "c"])[y % classes]
    assert NetClassifier(trainer=trainer).fit(x[::2], y[::2]).score(x[1::2], y[1::2]) > 0.88


@pytest.mark.parametrize("estimator", [*(NetRegressor(trainer=name) for name in TRAINERS), AutoRegressor()], ids=repr)
def test_row_weights_count_and_zero_removes_a_row(estimator, rng):
    x = rng.normal(size=(3_000, 1))  # the best epoch follows the validation rows' own mean, so they must be many
    y = x[:, 0] + np.tile([0.0, 1.0, 1e6], 1_000)
    weights = np.tile([1.0, 3.0, 0.0], 1_000)
    predicted = clone(estimator).fit(x, y, sample_weight=weights).predict(x)
    assert np.mean(predicted - x[:, 0]) == pytest.approx(0.75, abs=0.07)
    kept = weights > 0
    np.testing.assert_array_equal(predicted, clone(estimator).fit(x[kept], y[kept], weights[kept]).predict(x))


@pytest.mark.parametrize("estimator", [NetRegressor(), AutoRegressor()], ids=repr)
def test_targets_of_any_size_are_fitted_equally_well(estimator, rng):
    x = rng.uniform(-1, 1, (400, 2))
    y = np.column_stack([1e-3 * x[:, 0] ** 2, np.sin(2 * x[:, 1]), 1e6 * x[:, 0] * x[:, 1]])
    errors = clone(estimator).fit(x[:300], y[:300]).predict(x[300:]) - y[300:]
    assert (errors.std(axis=0) < 0.02 * y.std(axis=0)).all()


def test_the_evidence_prevents_overfitting_and_switches_off_useless_inputs(rng):
    x = rng.uniform(-2, 2, (1100, 6))
    truth = np.sin(2 * x[:, 0])
    y = truth + rng.normal(0, 0.1, len(x))
    with warnings.catch_warnings(action="error"):
        plain, bayes, per_input = (
            NetRegressor((10,), validation_fraction=0, **options).fit(x[:100], y[:100])
            for options in ({"trainer": "lm"}, {"trainer": "bayes"}, {"decay_per_input": True})
        )
    errors = [np.std(model.predict(x[100:]) - truth[100:]) for model in (plain, bayes, per_input)]
    assert errors[1] < 0.75 * errors[0]
    assert errors[2] < 0.5 * errors[1]
    assert errors[2] < 0.06
    assert 3 < per_input.effective_parameters_ < bayes.effective_parameters_ < bayes.n_weights_


def test_effective_parameters_count_what_the_data_determines(rng):
    x = rng.normal(size=(500, 3))
    y = x @ [1, 2, 3] + rng.normal(0, 0.1, 500)
    repeated = NetRegressor((), trainer="bayes", validation_fraction=0).fit(np.hstack([x, x]), y)
    assert 2.9 < repeated.effective_parameters_ < 4.1  # three slopes, and at most the bias
