"""Have formulaic build a design matrix, once that is known to fit in memory."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from formulaic import FactorValues, ModelSpec
from formulaic.materializers import PandasMaterializer
from formulaic.parser.types import Factor

from bayeslab.core.types import Array
from bayeslab.regression.tables.columns import Column, refuse_unseen
from bayeslab.regression.tables.evaluation import (
    Evaluator,
    kind_of,
    widened,
    without_unused_levels,
)
from bayeslab.regression.tables.formula import Parsed, explained, factors_of
from bayeslab.regression.tables.table import refuse_too_many_cells

MAX_FITTED_CELLS = 3 * 10**7
"""A fit holds about ten copies of its matrix, which then stay within 4 GB."""
WORK_COLUMNS = 2
"""What a fit keeps for each row besides, as columns of that matrix."""
MAX_TERMS = 2000


class Design(NamedTuple):
    """A design matrix, and what is needed to make more rows of it."""

    X: Array
    names: list[str]
    positions: list[list[int]]
    """The columns of X that each term of the formula makes."""
    parsed: Parsed
    spec: ModelSpec
    memory: dict[Any, Any]
    """What scale(), x.mean() and the like learned from the fitted rows."""
    groups: set[str]
    """The factors that split the rows into groups: categories and booleans."""


def build(parsed: Parsed, columns: Sequence[Column], values: Array) -> Design:
    """Make the design matrix of the rows to be fitted, from their encoded values."""
    evaluator = Evaluator(parsed, columns, values)
    factors, labels, groups = _factors(evaluator)
    widths = {f: _width(f, factors[f], labels.get(f), parsed) for f in factors}
    _refuse_oversized(parsed, widths, evaluator.rows)
    spec = ModelSpec(formula=parsed.terms, output="numpy", na_action="ignore")
    X, spec = _materialise(spec, factors, evaluator.rows)
    if not X.shape[1]:
        raise ValueError('The formula has no terms. For an intercept, write "y ~ 1".')
    positions = [spec.term_indices[term] for term in parsed.terms]
    # A plot or a notebook would read the text between dollar signs as mathematics.
    names = [
        n.replace("$", r"\$") if n.count("$") > 1 else n for n in spec.column_names
    ]
    return Design(X, names, positions, parsed, spec, evaluator.memory, groups)


def extend(design: Design, columns: Sequence[Column], values: Array) -> Array:
    """Make the matrix of new rows, which follow the fitted ones in `values`.

    Computing them together exposes a term such as x.isin(z), which reads other rows
    through an ordinary operation: the fitted rows then come out changed.
    """
    (fitted, width), rows = design.X.shape, values.shape[1]
    refuse_too_many_cells(rows - fitted, width, "Predict in batches.")
    evaluator = Evaluator(design.parsed, columns, values, design.memory)
    factors, labels, _ = _factors(evaluator)
    for text, found in labels.items():
        refuse_unseen(text, found[fitted:].unique(), found[:fitted].unique())
    X, _ = _materialise(design.spec, factors, rows, skip=fitted)
    for name, before, after in zip(design.names, design.X.T, X[:fitted].T, strict=True):
        if np.abs(after - before).max() > 1e-9 * np.abs(before).max():
            raise ValueError(
                f"The term {name} reads the other rows, so it has no meaning for new "
                "ones. Compute it beforehand as a column, and fit again."
            )
    return X[fitted:]


def is_implied(factors: set[str], others: list[set[str]], groups: set[str]) -> bool:
    """Whether another term includes this one, as x:g includes x if g makes groups."""
    return any(factors <= other <= factors | groups for other in others)


def _factors(
    evaluator: Evaluator,
) -> tuple[dict[str, Any], dict[str, pd.Series], set[str]]:
    """Return every factor's value, the categorical ones' labels, and the groups."""
    parsed, factors, labels, booleans = evaluator.parsed, {}, {}, set()
    terms = [set(factors_of(term)) for term in parsed.terms]
    for text in dict.fromkeys(f for term in parsed.terms for f in factors_of(term)):
        factors[text] = value = evaluator.factor(text)
        if isinstance(value, FactorValues):
            if value.__formulaic_metadata__.kind is Factor.Kind.CATEGORICAL:
                labels[text] = pd.Series(value.__wrapped__)
        elif np.ndim(value) == 1 and kind_of(value) in "OU":
            found = without_unused_levels(pd.Series(value).astype("category"))
            factors[text] = labels[text] = found
        elif np.ndim(value) == 1 and kind_of(value) == "b":
            partners = {f for term in terms if text in term for f in term} - {text}
            # In I(x - 3):I(x > 3), the test only switches the other factor on.
            if not any({*parsed.reads[f]} & {*parsed.reads[text]} for f in partners):
                booleans.add(text)
        elif not parsed.is_format_1:
            factors[text] = widened(value)
    # One column serves for a boolean only if other terms describe its False rows.
    for text in set() if parsed.is_format_1 else booleans:
        others = [term for term in terms if text not in term]
        margins = [term - {text} for term in terms if text in term]
        if not all(is_implied(margin, others, set(labels)) for margin in margins):
            factors[text] = FactorValues(
                {"False": ~factors[text], "True": factors[text]},
                kind="numerical", spans_intercept=True, drop_field="False",
                format_reduced="{name}", encoded=True,
            )  # fmt: skip
    return factors, labels, booleans | set(labels)


def _width(text: str, value: Any, labels: pd.Series | None, parsed: Parsed) -> int:
    """Count the columns that a factor could make."""
    if labels is None:
        return len(value) if isinstance(value, dict) else math.prod(np.shape(value)[1:])
    if gaps := labels.isna().sum():  # these would join the reference level
        raise ValueError(
            f"The term {text} has no value in {gaps:,} of {len(labels):,} rows. Give "
            "each of them a category, or leave them out."
        )
    found = list(labels.unique())
    is_meant = isinstance(value, FactorValues) or parsed.reads[text] == [text]
    if not is_meant and pd.Index(found).dtype.kind in "iuf":
        raise ValueError(
            f"The term {text} gives numbers that would be taken for categories. For a "
            f"score write I({text}.astype(float)), and for labels C(...)."
        )
    return len(found)


def _refuse_oversized(parsed: Parsed, widths: dict[str, int], rows: int) -> None:
    """Count the matrix's columns from its factors' widths, before any is expanded."""
    sizes = {str(t): math.prod(widths[f] for f in factors_of(t)) for t in parsed.terms}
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
    if rows > (most := MAX_FITTED_CELLS // (total + WORK_COLUMNS)):
        raise ValueError(
            f"{rows:,} rows are past the limit of {most:,} for {total:,} coefficients: "
            f"the fit might need over 4 GB of memory. {remedy}"
        )


class _Materialiser(PandasMaterializer):
    """Takes factors already computed, and copies each column once."""

    INTERFACE_EXPLICIT_OVERRIDES = False

    def _evaluate(self, expr: str, metadata: Any, spec: Any) -> Any:
        return self._lookup(expr)

    def _get_columns_for_term(self, factors: Any, spec: Any, scale: float = 1) -> Any:
        if len(factors) == 1 and scale == 1:
            return factors[0]
        return super()._get_columns_for_term(factors, spec, scale)

    def _combine_columns(self, cols: Any, spec: Any, drop_rows: Any) -> Any:
        X = np.empty((self.nrows, len(cols)), order="F")
        for column, (_, values) in zip(X.T, cols, strict=True):
            column[:] = getattr(values, "__wrapped__", values)
        return X


def _materialise(
    spec: ModelSpec, factors: dict[str, Any], rows: int, skip: int = 0
) -> tuple[Array, ModelSpec]:
    with explained("The terms cannot be computed", "Correct the formula or the rows."):
        frame = pd.DataFrame(index=pd.RangeIndex(rows))
        matrix: Any = _Materialiser(frame, factors).get_model_matrix(spec)
    X = matrix.__wrapped__
    for name, column in zip(matrix.model_spec.column_names, X[skip:].T, strict=True):
        if count := np.count_nonzero(~np.isfinite(column)):
            raise ValueError(
                f"The term {name} is not a finite number in {count:,} of "
                f"{len(column):,} rows. Look for the log of zero or less, a division "
                "by zero or a constant column."
            )
    return X, matrix.model_spec
