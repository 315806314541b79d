"""A complete Metropolis sampler: the step, and a warm-up that tunes it (chapter 7)."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from bayeslab.core.chains import (
    Runner,
    Statistics,
    Step,
    Trace,
    coordinate_labels,
    repeated,
    report,
)
from bayeslab.core.contracts import (
    as_points,
    batched,
    forgiving,
    require_count,
    score_start,
)
from bayeslab.core.diagnostics import MIN_ESS, far_downhill, refuse_runaway
from bayeslab.core.types import Array, BatchDensity, LogDensity, Seed
from bayeslab.core.warnings import ConvergenceWarning, warn
from bayeslab.laplace import laplace_approximation
from bayeslab.metropolis import Proposal, State, metropolis_step, random_walk

if TYPE_CHECKING:
    from xarray import DataTree

WINDOWS = (0, 0.05, 0.1, 0.2, 0.3, 0.5, 0.9, 1)
"""Where warm-up pauses to reshape the proposal, as fractions of its length."""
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

    >>> result = sample_metropolis(lambda x: -x[0] ** 2 / 2, [0], seed=1)
    >>> result.posterior["theta"].shape
    (4, 1000, 1)
    """
    evaluate = batched(log_density, vectorized)
    with Runner(draws, warmup, chains, seed, progress) as runner:
        points = as_points(start, runner.chains)
        labels = coordinate_labels(names, points.shape[1])
        first = state = State(points, score_start(evaluate, points))
        fixed = _fixed_proposal(proposal_sd, proposal, len(labels))
        if steps_per_draw is None:
            steps_per_draw = 1 if fixed else len(labels) + 2
        stride = require_count("steps_per_draw", steps_per_draw, 1)
        if fixed:
            step = _kernel(evaluate, fixed, stride)
            state, _ = runner.advance(step, state, runner.warmup)
        else:
            state, tuned = tune_random_walk(runner, state, evaluate, stride)
            step = _kernel(evaluate, tuned, stride)
        _, trace = runner.advance(step, state, runner.draws)
    _warn_if_abandoned(first, trace)
    return report(trace, labels, ADVICE)


def tune_random_walk(
    runner: Runner, state: State, log_density: BatchDensity, stride: int
) -> tuple[State, Proposal]:
    """Find the posterior, and learn a step with its shape and a good length."""
    state, shape = first_guess(runner.rng, state, log_density)
    dimension = len(shape)
    paces = even_paces(runner.rng, *state.position.shape)
    # Near the best for a normal target, from one dimension to many.
    best_length = length = 2.38 / math.sqrt(dimension)
    target = 0.234 + 0.066 / dimension
    gain, axes = 0.2, length * shape

    def propose(rng: np.random.Generator, position: Array) -> tuple[Array, float]:
        return position + next(paces).dot(axes.T), 0.0

    def tuning_step(rng: np.random.Generator, state: State) -> tuple[State, Statistics]:
        nonlocal length, axes
        state, statistics = metropolis_step(rng, state, log_density, propose)
        rate = np.count_nonzero(statistics["accepted"]) / runner.chains
        length *= math.exp(gain * (rate - target))
        axes = length * shape
        return state, statistics

    *windows, last = np.diff(np.round(np.multiply(WINDOWS, runner.warmup))).astype(int)
    for steps in windows:
        state, trace = runner.advance(repeated(tuning_step, stride), state, steps)
        shape, length = reshape(axes / best_length, trace.positions), best_length
        axes = length * shape
    gain = 0.05 / stride
    state, _ = runner.advance(repeated(tuning_step, stride), state, last)
    return state, propose


def even_paces(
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


def first_guess(
    rng: np.random.Generator, state: State, log_density: BatchDensity
) -> tuple[State, Array]:
    """Scout for the mass, then take its shape from Laplace if it has a peak."""
    state, lengths = scout(rng, state, log_density)
    best = state.position[state.log_density.argmax()]
    try:
        peak = laplace_approximation(log_density, best, vectorized=True)
    except ValueError:
        return state, np.diag(lengths)
    # Chains still far downhill skip the climb. One that found a rival mode stays
    # there, so that R-hat can report it.
    lost = far_downhill(state.log_density, peak.log_peak, len(best))
    position = np.where(lost[:, None], peak.mode, state.position)
    return State(position, log_density(position)), peak.axes


def scout(
    rng: np.random.Generator, state: State, log_density: BatchDensity
) -> tuple[State, Array]:
    """Step along one coordinate at a time, boldly resizing, until the climb ends."""
    score, start = forgiving(log_density), state
    lengths = np.where(state.position == 0, 1, np.abs(state.position)) / 3

    def propose(rng: np.random.Generator, position: Array) -> tuple[Array, float]:
        position = position.copy()
        position[:, axis] += rng.normal(0, lengths[:, axis])
        return position, 0.0

    def evaluate(points: Array) -> Array:
        return np.array([score(point) for point in points])

    for _ in range(15):
        before, moves = state.log_density, np.zeros(lengths.shape)
        for axis in list(range(lengths.shape[1])) * 15:
            state, statistics = metropolis_step(rng, state, evaluate, propose)
            lengths[:, axis] *= np.where(statistics["accepted"], 3, 0.5)
            moves[:, axis] += statistics["accepted"]
        climbing = (state.log_density - before).max() > 5 + lengths.shape[1]
        if not climbing and (np.abs(moves.mean(axis=0) - 6) < 3).all():
            break
    if np.ptp(start.position, axis=0).any():
        # Bold steps can hop between modes, and hide what spread starts would reveal.
        top, dimension = state.log_density.max(), lengths.shape[1]
        lost = far_downhill(start.log_density, top, dimension)
        position = np.where(lost[:, None], state.position, start.position)
        state = State(position, np.where(lost, state.log_density, start.log_density))
    return state, np.median(lengths, axis=0) / 2.38


def reshape(shape: Array, positions: Array) -> Array:
    """Blend a covariance root with the spread that the chains showed in a window."""
    if positions.shape[1] < 2:
        return shape
    dimension = len(shape)
    gaps = (positions - positions.mean(axis=1, keepdims=True)).reshape(-1, dimension)
    whitened = np.linalg.solve(shape, gaps.T)
    # The old shape counts as 20 draws a dimension: few moves make a noisy estimate.
    weight = 20 * dimension
    cov = (whitened @ whitened.T + weight * np.eye(dimension)) / (len(gaps) + weight)
    refuse_runaway(np.abs(shape).max() * np.sqrt(np.trace(cov)))
    variances, rotation = np.linalg.eigh(cov)
    return shape @ rotation * np.sqrt(np.maximum(variances, 1e-14 * variances.max()))


def _warn_if_abandoned(start: State, trace: Trace) -> None:
    """Long steps tried in warm-up can carry every chain out of a mode, past R-hat."""
    draws = trace.positions.reshape(-1, start.position.shape[1])
    if len(draws) < MIN_ESS:  # too few to have a range, as the report will say
        return
    beyond = np.maximum(start.position - draws.max(0), draws.min(0) - start.position)
    is_high = start.log_density > np.quantile(trace.statistics["lp"], 0.05)
    left = is_high & (beyond > 2 * draws.std(0)).any(axis=1)
    if left.any():
        warn(
            f"The start {start.position[left][0]} has as high a density as the draws, "
            "but none is near it, so they may miss a mode. Look at the density between "
            "the two, or try a proposal_sd that can cross the gap.",
            ConvergenceWarning,
        )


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
