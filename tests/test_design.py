"""Automatic design: the committee, the compact search, the leaderboard and the limits on size and time."""

import itertools
import math
import time

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine, make_friedman1

from netwright import AutoClassifier, AutoRegressor, InputError, load
from netwright.design.blend import blend_shares
from netwright.design.leaderboard import FORMULAS, criteria
from netwright.model.file import model_bytes
from netwright.model.steps import Affine, Interpolate, Locate


@pytest.fixture(scope="module")
def friedman():
    return make_friedman1(1300, 7, noise=1.0, random_state=0)


@pytest.fixture(scope="module")
def committee(friedman):
    return AutoRegressor().fit(friedman[0][:300], friedman[1][:300])


def test_the_committee_comes_close_to_the_noise(committee, friedman):
    assert np.std(committee.predict(friedman[0][300:]) - friedman[1][300:]) < 1.2
    board = committee.leaderboard_
    assert board["candidate"].to_list() == ["curved", "plain", "sparse", "Bayesian", "linear"]
    assert board["share"].sum() == pytest.approx(1)
    assert (board["prediction_seconds"] > 0).all()
    assert board["connections_per_second"][-1] * board["prediction_seconds"][-1] == pytest.approx(7)
    assert board["gcv"].is_null().to_list() == [True, True, True, False, False]


def test_no_member_runs_wild_on_an_odd_row(committee, friedman, rng):
    y = friedman[1][:300]
    assert np.abs(committee.predict(rng.choice([-1e6, 1e6], (500, 7))) - y.mean()).max() < 1.5 * np.ptp(y)


def test_a_hopeless_family_is_dropped_early(rng):
    x = rng.uniform(-1, 1, (150, 2))
    board = AutoRegressor().fit(x, np.tanh(2 * x[:, 0] - x[:, 1])).leaderboard_
    dropped = board.filter(remark="dropped early")
    assert "plain" in dropped["candidate"]
    assert dropped["folds"].max() < board["folds"].max() == 5


def test_blend_shares_follow_the_errors(rng):
    errors = rng.normal(size=(3, 4000, 1)) * np.array([1e-6, 2e-6, 1])[:, None, None]
    np.testing.assert_allclose(blend_shares(errors, np.ones(4000), rng), [0.8, 0.2, 0], atol=0.02)


def test_criteria_follow_their_formulas():
    fit = 100 * math.log(4)
    expected = [fit + 22, fit + 22 + 3, fit + 11 * math.log(100), 4 * 110 / 90, 4 / 0.81, (4 * 110 / 90) ** 0.5]
    assert list(criteria(4, 100, 10, True).values()) == pytest.approx(expected)
    assert criteria(0.5, 100, 10, False)["bic"] == pytest.approx(50 + 10 * math.log(100))
    assert [name for name, value in criteria(4, 100, 150, True).items() if value is not None] == ["aic", "bic"]


def test_the_leaderboard_of_a_linear_model_matches_least_squares(rng):
    x = rng.normal(size=(500, 4))
    model = AutoRegressor("compact", sizes=[()]).fit(x, x @ [1, 2, 3, 4] + rng.normal(0, 2, 500))
    entry = model.leaderboard_.row(0, named=True)
    assert entry["effective_parameters"] == pytest.approx(4.5, abs=0.6)
    assert entry["training_error"] < entry["expected_test_error"] == pytest.approx(entry["validation_error"], rel=0.02)


@pytest.mark.parametrize("criterion", [*FORMULAS, "misclassification", "fastest"])
def test_each_criterion_selects(criterion):
    x, y = load_wine(return_X_y=True)
    model = AutoClassifier("compact", criterion=criterion, sizes=[(), 1, 3]).fit(x[:, :4], y)
    board = model.leaderboard_
    chosen = board.filter(share=1.0)
    assert chosen["weights"].item() == model.n_weights_
    if criterion == "fastest":
        close = board.filter(board["validation_error"] <= 1.05 * board["validation_error"].min())
        assert model.n_weights_ == close["weights"].min()
    else:
        assert chosen[criterion].item() == board[criterion].min()


def test_a_criterion_chooses_one_family_of_the_committee(friedman):
    board = AutoRegressor(criterion="bic").fit(friedman[0][:150], friedman[1][:150]).leaderboard_
    assert board.filter(share=1.0)["bic"].item() == board["bic"].min()


