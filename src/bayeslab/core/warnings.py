"""Warnings for results that were computed but should not be trusted."""

import warnings
from pathlib import Path


class GridWarning(UserWarning):
    """A grid is too coarse for its posterior, or cuts it off.

    >>> import bayeslab as bl
    >>> with bl.expecting(bl.GridWarning):  # the bounds cut off both tails
    ...     grid = bl.grid_posterior(lambda x: -x @ x / 2, [(-1, 1)])
    GridWarning: ...
    """


class ConvergenceWarning(UserWarning):
    """Markov chains may not represent the posterior.

    >>> import bayeslab as bl
    >>> with bl.expecting(bl.ConvergenceWarning):  # the steps are far too short
    ...     fit = bl.sample_metropolis(lambda x: -x @ x, [0], proposal_sd=0.01, seed=1)
    ConvergenceWarning: ...
    """


def warn(message: str, category: type[UserWarning]) -> None:
    """Issue a warning that points at the caller's line, not at the package."""
    warnings.warn(
        message, category, skip_file_prefixes=(str(Path(__file__).parents[1]),)
    )
