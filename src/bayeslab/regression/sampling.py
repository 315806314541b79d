"""Sample a regression's posterior: by textbook Gibbs, or by a kernel chosen to suit it.

docs/regression-samplers.md explains the choice.
"""

from functools import partial

import numpy as np

from bayeslab.core.chains import Runner, Trace, empty_trace
from bayeslab.core.types import Seed
from bayeslab.regression.augmentation import gibbs_step
from bayeslab.regression.fast.automatic import Record, sample_automatically
from bayeslab.regression.model import Model

METHODS = ("auto", "gibbs")
GIBBS_WARMUP = 500
MAX_GIBBS_NUMBERS = 10**8
"""A sweep holds, for every chain, a weighted copy of X and some more columns."""
GIBBS_WORK_COLUMNS = 4


def sample_regression(
    model: Model,
    *,
    method: str = "auto",
    draws: int = 1000,
    chains: int = 4,
    seed: Seed = None,
    progress: bool = True,
) -> tuple[Trace, Record]:
    """Return the draws, and a record of the kernel that made them.

    Judging convergence is left to the caller, who knows the parameters' names.
    """
    if method not in METHODS:
        raise ValueError(f"method must be one of {METHODS}, not {method!r}.")
    warmup = GIBBS_WARMUP if method == "gibbs" else 0
    sample = _sample_by_gibbs if method == "gibbs" else sample_automatically
    # Far from the posterior things overflow, and such points are simply rejected.
    with (
        Runner(draws, warmup, chains, seed, progress) as runner,
        np.errstate(all="ignore"),
    ):
        empty_trace((runner.chains, model.dimension), runner.draws)  # refuse at once
        _require_resolvable(model)
        trace, record = sample(runner, model)
    return trace, {"method": method, **record}


def _require_resolvable(model: Model) -> None:
    """Refuse a posterior too thin for floating-point numbers to land in."""
    peak = model.laplace
    sizes = np.abs(peak.mode) + peak.sd
    thinnest = np.linalg.svd(peak.axes / sizes[:, None], compute_uv=False).min()
    if not thinnest > 1e-13:
        raise ValueError(
            "In some direction the posterior is over 1e13 times narrower than the "
            "coefficients are large, which rounding error would swamp. Use a less "
            "extreme prior_sd, and drop or centre predictors that repeat others."
        )


def _sample_by_gibbs(runner: Runner, model: Model) -> tuple[Trace, Record]:
    rows = len(model.X) + 2 * model.terms  # and the precision matrix, with its root
    numbers = runner.chains * rows * (model.terms + GIBBS_WORK_COLUMNS)
    if numbers > MAX_GIBBS_NUMBERS:
        raise ValueError(
            f"Gibbs sampling needs {numbers:,} numbers in memory for these chains, "
            f"rows and terms, past the limit of {MAX_GIBBS_NUMBERS:,}. Use "
            'method="auto", or fewer chains.'
        )
    peak = model.laplace
    # 2.4 sds of the last coordinate given the rest, in case that is log r.
    step_sd = 2.4 / float(np.linalg.norm(np.linalg.inv(peak.axes)[:, -1]))
    step = partial(gibbs_step, model=model, step_sd=step_sd)
    start = peak.sample(runner.chains, seed=runner.rng)
    start, _ = runner.advance(step, start, runner.warmup)
    _, trace = runner.advance(step, start, runner.draws)
    return trace, {"kernel": "gibbs", "steps_per_draw": 1}
