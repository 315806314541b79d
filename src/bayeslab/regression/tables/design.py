"""Have formulaic build a design matrix, once that is known to fit in memory."""

import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from formulaic import ModelSpec
from formulaic.parser.types import Factor

from bayeslab.core.types import Array
from bayeslab.regression.tables.columns import (
    LARGEST_WHOLE_NUMBER,
    TIMES,
    Column,
    refuse_unseen,
)
from bayeslab.regression.tables.formula import Parsed, evaluate, explained
from bayeslab.regression.tables.misreadings import refuse_logical_sums

MAX_TERMS = 2000
MAX_CELLS = 10**8
"""The most numbers in a design matrix, or in any array of rows by draws: 800 MB."""


class Design(NamedTuple):
    """A design matrix, and what is needed to make more rows of it."""

    X: Array
    names: list[str]
    positions: list[list[int]]
    """The columns of X that each term of the formula makes."""
    parsed: Parsed
    spec: ModelSpec
    """Holds what transforms such as scale() learned from the fitted rows."""

    def blocks(self) -> list[tuple[list[int], set[str]]]:
        """Give each term's positions in X, and the table's columns that it reads.

        Each degree of a poly() counts as a term, as it would if written out.
        """
        blocks = []
        for term, positions in zip(self.parsed.terms, self.positions, strict=True):
            by_degree: dict[tuple[int, ...], list[int]] = {}
            for position in positions:
                found = re.findall(r"\bpoly\(.*?\)\[(\d+)\]", self.names[position])
                by_degree.setdefault(tuple(map(int, found)), []).append(position)
            variables = set(self.parsed.columns_of([term]))
            blocks += [(by_degree[degree], variables) for degree in sorted(by_degree)]
        return blocks


def as_frame(
    columns: Sequence[Column], values: Array, labels: set[str]
) -> pd.DataFrame:
    """Turn encoded (column, row) values into the table that the formula sees."""
    decoded: dict[str, Any] = {}
    for (name, kind, levels), numbers in zip(columns, values, strict=True):
        if kind == "text":  # a Categorical would keep its levels through map or replace
            decoded[name] = np.array(levels, object)[numbers.astype(int)]
        elif levels:
            codes, ordered = numbers.astype(int), kind == "ordered"
            decoded[name] = pd.Categorical.from_codes(codes, levels, ordered)
        elif kind == "boolean":
            decoded[name] = numbers.astype(bool)
        elif name in labels and _are_whole(numbers):
            decoded[name] = numbers.astype(np.int64)  # level 2, not level 2.0
        else:
            decoded[name] = numbers  # floats, whose powers cannot wrap round
    frame = pd.DataFrame(decoded, index=pd.RangeIndex(values.shape[1]), copy=False)
    frame.attrs["times"] = [column.name for column in columns if column.kind in TIMES]
    return frame


def build(parsed: Parsed, columns: Sequence[Column], values: Array) -> Design:
    """Make the design matrix of the rows to be fitted, from their encoded values."""
    spec = ModelSpec(formula=parsed.terms, output="numpy", na_action="ignore")
    if _is_plain(parsed):
        return _build_plain(parsed, columns, values, spec)
    frame = as_frame(columns, values, parsed.labels)
    refuse_logical_sums(parsed, frame)
    widths = {f.expr: _width(f, frame) for f in _factors(parsed)}
    _refuse_oversized(parsed, widths, len(frame))
    X, spec = _materialise(spec, frame)
    if not X.shape[1]:
        raise ValueError(
            'The formula has no terms. For an intercept alone, write "y ~ 1".'
        )
    positions = [spec.term_indices[term] for term in parsed.terms]
    return Design(X, _as_text(spec.column_names), positions, parsed, spec)


def extend(design: Design, frame: pd.DataFrame) -> Array:
    """Make the matrix of new rows, which follow the fitted ones in `frame`.

    Computing them together exposes a term such as I(x - x.mean()), which would mean
    something else for new rows: the fitted rows then come out changed.
    """
    fitted = len(design.X)
    refuse_too_many_cells(len(frame) - fitted, design.X.shape[1], "Predict in batches.")
    for factor in _factors(design.parsed):
        if factor.eval_method is Factor.EvalMethod.PYTHON:
            labels = _labels(evaluate(factor, frame))
            if labels is not None:
                new, old = labels[fitted:].unique(), labels[:fitted].unique()
                refuse_unseen(factor.expr, new, old)
    X, _ = _materialise(design.spec, frame, skip=fitted)
    for name, before, after in zip(design.names, design.X.T, X[:fitted].T, strict=True):
        if np.abs(after - before).max() > 1e-9 * np.abs(before).max():
            raise ValueError(
                f"The term {name} depends on the other rows of the table, so it has no "
                "meaning for new rows. Fit again with center(), scale() or poly(), "
                "which remember the fitted rows, or compute the column beforehand."
            )
    return X[fitted:]


def refuse_too_many_cells(rows: int, columns: int, remedy: str) -> None:
    """Raise a ValueError if an array of this shape is past the limit."""
    if rows * columns > MAX_CELLS:
        raise ValueError(
            f"{rows:,} rows of {columns:,} numbers need {rows * columns * 8e-9:,.1f} "
            f"GB of memory, past the limit of {MAX_CELLS * 8e-9:.1f} GB. {remedy}"
        )


