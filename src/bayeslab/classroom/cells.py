"""The steps of `read_table`: from a file to cells, and from cells to typed columns."""

import csv
import re
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayeslab.regression.tables.columns import examples, tidy
from bayeslab.regression.tables.table import require_column

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?)?")
_STRAIGHT = str.maketrans("‘’“”‐‑–", "''\"\"---")
_HALF_WIDTH = str.maketrans("０１２３４５６７８９．，－＋−", "0123456789.,-+-")
_TITLE = "If there are lines above the headings, give read_table skiprows="
_SHAPE = (
    f"{_TITLE}, such as skiprows=1. Otherwise name the separator, such as sep=';', or "
    "sep=',' for a single column."
)


def read_grid(
    file: Any, sheet: Any, skiprows: Any, skipfooter: int, sep: Any, encoding: str
) -> pd.DataFrame:
    """Return every cell, headings included, with "" for an empty one."""
    path = Path(file).expanduser()
    if not path.is_file():
        raise ValueError(
            f"There is no file {str(path)!r} as seen from {Path.cwd()}. Put it in that "
            "folder, or give its full path."
        )
    if path.suffix.lower() in (".xls", ".xlsb", ".ods", ".numbers"):
        raise ValueError(f"{path.name} cannot be read. Save it as .xlsx or as CSV.")
    plainly: dict[str, Any] = {"header": None, "dtype": object, "na_filter": False}
    plainly |= {"skiprows": skiprows, "skipfooter": skipfooter}
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return _read_sheet(path, sheet, plainly)
    try:
        grid = pd.read_csv(path, sep=sep, engine="python", encoding=encoding, **plainly)
    except UnicodeError:
        raise ValueError(
            f"{path.name} is not {encoding} text. Save it as .xlsx, or give read_table "
            "its encoding=: 'cp1252' for CSV from Windows in Western Europe or the "
            "Americas, or 'utf-16' for Excel's Unicode text."
        ) from None
    except (csv.Error, pd.errors.ParserError, pd.errors.EmptyDataError) as error:
        raise ValueError(
            f"{path.name} does not split into columns: {str(error).rstrip('.')}. "
            f"{_SHAPE} If one line is at fault, put its text in quotation marks."
        ) from None
    # A line that is too short is padded with None, where an empty cell gives "".
    if len(grid) > 1 and grid.iloc[1:, -1].isna().all():
        raise ValueError(
            f"The first line of {path.name} splits into {grid.iloc[0].tolist()}, but "
            f"no line below has as many cells. {_SHAPE}"
        )
    return grid.fillna("")


def under_headings(grid: pd.DataFrame) -> pd.DataFrame:
    """Take the first row as the headings, and leave out empty rows and columns."""
    grid = grid.map(lambda cell: as_seen(cell) if isinstance(cell, str) else cell)
    filled = (grid != "").to_numpy(bool)
    lines, used = np.flatnonzero(filled.any(axis=1)), filled.any(axis=0)
    if len(lines) < 2:
        raise ValueError(
            "The file has no rows of data. Look at the sheet_name= and skiprows= that "
            "read_table was given."
        )
    headings = [str(cell) for cell in grid.iloc[lines[0], used]]
    # The first heading is blank when R or pandas has written its row numbers.
    if 2 * headings[1:].count("") >= len(headings):
        fullest = filled.sum(axis=1).argmax()
        raise ValueError(
            f"The first line, {examples(headings)}, does not name the columns. "
            f"{_TITLE}: {fullest} more may do. Otherwise give every column a heading."
        )
    headings = [name or f"Unnamed: {place}" for place, name in enumerate(headings)]
    if repeated := sorted({name for name in headings if headings.count(name) > 1}):
        raise ValueError(
            f"Several columns are called {examples(repeated)}. Rename all but one in "
            f"the file. {_TITLE}."
        )
    table = grid.iloc[lines[1:], used].astype(object)
    return table.set_axis(headings, axis=1).reset_index(drop=True)


