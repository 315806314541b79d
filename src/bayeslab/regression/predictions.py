"""What a fit says about rows, old or new. Nothing here is stored in the fit."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy import special

from bayeslab.core.contracts import require_count, require_probability
from bayeslab.core.types import Array, Seed
from bayeslab.core.warnings import warn
from bayeslab.regression.families import Family
from bayeslab.regression.inspection import arrays_of

if TYPE_CHECKING:
    from pandas import DataFrame
    from xarray import DataArray, DataTree

    from bayeslab.regression.saving import Opened

KINDS = ("mean", "linear", "outcome")
BLOCK_CELLS = 2**18
"""Rows are taken a block at a time, so that temporary arrays stay this small."""

type Quantity = Callable[[Family, Array, Array | None], Array]
"""Maps a block's family, linear predictor and log r to (chain, draw, row) values."""


class UnstableMeanWarning(UserWarning):
    """A few extreme draws decide a predicted mean, so another seed gives another."""


class Rows(NamedTuple):
    """The rows that a quantity is wanted for."""

    X: Array
    y: Array
    size: Array
    labels: Any
    """The new table's index, or None for the fitted rows."""


def predict(
    fit: "DataTree",
    data: Any = None,
    *,
    kind: str = "mean",
    draws: int | None = None,
    seed: Seed = None,
) -> "DataArray":
    """Return (chain, draw, row) predictions for new rows, or else the fitted ones.

    `kind` is "mean" for the probability of the event or the expected count, "linear"
    for X @ beta, or "outcome" for a simulated new outcome. `draws` thins each chain.

    >>> from bayeslab import fit_logistic, load_dataset
    >>> fit = fit_logistic("diabetes ~ glu", load_dataset("pima"), seed=1)
    >>> predict(fit, {"glu": [90, 180]}).mean(["chain", "draw"]).values.round(1)
    array([0.1, 0.8])
    """
    fit = _thinned(fit, draws)
    opened = arrays_of(fit)
    rows, quantity = _request(opened, data, kind, seed)
    return _labelled(_collect(opened, rows, quantity), fit, rows).rename(kind)


def prediction_table(
    fit: "DataTree",
    data: Any = None,
    *,
    kind: str = "mean",
    prob: float = 0.95,
    seed: Seed = None,
) -> "DataFrame":
    """Summarise `predict` by mean, sd, median and equal-tailed interval.

    >>> from bayeslab import fit_logistic, load_dataset
    >>> fit = fit_logistic("diabetes ~ glu", load_dataset("pima"), seed=1)
    >>> list(prediction_table(fit, {"glu": 120}))
    ['mean', 'sd', 'median', 'low', 'high']
    """
    import pandas as pd  # slow to import, so only on demand

    prob, opened = require_probability("prob", prob), arrays_of(fit)
    rows, quantity = _request(opened, data, kind, seed)
    is_count = opened.problem.settings.family != "logistic" and kind != "linear"
    summary, unstable = np.empty((5, len(rows.X))), 0
    for block, values in _blocks(opened, rows, quantity):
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
    return pd.DataFrame(summary.T, rows.labels, ["mean", "sd", "median", "low", "high"])


def with_log_likelihood(fit: "DataTree", *, draws: int | None = None) -> "DataTree":
    """Return a copy of a fit with the `log_likelihood` group that `az.loo` needs.

    >>> from bayeslab import fit_logistic, load_dataset
    >>> fit = fit_logistic("diabetes ~ glu", load_dataset("pima"), seed=1)
    >>> with_log_likelihood(fit, draws=100).log_likelihood["y"].shape
    (4, 100, 532)
    """
    fit = _thinned(fit, draws)
    opened = arrays_of(fit)
    rows = _fitted_rows(opened)
    values = _collect(opened, rows, lambda family, *args: family.log_likelihood(*args))
    fit["log_likelihood"] = _labelled(values, fit, rows).to_dataset(name="y")
    return fit


def with_posterior_predictive(
    fit: "DataTree", *, draws: int | None = None, seed: Seed = None
) -> "DataTree":
    """Return a copy of a fit with replicated outcomes in `posterior_predictive`.

    >>> from bayeslab import fit_logistic, load_dataset
    >>> fit = fit_logistic("diabetes ~ glu", load_dataset("pima"), seed=1)
    >>> with_posterior_predictive(fit, draws=100).posterior_predictive["y"].shape
    (4, 100, 532)
    """
    fit = _thinned(fit, draws)
    outcomes = predict(fit, kind="outcome", seed=seed)
    fit["posterior_predictive"] = outcomes.to_dataset(name="y")
    return fit


