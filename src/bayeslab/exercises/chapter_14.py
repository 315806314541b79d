"""Checks and known wrong answers for the exercises of chapter 14."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special, stats

from bayeslab.classroom.datasets import load_dataset
from bayeslab.core.types import Array
from bayeslab.exercises.exercise import Function
from bayeslab.exercises.kinds import draws, model, returns
from bayeslab.grid import GridPosterior, grid_posterior
from bayeslab.laplace import laplace_approximation

_Y = np.array([0, 3, 1, 7, 2])
_X = np.column_stack([np.ones(5), np.linspace(-1, 1, 5)])
_EXPOSURE = np.array([0.5, 2, 1, 3, 0.2])


def _counts(mu: Array | float, r: Array | float) -> Any:
    return stats.nbinom(r, r / (mu + r))


@returns(
    [(_Y, _X[:, 1], _EXPOSURE, 2.5), (4 * _Y, _X[:, 0], np.ones(5), 0.3)],
    parts=["b", "kappa", "psi"],
)
def logistic_form(
    y: Array, linear: Array, exposure: Array, r: float
) -> tuple[Array, Array, Array]:
    mu, b = exposure * np.exp(linear), y + r
    return b, y - b / 2, special.logit(mu / (mu + r))


@logistic_form.mistake("Your psi is the log of the mean, not the log-odds.")
def log_mean_for_log_odds(
    y: Array, linear: Array, exposure: Array, r: float
) -> tuple[Array, Array, Array]:
    return y + r, (y - r) / 2, linear + np.log(exposure)


@logistic_form.mistake("Kappa is y minus half of b, and b includes y.")
def half_of_r(
    y: Array, linear: Array, exposure: Array, r: float
) -> tuple[Array, Array, Array]:
    b, _, psi = logistic_form(y, linear, exposure, r)
    return b, y - r / 2, psi


@logistic_form.mistake("On the log scale, add the log of the exposure.")
def raw_exposure(y: Array, linear: Array, exposure: Array, r: float) -> tuple:
    return logistic_form(y, linear, np.exp(exposure), r)


@returns([(3, 0.7, 0.5), (16, 1.3, 0.1), (0.4, 5, 3)])
def chance_of_none(mu: float, r: float, t: float) -> float:
    return _counts(t * mu, r).pmf(0)


@chance_of_none.mistake("This is the Poisson's answer. People's rates differ.")
def poisson_zero(mu: float, r: float, t: float) -> float:
    return np.exp(-t * mu)


@chance_of_none.mistake("This draws a new rate every year. A person keeps theirs.")
def dispersion_scaled(mu: float, r: float, t: float) -> float:
    return chance_of_none(mu, r, 1) ** t


@chance_of_none.mistake("This is the other one of the mass function's two fractions.")
def other_fraction(mu: float, r: float, t: float) -> float:
    return (t * mu / (t * mu + r)) ** r


@chance_of_none.mistake("This is for a whole year. The mean grows with t.")
def whole_year(mu: float, r: float, t: float) -> float:
    return chance_of_none(mu, r, 1)


@returns([(_Y, 2.5, 0.6), (_Y, 3 * _EXPOSURE, 4.0), (100 * _Y, 250, 1.5)])
def log_likelihood(y: Array, mu: Array | float, r: float) -> float:
    return _counts(mu, r).logpmf(y).sum()


@log_likelihood.mistake("A factor that depends on r is still missing.")
def coefficient_dropped(y: Array, mu: Array | float, r: float) -> float:
    return np.sum(y * np.log(mu / (mu + r)) + r * np.log(r / (mu + r)))


@log_likelihood.mistake("That would do for r, but the full probability needs y! too.")
def factorial_dropped(y: Array, mu: Array | float, r: float) -> float:
    return log_likelihood(y, mu, r) + special.gammaln(y + 1).sum()


@log_likelihood.mistake("Every count has its own Gamma(r) in the denominator.")
def one_denominator(y: Array, mu: Array | float, r: float) -> float:
    return log_likelihood(y, mu, r) + (len(y) - 1) * special.gammaln(r)


@log_likelihood.mistake("The gamma function overflows. Use `special.gammaln`.")
def overflowing(y: Array, mu: Array | float, r: float) -> float:
    factor = special.gamma(y + r) / special.gamma(r) / special.gamma(y + 1)
    return np.log(factor).sum() + coefficient_dropped(y, mu, r)


def _chain(
    step: Function,
    rng: np.random.Generator,
    y: Array,
    psi: Array,
    shape: float,
    rate: float,
) -> Array:
    """Your step was run 4,000 times, and its draws of r were compared with the
    exact posterior."""
    positions = [1.0]
    for _ in range(4000):
        positions.append(float(step(rng, positions[-1], y, psi, shape, rate)))
    return np.array(positions[100:])


@draws([(_Y, _X[:, 1], 2, 0.5), (3 * _Y, 2 + _X[:, 1], 3, 2)], run=_chain)
def table_step(y: Array, psi: Array, shape: float, rate: float) -> GridPosterior:
    def log_density(r: Array) -> Array:
        log_prior = stats.gamma.logpdf(r[:, 0], shape, scale=1 / rate)
        return log_prior + stats.nbinom.logpmf(y, r, special.expit(-psi)).sum(axis=1)

    # The density vanishes at 0, so the grid cuts nothing off there.
    return grid_posterior(log_density, [(0, 15)], vectorized=True)


def _tables(rng: np.random.Generator, r: float, y: Array, first: int = 0) -> int:
    j = np.arange(y.max())
    chosen = rng.random((len(y), len(j))) < r / (r + j + first)
    return int(np.sum(chosen & (j < y[:, None])))


@table_step.mistake("The brackets run from j = 0, so the first always gives its r.")
def brackets_from_one(
    rng: np.random.Generator, r: float, y: Array, psi: Array, shape: float, rate: float
) -> float:
    new_rate = rate + np.logaddexp(0, psi).sum()
    return rng.gamma(shape + _tables(rng, r, y, first=1), 1 / new_rate)


@table_step.mistake("This is the Poisson update. Add L to the shape, not the counts.")
def counts_for_tables(
    rng: np.random.Generator, r: float, y: Array, psi: Array, shape: float, rate: float
) -> float:
    return rng.gamma(shape + y.sum(), 1 / (rate + np.logaddexp(0, psi).sum()))


@table_step.mistake("NumPy's gamma takes a scale, which is one over the rate.")
def rate_as_scale(
    rng: np.random.Generator, r: float, y: Array, psi: Array, shape: float, rate: float
) -> float:
    return rng.gamma(shape + _tables(rng, r, y), rate + np.logaddexp(0, psi).sum())


@model(
    [(_X, _Y, _EXPOSURE)],
    at=[
        {"beta": np.array(beta), "log_r": log_r}
        for beta, log_r in [([0.0, 0.0], 0.0), ([1.0, -2.0], 1.5), ([-1.0, 3.0], -1.0)]
    ],
)
def exposure_model(
    X: Array, y: Array, exposure: Array, beta: Array, log_r: float
) -> float:
    log_prior = stats.norm.logpdf(beta, 0, 5).sum() + stats.norm.logpdf(log_r, 0, 2)
    return log_prior + log_likelihood(y, exposure * np.exp(X @ beta), np.exp(log_r))


@exposure_model.mistake("On the log scale, add the log of the exposure.")
def exposure_not_logged(
    X: Array, y: Array, exposure: Array, beta: Array, log_r: float
) -> float:
    return exposure_model(X, y, np.exp(exposure), beta, log_r)


@exposure_model.mistake("The offset -log r belongs to the log-odds, not the mean.")
def offset_in_the_mean(
    X: Array, y: Array, exposure: Array, beta: Array, log_r: float
) -> float:
    return exposure_model(X, y, exposure / np.exp(log_r), beta, log_r)


@exposure_model.mistake("PyMC's `alpha` is r itself, not 1 / r.")
def reciprocal_dispersion(
    X: Array, y: Array, exposure: Array, beta: Array, log_r: float
) -> float:
    return exposure_model(X, y, exposure, beta, -log_r)


@exposure_model.mistake("PyMC's `sigma` is the standard deviation, not the variance.")
def variances_for_sigmas(
    X: Array, y: Array, exposure: Array, beta: Array, log_r: float
) -> float:
    log_prior = stats.norm.logpdf(beta, 0, 25).sum() + stats.norm.logpdf(log_r, 0, 4)
    return log_prior + log_likelihood(y, exposure * np.exp(X @ beta), np.exp(log_r))


def _people() -> list[tuple[pd.DataFrame, float, int]]:
    people = load_dataset("randhie")
    # The last is so uncertain that plugging in an estimate shows.
    return [(people[::100], 15, 4), (people[7::100], 10, 1), (people[1::300], 40, 40)]


def _predictive(people: pd.DataFrame, disease: float) -> tuple[Array, Array, Array]:
    """Return weights, mu and r on a grid laid along the posterior's axes."""
    x, y = people["disea"].to_numpy(), people["mdvis"].to_numpy()

    def log_posterior(points: Array) -> Array:
        intercept, slope, log_r = points.T[..., None]
        log_mass = _counts(np.exp(intercept + slope * x), np.exp(log_r)).logpmf(y)
        return log_mass.sum(axis=1) + stats.norm.logpdf(points, 0, [5, 5, 2]).sum(
            axis=1
        )

    peak = laplace_approximation(log_posterior, [1, 0, 0], vectorized=True)
    z = np.stack(np.meshgrid(*[np.linspace(-7, 7, 15)] * 3), axis=-1).reshape(-1, 3)
    points = peak.mode + z[np.vecdot(z, z) < 50] @ peak.axes.T
    weights = special.softmax(log_posterior(points))
    return weights, np.exp(points[:, :2] @ [1, disease]), np.exp(points[:, 2])


@returns(_people, atol=0.01)
def chance_of_many(people: pd.DataFrame, disease: float, least: int) -> float:
    weights, mu, r = _predictive(people, disease)
    return weights @ _counts(mu, r).sf(least - 1)


@chance_of_many.mistake("This is more than `least` visits. Include `least` itself.")
def strictly_more(people: pd.DataFrame, disease: float, least: int) -> float:
    return chance_of_many(people, disease, least + 1)


@chance_of_many.mistake("This is a Poisson tail. The new count is overdispersed too.")
def poisson_tail(people: pd.DataFrame, disease: float, least: int) -> float:
    weights, mu, _ = _predictive(people, disease)
    return weights @ stats.poisson.sf(least - 1, mu)


@chance_of_many.mistake("This plugs in one mu and r. Average the tail over the draws.")
def plug_in(people: pd.DataFrame, disease: float, least: int) -> float:
    weights, mu, r = _predictive(people, disease)
    return _counts(weights @ mu, weights @ r).sf(least - 1)