def _as_text(names: Sequence[str]) -> list[str]:
    """Escape dollar signs where a plot or a notebook would read them as mathematics."""
    return [name.replace("$", r"\$") if name.count("$") > 1 else name for name in names]


def _is_plain(parsed: Parsed) -> bool:
    """Whether the formula is an intercept plus columns as they stand."""
    terms = [term.factors for term in parsed.terms]
    return [factor.expr for first in terms[:1] for factor in first] == ["1"] and all(
        len(factors) == 1 and factors[0].eval_method is Factor.EvalMethod.LOOKUP
        for factors in terms[1:]
    )


def _build_plain(
    parsed: Parsed, columns: Sequence[Column], values: Array, spec: ModelSpec
) -> Design:
    """Make what formulaic would, several times sooner and with one copy."""
    levels = {column.name: column.levels for column in columns}
    widths = {name: len(found) or 1 for name, found in levels.items()}
    _refuse_oversized(parsed, widths, values.shape[1])
    encoded = dict(zip(levels, values, strict=True))
    names, positions, parts = ["Intercept"], [[0]], [np.ones(values.shape[1])]
    for name in parsed.columns_of(parsed.terms):
        start = len(names)
        if levels[name]:
            names += [f"{name}[T.{level}]" for level in levels[name][1:]]
            parts.append(encoded[name] == np.arange(1, widths[name])[:, None])
        else:
            names.append(name)
            parts.append(encoded[name])
        positions.append(list(range(start, len(names))))
    return Design(np.vstack(parts).T, _as_text(names), positions, parsed, spec)


def _refuse_oversized(parsed: Parsed, widths: dict[str, int], rows: int) -> None:
    """Count the matrix's columns from its factors' widths, before any is expanded."""
    sizes = {
        str(term): math.prod(widths.get(factor.expr, 1) for factor in term.factors)
        for term in parsed.terms
    }
    total, widest = sum(sizes.values()), max(sizes, key=sizes.__getitem__, default="")
    remedy = "Use fewer terms or a sample of the rows."
    if sizes.get(widest, 1) > 1:
        remedy = (
            f"The term {widest} has {sizes[widest]:,} levels or columns. Leave it out "
            "if it is an identifier, or merge its rare categories."
        )
    if total > MAX_TERMS:
        raise ValueError(
            f"The formula makes up to {total:,} coefficients, past the limit of "
            f"{MAX_TERMS:,}: memory grows with their square. {remedy}"
        )
    refuse_too_many_cells(rows, total, remedy)


def _materialise(
    spec: ModelSpec, frame: pd.DataFrame, skip: int = 0
) -> tuple[Array, ModelSpec]:
    with explained(
        "The formula's terms cannot be computed", "Correct the formula or the rows."
    ):
        matrix = spec.get_model_matrix(frame)
        X = np.asarray(matrix, dtype=float)
    finite = np.isfinite(X[skip:])
    if not finite.all():
        worst = finite.all(axis=0).argmin()
        raise ValueError(
            f"The term {matrix.model_spec.column_names[worst]} is not a finite number "
            f"in {np.count_nonzero(~finite[:, worst]):,} of {len(finite):,} rows. Look "
            "for the log of zero or less, a division by zero or a constant column."
        )
    return X, matrix.model_spec


def _factors(parsed: Parsed) -> list[Factor]:
    factors = dict.fromkeys(f for term in parsed.terms for f in term.factors)
    return [f for f in factors if f.eval_method is not Factor.EvalMethod.LITERAL]


def _labels(value: Any) -> pd.Series | None:
    """Return a factor's value as a Series if it is categorical."""
    metadata = getattr(value, "__formulaic_metadata__", None)
    if metadata and metadata.kind is Factor.Kind.CATEGORICAL:
        return pd.Series(value.__wrapped__)
    return value if isinstance(value, pd.Series) and value.dtype.kind == "O" else None


def _width(factor: Factor, frame: pd.DataFrame) -> int:
    """Count the columns that a factor could make."""
    value = evaluate(factor, frame)
    if (labels := _labels(value)) is not None:
        if gaps := labels.isna().sum():  # these would join the reference level
            raise ValueError(
                f"The term {factor.expr} has no value in {gaps:,} of {len(labels):,} "
                "rows. Give each of them a category, or leave them out."
            )
        found = labels.drop_duplicates()
        # C() wraps its value, and a column as it stands has the type it was given.
        is_meant = hasattr(value, "__wrapped__") or factor.expr in frame
        if not is_meant and found.astype(object).infer_objects().dtype.kind in "iuf":
            raise ValueError(
                f"The term {factor.expr} gives numbers that would be taken for "
                f"categories. For a score write I({factor.expr}.astype(float)), and "
                "for labels C(...)."
            )
        if len(getattr(labels.dtype, "categories", ())) > len(found):
            raise ValueError(
                f"The term {factor.expr} leaves a category with no rows. Write "
                f"I({factor.expr}.cat.remove_unused_categories())."
            )
        return len(found)
    return len(value) if isinstance(value, dict) else math.prod(np.shape(value)[1:])


def _are_whole(numbers: Array) -> bool:
    return bool(((numbers % 1 == 0) & (abs(numbers) <= LARGEST_WHOLE_NUMBER)).all())
