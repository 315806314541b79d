"""Checks and known wrong answers for the exercises of chapter 9."""

from typing import Any

import numpy as np
from scipy import special, stats

from bayeslab.classroom.datasets import load_dataset
from bayeslab.core.types import Array
from bayeslab.exercises.exercise import Function
from bayeslab.exercises.kinds import custom, draws, model, require, returns
from bayeslab.gibbs import draw_normal
from bayeslab.grid import GridPosterior, grid_posterior

PRECISION = np.array([[4.0, 1.5, -1], [1.5, 2, 0.3], [-1, 0.3, 3]])


@returns(
    [
        (PRECISION, np.array([1.0, -2, 0.5]), np.array([0.7, 2, -1]), 0),
        (PRECISION, np.array([0.0, 3, 1]), np.array([1.0, -0.4, 5]), 2),
    ]
)
def one_conditional(Q: Array, h: Array, theta: Array, j: int) -> tuple[float, float]:
    cov, rest = np.linalg.inv(Q), np.arange(len(h)) != j
    mean = cov @ h
    slopes = np.linalg.solve(cov[rest][:, rest], cov[rest, j])
    sd = np.sqrt(cov[j, j] - slopes @ cov[rest, j])
    return mean[j] + slopes @ (theta - mean)[rest], sd


@one_conditional.mistake("Your second number is the variance. Return the sd.")
def variance(Q: Array, h: Array, theta: Array, j: int) -> tuple[float, float]:
    mean, sd = one_conditional(Q, h, theta, j)
    return mean, sd**2


@one_conditional.mistake("The mean should not depend on the current theta[j].")
def own_term_kept(Q: Array, h: Array, theta: Array, j: int) -> tuple[float, float]:
    return (h[j] - Q[j] @ theta) / Q[j, j], Q[j, j] ** -0.5


STALE = "The correlation is wrong. Draw each value given the newest other one."
WRONG_SPREAD = "The values should stay standard normal. Check each mean and sd."


@custom
def sweep(answer: Function) -> None:
    rng, count = np.random.default_rng(0), 4000
    for rho in (0.8, -0.5):
        start = rng.multivariate_normal([0, 0], [[1, rho], [rho, 1]], count)
        end = np.array([answer(rng, *pair, rho) for pair in start])
        require(end.shape == start.shape, "Return the two new values.")
        require((end != start).all(), "A sweep should redraw both values.")
        margin = 5 * np.sqrt(2 / count)
        require((abs((end**2).mean(axis=0) - 1) < margin).all(), WRONG_SPREAD)
        require(abs(end.prod(axis=1).mean() - rho) < margin, STALE)


@sweep.mistake(STALE)
def stale_values(
    rng: np.random.Generator, first: float, second: float, rho: float
) -> Array:
    return rng.normal([rho * second, rho * first], np.sqrt(1 - rho**2))


@sweep.mistake(WRONG_SPREAD)
def variance_for_sd(
    rng: np.random.Generator, first: float, second: float, rho: float
) -> tuple[float, float]:
    first = rng.normal(rho * second, 1 - rho**2)
    return first, rng.normal(rho * first, 1 - rho**2)


@returns([(np.array([0.5, 2.0, 1.2]), 2.0), (np.array([4.0, 0.1]), 0.7)])
def conditional_of_b(rates: Array, a: float) -> Any:
    return stats.gamma(1 + a * rates.size, scale=1 / (1 + rates.sum()))


@conditional_of_b.mistake("Each rate's prior has a constant that contains b. Keep it.")
def constant_dropped(rates: Array, a: float) -> Any:
    return stats.gamma(1, scale=1 / (1 + rates.sum()))


@conditional_of_b.mistake("SciPy's `scale` is one over the rate.")
def rate_for_scale(rates: Array, a: float) -> Any:
    return stats.gamma(1 + a * rates.size, scale=1 + rates.sum())


@returns(
    [
        (np.vander([0.0, 1, 3], 2), np.array([1.0, 2, 4]), np.array([0.5, 1]), 2, 1),
        (np.vander([-1.0, 2], 3), np.array([0.0, 3]), np.array([1.0, -1, 2]), 1, 4),
    ]
)
def variance_conditional(X: Array, y: Array, beta: Array, a0: float, b0: float) -> Any:
    # Each coefficient acts as one more observation of the noise.
    return _given_noise(np.append(y - X @ beta, beta), a0, b0)


def _given_noise(noise: Array, a0: float, b0: float) -> Any:
    return stats.invgamma(a0 + len(noise) / 2, scale=b0 + noise @ noise / 2)


