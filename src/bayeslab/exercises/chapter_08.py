"""Checks and known wrong answers for the exercises of chapter 8."""

from collections.abc import Callable

import numpy as np
from scipy import signal, stats

from bayeslab.core.diagnostics import effective_size
from bayeslab.core.types import Array
from bayeslab.exercises.exercise import Function, described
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


@draws_needed.mistake("The ESS that you need grows with the square of sd / target.")
def ratio_not_squared(draws: int, ess: float, sd: float, target: float) -> float:
    return draws / ess * sd / target


@draws_needed.mistake("A lower ESS should call for more draws, not fewer.")
def cost_inverted(draws: int, ess: float, sd: float, target: float) -> float:
    return ess / draws * (sd / target) ** 2


@draws_needed.mistake("Return the whole length of the run, not the extra draws.")
def extra_draws(draws: int, ess: float, sd: float, target: float) -> float:
    return draws_needed(draws, ess, sd, target) - draws


@returns([(1000, 0.5, 1), (4000, 0.9, 10), (600, 0.2, 3)])
def thinned_ess(draws: int, rho: float, k: int) -> float:
    return draws / k / (1 + 2 * np.sum(rho ** (k * np.arange(1, 500))))


@thinned_ess.mistake("Thinning also leaves fewer draws.")
def none_discarded(draws: int, rho: float, k: int) -> float:
    return k * thinned_ess(draws, rho, k)


@thinned_ess.mistake("Neighbours in the thinned chain are less alike than before.")
def same_correlation(draws: int, rho: float, k: int) -> float:
    return thinned_ess(draws, rho, 1) / k


@thinned_ess.mistake("Each autocorrelation counts twice in tau.")
def counted_once(draws: int, rho: float, k: int) -> float:
    return draws / k * (1 - rho**k)


@thinned_ess.mistake("The ESS is the number of draws divided by tau, not times it.")
def times_tau(draws: int, rho: float, k: int) -> float:
    return (draws / k) ** 2 / thinned_ess(draws, rho, k)


SHARED = "some of your chains use the same random numbers."
UNSEEDED = "two calls give different chains. The same seed should repeat them."


@custom
def four_chains(answer: Function) -> None:
    def chains(seed: int) -> Array:
        return np.asarray(answer(lambda rng: rng.random(50), seed))

    for seed in (1, 0):
        first = chains(seed)
        require(
            first.shape == (4, 50),
            f"With chains of 50 draws, your result has shape {first.shape}. It needs "
            "one row for each of the four chains.",
        )
        require(len(np.unique(first)) == first.size, f"With seed = {seed}, {SHARED}")
        require(np.array_equal(first, chains(seed)), f"With seed = {seed}, {UNSEEDED}")
    require(
        not np.array_equal(chains(1), chains(20)),
        "Seeds 1 and 20 give the same chains. A new seed should give new ones.",
    )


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


FROZEN = "You approve of chains that never left 0.3. What is their R-hat?"
APART = "One chain is wider than the others."
SHORT = "They hold too few effective draws."


@custom
def is_healthy(answer: Function) -> None:
    def figures(chains: Array) -> str:
        rhat, ess = _rhat_and_ess(chains)
        return f"chains with an R-hat of {rhat:.3f} and a bulk ESS of {ess:,.0f}."

    # Eight copies of one half-chain agree perfectly, so only the ESS can object.
    good, fair, short = (
        _chains(0.3, 2000),
        np.tile(_chains(0, 110, 1), (4, 2)),
        np.tile(_chains(0, 60, 1), (4, 2)),
    )
    for chains in (good, fair):
        require(answer(chains.copy()), f"You reject {figures(chains)}")
    with np.errstate(all="ignore"):
        require(not answer(np.full((4, 1000), 0.3)), FROZEN)
    for chains, fault in [(good * [[1], [1], [1], [1.45]], APART), (short, SHORT)]:
        require(not answer(chains.copy()), f"You approve of {figures(chains)} {fault}")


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


@returns(
    lambda: [
        described("slow standard normal chains and cut = 1.8", _chains(0.9, 3000), 1.8),
        described("chains centred on 5 and cut = 4.5", 5 + _chains(0.6, 1000), 4.5),
    ],
    rtol=0.05,
    parts=["the estimate", "its MCSE"],
)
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


@probability_above.mistake("Use the sd of the zeros and ones, not that of theta.")
def sd_of_theta(chains: Array, cut: float) -> tuple[float, float]:
    above = 1.0 * (chains > cut)
    return above.mean(), chains.std() / np.sqrt(effective_size(above))


@probability_above.mistake("This is the probability below the cut.")
def below(chains: Array, cut: float) -> tuple[float, float]:
    return probability_above(-chains, -cut)


@model([(4.0, 0.5), (1.0, 2.0)], at=[{"theta": t} for t in (-2.0, -0.3, 1.0, 2.5)])
def meter_model(reading: float, noise: float, theta: float) -> float:
    return stats.norm.logpdf(theta, 0.5) + stats.norm.logpdf(reading, theta**2, noise)


@meter_model.mistake("PyMC's `sigma` is the standard deviation, not the variance.")
def variance_for_sd(reading: float, noise: float, theta: float) -> float:
    return meter_model(reading, noise**2, theta)


@meter_model.mistake("The meter reads the square of theta.")
def not_squared(reading: float, noise: float, theta: float) -> float:
    return stats.norm.logpdf(theta, 0.5) + stats.norm.logpdf(reading, theta, noise)


@meter_model.mistake("The prior is not centred on zero.")
def standard_prior(reading: float, noise: float, theta: float) -> float:
    return meter_model(reading, noise, theta) - theta / 2


NOT_UNIFORM = (
    "Draw a new bias from the prior for each simulation, and toss the coin ten times "
    "with that bias."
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
    counts = np.bincount(ranks, minlength=10)
    require(
        stats.chisquare(counts).pvalue > 1e-6,
        f"With a correct sampler and 3,000 simulations, ranks 0 to 9 occur "
        f"{counts.tolist()} times, which is not uniform.\nHint: {NOT_UNIFORM}",
    )
    lowest = ranks_with(lambda rng, k: np.zeros(9)).min()
    require(
        lowest == 9,
        f"With a sampler whose nine draws are all 0, you give a rank of {lowest}.\n"
        f"Hint: {REVERSED}",
    )


def _ranks(rng: np.random.Generator, sampler: Sampler, biases: Array) -> Array:
    heads = rng.binomial(10, biases)
    return (np.array([sampler(rng, k) for k in heads]) < biases[:, None]).sum(axis=1)


@coin_ranks.mistake(NOT_UNIFORM)
def fixed_bias(rng: np.random.Generator, sampler: Sampler, simulations: int) -> Array:
    return _ranks(rng, sampler, np.full(simulations, 4 / 11))


@coin_ranks.mistake(REVERSED)
def draws_above(rng: np.random.Generator, sampler: Sampler, simulations: int) -> Array:
    return 9 - _ranks(rng, sampler, rng.beta(4, 7, simulations))
