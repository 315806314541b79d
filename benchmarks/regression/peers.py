"""Each sampler in the race, made ready to run on a problem.

Preparing compiles the model, and is not timed. It returns `run(seed)`, which gives
(chain, draw, parameter) draws of beta, then r if there is one, and the CPU seconds
that sampling took. Every sampler takes 1,000 draws in each of four chains, on one
core, with its own default warm-up. On a huge problem nutpie takes one chain.
"""

import json
import os
import resource
import subprocess
import tempfile
import time
from functools import cache, lru_cache, partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.regression.problems import LOG_R_PRIOR

STAN_MODEL = """
data {
  int n, d, counts, binary;
  matrix[n, d] X;
  array[n] int y, trials;
  vector[n] log_exposure;
  real prior_sd;
  vector[2] log_r_prior;
}
parameters {
  vector[d] beta;
  array[counts] real<lower=0> r;
}
model {
  beta ~ normal(0, prior_sd);
  r ~ lognormal(log_r_prior[1], log_r_prior[2]);
  if (counts) y ~ neg_binomial_2_log_glm(X, log_exposure, beta, r[1]);
  else if (binary) y ~ bernoulli_logit_glm(X, 0, beta);
  else y ~ binomial_logit_glm(trials, X, 0, beta);
}
"""


def cpu_seconds():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def timed(sample):
    def run(seed):
        start = cpu_seconds()
        result = sample(seed)
        seconds = cpu_seconds() - start
        posterior = result.posterior
        columns = [np.atleast_3d(posterior[v]) for v in ("beta", "r") if v in posterior]
        return np.concatenate(columns, axis=-1), seconds

    return run


def prepare_bayeslab(problem, method="auto"):
    fit, formula, table, keywords = problem.as_call()
    return timed(lambda seed: fit(formula, table, method=method, seed=seed, **keywords))


def pymc_model(problem):
    import pymc as pm

    with pm.Model() as model:
        beta = pm.Normal("beta", 0, problem.prior_sd, shape=problem.X.shape[1])
        linear = pm.math.dot(problem.X, beta)
        if problem.counts:
            r = pm.LogNormal("r", *LOG_R_PRIOR)
            mean = pm.math.exp(linear + np.log(problem.sizes))
            pm.NegativeBinomial("y", mu=mean, alpha=r, observed=problem.y)
        elif problem.size is None:
            pm.Bernoulli("y", logit_p=linear, observed=problem.y)
        else:
            pm.Binomial("y", n=problem.size, logit_p=linear, observed=problem.y)
    return model


@lru_cache(maxsize=1)
def compiled_for_nutpie(problem):
    import nutpie

    return nutpie.compile_pymc_model(pymc_model(problem))


def prepare_nutpie(problem, adaptation):
    import nutpie

    sample = partial(
        nutpie.sample, compiled_for_nutpie(problem), adaptation=adaptation, cores=1,
        chains=1 if problem.is_huge else 4, save_warmup=False, progress_bar=False,
    )  # fmt: skip
    sample(
        draws=5, tune=10, maxdepth=2, seed=0
    )  # some compiling waits for the first call
    return timed(lambda seed: sample(draws=1000, seed=seed))


def prepare_pymc(problem):
    import pymc as pm

    model = pymc_model(problem)

    def run(seed):
        # pm.sample compiles on every call, so the clock starts at its first draw.
        stamps = []
        result = pm.sample(
            1000, chains=4, cores=1, nuts_sampler="pymc", model=model, quiet=True,
            random_seed=seed, compute_convergence_checks=False,
            callback=lambda **_: stamps.append(time.process_time()),
        )  # fmt: skip
        draws, _ = timed(lambda _: result)(seed)
        return draws, stamps[-1] - stamps[0]

    return run


@cache
def compiled_stan():
    """Return a scratch folder that holds the compiled `model`."""
    scratch = tempfile.TemporaryDirectory()
    program = Path(scratch.name, "model")
    program.with_suffix(".stan").write_text(STAN_MODEL)
    command = ["make", "STAN_NO_RANGE_CHECKS=true", program]
    subprocess.run(command, cwd=os.environ["CMDSTAN"], check=True, capture_output=True)
    return scratch


def prepare_stan(problem):
    folder = Path(compiled_stan().name)
    data = {
        "n": len(problem.y),
        "d": problem.X.shape[1],
        "counts": int(problem.counts),
        "binary": int(problem.size is None),
        "X": problem.X.tolist(),
        "y": problem.y.tolist(),
        "trials": problem.sizes.astype(int).tolist(),
        "log_exposure": np.log(problem.sizes).tolist(),
        "prior_sd": problem.prior_sd,
        "log_r_prior": LOG_R_PRIOR,
    }
    (folder / "data.json").write_text(json.dumps(data))

    def run(seed):
        command = (
            "./model sample num_chains=4 algorithm=hmc metric=dense_e "
            f"data file=data.json random seed={seed} output file=draws.csv refresh=0"
        )
        start = cpu_seconds()
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
        seconds = cpu_seconds() - start
        files = sorted(folder.glob("draws_*.csv"))
        chains = [
            pd.read_csv(f, comment="#").filter(regex=r"^(beta|r)\.") for f in files
        ]
        return np.array(chains), seconds

    return run


SAMPLERS = {
    "bayeslab": prepare_bayeslab,
    "nutpie-diag": partial(prepare_nutpie, adaptation="diag"),
    "nutpie-low-rank": partial(prepare_nutpie, adaptation="low_rank"),
    "pymc": prepare_pymc,
    "stan": prepare_stan,
    "gibbs": partial(prepare_bayeslab, method="gibbs"),
}
