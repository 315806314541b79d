"""Hold both negative-binomial samplers against PyMC's NUTS on all the RAND visits.

Run: python benchmarks/regression/rand_agreement.py
It takes some minutes, and ends in an AssertionError if the posteriors differ.
"""

import time

import arviz as az
import numpy as np
import pandas as pd
import pymc as pm

import bayeslab as bl

PRIOR_SD = 5
LOG_R_PRIOR = (0, 2)


def sample_with_bayeslab(people, predictors, method):
    return bl.fit_negative_binomial(
        "mdvis ~ " + " + ".join(predictors),
        people,
        prior_sd=PRIOR_SD,
        log_r_prior=LOG_R_PRIOR,
        method=method,
        seed=1,
    )


def sample_with_pymc(people, predictors):
    X = np.column_stack([np.ones(len(people)), people[predictors]])
    with pm.Model():
        beta = pm.Normal("beta", mu=0, sigma=PRIOR_SD, shape=X.shape[1])
        r = pm.LogNormal("r", *LOG_R_PRIOR)
        mu = pm.math.exp(X @ beta)
        pm.NegativeBinomial("y", mu=mu, alpha=r, observed=people["mdvis"])
        return pm.sample(
            1000, chains=4, cores=1, nuts_sampler="pymc", random_seed=1, quiet=True
        )


def main():
    people = bl.load_dataset("randhie")
    predictors = list(people.columns.drop("mdvis"))
    # Centring spares NUTS a strong correlation with the intercept.
    people[predictors] -= people[predictors].mean()
    samplers = {
        "gibbs": lambda: sample_with_bayeslab(people, predictors, "gibbs"),
        "auto": lambda: sample_with_bayeslab(people, predictors, "auto"),
        "pymc": lambda: sample_with_pymc(people, predictors),
    }

    draws, table = {}, pd.DataFrame(index=["Intercept", *predictors, "r"])
    for name, sample in samplers.items():
        start = time.process_time()
        result = sample()
        seconds = time.process_time() - start
        draws[name] = np.dstack([result.posterior["beta"], result.posterior["r"]])
        table[f"{name} mean"] = draws[name].mean(axis=(0, 1))
        table[f"{name} sd"] = draws[name].std(axis=(0, 1))
        least = az.summary(result)["ess_bulk"].astype(float).min()
        print(f"{name}: {seconds:.1f} s of CPU, least bulk ESS {least:.0f}", flush=True)
    print(table.round(4).to_string())

    for method in ("gibbs", "auto"):
        bl.check_agreement(draws[method], draws["pymc"])
        print(f'method="{method}" agrees with PyMC in every mean and variance.')


if __name__ == "__main__":
    main()
