"""Checks and known wrong answers for the exercises of chapter 12."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special, stats

from bayeslab.classroom.datasets import load_dataset
from bayeslab.core.types import Array
from bayeslab.exercises.exercise import Function
from bayeslab.exercises.kinds import custom, model, require, returns
from bayeslab.polya_gamma import sample_polya_gamma
from bayeslab.polya_gamma_moments import polya_gamma_mean


@returns([(9, 11, 2.3, 0, 2.5), (0, 1, 0.2, -1, 3), (2, 6, 1.1, 1.5, 0.5)])
def psi_given_omega(
    a: float, b: float, omega: float, prior_mean: float, prior_sd: float
) -> tuple[float, float]:
    weights = np.array([omega, prior_sd**-2.0])
    mean = np.average([(a - b / 2) / omega, prior_mean], weights=weights)
    return mean, weights.sum() ** -0.5


@psi_given_omega.mistake("You used the number of successes where kappa belongs.")
def successes_for_kappa(a: float, b: float, *rest: Any) -> tuple[float, float]:
    return psi_given_omega(a, 0, *rest)


@psi_given_omega.mistake("This is the variance; the question asks for the sd.")
def variance_for_sd(*case: Any) -> tuple[float, float]:
    mean, sd = psi_given_omega(*case)
    return mean, sd**2


@psi_given_omega.mistake("The prior mean has been left out.")
def no_prior_mean(
    a: float, b: float, omega: float, prior_mean: float, prior_sd: float
) -> tuple[float, float]:
    return psi_given_omega(a, b, omega, 0, prior_sd)


NO_CONSTANT = "This is the short series alone. Add the mean of the missing terms."
WRONG_MEAN = "The mean is wrong. Both the terms and the constant depend on b and z."
WRONG_SPREAD = "The mean is right, but the spread is not that of the first terms."


def _weights(z: float, terms: int) -> Array:
    return 2 / ((np.pi * (2 * np.arange(terms) + 1)) ** 2 + z**2)


@custom
def corrected_series(answer: Function) -> None:
    rng, size = np.random.default_rng(0), 40_000
    for b, z, terms in [(1, 0, 2), (3.5, -12, 2), (8, 30, 5)]:
        draws, weights = np.asarray(answer(rng, b, z, terms, size)), _weights(z, terms)
        require(draws.shape == (size,), "Return an array of `size` draws.")
        sd = np.sqrt(b * weights @ weights)
        margin = 5 * sd / np.sqrt(size)
        require(abs(draws.mean() - b * weights.sum()) > margin, NO_CONSTANT)
        require(abs(draws.mean() - polya_gamma_mean(b, z)) < margin, WRONG_MEAN)
        require(abs(draws.std() / sd - 1) < 0.04, WRONG_SPREAD)


@corrected_series.mistake(NO_CONSTANT)
def short_series(
    rng: np.random.Generator, b: float, z: float, terms: int, size: int
) -> Array:
    return rng.gamma(b, size=(size, terms)) @ _weights(z, terms)


@corrected_series.mistake(WRONG_MEAN)
def untilted_constant(
    rng: np.random.Generator, b: float, z: float, terms: int, size: int
) -> Array:
    return short_series(rng, b, z, terms, size) + b / 4 - b * _weights(0, terms).sum()


@corrected_series.mistake(WRONG_SPREAD)
def rescaled(
    rng: np.random.Generator, b: float, z: float, terms: int, size: int
) -> Array:
    draws = short_series(rng, b, z, terms, size)
    return draws * polya_gamma_mean(1, z) / _weights(z, terms).sum()


def _untilted_draws() -> list[tuple[Array, float, int, int]]:
    cases = [(1.3, 1, 1), (-0.6, 0, 4), (2.0, 5, 6)]
    return [(sample_polya_gamma(c[2], 0, size=500, seed=1), *c) for c in cases]


@returns(_untilted_draws)
def conditional_mean(omegas: Array, psi: float, a: float, b: float) -> float:
    return special.softmax((a - b / 2) * psi - omegas * psi**2 / 2) @ omegas


@conditional_mean.mistake("Completing the square left a factor that depends on omega.")
def factor_lost(omegas: Array, psi: float, a: float, b: float) -> float:
    return special.softmax(-omegas * (psi - (a - b / 2) / omegas) ** 2 / 2) @ omegas


@conditional_mean.mistake("This is the prior mean of omega. Weight the draws.")
def unweighted(omegas: Array, psi: float, a: float, b: float) -> float:
    return omegas.mean()


@model(
    [(9, 11, 0, 2.5), (0, 4, -1, 0.5)],
    at=[{"psi": value} for value in (-3.0, -0.2, 1.0, 4.0)],
)
def log_odds_model(
    a: float, b: float, prior_mean: float, prior_sd: float, psi: Array | float
) -> Array | float:
    return (
        a * psi
        - b * np.logaddexp(0, psi)
        + stats.norm.logpdf(psi, prior_mean, prior_sd)
    )


@log_odds_model.mistake("PyMC's `sigma` is the standard deviation, not the variance.")
def variance_for_sigma(
    a: float, b: float, prior_mean: float, prior_sd: float, psi: Array | float
) -> Array | float:
    return log_odds_model(a, b, prior_mean, prior_sd**2, psi)


def _signs() -> list[tuple[pd.DataFrame, str, float]]:
    patients = load_dataset("nodal")
    return [(patients, "xray", 2.5), (patients, "aged", 1), (patients, "acid", 0.5)]


@returns(_signs, atol=0.06)
def log_odds_ratio(patients: pd.DataFrame, sign: str, prior_sd: float) -> float:
    psi, means = np.linspace(-10, 10, 1001), []
    for _, outcomes in patients.groupby(sign)["r"]:
        log_density = log_odds_model(outcomes.sum(), len(outcomes), 0, prior_sd, psi)
        means.append(special.softmax(log_density) @ psi)
    return means[1] - means[0]


@log_odds_ratio.mistake("The groups are the wrong way round.")
def groups_swapped(*case: Any) -> float:
    return -log_odds_ratio(*case)


@log_odds_ratio.mistake("The prior's precision is one over its sd squared.")
def sd_for_variance(patients: pd.DataFrame, sign: str, prior_sd: float) -> float:
    return log_odds_ratio(patients, sign, np.sqrt(prior_sd))
