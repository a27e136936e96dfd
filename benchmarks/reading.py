"""Time read_table beside polars.read_csv, on 1,000,000 rows of 20 numbers. Prints a Markdown table.

python benchmarks/reading.py
"""

import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from netwright import read_table

ROWS, COLUMNS, ROUNDS = 1_000_000, 20, 7

if __name__ == "__main__":
    rng = np.random.default_rng(0)
    frame = pl.DataFrame({f"x{place}": rng.normal(0, 100, ROWS).round(2 + place % 5) for place in range(COLUMNS)})
    with tempfile.TemporaryDirectory() as folder:
        clean, german = Path(folder, "clean.csv"), Path(folder, "german.csv")
        frame.write_csv(clean)
        frame.write_csv(german, separator=";", decimal_comma=True, line_terminator="\r\n")
        readers = {
            "`polars.read_csv`, clean": partial(pl.read_csv, clean),
            "`read_table`, clean": partial(read_table, clean),
            "`read_table`, semicolons, decimal commas and CRLF": partial(read_table, german, verbose=False),
        }
        best = dict.fromkeys(readers, np.inf)
        for _ in range(ROUNDS):
            for name, read in readers.items():
                start = time.perf_counter()
                found = read()
                best[name] = min(best[name], time.perf_counter() - start)
                assert found.equals(frame)
    print("| Reader and file | Time | Over Polars' |\n|---|---|---|")
    for name, seconds in best.items():
        print(f"| {name} | {seconds:.2f} s | {seconds / next(iter(best.values())):.2f}x |")
