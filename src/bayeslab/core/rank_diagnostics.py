"""ArviZ's rank-normalised R-hat and bulk and tail ESS, for many parameters at once.

Every fit is judged by these (Vehtari et al. 2021). ArviZ takes one parameter at a
time, which would cost more than sampling a small regression does. The tests hold the
two equal. Arrays are (parameter, chain, draw).
"""

from functools import lru_cache

import numpy as np
from scipy import fft, special

from bayeslab.core.types import Array

NUMBERS_AT_ONCE = 2**15
"""Parameters are taken in groups that fit the processor's cache."""


def rhat_and_ess(draws: Array, prob: float = 0.95) -> tuple[Array, Array]:
    """Return each parameter's R-hat, and the lesser of its bulk and tail ESS.

    As in ArviZ, the tails are cut at the quantiles `prob` and `1 - prob`.
    """
    groups = min(len(draws), -(-draws.size // NUMBERS_AT_ONCE))
    parts = map(np.ascontiguousarray, np.array_split(draws, groups))
    rhat, ess = np.hstack([_judge(part, prob) for part in parts])
    return rhat, ess


def ess_of_mean(draws: Array) -> Array:
    """Return each parameter's ESS for its mean. The draws should be of order one."""
    return _ess(_halves(draws))


def _halves(draws: Array) -> Array:
    half = draws.shape[-1] // 2
    return np.concatenate([draws[..., :half], draws[..., -half:]], axis=1)


def _judge(draws: Array, prob: float) -> Array:
    halves = _halves(draws)
    scores, ordered = _normal_scores(halves)
    middle = ordered.shape[1] // 2
    median = (ordered[:, middle - 1] + ordered[:, middle]) / 2
    folded, _ = _normal_scores(np.abs(halves - median[:, None, None]))
    if draws.shape[-1] % 2:  # splitting dropped a draw, which the quantiles count
        ordered = np.sort(draws.reshape(len(draws), -1))
    ranks = [int(p * (ordered.shape[1] - 1)) for p in (1 - prob, prob)]
    tails = [halves <= ordered[:, rank, None, None] for rank in ranks]
    ess = np.min([_ess(series) for series in (scores, *tails)], axis=0)
    # Two values, equally common, fold into one, whose R-hat is NaN.
    return np.stack([np.fmax(_rhat(scores), _rhat(folded)), ess])


def _normal_scores(values: Array) -> tuple[Array, Array]:
    """Return the normal quantiles of the values' ranks, and the values sorted."""
    rows = values.reshape(len(values), -1)
    size = rows.shape[1]
    order = (rows.argsort() + size * np.arange(len(rows))[:, None]).ravel()
    ordered = rows.ravel()[order]
    # Equal values, which every rejection makes, share the middle of their ranks.
    is_new = np.append(True, ordered[1:] != ordered[:-1])
    is_new[::size] = True
    firsts = np.flatnonzero(is_new)
    lengths = np.diff(firsts, append=rows.size)
    twice_rank = 2 * (firsts - firsts // size * size) + lengths - 1
    scores = np.empty(rows.size)
    scores[order] = _quantiles(size)[twice_rank].repeat(lengths)
    return scores.reshape(values.shape), ordered.reshape(rows.shape)


@lru_cache(maxsize=1)
def _quantiles(size: int) -> Array:
    """Return the normal score of the ranks 1, 1.5, 2, ..., size."""
    return special.ndtri((np.arange(2, 2 * size + 1) / 2 - 3 / 8) / (size + 1 / 4))


def _rhat(chains: Array) -> Array:
    length, means = chains.shape[-1], chains.mean(axis=-1)
    gaps = chains - means[..., None]
    within = np.vecdot(gaps, gaps).mean(axis=1) / (length - 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.sqrt(means.var(axis=1, ddof=1) / within + 1 - 1 / length)


def _ess(chains: Array) -> Array:
    """Sum autocorrelations in pairs while they are positive and falling (Geyer)."""
    count, length = chains.shape[1:]
    means = chains.mean(axis=-1)
    padded = fft.next_fast_len(2 * length, real=True)
    # Single precision halves the cost, and an ESS needs no more than its six figures.
    spectra = fft.rfft((chains - means[..., None]).astype(np.float32), padded)
    power = (spectra.real**2 + spectra.imag**2).mean(axis=1)
    covariances = fft.irfft(power, padded)[:, :length].astype(float) / length
    within = covariances[:, :1] * length / (length - 1)
    total = covariances[:, :1] + means.var(axis=1, ddof=1, keepdims=True)
    rho = 1 - (within - covariances) / np.where(total > 0, total, 1)
    rho[:, 0] = 1

    ends = 2 * max((length - 1) // 2, 1)
    pairs = rho[:, 0:ends:2] + rho[:, 1:ends:2]
    counted = np.logical_and.accumulate(pairs > 0, axis=1)
    counted[:, -1] = False
    time = 2 * (np.minimum.accumulate(pairs, axis=1) * counted).sum(axis=1) - 1
    each, stop = np.arange(len(rho)), counted.sum(axis=1)
    last = rho[each, 2 * stop]
    time += np.where((last > 0) | (pairs[each, stop] >= 0), last, 0)
    time = np.maximum(time, 1 / np.log10(count * length))
    return count * length / np.where(total[:, 0] > 0, time, 1)
