"""Tasks side by side: in threads, or wherever joblib's context says."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from joblib import Parallel, delayed
from joblib.parallel import get_active_backend

from netwright.control import Control
from netwright.design.parcels import Parcel, Shipment, result_of


def in_parallel(tasks: Sequence[Any], n_jobs: int, control: Control) -> list[Any]:
    """The results of joblib's delayed tasks in order, with progress as each one ends."""
    backend = get_active_backend(prefer="threads")[0]
    each: Iterator[Any]
    if n_jobs == 1:
        each = map(result_of, tasks)
    elif getattr(backend, "supports_sharedmem", False):
        each = _in_threads(tasks, backend.effective_n_jobs(n_jobs))
    else:
        shipment = Shipment.of(control, backend.client) if hasattr(backend, "client") else None
        parcels = [Parcel.of(task, control, shipment) for task in tasks]
        # joblib takes each only when a worker is nearly free, so those that are left hear of Ctrl-C.
        sent = (delayed(parcel)(control.deadline, control.interrupted) for parcel in parcels)
        each = Parallel(n_jobs, return_as="generator", batch_size=1)(sent)
    results = []
    for result in each:
        results.append(result)
        control.report(len(results) / len(tasks), f"trained {len(results)} of {len(tasks)} models")
    return results


def _in_threads(tasks: Sequence[Any], threads: int) -> Iterator[Any]:
    """joblib's own threads are polled, which leaves the cores idle between short stages."""
    pool = ThreadPoolExecutor(threads)
    try:
        yield from pool.map(result_of, tasks)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
