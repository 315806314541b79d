"""Checks and known wrong answers for the exercises of chapter 24."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from bayeslab.classroom.datasets import load_dataset
from bayeslab.core.types import Array
from bayeslab.exercises.kinds import described, returns
from bayeslab.exercises.normal_regression import NormalRegression

type Pair = tuple[Any, Any]

SQUARES = "The kernel has the square of the amplitude, and the noise is an sd too."
HALF = "The kernel's exponent is divided by twice the squared length."


def _kernel(x: Array, length: float, amplitude: float) -> Array:
    return amplitude**2 * np.exp(-((np.subtract.outer(x, x) / length) ** 2) / 2)


@returns(
    [(-100, 3, 5, 45, 22), (2.5, 0, 1, 2, 3), (40, 12, 8, 10, 0.5)],
    parts=["the mean", "the sd"],
)
def after_one_reading(
    y: float, distance: float, length: float, amplitude: float, noise: float
) -> Pair:
    joint = _kernel(np.array([distance, 0]), length, amplitude) + np.diag([0, noise**2])
    own, shared = np.linalg.inv(joint)[0]
    return -shared / own * y, own**-0.5


@after_one_reading.mistake("The second part is the variance. Take its square root.")
def variance_for_sd(*case: float) -> Pair:
    mean, sd = after_one_reading(*case)
    return mean, sd**2


@after_one_reading.mistake("That sd is for a new reading. The curve has no noise.")
def sd_of_a_reading(*case: float) -> Pair:
    mean, sd = after_one_reading(*case)
    return mean, np.hypot(sd, case[-1])


@after_one_reading.mistake(HALF)
def without_the_half(y: float, distance: float, length: float, *rest: float) -> Pair:
    return after_one_reading(y, distance, length / 2**0.5, *rest)


@returns(
    [
        (np.array([-115.0, 30.0]), np.array([32.0, 45.0]), 22),
        (np.array([0.0, 1.0, 2.0]), np.array([0.25, 0.04, 9.0]), 0.5),
    ],
    rtol=1e-3,
    parts=["the low limit", "the high limit"],
)
def limits(mean: Array, variance: Array, noise: float) -> Pair:
    return stats.norm(mean, np.hypot(variance**0.5, noise)).interval(0.95)


@limits.mistake("These are the limits of the curve. A reading has noise as well.")
def curve_only(mean: Array, variance: Array, noise: float) -> Pair:
    return limits(mean, variance, 0)


@limits.mistake("Add the variances, and not the standard deviations.")
def sds_added(mean: Array, variance: Array, noise: float) -> Pair:
    return limits(mean, (variance**0.5 + noise) ** 2, 0)


@limits.mistake("`noise` is a standard deviation, and `variance` is a variance.")
def noise_not_squared(mean: Array, variance: Array, noise: float) -> Pair:
    return limits(mean, variance + noise, 0)


@limits.mistake("The curve is uncertain too, so keep its variance.")
def noise_only(mean: Array, variance: Array, noise: float) -> Pair:
    return limits(mean, 0 * variance, noise)


def _between(low: float, high: float, tail: float = 0.025) -> Any:
    centre = np.log([low, high]).mean()
    log_sd = (np.log(low) - centre) / stats.norm.ppf(tail)
    return stats.lognorm(log_sd, scale=np.exp(centre))


def _gaps(x: Array) -> Array:
    return np.diff(sorted(set(x)))


@returns(
    [
        (np.array([0.0, 1, 2, 4, 10, 30]),),
        (np.array([1990.0, 1950, 1970, 1970, 1955, 1950, 1950, 2020]),),
    ],
    rtol=1e-3,
)
def length_prior(x: Array) -> Any:
    return _between(float(np.median(_gaps(x))), max(x) - min(x))


@length_prior.mistake("Repeated points make gaps of zero. Use the distinct ones.")
def repeats_kept(x: Array) -> Any:
    return _between(np.median(np.diff(np.sort(x))), np.ptp(x))


@length_prior.mistake("The question asks for the median gap.")
def mean_gap(x: Array) -> Any:
    return _between(_gaps(x).mean(), np.ptp(x))


@length_prior.mistake("The median lies halfway between the two on the log scale.")
def centred_on_the_raw_scale(x: Array) -> Any:
    right = length_prior(x)
    return stats.lognorm(*right.args, scale=np.mean(right.interval(0.95)))


@length_prior.mistake("The two points are each 1.96 sds from the middle of the logs.")
def twice_as_wide(x: Array) -> Any:
    right = length_prior(x)
    return stats.lognorm(2 * right.args[0], scale=right.median())


def _readings() -> list[tuple]:
    crash = load_dataset("mcycle").to_numpy().T
    return [
        (np.array([0.0, 1.0, 3.0]), np.array([2.0, 1.0, -1.5]), 2, 1.5, 0.5),
        described("the crash, length 5, amplitude 45 and noise 22", *crash, 5, 45, 22),
    ]


@returns(_readings)
def log_marginal(
    x: Array, y: Array, length: float, amplitude: float, noise: float
) -> float:
    strengths, axes = np.linalg.eigh(_kernel(x, length, amplitude))
    return stats.norm.logpdf(y @ axes, 0, np.sqrt(strengths + noise**2)).sum()


@log_marginal.mistake(SQUARES)
def amplitude_not_squared(
    x: Array, y: Array, length: float, amplitude: float, noise: float
) -> float:
    return log_marginal(x, y, length, amplitude**0.5, noise)


@log_marginal.mistake(SQUARES)
def sd_on_the_diagonal(
    x: Array, y: Array, length: float, amplitude: float, noise: float
) -> float:
    return log_marginal(x, y, length, amplitude, noise**0.5)


@log_marginal.mistake(HALF)
def half_forgotten(x: Array, y: Array, length: float, *rest: float) -> float:
    return log_marginal(x, y, length / 2**0.5, *rest)


def _one_river() -> list[tuple]:
    # One case only, since each costs the student a fit.
    name = "the years up to 1945, first = 1880 and second = 1920"
    return [described(name, load_dataset("nile")[:75], 1880, 1920)]


def _river(
    nile: pd.DataFrame, first: int, second: int, covariance: Array, noise: bool = False
) -> dict[str, Any]:
    """Summarise an exact GP, as a regression on its covariance's eigenvectors."""
    strengths, axes = np.linalg.eigh(covariance)
    X = (axes * np.sqrt(strengths.clip(0)))[:, -20:]  # the rest are rounding error
    flow, rows = nile["flow"].to_numpy() - 900, dict(zip(nile["year"], X, strict=True))
    exact = NormalRegression(X, flow, np.zeros(20), np.ones(20), 200)
    return {
        "fall": exact.interval(rows[first] - rows[second], noise=False),
        "level": tuple(900 + end for end in exact.interval(X[-1], noise=noise)),
        # Each year's posterior is all but symmetric.
        "curve": 900 + np.mean([exact.interval(row, noise=False) for row in X], axis=1),
    }


