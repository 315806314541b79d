"""The regressions that the speed benchmark fits.

Real predictors are standardised, which suits the general samplers best. Simulated ones
are correlated, as real ones are.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

import bayeslab as bl

LOG_R_PRIOR = (0, 2)


@dataclass(frozen=True, eq=False)
class Problem:
    """An outcome, its predictors, and N(0, prior_sd^2) on every coefficient."""

    y: np.ndarray
    predictors: np.ndarray
    counts: bool = False
    size: np.ndarray | None = None
    """Each row's trials, or for counts its exposure."""
    prior_sd: float = 2.5
    intercept: bool = True

    @property
    def X(self):
        return np.hstack([np.ones((len(self.y), int(self.intercept))), self.predictors])

    @property
    def sizes(self):
        return np.ones(len(self.y), int) if self.size is None else self.size

    @property
    def is_huge(self):
        """Whether four chains of NUTS would take about a minute."""
        return len(self.y) > 15_000

    def as_call(self):
        """Return bayeslab's fitting function, formula, table and keywords."""
        table = pd.DataFrame(self.predictors).add_prefix("x")
        formula = f"y ~ {self.intercept:d} + " + " + ".join(table.columns)
        table = table.assign(y=self.y)
        keywords = {"prior_sd": self.prior_sd, "progress": False}
        if self.size is not None:
            table["size"] = self.size
            keywords["exposure" if self.counts else "trials"] = "size"
        if self.counts:
            keywords["log_r_prior"] = LOG_R_PRIOR
        fit = bl.fit_negative_binomial if self.counts else bl.fit_logistic
        return fit, formula, table, keywords


def real(name, outcome, columns=None, **settings):
    data = bl.load_dataset(name)
    y = data.pop(outcome)
    y = y if pd.api.types.is_numeric_dtype(y) else y == "yes"
    table = pd.get_dummies(data[columns or data.columns], drop_first=True).astype(float)
    predictors = ((table - table.mean()) / table.std()).to_numpy()
    return Problem(y.to_numpy(int), predictors, **settings)


def simulate(rng, rows, terms, intercept, signal):
    """Return predictors, and a linear predictor whose sd is `signal`."""
    shared = rng.normal(size=(rows, 1))
    predictors = 0.5 * shared + 0.75**0.5 * rng.normal(size=(rows, terms - 1))
    linear = predictors @ rng.normal(size=terms - 1)
    return predictors, intercept + signal * linear / linear.std()


def logistic(rows, terms, intercept=-0.5, signal=1.5):
    rng = np.random.default_rng([rows, terms])
    predictors, linear = simulate(rng, rows, terms, intercept, signal)
    return Problem(rng.binomial(1, special.expit(linear)), predictors)


def separated(rows, terms):
    predictors, linear = simulate(np.random.default_rng(1), rows, terms, 0, 1)
    return Problem((linear > 0).astype(int), predictors, prior_sd=10)


def sparse(rows, terms):
    """Rare events and rare indicators, several of which never meet an event."""
    rng = np.random.default_rng(2)
    predictors = rng.random((rows, terms - 1)) < np.geomspace(0.003, 0.3, terms - 1)
    linear = -3.3 + predictors @ rng.normal(0, 0.7, terms - 1)
    return Problem(rng.binomial(1, special.expit(linear)), predictors.astype(float))


def claims(rows, terms, seed=3):
    rng = np.random.default_rng(seed)
    predictors, linear = simulate(rng, rows, terms, 0.5, 0.8)
    exposure = rng.uniform(0.2, 3, rows)
    y = rng.poisson(exposure * np.exp(linear) * rng.gamma(3, 1 / 3, rows))
    return Problem(y, predictors, counts=True, size=exposure)


def levels(count, counts=False, each=10, seed=4, prior_sd=2.5):
    """One factor with a coefficient for each level, which suits a diagonal mass."""
    rng, level = np.random.default_rng(seed), np.arange(count).repeat(each)
    linear = rng.normal(size=count)[level]
    if counts:
        y = rng.poisson(np.exp(linear) * rng.gamma(3, 1 / 3, len(level)))
    else:
        y = rng.binomial(1, special.expit(linear - 0.5))
    return Problem(y, np.eye(count)[level], counts, None, prior_sd, intercept=False)


PROBLEMS = {
    "challenger": lambda: real(
        "challenger", "failures", ["temperature"], size=np.full(23, 6)
    ),
    "pima": lambda: real("pima", "diabetes"),
    "wells": lambda: real("wells", "switch"),
    "medium": lambda: logistic(1000, 50),
    "tall": lambda: logistic(100_000, 6),
    "wide": lambda: logistic(200, 60),
    "wider-than-tall": lambda: logistic(50, 80),
    "rare": lambda: logistic(10_000, 4, intercept=-4.5, signal=1),
    "rare-sparse": lambda: sparse(3000, 30),
    "levels": lambda: levels(60),
    "tiny": lambda: logistic(15, 14),
    "separated": lambda: separated(100, 4),
    "quine": lambda: real("quine", "Days", counts=True),
    "claims": lambda: claims(2000, 15),
    "wide-counts": lambda: claims(150, 35),
    "level-counts": lambda: levels(50, counts=True),
    "few-counts": lambda: claims(45, 17),
    "funnel": lambda: claims(25, 20, seed=8),
    "rand-visits": lambda: real("randhie", "mdvis", counts=True),
}