def with_prior_predictive(
    fit: "DataTree", *, draws: int = 1000, seed: Seed = None
) -> "DataTree":
    """Return a copy of a fit with one chain each of `prior` and `prior_predictive`.

    >>> from bayeslab import fit_logistic, load_dataset
    >>> fit = fit_logistic("diabetes ~ glu", load_dataset("pima"), seed=1)
    >>> with_prior_predictive(fit, draws=100).prior_predictive["y"].shape
    (1, 100, 532)
    """
    import xarray as xr  # slow to import, so only on demand

    from bayeslab.regression.saving import parameters

    opened, rng = arrays_of(fit), np.random.default_rng(seed)
    shape, names = (1, require_count("draws", draws, 1)), opened.design.names
    _refuse_too_many(max(opened.design.X.shape), shape[1])
    normals = rng.standard_normal((*shape, len(names)))
    beta, log_r = opened.prior_mean + normals @ opened.prior_root.T, opened.log_r
    if log_r is not None:
        log_r = rng.normal(*opened.problem.settings.log_r_prior, shape)
    opened = opened._replace(beta=beta, log_r=log_r)
    outcomes = _collect(opened, *_request(opened, None, "outcome", rng))
    fit, index = fit.copy(), {"chain": [0], "draw": np.arange(shape[1])}
    fit["prior"] = xr.Dataset(parameters(beta, log_r), {**index, "term": names})
    fit["prior_predictive"] = xr.Dataset(
        {"y": (("chain", "draw", "row"), outcomes)}, index
    )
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


def _fitted_rows(opened: "Opened") -> Rows:
    return Rows(opened.design.X, opened.problem.y, opened.problem.size, None)


def _request(
    opened: "Opened", data: Any, kind: str, seed: Seed
) -> tuple[Rows, Quantity]:
    from bayeslab.regression.tables.problem import read_new_rows

    if kind not in KINDS:
        raise ValueError(f"kind must be one of {KINDS}, not {kind!r}.")
    is_logistic = opened.problem.settings.family == "logistic"
    rng = np.random.default_rng(seed)

    def quantity(family: Family, linear: Array, log_r: Array | None) -> Array:
        if kind == "outcome":
            return family.simulate(rng, linear, log_r)
        if kind == "mean":
            return special.expit(linear) if is_logistic else family.mean(linear)
        return linear

    if data is None:
        return _fitted_rows(opened), quantity
    needs_size = kind == "outcome" or (kind == "mean" and not is_logistic)
    X, size, index = read_new_rows(opened.problem, opened.design, data, needs_size)
    return Rows(X, np.zeros(len(X)), size, index), quantity


def _blocks(
    opened: "Opened", rows: Rows, quantity: Quantity
) -> Iterator[tuple[slice, Array]]:
    step = max(1, BLOCK_CELLS // opened.beta[..., 0].size)
    for start in range(0, len(rows.X), step):
        block = slice(start, start + step)
        family = opened.problem.settings.family_of(rows.y[block], rows.size[block])
        yield block, quantity(family, opened.beta @ rows.X[block].T, opened.log_r)


def _collect(opened: "Opened", rows: Rows, quantity: Quantity) -> Array:
    _refuse_too_many(len(rows.X), opened.beta[..., 0].size)
    for block, values in _blocks(opened, rows, quantity):
        if block.start == 0:
            whole = np.empty((*values.shape[:2], len(rows.X)), values.dtype)
        whole[..., block] = values
    return whole


def _refuse_too_many(rows: int, draws: int) -> None:
    from bayeslab.regression.tables.design import refuse_too_many_cells

    remedy = "Ask for fewer with draws=, or use prediction_table, which keeps no draws."
    refuse_too_many_cells(rows, draws, remedy)


def _labelled(values: Array, fit: "DataTree", rows: Rows) -> "DataArray":
    import xarray as xr

    coords = {name: fit["posterior"][name].values for name in ("chain", "draw")}
    if rows.labels is not None:
        coords["row"] = rows.labels.to_flat_index().to_numpy()
    return xr.DataArray(values, coords, ("chain", "draw", "row"))
