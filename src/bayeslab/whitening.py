"""The mass matrix, as new coordinates in which a target is round (chapter 11)."""

import math
from dataclasses import dataclass

import numpy as np

from bayeslab.core.types import Array, Gradient, LogDensity
from bayeslab.hmc import State

MAX_DENSE_DIMENSION = 300
"""Beyond this, a full matrix would cost more than a typical gradient."""


@dataclass(frozen=True)
class Whitened:
    """A target as a function of z, where theta = centre + axes @ z.

    Unit mass in z is the mass matrix inv(axes @ axes.T) in theta. `axes` may be a
    vector, which stands for a diagonal matrix. Both functions take one point or rows
    of them, as those of the original target must. A point where that overflows or
    fails gets NaN, which a trajectory reports as a divergence.
    """

    original_log_density: LogDensity
    original_gradient: Gradient
    centre: Array
    axes: Array

    def theta(self, z: Array) -> Array:
        """Return the original coordinates of z."""
        return self.centre + times(z, self.axes.T)

    def log_density(self, z: Array) -> Array:
        """Return the log density. The Jacobian is a constant, and is left out."""
        return self.original_log_density(self.theta(z))

    def gradient(self, z: Array) -> Array:
        """Return the gradient with respect to z, by the chain rule."""
        return times(self.original_gradient(self.theta(z)), self.axes)

    @np.errstate(all="ignore")
    def state_at(self, z: Array) -> State:
        """Return the state of chains at z."""
        return State(z, self.log_density(z), self.gradient(z))

    def reshaped(self, change: Array, state: State) -> tuple["Whitened", State]:
        """Multiply the axes by `change`, and express the chains in the new ones."""
        middle = state.position[0]
        gaps = state.position - middle
        if change.ndim == 1:
            axes, position = self.axes * change, gaps / change
        else:
            old = np.diag(self.axes) if self.axes.ndim == 1 else self.axes
            axes, position = old @ change, np.linalg.solve(change, gaps.T).T
        target = Whitened(
            self.original_log_density, self.original_gradient, self.theta(middle), axes
        )
        return target, State(position, state.log_density, times(state.slope, change))


def times(rows: Array, matrix: Array) -> Array:
    """Multiply rows by a matrix, or by a diagonal one given as a vector."""
    return rows * matrix if matrix.ndim == 1 else rows.dot(matrix)


def estimate_axes(positions: Array, slopes: Array, reach: float) -> Array:
    """Return axes that would make a window of (chain, draw, coordinate) draws round.

    No axis is longer than `reach` times the spread of the draws along it.
    """
    chains, draws, dimension = positions.shape
    # Each chain has its own centre: the gap between two modes is no guide to either.
    x, g = (
        (each - each.mean(axis=1, keepdims=True)).reshape(-1, dimension)
        / math.sqrt(chains * (draws - 1))
        for each in (positions, slopes)
    )
    lengths = balance((x**2).sum(axis=0), (g**2).sum(axis=0), reach)
    if dimension > MAX_DENSE_DIMENSION or len(x) < 1.5 * dimension + 10:
        return lengths

    # Find the directions along which neither draws nor gradients are correlated. The
    # ridge keeps a short window from proposing extreme changes.
    x, g = x / lengths, g * lengths
    ridge = np.diag((x**2).sum(axis=0) + 1e-12) / len(x)
    root = np.linalg.cholesky(x.T @ x + ridge)
    slope_variances, rotation = np.linalg.eigh(root.T @ (g.T @ g + ridge) @ root)
    return lengths[:, None] * root @ rotation * balance(1.0, slope_variances, reach)


def balance(variance: Array | float, slope_variance: Array, reach: float) -> Array:
    """Estimate a target's width from the variances of draws and of their gradients.

    For a normal target the gradient is -(theta - mean) / sd**2, so the ratio of the
    variances is sd**4 however little of it the chain has seen.
    """
    with np.errstate(all="ignore"):
        width = (variance / slope_variance) ** 0.25
    # Between walls the gradient may be constant, and then only the draws can tell.
    width = np.fmin(width, reach * np.sqrt(variance))
    return np.where(width > 0, width, 0.1)  # chains that never moved need less
