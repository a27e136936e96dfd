"""The classic methods on the cases that they are known by. Prints Markdown tables.

python benchmarks/classics.py [--proben1 FOLDER]

FOLDER holds Prechelt's problems as CSV, with a `subset` column, and the outputs last or folded into `class`.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.datasets import load_digits

from netwright import Augmentation, NetClassifier, NetRegressor, Preparation, Pretraining, Stopping

# Hidden layers, and the mean and deviation of the test SEP without shortcuts, from Prechelt's report 21/94.
PROBEN1 = {
    "cancer1": ((4, 2), 1.32, 0.13),
    "cancer2": ((8, 4), 3.47, 0.28),
    "cancer3": ((16, 8), 2.60, 0.22),
    "diabetes1": ((32,), 16.99, 0.91),
    "diabetes2": ((16, 8), 18.43, 1.00),
    "diabetes3": ((32,), 16.48, 1.16),
    "thyroid1": ((16, 8), 1.28, 0.12),
    "thyroid2": ((8, 4), 1.02, 0.11),
    "thyroid3": ((16, 8), 1.26, 0.14),
    "building1": ((16,), 1.36, 0.63),
    "building2": ((16, 8), 0.28, 0.20),
    "building3": ((16, 8), 0.26, 0.01),
}
SEEDS = range(10)


def squared_error_percentage(table, hidden, seed):
    """Prechelt's set-up: his scaling, linear outputs, squared error, and GL₅ or a lack of progress to stop."""
    x, subsets = table.drop(columns="subset"), table["subset"]
    if "class" in x:
        y = pd.get_dummies(x.pop("class"), dtype=float)
    else:
        y = pd.concat([x.pop(name) for name in ("electricity", "cold_water", "hot_water")], axis=1)
    net = NetRegressor(hidden, trainer="rprop", max_epochs=3_000, random_state=seed, initial_weights="small")
    net.set_params(stopping=Stopping(above_best=0.05, progress=1e-4, every=5))
    net.set_params(preparation=Preparation(scaling="none", target_scaling="none")).fit(x, y, subsets=subsets)
    return 100 * ((net.predict(x) - y)[subsets == "test"] ** 2).to_numpy().mean()


def proben1(folder):
    print("| Problem | Hidden | SEP | Prechelt's | Within two of his deviations, or better |\n|---|---|---|---|---|")
    for name, (hidden, mean, deviation) in PROBEN1.items():
        table = pd.read_csv(folder / f"{name}.csv")
        found = [squared_error_percentage(table, hidden, seed) for seed in SEEDS]
        cells = f"{np.mean(found):.2f} ± {np.std(found):.2f} | {mean:.2f} ± {deviation:.2f}"
        verdict = "yes" if np.mean(found) <= mean + 2 * deviation else "no"
        print(f"| {name} | {'+'.join(map(str, hidden))} | {cells} | {verdict} |", flush=True)


def triangle_wave():
    def wave(x):
        return np.interp(x, [0, 0.25, 0.75, 1], [0, 1, -1, 0])

    x, asked = np.linspace(0, 1, 100), np.linspace(0, 1, 2_000)
    print("\n| Hidden units | Weights | Effective | Test RMSE | Test RMSE of `lm` |\n|---|---|---|---|---|")
    for units in (6, 10, 20, 30, 40):
        runs = []
        for seed in range(20):
            rng = np.random.default_rng(seed)
            y, truth = wave(x) + rng.normal(0, 0.1, 100), wave(asked) + rng.normal(0, 0.1, 2_000)
            nets = [
                NetRegressor(units, "tanh", name, validation_fraction=0, random_state=seed) for name in ("bayes", "lm")
            ]
            errors = [np.sqrt(np.mean((net.fit(x[:, None], y).predict(asked[:, None]) - truth) ** 2)) for net in nets]
            runs.append([nets[0].effective_parameters_, *errors])
        effective, error, unregularised = np.median(runs, axis=0)
        print(f"| {units} | {3 * units + 1} | {effective:.1f} | {error:.4f} | {unregularised:.4f} |", flush=True)


def shifted(images, labels, rng):
    """Each image moved by a fraction of a pixel."""
    images = images.reshape(-1, 8, 8)
    for axis in (1, 2):
        shift = rng.uniform(-0.6, 0.6, (len(images), 1, 1))
        neighbours = np.where(shift > 0, np.roll(images, 1, axis), np.roll(images, -1, axis))
        images = images + np.abs(shift) * (neighbours - images)
    return images.reshape(-1, 64), labels


def digits():
    """100 labelled rows, ten of each digit; 1,100 more without their labels; and the other 597 to test."""
    x, y = load_digits(return_X_y=True)
    options = {"validation_fraction": 0, "preparation": Preparation(scaling="none")}
    deep = NetClassifier((100, 100, 100), "logistic", "adam", **options)
    wide = NetClassifier((256, 256), "relu", "adam", **options)
    cases = {
        "Pre-training, 3 x 100 logistic": (deep, {"pretraining": Pretraining()}),
        "Dropout of 0.5, 2 x 256 ReLU": (wide, {"dropout": 0.5}),
        "Noise of 0.2, the same": (wide, {"augmentation": Augmentation(noise=0.2)}),
        "Mixup of 0.4, the same": (wide, {"augmentation": Augmentation(mixup=0.4)}),
        "Small shifts by a function, the same": (wide, {"augmentation": Augmentation(function=shifted)}),
    }
    print("\n| Method and network | Test error without | With | Change |\n|---|---|---|---|")
    for name, (net, change) in cases.items():
        errors = []
        for seed in SEEDS:
            order = np.random.default_rng(seed).permutation(len(y))
            labelled = np.concatenate([order[y[order] == digit][:10] for digit in range(10)])
            unlabelled, test = np.split(order[~np.isin(order, labelled)], [1_100])
            plain = clone(net).set_params(random_state=seed).fit(x[labelled] / 16, y[labelled])
            more = {"unlabelled": x[unlabelled] / 16} if "pretraining" in change else {}
            changed = clone(plain).set_params(**change).fit(x[labelled] / 16, y[labelled], **more)
            errors.append([1 - model.score(x[test] / 16, y[test]) for model in (plain, changed)])
        before, after = np.mean(errors, axis=0)
        print(f"| {name} | {before:.1%} | {after:.1%} | {after / before - 1:+.0%} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--proben1", type=Path, metavar="FOLDER")
    warnings.simplefilter("ignore")
    if folder := parser.parse_args().proben1:
        proben1(folder)
    triangle_wave()
    digits()
