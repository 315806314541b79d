"""A formula and a table, checked and reduced to the numbers that a fit keeps."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from formulaic.parser.types import Factor

from bayeslab.core.types import Array
from bayeslab.regression.families import Binomial, Family, NegativeBinomial
from bayeslab.regression.tables import design as designs
from bayeslab.regression.tables import formula as formulas
from bayeslab.regression.tables import misreadings
from bayeslab.regression.tables import table as tables
from bayeslab.regression.tables.columns import Column, examples, read_column, read_like
from bayeslab.regression.tables.design import Design
from bayeslab.regression.tables.formula import Parsed


class Settings(NamedTuple):
    """What was asked for, apart from the table and the prior on the coefficients."""

    formula: str
    family: str
    """Either logistic or negative_binomial."""
    size_column: str | None = None
    """The column of trials or of exposure."""
    r: float | None = None
    log_r_prior: tuple[float, float] = NegativeBinomial.log_r_prior

    def family_of(self, y: Array, size: Array) -> Family:
        """Pair outcomes with their trials or exposure."""
        if self.family == "logistic":
            return Binomial(y, size)
        log_exposure = 0.0 if self.size_column is None else np.log(size)
        return NegativeBinomial(y, log_exposure, self.r, self.log_r_prior)


class Problem(NamedTuple):
    """The rows of a fit. Its design matrix can be rebuilt from these at any time."""

    settings: Settings
    columns: list[Column]
    values: Array
    """The predictors as `columns` encodes them, shape (column, row)."""
    y: Array
    size: Array
    """Each row's trials or exposure: 1 if there is no such column."""

    @property
    def family(self) -> Family:
        return self.settings.family_of(self.y, self.size)

    def design(self, parsed: Parsed | None = None) -> Design:
        """Build the design matrix of the fitted rows."""
        names = [column.name for column in self.columns]
        settings = self.settings
        parsed = parsed or formulas.parse(settings.formula, names, settings.size_column)
        return designs.build(parsed, self.columns, self.values)


def read_problem(settings: Settings, data: Any) -> tuple[Problem, Design]:
    """Check a table against a formula. The problem shares no memory with the table."""
    table, size_column = tables.as_table(data), settings.size_column
    found = table.columns.tolist()
    misreadings.refuse_misread_text(settings.formula, found)
    parsed = formulas.parse(settings.formula, found, size_column)
    misreadings.refuse_misused_names(parsed)
    predictors = parsed.columns_of(parsed.terms)
    outcomes = parsed.reads[parsed.outcome.expr]
    sizes = [] if size_column is None else [size_column]
    for name in sizes:
        tables.require_column(name, found, in_formula=False)
    used = [*outcomes, *predictors, *sizes]
    table = tables.select(table, used)
    tables.refuse_totals(table, used)
    size = _read_size(settings, table)
    y = _read_outcome(settings, _outcome_column(parsed, table), size)
    # The table's order, so that a dot expands in the same way when the fit is reopened.
    columns, values = _read_columns(table, sorted(predictors, key=found.index), parsed)
    problem = Problem(settings, columns, values, y.copy(), size.copy())
    return problem, problem.design(parsed)


def read_new_rows(
    problem: Problem, design: Design, data: Any, needs_size: bool
) -> tuple[Array, Array, pd.Index]:
    """Return the design matrix, trials or exposure, and index of new rows."""
    settings, names = problem.settings, [column.name for column in problem.columns]
    table = tables.as_table(data)
    if needs_size and (size_column := settings.size_column) is not None:
        if size_column not in table:
            role = "number of trials" if settings.family == "logistic" else "exposure"
            raise ValueError(
                f"This prediction depends on each new row's {role}. Add the column "
                f"{size_column!r}, with the value 1 for a prediction per unit."
            )
        names.append(size_column)
    table = tables.select(table, names)
    values = np.empty((len(problem.columns), len(table)))
    for row, column in zip(values, problem.columns, strict=True):
        row[:] = read_like(column, table[column.name])
    together = np.hstack([problem.values, values])
    frame = designs.as_frame(problem.columns, together, design.parsed.labels)
    size = _read_size(settings, table) if needs_size else np.ones(len(table))
    return designs.extend(design, frame), size, table.index


def _read_columns(
    table: pd.DataFrame, names: list[str], parsed: Parsed
) -> tuple[list[Column], Array]:
    designs.refuse_too_many_cells(len(table), len(names), "Use a sample of the rows.")
    columns, values = [], np.empty((len(names), len(table)))
    for row, name in zip(values, names, strict=True):
        column, row[:] = read_column(table[name], name in parsed.labels)
        columns.append(column)
    misreadings.refuse_misused_values(parsed, columns)
    return columns, values


def _outcome_column(parsed: Parsed, table: pd.DataFrame) -> pd.Series:
    expression = parsed.outcome.expr
    if parsed.outcome.eval_method is Factor.EvalMethod.LOOKUP:
        return table[expression]
    columns, values = _read_columns(table, parsed.reads[expression], parsed)
    frame = designs.as_frame(columns, values, set())
    misreadings.refuse_logical_sums(parsed, frame)
    outcome = formulas.evaluate(parsed.outcome, frame)
    if np.shape(outcome) != (len(table),):
        raise ValueError(f"The outcome {expression} must give one value for each row.")
    outcome = pd.Series(np.asarray(outcome), table.index, name=expression)
    if outcome.nunique(dropna=False) == 1:
        held = [
            f" Column {n!r} holds {examples(frame[n].unique(), 12)}." for n in frame
        ]
        raise ValueError(
            f"The outcome {expression} is {examples(outcome[:1])} in every row."
            f"{''.join(held)} Correct the formula or, if this is what you mean, "
            "compute it beforehand as a column of its own."
        )
    return outcome


def _read_outcome(settings: Settings, values: pd.Series, size: Array) -> Array:
    if settings.family != "logistic":
        return tables.read_counts(values)
    if settings.size_column is None:
        return tables.read_events(values)
    return tables.read_successes(values, size, settings.size_column)


def _read_size(settings: Settings, table: pd.DataFrame) -> Array:
    if settings.size_column is None:
        return np.ones(len(table))
    read = tables.read_trials if settings.family == "logistic" else tables.read_exposure
    return read(table[settings.size_column])
