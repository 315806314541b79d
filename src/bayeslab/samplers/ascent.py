"""A complete variational logistic regression: checks, sweeps and a verdict."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from bayeslab.core.warnings import ConvergenceWarning, warn
from bayeslab.gibbs import beta_conditional
from bayeslab.samplers.arrays import binomial_arrays
from bayeslab.variational import VariationalApproximation, ascent_sweep, normal_with

MAX_SWEEPS = 1000
TOLERANCE = 1e-6
"""The ascent ends when a sweep raises the bound by less than this."""
MIN_SD_RATIO = 2 / 3


def variational_logistic(
    X: ArrayLike, y: ArrayLike, *, trials: ArrayLike = 1, prior_sd: ArrayLike = 2.5
) -> VariationalApproximation:
    """Fit a normal to a logistic regression's posterior, with no random numbers.

    `X` has one row an observation, and its own column of ones. `y` counts each row's
    successes out of `trials`, which is one number or one a row. The coefficients have
    independent normal priors with mean 0 and `prior_sd`, one number or one a column.
    Nothing is standardised, so choose it to suit the columns' units.

    The result has `mean`, `cov`, `sd`, and `elbo`, a lower bound on the log evidence.
    Its sds are too small, by 10% to 25% on ordinary data. A ConvergenceWarning says
    if they are short by over a third, as with rare events or separation.

    >>> import bayeslab as bl
    >>> X = [[1, -1], [1, 0], [1, 1]]
    >>> fit = bl.variational_logistic(X, [6, 11, 15], trials=20)
    >>> fit.mean.round(1), fit.sd.round(1)
    (array([0.2, 1. ]), array([0.3, 0.3]))
    """
    X, y, n, sd = binomial_arrays(X, y, trials, prior_sd)
    kappa, omega, bound = y - n / 2, n / 4, -np.inf
    for _ in range(MAX_SWEEPS):
        previous = bound
        q, omega, bound = ascent_sweep(omega, X, n, kappa, sd)
        if bound - previous < TOLERANCE:
            break

    # The log likelihood's true curvature has n p (1 - p) where the bound has omega.
    psi = X @ q.centre
    weights = n * special.expit(psi) * special.expit(-psi)
    curved = normal_with(*beta_conditional(weights, X, kappa, 0, np.zeros(1), sd))
    ratios = q.sd / curved.sd
    if ratios.min() < MIN_SD_RATIO:
        warn(
            f"The fit is too narrow: the sd of coefficient {ratios.argmin()} is "
            f"{ratios.min():.0%} of what the posterior's curvature implies, and means "
            "may be off too. Rare events and separation do this. Use fit_logistic.",
            ConvergenceWarning,
        )
    elif bound - previous >= TOLERANCE:
        warn(
            f"The bound is still rising after {MAX_SWEEPS} sweeps. Use fit_logistic.",
            ConvergenceWarning,
        )
    # The evidence includes the binomial coefficients.
    elbo = float(bound - np.sum(np.log1p(n) + special.betaln(y + 1, n - y + 1)))
    return VariationalApproximation(q.centre, q.axes, elbo)
