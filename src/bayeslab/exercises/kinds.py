"""The four kinds of exercise, as decorators. docs/adding-a-chapter.md has examples."""

import copy
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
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
    described,
    named,
    require,
)

__all__ = ["custom", "described", "draws", "model", "require", "returns"]

type Points = Sequence[Mapping[str, Any]]


def _call(answer: Function, *arguments: Any) -> Any:
    """Call the answer as it is."""
    return answer(*arguments)


def returns(
    cases: Cases,
    *,
    rtol: float = 1e-6,
    atol: float = 1e-12,
    run: Function = _call,
    parts: Sequence[str] = (),
) -> Callable[[Function], CaseExercise]:
    """The answer must return what the decorated function does, for each case.

    `run(answer, *case)` replaces the plain call, for the reference and mistakes too.
    Its docstring tells the student what it does. `parts` names a tuple's entries.
    """
    return partial(_Returns, cases=cases, rtol=rtol, atol=atol, run=run, parts=parts)


def draws(cases: Cases, *, run: Function = _call) -> Callable[[Function], CaseExercise]:
    """`answer(rng, *case)` must return draws from what the decorated function gives.

    That is anything `check_posterior` takes as exact, or else the draws' expected
    mean. `run(answer, rng, *case)` replaces the plain call.
    """
    return partial(_Draws, cases=cases, run=run)


def model(
    cases: Cases, *, at: Points | Callable[..., Points], also: Function | None = None
) -> Callable[[Function], CaseExercise]:
    """`answer(*case)` must return a PyMC model with the decorated log density.

    The decorated function and its mistakes take `(*case, **point)`, on the natural
    scale and up to a constant. `at` lists the points, or is a function of the case.
    `also(built, *case)` may `require` something of a PyMC model's structure.
    """
    return partial(_Model, cases=cases, at=at, also=also)


def custom(judge: Function) -> Exercise:
    """The decorated function takes the answer, tries it and calls `require`."""
    return Exercise(judge)


class _Returns(CaseExercise):
    def __init__(
        self,
        reference: Function,
        cases: Cases,
        rtol: float,
        atol: float,
        run: Function,
        parts: Sequence[str],
    ) -> None:
        super().__init__(reference, cases)
        self.rtol, self.atol, self.run, self.parts = rtol, atol, run, parts

    def observe(self, answer: Function, case: tuple) -> Any:
        return self.run(answer, *case)

    def fault(self, result: Any, case: tuple) -> str | None:
        difference = self.difference(
            result, self.observe(self.reference, case), self.parts
        )
        if difference and self.run is _call:
            return f"With {named(self.reference, case)}, your result {difference}."
        return difference and f"{_trial(self.run, case, 1)} The result {difference}."

    def resembles(self, result: Any, wrong: Function, case: tuple) -> bool:
        return self.difference(result, self.observe(wrong, case)) is None

    def difference(
        self, result: Any, expected: Any, parts: Sequence[str] = ()
    ) -> str | None:
        """Complete "your result ...", if it is wrong, without giving the answer."""
        if isinstance(expected, str):
            same = str(result).strip().casefold() == expected.casefold()
            return None if same else f"is {brief(result)}, which is not right"
        if hasattr(expected, "ppf"):
            if not hasattr(result, "ppf"):
                return "should be a frozen SciPy distribution"
            levels = [0.5, 0.01, 0.2, 0.8, 0.99]
            return self.first_difference(
                (f"its {level:.0%} point", result.ppf(level), expected.ppf(level))
                for level in levels
            )
        if isinstance(expected, dict):
            return self.first_difference(
                (f"entry {key!r}", result[key], expected[key]) for key in expected
            )
        if isinstance(expected, tuple | list):
            if not np.iterable(result) or len(list(result)) != len(expected):
                listed = f": {', '.join(parts)}" if parts else ""
                return f"should have {len(expected)} parts{listed}"
            count = len(expected)
            names = parts or [f"part {i + 1} of {count}" for i in range(count)]
            return self.first_difference(zip(names, result, expected, strict=True))
        given, wanted = (np.squeeze(np.asarray(x, float)) for x in (result, expected))
        if given.shape != wanted.shape:
            shape = (
                f"have shape {np.shape(expected)}" if wanted.ndim else "be one number"
            )
            return f"has shape {np.shape(result)}, and should {shape}"
        close = np.isclose(given, wanted, self.rtol, self.atol, equal_nan=True)
        if close.all():
            return None
        index = np.unravel_index(close.argmin(), close.shape)
        where = f" at index {brief(np.array(index))}" if index else ""
        if isinstance(expected, bool | np.bool_) or np.isnan(wanted - given)[index]:
            return f"is {brief(np.squeeze(result)[index])}{where}, which is not right"
        side = "high" if given[index] > wanted[index] else "low"
        return f"is {brief(given[index])}{where}, which is too {side}"

    def first_difference(self, parts: Iterable[tuple[str, Any, Any]]) -> str | None:
        for name, given, wanted in parts:
            if difference := self.difference(given, wanted):
                return f"is wrong: {name} {difference}"
        return None


