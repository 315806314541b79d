"""Checks and known wrong answers for the exercises of chapter 13."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import optimize, special, stats

from bayeslab.classroom.datasets import load_dataset
from bayeslab.core.types import Array
from bayeslab.exercises.exercise import Function
from bayeslab.exercises.kinds import described, draws, model, returns
from bayeslab.gibbs import draw_normal
from bayeslab.grid import GridPosterior, grid_posterior
from bayeslab.laplace import laplace_approximation
from bayeslab.polya_gamma import sample_polya_gamma
from bayeslab.polya_gamma_moments import polya_gamma_mean
from bayeslab.regression.augmentation import beta_conditional, polya_gamma_step


def _log_posterior(
    betas: Array, X: Array, y: Array, trials: Array | int, prior_sd: float
) -> Array:
    psi = betas @ X.T
    log_likelihood = (y * psi - trials * np.logaddexp(0, psi)).sum(axis=-1)
    return log_likelihood - (betas**2).sum(axis=-1) / (2 * prior_sd**2)


@returns([(0.5, 1.1), (0.9, -1.45), (0.02, 0.7)])
def probability_after(before: float, coefficient: float) -> float:
    odds = before / (1 - before) * np.exp(coefficient)
    return odds / (1 + odds)


@probability_after.mistake("An odds ratio multiplies the odds, not the probability.")
def ratio_of_probabilities(before: float, coefficient: float) -> float:
    return before * np.exp(coefficient)


@probability_after.mistake("These are the new odds. Turn them into a probability.")
def new_odds(before: float, coefficient: float) -> float:
    return before / (1 - before) * np.exp(coefficient)


@probability_after.mistake("This follows the curve's tangent. Follow the curve itself.")
def along_the_tangent(before: float, coefficient: float) -> float:
    return before + coefficient * before * (1 - before)


@returns(
    [(0.4, -2, 1, 3, 2), (0.5, 0, 3, 1, 0.5), (0.1, 1, 2, 5, 2)],
    atol=1e-9,
    parts=["beta_0", "beta_1", "beta_2"],
)
def true_coefficients(
    share: float, mu0: float, sd0: float, mu1: float, sd1: float
) -> tuple[float, ...]:
    x = np.array([-1, 0, 1])
    log_ratio = stats.norm.logpdf(x, mu1, sd1) - stats.norm.logpdf(x, mu0, sd0)
    return tuple(np.polyfit(x, special.logit(share) + log_ratio, 2)[::-1])


@true_coefficients.mistake("The normal densities' constants no longer cancel.")
def constants_cancelled(
    share: float, mu0: float, sd0: float, mu1: float, sd1: float
) -> tuple[float, ...]:
    intercept, *rest = true_coefficients(share, mu0, sd0, mu1, sd1)
    return intercept - np.log(sd0 / sd1), *rest


@true_coefficients.mistake("The groups' shares belong in the intercept.")
def equal_shares(share: float, *groups: float) -> tuple[float, ...]:
    return true_coefficients(0.5, *groups)


@true_coefficients.mistake("The coefficient of x squared has lost a half.")
def no_half(*case: float) -> tuple[float, ...]:
    intercept, slope, square = true_coefficients(*case)
    return intercept, slope, 2 * square


_X = np.column_stack([np.ones(5), np.linspace(-1, 1, 5)])


def _prior(sd: float) -> tuple[Array, Array]:
    return np.zeros(2), np.full(2, sd)


def _chain(
    step: Function,
    rng: np.random.Generator,
    X: Array,
    y: Array,
    trials: Array,
    prior_sd: float,
) -> Array:
    """Your step was run 4,000 times, and its draws of beta (coordinate 0 is the
    intercept, and 1 the slope) were compared with the exact posterior."""
    positions = [np.zeros(2)]
    for _ in range(4000):
        beta = step(rng, positions[-1].copy(), X, y, trials, prior_sd)
        positions.append(np.array(beta))
    return np.array(positions)[None, 100:]


@draws([(_X, np.array([0, 2, 2, 5, 4]), np.array([3, 6, 4, 6, 4]), 1.5)], run=_chain)
def logistic_step(*case: Any) -> GridPosterior:
    return grid_posterior(
        lambda betas: _log_posterior(betas, *case), [(-3, 4), (-3, 7)], vectorized=True
    )


@logistic_step.mistake("One bug is left: omega must be drawn given the current beta.")
def omega_from_its_prior(
    rng: np.random.Generator,
    beta: Array,
    X: Array,
    y: Array,
    trials: Array,
    prior_sd: float,
) -> Array:
    omega = sample_polya_gamma(trials, 0, seed=rng)
    normal = beta_conditional(omega, X, y - trials / 2, 0, *_prior(prior_sd))
    return draw_normal(rng, *normal)


@logistic_step.mistake("One bug is left: kappa depends on the number of trials.")
def kappa_for_one_trial(
    rng: np.random.Generator,
    beta: Array,
    X: Array,
    y: Array,
    trials: Array | int,
    prior_sd: float,
) -> Array:
    return polya_gamma_step(rng, beta, X, trials, y - 0.5, 0, *_prior(prior_sd))


@logistic_step.mistake("Both bugs remain. Look at omega's tilt, and at kappa.")
def both_bugs(
    rng: np.random.Generator,
    beta: Array,
    X: Array,
    y: Array,
    trials: Array | int,
    prior_sd: float,
) -> Array:
    return kappa_for_one_trial(rng, 0 * beta, X, y, trials, prior_sd)


@logistic_step.mistake("Omega's shape is the row's number of trials, not 1.")
def omega_for_one_trial(
    rng: np.random.Generator, beta: Array, X: Array, y: Array, trials: Array, sd: float
) -> Array:
    return polya_gamma_step(rng, beta, X, 1, y - trials / 2, 0, *_prior(sd))


_OUTCOMES = [
    (_X, np.array([0, 1, 0, 1, 1]), 2.0),
    (3 * _X, np.array([0, 0, 1, 1, 1]), 1.5),
]


@returns(_OUTCOMES, atol=2e-4)
def posterior_mode(X: Array, y: Array, prior_sd: float) -> Array:
    def gradient(beta: Array) -> Array:
        return (y - special.expit(X @ beta)) @ X - beta / prior_sd**2

    return optimize.root(gradient, np.zeros(X.shape[1])).x


def _iterates(X: Array, y: Array, prior_sd: float, count: int) -> Array:
    betas = [np.zeros(2)]
    for _ in range(count):
        omega = polya_gamma_mean(1, X @ betas[-1])
        normal = beta_conditional(omega, X, y - 0.5, 0, *_prior(prior_sd))
        betas.append(np.linalg.solve(*normal))
    return np.array(betas[1:])


def _is_on_the_way(result: Any, X: Array, y: Array, prior_sd: float) -> bool:
    gaps = abs(_iterates(X, y, prior_sd, 100) - np.ravel(result))
    return bool(gaps.max(axis=1).min() < 1e-4)


@posterior_mode.mistake(
    "The iteration is right, but stops too soon. Repeat until beta stops changing.",
    when=_is_on_the_way,
)
def one_iteration(X: Array, y: Array, prior_sd: float) -> Array:
    return _iterates(X, y, prior_sd, 1)[-1]


@posterior_mode.mistake(
    "This climbs the likelihood alone. The prior adds to the precision.",
    when=lambda beta, X, y, _: abs((y - special.expit(X @ beta)) @ X).max() < 0.02,
)
def no_prior(X: Array, y: Array, prior_sd: float) -> Array:
    return _iterates(X, y, np.inf, 1000)[-1]


@posterior_mode.mistake("The prior's precision is one over its sd squared.")
def sd_for_variance(X: Array, y: Array, prior_sd: float) -> Array:
    return posterior_mode(X, y, np.sqrt(prior_sd))


@model(
    _OUTCOMES,
    at=[{"beta": np.array(beta)} for beta in ([0.0, 0.0], [-1.0, 2.0], [3.0, -0.5])],
)
def heavy_tailed_model(X: Array, y: Array, scale: float, beta: Array) -> float:
    return _log_posterior(beta, X, y, 1, np.inf) + stats.t.logpdf(beta / scale, 4).sum()


@heavy_tailed_model.mistake("The prior is still normal. Use `pm.StudentT`.")
def normal_prior(X: Array, y: Array, scale: float, beta: Array) -> float:
    return float(_log_posterior(beta, X, y, 1, scale))


@heavy_tailed_model.mistake("Pass the prior's scale as `sigma`.")
def unit_scale(X: Array, y: Array, scale: float, beta: Array) -> float:
    return heavy_tailed_model(X, y, 1, beta)


@heavy_tailed_model.mistake("`lam` is a precision. The scale is `sigma`.")
def scale_as_precision(X: Array, y: Array, scale: float, beta: Array) -> float:
    return heavy_tailed_model(X, y, scale**-0.5, beta)


@heavy_tailed_model.mistake("The coordinates of a multivariate t are not independent.")
def one_joint_prior(X: Array, y: Array, scale: float, beta: Array) -> float:
    log_prior = stats.multivariate_t.logpdf(beta / scale, np.zeros(2), df=4)
    return _log_posterior(beta, X, y, 1, np.inf) + log_prior


def _steps() -> list[tuple[pd.DataFrame, str, float]]:
    women = load_dataset("pima")
    in_grams = women.assign(glu=women["glu"] / 1000)  # so that the prior matters
    return [
        (women, "glu", 20),
        (women[:400], "bmi", 5),
        described(
            "glucose divided by 1,000, and a step of 0.02", in_grams, "glu", 0.02
        ),
    ]


def _shifts(
    women: pd.DataFrame, name: str, step: float, prior_sd: float = 10
) -> tuple[Array, Array, Array]:
    """Return weights, log-odds and their shifts, for draws of a normal proposal."""
    columns = ["one", "glu", "bmi", "age"]
    X, y = women.assign(one=1.0)[columns].to_numpy(), women["diabetes"].to_numpy()

    def log_posterior(betas: Array) -> Array:
        return _log_posterior(betas, X, y, 1, prior_sd)

    peak = laplace_approximation(log_posterior, np.zeros(4), vectorized=True)
    betas = peak.sample(1500, seed=1)
    proposal = stats.multivariate_normal.logpdf(betas, peak.mode, peak.cov)
    weights = special.softmax(log_posterior(betas) - proposal)
    return weights, betas @ X.T, step * betas[:, [columns.index(name)]]


def _mean_change(weights: Array, psi: Array, shift: Array) -> float:
    return weights @ (special.expit(psi + shift) - special.expit(psi)).mean(axis=1)


@returns(_steps, atol=0.003)
def average_effect(women: pd.DataFrame, name: str, step: float) -> float:
    return _mean_change(*_shifts(women, name, step))


@average_effect.mistake("This is the effect for an average woman. Average the effects.")
def effect_at_the_average(women: pd.DataFrame, name: str, step: float) -> float:
    weights, psi, shift = _shifts(women, name, step)
    return _mean_change(weights, psi.mean(axis=1, keepdims=True), shift)


@average_effect.mistake("This is the slope times the step. Take the step itself.")
def slope_times_step(women: pd.DataFrame, name: str, step: float) -> float:
    weights, psi, shift = _shifts(women, name, step)
    return weights @ (stats.logistic.pdf(psi) * shift).mean(axis=1)


@average_effect.mistake("This comes from a weaker prior than the question's.")
def weaker_prior(women: pd.DataFrame, name: str, step: float) -> float:
    return _mean_change(*_shifts(women, name, step, prior_sd=100))
