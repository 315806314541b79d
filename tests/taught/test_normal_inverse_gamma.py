from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

import bayeslab as bl

RNG = np.random.default_rng(0)
X = np.column_stack([np.ones(9), RNG.normal(size=(9, 2))])
Y = RNG.normal(X @ [1, 2, 0])
MEAN, COV = np.array([0.5, -1, 2]), np.array([[4, 1, 0], [1, 2, -0.5], [0, -0.5, 1]])
PRIOR = bl.NormalInverseGamma(MEAN, COV, a=2.5, b=1.5)
POSTERIOR = PRIOR.update(X, Y)


def log_density(belief, beta, sigma2):
    normal = stats.multivariate_normal(belief.mean, sigma2 * belief.unit_cov)
    return normal.logpdf(beta) + belief.variance_marginal().logpdf(sigma2)


def log_evidence(X, y):
    """With beta and sigma² integrated out, the outcomes are a multivariate t."""
    shape = PRIOR.b / PRIOR.a * (np.eye(len(y)) + X @ COV @ X.T)
    return stats.multivariate_t(X @ MEAN, shape, df=2 * PRIOR.a).logpdf(y)


@pytest.mark.parametrize(("beta", "sigma2"), [([0, 0, 0], 1), ([1, 2, -1], 0.3)])
def test_posterior_and_evidence_satisfy_bayes_theorem(beta, sigma2):
    likelihood = stats.norm.logpdf(Y, X @ beta, sigma2**0.5).sum()
    expected = likelihood + log_density(PRIOR, beta, sigma2) - log_evidence(X, Y)
    assert log_density(POSTERIOR, beta, sigma2) == pytest.approx(expected)
    assert np.allclose(PRIOR.unit_cov, COV)


def test_leave_one_out_predictions_are_ratios_of_evidence():
    for i in range(len(Y)):
        rest = np.delete(X, i, axis=0), np.delete(Y, i)
        ratio = log_evidence(X, Y) - log_evidence(*rest)
        assert PRIOR.update(*rest).predictive(X[i]).logpdf(Y[i]) == pytest.approx(ratio)


def test_one_row_at_a_time_gives_the_same_posterior():
    belief = PRIOR
    for row, outcome in zip(X, Y, strict=True):
        belief = belief.update(row, outcome)
    for field in ("mean", "unit_cov", "a", "b"):
        assert np.allclose(getattr(belief, field), getattr(POSTERIOR, field))


def test_draws_match_the_marginals_and_the_predictive():
    draws = POSTERIOR.sample((4, 5000), seed=1)
    bl.check_posterior(draws["beta"], POSTERIOR.beta_marginals())
    bl.check_posterior(draws["sigma2"], POSTERIOR.variance_marginal())
    row = np.array([1.0, 4, -4])
    new = np.random.default_rng(2).normal(draws["beta"] @ row, draws["sigma2"] ** 0.5)
    predictive = POSTERIOR.predictive(row)
    bl.check_posterior(predictive.cdf(new), stats.uniform())


@pytest.mark.parametrize(("size", "shape"), [((), ()), (5, (5,))])
def test_draws_have_the_size_asked_for(size, shape):
    draws = POSTERIOR.sample(size, seed=0)
    assert draws["beta"].shape == (*shape, 3) and draws["sigma2"].shape == shape


def test_unscaled_predictors_agree_with_exact_fractions():
    year = np.arange(1990, 2020)
    rows = np.column_stack([year**0, year, year**2, 10**9 * (year % 7)])
    y = 10**8 + 3 * year + year % 5
    posterior = bl.NormalInverseGamma(0, [1e20] * 4, 1, 1).update(rows, y)

    both = np.column_stack([rows, y]).astype(object) * Fraction(1)
    table = both.T @ both + np.diag([Fraction(1, 10**20)] * 4 + [0])
    for i in range(4):  # Gauss-Jordan leaves the mean, then the residual sum of squares
        pivot = table[i] / table[i, i]
        table -= np.outer(table[:, i], pivot)
        table[i] = pivot
    *mean, squares = table[:, -1].astype(float)

    sd = [marginal.std() for marginal in posterior.beta_marginals()]
    assert np.abs((posterior.mean - mean) / sd).max() < 1e-5
    assert posterior.b == pytest.approx(1 + squares / 2, rel=1e-6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bl.NormalInverseGamma(0, 1, 1, 1), "unit_cov must"),
        (lambda: bl.NormalInverseGamma(0, [1, 0], 1, 1), "unit_cov must"),
        (lambda: bl.NormalInverseGamma(0, [[1, 2], [2, 1]], 1, 1), "unit_cov must"),
        (lambda: bl.NormalInverseGamma(0, [[1, 0.5], [0, 1]], 1, 1), "unit_cov must"),
        (lambda: bl.NormalInverseGamma([0, 0], [1], 1, 1), "mean must"),
        (lambda: bl.NormalInverseGamma(0, [1], 0, 1), "improper"),
        (lambda: PRIOR.update(X[:, 1:], Y), "column of ones"),
        (lambda: PRIOR.update(X, Y[1:]), "one outcome a row"),
        (lambda: PRIOR.update(X, Y * np.nan), "y has missing"),
        (lambda: PRIOR.predictive(X * np.nan), "X has missing"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
