"""Checks and known wrong answers for the exercises of chapter 8."""

from collections.abc import Callable

import numpy as np
from scipy import signal, stats

from bayeslab.core.diagnostics import effective_size
from bayeslab.core.types import Array
from bayeslab.exercises.exercise import Function
from bayeslab.exercises.kinds import custom, model, require, returns

type RunOne = Callable[[np.random.Generator], Array]
type Sampler = Callable[[np.random.Generator, int], Array]


@returns([(4000, 500, 0.02, 0.0001), (8000, 6400, 3.0, 0.05)])
def draws_needed(draws: int, ess: float, sd: float, target: float) -> float:
    present_error = sd / np.sqrt(ess)
    return draws * (present_error / target) ** 2


@draws_needed.mistake("This is the ESS that you need. Each one costs several draws.")
def effective_draws(draws: int, ess: float, sd: float, target: float) -> float:
    return (sd / target) ** 2


@draws_needed.mistake("The MCSE falls with the square root of the number of draws.")
def no_square(draws: int, ess: float, sd: float, target: float) -> float:
    return draws * sd / np.sqrt(ess) / target


@returns([(1000, 0.5, 1), (4000, 0.9, 10), (600, 0.2, 3)])
def thinned_ess(draws: int, rho: float, k: int) -> float:
    return draws / k / (1 + 2 * np.sum(rho ** (k * np.arange(1, 500))))


@thinned_ess.mistake("Thinning also leaves fewer draws.")
def none_discarded(draws: int, rho: float, k: int) -> float:
    return k * thinned_ess(draws, rho, k)


@thinned_ess.mistake("Neighbours in the thinned chain are less alike than before.")
def same_correlation(draws: int, rho: float, k: int) -> float:
    return thinned_ess(draws, rho, 1) / k


SHARED = "Some of your chains use the same random numbers."
UNSEEDED = "The same seed should give the same chains."


@custom
def four_chains(answer: Function) -> None:
    first, again, other = (
        np.asarray(answer(lambda rng: rng.random(50), seed)) for seed in (1, 1, 20)
    )
    require(first.shape == (4, 50), "Return an array with one row for each chain.")
    require(len(np.unique(first)) == first.size, SHARED)
    require(np.array_equal(first, again), UNSEEDED)
    require(not np.array_equal(first, other), "A new seed should give new chains.")


@four_chains.mistake(SHARED)
def one_seed_each(run_one: RunOne, seed: int) -> Array:
    return np.array([run_one(np.random.default_rng(seed)) for _ in range(4)])


@four_chains.mistake(UNSEEDED)
def no_seed(run_one: RunOne, seed: int) -> Array:
    return np.array([run_one(np.random.default_rng()) for _ in range(4)])


def _chains(rho: float, length: int, chains: int = 4) -> Array:
    """Standard normal chains whose autocorrelation at lag t is rho**t."""
    noise = np.random.default_rng(8).normal(size=(chains, length))
    noise[:, 1:] *= np.sqrt(1 - rho**2)
    return signal.lfilter([1], [1, -rho], noise)


FROZEN = "You approve of chains that never moved. What is their R-hat?"
APART = "You approve of chains that disagree: one is far wider than the others."
SHORT = "You approve of chains with too few effective draws."


@custom
def is_healthy(answer: Function) -> None:
    good = _chains(0.3, 2000)
    require(answer(good.copy()), "You reject healthy chains.")
    with np.errstate(all="ignore"):
        require(not answer(np.full((4, 1000), 0.3)), FROZEN)
    require(not answer(good * [[1], [1], [1], [3]]), APART)
    # Eight copies of one half-chain agree perfectly, so only the ESS can object.
    require(not answer(np.tile(_chains(0.9, 200, 1), (4, 2))), SHORT)


def _rhat_and_ess(chains: Array) -> tuple[float, float]:
    from arviz_stats.base import array_stats

    return array_stats.rhat(chains), array_stats.ess(chains)


