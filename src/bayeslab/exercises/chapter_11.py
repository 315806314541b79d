"""Checks and known wrong answers for the exercises of chapter 11."""

import numpy as np
from scipy import special, stats

from bayeslab.classroom.datasets import load_dataset
from bayeslab.core.types import Array
from bayeslab.exercises.kinds import model, returns

BENDING = np.array([[2.0, 0], [2, 1], [1, 1], [-1, 0.5]])
WIDE_ARC = np.array([[1.0, 2], [2, 1], [2, -1], [1, -2]])


@returns([(BENDING[:3],), (BENDING,), (BENDING[::-1],), (WIDE_ARC,)])
def has_turned(momenta: Array) -> bool:
    return bool((momenta[[0, -1]] @ momenta.sum(axis=0)).min() <= 0)


@has_turned.mistake("A trajectory can turn at either end.")
def last_end_only(momenta: Array) -> bool:
    return bool(momenta[-1] @ momenta.sum(axis=0) <= 0)


@has_turned.mistake("One end that has turned is enough.")
def both_ends_needed(momenta: Array) -> bool:
    return last_end_only(momenta) and last_end_only(momenta[::-1])


@has_turned.mistake("Compare each end with the span of the path, not with the other.")
def ends_compared(momenta: Array) -> bool:
    return bool(momenta[0] @ momenta[-1] <= 0)


@returns([(np.array([3.0, 3.1, 2.9, 9]),), (np.array([5000.0, 5001, 5900, 4999.5]),)])
def selection(energies: Array) -> Array:
    return special.softmax(-energies)


@selection.mistake("Should a high energy make a point more probable, or less?")
def sign_reversed(energies: Array) -> Array:
    return special.softmax(energies)


@selection.mistake("Large energies underflow. Subtract a constant before np.exp.")
@np.errstate(all="ignore")
def raw_weights(energies: Array) -> Array:
    return np.exp(-energies) / np.exp(-energies).sum()


@returns([(2,), (8,), (64,)])
def mean_squared_jumps(n: int) -> tuple[float, float]:
    squares = np.subtract.outer(np.arange(n), np.arange(n)) ** 2
    return squares.mean(), squares[: n // 2, n // 2 :].mean()


@mean_squared_jumps.mistake("The points also vary within each half.")
def centres_only(n: int) -> tuple[float, float]:
    return (n**2 - 1) / 6, n**2 / 4


@returns([(np.random.default_rng(0).normal(size=(2, 3, d)),) for d in (2, 4)])
def to_funnel(z: Array) -> Array:
    x = stats.norm.ppf(special.ndtr(z), scale=np.exp(3 * z[..., :1]) ** 0.5)
    x[..., 0] = 3 * z[..., 0]
    return x


@to_funnel.mistake("exp(v) is the variance. A standard normal is scaled by the sd.")
def scaled_by_variance(z: Array) -> Array:
    v = 3 * z[..., :1]
    return np.concatenate([v, np.exp(v) * z[..., 1:]], axis=-1)


@model(
    [(np.array([28.0, 8, -3]), np.array([15.0, 10, 16]))],
    at=[
        {"mu": 0.0, "tau": 1.0, "z": np.zeros(3)},
        {"mu": 6.0, "tau": 25.0, "z": np.array([1.0, -0.5, 0.2])},
        {"mu": -9.0, "tau": 0.1, "z": np.array([-2.0, 1.0, 0.7])},
    ],
)
def schools_model(y: Array, sigma: Array, mu: float, tau: float, z: Array) -> float:
    return _without_tau_prior(y, sigma, mu, tau, z) + stats.halfnorm.logpdf(tau, 0, 10)


def _without_tau_prior(
    y: Array, sigma: Array, mu: float, tau: float, z: Array
) -> float:
    log_prior = stats.norm.logpdf(mu, 0, 5) + stats.norm.logpdf(z).sum()
    return log_prior + stats.norm.logpdf(y, mu + tau * z, sigma).sum()


@schools_model.mistake("This is the chapter's half-Cauchy prior.")
def half_cauchy(y: Array, sigma: Array, mu: float, tau: float, z: Array) -> float:
    return _without_tau_prior(y, sigma, mu, tau, z) + stats.halfcauchy.logpdf(tau, 0, 5)


@schools_model.mistake("pm.Normal takes the standard errors, not their squares.")
def variances_for_sds(y: Array, sigma: Array, mu: float, tau: float, z: Array) -> float:
    return schools_model(y, sigma**2, mu=mu, tau=tau, z=z)


def _flights() -> list[tuple[Array, Array]]:
    k, rng = load_dataset("challenger")["failures"].to_numpy(), np.random.default_rng(1)
    return [(rng.normal(size=2 + n), k[:n]) for n in (len(k), 4)]


@returns(_flights, rtol=1e-5, atol=1e-6)
def rings_gradient(x: Array, k: Array) -> Array:
    def log_posterior(x: Array) -> float:
        tau = np.exp(x[1])
        chances = special.expit(x[0] + tau * x[2:])
        log_prior = stats.norm.logpdf([x[0] / 3, tau, *x[2:]]).sum() + x[1]
        return log_prior + stats.binom.logpmf(k, 6, chances).sum()

    steps = 1e-5 * np.eye(len(x))
    return np.array([log_posterior(x + h) - log_posterior(x - h) for h in steps]) / 2e-5


@rings_gradient.mistake("The log Jacobian has a derivative too.")
def no_jacobian(x: Array, k: Array) -> Array:
    return rings_gradient(x, k) - np.eye(len(x))[1]


@rings_gradient.mistake("The coordinate is log tau, so the chain rule adds a factor.")
def no_chain_rule(x: Array, k: Array) -> Array:
    slope = no_jacobian(x, k)
    slope[1] = slope[1] / np.exp(x[1]) + 1
    return slope
