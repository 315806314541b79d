"""Chapter 3's intervals and coverage, against figures found independently."""

from itertools import pairwise

import numpy as np
import pytest
from pytest import approx
from scipy import integrate, stats

import bayeslab as bl

COIN = bl.beta_posterior(4, 10, prior=(4, 7))
CREDIBLE = [bl.credible_interval(bl.beta_posterior(k, 10, (4, 7))) for k in range(11)]


def test_the_variance_is_not_the_sd():
    summaries = COIN.mean(), COIN.var(), COIN.std()
    assert summaries == approx((0.380952, 0.010719, 0.103535), abs=5e-7)


def test_equal_tailed_is_the_default():
    assert bl.credible_interval(COIN) == approx((0.19119, 0.59219), abs=5e-6)


def test_highest_density_ends_are_not_the_usual_percentiles():
    ends = bl.credible_interval(COIN, kind="hdi")
    assert ends == approx((0.18407, 0.58390), abs=5e-6)
    assert COIN.cdf(ends[0]) < 0.021


@pytest.mark.parametrize("prob", [0.01, 0.5, 0.95, 0.999])
@pytest.mark.parametrize(
    "distribution",
    [
        stats.beta(2, 10),
        stats.beta(178_079, 172_680),
        stats.gamma(3, scale=1e-9),
        stats.lognorm(1, scale=1e9),
        stats.cauchy(5),
    ],
    ids=["skewed", "narrow", "tiny", "huge", "heavy tails"],
)
def test_highest_density_ends_are_equally_high(distribution, prob):
    low, high = bl.credible_interval(distribution, prob, "hdi")
    assert distribution.cdf(high) - distribution.cdf(low) == approx(prob)
    assert distribution.pdf(low) / distribution.pdf(high) == approx(1, rel=1e-3)


def test_a_peak_at_the_lower_edge():
    waiting = stats.expon(scale=100)
    low, high = bl.credible_interval(waiting, 0.94, "hdi")
    assert low == 0
    assert high == approx(281.34, abs=5e-3)
    low, high = bl.credible_interval(waiting, 0.94)
    assert (round(low, 3), round(high, 2)) == (3.046, 350.66)


@pytest.mark.parametrize("prob", [0.1, 0.3, 0.89, 0.95])
def test_a_peak_at_the_upper_edge(prob):
    low, high = bl.credible_interval(bl.beta_posterior(10, 10), prob, "hdi")
    assert high == 1
    assert low == approx((1 - prob) ** (1 / 11))


def test_an_infinite_peak_at_an_edge():
    assert bl.credible_interval(stats.beta(0.5, 10.5), kind="hdi")[0] == 0


def test_a_flat_density_has_an_interval_of_the_right_length():
    assert np.ptp(bl.credible_interval(stats.beta(1, 1), kind="hdi")) == approx(0.95)


@pytest.mark.parametrize(
    "distribution", [stats.beta(0.5, 0.5), stats.beta(0.3, 0.8), stats.dgamma(5)]
)
def test_a_region_in_two_pieces_is_refused(distribution):
    with pytest.raises(ValueError, match="not one interval"):
        bl.credible_interval(distribution, kind="hdi")
    assert bl.credible_interval(distribution) == approx(distribution.interval(0.95))


def test_placenta_previa():
    interval = bl.credible_interval(bl.beta_posterior(437, 980))
    assert interval == approx((0.415, 0.477), abs=5e-4)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((COIN, 95), "such as 0.95"),
        ((COIN, 1), "between 0 and 1"),
        ((COIN, "95%"), "between 0 and 1"),
        ((COIN, np.nan), "between 0 and 1"),
        ((COIN, 0.95, "hpd"), '"eti" or "hdi"'),
        ((np.linspace(0, 1, 100),), "For draws"),
        ((stats.beta,), "frozen"),
        ((stats.beta([1, 2], 3),), "one frozen"),
        ((stats.beta(-1, 3),), "invalid parameters"),
        ((stats.binom(10, 0.4), 0.95, "hdi"), "discrete"),
    ],
)
def test_credible_interval_refuses(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        bl.credible_interval(*arguments)


def test_coverage_depends_on_the_truth():
    assert bl.binomial_coverage(CREDIBLE, 0.38) == approx(0.99, abs=5e-3)
    assert bl.binomial_coverage(CREDIBLE, 0.9) == 0


def test_coverage_averaged_over_the_prior_is_exact():
    def weighted(theta):
        return bl.binomial_coverage(CREDIBLE, theta) * stats.beta.pdf(theta, 4, 7)

    # Between jumps the integrand is a polynomial of degree 19.
    pieces = pairwise(np.sort(CREDIBLE, axis=None))
    average = sum(integrate.fixed_quad(weighted, *ends, n=10)[0] for ends in pieces)
    assert average == approx(0.95, abs=1e-12)


def test_a_confidence_interval_covers_everywhere():
    intervals = [stats.binomtest(k, 10).proportion_ci() for k in range(11)]
    coverage = bl.binomial_coverage(intervals, np.linspace(0, 1, 501))
    assert coverage.shape == (501,)
    assert 0.95 <= coverage.min() < 0.97


@pytest.mark.parametrize(
    ("intervals", "theta", "cause"),
    [
        ((0.2, 0.6), 0.5, "for each number"),
        ([(0.2, 0.6)], 0.5, "for each number"),
        (np.transpose(CREDIBLE), 0.5, "for each number"),
        (np.fliplr(CREDIBLE), 0.5, "low <= high"),
        (CREDIBLE, 38, "between 0 and 1"),
        (CREDIBLE, [0.5, np.nan], "between 0 and 1"),
    ],
)
def test_coverage_refuses(intervals, theta, cause):
    with pytest.raises(ValueError, match=cause):
        bl.binomial_coverage(intervals, theta)