def _prior(nile: pd.DataFrame, amplitude: float = 150) -> Array:
    return _kernel(nile["year"].to_numpy(), 15, amplitude)


@returns(_one_river, atol=15)
def nile_summary(nile: pd.DataFrame, first: int, second: int) -> dict[str, Any]:
    return _river(nile, first, second, _prior(nile))


@nile_summary.mistake("The fall is the curve in `first` minus the curve in `second`.")
def rise(nile: pd.DataFrame, first: int, second: int) -> dict[str, Any]:
    return nile_summary(nile, second, first)


@nile_summary.mistake("The level is that of the curve, without a year's noise.")
def level_with_noise(nile: pd.DataFrame, first: int, second: int) -> dict[str, Any]:
    return _river(nile, first, second, _prior(nile), noise=True)


@nile_summary.mistake("The kernel is multiplied by the square of the amplitude.")
def faint_kernel(nile: pd.DataFrame, first: int, second: int) -> dict[str, Any]:
    return _river(nile, first, second, _prior(nile, 150**0.5))


@nile_summary.mistake("The level and the curve are those of 900 + f, and not of f.")
def centre_left_out(nile: pd.DataFrame, first: int, second: int) -> dict[str, Any]:
    right = nile_summary(nile, first, second)
    level = tuple(end - 900 for end in right["level"])
    return right | {"level": level, "curve": right["curve"] - 900}


def _too_narrow(keys: list[str], result: dict[str, Any], *case: Any) -> bool:
    right = nile_summary(*case)
    return all(np.ptp(result[key]) < 0.9 * np.ptp(right[key]) for key in keys)


@nile_summary.mistake(
    "Both your intervals are too narrow. Do they hold 95%? ArviZ's default is 89%.",
    when=partial(_too_narrow, ["fall", "level"]),
)
def default_probability(nile: pd.DataFrame, first: int, second: int) -> dict[str, Any]:
    right = nile_summary(nile, first, second)
    reach = np.array(stats.norm.interval(0.89)) / np.ptp(stats.norm.interval(0.95))
    return right | {
        key: tuple(np.mean(right[key]) + reach * np.ptp(right[key]))
        for key in ["fall", "level"]
    }


@nile_summary.mistake(
    "Your last year's interval is too narrow. Is the boundary too near the data?",
    when=partial(_too_narrow, ["level"]),
)
def near_boundary(nile: pd.DataFrame, first: int, second: int) -> dict[str, Any]:
    # A boundary subtracts each year's covariance with the others' mirror images.
    inwards = 1.1 * np.ptp(nile["year"]) / 2 + nile["year"].mean() - nile["year"]
    mirrored = 150**2 * np.exp(
        -((np.add.outer(*[inwards.to_numpy()] * 2) / 15) ** 2) / 2
    )
    return _river(nile, first, second, _prior(nile) - mirrored)
