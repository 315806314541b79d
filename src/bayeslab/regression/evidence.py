"""A fit's marginal likelihood, by importance sampling."""

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy import stats

from bayeslab.core.contracts import as_generator, require_count
from bayeslab.core.types import Array, BatchDensity, Seed
from bayeslab.core.warnings import ConvergenceWarning, warn
from bayeslab.regression.inspection import arrays_of
from bayeslab.regression.model import Model

if TYPE_CHECKING:
    from xarray import DataTree

MIN_EFFECTIVE_WEIGHTS = 200


class Evidence(NamedTuple):
    """An estimate of log p(y), and its Monte Carlo standard error."""

    value: float
    standard_error: float


def log_evidence(
    fit: "DataTree", *, draws: int = 20_000, seed: Seed = None
) -> Evidence:
    """Estimate the log marginal likelihood of a `fit`'s model, prior included.

    It weights `draws` points from a Student t shaped like the posterior, and `seed`
    makes them repeatable. The result is a named pair, `(value, standard_error)`.

    >>> import bayeslab as bl
    >>> women = bl.load_dataset("pima")
    >>> fit = bl.fit_logistic("diabetes ~ 1", women, prior_sd=1, seed=1)
    >>> round(bl.log_evidence(fit, seed=1).value)
    -341
    """
    count = require_count("draws", draws, 1000)
    opened = arrays_of(fit)
    # Work in coordinates whose prior is independent. Terms may differ vastly in size.
    root, size = opened.prior_root, np.abs(opened.prior_root).max(axis=1)
    betas = np.vstack([opened.prior_mean, opened.beta.reshape(-1, len(root))])
    working = np.linalg.solve(root / size[:, None], (betas / size).T).T
    model = Model(opened.design.X @ root, opened.problem.family, working[0], 1.0)
    log_r = [] if opened.log_r is None else [opened.log_r.ravel()]
    positions = np.column_stack([working[1:], *log_r])
    if len(positions) < 10 * model.dimension:
        raise ValueError(
            f"{len(positions):,} draws cannot outline a posterior in {model.dimension} "
            f"dimensions. Fit again with at least {10 * model.dimension:,} in all."
        )
    # Factoring the draws, not their covariance, survives nearly collinear columns.
    centre = positions.mean(axis=0)
    axes = np.linalg.qr(positions - centre, mode="r") / math.sqrt(len(positions))
    log_volume = np.linalg.slogdet(axes).logabsdet

    def log_joint(points: Array) -> Array:
        return model.log_posterior(centre + points @ axes) + log_volume

    # Heavy tails waste more proposals as the dimension grows.
    proposal = stats.multivariate_t(0 * centre, df=4 + model.dimension // 2)
    evidence = importance_evidence(log_joint, proposal, count, seed)
    effective = 1 / (evidence.standard_error**2 + 1 / count)
    if not effective >= MIN_EFFECTIVE_WEIGHTS:
        warn(
            f"Only about {effective:.0f} of {count:,} proposals carry weight, so the "
            "log evidence and its standard error may both be too low. Take more draws, "
            "here and in the fit.",
            ConvergenceWarning,
        )
    return evidence


def importance_evidence(
    log_joint: BatchDensity, proposal: Any, draws: int, seed: Seed = None
) -> Evidence:
    """Average p(y, theta) / q(theta) over draws from a SciPy distribution q.

    >>> from scipy import stats
    >>> q = stats.multivariate_t([0.0], df=4)
    >>> estimate = importance_evidence(lambda x: -x[:, 0] ** 2 / 2, q, 10_000, seed=1)
    >>> round(estimate.value, 1)  # log of the square root of 2 pi
    0.9
    """
    points = proposal.rvs(draws, random_state=as_generator(seed))
    log_weights = log_joint(points.reshape(draws, -1)) - proposal.logpdf(points)
    largest = log_weights.max()
    weights = np.exp(log_weights - largest)
    relative_error = weights.std() / weights.mean() / math.sqrt(draws)
    return Evidence(float(largest + np.log(weights.mean())), float(relative_error))
