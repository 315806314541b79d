"""The two cells that conftest.py adds to each notebook must be able to fail it."""

import os
import re
import shutil
import socket
import subprocess
import sys

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from tools import build, in_kernel

FAILS_AT_ONE_CORNER = """
import matplotlib.pyplot as plt
from bayeslab import plots

def draw(a=2, b=2):
    plots.axes("x").plot([1 / (a - b + 3)])
    plt.show()

plots.explore(draw, a=(1, 5, 1), b=[1, 2, 4])
"""
SAMPLES_IN_SPAWNED_PROCESSES = """
import pymc as pm, pytensor
import bayeslab as bl

assert not pytensor.config.cxx
with pm.Model():
    pm.Binomial("k", 10, pm.Beta("theta", 4, 7), observed=4)
    result = pm.sample(2000, chains=2, cores=2, mp_ctx="spawn", nuts_sampler="pymc")
bl.check_posterior(result, bl.beta_posterior(4, 10, prior=(4, 7)))
"""


def notebook_of(*sources):
    cells = [new_code_cell(source) for source in sources]
    return new_notebook(cells=cells, metadata=build.METADATA)


def test_a_bad_slider_a_program_the_network_and_fork_each_fail_a_notebook(tmp_path):
    shutil.copy(build.NOTEBOOKS.parent / "conftest.py", tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as server:
        notebook = notebook_of(
            FAILS_AT_ONE_CORNER,
            "import subprocess; subprocess.run(['g++', '--version'])",
            f"import socket; socket.create_connection({server.getsockname()})",
            "import os; os.fork() or os._exit(0)",
        )
        nbformat.write(notebook, tmp_path / "faulty.ipynb")
        report = subprocess.run(
            [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env"],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": str(build.NOTEBOOKS.parent)},
            capture_output=True,
            text=True,
        ).stdout
    failed = re.findall(r"FAILED faulty.ipynb::(Cell \d|Sliders)", report)
    assert failed == ["Cell 1", "Cell 2", "Cell 3", "Sliders"], report
    assert "draw fails at {'a': 1, 'b': 4}" in report
    assert "must not need the network" in report


@pytest.mark.slow
def test_pymc_samples_in_spawned_processes_with_no_compiler():
    build.execute(notebook_of(in_kernel.STRIP_MACHINE, SAMPLES_IN_SPAWNED_PROCESSES))
