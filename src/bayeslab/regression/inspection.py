"""What went into a fit, read back out of it: its rows, its matrix and its terms."""

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from pandas import DataFrame
    from xarray import DataTree

    from bayeslab.regression.saving import Opened


def fitted_rows(fit: "DataTree") -> "DataFrame":
    """Return the predictors that a fit used, with its trials or exposure if any.

    >>> from bayeslab import fit_logistic, load_dataset
    >>> fit = fit_logistic("diabetes ~ log(glu)", load_dataset("pima"), seed=1)
    >>> list(fitted_rows(fit))
    ['glu']
    """
    import pandas as pd  # slow to import, so only on demand

    from bayeslab.regression.tables.columns import TIMES
    from bayeslab.regression.tables.design import as_frame

    problem, design, *_ = arrays_of(fit)
    rows = as_frame(problem.columns, problem.values, design.parsed.labels).copy()
    for name, kind, _ in problem.columns:
        if kind == "text":
            rows[name] = rows[name].astype("category")
        elif kind in TIMES:
            # Days as floats are good to about a microsecond.
            elapsed = pd.to_timedelta(np.rint(rows[name] * 86_400e6), unit="us")
            rows[name] = (
                elapsed + pd.Timestamp(0).as_unit("us") if kind == "date" else elapsed
            )
    if (size := problem.settings.size_column) is not None and size not in rows:
        rows[size] = problem.size.copy()
    return rows


def design_matrix(fit: "DataTree") -> "DataFrame":
    """Return X: one row an observation, and one column a coefficient.

    >>> from bayeslab import fit_logistic, load_dataset
    >>> fit = fit_logistic("diabetes ~ log(glu)", load_dataset("pima"), seed=1)
    >>> list(design_matrix(fit))
    ['Intercept', 'log(glu)']
    """
    import pandas as pd

    design = arrays_of(fit).design
    return pd.DataFrame(design.X, columns=design.names, copy=False)


def simpler_formulas(fit: "DataTree") -> dict[str, str]:
    """Map each of a fit's terms, bar the intercept, to the formula without it.

    >>> from bayeslab import fit_logistic, load_dataset
    >>> fit = fit_logistic("diabetes ~ glu + age", load_dataset("pima"), seed=1)
    >>> simpler_formulas(fit)["age"]
    'diabetes ~ glu + age - `age`'
    """
    from bayeslab.regression.tables.formula import source_of

    terms = arrays_of(fit).design.parsed.terms
    # A model needs at least one term.
    formula = fit.attrs["formula"] + " + 1" * (len(terms) == 1)
    return {str(t): f"{formula} - {source_of(t)}" for t in terms if t.degree}


def arrays_of(fit: Any) -> "Opened":
    """Read a fit's arrays, importing the libraries that this needs only now."""
    from bayeslab.regression.saving import open_fit

    return open_fit(fit)
