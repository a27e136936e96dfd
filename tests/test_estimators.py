"""The estimators as scikit-learn and data frames meet them."""

import pickle
from contextlib import nullcontext

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.utils.estimator_checks import parametrize_with_checks

from netwright import (
    AutoClassifier,
    AutoRegressor,
    InputError,
    NetClassifier,
    NetRegressor,
    NetwrightWarning,
    Perceptron,
)

EXPECTED_FAILURES = {
    "check_sample_weight_equivalence_on_dense_data": (
        "Rows are split at random for validation, so a repeated row can fall on both sides where a weighted one "
        "cannot. scikit-learn exempts its own estimators that sample rows for the same reason."
    )
}


@parametrize_with_checks(
    [NetRegressor(), NetClassifier(), AutoRegressor(), AutoClassifier(), Perceptron()],
    expected_failed_checks=lambda _: EXPECTED_FAILURES,
)
def test_scikit_learn_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # or one check is skipped
    check(estimator)


def as_polars(frame):
    return pl.DataFrame({name: [None if pd.isna(v) else v for v in column] for name, column in frame.items()})


@pytest.mark.parametrize(
    "convert",
    [
        as_polars,
        lambda x: as_polars(x).cast({"alloy": pl.Categorical}),
        lambda x: x.to_numpy(),
        lambda x: x.to_numpy().tolist(),
        lambda x: x.astype({"alloy": "category", "load": "Float64"}),
        lambda x: x.astype(object),
        lambda x: x.set_axis(range(len(x), 0, -1)),
    ],
)
def test_every_kind_of_table_gives_the_same_model(convert, mixed):
    x, y = mixed
    expected = NetRegressor().fit(x, y)
    assert expected.score(x, y) > 0.99
    np.testing.assert_array_equal(NetRegressor().fit(convert(x), y).predict(convert(x)), expected.predict(x))
    np.testing.assert_array_equal(expected.predict(convert(x)), expected.predict(x))


def test_columns_are_matched_by_name(mixed):
    x, y = mixed
    model = NetRegressor().fit(x, y)
    assert list(model.feature_names_in_) == list(x)
    np.testing.assert_array_equal(model.predict(x.iloc[:, ::-1].assign(extra=1)), model.predict(x))
    with pytest.raises(InputError, match="no column 'load'"):
        model.predict(x.drop(columns="load"))
    with pytest.warns(NetwrightWarning, match=r"'alloy' in row 0.*'tin'"):
        assert np.isfinite(model.predict(x[:1].assign(alloy="tin"))).all()


def test_the_training_schema_rules(rng):
    x = pd.DataFrame({"grade": pd.Categorical(rng.choice([1, 2, 3], 90)), "dose": rng.uniform(0, 1, 90)})
    model = NetRegressor().fit(x, x.dose + (x.grade == 2))
    spelled = pd.DataFrame({"grade": ["1.0", " 2", 3.0], "dose": ["0.5", " 0.5 ", 0.5]})
    np.testing.assert_allclose(model.predict(spelled), [0.5, 1.5, 0.5], atol=0.01)
    with pytest.warns(NetwrightWarning) as warned:
        model.predict(pd.DataFrame({"grade": [1, None], "dose": ["n/a", "0.5"]}))
    assert ["'grade' in row 1" in str(warned[0].message), "'dose' in row 0" in str(warned[1].message)] == [True, True]
    with pytest.raises(InputError, match=r"'dose'.*'<0.01' in row 1"):
        model.predict(pd.DataFrame({"grade": [1, 1], "dose": ["0.5", "<0.01"]}))


@pytest.mark.parametrize("kind", [NetRegressor, AutoRegressor])
def test_only_a_constant_column_is_dropped(kind, rng):
    sparse = np.where(rng.random(400) < 0.05, rng.uniform(1, 2, 400), 0)
    x = pd.DataFrame({"constant": 14.62, "tiny": rng.uniform(1e-15, 2e-15, 400), "sparse": sparse})
    y = x.tiny * 1e15 + x["sparse"]
    model = kind().fit(x, y)
    assert [column.name for column in model.model_.schema.columns] == ["tiny", "sparse"]
    assert model.score(x.drop(columns="constant"), y) > 0.999


