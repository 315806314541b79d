"""The one runner behind every sampler: seeds, warm-up, progress and the result.

A sampler is a step function, `step(rng, state) -> (state, statistics)`. Its state is
a position, or a named tuple with a `position` field. The runner's steps advance all
chains at once; `each_chain` makes such a step from one that advances a single chain.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from tqdm.auto import tqdm

from bayeslab.core.contracts import as_generator, as_points, require_count
from bayeslab.core.diagnostics import convergence_problem
from bayeslab.core.types import Array, Seed
from bayeslab.core.warnings import ConvergenceWarning, warn

if TYPE_CHECKING:
    from xarray import Dataset, DataTree

type Statistics = Mapping[str, Any]
type Step[S] = Callable[[np.random.Generator, S], tuple[S, Statistics]]

PROGRESS_DELAY = 2.0
"""Seconds before a progress bar appears."""
MAX_STORED_NUMBERS = 10**8
"""A run of this size, with its warm-up and diagnostics, fits in 4 GB."""
NUMBERS_BESIDE_A_DRAW = 10
"""The room that a draw's statistics take."""


class Trace(NamedTuple):
    """What a stretch of steps recorded."""

    positions: Array
    """Shape (chain, draw, coordinate)."""
    statistics: dict[str, Array]
    """Each of shape (chain, draw)."""


