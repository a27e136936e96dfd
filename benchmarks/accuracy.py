"""Test error and fit time of automatic design beside its peers, as Markdown tables."""

import argparse
import sys
import time
import warnings
from pathlib import Path

import one_core  # noqa: F401

# isort: split
import numpy as np
import pandas as pd
from accuracy_cases import SUITES
from accuracy_peers import CONTENDERS

from netwright.engine.ready import load_kernels

SHIFT = 0.01  # added to each error in a ratio, so that one nearly exact table cannot decide the mean


def measure(name, case):
    """The error is RMSE over the target's deviation, or the root of the Brier score."""
    x, asked = (case.x.iloc[rows].reset_index(drop=True) for rows in (case.training, case.test))
    model, truth = CONTENDERS[name](x, case.regression), case.y[case.test]
    start = time.process_time()
    model.fit(x, case.y[case.training])
    found = {"seconds": time.process_time() - start}
    if not case.regression:
        is_class = truth[:, None] == np.asarray(model.classes_, str)
        squares = ((model.predict_proba(asked) - is_class) ** 2).sum(axis=1) + ~is_class.any(axis=1)
        return found | {"error": np.sqrt(squares.mean() / 2)}
    rmse = np.sqrt(np.mean((np.ravel(model.predict(asked)) - truth) ** 2))
    if hasattr(model, "predict_interval"):
        lower, upper = model.predict_interval(asked)
        found["coverage"] = np.mean((lower <= truth) & (truth <= upper))
    return found | {"rmse": rmse, "error": rmse / truth.std()}


def show(title, frame):
    frame = frame.reset_index()
    rows = [frame.columns, ["---"] * frame.shape[1], *frame.itertuples(index=False)]
    print(f"\n{title}\n")
    for row in rows:
        print("|", " | ".join(f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in row), "|")


def report(results, first):
    def table(values):
        return results.pivot_table(values, ["task", "table"], "model", sort=False).sort_index()

    errors, seconds = table("error"), table("seconds")
    show("Test error", errors)
    ratios = np.log(errors + SHIFT).rsub(np.log(errors[first] + SHIFT), axis=0)
    show(f"Error of {first} over each model's, geometric mean", np.exp(ratios.groupby("task").mean()))
    show("Fit seconds, geometric mean", np.exp(np.log(seconds).mean()).to_frame("seconds"))
    if "coverage" in results:
        show("RMSE in the target's units", table("rmse"))
        show("Coverage of the 90% intervals", table("coverage").mean().to_frame("mean over tables"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder of tables; the bundled suite needs none")
    parser.add_argument("--suite", choices=SUITES, default="random")
    parser.add_argument("--models", nargs="+", choices=CONTENDERS, default=["netwright", "catboost"])
    parser.add_argument("--only", nargs="+", help="the names of some tables")
    parser.add_argument("--first-seed", type=int, default=0, help="another number gives fresh random splits")
    options = parser.parse_args()
    if not options.data and options.suite != "bundled":
        parser.error("this suite needs --data")
    warnings.simplefilter("ignore")
    load_kernels()
    results = []
    for case in SUITES[options.suite](options.data, options.first_seed):
        for name in options.models if not options.only or case.table in options.only else ():
            task = "regression" if case.regression else "classification"
            results.append({"task": task, "table": case.table, "model": name} | measure(name, case))
            print(*results[-1].values(), file=sys.stderr)
    report(pd.DataFrame(results), options.models[0])


if __name__ == "__main__":
    main()
