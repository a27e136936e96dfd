"""The share of random patterns that a Hopfield memory keeps, as it fills.

python benchmarks/hopfield.py

A pattern is kept if recall, started from it, leaves over 95% of its cells right.
"""

import warnings

import numpy as np

from netwright import Hopfield

UNITS, MEMORIES, PROBES = 2_000, 3, 40
LOADS = (0.10, 0.12, 0.138, 0.15, 0.16, 0.18, 0.20)  # patterns a unit


def kept(rule, load, seed):
    patterns = np.random.default_rng(seed).choice([-1, 1], (round(load * UNITS), UNITS))
    recalled = Hopfield(rule, random_state=seed).fit(patterns).recall(patterns[:PROBES])
    return ((recalled == patterns[:PROBES]).mean(axis=1) > 0.95).mean()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(f"| Patterns a unit | {' | '.join(map(str, LOADS))} |\n|---|{'---|' * len(LOADS)}")
    for rule in ("hebb", "pseudo_inverse"):
        shares = (np.mean([kept(rule, load, seed) for seed in range(MEMORIES)]) for load in LOADS)
        print(f"| `{rule}` | {' | '.join(f'{share:.0%}' for share in shares)} |", flush=True)
