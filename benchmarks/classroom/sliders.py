"""How long each chapter's sliders take to redraw, at every corner of their limits.

python -m benchmarks.classroom.sliders [parts of chapter names]

This is the kernel's time to compute and encode the figure, without the browser's.
"""

import ast
import statistics
import sys

import nbformat
from nbformat.v4 import new_code_cell

from tools import build, in_kernel

TARGET = 0.5


def main() -> None:
    print(f"{'chapter':36}{'callback':24}  median s  slowest s  slowest CPU s")
    for path in sorted(build.NOTEBOOKS.glob("*.ipynb")):
        notebook = nbformat.read(path, as_version=4)
        chosen = any(part in path.name for part in sys.argv[1:] or [""])
        if not (chosen and in_kernel.count_panels(notebook)):
            continue
        timings = f"[(t[0], *t[2:]) for t in {in_kernel.try_sliders(notebook)}]"
        notebook.cells.append(new_code_cell(f"print({timings})"))
        rows = ast.literal_eval(build.execute(notebook).cells[-1].outputs[0].text)
        for name in dict.fromkeys(row[0] for row in rows):
            _, wall, cpu = zip(*(row for row in rows if row[0] == name), strict=True)
            print(
                f"{path.stem:36}{name:24}{statistics.median(wall):10.2f}"
                f"{max(wall):11.2f}{max(cpu):15.2f}"
                + (f"  over {TARGET} s" if max(wall) > TARGET else ""),
                flush=True,
            )


if __name__ == "__main__":
    main()
