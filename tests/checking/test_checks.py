import numpy as np
import pytest
from scipy import signal, stats

import bayeslab as bl
from bayeslab.checking.surprise import surprise_of_mean, surprise_under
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


def with_wild(draws, values):
    spoiled = draws.astype(float)
    spoiled.flat[np.linspace(5, draws.size - 5, len(values), dtype=int)] = values
    return spoiled


@pytest.mark.parametrize("wild", [[1e8], [-1e8], [1e8, -1e8] * 6, [1e6, 1e9, 1e12]])
@pytest.mark.parametrize(
    "exact", [stats.norm(5), stats.expon(), stats.t(4), stats.poisson(3)]
)
def test_wild_values_fail_every_check(exact, wild):
    draws, witness = with_wild(chains_from(exact, 1), wild), chains_from(exact, 2)
    for check, *arguments in [
        (bl.check_posterior, draws, exact),
        (bl.check_mean, draws, exact.mean()),
        (bl.check_mean, draws, exact.mean() + 5),
        (bl.check_agreement, draws, witness),
        (bl.check_agreement, witness, draws),
    ]:
        with pytest.raises(AssertionError, match=r"reach|should be 0:"):
            check(*arguments)


def test_one_far_draw_suits_a_cauchy_and_a_dozen_do_not():
    draws = chains_from(stats.cauchy(), 1)
    bl.check_posterior(with_wild(draws, [1e6]), stats.cauchy())
    with pytest.raises(AssertionError, match="reach"):
        bl.check_posterior(with_wild(draws, [1e6] * 12), stats.cauchy())


def test_a_draw_may_lie_just_beyond_a_grid_but_not_far_beyond():
    grid = bl.grid_posterior(lambda x: -(x[0] ** 2) / 2, [(-5, 5)])
    draws = chains_from(stats.norm(), 1)
    bl.check_posterior(with_wild(draws, [5.2]), grid)
    with pytest.raises(AssertionError, match="reaches 200"):
        bl.check_posterior(with_wild(draws, [200]), grid)


def test_the_width_of_a_grids_cells_is_not_held_against_the_draws():
    grid = bl.grid_posterior(lambda x: -(x[0] ** 2) / 2, [(-6, 6)], 20)
    bl.check_posterior(chains_from(stats.norm(), 1, 0, (4, 10_000)), grid)
    bl.check_posterior(grid.sample(40_000, seed=1)[None], grid)


def test_a_high_draw_does_not_excuse_a_mean_that_is_too_high():
    with pytest.raises(AssertionError, match="should be 0"):
        bl.check_mean(with_wild(chains_from(stats.t(3, 0.3), 1, 0), [400]), 0)


@pytest.mark.parametrize("exact", [stats.invgamma(1), stats.cauchy(), stats.lognorm(2)])
def test_agreement_in_heavy_tails(exact):
    for seed in range(5):
        first, second = exact.rvs((2, 4, 1000), random_state=seed)
        bl.check_agreement(first, second)
        with pytest.raises(AssertionError, match="should be"):
            bl.check_agreement(first, 2 * second)


@pytest.mark.parametrize("correlation", [0, 0.7])
@pytest.mark.parametrize("chance", [1e-5, 0.001, 0.005, 0.999])
def test_right_draws_of_a_rare_event_pass(chance, correlation):
    exact = stats.bernoulli(chance)
    common = chains_from(stats.bernoulli(0.05 if chance < 0.5 else 0.95), 0, 0)
    for seed in range(10):
        events = chains_from(exact, seed, correlation)
        bl.check_mean(events, chance)
        bl.check_posterior(events, exact)
    for check, *arguments in [
        (bl.check_mean, common, chance),
        (bl.check_posterior, common, exact),
        (bl.check_agreement, events, common),
    ]:
        with pytest.raises(AssertionError, match="should be"):
            check(*arguments)


def test_an_event_that_never_happens_must_be_rare():
    never = np.zeros((4, 1000))
    bl.check_agreement(never, with_wild(never, [1, 1, 1]))
    with pytest.raises(AssertionError, match=r"should be 0\.01"):
        bl.check_mean(never, 0.01)
    for check, target in [(bl.check_mean, 0), (bl.check_agreement, never)]:
        with pytest.raises(AssertionError, match="never moved"):
            check(never, target)


def test_skewed_importance_weights_average_to_one():
    for seed in range(30):
        weights = np.exp(2 * chains_from(stats.norm(), seed, 0) - 2)
        bl.check_mean(weights, 1)
        with pytest.raises(AssertionError):
            bl.check_mean(weights, 0.4)


@pytest.mark.parametrize("count", [0, 3, 20, 90, 100])
def test_surprise_is_the_binomial_likelihood_ratio(count):
    share, points = count / 100, np.array([0.0, 1.0])
    ratio = stats.binom.logpmf(count, 100, [share, 0.1]) @ [1, -1] / 100
    assert surprise_under(points, np.array([0.9, 0.1]), share) == pytest.approx(ratio)
    if 0 < count < 100:
        events = 1.0 * (np.arange(100) < count)
        assert surprise_of_mean(events, 0.1) == pytest.approx(ratio)


def test_one_miscounted_head_is_noticed():
    for seed in range(10):
        with pytest.raises(AssertionError, match="The mean"):
            bl.check_posterior(chains_from(EXACT, seed), stats.beta(9, 12))


def test_recording_only_the_moves_of_a_random_walk_is_noticed():
    rng = np.random.default_rng(0)
    here = rng.normal(size=80_000)
    offer = here + rng.normal(0, 2.4, here.size)
    moves = offer[rng.exponential(size=here.size) > (offer**2 - here**2) / 2]
    with pytest.raises(AssertionError, match="should be"):
        bl.check_posterior(moves[::3], stats.norm())  # about that walk's ESS


def test_a_wild_value_among_rare_events():
    events = with_wild(np.zeros((4, 1000)), [1, 1, 1e6, 1, 1])
    with pytest.raises(AssertionError, match="reaches 1e"):
        bl.check_mean(events, 0.001)
