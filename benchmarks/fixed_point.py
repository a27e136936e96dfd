"""What fixed point costs on test rows, and the flash that a Cortex-M0 really needs.

    python benchmarks/fixed_point.py DATA_FOLDER

It needs gcc, gcc-arm-none-eabi and the test extra. The errors are those of the compiled C.
"""

import re
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np

from netwright import AutoRegressor, read_table

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
import runtimes

TABLES = ("concrete.csv", "airfoil.csv", "yacht.csv", "naval.csv.gz")


def main(data):
    warnings.simplefilter("ignore")
    print("| Table | Weights | Test RMSE in fixed point | Flash, floating: stated, linked | Flash, fixed |")
    print("|---|---|---|---|---|")
    for name in TABLES:
        table = read_table(data / "tables" / name).sample(fraction=1, shuffle=True, seed=0)
        x, y, count = table[:, :-1], table[:, -1], min(len(table) // 4, 500)
        model = AutoRegressor(goal="compact").fit(x[count:], y[count:])
        errors, sizes = [], []
        for fixed in (False, True):
            with tempfile.TemporaryDirectory() as place:
                answers = runtimes.c(model, x[:count].to_dicts(), Path(place), fixed)[f"predicted_{y.name}"]
                errors.append(np.sqrt(np.mean((answers - y[:count].to_numpy()) ** 2)))
                stated = re.search(r"Flash: about ([\d,]+)", (Path(place) / "net.h").read_text())[1]
                sizes.append(f"{stated}; {runtimes.cortex_m0_sizes(Path(place), 'net')[0]:,}")
        print(f"| {name.split('.')[0]} | {model.n_weights_} | {errors[1] / errors[0] - 1:+.2%} | {' | '.join(sizes)} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
