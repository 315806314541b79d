"""Targets on which a sampler fails, or wastes its work, without one of its safeguards.

benchmarks/samplers/safeguards.toml says which test needs which.
"""

import itertools

import numpy as np
import pytest
from hard_targets import SMOOTH, WALLED, student

import bayeslab as bl
from bayeslab.whitening import Shape, estimate_axes
from densities import normal
from harness import least_ess

pytestmark = pytest.mark.filterwarnings("ignore::bayeslab.ConvergenceWarning")
PROBLEMS = SMOOTH | WALLED | {"60 heavy tails": student(5, 30, 1, 60)}


def rationed(gradient, budget):
    calls = itertools.count()

    def counted(x):
        assert next(calls) < budget
        return gradient(x)

    return counted


@pytest.mark.parametrize(
    ("name", "budget"),
    [
        ("raw regression in millionths", 25_000),
        ("mixed units", 15_000),
        ("far start", 40_000),
        ("raw quadratic regression", 20_000),
        ("exponential", 200_000),
        ("60 heavy tails", 50_000),
    ],
)
def test_hmc_mixes_within_a_budget_of_gradients(name, budget):
    log_density, gradient, start, _ = PROBLEMS[name]
    gradient = rationed(gradient, budget)
    options = {"draws": 300, "warmup": 300, "trust_gradient": True}
    result = bl.sample_hmc(log_density, gradient, start, seed=0, **options)
    assert least_ess(result.posterior["theta"].values[..., :8]) > 250


def test_early_nuts_trees_are_kept_short():
    log_density, gradient, start, _ = PROBLEMS["raw quadratic regression"]
    gradient = rationed(gradient, 12_000)
    bl.sample_nuts(log_density, gradient, start, draws=1, warmup=300, seed=0)


def test_the_first_step_size_works_with_no_warm_up():
    start = np.random.default_rng(0).normal(size=1000)
    options = {"draws": 20, "warmup": 0, "trust_gradient": True}
    result = bl.sample_hmc(lambda x: -x @ x / 2, np.negative, start, seed=0, **options)
    assert result.sample_stats["acceptance_rate"].mean() > 0.4


def test_a_start_on_the_very_edge_still_gets_a_width():
    def log_density(x):
        return -((x[0] - 1) ** 2) / 2 if x[0] >= 1 else -np.inf

    result = bl.sample_hmc(log_density, lambda x: 1 - x, [1], warmup=0, seed=0)
    assert result.posterior["theta"].std() > 1e-3


@pytest.mark.slow
def test_nuts_enters_the_neck_of_a_mild_funnel():
    def log_density(x):  # x[0] is N(0, 1.5^2), and the log variance of nine others
        return -(x[0] ** 2) / 4.5 - 4.5 * x[0] - x[1:] @ x[1:] * np.exp(-x[0]) / 2

    def gradient(x):
        slope = -x * np.exp(-x[0])
        slope[0] = -x[0] / 2.25 - 4.5 - slope[1:] @ x[1:] / 2
        return slope

    result = bl.sample_nuts(log_density, gradient, np.zeros(10), warmup=500, seed=0)
    assert (result.posterior["theta"][..., 0] < -1.96 * 1.5).mean() > 0.005


@pytest.mark.parametrize("moves", [0, 1])
def test_a_window_in_which_chains_hardly_moved_gives_usable_axes(moves):
    positions = np.zeros((1, 30, 3))
    positions[:, 15:] = moves * np.array([1, 2, -1])
    shape = Shape(np.zeros(3), estimate_axes(positions, -positions, reach=1))
    lengths = np.linalg.svd(shape.matrix).S
    assert 1e-3 < lengths.min() <= lengths.max() < 10


def test_metropolis_steps_are_seldom_too_short_to_count():
    # No normal random walk with three steps a draw gives much over 2,000.
    result = bl.sample_metropolis(lambda x: -(x**2), [0], seed=0, vectorized=True)
    assert least_ess(result.posterior["theta"].values) > 2500


def test_metropolis_has_the_shape_of_a_smooth_peak_from_the_outset():
    ridge, options = normal(np.zeros(10), 1, 0.9999), {"draws": 300, "warmup": 50}
    result = bl.sample_metropolis(ridge, [0] * 10, seed=0, vectorized=True, **options)
    assert least_ess(result.posterior["theta"].values) > 200


def test_metropolis_learns_a_ridge_that_has_no_smooth_peak():
    def log_density(x):
        ridge = -x[:, 0] - 5e3 * (x[:, 1] - x[:, 0]) ** 2
        return np.where(x[:, 0] > 0, ridge, -np.inf)

    result = bl.sample_metropolis(log_density, [1, 1], seed=0, vectorized=True)
    assert least_ess(result.posterior["theta"].values) > 400


def test_metropolis_shortens_steps_that_the_spread_of_its_draws_overstates():
    def banana(x):
        return -(x[:, 0] ** 2) / 2 - 50 * (x[:, 1] - x[:, 0] ** 2) ** 2

    result = bl.sample_metropolis(banana, [0, 0], seed=0, vectorized=True)
    assert result.sample_stats["accepted"].mean() > 0.07
