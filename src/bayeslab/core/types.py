"""Names for the kinds of value that pass between modules."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type Seed = int | np.random.Generator | None
type LogDensity = Callable[[Array], Any]
"""Maps one point to a float, or (n, d) points to (n,) if declared vectorized."""
type BatchDensity = Callable[[Array], Array]
"""Maps (n, d) points to (n,) log densities."""
type Gradient = Callable[[Array], Array]
"""Maps positions to the gradient of the log density there, in the same shape."""
