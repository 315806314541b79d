"""How well the default prior does on tables too small to determine the fit.

Prints the held-out log score a row, how often the slopes' 95% intervals hold the truth,
and the share of fits that warn of poor convergence. The tables are seeded, so two
releases can be compared by running it under each.
"""

import warnings

import numpy as np
import pandas as pd
from scipy import special, stats

import bayeslab as bl

TABLES, HELD_OUT, R = 20, 100, 3


def dense(rows, terms, size, correlation=0.0):
    def make(rng):
        own = rng.normal(size=(rows + HELD_OUT, terms)) * (1 - correlation) ** 0.5
        X = own + correlation**0.5 * rng.normal(size=(len(own), 1))
        slopes = rng.normal(0, size / terms**0.5, terms) if terms > 1 else [size]
        return pd.DataFrame(X).add_prefix("x"), ".", X, np.r_[0, slopes]

    return make


def rare_level(rows, members, level):
    def make(rng):
        g = np.r_[np.arange(rows) < members, np.ones(HELD_OUT)]
        x = rng.normal(size=len(g))
        beta = np.r_[level, rng.normal(), 0.5, rng.normal(0, 0.5)]
        return pd.DataFrame({"g": g, "x": x}), "g * x", np.c_[g, x, g * x], beta

    return make


def opposite_trends(rng):
    g, year = np.arange(16 + HELD_OUT) % 2, rng.uniform(1990, 2020, 16 + HELD_OUT)
    beta = np.array([-2005, 4010, 1, -2]) * 0.3
    table = pd.DataFrame({"g": g, "year": year})
    return table, "g * year", np.c_[g, year, g * year], beta


CASES = {
    "a level of 4 rows in 200": rare_level(200, 4, -1),
    "a level of 10 in 2,000, rare events": rare_level(2000, 10, -5),
    "12 rows, often separated": dense(12, 1, 3),
    "50 rows, a steep slope": dense(50, 1, 10),
    "16 rows, group * year, often separated": opposite_trends,
    "40 rows, 8 correlated terms": dense(40, 8, 1, 0.9),
}
# With counts these take minutes to sample, so they are run for log-odds only.
CROWDED = {
    "20 rows, 18 terms": dense(20, 18, 2),
    "12 rows, 20 terms": dense(12, 20, 2),
}


def trial(make, counts, seed):
    rng = np.random.default_rng(seed)
    table, terms, X, beta = make(rng)
    beta = beta / 2 if counts else beta
    linear = beta[0] + X @ beta[1:]
    if counts:
        y = rng.negative_binomial(R, R / (R + np.exp(linear + 1)))
    else:
        y = rng.binomial(1, special.expit(linear))
    fitter = bl.fit_negative_binomial if counts else bl.fit_logistic
    with warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")
        table = table.assign(y=y)[:-HELD_OUT]
        fit = fitter(f"y ~ {terms}", table, seed=seed, progress=False)
    draws = fit.posterior["beta"].values.reshape(-1, len(beta))
    new, y = draws[::8, :1] + draws[::8, 1:] @ X[-HELD_OUT:].T, y[-HELD_OUT:]
    if counts:
        r = fit.posterior["r"].values.reshape(-1, 1)[::8]
        chance = np.minimum(special.expit(np.log(r) - new), 1 - 1e-15)
        logs = stats.nbinom.logpmf(y, r, chance)
    else:
        logs = special.log_expit((2 * y - 1) * new)
    low, high = np.quantile(draws, [0.025, 0.975], axis=0)
    return (
        special.logsumexp(logs, axis=0, b=1 / len(logs)).mean(),
        ((low < beta) & (beta < high))[1:].mean(),
        any(each.category is bl.ConvergenceWarning for each in seen),
    )


if __name__ == "__main__":
    for counts, family in enumerate(["logistic", "counts"]):
        for name, make in (CASES if counts else CASES | CROWDED).items():
            results = [trial(make, counts, seed) for seed in range(TABLES)]
            score, covered, warned = np.mean(results, axis=0)
            print(f"{family:9}{name:40}{score:7.3f}{covered:6.0%}{warned:6.0%}")
