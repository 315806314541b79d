"""The figures and the traps of chapter 5, the grid approximation."""

import numpy as np
import pytest
from scipy import integrate, special, stats

import bayeslab as bl
from bayeslab.targets import ANIMALS, DEATHS, LOG_DOSE, bioassay


def coin_grid(heads, n, prior, bounds=(0, 1), points=100):
    def log_density(theta):
        return stats.binom.logpmf(heads, n, theta[:, 0]) + prior.logpdf(theta[:, 0])

    return bl.grid_posterior(log_density, [bounds], points, vectorized=True)


@pytest.fixture(scope="module")
def assay():
    return bl.grid_posterior(bioassay, [(-5, 10), (-5, 60)], 200, vectorized=True)


def test_a_hundred_points_recover_beta_31_83_and_its_evidence():
    grid, exact = coin_grid(25, 100, stats.beta(6, 8)), stats.beta(31, 83)
    assert grid.mean == pytest.approx([exact.mean()], rel=1e-9)
    assert grid.sd == pytest.approx([exact.std()], rel=1e-9)
    assert grid.log_evidence == pytest.approx(stats.betabinom.logpmf(25, 100, 6, 8))


def test_the_binomial_coefficient_changes_only_the_evidence():
    grid = coin_grid(25, 100, stats.beta(6, 8))
    of_one_sequence = bl.beta_log_evidence(25, 100, prior=(6, 8))
    assert grid.log_evidence - of_one_sequence == pytest.approx(
        np.log(special.comb(100, 25))
    )


@pytest.mark.parametrize("points", [100, 400])
def test_masses_shrink_with_the_cells_and_the_density_does_not(points):
    grid = coin_grid(25, 100, stats.beta(6, 8), points=points)
    exact = stats.beta(31, 83).pdf(grid.axes[0])
    assert grid.density == pytest.approx(exact)
    assert grid.mass == pytest.approx(exact / points)


def test_a_prior_with_no_conjugate_form_matches_quadrature():
    prior = stats.cauchy(0.5, 0.02)
    grid = coin_grid(25, 100, prior, points=400)
    moments, _ = integrate.quad_vec(
        lambda t: np.array([1, t]) * stats.binom.pmf(25, 100, t) * prior.pdf(t), 0, 1
    )
    assert grid.mean == pytest.approx([moments[1] / moments[0]])
    assert grid.log_evidence == pytest.approx(np.log(moments[0]))


def test_logs_survive_where_raw_products_underflow():
    def log_density(theta):
        return 1400 * np.log(theta[0]) + 1100 * np.log(1 - theta[0])

    grid = bl.grid_posterior(log_density, [(0, 1)], 200)
    theta = grid.axes[0]
    assert not (theta**1400 * (1 - theta) ** 1100).any()
    assert grid.mean == pytest.approx([0.559952], abs=5e-7)


def test_midpoints_survive_where_end_points_give_nan():
    prior = stats.beta(0.5, 0.5)
    with np.errstate(invalid="ignore"):
        assert np.isnan(stats.binom.pmf(25, 100, [0, 1]) * prior.pdf([0, 1])).all()
    assert coin_grid(25, 100, prior).mean == pytest.approx([0.25248], abs=5e-6)


def test_one_cell_holding_all_the_mass_is_reported():
    with pytest.warns(bl.GridWarning, match="too coarse"):
        grid = coin_grid(178_078, 350_757, stats.uniform())
    assert grid.mass.max() > 0.9999


def test_bounds_that_cut_off_a_third_are_reported():
    assert bl.beta_posterior(178_078, 350_757).sf(0.508) == pytest.approx(
        0.36, abs=0.01
    )
    with pytest.warns(bl.GridWarning, match="upper bound"):
        coin_grid(178_078, 350_757, stats.uniform(), bounds=(0.503, 0.508))


def test_the_bioassay_is_the_binomial_likelihood_of_the_published_data():
    assert LOG_DOSE.tolist() == [-0.86, -0.30, -0.05, 0.73]
    assert (ANIMALS.tolist(), DEATHS.tolist()) == ([5] * 4, [0, 1, 3, 5])
    points = np.array([[0, 0], [1, 8], [-2, 3.5]])
    risk = special.expit(points[:, :1] + points[:, 1:] * LOG_DOSE)
    expected = stats.binom.logpmf(DEATHS, ANIMALS, risk).sum(axis=1) - np.log(5 * 10)
    assert bioassay(points) == pytest.approx(expected)
    assert bioassay(points[1]) == pytest.approx(expected[1])


def test_the_bioassay_grid_matches_adaptive_quadrature(assay):
    def moments(theta):
        powers = np.column_stack([np.ones(len(theta)), theta, theta**2])
        return np.exp(bioassay(theta))[:, None] * powers

    totals = integrate.cubature(moments, [-10, -20], [20, 120], rtol=1e-6).estimate
    mean, square = totals[1:].reshape(2, 2) / totals[0]
    assert assay.mean == pytest.approx(mean, rel=1e-3)
    assert assay.sd == pytest.approx(np.sqrt(square - mean**2), rel=1e-3)


def test_draws_give_the_ld50(assay):
    draws = assay.sample(100_000, seed=0)
    bl.check_posterior(draws[None], assay)
    alpha, beta = draws[draws[:, 1] > 0].T
    assert len(beta) > 99_990
    quantiles = np.quantile(-alpha / beta, [0.025, 0.5, 0.975])
    assert quantiles == pytest.approx([-0.27, -0.11, 0.10], abs=0.015)


@pytest.mark.parametrize("d", [1, 2, 3])
def test_the_cost_is_n_to_the_d(d):
    counts = []

    def log_density(points):
        counts.append(len(points))
        return -np.sum(points**2, axis=1) / 2

    bl.grid_posterior(log_density, [(-5, 5)] * d, 20, vectorized=True)
    assert sum(count for count in counts if count > 1) == 20**d
    # Following a normal tail out past each of the 2d faces takes a few single points.
    assert counts.count(1) <= 5 * 2 * d
