"""The bioassay posterior, which chapters 5 to 7 each compute in their own way.

The data are from Racine et al. (1986), as given in section 3.7 of Bayesian Data
Analysis, 3rd edition.
"""

import numpy as np
from scipy import special

from bayeslab.core.types import Array

LOG_DOSE = np.array([-0.86, -0.30, -0.05, 0.73])
ANIMALS = np.array([5, 5, 5, 5])
DEATHS = np.array([0, 1, 3, 5])


def bioassay(theta: Array) -> Array:
    """Return the log posterior, up to a constant, at (alpha, beta) or rows of them.

    >>> print(bioassay(np.array([0.8, 7.7])).round(2))
    -5.9
    """
    alpha, beta = theta[..., :1], theta[..., 1:]
    log_odds = alpha + beta * LOG_DOSE
    log_dies, log_lives = special.log_expit(log_odds), special.log_expit(-log_odds)
    return np.sum(DEATHS * log_dies + (ANIMALS - DEATHS) * log_lives, axis=-1)
