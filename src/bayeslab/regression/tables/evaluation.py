"""Carry out a formula's steps on the columns of a fit."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from bayeslab.core.types import Array
from bayeslab.regression.tables.columns import (
    LARGEST_WHOLE_NUMBER,
    TIMES,
    Column,
    are_whole,
    tidy,
)
from bayeslab.regression.tables.formula import Parsed, explained
from bayeslab.regression.tables.operations import (
    SUMMARIES,
    WINDOWS,
    ColumnName,
    Lambda,
    Step,
)
from bayeslab.regression.tables.table import refuse_too_many_cells

_MAY_OVERFLOW = {
    **dict.fromkeys(["add", "sub", "mul", "pow", "subtract", "multiply", "power"], 2),
    **dict.fromkeys(["square", "reciprocal", "sum", "prod", "cumsum", "cumprod"], 1),
    "poly": 1,
}
"""Operations that integers are too narrow for, and how many operands each has."""
_MAKE_MANY_COLUMNS = ("poly", "bs", "cr", "cs", "cc", "hashed")
_NO_MEANING = "it reads the other rows, so it has no meaning for new ones"


class Evaluator:
    """Computes factors. For new rows, pass the `memory` left by the fitted ones."""

    def __init__(
        self,
        parsed: Parsed,
        columns: Sequence[Column],
        values: Array,
        memory: dict[Step, Any] | None = None,
    ) -> None:
        self.parsed, self.rows = parsed, values.shape[1]
        self.columns = {c.name: (c, v) for c, v in zip(columns, values, strict=True)}
        self.has_new_rows, self.memory = memory is not None, memory or {}
        self.levels = {level for column in columns for level in column.levels}

    def factor(self, text: str) -> Any:
        """Return the value of a factor in every row."""
        step = self.parsed.steps[text]
        if isinstance(step, ColumnName):  # the commonest case needs no copy
            column, numbers = self.columns[step]
            if column.levels:
                return pd.Categorical.from_codes(numbers.astype(int), column.levels)
            if column.kind != "boolean" and step not in self.parsed.labels:
                return numbers
        remedy = "Correct the formula, or compute this beforehand as a column."
        for name in self.parsed.reads[text]:
            if self.columns[name][0].kind in TIMES:
                remedy += f" A formula sees column {name!r} as a number of days."
        with explained(f"{text} cannot be computed", remedy):
            value = self._value(step)
            if not isinstance(value, dict) and np.shape(value)[:1] != (self.rows,):
                fault = "it must give one value for each row"
                raise ValueError(_NO_MEANING if self.has_new_rows else fault)
            if np.ndim(value) == 1 and kind_of(value) == "O":
                hash(next(iter(value)))  # refuses lists, which cannot be labels
        return value

    def _value(self, step: Any, is_fragment: bool = False) -> Any:
        if isinstance(step, ColumnName):
            column, numbers = self.columns[step]
            return column.decode(numbers, step in self.parsed.labels)
        if isinstance(step, str) and not (is_fragment or self.parsed.is_format_1):
            return tidy(step) if tidy(step) in self.levels else step
        if isinstance(step, Lambda):
            return partial(self._at, step.body)
        if not isinstance(step, Step):
            return step
        is_transform = hasattr(step.function, "__is_stateful_transform__")
        if step in self.memory and not is_transform:
            return self.memory[step]
        # A label is matched without its outer spaces, but not in g.str.contains("a ").
        is_fragment = any(getattr(a, "name", "") == "str" for a in step.arguments[:1])
        arguments = [self._value(argument, is_fragment) for argument in step.arguments]
        keywords = {name: self._value(value) for name, value in step.keywords.items()}
        if is_transform:
            keywords["_state"] = self.memory.setdefault(step, {})
        result = self._apply(step, arguments, keywords)
        if self.parsed.is_format_1:  # which remembers only its transforms
            return result
        # Not np.max([a, b], axis=0), which goes along each row.
        of_column = step.name in SUMMARIES and isinstance(arguments[0], pd.Series)
        if of_column or np.isscalar(result):
            self.memory[step] = result
        if self.has_new_rows and step.name in WINDOWS:
            raise ValueError(_NO_MEANING)
        return result

    def _at(self, step: Any, value: Any, is_fragment: bool = False) -> Any:
        """Compute part of a lambda's body, given the value of its argument."""
        if isinstance(step, ColumnName):
            return value
        if not isinstance(step, Step):
            return self._value(step, is_fragment)
        if step.name == "if":
            test, yes, no = step.arguments
            return self._at(yes if self._at(test, value) else no, value)
        is_fragment = step.name not in ("eq", "ne", "list", "tuple")
        result = step.function(
            *(self._at(part, value, is_fragment) for part in step.arguments),
            **{name: self._at(part, value) for name, part in step.keywords.items()},
        )
        is_huge = isinstance(result, int) and abs(result) > LARGEST_WHOLE_NUMBER
        return float(result) if is_huge else result

    def _apply(self, step: Step, arguments: list[Any], keywords: dict[str, Any]) -> Any:
        if step.name == "add" and all(kind_of(value) == "b" for value in arguments):
            raise ValueError('+ means "or" for booleans. To count, write 1 * a + b')
        is_bitwise = step.name == "invert" and kind_of(arguments[0]) in "iu"
        if is_bitwise and not self.parsed.is_format_1:
            raise ValueError('~ turns 0 and 1 into -1 and -2. For "not", write x == 0')
        if step.name == "exp10" and self.parsed.is_format_1:
            return np.power(arguments[0], 10)
        if step.name == "C":
            arguments[0] = without_unused_levels(arguments[0])
        if step.name in _MAKE_MANY_COLUMNS:
            sizes = [*arguments[1:2], *map(keywords.get, ("df", "degree", "levels"))]
            width = max((size for size in sizes if isinstance(size, int)), default=0)
            refuse_too_many_cells(max(self.rows, width), width, "Ask for fewer columns")
        operands = arguments[: _MAY_OVERFLOW.get(step.name, 0)]
        if not (self.parsed.is_format_1 and any(map(np.ndim, operands))):
            arguments[: len(operands)] = widened(operands)
        result = step.function(*arguments, **keywords)
        is_ufunc = isinstance(step.function, np.ufunc) and step.function.nout == 1
        is_half = is_ufunc and getattr(result, "dtype", None) == np.float16
        if is_half and not self.parsed.is_format_1:  # as NumPy computes exp(True)
            result = step.function(*(1.0 * value for value in arguments), **keywords)
        were_whole = operands and all(kind_of(value) in "iub" for value in operands)
        if were_whole and kind_of(result) == "f" and are_whole(np.asarray(result)):
            return result.astype(np.int64) if np.ndim(result) else int(result)
        return result


def widened(value: Any) -> Any:
    """Turn integers into floats, whose products cannot wrap round."""
    if isinstance(value, list):
        return [widened(item) for item in value]
    return value * 1.0 if isinstance(value, int) or kind_of(value) in "iu" else value


def without_unused_levels(value: Any) -> Any:
    """Drop the categories that no row has, which would each get a coefficient."""
    if isinstance(getattr(value, "dtype", None), pd.CategoricalDtype):
        return pd.Series(value).cat.remove_unused_categories()
    return value


def kind_of(value: Any) -> str:
    """Return NumPy's letter for the type of a column or a constant."""
    return (value if hasattr(value, "dtype") else np.asarray(value)).dtype.kind
