"""What the report adds to `netwright fit` on concrete.csv, on all cores.

python benchmarks/report.py DATA_FOLDER
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path


def seconds(table, *options):
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "netwright", "fit", table, "--target", "strength_mpa", "--out", folder]
        started = time.perf_counter()
        subprocess.run([*command, *options], check=True, capture_output=True)
        return time.perf_counter() - started


if __name__ == "__main__":
    concrete = Path(sys.argv[1]) / "tables" / "concrete.csv"
    rounds = [(seconds(concrete), seconds(concrete, "--no-report")) for _ in range(3)]
    with_report, without = map(min, zip(*rounds, strict=True))
    print(f"With the report {with_report:.1f} s, without {without:.1f} s: it adds {with_report - without:.1f} s.")
