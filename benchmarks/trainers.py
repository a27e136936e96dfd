"""Time the classic trainers through `fit`, beside their peers, on one core. Prints a Markdown table.

python benchmarks/trainers.py
"""

from one_core import best_times  # isort: skip

import warnings

import engine_peers
import numpy as np
from engine import ROWS, made_up, netwright
from sklearn.datasets import load_digits
from sklearn.neural_network import BernoulliRBM, MLPRegressor

from netwright import NetRegressor, Pretraining


def against_fann(sizes, trainer, batch, epochs):
    x, y = made_up(ROWS, sizes[0], sizes[-1])
    options = {"batch_size": 1, "learning_rate": 0.001} if batch == 1 else {}
    own = netwright(x, y, hidden=sizes[1:-1], trainer=trainer, max_epochs=epochs, **options)
    return own, engine_peers.fann(x, y, sizes, batch, max(epochs // 4, 1))


def against_lbfgs(sizes):
    x, y = made_up(ROWS, sizes[0], sizes[-1])
    peer = MLPRegressor(hidden_layer_sizes=sizes[1:-1], activation="tanh", solver="lbfgs", max_iter=100, tol=0)
    return netwright(x, y, hidden=sizes[1:-1], trainer="lbfgs", max_epochs=200), lambda: peer.fit(x, y[:, 0]).n_iter_


def against_rbm(units, epochs=10):
    x, y = load_digits(return_X_y=True)
    x = (x / 16).astype(np.float32)
    net = NetRegressor(units, "logistic", "sgd", max_epochs=1, pretraining=Pretraining(epochs, visible="binary"))
    peer = BernoulliRBM(units, n_iter=epochs)
    return lambda: len(net.fit(x, y).pretraining_curves_[0]), lambda: peer.fit(x).n_iter


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    cases = [
        *((f"`sgd` by rows, {s}", "FANN", against_fann(s, "sgd", 1, 100)) for s in ((8, 16, 1), (7, 19, 1))),
        ("`sgd` by rows, (32, 64, 64, 1)", "FANN", against_fann((32, 64, 64, 1), "sgd", 1, 16)),
        ("`rprop`, (8, 16, 1)", "FANN", against_fann((8, 16, 1), "rprop", ROWS, 400)),
        ("`rprop`, (32, 64, 64, 1)", "FANN", against_fann((32, 64, 64, 1), "rprop", ROWS, 60)),
        *((f"`lbfgs`, {sizes}", "scikit-learn", against_lbfgs(sizes)) for sizes in ((8, 16, 1), (32, 64, 64, 1))),
        *((f"Boltzmann machine, 64 x {units}", "`BernoulliRBM`", against_rbm(units)) for units in (50, 256)),
    ]
    print("| Trainer and sizes | Epoch | Peer | Peer's time over ours |\n|---|---|---|---|")
    for name, peer, (own, theirs) in cases:
        times = best_times({"own": own, "peer": theirs}, 5)
        print(f"| {name} | {times['own'] * 1e3:.3g} ms | {peer} | {times['peer'] / times['own']:.1f}x |", flush=True)
