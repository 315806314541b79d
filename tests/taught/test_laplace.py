import numpy as np
import pytest
from scipy import stats

import bayeslab as bl
import densities
from densities import AWKWARD_NORMALS, beta, normal


@pytest.mark.parametrize("case", AWKWARD_NORMALS.values(), ids=AWKWARD_NORMALS)
def test_is_exact_on_a_normal_in_any_units(case):
    mean, sd = case[:2]
    fit = bl.laplace_approximation(normal(*case), np.zeros(len(mean)))
    assert np.abs((fit.mode - mean) / sd).max() < 1e-3
    np.testing.assert_allclose(fit.sd, sd, rtol=1e-4)


def test_gives_the_covariance_and_evidence_of_a_normal():
    exact = stats.multivariate_normal([1, -2], [[2, 1.2], [1.2, 1]])
    fit = bl.laplace_approximation(lambda x: exact.logpdf(x) + 7, [0, 0])
    np.testing.assert_allclose(fit.cov, exact.cov, rtol=1e-7)
    assert fit.log_evidence == pytest.approx(7)
    marginals = densities.normal_marginals([1, -2], [2**0.5, 1])
    bl.check_posterior(fit.sample(4000, seed=1)[None], marginals)


@pytest.mark.parametrize(("a", "b"), [(2, 1e6), (1e9, 3), (1e8, 2e8), (1.01, 100)])
@pytest.mark.parametrize("bounds", [None, [(0, 1)]])
def test_narrow_or_beside_a_bound(a, b, bounds):
    mode = (a - 1) / (a + b - 2)
    sd = np.sqrt(mode * (1 - mode) / (a + b - 2))
    fit = bl.laplace_approximation(beta(a, b), [0.5], bounds)
    assert fit.mode[0] == pytest.approx(mode, abs=1e-3 * sd)
    assert fit.sd[0] == pytest.approx(sd, rel=1e-3)


def test_a_density_is_never_called_beyond_its_bounds():
    seen = []

    def log_density(theta):
        seen.append(theta[0])
        return 2 * np.log(theta[0]) - theta[0] * 1e7

    fit = bl.laplace_approximation(log_density, [1], [(0, None)])
    assert min(seen) >= 0
    assert fit.mode[0] == pytest.approx(2e-7)


def test_follows_a_curved_valley():
    fit = bl.laplace_approximation(
        lambda x: -100 * (x[1] - x[0] ** 2) ** 2 - (1 - x[0]) ** 2, [-1.2, 1]
    )
    np.testing.assert_allclose(fit.mode, [1, 1], atol=1e-5)


def test_leaves_a_start_at_the_bottom_of_a_dip():
    fit = bl.laplace_approximation(lambda x: -((x[0] ** 2 - 4) ** 2), [0])
    assert abs(fit.mode[0]) == pytest.approx(2)


def test_a_large_constant_changes_nothing():
    fit = bl.laplace_approximation(lambda x: beta(5, 24)(x) - 1e9, [0.5])
    assert fit.sd[0] == pytest.approx(0.068367, rel=1e-3)


@pytest.mark.parametrize(
    ("log_density", "start", "bounds"),
    [
        (beta(1, 11), [0.5], None),
        (beta(11, 1), [0.5], [(0, 1)]),
        (beta(0.5, 10), [0.5], None),
        (beta(0.5, 0.5), [0.5], None),
        (lambda x: -x @ x / 2, [1, 1], [(0, None), (None, None)]),
        (lambda x: -((x[0] - 5) ** 2), [0.5], [(0, 1)]),
    ],
)
def test_a_mode_on_the_boundary_is_refused(log_density, start, bounds):
    with pytest.raises(ValueError, match=r"boundary.*sample_metropolis"):
        bl.laplace_approximation(log_density, start, bounds)


@pytest.mark.parametrize(
    ("log_density", "start"),
    [
        (lambda x: -abs(x[0] - 1), [0]),
        (lambda x: -(x[0] ** 4), [1]),
        (lambda x: -((x[0] + x[1]) ** 2), [1, 2]),
        (lambda x: -(x[0] ** 2), [1, 2]),
        (lambda x: -np.logaddexp(0, -x[0]), [0]),
        (lambda x: x[0], [0]),
    ],
    ids=["kink", "flat top", "ridge", "unused", "separation", "unbounded"],
)
def test_a_density_without_a_smooth_peak_is_refused(log_density, start):
    with pytest.raises(ValueError, match="no smooth peak"):
        bl.laplace_approximation(log_density, start)


@pytest.mark.parametrize(
    ("log_density", "start", "bounds", "cause"),
    [
        (beta(2, 3), [2], None, "outside the support"),
        (beta(2, 3), [2], [(0, 1)], "outside the bounds"),
        (beta(2, 3), [0.5], [(0, 1), (0, 1)], "each coordinate"),
        (beta(2, 3), [np.nan], None, "finite"),
        (lambda x: np.nan, [0], None, "NaN"),
        (lambda x: np.nan if x[0] > 1 else -((x[0] - 3) ** 2), [0], None, "NaN"),
        (lambda x: -(x**2), [1, 2], None, "Sum the terms"),
    ],
)
def test_bad_input_names_its_cause(log_density, start, bounds, cause):
    with pytest.raises(ValueError, match=cause):
        bl.laplace_approximation(log_density, start, bounds)
