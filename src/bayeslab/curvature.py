"""The slope and curvature of a log density, whatever its units (chapter 6)."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from bayeslab.core.types import Array

type Score = Callable[[Array], float]

MAX_DOUBLINGS = 200
"""How far a search may stretch or shrink a step: a factor of 1e60."""


@dataclass(frozen=True)
class Quadratic:
    """A second-order Taylor expansion, along the axes that make it separable."""

    axes: Array
    """One direction a column, each as long as the sd that its curvature implies."""
    slopes: Array
    """The slope along each axis, per length of that axis."""
    concave: bool
    """Whether it curves downwards in every direction."""
    smooth: bool = True
    """Whether differences over two step sizes agreed on the curvature."""
    at_edge: bool = False
    """Whether the edge of the support cut those steps short."""


def diagonalise(gradient: Array, hessian: Array, basis: Array) -> Quadratic:
    """Build the expansion from derivatives taken along the columns of `basis`."""
    # Scale first: eigenvalues lose the small units beside the large ones.
    units = np.sqrt(np.abs(np.diag(hessian)))
    units[units == 0] = 1
    curvatures, rotation = np.linalg.eigh(-hessian / units / units[:, None])
    whiten = rotation / units[:, None] / np.sqrt(np.maximum(np.abs(curvatures), 1e-16))
    return Quadratic(basis @ whiten, gradient @ whiten, bool(curvatures.min() > 0))


def finite_differences(f: Score, x: Array, steps: Array) -> tuple[Array, Array]:
    """Estimate the gradient and Hessian of f at x along the columns of `steps`."""
    centre = f(x)
    ahead = np.array([f(x + step) for step in steps.T])
    behind = np.array([f(x - step) for step in steps.T])
    gradient = (ahead - behind) / 2
    hessian = np.diag(ahead - 2 * centre + behind)
    for i, j in zip(*np.triu_indices(len(x), k=1), strict=True):
        diagonal = steps[:, i] + steps[:, j]
        bend = f(x + diagonal) - 2 * centre + f(x - diagonal)
        hessian[i, j] = hessian[j, i] = (bend - hessian[i, i] - hessian[j, j]) / 2
    return gradient, hessian


def measure_quadratic(f: Score, x: Array, axes: Array) -> Quadratic:
    """Expand f about x by finite differences, given a guess at the axes."""
    bend = max(1e-3, 1e-11 * abs(f(x)))  # well above rounding error
    sized = [size_step(f, x, axis / 32, bend / 4, 4 * bend) for axis in axes.T]
    steps = np.column_stack([step for step, _ in sized])
    at_edge = any(blocked for _, blocked in sized)
    quadratic = Quadratic(axes, np.zeros(len(x)), concave=False, at_edge=at_edge)
    for shrinkage in (1, 8, 64):
        # Adding and removing x makes the steps exact in floating point.
        basis = (x + steps / shrinkage) - x
        gradient, hessian = finite_differences(f, x, basis)
        wide_gradient, wide_hessian = finite_differences(f, x, 2 * basis)
        # Richardson extrapolation: the two estimates' leading errors cancel.
        error = (wide_hessian / 4 - hessian) / 3
        gradient -= (wide_gradient / 2 - gradient) / 3
        if not (np.isfinite(error).all() and basis.any(axis=0).all()):
            continue
        smooth = bool((np.abs(np.diag(error)) < 0.003 * np.abs(np.diag(hessian))).all())
        if smooth or shrinkage == 1:
            quadratic = diagonalise(gradient, hessian - error, basis)
            quadratic = replace(quadratic, smooth=smooth, at_edge=at_edge)
        if smooth:
            break
    return quadratic


def size_step(
    f: Score, x: Array, step: Array, least: float, most: float
) -> tuple[Array, bool]:
    """Double a step until f bends by over `least`, then halve it to at most `most`.

    Also say whether the edge of the support cut the step short.
    """
    centre = f(x)

    def bend(step: Array) -> float:
        return abs(f(x + step) - 2 * centre + f(x - step))

    for _ in range(MAX_DOUBLINGS):
        if not bend(step) <= least:
            break
        step = step * 2
    blocked = False
    for _ in range(MAX_DOUBLINGS):
        # The widest difference taken later reaches four steps out.
        outside = not bend(4 * step) < np.inf
        if not outside and bend(step) <= most:
            break
        step, blocked = step / 2, outside
    return step, blocked
