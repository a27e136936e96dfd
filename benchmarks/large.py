"""Automatic design on large tables beside CatBoost, each in a process of its own; and how its cost grows.

python benchmarks/large.py [peers] [growth] [cores]
"""

import json
import resource
import subprocess
import sys
import time
import warnings
from functools import partial
from itertools import product
from unittest import mock

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

TEST_ROWS = 100_000
GROWTH = (1_000, 20), (10_000, 20), (100_000, 20), (100_000, 200)


def friedman(rows, columns, seed):
    from sklearn.datasets import make_friedman1

    return make_friedman1(rows, columns, noise=1.0, random_state=seed)


def plant(rows, columns, seed):
    """Four categories of 3 to 60 levels, skewed and whole numbers, thresholds, and gaps, some of which tell."""
    law, rng = np.random.default_rng(0), np.random.default_rng(seed)
    x = {f"x{n}": rng.lognormal(0, 0.7, rows) if n % 3 == 2 else rng.normal(size=rows) for n in range(columns - 4)}
    x["x4"] = np.round(3 * x["x4"])
    codes = [rng.choice(count, rows, p=law.dirichlet(np.ones(count))) for count in (3, 8, 20, 60)]
    effects = [law.normal(size=60)[own] for own in codes]
    y = 2 * np.tanh(x["x0"] * x["x1"]) + np.log(x["x2"]) * effects[1] + 1.5 * (x["x3"] > 0.7) * (codes[0] == 1)
    y += np.sin(x["x4"]) + effects[3] + 0.5 * effects[2] * np.abs(x["x6"]) + (x["x5"] > 2) * x["x7"]
    for name in ("x1", "x5", "x9", "x10"):
        x[name][rng.random(rows) < 0.08] = np.nan
    y += np.isnan(x["x9"]) + rng.normal(0, 0.5, rows)
    for n, own in enumerate(codes):
        x[f"kind{n}"] = pd.Categorical.from_codes(
            np.where(rng.random(rows) < 0.02, -1, own), [f"k{m}" for m in range(60)]
        )
    return pd.DataFrame(x, copy=False), y


TABLES = {"friedman": friedman, "plant": plant}


def one_fit(table, tool, rows, columns):
    warnings.simplefilter("ignore")
    x, y = TABLES[table](int(rows), int(columns), 1)
    size = y.nbytes + (x.nbytes if table == "friedman" else x.memory_usage(deep=True).sum())
    if tool == "CatBoost":
        from catboost import CatBoostRegressor

        kinds = [name for name in getattr(x, "columns", ()) if name.startswith("kind")]
        x = as_codes(x)
        model = CatBoostRegressor(verbose=0, thread_count=2, cat_features=kinds, allow_writing_files=False)
    else:
        from netwright import AutoRegressor

        model = AutoRegressor(n_jobs=2)
        AutoRegressor(time_limit=0.1).fit(x[:50], y[:50])
    started = time.time()
    model.fit(x, y)
    seconds, peak = time.time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    asked, truth = TABLES[table](TEST_ROWS, int(columns), 2)
    error = float(np.sqrt(np.mean((model.predict(as_codes(asked) if tool == "CatBoost" else asked) - truth) ** 2)))
    print(json.dumps([seconds, error, peak, size / 1e6]))


def as_codes(x):
    """CatBoost takes no gap in a category."""
    if not isinstance(x, pd.DataFrame):
        return x
    return x.assign(**{name: x[name].cat.codes for name in x.select_dtypes("category")})


def row(table, tool, rows, columns):
    command = [sys.executable, __file__, "--one", *map(str, (table, tool, rows, columns))]
    seconds, error, peak, size = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    figures = f"{seconds:.1f} s | {error:.4f} | {peak:,.0f} | {size:,.0f}"
    print(f"| {table} | {rows:,} x {columns} | {tool} | {figures} |", flush=True)


def timed_fit(x, y, jobs, goal):
    """The seconds of the whole fit, and of its search: all but the preparation and the intervals."""
    from netwright import AutoRegressor
    from netwright.design import auto

    def timed_search(*arguments, search=auto._search):
        times.append(time.time())
        outcome = search(*arguments)
        times.append(time.time())
        return outcome

    times = [time.time()]
    with mock.patch.object(auto, "_search", timed_search), warnings.catch_warnings(action="ignore"):
        AutoRegressor(goal, n_jobs=jobs).fit(x, y)
    return time.time() - times[0], times[2] - times[1]


def two_cores(table, rows, goal, rounds=5):
    """One worker and two take turns. Two whole fits at once, in two processes, show what the machine can give."""
    x, y = TABLES[table](rows, 20, 1)
    with Parallel(2) as pair:
        fit = partial(timed_fit, x, y, goal=goal)
        each = [(fit(1), fit(2), np.mean(pair([delayed(fit)(1)] * 2), axis=0) / 2) for _ in range(rounds + 1)]
    one, two, ideal = np.array(each[1:]).transpose(1, 0, 2)
    (whole, search), (most, _) = np.median(one / two, axis=0), np.median(one / ideal, axis=0)
    print(f"| {table} | {rows:,} | {goal} | {search:.2f}x | {whole:.2f}x | {most:.2f}x |", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--one"]:
        sys.exit(one_fit(*sys.argv[2:]))
    parts = sys.argv[1:] or ["peers", "growth", "cores"]
    if {"peers", "growth"} & {*parts}:
        print("| Table | Size | Tool | Fit | Test RMSE | Peak MB | Data MB |\n|---|---|---|---|---|---|---|")
    for table in TABLES:
        for rows, columns in GROWTH * ("growth" in parts):
            row(table, "Netwright", rows, columns)
        for tool in ("Netwright", "CatBoost") * ("peers" in parts):
            row(table, tool, 1_000_000, 20)
    if "cores" in parts:
        print("\n| Table | Rows | Goal | The search | The whole fit | Two separate fits |\n|---|---|---|---|---|---|")
        for table, rows in product(TABLES, (1_000, 5_000, 30_000)):
            two_cores(table, rows, "accuracy")
        for table in TABLES:
            two_cores(table, 30_000, "compact")
