"""Choose between the independence sampler and HMC, from pilot runs (chapter 15).

Every decision rests on counts and draws, never on the clock, and the draws that are
returned all come from one frozen kernel.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from bayeslab.core.chains import Runner, Trace
from bayeslab.core.diagnostics import as_chains
from bayeslab.core.rank_diagnostics import rhat_and_ess
from bayeslab.core.types import Array
from bayeslab.regression import independence, preconditioned
from bayeslab.regression.independence import Proposals, StudentT
from bayeslab.regression.model import Model
from bayeslab.regression.shape import lag_correlations, refit
from bayeslab.whitening import Shape

type Record = dict[str, str | int | float]

PILOTS = (256, 512, 1024, 2048, 4096)
"""Proposals in each round of the search for an independence sampler."""
TRUSTED_STRIDES = (1, 2, 4, 12, math.inf)
"""The most steps a draw that each pilot is large enough to vouch for."""
HMC_ACCEPTANCE = 0.8
HMC_ATTEMPTS = 3
MIN_SEGMENT = 125
"""The fewest draws in a segment of an HMC chain, and about the steps in its warm-up."""
MIN_EFFICIENCY = 0.3
"""A run with fewer effective draws per draw is counted as warm-up and done again."""

# Costs are counted in rows: one is the time that a proposal spends on a row of data.
HMC_PASSES = 4
"""Passes through the data in a typical HMC step."""
HMC_OVERHEAD = 2500
"""A draw's share of HMC's warm-up and calls to NumPy, which proposals are spared."""
STEP_OVERHEAD = 32_000
"""The calls to NumPy in one HMC step, however many points it moves."""
DRAW_OVERHEAD = 300
"""A kept draw's share of the rest of a fit, such as its diagnostics."""


class Candidate(NamedTuple):
    """A proposal, a pilot run of it, and the steps a draw that it would need."""

    proposal: StudentT
    pilot: Proposals
    stride: float


def sample_automatically(runner: Runner, model: Model) -> tuple[Trace, Record]:
    """Use the independence sampler where it is safe and cheaper, and otherwise HMC."""
    rng, limit = runner.rng, affordable_stride(model)
    proposal, pilot, needed = search_for_proposal(rng, model)
    starts = rng.choice(pilot.position, runner.chains, p=pilot.levelled_weights)
    # On a few rows, further steps cost less than the rest of the call does.
    stride, reruns = needed + DRAW_OVERHEAD // _cost_in_rows(model), 0
    while needed <= limit and stride <= 10 * limit:
        trace = independence.sample_independently(
            runner, model, proposal, starts, int(stride)
        )
        if (missing := shortfall(trace.positions)) <= 1:
            record: Record = {"kernel": "independence", "proposal_df": proposal.df}
            return trace, {**record, "steps_per_draw": int(stride), "reruns": reruns}
        shape = refit(rng, model, proposal.shape, trace.positions, None, missing)
        proposal, starts = StudentT(shape, 3), trace.positions[:, -1]
        stride, reruns = math.ceil(stride * 3 * missing), reruns + 1
        runner.bar.total += runner.draws
    return _sample_by_hmc(runner, model, proposal.shape, starts, reruns)


def search_for_proposal(rng: np.random.Generator, model: Model) -> Candidate:
    """Try a proposal and refit it, until it is good enough or clearly will not be."""
    shape: Shape = model.laplace
    limit = affordable_stride(model)
    for count, trusted in zip(PILOTS, TRUSTED_STRIDES, strict=True):
        # Tails cost little while df is large beside the dimension. Skew needs more.
        df = 6 + 2 * model.dimension if trusted <= 2 else 4 + model.dimension // 2
        proposal = StudentT(shape, df)
        pilot = proposal.propose(rng, model, count)
        stride = independence.stride_for_pilot(pilot)
        if stride <= limit:
            stride = max(stride, independence.stride_for_tails(model, proposal))
        # In a few dimensions even a very poor start is soon put right.
        hopeless = trusted > 1 and stride > 3 * limit and model.dimension > 8
        if hopeless or stride <= min(limit, trusted) or count == PILOTS[-1]:
            break
        shape = refit(rng, model, shape, pilot.position, pilot.levelled_weights)
    return Candidate(proposal, pilot, stride)


def affordable_stride(model: Model) -> float:
    """Return about how many independent proposals cost as much as one HMC step."""
    return HMC_PASSES + HMC_OVERHEAD / _cost_in_rows(model)


def segments_for(runner: Runner, model: Model) -> int:
    """Return the segments in an HMC chain: each shares overhead, but needs warm-up."""
    most = runner.draws // MIN_SEGMENT
    work = runner.chains * HMC_PASSES * _cost_in_rows(model)
    # The n that minimises (overhead + n work) (warm-up + draws / n).
    return max(min(int(math.sqrt(most * STEP_OVERHEAD / work)), most), 1)


def shortfall(draws: Array) -> float:
    """Return how many times longer a run should have been: 1 or less if it is fine."""
    total = draws.shape[0] * draws.shape[1]
    if total < 400 or draws.shape[1] < 50:
        return 1  # too short to judge, as the caller's diagnostics will say
    correlations = lag_correlations(draws)
    suspects = [i for i in np.argsort(-correlations)[:12] if correlations[i] > 0.25]
    if not suspects:
        return 1
    _, ess = rhat_and_ess(np.moveaxis(as_chains(draws[..., suspects]), -1, 0))
    # ESS misses a chain that never moved, which the correlation does not.
    return max(MIN_EFFICIENCY * total / ess.min(), 0.2 / (1 - correlations.max()))


def _sample_by_hmc(
    runner: Runner, model: Model, shape: Shape, starts: Array, reruns: int
) -> tuple[Trace, Record]:
    stride, acceptance = 1, HMC_ACCEPTANCE
    sample = partial(preconditioned.sample_by_hmc, segments=segments_for(runner, model))
    for attempt in range(1, HMC_ATTEMPTS + 1):
        kernel = preconditioned.QuarterTurnKernel(model, stride)
        trace = sample(runner, kernel, shape, starts, acceptance)
        missing = shortfall(trace.positions)
        at_limit = kernel.stride < stride
        if missing <= 1 or at_limit or attempt == HMC_ATTEMPTS:
            break
        shape = refit(runner.rng, model, kernel.shape, trace.positions, None, missing)
        starts, reruns = trace.positions[:, -1], reruns + 1
        stride = math.ceil(kernel.stride * min(2 * missing, 12))
        if trace.statistics["diverging"].any():
            acceptance = 1 - (1 - acceptance) / 3  # small steps enter a funnel's neck
        runner.bar.total += runner.draws
    record: Record = {"kernel": "hmc", "leapfrogs": kernel.leapfrogs}
    return trace, {**record, "steps_per_draw": kernel.stride, "reruns": reruns}


def _cost_in_rows(model: Model) -> int:
    """Return the work in one proposal: its rows, its random numbers and the rest."""
    return model.likelihood.rows + 4 * model.dimension + 50
