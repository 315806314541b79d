"""A complete Metropolis sampler: the step, and a warm-up that tunes it (chapter 7)."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from bayeslab.core.chains import (
    Runner,
    Statistics,
    Step,
    coordinate_labels,
    repeated,
    report,
)
from bayeslab.core.contracts import (
    as_points,
    batched,
    require_count,
    score_start,
)
from bayeslab.core.diagnostics import far_downhill, refuse_runaway
from bayeslab.core.types import Array, BatchDensity, LogDensity, Seed
from bayeslab.laplace import LaplaceApproximation, laplace_approximation
from bayeslab.metropolis import Proposal, State, metropolis_step, random_walk
from bayeslab.samplers.scouting import scout, warn_if_abandoned
from bayeslab.whitening import Shape, fit_to_draws

if TYPE_CHECKING:
    from xarray import DataTree

WINDOWS = (0, 0.05, 0.1, 0.2, 0.3, 0.5, 0.9, 1)
"""Where warm-up pauses to reshape the proposal, as fractions of its length."""
NEGLIGIBLE_MASS = 1e-12
"""A mode with less, beside the best one's, is not worth a chain."""
ADVICE = (
    "Take more draws and a longer warmup, and leave the proposal to tune itself. If "
    "that fails, look at az.plot_trace for several modes, and put skewed parameters on "
    "a log or logit scale."
)


def sample_metropolis(
    log_density: LogDensity,
    start: ArrayLike,
    *,
    draws: int = 1000,
    warmup: int = 1000,
    chains: int = 4,
    seed: Seed = None,
    proposal_sd: ArrayLike | None = None,
    proposal: Proposal | None = None,
    steps_per_draw: int | None = None,
    names: Sequence[str] | None = None,
    vectorized: bool = False,
    progress: bool = True,
) -> "DataTree":
    """Sample by Metropolis-Hastings from `start`: one point, or one for each chain.

    By default a random walk is tuned in warm-up and then frozen. It needs
    about d times as many steps in d dimensions, so a draw is kept every d + 2 steps,
    which leaves room for skew; `steps_per_draw` changes that.

    `proposal_sd` (a number, or one a coordinate) fixes a normal walk instead, and
    `proposal(rng, positions)` replaces it: given one row a chain, it returns the
    proposed rows and log q(old | new) - log q(new | old) for each. With either,
    nothing is tuned and every step is kept.

    `log_density` maps a point to a number or, if `vectorized`, (n, d) points to (n,).
    Each of `chains` discards `warmup` iterations, then keeps `draws`. `names` labels
    the coordinates. `seed` makes the run repeatable, and `progress=False` hides the
    bar. The result is a DataTree whose `posterior["theta"]` is (chain, draw,
    coordinate). A ConvergenceWarning says if the chains look unhealthy.

    >>> import bayeslab as bl
    >>> result = bl.sample_metropolis(lambda x: -x[0] ** 2 / 2, [0], seed=1)
    >>> result.posterior["theta"].shape
    (4, 1000, 1)
    """
    evaluate = batched(log_density, vectorized)
    with Runner(draws, warmup, chains, seed, progress) as runner:
        points = as_points(start, runner.chains)
        labels = coordinate_labels(names, points.shape[1])
        state = State(points, score_start(evaluate, points))
        fixed = _fixed_proposal(proposal_sd, proposal, len(labels))
        if steps_per_draw is None:
            steps_per_draw = 1 if fixed else len(labels) + 2
        stride = require_count("steps_per_draw", steps_per_draw, 1)
        if fixed:
            step = _kernel(evaluate, fixed, stride)
            state, _ = runner.advance(step, state, runner.warmup)
        else:
            state, axes = first_guess(runner.rng, state, evaluate)
            points = np.vstack([points, state.position])
            state, tuned = tune_random_walk(runner, state, axes, evaluate, stride)
            step = _kernel(evaluate, tuned, stride)
        _, trace = runner.advance(step, state, runner.draws)
    warn_if_abandoned(points, trace, evaluate)
    return report(trace, labels, ADVICE)


def first_guess(
    rng: np.random.Generator, state: State, log_density: BatchDensity
) -> tuple[State, Array]:
    """Scout for the mass, then take its axes from Laplace if it has a peak."""

    def peak_above(point: Array) -> LaplaceApproximation | None:
        with suppress(ValueError):
            return laplace_approximation(log_density, point, vectorized=True)
        return None

    (position, heights), widths = scout(rng, state, log_density)
    if (peak := peak_above(position[heights.argmax()])) is None:
        return State(position, heights), np.diag(widths)
    # A chain still far downhill skips the climb to its own peak, if that holds mass.
    for chain in np.flatnonzero(far_downhill(heights, peak.log_peak, len(widths))):
        own = peak_above(position[chain]) or peak
        is_slight = own.log_evidence < peak.log_evidence + math.log(NEGLIGIBLE_MASS)
        position[chain] = peak.mode if is_slight else own.mode
    return State(position, log_density(position)), peak.axes


