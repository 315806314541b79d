"""The warm-up of every Hamiltonian sampler: a step size and a shape (chapter 11)."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from bayeslab.core.chains import Runner, Statistics, Trace
from bayeslab.core.diagnostics import refuse_runaway
from bayeslab.core.types import Array, Gradient, LogDensity
from bayeslab.hmc import State, hmc_step
from bayeslab.step_size import StepSizeTuner
from bayeslab.whitening import Shape, estimate_axes, times

EARLY = 0.15
"""The part of warm-up in which chains are presumed to be still finding the mass."""
LAST = 0.15
"""The part at the end, in which only the step size is tuned."""


class Window(NamedTuple):
    """A stretch of warm-up, in whitened coordinates. Each begins (chain, draw)."""

    positions: Array
    slopes: Array
    energies: Array


class Kernel(ABC):
    """A step for all chains, with what warm-up has learnt for it so far.

    States are in the whitened coordinates of `shape`. A kernel that knows more of its
    target than the gradient can override how the step size and shape are learnt.
    """

    whiten: Callable[[Shape], tuple[LogDensity, Gradient]]
    """Gives the target in the coordinates of a shape."""
    tuner: StepSizeTuner
    early = frozen = False

    @abstractmethod
    def step(self, rng: np.random.Generator, state: State) -> tuple[State, Statistics]:
        """Advance every chain."""

    @property
    def step_size(self) -> float:
        """The size on trial or, after warm-up, the one that was settled on."""
        return self.tuner.settled if self.frozen else self.tuner.step_size

    @np.errstate(all="ignore")
    def start(self, shape: Shape, positions: Array) -> State:
        """Adopt a shape, and return the state of chains at these positions."""
        self.first_unit = np.abs(shape.axes).max()
        self.shape, (self.log_density, self.gradient) = shape, self.whiten(shape)
        z = shape.whiten(positions)
        return State(z, self.log_density(z), self.gradient(z))

    @np.errstate(all="ignore")
    def first_step_size(self, rng: np.random.Generator, state: State) -> float:
        """Halve the step until a single leapfrog step is likely to be accepted."""
        for size in 0.5 ** np.arange(60):
            _, trial = hmc_step(rng, state, self.log_density, self.gradient, size, 1)
            if trial["acceptance_rate"].mean() > 0.6:
                break
        return float(size)

    def review(self, window: Window) -> bool:
        """Take note of how a window went, and say whether warm-up may end early."""
        return False

    def reshape(self, rng: np.random.Generator, state: State, window: Window) -> State:
        """Adopt a shape that fits the window, and express the chains in it."""
        reach = 10 if self.early else 1
        axes = estimate_axes(window.positions, window.slopes, reach)
        self.change = change = Shape(state.position[0], axes)
        self.shape = self.shape.unwhiten(change)
        self.log_density, self.gradient = self.whiten(self.shape)
        refuse_runaway(np.abs(self.shape.axes).max(), self.first_unit)
        z = change.whiten(state.position)
        return State(z, state.log_density, times(state.slope, axes))


def warm_up(
    runner: Runner,
    kernel: Kernel,
    state: State,
    windows: Sequence[int],
    target_accept: float,
) -> State:
    """Tune the step size afresh in each window, reshape between them, then freeze."""
    for number, length in enumerate(windows):
        is_last = number == len(windows) - 1
        kernel.early = not is_last and sum(windows[:number]) < EARLY * sum(windows)
        guess = kernel.first_step_size(runner.rng, state)
        kernel.tuner = StepSizeTuner(guess, target_accept)
        state, window = _run_window(runner, kernel, state, length)
        if kernel.review(window) or is_last:
            break
        state = kernel.reshape(runner.rng, state, window)
    kernel.early, kernel.frozen = False, True
    return state


def take_draws(runner: Runner, kernel: Kernel, state: State) -> Trace:
    """Run a frozen kernel, and return its draws in the original coordinates."""
    _, trace = runner.advance(kernel.step, state, runner.draws)
    return Trace(kernel.shape.place(trace.positions), trace.statistics)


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


def _run_window(
    runner: Runner, kernel: Kernel, state: State, length: int
) -> tuple[State, Window]:
    slopes = np.empty((runner.chains, length, state.position.shape[1]))
    energies, tuner = np.empty((runner.chains, length)), kernel.tuner

    def step(rng: np.random.Generator, state: State) -> tuple[State, Statistics]:
        state, statistics = kernel.step(rng, state)
        slopes[:, tuner.count] = state.slope
        energies[:, tuner.count] = statistics["energy"]
        tuner.update(float(sum(statistics["acceptance_rate"])) / runner.chains)
        return state, {}

    state, trace = runner.advance(step, state, length)
    return state, Window(trace.positions, slopes, energies)