def test_a_skewed_target_is_learned_as_its_logarithm(rng):
    x = rng.normal(size=(1400, 3))
    mean = np.exp(x @ [0.8, 0.5, -0.4])
    y = mean * rng.lognormal(-0.02, 0.2, 1400)
    model = AutoRegressor().fit(x[:400], y[:400])
    board = model.leaderboard_
    assert board.filter(board["candidate"].str.contains("log"))["share"].sum() > 0.5
    assert np.median(np.abs(model.predict(x[400:]) / mean[400:] - 1)) < 0.08


@pytest.mark.parametrize("goal", ["accuracy", "compact"])
def test_a_linear_law_is_exact_out_to_the_ends_of_a_long_tail(goal, rng):
    x = np.column_stack([rng.lognormal(0, 1.5, 200), rng.normal(1000, 1, 200)])
    y = 3 * x[:, 0] - 2 * x[:, 1] + 7
    asked = np.linspace(x.min(axis=0), x.max(axis=0), 50)
    model = AutoRegressor(goal).fit(x, y)
    assert np.abs(model.predict(asked) - (3 * asked[:, 0] - 2 * asked[:, 1] + 7)).max() < 1e-5 * y.std()


@pytest.mark.parametrize(("rows", "inputs", "limit"), [(200, 10, 25), (60, 20, None), (30, 12, None)])
@pytest.mark.parametrize("noise", [0, 0.1])
def test_compact_keeps_inputs_that_a_linear_model_needs(rows, inputs, limit, noise, rng):
    x = rng.normal(size=(rows + 100, inputs))
    model = AutoRegressor("compact", limit).fit(x[:rows], x[:rows].sum(axis=1) + rng.normal(0, noise, rows))
    assert model.score(x[rows:], x[rows:].sum(axis=1)) > (0.99 if noise else 1 - 1e-12)


def test_a_linear_law_is_exact_on_nearly_collinear_inputs_and_drops_idle_ones(rng):
    x = rng.normal(size=(100, 3))
    x[:, 1] = x[:, 0] + 1e-4 * x[:, 1]
    model = AutoRegressor("compact").fit(x, x[:, 1] - x[:, 0])
    assert (model.n_weights_, model.score(5 * x, 5 * (x[:, 1] - x[:, 0]))) == (3, pytest.approx(1, abs=1e-12))


@pytest.mark.parametrize("heavy", [1e3, 1e5])
def test_one_very_heavy_row_spoils_neither_the_fit_nor_the_intervals(heavy, friedman):
    x, y = friedman
    lower, upper = AutoRegressor().fit(x[:120], y[:120], np.r_[heavy, np.ones(119)]).predict_interval(x[120:])
    assert np.mean((lower <= y[120:]) & (y[120:] <= upper)) > 0.8


def test_a_sawtooth_earns_a_second_layer_only_after_the_first_stops_helping(rng):
    x = rng.uniform(0, 1, (600, 1))
    model = AutoRegressor("compact", max_weights=60).fit(x, (5 * x[:, 0]) % 1)
    board = model.leaderboard_.filter(model.leaderboard_["candidate"] != "distilled")
    depths = [shape.count("-") - 1 for shape in board["architecture"]]
    assert depths == sorted(depths)
    assert board["remark"][1].startswith("size rule")
    assert board["remark"][depths.index(1) + 2] == "more units"
    assert board["remark"][depths.index(2)].startswith("a second layer")
    _, first, second, _ = map(int, board["architecture"][depths.index(2)].split("-"))
    assert second == math.ceil(first / 2)
    asked = np.linspace(0, 1, 999)
    assert np.median(np.abs(model.predict(asked[:, None]) - (5 * asked) % 1)) < 0.02


def test_compact_drops_idle_inputs_and_takes_a_small_network(rng, tmp_path):
    x = pd.DataFrame(rng.uniform(-1, 1, (300, 6)), columns=list("abcdef"))
    y = np.tanh(2 * x.b - x.e) + rng.normal(0, 0.05, 300)
    AutoRegressor("compact").fit(x, y).save(tmp_path / "model")
    model = load(tmp_path / "model")
    assert model.n_weights_ < 20
    assert model.score(x[["e", "b"]], y) > 0.98
    assert "Left out 'a', 'c', 'd', 'f'" in [note.decision for note in model.notes_]


