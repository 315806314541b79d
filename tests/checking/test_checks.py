import numpy as np
import pytest
from scipy import signal, stats

import bayeslab as bl
from densities import beta

EXACT = stats.beta(8, 13)


def chains_from(distribution, seed, correlation=0.5, shape=(4, 1000)):
    """Autocorrelated chains whose every draw has exactly this distribution."""
    noise = np.random.default_rng(seed).normal(size=(shape[0], shape[1] + 500))
    z = signal.lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], noise)
    return distribution.ppf(stats.norm.cdf(z[:, 500:]))


@pytest.mark.parametrize(
    "exact", [stats.invgamma(2.5), stats.t(2.5), stats.t(4), stats.lognorm(2)]
)
def test_heavy_tails_raise_no_false_alarm_and_a_wrong_scale_still_fails(exact):
    for seed in range(30):
        draws = exact.rvs((4, 1000), random_state=seed)
        bl.check_posterior(draws, exact)
    with pytest.raises(AssertionError, match="should be"):
        bl.check_posterior(1.5 * draws, exact)


def test_swapped_arguments_and_a_bare_family_are_named():
    draws = chains_from(EXACT, 0)
    for arguments in [(EXACT, draws), (draws, stats.beta)]:
        with pytest.raises(ValueError, match="second argument"):
            bl.check_posterior(*arguments)


def test_correct_runs_pass():
    for seed in range(100):
        bl.check_posterior(chains_from(EXACT, seed), EXACT)


def test_a_missing_jacobian_fails_every_time_at_an_ess_of_9000():
    for seed in range(20):
        draws = chains_from(stats.beta(7, 12), seed, 0, shape=(4, 2250))
        with pytest.raises(AssertionError, match="standard errors"):
            bl.check_posterior(draws, EXACT)


@pytest.mark.parametrize(
    ("wrong", "summary"),
    [
        (stats.norm(0.2, 1), "mean"),
        (stats.norm(0, 1.15), "variance"),
        (stats.expon(-1, 1), r"P\("),  # the right mean and variance
    ],
)
def test_each_summary_can_fail(wrong, summary):
    with pytest.raises(AssertionError, match=summary):
        bl.check_posterior(chains_from(wrong, 1, 0), stats.norm())


@pytest.mark.parametrize(
    ("draws", "fault"),
    [
        (np.full((4, 1000), EXACT.mean()), "never moved"),
        (np.full((4, 1000), np.nan), "NaN"),
        (chains_from(EXACT, 1, 0, shape=(4, 70)), "too few"),
        (chains_from(EXACT, 1, 0.995), "disagree"),
        (np.sort(chains_from(EXACT, 1), axis=None), "disagree"),
    ],
)
def test_bad_chains_earn_no_wide_tolerance(draws, fault):
    with pytest.raises(AssertionError, match=fault):
        bl.check_posterior(draws, EXACT)


@pytest.mark.parametrize(
    "exact", [stats.norm(0, 1e-20), stats.cauchy(), stats.poisson(30)], ids=range(3)
)
def test_tiny_heavy_tailed_and_discrete_answers(exact):
    draws = chains_from(exact, 1)
    bl.check_posterior(draws, exact)
    with pytest.raises(AssertionError):
        bl.check_posterior(draws * 2, exact)


def test_a_single_chain_against_a_grid():
    draws = chains_from(EXACT, 1, shape=(1, 4000))[0]
    bl.check_posterior(draws, bl.grid_posterior(beta(8, 13), [(0, 1)]))
    with pytest.raises(AssertionError):
        bl.check_posterior(draws, bl.grid_posterior(beta(9, 12), [(0, 1)]))


def test_check_mean_of_a_probability():
    above = chains_from(EXACT, 1) > 0.5
    bl.check_mean(above, EXACT.sf(0.5))
    with pytest.raises(AssertionError, match="mean"):
        bl.check_mean(above, EXACT.sf(0.45))


def test_check_agreement():
    draws = chains_from(stats.norm(), 1)
    bl.check_agreement(draws, chains_from(stats.norm(), 2))
    for other, summary in [(stats.norm(0.4), "mean"), (stats.norm(0, 1.4), "variance")]:
        with pytest.raises(AssertionError, match=summary):
            bl.check_agreement(draws, chains_from(other, 2))


@pytest.mark.parametrize(
    ("shape", "exact", "cause"),
    [
        ((4, 100, 2), EXACT, "2 coordinate"),
        ((1000, 2), EXACT, r"draws\[None\]"),
        ((4, 100), 0.38, "check_mean"),
    ],
)
def test_misuse_is_a_value_error(shape, exact, cause):
    with pytest.raises(ValueError, match=cause):
        bl.check_posterior(np.zeros(shape), exact)
