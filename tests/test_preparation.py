"""Scalings, transforms, codings, redundancy and balance: each does what the textbook says, as a step of the model."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.datasets import load_iris, make_friedman1
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV

from netwright import (
    AutoClassifier,
    AutoRegressor,
    InputError,
    NetClassifier,
    NetRegressor,
    Preparation,
    assess_estimator,
    load,
)
from netwright.engine.descent import Moments, StepPlan, descent_steps
from netwright.engine.network import Architecture, Rows
from netwright.estimators.preparation import recipe_for
from netwright.model.program import evaluate
from netwright.prepare.balance import balanced_rows
from netwright.prepare.even import kennard_stone
from netwright.prepare.inputs import InputCoder
from netwright.prepare.targets import code_targets
from netwright.tables.schema import learn_schema


def z_score(x):
    return (x - x.mean()) / x.std()


def robust(x):
    r = (x - np.median(x)) / np.subtract(*np.percentile(x, [75, 25]))
    return r / np.sqrt(1 + (r / 3) ** 2)


SCALINGS = {
    "zscore": z_score,
    "robust": robust,
    "minmax": lambda x: (x - x.min()) / np.ptp(x),
    "symmetric": lambda x: 2 * (x - x.min()) / np.ptp(x) - 1,
    "sigmoid": lambda x: 1 / (1 + np.exp(-z_score(x))),
    "none": lambda x: x,
}
TRANSFORMS = {"log": np.log, "sqrt": np.sqrt, "cbrt": np.cbrt, "none": lambda x: x}


def coded(x, y, kind=NetRegressor, **choices):
    """What the network is given: its inputs, and the coding of its targets."""
    estimator = kind(preparation=Preparation(**choices))
    data = estimator.settled(estimator.dataset(x, y))
    recipe, (schema, _) = recipe_for(data, estimator.preparation), learn_schema(data.table)
    raw = schema.encode(data.table)
    return evaluate(InputCoder(schema, raw, recipe).standard.node, raw), code_targets(data, recipe)


def read_by(model):
    return [column.name for column in model.model_.schema.columns]


@pytest.mark.parametrize("scaling", SCALINGS)
@pytest.mark.parametrize("transform", TRANSFORMS)
def test_each_column_gets_its_own_formula(scaling, transform, rng):
    x, y = rng.lognormal(size=(50, 3)), rng.lognormal(size=(50, 2))
    own = {"scaling": {"x1": scaling, "*": "minmax"}, "transform": {1: transform, "x2": "sqrt"}}
    inputs, targets = coded(x, y, **own, target_scaling={"y1": scaling}, target_transform={"y1": transform})
    expected = [x[:, 0], TRANSFORMS[transform](x[:, 1]), np.sqrt(x[:, 2])]
    expected = [SCALINGS[name](values) for name, values in zip(("minmax", scaling, "minmax"), expected, strict=True)]
    np.testing.assert_allclose(inputs, np.transpose(expected), atol=1e-12)
    if scaling != "robust":  # a target is not clipped
        np.testing.assert_allclose(targets.values[:, 1], SCALINGS[scaling](TRANSFORMS[transform](y[:, 1])), atol=1e-6)
    np.testing.assert_allclose(targets.decode(targets.values), y, rtol=1e-4, atol=1e-6)
    np.testing.assert_array_equal(targets.encode(y), targets.values)


@pytest.mark.parametrize("estimator", [NetRegressor(hidden=()), AutoRegressor("compact", sizes=[1])])
@pytest.mark.parametrize(("transform", "back"), [("log", np.exp), ("sqrt", np.square), ("cbrt", lambda m: m**3)])
def test_a_transformed_target_comes_back_as_a_mean(estimator, transform, back, rng, tmp_path):
    x = rng.uniform(2.5, 3, (4_000, 1))
    y = back(x[:, 0] + rng.normal(0, 0.7, 4_000).clip(-2.4, 2.4))
    model = clone(estimator).set_params(preparation=Preparation(target_transform=transform)).fit(x, y)
    assert back(x).mean() < 0.95 * y.mean()
    assert model.predict(x).mean() == pytest.approx(y.mean(), rel=0.015)
    model.save(tmp_path / "model")
    np.testing.assert_array_equal(load(tmp_path / "model").predict(x), model.predict(x))


def test_a_logarithm_copes_with_zeros_and_refuses_negative_numbers(rng):
    x = rng.poisson(2, (80, 1)).astype(float)
    model = NetRegressor(hidden=(), preparation=Preparation(transform="log")).fit(x, np.log1p(x[:, 0]))
    np.testing.assert_allclose(model.predict([[0], [20]]), np.log([1, 21]), atol=1e-3)
    assert -3 < model.predict([[-50]])[0] < 0
    with pytest.raises(InputError, match=r"'x0' goes down to -1.*'cbrt'"):
        model.fit(x - 1, x[:, 0])


def test_auto_takes_logarithms_only_where_they_help(rng):
    x = rng.lognormal(0, 1.2, (1_200, 2))
    power_law = x[:, 0] ** 0.8 / x[:, 1] ** 0.3 * rng.lognormal(0, 0.02, 1_200)
    model = AutoRegressor("compact").fit(x[:200], power_law[:200])
    assert sum(note.decision.startswith("Took the logarithm") for note in model.notes_) == 2
    assert model.score(x[200:], power_law[200:]) > 0.995
    straight = AutoRegressor().fit(x[:200], x[:200] @ [1, 2] + rng.normal(0, 0.1, 200))
    assert not any(note.decision.startswith("Took") for note in straight.notes_)


@pytest.mark.parametrize(("coding", "codes"), [("0/1", [0, 1]), ("-1/1", [-1, 1]), ("0.1/0.9", [0.1, 0.9])])
@pytest.mark.parametrize("first_row", [0, 50])
def test_output_codings_give_probabilities(coding, codes, first_row):
    x, y = (part[first_row:] for part in load_iris(return_X_y=True))
    np.testing.assert_allclose(np.unique(coded(x, y, NetClassifier, output_coding=coding)[1].values), codes)
    for estimator in (NetClassifier(hidden=4), NetClassifier(trainer="adam"), AutoClassifier()):
        probabilities = estimator.set_params(preparation=Preparation(output_coding=coding)).fit(x, y).predict_proba(x)
        np.testing.assert_allclose(probabilities.sum(axis=1), 1)
        assert probabilities.min() >= 0
        assert (probabilities.argmax(axis=1) == y - y.min()).mean() > 0.93
        assert probabilities.max(axis=1).mean() > 0.8


def test_one_of_each_correlated_pair_is_dropped(rng):
    x = pd.DataFrame(rng.normal(size=(100, 2)), columns=["a", "b"])
    x = x.assign(minus_a=rng.normal(0, 0.05, 100) - x.a, half=x.a + x.b)
    model = NetRegressor(hidden=(), preparation=Preparation(drop_correlated=0.95)).fit(x, x.half)
    assert read_by(model) == ["a", "b", "half"]
    assert model.score(x.drop(columns="minus_a"), x.half) > 0.999


def test_principal_components_by_retained_variance(rng, tmp_path):
    x = rng.normal(size=(120, 3)) @ rng.normal(size=(3, 12)) + rng.normal(0, 0.01, (120, 12))
    expected = PCA(0.999, whiten=True).fit_transform((x - x.mean(axis=0)) / x.std(axis=0)) * np.sqrt(120 / 119)
    np.testing.assert_allclose(np.abs(coded(x, x[:, 0], components=0.999)[0]), np.abs(expected), atol=1e-8)
    net = NetRegressor(hidden=2, preparation=Preparation(components=3)).fit(x, np.tanh(x[:, 0]))
    assert net.n_weights_ == (3 + 1) * 2 + 3
    for model in (net, AutoRegressor("compact", 30, preparation=net.preparation).fit(x, np.tanh(x[:, 0]))):
        model.save(tmp_path / "model")
        assert load(tmp_path / "model").score(x, np.tanh(x[:, 0])) > 0.99


def test_an_input_must_earn_its_place(rng):
    x = pd.DataFrame(rng.uniform(-1, 1, (200, 3)), columns=["a", "b", "noise"])
    x["copy"], y = x.a * 2, x.a * x.b + rng.normal(0, 0.02, 200)
    model = NetRegressor(hidden=6, preparation=Preparation(test_inputs=True)).fit(x, y)
    assert read_by(model) in (["a", "b"], ["b", "copy"])
    tests = {test["column"]: test for test in model.input_tests_}
    assert tests["b"]["error_without"] > 20 * tests["b"]["error_with"]
    assert not tests["noise"]["kept"]


def test_auto_finds_a_few_inputs_among_many():
    x, y = make_friedman1(1_200, 200, noise=1, random_state=0)
    assert AutoRegressor().fit(x[:200], y[:200]).score(x[200:], y[200:]) > 0.92


def test_auto_reads_spectra_through_their_components(rng):
    amounts, bands = rng.uniform(size=(600, 4)), np.exp(-(((np.linspace(0, 1, 120) - rng.random((4, 1))) / 0.15) ** 2))
    spectra = (1 + amounts @ bands) * rng.uniform(0.5, 2, (600, 1)) + rng.normal(0, 0.001, (600, 120))
    share = amounts[:, 0] / amounts.sum(axis=1)
    model = AutoRegressor().fit(spectra[:100], share[:100])
    board = model.leaderboard_
    assert board.filter(board["candidate"].str.contains("components|shape"))["share"].sum() > 0.8
    assert model.score(spectra[100:], share[100:]) > 0.97


@pytest.mark.parametrize("estimator", [NetClassifier(hidden=(), trainer="adam"), AutoClassifier()])
@pytest.mark.parametrize("balance", [None, "weights", "oversample", "undersample"])
def test_balancing_moves_the_boundary_to_the_middle(estimator, balance, rng):
    y = np.repeat([0, 1], [1_800, 200])
    x = rng.normal(size=(2_000, 1)) + y[:, None] * 2
    model = clone(estimator).set_params(preparation=Preparation(balance=balance)).fit(x, y)
    assert model.predict_proba([[1.0]])[0, 1] == pytest.approx(0.5 if balance else 0.1, abs=0.09)


@pytest.mark.parametrize(("balance", "each"), [("oversample", 18), ("undersample", 3)])
def test_resampled_classes_stay_interleaved_in_every_epoch(balance, each, rng):
    classes, cells = np.repeat([0, 1, 2], [20, 7, 3]), np.zeros((30, 1), np.float32)
    rows = balanced_rows(Rows(cells, cells, np.ones(30, np.float32), np.arange(2, 30)), classes, balance, rng)
    before, network = rows.chosen.copy(), Architecture((1, 1), ("linear",))
    weights, *moments = np.zeros((4, 2), np.float32)
    plan = StepPlan(3, 1, 0, 0.1, 0.9, 0.9, 0.0, 0.0)
    descent_steps(network.workspace(), weights, rows, plan, Moments(*moments, np.uint64([1])), 0, 1)
    assert classes[rows.chosen].tolist() == [0, 1, 2] * each
    assert (rows.chosen != before).any()
    assert rows.chosen.min() >= 2


def test_kennard_stone_takes_the_farthest_row_each_time(rng):
    points = rng.normal(size=(300, 3))
    distances, taken = cdist(points, points), kennard_stone(points, 12)
    assert distances[taken[0], taken[1]] == distances.max()
    assert [distances[taken[:count]].min(axis=0).argmax() for count in range(2, 12)] == taken[2:].tolist()


def test_an_even_subsample_and_an_even_split():
    x, y = load_iris(return_X_y=True)
    model = NetClassifier(hidden=3, validation_fraction=0, preparation=Preparation(subsample=30)).fit(x, y)
    assert "Learned from 30 of 150 rows" in str(model.notes_[0])
    assert model.score(x, y) > 0.93
    even = NetClassifier(hidden=3, preparation=Preparation(splitting="kennard_stone"))
    assessment = assess_estimator(even, x, y)
    assert (assessment.method, np.bincount(assessment.tested.y).tolist()) == ("a Kennard-Stone test part", [10] * 3)
    assert "interpolation" in str(assessment)
    with pytest.raises(InputError, match="cannot keep groups whole"):
        even.fit(x, y, groups=np.arange(150) // 3)


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"scaling": "standard"}, "one of 'zscore'"),
        ({"transform": {"nowhere": "log"}}, "no column 'nowhere'"),
        ({"scaling": {"alloy": "minmax"}}, "is for numbers"),
        ({"roles": {"alloy": "colour"}}, "role of 'alloy'"),
        ({"roles": {"alloy": ["a", "a"]}}, "each once"),
        ({"components": 1.5}, "share of the variance"),
        ({"drop_correlated": 95}, "at most 1"),
        ({"output_coding": "-1/1"}, "no effect in regression"),
    ],
)
def test_a_mistaken_choice_is_refused(choices, message, mixed):
    with pytest.raises(InputError, match=message):
        NetRegressor(preparation=Preparation(**choices)).fit(*mixed)


def test_a_grid_search_can_choose_the_preparation(rng):
    x = rng.lognormal(size=(60, 1))
    net = NetRegressor(hidden=(), preparation=Preparation())
    search = GridSearchCV(net, {"preparation__transform": ["none", "log", "sqrt"]}).fit(x, np.log(x[:, 0]))
    assert repr(search.best_estimator_.preparation) == "Preparation(transform='log')"
    assert net.preparation == Preparation()
