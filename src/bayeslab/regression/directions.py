"""Which combinations of coefficients the rows of a design matrix can show."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from bayeslab.core.types import Array
from bayeslab.core.warnings import warn
from bayeslab.regression.fast.likelihood import slices

if TYPE_CHECKING:
    from bayeslab.regression.tables.design import Design

ROUNDING = 4e-15
"""The relative error that a few operations in double precision can leave."""
DOUBTFUL = 1e-10
"""A shorter axis may be only the error that summing many rows has built up."""
INVOLVED = 1e-6
"""A smaller share in a combination of columns that sums to zero is rounding error."""
BLOCK_ROWS = 2048
"""This many rows fit in the cache, and are sample enough to recognise a copy."""
COPY_CORRELATION = 0.998
"""Rounding to a fifth of a column's sd leaves this correlation with the original."""
MOST_COPIES_TRIED = 20
"""Each costs a regression, and a warning has room for only a few."""
MOST_NAMED = 8
CLEAR_EFFECT = 3
"""A coefficient this many posterior sds from zero is one that the data do show."""


class ConstantTermWarning(UserWarning):
    """A term, or a weighted sum of terms, never varies, so its effect is hidden.

    >>> import bayeslab as bl
    >>> women = bl.load_dataset("pima").assign(sex=1)
    >>> with bl.expecting(bl.ConstantTermWarning):
    ...     fit = bl.fit_logistic("diabetes ~ glu + sex", women, seed=1)
    ConstantTermWarning: ...
    """


def directions(X: Array, weights: Array) -> tuple[Array, Array]:
    """Return axes that whiten the weighted rows of X, and axes that move no row."""
    R = triangle(X, weights)
    norms = np.where(R.any(axis=0), np.hypot.reduce(R, initial=0), 1)
    _, lengths, turn = np.linalg.svd(R / norms)
    axes = (turn / norms).T
    if lengths[-1] < DOUBTFUL:  # a second pass, along these axes, clears that error
        _, lengths, turn = np.linalg.svd(triangle(X @ axes, weights))
        axes = axes @ turn.T
    rank = np.count_nonzero(lengths > ROUNDING * lengths[0])
    return axes[:, :rank] / lengths[:rank], axes[:, rank:]


def triangle(X: Array, weights: Array) -> Array:
    """Return R from the QR of weighted rows. X.T @ X would lose half the digits."""
    blocks = (X[at] * weights[at, None] ** 0.5 for at in slices(len(X), BLOCK_ROWS))
    return np.linalg.qr(np.vstack([np.linalg.qr(block, "r") for block in blocks]), "r")


def warn_if_hidden(design: "Design") -> None:
    """Name the terms whose effects the data cannot tell apart."""
    X, terms = design.X, zip(design.parsed.terms, design.positions, strict=True)
    unseen = directions(X, np.ones(len(X)))[1]
    norms = np.sqrt(np.einsum("ij,ij->j", X, X))
    hidden = np.linalg.norm(unseen, axis=1) * np.where(norms, norms, 1) > INVOLVED
    names = [name for name in np.compress(hidden, design.names) if name != "Intercept"]
    _warn_of(names + [str(term) for term, positions in terms if not positions])


def warn_if_confused(copies: list[list[int]], names: list[str], draws: Array) -> None:
    """Name near copies, unless the fit shows each one's effect, as of two dates."""
    clear = abs(draws.mean(axis=(0, 1))) > CLEAR_EFFECT * draws.std(axis=(0, 1))
    confused = {index for pair in copies if not clear[pair].all() for index in pair}
    _warn_of([names[index] for index in sorted(confused)])


def _warn_of(names: list[str]) -> None:
    if names:
        shown = ", ".join(names[:MOST_NAMED])
        more = f" and {len(names) - MOST_NAMED} more" * (len(names) > MOST_NAMED)
        warn(
            f"The data cannot show the effect of {shown}{more}: "
            "each is the same in every row, or follows from other terms exactly or "
            "nearly so. Its coefficient rests on the prior or on tiny differences. "
            "Leave one out, or look at how the rows were chosen.",
            ConstantTermWarning,
        )


def near_copies(X: Array) -> Iterator[list[int]]:
    """Yield pairs of columns that differ, units apart, only by noise like rounding."""
    X = X[:: len(X) // BLOCK_ROWS + 1]
    Z = X - X.mean(axis=0)
    Z /= np.where(Z.any(axis=0), np.linalg.norm(Z, axis=0), 1)
    correlations = np.triu(Z.T @ Z, 1)
    for a, b in np.argwhere(abs(correlations) > COPY_CORRELATION)[:MOST_COPIES_TRIED]:
        gaps = Z[:, b] - correlations[a, b] * Z[:, a]
        # Far rows or shared zeros can make the correlation, while the rest disagree.
        for values in np.unique(Z[:, a]), np.unique(Z[:, b]):
            half_range = np.ptp(np.quantile(values, [0.25, 0.75]))
            if len(values) <= 2 or abs(gaps).max() > half_range / 4:
                break
        else:
            # A square or a product is nearly a copy too, but its gaps have a pattern.
            rest = np.c_[np.ones(len(Z)), np.delete(Z, b, axis=1), Z[:, a] ** 2]
            patterns = np.c_[rest, rest * Z[:, [a]]]
            fitted, _, rank, _ = np.linalg.lstsq(patterns, gaps)
            noise = np.sum((gaps - patterns @ fitted) ** 2) / max(len(Z) - rank, 1)
            if noise > gaps.var() / 4 and abs(gaps).max() > DOUBTFUL:  # not exact
                yield [a, b]
