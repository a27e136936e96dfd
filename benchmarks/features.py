"""Networks on the features of curves and images, beside automatic design on the raw numbers.

python benchmarks/features.py FOLDER [gunpoint] [tecator] [digits]

FOLDER holds gunpoint_train.csv, gunpoint_test.csv and tecator.csv.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.ensemble import VotingRegressor
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline, make_union

from netwright import AutoClassifier, AutoRegressor, NetClassifier, NetRegressor, Preparation, read_table
from netwright.features import Derivative, EvenSamples, OrientedGradients, WaveletBands, WithCopies, Zones

SEEDS = range(5)


def gunpoint(folder, seed):
    training, test = (read_table(folder / f"gunpoint_{part}.csv") for part in ("train", "test"))
    usual = make_union(EvenSamples(), WaveletBands())
    for name, features in {"raw samples, Auto": "passthrough", "even samples and wavelets, Auto": usual}.items():
        model = make_pipeline(features, AutoClassifier(random_state=seed))
        yield name, 1 - model.fit(training.drop("class"), training["class"]).score(test.drop("class"), test["class"])


def tecator(folder, seed):
    table = read_table(folder / "tecator.csv")
    training, test = (table.filter(pl.col("subset").is_in(subsets)) for subsets in (["C", "M"], ["T"]))
    x, asked = (part.drop("subset", "moisture", "fat", "protein").to_numpy() for part in (training, test))
    options = {"decay_per_input": True, "validation_fraction": 0, "preparation": Preparation(scaling="none")}
    nets = [(str(n), NetRegressor((3,), trainer="bayes", random_state=4 * seed + n, **options)) for n in range(4)]
    on_components = make_column_transformer((PCA(13, whiten=True), slice(x.shape[1]))), VotingRegressor(nets)
    standard = Derivative(0, window=1, degree=0, standardise=True)
    views = {
        "spectrum": make_pipeline(Derivative(standardise=True), *on_components),
        "curvature": make_pipeline(Derivative(2), standard, *on_components),
        "raw": TransformedTargetRegressor(make_pipeline(*on_components), func=np.sqrt, inverse_func=np.square),
    }
    models = {
        "standardised derivative, Auto": make_pipeline(Derivative(standardise=True), AutoRegressor(random_state=seed)),
        "Bayesian networks on three views": VotingRegressor(list(views.items())),
    }
    for name, model in models.items():
        yield name, root_mean_squared_error(test["fat"], model.fit(x, training["fat"].to_numpy()).predict(asked))


def digits(_, seed):
    net = NetClassifier((256,), "relu", max_epochs=30, validation_fraction=0, dropout=0.2, random_state=seed)
    on_features = make_pipeline(make_union(OrientedGradients(), Zones()), net)
    models = {"raw pixels, one network": net, "gradients and zones, the same network": on_features}
    models["with four distorted copies"] = WithCopies(on_features, random_state=seed)
    folds = StratifiedKFold(5, shuffle=True, random_state=seed)
    for name, model in models.items():
        yield name, cross_val_score(model, *load_digits(return_X_y=True), cv=folds).mean()


if __name__ == "__main__":
    cases = {"gunpoint": (gunpoint, "error"), "tecator": (tecator, "RMSE"), "digits": (digits, "accuracy")}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("cases", nargs="*", default=list(cases))
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    print("| Case | Inputs and model | Seed 0 | Mean of 5 seeds | Range |\n|---|---|---|---|---|")
    for title in given.cases:
        case, measure = cases[title]
        runs = [dict(case(given.folder, seed)) for seed in SEEDS]
        for name in runs[0]:
            scores = [run[name] for run in runs]
            figures = f"{scores[0]:.4f} | {np.mean(scores):.4f} | {min(scores):.4f} to {max(scores):.4f}"
            print(f"| {title}, {measure} | {name} | {figures} |", flush=True)
