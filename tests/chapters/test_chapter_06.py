"""The figures and the traps of chapter 6, the quadratic approximation."""

import numpy as np
import pytest
from scipy import special, stats

import bayeslab as bl
from bayeslab.curvature import finite_differences
from bayeslab.targets import bioassay


def fit_directly(posterior):
    return bl.laplace_approximation(lambda theta: posterior.logpdf(theta[0]), [0.5])


def on_logit_scale(posterior):
    def log_density(psi):
        theta = special.expit(psi[0])
        return posterior.logpdf(theta) + np.log(theta * (1 - theta))

    return log_density


def slope_and_curvature(f, x, h=1e-4):
    gradient, hessian = finite_differences(f, np.array([x]), np.array([[h]]))
    return gradient.item() / h, -hessian.item() / h**2


def test_two_heads_in_twenty():
    fit = fit_directly(bl.beta_posterior(2, 20, prior=(3, 6)))
    assert fit.mode == pytest.approx([4 / 27])
    assert fit.sd == pytest.approx([0.068367], abs=5e-7)


def test_the_bioassay_in_a_few_hundred_evaluations():
    points = []

    def counted(theta):
        points.append(theta)
        return bioassay(theta)

    fit = bl.laplace_approximation(counted, [0, 0])
    assert fit.mode == pytest.approx([0.8466, 7.7488], abs=5e-5)
    assert fit.sd == pytest.approx([1.019, 4.873], abs=5e-4)
    assert len(points) < 600


def test_the_covariance_is_the_inverse_of_minus_the_hessian():
    fit = bl.laplace_approximation(bioassay, [0, 0])
    _, hessian = finite_differences(bioassay, fit.mode, 1e-3 * np.eye(2))
    assert fit.cov == pytest.approx(np.linalg.inv(-hessian / 1e-6), rel=1e-4)


def test_the_linear_term_vanishes_at_the_mode_and_not_at_the_mean():
    posterior = stats.beta(5, 24)
    slopes = [
        slope_and_curvature(lambda theta: posterior.logpdf(theta[0]), x)[0]
        for x in (4 / 27, posterior.mean())
    ]
    assert slopes == pytest.approx([0, 4 * 29 / 5 - 23 * 29 / 24], abs=1e-4)


def test_the_error_in_shape_falls_like_one_over_root_n():
    def largest_gap(n):
        posterior = bl.beta_posterior(n // 10, n, prior=(3, 6))
        levels = np.linspace(0.01, 0.99, 99)
        normal = fit_directly(posterior).marginal()
        return np.abs(normal.cdf(posterior.ppf(levels)) - levels).max()

    assert largest_gap(2000) / largest_gap(200_000) == pytest.approx(10, rel=0.03)


def test_the_error_in_the_evidence_falls_like_one_over_n():
    # A normalised density has a log evidence of 0.
    errors = [
        fit_directly(bl.beta_posterior(n // 10, n, prior=(3, 6))).log_evidence
        for n in (20, 2000, 20_000)
    ]
    assert abs(errors[0]) < 0.02
    assert errors[1] / errors[2] == pytest.approx(10, rel=0.1)


@pytest.mark.parametrize(
    ("a", "b", "wrong", "right"), [(5, 24, 0.523, 0.068367), (7, 4, 0.640, 0.15713)]
)
def test_curvature_on_the_logit_scale_is_not_that_of_the_bias(a, b, wrong, right):
    posterior = stats.beta(a, b)
    fit = fit_directly(posterior)
    psi = special.logit(fit.mode[0])
    _, curvature = slope_and_curvature(on_logit_scale(posterior), psi)
    assert curvature**-0.5 == pytest.approx(wrong, abs=5e-4)
    assert fit.sd == pytest.approx([right], abs=5e-6)


def test_the_mode_moves_with_the_parameterisation():
    posterior = stats.beta(7, 4)
    through_logit = bl.laplace_approximation(on_logit_scale(posterior), [0])
    assert fit_directly(posterior).mode == pytest.approx([2 / 3])
    assert special.expit(through_logit.mode) == pytest.approx([7 / 11])
    assert through_logit.sd == pytest.approx([np.sqrt(1 / 7 + 1 / 4)])


def test_no_heads_in_ten_has_an_approximation_only_on_the_logit_scale():
    posterior = bl.beta_posterior(0, 10)
    with pytest.raises(ValueError, match="boundary"):
        fit_directly(posterior)
    fit = bl.laplace_approximation(on_logit_scale(posterior), [0])
    assert fit.mode == pytest.approx([np.log(1 / 11)])


def test_skew_puts_probability_outside_the_support():
    normal = fit_directly(bl.beta_posterior(1, 30)).marginal()
    assert normal.cdf(0) == pytest.approx(stats.norm.sf(np.sqrt(30 / 29)))


def test_one_of_two_modes_is_all_that_is_seen():
    def log_density(theta):
        return np.log(stats.beta.pdf(theta[0], [10, 30], [30, 10]) @ [0.6, 0.4])

    fit = bl.laplace_approximation(log_density, [0.2])
    assert fit.mode == pytest.approx([9 / 38], abs=1e-4)
    assert np.exp(fit.log_evidence) == pytest.approx(0.6, abs=0.01)
