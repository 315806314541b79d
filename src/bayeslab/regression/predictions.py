"""What a fit says about rows, old or new. Nothing here is stored in the fit."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy import special

from bayeslab.core.contracts import as_generator, require_count, require_probability
from bayeslab.core.types import Array, Seed
from bayeslab.core.warnings import warn
from bayeslab.regression.families import Family
from bayeslab.regression.inspection import arrays_of

if TYPE_CHECKING:
    from pandas import DataFrame
    from xarray import DataArray, DataTree

    from bayeslab.regression.saving import FitArrays

KINDS = ("mean", "linear", "outcome")
BLOCK_CELLS = 2**18
"""Rows are taken a block at a time, so that temporary arrays stay this small."""

type Quantity = Callable[[Family, Array, Array | None], Array]
"""Maps a block's family, linear predictor and log r to (chain, draw, row) values."""


class UnstableMeanWarning(UserWarning):
    """A few extreme draws decide a predicted mean, so another seed gives another.

    >>> import bayeslab as bl
    >>> counts = {"y": [2, 5, 3, 4], "x": [0, 1, 2, 3]}
    >>> fit = bl.fit_negative_binomial("y ~ x", counts, r=5, seed=1)
    >>> with bl.expecting(bl.UnstableMeanWarning):  # far beyond the data
    ...     table = bl.prediction_table(fit, {"x": 50})
    UnstableMeanWarning: ...
    """


class Rows(NamedTuple):
    """The rows that a quantity is wanted for."""

    X: Array
    y: Array
    size: Array
    labels: Any
    """The table's index."""
    kept: Any
    """Which of its rows X describes. The others are wholly empty."""


def predict(
    fit: "DataTree",
    data: Any = None,
    *,
    kind: str = "mean",
    draws: int | None = None,
    seed: Seed = None,
) -> "DataArray":
    """Return (chain, draw, row) predictions for new rows, or else the fitted ones.

    `fit` is a regression, and `data` a table or dict of the new rows' predictors.
    `kind` is "mean" for the probability of the event or the expected count, "linear"
    for X @ beta, or "outcome" for a simulated new outcome, which `seed` makes
    repeatable. `draws` thins each chain to that many.

    >>> import bayeslab as bl
    >>> fit = bl.fit_logistic("diabetes ~ glu", bl.load_dataset("pima"), seed=1)
    >>> bl.predict(fit, {"glu": [90, 180]}).mean(["chain", "draw"]).values.round(1)
    array([0.1, 0.8])
    """
    fit = _thinned(fit, draws)
    arrays = arrays_of(fit)
    rows, quantity = _request(arrays, data, kind, seed)
    values = _in_place(_collect(arrays, rows, quantity), rows)
    labels = {"row": rows.labels.to_flat_index().to_numpy()}
    return _labelled(values, fit["posterior"], labels).rename(kind)


