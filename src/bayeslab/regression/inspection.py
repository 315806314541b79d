"""What went into a fit, read back out of it: its rows, its matrix and its terms."""

from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from pandas import DataFrame
    from xarray import DataTree

    from bayeslab.regression.saving import FitArrays

RANK_TOLERANCE = 1e-12
"""Columns of length 1 that come this close to dependence are dependent."""


def fitted_rows(fit: "DataTree") -> "DataFrame":
    """Return the predictors that a `fit` used, with its trials or exposure if any.

    >>> import bayeslab as bl
    >>> fit = bl.fit_logistic("diabetes ~ log(glu)", bl.load_dataset("pima"), seed=1)
    >>> list(bl.fitted_rows(fit))
    ['glu']
    """
    import pandas as pd  # slow to import, so only on demand

    from bayeslab.regression.saving import formula_of, problem_of
    from bayeslab.regression.tables.columns import TIMES
    from bayeslab.regression.tables.evaluation import without_unused_levels
    from bayeslab.regression.tables.operations import RefusedOperationError

    problem, labels = problem_of(fit), set()
    with suppress(RefusedOperationError):  # the rows can be read without the formula
        labels = formula_of(fit, problem).labels
    rows = pd.DataFrame(index=range(len(problem.y)))
    for column, numbers in zip(problem.columns, problem.values, strict=True):
        # Other numbers stay floats, so that a median can be put in their place.
        values = column._replace(dtype="").decode(numbers, column.name in labels)
        if column.levels:
            values = without_unused_levels(values.astype("category"))
        elif column.kind in TIMES:  # days as floats are good to about a microsecond
            values = pd.to_timedelta(np.rint(values * 86_400e6), unit="us")
            if column.kind == "date":
                values = values + pd.Timestamp(0).as_unit("us")
        rows[column.name] = values
    if (size := problem.settings.size_column) is not None and size not in rows:
        rows[size] = problem.size.copy()
    return rows.set_axis(problem.index)


def design_matrix(fit: "DataTree") -> "DataFrame":
    """Return a regression `fit`'s X: one row an observation, one column a term.

    >>> import bayeslab as bl
    >>> fit = bl.fit_logistic("diabetes ~ log(glu)", bl.load_dataset("pima"), seed=1)
    >>> list(bl.design_matrix(fit))
    ['Intercept', 'log(glu)']
    """
    import pandas as pd

    problem, design, *_ = arrays_of(fit)
    return pd.DataFrame(design.X, problem.index, design.names, copy=False)


def simpler_formulas(fit: "DataTree") -> dict[str, str]:
    """Map each term to the formula without it, wherever that is a smaller model.

    `fit` is a regression, and the result is a dict. Dropping `x` from `x * group` gives
    the same model, so that term has no entry.

    >>> import bayeslab as bl
    >>> fit = bl.fit_logistic("diabetes ~ glu + age", bl.load_dataset("pima"), seed=1)
    >>> bl.simpler_formulas(fit)["age"]
    'diabetes ~ glu + age - `age`'
    """
    from bayeslab.regression.tables.design import is_implied
    from bayeslab.regression.tables.formula import factors_of, source_of

    design, simpler = arrays_of(fit).design, {}
    terms = list(design.parsed.terms)
    formula = fit.attrs["formula"] + " + 1" * (len(terms) == 1)  # a model needs a term
    R = np.linalg.qr(design.X, mode="r")  # has X's ranks, in a few rows
    R /= np.where(R.any(axis=0), np.linalg.norm(R, axis=0), 1)
    rank = partial(np.linalg.matrix_rank, tol=RANK_TOLERANCE)
    factors, full = [set(factors_of(term)) for term in terms], rank(R)
    for term, own, positions in zip(terms, factors, design.positions, strict=True):
        others = [other for other in factors if other is not own]
        if not (own and positions) or is_implied(own, others, design.groups):
            continue
        if full == R.shape[1] or rank(np.delete(R, positions, axis=1)) < full:
            simpler[str(term)] = f"{formula} - {source_of(term)}"
    return simpler


def arrays_of(fit: Any) -> "FitArrays":
    """Read a fit's arrays, importing the libraries that this needs only now."""
    from bayeslab.regression.saving import open_fit

    return open_fit(fit)
