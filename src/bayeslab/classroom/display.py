"""What chapters use to show the package's code, and its complaints, to a reader."""

import inspect
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


def listing(function: Any) -> str:
    """Return the source of a function or class as a Markdown code block."""
    return f"```python\n{textwrap.dedent(inspect.getsource(function))}```"


def show(function: Any) -> None:
    """Display the real source of a function, so that a listing cannot go stale."""
    from IPython.display import display

    name = f"{function.__module__}:{function.__qualname__}"
    bundle = {"text/markdown": listing(function), "text/plain": f"Source of {name}"}
    display(bundle, raw=True, metadata={"listing": name})


@contextmanager
def expecting(kind: type[Exception]) -> Iterator[None]:
    """Print the warning or error that a block provokes, and fail if there is none.

    >>> with expecting(ZeroDivisionError):
    ...     1 / 0
    ZeroDivisionError: division by zero
    """
    complaints: list[Exception] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter(
            "always", kind if issubclass(kind, Warning) else UserWarning
        )
        try:
            yield
        except kind as error:
            complaints.append(error)
    for each in caught:
        if isinstance(each.message, kind):
            complaints.append(each.message)
        else:
            warnings.warn_explicit(
                each.message, each.category, each.filename, each.lineno
            )
    if not complaints:
        raise AssertionError(f"Expected a {kind.__name__}, and there was none.")
    for complaint in complaints:
        print(textwrap.fill(f"{type(complaint).__name__}: {complaint}", 88))
