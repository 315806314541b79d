"""A user's columns: checked, described, and turned into numbers for a model."""

import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from bayeslab.classroom.cells import columns_named
from bayeslab.core.types import Array
from bayeslab.regression.tables.columns import examples, read_column
from bayeslab.regression.tables.table import refuse_totals

MOST_LABELS_LISTED = 20


def is_label(column: pd.Series) -> bool:
    """Whether a column's values are names, with no distance between them."""
    return column.dtype.kind in "Ob"


def short(value: Any) -> str:
    """Write a value as a person would.

    >>> [short(v) for v in (2017.0, 0.123456789, 1234567.0, pd.Timestamp("2020-01-05"))]
    ['2017', '0.12346', '1,234,567', '2020-01-05']
    """
    if isinstance(value, float | int | np.number) and not isinstance(value, bool):
        return f"{value:,.0f}" if 1e4 <= abs(float(value)) < 1e15 else f"{value:.5g}"
    return str(value).removesuffix(" 00:00:00")


def rounded(value: float, digits: int = 4) -> str:
    """Return `value` as text, to this many significant `digits`.

    >>> from bayeslab import templates
    >>> templates.rounded(1004.2, 3), templates.rounded(0.012345)
    ('1000', '0.01235')
    """
    return short(float(f"{value:.{digits}g}"))


def prepared(
    table: pd.DataFrame,
    outcome: str,
    predictors: Sequence[str],
    groups: Sequence[str],
    levels: Mapping[str, Sequence[Any]],
) -> pd.DataFrame:
    """Return a checked copy of `table`, with every column of labels a categorical.

    `outcome`, `predictors` and `groups` name the columns to check. Text and `groups`
    are labels. So are the columns that `levels` maps to their labels, in that order.

    >>> import pandas as pd
    >>> from bayeslab import templates
    >>> table = pd.DataFrame({"y": [1.5, 0.2, 0.9], "dose": ["high", "low", "low"]})
    >>> data = templates.prepared(table, "y", ["dose"], [], {"dose": ["low", "high"]})
    >>> data["dose"].cat.codes.tolist()
    [1, 0, 0]
    """
    settings = {"OUTCOME": [outcome], "PREDICTORS": predictors, "GROUPS": groups}
    for setting, names in (settings | {"LEVELS": list(levels)}).items():
        if (spelt := columns_named(table, names, setting)) != names:
            raise ValueError(f"Look at {setting}. Its names should be {spelt}.")
    if len({outcome, *predictors}) <= len(predictors):
        raise ValueError("A column is named twice in OUTCOME and PREDICTORS.")
    if table.empty:
        raise ValueError("No rows are left. Look at drop_gaps_in, and at any filter.")
    refuse_totals(table, outcome, set())
    data = table.copy()
    for name, column in table.items():
        if name in levels:
            data[name] = _in_order(column, levels[name])
        elif name in groups or is_label(column):
            data[name] = column.astype("category").cat.remove_unused_categories()
    for name in {outcome, *predictors, *groups} - set(levels):
        _refuse_misread(data[name] if name in groups else table[name])
    return data


def describe(rows: pd.DataFrame) -> str:
    """Return text that gives the range or labels, and gaps, of each column of `rows`.

    >>> import pandas as pd
    >>> from bayeslab import templates
    >>> rows = pd.DataFrame({"year": [2017, 2019], "arm": ["b", None]})
    >>> print(templates.describe(rows))
    year: from 2017 to 2019
    arm: b (1); gaps in 1 rows
    """
    lines = []
    for name, column in rows.items():
        if is_label(column):
            counts = column.value_counts().sort_index()
            first = counts.iloc[:MOST_LABELS_LISTED]
            text = ", ".join(f"{short(label)} ({n:,})" for label, n in first.items())
            if more := len(counts) - len(first):
                text += f", and {more:,} more"
        else:
            text = f"from {short(column.min())} to {short(column.max())}"
        if gaps := column.isna().sum():
            text += f"; gaps in {gaps:,} rows"
        lines.append(textwrap.fill(f"{name}: {text}", 80, subsequent_indent="    "))
    return "\n".join(lines)


