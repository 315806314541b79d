"""The No-U-Turn step, with multinomial selection (chapter 11).

It advances one chain. As in `bayeslab.hmc`, the mass is one.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from bayeslab.core.chains import Statistics
from bayeslab.core.types import Array, Gradient, LogDensity
from bayeslab.hmc import MAX_ENERGY_ERROR, State, energy, leapfrog


class Point(NamedTuple):
    """One point of a trajectory."""

    position: Array
    log_density: float
    slope: Array
    momentum: Array
    error: float
    """How far the energy has risen since the start of the trajectory."""


class Tree(NamedTuple):
    """A run of consecutive points, ending with the one from which it grows."""

    points: list[Point]
    momentum_sum: Array
    stopped: bool
    """Whether any part of it has turned back or diverged."""


type Advance = Callable[[Point, int], Point]
"""Takes one leapfrog step from a point, forwards (+1) or backwards (-1) in time."""


def launch(
    state: State,
    momentum: Array,
    log_density: LogDensity,
    gradient: Gradient,
    step_size: float,
) -> tuple[Point, Advance]:
    """Return the first point of a trajectory, and the way to find the others."""
    first_energy = energy(state.log_density, momentum)

    def advance(old: Point, direction: int) -> Point:
        position, momentum, slope = leapfrog(
            old.position, old.momentum, old.slope, gradient, direction * step_size
        )
        height = log_density(position)
        error = float(energy(height, momentum) - first_energy)
        error = error if math.isfinite(error) else math.inf
        return Point(position, height, slope, momentum, error)

    return Point(*state, momentum, 0.0), advance


def turned(first: Point, last: Point, momentum_sum: Array) -> bool:
    """Say whether going on at either end of a run would bring its ends closer."""
    return momentum_sum.dot(first.momentum) <= 0 or momentum_sum.dot(last.momentum) <= 0


def join(old: Tree, new: Tree) -> Tree:
    """Put two trees end to end, and look for a U-turn."""
    a, b = old.points, new.points
    total = old.momentum_sum + new.momentum_sum
    stopped = new.stopped or turned(a[0], b[-1], total)
    if len(a) > 1 and not stopped:
        # A whole orbit can look like no turn at all, so test across the seam too.
        stopped = turned(a[0], b[0], old.momentum_sum + b[0].momentum)
        stopped = stopped or turned(a[-1], b[-1], a[-1].momentum + new.momentum_sum)
    return Tree(a + b, total, stopped)


def build_tree(edge: Point, direction: int, depth: int, advance: Advance) -> Tree:
    """Take 2**depth steps beyond `edge`, giving up as soon as any part stops."""
    if depth == 0:
        point = advance(edge, direction)
        return Tree([point], point.momentum, point.error > MAX_ENERGY_ERROR)
    near = build_tree(edge, direction, depth - 1, advance)
    if near.stopped:
        return near
    far = build_tree(near.points[-1], direction, depth - 1, advance)
    return join(near, far)


def doublings(
    rng: np.random.Generator, start: Point, advance: Advance, max_depth: int
) -> Iterator[tuple[Tree, Tree]]:
    """Double a trajectory until it stops, yielding each new half and the whole."""
    whole, direction = Tree([start], start.momentum, False), 1
    for depth in range(max_depth):
        if rng.random() < 0.5:  # grow from the other end
            whole = Tree(whole.points[::-1], whole.momentum_sum, False)
            direction = -direction
        new = build_tree(whole.points[-1], direction, depth, advance)
        whole = join(whole, new)
        yield new, whole
        if whole.stopped:
            return


def choose(rng: np.random.Generator, points: list[Point]) -> tuple[Point, float]:
    """Draw a point with weight exp(-error), and return the log of the total weight."""
    log_totals = np.logaddexp.accumulate([-point.error for point in points])
    log_uniform = -rng.standard_exponential()
    return points[log_totals.searchsorted(log_totals[-1] + log_uniform)], log_totals[-1]


def nuts_step(
    rng: np.random.Generator,
    state: State,
    log_density: LogDensity,
    gradient: Gradient,
    step_size: float,
    max_depth: int = 10,
) -> tuple[State, Statistics]:
    """Flick one chain, follow it until it turns, and move to a point on the way."""
    momentum = rng.standard_normal(len(state.position))
    start, advance = launch(state, momentum, log_density, gradient, step_size)
    halves, wholes = zip(*doublings(rng, start, advance, max_depth), strict=True)

    chosen, log_weight = start, 0.0
    for new in halves:
        if not new.stopped:
            candidate, new_log_weight = choose(rng, new.points)
            # Move to the new half with probability min(1, new weight / old weight).
            if -rng.standard_exponential() < new_log_weight - log_weight:
                chosen = candidate
            log_weight = np.logaddexp(log_weight, new_log_weight)

    state = State(chosen.position, chosen.log_density, chosen.slope)
    return state, describe(wholes[-1], start, chosen)


def describe(whole: Tree, start: Point, chosen: Point) -> Statistics:
    """Summarise a finished trajectory under ArviZ's names."""
    errors = [point.error for point in whole.points if point is not start]
    return {
        "acceptance_rate": sum(math.exp(-max(e, 0)) for e in errors) / len(errors),
        "diverging": max(errors) > MAX_ENERGY_ERROR,
        "energy": energy(start.log_density, start.momentum) + chosen.error,
        "energy_error": chosen.error,
        "lp": chosen.log_density,
        "max_energy_error": max(errors, key=abs),
        "n_steps": len(errors),
        "reached_max_treedepth": not whole.stopped,
        "tree_depth": len(errors).bit_length(),
    }
