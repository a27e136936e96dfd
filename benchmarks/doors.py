"""Every feature through each door, on a small and a large input, beside a peer or a floor. It uses every core.

python benchmarks/doors.py [PART ...]

The names of the parts are in PARTS.
"""

import io
import subprocess
import sys
import tempfile
import time
import warnings
from contextlib import chdir
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import xlsxwriter
from large import plant
from predicting import DOORS
from scipy.signal import lfilter, resample
from sklearn.datasets import make_friedman1
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import netwright as nw


def seconds(call):
    """The best of as many runs as fit in two seconds."""
    times = []
    while sum(times) < 2 and len(times) < 10:
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return min(times)


def python(*arguments):
    return partial(subprocess.run, [sys.executable, *map(str, arguments)], check=True, capture_output=True)


def command(line):
    return python("-m", "netwright", *line.split())


def table(rows, columns=13):
    x, y = make_friedman1(rows, columns, noise=0.7, random_state=rows)
    DOORS["Polars"](x).with_columns(y=y).write_csv(f"{rows}.csv", float_precision=5)
    return x, y


def start_up():
    nw.NetRegressor(max_epochs=1).fit(DOORS["Polars"]((rows := table(50))[0]), rows[1]).save("net.netwright")
    yield "`--help`", "command", "", command("--help"), "importing Typer", python("-c", "import typer")
    libraries = python("-c", "import numpy, polars, typer")
    yield "`predict`", "command", "50", command("predict net.netwright 50.csv"), "importing NumPy and Polars", libraries
    ours = python("-c", "import netwright as n; n.NetRegressor(max_epochs=1).fit([[1], [2], [3]], [1, 2, 4])")
    yield "A first fit", "Python", "3", ours, "importing `MLPRegressor`", python("-c", "import sklearn.neural_network")


def reading():
    from python_calamine import CalamineWorkbook

    for rows in (700, 700_000):
        table(rows)
        read = partial(nw.read_table, f"{rows}.csv", verbose=False)
        yield "Reading CSV", "Python", rows, read, "Polars", partial(pl.read_csv, f"{rows}.csv")
        described = python("-c", f"import pandas; pandas.read_csv('{rows}.csv').describe()")
        yield "`inspect`", "command", rows, command(f"inspect {rows}.csv"), "pandas' `describe`", described
    pl.read_csv("700000.csv")[:20_000].write_excel("t.xlsx")
    cells = lambda: CalamineWorkbook.from_path("t.xlsx").get_sheet_by_index(0).to_python()  # noqa: E731
    yield "Reading xlsx", "Python", 20_000, partial(nw.read_table, "t.xlsx", verbose=False), "calamine", cells


def preparing():
    ours = nw.NetRegressor((), trainer="sgd", batch_size="full", max_epochs=1, validation_fraction=0)
    for rows in (700, 700_000):
        x, y = make_friedman1(rows, 13)
        x[::9, 3] = np.nan
        for door, make in DOORS.items():
            peer = partial(make_pipeline(SimpleImputer(strategy="median"), StandardScaler()).fit_transform, make(x))
            yield "Preparing", door, rows, partial(ours.fit, make(x), y), "scikit-learn", peer


def trainers():
    for rows in (700, 30_000):
        x, y = table(rows)
        for trainer in ("adam", "sgd", "rprop", "scg", "lbfgs", "lm", "bayes"):
            solver, batches = (trainer, {"batch_size": 32}) if trainer in ("adam", "sgd") else ("lbfgs", {})
            ours = nw.NetRegressor((18,), trainer=trainer, max_epochs=20, validation_fraction=0, **batches)
            options = {"activation": "tanh", "solver": solver, "max_iter": 20, "n_iter_no_change": 20, **batches}
            peer = partial(MLPRegressor(hidden_layer_sizes=(18,), **options).fit, x, y)
            yield (
                f"20 epochs of `{trainer}`",
                "NumPy",
                rows,
                partial(ours.fit, x, y),
                f"scikit-learn's `{solver}`",
                peer,
            )


def goals():
    from catboost import CatBoostRegressor

    for rows in (700, 14_000):
        x, y = table(rows)
        peer = partial(CatBoostRegressor(verbose=0, allow_writing_files=False).fit, x, y)
        for goal, door in (("accuracy", "pandas"), ("compact", "Polars")):
            yield (
                f"The goal {goal}",
                door,
                rows,
                partial(nw.AutoRegressor(goal).fit, DOORS[door](x), y),
                "CatBoost",
                peer,
            )
    x, y = table(700)
    fits = lambda: [nw.AutoRegressor().fit(x[:560], y[:560]) for _ in range(5)]  # noqa: E731
    yield "Assessing", "NumPy", 700, partial(nw.assess_estimator, nw.AutoRegressor(), x, y), "its five fits", fits
    line = "fit 700.csv --target y --no-report --overwrite"
    yield "`fit`", "command", 700, command(line), "its six fits", lambda: (fits(), nw.AutoRegressor().fit(x, y))


