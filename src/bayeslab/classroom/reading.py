"""Read a user's own file, for the chapters that are templates."""

from collections.abc import Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pandas import DataFrame

GAP_CODES = ("NA", "N/A", "n/a", "NaN", "nan", "NULL", "null")
SPREADSHEET_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?")


def read_table(
    file: str | PathLike[str],
    *,
    drop_gaps_in: Sequence[str] = (),
    sheet_name: str | int = 0,
    skiprows: int | Sequence[int] = 0,
    skipfooter: int = 0,
    sep: str | None = None,
    encoding: str = "utf-8-sig",
    decimal: str = ".",
    thousands: str = "",
    na_values: Sequence[Any] = (),
    keep_default_na: bool = True,
    parse_dates: Sequence[str] = (),
    date_format: str = "ISO8601",
) -> "DataFrame":
    """Read a CSV or .xlsx file that has one line of headings, then one row a case.

    `file` is its path, and the result is a DataFrame. A row with data is left out only
    if it has a gap in a column of `drop_gaps_in`, and `attrs["rows_read"]` counts the
    rows before that. The other settings have pandas' names.

    `sheet_name` picks a workbook's sheet. `skiprows` drops that many lines at the top,
    or those whose positions it lists, and `skipfooter` that many at the bottom. `sep`
    is a CSV's separator, if it is misjudged, and `encoding` is its encoding.

    `decimal` and `thousands` are the marks within numbers. `na_values` lists more codes
    for a gap, and `keep_default_na=False` keeps the usual ones, such as NA, as text.
    The columns in `parse_dates` hold dates, written as `date_format` says.

    >>> import bayeslab as bl
    >>> from importlib import resources
    >>> file = resources.files("bayeslab") / "data" / "penguins.csv"
    >>> table = bl.read_table(file, drop_gaps_in=["sex"])
    >>> len(table), table.attrs["rows_read"]
    (333, 344)
    """
    from bayeslab.classroom import cells  # brings in pandas, which is slow to import

    grid = cells.read_grid(file, sheet_name, skiprows, skipfooter, sep, encoding)
    table = cells.under_headings(grid)
    gaps = [*GAP_CODES * keep_default_na, *SPREADSHEET_ERRORS, *cells.listed(na_values)]
    for name in table:
        table[name] = cells.typed(table[name], gaps, decimal, thousands or "")
    for name in cells.columns_named(table, parse_dates, "parse_dates"):
        table[name] = cells.as_dates(table[name], date_format)
    table.attrs["rows_read"] = len(table)
    return table.dropna(subset=cells.columns_named(table, drop_gaps_in, "drop_gaps_in"))
