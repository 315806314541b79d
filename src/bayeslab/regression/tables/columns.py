"""Turn one column of a real table into numbers, or say why that would be a guess."""

import re
import unicodedata
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from bayeslab.core.types import Array

LARGEST_WHOLE_NUMBER = 2**53
"""Beyond this a float cannot tell a whole number from the next."""
MOST_SPARSE_LEVELS = 20
"""Text with more values than this, and under two rows a value, names rows."""
TIMES = ("date", "duration")

# Currencies are listed, since any three letters would take in labels such as "LOT 12".
_MONEY = (
    r"([A-Z]{0,3}[$£¥฿\u20a0-\u20c0]|Rs\.?|kr\.?|AUD|BRL|CAD|CHF|CNY|CZK|DKK|EUR|GBP"
    r"|HKD|IDR|INR|JPY|KES|KRW|MXN|NGN|NOK|NZD|PLN|RUB|SEK|SGD|TRY|USD|ZAR)"
)
_NUMBER = re.compile(
    rf"[(<>~]?\s*[-+−]?\s*{_MONEY}?\s*[-+−]?[.,]?\d[\d\s.,'’]*([eE][-+]?\d+)?"
    rf"\s*([-%)]|{_MONEY})?"
)
# NA and None are left out: they are often North America, and no symptoms.
_GAP_CODE = re.compile(r"#[A-Z][A-Z/0_]+[!?]|#?N/A|n/a|NULL|null|NaN|nan|<NA>|[.?]")
_DATE = re.compile(
    r"(\d{1,4}[-/. ](\d{1,2}|[A-Za-z]{3,9})[-/. ]\d{2,4}|[A-Za-z]{3,9} \d{1,2}, \d{4})"
    r"([T ]\d.*)?"
)
_KINDS = {
    "integer": "number",
    "floating": "number",
    "mixed-integer-float": "number",
    "decimal": "number",
    "boolean": "boolean",
    "date": "date",
    "datetime": "date",
    "datetime64": "date",
    "timedelta": "duration",
    "timedelta64": "duration",
}


class Column(NamedTuple):
    """How a column is held as floats: categories by position, times in days."""

    name: str
    kind: str
    """Number, boolean, date, duration or, with levels, text, category or ordered."""
    levels: list[Any]


def read_column(values: pd.Series, as_category: bool = False) -> tuple[Column, Array]:
    """Describe and encode a column. `as_category` says that the formula has C(...)."""
    name = str(values.name)
    kind = _KINDS.get(infer_dtype(values), "category")
    if kind == "number":
        numbers = _finite(values)
        if not (as_category and np.abs(numbers).max() > LARGEST_WHOLE_NUMBER):
            return Column(name, kind, []), numbers
    elif kind == "boolean":
        return Column(name, kind, []), _finite(values)
    elif kind != "category":
        return Column(name, kind, []), _days(values, kind)
    codes, levels = categories_of(values)
    if not (as_category or isinstance(values.dtype, pd.CategoricalDtype)):
        hint = f" If they are labels, write C({quoted(name)})."
        refuse_disguised(name, codes, levels, hint)
        if len(levels) > max(MOST_SPARSE_LEVELS, len(codes) / 2):
            raise ValueError(
                f"Column {name!r} has {len(levels):,} different values in "
                f"{len(codes):,} rows, such as {examples(levels)}, and each would get "
                f"a coefficient. Leave it out if it is an identifier.{hint}"
            )
    _refuse_near_duplicates(name, levels)
    _refuse_gap_codes(values, levels)
    kind = "text" if infer_dtype(values) == "string" else "category"
    is_ordered = getattr(values.dtype, "ordered", False)
    return Column(name, "ordered" if is_ordered else kind, levels), codes


