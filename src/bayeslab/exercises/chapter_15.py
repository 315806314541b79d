"""Checks and known wrong answers for the exercises of chapter 15."""

import numpy as np
import pandas as pd
from scipy import special, stats

from bayeslab.classroom.datasets import load_dataset
from bayeslab.core.types import Array
from bayeslab.exercises.kinds import draws, model, returns
from bayeslab.grid import GridPosterior, grid_posterior
from bayeslab.hmc import leapfrog
from bayeslab.regression.families import Binomial
from bayeslab.regression.model import Model


def _variance_ratio(k: int, n: int) -> float:
    psi = special.logit(k / n)
    return k * (1 - k / n) / (n * np.tanh(psi / 2) / (2 * psi))


@returns([(302, 20_190, 1000), (100, 1_000_000, 400), (30, 100, 1000)])
def sweeps_needed(k: int, n: int, wanted: float) -> float:
    return wanted * (2 / _variance_ratio(k, n) - 1)


@sweeps_needed.mistake("f is one minus the correlation, not the ESS per draw.")
def ratio_as_efficiency(k: int, n: int, wanted: float) -> float:
    return wanted / _variance_ratio(k, n)


@returns([(0.5, 1.0), (1.0, 2.0), (0.3, 1.7)])
def leapfrog_matrix(step_size: float, c: float) -> Array:
    z, v = np.eye(2)
    return np.array(leapfrog(z, v, -c * z, lambda z: -c * z, step_size)[:2])


@leapfrog_matrix.mistake("Each change of momentum lasts only half a step.")
def whole_steps(step_size: float, c: float) -> Array:
    return leapfrog_matrix(step_size, 2 * c)


@draws([(8, 500, 10_000), (3, 12, 10_000)])
def log_odds_draws(k: int, n: int, size: int) -> GridPosterior:
    def log_density(psi: Array) -> Array:
        return k * psi[:, 0] - n * np.logaddexp(0, psi[:, 0])

    return grid_posterior(log_density, [(-12, 5)], points=2001, vectorized=True)


@log_odds_draws.mistake("The draws are too narrow. Is this proposal symmetric?")
def no_hastings_ratio(rng: np.random.Generator, k: int, n: int, size: int) -> Array:
    q = stats.t(4, special.logit(k / n), np.sqrt(1 / k + 1 / (n - k)))
    psi = np.linspace(-12, 5, 20_001)
    log_product = k * psi - n * np.logaddexp(0, psi) + q.logpdf(psi)
    return rng.choice(psi, size, p=special.softmax(log_product))


@returns([(np.log([1, 1, 2, 8]),), (np.linspace(-3, 2, 40) - 5000,), (np.zeros(3),)])
def sticking(log_weights: Array) -> tuple[float, float]:
    w = np.exp(log_weights - log_weights.max())
    return np.minimum.outer(w, w).mean() / w.mean(), 1 / w.mean()


@sticking.mistake("The chain is not at each point equally often: weight the average.")
def plain_average(log_weights: Array) -> tuple[float, float]:
    chances = np.exp(np.minimum(0, log_weights - log_weights[:, None]))
    return chances.mean(), sticking(log_weights)[1]


def _health_tables() -> list[tuple[pd.DataFrame]]:
    rand = load_dataset("randhie")
    return [
        (rand.assign(x=rand[x] / 10, y=rand[y])[["x", "y"]].iloc[::20],)
        for x, y in [("disea", "hlthp"), ("lncoins", "hlthf")]
    ]


def _log_posterior(x: pd.Series | pd.Index, y: pd.Series, beta: Array) -> float:
    psi = beta[0] + beta[1] * np.asarray(x)
    log_likelihood = np.sum(np.asarray(y) * psi - np.logaddexp(0, psi))
    return log_likelihood - np.sum(np.square(beta)) / 200


@model(
    _health_tables, at=[{"beta": np.array(b)} for b in ([-4.0, 1], [0.0, 0], [2.0, -3])]
)
def merged_model(data: pd.DataFrame, beta: Array) -> float:
    return _log_posterior(data["x"], data["y"], beta)


@merged_model.mistake("A merged row must keep its number of trials, not just its rate.")
def one_trial_a_row(data: pd.DataFrame, beta: Array) -> float:
    rates = data.groupby("x")["y"].mean()
    return _log_posterior(rates.index, rates, beta)


def _deductible_grid(data: pd.DataFrame, visits: int) -> tuple[Array, Array]:
    heavy = (data["mdvis"] >= visits).to_numpy(float)
    X = np.column_stack([np.ones(len(data)), data["idp"], data["disea"]])
    posterior = Model(X, Binomial(heavy, np.ones(len(data))), 0, 10)
    peak = posterior.laplace
    z = np.stack(np.meshgrid(*[np.linspace(-6, 6, 25)] * 3), axis=-1).reshape(-1, 3)
    points = peak.mode + z @ peak.axes.T
    return points[:, 1], special.softmax(posterior.log_posterior(points))


@draws(lambda: [(load_dataset("randhie"), 20), (load_dataset("randhie")[::2], 10)])
def deductible_odds_ratio(data: pd.DataFrame, visits: int) -> float:
    coefficient, mass = _deductible_grid(data, visits)
    return float(mass @ np.exp(coefficient))


@deductible_odds_ratio.mistake("This is the coefficient, the log of the odds ratio.")
def log_odds_ratio(rng: np.random.Generator, data: pd.DataFrame, visits: int) -> Array:
    coefficient, mass = _deductible_grid(data, visits)
    return rng.choice(coefficient, (4, 1000), p=mass)
