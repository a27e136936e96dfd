"""The tables that accuracy is measured on, each cut into training and test rows."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn import datasets


class Case(NamedTuple):
    table: str
    regression: bool
    x: pd.DataFrame
    y: np.ndarray
    training: np.ndarray
    test: np.ndarray


def _at_random(name, regression, x, y, first_seed):
    """A quarter of the rows test, at most 5,000; at most 10,000 train. Three splits of a small table."""
    count = min(len(x) // 4, 5_000)
    for seed in range(first_seed, first_seed + (3 if len(x) < 2_000 else 1)):
        order = np.random.RandomState(seed).permutation(len(x))
        yield Case(
            name, regression, x, np.asarray(y, float if regression else str), order[count:][:10_000], order[:count]
        )


def _indexed(folder):
    """The tables that `index.csv` lists, under the columns name, file, task and target."""
    for entry in pd.read_csv(folder / "index.csv").itertuples():
        x = pd.read_csv(folder / entry.file)
        y = x.pop(entry.target)
        yield entry.name, entry.task == "regression", x, y


def random(folder, first_seed):
    for table in _indexed(folder):
        yield from _at_random(*table, first_seed)


def standard(folder, _):
    """The splits in `splits/NAME.csv`, which lists each split's test rows."""
    for name, regression, x, y in _indexed(folder):
        if (path := folder / "splits" / f"{name}.csv").exists():
            for _, test in pd.read_csv(path).groupby("split").test_row:
                yield Case(name, regression, x, y.to_numpy(float), np.setdiff1d(range(len(x)), test), test.to_numpy())


def bundled(_, first_seed):
    for name in ("diabetes", "iris", "wine", "breast_cancer", "digits"):
        x, y = getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)
        yield from _at_random(name, name == "diabetes", x, y, first_seed)


def proben1(folder, _):
    """Prechelt's own test rows. Each of the building's three loads is a table."""
    for path in sorted(folder.glob("*.csv")):
        x = pd.read_csv(path)
        is_test, regression = (x.pop("subset") == "test").to_numpy(), "class" not in x
        targets = ["electricity", "cold_water", "hot_water"] if regression else ["class"]
        for target in targets:
            name, y = path.stem[:-1] + f" {target}" * regression, x[target].to_numpy(float if regression else str)
            yield Case(name, regression, x.drop(columns=targets), y, np.flatnonzero(~is_test), np.flatnonzero(is_test))


SUITES = {suite.__name__: suite for suite in (random, standard, bundled, proben1)}
