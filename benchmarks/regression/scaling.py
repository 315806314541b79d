"""Time a first posterior from a new process, and a fit to a million rows.

python -m benchmarks.regression.scaling [first] [rows]
"""

import os
import subprocess
import sys
import time

FIRST_POSTERIOR = {
    "bayeslab": """
import bayeslab as bl
formula = "diabetes ~ npreg + glu + bp + skin + bmi + ped + age"
bl.fit_logistic(formula, bl.load_dataset("pima"), seed=1, progress=False)
""",
    "PyMC": """
import pandas as pd, pymc as pm
X = pd.read_csv("src/bayeslab/data/pima.csv")
y = X.pop("diabetes").to_numpy()
X = ((X - X.mean()) / X.std()).assign(one=1).to_numpy()
with pm.Model():
    beta = pm.Normal("beta", 0, [2.5] * 7 + [5])
    pm.Bernoulli("y", logit_p=pm.math.dot(X, beta), observed=y)
    pm.sample(1000, chains=4, cores=1, nuts_sampler="pymc", random_seed=1, quiet=True)
""",
}
MANY_ROWS = """
import resource, sys, time
import bayeslab as bl
from benchmarks.regression.problems import logistic

def fit(rows):
    function, formula, table, _ = logistic(rows, 21).as_call()
    start = time.process_time()
    function(formula, table, seed=1, progress=False)
    return time.process_time() - start

fit(100)
seconds = fit(int(sys.argv[1]))
unit = 1 if sys.platform == "darwin" else 1024
print(seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9)
"""


def run(program, *arguments):
    """Return what a new Python process prints, and its seconds by the clock."""
    one_thread = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-c", program, *map(str, arguments)]
    start = time.perf_counter()
    output = subprocess.check_output(command, env=os.environ | one_thread, text=True)
    return output, time.perf_counter() - start


def first_posterior():
    print("| From a new process to Pima's posterior | Seconds |\n|---|--:|")
    for name, program in FIRST_POSTERIOR.items():
        # The first of the three fills the caches.
        print(f"| {name} | {min(run(program)[1] for _ in range(3)):.1f} |")
    print()


def many_rows():
    print("| Rows, by 20 predictors | CPU seconds | Peak memory, GB |\n|--:|--:|--:|")
    for rows in (100_000, 1_000_000):
        seconds, gigabytes = map(float, run(MANY_ROWS, rows)[0].split())
        print(f"| {rows:,} | {seconds:.1f} | {gigabytes:.2f} |")


if __name__ == "__main__":
    parts = {"first": first_posterior, "rows": many_rows}
    for part in sys.argv[1:] or parts:
        parts[part]()