def tune_random_walk(
    runner: Runner, state: State, axes: Array, log_density: BatchDensity, stride: int
) -> tuple[State, Proposal]:
    """Learn a step with the posterior's shape and a good length."""
    dimension = len(axes)
    unit_steps = bactrian_steps(runner.rng, runner.chains, dimension)
    # Near the best for a normal target, from one dimension to many.
    length, target = 2.38 / math.sqrt(dimension), 0.234 + 0.066 / dimension
    correlation_time = 3 * (dimension + 2) / stride
    gain, step_axes = 0.2, length * axes

    def propose(rng: np.random.Generator, position: Array) -> tuple[Array, float]:
        return position + next(unit_steps).dot(step_axes.T), 0.0

    def tuning_step(rng: np.random.Generator, state: State) -> tuple[State, Statistics]:
        nonlocal step_axes
        state, statistics = metropolis_step(rng, state, log_density, propose)
        rate = np.count_nonzero(statistics["accepted"]) / runner.chains
        step_axes = step_axes * math.exp(gain * (rate - target))
        return state, statistics

    *windows, last = np.diff(np.round(np.multiply(WINDOWS, runner.warmup))).astype(int)
    for steps in filter(None, windows):
        state, (draws, _) = runner.advance(repeated(tuning_step, stride), state, steps)
        refuse_runaway(np.abs(step_axes).max())
        # Each chain has its own centre: the gap between modes is no guide to either.
        gaps = (draws - draws.mean(axis=1, keepdims=True)).reshape(-1, dimension)
        shape = Shape(np.zeros(dimension), step_axes / length)
        weights = np.full(len(gaps), 1 / len(gaps))
        step_axes = length * fit_to_draws(shape, gaps, weights, correlation_time).axes
    gain = 0.05 / stride
    state, _ = runner.advance(repeated(tuning_step, stride), state, last)
    return state, propose


def bactrian_steps(
    rng: np.random.Generator, chains: int, dimension: int
) -> Iterator[Array]:
    """Yield symmetric steps with unit covariance, all of nearly the same length.

    A normal step is often too short to be worth an evaluation. This is the Bactrian
    proposal of Yang and Rodríguez (2013), in any number of dimensions.
    """
    block = 1 + 2**14 // (chains * dimension)
    while True:
        direction, blur = rng.standard_normal((2, block, chains, dimension))
        direction /= np.sqrt(np.mean(direction**2, axis=-1, keepdims=True))
        yield from math.sqrt(0.9) * direction + math.sqrt(0.1) * blur


def _kernel(log_density: BatchDensity, propose: Proposal, stride: int) -> Step[State]:
    step = partial(metropolis_step, log_density=log_density, propose=propose)
    return repeated(step, stride)


def _fixed_proposal(
    proposal_sd: ArrayLike | None, proposal: Proposal | None, dimension: int
) -> Proposal | None:
    if proposal is not None:
        if proposal_sd is not None:
            raise ValueError("Give either proposal or proposal_sd, not both.")
        return partial(_checked_proposal, proposal)
    if proposal_sd is None:
        return None
    sd = np.asarray(proposal_sd, dtype=float)
    if sd.shape not in ((), (dimension,)) or not ((sd > 0) & (sd < np.inf)).all():
        raise ValueError(
            f"proposal_sd must be a positive number, or a list of {dimension}, not "
            f"{proposal_sd}."
        )
    return partial(random_walk, axes=np.eye(dimension) * sd)


def _checked_proposal(
    proposal: Proposal, rng: np.random.Generator, position: Array
) -> tuple[Array, Any]:
    result = proposal(rng, position.copy())
    if not isinstance(result, tuple) or np.shape(result[0]) != position.shape:
        raise ValueError(
            f"proposal must return points of shape {position.shape}, one row a chain, "
            "and their log Hastings ratios (0 if it is symmetric)."
        )
    proposed, log_hastings = map(np.asarray, result)
    # A ratio for each coordinate would otherwise broadcast across the chains.
    return proposed, log_hastings.sum(axis=1) if log_hastings.ndim > 1 else log_hastings
