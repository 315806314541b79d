"""Find a model's columns in a table, and check its outcome, trials and exposure."""

import difflib
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from bayeslab.core.types import Array
from bayeslab.regression.tables.columns import (
    LARGEST_WHOLE_NUMBER,
    categories_of,
    examples,
    plain,
    quoted,
    read_numbers,
    refuse_rows,
    simplified,
    tidy,
)

MAX_CELLS = 10**8
"""The most numbers in one array, such as that of rows by draws: 800 MB."""
FEWEST_UNLABELLED_ADDENDS = 10
"""Fewer counts than this can add up to the last one by chance."""
_TOTAL = re.compile(r"(grand)?totals?:?")
_PERHAPS_TOTAL = re.compile(r".*total.*|sum|all|overall")
_EVENT_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}


def _from_polars(table: Any) -> dict[str, Any]:
    """Convert each column, since the table's own `to_pandas` would need pyarrow."""
    return {
        column.name: pd.Categorical(
            [*column], list(column.dtype.categories), ordered=True
        )
        if column.dtype.base_type().__name__ == "Enum"
        else column.to_numpy()
        for column in table.get_columns()
    }


def as_table(data: Any, wanted: Sequence[str]) -> pd.DataFrame:
    """Accept a table, a column or a row, and spell its headings as `wanted` does."""
    spelling = {tidy(name): name for name in wanted}
    if type(data).__module__.startswith("polars"):
        data = _from_polars(data if hasattr(data, "columns") else data.to_frame())
    if isinstance(data, pd.Series):
        is_row = set(wanted) <= set(data.index)
        is_column = tidy(str(data.name)) in spelling and not is_row
        label = None if data.name is None else [data.name]
        data = data.to_frame() if is_column else pd.DataFrame([dict(data)], label)
    elif isinstance(data, Mapping):
        one_row = not any(map(pd.api.types.is_list_like, data.values()))
        data = pd.DataFrame([dict(data)] if one_row else dict(data))
    if not isinstance(data, pd.DataFrame):
        raise ValueError(
            f"data must be a pandas DataFrame or a dict of columns, not a "
            f"{type(data).__name__}. Make one with pd.read_csv or pd.DataFrame."
        )
    # A formula knows names only as text, so the column 2020 becomes `2020`.
    found = [str(name) for name in data.columns]
    names = [spelling.get(tidy(name), tidy(name)) for name in found]
    if len(set(names)) < len(names):  # headings that would clash stay as they are
        pairs = zip(names, found, strict=True)
        names = [new if names.count(new) == 1 else old for new, old in pairs]
    return data if names == data.columns.tolist() else data.set_axis(names, axis=1)


def require_column(name: str, found: Sequence[str], in_formula: bool = True) -> None:
    """Raise a ValueError, with the nearest name, unless this one is among `found`."""
    if name in found:
        return
    by_spelling = {simplified(column): column for column in found}
    nearest = difflib.get_close_matches(simplified(name), by_spelling, n=1)
    nearest += [known for known in by_spelling if known.startswith(simplified(name))]
    advice = "A formula sees the table's columns, not its index or your variables. "
    if not in_formula:
        guess = by_spelling[nearest[0]] if nearest else name.strip("`")
        advice = f"Did you mean {guess!r}? " * (guess in found)
        advice += "Outside a formula, a name takes no backticks. " * ("`" in name)
    elif ".dt." in name:
        advice = "A formula sees a date as a number of days: compute this beforehand. "
    elif nearest:
        guess = quoted(by_spelling[nearest[0]])
        advice = f"Did you mean {guess}{', in backticks' * ('`' in guess)}? "
    raise ValueError(
        f"The table has no column {name!r}. {advice}The columns found are "
        f"{examples(found, 40) or 'none'}. If those are not your headings, read the "
        "file again with skiprows= to pass a title above them, or with the right sep=."
    )


def rows_with_data(table: pd.DataFrame, names: Sequence[str]) -> Array:
    """Check that each name is one column, and mark the rows that are not empty."""
    found = table.columns.tolist()
    for name in names:
        require_column(name, found)
        if found.count(name) > 1:
            raise ValueError(
                f"Several columns are called {name!r}. Rename all but one."
            )
    # Each column can only shorten the list of suspects, and one usually empties it.
    empty = np.arange(len(table))
    first = [found.index(name) for name in names[:1]]
    for position in [*first, *range(len(found))]:
        values = table.iloc[:, position]
        empty = empty[
            _is_empty(values if len(empty) == len(table) else values.iloc[empty])
        ]
        if not len(empty):
            break
    if len(empty) == len(table):
        raise ValueError(
            "The table has no rows with data. Look at how it was read and filtered."
        )
    return np.bincount(empty, minlength=len(table)) == 0