def _trial(run: Function, case: tuple, skip: int) -> str:
    """Say what a driven answer was tried on. `run`'s docstring is for the student."""
    return f"{' '.join(str(run.__doc__).split())} Here {named(run, case, skip)}."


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
        tried = (
            f"With {named(self.reference, case)}, your draws fail a test."
            if self.run is _call
            else _trial(self.run, case, 2)
        )
        return (
            complaint and f"{tried} {complaint.replace('the parameter', 'the draws')}"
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
        self,
        reference: Function,
        cases: Cases,
        at: Points | Callable[..., Points],
        also: Function | None,
    ) -> None:
        super().__init__(reference, cases)
        self.at, self.also = at, also

    def points(self, case: tuple) -> Points:
        """List the given points, then the first with each variable moved in turn."""
        first, *others = self.at(*case) if callable(self.at) else self.at
        moves = [{**first, name: each[name]} for name in first for each in others]
        return [first, *others, *moves]

    def as_answer(self, function: Function) -> Function:
        return lambda *case: _Density(function, *case)

    def observe(self, answer: Function, case: tuple) -> Any:
        built, points = answer(*case), self.points(case)
        density = built
        if not isinstance(built, _Density):
            density = _compile(built, points[0], named(self.reference, case))
            if self.also:
                self.also(built, *case)
        return np.array([density(**point) for point in points], dtype=float)

    def fault(self, result: Any, case: tuple) -> str | None:
        expected = self.observe(self.as_answer(self.reference), case)
        if _proportional(result, expected):
            return None
        names = list(self.points(case)[0])
        moves = np.arange(1, len(result)).reshape(len(names) + 1, -1)[1:]
        suspects = [
            f"`{name}`"
            for name, rows in zip(names, moves, strict=True)
            if not _proportional(result[[0, *rows]], expected[[0, *rows]])
        ]
        clue = f" Look at the lines that involve {', '.join(suspects)}."
        return (
            f"With {named(self.reference, case)}, your model does not have the "
            f"posterior that was asked for. {_how(result, expected, self.points(case))}"
            f"{clue if suspects else ''}"
        )

    def resembles(self, result: Any, wrong: Function, case: tuple) -> bool:
        return _proportional(result, self.observe(self.as_answer(wrong), case))


def _how(given: Any, expected: Any, points: Points) -> str:
    """Name a point at which a wrong log density is plainly wrong."""
    shown = [
        " and ".join(f"{name} = {brief(value)}" for name, value in point.items())
        for point in points
    ]
    inside = np.isfinite(expected)
    if (differs := inside != np.isfinite(given)).any():
        index = differs.argmax()
        if inside[index]:
            return f"It rules out {shown[index]}, which should be possible."
        return f"It allows {shown[index]}, which should be impossible."
    excess = np.where(inside, given, np.nan) - np.where(inside, expected, 0)
    most, least = shown[np.nanargmax(excess)], shown[np.nanargmin(excess)]
    return f"It gives too much weight to {most}, compared with {least}."


def _proportional(given: Any, expected: Any) -> bool:
    """Whether two log densities differ by a constant."""
    inside = np.isfinite(expected)
    if not np.array_equal(inside, np.isfinite(given)):
        return False
    if not inside.any():
        return True
    # PyTensor stores some constants in single precision.
    allowed = 1e-5 * (1 + np.ptp(expected[inside]))
    return bool(np.ptp(given[inside] - expected[inside]) < allowed)


class _Density(partial):
    """A log density that stands in for a PyMC model, which the package cannot build."""


def _compile(built: Any, example: Mapping[str, Any], tried: str) -> Function:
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
    for rv in built.free_RVs:
        shape = tuple(rv.shape.eval(mode="FAST_COMPILE").tolist())
        wanted = np.shape(example[rv.name])
        require(
            shape == wanted,
            f"With {tried}, `{rv.name}` should have shape {wanted}, and yours has "
            f"shape {shape}.",
        )
    plain = copy.copy(built)
    plain.rvs_to_transforms = dict.fromkeys(built.basic_RVs)
    # A handful of evaluations would not repay seconds of optimising.
    logp = plain.compile_fn(plain.logp(), inputs=plain.value_vars, mode="FAST_COMPILE")
    return lambda **point: logp({names[key]: value for key, value in point.items()})