def read_like(column: Column, values: pd.Series) -> Array:
    """Encode new rows as the fitted column was encoded."""
    if column.levels:
        codes, levels = categories_of(values)
        refuse_unseen(f"Column {column.name!r}", levels, column.levels)
        position = {level: i for i, level in enumerate(column.levels)}
        return np.array([position[level] for level in levels])[codes]
    found, numbers = read_column(plain(values))
    is_flag = column.kind == "boolean" and np.isin(numbers, (0, 1)).all()
    if found.kind == column.kind or (found.kind, column.kind) == ("boolean", "number"):
        return numbers
    if found.kind == "number" and is_flag:
        return numbers
    raise ValueError(
        f"Column {column.name!r} held a {column.kind} in the fit, and here holds a "
        f"{found.kind} such as {examples(values[:1])}. Give it the type it had then."
    )


def read_numbers(values: pd.Series) -> Array:
    """Return a column that can only be numbers, such as counts, as floats."""
    values = plain(values)
    if _KINDS.get(infer_dtype(values)) in ("number", "boolean"):
        return _finite(values)
    codes, levels = categories_of(values)
    if infer_dtype(values) not in _KINDS:
        refuse_disguised(str(values.name), codes, levels)
    raise ValueError(
        f"Column {values.name!r} must hold numbers, not {examples(levels)}. Convert "
        "it, or name another column."
    )


def categories_of(values: pd.Series) -> tuple[Array, list[Any]]:
    """Return each row's position among the levels in use, and those levels."""
    try:
        codes, found = pd.factorize(values, sort=True)
    except TypeError:  # values that cannot be sorted or hashed
        codes, found = pd.factorize(values.map(str, na_action="ignore"), sort=True)
    # Levels are saved as JSON, so anything else, such as an interval, becomes its text.
    levels = [v if isinstance(v, str | int | float) else str(v) for v in found.tolist()]
    _refuse_gaps(values, codes < 0)
    if blank := [i for i, level in enumerate(levels) if is_blank(level)]:
        remedy = "Fill those cells, or leave the rows out."
        refuse_rows(
            values, np.isin(codes, blank), "a missing value (blank text)", remedy
        )
    return codes, levels


def plain(values: pd.Series) -> pd.Series:
    """Undo a categorical type, for a column whose role is not that of a category."""
    is_categorical = isinstance(values.dtype, pd.CategoricalDtype)
    return values.astype(object) if is_categorical else values


def is_blank(value: Any) -> bool:
    return isinstance(value, str) and not value.strip()


def refuse_rows(values: pd.Series, bad: Array, fault: str, remedy: str) -> None:
    """Raise a ValueError about the rows marked `bad`, if there are any."""
    if count := np.count_nonzero(bad):
        raise ValueError(
            f"Column {values.name!r} has {fault} in {count:,} of {len(bad):,} rows "
            f"(the first has index {examples(values.index[bad][:1])}). {remedy}"
        )


def refuse_unseen(subject: str, levels: Any, known: Any) -> None:
    """Raise a ValueError if any of `levels` is not among those `known` to the fit."""
    seen = set(known)
    if unseen := [level for level in levels if level not in seen]:
        raise ValueError(
            f"{subject} has a category not seen in the fit: {examples(unseen)}. The "
            f"fit knows {examples(known, 12)}. Correct the spelling, leave those rows "
            "out, or fit again with rows of that category."
        )


def refuse_disguised(
    name: str, codes: Array, levels: list[Any], hint: str = ""
) -> None:
    """Refuse text that is mostly numbers or dates: each would become a category."""
    texts = [str(level).strip() for level in levels]

    def matching(pattern: re.Pattern[str], texts: list[str]) -> Array:
        return np.array([bool(pattern.fullmatch(text)) for text in texts])

    def mostly(matches: Array) -> bool:
        return bool(matches.mean() > 0.5 or matches[codes].mean() >= 0.5)

    if mostly(matching(_DATE, texts)):
        raise ValueError(
            f"Column {name!r} holds dates stored as text, such as {examples(levels)}. "
            "Convert it with pd.to_datetime, or read the file with "
            f"parse_dates=[{name!r}] and the date_format.{hint}"
        )
    if mostly(matching(_NUMBER, _without_unit(texts))):
        unreadable = pd.isna(pd.to_numeric(texts, errors="coerce"))
        culprits = [v for v, bad in zip(levels, unreadable, strict=True) if bad]
        raise ValueError(
            f"Column {name!r} holds numbers stored as text, such as "
            f"{examples(culprits or levels)}. Read the file with the decimal=, "
            "thousands= or na_values= that it needs, or remove units and signs such "
            f"as % and convert the column with pd.to_numeric.{hint}"
        )


