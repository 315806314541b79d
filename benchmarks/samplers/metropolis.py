"""Effective samples a second of our Metropolis, PyMC's Metropolis and emcee.

python -m benchmarks.samplers.metropolis
"""

import argparse
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass

import emcee
import numpy as np
import pymc as pm
from arviz_stats.base import array_stats
from threadpoolctl import threadpool_limits

import bayeslab as bl
from bayeslab.targets import DEATHS, LOG_DOSE

DRAWS = 5000
BIOASSAY_X = np.array([np.ones(4), LOG_DOSE])
SD = np.linspace(0.5, 3, 10)
COV = np.outer(SD, SD) * 0.5 ** np.abs(np.subtract.outer(range(10), range(10)))
PRECISION = np.linalg.inv(COV)


@dataclass(frozen=True)
class Target:
    log_density: Callable[[np.ndarray], float]
    add_to_model: Callable[[], object]
    start: list[float]


def coin(theta: np.ndarray) -> float:
    bias = theta[0]
    return 7 * np.log(bias) + 12 * np.log1p(-bias) if 0 < bias < 1 else -np.inf


def bioassay(theta: np.ndarray) -> float:
    log_odds = theta @ BIOASSAY_X
    return DEATHS @ log_odds - 5 * np.logaddexp(0, log_odds).sum()


def bioassay_model() -> None:
    theta = pm.Flat("theta", shape=2)
    pm.Binomial("y", n=5, logit_p=theta @ BIOASSAY_X, observed=DEATHS)


TARGETS = {
    "Beta(8, 13), 1-D": Target(coin, lambda: pm.Beta("theta", 8, 13, shape=1), [0.5]),
    "Bioassay, 2-D": Target(bioassay, bioassay_model, [0, 0]),
    "Correlated normal, 10-D": Target(
        lambda theta: -(theta @ PRECISION @ theta) / 2,
        lambda: pm.MvNormal("theta", np.zeros(10), COV),
        [0] * 10,
    ),
}


def run_ours(target: Target, seed: int) -> tuple[np.ndarray, float]:
    began = time.perf_counter()
    result = bl.sample_metropolis(
        target.log_density, target.start, draws=DRAWS, seed=seed, progress=False
    )
    return result.posterior["theta"].values, time.perf_counter() - began


def run_pymc(target: Target, seed: int) -> tuple[np.ndarray, float]:
    with pm.Model():
        target.add_to_model()
        step = pm.Metropolis()
        options = {"cores": 1, "quiet": True, "compute_convergence_checks": False}
        pm.sample(10, tune=10, chains=1, step=step, **options)  # compile, untimed
        result = pm.sample(DRAWS, chains=4, step=step, random_seed=seed, **options)
    return result.posterior["theta"].values, result.posterior.attrs["sampling_time"]


def run_emcee(target: Target, seed: int) -> tuple[np.ndarray, float]:
    shape = 32, len(target.start)
    start = np.random.default_rng(seed).normal(target.start, 0.05, shape)
    state = emcee.State(start, random_state=np.random.RandomState(seed).get_state())
    began = time.perf_counter()
    sampler = emcee.EnsembleSampler(*shape, target.log_density)
    sampler.run_mcmc(state, 1000 + DRAWS)
    return sampler.get_chain(discard=1000).swapaxes(0, 1), time.perf_counter() - began


def rate(draws: np.ndarray, seconds: float) -> float:
    """The worst coordinate's bulk ESS a second."""
    return array_stats.ess(np.moveaxis(draws, -1, 0)).min() / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    seeds = range(parser.parse_args().repeats)
    logging.getLogger("pymc").setLevel(logging.ERROR)
    bl.sample_metropolis(coin, [0.5], seed=0)  # imports, untimed
    print("| Target | bayeslab | PyMC's Metropolis | emcee | Ratio to the better |")
    print("|---|--:|--:|--:|--:|")
    for name, target in TARGETS.items():
        runs = [
            [run(target, s) for run in (run_ours, run_pymc, run_emcee)] for s in seeds
        ]
        ours, *peers = np.median([[rate(*run) for run in row] for row in runs], axis=0)
        cells = " | ".join(f"{value:,.0f}" for value in (ours, *peers))
        print(f"| {name} | {cells} | {ours / max(peers):.1f}x |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