def predicting():
    x, y = table(1_000_000)
    nw.NetRegressor((18,), max_epochs=1).fit(DOORS["Polars"](x[:999]), y[:999]).save("net.netwright")
    copying = python("-c", "import polars; polars.read_csv('1000000.csv').write_csv('copy.csv')")
    ours = command("predict net.netwright 1000000.csv --out out.csv")
    yield "`predict`", "command", 1_000_000, ours, "copying it with Polars", copying


def explaining():
    from matplotlib.figure import Figure

    def draw():
        for _ in Path("figures").glob("*.png"):
            (figure := Figure(layout="constrained")).subplots().plot(range(50))
            for form in ("svg", "png"):
                figure.savefig(io.BytesIO(), format=form)

    def formulas():
        with xlsxwriter.Workbook("bare.xlsx") as book:
            sheet = book.add_worksheet()
            for place in range(60_000):
                sheet.write_formula(place // 100, place % 100, f"=TANH(A{place + 1})")

    for rows, goal in ((700, "compact"), (7_000, "accuracy")):
        model = nw.AutoRegressor(goal, time_limit=8).fit(*plant(rows, 15, 1)).set_params(time_limit=None)
        report = partial(model.report, "report.html", *plant(rows // 4, 15, 2))
        yield "The report", "pandas", rows, report, "as many bare figures", draw
        spelling = (
            "spelling the weights",
            partial(repr, np.random.default_rng(0).normal(size=model.n_weights_).tolist()),
        )
        saving = "saving it", partial(model.save, "model.netwright")
        for suffix in ("c", "onnx", "py", "m", "js", *("xlsx", "txt") * (goal == "compact")):
            floor = (
                ("60,000 bare formulas", formulas) if suffix == "xlsx" else saving if goal == "compact" else spelling
            )
            size, export = f"{model.n_weights_:,} weights", partial(model.export, f"model.{suffix}")
            yield f"Export to .{suffix}", "Python", size, export, *floor


def series():
    for rows in (700, 7_000):
        u = np.repeat(np.random.default_rng(0).normal(size=rows // 7), 7)[:, None]
        y = np.tanh(lfilter([0, 0.2], [1, -0.8], u[:, 0] + u[:, 0] ** 2 / 3))
        lagged = np.column_stack([np.roll(own, lag) for own in (u[:, 0], y) for lag in (1, 2, 3)])
        model, peer = nw.SeriesRegressor(), MLPRegressor(hidden_layer_sizes=(12,), max_iter=100, n_iter_no_change=100)
        yield (
            "Fitting a series",
            "NumPy",
            rows,
            partial(model.fit, u, y),
            "100 epochs of one MLP on lags, where we train about 60 in free run",
            partial(peer.fit, lagged, y),
        )
        steps = lambda rows=lagged, peer=peer: [peer.predict(row[None]) for row in rows]  # noqa: E731
        yield "Its free run", "NumPy", rows, partial(model.predict, u, y), "that MLP, step by step", steps


def features():
    from skimage.feature import hog

    from netwright.features import EvenSamples, OrientedGradients

    for rows in (70, 7_000):
        curves, images = (np.random.default_rng(0).random((rows, *shape)) for shape in ((600,), (40, 40)))
        ours, peer = partial(EvenSamples().fit_transform, curves), partial(resample, curves, 32, axis=1)
        yield "Resampling curves", "NumPy", rows, ours, "SciPy", peer
        each = lambda images=images: [hog(own, 8, (10, 10), (1, 1)) for own in images]  # noqa: E731
        yield (
            "Oriented gradients",
            "NumPy",
            rows,
            partial(OrientedGradients().fit_transform, images),
            "scikit-image",
            each,
        )


PARTS = (start_up, reading, preparing, trainers, goals, predicting, explaining, series, features)

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    nw.AutoRegressor(time_limit=0.1).fit(*make_friedman1(30))
    nw.SeriesRegressor(time_limit=0.1).fit(*make_friedman1(60))
    print("| Work | Door | Rows | Time | Beside | Ours over that |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for part in (own for own in PARTS if own.__name__ in sys.argv[1:] or not sys.argv[1:]):
            for work, door, size, ours, beside, theirs in part():
                own, size = seconds(ours), size if isinstance(size, str) else f"{size:,}"
                print(
                    f"| {work} | {door} | {size} | {own:.3g} s | {beside} | {own / seconds(theirs):.3g} |", flush=True
                )
