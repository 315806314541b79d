"""Run each job at its stated limit of size, under a 4 GB cap on memory. Linux only.

Warm-ups and pilots are cut short, since they repeat work and add nothing to the peak.
Give names on the command line to try only those.
"""

import multiprocessing
import os
import resource
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import bayeslab as bl
from bayeslab import grid, laplace
from bayeslab.core import chains
from bayeslab.regression import preconditioned, sampling
from bayeslab.regression.fast import automatic
from bayeslab.regression.tables import design, table

CAP = 4 * 10**9


def normal(x):
    return -np.vecdot(x, x) / 2


def on_grid(*points):
    result = bl.grid_posterior(normal, [(-6, 6)] * len(points), points, vectorized=True)
    return result.sd, result.density, result.sample(), result.marginal().ppf(0.5)


def run(dimension):
    numbers = 100 * (dimension + chains.NUMBERS_BESIDE_A_DRAW)
    size = {"chains": chains.MAX_STORED_NUMBERS // numbers, "draws": 100, "warmup": 30}
    start = np.zeros(dimension)
    bl.sample_hmc(normal, np.negative, start, vectorized=True, seed=1, **size)


def fit(terms, rows=None, **options):
    """Fit counts with r inferred, by HMC: the route that needs the most memory."""
    automatic.affordable_stride, automatic.PILOTS = lambda model: 0, (32,) * 5
    laplace.MAX_NEWTON_STEPS = 1 if terms > 100 else 10
    preconditioned.WINDOWS, sampling.GIBBS_WARMUP = (3, 3), 1
    preconditioned.MAX_LEAPFROGS = preconditioned.MAX_LEAPFROGS_A_DRAW = 3
    rows = rows or design.MAX_FITTED_CELLS // (terms + design.WORK_COLUMNS)
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(rows, terms - 1))).add_prefix("x")
    formula = "y ~ " + " + ".join(data.columns)
    data["y"] = rng.negative_binomial(2, 0.5, rows)
    return bl.fit_negative_binomial(formula, data, **{"draws": 2, "seed": 1} | options)


def gibbs(terms):
    rows = sampling.MAX_GIBBS_NUMBERS // (4 * (terms + sampling.GIBBS_WORK_COLUMNS))
    fit(terms, rows - 2 * terms, method="gibbs", draws=1)


def pointwise():
    result = fit(2, table.MAX_CELLS // 4000, draws=1000)
    bl.with_posterior_predictive(bl.with_log_likelihood(result), seed=1)


JOBS = {
    "long grid": lambda: on_grid(grid.MAX_POINTS_AN_AXIS),
    "flat grid": lambda: on_grid(grid.MAX_POINTS // 10**7, 10**7),
    "long run": lambda: run(1),
    "wide run": lambda: run(10_000),
    "fit": lambda: fit(38),
    "tall fit": lambda: fit(2),
    "wide fit": lambda: fit(design.MAX_TERMS),
    "gibbs": lambda: gibbs(2),
    "rows by draws": pointwise,
}


def try_job(name):
    resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP))
    warnings.simplefilter("ignore")
    os.environ["TQDM_DISABLE"] = "1"
    JOBS[name]()
    status = Path("/proc/self/status").read_text()
    kilobytes = int(status.split("VmPeak:")[1].split()[0])
    print(f"{name:14} {kilobytes * 1024e-9:.1f} GB of address space", flush=True)


if __name__ == "__main__":
    for name in sys.argv[1:] or JOBS:
        process = multiprocessing.Process(target=try_job, args=(name,))
        process.start()
        process.join()
        if process.exitcode:
            sys.exit(f"{name} failed")
