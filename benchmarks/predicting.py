"""Predicting in Python: one network beside the same one in a scikit-learn pipeline, and the committee beside RealMLP.

python benchmarks/predicting.py [networks] [committee]
"""

import sys
import time
import warnings
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
from sklearn.datasets import make_friedman1
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from netwright import AutoRegressor, NetRegressor


def named(x):
    return {f"c{n}": column for n, column in enumerate(x.T)}


DOORS = {"NumPy": lambda x: x, "pandas": lambda x: pd.DataFrame(named(x)), "Polars": lambda x: pl.DataFrame(named(x))}


def best_times(*calls, seconds=1.0):
    """They take turns, at least twice."""
    best, until, rounds = [np.inf] * len(calls), time.time() + seconds, 0
    while time.time() < until or rounds < 2:
        for place, call in enumerate(calls):
            started = time.perf_counter()
            call()
            best[place] = min(best[place], time.perf_counter() - started)
        rounds += 1
    return best


def compare(title, models, inputs, doors, counts):
    x, y = make_friedman1(max(counts), inputs, noise=1.0, random_state=0)
    for door in doors:
        fitted = [model.fit(DOORS[door](x[:2_000]), y[:2_000]) for model in models]
        cells = []
        for count in counts:
            ours, theirs = best_times(*(partial(model.predict, DOORS[door](x[:count])) for model in fitted))
            cells.append(f"{1e6 * ours / count:.3g} µs a row, {theirs / ours:.1f}x")
        print(f"| {title} | {door} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = sys.argv[1:] or ["networks", "committee"]
    print("| Model | Rows as | One row | Many |\n|---|---|---|---|")
    for inputs, hidden, activation in ((8, (16,), "tanh"), (31, (67, 59), "relu")) * ("networks" in parts):
        peer = make_pipeline(
            StandardScaler(), MLPRegressor(hidden_layer_sizes=hidden, activation=activation, max_iter=2)
        )
        title = f"{'-'.join(map(str, (inputs, *hidden, 1)))} {activation}"
        compare(title, [NetRegressor(hidden, activation, max_epochs=2), peer], inputs, DOORS, (1, 1_000_000))
    if "committee" in parts:
        from pytabkit import RealMLP_TD_Regressor

        peer = RealMLP_TD_Regressor(device="cpu", n_epochs=1, verbosity=0)
        compare("The default committee", [AutoRegressor(), peer], 12, ["pandas"], (1, 200_000))
