"""How often the checks fail right draws and pass wrong ones.

Run `python -m benchmarks.checking.error_rates`. docs/checks.md has the results.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import signal, special, stats

import bayeslab as bl
from bayeslab.core.types import Array

GRID = bl.grid_posterior(
    lambda x: stats.gamma.logpdf(x[:, 0], 3), [(0, 14)], 100, vectorized=True
)
FAMILIES = {
    "light": [stats.norm(), stats.uniform(), stats.expon(), stats.logistic()],
    "heavy": [stats.fisk(3), stats.lognorm(2), stats.pareto(1.5)],
    "no mean": [stats.cauchy(), stats.invweibull(1)],
    "discrete": [stats.geom(0.3), stats.randint(0, 2)],
    "rare": [stats.bernoulli(0.001), stats.bernoulli(0.005)],
    "grid": [stats.gamma(3)],
}
RUNS_WITH_FAULTS = 10

type Trial = tuple[str, Callable[..., None], Array, Any]


def normal_runs(rng: np.random.Generator, runs: int) -> dict[str, Array]:
    """Return (run, chain, draw) standard normals, with an ESS of 1,300 to 4,000."""
    noise = rng.normal(size=(runs, 4, 1050))
    correlated = signal.lfilter([0.75**0.5], [1, -0.5], noise)
    walk = [rng.normal(size=(runs, 4))]
    for _ in range(1499):
        here = walk[-1]
        offer = here + rng.normal(0, 2.4, here.shape)
        accepted = rng.exponential(size=here.shape) > (offer**2 - here**2) / 2
        walk.append(np.where(accepted, offer, here))
    return {
        "independent": noise[..., 50:],
        "correlated": correlated[..., 50:],
        "Metropolis": np.stack(walk, axis=-1),
    }


def faults(rng: np.random.Generator, z: Array, exact: Any) -> dict[str, Array]:
    """Spoil a run, whose normal scores are z, in each way."""
    draws = exact.ppf(special.ndtr(z))
    one, few = draws.copy(), draws.copy()
    one.flat[rng.integers(z.size)] = 1e6
    few.flat[rng.choice(z.size, 12)] = rng.choice([-1e6, 1e6], 12)
    return {
        "shifted 0.3 sd": exact.ppf(special.ndtr(z + 0.3)),
        "doubled": 2 * draws,
        "1 wild": one,
        "12 wild": few,
    }


def trials(
    case: str, draws: Array, witness: Array, exact: Any, answer: Any
) -> Iterator[Trial]:
    yield "check_posterior", bl.check_posterior, draws, answer
    yield "check_agreement", bl.check_agreement, draws, witness
    is_about_spread = case == "doubled" and exact.mean() == 0
    if np.isfinite(exact.mean()) and not is_about_spread:
        yield "check_mean", bl.check_mean, draws, exact.mean()


def passes(check: Callable[..., None], *arguments: Any) -> bool:
    try:
        check(*arguments)
    except AssertionError:
        return False
    return True


def draw_errors(rng: np.random.Generator, runs: int) -> pd.DataFrame:
    errors = defaultdict(list)
    for family, members in FAMILIES.items():
        for exact in members:
            answer = GRID if family == "grid" else exact
            for scores in normal_runs(rng, runs).values():
                right = exact.ppf(special.ndtr(scores))
                for run, z in enumerate(scores):
                    cases = {"right": right[run]}
                    if run < RUNS_WITH_FAULTS:
                        cases |= faults(rng, z, exact)
                    for case, draws in cases.items():
                        for name, check, *call in trials(
                            case, draws, right[run - 1], exact, answer
                        ):
                            wrong = passes(check, *call) != (case == "right")
                            errors[name, family, case].append(wrong)
    counts = pd.Series({key: f"{sum(e)}/{len(e)}" for key, e in errors.items()})
    return counts.unstack(sort=False).fillna("")


def calibration_passes(prior_sd: float, forgets: bool, seed: int) -> bool:
    """theta ~ N(0, prior_sd) and y ~ N(theta, 1)."""
    weight = 1 if forgets else prior_sd**2 / (1 + prior_sd**2)
    result = bl.calibrate(
        lambda rng: rng.normal(0, prior_sd),
        lambda rng, theta: rng.normal(theta),
        lambda rng, y: rng.normal(weight * y, weight**0.5, 100),
        seed=seed,
        progress=False,
    )
    return passes(result.check)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    runs = parser.parse_args().runs
    print("Wrong verdicts: failures of right draws, and passes of the others")
    print(draw_errors(np.random.default_rng(0), runs).to_string())
    failures = sum(not calibration_passes(1, False, seed) for seed in range(100))
    print(f"calibrate fails a right sampler {failures}/100 times")
    for prior_sd in (0.25, 1, 2, 4):
        count = sum(calibration_passes(prior_sd, True, seed) for seed in range(20))
        print(f"and passes a forgotten prior of sd {prior_sd} {count}/20 times")


if __name__ == "__main__":
    main()