def refuse_totals(table: pd.DataFrame, outcome: str, labels: set[str]) -> None:
    """Refuse the row with the largest outcome, if it is a total of other rows."""
    if not pd.api.types.is_numeric_dtype(values := table[outcome].infer_objects()):
        return
    counts = values.to_numpy(float, na_value=0)
    top = int(counts.argmax())
    if np.count_nonzero(counts == counts[top]) > 1:
        return

    def are_sums(rows: Any) -> bool:
        return bool(2 * counts[rows].sum() == counts.sum())

    def says_total(cells: pd.Index) -> bool:
        if not _PERHAPS_TOTAL.fullmatch(label := simplified(cells[top])):
            return False
        rows = cells.isin([cells[top]])  # several, if each group has its subtotal
        return are_sums(rows) or (rows.sum() == 1 and bool(_TOTAL.fullmatch(label)))

    is_long = np.count_nonzero(counts) > FEWEST_UNLABELLED_ADDENDS
    columns = [table.index.get_level_values(n) for n in range(table.index.nlevels)]
    columns += [pd.Index(v) for name, v in table.items() if name not in labels]
    if (is_long and top == len(table) - 1 and are_sums(top)) or any(
        map(says_total, columns)
    ):
        raise ValueError(
            f"Column {outcome!r}: the row with index {examples(table.index[[top]])} "
            "looks like a row of totals. Drop it and any like it, as skipfooter=1 does "
            "for a file's last line. If it is an observation, rename it or move it up."
        )


def refuse_too_many_cells(rows: int, columns: int, remedy: str) -> None:
    """Raise a ValueError if an array of this shape is past the limit."""
    if rows * columns > MAX_CELLS:
        raise ValueError(
            f"{rows:,} rows of {columns:,} numbers need {rows * columns * 8e-9:,.1f} "
            f"GB of memory, past the limit of {MAX_CELLS * 8e-9:.1f} GB. {remedy}"
        )


def read_events(values: pd.Series) -> Array:
    """Return a two-valued outcome as 0 and 1, never guessing which is the event."""
    codes, levels = categories_of(plain(values))
    events = [
        _EVENT_WORDS.get(simplified(level)) if isinstance(level, str) else level
        for level in levels
    ]
    if all(event in (0, 1) for event in events):
        return np.array(events, dtype=float)[codes]
    name = str(values.name)
    if {simplified(level) for level in levels} <= {"0", "1", "0.0", "1.0"}:
        read_numbers(values)  # explains numbers stored as text
    choice = f'write the formula as "I({quoted(name)} == {levels[-1]!r}) ~ ..."'
    if len({simplified(level) for level in levels}) <= 2:
        raise ValueError(
            f"The outcome {name!r} is coded {examples(levels)}, which does not say "
            f"which is the event. If it is {levels[-1]!r}, {choice}. If these are "
            "counts of successes, name the column of trials with trials=."
        )
    odd = [v for v, event in zip(levels, events, strict=True) if event not in (0, 1)]
    raise ValueError(
        f"The outcome {name!r} must be 0/1, yes/no or true/false, but also holds "
        f"{examples(odd)}. Correct those values or, to make one value the event, "
        f"{choice}. For successes out of several trials give trials=, and for other "
        "counts use fit_negative_binomial."
    )


def read_counts(values: pd.Series) -> Array:
    """Return a column of whole numbers from 0 up."""
    counts = read_numbers(values)
    remedy = "Correct them, or leave the rows out if that is a code for missing."
    refuse_rows(values, counts < 0, "a negative count", remedy)
    remedy = "Give whole counts, not rates or shares, with exposure= or trials=."
    refuse_rows(values, counts != np.floor(counts), "a fractional count", remedy)
    remedy = "Check that it is the column you meant."
    refuse_rows(values, counts > LARGEST_WHOLE_NUMBER, "a count above 2**53", remedy)
    return counts


def read_trials(values: pd.Series) -> Array:
    """Return a column of whole numbers from 1 up."""
    trials = read_counts(values)
    remedy = "Such rows say nothing about the outcome: leave them out."
    refuse_rows(values, trials == 0, "zero trials", remedy)
    return trials


def read_successes(values: pd.Series, trials: Array, trials_name: str) -> Array:
    """Return a column of counts, none above its number of trials."""
    first = values.iloc[0]
    if isinstance(first, str) and simplified(first) in _EVENT_WORDS:
        remedy = (
            f"If {trials_name!r} counts cases that all had that outcome, make the "
            "outcome that count where it is yes and 0 where it is no. If each row is "
            "one case, leave out trials=."
        )
        fault = "one yes or no for several trials"
        refuse_rows(values, trials > 1, fault, remedy)
        return read_events(values)
    successes = read_counts(values)
    remedy = f"Check that {trials_name!r} counts successes and failures together."
    refuse_rows(values, successes > trials, "more successes than trials", remedy)
    return successes


def read_exposure(values: pd.Series) -> Array:
    """Return a column of positive numbers."""
    if values.dtype.kind == "m":
        raise ValueError(
            f"Column {values.name!r} holds durations, which leaves the unit of the "
            "rate unsaid. Divide it by that unit, such as pd.Timedelta(days=1)."
        )
    exposure = read_numbers(values)
    remedy = "Give the exposure itself, not its log, and leave out rows with none."
    refuse_rows(values, exposure <= 0, "an exposure that is not positive", remedy)
    return exposure


def _is_empty(values: pd.Series) -> Array:
    if values.dtype.kind != "O" or values.empty:
        return np.asarray(pd.isna(values.array))
    cells = values.to_numpy(object)
    return pd.isna(cells) | [isinstance(c, str) and not c.strip() for c in cells]
