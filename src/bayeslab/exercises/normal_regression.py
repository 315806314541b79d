"""The exact answer against which the checks hold a student's sampled regression."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, special, stats

from bayeslab.core.types import Array


class NormalRegression:
    """The posterior under normal priors on beta and a half-normal on sigma.

    Given sigma it is normal, so it is held as a mixture over a grid of sigmas.
    """

    def __init__(
        self, X: Array, y: Array, mean: ArrayLike, sd: ArrayLike, sigma_scale: float
    ) -> None:
        self._mean, self._sd = np.asarray(mean, float), np.asarray(sd, float)
        scaled, gaps = X * self._sd, y - X @ self._mean
        strengths, self._axes = np.linalg.eigh(scaled.T @ scaled)
        pulls = gaps @ scaled @ self._axes

        log_sigma, step = np.linspace(-7, 2, 900, retstep=True)
        self._sigma = sigma_scale * np.exp(log_sigma)
        variance = self._sigma[:, None] ** 2
        self._shifts = pulls / (strengths + variance)
        self._doubts = variance / (strengths + variance)
        log_joint = (
            np.log(self._doubts).sum(axis=1) / 2
            - len(y) * np.log(2 * np.pi * self._sigma**2) / 2
            - (gaps @ gaps - self._shifts @ pulls) / (2 * self._sigma**2)
            + stats.halfnorm.logpdf(self._sigma, scale=sigma_scale)
            + np.log(self._sigma * step)
        )
        self.log_evidence = float(special.logsumexp(log_joint))
        self._weights = np.exp(log_joint - self.log_evidence)

    def interval(self, row: ArrayLike, *, noise: bool) -> tuple[float, float]:
        """Return the 95% equal-tailed interval of `row @ beta`, or of a new outcome."""
        row = np.asarray(row, float)
        loadings = (row * self._sd) @ self._axes
        centres = row @ self._mean + self._shifts @ loadings
        sds = np.sqrt(self._doubts @ loadings**2 + noise * self._sigma**2)

        def excess(x: float, level: float) -> float:
            return self._weights @ special.ndtr((x - centres) / sds) - level

        span = (centres - 5 * sds).min(), (centres + 5 * sds).max()
        low, high = (optimize.brentq(excess, *span, (p,)) for p in (0.025, 0.975))
        return low, high
