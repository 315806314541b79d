"""The exercises' exact regression, against Bayes' theorem on a grid."""

import numpy as np
import pytest
from scipy import stats

import bayeslab as bl
from bayeslab.exercises.normal_regression import NormalRegression


@pytest.mark.parametrize("seed", range(3))
def test_matches_a_grid(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(0.5, 1, 15)
    y = rng.normal(1 - x, 0.7)

    def log_joint(points):
        a, b, sigma = points.T
        mu = a[:, None] + b[:, None] * x
        priors = stats.norm.logpdf(points[:, :2], [2, 0], [1, 0.5]).sum(axis=1)
        likelihood = stats.norm.logpdf(y, mu, sigma[:, None]).sum(axis=1)
        return priors + stats.halfnorm.logpdf(sigma, scale=1.5) + likelihood

    bounds = [(-1.5, 3.5), (-3, 1.5), (0.1, 3)]
    grid = bl.grid_posterior(log_joint, bounds, 50, vectorized=True)
    exact = NormalRegression(np.c_[np.ones(15), x], y, [2, 0], [1, 0.5], 1.5)

    assert exact.log_evidence == pytest.approx(grid.log_evidence, abs=1e-3)
    a, b, sigma = np.meshgrid(*grid.axes, indexing="ij")
    below = [
        (grid.mass * stats.norm.cdf(end, a + 2 * b, sigma)).sum()
        for end in exact.interval([1, 2], noise=True)
    ]
    assert below == pytest.approx([0.025, 0.975], abs=1e-4)
