"""Series at their defaults, on rows that played no part in the design.

python benchmarks/series.py DATA_FOLDER [SEEDS]
"""

import sys
import time
import warnings
from pathlib import Path

import numpy as np

from netwright import SeriesRegressor, read_table
from netwright.series.scoring import score_series

# The target, the horizon (None for free run), and a column that is no input.
SERIES = {
    "gas_furnace": ("co2_percent", None, ()),
    "debutanizer": ("butane", None, ()),
    "sunspots_yearly": ("sunspots", 5, ("year",)),
    "santafe_laser": ("intensity", 5, ()),
}


def split(path, target, others):
    table = read_table(path, verbose=False)
    inputs = table.drop(target, *others)
    return inputs if inputs.width else None, table[target]


def tanks(folder, seed):
    training, test = (
        split(folder / f"cascaded_tanks_{part}.csv", "level", ["time_s"]) for part in ("estimation", "validation")
    )
    model = SeriesRegressor(random_state=seed).fit(*training)
    assert model.history_ == 8
    return model.evaluate(*test)


def last_part(folder, name, seed):
    target, horizon, others = SERIES[name]
    x, y = split(folder / f"{name}.csv", target, others)
    count = int(np.ceil(0.7 * len(y)))
    model = SeriesRegressor(horizon, random_state=seed).fit(None if x is None else x[:count], y[:count])
    return score_series(model.model_, model._arx, model._record(x, y, None, None), 0.7)


def main(folder, seeds):
    warnings.simplefilter("ignore")
    print("| Series | RMSE: median (range) | Linear ARX | Last value | Over ARX | Seconds |\n|---|---|---|---|---|---|")
    ratios = {}
    for name in ("cascaded_tanks", *SERIES):
        started = time.time()
        runs = [last_part(folder, name, seed) if name in SERIES else tanks(folder, seed) for seed in range(seeds)]
        errors, rivals = [own.test["rmse"] for own in runs], runs[0].baseline_scores
        ratios[name] = np.median(errors) / rivals["arx"]["rmse"]
        print(
            f"| {name} | {np.median(errors):.3g} ({min(errors):.3g} to {max(errors):.3g}) "
            f"| {rivals['arx']['rmse']:.3g} | {rivals['last_value']['rmse']:.3g} | {ratios[name]:.2f} "
            f"| {(time.time() - started) / seeds:.0f} |",
            flush=True,
        )
    print(f"\nGeometric mean over ARX, without the tanks: {np.exp(np.mean(np.log([ratios[n] for n in SERIES]))):.2f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]) / "series", int(sys.argv[2]) if sys.argv[2:] else 5)
