"""Reproduce the effective sample sizes that Polson, Scott and Windle published.

    python -m benchmarks.regression.published FOLDER

FOLDER holds the five CSV files named below. The sampler is textbook Gibbs, with prior
N(0, 100 I), an intercept, raw predictors, and one chain of 10,000 draws after 2,000.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import linalg

from bayeslab.regression.families import Binomial
from bayeslab.regression.model import Model
from bayeslab.regression.sampling import GIBBS_WARMUP, sample_regression

# Each file's outcome, its categorical columns counted from 1 (besides any of text),
# and the published least, median and greatest ESS.
PUBLISHED = {
    "nodal": ("r", [], (3221, 4860, 5572)),
    "statlog_heart": ("disease", [2, 3, 6, 7, 9, 11, 13], (2097, 3527, 4852)),
    "australian_credit": ("y", [1, 4, 5, 6, 8, 9, 11, 12], (410, 3841, 5236)),
    "german_credit_numeric": ("bad", [], (3112, 5893, 6462)),
    "german_credit": ("bad", [], (2803, 5748, 6775)),
}
DRAWS, BURN_IN = 10_000, 2000


def spectral_ess(chain):
    """Estimate ESS as R's coda does, from an autoregression with its order by AIC."""
    count, gaps = len(chain), chain - chain.mean()
    lags = range(int(10 * np.log10(count)) + 1)
    covariances = np.array([gaps[lag:] @ gaps[: count - lag] for lag in lags]) / count
    fits = [(covariances[0], np.zeros(0))]
    for order in lags[1:]:
        ahead = covariances[1 : order + 1]
        weights = linalg.solve_toeplitz(covariances[:order], ahead)
        fits.append((covariances[0] - weights @ ahead, weights))
    noise, weights = min(fits, key=lambda f: count * np.log(f[0]) + 2 * len(f[1]))
    return count * covariances[0] * (1 - weights.sum()) ** 2 / noise


def read_model(file, outcome, categorical):
    table = pd.read_csv(file)
    table = table.astype({table.columns[i - 1]: "category" for i in categorical})
    y = table.pop(outcome).to_numpy(float)
    predictors = pd.get_dummies(table.loc[:, table.nunique() > 1], drop_first=True)
    X = np.column_stack([np.ones(len(y)), predictors.to_numpy(float)])
    return Model(X, Binomial(y, np.ones(len(y))), 0, 10)


def main(folder):
    print("| Data | Rows × terms | Published ESS | Our ESS | Median, ours / theirs |")
    print("|---|---|--:|--:|--:|")
    for name, (outcome, categorical, theirs) in PUBLISHED.items():
        model = read_model(Path(folder, f"{name}.csv"), outcome, categorical)
        draws = DRAWS + BURN_IN - GIBBS_WARMUP
        trace, _ = sample_regression(
            model, method="gibbs", draws=draws, chains=1, seed=1, progress=False
        )
        sizes = [spectral_ess(chain) for chain in trace.positions[0, -DRAWS:].T]
        ours = np.quantile(sizes, [0, 0.5, 1])
        cells = [" / ".join(f"{size:,.0f}" for size in each) for each in (theirs, ours)]
        shape = f"{len(model.X):,} × {model.terms}"
        print(f"| {name} | {shape} | {' | '.join(cells)} | {ours[1] / theirs[1]:.2f} |")


if __name__ == "__main__":
    main(sys.argv[1])
