"""Binomial and negative-binomial outcomes, which share one logistic form.

Either likelihood is a coefficient times exp(psi)^y / (1 + exp(psi))^b, where the
log-odds psi is the linear predictor X @ beta plus an offset. Throughout, `linear` has
shape (..., row), and `log_r` has shape (...) or is None where r is not inferred.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from bayeslab.core.types import Array
from bayeslab.exact import log_kernel

MAX_POISSON_RATE = 1e18
"""NumPy draws no Poisson count much above this."""


@dataclass(frozen=True)
class Binomial:
    """Successes out of trials, whose log-odds is the linear predictor."""

    successes: Array
    trials: Array

    infers_r = False

    @property
    def y(self) -> Array:
        """The outcome in each row."""
        return self.successes

    def logistic_form(self, log_r: Array | None = None) -> tuple[Any, Any]:
        """Return b and the offset, each of which broadcasts against `linear`."""
        return self.trials, 0.0

    def log_coefficient(self, log_r: Array | None = None) -> Array:
        """Return the log of each row's binomial coefficient."""
        failures = self.trials - self.successes
        return -np.log1p(self.trials) - special.betaln(self.y + 1, failures + 1)

    def log_likelihood(self, linear: Array, log_r: Array | None = None) -> Array:
        """Return the log probability of each row's outcome."""
        kernel = log_kernel(linear, self.successes, self.trials - self.successes)
        return self.log_coefficient() + kernel

    def mean(self, linear: Array) -> Array:
        """Return each row's expected number of successes."""
        return self.trials * special.expit(linear)

    def simulate(
        self, rng: np.random.Generator, linear: Array, log_r: Array | None = None
    ) -> Array:
        """Draw a new outcome for each row."""
        trials = np.asarray(self.trials).astype(np.int64)
        if (trials == 1).all():  # several times quicker than a binomial draw
            return (rng.random(linear.shape) < special.expit(linear)).astype(np.int64)
        return rng.binomial(trials, special.expit(linear))


@dataclass(frozen=True)
class NegativeBinomial:
    """Counts with mean mu = exp(linear + log_exposure) and variance mu + mu^2 / r."""

    counts: Array
    log_exposure: Array | float = 0.0
    r: float | None = None
    """None means that log r is inferred."""
    log_r_prior: tuple[float, float] = (0.0, 2.0)
    """The mean and sd of the normal prior on log r."""

    @property
    def infers_r(self) -> bool:
        """Whether log r is one of the parameters."""
        return self.r is None

    @property
    def y(self) -> Array:
        """The outcome in each row."""
        return self.counts

    def logistic_form(self, log_r: Array | None = None) -> tuple[Any, Any]:
        """Return b and the offset, each of which broadcasts against `linear`."""
        log_r = self._column(log_r)
        return self.counts + np.exp(log_r), self.log_exposure - log_r

    def log_coefficient(self, log_r: Array | None = None) -> Array:
        """Return the log of each row's Gamma(y + r) / (Gamma(r) y!)."""
        r = np.exp(self._column(log_r))
        # Unlike a difference of log gammas, betaln stays accurate when r is huge.
        return -np.log(self.counts + r) - special.betaln(self.counts + 1, r)

    def log_likelihood(self, linear: Array, log_r: Array | None = None) -> Array:
        """Return the log probability of each row's outcome."""
        _, offset = self.logistic_form(log_r)
        kernel = log_kernel(linear + offset, self.counts, np.exp(self._column(log_r)))
        return self.log_coefficient(log_r) + kernel

    def mean(self, linear: Array) -> Array:
        """Return each row's expected count."""
        return np.exp(linear + self.log_exposure)

    def simulate(
        self, rng: np.random.Generator, linear: Array, log_r: Array | None = None
    ) -> Array:
        """Draw a new outcome for each row: a Poisson count with a gamma rate."""
        r = np.exp(self._column(log_r))
        log_mean = linear + self.log_exposure
        with np.errstate(divide="ignore"):
            log_rate = log_mean + np.log(rng.gamma(r, 1 / r, log_mean.shape))
        return rng.poisson(np.exp(np.minimum(log_rate, math.log(MAX_POISSON_RATE))))

    def _column(self, log_r: Array | None) -> Array:
        """Return log r, given or inferred, shaped to broadcast across the rows."""
        return np.asarray(log_r if self.r is None else math.log(self.r))[..., None]


type Family = Binomial | NegativeBinomial
