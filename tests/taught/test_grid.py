import warnings

import numpy as np
import pytest
from scipy import special, stats

import bayeslab as bl
from densities import beta, normal


def test_matches_a_conjugate_posterior():
    grid = bl.grid_posterior(beta(8, 13), [(0, 1)])
    exact = stats.beta(8, 13)
    assert grid.mean == pytest.approx([exact.mean()])
    assert grid.sd == pytest.approx([exact.std()])
    assert grid.log_evidence == pytest.approx(special.betaln(8, 13))
    np.testing.assert_allclose(grid.density, exact.pdf(grid.axes[0]))
    interval = bl.credible_interval(grid.marginal())
    assert interval == pytest.approx(exact.interval(0.95), abs=1e-5)


def test_three_dimensions_with_their_own_units_and_sizes():
    mean, sd = np.array([1e6, 0, -3]), np.array([1e-3, 1e4, 1])
    bounds = np.column_stack([mean - 7 * sd, mean + 6 * sd])
    grid = bl.grid_posterior(
        normal(mean, sd, 0.5), bounds, [30, 35, 40], vectorized=True
    )
    assert grid.mass.shape == (30, 35, 40)
    assert np.abs((grid.mean - mean) / sd).max() < 1e-5
    np.testing.assert_allclose(grid.sd, sd, rtol=1e-5)
    assert np.corrcoef(grid.sample(20_000, seed=1).T)[0, 2] == pytest.approx(
        0.5, abs=0.04
    )


def test_vectorising_changes_nothing():
    arguments = normal([0, 1], [1, 2], 0.3), [(-6, 6), (-11, 13)], 40
    np.testing.assert_allclose(
        bl.grid_posterior(*arguments).mass,
        bl.grid_posterior(*arguments, vectorized=True).mass,
    )


@pytest.mark.parametrize(
    ("log_density", "bounds", "points"),
    [
        (beta(14_000, 11_000), [(0, 1)], 20),
        (normal([0.5], [1e-4]), [(0, 1)], 100),  # between two cells
        (beta(1, 500), [(0, 1)], 100),  # in the end cell
        (beta(0.5, 10.5), [(0, 1)], 100),
        (normal([0, 0], [1, 1], 0.9999), [(-6, 6)] * 2, 60),
        (lambda x: -1e6 * (abs(x[0]) - 1) ** 2, [(-2, 2)], 101),  # two spikes
    ],
)
def test_a_coarse_grid_says_so(log_density, bounds, points):
    with pytest.warns(bl.GridWarning, match="too coarse") as caught:
        bl.grid_posterior(log_density, bounds, points)
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("log_density", "bounds", "side"),
    [
        (normal([0], [1]), [(-6, 2)], "upper bound of coordinate 0"),
        (normal([0, 0], [1, 1]), [(-6, 6), (-2.5, 6)], "lower bound of coordinate 1"),
        (lambda x: -np.log1p(x[0] ** 2), [(-30, 30)], "lower bound of coordinate 0"),
        (beta(31, 83), [(0.3, 1)], "lower bound of coordinate 0"),
    ],
)
def test_a_grid_that_cuts_the_posterior_off_says_where(log_density, bounds, side):
    with pytest.warns(bl.GridWarning, match=side):
        bl.grid_posterior(log_density, bounds)


@pytest.mark.parametrize(
    "exact",
    [
        *map(stats.invgamma, [2.5, 3.5, 6]),
        *map(stats.t, [2.5, 3, 5, 30]),
        stats.lognorm(1),
        stats.lomax(3),
        stats.expon(),
    ],
)
@pytest.mark.parametrize("tail", [2e-4, 2e-5, 1e-6])
def test_a_cut_tail_is_reported_when_it_costs_the_sd_too_much(exact, tail):
    bounds = [(0 if exact.support()[0] == 0 else exact.ppf(tail), exact.isf(tail))]
    with warnings.catch_warnings(record=True, action="always") as caught:
        grid = bl.grid_posterior(exact.logpdf, bounds, 20_000, vectorized=True)
    error = 1 - grid.sd[0] / exact.std()
    assert error > 0.007 if caught else error < 0.025


def test_a_heavy_tail_along_a_ridge_is_reported():
    def log_density(x):
        return stats.invgamma(2.5).logpdf(x[:, 0]) - (x[:, 1] - x[:, 0]) ** 2 / 0.5

    with pytest.warns(bl.GridWarning, match="upper bound of coordinate 0"):
        bl.grid_posterior(log_density, [(0, 20), (-4, 24)], 400, vectorized=True)


def test_a_mirror_image_beyond_a_bound_is_no_tail():
    bl.grid_posterior(lambda x: -((abs(x[0]) - 5) ** 2) / 2, [(0, 10)])


@pytest.mark.parametrize(("a", "b"), [(1, 11), (1, 1), (11, 1)])
def test_mass_at_the_true_edge_of_the_support_is_no_cause_for_warning(a, b):
    grid = bl.grid_posterior(beta(a, b), [(0, 1)])
    assert grid.mean[0] == pytest.approx(a / (a + b), rel=1e-4)


@pytest.mark.parametrize(
    ("log_density", "bounds", "points", "cause"),
    [
        (pytest.fail, [(0, 1)] * 5, 100, "past the limit"),
        (pytest.fail, [(0, 1)], 10**8, "along one axis"),
        (pytest.fail, [(0, 1)] * 40, None, "past the limit"),
        (beta(2, 3), [(0, 1)], 1, "at least 2"),
        (beta(2, 3), (0, 1), 50, r"\[\(0, 1\)\]"),
        (beta(2, 3), [(1, 0)], 50, "below its high"),
        (beta(2, 3), [(0, np.inf)], 50, "finite bounds"),
        (beta(2, 3), [(2, 3)], 50, "-inf at every"),
        (lambda x: np.log(x[0]), [(-1, 1)], 50, "NaN at"),
    ],
)
def test_bad_input_names_its_cause(log_density, bounds, points, cause):
    with pytest.raises(ValueError, match=cause):
        bl.grid_posterior(log_density, bounds, points)


def test_a_density_wrongly_declared_vectorised_is_refused():
    with pytest.raises(ValueError, match=r"\(n, d\)"):
        bl.grid_posterior(lambda x: -(x[0] ** 2), [(-5, 5)], vectorized=True)


@pytest.mark.parametrize("shapes", [(0.5, 10.5), (0.25, 1), (10.5, 0.5)])
def test_a_density_that_is_infinite_at_a_bound_is_too_much_for_a_grid(shapes):
    with pytest.warns(bl.GridWarning, match="infinite at a bound"):
        bl.grid_posterior(stats.beta(*shapes).logpdf, [(0, 1)], vectorized=True)
