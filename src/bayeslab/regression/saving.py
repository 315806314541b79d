"""A fit as a plain DataTree, which netCDF can hold: how to write one and read it back.

docs/saved-fits.md describes the format. A fit keeps its predictors rather than its
design matrix, so that category levels and transforms such as scale() and bs() can be
recovered by evaluating the formula again, with no pickled state.
"""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from bayeslab.core.chains import as_groups
from bayeslab.core.types import Array
from bayeslab.regression.families import NegativeBinomial
from bayeslab.regression.priors import Prior
from bayeslab.regression.tables import row_labels
from bayeslab.regression.tables.columns import Column
from bayeslab.regression.tables.design import Design, build
from bayeslab.regression.tables.formula import Parsed, parse
from bayeslab.regression.tables.operations import RefusedOperationError
from bayeslab.regression.tables.problem import Problem, Settings
from bayeslab.regression.tables.table import require_column

FORMAT_VERSION = 2
PROBE_ROWS = 5
"""How many rows of the design matrix are kept, to check a rebuilt one against."""


class FitArrays(NamedTuple):
    """A fit, as arrays."""

    problem: Problem
    design: Design
    beta: Array
    """Shape (chain, draw, term)."""
    log_r: Array | None
    """Shape (chain, draw), if r was inferred."""
    prior_mean: Array
    prior_root: Array
    """Under the prior, beta is prior_mean + prior_root @ (standard normals)."""


def probe(X: Array) -> Array:
    """Copy a few evenly spread rows of a design matrix."""
    return X[np.linspace(0, len(X) - 1, PROBE_ROWS).astype(int)]


def as_fit(
    problem: Problem,
    names: list[str],
    probed: Array,
    prior: Prior,
    draws: Array,
    statistics: Mapping[str, Array],
    record: Mapping[str, Any],
) -> xr.DataTree:
    """Lay out (chain, draw, coordinate) draws of beta, and perhaps log r, as a fit."""
    log_r = draws[..., -1] if draws.shape[-1] > len(names) else None
    posterior = parameters(draws[..., : len(names)], log_r)
    root, settings = prior.to_raw * prior.sd, problem.settings
    constants = {
        "predictors": (("column", "row"), problem.values),
        "size": ("row", problem.size),
        "design_probe": (("probe", "term"), probed),
        "prior_mean": ("term", prior.to_raw @ prior.mean),
        "prior_sd": ("term", np.hypot.reduce(root, axis=1, initial=0)),
        "prior_root": (("term", "component"), root),
        **row_labels.pack(problem.index),
    }
    observed = {"y": ("row", problem.y.astype(np.int64))}
    groups = {
        **as_groups(posterior, {"term": names}, statistics),
        "observed_data": xr.Dataset(observed, row_labels.coordinate(problem.index)),
        "constant_data": xr.Dataset(constants, {"term": names}),
    }
    fit = xr.DataTree()
    # The constructor would copy and align every group a second time.
    fit.children = {name: xr.DataTree(group) for name, group in groups.items()}
    optional = {"size_column": settings.size_column, "r": settings.r}
    if "r" in posterior:
        optional["log_r_prior"] = list(settings.log_r_prior)  # type: ignore[assignment]
    fit.attrs = {
        "bayeslab_format": FORMAT_VERSION,
        "formula": settings.formula,
        "family": settings.family,
        "columns": json.dumps([column._asdict() for column in problem.columns]),
        **{key: value for key, value in optional.items() if value is not None},
        # netCDF has no boolean attributes.
        **{k: int(v) if isinstance(v, bool) else v for k, v in record.items()},
    }
    return fit


def parameters(beta: Array, log_r: Array | None) -> dict[str, Any]:
    """Name the dimensions of draws from the posterior or the prior."""
    r = {} if log_r is None else {"r": (("chain", "draw"), np.exp(log_r))}
    return {"beta": (("chain", "draw", "term"), beta), **r}


def problem_of(fit: Any) -> Problem:
    """Read a fit's rows, which takes no formula."""
    require_known_format(fit)
    attrs, constants = fit.attrs, fit["constant_data"]
    settings = Settings(
        attrs["formula"],
        attrs["family"],
        attrs.get("size_column"),
        attrs.get("r"),
        tuple(attrs.get("log_r_prior", NegativeBinomial.log_r_prior)),
    )
    return Problem(
        settings,
        [Column(**column) for column in json.loads(attrs["columns"])],
        constants["predictors"].values,
        fit["observed_data"]["y"].values.astype(float),
        constants["size"].values,
        row_labels.unpack(constants),
    )


def formula_of(fit: Any, problem: Problem) -> Parsed:
    """Parse a fit's formula, under the rules of the fit's format."""
    settings, held = problem.settings, [column.name for column in problem.columns]
    names = [name for name in held if name != settings.size_column]
    try:
        parsed = parse(settings.formula, names, fit.attrs["bayeslab_format"] == 1)
    except RefusedOperationError as error:
        raise RefusedOperationError(
            f"{error} This fit's formula uses it, so nothing that needs its design "
            "matrix can be computed. The draws can still be read, and fitted_rows and "
            "fit.observed_data hold the rows from which to fit again."
        ) from None
    for name in parsed.columns_of(parsed.terms):
        require_column(name, held)
    return parsed


def open_fit(fit: Any) -> FitArrays:
    """Read a fit, new or loaded from a file. This computes its design matrix."""
    problem = problem_of(fit)
    design = build(formula_of(fit, problem), problem.columns, problem.values)
    constants, posterior = fit["constant_data"], fit["posterior"]
    saved = constants["design_probe"].values
    if design.names != posterior["term"].values.tolist() or not np.allclose(
        probe(design.X), saved, rtol=0, atol=1e-8 * np.abs(design.X).max(axis=0)
    ):
        raise ValueError(
            f"The formula {fit.attrs['formula']!r} no longer gives the design matrix "
            "of this fit: its terms or rows were edited, or formulaic has changed. Use "
            "the fit as it was returned, or fit again."
        )
    return FitArrays(
        problem,
        design,
        posterior["beta"].transpose("chain", "draw", "term").values,
        np.log(posterior["r"].transpose("chain", "draw").values)
        if "r" in posterior
        else None,
        constants["prior_mean"].values,
        constants["prior_root"].values,
    )


def require_known_format(fit: Any) -> None:
    """Raise a ValueError unless this is a fit that this release can read."""
    if not isinstance(fit, xr.DataTree) or "bayeslab_format" not in fit.attrs:
        raise ValueError(
            "The first argument must be the whole result of fit_logistic or "
            "fit_negative_binomial. Open a saved one with xarray.load_datatree(path)."
        )
    if (version := fit.attrs["bayeslab_format"]) not in (1, FORMAT_VERSION):
        raise ValueError(
            f"This fit is in format version {version}, and this release of bayeslab "
            f"reads up to version {FORMAT_VERSION}. Upgrade bayeslab, or fit again."
        )
