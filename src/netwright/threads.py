"""How many threads BLAS takes."""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_limit, _lock, _holders = ExitStack(), threading.Lock(), 0


@cache
def _libraries(with_scipy: bool) -> ThreadpoolController:
    """Looking for them is slow. SciPy brings a second one, but only to those who train."""
    return ThreadpoolController().select(user_api="blas")


def _blas() -> ThreadpoolController:
    return _libraries("scipy.linalg.cython_blas" in sys.modules)


def blas_threads() -> int:
    """As the user, joblib or a fit that is under way has limited them."""
    return min((own["num_threads"] or 1 for own in _blas().info()), default=1)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Keep BLAS on the calling thread, so that a seed gives one model on any number of cores.

    The setting is the whole process's: the last of several overlapping fits restores it.
    """
    global _holders
    with _lock:
        if not _holders:
            _limit.enter_context(_blas().limit(limits=1))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limit.close()
