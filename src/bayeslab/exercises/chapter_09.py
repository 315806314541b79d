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
    ],
    parts=["the mean", "the sd"],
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


@one_conditional.mistake("This is the marginal sd, which ignores the other entries.")
def marginal_sd(Q: Array, h: Array, theta: Array, j: int) -> tuple[float, float]:
    return one_conditional(Q, h, theta, j)[0], np.linalg.inv(Q)[j, j] ** 0.5


@one_conditional.mistake("Each cross term appears twice in the quadratic form.")
def cross_terms_halved(Q: Array, h: Array, theta: Array, j: int) -> tuple[float, float]:
    return one_conditional(Q, h, theta / 2, j)


@one_conditional.mistake("The mean depends on the other entries of theta.")
def no_cross_terms(Q: Array, h: Array, theta: Array, j: int) -> tuple[float, float]:
    return one_conditional(Q, h, 0 * theta, j)


STALE = "Draw each value given the newest other one."
WRONG_SPREAD = "Check each conditional's mean and sd."
NOT_A_SWEEP = "Draw each value from its full conditional, and return them in order."


@custom
def sweep(answer: Function) -> None:
    rng, count = np.random.default_rng(0), 4000
    margin = 5 * np.sqrt(2 / count)
    for rho in (0.8, -0.5):
        start = rng.multivariate_normal([0, 0], [[1, rho], [rho, 1]], count)
        end = np.array([answer(rng, *pair, rho) for pair in start])
        require(end.shape == start.shape, "Return the two new values.")
        tried = f"With rho = {rho}, one sweep from exact draws of the target"
        require((end != start).all(), f"{tried} leaves a value as it was. Redraw both.")
        squares, product = (end**2).mean(axis=0), end.prod(axis=1).mean()
        require(
            (abs(squares - 1) < margin).all(),
            f"{tried} gives variances of {squares[0]:.2f} and {squares[1]:.2f}, where "
            f"both should stay 1.\nHint: {WRONG_SPREAD}",
        )
        require(
            abs(product - rho) < margin,
            f"{tried} gives a correlation of {product:.2f}.\nHint: {STALE}",
        )
    means = np.mean([answer(rng, 3.0, -2.0, 0.8) for _ in range(count)], axis=0)
    either_order = [[-2 * 0.8, -2 * 0.8**2], [3 * 0.8**2, 3 * 0.8]]
    require(
        (abs(means - either_order) < margin).all(axis=1).any(),
        f"From first = 3 and second = -2, with rho = 0.8, your new values average "
        f"{means[0]:.1f} and {means[1]:.1f}, and a Gibbs sweep's would not.\n"
        f"Hint: {NOT_A_SWEEP}",
    )


@sweep.mistake(NOT_A_SWEEP)
def first_from_its_marginal(
    rng: np.random.Generator, first: float, second: float, rho: float
) -> tuple[float, float]:
    first = rng.normal()
    return first, rng.normal(rho * first, np.sqrt(1 - rho**2))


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


@conditional_of_b.mistake("Every machine's rate brings its own power of b.")
def one_power(rates: Array, a: float) -> Any:
    return conditional_of_b(rates, a / rates.size)


@conditional_of_b.mistake("A Gamma's shape is one more than the power in its density.")
def power_for_shape(rates: Array, a: float) -> Any:
    return conditional_of_b(rates, a - 1 / rates.size)


@conditional_of_b.mistake("SciPy's second argument is a shift. Name the `scale`.")
def rate_as_shift(rates: Array, a: float) -> Any:
    return stats.gamma(1 + a * rates.size, 1 + rates.sum())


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


@variance_conditional.mistake("Each coefficient brings its own power of sigma².")
def one_coefficient(X: Array, y: Array, beta: Array, a0: float, b0: float) -> Any:
    return power_forgotten(X, y, beta, a0 + 1 / 2, b0)


@variance_conditional.mistake("A normal density has 1/sigma in front, not 1/sigma².")
def power_doubled(X: Array, y: Array, beta: Array, a0: float, b0: float) -> Any:
    return variance_conditional(X, y, beta, a0 + len(beta) / 2, b0)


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


@geyser_model.mistake("The prior on mu takes its sd, not its variance.")
def prior_variance_as_sigma(waits: Array, w: float, mu: Array, sigma2: float) -> float:
    widening = np.sum((mu - 70) ** 2) * (1 / 20**2 - 1 / 400**2) / 2
    return geyser_model(waits, w, mu, sigma2) + widening


def _hours() -> list[tuple[Array, Array, float, int]]:
    women = load_dataset("mroz")
    few, many = women[::60], women[::5]
    # In the first, the prior matters and the coefficients are strongly correlated.
    return [
        (_with_ones(few["educ"] / 4), few["hours"].to_numpy() / 40, 25.0, 4000),
        (_with_ones(many["educ"] - 12), many["hours"].to_numpy() / 1000, 0.7, 4000),
    ]


def _with_ones(column: Any) -> Array:
    return np.column_stack([np.ones(len(column)), column])


def _after_warmup(
    answer: Function,
    rng: np.random.Generator,
    X: Array,
    y: Array,
    sigma: float,
    sweeps: int,
) -> Array:
    """After 200 sweeps, your draws were compared with the exact posterior."""
    chain = np.asarray(answer(rng, X, y.copy(), sigma, sweeps))
    require(chain.shape == (sweeps, 2), "Return one row of coefficients a sweep.")
    return chain[None, 200:]


@draws(_hours, run=_after_warmup)
def sample_tobit(X: Array, y: Array, sigma: float, sweeps: int) -> GridPosterior:
    def log_posterior(beta: Array) -> Array:
        gaps = (y - beta @ X.T) / sigma
        terms = np.where(y > 0, -(gaps**2) / 2, special.log_ndtr(gaps))
        return terms.sum(axis=1) - (beta**2).sum(axis=1) / (2 * 10**2)

    sds = np.diag(np.linalg.inv(X.T @ X / sigma**2 + np.eye(2) / 10**2)) ** 0.5
    bounds = np.outer(sds, [-20, 20])
    return grid_posterior(log_posterior, bounds, points=160, vectorized=True)


def _tobit(prior_variance: float = 10**2, zeros: str = "latent") -> Function:
    def sample(
        rng: np.random.Generator, X: Array, y: Array, sigma: float, sweeps: int
    ) -> Array:
        if zeros == "dropped":
            X, y = X[y > 0], y[y > 0]
        precision = X.T @ X / sigma**2 + np.eye(2) / prior_variance
        hidden = (y == 0) & (zeros == "latent")
        z, chain = y.copy(), np.zeros((sweeps, 2))
        for s in range(sweeps):
            mean = X[hidden] @ chain[s - 1]
            below = rng.random(len(mean)) * special.ndtr(-mean / sigma)
            z[hidden] = mean + sigma * special.ndtri(below)
            chain[s] = draw_normal(rng, precision, X.T @ z / sigma**2)
        return chain

    return sample


sample_tobit.mistake("Regress the latent z on X. You have taken the zeros as data.")(
    _tobit(zeros="kept")
)
sample_tobit.mistake("The zeros tell you nothing unless their z is kept negative.")(
    _tobit(zeros="dropped")
)
sample_tobit.mistake("The prior's precision is one over its variance, not its sd.")(
    _tobit(prior_variance=10)
)
sample_tobit.mistake("The prior adds to the precision.")(_tobit(prior_variance=np.inf))
