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
MOST_DOSES = 8
"""Up to this many values such as 10mg are labels, if there is a word among them."""
TIMES = ("date", "duration")

_DIGITS = r"[-+−]?[.,]?\d[\d\s.,'’]*([eE][-+]?\d+)?"
_CURRENCY = r"[A-Z]{0,3}[$¢-¥฿\u20a0-\u20c0]"
_NUMBER = re.compile(
    rf"[(~]?\s*[-+−]?\s*({_CURRENCY})?\s*{_DIGITS}\s*([-%)]|{_CURRENCY})?"
    r"|[A-Za-z]{2,3}\.? \d+([.,]\d+)+"
)
_WITH_UNIT = re.compile(rf"{_DIGITS}\s*(?P<unit>[^\d\s])\D*")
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
    dtype: str = ""
    """The NumPy type that a number had in the table. Format 1 does not record it."""

    def decode(self, numbers: Array, as_labels: bool) -> pd.Series:
        """Give back the column as a formula sees it."""
        if self.kind == "text":  # a Categorical keeps its levels through map or replace
            return pd.Series(np.array(self.levels, object)[numbers.astype(int)])
        if self.levels:
            codes, ordered = numbers.astype(int), self.kind == "ordered"
            return pd.Series(pd.Categorical.from_codes(codes, self.levels, ordered))
        if self.kind == "boolean":
            return pd.Series(numbers.astype(bool))
        is_integer = (as_labels or "int" in self.dtype) and are_whole(numbers)
        return pd.Series(numbers.astype(np.int64 if is_integer else float))


def read_column(
    values: pd.Series, as_category: bool = False, is_factor: bool = True
) -> tuple[Column, Array]:
    """Describe and encode a column, which a formula may have in C(...) or bare."""
    name = str(values.name)
    kind = _KINDS.get(infer_dtype(values), "category")
    if kind in TIMES:
        return Column(name, kind, []), _days(values, kind)
    if kind != "category":
        numbers = _finite(values)
        dtype = np.array(values.iloc[:1].to_numpy()[0]).dtype.name
        if not (as_category and np.abs(numbers).max() > LARGEST_WHOLE_NUMBER):
            return Column(name, kind, [], dtype), _as_typed(numbers, dtype)
    codes, levels = categories_of(values)
    is_categorical = isinstance(values.dtype, pd.CategoricalDtype)
    if not as_category:
        hint = f" If they are labels, write C({quoted(name)})."
        if not is_categorical:
            refuse_disguised(name, codes, levels, hint)
            if is_factor and len(levels) > max(MOST_SPARSE_LEVELS, len(codes) / 2):
                raise ValueError(
                    f"Column {name!r} has {len(levels):,} different values in "
                    f"{len(codes):,} rows, such as {examples(levels)}, and each would "
                    f"get a coefficient. Leave it out if it is an identifier.{hint}"
                )
        _refuse_doubtful_labels(values, codes, levels, hint)
    if not is_categorical:
        kind = "text" if infer_dtype(values) == "string" else "category"
        return Column(name, kind, levels), codes
    scale = list(dict.fromkeys(map(as_label, values.cat.categories.tolist())))
    column = Column(name, "ordered" if values.cat.ordered else "category", scale)
    return column, read_like(column, values)


