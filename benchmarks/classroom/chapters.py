"""CPU time and peak memory of Run All, with PyMC's compile cache empty and then full.

python -m benchmarks.classroom.chapters [parts of chapter names]

It needs Linux or macOS.
"""

import sys
import tempfile
from copy import deepcopy

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from tools import build
from tools.edits import edited
from tools.environment import KERNEL_ENVIRONMENT

USAGE = """
import resource
usage = resource.getrusage(resource.RUSAGE_SELF)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""
BYTES_A_UNIT = 1 if sys.platform == "darwin" else 1024


def cost(notebook: NotebookNode, **environment: str) -> tuple[float, float]:
    """Return the CPU seconds and the peak gigabytes of one Run All."""
    notebook = deepcopy(notebook)
    notebook.cells.append(new_code_cell(USAGE))
    usage = build.execute(notebook, **environment).cells[-1].outputs[0].text
    seconds, peak = map(float, usage.split())
    return seconds, peak * BYTES_A_UNIT / 1e9


def main() -> None:
    print("| Chapter | Cold, s | Warm, s | Peak memory, GB |\n|---|--:|--:|--:|")
    for path in sorted(build.NOTEBOOKS.glob("*.ipynb")):
        if any(part in path.name for part in sys.argv[1:] or [""]):
            with tempfile.TemporaryDirectory() as tmp:
                flags = f"{KERNEL_ENVIRONMENT['PYTENSOR_FLAGS']},base_compiledir={tmp}"
                notebook = edited(path.stem, [])
                cold, warm = (cost(notebook, PYTENSOR_FLAGS=flags) for _ in range(2))
            peak = max(cold[1], warm[1])
            print(f"| {path.name[:2]} | {cold[0]:.0f} | {warm[0]:.0f} | {peak:.2f} |")


if __name__ == "__main__":
    main()
