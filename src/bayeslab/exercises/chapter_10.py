"""Checks and known wrong answers for the exercises of chapter 10."""

import math
from typing import Any

import numpy as np
from scipy import special, stats

from bayeslab import hmc
from bayeslab.checking.draws import check_posterior
from bayeslab.classroom.datasets import load_dataset
from bayeslab.core.types import Array
from bayeslab.exercises.exercise import Function
from bayeslab.exercises.kinds import custom, model, require, returns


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


@acceptance_probability.mistake("The kinetic energy has a half in it.")
def no_half(
    log_p_old: float, rho_old: Array, log_p_new: float, rho_new: Array
) -> float:
    root = math.sqrt(2)
    return acceptance_probability(log_p_old, root * rho_old, log_p_new, root * rho_new)


@acceptance_probability.mistake("A rise in kinetic energy should count against a move.")
def kinetic_sign(
    log_p_old: float, rho_old: Array, log_p_new: float, rho_new: Array
) -> float:
    return acceptance_probability(log_p_old, rho_new, log_p_new, rho_old)


@acceptance_probability.mistake("A rise in total energy should count against a move.")
def error_reversed(
    log_p_old: float, rho_old: Array, log_p_new: float, rho_new: Array
) -> float:
    return acceptance_probability(log_p_new, rho_new, log_p_old, rho_old)


def skewed_gradient(theta: Array) -> Array:
    return 2 - np.exp(theta)


@returns(
    [
        (1.0, 0.0, np.negative, 0.3, 50),
        (np.array([0.2, -1.0]), np.array([1.0, 0.4]), skewed_gradient, 0.2, 7),
    ],
    parts=["the position", "the momentum"],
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


@trajectory.mistake("Update the momentum in two halves, one on each side of the move.")
def one_whole_kick(
    theta: Any, rho: Any, gradient: hmc.Gradient, step_size: float, steps: int
) -> tuple[Any, Any]:
    for _ in range(steps):
        rho = rho + step_size * gradient(theta)
        theta = theta + step_size * rho
    return theta, rho


@trajectory.mistake("Each update of the momentum is for half a step.")
def two_whole_kicks(
    theta: Any, rho: Any, gradient: hmc.Gradient, step_size: float, steps: int
) -> tuple[Any, Any]:
    return trajectory(theta, rho, lambda x: 2 * gradient(x), step_size, steps)


@trajectory.mistake("`gradient` is that of log p: it already points the way to push.")
def pushed_uphill(
    theta: Any, rho: Any, gradient: hmc.Gradient, step_size: float, steps: int
) -> tuple[Any, Any]:
    return trajectory(theta, rho, lambda x: -gradient(x), step_size, steps)


@trajectory.mistake("Return the final momentum as it is, without negating it.")
def negated(
    theta: Any, rho: Any, gradient: hmc.Gradient, step_size: float, steps: int
) -> tuple[Any, Any]:
    theta, rho = trajectory(theta, rho, gradient, step_size, steps)
    return theta, -rho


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


@growth_factor.mistake("The limit depends on the sd as well as the step.")
def sd_ignored(step_size: float, sd: float) -> float:
    return growth_factor(step_size, 1)


@growth_factor.mistake("This is the smaller modulus.")
def smaller_modulus(step_size: float, sd: float) -> float:
    return 1 / growth_factor(step_size, sd)


MASS, STEP_SIZE, STEPS = np.array([5.0, 0.6]), 0.9, 2
STAYS = "Is there an accept step, is it the right way round, and does `+=` alter theta?"
GLIDES = "Check the momentum's sd, the velocity and the number of steps."
ROLLS = "Do the kinetic energy and the leapfrog steps match Hamilton's equations?"
BALANCES = "Check where each gradient is taken, and both ends of the accept test."


@custom
def massive_step(answer: Function) -> None:
    # HMC with the wrong mass or path has the right target too, so three simple
    # terrains each test one part before the whole is run.
    rng, start, sd = np.random.default_rng(0), np.array([0.25, 1]), np.array([0.5, 2])

    def step(log_density: Function, gradient: Function, theta: Array = start) -> Array:
        arguments = theta.copy(), log_density, gradient, MASS.copy(), STEP_SIZE, STEPS
        moved = np.asarray(answer(rng, *arguments))
        require(moved.shape == (2,), "Return the next position alone, as an array.")
        return moved

    def demand(condition: Any, finding: str, hint: str) -> None:
        tried = f"With mass = {MASS.tolist()} and {STEPS} steps of {STEP_SIZE}"
        require(condition, f"{tried}, {finding}\nHint: {hint}")

    def pit(theta: Array) -> float:
        return 0.0 if np.array_equal(theta, start) else -100.0

    demand(
        np.array_equal(step(pit, np.zeros_like), start),
        "your chain moves to a point whose log density is lower by 100.",
        STAYS,
    )
    spread = np.std([step(lambda _: 0.0, np.zeros_like) for _ in range(600)], axis=0)
    demand(
        np.allclose(spread, STEPS * STEP_SIZE / np.sqrt(MASS), rtol=0.15),
        f"your moves on a flat log density have sds {spread.round(2).tolist()}, which "
        "is not right.",
        GLIDES,
    )
    demand(
        all((step(np.sum, np.ones_like) != start).all() for _ in range(100)),
        "you reject moves on a straight slope, where leapfrog has no energy error.",
        ROLLS,
    )
    oval, chain = (lambda x: -np.sum((x / sd) ** 2) / 2, lambda x: -x / sd**2), [start]
    for _ in range(6000):
        chain.append(step(*oval, chain[-1]))
    try:
        check_posterior(np.array(chain)[None], [stats.norm(0, each) for each in sd])
    except AssertionError as fault:
        finding = f"your 6,000 draws from normals with sds 0.5 and 2 fail. {fault}"
        demand(False, finding, BALANCES)


def _step_with(
    flick_power: float = 0.5, accepting: bool = True, roll: Function = trajectory
) -> Function:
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
        z, end = roll(
            theta / sd, rho, lambda z: sd * gradient(sd * z), step_size, steps
        )
        chance = acceptance_probability(
            log_density(theta), rho, log_density(sd * z), end
        )
        return sd * z if rng.random() < chance or not accepting else theta

    return step


massive_step.mistake(STAYS)(_step_with(accepting=False))
massive_step.mistake(GLIDES)(_step_with(flick_power=0))
massive_step.mistake(ROLLS)(_step_with(roll=two_whole_kicks))
massive_step.mistake(BALANCES)(_step_with(roll=stale_gradient))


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


@count_gradient.mistake("Differentiating the prior's square brings down a 2.")
def prior_halved(beta: Array, X: Array, y: Array) -> Array:
    return no_prior(beta, X, y) - beta / 8


@count_gradient.mistake("The prior should pull beta towards zero.")
def prior_repels(beta: Array, X: Array, y: Array) -> Array:
    return no_prior(beta, X, y) + beta / 4


@count_gradient.mistake("The mean of a count is the exponential, not the logistic.")
def logistic_mean(beta: Array, X: Array, y: Array) -> Array:
    return X.T @ (y - special.expit(X @ beta)) - beta / 4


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


@count_model.mistake("X @ beta is the log of the mean.")
def no_link(X: Array, y: Array, beta: Array) -> float:
    if (X @ beta < 0).any():
        return -np.inf
    return stats.poisson.logpmf(y, X @ beta).sum() - beta @ beta / 8
