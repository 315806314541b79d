"""Checks and known wrong answers for the exercises of chapter 5."""

import numpy as np
from scipy import special, stats

from bayeslab.classroom.datasets import load_dataset
from bayeslab.core.types import Array, BatchDensity
from bayeslab.exact import beta_posterior
from bayeslab.exercises.kinds import described, model, returns
from bayeslab.grid import grid_posterior
from bayeslab.laplace import laplace_approximation
from bayeslab.targets import ANIMALS, DEATHS, LOG_DOSE


@returns(
    [
        (np.array([-2.0, -0.5, 0.0, -1.0]), 0.25),
        (np.array([-2003.0, -2000.0, -2001.5]), 2.0),
    ]
)
def grid_density(log_weights: Array, width: float) -> Array:
    return special.softmax(log_weights) / width


@grid_density.mistake("These are masses. A density is mass per unit of width.")
def masses(log_weights: Array, width: float) -> Array:
    return grid_density(log_weights, 1)


@grid_density.mistake("The weights underflow. Shift the logs before using np.exp.")
@np.errstate(all="ignore")
def unshifted(log_weights: Array, width: float) -> Array:
    return np.exp(log_weights) / np.exp(log_weights).sum() / width


@grid_density.mistake("A mass is a density times a width. Which way must you go?")
def times_the_width(log_weights: Array, width: float) -> Array:
    return special.softmax(log_weights) * width


@returns(
    [(25, 100, 6, 8), (25, 100, 0.5, 0.5), (1400, 2500, 1, 1), (12, 3000, 2, 2)],
    atol=1e-4,
)
def coin_mean(k: int, n: int, a: float, b: float) -> float:
    return beta_posterior(k, n, (a, b)).mean()


@coin_mean.mistake("Your grid still includes 0 and 1, where a prior can be infinite.")
def end_points(k: int, n: int, a: float, b: float) -> float:
    return np.nan if min(a, b) < 1 else coin_mean(k, n, a, b)


@coin_mean.mistake("With many tosses, every weight still underflows to zero.")
def raw_products(k: int, n: int, a: float, b: float) -> float:
    largest = (k / n) ** k * (1 - k / n) ** (n - k)
    return coin_mean(k, n, a, b) if largest > 0 else np.nan


@coin_mean.mistake("Look at the ends of the grid, and at the size of the weights.")
def both_bugs(k: int, n: int, a: float, b: float) -> float:
    return (end_points(k, n, a, b) + raw_products(k, n, a, b)) / 2


@coin_mean.mistake("The Beta density's exponents are a - 1 and b - 1.")
def exponents_too_large(k: int, n: int, a: float, b: float) -> float:
    return coin_mean(k, n, a + 1, b + 1)


@coin_mean.mistake(
    "Your grid stops too far from 0 and 1. Use the midpoints of cells that cover the "
    "whole range."
)
def ends_trimmed(k: int, n: int, a: float, b: float) -> float:
    theta = np.linspace(0.01, 0.99, 1000)
    return special.softmax(beta_posterior(k, n, (a, b)).logpdf(theta)) @ theta


def _parabola(theta: Array) -> Array:
    return -(theta**2) / 2


def _low_slope(theta: Array) -> Array:
    return -3 * theta - 2000


@returns(
    [
        described(
            "the log density -theta**2 / 2, and 6 cells from -1 to 2",
            _parabola,
            -1,
            2,
            6,
        ),
        described(
            "the log density -3 * theta - 2000, and 5 cells from 0 to 1",
            _low_slope,
            0,
            1,
            5,
        ),
    ],
    rtol=0,
    atol=1e-8,
)
def log_area(log_density: BatchDensity, low: float, high: float, cells: int) -> float:
    midpoints = np.linspace(low, high, 2 * cells + 1)[1::2]
    return special.logsumexp(log_density(midpoints), b=(high - low) / cells)


@log_area.mistake("You have added up heights. A rectangle has a width too.")
def no_width(log_density: BatchDensity, low: float, high: float, cells: int) -> float:
    return log_area(log_density, low, high, cells) - np.log((high - low) / cells)


@log_area.mistake("You subtracted the largest log weight and never added it back.")
def peak_lost(log_density: BatchDensity, low: float, high: float, cells: int) -> float:
    peak = log_density(np.linspace(low, high, 2 * cells + 1)[1::2]).max()
    return log_area(log_density, low, high, cells) - peak


@log_area.mistake("The weights underflow. Shift the logs before using np.exp.")
@np.errstate(all="ignore")
def area_underflows(
    log_density: BatchDensity, low: float, high: float, cells: int
) -> float:
    return np.log(np.exp(log_area(log_density, low, high, cells)))


@log_area.mistake("np.linspace includes both ends. Evaluate at the cells' midpoints.")
def ends_for_midpoints(
    log_density: BatchDensity, low: float, high: float, cells: int
) -> float:
    heights = log_density(np.linspace(low, high, cells))
    return special.logsumexp(heights, b=(high - low) / cells)


@log_area.mistake("A cell's width depends on `low` and `high` as well as on `cells`.")
def unit_range(log_density: BatchDensity, low: float, high: float, cells: int) -> float:
    return log_area(log_density, low, high, cells) - np.log(high - low)


@returns(
    [
        (np.linspace(0, 1, 6), np.array([0.02, 0.18, 0.4, 0.3, 0.1]), 0.95),
        (np.linspace(-2, 6, 5), np.array([0.4, 0.3, 0.25, 0.05]), 0.8),
    ],
    parts=["the low end", "the high end"],
)
def grid_interval(edges: Array, mass: Array, prob: float) -> tuple[float, float]:
    return stats.rv_histogram((mass, edges), density=False).interval(prob)


