"""Checks and known wrong answers for the exercises of chapter 3."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import optimize, stats

from bayeslab.classroom.datasets import load_dataset
from bayeslab.core.types import Array
from bayeslab.exact import beta_posterior
from bayeslab.exercises.kinds import described, model, returns
from bayeslab.intervals import binomial_coverage, credible_interval


@returns(
    [(stats.beta(8, 13),), (stats.beta(2, 10),), (stats.gamma(3, scale=4),)],
    parts=["the mean", "the sd", "the low end", "the high end"],
)
def summarise(posterior: Any) -> tuple[float, ...]:
    return posterior.mean(), posterior.std(), *credible_interval(posterior)


@summarise.mistake("The interval is right, but that is the variance, not the sd.")
def variance_for_sd(posterior: Any) -> tuple[float, ...]:
    return posterior.mean(), posterior.var(), *credible_interval(posterior)


@summarise.mistake("The sd is right. How much probability does your interval hold?")
def ninety_per_cent(posterior: Any) -> tuple[float, ...]:
    return posterior.mean(), posterior.std(), *credible_interval(posterior, 0.9)


@summarise.mistake("Both bugs remain: one in the sd, and one in the interval.")
def both_bugs(posterior: Any) -> tuple[float, ...]:
    return posterior.mean(), posterior.var(), *credible_interval(posterior, 0.9)


@summarise.mistake(
    "The mean plus or minus two sds suits only a normal posterior. Use quantiles."
)
def normal_interval(posterior: Any) -> tuple[float, ...]:
    mean, sd = posterior.mean(), posterior.std()
    return mean, sd, mean - 1.96 * sd, mean + 1.96 * sd


@returns(
    [(stats.beta(2, 10), 9, 1), (stats.beta(8, 13), 2, 2), (stats.gamma(3), 1, 4)],
    rtol=1e-3,
)
def best_estimate(posterior: Any, cost_if_low: float, cost_if_high: float) -> float:
    return posterior.isf(cost_if_high / (cost_if_low + cost_if_high))


@best_estimate.mistake("If falling short costs more, should you aim low or high?")
def costs_swapped(posterior: Any, cost_if_low: float, cost_if_high: float) -> float:
    return best_estimate(posterior, cost_if_high, cost_if_low)


@best_estimate.mistake("This is the probability below the estimate, not the estimate.")
def level_for_quantile(
    posterior: Any, cost_if_low: float, cost_if_high: float
) -> float:
    return cost_if_low / (cost_if_low + cost_if_high)


@best_estimate.mistake("`cdf` turns a value into a probability. You need its inverse.")
def cdf_for_ppf(posterior: Any, cost_if_low: float, cost_if_high: float) -> float:
    return posterior.cdf(cost_if_low / (cost_if_low + cost_if_high))


def _shuffled_quantiles() -> list[tuple]:
    # Evenly spaced quantiles have no noise, so any rounding finds the same window.
    levels = np.random.default_rng(0).permutation(np.arange(0.5, 10_000)) / 10_000
    shapes = [((2, 10), 0.95), ((1, 4), 0.8), ((9, 2), 0.5)]
    return [
        described(
            f"10,000 draws of Beta{shape} and prob = {prob}",
            stats.beta.ppf(levels, *shape),
            prob,
        )
        for shape, prob in shapes
    ]


@returns(_shuffled_quantiles, atol=0.003, parts=["the low end", "the high end"])
def hdi_of_draws(draws: Array, prob: float) -> tuple[float, ...]:
    below = np.linspace(0, 1 - prob, 1001)
    windows = np.quantile(draws, [below, np.minimum(below + prob, 1)])
    return tuple(windows[:, np.ptp(windows, axis=0).argmin()])


@hdi_of_draws.mistake("These are equal-tailed percentiles. A narrower interval exists.")
def equal_tails(draws: Array, prob: float) -> tuple[float, ...]:
    return tuple(np.quantile(draws, [(1 - prob) / 2, (1 + prob) / 2]))


@hdi_of_draws.mistake("Use `prob`: it is not always 0.95.")
def always_95(draws: Array, prob: float) -> tuple[float, ...]:
    return hdi_of_draws(draws, 0.95)


@hdi_of_draws.mistake(
    "Your low end is above your high end. Sort the draws first.",
    when=lambda ends, draws, prob: ends[0] > ends[1],
)
def unsorted(draws: Array, prob: float) -> tuple[float, ...]:
    inside = int(prob * len(draws))
    best = np.argmin(draws[inside:] - draws[:-inside])
    return draws[best], draws[best + inside]


def _wald(n: int, theta: float | None = None, z: float = 1.96) -> Array:
    estimate = np.arange(n + 1) / n
    spread = estimate if theta is None else theta
    margin = z * np.sqrt(spread * (1 - spread) / n)
    return np.column_stack([estimate - margin, estimate + margin])


@returns([(10, 0.38), (20, 0.05), (100, 0.9), (1000, 0.3)])
def wald_coverage(n: int, theta: float) -> float:
    return float(binomial_coverage(_wald(n), theta))


@wald_coverage.mistake("The margin uses k / n: the experimenter does not know theta.")
def true_theta_in_margin(n: int, theta: float) -> float:
    return float(binomial_coverage(_wald(n, theta), theta))


@wald_coverage.mistake("The counts are not equally probable. Weight each one.")
def counts_unweighted(n: int, theta: float) -> float:
    low, high = _wald(n).T
    return np.mean((low <= theta) & (theta <= high))


@wald_coverage.mistake("The margin is 1.96 standard errors, not 2.")
def two_standard_errors(n: int, theta: float) -> float:
    return float(binomial_coverage(_wald(n, z=2), theta))


@model(
    [(11, 16, 9, 37), (0, 5, 7, 8)],
    at=[
        {"theta1": first, "theta0": second}
        for first, second in [(0.1, 0.2), (0.7, 0.3), (0.4, 0.9), (0.95, 0.6)]
    ],
)
def two_groups(
    k1: int, n1: int, k0: int, n0: int, theta1: float, theta0: float
) -> float:
    return beta_posterior(k1, n1).logpdf(theta1) + beta_posterior(k0, n0).logpdf(theta0)


@two_groups.mistake("The groups are swapped: theta1 goes with k1 and n1.")
def groups_swapped(
    k1: int, n1: int, k0: int, n0: int, theta1: float, theta0: float
) -> float:
    return two_groups(k0, n0, k1, n1, theta1, theta0)


@two_groups.mistake("Both likelihoods use theta1. Each group has its own risk.")
def one_risk(k1: int, n1: int, k0: int, n0: int, theta1: float, theta0: float) -> float:
    return two_groups(k1, n1, k0, n0, theta1, theta1)


@two_groups.mistake("Beta(0.5, 0.5) is U-shaped. Which Beta is flat?")
def u_shaped_priors(
    k1: int, n1: int, k0: int, n0: int, theta1: float, theta0: float
) -> float:
    jeffreys = stats.beta.logpdf([theta1, theta0], 0.5, 0.5).sum()
    return two_groups(k1, n1, k0, n0, theta1, theta0) + jeffreys


def _exposures() -> list[tuple]:
    women = load_dataset("pima")
    return [(women, "bmi", 30), (women, "glu", 140), (women[:300], "age", 30)]


def _risks(women: pd.DataFrame, column: str, threshold: float) -> list[Any]:
    exposed = women[column] >= threshold
    outcomes = women["diabetes"][exposed], women["diabetes"][~exposed]
    return [beta_posterior(each.sum(), len(each)) for each in outcomes]


def _ratio_quantiles(risks: list[Any], levels: tuple) -> tuple[float, ...]:
    exposed, rest = risks
    baseline = rest.ppf(np.arange(0.5, 1000) / 1000)

    def excess(ratio: float, level: float) -> float:
        return exposed.cdf(ratio * baseline).mean() - level

    return tuple(optimize.brentq(excess, 0, 100, (level,)) for level in levels)


@returns(_exposures, rtol=0.01, parts=["the low end", "the high end"])
def risk_ratio_interval(
    women: pd.DataFrame, column: str, threshold: float
) -> tuple[float, ...]:
    return _ratio_quantiles(_risks(women, column, threshold), (0.025, 0.975))


@risk_ratio_interval.mistake("Do not divide the ends of two intervals: divide draws.")
def extremes_divided(
    women: pd.DataFrame, column: str, threshold: float
) -> tuple[float, ...]:
    exposed, rest = map(credible_interval, _risks(women, column, threshold))
    return exposed[0] / rest[1], exposed[1] / rest[0]


@risk_ratio_interval.mistake("Both risks are uncertain. Do not fix either at its mean.")
def baseline_fixed(
    women: pd.DataFrame, column: str, threshold: float
) -> tuple[float, ...]:
    exposed, rest = _risks(women, column, threshold)
    return tuple(np.array(credible_interval(exposed)) / rest.mean())


@risk_ratio_interval.mistake("The ratio is upside down: the exposed go on top.")
def upside_down(
    women: pd.DataFrame, column: str, threshold: float
) -> tuple[float, ...]:
    low, high = risk_ratio_interval(women, column, threshold)
    return 1 / high, 1 / low


@risk_ratio_interval.mistake(
    "A woman whose measurement equals the threshold is exposed."
)
def strictly_above(
    women: pd.DataFrame, column: str, threshold: float
) -> tuple[float, ...]:
    return risk_ratio_interval(women, column, threshold + 1e-9)


@risk_ratio_interval.mistake("This interval holds 90%. How much belongs in each tail?")
def ninety_per_cent_ratio(
    women: pd.DataFrame, column: str, threshold: float
) -> tuple[float, ...]:
    return _ratio_quantiles(_risks(women, column, threshold), (0.05, 0.95))
