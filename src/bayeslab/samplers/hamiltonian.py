"""Complete HMC and NUTS samplers: checks, warm-up, draws and warnings."""

import math
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from bayeslab import metropolis
from bayeslab.core.chains import (
    Runner,
    Trace,
    coordinate_labels,
    report,
)
from bayeslab.core.contracts import (
    as_points,
    batched,
    require_count,
    require_probability,
)
from bayeslab.core.types import Array, Gradient, LogDensity, Seed
from bayeslab.core.warnings import ConvergenceWarning, warn
from bayeslab.samplers.gradients import compare_near, guarded, widths
from bayeslab.samplers.kernels import FixedKernel, HmcKernel, NutsKernel
from bayeslab.samplers.scouting import are_spread, scout, warn_if_abandoned
from bayeslab.samplers.warm_up import Kernel, take_draws, warm_up, window_lengths
from bayeslab.whitening import Shape, whitened

if TYPE_CHECKING:
    from xarray import DataTree

MAX_DEPTH = 15
MAX_SCOUTED_DIMENSION = 50
"""Scouting moves one coordinate at a time. With more, only spread starts repay it."""
ADVICE = (
    "Take more draws and a longer warmup. If that fails, look at az.plot_trace for "
    "several modes, and put bounded or skewed parameters on a log or logit scale."
)


class DivergenceWarning(ConvergenceWarning):
    """Trajectories broke down, so part of the posterior may have been missed.

    >>> import bayeslab as bl
    >>> normal = lambda x: -x @ x / 2, lambda x: -x
    >>> with bl.expecting(bl.ConvergenceWarning):  # the steps are far too long
    ...     fit = bl.sample_hmc(*normal, [0], step_size=5, steps=5, seed=1)
    DivergenceWarning: ...
    """


def sample_nuts(
    log_density: LogDensity,
    gradient: Gradient,
    start: ArrayLike,
    *,
    draws: int = 1000,
    warmup: int = 1000,
    chains: int = 4,
    seed: Seed = None,
    target_accept: float = 0.85,
    max_tree_depth: int = 10,
    names: Sequence[str] | None = None,
    vectorized: bool = False,
    trust_gradient: bool = False,
    progress: bool = True,
) -> "DataTree":
    """Sample by the No-U-Turn sampler from `start`: one point, or one for each chain.

    `log_density` maps a point to a number, and `gradient` to its derivatives, which are
    tested against finite differences unless `trust_gradient`. If `vectorized`, both
    take (n, d) points.

    Warm-up learns a mass matrix, and a step size whose acceptance rate is near
    `target_accept`: a higher one means smaller steps. A trajectory doubles at most
    `max_tree_depth` times (15 is the limit).

    Each of `chains` discards `warmup` iterations, then keeps `draws`. `names` labels
    the coordinates. `seed` makes the run repeatable, and `progress=False` hides the
    bar. The result is a DataTree whose `posterior["theta"]` is (chain, draw,
    coordinate). A ConvergenceWarning says if the chains look unhealthy.

    >>> import bayeslab as bl
    >>> result = bl.sample_nuts(lambda x: -x @ x / 2, lambda x: -x, [0, 0], seed=1)
    >>> result.posterior["theta"].shape
    (4, 1000, 2)
    """
    depth = require_count("max_tree_depth", max_tree_depth, 1)
    if depth > MAX_DEPTH:
        raise ValueError(f"max_tree_depth must be at most {MAX_DEPTH}, not {depth}.")
    kernel = NutsKernel(depth)
    with Runner(draws, warmup, chains, seed, progress) as runner:
        points = as_points(start, runner.chains)
        labels = coordinate_labels(names, points.shape[1])
        functions = guarded(log_density, gradient, points, vectorized)
        trace = _sample(
            runner, kernel, *functions, points, target_accept, trust_gradient
        )
    if saturated := np.count_nonzero(trace.statistics["reached_max_treedepth"]):
        warn(
            f"{saturated} trajectories reached max_tree_depth={depth} before turning "
            "back. That costs efficiency, not correctness. Try a longer warmup, a "
            "parameterisation with lighter tails or a higher max_tree_depth.",
            ConvergenceWarning,
        )
    return _report(trace, labels)


