"""The leapfrog integrator and the Hamiltonian Monte Carlo step (chapter 10).

Everything here has unit mass. Any other mass matrix is the same thing in other
coordinates, z with theta = centre + axes @ z, so samplers whiten the target instead.
"""

from typing import Any, NamedTuple

import numpy as np

from bayeslab.core.chains import Statistics
from bayeslab.core.types import Array, BatchDensity, Gradient
from bayeslab.metropolis import accept_or_stay

MAX_ENERGY_ERROR = 1000.0
"""A trajectory whose energy rises by more than this has diverged."""
MAX_STEPS = 1024


class State(NamedTuple):
    """A position, with the log density and its gradient (`slope`) there."""

    position: Array
    log_density: Any
    slope: Array


def leapfrog(
    position: Array, momentum: Array, slope: Array, gradient: Gradient, step_size: Any
) -> tuple[Array, Array, Array]:
    """Take one leapfrog step. `slope` is the gradient at `position`, already known."""
    half = step_size / 2
    momentum = momentum + half * slope
    position = position + step_size * momentum
    slope = gradient(position)
    momentum = momentum + half * slope
    return position, momentum, slope


def energy(log_density: Any, momentum: Array) -> Any:
    """Return the Hamiltonian: kinetic energy plus potential energy."""
    return np.vecdot(momentum, momentum) / 2 - log_density


def hmc_step(
    rng: np.random.Generator,
    state: State,
    log_density: BatchDensity,
    gradient: Gradient,
    step_size: Any,
    steps: int,
) -> tuple[State, Statistics]:
    """Flick every chain (one a row), follow it for some steps, and accept or stay."""
    momentum = rng.standard_normal(state.position.shape)
    energy_before = energy(state.log_density, momentum)

    position, slope = state.position, state.slope
    for _ in range(steps):
        position, momentum, slope = leapfrog(
            position, momentum, slope, gradient, step_size
        )
    proposed = State(position, log_density(position), slope)

    # fmin turns the NaN of an overflow into an infinite error, which is rejected.
    error = np.fmin(energy(proposed.log_density, momentum) - energy_before, np.inf)
    state, accepted = accept_or_stay(rng, state, proposed, -error)
    return state, {
        "acceptance_rate": np.exp(-np.maximum(error, 0)),
        "diverging": error > MAX_ENERGY_ERROR,
        "energy": energy_before + np.where(accepted, error, 0),
        "energy_error": error,
        "lp": state.log_density,
        "n_steps": steps,
    }


def jittered_hmc_step(
    rng: np.random.Generator,
    state: State,
    log_density: BatchDensity,
    gradient: Gradient,
    step_size: float,
    path_length: float = np.pi / 2,
) -> tuple[State, Statistics]:
    """Take an HMC step whose length varies at random, so that it cannot resonate.

    The default length is a quarter of an orbit of a standard normal target.
    """
    steps = path_length * rng.uniform(0.5, 1.5) / step_size
    steps = max(1, round(min(steps, MAX_STEPS)))
    step_sizes = step_size * rng.uniform(0.8, 1.2, (len(state.position), 1))
    return hmc_step(rng, state, log_density, gradient, step_sizes, steps)
