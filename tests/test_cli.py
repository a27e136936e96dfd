import gzip
import json
import os
import signal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import EXAMPLE, run_cli
from sklearn import metrics
from sklearn.datasets import load_iris

from netwright import AutoRegressor, load, read_table
from netwright.cli.folder import claimed
from netwright.control import Control


def read_csv(source):
    return pd.DataFrame(pl.read_csv(source if isinstance(source, Path) else source.encode()).to_dict(as_series=False))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def summary_of(folder):
    return json.loads((folder / "summary.json").read_bytes())


@pytest.fixture(scope="module")
def example_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example") / "result"
    done = run_cli("fit", EXAMPLE, "--target", "duty_kw", "--out", folder, env=os.environ | {"PYTHONUTF8": "1"})
    assert done.returncode == 0, done.stderr
    return folder, done


@pytest.fixture
def small(tmp_path, rng, monkeypatch):
    monkeypatch.chdir(tmp_path)
    x = rng.uniform(0, 1, 30)
    pd.DataFrame({"x": x, "y": 2 * x + rng.normal(0, 0.1, 30)}).to_csv("small.csv", index=False)
    return ("fit", "small.csv", "--target", "y", "--out", "out")


def test_fit_scores_honestly_beside_a_linear_baseline(example_run):
    folder, done = example_run
    summary, tested = summary_of(folder), read_csv(folder / "predictions.csv")
    assert done.stderr.startswith("Chose regression")
    assert f"{summary['test']['r2']:.4f}" in done.stdout
    assert (summary["task"], summary["rows"], len(tested)) == ("regression", 400, 400)
    assert summary["weights"] == load(folder).n_weights_
    assert summary["test"]["r2"] > 0.99 > 0.9 > summary["baselines"]["linear"]["r2"] > 0.7
    for scores, column in ((summary["test"], "predicted"), (summary["baselines"]["linear"], "linear_predicted")):
        pair = tested.duty_kw, tested[f"{column}_duty_kw"]
        assert scores["r2"] == pytest.approx(metrics.r2_score(*pair))
        assert scores["rmse"] == pytest.approx(metrics.root_mean_squared_error(*pair))
        assert scores["mae"] == pytest.approx(metrics.mean_absolute_error(*pair))


def test_predict_in_a_new_process_gives_the_fitted_objects_numbers(example_run):
    table = read_table(EXAMPLE)
    fitted = AutoRegressor().fit(table.drop("duty_kw"), table["duty_kw"])
    printed = read_csv(run_cli("predict", example_run[0], EXAMPLE).stdout)
    assert list(printed)[: table.width + 1] == [*table.columns, "predicted_duty_kw"]
    np.testing.assert_array_equal(printed.predicted_duty_kw, fitted.predict(table))
    evaluated = json.loads(run_cli("evaluate", example_run[0], EXAMPLE).stdout)
    assert evaluated["r2"] == pytest.approx(fitted.score(table, table["duty_kw"]))


def test_help_and_predict_import_nothing_slow(example_run):
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    assert "numpy" not in run_cli("--help", env=environment).stderr
    imported = run_cli("predict", example_run[0], EXAMPLE, env=environment).stderr
    assert [name for name in ("polars", "numba", "sklearn", "scipy") if f" {name}\n" in imported] == ["polars"]


def test_classification(cli, tmp_path):
    iris = load_iris(as_frame=True)
    iris.data.assign(kind=iris.target_names[iris.target]).to_csv(tmp_path / "iris.csv", index=False)
    assert cli("fit", tmp_path / "iris.csv", "--target", "kind", "--out", tmp_path / "out").returncode == 0
    scores, tested = summary_of(tmp_path / "out")["test"], read_csv(tmp_path / "out" / "predictions.csv")
    assert scores["accuracy"] == pytest.approx((tested.kind == tested.predicted_kind).mean())
    assert scores["log_loss"] == pytest.approx(metrics.log_loss(tested.kind, tested.filter(regex="^probability_")))
    assert scores["accuracy"] > 0.92
    assert json.loads(cli("evaluate", tmp_path / "out", tmp_path / "iris.csv").stdout)["accuracy"] > 0.95


