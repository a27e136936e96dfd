"""The report: its numbers, its files, and the page in a browser."""

import io
import json
import pickle
import shlex
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import polars as pl
import pytest
from browsing import browser_page
from matplotlib.figure import Figure
from PIL import Image
from sklearn.metrics import confusion_matrix, f1_score, roc_auc_score

from netwright import AutoClassifier, AutoRegressor, InputError, NetClassifier, NetRegressor, Perceptron, load
from netwright.report import page, result

SCRIPT, DOLLARS, CHINESE = "</script><script>alert(1)</script>", "$a_b$", "力矩"


def drawn(report):
    for name in report.figures:
        figure = Figure()
        assert report.plot(name, figure.add_subplot()).has_data()
        figure.draw_without_rendering()
    return set(report.figures)


def test_the_page_runs_the_model_and_keeps_names_as_text(cli, rng, tmp_path):
    table = pd.DataFrame({DOLLARS: rng.uniform(0, 10, 120), CHINESE: rng.normal(size=120)})
    table["<script>"] = rng.choice([SCRIPT, "_b"], 120)
    table["<i>y"] = (
        np.sin(table[DOLLARS] / 2) + table[CHINESE] / 3 + (table["<script>"] == "_b") + rng.normal(0, 0.1, 120)
    )
    table.to_csv(tmp_path / "t.csv", index=False)
    arguments = [
        "fit",
        tmp_path / "t.csv",
        "--target",
        "<i>y",
        "--goal",
        "compact",
        "--sizes",
        4,
        "--out",
        tmp_path / "m",
    ]
    assert cli(*arguments, "--unit", f"{DOLLARS}=<b>$x$", report=True).returncode == 0
    with browser_page((tmp_path / "m" / "report.html").as_uri(), width=390) as (tab, complaints):
        answer, slider = tab.locator("output"), tab.get_by_role("slider", name=DOLLARS)
        before = answer.get_attribute("data-value")
        slider.click(position={"x": 30, "y": 10})
        tab.get_by_role("combobox").select_option(SCRIPT)
        row = {name: tab.get_by_role("spinbutton", name=name).input_value() for name in (DOLLARS, CHINESE)}
        pd.DataFrame([row | {"<script>": SCRIPT}]).to_csv(tmp_path / "row.csv", index=False)
        wanted = pd.read_csv(io.StringIO(cli("predict", tmp_path / "m", tmp_path / "row.csv").stdout))
        assert float(row[DOLLARS]) < 2
        assert answer.get_attribute("data-value") != before
        assert float(answer.get_attribute("data-value")) == pytest.approx(wanted["predicted_<i>y"][0], rel=1e-12)
        assert tab.locator("h1").inner_text() == "A model of <i>y"
        assert (tab.locator("script").count(), tab.locator("i").count()) == (1, 0)
        assert tab.evaluate("[...document.images].every((own) => own.naturalWidth)")
        assert tab.evaluate("document.documentElement.scrollWidth") == 390
        assert shlex.split(tab.locator(".command").text_content())[1:-2] == list(map(str, arguments))
        assert "[predicted_<i>y] =" in tab.locator("#equation").inner_text()
    assert complaints == []
    figures = tmp_path / "m" / "figures"
    texts = {text for path in figures.glob("*.svg") for text in ElementTree.parse(path).getroot().itertext()}
    assert {"<script>", DOLLARS, f"{DOLLARS} (<b>$x$)", CHINESE, "Measured <i>y"} <= texts
    for path in figures.glob("*.svg"):
        assert round(Image.open(path.with_suffix(".png")).info["dpi"][0]) == 300


def test_importance_shows_spread_marks_twins_and_has_one_bar_for_a_category(rng):
    x = pd.DataFrame(rng.uniform(-1, 1, (300, 4)), columns=["x1", "x2", "x3", "x4"])
    x["x3"], x["site"] = x.x1 + rng.normal(0, 0.02, 300), rng.choice(list("abcdefghij"), 300)
    report = AutoRegressor(max_weights=3_000).fit(x, 3 * x.x1 + x.x2**2 + rng.normal(0, 0.05, 300)).report()
    table = report.tables["importance"]
    rises = dict(table.select("column", "rise").rows())
    assert set(rises) == {"x1", "x2", "x3", "x4", "site", "x1 + x3"}
    assert set(table.filter(pl.col("interchangeable") == 1)["column"]) == {"x1", "x3", "x1 + x3"}
    assert rises["x1 + x3"] == pytest.approx(3 * np.sqrt(2) * x.x1.std(), rel=0.1)
    assert rises["x2"] > 0.25 > 0.02 > max(rises["x4"], rises["site"])
    assert set(table["folds"].list.len()) == {5}
    assert table.filter(column="x1")["spread"][0] > 0
    ax = report.plot("importance", Figure().add_subplot())
    assert {"x1 [a]", "x3 [a]", "site"} < {text.get_text() for text in ax.get_yticklabels()}
    assert [bar.get_width() for bar in ax.patches] == table["rise"].to_list()
    curve = report.tables["responses"].filter(column="x2", within_training_range=True)
    assert np.ptp((curve["mean"] - curve["value"] ** 2).to_numpy()) < 0.15
    coverage = report.tables["coverage"].filter(meant=0.9)["held"][0]
    assert coverage == report.tables["scores"]["interval_coverage"][0]


