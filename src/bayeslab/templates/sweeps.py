"""Rows to predict: a typical one, with each predictor varied in turn."""

import itertools
import math
import re
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from bayeslab.core.types import Array
from bayeslab.regression.inspection import arrays_of, fitted_rows
from bayeslab.regression.tables.table import as_table
from bayeslab.templates.columns import is_label, numbers, rounded, short

MOST_SIDES = 24
"""The most combinations of its partners at which a predictor is varied."""
CURVE_POINTS = 20


def typical_row(rows: pd.DataFrame) -> dict[str, Any]:
    """Return each column's typical value in `rows`: the commonest label, or a median.

    >>> import pandas as pd
    >>> from bayeslab import templates
    >>> rows = pd.DataFrame({"arm": ["a", "b", "b"], "age": [20, 30, 70]})
    >>> templates.words(templates.typical_row(rows))
    'arm = b, age = 30'
    """
    return {
        name: column.mode().iloc[0] if is_label(column) else _at(column, 0.5)
        for name, column in rows.items()
    }


def completed(
    new_rows: Any, rows: pd.DataFrame, usual: Mapping[str, Any] | None = None
) -> pd.DataFrame:
    """Return `new_rows` with the typical value of each column of `rows` they lack.

    A value in `usual` replaces its column's typical one.

    >>> import pandas as pd
    >>> from bayeslab import templates
    >>> rows = pd.DataFrame({"age": [20, 30, 70], "dose": [1, 2, 3]})
    >>> templates.completed({"dose": [5]}, rows).to_dict("records")
    [{'dose': 5, 'age': 30}]
    """
    new_rows = as_table(new_rows, list(rows))
    lacking = [name for name in rows if name not in new_rows]
    # A misspelt name would otherwise leave its column at the typical value.
    if lacking and (unknown := [name for name in new_rows if name not in rows]):
        raise ValueError(
            f"The new rows have {unknown}, which the fit does not use, and lack "
            f"{lacking}. Correct the spelling, or remove what is not used."
        )
    values = typical_row(rows[lacking]) | dict(usual or {})
    return new_rows.assign(**{name: values[name] for name in lacking})


def beyond(new_rows: pd.DataFrame, rows: pd.DataFrame) -> list[str]:
    """Return the columns in which `new_rows` pass the range of `rows`, with it.

    >>> import pandas as pd
    >>> from bayeslab import templates
    >>> rows = pd.DataFrame({"age": [18, 60]})
    >>> templates.beyond(pd.DataFrame({"age": [30, 95]}), rows)
    ['age (fitted from 18 to 60)']
    """
    found = []
    for name, column in rows.items():
        if not is_label(column):
            new = new_rows[name]
            if column.dtype.kind == "M":
                new = pd.to_datetime(new, format="ISO8601")
            low, high = np.nanquantile(numbers(column), [0, 1])
            if ((numbers(new) < low) | (numbers(new) > high)).any():
                ends = f"{short(column.min())} to {short(column.max())}"
                found.append(f"{name} (fitted from {ends})")
    return found


def beside(cases: pd.DataFrame, predicted: pd.DataFrame) -> str:
    """Return text that sets each row of `cases` beside its row of `predicted`.

    If that would pass 80 characters, each case goes above its prediction instead.

    >>> import pandas as pd
    >>> from bayeslab import templates
    >>> cases, predicted = pd.DataFrame({"age": [30]}), pd.DataFrame({"p": [0.123456]})
    >>> print(templates.beside(cases, predicted))
    age      p
     30 0.1235
    """
    sides = [table.reset_index(drop=True) for table in (cases, predicted)]
    sides[1] = sides[1].map(rounded)
    table = pd.concat(sides, axis=1).map(short).to_string(index=False)
    if len(table.partition("\n")[0]) <= 80:
        return table
    return "\n".join(
        textwrap.fill(words(case), 80) + "\n    " + words(result)
        for case, result in zip(*(s.to_dict("records") for s in sides), strict=True)
    )


def listed(changes: pd.DataFrame) -> str:
    """Return a line for each row of `changes`, a table from `contrasts`.

    >>> import pandas as pd
    >>> from bayeslab import templates
    >>> changes = pd.DataFrame({"median": 2, "low": 1, "high": 3}, index=["dose"])
    >>> templates.listed(changes)
    'dose: 2 [1, 3]'
    """
    return "\n".join(
        "{}: {} [{}, {}]".format(change, *(rounded(value, 3) for value in row))
        for change, row in changes.iterrows()
    )


def words(row: Mapping[str, Any]) -> str:
    """Return a `row`, which maps columns to values, as a phrase.

    >>> from bayeslab import templates
    >>> templates.words({"year": 2017.0, "sex": "F"})
    'year = 2017, sex = F'
    """
    return ", ".join(f"{name} = {short(value)}" for name, value in row.items())


def rows_of(fit: Any) -> pd.DataFrame:
    """Return a regression `fit`'s rows, with a number in C(...) as a label.

    >>> import bayeslab as bl
    >>> from bayeslab import templates
    >>> fit = bl.fit_logistic("diabetes ~ glu", bl.load_dataset("pima"), seed=1)
    >>> templates.rows_of(fit).shape
    (532, 1)
    """
    rows, factors = fitted_rows(fit), arrays_of(fit).design.parsed.reads
    wrapped = [re.match(r"C\(\s*(?:`(.+?)`|(\w+))\s*[,)]", text) for text in factors]
    labels = {found[1] or found[2] for found in wrapped if found}
    return rows.astype({name: "category" for name in rows if name in labels})


