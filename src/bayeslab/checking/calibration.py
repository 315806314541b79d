"""Simulation-based calibration: a test that needs no exact posterior (chapter 8)."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import stats

from bayeslab.core.chains import Runner
from bayeslab.core.contracts import require_count
from bayeslab.core.types import Array, Seed
from bayeslab.core.warnings import ConvergenceWarning

LEVEL = 1e-4
"""A correct sampler fails `Calibration.check` about this often."""
MOST_DRAWS, FEWEST_DRAWS = 100, 10
"""How many draws from each run the true value is ranked among, after thinning."""
MAX_CORRELATION = 0.1


@dataclass(frozen=True, repr=False)
class Calibration:
    """Where the true values fell among a sampler's draws.

    `calibrate` returns one. Its `check()` fails if the ranks are not uniform.

    >>> import bayeslab as bl
    >>> result = bl.calibrate(
    ...     lambda rng: rng.uniform(),
    ...     lambda rng, theta: rng.binomial(10, theta),
    ...     lambda rng, k: rng.beta(1 + k, 11 - k, size=100),
    ...     simulations=100,
    ...     seed=1,
    ... )
    >>> list(result.p_values)
    ['theta']
    """

    ranks: dict[str, Array]
    """For each quantity, one fractional rank a simulation: uniform if all is well."""
    thinned_to: int
    """The number of nearly independent draws behind each rank."""
    distance_ranks: dict[str, Array] = field(default_factory=dict)
    """For each unknown, the ranks of its distance from the prior's median."""

    @property
    def p_values(self) -> dict[str, float]:
        """For each quantity, the p-value of the hypothesis of uniform ranks."""
        return {name: self._judge(name)[0] for name in self.ranks}

    def check(self) -> None:
        """Raise AssertionError if some quantity's ranks are clearly not uniform."""
        p_values = self.p_values
        name = min(p_values, key=p_values.__getitem__)
        if p_values[name] * len(p_values) < LEVEL:
            raise AssertionError(self._judge(name)[1])

    def _judge(self, name: str) -> tuple[float, str]:
        """Return a quantity's p-value, and what to say if that is too small."""
        p_value, fault = judge_ranks(self.ranks[name])
        complaint = (
            f"The ranks of {name} are not uniform (p = {p_value:.1g}): its draws "
            f"{fault}."
        )
        if name not in self.distance_ranks:
            return p_value, complaint
        p_distance, fault = judge_ranks(self.distance_ranks[name])
        if p_value > max(p_distance, LEVEL):  # or the plain ranks say it more plainly
            complaint = (
                f"The ranks of {name}'s distance from the prior's median are not "
                f"uniform (p = {p_distance:.1g}): its draws' distances {fault}. Does "
                "the sampler use the same prior as draw_prior?"
            )
        return min(1.0, 2 * min(p_value, p_distance)), complaint

    def __repr__(self) -> str:
        tests = ", ".join(f"{name} {p:.2g}" for name, p in self.p_values.items())
        return f"<Calibration among {self.thinned_to} draws; p-values: {tests}>"


