"""Fit a regression to a table."""

from typing import TYPE_CHECKING, Any

import numpy as np

from bayeslab.core.chains import warn_if_unconverged
from bayeslab.core.types import Seed
from bayeslab.regression.directions import (
    near_copies,
    warn_if_confused,
    warn_if_hidden,
)
from bayeslab.regression.model import Model
from bayeslab.regression.priors import prior_for
from bayeslab.regression.sampling import sample_regression

if TYPE_CHECKING:
    from xarray import DataTree

ADVICE = {
    "gibbs": (
        "Textbook Gibbs sampling is slow on rare events, large counts and separated "
        'data. Use method="auto", or take more draws.'
    ),
    "auto": (
        "Take more draws. If the data say little about some terms, leave those out or "
        "give a narrower prior_sd."
    ),
}


def fit_logistic(
    formula: str,
    data: Any,
    *,
    trials: str | None = None,
    prior_mean: Any = 0,
    prior_sd: Any = None,
    method: str = "auto",
    draws: int = 1000,
    chains: int = 4,
    seed: Seed = None,
    progress: bool = True,
) -> "DataTree":
    """Sample a logistic regression, whose log-odds are X @ beta.

    `formula` is "outcome ~ terms", in the names of the columns of the table `data`. The
    outcome is 0/1, true/false or yes/no, or else the successes out of the column that
    `trials` names.

    A `prior_sd` (a number, a list or a dict by term) means exactly N(`prior_mean`,
    prior_sd^2) on each coefficient, and None a weak prior scaled to the data. `method`
    is "auto", which picks a fast sampler, or "gibbs". Each of `chains` returns `draws`
    after warm-up. `seed` makes the run repeatable, and `progress=False` hides the bar.

    The result is a DataTree whose `posterior["beta"]` is (chain, draw, term). Pass it
    to ArviZ, `predict` or `prediction_table`.

    >>> import bayeslab as bl
    >>> fit = bl.fit_logistic("diabetes ~ glu + bmi", bl.load_dataset("pima"), seed=1)
    >>> fit.posterior["beta"].shape
    (4, 1000, 3)
    """
    model = {"family": "logistic", "size_column": _column_name("trials", trials)}
    run = {"method": method, "draws": draws, "chains": chains, "seed": seed}
    return _fit(formula, data, model, prior_mean, prior_sd, progress=progress, **run)


def fit_negative_binomial(
    formula: str,
    data: Any,
    *,
    r: float | None = None,
    exposure: str | None = None,
    log_r_prior: tuple[float, float] = (0, 2),
    prior_mean: Any = 0,
    prior_sd: Any = None,
    method: str = "auto",
    draws: int = 1000,
    chains: int = 4,
    seed: Seed = None,
    progress: bool = True,
) -> "DataTree":
    """Sample a regression for counts with mean mu and variance mu + mu^2 / r.

    `formula` is "outcome ~ terms", in the names of the columns of the table `data`.
    Here log mu = X @ beta + log exposure, where `exposure` names a column. Unless `r`
    is given, log r is inferred under a normal prior with the mean and sd in
    `log_r_prior`.

    A `prior_sd` (a number, a list or a dict by term) means exactly N(`prior_mean`,
    prior_sd^2) on each coefficient, and None a weak prior scaled to the data. `method`
    is "auto", which picks a fast sampler, or "gibbs". Each of `chains` returns `draws`
    after warm-up. `seed` makes the run repeatable, and `progress=False` hides the bar.

    The result is a DataTree whose posterior holds `beta` by `term`, and `r` if it was
    inferred. Pass it to ArviZ, `predict` or `prediction_table`.

    >>> import bayeslab as bl
    >>> pupils = bl.load_dataset("quine")
    >>> fit = bl.fit_negative_binomial("Days ~ Eth + Sex", pupils, seed=1)
    >>> fit.posterior["term"].values.tolist()
    ['Intercept', 'Eth[T.N]', 'Sex[T.M]']
    """
    if r is not None and not (_are_finite(r, ()) and r > 0):
        raise ValueError(
            f"r must be a positive number, or None to infer it, not {r!r}."
        )
    if not (_are_finite(log_r_prior, (2,)) and log_r_prior[1] > 0):
        raise ValueError(
            f"log_r_prior must be a mean and a positive sd, not {log_r_prior!r}."
        )
    model: dict[str, Any] = {"family": "negative_binomial", "r": r and float(r)}
    model["size_column"] = _column_name("exposure", exposure)
    model["log_r_prior"] = tuple(map(float, log_r_prior))
    run = {"method": method, "draws": draws, "chains": chains, "seed": seed}
    return _fit(formula, data, model, prior_mean, prior_sd, progress=progress, **run)


def _fit(
    formula: str, data: Any, model: dict[str, Any], mean: Any, sd: Any, **run: Any
) -> "DataTree":
    # These bring in pandas, formulaic and xarray, which are slow to import.
    from bayeslab.regression.saving import as_fit, probe
    from bayeslab.regression.tables.problem import Settings, read_problem

    if not isinstance(formula, str):
        raise ValueError('The first argument must be a formula, such as "y ~ x + z".')
    problem, design = read_problem(Settings(formula, **model), data)
    X, names, family = design.X, design.names, problem.family
    prior = prior_for(X, names, family, mean, sd)
    warn_if_hidden(design)
    copies = list(near_copies(X))
    del design  # so that only one matrix is in memory while sampling
    probed, X = probe(X), (X @ prior.to_raw if sd is None else X)
    trace, record = sample_regression(Model(X, family, prior.mean, prior.sd), **run)
    draws = trace.positions
    draws[..., : len(names)] @= prior.to_raw.T
    warn_if_confused(copies, names, draws)
    labels = [f"beta[{name}]" for name in names] + ["r"] * family.infers_r
    warn_if_unconverged(draws, labels, ADVICE[run["method"]])
    record = {**record, "prior": prior.kind}
    return as_fit(problem, names, probed, prior, draws, trace.statistics, record)


def _column_name(keyword: str, name: Any) -> str | None:
    if name is not None and not isinstance(name, str):
        raise ValueError(
            f"{keyword} must be the name of a column. Put the values in one, as "
            f'data.assign(n=...) does, and pass {keyword}="n".'
        )
    return name


def _are_finite(value: Any, shape: tuple[int, ...]) -> bool:
    numbers = np.asarray(value)
    is_numeric = numbers.dtype.kind in "iuf"
    return is_numeric and numbers.shape == shape and bool(np.isfinite(numbers).all())