def sample_hmc(
    log_density: LogDensity,
    gradient: Gradient,
    start: ArrayLike,
    *,
    draws: int = 1000,
    warmup: int = 1000,
    chains: int = 4,
    seed: Seed = None,
    target_accept: float = 0.8,
    step_size: float | None = None,
    steps: int | None = None,
    names: Sequence[str] | None = None,
    vectorized: bool = False,
    trust_gradient: bool = False,
    progress: bool = True,
) -> "DataTree":
    """Sample by Hamiltonian Monte Carlo from `start`: one point, or one for each chain.

    `log_density` maps a point to a number, and `gradient` to its derivatives, which are
    tested against finite differences unless `trust_gradient`. If `vectorized`, both
    take (n, d) points.

    Warm-up learns a mass matrix, a step size whose acceptance rate is near
    `target_accept`, and a path length, which is then jittered from draw to draw. Giving
    `step_size` and `steps` fixes the trajectory instead: the mass is one, and nothing
    is tuned or jittered.

    Each of `chains` discards `warmup` iterations, then keeps `draws`. `names` labels
    the coordinates. `seed` makes the run repeatable, and `progress=False` hides the
    bar. The result is a DataTree whose `posterior["theta"]` is (chain, draw,
    coordinate). A ConvergenceWarning says if the chains look unhealthy.

    >>> import bayeslab as bl
    >>> result = bl.sample_hmc(lambda x: -x @ x / 2, lambda x: -x, [0, 0], seed=1)
    >>> result.posterior["theta"].shape
    (4, 1000, 2)
    """
    if (step_size is None) != (steps is None):
        raise ValueError("Give both step_size and steps, or leave both to be tuned.")
    if step_size is not None and not 0 < step_size < math.inf:
        raise ValueError(f"step_size must be a positive number, not {step_size}.")
    kernel: Kernel = HmcKernel()
    if step_size is not None:
        kernel = FixedKernel(step_size, require_count("steps", steps, 1))
    with Runner(draws, warmup, chains, seed, progress) as runner:
        points = as_points(start, runner.chains)
        labels = coordinate_labels(names, points.shape[1])
        functions = guarded(log_density, gradient, points, vectorized)
        trace = _sample(
            runner, kernel, *functions, points, target_accept, trust_gradient
        )
    return _report(trace, labels)


def _sample(
    runner: Runner,
    kernel: Kernel,
    log_density: LogDensity,
    gradient: Gradient,
    points: Array,
    target_accept: float,
    trust_gradient: bool,
) -> Trace:
    require_probability("target_accept", target_accept)
    if not trust_gradient:
        compare_near(log_density, gradient, points[0])
    kernel.whiten = partial(whitened, log_density, gradient)
    evaluate, dimension = batched(log_density, vectorized=True), points.shape[1]
    if isinstance(kernel, FixedKernel):
        state = kernel.start(Shape(np.zeros(dimension), np.ones(dimension)), points)
        state, _ = runner.advance(kernel.step, state, runner.warmup)
    else:
        found = metropolis.State(points, log_density(points.copy()))
        if runner.warmup and (dimension <= MAX_SCOUTED_DIMENSION or are_spread(points)):
            found, _ = scout(runner.rng, found, evaluate)
        best = found.position[found.log_density.argmax()]
        state = kernel.start(Shape(best, widths(log_density, best)), found.position)
        windows = window_lengths(runner.warmup)
        state = warm_up(runner, kernel, state, windows, target_accept)
        points = np.vstack([points, found.position])
    if not trust_gradient:
        # At a far start the likelihood's steep slope hides a missing prior or Jacobian.
        compare_near(log_density, gradient, kernel.shape.place(state.position[0]))
    trace = take_draws(runner, kernel, state)
    warn_if_abandoned(points, trace, evaluate)
    return trace


def _report(trace: Trace, labels: Sequence[object]) -> "DataTree":
    statistics = trace.statistics
    for name in {"n_steps", "tree_depth"} & set(statistics):
        statistics[name] = statistics[name].astype(int)
    if count := np.count_nonzero(statistics["diverging"]):
        warn(
            f"{count} of {statistics['diverging'].size} trajectories diverged, so the "
            "draws may miss part of the posterior. A step outside the support counts "
            "as a divergence, and so does a NaN or an error in your functions. Put "
            "bounded parameters on a log or logit scale (bl.transform), write a "
            "hierarchical model in its non-centred form, or raise target_accept "
            "towards 0.99.",
            DivergenceWarning,
        )
    return report(trace, labels, ADVICE)
