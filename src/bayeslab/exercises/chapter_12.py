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


@returns(
    [(9, 11, 2.3, 0, 2.5), (0, 1, 0.2, -1, 3), (2, 6, 1.1, 1.5, 0.5)],
    parts=["the mean", "the sd"],
)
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
WRONG_MEAN = "Both the terms and the constant depend on b and z."
WRONG_SPREAD = "Only the first `terms` terms should vary, each with its own weight."


def _weights(z: float, terms: int) -> Array:
    return 2 / ((np.pi * (2 * np.arange(terms) + 1)) ** 2 + z**2)


@custom
def corrected_series(answer: Function) -> None:
    rng, size = np.random.default_rng(0), 40_000
    for b, z, terms in [(1, 0, 2), (3.5, -12, 2), (8, 30, 5)]:
        draws, weights = np.asarray(answer(rng, b, z, terms, size)), _weights(z, terms)
        tried = f"With b = {b}, z = {z}, terms = {terms}, your draws have"
        require(draws.shape == (size,), f"{tried} shape {draws.shape}, not ({size},).")
        mean, sd = polya_gamma_mean(b, z), np.sqrt(b * weights @ weights)
        margin = 5 * sd / np.sqrt(size)
        is_short = abs(draws.mean() - b * weights.sum()) < margin
        require(
            abs(draws.mean() - mean) < margin,
            f"{tried} mean {draws.mean():.4g}, and PG(b, z) has {mean:.4g}.\n"
            f"Hint: {NO_CONSTANT if is_short else WRONG_MEAN}",
        )
        require(
            abs(draws.std() / sd - 1) < 0.04,
            f"{tried} the right mean, but an sd of {draws.std():.3g} where those "
            f"terms have {sd:.3g}.\nHint: {WRONG_SPREAD}",
        )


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


@conditional_mean.mistake("This is the exact mean. Estimate it from `omegas` instead.")
def by_formula(omegas: Array, psi: float, a: float, b: float) -> float:
    return float(polya_gamma_mean(b, psi))


@conditional_mean.mistake("A normal bell has a half in its exponent.")
def no_half(omegas: Array, psi: float, a: float, b: float) -> float:
    return special.softmax(-omegas * psi**2) @ omegas


@conditional_mean.mistake("Omega multiplies the square of psi.")
def no_square(omegas: Array, psi: float, a: float, b: float) -> float:
    return special.softmax(-omegas * psi / 2) @ omegas


@model(
    [(9, 11, 0, 2.5), (0, 4, -1, 0.5)],
    at=[{"psi": value} for value in (0.4, -3.0, -0.2, 0.7, 4.0)],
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


@log_odds_model.mistake("The prior's variance is `prior_sd` squared.")
def sd_as_variance(a: float, b: float, mean: float, sd: float, psi: float) -> float:
    return log_odds_model(a, b, mean, np.sqrt(sd), psi)


@log_odds_model.mistake("Psi is a log-odds, and you have used it as a probability.")
def as_probability(a: int, b: int, mean: float, sd: float, psi: float) -> float:
    return stats.binom.logpmf(a, b, psi) + stats.norm.logpdf(psi, mean, sd)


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


@log_odds_ratio.mistake("This is the ratio in the sample, with no part for the prior.")
def sample_ratio(patients: pd.DataFrame, sign: str, prior_sd: float) -> float:
    return np.diff(special.logit(patients.groupby(sign)["r"].mean()))[0]


@log_odds_ratio.mistake("Omega must be drawn given the current psi, not from PG(b, 0).")
def untilted(patients: pd.DataFrame, sign: str, prior_sd: float) -> float:
    a, b = patients.groupby(sign)["r"].agg(["sum", "size"]).to_numpy().T
    omega = sample_polya_gamma(b, np.zeros((2000, 2)), seed=1)
    return np.diff((a - b / 2) / (omega + prior_sd**-2.0)).mean()
