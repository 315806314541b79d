"""The exact posterior of a linear regression with unknown variance (chapter 9)."""

import copy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg, stats

from bayeslab.core.contracts import as_generator
from bayeslab.core.types import Array, Seed


class NormalInverseGamma:
    """A belief about beta and sigma² in the regression y ~ N(X beta, sigma² I).

    It says that sigma² ~ InverseGamma(`a`, `b`), and that given sigma², beta is N(mean,
    sigma² unit_cov). `unit_cov` is a matrix, or the list of its diagonal, and `mean` is
    a number or a list. Data turn one such belief into another.

    >>> import bayeslab as bl
    >>> prior = bl.NormalInverseGamma(mean=0, unit_cov=[100, 100], a=1, b=1)
    >>> posterior = prior.update([[1, 0], [1, 1], [1, 2]], [1.0, 3.1, 4.9])
    >>> posterior.mean.round(2)
    array([1.05, 1.95])
    >>> posterior.predictive([[1, 3]]).median().round(2)
    array([6.89])
    """

    def __init__(self, mean: ArrayLike, unit_cov: ArrayLike, a: float, b: float):
        # Cross-products would square the ill conditioning of unscaled predictors, so
        # the belief is held as a triangle with root.T @ root = inverse of unit_cov.
        self._root = _precision_root(unit_cov)
        dimension = len(self._root)
        if np.shape(mean) not in ((), (dimension,)) or not np.isfinite(mean).all():
            raise ValueError(
                f"mean must be a finite number, or a list of {dimension} to match "
                f"unit_cov, not {mean!r}."
            )
        if not (0 < a < np.inf and 0 < b < np.inf):
            raise ValueError(
                f"a and b must be positive and finite, not {a} and {b}. A zero makes "
                "the prior improper."
            )
        self.mean: Array = np.full(dimension, mean, dtype=float)
        self.a, self.b = float(a), float(b)

    def __repr__(self) -> str:
        return f"<NormalInverseGamma: mean {self.mean}, a {self.a:g}, b {self.b:g}>"

    @property
    def unit_cov(self) -> Array:
        """The covariance of beta when sigma is 1."""
        axes = linalg.solve_triangular(self._root, np.eye(len(self.mean)))
        return axes @ axes.T

    def update(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Return the posterior. `X` has one row for each outcome in `y`."""
        X, y = self._as_data(X, y)
        # The belief acts as d extra observations in a least-squares fit for the shift.
        rows = np.block(
            [
                [X, (y - X @ self.mean)[:, None]],
                [self._root, np.zeros((len(self.mean), 1))],
            ]
        )
        triangle = np.linalg.qr(rows, mode="r")
        posterior = copy.copy(self)
        posterior._root = triangle[:-1, :-1]
        shift = linalg.solve_triangular(posterior._root, triangle[:-1, -1])
        posterior.mean = self.mean + shift
        posterior.a = self.a + len(y) / 2
        posterior.b = self.b + float(triangle[-1, -1]) ** 2 / 2
        return posterior

    def beta_marginals(self) -> list[Any]:
        """Return each coefficient's Student t, as a frozen SciPy distribution."""
        scales = np.sqrt(self.b / self.a * np.diag(self.unit_cov))
        pairs = zip(self.mean, scales, strict=True)
        return [stats.t(2 * self.a, centre, scale) for centre, scale in pairs]

    def variance_marginal(self) -> Any:
        """Return the distribution of sigma², as a frozen SciPy distribution."""
        return stats.invgamma(self.a, scale=self.b)

    def predictive(self, X: ArrayLike) -> Any:
        """Return a frozen Student t for a new outcome at each row of `X`, taken singly.

        The rows share beta, so their joint density is not the product of these.
        """
        X = self._as_rows(X)
        doubt = (linalg.solve_triangular(self._root, X.T, trans="T") ** 2).sum(axis=0)
        scale = np.sqrt(self.b / self.a * (1 + doubt))
        return stats.t(2 * self.a, X @ self.mean, scale)

    def sample(
        self, size: int | tuple[int, ...] = (), *, seed: Seed = None
    ) -> dict[str, Array]:
        """Return independent draws: "beta" of shape `(*size, d)`, and "sigma2".

        `size` is a number or a shape, and `seed` makes the draws repeatable.
        """
        rng = as_generator(seed)
        sigma2 = np.asarray(self.b / rng.gamma(self.a, size=size))
        noise = rng.standard_normal((len(self.mean), sigma2.size))
        gaps = linalg.solve_triangular(self._root, noise) * np.sqrt(sigma2.ravel())
        beta = self.mean + gaps.T.reshape(*sigma2.shape, len(self.mean))
        return {"beta": beta, "sigma2": sigma2}

    def _as_rows(self, X: ArrayLike) -> Array:
        rows = np.atleast_2d(np.asarray(X, dtype=float))
        if rows.ndim != 2 or rows.shape[1] != len(self.mean):
            raise ValueError(
                f"X has shape {np.shape(X)}, but needs one row an observation and "
                f"{len(self.mean)} column(s). An intercept is a column of ones."
            )
        if not np.isfinite(rows).all():
            raise ValueError("X has missing or infinite values. Drop those rows.")
        return rows

    def _as_data(self, X: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
        rows, outcomes = self._as_rows(X), np.atleast_1d(np.asarray(y, dtype=float))
        if outcomes.shape != (len(rows),) or not len(rows):
            raise ValueError(
                f"y has shape {np.shape(y)} and X has {len(rows)} row(s). Give one "
                "outcome a row, and at least one row."
            )
        if not np.isfinite(outcomes).all():
            raise ValueError("y has missing or infinite values. Drop those rows.")
        return rows, outcomes


def _precision_root(unit_cov: ArrayLike) -> Array:
    cov = np.asarray(unit_cov, dtype=float)
    cov = np.diag(cov) if cov.ndim == 1 else cov
    problem = ValueError(
        "unit_cov must be a list of positive variances, one a coefficient, or a "
        "symmetric, positive definite matrix."
    )
    square = cov.ndim == 2 and cov.shape[0] == cov.shape[1] > 0
    if not (square and np.isfinite(cov).all() and (np.diag(cov) > 0).all()):
        raise problem
    sd = np.sqrt(np.diag(cov))
    if (np.abs(cov - cov.T) > 1e-6 * np.outer(sd, sd)).any():
        raise problem
    try:
        lower = np.linalg.cholesky(cov)
    except np.linalg.LinAlgError:
        raise problem from None
    inverse = linalg.solve_triangular(lower, np.eye(len(cov)), lower=True)
    return np.linalg.qr(inverse, mode="r")
