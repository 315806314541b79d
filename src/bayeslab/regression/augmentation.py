"""The Pólya-Gamma Gibbs sampler of Polson, Scott and Windle (chapters 13 and 14)."""

from typing import Any

import numpy as np

from bayeslab.core.chains import Statistics
from bayeslab.core.types import Array
from bayeslab.gibbs import beta_conditional, draw_normal
from bayeslab.metropolis import State, metropolis_step
from bayeslab.polya_gamma import sample_polya_gamma
from bayeslab.regression.model import Model

DISPERSION_STEPS = 3
"""Metropolis steps for log r in each sweep: one would leave it the slowest to mix."""


def polya_gamma_step(
    rng: np.random.Generator,
    beta: Array,
    X: Array,
    b: Any,
    kappa: Array,
    offset: Any,
    prior_mean: Array,
    prior_sd: Array,
) -> Array:
    """Draw omega given beta, then beta given omega. `beta` may have one row a chain."""
    omega = sample_polya_gamma(b, beta @ X.T + offset, seed=rng)
    precision, linear = beta_conditional(omega, X, kappa, offset, prior_mean, prior_sd)
    return draw_normal(rng, precision, linear)


def dispersion_step(
    rng: np.random.Generator, position: Array, model: Model, step_sd: float
) -> Array:
    """Move log r, the last coordinate, by Metropolis with omega integrated out."""

    def propose(rng: np.random.Generator, position: Array) -> tuple[Array, float]:
        proposed = position.copy()
        proposed[:, -1] += rng.normal(0, step_sd, len(position))
        return proposed, 0.0

    state = State(position, model.log_posterior(position))
    for _ in range(DISPERSION_STEPS):
        state, _ = metropolis_step(rng, state, model.log_posterior, propose)
    return state.position


def gibbs_step(
    rng: np.random.Generator, position: Array, model: Model, step_sd: float = 1.0
) -> tuple[Array, Statistics]:
    """Take one sweep for every chain: log r if it is inferred, then omega and beta."""
    if model.family.infers_r:
        # r goes first, so that omega is always drawn for the current r.
        position = dispersion_step(rng, position, model, step_sd)
    beta, log_r = model.split(position)
    b, offset = model.family.logistic_form(log_r)
    kappa = model.family.y - b / 2
    prior = model.prior_mean[: model.terms], model.prior_sd[: model.terms]
    beta = polya_gamma_step(rng, beta, model.X, b, kappa, offset, *prior)
    return np.hstack([beta, position[:, model.terms :]]), {}