def partners(fit: Any) -> dict[str, list[str]]:
    """Return, for each predictor of a `fit`, the others that share a term with it.

    >>> import bayeslab as bl
    >>> from bayeslab import templates
    >>> fit = bl.fit_logistic("diabetes ~ glu * age", bl.load_dataset("pima"), seed=1)
    >>> templates.partners(fit)["glu"]
    ['age']
    """
    parsed = arrays_of(fit).design.parsed
    names = parsed.columns_of(parsed.terms)
    terms = [set(parsed.columns_of([term])) for term in parsed.terms]
    return {
        a: [b for b in names if a != b and any({a, b} <= term for term in terms)]
        for a in names
    }


def sweep(
    rows: pd.DataFrame,
    varied: Mapping[str, Sequence[str]],
    usual: Mapping[str, Any] | None = None,
    *,
    curves: bool,
) -> pd.DataFrame:
    """Vary each predictor from the typical row, on every side of its partners.

    `rows` is the table, and `varied` maps each predictor to its partners. A label takes
    all its values. A number takes its quartiles or, for `curves`, values all along its
    range. The result is a table whose index is (predictor, side), and whose
    `attrs["notes"]` says what was held fixed or left out. Values in `usual` replace
    those of the typical row.

    >>> import pandas as pd
    >>> from bayeslab import templates
    >>> rows = pd.DataFrame({"age": [20, 30, 40, 50, 60], "dose": [1, 2, 3, 4, 5]})
    >>> templates.sweep(rows, {"age": []}, curves=False).to_dict("records")
    [{'age': 30, 'dose': 3}, {'age': 50, 'dose': 3}]
    """
    typical, index, swept = typical_row(rows) | dict(usual or {}), [], []
    held = [name for name in rows if set(varied) - {name}]
    notes = [f"Held fixed, unless named: {words({n: typical[n] for n in held})}."]
    notes *= bool(held)
    for name, others in varied.items():
        values = _values(rows[name], curves)
        options = [_values(rows[other], curves=False) for other in others]
        count = math.prod(map(len, options))
        if count > MOST_SIDES:
            notes.append(
                f"{name} is shown at only the first {MOST_SIDES} of the {count:,} "
                f"combinations of {', '.join(others)}."
            )
        for combination in itertools.islice(itertools.product(*options), MOST_SIDES):
            side = dict(zip(others, combination, strict=True))
            index += [(name, words(side))] * len(values)
            swept += [typical | side | {name: value} for value in values]
    names = ["predictor", "side"]
    grid = pd.DataFrame(
        swept, pd.MultiIndex.from_tuples(index, names=names), list(rows)
    )
    grid = grid.astype(rows.dtypes.to_dict())
    grid.attrs = {"notes": textwrap.fill(" ".join(notes), 80)}
    return grid


def contrasts(grid: pd.DataFrame, draws: Array) -> pd.DataFrame:
    """Summarise, for each row of a sweep, its difference from the first of its kind.

    `grid` comes from `sweep`, and `draws` has its rows on the last axis. The result has
    each change's `median`, and a 95% equal-tailed interval from `low` to `high`.

    >>> import numpy as np
    >>> import pandas as pd
    >>> from bayeslab import templates
    >>> grid = templates.sweep(pd.DataFrame({"x": [0, 1]}), {"x": []}, curves=False)
    >>> templates.contrasts(grid, np.array([[1.0, 3], [2, 4]]))
                   median  low  high
    x from 0 to 1     2.0  2.0   2.0
    """
    draws, found = np.reshape(draws, (-1, len(grid))), {}
    first: dict[tuple[str, str], int] = {}
    for row, (name, side) in enumerate(grid.index):
        if (start := first.setdefault((name, side), row)) != row:
            before, after = map(short, grid[name].iloc[[start, row]])
            label = f"{name} from {before} to {after}" + f", at {side}" * bool(side)
            change = draws[:, row] - draws[:, start]
            found[label] = np.quantile(change, [0.5, 0.025, 0.975])
    return pd.DataFrame(found, ["median", "low", "high"], dtype=float).T


def _at(column: pd.Series, share: float) -> Any:
    """Return a value that occurs, a given share of the way up the column."""
    return column.dropna().sort_values().iloc[int(share * (column.count() - 1))]


def _values(column: pd.Series, curves: bool) -> list[Any]:
    values = column.dropna().drop_duplicates().sort_values()
    if is_label(column) or len(values) <= 2:
        return values.tolist()
    if curves:
        place = (values - values.min()) / (values.max() - values.min())
        # Steps by rank as well, or a skewed column's bulk would get only one point.
        steps = np.floor(CURVE_POINTS * (place + np.linspace(0, 1, len(values))))
        return values[~steps.duplicated().to_numpy()].tolist()
    quartiles = [_at(column, 0.25), _at(column, 0.75)]
    return quartiles if quartiles[0] != quartiles[1] else values.iloc[[0, -1]].tolist()
