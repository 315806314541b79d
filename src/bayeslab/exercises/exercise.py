"""What all exercises share: running a student's function, and naming its mistake."""

import inspect
import traceback
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np

type Function = Callable[..., Any]
type Cases = Sequence[tuple] | Callable[[], Sequence[tuple]]


@dataclass(frozen=True)
class Mistake:
    """A known wrong answer, and what to tell a student who gives it."""

    function: Function
    hint: str
    when: Callable[..., bool] | None


class _Described(tuple):
    description: str


def described(description: str, *arguments: Any) -> tuple:
    """Make a case that feedback calls by `description`, in place of its values."""
    case = _Described(arguments)
    case.description = description
    return case


class Exercise:
    """A check written by hand, as a function of the answer that calls `require`."""

    def __init__(self, reference: Function) -> None:
        self.reference = reference
        self.mistakes: list[Mistake] = []

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        """Call the reference, so that a mistake can be written as a change to it."""
        return self.reference(*arguments, **keywords)

    def mistake(
        self, hint: str, when: Callable[..., bool] | None = None
    ) -> Callable[[Function], Function]:
        """Register a wrong answer. An answer that behaves like it is given `hint`.

        If comparing the two cannot recognise it, `when(result, *case)` does.
        """

        def register(function: Function) -> Function:
            self.mistakes.append(Mistake(function, hint, when))
            return function

        return register

    def as_answer(self, function: Function) -> Function:
        """Put a mistake in the form in which a student would hand it in."""
        return function

    def judge(self, answer: Function) -> None:
        """Raise AssertionError, with a message for the student, unless it is right."""
        try:
            self.examine(self._guarded(answer))
        except (TypeError, ValueError, LookupError, AttributeError) as error:
            raise AssertionError(
                "The check could not use what your function returns. Compare its type "
                f"and shape with the question. ({type(error).__name__}: {error})"
            ) from error

    def examine(self, answer: Function) -> None:
        self.reference(answer)

    def _guarded(self, answer: Function) -> Function:
        """Wrap an answer so that an error inside it is explained."""

        def guarded(*arguments: Any, **keywords: Any) -> Any:
            try:
                result = answer(*arguments, **keywords)
            except NotImplementedError:
                raise
            except Exception as error:
                raise AssertionError(
                    f"{self.describe(arguments)} raised {type(error).__name__}: "
                    f"{error}{_whereabouts(error)}"
                ) from error
            if result is None:
                raise AssertionError("Your function returns nothing. Add a `return`.")
            return result

        return guarded

    def describe(self, arguments: Sequence[Any]) -> str:
        return f"{self.reference.__name__}({', '.join(map(brief, arguments))})"


class CaseExercise(Exercise):
    """An exercise that tries an answer on cases, then compares it with each mistake."""

    def __init__(self, reference: Function, cases: Cases) -> None:
        super().__init__(reference)
        self._cases = cases
        self._further: list[Function] = []

    def then(self, trial: Function) -> Function:
        """Register `trial(answer)`, which calls `require` once every case is right."""
        self._further.append(trial)
        return trial

    def cases(self) -> Sequence[tuple]:
        """Return fresh copies, since an answer may change its arguments."""
        return deepcopy(self._cases() if callable(self._cases) else self._cases)

    def examine(self, answer: Function) -> None:
        results = [self.observe(answer, case) for case in self.cases()]
        for result, case in zip(results, self.cases(), strict=True):
            if fault := self.fault(result, case):
                raise AssertionError(fault + self._hint(results))
        for trial in self._further:
            trial(answer)

    def _hint(self, results: list[Any]) -> str:
        for mistake in self.mistakes:
            if all(
                mistake.when(result, *case)
                if mistake.when
                else self.resembles(result, mistake.function, case)
                for result, case in zip(results, self.cases(), strict=True)
            ):
                return f"\nHint: {mistake.hint}"
        return ""

    def observe(self, answer: Function, case: tuple) -> Any:
        """Run an answer on one case."""
        raise NotImplementedError

    def fault(self, result: Any, case: tuple) -> str | None:
        """Say what is wrong with a result, if anything, without giving the answer."""
        raise NotImplementedError

    def resembles(self, result: Any, wrong: Function, case: tuple) -> bool:
        """Whether a result is what a known wrong answer would have given."""
        raise NotImplementedError


def require(condition: Any, message: str) -> None:
    """Reject an answer with `message` unless `condition` holds."""
    if not condition:
        raise AssertionError(message)


def named(function: Function, case: tuple, skip: int = 0) -> str:
    """Show a case under the names that a function gives its arguments."""
    if isinstance(case, _Described):
        return case.description
    names = list(inspect.signature(function).parameters)[skip:]
    pairs = zip(names, case, strict=False)
    return ", ".join(
        f"{name} = {brief(value)}"
        for name, value in pairs
        if not isinstance(value, np.random.Generator)
    )


def brief(value: Any) -> str:
    """Show an argument or a result in a few characters."""
    if isinstance(value, np.random.Generator):
        return "rng"
    if isinstance(value, float | np.floating):
        return f"{value:.6g}"
    if isinstance(value, np.ndarray | np.generic) and value.size <= 12:
        return brief(value.tolist())
    if isinstance(value, list | tuple) and len(value) <= 12:
        items = ", ".join(map(brief, value))
        return f"[{items}]" if isinstance(value, list) else f"({items})"
    if isinstance(value, int | str):
        return repr(value)
    if hasattr(value, "dist") and hasattr(value, "args"):
        named = [f"{key}={brief(each)}" for key, each in value.kwds.items()]
        return f"{value.dist.name}({', '.join([*map(brief, value.args), *named])})"
    if isinstance(value, dict) and len(value) <= 6:
        return "{" + ", ".join(f"{k!r}: {brief(v)}" for k, v in value.items()) + "}"
    if hasattr(value, "columns"):
        return f"a table of {len(value):,} rows"
    if isinstance(value, list | tuple):
        return f"{len(value):,} values starting {brief(value[0])}"
    if shape := getattr(value, "shape", None):
        first = brief(np.asarray(value).flat[0])
        return f"{' by '.join(f'{n:,}' for n in shape)} values starting {first}"
    return getattr(value, "__name__", f"a {type(value).__name__}")


def _whereabouts(error: Exception) -> str:
    """Point at the last line of the student's own cell that ran."""
    frames = traceback.extract_tb(error.__traceback__)[1:]
    if not frames:
        return "\nKeep the function's arguments as the question gives them."
    last = [frame for frame in frames if frame.filename == frames[0].filename][-1]
    return f"\nIt happened at line {last.lineno} of your cell: {last.line}"
