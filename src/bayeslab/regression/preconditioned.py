"""HMC in coordinates where the posterior is nearly a standard normal (chapter 15)."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from bayeslab.core.chains import Runner, Statistics, Trace, repeated
from bayeslab.core.types import Array, BatchDensity, Gradient
from bayeslab.hmc import State, hmc_step
from bayeslab.regression.fast.force import force_on
from bayeslab.regression.model import Model
from bayeslab.regression.shape import Shape, lag_correlations, refit
from bayeslab.step_size import StepSizeTuner

QUARTER_TURN = math.pi / 2
"""The length of path that takes a standard normal to an independent point."""
WINDOWS = (30, 60, 150, 300)
"""Steps between refits of the shape. Warm-up ends early once the chains mix well."""
MAX_CORRELATION = 0.55
"""Between one kept draw and the next."""
MAX_LEAPFROGS = 200
MAX_LEAPFROGS_A_DRAW = 650
LOG_R_STRETCH = 1.5
"""The spread of beta depends on r, which holds log r back. Longer paths make up."""


class Tuning(NamedTuple):
    """What warm-up settled on."""

    shape: Shape
    leapfrogs: int
    stride: int

    def with_stride(self, stride: int) -> "Tuning":
        """Take this many steps a draw, or as many as the limit on work allows."""
        return self._replace(stride=min(stride, MAX_LEAPFROGS_A_DRAW // self.leapfrogs))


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


def warm_up(
    runner: Runner, model: Model, shape: Shape, positions: Array, acceptance: float
) -> tuple[Tuning, Array]:
    """Learn the shape, the leapfrogs in a step and the steps in a draw."""
    angle = QUARTER_TURN / 3
    for steps in WINDOWS:
        # A lone chain needs as many draws to learn from as four have.
        length = steps * math.ceil(4 / runner.chains)
        tuner = StepSizeTuner(angle, acceptance)
        draws = _tune(runner, model, shape, positions, tuner, length)
        angle = max(min(tuner.settled, QUARTER_TURN), QUARTER_TURN / MAX_LEAPFROGS)
        positions, correlations = draws[:, -1], lag_correlations(draws)
        slowest = max(correlations.max(), MAX_CORRELATION)
        stride = math.ceil(math.log(MAX_CORRELATION) / math.log(slowest))
        if steps == WINDOWS[-1] or (stride == 1 and steps > WINDOWS[0]):
            break
        time = np.median((1 + correlations) / (1 - correlations))
        shape = refit(runner.rng, model, shape, draws[:, length // 5 :], None, time)
        if model.family.infers_r:
            shape = shape.stretched(-1, LOG_R_STRETCH)
    # A spare leapfrog costs little beside the rest of a step, and saves rejections.
    return Tuning(shape, _leapfrogs(angle) + 1, 1).with_stride(stride), positions


def sample_by_hmc(
    runner: Runner, model: Model, tuning: Tuning, positions: Array
) -> Trace:
    """Take the draws, with everything frozen."""
    state, target = _start(model, tuning.shape, positions)
    step = repeated(partial(target, leapfrogs=tuning.leapfrogs), tuning.stride)
    _, trace = runner.advance(step, state, runner.draws)
    return Trace(tuning.shape.place(trace.positions), trace.statistics)


def _start(model: Model, shape: Shape, positions: Array) -> tuple[State, partial]:
    log_density, gradient = whitened(model, shape)
    z = shape.whiten(positions)
    step = partial(quarter_turn, log_density=log_density, gradient=gradient)
    return State(z, log_density(z), gradient(z)), step


def _tune(
    runner: Runner,
    model: Model,
    shape: Shape,
    positions: Array,
    tuner: StepSizeTuner,
    steps: int,
) -> Array:
    """Return one window of draws, in which `tuner` learns the angle of a leapfrog."""
    state, step = _start(model, shape, positions)

    def tuning_step(rng: np.random.Generator, state: State) -> tuple[State, Statistics]:
        # The tuner tries tiny angles in passing, which would cost most of warm-up.
        angle = max(tuner.step_size, tuner.settled / 1.5)
        state, statistics = step(rng, state, leapfrogs=_leapfrogs(angle))
        tuner.update(statistics["acceptance_rate"].mean())
        return state, {}

    runner.bar.total += steps
    _, trace = runner.advance(tuning_step, state, steps)
    return shape.place(trace.positions)


def _leapfrogs(angle: float) -> int:
    return min(math.ceil(QUARTER_TURN / angle), MAX_LEAPFROGS)