def typed(
    cells: pd.Series, gaps: Sequence[Any], decimal: str, thousands: str
) -> pd.Series:
    """Make numbers, booleans or dates of a column if every cell is one, else text."""
    if decimal == thousands:
        raise ValueError(
            f"read_table has {decimal!r} for both decimal= and thousands=."
        )
    codes, found = pd.factorize(cells, use_na_sentinel=False)
    parse = _parser(decimal, thousands)
    missing = {"", *map(parse, gaps)}
    values = pd.Series(map(parse, found), dtype=object)
    values = values.mask(values.isin(missing), np.nan)
    kind = pd.api.types.infer_dtype(values, skipna=True)
    if kind.startswith("mixed") and kind != "mixed-integer-float":
        values = pd.Series(map(str, found), dtype=object).where(values.notna())
    if pd.api.types.infer_dtype(values, skipna=True) == "string":
        # Labels that differ only in their style of quote or dash take one spelling.
        values = values.groupby(values.str.translate(_STRAIGHT)).transform("first")
    return pd.Series(values.infer_objects().array.take(codes), cells.index)


def as_dates(values: pd.Series, date_format: str) -> pd.Series:
    """Read dates in one format, never guessing whether the day or month is first."""
    if values.dtype.kind == "M":
        return values
    text = values.convert_dtypes().astype("string")  # 20200105 was read as a number
    dates = pd.to_datetime(text, format=date_format, errors="coerce")
    if len(unread := text[dates.isna() & text.notna()]):
        raise ValueError(
            f"Column {values.name!r} holds {examples(unread)}, which do not fit the "
            f"format {date_format!r}. Give read_table the right date_format=, such as "
            "'%d/%m/%Y' or '%m/%d/%Y'."
        )
    return dates


def columns_named(table: pd.DataFrame, names: Any, setting: str) -> list[str]:
    """Return a setting's names as the table spells them, or say which is wrong."""
    seen = [as_seen(str(name)) for name in listed(names)]
    for name in seen:
        try:
            require_column(name, list(table), in_formula=False)
        except ValueError as error:
            raise ValueError(f"Look at {setting}. {error}") from None
    return seen


def as_seen(text: str) -> str:
    """Give one spelling to text that looks the same, whatever its kind of space."""
    return " ".join(tidy(text).split())


def listed(values: Any) -> list[Any]:
    """Let one name or number stand for a list of one."""
    return [values] if np.isscalar(values) else list(values)


def _read_sheet(path: Path, sheet: Any, plainly: dict[str, Any]) -> pd.DataFrame:
    try:
        with pd.ExcelFile(path, engine="openpyxl") as book:
            if sheet not in [*book.sheet_names, *range(len(book.sheet_names))]:
                raise ValueError(
                    f"{path.name} has no sheet {sheet!r}. Give read_table a "
                    f"sheet_name= from {book.sheet_names}."
                )
            # An error such as #DIV/0! arrives as NaN, and counts as a gap.
            grid = pd.read_excel(book, sheet, **plainly).fillna("")
            if sheet == 0 and grid.shape[1] < 2 and len(book.sheet_names) > 1:
                raise ValueError(
                    f"The first sheet of {path.name} may be only a cover. Give "
                    f"read_table a sheet_name= from {book.sheet_names}."
                )
            return grid
    except zipfile.BadZipFile:
        raise ValueError(
            f"{path.name} is not a workbook, or has a password. Save it again as .xlsx."
        ) from None


def _parser(decimal: str, thousands: str) -> Any:
    # Groups have exactly three digits, so that the date 01.02.2020 is no number.
    mark = " " if thousands.isspace() else thousands
    whole = rf"(\d+|\d{{1,3}}({re.escape(mark)}\d{{3}})+)"
    point = re.escape(decimal)
    number = re.compile(rf"[-+]?({whole}({point}\d*)?|{point}\d+)([eE][-+]?\d+)?")

    def parse(cell: Any) -> Any:
        if not isinstance(cell, str):
            return cell
        if number.fullmatch(plain := cell.translate(_HALF_WIDTH)):
            plain = plain.replace(mark, "").replace(decimal, ".")
            return int(plain) if plain.lstrip("+-").isdigit() else float(plain)
        if _ISO_DATE.fullmatch(cell):
            with suppress(ValueError):  # a 30th of February stays text
                return datetime.fromisoformat(cell)
        return {"true": True, "false": False}.get(cell.lower(), cell)

    return parse