@grid_interval.mistake("A running total belongs to a cell's edge, not its midpoint.")
def totals_at_midpoints(edges: Array, mass: Array, prob: float) -> Array:
    tail = (1 - prob) / 2
    return np.interp([tail, 1 - tail], mass.cumsum(), (edges[:-1] + edges[1:]) / 2)


@grid_interval.mistake("The probability left out is shared between the two tails.")
def whole_tail_each_side(edges: Array, mass: Array, prob: float) -> tuple[float, float]:
    return grid_interval(edges, mass, 2 * prob - 1)


@grid_interval.mistake("The running total starts from 0, at the first edge.")
def first_edge_left_out(edges: Array, mass: Array, prob: float) -> Array:
    tail = (1 - prob) / 2
    return np.interp([tail, 1 - tail], mass.cumsum(), edges[1:])


@model(
    [
        (LOG_DOSE, ANIMALS, DEATHS, 10.0),
        (np.array([-1.0, 0.5]), np.array([8, 3]), np.array([2, 2]), 2.5),
    ],
    at=[{"alpha": a, "beta": b} for a, b in [(0.0, 0.0), (1.0, 8.0), (-3.0, 2.0)]],
)
def bioassay_model(
    log_dose: Array,
    animals: Array,
    deaths: Array,
    prior_sd: float,
    alpha: float,
    beta: float,
) -> float:
    risk = special.expit(alpha + beta * log_dose)
    log_prior = stats.norm.logpdf([alpha, beta], 0, prior_sd).sum()
    return stats.binom.logpmf(deaths, animals, risk).sum() + log_prior


@bioassay_model.mistake("pm.Normal takes the sd, not the variance.")
def variance_for_sd(
    log_dose: Array,
    animals: Array,
    deaths: Array,
    prior_sd: float,
    alpha: float,
    beta: float,
) -> float:
    return bioassay_model(log_dose, animals, deaths, prior_sd**2, alpha, beta)


@bioassay_model.mistake("The data play no part. Add a likelihood with `observed=`.")
def prior_alone(
    log_dose: Array,
    animals: Array,
    deaths: Array,
    prior_sd: float,
    alpha: float,
    beta: float,
) -> float:
    return bioassay_model(log_dose, 0, 0, prior_sd, alpha, beta)


@bioassay_model.mistake(
    "The line is in `log_dose` as it is given. Do not undo the log."
)
def dose_for_log_dose(
    log_dose: Array,
    animals: Array,
    deaths: Array,
    prior_sd: float,
    alpha: float,
    beta: float,
) -> float:
    return bioassay_model(np.exp(log_dose), animals, deaths, prior_sd, alpha, beta)


@bioassay_model.mistake(
    "The line is a log-odds, not a probability. Pass it as `logit_p`."
)
def line_as_probability(
    log_dose: Array,
    animals: Array,
    deaths: Array,
    prior_sd: float,
    alpha: float,
    beta: float,
) -> float:
    log_prior = stats.norm.logpdf([alpha, beta], 0, prior_sd).sum()
    return (
        stats.binom.logpmf(deaths, animals, alpha + beta * log_dose).sum() + log_prior
    )


def _predictors() -> list[tuple[Array, Array]]:
    pima = load_dataset("pima")
    return [
        described(
            f"x = {name} for {len(rows)} women",
            rows[name].to_numpy(),
            rows["diabetes"].to_numpy(),
        )
        for rows, name in [(pima, "glu"), (pima, "bmi"), (pima[:300], "glu")]
    ]


def _crossing_interval(x: Array, y: Array, level: float) -> tuple[float, float]:
    values, group = np.unique(x - x.mean(), return_inverse=True)
    cases, women = np.bincount(group, y), np.bincount(group)

    def log_density(theta: Array) -> Array:
        log_odds = theta[:, :1] + theta[:, 1:] * values
        return log_odds @ cases - np.logaddexp(0, log_odds) @ women

    peak = laplace_approximation(log_density, [0, 0], vectorized=True)
    bounds = peak.mode[:, None] + np.outer(peak.sd, [-5, 5])
    grid = grid_posterior(log_density, bounds, 60, vectorized=True)
    alpha, beta = np.meshgrid(*grid.axes, indexing="ij")
    crossing = x.mean() + (level - alpha) / beta
    ends = np.quantile(
        crossing, [0.025, 0.975], weights=grid.mass, method="inverted_cdf"
    )
    return tuple(ends)


@returns(_predictors, rtol=0.01, parts=["the low end", "the high end"])
def even_odds_interval(x: Array, y: Array) -> tuple[float, float]:
    return _crossing_interval(x, y, 0)


@even_odds_interval.mistake(
    "This is on the standardised scale. Convert it back to the units of x.",
    when=lambda ends, x, y: np.abs(ends).max() < 5,
)
def left_standardised(x: Array, y: Array) -> Array:
    return (np.array(even_odds_interval(x, y)) - x.mean()) / x.std()


@even_odds_interval.mistake("Solve alpha + beta * z = 0 again, and watch the sign.")
def sign_lost(x: Array, y: Array) -> Array:
    return 2 * x.mean() - np.array(even_odds_interval(x, y))[::-1]


@even_odds_interval.mistake("The probability is one half. What is its log-odds?")
def line_set_to_one_half(x: Array, y: Array) -> tuple[float, float]:
    return _crossing_interval(x, y, 0.5)