@pytest.mark.parametrize("kind", [NetRegressor, AutoRegressor])
def test_with_nothing_to_learn_from_it_gives_the_mean(kind, rng):
    y = rng.normal(10, 1, 300)
    assert kind().fit(np.ones((300, 2)), y).predict(np.ones((1, 2))) == pytest.approx(y.mean(), abs=0.2)


@pytest.mark.parametrize("kind", [NetClassifier, AutoClassifier])
def test_rare_classes_keep_their_probabilities(kind, rng):
    y = np.repeat(list("abcd"), [100, 80, 3, 1])
    x = rng.normal(size=(len(y), 2)) + 4 * (y == "b")[:, None]
    with pytest.warns(NetwrightWarning, match="'c', 'd'.*too small to score"):
        model = kind().fit(x, y)
    assert model.predict_proba(x).shape == (len(y), 4)
    np.testing.assert_allclose(model.predict_proba(x).sum(axis=1), 1)
    assert model.score(x, y) > 0.95


def test_rows_with_no_target_are_left_out_and_named(mixed):
    x, y = mixed
    with pytest.warns(NetwrightWarning, match=r"Left out 2 rows.*rows 20, 30"):
        model = NetRegressor().fit(x, y.mask(y.index.isin([20, 30])))
    np.testing.assert_array_equal(model.predict(x), NetRegressor().fit(x.drop([20, 30]), y.drop([20, 30])).predict(x))


def test_grid_search_and_pickle(mixed):
    search = GridSearchCV(NetRegressor(), {"hidden": [(), (8,)]}, cv=KFold(3, shuffle=True, random_state=0))
    search.fit(*mixed)
    assert search.best_params_ == {"hidden": (8,)}
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(search)).predict(mixed[0]), search.predict(mixed[0]))


def test_names_that_look_like_positions_are_still_names(rng):
    x = rng.normal(size=(60, 2))
    model = NetRegressor(()).fit(pd.DataFrame(x, columns=["x1", "x0"]), x[:, 0])
    assert model.score(x, x[:, 0]) > 0.999
    assert NetRegressor(()).fit(pd.DataFrame(x), x[:, 0]).score(pd.DataFrame(x)[[1, 0]], x[:, 0]) > 0.999
    with pytest.raises(InputError, match="no column 'x10'"):
        NetRegressor(()).fit(pd.DataFrame(x, columns=[10, 20]), x[:, 0]).predict(pd.DataFrame(x, columns=[20, 30]))


def test_dates_and_flags_in_any_spelling(rng):
    x = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=60), "on": rng.random(60) < 0.5})
    y = np.arange(60) + 30 * x.on
    model = NetRegressor(()).fit(x.assign(day=x.day.dt.date), y)
    assert model.score(x.astype({"on": int}), y) > 0.999


@pytest.mark.parametrize(
    ("cells", "refused"),
    [
        (["0.5", "1", "2", "10"] * 15 + ["<0.01"], True),
        ([*map(str, range(25)), *["<0.3"] * 36], True),
        (["2", "3", "4", "5more"] * 15 + ["2"], False),
    ],
)
def test_stray_text_does_not_turn_measurements_into_categories(cells, refused):
    with pytest.raises(InputError, match="should hold numbers") if refused else nullcontext():
        assert NetRegressor(()).fit(pd.DataFrame({"dose": cells}), np.arange(61)).model_.schema.columns[0].levels


def test_score_matches_targets_by_name_and_skips_gaps(mixed):
    x, y = mixed
    targets = pd.DataFrame({"a": y, "b": 100 * y})
    model = NetRegressor().fit(x, targets)
    assert model.score(x, targets[["b", "a"]].mask(targets.a > 2)) > 0.99


def test_classes_that_differ_only_in_padding_are_one():
    x, y = np.tile([[1.0], [2.0], [-3.0]], (10, 1)), ["p", "p ", "n"] * 10
    model = NetClassifier().fit(x, y)
    assert (list(model.classes_), model.score(x, y)) == (["n", "p"], 1)