def numbers(column: pd.Series) -> Array:
    """Return floats: a label's position from 0, a time in days, and NaN for a gap.

    `column` is a pandas Series.

    >>> import pandas as pd
    >>> from bayeslab import templates
    >>> templates.numbers(pd.Series(["b", "a", None])).tolist()
    [1.0, 0.0, nan]
    """
    if is_label(column):
        codes = column.astype("category").cat.codes.to_numpy(float)
        return np.where(codes < 0, np.nan, codes)
    if column.dtype.kind == "M":
        column = pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC")
    if column.dtype.kind == "m":
        column = column / pd.Timedelta(days=1)
    return column.to_numpy(float, na_value=np.nan)


def source_of(
    values: Array, data: pd.DataFrame, names: Iterable[str]
) -> tuple[str, Callable[[pd.Series], Array]] | None:
    """Find the first of some columns that `values` codes, shifts or rescales.

    It looks at the columns of `data` in `names`. Return the name and a function that
    does the same to new rows, or None if no column fits.

    >>> import numpy as np
    >>> import pandas as pd
    >>> from bayeslab import templates
    >>> data = pd.DataFrame({"a": [1, 5, 2], "b": [10, 20, 40]})
    >>> name, translate = templates.source_of(np.array([-1.0, 0, 2]), data, data)
    >>> name, translate(pd.Series([30])).round(6).tolist()
    ('b', [1.0])
    """
    for name in names if np.shape(values) == (len(data),) else []:
        find = _coding if is_label(data[name]) else _rescaling
        if data[name].notna().all() and (translate := find(data[name], values)):
            return name, translate
    return None


def _coding(column: pd.Series, values: Array) -> Callable[[pd.Series], Array] | None:
    pairs = set(zip(column, values, strict=True))
    codes = dict(pairs)
    if (values % 1).any() or not len(pairs) == len(codes) == len(set(values)):
        return None

    def translate(new: pd.Series) -> Array:
        if unseen := [label for label in new.unique() if label not in codes]:
            raise ValueError(
                f"Column {column.name!r} has {examples(unseen)}, which the fit never "
                f"saw. It knows {examples(column.unique().tolist(), 12)}."
            )
        return np.array([codes[label] for label in new])

    return translate


def _rescaling(column: pd.Series, values: Array) -> Callable[[pd.Series], Array] | None:
    x = numbers(column)
    low, high, slope = x.argmin(), x.argmax(), 1.0
    if len(np.unique(x)) > 2:  # a line through two points would fit any transformation
        slope = (values[high] - values[low]) / (x[high] - x[low])
    shift = values[low] - slope * x[low] if len(np.unique(x)) > 2 else 0.0

    def translate(new: pd.Series) -> Array:
        new = pd.to_datetime(new, format="ISO8601") if column.dtype.kind == "M" else new
        if is_label(new) or new.isna().any():
            raise ValueError(f"Column {column.name!r} needs a number in every new row.")
        return slope * numbers(new) + shift

    fits = np.allclose(translate(column), values, rtol=0, atol=1e-6 * np.ptp(values))
    return translate if slope and fits else None


def _in_order(column: pd.Series, order: Sequence[Any]) -> pd.Series:
    if unlisted := [value for value in column.dropna().unique() if value not in order]:
        raise ValueError(
            f"Look at LEVELS. {column.name!r} also holds {examples(unlisted, 12)}."
        )
    return column.astype(object).astype(pd.CategoricalDtype(list(order), ordered=True))


def _refuse_misread(column: pd.Series) -> None:
    """Apply the regressions' rules for numbers stored as text, and for labels."""
    if column.isna().all():
        raise ValueError(f"Column {column.name!r} has nothing but gaps.")
    try:
        read_column(column.dropna())
    except ValueError as error:
        fault = str(error).partition(" If they are labels")[0]
        advice = "If they are labels, list them in LEVELS."
        raise ValueError(f"{fault} {advice}") from None