def test_class_tables_match_scikit_learn(mixed):
    x, y = mixed
    y = pd.Series(np.array(["a", "b", "c"])[np.digitize(y + np.random.default_rng(1).normal(0, 0.4, 200), [0, 1])])
    model = NetClassifier(hidden=(3,)).fit(x[::2], y[::2])
    report, (x, y) = model.report(None, x[1::2], y[1::2]), (x[1::2], y[1::2])
    counts, classes = confusion_matrix(y, model.predict(x)), report.tables["classes"]
    assert report.tables["confusion"]["rows"].to_list() == counts[counts > 0].tolist()
    np.testing.assert_allclose(classes["f1"], f1_score(y, model.predict(x), average=None))
    np.testing.assert_allclose(
        classes["roc_auc"], roc_auc_score(y, model.predict_proba(x), multi_class="ovr", average=None)
    )
    assert report.tables["calibration"]["rows"].sum() == 100
    assert f"correctly {model.score(x, y):.1%} of the time" in str(report)
    assert {"confusion", "roc", "precision-recall", "calibration", "garson", "olden", "network"} < drawn(report)


def test_garson_and_olden_follow_their_formulas(rng):
    x = pd.DataFrame(rng.normal(size=(30, 2)), columns=["a", "b"])
    model = NetRegressor(hidden=(2,), max_epochs=1).fit(x, x.a)
    model.set_weights([(np.array([[1.0, -2], [3, 2]]), np.zeros(2)), (np.array([[1.0], [-3]]), np.zeros(1))])
    table = model.report(None, x, x.a).tables["connection_weights"]
    np.testing.assert_allclose(table["garson"], [(1 / 4 + 3 / 2) / 4, (3 / 4 + 3 / 2) / 4])
    np.testing.assert_allclose(table["olden"], [7, -3])


@pytest.mark.parametrize(
    ("inputs", "noise", "advice"), [(5, 0.02, "would probably help"), (1, 1.0, "would help little")]
)
def test_the_learning_curve_says_whether_more_rows_would_help(inputs, noise, advice, rng, tmp_path):
    x = rng.uniform(-2, 2, (300 if noise < 1 else 1_500, inputs))
    y = np.sin(x.sum(axis=1)) + x[:, 0] * x[:, -1] + rng.normal(0, noise, len(x))
    report = NetRegressor(hidden=(3,), max_epochs=5).fit(x[20:], y[20:]).report(None, x[:20], y[:20])
    assert advice in page.page_of(report._study, [])


def test_noise_is_called_so_first(rng):
    x = rng.normal(size=(80, 4))
    report = NetRegressor(hidden=(2,)).fit(x, rng.normal(size=80)).report()
    assert "Do not rely on this model" in str(report)
    assert "nothing learned" in page.page_of(report._study, []).partition('id="data"')[0]


def test_a_loaded_model_reports_with_the_rows_that_it_is_given(mixed, tmp_path):
    x, y = mixed
    fitted = NetRegressor(hidden=(3,)).fit(x[::2], y[::2])
    fitted.save(tmp_path / "model")
    loaded, test = load(tmp_path / "model"), (x[1::2], y[1::2])
    assert pickle.loads(pickle.dumps(fitted))._memento is None
    with pytest.raises(InputError, match="holds no rows"):
        loaded.report()
    assert set(loaded.report(None, *test).tables["scores"]["model"]) == {"netwright", "standard_error", "mean"}
    whole = loaded.report(None, *test, train=(x[::2], y[::2]))
    assert whole.tables["scores"].equals(fitted.report(None, *test).tables["scores"])
    assert "boosted trees" in whole._repr_html_()


def test_python_writes_the_page_and_figures_but_over_none_of_the_users(mixed, tmp_path):
    x, y = mixed[0][:39], mixed[1][:39]
    model = NetRegressor(hidden=(), max_epochs=3).fit(x[["speed"]], y)
    (tmp_path / "figures").mkdir()
    (tmp_path / "figures" / "residuals.png").write_bytes(b"mine")
    with pytest.raises(InputError, match=r"residuals\.png"):
        model.report(tmp_path, x, y)
    with pytest.raises(InputError, match=r"\.html"):
        model.report(tmp_path / "r.pdf", x, y)
    report = model.report(tmp_path / "r.html", x, y, units={"wear": "µm"})
    assert {path.stem for path in (tmp_path / "r-figures").iterdir()} == set(report.figures)
    assert "also training rows" in (tmp_path / "r.html").read_text(encoding="utf-8")
    (tmp_path / "r-figures" / "residuals-kept.png").write_bytes((tmp_path / "r-figures" / "residuals.png").read_bytes())
    assert "played no part" not in model.report(tmp_path / "r.html", x, y).methods
    assert (tmp_path / "r-figures" / "residuals-kept.png").exists()
    assert "wear (µm)" in report.methods


