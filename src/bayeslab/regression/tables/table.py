"""Find a model's columns in a table, and check its outcome, trials and exposure."""

import difflib
import re
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from bayeslab.core.types import Array
from bayeslab.regression.tables.columns import (
    LARGEST_WHOLE_NUMBER,
    categories_of,
    examples,
    is_blank,
    plain,
    quoted,
    read_numbers,
    refuse_rows,
    simplified,
)

_EVENT_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}


def as_table(data: Any) -> pd.DataFrame:
    """Accept a DataFrame, a dict of columns, or one row as a dict or Series."""
    if isinstance(data, Mapping | pd.Series):
        data = dict(data)
        one_row = all(np.ndim(value) == 0 for value in data.values())
        data = pd.DataFrame([data] if one_row else data)
    if not isinstance(data, pd.DataFrame):
        raise ValueError(
            f"data must be a pandas DataFrame or a dict of columns, not a "
            f"{type(data).__name__}. Make one with pd.read_csv or pd.DataFrame."
        )
    if all(isinstance(name, str) for name in data.columns):
        return data
    # A formula knows names only as text, so the column 2020 becomes `2020`.
    return data.set_axis([str(name) for name in data.columns], axis=1)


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


def select(table: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """Check that each name is one column, and leave out rows that are wholly empty."""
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
    return table.iloc[np.delete(np.arange(len(table)), empty)] if len(empty) else table


def refuse_totals(table: pd.DataFrame, names: Sequence[str]) -> None:
    """Refuse a last row that adds up the others. `names` begins with the outcome."""
    if not (names and _addends(table[names[0]])):
        return
    addends = {name: count for name in names if (count := _addends(table[name]))}
    cells = [table.index[-1], *table.iloc[-1]]
    is_labelled = any(re.search(r"(?i)\b(totals?|sum|all)\b", str(c)) for c in cells)
    # Each addend makes a coincidence about e times rarer. One column needs more of
    # them, since a sorted or growing one often ends near the sum of the rest.
    if is_labelled or sum(addends.values()) >= (6 if len(addends) > 1 else 12):
        raise ValueError(
            f"Column {' and '.join(map(repr, addends))}: the last row is the sum of "
            "the others, so it looks like a row of totals. Leave it out with "
            "data.iloc[:-1], or read the file with skipfooter=1. If it is an "
            "observation, move it up the table."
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


def _addends(values: pd.Series) -> int:
    """Count the cells other than 0 that add up to the last, if two or more do."""
    if not isinstance(values.iloc[-1], Real):
        return 0
    numbers = pd.to_numeric(plain(values), errors="coerce").to_numpy(float)
    with np.errstate(all="ignore"):
        adds_up = abs(numbers[:-1].sum() - numbers[-1]) < 1e-9 * abs(numbers[-1])
    count = int(np.count_nonzero(numbers[:-1]))
    return count if adds_up and count > 1 else 0


def _is_empty(values: pd.Series) -> Array:
    if values.dtype.kind != "O":
        return np.asarray(pd.isna(values.array))
    cells = values.to_numpy(object)
    return pd.isna(cells) | np.fromiter(map(is_blank, cells), bool, len(cells))
