"""Honest scores, intervals, limits and the range flag."""

import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from netwright import (
    AutoClassifier,
    AutoRegressor,
    InputError,
    NetRegressor,
    NetwrightWarning,
    assess_estimator,
    load,
)
from netwright.design import auto
from netwright.model.intervals import COVERAGES, conformal_multiples


@pytest.fixture
def fit(cli, tmp_path, monkeypatch):
    """Run `netwright fit` on a frame. Gives the process, the summary and the predictions."""
    monkeypatch.chdir(tmp_path)

    def run(frame, *options):
        frame.to_csv("table.csv", index=False)
        done = cli("fit", "table.csv", "--target", "y", "--out", "out", "--overwrite", *options)
        if done.returncode:
            return done, None, None
        return done, json.loads(Path("out/summary.json").read_bytes()), pd.read_csv("out/predictions.csv")

    return run


@pytest.fixture
def inner_splits(monkeypatch):
    """Each search's rows, with every split that it made of them."""
    seen, search_splits = [], auto.search_splits

    def spy(data, rng):
        splits = search_splits(data, rng)
        seen.extend((data, split) for split in splits)
        return splits

    monkeypatch.setattr(auto, "search_splits", spy)
    return seen


@pytest.fixture
def specimens(rng):
    number = np.repeat(np.arange(40), 10)
    frame = pd.DataFrame(rng.normal(size=(40, 5))[number] + rng.normal(0, 0.01, (400, 5))).add_prefix("x")
    return frame.assign(specimen=number, y=rng.normal(size=40)[number])


@pytest.fixture
def line(rng):
    x = rng.uniform(0, 1, 60)
    return pd.DataFrame({"x": x, "y": 2 * x + 1 + rng.normal(0, 0.1, 60)})


def test_named_groups_stay_whole_in_every_split(fit, specimens, inner_splits):
    done, summary, tested = fit(specimens, "--group", "specimen")
    assert summary["test"]["r2"] < 0.1
    assert "nothing learned" in done.stdout
    assert "near-duplicate" not in done.stderr
    assert (tested.groupby("specimen").test_fold.nunique() == 1).all()
    assert len(inner_splits) == 6 * 5
    assert not any(set(data.groups[training]) & set(data.groups[held]) for data, (training, held) in inner_splits)


def test_related_rows_and_leaks_are_warned_of_and_ordinary_tables_are_not(specimens, mixed, rng):
    quick = AutoRegressor("compact", sizes=[()])
    with pytest.warns(NetwrightWarning, match="100% of the rows have a near-duplicate.*--group"):
        quick.fit(specimens.drop(columns=["specimen", "y"]), specimens.y)
    x, y = mixed
    with pytest.warns(NetwrightWarning, match="'log_wear' may leak"):
        quick.fit(x.assign(log_wear=np.log(y + 5)), y)
    with pytest.warns(NetwrightWarning, match="'code' may leak"):
        AutoClassifier("compact", sizes=[()]).fit(x.assign(code=np.where(y > 1, "A", "B")), y > 1)
    grid = np.stack(np.meshgrid(*[np.arange(6.0)] * 3), axis=-1).reshape(-1, 3)
    with warnings.catch_warnings(action="error"):
        for inputs in (x[["speed"]], grid, rng.normal(size=(500, 2)), rng.integers(2, size=(300, 3))):
            quick.fit(inputs, np.sin(np.asarray(inputs).sum(axis=1)))


@pytest.mark.parametrize("rows", [25, 400])
def test_a_copy_of_a_skewed_target_and_repeats_of_discrete_rows_are_warned_of(rows, rng):
    quick, y = AutoRegressor("compact", sizes=[()]), rng.lognormal(size=rows)
    with pytest.warns(NetwrightWarning, match="'x1' may leak"):
        quick.fit(np.column_stack([rng.normal(size=rows), y]), y)
    with pytest.warns(NetwrightWarning, match="near-duplicate"):
        quick.fit(np.tile(rng.integers(5, size=(rows, 5)), (3, 1)), np.tile(y, 3))


def test_each_target_is_judged_and_a_long_tail_hides_no_success(rng):
    x = rng.normal(size=(200, 2))
    y = pd.DataFrame({"skewed": np.exp(1.5 * x[:, 0]), "noise": rng.normal(size=200)})
    said = [note.decision for note in assess_estimator(NetRegressor((3,)), x, y).findings]
    assert "Do not rely on this model for 'noise'" in said
    assert "Do not rely on this model for 'skewed'" not in said


