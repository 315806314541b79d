"""Checks and known wrong answers for the exercises of chapter 16."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import integrate, special, stats

from bayeslab.classroom.datasets import load_dataset
from bayeslab.core.types import Array
from bayeslab.exercises.kinds import custom, model, require, returns
from bayeslab.grid import grid_posterior


def _pointwise_scores() -> list[tuple[Array, Array]]:
    rng = np.random.default_rng(16)
    shared = [-rng.exponential(size=rows) for rows in (200, 900)]
    return [(each, each * rng.uniform(0.9, 1.3, len(each))) for each in shared]


@returns(_pointwise_scores, rtol=0.01, parts=["the difference", "its standard error"])
def elpd_difference(first: Array, second: Array) -> tuple[float, float]:
    return first.sum() - second.sum(), len(first) * stats.sem(first - second)


@elpd_difference.mistake("The two scores are not independent: pair them row by row.")
def unpaired(first: Array, second: Array) -> tuple[float, float]:
    return (first - second).sum(), np.sqrt(len(first) * (first.var() + second.var()))


@elpd_difference.mistake("That is the standard error of a mean, and the elpd is a sum.")
def error_of_the_mean(first: Array, second: Array) -> tuple[float, float]:
    return (first - second).sum(), stats.sem(first - second)


@elpd_difference.mistake("These are for one row on average, and the elpd is a sum.")
def for_one_row(first: Array, second: Array) -> tuple[float, float]:
    return (first - second).mean(), stats.sem(first - second)


@returns([(0.5,), (0.69,), (0.73,), (0.8,), (1.3,), (2.0,)], rtol=1e-4)
def weight_variance(sigma: float) -> float:
    def log_integrand(x: float) -> float:
        return 2 * stats.norm.logpdf(x) - stats.norm.logpdf(x, 0, sigma)

    if log_integrand(30) > log_integrand(0):
        return np.inf
    return (
        integrate.quad(lambda x: np.exp(log_integrand(x)), -30, 30, points=[0])[0] - 1
    )


@weight_variance.mistake("This is the second moment. Subtract the squared mean.")
def second_moment(sigma: float) -> float:
    return weight_variance(sigma) + 1


@weight_variance.mistake("A proposal can be a little too narrow, with finite variance.")
def infinite_if_narrower(sigma: float) -> float:
    return np.inf if sigma < 1 else weight_variance(sigma)


@weight_variance.mistake(
    "A square root of a negative number means that the integral diverges.",
    when=lambda result, sigma: (
        np.isclose(result, weight_variance(sigma), rtol=1e-4)
        or (np.isnan(result) and np.isinf(weight_variance(sigma)))
    ),
)
def never_infinite(sigma: float) -> float:
    return sigma**2 / np.sqrt(2 * sigma**2 - 1) - 1


@returns(
    [
        (np.log([1, 2, 6]),),
        (np.array([-5000.0, -5003, -4998, -5001]),),
        (np.array([-5000.0, -5001, -9000]),),
    ],
    rtol=1e-8,
)
def log_mean_weight(log_weights: Array) -> float:
    return np.logaddexp.reduce(log_weights) - np.log(len(log_weights))


@log_mean_weight.mistake("This is the mean of the logs, not the log of the mean.")
def mean_of_logs(log_weights: Array) -> float:
    return log_weights.mean()


@log_mean_weight.mistake("This is the log of the sum. Divide by the number of weights.")
def log_of_sum(log_weights: Array) -> float:
    return special.logsumexp(log_weights)


@log_mean_weight.mistake(
    "The weights underflow. Take out the largest log weight first."
)
def underflowing(log_weights: Array) -> float:
    with np.errstate(divide="ignore"):
        return np.log(np.exp(log_weights).mean())


@log_mean_weight.mistake("A weight far above the mean overflows. Take out the largest.")
def shifted_by_the_mean(log_weights: Array) -> float:
    centre = log_weights.mean()
    return centre + np.log(np.exp(log_weights - centre).mean())


NEVER_MOVED = "Hint: The likelihood was only ever tried at the first particles."
THINGS_TO_CHECK = (
    "Check each part: weight by the step in the power, add the log of the mean weight, "
    "resample, and aim the moves at the prior times the likelihood to the new power."
)


def _try_smc(answer: Callable[..., Any], y: float, sd: float) -> None:
    visited = []

    def log_likelihood(theta: Array) -> Array:
        visited.append(np.array(theta).ravel())
        return stats.norm.logpdf(y, theta, sd)

    powers = np.linspace(0, 1, 30) ** 4
    estimate = answer(np.random.default_rng(0), log_likelihood, powers)
    require(np.ndim(estimate) == 0, "Return one number, the log evidence.")
    exact = stats.norm.logpdf(y, 0, np.hypot(1, sd))
    is_still = bool(visited) and np.isin(visited[-1], visited[0]).all()
    require(
        abs(estimate - exact) < 0.25,
        f"With 30 powers and the likelihood of one observation, {y:g}, from "
        f"N(theta, {sd:g}^2), your estimate is {estimate:.2f} and the log evidence is "
        f"{exact:.2f}.\n{NEVER_MOVED if is_still else THINGS_TO_CHECK}",
    )


@custom
def smc_log_evidence(answer: Callable[..., Any]) -> None:
    _try_smc(answer, 1, 0.3)
    _try_smc(answer, 5, 0.15)  # so far out that draws from the prior never reach it


@smc_log_evidence.mistake(NEVER_MOVED)
def never_moved(
    rng: np.random.Generator, log_likelihood: Callable[[Array], Array], powers: Array
) -> float:
    return special.logsumexp(log_likelihood(rng.standard_normal(4000))) - np.log(4000)


_X = np.array([[1, 0.5, -1], [1, -1.2, 0.3], [1, 2, 1.5], [1, 0.1, -0.4]])


@model(
    [(_X, np.array([1, 0, 1, 0]), 0.3), (_X[:3], np.array([0, 1, 1]), 4.0)],
    at=[{"beta": np.array(b)} for b in ([0.0, 0, 0], [1, -2, 0.5], [-0.5, 0.3, 2])],
)
def focused_model(
    X: Array, y: Array, last_sd: float, beta: Array, other_sd: float = 1
) -> float:
    prior = stats.norm.logpdf(beta, 0, [other_sd, other_sd, last_sd]).sum()
    return prior + stats.bernoulli.logpmf(y, special.expit(X @ beta)).sum()


@focused_model.mistake("Only the last coefficient takes `last_sd`.")
def all_alike(X: Array, y: Array, last_sd: float, beta: Array) -> float:
    return focused_model(X, y, last_sd, beta, other_sd=last_sd)


@focused_model.mistake("PyMC's normal takes the sd, not the variance.")
def variance_for_sd(X: Array, y: Array, last_sd: float, beta: Array) -> float:
    return focused_model(X, y, last_sd**2, beta)


@focused_model.mistake("`last_sd` has gone to the first coefficient.")
def first_for_last(X: Array, y: Array, last_sd: float, beta: Array) -> float:
    return focused_model(X[:, ::-1], y, last_sd, beta[::-1])


@focused_model.mistake("An array of integers has cut `last_sd` to a whole number.")
def whole_number_sd(X: Array, y: Array, last_sd: float, beta: Array) -> float:
    return focused_model(X, y, int(last_sd), beta)


def _signs() -> list[tuple[pd.DataFrame, str, str, float]]:
    patients = load_dataset("nodal")
    return [(patients, "r ~ xray", "acid", 1), (patients[10:], "r ~ stage", "aged", 3)]


def _grid_log_evidence(data: pd.DataFrame, columns: list[str], sd: float) -> float:
    groups = data.groupby(columns)["r"].agg(["sum", "size"]).reset_index()
    X = np.column_stack([np.ones(len(groups)), groups[columns]])

    def log_joint(beta: Array) -> Array:
        psi = beta @ X.T
        fit = psi @ groups["sum"].values - np.logaddexp(0, psi) @ groups["size"].values
        return fit - ((beta / sd) ** 2 / 2 + np.log(sd * (2 * np.pi) ** 0.5)).sum(1)

    bounds = [(-6, 6)] * X.shape[1]
    return grid_posterior(log_joint, bounds, points=60, vectorized=True).log_evidence


@returns(_signs, atol=0.1)
def log_bayes_factor(data: pd.DataFrame, formula: str, extra: str, sd: float) -> float:
    known = formula.split()[-1]
    larger = _grid_log_evidence(data, [known, extra], sd)
    return larger - _grid_log_evidence(data, [known], sd)


@log_bayes_factor.mistake("This is in favour of leaving the column out.")
def upside_down(data: pd.DataFrame, formula: str, extra: str, sd: float) -> float:
    return -log_bayes_factor(data, formula, extra, sd)


@log_bayes_factor.mistake("Use the natural logarithm.")
def base_ten(data: pd.DataFrame, formula: str, extra: str, sd: float) -> float:
    return log_bayes_factor(data, formula, extra, sd) / np.log(10)


@log_bayes_factor.mistake("This is the Bayes factor itself. Return its logarithm.")
def not_logged(data: pd.DataFrame, formula: str, extra: str, sd: float) -> float:
    return np.exp(log_bayes_factor(data, formula, extra, sd))
