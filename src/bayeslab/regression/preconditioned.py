"""HMC in coordinates where the posterior is nearly a standard normal (chapter 15)."""

import math
from copy import copy
from functools import partial

import numpy as np

from bayeslab.core.chains import Runner, Statistics, Trace, repeated
from bayeslab.core.types import Array, BatchDensity, Gradient
from bayeslab.hmc import State, hmc_step
from bayeslab.regression.fast.force import force_on
from bayeslab.regression.model import Model
from bayeslab.regression.shape import lag_correlations, refit
from bayeslab.samplers.warm_up import Kernel, Window, take_draws, warm_up
from bayeslab.step_size import StepSizeTuner
from bayeslab.whitening import Shape

QUARTER_TURN = math.pi / 2
"""The length of path that takes a standard normal to an independent point."""
WINDOWS = (30, 60, 150, 300)
"""Steps between refits of the shape. Warm-up ends early once the chains mix well."""
ENOUGH_WINDOW = 240
"""Draws in a window that settle a stride of 1. A stride of n takes n^2 as many."""
MAX_CORRELATION = 0.55
"""Between one kept draw and the next."""
MAX_LEAPFROGS = 200
MAX_LEAPFROGS_A_DRAW = 650
LOG_R_STRETCH = 1.5
"""The spread of beta depends on r, which holds log r back. Longer paths make up."""


def quarter_turn(
    rng: np.random.Generator,
    state: State,
    log_density: BatchDensity,
    gradient: Gradient,
    leapfrogs: int,
) -> tuple[State, Statistics]:
    """Take an HMC step that has no energy error if the target is a standard normal.

    Any force gives a valid step, since the accept test uses the true density. With
    this step size and this slightly stronger force, a leapfrog is an exact rotation.
    """
    angle = QUARTER_TURN * rng.uniform(0.85, 1.2) / leapfrogs
    boost = 1 / math.cos(angle / 2) ** 2

    def force(z: Array) -> Array:
        return boost * gradient(z)

    state = State(state.position, state.log_density, boost * state.slope)
    state, statistics = hmc_step(
        rng, state, log_density, force, math.sin(angle), leapfrogs
    )
    return State(state.position, state.log_density, state.slope / boost), statistics


def whitened(model: Model, shape: Shape) -> tuple[BatchDensity, Gradient]:
    """Return the log posterior and its gradient in the shape's coordinates."""

    def log_density(z: Array) -> Array:
        return model.log_posterior(shape.place(z))

    return log_density, force_on(model, shape)


class QuarterTurnKernel(Kernel):
    """Quarter turns, in a shape learnt from the model's curvature.

    The step size is the angle of one leapfrog. A draw is `stride` steps, which is at
    least `least_stride` if the limit on work allows.
    """

    def __init__(self, model: Model, least_stride: int = 1) -> None:
        self.model, self.least_stride = model, least_stride
        self.whiten = partial(whitened, model)
        self.tuner = StepSizeTuner(QUARTER_TURN / 3)
        self.correlations = np.empty(0)

    def step(self, rng: np.random.Generator, state: State) -> tuple[State, Statistics]:
        """Take one step in warm-up, and a whole draw's steps afterwards."""
        step = partial(
            quarter_turn,
            log_density=self.log_density,
            gradient=self.gradient,
            leapfrogs=self.leapfrogs,
        )
        return repeated(step, self.stride if self.frozen else 1)(rng, state)

    @property
    def leapfrogs(self) -> int:
        """The gradients in a step."""
        count = min(math.ceil(QUARTER_TURN / self.step_size), MAX_LEAPFROGS)
        # A spare leapfrog costs little beside the rest of a step, and saves rejections.
        return count + 1 if self.frozen else count

    @property
    def stride(self) -> int:
        """The steps between kept draws."""
        wanted = max(self.least_stride, self.needed_stride)
        return min(wanted, MAX_LEAPFROGS_A_DRAW // self.leapfrogs)

    def first_step_size(self, rng: np.random.Generator, state: State) -> float:
        """Carry on from the last window, since the shape changes little."""
        return max(min(self.tuner.settled, QUARTER_TURN), QUARTER_TURN / MAX_LEAPFROGS)

    def review(self, window: Window) -> bool:
        """Find the steps that a draw needs. Stop once a refitted shape has shown it."""
        is_first = self.correlations.size == 0
        self.correlations = lag_correlations(self.shape.place(window.positions))
        slowest = max(self.correlations.max(), MAX_CORRELATION)
        self.needed_stride = math.ceil(math.log(MAX_CORRELATION) / math.log(slowest))
        settled = max(math.sqrt(window.energies.size / ENOUGH_WINDOW), 1)
        return self.needed_stride <= settled and not is_first

    def reshape(self, rng: np.random.Generator, state: State, window: Window) -> State:
        """Refit the shape to all but the first fifth of the window."""
        draws = self.shape.place(window.positions)
        settled = draws[:, draws.shape[1] // 5 :]
        time = np.median((1 + self.correlations) / (1 - self.correlations))
        shape = refit(rng, self.model, self.shape, settled, None, time)
        if self.model.family.infers_r:
            shape = stretch_last(shape, LOG_R_STRETCH)
        return self.start(shape, draws[:, -1])


def sample_by_hmc(
    runner: Runner,
    kernel: QuarterTurnKernel,
    shape: Shape,
    starts: Array,
    target_accept: float,
    segments: int,
) -> Trace:
    """Warm up from a first shape, then take the draws.

    On small arrays NumPy moves thirty points almost as quickly as four. So each chain
    is `segments` runs from its start, warmed up side by side and then laid end to end.
    """
    wide = copy(runner)
    wide.chains, wide.draws = runner.chains * segments, -(-runner.draws // segments)
    runner.bar.total += sum(WINDOWS) + wide.draws - runner.draws
    state = kernel.start(shape, starts.repeat(segments, axis=0))
    state = warm_up(wide, kernel, state, WINDOWS, target_accept)
    positions, statistics = take_draws(wide, kernel, state)

    def join(runs: Array) -> Array:
        return runs.reshape(runner.chains, -1, *runs.shape[2:])[:, : runner.draws]

    return Trace(join(positions), {name: join(s) for name, s in statistics.items()})


def stretch_last(shape: Shape, factor: float) -> Shape:
    """Widen the last coordinate, leaving the others as they were given its value."""
    unit = shape.axes[-1] / shape.sd[-1]
    extra = (factor - 1) * np.outer(shape.axes @ unit, unit)
    return Shape(shape.centre, shape.axes + extra)