@pytest.mark.parametrize(("goal", "limit"), [("compact", 1), ("compact", 30), ("accuracy", 12), ("accuracy", 3000)])
def test_max_weights_is_hard(goal, limit, friedman):
    x, y = friedman
    model = AutoRegressor(goal, max_weights=limit).fit(x[:150], y[:150])
    steps = model.model_.program.only("prediction", "lower").steps
    arrays = [value for s in steps if isinstance(s, Affine | Interpolate) for value in vars(s).values()]
    knots = [step.knots for step in steps if isinstance(step, Locate)]
    assert sum(array.size for array in arrays + knots) == model.n_weights_ <= limit
    assert model.score(x[150:], y[150:]) > {1: -0.05, 12: 0.6, 30: 0.7, 3000: 0.85}[limit]


@pytest.mark.parametrize("goal", ["accuracy", "compact"])
def test_a_seed_gives_one_file_for_any_number_of_workers(goal, mixed):
    alone, together = (AutoRegressor(goal, 60 if goal == "compact" else None, n_jobs=n).fit(*mixed) for n in (1, 2))
    together.model_.estimator["options"]["n_jobs"] = 1
    assert model_bytes(alone.model_) == model_bytes(together.model_)


@pytest.mark.parametrize("goal", ["accuracy", "compact"])
def test_a_time_limit_returns_the_best_so_far(goal, monkeypatch):
    """The clock here ticks when it is read, so that the test does not depend on the machine's speed."""
    x, y = make_friedman1(300_000, 10, noise=1.0, random_state=0)
    ticks = itertools.count(1e9, 0.002)
    monkeypatch.setattr(time, "time", lambda: next(ticks))
    model = AutoRegressor(goal, time_limit=1, n_jobs=1).fit(x, y)
    assert next(ticks) - 1e9 < 1.1
    assert model.score(x[:5000], y[:5000]) > 0.7
    assert any("time limit" in str(note) for note in model.notes_)


def test_a_very_wide_table_is_adapted_to(rng):
    hidden = rng.normal(size=(140, 1))
    x = hidden + rng.normal(size=(140, 1500))
    model = AutoRegressor().fit(x[:40], hidden[:40, 0])
    assert any("40 rows are few for 1,500 inputs" in str(note) for note in model.notes_)
    assert model.score(x[40:], hidden[40:, 0]) > 0.8


def test_probabilities_are_calibrated_and_costs_move_the_answer(rng, tmp_path):
    x = rng.normal(size=(5600, 2))
    chance = 1 / (1 + np.exp(-2 * x[:, 0] * x[:, 1]))
    y = np.where(rng.random(5600) < chance, "fail", "ok")
    AutoClassifier(threshold=0.8).fit(x[:600], y[:600]).save(tmp_path / "model")
    model = load(tmp_path / "model")
    said = model.predict_proba(x[600:])[:, 1]
    for rows in np.array_split(np.argsort(said), 5):
        assert said[rows].mean() == pytest.approx(1 - chance[600:][rows].mean(), abs=0.07)
    np.testing.assert_array_equal(model.predict(x[600:]) == "ok", said > 0.8)
    for costs in ({"fail": {"ok": 4}}, [[0, 8], [2, 0]]):
        np.testing.assert_array_equal(AutoClassifier(costs=costs).fit(x[:600], y[:600]).predict(x), model.predict(x))


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (AutoRegressor(goal="small"), "goal must be one of"),
        (AutoRegressor(max_weights=0), "max_weights must be"),
        (AutoRegressor(time_limit=-1), "time_limit must be"),
        (AutoRegressor(criterion="misclassification"), "is for classes"),
        (AutoRegressor(tolerance=0.1), "tolerance has no effect"),
        (AutoRegressor(sizes=[3]), "sizes has no effect"),
        (AutoRegressor("compact", sizes=3), "sizes must list"),
        (AutoRegressor("compact", 20, sizes=[9]), "37 weights, and max_weights is 20"),
        (AutoRegressor(limits=(1, 0)), "low below high"),
        (AutoRegressor(limits=(0, 1)), "'y' is declared to lie from 0 to 1, but is 2 in row 2"),
        (AutoRegressor(limits={"z": "positive"}), "limit on 'z'"),
        (AutoClassifier(max_weights=2), "too small"),
        (AutoClassifier(threshold=0.3), "two classes"),
        (AutoClassifier(costs=[[0, 1], [1, 0]]), "3 x 3"),
        (AutoClassifier(costs={5: {1: 2}}), "costs names 5"),
        (AutoClassifier(costs={0: {1: -2}}), "at least 0"),
    ],
)
def test_an_option_that_cannot_apply_is_refused(estimator, message, rng):
    with pytest.raises(InputError, match=message):
        estimator.fit(rng.normal(size=(30, 2)), np.arange(30) % 3)