def test_one_wild_cell_is_contained_and_named(rng):
    x = rng.normal(size=(120, 3))
    y = x @ [1, 2, 0.5] + rng.normal(0, 0.5, 120)
    x[7, 1] = 9999
    model = AutoRegressor().fit(np.delete(x, 7, axis=0), np.delete(y, 7))
    assert abs(model.predict(x[7:8])[0]) < 10 * y.std()
    assert "Check row 7" in str(assess_estimator(NetRegressor(()), x, y))


def test_test_rows_that_were_trained_on_are_not_passed_as_unseen(fit, line):
    assert "100% of the test rows are also training rows" in fit(line, "--test", "table.csv")[0].stdout
    assert "groups '0', '1'" in fit(line.assign(g=np.arange(60) // 5), "--test", "table.csv", "--group", "g")[0].stderr


def test_noise_is_called_noise(fit, rng):
    done, summary, _ = fit(pd.DataFrame(rng.normal(size=(60, 200))).add_prefix("x").assign(y=rng.normal(size=60)))
    assert summary["test"]["r2"] < 0.1
    assert "nothing learned" in done.stdout


def test_every_figure_follows_from_the_predictions_file(fit, line):
    done, summary, tested = fit(line)
    for prefix, scores in {"": summary["test"], **{f"{k}_": v for k, v in summary["baselines"].items()}}.items():
        assert scores["rmse"] == pytest.approx(
            metrics.root_mean_squared_error(tested.y, tested[f"{prefix}predicted_y"])
        )
    assert list(summary["baselines"]) == ["mean", "linear", "boosted_trees"]
    assert summary["test"]["interval_coverage"] == tested.y.between(tested.lower_y, tested.upper_y).mean()
    assert summary["test_uncertainty"]["mae"] == pytest.approx((tested.y - tested.predicted_y).abs().sem(), rel=0.25)
    assert "nothing learned" not in done.stdout


def test_a_baseline_that_wins_is_named(rng):
    x = rng.uniform(-3, 3, (300, 2))
    assessment = assess_estimator(NetRegressor(()), x, x[:, 0] + 3 * np.sin(3 * x[:, 1]))
    assert "Boosted trees did better than the network: the gap is clear" in str(assessment)
    assert assessment.baseline_scores["boosted_trees"]["r2"] > assessment.test["r2"] > 0.1


def test_time_runs_forward_in_every_split(fit, line, inner_splits, rng):
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.permutation(60) // 2, "D")
    _, _, tested = fit(line.assign(day=days), "--time", "day")
    assert tested.sort_values("day").test_fold.is_monotonic_decreasing
    latest_seen = sorted({data.times.max() for data, _ in inner_splits})[:-1]
    starts = sorted(pd.to_datetime(tested.day).groupby(tested.test_fold).min())
    assert all(pd.Timestamp(seen, unit="D") < start for seen, start in zip(latest_seen, starts, strict=True))
    assert all(data.times[training].max() < data.times[held].min() for data, (training, held) in inner_splits)
    assert "--date-order" in fit(line.assign(day="03/04/05"), "--time", "day")[0].stderr


def test_the_users_split_rules_and_its_test_rows_play_no_part(fit, line, inner_splits):
    table = line.assign(part=np.resize(["Train", "train", "validation", "test"], 60))
    _, summary, tested = fit(table, "--split", "part")
    assert (set(tested.part), summary["rows"], summary["test_rows"]) == ({"test"}, 45, 15)
    ((data, split),) = inner_splits
    assert set(table.part[data.table.row_numbers[split.held_out] - 2]) == {"validation"}
    np.testing.assert_allclose(load("out").predict(tested), tested.predicted_y)
    _, _, again = fit(table.assign(y=table.y.mask(table.part == "test", 99)), "--split", "part")
    assert again.predicted_y.equals(tested.predicted_y)
    assert "'holdout' in lines 5" in fit(table.replace("test", "holdout"), "--split", "part")[0].stderr


def test_a_test_table_scores_the_saved_model(fit, line, cli):
    line[40:].to_csv("later.csv", index=False)
    _, summary, _ = fit(line[:40], "--test", "later.csv", "--goal", "compact", "--sizes", "2", "--limit", "y=0:")
    assert summary["test"].items() <= json.loads(cli("evaluate", "out", "later.csv").stdout).items()
    assert [entry["architecture"] for entry in summary["leaderboard"]] == ["1-2-1"]
    header = cli("predict", "out", "later.csv").stdout.splitlines()[0]
    assert header == "x,y,predicted_y,lower_y,upper_y,outside_training_range"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--limit", "y"), "COL=0:100"),
        (("--limit", "y=0:", "--limit", "y=:9"), "twice"),
        (("--limit", "x=0:1"), "limits are for the targets"),
        (("--threshold", 0.3), "--threshold has no effect in regression"),
        (("--goal", "compact", "--sizes", "a"), "such as 10 or 10,5"),
        (("--criterion", "best"), "criterion must be one of"),
        (("--time-limit", 0), "time_limit must be"),
    ],
)
def test_a_bad_flag_is_explained(options, message, fit, line):
    done = fit(line, *options)[0]
    assert (done.returncode, message in done.stderr, Path("out").exists()) == (2, True, False)


