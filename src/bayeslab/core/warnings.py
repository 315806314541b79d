"""Warnings for results that were computed but should not be trusted."""

import warnings
from pathlib import Path


class GridWarning(UserWarning):
    """A grid is too coarse for its posterior, or cuts it off."""


class ConvergenceWarning(UserWarning):
    """Markov chains may not represent the posterior."""


def warn(message: str, category: type[UserWarning]) -> None:
    """Issue a warning that points at the caller's line, not at the package."""
    warnings.warn(
        message, category, skip_file_prefixes=(str(Path(__file__).parents[1]),)
    )
