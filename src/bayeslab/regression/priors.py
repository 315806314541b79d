"""Normal priors on the coefficients: as given, or weak and scaled to the data."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from bayeslab.core.types import Array
from bayeslab.regression.families import Family, NegativeBinomial

SLOPE_SD = 2.5
"""Of the change in the linear predictor as a column rises by one unit of spread."""
LEVEL_SD = 5.0
"""Of the linear predictor when every column is at its mean."""
LARGEST_SCALE = 1e100
"""Variances of larger columns, or of their coefficients, may overflow."""

type Blocks = Sequence[tuple[list[int], set[str]]]
"""For each term of the formula: its positions in X, and the variables it is made of."""


class Prior(NamedTuple):
    """Independent normals on working coefficients g, where beta = to_raw @ g."""

    mean: Array
    sd: Array
    to_raw: Array


def given_prior(X: Array, names: Sequence[str], mean: Any, sd: Any) -> Prior:
    """Return exactly N(mean, sd^2) on each raw coefficient."""
    _column_sizes(X, names)
    sds = _one_a_term("prior_sd", sd, names)
    if not ((sds >= 1 / LARGEST_SCALE) & (sds <= LARGEST_SCALE)).all():
        raise ValueError(f"prior_sd must be positive, from 1e-100 to 1e100, not {sd}.")
    return Prior(_one_a_term("prior_mean", mean, names), sds, np.eye(len(names)))


def default_prior(
    X: Array, names: Sequence[str], blocks: Blocks, family: Family, mean: Any
) -> Prior:
    """Standardise X in place, and return a weak prior on its coefficients."""
    raw_mean = _one_a_term("prior_mean", mean, names)
    level = _level_columns(X, blocks)
    sizes, gaps = _column_sizes(X, names), _gaps(X)
    to_raw = _standardise(X, sizes, gaps, level)
    _separate_derived_terms(X, to_raw, blocks, gaps > 0)
    working_mean = np.linalg.solve(to_raw, raw_mean) if raw_mean.any() else raw_mean
    working_mean[level] = raw_mean[level] + _typical_level(family)
    sd = np.full(len(names), SLOPE_SD)
    sd[level] = LEVEL_SD
    return Prior(working_mean, sd, to_raw)


def _typical_level(family: Family) -> float:
    """Log-odds have a natural zero. Rates have none, so start from the overall one."""
    if not isinstance(family, NegativeBinomial):
        return 0.0
    log_exposure = np.broadcast_to(family.log_exposure, family.y.shape)
    longest = log_exposure.max()
    log_total = longest + np.log(np.exp(log_exposure - longest).sum())
    return np.log(family.y.sum() + 0.5) - log_total


def _level_columns(X: Array, blocks: Blocks) -> list[int]:
    """Find the term whose columns sum to one: the intercept, or g in "0 + g + x"."""
    for positions, _ in blocks:
        if np.abs(X[:, positions].sum(axis=1) - 1).max() < 1e-12:
            return positions
    return []


def _gaps(X: Array) -> Array:
    """Return the difference in each column that takes just two values, or else 0."""
    low, high = X.min(axis=0), X.max(axis=0)
    return (high - low) * ((low == X) | (high == X)).all(axis=0)


def _standardise(X: Array, sizes: Array, gaps: Array, level: list[int]) -> Array:
    """Scale the columns of X, centring them if a level can take up their means."""
    centre = X.mean(axis=0) if level else np.zeros(X.shape[1])
    centre[level] = 0
    X -= centre
    spread = np.sqrt(np.einsum("ij,ij->j", X, X) / len(X))
    # A rare level has a tiny sd, but that is no reason to expect a huge effect.
    spread = np.maximum(spread, gaps / 2)
    # A constant column is left with rounding error, which must not be blown up.
    suspects = np.flatnonzero(spread <= 1e-9 * sizes)
    for column in suspects[np.ptp(X[:, suspects], axis=0) <= 1e-15 * sizes[suspects]]:
        X[:, column], spread[column] = 0, sizes[column] or 1
    spread[level] = 1
    X /= spread
    to_raw = np.diag(1 / spread)
    to_raw[level] -= centre / spread
    return to_raw


def _separate_derived_terms(
    X: Array, to_raw: Array, blocks: Blocks, two_valued: Array
) -> None:
    """Clear each power or interaction of what earlier terms in its variables explain.

    Year squared is almost a straight line in year. Any real curvature needs huge
    opposite coefficients on the two, which a prior on each separately would forbid.
    """
    sides = {p: X[:, p] == X[0, p] for p in range(X.shape[1]) if two_valued[p]}
    for index, (positions, variables) in enumerate(blocks):
        lower = [(ps, used) for ps, used in blocks[:index] if used <= variables]
        earlier = [p for ps, _ in lower for p in ps]
        covered = {variable for _, used in lower for variable in used}
        if not covered:
            continue
        splits = [sides[p] for p in earlier if p in sides]
        if covered != variables:  # in x + x:g, a rare level shows only in the product
            splits += [X[:, p] == np.median(X[:, p]) for p in positions]
        elif not splits:  # as in x + I(x > 3)
            splits = [sides[p] for p in positions if p in sides]
        cell = _cells(splits, len(X))
        counts = np.bincount(cell)
        basis = X[:, earlier]
        weights = np.linalg.lstsq(basis, X[:, positions], rcond=1e-9)[0]
        for column, weight in zip(positions, weights.T, strict=True):
            rest = X[:, column] - basis @ weight
            spread = np.sqrt(rest @ rest / len(X))
            if spread > 1e-9:  # or else the column merely repeats the others
                # As for a rare level: a rare cell counts however few rows it has.
                widest = np.sqrt(np.bincount(cell, rest**2) / counts).max()
                spread = max(spread, widest / 2)
                X[:, column] = rest / spread
                to_raw[:, column] -= to_raw[:, earlier] @ weight
                to_raw[:, column] /= spread


def _cells(sides: list[Array], rows: int) -> Array:
    """Number the groups of rows that agree in every one of some boolean columns."""
    cell = np.zeros(rows, int)
    for side in sides:
        cell = 2 * cell + side
        cell = (np.cumsum(np.bincount(cell) > 0) - 1)[cell]
    return cell


def _column_sizes(X: Array, names: Sequence[str]) -> Array:
    sizes = np.maximum(X.max(axis=0), -X.min(axis=0))
    for name, size in zip(names, sizes, strict=True):
        if size > LARGEST_SCALE or 0 < size < 1 / LARGEST_SCALE:
            raise ValueError(
                f"The term {name} has values of size {size:.0e}, outside the range "
                "1e-100 to 1e100. Change its units."
            )
    return sizes


def _one_a_term(keyword: str, value: Any, names: Sequence[str]) -> Array:
    """Accept a number, a list in the order of the terms, or a dict by their names."""
    try:
        if hasattr(value, "keys") and not set(value.keys()) <= set(range(len(names))):
            in_full = set(value.keys()) == set(names)
            value = [value[name] for name in names] if in_full else value.keys()
        numbers = np.broadcast_to(np.asarray(value, dtype=float), len(names)).copy()
    except (TypeError, ValueError):
        numbers = np.array(np.nan)
    if not np.isfinite(numbers).all():
        raise ValueError(
            f"{keyword} must be one finite number, or a list or dict with one for each "
            f"of the {len(names)} terms {list(names)}."
        )
    return numbers