def calibrate(
    draw_prior: Callable[[np.random.Generator], Any],
    draw_data: Callable[[np.random.Generator, Any], Any],
    sampler: Callable[[np.random.Generator, Any], Any],
    *,
    log_likelihood: Callable[[Any, Any], float] | None = None,
    simulations: int = 500,
    seed: Seed = None,
    progress: bool = True,
) -> Calibration:
    """Rank true values among the draws that a sampler makes from simulated data.

    `draw_prior(rng)` returns theta: a number, an array or a dict of them by name.
    `draw_data(rng, theta)` simulates a data set. `sampler(rng, data)` returns at least
    100 draws of theta after warm-up: a sampler's result, an array with leading axes
    (draw,) or (chain, draw), or a dict of such arrays. They are thinned until nearly
    independent, so short runs will do and their convergence warnings are not shown.

    Each unknown's distance from the prior's median is ranked too. It exposes a sampler
    that forgets the prior, whose ranks of theta can be exactly uniform.

    So is `log_likelihood(theta, data)`, if given. It exposes a sampler that ignores
    some of the data or a correlation, which the ranks of theta can miss.

    The result is a `Calibration`, with one rank from each of the `simulations`. `seed`
    makes the run repeatable, and `progress=False` hides the bar.

    >>> import bayeslab as bl
    >>> result = bl.calibrate(
    ...     lambda rng: rng.beta(4, 7),
    ...     lambda rng, theta: rng.binomial(10, theta),
    ...     lambda rng, k: rng.beta(4 + k, 7 + 10 - k, size=100),
    ...     seed=1,
    ... )
    >>> result.check()
    >>> result.ranks["theta"].shape
    (500,)
    """
    count = require_count("simulations", simulations, 20)
    runs = []
    with Runner(count, 0, 1, seed, progress) as runner, warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        for _ in range(count):
            theta = draw_prior(runner.rng)
            data = draw_data(runner.rng, theta)
            quantities = _quantities(theta, sampler(runner.rng, data))
            if log_likelihood is not None:
                quantities["log likelihood"] = _scores(
                    log_likelihood, quantities, isinstance(theta, Mapping), data
                )
            runs.append(_scalars(quantities))
            runner.bar.update()
    tables = {name: np.array([run[name] for run in runs]) for name in runs[0]}
    stride = max(_stride(name, table[:, 1:]) for name, table in tables.items())
    ranks = {
        name: fractional_rank(runner.rng, table[:, 0], table[:, 1::stride])
        for name, table in tables.items()
    }
    distance_ranks = {}
    for name, table in tables.items():
        if name != "log likelihood":
            far = np.abs(table - np.median(table[:, 0].astype(float)))
            distance_ranks[name] = fractional_rank(
                runner.rng, far[:, 0], far[:, 1::stride]
            )
    return Calibration(ranks, len(range(0, MOST_DRAWS, stride)), distance_ranks)


def fractional_rank(rng: np.random.Generator, truth: Array, draws: Array) -> Array:
    """Place each true value among its row of draws, on a scale from 0 to 1."""
    below = (draws < truth[:, None]).sum(axis=1)
    tied = (draws == truth[:, None]).sum(axis=1)
    # L draws leave L + 1 slots. Take a random point in those that the truth could fill.
    return (below + rng.random(len(truth)) * (tied + 1)) / (draws.shape[1] + 1)


def judge_ranks(ranks: Array) -> tuple[float, str]:
    """Return a p-value for uniform ranks, and the fault that they most suggest."""
    z = stats.norm.ppf(ranks)
    shift = z.sum() / np.sqrt(len(z))
    spread = ((z - z.mean()) ** 2).sum()
    # Each p-value is exact, and five tries at a small one cost a factor of five.
    p_values = {
        "are too low": stats.norm.sf(shift),
        "are too high": stats.norm.cdf(shift),
        "are too tightly spread": stats.chi2.sf(spread, len(z) - 1),
        "are too widely spread": stats.chi2.cdf(spread, len(z) - 1),
        "have the wrong shape": stats.kstest(ranks, "uniform").pvalue,
    }
    smallest = min(p_values.values())
    # Any fault upsets the shape, so name that only when nothing plainer stands out.
    fault = min(list(p_values)[:-1], key=p_values.__getitem__)
    if p_values[fault] > np.sqrt(smallest):
        fault = "have the wrong shape"
    return min(1.0, len(p_values) * float(smallest)), fault


