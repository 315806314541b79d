"""Log and logit scales for bounded parameters, with their Jacobians."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from bayeslab.core.types import Array, Gradient, LogDensity

if TYPE_CHECKING:
    from xarray import DataTree


class Scale(NamedTuple):
    """A map from the whole real line, z, to a parameter's range, theta."""

    to_original: Callable[[Array], Array]
    to_free: Callable[[Array], Array]
    log_jacobian: Callable[[Array], Array]
    """The log of d theta / dz."""
    log_jacobian_slope: Callable[[Array], Array]


SCALES = {
    "log": Scale(np.exp, np.log, np.positive, np.ones_like),
    "logit": Scale(
        special.expit,
        special.logit,
        lambda z: special.log_expit(z) + special.log_expit(-z),
        lambda z: -np.tanh(z / 2),
    ),
}


@dataclass(frozen=True)
class Transformed:
    """A density on free scales. Each method takes one point, or rows of them."""

    original_log_density: LogDensity
    original_gradient: Gradient | None
    dimension: int
    parts: list[tuple[Scale, Array]]
    """Each scale in use, with the coordinates that are on it."""

    def log_density(self, z: ArrayLike) -> Any:
        """Return the log density of z: that of theta, plus the log Jacobian."""
        z = self._copy(z)
        height = np.asarray(self.original_log_density(self.to_original(z)), float)
        height = height.reshape(z.shape[:-1])
        for scale, columns in self.parts:
            height = height + scale.log_jacobian(z.T[columns].T).sum(axis=-1)
        return height

    def gradient(self, z: ArrayLike) -> Array:
        """Return the gradient of `log_density`, by the chain rule."""
        if self.original_gradient is None:
            raise ValueError("There is no gradient: pass one to transform.")
        z = self._copy(z)
        slope = self._copy(self.original_gradient(self.to_original(z)))
        for scale, columns in self.parts:
            part = z.T[columns]
            chained = slope.T[columns] * np.exp(scale.log_jacobian(part))
            slope.T[columns] = chained + scale.log_jacobian_slope(part)
        return slope

    def to_original(self, z: ArrayLike) -> Array:
        """Map free values, such as draws, back to the parameters."""
        theta = self._copy(z)
        for scale, columns in self.parts:
            theta.T[columns] = scale.to_original(theta.T[columns])
        return theta

    @np.errstate(all="ignore")
    def to_free(self, theta: ArrayLike) -> Array:
        """Map parameters, such as a starting point, to the free scales."""
        z = self._copy(theta)
        for scale, columns in self.parts:
            z.T[columns] = scale.to_free(z.T[columns])
        if not np.isfinite(z).all():
            raise ValueError(
                f"{theta!s} is out of range: a log scale needs a value above 0, and a "
                "logit scale one strictly between 0 and 1."
            )
        return z

    def restore(self, result: "DataTree") -> "DataTree":
        """Return a copy of a sampler's result with its draws on the original scales."""
        restored = result.copy()
        draws = result["posterior"].dataset["theta"]
        restored["posterior"]["theta"] = draws.copy(data=self.to_original(draws.values))
        return restored

    def _copy(self, values: ArrayLike) -> Array:
        result = np.array(values, dtype=float, ndmin=1)
        if result.shape[-1] != self.dimension:
            raise ValueError(
                f"There are {self.dimension} scale(s), but a point or a gradient has "
                f"{result.shape[-1]} coordinate(s). Name a scale for every coordinate, "
                '"identity" if it has no bound.'
            )
        return result


def transform(
    log_density: LogDensity, gradient: Gradient | None = None, *, scales: Sequence[str]
) -> Transformed:
    """Move a density and its gradient to scales with no bounds.

    `log_density` maps a point to a number, and `gradient`, if given, to its
    derivatives. `scales` has "log" for each positive coordinate, "logit" for each
    between 0 and 1, and "identity" for the rest.

    The result has a `log_density`, with the Jacobian, and a `gradient`. Sample them
    from `to_free(start)`, then pass the draws to `to_original`, or the sampler's result
    to `restore`.

    >>> import bayeslab as bl
    >>> free = bl.transform(lambda x: -x[0], lambda x: [-1.0], scales=["log"])
    >>> float(free.log_density([0.0])), free.gradient([0.0]), free.to_original([0.0])
    (-1.0, array([0.]), array([1.]))
    """
    known = ["identity", *SCALES]
    if isinstance(scales, str) or not len(scales) or not set(scales) <= set(known):
        raise ValueError(
            f"scales must list one of {known} for each coordinate, not {scales!r}."
        )
    parts = [
        (scale, np.flatnonzero(np.array(scales) == name))
        for name, scale in SCALES.items()
        if name in scales
    ]
    return Transformed(log_density, gradient, len(scales), parts)
