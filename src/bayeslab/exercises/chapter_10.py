"""Checks and known wrong answers for the exercises of chapter 10."""

import math
from typing import Any

import numpy as np
from scipy import stats

from bayeslab import hmc
from bayeslab.classroom.datasets import load_dataset
from bayeslab.core.types import Array
from bayeslab.exercises.exercise import Function
from bayeslab.exercises.kinds import draws, model, returns


@returns(
    [
        (-1.0, np.array([1.0, 0.5]), -1.9, np.array([0.2, 0.1])),
        (-3.0, np.array([0.3]), -1.0, np.array([-2.2])),
        (-2.0, np.array([2.0, 0, 1]), -4.0, np.array([0.5, 0.1, 0])),
    ]
)
def acceptance_probability(
    log_p_old: float, rho_old: Array, log_p_new: float, rho_new: Array
) -> float:
    return min(1, uncapped(log_p_old, rho_old, log_p_new, rho_new))


@acceptance_probability.mistake("This is the ratio. A probability cannot exceed 1.")
def uncapped(
    log_p_old: float, rho_old: Array, log_p_new: float, rho_new: Array
) -> float:
    return math.exp(hmc.energy(log_p_old, rho_old) - hmc.energy(log_p_new, rho_new))


@acceptance_probability.mistake("The kinetic energy counts too.")
def no_kinetic_energy(
    log_p_old: float, rho_old: Array, log_p_new: float, rho_new: Array
) -> float:
    return min(1, math.exp(log_p_new - log_p_old))


@acceptance_probability.mistake("The potential energy is minus the log density.")
def terrain_upside_down(
    log_p_old: float, rho_old: Array, log_p_new: float, rho_new: Array
) -> float:
    return acceptance_probability(-log_p_old, rho_old, -log_p_new, rho_new)


@acceptance_probability.mistake("The terrain is -log p, not -p.")
def terrain_of_minus_p(
    log_p_old: float, rho_old: Array, log_p_new: float, rho_new: Array
) -> float:
    old, new = math.exp(log_p_old), math.exp(log_p_new)
    return acceptance_probability(old, rho_old, new, rho_new)


def skewed_gradient(theta: Array) -> Array:
    return 2 - np.exp(theta)


@returns(
    [
        (1.0, 0.0, np.negative, 0.3, 50),
        (np.array([0.2, -1.0]), np.array([1.0, 0.4]), skewed_gradient, 0.2, 7),
    ]
)
def trajectory(
    theta: Any, rho: Any, gradient: hmc.Gradient, step_size: float, steps: int
) -> tuple[Any, Any]:
    point = theta, rho, gradient(theta)
    for _ in range(steps):
        point = hmc.leapfrog(*point, gradient, step_size)
    return point[:2]


@trajectory.mistake("At which position is each half step's gradient taken?")
def stale_gradient(
    theta: Any, rho: Any, gradient: hmc.Gradient, step_size: float, steps: int
) -> tuple[Any, Any]:
    for _ in range(steps):
        kick = step_size * gradient(theta)
        theta, rho = theta + step_size * (rho + kick / 2), rho + kick
    return theta, rho


@trajectory.mistake("This is Euler's method. Leapfrog updates the two in turn.")
def euler(
    theta: Any, rho: Any, gradient: hmc.Gradient, step_size: float, steps: int
) -> tuple[Any, Any]:
    for _ in range(steps):
        theta, rho = theta + step_size * rho, rho + step_size * gradient(theta)
    return theta, rho


@returns([(0.5, 1.0), (2.1, 1.0), (1.0, 0.2), (5.0, 3.0)])
def growth_factor(step_size: float, sd: float) -> float:
    theta, rho = np.eye(2)
    matrix = trajectory(theta, rho, lambda x: -x / sd**2, step_size, 1)
    return np.abs(np.linalg.eigvals(matrix)).max()


@growth_factor.mistake("The gradient has the variance below it, not the sd.")
def sd_for_variance(step_size: float, sd: float) -> float:
    return growth_factor(step_size, math.sqrt(sd))


@growth_factor.mistake("This is the growth of the energy, which is a square.")
def energy_growth(step_size: float, sd: float) -> float:
    return growth_factor(step_size, sd) ** 2


def _chain(step: Function, rng: np.random.Generator, sd: Array, mass: Array) -> Array:
    def log_density(theta: Array) -> float:
        return -np.sum((theta / sd) ** 2) / 2

    chain = [sd / 2]
    for _ in range(6000):
        theta = chain[-1].copy()
        chain.append(step(rng, theta, log_density, lambda x: -x / sd**2, mass, 0.9, 2))
    return np.array(chain)[None]


@draws([(np.array([0.5, 2.0]), np.array([5.0, 0.6]))], run=_chain)
def massive_step(sd: Array, mass: Array) -> list[Any]:
    return [stats.norm(0, each) for each in sd]


def _step_with(flick_power: float, accepting: bool = True) -> Function:
    def step(
        rng: np.random.Generator,
        theta: Array,
        log_density: Function,
        gradient: hmc.Gradient,
        mass: Array,
        step_size: float,
        steps: int,
    ) -> Array:
        sd = mass**-0.5
        rho = sd * mass**flick_power * rng.standard_normal(len(theta))
        z, end = trajectory(
            theta / sd, rho, lambda z: sd * gradient(sd * z), step_size, steps
        )
        chance = acceptance_probability(
            log_density(theta), rho, log_density(sd * z), end
        )
        return sd * z if rng.random() < chance or not accepting else theta

    return step


massive_step.mistake("The momentum's variance is the mass, and not 1.")(_step_with(0))
massive_step.mistake("Without an accept step, the energy error biases the draws.")(
    _step_with(0.5, accepting=False)
)


def _counts() -> list[tuple[Array, Array, Array]]:
    pima = load_dataset("pima").assign(intercept=1.0)
    X, y = pima[["intercept", "age", "bmi"]].to_numpy(), pima["npreg"].to_numpy()
    return [(np.array([0.5, 0.02, 0]), X, y), (np.array([-2, 0.1]), X[:9, :2], y[:9])]


@returns(_counts)
def count_gradient(beta: Array, X: Array, y: Array) -> Array:
    return no_prior(beta, X, y) - beta / 4


@count_gradient.mistake("The prior has a gradient too.")
def no_prior(beta: Array, X: Array, y: Array) -> Array:
    return X.T @ y - X.T @ np.exp(X @ beta)


@count_gradient.mistake("This is the gradient of the terrain, which is minus log p.")
def downhill(beta: Array, X: Array, y: Array) -> Array:
    return -count_gradient(beta, X, y)


@model(
    [(np.array([[1, 0.5], [1, -1.0], [1, 2.0]]), np.array([2, 0, 7]))],
    at=[{"beta": np.array(beta)} for beta in [(0.0, 0.0), (1.0, 0.5), (-3.0, 1.5)]],
)
def count_model(X: Array, y: Array, beta: Array) -> float:
    log_likelihood = stats.poisson.logpmf(y, np.exp(X @ beta)).sum()
    return log_likelihood + stats.norm.logpdf(beta, 0, 2).sum()


@count_model.mistake("pm.Normal takes the sd, not the variance.")
def variance_for_sd(X: Array, y: Array, beta: Array) -> float:
    return count_model(X, y, beta=beta) + beta @ beta * (1 / 8 - 1 / 32)
