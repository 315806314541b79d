import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy import signal

from bayeslab.core.rank_diagnostics import rhat_and_ess


def varied_chains(chains, draws):
    rng = np.random.default_rng(draws)
    noise = rng.normal(size=(chains, draws))
    index = np.arange(chains)[:, None]
    return np.array(
        [
            *(signal.lfilter([1], [1, -rho], noise) for rho in (-0.9, 0, 0.6, 0.999)),
            noise.round(),
            noise.repeat(3, axis=1)[:, :draws],
            np.minimum(noise, 1),
            noise + index,
            noise * (1 + index),
            1e-30 * np.exp(3 * noise),
        ]
    )


@pytest.mark.parametrize("shape", [(4, 1000), (2, 501), (3, 8), (4, 11), (5, 30)])
def test_equals_arviz(shape):
    draws = varied_chains(*shape)
    rhat, ess = rhat_and_ess(draws)
    bulk = array_stats.ess(draws, method="bulk")
    tail = array_stats.ess(draws, method="tail", prob=(0.05, 0.95))
    np.testing.assert_allclose(rhat, array_stats.rhat(draws), rtol=1e-10)
    np.testing.assert_allclose(ess, np.minimum(bulk, tail), rtol=1e-4)
