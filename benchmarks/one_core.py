"""Import this before NumPy: it confines the process, and so every library in it, to one core."""

import os
import time

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS"):
    os.environ[variable] = "1"
if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def best_times(contenders, rounds=7):
    """Each contender's shortest time. They take turns, so that a noisy spell hits all alike."""
    best = dict.fromkeys(contenders, float("inf"))
    for _ in range(rounds):
        for name, run in contenders.items():
            start = time.perf_counter()
            units = run()
            best[name] = min(best[name], (time.perf_counter() - start) / units)
    return best
