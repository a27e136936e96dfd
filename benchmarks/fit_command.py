"""`netwright fit`, assessment included, beside one five-fold cross-validation of CatBoost, both on every core."""

import argparse
import subprocess
import sys
import tempfile
import time

import pandas as pd
from catboost import CatBoostRegressor
from sklearn.model_selection import KFold, cross_val_predict

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("table", help="a CSV file of numbers, with the target last")
path = parser.parse_args().table
x = pd.read_csv(path)
y = x.pop(x.columns[-1])


def netwright():
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "netwright", "fit", path, "--target", y.name, "--out", folder]
        subprocess.run(command, check=True, capture_output=True)


def catboost():
    cross_val_predict(CatBoostRegressor(verbose=0, allow_writing_files=False), x, y, cv=KFold(5, shuffle=True))


best = {}
for run in (netwright, catboost) * 3:
    start = time.perf_counter()
    run()
    best[run] = min(best.get(run, float("inf")), time.perf_counter() - start)
print(
    f"netwright fit {best[netwright]:.2f} s, CatBoost {best[catboost]:.2f} s: {best[netwright] / best[catboost]:.2f}x"
)