def test_a_later_fit_leaves_nothing_of_the_earlier_report(cli, mixed, tmp_path, monkeypatch):
    mixed[0][["speed"]].assign(y=mixed[1])[:30].to_csv(tmp_path / "t.csv", index=False)
    fit = ["fit", tmp_path / "t.csv", "--target", "y", "--hidden", 2, "--out", tmp_path / "m", "--overwrite"]
    assert "open " in cli(*fit, report=True).stderr
    assert "figures/residuals.svg" in json.loads((tmp_path / "m" / "summary.json").read_text())["files"]
    (tmp_path / "m" / "figures" / "mine.png").write_bytes(b"mine")
    monkeypatch.setattr(result, "report_files", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        cli(*fit, "--seed", 1, report=True)
    left = {path.name for path in (tmp_path / "m").rglob("*.*")}
    assert left == {"mine.png", "model.netwright", "predictions.csv", "summary.json"}
    assert load(tmp_path / "m").random_state == 1
    (tmp_path / "m" / "report.html").write_text("mine")
    assert "report.html" in cli(*fit, report=True).stderr
    assert (cli(*fit).returncode, (tmp_path / "m" / "report.html").read_text()) == (0, "mine")


def test_a_report_describes_the_fit_as_it_was(rng):
    x = rng.uniform(-2, 2, (100, 1))
    model = NetRegressor(hidden=(4,)).fit(x, x[:, 0] ** 2, sample_weight=rng.uniform(1, 2, 100))
    report = model.set_params(hidden=()).report()
    assert report.tables["scores"]["r2"][0] > 0.9
    assert report._study.command == "NetRegressor(hidden=(4,)).fit(X, y, sample_weight=sample_weight)"
    assert "by their weights" in str(report)
    assert "confidence" not in str(model.report(None, x[:3] / 2, x[:3, 0]))
    x[:] = 0
    with pytest.raises(InputError, match="changed since the fit"):
        model.report()


def _dated(x):
    return x.assign(
        day=pd.date_range("2020-01-01", periods=200, freq="3D"), clock=[f"{n % 24:02}:00" for n in range(200)]
    )


@pytest.mark.parametrize(
    ("estimator", "change"),
    [
        (NetRegressor(hidden=(20, 3), max_epochs=5), lambda x, y: (_dated(x), np.column_stack([1e-9 * y, 1e12 * y]))),
        (AutoRegressor(), lambda x, y: (x[["speed"]], 2 * x.speed + 1)),
        (AutoRegressor(max_weights=1), lambda x, y: (x, y)),
        (AutoClassifier(max_weights=2_500), lambda x, y: (x, np.r_[9, 8, 8, np.digitize(y, np.arange(7) / 3)[3:]])),
        (NetClassifier(undecided=(0.2, 0.8), validation_fraction=0), lambda x, y: (x, y > 0.5)),
        (Perceptron(), lambda x, y: (np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 0, 0, 1]))),
    ],
    ids=["dates and scales", "exact", "no input", "rare classes", "undecided", "truth table"],
)
def test_odd_models_have_whole_reports(estimator, change, mixed):
    x, y = change(*mixed)
    test = (x[150:], y[150:]) if len(y) > 150 else ()
    report = estimator.fit(x[:150], y[:150]).report(None, *test)
    assert "network" in drawn(report)
    text = page.page_of(report._study, []).partition("<script>")[0]
    assert not {"nan", "inf", "nan%"} & set(text.replace(">", " ").replace("<", " ").split())


def test_a_model_too_large_for_the_page_leaves_out_the_panel(mixed, monkeypatch):
    study = NetRegressor(hidden=(60, 60), max_epochs=1).fit(*mixed).report(None, *mixed)._study
    monkeypatch.setattr(page, "MOST_BYTES", len(page.page_of(study, [])))
    assert "too large to run" in page.page_of(study, [])


def test_a_notebook_shows_a_fitted_models_summary(mixed):
    model = AutoRegressor(goal="compact", sizes=[2])
    assert "sk-" in model._repr_mimebundle_()["text/html"]
    shown = model.fit(mixed[0], mixed[1].rename("<b>y"))._repr_mimebundle_()["text/html"]
    assert "Predicts &lt;b&gt;y from 3 inputs" in shown
    assert "<table>" in shown
