"""Checks and known wrong answers for the exercises of chapter 13."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import optimize, special, stats

from bayeslab.classroom.datasets import load_dataset
from bayeslab.core.types import Array
from bayeslab.exercises.exercise import Function
from bayeslab.exercises.kinds import draws, model, returns
from bayeslab.gibbs import draw_normal
from bayeslab.grid import GridPosterior, grid_posterior
from bayeslab.laplace import laplace_approximation
from bayeslab.polya_gamma import sample_polya_gamma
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


@returns([(0.4, -2, 1, 3, 2), (0.5, 0, 3, 1, 0.5), (0.1, 1, 2, 5, 2)], atol=1e-9)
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


_X = np.column_stack([np.ones(5), np.linspace(-1, 1, 5)])


def _prior(sd: float) -> tuple[Array, Array]:
    return np.zeros(2), np.full(2, sd)


def _chain(step: Function, rng: np.random.Generator, *case: Any) -> Array:
    positions = [np.zeros(2)]
    for _ in range(4000):
        positions.append(np.array(step(rng, positions[-1].copy(), *case)))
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


_OUTCOMES = [
    (_X, np.array([0, 1, 0, 1, 1]), 2.0),
    (3 * _X, np.array([0, 0, 1, 1, 1]), 1.5),
]


@returns(_OUTCOMES, atol=2e-4)
def posterior_mode(X: Array, y: Array, prior_sd: float) -> Array:
    def gradient(beta: Array) -> Array:
        return (y - special.expit(X @ beta)) @ X - beta / prior_sd**2

    return optimize.root(gradient, np.zeros(X.shape[1])).x


@posterior_mode.mistake("This is one iteration. Repeat until beta stops changing.")
def one_iteration(X: Array, y: Array, prior_sd: float) -> Array:
    omega = np.full(len(y), 0.25)
    return np.linalg.solve(*beta_conditional(omega, X, y - 0.5, 0, *_prior(prior_sd)))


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


def _steps() -> list[tuple[pd.DataFrame, str, float]]:
    women = load_dataset("pima")
    return [(women, "glu", 20), (women[:400], "bmi", 5)]


def _effect(
    women: pd.DataFrame, name: str, step: float, rows: Callable[[Array], Array]
) -> float:
    """Average over the posterior by reweighting draws of a normal approximation."""
    columns = ["one", "glu", "bmi", "age"]
    X, y = women.assign(one=1.0)[columns].to_numpy(), women["diabetes"].to_numpy()

    def log_posterior(betas: Array) -> Array:
        return _log_posterior(betas, X, y, 1, 10)

    peak = laplace_approximation(log_posterior, np.zeros(4), vectorized=True)
    betas = peak.sample(4000, seed=1)
    proposal = stats.multivariate_normal.logpdf(betas, peak.mode, peak.cov)
    psi = betas @ rows(X).T
    change = special.expit(psi + step * betas[:, [columns.index(name)]])
    change -= special.expit(psi)
    return special.softmax(log_posterior(betas) - proposal) @ change.mean(axis=1)


@returns(_steps, atol=0.003)
def average_effect(women: pd.DataFrame, name: str, step: float) -> float:
    return _effect(women, name, step, lambda X: X)


@average_effect.mistake("This is the effect for an average woman. Average the effects.")
def effect_at_the_average(women: pd.DataFrame, name: str, step: float) -> float:
    return _effect(women, name, step, lambda X: X.mean(axis=0, keepdims=True))
