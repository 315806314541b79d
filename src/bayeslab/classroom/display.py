"""What chapters use to show the package's code, and its complaints, to a reader."""

import inspect
import re
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

EXAMPLES = re.compile(r'\n\n *>>> .*?(\n *""")', re.S)
ONE_LINE = re.compile(r'("""\w.*)\n *"""')


def listing(function: Any) -> str:
    """Return the source, without its docstrings' examples, as a Markdown block."""
    source = EXAMPLES.sub(r"\1", textwrap.dedent(inspect.getsource(function)))
    return "```python\n" + ONE_LINE.sub(r'\1"""', source) + "```"


def show(function: Any) -> None:
    """Display the real source of a function, so that a listing cannot go stale.

    `function` may also be a class. The examples in its docstring are left out.

    >>> import bayeslab as bl
    >>> bl.show(bl.bayes_update)  # doctest: +SKIP
    """
    from IPython.display import display

    name = f"{function.__module__}:{function.__qualname__}"
    bundle = {"text/markdown": listing(function), "text/plain": f"Source of {name}"}
    display(bundle, raw=True, metadata={"listing": name})


@contextmanager
def expecting(kind: type[Exception]) -> Iterator[None]:
    """Print the warning or error that a block provokes, and fail if there is none.

    `kind` is its class. Use it in a `with` statement; it returns no value. Other
    warnings and errors pass through.

    >>> import bayeslab as bl
    >>> with bl.expecting(ZeroDivisionError):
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
