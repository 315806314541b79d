import numpy as np
import pytest
from scipy import signal, stats

import bayeslab as bl
from bayeslab.checking.calibration import fractional_rank, judge_ranks


def calibrate_normal(sampler, **options):
    """theta ~ N(0, 1) and y ~ N(theta, 1), so the posterior is N(y / 2, 1 / 2)."""
    return bl.calibrate(
        lambda rng: rng.normal(),
        lambda rng, theta: rng.normal(theta),
        sampler,
        **{"seed": 0, **options},
    )


def chain(rho=0.0, shift=0.0, width=1.0, draws=100):
    def sampler(rng, y):
        noise = rng.normal(size=draws)
        noise[1:] *= np.sqrt(1 - rho**2)
        z = signal.lfilter([1], [1, -rho], noise)
        return y / 2 + (shift + width * z) / np.sqrt(2)

    return sampler


def test_independent_draws_pass_unthinned():
    result = calibrate_normal(chain())
    result.check()
    assert result.thinned_to == 100


@pytest.mark.parametrize("rho", [0.7, -0.7])
def test_a_correct_but_correlated_chain_is_thinned_and_passes(rho):
    result = calibrate_normal(chain(rho), simulations=4000)
    result.check()
    assert result.thinned_to < 50  # even at a lag of 2 the correlation is 0.49


def test_without_thinning_a_correct_chain_would_fail():
    rng = np.random.default_rng(0)
    draws = np.array([chain(0.95)(rng, 0) for _ in range(2000)])
    truth = rng.normal(0, 0.5**0.5, len(draws))
    assert judge_ranks(fractional_rank(rng, truth, draws))[0] < 1e-4


def test_more_simulations_demand_less_correlation():
    calibrate_normal(chain(0.75), simulations=500).check()
    with pytest.raises(ValueError, match="too correlated"):
        calibrate_normal(chain(0.8), simulations=5000)


def test_a_chain_too_slow_to_thin_is_refused():
    with pytest.raises(ValueError, match="too correlated"):
        calibrate_normal(chain(0.97), simulations=50)


@pytest.mark.parametrize(
    ("sampler", "fault"),
    [
        (chain(shift=0.4), "too high"),
        (chain(shift=-0.4), "too low"),
        (chain(width=0.7), "too tightly"),
        (chain(width=1.4), "too widely"),
        (lambda rng, y: np.full(100, y / 2), "too tightly|wrong shape"),
    ],
)
def test_each_fault_is_found_and_named(sampler, fault):
    with pytest.raises(AssertionError, match=fault):
        calibrate_normal(sampler).check()


def test_only_the_log_likelihood_exposes_a_sampler_that_ignores_the_data():
    def prior(rng, y):
        return rng.normal(size=100)

    def log_likelihood(theta, y):
        return -((y - theta) ** 2) / 2

    calibrate_normal(prior).check()
    calibrate_normal(chain(), log_likelihood=log_likelihood).check()
    with pytest.raises(AssertionError, match="ranks of log likelihood"):
        calibrate_normal(prior, log_likelihood=log_likelihood).check()


def test_ties_are_broken_fairly():
    def calibrate_coin(accuracy):
        return bl.calibrate(
            lambda rng: rng.random() < 0.5,
            lambda rng, theta: theta == (rng.random() < 0.8),
            lambda rng, y: y == (rng.random(100) < accuracy),
            simulations=2000,
            seed=1,
        )

    calibrate_coin(0.8).check()
    with pytest.raises(AssertionError):
        calibrate_coin(0.95).check()


def test_p_values_keep_their_level():
    rng = np.random.default_rng(2)
    p_values = np.array([judge_ranks(rng.random(30))[0] for _ in range(1000)])
    assert 0 < (p_values < 0.05).sum() < stats.binom(1000, 0.05).ppf(0.9999)


def test_named_unknowns_from_a_package_sampler():
    def sampler(rng, y):
        conditionals = {
            "a": lambda rng, _: rng.normal(y / 2, 0.5**0.5),
            "b": lambda rng, _: rng.normal(0, 0.2),
        }
        return bl.sample_gibbs(conditionals, {}, draws=50, warmup=0, chains=2, seed=rng)

    result = bl.calibrate(
        lambda rng: {"a": rng.normal(size=2), "b": rng.normal()},
        lambda rng, theta: rng.normal(theta["a"]),
        sampler,
        log_likelihood=lambda theta, y: -((y - theta["a"]) ** 2) / 2,
        simulations=60,
        seed=0,
    )
    assert list(result.ranks) == ["a[0]", "a[1]", "b", "log likelihood"]
    assert [name for name, p in result.p_values.items() if p < 1e-4] == ["b"]


@pytest.mark.parametrize("shape", [(100, 1), (4, 25), (4, 25, 1)])
def test_the_layout_of_the_draws_makes_no_difference(shape):
    flat = calibrate_normal(chain(), simulations=20)
    shaped = calibrate_normal(lambda *a: chain()(*a).reshape(shape), simulations=20)
    assert np.array_equal(flat.ranks["theta"], shaped.ranks["theta"])


@pytest.mark.parametrize(
    ("draws", "options", "message"),
    [
        (np.zeros(99), {}, "at least 100 draws"),
        (np.zeros((100, 2)), {}, "leading axes"),
        ((np.zeros(100), 0.4), {}, "the draws alone"),
        (None, {}, "at least 100 draws"),
        (np.full(100, np.nan), {}, "NaN or infinite"),
        ({"a": 0, "b": 0}, {}, "dict with those names"),
        (np.zeros(100), {"simulations": 5}, "at least 20"),
        (np.zeros(100), {"log_likelihood": lambda *_: np.nan}, "returned NaN"),
    ],
)
def test_bad_input_is_refused(draws, options, message):
    with pytest.raises(ValueError, match=message):
        calibrate_normal(lambda rng, y: draws, **options)


@pytest.mark.parametrize("centre", [0, 50])
def test_a_forgotten_prior_is_found_though_the_ranks_of_theta_are_uniform(centre):
    def run(weight):
        return bl.calibrate(
            lambda rng: rng.normal(centre),
            lambda rng, theta: rng.normal(theta),
            lambda rng, y: rng.normal(centre + weight * (y - centre), weight**0.5, 100),
            seed=0,
        )

    run(0.5).check()
    forgetful = run(1)
    assert judge_ranks(forgetful.ranks["theta"])[0] > 1e-3
    with pytest.raises(AssertionError, match=r"distances are too high.*same prior"):
        forgetful.check()


def test_chapter_8_finds_the_function_that_it_lists():
    assert bl.calibration.fractional_rank is fractional_rank
