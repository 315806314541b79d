"""The quadratic, or Laplace, approximation (chapter 6)."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from bayeslab.core.contracts import (
    as_bounds,
    as_points,
    batched,
    forgiving,
    score_start,
)
from bayeslab.core.types import Array, LogDensity
from bayeslab.curvature import MAX_DOUBLINGS, Quadratic, Score, measure_quadratic
from bayeslab.whitening import Shape

type Expansion = Callable[[Array, Array], Quadratic]
"""Maps a point, and a guess at the axes, to the Taylor expansion there."""

MAX_NEWTON_STEPS = 200


@dataclass(frozen=True, repr=False)
class LaplaceApproximation(Shape):
    """The normal distribution that matches a posterior's peak and its curvature.

    `laplace_approximation` returns one. Its `cov` is the inverse of minus the Hessian
    of the log density at the mode, and `sd` is the root of that diagonal. `marginal(i)`
    is one coordinate's distribution, and `sample(draws)` makes draws.

    >>> import bayeslab as bl
    >>> peak = bl.laplace_approximation(lambda x: -((x[0] - 3) ** 2) / 8, [0])
    >>> peak.mode.round(3), peak.cov.round(3)
    (array([3.]), array([[4.]]))
    """

    log_peak: float
    """The log density at the mode."""

    def __repr__(self) -> str:
        return f"LaplaceApproximation(mode={self.mode!r})"

    @property
    def mode(self) -> Array:
        """Where the density is highest."""
        return self.centre

    @property
    def log_evidence(self) -> float:
        """The log of the peak's height times the volume under the normal curve."""
        log_width = float(np.linalg.slogdet(self.axes).logabsdet)
        return self.log_peak + len(self.mode) / 2 * math.log(2 * math.pi) + log_width


def laplace_approximation(
    log_density: LogDensity,
    start: ArrayLike,
    bounds: ArrayLike | None = None,
    *,
    vectorized: bool = False,
) -> LaplaceApproximation:
    """Climb from `start` to a mode, and fit a normal to the curvature there.

    `log_density` maps a point to a number or, if `vectorized`, (n, d) points to (n,).
    `bounds` has a (low, high) for each coordinate. They confine the search and
    transform nothing, so the answer is on the scale given.

    The result is a `LaplaceApproximation`, with `mode`, `cov`, `sd` and `log_evidence`.
    A density with no smooth interior peak raises a ValueError.

    >>> import bayeslab as bl
    >>> peak = bl.laplace_approximation(lambda x: -((x[0] - 3) ** 2) / 8, [0])
    >>> peak.sd.round(6)
    array([2.])
    """
    score, point = _confine(log_density, start, bounds, vectorized)
    with np.errstate(all="ignore"):
        expand = partial(measure_quadratic, score)
        mode, quadratic = find_mode(score, sweep(score, point), expand)
        _require_peak(score, point, mode, quadratic)
    return LaplaceApproximation(mode, quadratic.axes, score(mode))


def find_mode(f: Score, x: Array, expand: Expansion) -> tuple[Array, Quadratic]:
    """Newton's method: head for the top of the local quadratic, again and again."""
    height = f(x)
    quadratic = expand(x, np.eye(len(x)))
    for _ in range(MAX_NEWTON_STEPS):
        previous = height
        x, height = line_search(f, x, height, quadratic.axes @ quadratic.slopes)
        if quadratic.at_edge or not quadratic.concave:
            # Newton's direction is unreliable against an edge or in a valley.
            x = sweep(f, x)
            height = f(x)
        quadratic = expand(x, quadratic.axes)
        if height - previous < 1e-10:
            break
    return x, quadratic


def line_search(f: Score, x: Array, height: float, step: Array) -> tuple[Array, float]:
    """Halve a step until it climbs, then double it for as long as that climbs more."""
    for _ in range(MAX_DOUBLINGS):
        if (x + step == x).all():
            return x, height
        if (reached := f(x + step)) >= height:
            break
        step = step / 2
    else:
        return x, height
    for _ in range(MAX_DOUBLINGS):
        if not (further := f(x + 2 * step)) > reached:
            break
        step, reached = 2 * step, further
    return x + step, reached


def sweep(f: Score, x: Array) -> Array:
    """Climb along each coordinate in turn, using no derivatives."""
    height = f(x)
    for step in np.diag(np.where(x == 0, 1, np.abs(x)) / 3):
        x, height = line_search(f, x, height, step)
        x, height = line_search(f, x, height, -step)
    return x


def _confine(
    log_density: LogDensity,
    start: ArrayLike,
    bounds: ArrayLike | None,
    vectorized: bool,
) -> tuple[Score, Array]:
    """Validate the start, and return it with a score that is -inf beyond `bounds`."""
    point = as_points(start, 1)[0]
    evaluate = batched(log_density, vectorized)
    score = forgiving(evaluate)
    if bounds is None:
        score_start(evaluate, point[None])
        return score, point
    low, high = as_bounds(bounds)
    if len(low) != len(point):
        raise ValueError(
            f"start has {len(point)} coordinate(s) and bounds has {len(low)}. "
            "Give one (low, high) for each coordinate."
        )

    def within(x: Array) -> bool:
        return bool(((low <= x) & (x <= high)).all())

    if not within(point):
        raise ValueError(f"The start {point} is outside the bounds. Move it inside.")
    score_start(evaluate, point[None])
    return (lambda x: score(x) if within(x) else -math.inf), point


def _require_peak(f: Score, start: Array, mode: Array, quadratic: Quadratic) -> None:
    is_peak = _is_peak(f, mode, quadratic)
    nudges = (
        quadratic.axes.T / 500 if is_peak else np.diag(abs(start) + abs(mode)) / 1e6
    )
    touches_edge = any(f(mode + nudge) + f(mode - nudge) == -np.inf for nudge in nudges)
    if is_peak and not touches_edge:
        return
    if (touches_edge or quadratic.at_edge) and np.abs(mode).max() < 1e100:
        raise ValueError(
            "The mode is on the boundary of the support, or of a region where "
            "log_density is NaN, so no normal curve fits there. Work on an unbounded "
            "scale (log or logit, with its Jacobian), or use grid_posterior or "
            "sample_metropolis."
        )
    raise ValueError(
        "The search found no smooth peak: the density is flat or keeps rising in some "
        "direction, or has a kink at its top. Check that every parameter has a proper "
        "prior and a part in the model, or use grid_posterior or sample_metropolis."
    )


def _is_peak(f: Score, mode: Array, quadratic: Quadratic) -> bool:
    axes, top = quadratic.axes, f(mode)
    # Half an sd out, a normal falls by 1/8. A plateau or a ridge is far from that.
    falls = np.array([[top - f(mode + a / 2), top - f(mode - a / 2)] for a in axes.T])
    return bool(
        quadratic.concave
        and quadratic.smooth
        and np.abs(quadratic.slopes).max() < 0.02
        and ((falls > 1e-4) & (falls < 10)).any(axis=1).all()
        and np.linalg.cond(axes / np.linalg.norm(axes, axis=1)[:, None]) < 1e9
    )
