"""Time Run All of chapter 25, with its peak memory, on simulated tables.

python -m benchmarks.classroom.template [numbers of rows]

The tables have the penguins' columns, so only the file's name is changed. Run it twice
for figures with a warm compile cache. It needs Linux or macOS.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from nbformat.v4 import new_code_cell

import bayeslab as bl
from tools import build
from tools.edits import edited

FILE = 'resources.files("bayeslab") / "data" / "penguins.csv"'
USAGE = """
import resource
usage = resource.getrusage(resource.RUSAGE_SELF)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""
BYTES_A_UNIT = 1 if sys.platform == "darwin" else 1024


def main() -> None:
    print("   rows  wall s   CPU s  peak GB")
    for rows in map(int, sys.argv[1:] or [100, 10_000]):
        rng = np.random.default_rng(rows)
        table = bl.load_dataset("penguins").dropna()
        table = table.sample(rows, replace=True, random_state=rng)
        mean = 40 * table["flipper_length_mm"] + 500 * (table["sex"] == "male") - 4000
        table["body_mass_g"] = rng.normal(mean, 300)
        with tempfile.TemporaryDirectory() as folder:
            table.to_csv(file := Path(folder) / "table.csv", index=False)
            notebook = edited("25_your_own_model", [(FILE, repr(str(file)))])
            notebook.cells.append(new_code_cell(USAGE))
            start = time.perf_counter()
            usage = build.execute(notebook).cells[-1].outputs[0].text
        wall, (cpu, peak) = time.perf_counter() - start, map(float, usage.split())
        print(
            f"{rows:7,}{wall:8.0f}{cpu:8.0f}{peak * BYTES_A_UNIT / 1e9:9.2f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
