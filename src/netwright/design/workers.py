"""Training networks side by side."""

from collections.abc import Sequence
from typing import Any

from joblib import Parallel

from netwright.control import Control


def in_parallel(tasks: Sequence[Any], n_jobs: int, control: Control) -> list[Any]:
    """The results of joblib's delayed tasks in order, with progress as each one ends."""
    results = []
    for result in Parallel(n_jobs, prefer="threads", return_as="generator", batch_size=1)(tasks):
        results.append(result)
        control.report(len(results) / len(tasks), f"trained {len(results)} of {len(tasks)} networks")
    return results
