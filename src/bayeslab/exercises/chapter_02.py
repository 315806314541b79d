"""Checks and known wrong answers for the exercises of chapter 2."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

from bayeslab.classroom.datasets import load_dataset
from bayeslab.exact import beta_posterior
from bayeslab.exercises.exercise import Function
from bayeslab.exercises.kinds import custom, draws, model, require, returns


@returns(
    [
        (np.array([1, 1, 0, 1]), 1, 1),
        (np.array([0, 0, 0]), 4, 7),
        (np.array([1, 0, 1, 1, 1, 1]), 0.5, 2.5),
    ]
)
def next_head(tosses: NDArray[np.int64], a: float, b: float) -> float:
    return beta_posterior(int(tosses.sum()), len(tosses), (a, b)).mean()


@next_head.mistake("This is the observed proportion, which ignores the prior.")
def observed_proportion(tosses: NDArray[np.int64], a: float, b: float) -> float:
    return tosses.mean()


@next_head.mistake("Add the number of tails to b, not the number of tosses.")
def tosses_for_tails(tosses: NDArray[np.int64], a: float, b: float) -> float:
    return stats.beta(a + tosses.sum(), b + len(tosses)).mean()


@next_head.mistake(
    "This is the posterior's mode. A prediction averages over the posterior."
)
def mode_for_mean(tosses: NDArray[np.int64], a: float, b: float) -> float:
    return (a + tosses.sum() - 1) / (a + b + len(tosses) - 2)


@next_head.mistake("This assumes a flat prior. Use `a` and `b`.")
def flat_prior(tosses: NDArray[np.int64], a: float, b: float) -> float:
    return next_head(tosses, 1, 1)


@returns([(8, 13), (1, 1), (0.5, 40)])
def beta_sd(a: float, b: float) -> float:
    return stats.beta(a, b).std()


@beta_sd.mistake("This is the variance; the question asks for the sd.")
def variance(a: float, b: float) -> float:
    return beta_sd(a, b) ** 2


@beta_sd.mistake(
    "Nearly. Check what divides m (1 - m), by expanding the gamma functions again."
)
def weight_one_short(a: float, b: float) -> float:
    return np.sqrt(a * b / (a + b) ** 3)


@beta_sd.mistake("Subtract the square of the mean before you take the root.")
def mean_not_subtracted(a: float, b: float) -> float:
    return np.sqrt(stats.beta(a, b).moment(2))


NOT_NESTED = "A later count must include the same tosses as an earlier one."
NOT_CUMULATIVE = "Count all the heads so far, not just those since the last stage."
RECOUNTED = "Each stage should add only the tosses since the stage before."
ONE_TOO_MANY = "Stage n covers n tosses, not n + 1. Check your indices."


@custom
def heads_so_far(answer: Function) -> None:
    rng = np.random.default_rng(0)
    for bias, stages in [(0.7, [0, 5, 6, 30]), (0.2, [10, 11, 50])]:
        tried = f"With bias = {bias} and stages = {stages},"
        runs = np.array([answer(rng, bias, list(stages)) for _ in range(1000)])
        require(
            runs.shape == (1000, len(stages)),
            f"{tried} your result should be {len(stages)} counts, one for each stage.",
        )
        seen, new = np.array(stages), np.diff(stages, prepend=0)
        slips = {NOT_CUMULATIVE: new, RECOUNTED: seen.cumsum(), ONE_TOO_MANY: seen + 1}
        hints = [hint for hint, n in slips.items() if _is_binomial(runs, n, bias)]
        require(
            _is_binomial(runs, seen, bias),
            f"{tried} your counts over 1,000 calls have means {runs.mean(0).round(1)} "
            f"and sds {runs.std(0).round(1)}, which such a coin would not give."
            + "".join(f"\nHint: {hint}" for hint in hints),
        )
        gains = np.diff(runs, prepend=0)
        possible = ((gains >= 0) & (gains <= new)).all(axis=1)
        require(
            possible.all(),
            f"{tried} one call gave {runs[possible.argmin()].tolist()}, which no one "
            f"sequence of tosses can give.\nHint: {NOT_NESTED}",
        )


def _is_binomial(
    runs: NDArray[np.int64], tosses: NDArray[np.int64], bias: float
) -> bool:
    exact = stats.binom(tosses, bias)
    centred = abs(runs.mean(0) - exact.mean()) <= 5 * exact.std() / len(runs) ** 0.5
    return centred.all() and np.allclose(runs.std(0), exact.std(), rtol=0.2)


@heads_so_far.mistake(NOT_NESTED)
def fresh_tosses(
    rng: np.random.Generator, bias: float, stages: list[int]
) -> NDArray[np.int64]:
    return rng.binomial(stages, bias)


@heads_so_far.mistake(NOT_CUMULATIVE)
def new_heads_only(
    rng: np.random.Generator, bias: float, stages: list[int]
) -> NDArray[np.int64]:
    return rng.binomial(np.diff(stages, prepend=0), bias)


@heads_so_far.mistake(RECOUNTED)
def whole_stages_added(
    rng: np.random.Generator, bias: float, stages: list[int]
) -> NDArray[np.int64]:
    return rng.binomial(stages, bias).cumsum()


@heads_so_far.mistake(ONE_TOO_MANY)
def indexed_from_zero(
    rng: np.random.Generator, bias: float, stages: list[int]
) -> NDArray[np.int64]:
    return np.cumsum(rng.random(max(stages) + 1) < bias)[stages]


@draws([(8, 13, 30, 8000), (2, 1.5, 12, 8000)])
def simulate_heads(a: float, b: float, m: int, size: int) -> Any:
    return stats.betabinom(m, a, b)


WRONG_NUMBER = "Make `size` draws, in an array with one axis."


@simulate_heads.then
def _makes_size_draws(answer: Function) -> None:
    for size in (7, 1234):
        heads = np.asarray(answer(np.random.default_rng(0), 8, 13, 30, size))
        require(
            heads.shape == (size,),
            f"With size = {size}, your result has shape {heads.shape}."
            f"\nHint: {WRONG_NUMBER}",
        )


@simulate_heads.mistake("You plugged in the mean bias. Draw the bias as well.")
def plug_in(
    rng: np.random.Generator, a: float, b: float, m: int, size: int
) -> NDArray[np.int64]:
    return rng.binomial(m, a / (a + b), size)


@simulate_heads.mistake("These are expected counts. Toss each coin, with rng.binomial.")
def never_tossed(
    rng: np.random.Generator, a: float, b: float, m: int, size: int
) -> NDArray[np.int64]:
    return np.round(m * rng.beta(a, b, size)).astype(int)


def _only_binomial_spread(
    heads: NDArray[np.int64], a: float, b: float, m: int, size: int
) -> bool:
    binomial = np.mean(heads) * (1 - np.mean(heads) / m)
    return bool(0.9 * binomial < np.var(heads) < 1.1 * binomial)


@simulate_heads.mistake(
    "All your draws share one bias. Each needs its own.", when=_only_binomial_spread
)
def one_bias(
    rng: np.random.Generator, a: float, b: float, m: int, size: int
) -> NDArray[np.int64]:
    return rng.binomial(m, rng.beta(a, b), size)


@simulate_heads.mistake(
    WRONG_NUMBER, when=lambda heads, a, b, m, size: np.shape(heads) != (size,)
)
def size_ignored(
    rng: np.random.Generator, a: float, b: float, m: int, size: int
) -> NDArray[np.int64]:
    return rng.binomial(m, rng.beta(a, b, 5000))


@model(
    [(np.array([3, 5, 2, 4]), 2, 0.5), (np.array([0, 11]), 3, 4)],
    at=[{"theta": value} for value in (0.1, 1.0, 3.5, 20.0)],
)
def count_model(
    counts: NDArray[np.int64], shape: float, rate: float, theta: float
) -> float:
    return stats.gamma.logpdf(
        theta, shape + counts.sum(), scale=1 / (rate + len(counts))
    )


@count_model.mistake("PyMC's `beta` is the rate. It is SciPy that takes 1 / rate.")
def scale_for_rate(
    counts: NDArray[np.int64], shape: float, rate: float, theta: float
) -> float:
    return count_model(counts, shape, 1 / rate, theta)


@count_model.mistake("The data play no part. Add a likelihood with `observed=`.")
def prior_alone(
    counts: NDArray[np.int64], shape: float, rate: float, theta: float
) -> float:
    return count_model(counts[:0], shape, rate, theta)


@count_model.mistake(
    "The total is not one count with mean theta. Observe the whole array."
)
def total_as_one_count(
    counts: NDArray[np.int64], shape: float, rate: float, theta: float
) -> float:
    return count_model(counts.sum(keepdims=True), shape, rate, theta)


@count_model.mistake(
    "`mu` and `sigma` are a Gamma's mean and sd, not its shape and rate."
)
def mean_and_sd(
    counts: NDArray[np.int64], shape: float, rate: float, theta: float
) -> float:
    return count_model(counts, (shape / rate) ** 2, shape / rate**2, theta)


def _signs() -> list[tuple]:
    patients = load_dataset("nodal")
    return [(patients, "aged"), (patients, "grade"), (patients[10:30], "stage")]


def _groups(patients: pd.DataFrame, sign: str) -> list[Any]:
    outcomes = [patients["r"][patients[sign] == value] for value in (1, 0)]
    return [beta_posterior(each.sum(), len(each)) for each in outcomes]


@returns(_signs, atol=0.01)
def probability_higher(patients: pd.DataFrame, sign: str) -> float:
    present, absent = _groups(patients, sign)
    return present.expect(absent.cdf)


@probability_higher.mistake("This is the probability that the risk is lower.")
def groups_swapped(patients: pd.DataFrame, sign: str) -> float:
    return 1 - probability_higher(patients, sign)


@probability_higher.mistake("Both risks are uncertain. Do not fix either at its mean.")
def one_risk_fixed(patients: pd.DataFrame, sign: str) -> float:
    present, absent = _groups(patients, sign)
    return present.sf(absent.mean())


@probability_higher.mistake(
    "A Beta's second parameter counts the men without spread, not all the men."
)
def all_men_as_failures(patients: pd.DataFrame, sign: str) -> float:
    present, absent = (
        stats.beta(each.args[0], sum(each.args) - 1) for each in _groups(patients, sign)
    )
    return present.expect(absent.cdf)


@probability_higher.mistake(
    "Compare with the men who lack the sign, not with all the men."
)
def against_everyone(patients: pd.DataFrame, sign: str) -> float:
    everyone = beta_posterior(patients["r"].sum(), len(patients))
    return _groups(patients, sign)[0].expect(everyone.cdf)
