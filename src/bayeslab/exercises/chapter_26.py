"""Checks and known wrong answers for the exercises of chapter 26."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special, stats

from bayeslab.classroom.datasets import load_dataset
from bayeslab.core.types import Array
from bayeslab.exercises.kinds import described, model, returns
from bayeslab.polya_gamma_moments import polya_gamma_mean
from bayeslab.samplers.ascent import variational_logistic

type Triple = tuple[float, float, float]


@returns([(1, 0.5, 0, 2), (-2, 3, 1, 0.7), (4, 0.1, 4, 1)])
def normal_kl(m_q: float, s_q: float, m_p: float, s_p: float) -> float:
    # Two points, one sd either side, average a quadratic exactly.
    cross = stats.norm.logpdf([m_q - s_q, m_q + s_q], m_p, s_p).mean()
    return -stats.norm(m_q, s_q).entropy() - cross


@normal_kl.mistake("This is the other direction. The average is over q.")
def other_direction(m_q: float, s_q: float, m_p: float, s_p: float) -> float:
    return normal_kl(m_p, s_p, m_q, s_q)


@normal_kl.mistake("Equal normals should give 0. Average the square in log q as well.")
def half_left_out(m_q: float, s_q: float, m_p: float, s_p: float) -> float:
    return normal_kl(m_q, s_q, m_p, s_p) + 0.5


@normal_kl.mistake("The arguments are sds, and not variances.")
def read_as_variances(m_q: float, s_q: float, m_p: float, s_p: float) -> float:
    return normal_kl(m_q, s_q**0.5, m_p, s_p**0.5)


@normal_kl.mistake("Check the sign of the log of the ratio of the sds.")
def log_ratio_reversed(m_q: float, s_q: float, m_p: float, s_p: float) -> float:
    return normal_kl(m_q, s_q, m_p, s_p) - 2 * np.log(s_p / s_q)


def _sweeps() -> list[tuple]:
    X, V = np.array([[1, -2], [1, 0.5], [1, 3]]), np.array([[0.9, -0.4], [-0.4, 0.6]])
    return [
        described("three single trials", X, np.ones(3), np.array([0.3, 1]), V),
        described("1, 4 and 9 trials", X, np.array([1, 4, 9]), np.zeros(2), 3 * V),
    ]


@returns(_sweeps)
def omega_means(X: Array, trials: Array, m: Array, V: Array) -> Array:
    return polya_gamma_mean(trials, np.diag(X @ (V + np.outer(m, m)) @ X.T) ** 0.5)


@omega_means.mistake("This is the bug. The mean of a square is not the mean, squared.")
def mean_plugged_in(X: Array, trials: Array, m: Array, V: Array) -> Array:
    return omega_means(X, trials, m, 0 * V)


@omega_means.mistake("The coefficients are correlated, so all of V matters.")
def diagonal_only(X: Array, trials: Array, m: Array, V: Array) -> Array:
    return omega_means(X, trials, m, np.diag(np.diag(V)))


@omega_means.mistake("The tilt is c, and you have passed its square.")
def no_root(X: Array, trials: Array, m: Array, V: Array) -> Array:
    return polya_gamma_mean(trials, np.diag(X @ (V + np.outer(m, m)) @ X.T))


@returns(
    [
        (np.array([[4, 1.5], [1.5, 1]]),),
        (np.array([[2, 1, -0.5], [1, 9, 1], [-0.5, 1, 0.5]]),),
    ]
)
def mean_field_sds(cov: Array) -> Array:
    minors = [np.delete(np.delete(cov, j, 0), j, 1) for j in range(len(cov))]
    return np.sqrt(np.linalg.det(cov) / np.linalg.det(minors))


@mean_field_sds.mistake("These are the marginal sds. Mean field's are smaller.")
def marginal_sds(cov: Array) -> Array:
    return np.sqrt(np.diag(cov))


@mean_field_sds.mistake("These are the variances, and the question asks for sds.")
def variances(cov: Array) -> Array:
    return mean_field_sds(cov) ** 2


@mean_field_sds.mistake("These are roots of precisions, and not of variances.")
def upside_down(cov: Array) -> Array:
    return 1 / mean_field_sds(cov)


def _regressions() -> list[tuple]:
    pima = load_dataset("pima")
    return [
        described(f"{name} in the Pima data", pima[name], pima["diabetes"])
        for name in ["glu", "ped", "npreg"]
    ]


def _ratio(x: Any, y: Any, prior_sd: float) -> float:
    X = np.column_stack([np.ones(len(x)), x])
    fit = variational_logistic(X, y, prior_sd=prior_sd)
    return np.sqrt(1 - (fit.cov[0, 1] / fit.sd.prod()) ** 2)


@returns(_regressions, rtol=1e-3)
def slope_sd_ratio(x: Any, y: Any) -> float:
    return _ratio(x, y, 100)


@slope_sd_ratio.mistake("Use `x` as it is given, without centring it.")
def centred_inside(x: Any, y: Any) -> float:
    return slope_sd_ratio(x - x.mean(), y)


@slope_sd_ratio.mistake("This is the ratio of the variances.")
def variance_ratio(x: Any, y: Any) -> float:
    return slope_sd_ratio(x, y) ** 2


@slope_sd_ratio.mistake("The ratio is upside down. Mean field's sd goes on top.")
def ratio_reversed(x: Any, y: Any) -> float:
    return 1 / slope_sd_ratio(x, y)


@slope_sd_ratio.mistake("Pass `prior_sd=100`. The default is narrower.")
def default_prior(x: Any, y: Any) -> float:
    return _ratio(x, y, 2.5)


@returns(
    [(np.array([4.1, 5.3, 3.8, 6.0]), 1, 1), (np.array([120.0, 95, 143]), 0.5, 30)],
    rtol=1e-3,
    parts=["the sd", "the shape", "the rate"],
)
def normal_ascent(y: Array, a: float, b: float) -> Triple:
    n = len(y)
    precision = (a + (n - 1) / 2) / (b + n * y.var() / 2)
    return (n * precision) ** -0.5, a + n / 2, (a + n / 2) / precision


@normal_ascent.mistake("The mean of (y - mu)**2 under q includes the variance of mu.")
def mu_taken_as_known(y: Array, a: float, b: float) -> Triple:
    shape, rate = a + len(y) / 2, b + len(y) * y.var() / 2
    return (rate / shape / len(y)) ** 0.5, shape, rate


@normal_ascent.mistake("The first part should be an sd, and yours is a variance.")
def variance_returned(y: Array, a: float, b: float) -> Triple:
    sd, shape, rate = normal_ascent(y, a, b)
    return sd**2, shape, rate


@normal_ascent.mistake("The prior on mu is flat, so it adds nothing to the shape.")
def conjugate_shape(y: Array, a: float, b: float) -> Triple:
    return normal_ascent(y, a + 0.5, b)


def _households() -> list[tuple]:
    wells = load_dataset("wells")
    return [described(f"every {n}th household", wells[::n]) for n in (40, 150)]


def _wells(table: pd.DataFrame, beta: Array, scale: bool, prior_sd: float) -> float:
    x = table[["arsenic", "distance"]]
    psi = beta[0] + ((x - x.mean()) / x.std() if scale else x) @ beta[1:]
    log_likelihood = special.log_expit(np.where(table["switch"] == "yes", psi, -psi))
    return log_likelihood.sum() - beta @ beta / (2 * prior_sd**2)


@model(
    _households,
    at=[{"beta": np.array(b)} for b in [(0.3, 0.5, -0.1), (-2, 1, 0.1), (3, -1.5, 0)]],
)
def wells_model(table: pd.DataFrame, beta: Array) -> float:
    return _wells(table, beta, True, 2)


@wells_model.mistake("Standardise both predictors first.")
def unscaled(table: pd.DataFrame, beta: Array) -> float:
    return _wells(table, beta, False, 2)


@wells_model.mistake("`pm.Normal` takes the standard deviation, and not the variance.")
def prior_variance(table: pd.DataFrame, beta: Array) -> float:
    return _wells(table, beta, True, 4)


@wells_model.mistake('The event is that `switch` is "yes".')
def event_reversed(table: pd.DataFrame, beta: Array) -> float:
    return wells_model(table, -beta)