def prediction_table(
    fit: "DataTree",
    data: Any = None,
    *,
    kind: str = "mean",
    prob: float = 0.95,
    seed: Seed = None,
) -> "DataFrame":
    """Summarise `predict` by mean, sd, median and equal-tailed interval.

    `fit` is a regression, and `data` a table or dict of new rows, by default the fitted
    ones. `kind` is "mean" for the probability of the event or the expected count,
    "linear" for X @ beta, or "outcome" for a simulated new outcome, which `seed` makes
    repeatable.

    The result has a row for each of them, and `low` to `high` holds `prob` of the
    draws. An UnstableMeanWarning says if a few draws decide a mean.

    >>> import bayeslab as bl
    >>> fit = bl.fit_logistic("diabetes ~ glu", bl.load_dataset("pima"), seed=1)
    >>> list(bl.prediction_table(fit, {"glu": 120}))
    ['mean', 'sd', 'median', 'low', 'high']
    """
    import pandas as pd  # slow to import, so only on demand

    prob, arrays = require_probability("prob", prob), arrays_of(fit)
    rows, quantity = _request(arrays, data, kind, seed)
    is_count = arrays.problem.settings.family != "logistic" and kind != "linear"
    summary, unstable = np.empty((5, len(rows.X))), 0
    for block, values in _blocks(arrays, rows, quantity):
        pooled = values.reshape(-1, values.shape[-1]).T.astype(float, order="C")
        pooled.sort()
        # These are themselves draws, so an interval for counts is in whole numbers.
        shares = np.array([1, 1 - prob, 1 + prob]) / 2
        ranks = np.ceil(shares * pooled.shape[1]).astype(int) - 1
        summary[:, block] = pooled.mean(axis=1), pooled.std(axis=1), *pooled.T[ranks]
        if is_count:
            top = pooled[:, -max(1, pooled.shape[1] // 100) :]
            # Outcomes that are rare and small are few, but not extreme.
            extreme = top[:, 0] > (10 if kind == "outcome" else 0)
            unstable += int(sum(extreme & (2 * top.sum(axis=1) >= pooled.sum(axis=1))))
    if unstable:
        warn(
            f"In {unstable:,} of {len(rows.X):,} rows, the largest 1% of the draws "
            "make up over half of the mean, so the mean and sd will change with the "
            "seed. Report the median and the interval.",
            UnstableMeanWarning,
        )
    headings = ["mean", "sd", "median", "low", "high"]
    return pd.DataFrame(_in_place(summary, rows).T, rows.labels, headings)


def with_log_likelihood(fit: "DataTree", *, draws: int | None = None) -> "DataTree":
    """Return a copy of a `fit` with the `log_likelihood` group that `az.loo` needs.

    `draws` thins each chain to that many, which saves memory.

    >>> import bayeslab as bl
    >>> fit = bl.fit_logistic("diabetes ~ glu", bl.load_dataset("pima"), seed=1)
    >>> bl.with_log_likelihood(fit, draws=100).log_likelihood["y"].shape
    (4, 100, 532)
    """
    fit = _thinned(fit, draws)
    arrays = arrays_of(fit)
    rows = _fitted_rows(arrays)
    values = _collect(arrays, rows, lambda family, *args: family.log_likelihood(*args))
    fit["log_likelihood"] = _group(values, fit, "posterior")
    return fit


def with_posterior_predictive(
    fit: "DataTree", *, draws: int | None = None, seed: Seed = None
) -> "DataTree":
    """Return a copy of a `fit` with replicated outcomes in `posterior_predictive`.

    `draws` thins each chain to that many, and `seed` makes the outcomes repeatable.

    >>> import bayeslab as bl
    >>> fit = bl.fit_logistic("diabetes ~ glu", bl.load_dataset("pima"), seed=1)
    >>> bl.with_posterior_predictive(fit, draws=100).posterior_predictive["y"].shape
    (4, 100, 532)
    """
    fit = _thinned(fit, draws)
    outcomes = predict(fit, kind="outcome", seed=seed).values
    fit["posterior_predictive"] = _group(outcomes, fit, "posterior")
    return fit


def with_prior_predictive(
    fit: "DataTree", *, draws: int = 1000, seed: Seed = None
) -> "DataTree":
    """Return a copy of a `fit` with one chain each of `prior` and `prior_predictive`.

    Each has this many `draws`, and `seed` makes them repeatable.

    >>> import bayeslab as bl
    >>> fit = bl.fit_logistic("diabetes ~ glu", bl.load_dataset("pima"), seed=1)
    >>> bl.with_prior_predictive(fit, draws=100).prior_predictive["y"].shape
    (1, 100, 532)
    """
    import xarray as xr  # slow to import, so only on demand

    from bayeslab.regression.saving import parameters

    arrays, rng = arrays_of(fit), as_generator(seed)
    shape, names = (1, require_count("draws", draws, 1)), arrays.design.names
    _refuse_too_many(max(arrays.design.X.shape), shape[1])
    normals = rng.standard_normal((*shape, len(names)))
    beta, log_r = arrays.prior_mean + normals @ arrays.prior_root.T, arrays.log_r
    if log_r is not None:
        log_r = rng.normal(*arrays.problem.settings.log_r_prior, shape)
    arrays = arrays._replace(beta=beta, log_r=log_r)
    outcomes = _collect(arrays, *_request(arrays, None, "outcome", rng))
    fit, index = fit.copy(), {"chain": [0], "draw": np.arange(shape[1])}
    fit["prior"] = xr.Dataset(parameters(beta, log_r), {**index, "term": names})
    fit["prior_predictive"] = _group(outcomes, fit, "prior")
    return fit


def _thinned(fit: Any, draws: int | None) -> "DataTree":
    """Return a shallow copy with at most `draws` evenly spaced draws in each chain."""
    from bayeslab.regression.saving import require_known_format

    require_known_format(fit)
    fit, length = fit.copy(), fit["posterior"].sizes["draw"]
    if draws is not None and (count := require_count("draws", draws, 1)) < length:
        for name, group in list(fit.children.items()):
            if "draw" in group.dims and not name.startswith("prior"):
                fit[name] = group.to_dataset().isel(
                    draw=np.arange(count) * length // count
                )
    return fit


def _fitted_rows(arrays: "FitArrays") -> Rows:
    problem = arrays.problem
    return Rows(arrays.design.X, problem.y, problem.size, problem.index, ...)


def _request(
    arrays: "FitArrays", data: Any, kind: str, seed: Seed
) -> tuple[Rows, Quantity]:
    from bayeslab.regression.tables.problem import read_new_rows

    if kind not in KINDS:
        raise ValueError(f"kind must be one of {KINDS}, not {kind!r}.")
    is_logistic = arrays.problem.settings.family == "logistic"
    rng = as_generator(seed)

    def quantity(family: Family, linear: Array, log_r: Array | None) -> Array:
        if kind == "outcome":
            return family.simulate(rng, linear, log_r)
        if kind == "mean":
            return special.expit(linear) if is_logistic else family.mean(linear)
        return linear

    if data is None:
        return _fitted_rows(arrays), quantity
    needs_size = kind == "outcome" or (kind == "mean" and not is_logistic)
    X, size, *place = read_new_rows(arrays.problem, arrays.design, data, needs_size)
    return Rows(X, np.zeros(len(X)), size, *place), quantity


def _blocks(
    arrays: "FitArrays", rows: Rows, quantity: Quantity
) -> Iterator[tuple[slice, Array]]:
    step = max(1, BLOCK_CELLS // arrays.beta[..., 0].size)
    for start in range(0, len(rows.X), step):
        block = slice(start, start + step)
        family = arrays.problem.settings.family_of(rows.y[block], rows.size[block])
        yield block, quantity(family, arrays.beta @ rows.X[block].T, arrays.log_r)


def _collect(arrays: "FitArrays", rows: Rows, quantity: Quantity) -> Array:
    _refuse_too_many(len(rows.X), arrays.beta[..., 0].size)
    for block, values in _blocks(arrays, rows, quantity):
        if block.start == 0:
            whole = np.empty((*values.shape[:2], len(rows.X)), values.dtype)
        whole[..., block] = values
    return whole


def _refuse_too_many(rows: int, draws: int) -> None:
    from bayeslab.regression.tables.table import refuse_too_many_cells

    remedy = "Ask for fewer with draws=, or use prediction_table, which keeps no draws."
    refuse_too_many_cells(rows, draws, remedy)


def _in_place(values: Array, rows: Rows) -> Array:
    """Give each empty row of the table NaN, so that the others keep their places."""
    if len(rows.X) == len(rows.labels):
        return values
    _refuse_too_many(len(rows.labels), values[..., 0].size)
    return np.where(rows.kept, values[..., rows.kept.cumsum() - 1], np.nan)


def _labelled(values: Array, draws: Any, rows: Any) -> "DataArray":
    import xarray as xr

    coords = {name: draws[name].values for name in ("chain", "draw")}
    return xr.DataArray(values, {**coords, **rows}, ("chain", "draw", "row"))


def _group(values: Array, fit: "DataTree", source: str) -> Any:
    rows = fit["observed_data"].to_dataset().coords
    return _labelled(values, fit[source], rows).to_dataset(name="y")