class Runner:
    """Holds a run's generator and progress bar, and advances its chains."""

    def __init__(
        self, draws: int, warmup: int, chains: int, seed: Seed, progress: bool = True
    ) -> None:
        self.draws = require_count("draws", draws, 1)
        self.warmup = require_count("warmup", warmup, 0)
        self.chains = require_count("chains", chains, 1)
        self.rng = as_generator(seed)
        self.bar = tqdm(
            total=self.warmup + self.draws,
            desc="Sampling",
            delay=PROGRESS_DELAY,
            leave=False,
            # tqdm's notebook bar overlooks its own environment variable.
            disable=not progress or bool(os.environ.get("TQDM_DISABLE")),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.bar.close()

    def advance[S](self, step: Step[S], state: S, steps: int) -> tuple[S, Trace]:
        """Take `steps` steps, and record the position after every one."""
        trace = empty_trace(positions_of(state).shape, steps)
        # Steps judge overflow themselves: as a rejection, a divergence or an error.
        with np.errstate(all="ignore"):
            for draw in range(steps):
                state, statistics = step(self.rng, state)
                trace.positions[:, draw] = positions_of(state)
                for name, value in statistics.items():
                    _record(trace, name, draw, value)
                self.bar.update()
        return state, trace


def run_chains(
    step: Step[Array],
    start: ArrayLike,
    *,
    draws: int = 1000,
    warmup: int = 1000,
    chains: int = 4,
    seed: Seed = None,
    names: Sequence[str] | None = None,
    vectorized: bool = False,
    progress: bool = True,
) -> "DataTree":
    """Run your own sampler, `step(rng, theta) -> (theta, statistics)`.

    `theta` is one chain's position, or all of them, one a row, if `vectorized`.
    `statistics` is a dict of numbers, which may be empty.

    Each of `chains` discards `warmup` iterations, then keeps `draws`. `start` is one
    point, or one for each chain. `names` labels the coordinates. `seed` makes the run
    repeatable, and `progress=False` hides the bar.

    The result is a DataTree whose `posterior["theta"]` is (chain, draw, coordinate). A
    ConvergenceWarning says if the chains look unhealthy.

    >>> import bayeslab as bl
    >>> def step(rng, theta):
    ...     return rng.normal(0.6 * theta, 0.8), {}
    >>> bl.run_chains(step, [0], seed=1).posterior["theta"].shape
    (4, 1000, 1)
    """
    with Runner(draws, warmup, chains, seed, progress) as runner:
        points = as_points(start, runner.chains)
        labels = coordinate_labels(names, points.shape[1])
        state: Any = points if vectorized else list(points)
        advance_all: Step[Any] = step if vectorized else each_chain(step)
        state, _ = runner.advance(advance_all, state, runner.warmup)
        _, trace = runner.advance(advance_all, state, runner.draws)
    return report(trace, labels, "Take more draws, or look again at the step function.")


def each_chain[S](step: Step[S]) -> Step[list[S]]:
    """Make a step over a list of states from a step over one."""

    def step_all(
        rng: np.random.Generator, states: list[S]
    ) -> tuple[list[S], Statistics]:
        results = [step(rng, state) for state in states]
        if not (isinstance(results[0], tuple) and isinstance(results[0][-1], Mapping)):
            raise ValueError(
                "A step must return its new state and a dict of statistics, which may "
                "be empty: `return theta, {}`."
            )
        statistics = {name: [s[name] for _, s in results] for name in results[0][1]}
        return [state for state, _ in results], statistics

    return step_all


def repeated[S](step: Step[S], times: int) -> Step[S]:
    """Make one step out of several, with the last one's statistics.

    A divergence in any of them is kept, and their leapfrog steps are added up.
    """

    def step_repeatedly(rng: np.random.Generator, state: S) -> tuple[S, Statistics]:
        diverged, leapfrogs = False, 0
        for _ in range(times):
            state, statistics = step(rng, state)
            if "diverging" in statistics:
                diverged = diverged | statistics["diverging"]
                leapfrogs += statistics["n_steps"]
                statistics = {**statistics, "diverging": diverged, "n_steps": leapfrogs}
        return state, statistics

    return step if times == 1 else step_repeatedly


def positions_of(state: Any) -> Array:
    """Return the (chain, coordinate) positions that a state holds."""
    if isinstance(state, list):
        return np.array([positions_of(s) for s in state]).reshape(len(state), -1)
    return getattr(state, "position", state)


def coordinate_labels(names: Sequence[str] | None, dimension: int) -> list[Any]:
    """Return the given names, or the numbers from 0, one for each coordinate."""
    if names is None:
        return list(range(dimension))
    if isinstance(names, str) or not len(set(names)) == len(names) == dimension:
        raise ValueError(f"names must list {dimension} different name(s), not {names}.")
    return list(names)


def report(trace: Trace, labels: Sequence[Any], advice: str) -> "DataTree":
    """Warn if the chains have not converged, and return them as `theta`."""
    warn_if_unconverged(trace.positions, [f"theta[{i}]" for i in labels], advice)
    posterior = {"theta": (("chain", "draw", "coordinate"), trace.positions)}
    return as_datatree(posterior, {"coordinate": list(labels)}, trace.statistics)


def warn_if_unconverged(draws: Array, names: Sequence[str], advice: str) -> None:
    """Issue a ConvergenceWarning about (chain, draw, coordinate) draws if need be."""
    if problem := convergence_problem(draws, names):
        warn(f"The chains have not converged: {problem}. {advice}", ConvergenceWarning)


def as_datatree(
    posterior: Mapping[str, tuple[tuple[str, ...], Array]],
    coords: Mapping[str, Any],
    statistics: Statistics,
) -> "DataTree":
    """Lay out named (dimensions, values) pairs and statistics as ArviZ expects."""
    import xarray as xr  # slow to import, so only on demand

    return xr.DataTree.from_dict(as_groups(posterior, coords, statistics))


def as_groups(
    posterior: Mapping[str, tuple[tuple[str, ...], Array]],
    coords: Mapping[str, Any],
    statistics: Statistics,
) -> dict[str, "Dataset"]:
    """Return the two groups that every sampler's result has."""
    import xarray as xr

    chains, draws = next(iter(posterior.values()))[1].shape[:2]
    index = {"chain": np.arange(chains), "draw": np.arange(draws)}
    columns = {name: (("chain", "draw"), value) for name, value in statistics.items()}
    return {
        "posterior": xr.Dataset(posterior, {**index, **coords}),
        "sample_stats": xr.Dataset(columns, index),
    }


def empty_trace(shape: tuple[int, ...], steps: int) -> Trace:
    """Make room for `steps` positions of this shape, unless that is too much."""
    chains, dimension = shape
    most = MAX_STORED_NUMBERS // (chains * (dimension + NUMBERS_BESIDE_A_DRAW))
    if steps > most:
        raise ValueError(
            f"{chains} chains in {dimension:,} dimension(s) have room for {most:,} "
            f"draws or warm-up steps each, not {steps:,}. Take fewer draws, or "
            "fewer chains."
        )
    return Trace(np.empty((chains, steps, dimension)), {})


def _record(trace: Trace, name: str, draw: int, value: Any) -> None:
    if name not in trace.statistics:
        # A statistic that starts as the integer 1 may go on as 0.3.
        kind = bool if np.asarray(value).dtype == bool else float
        trace.statistics[name] = np.zeros(trace.positions.shape[:2], kind)
    trace.statistics[name][:, draw] = value
