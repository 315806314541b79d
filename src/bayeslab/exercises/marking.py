"""What an exercise notebook calls: a verdict for the student, a mark for nbgrader."""

import importlib
import logging
import pkgutil
import sys
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from typing import Any

from bayeslab.exercises.exercise import Exercise

CORRECT = "Correct."
NOT_ATTEMPTED = "Not attempted."


def check(name: str, answer: Any) -> None:
    """Say whether a function answers an exercise, without stopping the notebook.

    >>> check("02/next_head", lambda tosses, a, b: (a + sum(tosses)) / (a + b + len(tosses)))
    Correct.
    """  # noqa: E501
    lines = verdict(name, answer).splitlines()
    print("\n".join(textwrap.fill(line, 88) for line in lines))


def grade(name: str | Exercise, answer: Any) -> None:
    """Raise AssertionError unless the answer is right, so that a blank earns nothing.

    >>> grade("02/next_head", lambda tosses, a, b: 0.5)  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    AssertionError: Not yet. ...
    """
    if (outcome := verdict(name, answer)) != CORRECT:
        raise AssertionError(outcome)


@contextmanager
def once_answered() -> Iterator[None]:
    """Skip a block that uses a function which the student has yet to write.

    >>> with once_answered():
    ...     raise NotImplementedError
    This cell will run once you have answered the exercise above.
    """
    try:
        yield
    except NotImplementedError:
        print("This cell will run once you have answered the exercise above.")


def verdict(name: str | Exercise, answer: Any) -> str:
    """Try an answer, and return what to tell the student.

    A lecturer's own exercise has no name in the package, so it is passed itself.
    """
    exercise = find(name) if isinstance(name, str) else name
    if not callable(answer):
        return "Not yet. The check needs your function itself, not a value."
    try:
        with _no_stderr():
            exercise.judge(answer)
    except NotImplementedError:
        return NOT_ATTEMPTED
    except AssertionError as complaint:
        return f"Not yet. {complaint}"
    return CORRECT


def find(name: str) -> Exercise:
    """Look up an exercise by a name such as "02/next_head"."""
    chapter = name.partition("/")[0]
    known = exercises_of(chapter) if chapter in chapters() else {}
    if name not in known:
        raise ValueError(
            f"There is no exercise {name!r}. If you have not edited the check, this "
            "notebook and the installed bayeslab are of different versions."
        )
    return known[name]


def chapters() -> list[str]:
    """List the two-digit numbers of the chapters that have checks."""
    names = [each.name for each in pkgutil.iter_modules([str(Path(__file__).parent)])]
    return sorted(name[-2:] for name in names if name.startswith("chapter_"))


def exercises_of(chapter: str) -> dict[str, Exercise]:
    """Return one chapter's exercises by name."""
    module = importlib.import_module(f"{__package__}.chapter_{chapter}")
    return {
        f"{chapter}/{name}": value
        for name, value in vars(module).items()
        if isinstance(value, Exercise)
    }


@contextmanager
def _no_stderr() -> Iterator[None]:
    """nbgrader gives no marks to a cell that writes to stderr, even for log(0)."""
    disabled = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stderr(sys.stdout):
            yield
    finally:
        logging.disable(disabled)