def test_several_targets_keep_their_names_and_order(cli, small):
    read_csv(Path("small.csv")).assign(b=lambda t: 1e6 * t.x).to_csv("small.csv", index=False)
    assert cli(*small, "--target", "b").returncode == 0
    test = summary_of(Path("out"))["test"]
    assert list(test["targets"]) == ["y", "b"]
    assert test["r2"] == pytest.approx(np.mean([each["r2"] for each in test["targets"].values()]))


@pytest.mark.parametrize(
    ("values", "task"), [(range(1, 21), "regression"), ([0, 1], "classification"), (["a", "b"], "classification")]
)
def test_the_guessed_task_and_its_override_come_first(values, task, cli, small):
    read_csv(Path("small.csv")).assign(y=np.resize(values, 30)).to_csv("small.csv", index=False)
    first = cli(*small).stderr.splitlines()[0]
    assert first.startswith(f"Chose {task}")
    assert "--task" in first


def test_a_tested_row_plays_no_part_in_its_own_prediction(cli, small):
    table = read_csv(Path("small.csv")).assign(batch=np.arange(30) // 2)
    runs = []
    for factor in (1, 1000):
        table.loc[0, ["x", "y"]] *= factor
        table.to_csv("small.csv", index=False)
        cli(*small, "--group", "batch", "--overwrite")
        runs.append(read_csv(Path("out/predictions.csv")))
    same_fold = (runs[0].test_fold == runs[0].test_fold[0]) & (runs[0].index > 0)
    assert runs[0][same_fold].equals(runs[1][same_fold])
    assert not runs[0][~same_fold][1:].equals(runs[1][~same_fold][1:])


def test_an_earlier_result_is_replaced_only_when_asked_and_only_on_success(cli, small, monkeypatch):
    assert cli(*small).returncode == 0
    Path("out/mine.txt").write_text("keep")
    before = contents(Path("out"))
    refused = cli(*small, "--seed", 1)
    assert (refused.returncode, "--overwrite" in refused.stderr) == (2, True)
    assert cli(*small, "--overwrite", "--jobs", 0).returncode == 2
    assert contents(Path("out")) == before
    assert cli(*small, "--seed", 1, "--overwrite").returncode == 0
    after = contents(Path("out"))
    assert {name for name in after if after[name] == before.get(name)} == {"mine.txt"}


@pytest.mark.parametrize("failing_file", range(3))
def test_a_full_disk_leaves_the_earlier_result_whole(failing_file, cli, small, monkeypatch):
    cli(*small)
    before, calls = contents(Path("out")), iter(range(9))

    def fsync(_):
        if next(calls) == failing_file:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    failed = cli(*small, "--seed", 1, "--overwrite")
    assert (failed.returncode, "No space left" in failed.stderr) == (2, True)
    assert contents(Path("out")) == before


def test_a_users_own_files_are_never_replaced(cli, small):
    Path("out").mkdir()
    Path("out/predictions.csv").write_text("mine")
    assert [cli(*small).returncode, cli(*small, "--overwrite").returncode] == [2, 2]
    assert contents(Path("out")) == {"predictions.csv": b"mine"}


def test_a_second_fit_into_one_folder_is_refused(small):
    with claimed(Path("out"), False, [Path("small.csv")], False):
        second = run_cli(*small, "--overwrite")
    assert (second.returncode, "Another fit" in second.stderr) == (2, True)
    assert not Path("out").exists()


def test_ctrl_c_writes_a_model_but_spares_an_earlier_result(cli, small, monkeypatch):
    reason_to_stop = Control.reason_to_stop

    def press_ctrl_c(control):
        if not control.interrupted and control.deadline is None:
            signal.raise_signal(signal.SIGINT)
        return reason_to_stop(control)

    monkeypatch.setattr(Control, "reason_to_stop", press_ctrl_c)
    assert "interrupted" in cli(*small, "--jobs", 1).stdout
    assert summary_of(Path("out"))["test"] is None
    assert cli("predict", "out", "small.csv").returncode == 0
    before = contents(Path("out"))
    cli(*small, "--jobs", 1, "--seed", 1, "--overwrite")
    assert contents(Path("out")) == before
    assert load(next(Path("out").glob("interrupted-*"))).n_weights_ > 0


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"x,y\n", "no rows"),
        (b"x,z\n1,2\n", "no column 'y'"),
        (b"x,x,y\n1,2,3\n", "named 'x'"),
        (b"x,y\n1,2\n3\n", "Line 3"),
        (b"x,y\n1,2\n\n3,4,5\n", "Line 4"),
        (b"x,y\n1,2\n2,3.5\n3,4\n", "too few"),
        (b"y\n1\n2\n", "No input columns"),
        (b"x,y\n" + b"1,a\n" * 9, "only one class"),
        (b'x,y,note\n1,2,"a\nb"\n\ninf,3,c\n' + b"2,5,d\n" * 9, "'x' has an infinite value (inf) in line 5"),
        (b"x,y\n" + b"".join(b"%d,%d\n" % (i, i) for i in range(20)) + b"<0.01,3\n", "'<0.01' in line 22"),
    ],
)
def test_a_bad_table_gets_a_short_clear_error(content, message, cli, small):
    Path("small.csv").write_bytes(content)
    failed = cli(*small)
    assert (failed.returncode, failed.stdout) == (2, "")
    assert message in failed.stderr
    assert not Path("out").exists()


