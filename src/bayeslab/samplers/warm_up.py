"""The warm-up that HMC and NUTS share: a step size and a mass matrix (chapter 11)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from bayeslab import metropolis
from bayeslab.core.chains import Runner, Statistics
from bayeslab.core.contracts import batched
from bayeslab.core.diagnostics import far_downhill, refuse_runaway
from bayeslab.core.types import Array, Gradient, LogDensity
from bayeslab.hmc import State, hmc_step
from bayeslab.samplers.gradients import widths
from bayeslab.samplers.metropolis import scout
from bayeslab.step_size import StepSizeTuner
from bayeslab.whitening import Whitened, estimate_axes, times

EARLY = 0.15
"""The part of warm-up in which chains are presumed to be still finding the mass."""
LAST = 0.15
"""The part at the end, in which only the step size is tuned."""
LOW_BFMI = 0.6
"""A normal target has about 1, and the centred eight schools about 0.3."""
MAX_SCOUTED_DIMENSION = 50
"""Scouting moves one coordinate at a time, which is too slow for more."""


@dataclass
class Tuning:
    """What warm-up has learnt so far."""

    target: Whitened
    step_size: float
    spread: float = 1.0
    """The widest sd of the draws, in whitened coordinates."""
    funnel: bool = False
    """Whether the energy mixed slowly, a sign that the scale varies with position."""
    early: bool = False
    finished: bool = False


type Kernel = Callable[[np.random.Generator, State, Tuning], tuple[State, Statistics]]
"""A step for all chains, in the whitened coordinates of its tuning."""


@np.errstate(all="ignore")
def set_out(
    runner: Runner, log_density: LogDensity, gradient: Gradient, points: Array
) -> tuple[Whitened, State]:
    """Scout for the mass as Metropolis does, and measure a first unit for each axis."""
    best = 0
    if runner.warmup and points.shape[1] <= MAX_SCOUTED_DIMENSION:
        start = metropolis.State(points, log_density(points.copy()))
        found, _ = scout(runner.rng, start, batched(log_density, vectorized=True))
        usable = np.isfinite(gradient(found.position.copy())).all(axis=1)
        points = np.where(usable[:, None], found.position, points)
        best = log_density(points.copy()).argmax()
    axes = widths(log_density, points[best])
    target = Whitened(log_density, gradient, points[best], axes)
    return target, target.state_at((points - points[best]) / axes)


def window_lengths(warmup: int) -> list[int]:
    """Split a warm-up into windows that grow, and a last one for the step size.

    >>> window_lengths(100)
    [5, 5, 6, 9, 14, 46, 15]
    """
    early, growing = round(EARLY * warmup), warmup - max(round(LAST * warmup), 10)
    lengths: list[int] = []
    length = 5
    while sum(lengths) + length <= growing:
        lengths.append(length)
        if sum(lengths) >= early / 2:
            length = round(length * (1.5 if sum(lengths) >= early else 1.2))
    if lengths:
        lengths[-1] += growing - sum(lengths)
    return [*lengths, warmup - sum(lengths)]


def warm_up(
    runner: Runner, kernel: Kernel, state: State, tuning: Tuning, target_accept: float
) -> State:
    """Alternate between tuning the step size and reshaping the coordinates."""
    window = partial(run_window, runner, kernel, tuning, target_accept)
    *lengths, last = window_lengths(runner.warmup)
    done, first_unit = 0, tuning.target.axes.max()
    for length in lengths:
        tuning.early, done = done < EARLY * runner.warmup, done + length
        state, positions, slopes = window(state, length)
        if done < runner.warmup / 2:
            state, positions, slopes = rescue(state, positions, slopes)
        change = estimate_axes(positions, slopes, reach=10 if tuning.early else 1)
        tuning.target, state = tuning.target.reshaped(change, state)
        refuse_runaway(np.abs(tuning.target.axes).max(), first_unit)
        tuning.spread = _widest_sd(positions, change)
    tuning.early = False
    state, _, _ = window(state, last)
    tuning.finished = True
    return state


def run_window(
    runner: Runner,
    kernel: Kernel,
    tuning: Tuning,
    target_accept: float,
    state: State,
    length: int,
) -> tuple[State, Array, Array]:
    """Tune the step size afresh. Return the state, and the draws and their slopes."""
    guess = first_step_size(runner.rng, state, tuning.target)
    tuner = StepSizeTuner(guess, target_accept)
    slopes = np.empty((runner.chains, length, state.position.shape[1]))

    def step(rng: np.random.Generator, state: State) -> tuple[State, Statistics]:
        tuning.step_size = tuner.step_size
        state, statistics = kernel(rng, state, tuning)
        slopes[:, tuner.count] = state.slope
        tuner.update(float(sum(statistics["acceptance_rate"])) / runner.chains)
        return state, {"energy": statistics["energy"]}

    state, trace = runner.advance(step, state, length)
    tuning.step_size = tuner.settled
    if length > 20:
        energy = trace.statistics["energy"]
        tuning.funnel = np.mean(np.diff(energy) ** 2) < LOW_BFMI * energy.var()
    return state, trace.positions, slopes


@np.errstate(all="ignore")
def first_step_size(rng: np.random.Generator, state: State, target: Whitened) -> float:
    """Halve the step until a single leapfrog step is likely to be accepted."""
    for size in 0.5 ** np.arange(60):
        _, trial = hmc_step(rng, state, target.log_density, target.gradient, size, 1)
        if trial["acceptance_rate"].mean() > 0.6:
            break
    return float(size)


def rescue(state: State, positions: Array, slopes: Array) -> tuple[State, Array, Array]:
    """Move chains that are left far downhill to the best one, and forget their draws.

    A rival mode is not so far down: a chain in one stays, for R-hat to report.
    """
    heights = state.log_density
    lost = far_downhill(heights, heights.max(), positions.shape[2])
    source = np.where(lost, heights.argmax(), np.arange(len(heights)))
    return State(*(field[source] for field in state)), positions[~lost], slopes[~lost]


def _widest_sd(positions: Array, change: Array) -> float:
    inverse = 1 / change if change.ndim == 1 else np.linalg.inv(change).T
    return float(np.median(times(positions, inverse).std(axis=1), axis=0).max())
