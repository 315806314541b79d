"""The figures and the traps of chapter 7, the Metropolis algorithm."""

import numpy as np
import pytest
from scipy import integrate, special, stats

import bayeslab as bl
from bayeslab.metropolis import State, metropolis_step
from bayeslab.targets import bioassay

MANY_CHAINS = {"chains": 40, "draws": 2000, "warmup": 200, "vectorized": True}


def standard_normal(theta):
    return -(theta[:, 0] ** 2) / 2


def beta_2_3(theta):
    theta = theta[:, 0].clip(0, 1)
    return np.log(theta * (1 - theta) ** 2)


def gamma_2_1(theta):
    return np.log(theta[:, 0]) - theta[:, 0]


def exponential(theta):
    return np.where(theta[:, 0] > 0, -theta[:, 0], -np.inf)


def test_a_ratio_of_four_fifths_is_accepted_four_times_in_five():
    start = np.full((100_000, 1), 0.5)
    state, statistics = metropolis_step(
        np.random.default_rng(0),
        State(start, beta_2_3(start)),
        beta_2_3,
        lambda rng, position: (position + 0.087, 0),
    )
    accepted = statistics["accepted"]
    assert accepted.mean() == pytest.approx(0.801, abs=5 * 0.4 / len(start) ** 0.5)
    assert state.position[:, 0] == pytest.approx(np.where(accepted, 0.587, 0.5))


def test_fifty_thousand_steps_find_beta_2_3():
    result = bl.sample_metropolis(
        beta_2_3,
        [0.1],
        proposal_sd=1,
        draws=50_000,
        warmup=0,
        chains=1,
        seed=0,
        vectorized=True,
    )
    bl.check_posterior(result, stats.beta(2, 3))


def test_dropping_rejected_steps_inflates_the_variance_to_1_13():
    result = bl.sample_metropolis(
        standard_normal, [0], proposal_sd=2.4, seed=0, **MANY_CHAINS
    )
    accepted = result.sample_stats["accepted"].values
    moves = result.posterior["theta"].values[accepted, 0]

    # Moves leave each point in proportion to the flow out of it.
    x = np.linspace(-9, 9, 901)
    height = stats.norm.pdf(x)
    flow = np.sum(
        stats.norm.pdf(x, x[:, None], 2.4) * np.minimum.outer(height, height), 1
    )
    variance = flow @ x**2 / flow.sum()

    assert variance == pytest.approx(1.13, abs=0.005)
    bl.check_mean(moves**2, variance)
    bl.check_mean(accepted, 2 / np.pi * np.arctan(2 / 2.4))  # 44%
    bl.check_posterior(result, stats.norm())
    with pytest.raises(AssertionError, match="variance"):
        bl.check_posterior(moves, stats.norm())


def test_a_log_ratio_compared_with_u_only_climbs():
    def step(rng, theta):
        proposal = rng.normal(theta, 2.4)
        log_ratio = (theta[0] ** 2 - proposal[0] ** 2) / 2
        return (proposal if rng.random() < log_ratio else theta), {}

    with pytest.warns(bl.ConvergenceWarning):
        result = bl.run_chains(step, [3], warmup=0, seed=0)
    assert (np.diff(abs(result.posterior["theta"]), axis=1) <= 0).all()


def test_subtracting_ten_thousand_changes_nothing():
    plain, lowered = (
        bl.sample_metropolis(
            lambda theta, shift=shift: standard_normal(theta) + shift,
            [0],
            proposal_sd=2.4,
            seed=0,
            **MANY_CHAINS,
        )
        for shift in (0, -10_000)
    )
    assert np.array_equal(plain.posterior["theta"], lowered.posterior["theta"])


@pytest.mark.parametrize(("corrected", "mean"), [(True, 2), (False, 1)])
def test_without_the_hastings_ratio_the_mean_is_1_for_2(corrected, mean):
    def multiply(rng, theta):
        z = rng.normal(0, 1.5, theta.shape)
        return theta * np.exp(z), z[:, 0] * corrected

    result = bl.sample_metropolis(
        gamma_2_1, [1], proposal=multiply, seed=0, **MANY_CHAINS
    )
    bl.check_posterior(result, stats.gamma(mean))


def test_redrawing_until_in_the_support_tilts_the_target():
    def redraw(rng, theta):
        proposal = rng.normal(theta)
        while (outside := proposal <= 0).any():
            proposal[outside] = rng.normal(theta[outside])
        return proposal, 0

    settings = MANY_CHAINS | {"seed": 0, "draws": 4000}
    redrawn = bl.sample_metropolis(exponential, [1], proposal=redraw, **settings)
    rejected = bl.sample_metropolis(exponential, [1], proposal_sd=1, **settings)
    moments, _ = integrate.quad_vec(
        lambda t: np.array([1, t]) * np.exp(-t) * special.ndtr(t), 0, 50
    )

    bl.check_posterior(rejected, stats.expon())
    bl.check_mean(redrawn, moments[1] / moments[0])
    with pytest.raises(AssertionError, match="mean"):
        bl.check_posterior(redrawn, stats.expon())


def test_the_tuned_sampler_matches_the_bioassay_grid():
    grid = bl.grid_posterior(bioassay, [(-5, 10), (-5, 60)], 200, vectorized=True)
    result = bl.sample_metropolis(bioassay, [0, 0], draws=2000, seed=0, vectorized=True)
    bl.check_posterior(result, grid)
