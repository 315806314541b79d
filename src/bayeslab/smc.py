"""Sequential Monte Carlo: reweight, resample and move (chapter 27)."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy import optimize

from bayeslab.core.types import Array
from bayeslab.metropolis import accept_or_stay
from bayeslab.whitening import Shape, fit_to_draws

MAX_MOVES = 50
RARELY = 0.05
"""Steps shorten if fewer are accepted. Only long ones pass between modes."""
FORGOTTEN = 0.04
"""Moves stop when particles keep this share of their resampled positions."""


class Particles(NamedTuple):
    """A population: one row, and one of each log density, for each particle."""

    position: Array
    log_prior: Array
    log_likelihood: Array


type Scorer = Callable[[Array], Particles]
"""Evaluates the prior and the likelihood at rows of positions."""


class Stage(NamedTuple):
    """Particles from prior * likelihood**power, and the log of that curve's area."""

    power: float
    particles: Particles
    log_evidence: float
    memory: float
    """The share of their resampled positions that the moves left in the particles."""


def effective_number(log_weights: Array) -> float:
    """Return how many equally weighted draws would be worth as much as these."""
    weights = np.exp(log_weights - log_weights.max())
    return weights.sum() ** 2 / (weights @ weights)


def next_rise(log_likelihood: Array, most: float) -> float:
    """Return the rise in the power that halves the effective number, or `most`."""
    possible = log_likelihood[log_likelihood > -np.inf]

    def surplus(log_rise: float) -> float:
        return effective_number(np.exp(log_rise) * possible) - len(possible) / 2

    if surplus(np.log(most)) >= 0:
        return most
    # On a log scale, because under a wide prior the first rise may be 1e-20.
    least = 0.1 / np.ptp(possible)
    return np.exp(optimize.brentq(surplus, np.log(least), np.log(most), xtol=0.01))


def resample(rng: np.random.Generator, weights: Array) -> Array:
    """Lay the weights end to end, and return the rows under the teeth of a comb."""
    teeth = (rng.random() + np.arange(len(weights))) / len(weights)
    ends = np.cumsum(weights)
    return np.searchsorted(ends / ends[-1], teeth)


def move(
    rng: np.random.Generator,
    particles: Particles,
    score: Scorer,
    power: float,
    shapes: list[Shape],
    keep: float,
) -> tuple[Particles, Array]:
    """Take one Metropolis-Hastings step, with a normal for each part of the rows.

    With `keep` at 0 the proposal is a fresh draw from that normal. Nearer to 1, it is
    a blend of a fresh draw and the particle's own position.
    """
    positions, log_hastings = [], []
    parts = np.array_split(particles.position, len(shapes))
    for part, shape in zip(parts, shapes, strict=True):
        old = shape.whiten(part)
        new = keep * old + np.sqrt(1 - keep**2) * rng.standard_normal(old.shape)
        positions.append(shape.place(new))
        log_hastings.append((np.vecdot(new, new) - np.vecdot(old, old)) / 2)
    proposed = score(np.vstack(positions))
    log_ratio = proposed.log_prior - particles.log_prior + np.hstack(log_hastings)
    log_ratio += power * (proposed.log_likelihood - particles.log_likelihood)
    return accept_or_stay(rng, particles, proposed, log_ratio)


def scatter(
    rng: np.random.Generator,
    particles: Particles,
    score: Scorer,
    power: float,
    shapes: list[Shape],
) -> tuple[Particles, float]:
    """Move until copies have parted, and return the particles with their memory."""
    memory, stride = np.ones(len(particles.position)), 1.0
    height = particles.log_prior + power * particles.log_likelihood
    # A normal that is too narrow starves the tail that the next stage will need.
    widening = 1 + 0.2 / np.sqrt(particles.position.shape[1])
    for _ in range(MAX_MOVES):
        keep = np.sqrt(1 - stride**2)
        wide = [Shape(shape.centre, widening * shape.axes) for shape in shapes]
        particles, accepted = move(rng, particles, score, power, wide, keep)
        memory[accepted] *= keep
        before, height = height, particles.log_prior + power * particles.log_likelihood
        if (height - before).sum() > 3 * np.linalg.norm(height - before):
            # Particles that are still climbing had fallen behind their target.
            memory[:], shapes = 1, refit(shapes, particles.position)
        elif memory.mean() < FORGOTTEN:
            break
        stride = min(1.0, stride * np.clip(accepted.mean() / RARELY, 0.5, 1.5))
    return particles, memory.mean()


def refit(shapes: list[Shape], position: Array) -> list[Shape]:
    """Fit each half's normal to the other half, so that no particle shapes its own.

    Otherwise the particles huddle, which in many dimensions inflates the evidence.
    """
    fitted = []
    for shape, half in zip(shapes, np.array_split(position, 2)[::-1], strict=True):
        centred = Shape(half.mean(axis=0), shape.axes)
        equal = np.full(len(half), 1 / len(half))
        # Every stage shrinks the target a little, so no change is put down to chance.
        fitted.append(fit_to_draws(centred, half, equal, correlation_time=0))
    return fitted


def temper(
    rng: np.random.Generator, particles: Particles, score: Scorer
) -> Iterator[Stage]:
    """Carry draws from the prior to the posterior, and yield each stage on the way."""
    power, log_evidence = 0.0, 0.0
    shapes = 2 * [
        Shape(particles.position.mean(axis=0), particles.position.std(axis=0))
    ]
    while power < 1:
        # Reweight.
        rise = next_rise(particles.log_likelihood, 1 - power)
        top = particles.log_likelihood.max()  # taken out, so that nothing underflows
        weights = np.exp(rise * (particles.log_likelihood - top))
        log_evidence += rise * top + np.log(weights.mean())
        power += rise
        # Resample.
        rows = resample(rng, weights)
        particles = Particles(*(field[rows] for field in particles))
        # Move.
        shapes = refit(shapes, particles.position)
        particles, memory = scatter(rng, particles, score, power, shapes)
        yield Stage(power, particles, log_evidence, memory)
