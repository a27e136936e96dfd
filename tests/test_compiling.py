"""The kernels compile once, say so, and need no writable install."""

import os
import subprocess
import sys
from pathlib import Path

import netwright

TRAIN = """
import numpy as np, netwright
from numba.core import event
x = np.linspace(0, 1, 50)[:, None]
with event.install_recorder("numba:compile") as compiled:
    for trainer in {trainers}:
        assert netwright.NetRegressor(trainer=trainer).fit(x, np.sin(3 * x)).score(x, np.sin(3 * x)) > 0.9
print(len(compiled.buffer))
"""
NOWHERE_TO_WRITE = """
from numba.core import caching
def refuse(self):
    raise PermissionError
caching._CacheLocator.ensure_cache_path = refuse
"""


def python(*arguments, **variables):
    done = subprocess.run(
        [sys.executable, *arguments], env=os.environ | variables, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def test_the_first_run_compiles_everything_outside_the_install(tmp_path):
    first = python("-c", TRAIN.format(trainers=["adam"]), NUMBA_CACHE_DIR=str(tmp_path))
    assert int(first.stdout) > 0
    assert first.stderr.count("Compiling") == 1
    assert not list(Path(netwright.__file__).parent.rglob("*.nbi"))
    second = python("-c", TRAIN.format(trainers=["adam", "lm", "bayes"]), NUMBA_CACHE_DIR=str(tmp_path))
    assert (int(second.stdout), second.stderr) == (0, "")


def test_it_trains_with_no_writable_folder_at_all():
    assert int(python("-c", NOWHERE_TO_WRITE + TRAIN.format(trainers=["lm"])).stdout) > 0


def test_the_engine_is_right_on_a_processor_with_narrow_vectors(tmp_path):
    tests = str(Path(__file__).with_name("test_engine.py"))
    python(
        "-m", "pytest", "-p", "no:cacheprovider", "-n0", tests, NUMBA_CPU_NAME="generic", NUMBA_CACHE_DIR=str(tmp_path)
    )
