"""Networks with feedback: their gradients, the lags, the two errors, and their exports."""

import io
import json
import runpy
import signal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import runtimes
from scipy.signal import lfilter

from netwright import (
    ElmanRegressor,
    InputError,
    JordanRegressor,
    NarxRegressor,
    NetwrightWarning,
    SeriesRegressor,
    load,
)
from netwright.engine.recurrence import Series, Shape, window_loss
from netwright.series import recipes
from netwright.series.records import record_of
from netwright.series.signals import sensor_limits
from netwright.tables.frames import as_table
from netwright.train.through_time import Windows, first_weights, matrices


@pytest.fixture(autouse=True)
def shorter_search(monkeypatch):
    monkeypatch.setattr(recipes, "_FIRM", recipes._FIRM._replace(window=20, patience=0.1))
    for name in ("_SMALL", "_STEADY"):
        monkeypatch.setattr(recipes, name, getattr(recipes, name)._replace(window=40, patience=0.3))
    monkeypatch.setattr(recipes, "_LOOSE", recipes._LOOSE._replace(window=40, patience=1.0))


def plant(count, rng, noise=0.05):
    u, y = np.repeat(rng.uniform(-3, 3, count // 5), 5), np.zeros(count)
    for t in range(1, count):
        y[t] = 0.9 * y[t - 1] + 0.5 * np.tanh(u[t - 1])
    return pd.DataFrame({"u": u}), pd.Series(y + rng.normal(0, noise, count), name="y")


def twin_loss(shape, weights, u, y, starts, history, length, reach):
    hidden, last = matrices(shape, weights)
    loss = 0.0
    for start in starts:
        context, earlier = np.zeros(shape.context), np.zeros(shape.lags * shape.targets)
        for step, row in enumerate(range(start, min(start + history + length, len(y)))):
            reads = np.r_[u[row], earlier, 1]
            units = np.tanh(np.r_[context, reads] @ hidden)
            output = np.r_[reads, units] @ last
            loss += np.nansum((output - y[row]) ** 2) / 2 * (step >= history)
            fed = np.where((step < history) & ~np.isnan(y[row]), y[row], np.clip(output, -reach, reach))
            context = context + (units[: shape.context] - context) / np.geomspace(1, shape.memory, shape.context)
            earlier = np.r_[fed, earlier][: earlier.size]
    return loss


@pytest.mark.parametrize(
    "shape",
    [
        Shape(3, 1, 4, 5, 0),
        Shape(2, 2, 0, 17, 17),
        Shape(2, 2, 3, 4, 4, 10),
        Shape(1, 1, 1, 3, 0),
        Shape(0, 1, 2, 0, 0),
    ],
    ids=str,
)
@pytest.mark.parametrize("gaps", [0, 0.2])
def test_gradients_through_time_agree_with_finite_differences(shape, gaps, rng):
    u, y = (rng.normal(size=(40, width)).astype(np.float32) for width in (shape.inputs, shape.targets))
    y[rng.random(y.shape) < gaps] = np.nan
    weights, starts = first_weights(shape, rng), np.array([0, 7, 31])
    weights += rng.normal(0, 0.15, weights.size)
    windows, gradient = (
        Windows(
            Series(u.ravel(), y.ravel(), np.full(40, 40), 0.9, np.tile(np.float32([-9, 9]), shape.targets)),
            starts,
            3,
            12,
        ),
        np.zeros_like(weights),
    )
    loss, _ = window_loss(shape, weights, windows.series, starts, windows.tape(shape, 3), gradient)

    def twin(change):
        return twin_loss(shape, weights.astype(np.float64) + change, u, y, starts, 3, 12, 0.9)

    assert loss == pytest.approx(twin(0), rel=1e-5)
    differences = [(twin(step) - twin(-step)) / 2e-6 for step in 1e-6 * np.eye(weights.size)]
    np.testing.assert_allclose(gradient, differences, atol=1e-5 * np.abs(differences).max())


@pytest.mark.parametrize("kind", [NarxRegressor, ElmanRegressor, JordanRegressor])
def test_each_kind_simulates_a_plant_down_to_its_noise(kind, rng):
    model, test = kind(n_networks=2).fit(*plant(600, rng)), plant(300, rng)
    scores = model.evaluate(*test)
    assert scores.test["free_run_rmse"] < 0.08 < scores.baseline_scores["arx"]["free_run_rmse"] / 2
    assert all(name.lower().startswith(kind.__name__[:4].lower()) for name in model.leaderboard_["candidate"])
    np.testing.assert_allclose(np.std((model.predict(*test) - test[1])[8:]), scores.test["free_run_rmse"], rtol=0.1)


def test_a_random_walk_is_no_better_than_the_last_value(cli, rng, tmp_path):
    pd.DataFrame({"y": rng.normal(size=400).cumsum()}).to_csv(tmp_path / "walk.csv", index=False)
    for horizon in ([], ["--horizon", 1]):
        done = cli(
            "series",
            tmp_path / "walk.csv",
            "--target",
            "y",
            *horizon,
            "--out",
            tmp_path / "m",
            "--overwrite",
            "--no-report",
        )
        assert "no better than the last value" in done.stdout


def test_a_dead_time_is_found_and_no_window_crosses_a_gap_or_a_group(rng):
    u = rng.normal(size=(2, 260))
    rows = pd.DataFrame({"rig": np.repeat(["a", "b"], 260), "t": np.tile(np.arange(260), 2), "u": u.ravel()})
    rows["y"] = np.roll(u, 3, axis=1).ravel()
    rows = rows.query("3 <= t < 100 or t >= 150").sample(frac=1, random_state=0)
    when = {"times": rows.t, "groups": rows.rig}
    model = SeriesRegressor(n_networks=2).fit(rows[["u"]], rows.y, **when)
    assert model.lags_ == {"target": 0, "inputs": {"u": [3, 3]}}
    assert "2 gaps" in str(model.notes_[-2])
    found, after = model.predict(rows[["u"]], rows.y, **when), ((rows.t >= 150) & (rows.rig == "b")).to_numpy()
    settled = ((rows.t > 10) & ~rows.t.between(150, 158)).to_numpy()
    np.testing.assert_allclose(found[settled], rows.y[settled], atol=1e-3)
    changed = rows.assign(u=np.where(after, rows.u, 9), y=np.where(after, rows.y, 9))
    np.testing.assert_array_equal(model.predict(changed[["u"]], changed.y, **when)[after], found[after])


def test_the_command_reports_both_errors_and_a_free_run_does_not_see_the_future(cli, rng, tmp_path):
    for name, count in (("train", 500), ("test", 200)):
        x, y = plant(count, rng)
        x.assign(t=4 * np.arange(count), y=y).to_csv(tmp_path / f"{name}.csv", index=False)
    options = [
        "--target",
        "y",
        "--time",
        "t",
        "--test",
        tmp_path / "test.csv",
        "--unit",
        "y=V",
        "--out",
        tmp_path / "m",
    ]
    assert cli("series", tmp_path / "train.csv", *options).returncode == 0
    summary, runs = (
        json.loads((tmp_path / "m" / "summary.json").read_text()),
        pd.read_csv(tmp_path / "m" / "predictions.csv"),
    )
    for way in ("one_step", "free_run"):
        assert summary["test"][f"{way}_rmse"] == pytest.approx(np.sqrt(np.mean((runs.y - runs[f"{way}_y"]) ** 2)))
    assert summary["baselines"]["last_value"]["one_step_rmse"] == pytest.approx(np.sqrt(np.mean(y.diff()[8:] ** 2)))
    assert json.loads(cli("evaluate", tmp_path / "m", tmp_path / "test.csv").stdout)["rmse"] == summary["test"]["rmse"]
    x.assign(t=4 * np.arange(200), y=y.where(y.index < 8)).to_csv(tmp_path / "hidden.csv", index=False)
    for name in ("test.csv", "hidden.csv"):
        found = pd.read_csv(io.StringIO(cli("predict", tmp_path / "m", tmp_path / name).stdout))
        np.testing.assert_allclose(found.predicted_y[8:], runs.free_run_y, rtol=1e-12)
    assert {"trajectory-free_run.png", "autocorrelation.svg"} < {
        own.name for own in (tmp_path / "m" / "figures").iterdir()
    }
    assert "In free run, predictions of y" in (tmp_path / "m" / "report.html").read_text(encoding="utf-8")
    x.assign(t=np.arange(200), y=y).to_csv(tmp_path / "faster.csv", index=False)
    assert "Resample" in cli("predict", tmp_path / "m", tmp_path / "faster.csv").stderr
    assert "cannot be exported to onnx" in cli("export", tmp_path / "m", "--out", tmp_path / "m.onnx").stderr
    assert "no best inputs" in cli("optimise", tmp_path / "m", "--maximise", "y").stderr


@pytest.mark.parametrize("kind", [NarxRegressor, ElmanRegressor])
def test_c_and_python_follow_the_model_for_200_steps(kind, rng, tmp_path):
    x, y = plant(400, rng)
    y = pd.DataFrame({"y": y, "z": 1e3 * np.tanh(y)})
    kind(n_networks=2, input_lags=(0, 2)).fit(x, y).save(tmp_path / "model")
    model, x, y = load(tmp_path / "model"), x[:200], y[:200].where(np.c_[np.arange(200) < 8, np.arange(200) % 50 < 9])
    wanted, before = model.predict(x, y), y.shift(1).to_numpy()
    model.export(tmp_path / "net.py")
    module = runpy.run_path(str(tmp_path / "net.py"))
    state, rows = module["new_state"](), np.c_[x.u, before].tolist()
    found = [module["step"](state, dict(zip(["u", "previous_y", "previous_z"], row, strict=True))) for row in rows]
    np.testing.assert_allclose(pd.DataFrame(found)[["predicted_y", "predicted_z"]], wanted, rtol=1e-9, atol=1e-9)
    model.export(tmp_path / "net.c")
    cases = ",".join("{" + str(row)[1:-1].replace("nan", "NET_GAP") + "}" for row in rows)
    calls = f"""{{ net_inputs in[] = {{{cases}}}; net_state state = {{{{0}}}}; net_results out; int i;
        if (net_self_test()) return 3;
        for (i = 0; i < 200; i++) {{
            net_step(&state, in + i, &out); printf("%.17g %.17g\\n", out.predicted_y, out.predicted_z); }} }}"""
    np.testing.assert_allclose(np.loadtxt(runtimes.c_output({"net": calls}, tmp_path)[0]), wanted, rtol=1e-9, atol=1e-9)


def test_a_long_run_gives_what_the_models_own_steps_give(rng, monkeypatch):
    (x, y), kinds = plant(300, rng), rng.choice(["a", "b"], 300)
    x, y = x.assign(kind=kinds, u=(x.u + 1e7).where(x.index % 17 > 0)), pd.DataFrame({"y": y + 1e6, "z": y.shift(2)})
    model, seen = ElmanRegressor(n_networks=4).fit(x, y), y.where(np.c_[x.index % 50 < 9, x.index % 70 < 9])
    quick = model.predict(x, seen)
    monkeypatch.setattr("netwright.series.running._MOST_FUSED", 0)
    np.testing.assert_allclose(quick, model.predict(x, seen), rtol=0, atol=1e-8)


def test_rare_lab_values_beside_a_fast_sensor(rng):
    (x, y), test = plant(3_000, rng), plant(400, rng)
    model = SeriesRegressor(n_networks=2).fit(x, y.where(y.index % 20 == 7))
    assert model.evaluate(*test).test["free_run_rmse"] < 0.15 * test[1].std()


def test_the_linear_model_stays_a_candidate_when_it_reads_more_than_the_history(rng):
    y = lfilter([1], [1, -0.3, *[0] * 8, -0.6], rng.normal(size=600))
    model = SeriesRegressor(n_networks=1).fit(None, y)
    assert model.lags_["target"] > model.history_ and "ARX" in model.leaderboard_["candidate"]


def test_a_saturated_sensor_is_never_exceeded(rng):
    (x, y), (x_test, y_test) = plant(600, rng), plant(300, rng)
    model = NarxRegressor(n_networks=2).fit(x, y.clip(upper=1.5))
    assert model.predict(x_test, y_test.clip(upper=1.5)).max() == pytest.approx(1.5)
    assert "Kept 'y' at or below 1.5" in [note.decision for note in model.notes_]
    scores = model.evaluate(x_test, y_test.clip(upper=1.5))
    assert scores.test["rmse"] < scores.baseline_scores["arx"]["rmse"] / 3


def test_a_forecast_sees_only_what_is_a_horizon_back(rng):
    y = np.full(700, 0.3)
    for t in range(1, 700):
        y[t] = 3.8 * y[t - 1] * (1 - y[t - 1])
    model = NarxRegressor(3, n_networks=2).fit(None, y[:600])
    found = model.predict(None, y[600:])
    assert found[50] == pytest.approx(model.forecast(y[600:648], 3)[-1], rel=1e-10)
    ahead = model.predict(None, np.r_[y[600:], [np.nan] * 4])[-4:]
    np.testing.assert_allclose(ahead, model.forecast(y[600:], 4), rtol=1e-10)
    with pytest.warns(NetwrightWarning, match="mean at row 100"):
        model.predict(None, np.r_[y[600:], np.nan], times=np.r_[np.arange(100), 105])
    scores = model.evaluate(None, y[600:])
    assert scores.test["horizon_rmse"] < 0.3 * scores.baseline_scores["arx"]["horizon_rmse"]


def test_a_time_limit_leaves_a_model_and_says_so(rng):
    with pytest.warns(NetwrightWarning, match="reached the time limit"):
        assert SeriesRegressor(time_limit=1e-3).fit(*plant(200, rng)).n_weights_


@pytest.mark.parametrize("interrupted_design", [1, 2])
def test_ctrl_c_writes_a_model_without_a_score_and_spares_an_earlier_one(
    interrupted_design, cli, rng, tmp_path, monkeypatch
):
    x, y = plant(200, rng)
    x.assign(y=y).to_csv(table := tmp_path / "log.csv", index=False)
    design, controls, out = SeriesRegressor.design, [], tmp_path / "out"

    def press_ctrl_c(estimator, record, target, control):
        controls.append(control)
        if controls.count(control) == interrupted_design:
            signal.raise_signal(signal.SIGINT)
        return design(estimator, record, target, control)

    monkeypatch.setattr(SeriesRegressor, "design", press_ctrl_c)
    command = ["series", table, "--target", "y", "--out", out, "--time-limit", 1, "--overwrite"]
    assert "no test score" in cli(*command).stdout
    assert json.loads((out / "summary.json").read_text())["test"] is None
    assert cli("predict", out, table).returncode == 0
    before = {path: path.read_bytes() for path in out.iterdir()}
    controls.clear()
    assert cli(*command, "--seed", 1).returncode == 0
    assert before == {path: path.read_bytes() for path in before}
    assert load(next(out.glob("interrupted-*"))).n_weights_ > 0


def test_one_seed_gives_one_model_with_any_workers(rng):
    x, y = plant(200, rng)
    np.testing.assert_array_equal(*(JordanRegressor(n_networks=2, n_jobs=n).fit(x, y).predict(x, y) for n in (1, 2)))


@pytest.mark.parametrize(
    ("options", "change", "message"),
    [
        ({}, {"times": [0, 1] * 50}, "that of another row"),
        ({}, {"groups": np.arange(100) // 2}, "too short"),
        ({"horizon": 60}, {}, "too short"),
        ({"horizon": 0}, {}, "horizon must be"),
        ({"input_lags": (3, 1)}, {}, "input_lags must be"),
        ({}, {"y": np.r_[np.arange(9.0), np.full(91, np.nan)]}, "20 measured values"),
        ({}, {"y": np.arange(99.0)}, "Give NaN"),
    ],
)
def test_a_mistake_is_named(options, change, message, rng):
    x, y = plant(100, rng)
    with pytest.raises(InputError, match=message):
        SeriesRegressor(**options).fit(x, **{"y": y} | change)


def logged(count, rng, **columns):
    x, y = plant(count, rng)
    return x.assign(y=y, **columns)


def test_training_rows_are_refused_as_a_test_but_not_as_its_history(cli, rng, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = logged(300, rng)
    for name, part in {"training": rows[:200], "overlap": rows[150:], "later": rows[192:]}.items():
        part.to_csv(f"{name}.csv", index=False)
    command = ["series", "training.csv", "--target", "y", "--time-limit", 0.2, "--no-report", "--test"]
    assert "From line 10 on, the --test table repeats" in cli(*command, "overlap.csv").stderr
    assert "100 unseen rows" in cli(*command, "later.csv").stdout


def test_predict_names_a_missing_group_column_and_a_wild_target(cli, rng, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (rows := logged(200, rng, batch=np.repeat(["a", "b"], 100))).to_csv("log.csv", index=False)
    cli("series", "log.csv", "--target", "y", "--group", "batch", "--time-limit", 0.2, "--no-report", "--out", "out")
    assert "Warning" not in cli("predict", "out", "log.csv").stderr
    rows.loc[3, "y"] = -9999
    rows.drop(columns="batch").to_csv("new.csv", index=False)
    said = cli("predict", "out", "new.csv").stderr
    assert "no column 'batch'" in said and "target in line 5 is far beyond" in said
    with pytest.warns(NetwrightWarning, match="far beyond"):
        load("out").forecast(rows.y[:10], X=rows[["u"]][:15])
    with pytest.raises(InputError, match="the 10 rows that y has"):
        load("out").forecast(rows.y[:10], X=rows[["u"]][10:15])


@pytest.mark.parametrize(
    "times",
    [
        pd.date_range("2024-01-01 23:00", periods=120, freq="min").strftime("%H:%M"),
        pd.date_range("2024-01-01", periods=120).strftime("%Y%m%d").astype(int),
    ],
    ids=["past midnight", "dates as digits"],
)
def test_times_as_loggers_write_them_make_one_stretch_in_order(times, rng):
    x, y = plant(120, rng)
    record = record_of(as_table(x), y.to_numpy()[:, None], times.to_numpy())
    assert record.order.tolist() == list(range(120)) and record.begins.sum() == 1


def test_rows_that_come_early_or_backwards_are_named(rng):
    x, y = plant(100, rng)
    with pytest.raises(InputError, match="to one rate"):
        NarxRegressor().fit(x, y, times=np.r_[0:90, 89.1:90.05:0.1])
    with pytest.warns(NetwrightWarning, match="Counted a whole step"):
        NarxRegressor(time_limit=0.1).fit(x, y, times=np.r_[0:99, 50.2])
    with pytest.raises(InputError, match="'day' runs from the newest"):
        NarxRegressor().fit(x.assign(day=pd.date_range("2024-01-01", periods=100)[::-1]), y)


def test_a_plant_that_starts_at_rest_is_not_taken_as_saturated():
    rise = np.linspace(21, 30, 50)
    assert np.isinf(sensor_limits(np.r_[[20.0] * 11, rise][:, None])).all()
    assert sensor_limits(np.r_[rise, [20.0] * 11][:, None])[0] == 20


def test_a_released_series_model_gives_the_answers_that_it_gave_then():
    folder = Path(__file__).with_name("released") / "series"
    rows = pd.read_csv(folder / "format-3.csv")
    np.testing.assert_allclose(load(folder / "format-3.netwright").predict(rows[["u"]], rows.y), rows.answer, rtol=1e-9)
