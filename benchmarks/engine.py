"""Time the engine through NetRegressor.fit, beside its peers, on one core. Prints Markdown tables.

python benchmarks/engine.py [--data FOLDER]

FOLDER holds concrete.csv for the Levenberg-Marquardt rows; without it, a made-up table of that size is used.
"""

from one_core import best_times  # isort: skip

import argparse
import sys
from itertools import pairwise
from pathlib import Path

import engine_peers
import numpy as np
from scipy.linalg import blas, lapack
from threadpoolctl import threadpool_info

from netwright import NetRegressor, read_table

ROWS = 4096
# Sizes, batch, and the epochs for Netwright and JAX. The slower peers run fewer.
NETWORKS = [
    ((8, 16, 1), 32, 400),
    ((7, 19, 1), 32, 400),
    ((32, 64, 64, 1), 128, 200),
    ((31, 67, 59, 1), 128, 200),
    ((64, 256, 256, 256, 10), 256, 60),
    ((61, 250, 263, 247, 9), 256, 60),
]
PEERS = {
    "scikit-learn": engine_peers.scikit_learn,
    "PyTorch": engine_peers.pytorch,
    "JAX": engine_peers.jax_scan,
    "FANN": engine_peers.fann,
}


def made_up(rows, inputs, outputs):
    rng = np.random.default_rng(0)
    x = rng.standard_normal((rows, inputs), np.float32)
    y = np.sin(x @ rng.normal(0, inputs**-0.5, (inputs, outputs))) + rng.normal(0, 0.1, (rows, outputs))
    return x, y.astype(np.float32)


def netwright(x, y, **options):
    return lambda: NetRegressor(validation_fraction=0, **options).fit(x, y).n_epochs_


def add_peer(contenders, name, build, *arguments):
    try:
        contenders[name] = build(*arguments)
    except ImportError as error:
        print(f"Skipped {name}: {error}", file=sys.stderr)


def sgemm(size=1024, repeats=10):
    a, out = np.random.default_rng(0).random((2, size, size), np.float32)
    b = a.copy()

    def run():
        for _ in range(repeats):
            np.matmul(a, b, out=out)
        return repeats * 2 * size**3

    return run


def time_adam():
    print(
        "| Network | Batch | Step | "
        + " | ".join(PEERS)
        + " | Share of sgemm's rate |\n"
        + "|---" * (len(PEERS) + 4)
        + "|"
    )
    for sizes, batch, epochs in NETWORKS:
        x, y = made_up(ROWS, sizes[0], sizes[-1])
        contenders = {
            "own": netwright(x, y, hidden=sizes[1:-1], trainer="adam", batch_size=batch, max_epochs=epochs),
            "sgemm": sgemm(),
        }
        for name, build in PEERS.items():
            add_peer(
                contenders,
                name,
                build,
                x,
                y,
                sizes,
                batch,
                {"JAX": epochs // 2, "FANN": epochs // 50}.get(name, epochs // 15),
            )
        times = best_times(contenders)
        # Three products a layer, except that the inputs need no deltas.
        operations = ROWS * (6 * sum(a * b for a, b in pairwise(sizes)) - 2 * sizes[0] * sizes[1])
        cells = ["-".join(map(str, sizes)), str(batch), f"{times['own'] / (ROWS / batch) * 1e6:,.4g} µs"]
        cells += [f"{times[name] / times['own']:.1f}x" if name in times else "-" for name in PEERS]
        print("| " + " | ".join([*cells, f"{operations * times['sgemm'] / times['own']:.0%}"]) + " |", flush=True)
    print(f"\nsgemm ran at {1e-9 / times['sgemm']:.0f} GFLOP/s.\n")


def bare_normal_equations(rows, weights, dtype):
    jacobian = np.asfortranarray(np.random.default_rng(0).standard_normal((rows, weights), dtype))
    (syrk,), (potrf,) = blas.get_blas_funcs(["syrk"], [jacobian]), lapack.get_lapack_funcs(["potrf"], [jacobian])
    out = np.zeros((weights, weights), dtype, order="F")

    def run():
        for _ in range(100):
            potrf(syrk(1.0, jacobian, c=out, trans=1, lower=1, overwrite_c=1), lower=1, overwrite_a=1, clean=0)
        return 100

    return run


def time_levenberg_marquardt(folder):
    table = read_table(folder / "concrete.csv").to_numpy() if folder else np.hstack(made_up(1030, 8, 1))
    table = ((table - table.mean(axis=0)) / table.std(axis=0)).astype(np.float32)
    x, y = table[:, :-1].copy(), table[:, -1:].copy()
    contenders = {
        "Netwright `lm`": netwright(x, y, hidden=(20,), trainer="lm", max_epochs=100),
        "Netwright `bayes`": netwright(x, y, hidden=(20,), trainer="bayes", max_epochs=100),
        "bare syrk and Cholesky, float32": bare_normal_equations(len(x), 201, np.float32),
        "bare syrk and Cholesky, float64": bare_normal_equations(len(x), 201, np.float64),
    }
    add_peer(contenders, "torch-levenberg-marquardt", engine_peers.torch_levenberg_marquardt, x, y, (8, 20, 1), 30)
    times = best_times(contenders)
    print("| 8-20-1 on 1,030 rows | Iteration | Over `lm`'s |\n|---|---|---|")
    for name, seconds in times.items():
        print(f"| {name} | {seconds * 1e3:.2f} ms | {seconds / times['Netwright `lm`']:.2f}x |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, metavar="FOLDER")
    folder = parser.parse_args().data
    print("BLAS kernels:", *{library.get("architecture") for library in threadpool_info()} - {None}, end="\n\n")
    time_adam()
    time_levenberg_marquardt(folder)
