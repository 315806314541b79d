"""Time Run All of chapter 25, with its peak memory, on simulated tables.

python -m benchmarks.classroom.template [numbers of rows]

The tables have the penguins' columns, so only the file's name is changed. Run it twice
for figures with a warm compile cache. It needs Linux or macOS.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

import bayeslab as bl
from benchmarks.classroom.chapters import cost
from tools.edits import edited

FILE = 'resources.files("bayeslab") / "data" / "penguins.csv"'


def main() -> None:
    print("| Rows | Processor time | Peak memory |\n|---|---|---|")
    for rows in map(int, sys.argv[1:] or [100, 10_000]):
        rng = np.random.default_rng(rows)
        table = bl.load_dataset("penguins").dropna()
        table = table.sample(rows, replace=True, random_state=rng)
        mean = 40 * table["flipper_length_mm"] + 500 * (table["sex"] == "male") - 4000
        table["body_mass_g"] = rng.normal(mean, 300)
        with tempfile.TemporaryDirectory() as folder:
            table.to_csv(file := Path(folder) / "table.csv", index=False)
            notebook = edited("25_your_own_model", [(FILE, repr(str(file)))])
            seconds, peak = cost(notebook)
        print(f"| {rows:,} | {seconds:.0f} s | {peak:.1f} GB |", flush=True)


if __name__ == "__main__":
    main()
