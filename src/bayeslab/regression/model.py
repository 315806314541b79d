"""A regression's posterior, as arrays: its density, derivatives and peak."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from bayeslab.core.types import Array
from bayeslab.curvature import Quadratic, diagonalise
from bayeslab.laplace import LaplaceApproximation, find_mode
from bayeslab.regression.families import Binomial, Family, NegativeBinomial
from bayeslab.regression.fast.likelihood import TILE, Likelihood, slices


class Model:
    """Outcomes from `family`, with linear predictor X @ beta and normal priors.

    A position holds beta, followed by log r if the family infers it. `prior_mean` and
    `prior_sd` are given for beta, and stored for the whole position.
    """

    def __init__(
        self, X: Array, family: Family, prior_mean: ArrayLike, prior_sd: ArrayLike
    ) -> None:
        if type(family) not in (Binomial, NegativeBinomial):
            # The samplers rely on these two's algebra, and would ignore an override.
            raise ValueError(
                "family must be a Binomial or a NegativeBinomial, and not a subclass, "
                f"but is a {type(family).__name__}. Write any other model in PyMC, or "
                "pass its log density to sample_nuts."
            )
        self.X, self.family = np.asarray(X, dtype=float), family
        self.terms = self.X.shape[1]
        self.dimension = self.terms + family.infers_r
        self.prior_mean, self.prior_sd = np.empty((2, self.dimension))
        self.prior_mean[: self.terms] = prior_mean
        self.prior_sd[: self.terms] = prior_sd
        if isinstance(family, NegativeBinomial) and family.infers_r:
            self.prior_mean[-1], self.prior_sd[-1] = family.log_r_prior
        self._log_prior_peak = -np.log(math.sqrt(2 * math.pi) * self.prior_sd).sum()

    @cached_property
    def likelihood(self) -> Likelihood:
        """The data arranged for speed, which predictions never need."""
        return Likelihood(self.X, self.family)

    def split(self, positions: Array) -> tuple[Array, Array | None]:
        """Return beta, and log r or None, from (..., dimension) positions."""
        log_r = positions[..., -1] if self.family.infers_r else None
        return positions[..., : self.terms], log_r

    def log_prior(self, positions: Array) -> Array:
        """Return the normalised log prior density of (..., dimension) positions."""
        scores = (positions - self.prior_mean) / self.prior_sd
        return self._log_prior_peak - np.vecdot(scores, scores) / 2

    def log_posterior(self, positions: Array) -> Array:
        """Return log prior + log likelihood for (m, dimension) positions.

        Every constant is kept, so its exponential integrates to the evidence.
        """
        with np.errstate(all="ignore"):
            values = self.likelihood.quick(positions)
            if not math.isfinite(values.dot(values)):
                unsound = np.flatnonzero(~np.isfinite(values))
                for part in slices(len(unsound), TILE // len(self.X)):
                    pointwise = self.pointwise_log_likelihood(positions[unsound[part]])
                    # NaN is left only where r itself overflows or vanishes.
                    values[unsound[part]] = np.fmax(pointwise.sum(axis=1), -np.inf)
            return values + self.log_prior(positions)

    def gradient(self, positions: Array) -> Array:
        """Return the gradient of the log posterior at (m, dimension) positions."""
        pull = (self.prior_mean - positions) / self.prior_sd**2
        return self.likelihood.gradient(positions) + pull

    def hessian(self, positions: Array, axes: Array) -> Array:
        """Return the Hessian along the columns of `axes`, averaged over positions."""
        scaled = axes / self.prior_sd[:, None]
        return self.likelihood.hessian(positions, axes) - scaled.T @ scaled

    def expand(self, positions: Array, axes: Array) -> Quadratic:
        """Return the quadratic with the average slope and curvature at `positions`."""
        slopes = self.gradient(positions).mean(axis=0) @ axes
        return diagonalise(slopes, self.hessian(positions, axes), axes)

    def pointwise_log_likelihood(self, positions: Array) -> Array:
        """Return (..., row) log probabilities of the outcomes."""
        beta, log_r = self.split(positions)
        return self.family.log_likelihood(beta @ self.X.T, log_r)

    def simulate(self, rng: np.random.Generator, positions: Array) -> Array:
        """Draw (..., row) new outcomes."""
        beta, log_r = self.split(positions)
        return self.family.simulate(rng, beta @ self.X.T, log_r)

    @cached_property
    def laplace(self) -> LaplaceApproximation:
        """The normal distribution that matches the posterior's peak."""

        def height(point: Array) -> float:
            return float(self.log_posterior(point[None])[0])

        def expand(point: Array, axes: Array) -> Quadratic:
            # Exact slopes lead uphill even where it is not concave: no need to sweep.
            return replace(self.expand(point[None], axes), concave=True)

        with np.errstate(all="ignore"):
            start = max(self._first_guesses(), key=height)
            mode, quadratic = find_mode(height, start, expand)
        return LaplaceApproximation(mode, quadratic.axes, height(mode))

    def _first_guesses(self) -> list[Array]:
        """Return starts for Newton's method, which goes astray far from the counts."""
        guesses = [np.zeros(self.dimension), self.prior_mean]
        if isinstance(family := self.family, NegativeBinomial):
            # Least squares on the log rates, with the prior as a ridge.
            log_rates = np.log(family.y + 0.5) - family.log_exposure
            mean, sd = self.prior_mean[: self.terms], self.prior_sd[: self.terms]
            precision = self.X.T @ self.X + np.diag(sd**-2)
            precision.flat[:: self.terms + 1] *= 1 + 1e-9  # columns may repeat
            beta = np.linalg.solve(precision, log_rates @ self.X + mean / sd**2)
            guesses.append(np.pad(beta, (0, self.dimension - self.terms)))
        return guesses
