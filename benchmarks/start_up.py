"""Time what a user waits for before any real work: compiling, --help, and predict on a small file."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

EXAMPLE = Path(__file__).parent.parent / "examples" / "heat_exchanger.csv"


def seconds(*arguments, cache):
    start = time.perf_counter()
    command = [sys.executable, "-m", "netwright", *map(str, arguments)]
    subprocess.run(command, env=os.environ | {"NUMBA_CACHE_DIR": cache}, check=True, capture_output=True)
    return time.perf_counter() - start


with tempfile.TemporaryDirectory() as cache:
    folder = Path(cache, "result")
    first, second = (
        seconds("fit", EXAMPLE, "--target", "duty_kw", "--out", folder, "--overwrite", cache=cache) for _ in range(2)
    )
    print(f"| Wait | Time |\n|---|---|\n| Compiling, on the first run only | {first - second:.1f} s |")
    print(f"| `netwright fit` on the example, after that | {second:.1f} s |")
    print(f"| `netwright --help` | {min(seconds('--help', cache=cache) for _ in range(5)):.2f} s |")
    predicting = min(seconds("predict", folder, EXAMPLE, cache=cache) for _ in range(5))
    print(f"| `netwright predict` on the example | {predicting:.2f} s |")
