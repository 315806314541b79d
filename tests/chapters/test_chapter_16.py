"""The figures of chapter 16, against recomputed and exact values."""

import arviz as az
import numpy as np
import pytest
from scipy import special, stats

import bayeslab as bl

SMALLER = "diabetes ~ scale(npreg) + scale(glu) + scale(bmi) + scale(ped)"
# Friel and Wyse's (2012) four cases, recomputed by long importance sampling.
RECOMPUTED = [
    (SMALLER, 10, -257.23),
    (SMALLER + " + scale(age)", 10, -259.85),
    (SMALLER, 1, -247.30),
    (SMALLER + " + scale(age)", 1, -247.57),
]


@pytest.mark.parametrize(("formula", "sd", "recomputed"), RECOMPUTED)
def test_pima_evidence(formula, sd, recomputed):
    fit = bl.fit_logistic(formula, bl.load_dataset("pima"), prior_sd=sd, seed=1)
    value, error = bl.log_evidence(fit, seed=2)
    assert abs(value - recomputed) < 0.05
    assert error < 0.01

    totals = bl.with_log_likelihood(fit).log_likelihood["y"].values.sum(axis=-1)
    harmonic_mean = np.log(totals.size) - special.logsumexp(-totals)
    assert harmonic_mean > recomputed + 1


def test_loo_of_a_fit_matches_leaving_each_row_out():
    days = bl.load_dataset("quine")["Days"].to_numpy()[:30]
    fit = bl.fit_negative_binomial("y ~ 1", {"y": days}, r=2, prior_sd=3, seed=1)
    level = np.linspace(1, 5, 400)
    rows = stats.nbinom.logpmf(days[:, None], 2, 2 / (2 + np.exp(level)))
    joint = rows.sum(axis=0) + stats.norm.logpdf(level, 0, 3)
    exact = special.logsumexp(joint) - special.logsumexp(joint - rows, axis=1)
    loo = az.loo(bl.with_log_likelihood(fit), pointwise=True)
    np.testing.assert_allclose(loo.elpd_i, exact, atol=0.1)