def examples(values: Any, most: int = 3) -> str:
    """List the first few values as Python would write them."""
    first = list(values[: most + 1])
    shown = [repr(v.item() if isinstance(v, np.generic) else v) for v in first[:most]]
    return ", ".join(shown) + (" and more" if len(first) > most else "")


def quoted(name: str) -> str:
    """Write a column's name as a formula needs it."""
    return name if name.isidentifier() else f"`{name}`"


def simplified(text: Any) -> str:
    """Remove the differences that a reader overlooks: case, spaces, Unicode forms."""
    return "".join(unicodedata.normalize("NFKC", str(text)).casefold().split())


def _without_unit(texts: list[str]) -> list[str]:
    """Remove a unit, such as kg or years, if all that have one have the same."""
    parts = [re.fullmatch(r"(.*\d)(\D+)", text) for text in texts]
    if len({simplified(m[2]).rstrip(".").removesuffix("s") for m in parts if m}) > 1:
        return texts
    return [m[1] if m else text for m, text in zip(parts, texts, strict=True)]


def _finite(values: pd.Series) -> Array:
    if not (isinstance(values.dtype, np.dtype) and values.dtype.kind in "biuf"):
        _refuse_gaps(values, values.isna().to_numpy())  # pd.NA has no float
    numbers = values.to_numpy(float)
    if not np.isfinite(numbers).all():
        _refuse_gaps(values, np.isnan(numbers))
        remedy = "Correct those values, or leave the rows out."
        refuse_rows(values, np.isinf(numbers), "an infinite value", remedy)
    return numbers


def _days(values: pd.Series, kind: str) -> Array:
    _refuse_gaps(values, values.isna().to_numpy())
    if kind == "date":
        times = pd.to_datetime(values, utc=True).dt.tz_localize(None).to_numpy()
        return (times - np.datetime64("1970-01-01")) / np.timedelta64(1, "D")
    return pd.to_timedelta(values).to_numpy() / np.timedelta64(1, "D")


def _refuse_gaps(values: pd.Series, missing: Array) -> None:
    drop = f"data.dropna(subset=[{values.name!r}])"
    remedy = f"Fill the gaps, or leave those rows out with {drop}."
    if values.dtype.kind == "O":
        remedy += (
            " If a category is called NA or None, pandas may have read it as a gap: "
            "read the file with keep_default_na=False and na_values=['']."
        )
    refuse_rows(values, missing, "a missing value", remedy)


def _refuse_gap_codes(values: pd.Series, levels: list[Any]) -> None:
    if codes := [level for level in levels if _GAP_CODE.fullmatch(str(level).strip())]:
        fault = f"a spreadsheet error or a code for a gap, {examples(codes)},"
        remedy = (
            f"Add {codes} to na_values= when you read the file, and then fill the gaps "
            "or leave those rows out. If it is a real category, rename it."
        )
        refuse_rows(values, values.isin(codes).to_numpy(), fault, remedy)


def _refuse_near_duplicates(name: str, levels: list[Any]) -> None:
    first: dict[str, Any] = {}
    for level in levels:
        if (twin := first.setdefault(simplified(level), level)) is not level:
            raise ValueError(
                f"Column {name!r} has categories that differ only in case or spaces: "
                f"{twin!r} and {level!r}. If they are the same, spell them alike, as "
                f"data[{name!r}].str.strip().str.lower() does. If not, rename one."
            )
