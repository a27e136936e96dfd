"""Automatic design on spectra, whose columns outnumber their rows, beside tuned PLS regression.

python benchmarks/spectra.py FOLDER

FOLDER holds gasoline_nir.csv and tecator.csv.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.cross_decomposition import PLSRegression
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict

from netwright import AutoRegressor, read_table

SEEDS = range(5)


def contenders(seed):
    grid = {"n_components": range(1, 21), "scale": [False, True]}
    folds = KFold(5, shuffle=True, random_state=seed)
    tuned = GridSearchCV(PLSRegression(), grid, cv=folds, scoring="neg_mean_squared_error")
    return {"Netwright": AutoRegressor(random_state=seed), "PLS": tuned}


def gasoline(folder, model, seed):
    table = read_table(folder / "gasoline_nir.csv")
    x, y = table.drop("octane").to_numpy(), table["octane"].to_numpy()
    return root_mean_squared_error(y, cross_val_predict(model, x, y, cv=KFold(5, shuffle=True, random_state=seed)))


def tecator(folder, model, _):
    table = read_table(folder / "tecator.csv")
    training, test = (table.filter(pl.col("subset").is_in(subsets)) for subsets in (["C", "M"], ["T"]))
    x, asked = (part.drop("subset", "moisture", "fat", "protein").to_numpy() for part in (training, test))
    return root_mean_squared_error(test["fat"], model.fit(x, training["fat"].to_numpy()).predict(asked))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    warnings.simplefilter("ignore")
    print("| RMSE | Model | Seed 0 | Mean of 5 seeds | Range |\n|---|---|---|---|---|")
    for case in (gasoline, tecator):
        for name in contenders(0):
            errors = [case(folder, contenders(seed)[name], seed) for seed in SEEDS]
            figures = f"{errors[0]:.3f} | {np.mean(errors):.3f} | {min(errors):.3f} to {max(errors):.3f}"
            print(f"| {case.__name__} | {name} | {figures} |", flush=True)