def read_like(column: Column, values: pd.Series) -> Array:
    """Encode new rows as the fitted column was encoded."""
    if column.levels:
        codes, levels = categories_of(values)
        position = {as_label(level): i for i, level in enumerate(column.levels)}
        refuse_unseen(f"Column {column.name!r}", levels, list(position))
        return np.array([position[level] for level in levels])[codes]
    found, numbers = read_column(plain(values))
    is_flag = {found.kind, column.kind} == {"boolean", "number"}
    if found.kind != column.kind and not (is_flag and np.isin(numbers, (0, 1)).all()):
        raise ValueError(
            f"Column {column.name!r} held a {column.kind} in the fit, and here holds a "
            f"{found.kind} such as {examples(values.iloc[:1])}. Convert it."
        )
    if found.dtype and not column.dtype:  # format 1 kept single precision's last digits
        return _finite(plain(values))
    return _as_typed(numbers, column.dtype)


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
    _refuse_gaps(values, codes < 0)
    labels = [as_label(value) for value in found.tolist()]
    levels = list(dict.fromkeys(labels))
    if labels != found.tolist():  # tidying may merge labels, or change their order
        levels = sorted(levels) if infer_dtype(values) == "string" else levels
        codes = pd.Index(levels, dtype=object).get_indexer(labels)[codes]
    if "" in levels:
        fault, remedy = "a missing value (blank text)", "Fill it, or drop the rows."
        refuse_rows(values, codes == levels.index(""), fault, remedy)
    return codes, levels


def plain(values: pd.Series) -> pd.Series:
    """Undo a categorical type, for a column whose role is not that of a category."""
    is_categorical = isinstance(values.dtype, pd.CategoricalDtype)
    return values.astype(object) if is_categorical else values


def tidy(text: str) -> str:
    """Remove what cannot be seen: outer spaces, and the way an accent is encoded."""
    return unicodedata.normalize("NFC", text).strip().strip("\ufeff\u200b").strip()


def are_whole(numbers: Array) -> bool:
    return bool(((numbers % 1 == 0) & (abs(numbers) <= LARGEST_WHOLE_NUMBER)).all())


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
    texts = [str(level) for level in levels]

    def mostly(pattern: re.Pattern[str]) -> bool:
        matches = np.array([bool(pattern.fullmatch(text)) for text in texts])
        return bool(matches.mean() > 0.5 or matches[codes].mean() >= 0.5)

    if mostly(_DATE):
        raise ValueError(
            f"Column {name!r} holds dates stored as text, such as {examples(levels)}. "
            "Convert it with pd.to_datetime, or read the file with "
            f"parse_dates=[{name!r}] and the date_format.{hint}"
        )
    units = [m["unit"].lower() for m in map(_WITH_UNIT.fullmatch, texts) if m]
    numbers = sum(bool(re.match(_DIGITS, text)) for text in texts)
    is_measured = len(set(units)) == 1 and numbers > min(len(texts) - 1, MOST_DOSES)
    if mostly(_NUMBER) or (is_measured and mostly(_WITH_UNIT)):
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


def as_label(value: Any) -> Any:
    """Levels are saved as JSON, so anything else, such as an interval, becomes text."""
    return value if isinstance(value, int | float) else tidy(str(value))


def _as_typed(numbers: Array, dtype: str) -> Array:
    """Read single precision's 0.20000000298 as the 0.2 that it stands for."""
    if dtype not in ("float16", "float32"):
        return numbers
    with np.errstate(all="ignore"):
        typed, place = numbers, np.floor(np.log10(np.abs(numbers)))
        for extra in (1, 0, -1):  # the fewest digits that give the number back
            scale = 10 ** np.maximum(np.finfo(dtype).precision + extra - place, 0)
            decimal = np.rint(numbers * scale) / scale
            typed = np.where(decimal.astype(dtype) == numbers, decimal, typed)
    return typed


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


def _refuse_doubtful_labels(
    values: pd.Series, codes: Array, levels: list[Any], hint: str
) -> None:
    first: dict[str, Any] = {}
    for position, level in enumerate(levels):
        if _GAP_CODE.fullmatch(str(level)):
            fault = f"a spreadsheet error or a code for a gap, {level!r},"
            remedy = "Add it to na_values= when you read the file, then fill the gaps."
            refuse_rows(values, codes == position, fault, remedy + hint)
        if (twin := first.setdefault(simplified(level), level)) is not level:
            raise ValueError(
                f"Column {values.name!r} has categories that differ only in case or "
                f"spaces: {twin!r} and {level!r}. Spell them alike.{hint}"
            )