def test_missing_files_are_named(cli, small):
    assert "nowhere.csv" in cli("fit", "nowhere.csv", "--target", "y").stderr
    assert "no model at nowhere" in cli("predict", "nowhere", "small.csv").stderr


def test_windows_line_ends_a_bom_empty_rows_and_gzip_change_nothing(tmp_path):
    saved = b"\xef\xbb\xbf\r\n" + EXAMPLE.read_bytes().replace(b"\n", b"\r\n") + b",,,,,,,\r\n\r\n"
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(saved))
    assert read_table(tmp_path / "t.csv.gz").equals(read_table(EXAMPLE))


def test_predict_keeps_the_users_cells_and_lets_none_run_as_a_formula(cli, small):
    cli(*small)
    Path("new.csv").write_text("=id,x,predicted_y\n007,-0.50,old\n=1+1,1e-1,@x\n")
    assert cli("predict", "out", "new.csv", "--out", "new.csv").returncode == 2
    assert cli("predict", "out", "new.csv", "--out", "results.csv").stdout == ""
    lines = [line.split(",") for line in Path("results.csv").read_text().splitlines()]
    assert lines[0][:4] == ["'=id", "x", "predicted_y_given", "predicted_y"]
    assert [line[:3] for line in lines[1:]] == [["007", "-0.50", "old"], ["'=1+1", "1e-1", "'@x"]]


def test_predict_replaces_only_its_own_output(cli, small):
    cli(*small)
    Path("mine.csv").write_text("keep")
    for name, status in [("mine.csv", 2), ("out/predictions.csv", 2), ("new.csv", 0), ("new.csv", 0)]:
        assert cli("predict", "out", "small.csv", "--out", name).returncode == status
    assert Path("mine.csv").read_text() == "keep"
    assert cli("predict", "out", "small.csv", "--out", "mine.csv", "--overwrite").returncode == 0


def test_evaluate_reads_the_classes_that_fit_wrote(cli, small):
    read_csv(Path("small.csv")).assign(y=np.resize(["+/-", "-cold", "=hot"], 30)).to_csv("small.csv", index=False)
    cli(*small)
    assert set(read_csv(Path("out/predictions.csv")).y) == {"+/-", "'-cold", "'=hot"}
    assert cli("evaluate", "out", "out/predictions.csv").stdout == cli("evaluate", "out", "small.csv").stdout != ""
