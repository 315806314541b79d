"""Two ways to raise a normal's evidence lower bound, the ELBO (chapter 26)."""

from dataclasses import dataclass

import numpy as np
from scipy import special, stats
from scipy.linalg.lapack import dtrtri

from bayeslab.core.types import Array, BatchDensity, Gradient
from bayeslab.gibbs import beta_conditional
from bayeslab.laplace import line_search
from bayeslab.polya_gamma_moments import polya_gamma_mean
from bayeslab.whitening import Shape, times


@dataclass(frozen=True, repr=False)
class VariationalApproximation(Shape):
    """A normal fitted to a posterior, with its `mean`, `cov` and `sd`.

    `marginal(i)` is one coordinate's distribution, and `sample(draws)` makes draws.

    >>> import bayeslab as bl
    >>> fit = bl.variational_logistic([[1]], [14], trials=20)
    >>> fit.sample(500, seed=1).shape
    (500, 1)
    """

    elbo: float
    """The evidence lower bound: the log evidence, less the divergence of the fit."""
    pareto_k: float | None = None
    """The tail shape of posterior / fit, if draws were made. Over 0.7 is heavy."""

    def __repr__(self) -> str:
        return f"VariationalApproximation(mean={self.mean!r}, sd={self.sd!r})"

    @property
    def mean(self) -> Array:
        """The mean of each coordinate."""
        return self.centre


def ascent_sweep(
    omega: Array, X: Array, trials: Array, kappa: Array, prior_sd: Array
) -> tuple[Shape, Array, float]:
    """Update q(beta), then the mean of omega. Return both, and the bound."""
    q = normal_with(*beta_conditional(omega, X, kappa, 0, np.zeros(1), prior_sd))
    psi, spread = X @ q.centre, X @ q.axes
    tilt = np.sqrt(psi**2 + np.vecdot(spread, spread))  # the root of E[psi**2]
    omega = trials * polya_gamma_mean(1, tilt)

    fit_to_data = kappa @ psi - trials @ np.logaddexp(tilt / 2, -tilt / 2)
    from_prior = np.sum((q.centre**2 + q.sd**2) / prior_sd**2 - 1) / 2
    from_prior -= np.log(np.diag(q.axes) / prior_sd).sum()
    return q, omega, fit_to_data - from_prior


def normal_with(precision: Array, linear: Array) -> Shape:
    """Return the normal that `draw_normal` draws from. Its axes are triangular."""
    try:
        axes = dtrtri(np.linalg.cholesky(precision), lower=True)[0].T
    except np.linalg.LinAlgError:
        raise ValueError(
            "Some columns of X are so large and so nearly alike that the prior is lost "
            "in rounding. Centre and scale them, or leave out any that repeat others."
        ) from None
    return Shape(axes @ (linear @ axes), axes)


def log_weights(q: Shape, z: Array, log_density: BatchDensity) -> Array:
    """Return log_density - log q at the draws q.place(z). Their mean is the ELBO."""
    log_q = stats.norm.logpdf(z).sum(axis=1) - np.linalg.slogdet(q.matrix).logabsdet
    return log_density(q.place(z)) - log_q


def balanced_draws(rng: np.random.Generator, dimension: int) -> Array:
    """Return evenly spread normal draws whose mean is exactly 0, and covariance I."""
    doublings = int(np.ceil(np.log2(max(64, 2 * dimension))))
    cube = stats.qmc.Sobol(dimension, bits=52, rng=rng).random_base2(doublings)
    left, _, right = np.linalg.svd(special.ndtri(cube), full_matrices=False)
    z = np.sqrt(len(cube)) * left @ right
    return np.vstack([z, -z])


def gaussian_step(
    q: Shape, elbo: float, z: Array, log_density: BatchDensity, gradient: Gradient
) -> tuple[Shape, float]:
    """Take a Newton step on the slope and curvature that q's draws average to.

    A `q` whose axes are a vector stays mean-field. Return it with its new ELBO.
    """
    slopes = times(gradient(q.place(z)), q.axes)  # in whitened coordinates
    curvature = -(z.T @ slopes + slopes.T @ z) / (2 * len(z))  # Stein's identity
    bends, rotation = np.linalg.eigh(curvature)
    shift = rotation @ (slopes.mean(axis=0) @ rotation / np.abs(bends).clip(1e-12))

    def moved(length: float) -> Shape:
        power = -min(length, 1) / 2  # a full step sets each sd to 1 / sqrt(bend)
        if q.axes.ndim == 1:
            stretch = np.diag(curvature).clip(0.01, 100) ** power
        else:
            stretch = rotation * bends.clip(0.01, 100) ** power @ rotation.T
        return q.unwhiten(Shape(length * shift, stretch))

    def bound(length: Array) -> float:
        return log_weights(moved(length[0]), z, log_density).mean()

    length, elbo = line_search(bound, np.zeros(1), elbo, np.ones(1))
    return moved(length[0]), elbo
