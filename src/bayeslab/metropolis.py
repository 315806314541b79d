"""The Metropolis-Hastings step (chapter 7)."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from bayeslab.core.chains import Statistics
from bayeslab.core.types import Array, BatchDensity

type Proposal = Callable[[np.random.Generator, Array], tuple[Array, Any]]
"""Maps the chains' positions to proposed ones, and log q(old | new) / q(new | old)."""


class State(NamedTuple):
    """Where the chains are: one row, and one log density, for each."""

    position: Array
    log_density: Array


def metropolis_step(
    rng: np.random.Generator, state: State, log_density: BatchDensity, propose: Proposal
) -> tuple[State, Statistics]:
    """Propose a move for every chain, and accept each by the Metropolis rule."""
    position, log_hastings = propose(rng, state.position)
    proposed = State(position, log_density(position))
    log_ratio = proposed.log_density - state.log_density + log_hastings
    state, accepted = accept_or_stay(rng, state, proposed, log_ratio)
    return state, {"accepted": accepted, "lp": state.log_density}


def accept_or_stay[S: NamedTuple](
    rng: np.random.Generator, current: S, proposed: S, log_ratio: Array
) -> tuple[S, Array]:
    """Move each chain with probability min(1, ratio); the others stay as they are."""
    accepted = np.log(rng.random(len(log_ratio))) < log_ratio
    fields = zip(proposed, current, strict=True)
    # Transposing puts the chains last, in line with `accepted`.
    chosen = [np.where(accepted, new.T, old.T).T for new, old in fields]
    return current._make(chosen), accepted


def random_walk(
    rng: np.random.Generator, position: Array, axes: Array
) -> tuple[Array, float]:
    """Propose a normal step with covariance axes @ axes.T, which is symmetric."""
    return position + rng.standard_normal(position.shape).dot(axes.T), 0.0