def test_costs_on_the_command_line(fit, line):
    _, _, tested = fit(line.assign(y=np.where(line.y > 2, "a:1", "b")), "--cost", "a:1:b=9", "--max-weights", 2)
    assert ((tested.predicted_y == "a:1") == (tested["probability_a:1"] > 0.1)).all()


def test_a_split_that_cuts_a_group_is_refused(line):
    with pytest.raises(InputError, match="group on both sides"):
        AutoRegressor().fit(line[["x"]], line.y, groups=np.arange(60) // 2, subsets=["train", "validation"] * 30)


@pytest.mark.parametrize("goal", ["accuracy", "compact"])
def test_a_positive_target_is_never_negative_and_far_rows_are_flagged(goal):
    x = np.linspace(0, 8, 100)[:, None]
    model = AutoRegressor(goal, 2500, limits="positive").fit(x, np.exp(-x[:, 0]))
    asked = np.array([[-20], [4], [8], [9], [50], [1e9]])
    assert min(model.predict(asked).min(), model.predict_interval(asked, 0.999)[0].min()) >= 0
    assert model.outside_training_range(asked).tolist() == [True, False, False, True, True, True]


def test_an_unseen_mix_a_new_category_and_a_new_gap_are_flagged(rng):
    a = rng.uniform(0, 10, 200)
    x = pd.DataFrame({"a": a, "b": a + rng.normal(0, 0.3, 200), "kind": rng.choice(["p", "q"], 200)})
    model = NetRegressor(()).fit(x, a)
    asked = pd.DataFrame([(5, 5.2, "p"), (2, 8, "p"), (5, 5, "new"), (5, 5, None)], columns=list(x))
    assert model.outside_training_range(asked).tolist() == [False, True, True, True]
    assert not model.outside_training_range(x).any()


@pytest.mark.parametrize("goal", ["accuracy", "compact"])
def test_intervals_cover_and_widen_with_the_noise(goal):
    covered = []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        x = rng.uniform(0, 1, (4400, 1))
        y = np.sin(6 * x[:, 0]) + rng.normal(size=4400) * (0.05 + 0.5 * x[:, 0])
        model = AutoRegressor(goal, sizes=[3] if goal == "compact" else None).fit(x[:400], y[:400])
        bounds = [model.predict_interval(x[400:], coverage) for coverage in (0.5, 0.9)]
        covered.append([np.mean((lower <= y[400:]) & (y[400:] <= upper)) for lower, upper in bounds])
        lower, upper = model.predict_interval([[0.1], [0.9]])
        assert upper[1] - lower[1] > 2.5 * (upper[0] - lower[0])
    half, most = np.mean(covered, axis=0)
    assert 0.45 < half < 0.56
    assert 0.87 < most < 0.94


def test_conformal_multiples_take_the_rank_of_n_plus_one():
    multiples = conformal_multiples(np.arange(19.0, 0, -1)[:, None])[:, 0]
    assert np.interp([0.5, 0.9, 0.95], COVERAGES, multiples) == pytest.approx([10, 18, 19])
    assert (np.diff(multiples) > 0).all()