@is_healthy.mistake(FROZEN)
def nan_slips_through(chains: Array) -> bool:
    rhat, ess = _rhat_and_ess(chains)
    return not (rhat >= 1.01 or ess <= 400)


@is_healthy.mistake(APART)
def no_rhat(chains: Array) -> bool:
    return np.ptp(chains) > 0 and _rhat_and_ess(chains)[1] > 400


@is_healthy.mistake(SHORT)
def no_ess(chains: Array) -> bool:
    return _rhat_and_ess(chains)[0] < 1.01


@returns(lambda: [(_chains(0.9, 3000), 1.8), (5 + _chains(0.6, 1000), 4.5)], rtol=0.05)
def probability_above(chains: Array, cut: float) -> tuple[float, float]:
    return _with_error(chains > cut, effective_size(1.0 * (chains > cut)))


def _with_error(above: Array, size: float) -> tuple[float, float]:
    share = above.mean()
    return share, np.sqrt(share * (1 - share) / size)


@probability_above.mistake("This error treats the draws as independent.")
def as_if_independent(chains: Array, cut: float) -> tuple[float, float]:
    return _with_error(chains > cut, chains.size)


@probability_above.mistake("Use the ESS of the zeros and ones, not that of theta.")
def ess_of_theta(chains: Array, cut: float) -> tuple[float, float]:
    return _with_error(chains > cut, effective_size(chains))


@model([(4.0, 0.5), (1.0, 2.0)], at=[{"theta": t} for t in (-2.0, -0.3, 1.0, 2.5)])
def meter_model(reading: float, noise: float, theta: float) -> float:
    return stats.norm.logpdf(theta, 0.5) + stats.norm.logpdf(reading, theta**2, noise)


@meter_model.mistake("PyMC's `sigma` is the standard deviation, not the variance.")
def variance_for_sd(reading: float, noise: float, theta: float) -> float:
    return meter_model(reading, noise**2, theta)


@meter_model.mistake("The meter reads the square of theta.")
def not_squared(reading: float, noise: float, theta: float) -> float:
    return stats.norm.logpdf(theta, 0.5) + stats.norm.logpdf(reading, theta, noise)


NOT_UNIFORM = (
    "A correct sampler fails your test. Draw a new bias from the prior for each "
    "simulation, and toss the coin ten times with that bias."
)
REVERSED = "Count the sampler's draws that lie below the true bias."


@custom
def coin_ranks(answer: Function) -> None:
    def ranks_with(sampler: Sampler) -> Array:
        ranks = np.asarray(answer(np.random.default_rng(0), sampler, 3000))
        require(
            ranks.shape == (3000,) and np.isin(ranks, range(10)).all(),
            "Return one whole number from 0 to 9 for each simulation.",
        )
        return ranks.astype(int)

    ranks = ranks_with(lambda rng, k: rng.beta(4 + k, 17 - k, size=9))
    uniformity = stats.chisquare(np.bincount(ranks, minlength=10))
    require(uniformity.pvalue > 1e-6, NOT_UNIFORM)
    require((ranks_with(lambda rng, k: np.zeros(9)) == 9).all(), REVERSED)


def _ranks(rng: np.random.Generator, sampler: Sampler, biases: Array) -> Array:
    heads = rng.binomial(10, biases)
    return (np.array([sampler(rng, k) for k in heads]) < biases[:, None]).sum(axis=1)


@coin_ranks.mistake(NOT_UNIFORM)
def fixed_bias(rng: np.random.Generator, sampler: Sampler, simulations: int) -> Array:
    return _ranks(rng, sampler, np.full(simulations, 4 / 11))


@coin_ranks.mistake(REVERSED)
def draws_above(rng: np.random.Generator, sampler: Sampler, simulations: int) -> Array:
    return 9 - _ranks(rng, sampler, rng.beta(4, 7, simulations))
