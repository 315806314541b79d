"""A formula and a table, checked and reduced to the numbers that a fit keeps."""

import unicodedata
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayeslab.core.types import Array
from bayeslab.regression.families import Binomial, Family, NegativeBinomial
from bayeslab.regression.tables import design as designs
from bayeslab.regression.tables import formula as formulas
from bayeslab.regression.tables import misreadings
from bayeslab.regression.tables import table as tables
from bayeslab.regression.tables.columns import Column, examples, read_column, read_like
from bayeslab.regression.tables.design import Design
from bayeslab.regression.tables.evaluation import Evaluator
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
        if self.family != "negative_binomial":
            raise ValueError(f"There is no family called {self.family!r}.")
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
    index: pd.Index

    @property
    def family(self) -> Family:
        return self.settings.family_of(self.y, self.size)


def read_problem(settings: Settings, data: Any) -> tuple[Problem, Design]:
    """Check a table against a formula. The problem shares no memory with the table."""
    formula = unicodedata.normalize("NFC", settings.formula)
    sizes = [] if settings.size_column is None else [settings.size_column]
    mentioned = formulas.names_in(formula)
    table = tables.as_table(data, [*mentioned, *sizes])
    found = table.columns.tolist()
    misreadings.refuse_misread_text(formula, found)
    for name in [*mentioned, *sizes]:
        tables.require_column(name, found, in_formula=name in mentioned)
    parsed = formulas.parse(formula, [name for name in found if name not in sizes])
    misreadings.refuse_misused_names(parsed)
    predictors, outcomes = parsed.columns_of(parsed.terms), parsed.reads[parsed.outcome]
    kept = tables.rows_with_data(table, [*outcomes, *predictors, *sizes])
    table = table if kept.all() else table[kept]
    for name in outcomes[:1]:
        tables.refuse_totals(table, name, parsed.labels)
    size = _read_size(settings, table).copy()
    y = _read_outcome(settings, _outcome_column(parsed, table), size).copy()
    # The table's order, so that a dot expands in the same way when the fit is reopened.
    columns, values = _read_columns(table, sorted(predictors, key=found.index), parsed)
    settings = settings._replace(formula=formula)
    problem = Problem(settings, columns, values, y, size, table.index)
    return problem, designs.build(parsed, columns, values)


def read_new_rows(
    problem: Problem, design: Design, data: Any, needs_size: bool
) -> tuple[Array, Array, pd.Index, Array]:
    """Return X and size for the rows with data, the index, and which rows those are."""
    settings, names = problem.settings, [column.name for column in problem.columns]
    sizes = [settings.size_column] if needs_size and settings.size_column else []
    whole = tables.as_table(data, [*names, *sizes])
    if sizes and sizes[0] not in whole:
        role = "number of trials" if settings.family == "logistic" else "exposure"
        raise ValueError(
            f"This prediction depends on each new row's {role}. Add the column "
            f"{sizes[0]!r}, with the value 1 for a prediction per unit."
        )
    kept = tables.rows_with_data(whole, [*names, *sizes])
    table = whole if kept.all() else whole[kept]
    values = np.pad(problem.values, [(0, 0), (0, len(table))])
    for row, column in zip(values, problem.columns, strict=True):
        row[-len(table) :] = read_like(column, table[column.name])
    size = _read_size(settings, table) if needs_size else np.ones(len(table))
    return designs.extend(design, problem.columns, values), size, whole.index, kept


def _read_columns(
    table: pd.DataFrame, names: list[str], parsed: Parsed
) -> tuple[list[Column], Array]:
    tables.refuse_too_many_cells(len(table), len(names), "Use a sample of the rows.")
    columns, values = [], np.empty((len(names), len(table)))
    for row, name in zip(values, names, strict=True):
        roles = name in parsed.labels, name in parsed.steps
        column, row[:] = read_column(table[name], *roles)
        columns.append(column)
    misreadings.refuse_misused_values(parsed, columns, values)
    return columns, values


def _outcome_column(parsed: Parsed, table: pd.DataFrame) -> pd.Series:
    text, names = parsed.outcome, parsed.reads[parsed.outcome]
    if names == [text]:
        return table[text]
    value = Evaluator(parsed, *_read_columns(table, names, parsed)).factor(text)
    if np.ndim(value) != 1:
        raise ValueError(f"The outcome {text} must give one value for each row.")
    outcome = pd.Series(np.asarray(value), table.index, name=text)
    if outcome.nunique(dropna=False) == 1:
        held = [
            f" Column {n!r} holds {examples(table[n].unique(), 12)}." for n in names
        ]
        raise ValueError(
            f"The outcome {text} is {examples(outcome.iloc[:1])} in every row."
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