@variance_conditional.mistake("The prior on beta also has a power of sigma² in front.")
def power_forgotten(X: Array, y: Array, beta: Array, a0: float, b0: float) -> Any:
    return variance_conditional(X, y, beta, a0 - len(beta) / 2, b0)


@variance_conditional.mistake("Here the prior on beta contains sigma², so it counts.")
def prior_left_out(X: Array, y: Array, beta: Array, a0: float, b0: float) -> Any:
    return _given_noise(y - X @ beta, a0, b0)


@model(
    [(np.array([79.0, 54, 74, 62, 85]),)],
    at=[
        {"w": 0.6, "mu": np.array([55.0, 80]), "sigma2": 35.0},
        {"w": 0.1, "mu": np.array([60.0, 70]), "sigma2": 200.0},
        {"w": 0.9, "mu": np.array([90.0, 40]), "sigma2": 80.0},
        {"w": 0.3, "mu": np.array([20.0, 75]), "sigma2": 10.0},
    ],
)
def geyser_model(waits: Array, w: float, mu: Array, sigma2: float) -> float:
    return _log_mixture(waits, w, mu, np.sqrt(sigma2)) + _log_prior(mu, sigma2)


def _log_mixture(waits: Array, w: float, mu: Array, sd: float) -> float:
    return np.log(stats.norm.pdf(waits[:, None], mu, sd) @ [1 - w, w]).sum()


def _log_prior(mu: Array, sigma2: float) -> float:
    log_variance_prior = stats.invgamma.logpdf(sigma2, 2, scale=50)
    return stats.norm.logpdf(mu, 70, 20).sum() + log_variance_prior


@geyser_model.mistake("`w` should be the weight of the second component.")
def weights_swapped(waits: Array, w: float, mu: Array, sigma2: float) -> float:
    return geyser_model(waits, 1 - w, mu, sigma2)


@geyser_model.mistake("PyMC's `sigma` is the standard deviation, not the variance.")
def variance_as_sigma(waits: Array, w: float, mu: Array, sigma2: float) -> float:
    return _log_mixture(waits, w, mu, sigma2) + _log_prior(mu, sigma2)


def _hours() -> list[tuple[Array, Array, float, int]]:
    women = load_dataset("mroz")[::5]
    X = np.column_stack([np.ones(len(women)), women["educ"] - 12])
    return [(X, women["hours"].to_numpy() / 1000, sigma, 5000) for sigma in (0.7, 1.5)]


def _after_warmup(
    answer: Function,
    rng: np.random.Generator,
    X: Array,
    y: Array,
    sigma: float,
    sweeps: int,
) -> Array:
    chain = np.asarray(answer(rng, X, y.copy(), sigma, sweeps))
    require(chain.shape == (sweeps, 2), "Return one row of coefficients a sweep.")
    return chain[None, 200:]


@draws(_hours, run=_after_warmup)
def sample_tobit(X: Array, y: Array, sigma: float, sweeps: int) -> GridPosterior:
    def log_posterior(beta: Array) -> Array:
        gaps = (y - beta @ X.T) / sigma
        terms = np.where(y > 0, -(gaps**2) / 2, special.log_ndtr(gaps))
        return terms.sum(axis=1) - (beta**2).sum(axis=1) / (2 * 10**2)

    bounds = [(-0.7, 1.3), (-0.35, 0.55)]
    return grid_posterior(log_posterior, bounds, points=100, vectorized=True)


def _regression_draws(
    rng: np.random.Generator, X: Array, y: Array, sigma: float, sweeps: int
) -> Array:
    precision = X.T @ X / sigma**2 + np.eye(2) / 10**2
    linear = np.tile(X.T @ y / sigma**2, (sweeps, 1))
    return draw_normal(rng, np.tile(precision, (sweeps, 1, 1)), linear)


@sample_tobit.mistake(
    "Regress the latent z on X. You have taken the zeros as they are."
)
def zeros_as_data(
    rng: np.random.Generator, X: Array, y: Array, sigma: float, sweeps: int
) -> Array:
    return _regression_draws(rng, X, y, sigma, sweeps)


@sample_tobit.mistake("The zeros tell you nothing unless their z is kept negative.")
def zeros_ignored(
    rng: np.random.Generator, X: Array, y: Array, sigma: float, sweeps: int
) -> Array:
    return _regression_draws(rng, X[y > 0], y[y > 0], sigma, sweeps)
