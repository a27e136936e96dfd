"""The best inputs by a model, against functions whose best inputs are known."""

import io

import numpy as np
import pandas as pd
import pytest

from netwright import AutoClassifier, AutoRegressor, InputError, NetRegressor, NetwrightWarning, load, optimise


def two_hills(a, b):
    return np.exp(-((a - 2) ** 2 + (b - 3) ** 2) / 3) + 0.7 * np.exp(-((a - 7) ** 2 + (b - 7) ** 2) / 3)


@pytest.fixture(scope="module")
def hills():
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.uniform(0, 10, (700, 3)), columns=["a", "b", "idle"]).assign(kind=rng.choice(["p", "q"], 700))
    y = pd.DataFrame({"gain": two_hills(x.a, x.b) + 0.3 * (x.kind == "q"), "cost": x.a + x.b})
    return AutoRegressor(max_weights=12_000).fit(x, y + rng.normal(0, 0.03, y.shape))


def test_it_finds_the_known_optimum_of_a_noisy_function(hills):
    found = optimise(hills, maximise="gain")
    best = found.row(0, named=True)
    assert np.hypot(best["a"] - 2, best["b"] - 3) < 0.3
    assert best["kind"] == "q"
    assert best["lower_gain"] < 1.3 < best["upper_gain"]
    np.testing.assert_allclose(hills.predict(found)[:, 0], found["predicted_gain"], rtol=1e-12)
    assert found["predicted_gain"].is_sorted(descending=True)
    assert found.equals(optimise(hills, maximise="gain"))


def test_later_answers_differ_where_it_matters(hills):
    second = optimise(hills, maximise="gain", fixed={"kind": "p"}, answers=2).row(1, named=True)
    assert np.hypot(second["a"] - 7, second["b"] - 7) < 0.4


def test_bounds_and_limits_on_another_target_hold(hills):
    found = optimise(hills, maximise="gain", bounds={"a": (5, None)}, limits={"cost": (None, 13)}, answers=1)
    np.testing.assert_allclose(found.select("a", "b", "predicted_cost").row(0), [6.5, 6.5, 13], atol=0.35)
    assert found["predicted_cost"][0] <= 13


def test_a_target_is_hit_or_the_miss_is_named(hills):
    found = optimise(hills, hit={"gain": 0.8, "cost": 5})
    np.testing.assert_allclose(found.select("predicted_gain", "predicted_cost"), [[0.8, 5]] * 3, atol=0.02)
    counts = [len(optimise(hills, hit={"gain": 0.6, "cost": 5}, random_state=seed)) for seed in range(8)]
    assert counts.count(3) >= 6  # a single search for each answer finds all three only half the time
    with pytest.warns(NetwrightWarning, match="Could not hit"):
        assert len(optimise(hills, hit={"gain": 9})) == 1


def test_it_stays_by_the_rows_unless_told_otherwise(rng, tmp_path):
    x = pd.DataFrame(rng.uniform(0, 1, (900, 2)), columns=["a", "b"]).query("a < 0.4 or b < 0.4")  # an L
    x["count"] = rng.integers(1, 5, len(x))
    model = NetRegressor(hidden=()).fit(x, (x.a + x.b - 0.02 * (x["count"] - 1)).rename("y"))
    assert optimise(model, maximise="y")["predicted_y"][0] < 1.6
    assert not (optimise(model, hit={"y": 1})["count"].to_numpy() % 1).any()
    with pytest.raises(InputError, match="extrapolate"):
        optimise(model, maximise="y", fixed={"a": 0.9, "b": 0.9})
    with pytest.warns(NetwrightWarning, match="outside the training range"):
        assert optimise(model, maximise="y", bounds={"a": (0, 3)}, extrapolate=True)["predicted_y"][0] > 3.9
    model.save(tmp_path / "model")
    assert optimise(load(tmp_path / "model"), maximise="y", rows=x).equals(optimise(model, maximise="y"))


def test_a_class_is_made_likely(mixed):
    model = AutoClassifier(goal="compact", sizes=[3]).fit(mixed[0], np.where(mixed[1] > 1, "worn", "fine"))
    assert optimise(model, maximise="worn")["probability_worn"][0] > 0.95


@pytest.mark.parametrize(
    ("wishes", "message"),
    [
        ({}, "Give one aim"),
        ({"maximise": "gain", "minimise": "cost"}, "Give one aim"),
        ({"maximise": "a"}, "no target 'a'"),
        ({"maximise": "gain", "fixed": {"c": 1}}, "no input 'c'"),
        ({"maximise": "gain", "fixed": {"kind": "r"}}, "no level 'r'"),
        ({"maximise": "gain", "fixed": {"a": "much"}}, "cannot be read"),
        ({"maximise": "gain", "fixed": {"a": 50}}, "within the training range"),
        ({"maximise": "gain", "bounds": {"a": 5}}, "must be .low, high."),
        ({"maximise": "gain", "limits": {"cost": (None, -9)}}, "meet the limits"),
        ({"hit": {"gain": "nan"}}, "not a number"),
    ],
)
def test_a_mistake_is_named(wishes, message, hills):
    with pytest.raises(InputError, match=message):
        optimise(hills, **wishes)


def test_the_command_prints_rows_that_predict_confirms(cli, rng, tmp_path):
    table = pd.DataFrame({"t=1": rng.uniform(0, 4, 150), "day": pd.date_range("2021-01-01", periods=150)})
    table["y"] = (table["t=1"] - 1.5) ** 2 + np.arange(150) / 100 + rng.normal(0, 0.02, 150)
    table.to_csv(tmp_path / "t.csv", index=False)
    cli("fit", tmp_path / "t.csv", "--target", "y", "--hidden", 4, "--out", tmp_path / "m")
    done = cli("optimise", tmp_path / "m", "--minimise", "y", "--bound", "day=2021-02-01:", "--bound", "t=1=1:3")
    assert (done.returncode, "Warning" in done.stderr, "not at hand" in done.stderr) == (0, False, False)
    found = pd.read_csv(io.StringIO(done.stdout))
    assert found["t=1"][0] == pytest.approx(1.5, abs=0.15)
    assert "2021-02-01" <= found.day[0] < "2021-02-10"
    found[["t=1", "day"]].to_csv(tmp_path / "best.csv", index=False)
    again = pd.read_csv(io.StringIO(cli("predict", tmp_path / "m", tmp_path / "best.csv").stdout))
    np.testing.assert_allclose(again.predicted_y, found.predicted_y)
    assert "LOW:HIGH" in cli("optimise", tmp_path / "m", "--minimise", "y", "--bound", "t=1=3").stderr
    assert "one aim" in cli("optimise", tmp_path / "m", "--minimise", "y", "--minimise", "y").stderr


def test_later_rows_do_not_stand_for_all_and_a_bad_score_is_repeated(cli, rng, tmp_path):
    pd.DataFrame({"run": range(80), "a": rng.normal(size=80), "y": rng.normal(size=80)}).to_csv(
        tmp_path / "t.csv", index=False
    )
    cli("fit", tmp_path / "t.csv", "--target", "y", "--time", "run", "--hidden", 2, "--out", tmp_path / "m")
    said = cli("optimise", tmp_path / "m", "--maximise", "y").stderr
    assert "not at hand" in said
    assert "Do not rely" in said
