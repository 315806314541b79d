"""The four kinds of exercise, as decorators. docs/adding-a-chapter.md has examples."""

import copy
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from bayeslab.checking.draws import check_agreement, check_mean, check_posterior
from bayeslab.exercises.exercise import (
    CaseExercise,
    Cases,
    Exercise,
    Function,
    brief,
    require,
)

__all__ = ["custom", "draws", "model", "require", "returns"]

type Points = Sequence[Mapping[str, Any]]


def _call(answer: Function, *arguments: Any) -> Any:
    return answer(*arguments)


def returns(
    cases: Cases, *, rtol: float = 1e-6, atol: float = 1e-12, run: Function = _call
) -> Callable[[Function], Exercise]:
    """The answer must return what the decorated function does, for each case.

    `run(answer, *case)` replaces the plain call, for the reference and mistakes too.
    """
    return partial(_Returns, cases=cases, rtol=rtol, atol=atol, run=run)


def draws(cases: Cases, *, run: Function = _call) -> Callable[[Function], Exercise]:
    """`answer(rng, *case)` must return draws from what the decorated function gives.

    That is anything `check_posterior` takes as exact, or else the draws' expected
    mean. `run(answer, rng, *case)` replaces the plain call.
    """
    return partial(_Draws, cases=cases, run=run)


def model(
    cases: Cases, *, at: Points | Callable[..., Points]
) -> Callable[[Function], Exercise]:
    """`answer(*case)` must return a PyMC model with the decorated log density.

    The decorated function and its mistakes take `(*case, **point)`, on the natural
    scale and up to a constant. `at` lists the points, or is a function of the case.
    """
    return partial(_Model, cases=cases, at=at)


def custom(judge: Function) -> Exercise:
    """The decorated function takes the answer, tries it and calls `require`."""
    return Exercise(judge)


class _Returns(CaseExercise):
    def __init__(
        self, reference: Function, cases: Cases, rtol: float, atol: float, run: Function
    ) -> None:
        super().__init__(reference, cases)
        self.rtol, self.atol, self.run = rtol, atol, run

    def observe(self, answer: Function, case: tuple) -> Any:
        return self.run(answer, *case)

    def fault(self, result: Any, case: tuple) -> str | None:
        call = self.describe(case)
        expected = self.observe(self.reference, case)
        if self.same(result, expected):
            return None
        if self.run is not _call:
            return f"Your function fails a trial with {brief(case)}."
        if hasattr(expected, "ppf") and not hasattr(result, "ppf"):
            return f"{call} should give a frozen SciPy distribution."
        if isinstance(expected, np.ndarray) and np.shape(result) != expected.shape:
            return f"{call} should have shape {expected.shape}, not {np.shape(result)}."
        return f"{call} gives {brief(result)}, which is not right."

    def resembles(self, result: Any, wrong: Function, case: tuple) -> bool:
        return self.same(result, self.observe(wrong, case))

    def same(self, result: Any, expected: Any) -> bool:
        if isinstance(expected, str):
            return str(result).strip().casefold() == expected.casefold()
        if hasattr(expected, "ppf"):
            levels = [0.01, 0.2, 0.5, 0.8, 0.99]
            return hasattr(result, "ppf") and all(
                self.same(result.ppf(level), expected.ppf(level)) for level in levels
            )
        if isinstance(expected, dict):
            return all(self.same(result[key], expected[key]) for key in expected)
        if isinstance(expected, tuple | list):
            return (
                np.iterable(result)
                and len(list(result)) == len(expected)
                and all(map(self.same, result, expected))
            )
        given, wanted = (np.squeeze(np.asarray(x, float)) for x in (result, expected))
        return given.shape == wanted.shape and np.allclose(
            given, wanted, self.rtol, self.atol, equal_nan=True
        )


class _Draws(CaseExercise):
    def __init__(self, reference: Function, cases: Cases, run: Function) -> None:
        super().__init__(reference, cases)
        self.run = run

    def observe(self, answer: Function, case: tuple, seed: int = 0) -> Any:
        return self.run(answer, np.random.default_rng(seed), *case)

    def fault(self, result: Any, case: tuple) -> str | None:
        exact = self.reference(*case)
        is_mean = np.asarray(exact).dtype != object
        complaint = _complaint(
            check_mean if is_mean else check_posterior, result, exact
        )
        return complaint and (
            f"With {brief(case)}, your draws fail a test. "
            + complaint.replace("the parameter", "the draws")
        )

    def resembles(self, result: Any, wrong: Function, case: tuple) -> bool:
        theirs = self.observe(wrong, case, seed=1)
        # Unhealthy chains cannot be compared, but they can be ill in the same way.
        ills = [_complaint(check_agreement, run, run) for run in (result, theirs)]
        if any(ills):
            return len({re.sub(r"[\d.]", "", ill or "") for ill in ills}) == 1
        return _complaint(check_agreement, result, theirs) is None


def _complaint(check: Function, *arguments: Any) -> str | None:
    try:
        check(*arguments)
    except AssertionError as error:
        return str(error)
    return None


class _Model(CaseExercise):
    def __init__(
        self, reference: Function, cases: Cases, at: Points | Callable[..., Points]
    ) -> None:
        super().__init__(reference, cases)
        self.at = at

    def points(self, case: tuple) -> Points:
        return self.at(*case) if callable(self.at) else self.at

    def as_answer(self, function: Function) -> Function:
        return lambda *case: _Density(function, *case)

    def observe(self, answer: Function, case: tuple) -> Any:
        built, points = answer(*case), self.points(case)
        density = built if isinstance(built, _Density) else _compile(built, points[0])
        return np.array([density(**point) for point in points], dtype=float)

    def fault(self, result: Any, case: tuple) -> str | None:
        if self.resembles(result, self.reference, case):
            return None
        return f"{self.describe(case)} does not have the posterior that was asked for."

    def resembles(self, result: Any, wrong: Function, case: tuple) -> bool:
        expected = self.observe(self.as_answer(wrong), case)
        inside = np.isfinite(expected)
        return np.array_equal(inside, np.isfinite(result)) and bool(
            # PyTensor stores some constants in single precision.
            np.ptp((result - expected)[inside]) < 1e-5 * (1 + np.ptp(expected[inside]))
        )


class _Density(partial):
    """A log density that stands in for a PyMC model, which the package cannot build."""


def _compile(built: Any, example: Mapping[str, Any]) -> Function:
    """Return a PyMC model's log density, as a function of untransformed variables."""
    require(
        hasattr(built, "free_RVs"),
        "Return the model itself: `with pm.Model() as model:`, then `return model`.",
    )
    names = {rv.name: built.rvs_to_values[rv].name for rv in built.free_RVs}
    require(
        set(names) == set(example),
        f"The model's unknowns should be named {sorted(example)}, and yours are "
        f"{sorted(names)}. A variable that holds data needs `observed=`.",
    )
    plain = copy.copy(built)
    plain.rvs_to_transforms = dict.fromkeys(built.basic_RVs)
    # A handful of evaluations would not repay seconds of optimising.
    logp = plain.compile_fn(plain.logp(), inputs=plain.value_vars, mode="FAST_COMPILE")
    return lambda **point: logp({names[key]: value for key, value in point.items()})
