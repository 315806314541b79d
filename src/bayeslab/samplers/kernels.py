"""How the HMC and NUTS steps use what warm-up has learnt."""

import math
from functools import partial

import numpy as np

from bayeslab.core.chains import Statistics, each_chain
from bayeslab.hmc import State, hmc_step, jittered_hmc_step
from bayeslab.nuts import nuts_step
from bayeslab.samplers.warm_up import Tuning

EARLY_DEPTH = 6
"""Long trajectories are wasted until warm-up has a rough mass matrix."""


def nuts_kernel(
    rng: np.random.Generator, state: State, tuning: Tuning, max_depth: int
) -> tuple[State, Statistics]:
    """Take a NUTS step in each chain."""
    target = tuning.target
    depth = min(max_depth, EARLY_DEPTH) if tuning.early else max_depth
    size = tuning.step_size
    if tuning.finished and tuning.funnel and rng.random() < 0.4:
        # One step size would keep the chains out of a funnel's neck, often without a
        # single divergence to say so. Some shorter steps let them in.
        size /= 4 ** rng.uniform(0.5, 1)
    step = partial(
        nuts_step,
        log_density=target.log_density,
        gradient=target.gradient,
        step_size=size,
        max_depth=depth,
    )
    states, statistics = each_chain(step)(rng, list(map(State, *state)))
    state = State(*map(np.array, zip(*states, strict=True)))
    return state, {**statistics, "step_size": size}


class HmcKernel:
    """Jittered HMC for a quarter orbit, in several pieces if it keeps hitting walls."""

    pieces = 1.0

    def __call__(
        self, rng: np.random.Generator, state: State, tuning: Tuning
    ) -> tuple[State, Statistics]:
        target, size = tuning.target, tuning.step_size
        path = max(tuning.spread, 1) * math.pi / 2 / self.pieces
        if tuning.early:
            path = min(path, size * 2**EARLY_DEPTH)
        steps = 0
        # Short paths make a random walk, whose reach grows as the root of their number.
        for _ in range(round(self.pieces**2) if tuning.finished else 1):
            state, statistics = jittered_hmc_step(
                rng, state, target.log_density, target.gradient, size, path
            )
            steps += statistics["n_steps"]
        if not tuning.finished:
            # No step size can cure a path that ends outside the support.
            outside = np.isinf(statistics["energy_error"]).mean()
            self.pieces = min(max(self.pieces * math.exp(0.2 * (outside - 0.12)), 1), 5)
        return state, {**statistics, "n_steps": steps}


def fixed_kernel(
    rng: np.random.Generator, state: State, tuning: Tuning, steps: int
) -> tuple[State, Statistics]:
    """Take an HMC step of the length that the user chose."""
    target, size = tuning.target, tuning.step_size
    return hmc_step(rng, state, target.log_density, target.gradient, size, steps)
