"""The summed log likelihood and its derivatives, for many positions at once."""

import math
from collections.abc import Callable

import numpy as np
from scipy import special

from bayeslab.core.types import Array
from bayeslab.regression.families import Family
from bayeslab.regression.fast.rows import arrange

TILE = 2**15
"""How many log-odds are worked on at a time: they should fit the processor's cache."""
MAX_TOTAL_B = 1e10
"""Up to this sum of b over the rows, rounding errors in `quick` stay below 1e-4."""
MAX_PSI = 80
"""Single precision ends at exp(88), and the logistic curve is flat long before."""
WALL_SD = 2.5
"""A row whose log-odds are more uncertain than this acts as a wall."""


class Likelihood:
    """Methods take (m, dimension) positions: beta, then log r if it is inferred."""

    def __init__(self, X: Array, family: Family) -> None:
        self.infers_r = family.infers_r
        self.y_design, self.blocks = arrange(X, family)
        self.rows = sum(len(block.design) for block in self.blocks)
        self.total_b = np.sum([block.row_b.sum(1) for block in self.blocks], axis=0)
        if self.infers_r:
            # Gamma functions are slow, so they are taken of distinct counts only.
            counts, repeats = np.unique(family.y, return_counts=True)
            self.constant = -special.gammaln(counts + 1.0) @ repeats
            # A count of zero, taken away once a row, turns f(y + r) into a difference.
            self.counts, self.repeats = (
                np.r_[0.0, counts],
                np.r_[-len(X), 1.0 * repeats],
            )
        else:
            self.constant = family.log_coefficient().sum()

    def quick(self, positions: Array) -> Array:
        """Return the log likelihood, or no finite number where this way is unsound."""
        columns = _as_columns(positions)
        sums = np.zeros((2, len(positions)))
        parts = slices(len(positions), TILE // len(self.blocks[0].design))
        for design, b, _ in self.blocks:
            for part in parts:
                factors = design.dot(columns[:, part])
                np.exp(factors, out=factors)
                factors += 1
                bundles = factors.reshape(-1, b.shape[1], factors.shape[1])
                sums[:, part] += b.dot(np.log(np.multiply.reduce(bundles)))
        values = self.y_design.dot(columns) - sums[0] + self.constant
        if self.infers_r:
            r = np.exp(positions[:, -1])
            values += self._sum_over_counts(special.gammaln, r) - r * sums[1]
            values[r * self.total_b[1] > MAX_TOTAL_B] = np.nan
        return values if self.total_b[0] < MAX_TOTAL_B else values * np.nan

    def gradient(self, positions: Array) -> Array:
        """Return the (m, dimension) gradient."""
        positions, r = self._with_r(positions)
        columns = _as_columns(positions).T
        slopes = np.tile(self.y_design, (len(positions), 1))
        by_r = np.zeros(len(positions))
        for block in self.blocks:
            fixed, per_r = block.row_b
            chances, totals = logistic_parts(columns @ block.design.T)
            slopes -= chances * (fixed + r[:, None] * per_r) @ block.design
            by_r -= np.log(totals) @ per_r
        if self.infers_r:
            slopes[:, -2] += r * (by_r + self._sum_over_counts(special.digamma, r))
        return slopes[:, :-1]

    def hessian(self, positions: Array, axes: Array) -> Array:
        """Return the Hessian along the columns of `axes`, averaged over positions.

        Rows whose log-odds vary widely between the positions count as walls.
        """
        positions, r = self._with_r(positions)
        columns, count = _as_columns(positions).T, len(positions)
        hessian, cross = np.zeros((len(axes), len(axes))), np.zeros(len(axes))
        by_r = np.zeros(count)
        for block in self.blocks:
            psi, (fixed, per_r) = columns @ block.design.T, block.row_b
            # Changing axes before squaring keeps nearly collinear columns apart.
            along = block.design[:, :-1] @ axes
            chances, totals = logistic_parts(psi)
            variances = chances / totals
            weights = fixed * variances.mean(axis=0) + per_r * (r @ variances) / count
            if count > 1 and not self.infers_r:
                weights = _allow_for_walls(weights, psi, fixed)
            scaled = np.sqrt(weights)[:, None] * along
            hessian -= scaled.T @ scaled
            if self.infers_r:
                cross -= per_r * (r @ chances) / count @ along
                by_r -= np.log(totals) @ per_r
        if self.infers_r:
            by_r += self._sum_over_counts(special.digamma, r)
            by_r += r * self._sum_over_counts(lambda x: special.zeta(2, x), r)
            half = np.outer(cross + (r @ by_r) / count / 2 * axes[-1], axes[-1])
            hessian += half + half.T
        return hessian

    def _sum_over_counts(self, f: Callable, r: Array) -> Array:
        """Return the sum over rows of f(y + r) - f(r), for each r."""
        sums = np.empty(len(r))
        for part in slices(len(r), TILE // len(self.counts)):
            sums[part] = f(self.counts + r[part, None]) @ self.repeats
        return sums

    def _with_r(self, positions: Array) -> tuple[Array, Array]:
        """Return positions at which to differentiate, and r at each (0 if fixed)."""
        if not self.infers_r:
            return positions, np.zeros(len(positions))
        # Far into the Poisson limit nothing changes with r except rounding error.
        largest = math.log(1e6 * (1 + self.counts[-1]))
        log_r = np.minimum(positions[:, -1], largest)
        return np.column_stack([positions[:, :-1], log_r]), np.exp(log_r)


def logistic_parts(psi: Array) -> tuple[Array, Array]:
    """Return logistic(psi) and 1 + exp(psi), which give every derivative.

    The log of the second has the first as its slope, and their ratio as its curvature.
    """
    odds = np.exp(np.minimum(psi, MAX_PSI))
    totals = odds + 1
    return odds / totals, totals


def _allow_for_walls(weights: Array, psi: Array, b: Array) -> Array:
    """Give rows that cut the posterior off a curvature that reflects its spread.

    Such a row is flat but for one sharp bend, so its sampled curvature is erratic and
    its true average far too large. Cutting a normal in half supplies 0.64 of the
    precision that is left, and less as the cut recedes.
    """
    spread = psi.var(axis=0)
    variance = spread + 2.9  # the logistic curve's own width
    nearness = np.exp(-((psi.mean(axis=0) + np.log(b + 1e-300)) ** 2) / variance / 2)
    walls = nearness / np.maximum(np.sqrt(2 * math.pi * variance), variance / 1.5)
    return np.where(spread > WALL_SD**2, walls, weights)


def slices(length: int, width: int) -> list[slice]:
    """Cut range(length) into slices of `width`, or of 1 if that is more."""
    width = max(width, 1)
    return [slice(start, start + width) for start in range(0, length, width)]


def _as_columns(positions: Array) -> Array:
    """Return one position a column, with a 1 below it to pick up the offset."""
    columns = np.empty((positions.shape[1] + 1, len(positions)))
    columns[:-1], columns[-1] = positions.T, 1
    return columns
