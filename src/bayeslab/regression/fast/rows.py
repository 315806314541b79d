"""The data, rearranged once so that the likelihood is quick to evaluate many times.

Each row adds y psi - b log(1 + exp(psi)) to the log likelihood. The first part sums to
one dot product. For the second, repeated rows are merged, and rows with the same b are
bundled, because the log of a product is cheaper than a sum of logs.
"""

from typing import NamedTuple

import numpy as np

from bayeslab.core.types import Array
from bayeslab.regression.families import Binomial, Family

BLOCK_ROWS = 1024
BUNDLE_SIZES = (1, 2, 4, 8, 16)
PADDING_PSI = -80.0
"""A row with these log-odds adds nothing."""


class Block(NamedTuple):
    """Few enough rows to stay in the processor's cache."""

    design: Array
    """psi = design @ (position, 1). Row i is in bundle i modulo the number of them."""
    b: Array
    """One column a bundle, with b = b[0] + r * b[1]. b[1] is 0 unless r is inferred."""
    row_b: Array
    """The same, with one column a row."""


def arrange(X: Array, family: Family) -> tuple[Array, list[Block]]:
    """Return the sum of y times each row of the design, and the rows in blocks."""
    b, offset = family.logistic_form(np.zeros(()))
    b, offset = np.broadcast_to(b, len(X)), np.broadcast_to(offset, len(X))
    order, starts = _find_repeats(X, offset)
    y, b = (np.add.reduceat(v[order].astype(float), starts) for v in (family.y, b))
    kept = order[starts]

    weights, signs = np.stack([b, np.zeros(len(b))]), np.ones(len(b))
    if family.infers_r:
        weights = np.stack([y, np.diff(starts, append=len(X))])
    if isinstance(family, Binomial):
        # Counting the rarer outcome keeps exp(psi) small wherever the fit is good.
        signs, y = np.where(y > b / 2, -1.0, 1.0), np.minimum(y, b - y)

    bundles = _bundle(weights)
    y_design, blocks = np.zeros(X.shape[1] + family.infers_r + 1), []
    for bundled in np.array_split(bundles, -(-bundles.size // BLOCK_ROWS)):
        rows = bundled.T.ravel()
        by_log_r = np.full((len(rows), int(family.infers_r)), -1.0)
        design = np.column_stack([X[kept[rows]], by_log_r, offset[kept[rows]]])
        design *= np.where(rows < 0, 0, signs[rows])[:, None]
        y_design += y[rows] @ design
        design[rows < 0, -1] = PADDING_PSI
        b = weights[:, bundled[:, 0]]
        blocks.append(Block(design, b, np.tile(b, bundled.shape[1])))
    return y_design, blocks


def _find_repeats(X: Array, offset: Array) -> tuple[Array, Array]:
    """Return an order that puts equal rows together, and where each run starts."""
    # Sorting on one arbitrary mixture of the columns is far quicker than on them all.
    order = np.argsort(X @ np.sin(np.arange(1, X.shape[1] + 1)) + offset)
    differs = np.diff(offset[order]) != 0
    for column in X.T:
        undecided = np.flatnonzero(~differs)
        differs[undecided] = column[order[undecided]] != column[order[undecided + 1]]
    return order, np.flatnonzero(np.r_[True, differs])


def _bundle(weights: Array) -> Array:
    """Return row numbers, one bundle of equal weights to a line, padded with -1."""
    order = np.lexsort(weights)
    starts = np.flatnonzero(np.r_[True, np.diff(weights[:, order]).any(axis=0)])
    counts = np.diff(starts, append=len(order))
    # Every row, padding included, costs about half as much again as a bundle's log.
    size = min(BUNDLE_SIZES, key=lambda s: np.ceil(counts / s).sum() * (1.5 * s + 1))
    padding = -counts % size
    padded = np.insert(order, np.repeat(starts + counts, padding), -1)
    return padded.reshape(-1, size)