def _quantities(theta: Any, result: Any) -> dict[str, Array]:
    """For each unknown, stack its true value on top of evenly spaced draws."""
    found = getattr(result, "posterior", result)
    if isinstance(found, tuple) and len(found) < FEWEST_DRAWS:
        raise ValueError("The sampler returned a tuple. Let it return the draws alone.")
    if not isinstance(theta, Mapping):
        if isinstance(found, Mapping):
            if len(found) != 1:
                raise ValueError(
                    f"The sampler returned {list(found)}. Let draw_prior return a "
                    "dict with those names, or the sampler one array."
                )
            (found,) = found.values()
        theta, found = {"theta": theta}, {"theta": found}
    if not (isinstance(found, Mapping) and set(theta) <= set(found)):
        raise ValueError(
            f"draw_prior named {list(theta)}, so the sampler must return draws under "
            "those names."
        )
    return {name: _stack(name, truth, found[name]) for name, truth in theta.items()}


def _stack(name: str, truth: Any, draws: Any) -> Array:
    truth, draws = np.asarray(truth), np.asarray(draws)
    if truth.ndim == 0 and draws.ndim > 1 and draws.shape[-1] == 1:
        draws = draws[..., 0]
    leading = draws.ndim - truth.ndim
    fits = leading in (1, 2) and draws.shape[leading:] == truth.shape
    # Two leading axes are (chain, draw), so a short second one is a stray coordinate.
    if not (fits and draws.shape[leading - 1] >= FEWEST_DRAWS) or (
        draws.size < MOST_DRAWS * truth.size
    ):
        raise ValueError(
            f"The sampler returned shape {draws.shape} for {name}, whose own shape is "
            f"{truth.shape}. Return at least {MOST_DRAWS} draws, with (draw,) or "
            "(chain, draw) as the leading axes."
        )
    if not (np.isfinite(truth).all() and np.isfinite(draws).all()):
        raise ValueError(
            f"{name} is NaN or infinite, in the sampler's draws or in its true value, "
            f"{truth}. Try the sampler on data simulated from that value."
        )
    pooled = draws.reshape(-1, *truth.shape)
    spaced = np.linspace(0, len(pooled) - 1, MOST_DRAWS).astype(int)
    return np.concatenate([truth[None], pooled[spaced]])


def _scores(
    log_likelihood: Any, stacks: Mapping[str, Array], named: bool, data: Any
) -> Array:
    rows = zip(*stacks.values(), strict=True)
    thetas = [dict(zip(stacks, row, strict=True)) if named else row[0] for row in rows]
    scores = np.array([np.sum(log_likelihood(theta, data)) for theta in thetas])
    if np.isnan(scores).any():
        raise ValueError(
            f"log_likelihood returned NaN at {thetas[np.isnan(scores).argmax()]}. "
            "Return -np.inf outside the support."
        )
    return scores


def _scalars(stacks: Mapping[str, Array]) -> dict[str, Array]:
    return {
        name + (str(list(index)) if index else ""): stack[:, *index]
        for name, stack in stacks.items()
        for index in np.ndindex(stack.shape[1:])
    }


def _stride(name: str, draws: Array) -> int:
    """Return the least spacing at which (simulation, draw) values look independent."""
    centred = stats.rankdata(draws, axis=1) - (MOST_DRAWS + 1) / 2
    # A chain that hops from side to side can still be slow to change its distance out.
    both = np.array([centred, np.abs(centred)])

    def gap(lag: int) -> Array:
        """Proportional to 1 - correlation, with no bias from an estimated mean."""
        return ((both[..., lag:] - both[..., :-lag]) ** 2).mean(axis=(1, 2))

    unrelated = np.mean([gap(lag) for lag in range(30, 60, 5)], axis=0)
    for stride in range(1, MOST_DRAWS // FEWEST_DRAWS + 1):
        # Correlation r among L draws inflates the ranks' spread by about 2r / L. That
        # must stay under half of the test's standard error, sqrt(2 / simulations).
        unnoticed = MOST_DRAWS / stride * np.sqrt(2 / len(draws)) / 4
        if (gap(stride) >= (1 - min(MAX_CORRELATION, unnoticed)) * unrelated).all():
            return stride
    raise ValueError(
        f"The draws of {name} are too correlated to rank, even when thinned to "
        f"{FEWEST_DRAWS} from each run. Let the sampler run for longer, and look at "
        "the trace of one run for chains that are stuck."
    )
