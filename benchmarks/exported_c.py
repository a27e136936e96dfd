"""One row through the C export, beside FANN's `fann_run` and emlearn's generated code on the same network.

    python benchmarks/exported_c.py

It needs gcc, Debian's libfann-dev and emlearn. The export also fills gaps, scales and checks the range; the peers get
inputs that are scaled already.
"""

import contextlib
import subprocess
import tempfile
import warnings
from pathlib import Path

import one_core  # noqa: F401

# isort: split
import emlearn
import numpy as np
from sklearn.neural_network import MLPRegressor

from netwright import NetRegressor
from netwright.model.layers import layers_of, network_inputs
from netwright.model.program import evaluate

SHAPES = [(8, 16, 1), (32, 64, 64, 1), (7, 19, 1), (31, 67, 59, 1)]
ROWS = 256

PROGRAM = """
#include <floatfann.h>
#include <stdio.h>
#include <time.h>
#include "net.h"
float emlearn_row(const float *x);
static const net_inputs raw[] = {%(raw)s};
static float scaled[][NET_N_INPUTS] = {%(scaled)s};
static fann_type weights[] = {%(weights)s};
static struct fann *network;
static double own(int row) { net_results out; net_predict(raw + row, &out); return out.predicted_y; }
static double fann(int row) { return *fann_run(network, scaled[row]); }
static double emlearn(int row) { return emlearn_row(scaled[row]); }
int main(void) {
    double (*volatile each[])(int) = {own, fann, emlearn}, best[] = {1, 1, 1};
    network = fann_create_standard(%(depth)d, %(sizes)s);
    fann_set_activation_function_hidden(network, FANN_SIGMOID_SYMMETRIC);
    fann_set_activation_function_output(network, FANN_LINEAR);
    fann_set_activation_steepness_hidden(network, 1);
    fann_set_activation_steepness_output(network, 1);
    for (unsigned i = 0; i < network->total_connections; i++) network->weights[i] = weights[i];
    for (int round = 0; round < 25; round++)
        for (int k = 0; k < 3; k++) {
            clock_t start = clock();
            for (int i = 0; i < %(calls)d; i++) each[k](i %% %(rows)d);
            double seconds = (double)(clock() - start) / CLOCKS_PER_SEC / %(calls)d;
            if (seconds < best[k]) best[k] = seconds;
        }
    for (int k = 0; k < 3; k++) printf("%%g %%g\\n", best[k], each[k](0));
}
"""
EMLEARN = '#include "peer.h"\nfloat emlearn_row(const float *x) { return peer_regress1(x, %d); }\n'


def rows_of(values):
    return ",".join("{" + ",".join(map(repr, row)) + "}" for row in values.tolist())


def measure(sizes, folder):
    """Seconds a row: Netwright's, FANN's and emlearn's."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2_000, sizes[0]))
    y = np.tanh(x @ rng.normal(size=(sizes[0], 5)) / np.sqrt(sizes[0])).sum(axis=1)
    y = (y - y.mean()) / y.std()  # so that the peers' unscaled output is comparable
    net = NetRegressor(hidden=sizes[1:-1], trainer="adam", max_epochs=30, validation_fraction=0).fit(x, y)
    net.export(folder / "net.c")
    layers, scaled = layers_of(net.model_), evaluate(network_inputs(net.model_), x[:ROWS])
    twin = MLPRegressor(hidden_layer_sizes=sizes[1:-1], activation="tanh", max_iter=1).fit(x, y)
    twin.coefs_, twin.intercepts_ = [layer.weights for layer in layers], [layer.bias for layer in layers]
    with contextlib.chdir(folder):  # it leaves files where it runs
        emlearn.convert(twin, method="loadable").save(file="peer.h", name="peer")
    weights = np.concatenate([np.vstack([layer.weights, layer.bias]).T.ravel() for layer in layers])
    values = {"raw": rows_of(x[:ROWS]), "scaled": rows_of(scaled), "weights": ",".join(map(repr, weights.tolist()))}
    values |= {
        "depth": len(sizes),
        "sizes": str(sizes)[1:-1],
        "rows": ROWS,
        "calls": 20_000_000 // (weights.size + 200),
    }
    (folder / "main.c").write_text(PROGRAM % values)
    (folder / "peer.c").write_text(EMLEARN % sizes[0])
    sources = ["main.c", "net.c", "peer.c", f"-I{emlearn.includedir}", "-lfloatfann", "-lm"]
    subprocess.run(["gcc", "-O2", "-w", *sources, "-o", "main"], cwd=folder, check=True)
    output = subprocess.run([folder / "main"], capture_output=True, text=True, check=True).stdout
    seconds, answers = np.array(output.split(), float).reshape(3, 2).T
    np.testing.assert_allclose(answers, net.predict(x[:1])[0], atol=1e-3)  # it is the same network
    return seconds, weights.size


def main():
    warnings.simplefilter("ignore")
    print("| Network | A row | Connections a second | Against FANN | Against emlearn |\n|---|---|---|---|---|")
    for sizes in SHAPES:
        with tempfile.TemporaryDirectory() as folder:
            (own, fann, peer), connections = measure(sizes, Path(folder))
        cells = (
            f"{own * 1e9:.0f} ns",
            f"{connections / own / 1e9:.1f} billion",
            f"{fann / own:.1f}x",
            f"{peer / own:.1f}x",
        )
        print(f"| {'-'.join(map(str, sizes))} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
