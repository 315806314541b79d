"""Refuse a formula that formulaic would misread in silence, or fail on obscurely."""

import keyword
import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pandas as pd
from formulaic import Formula
from formulaic.parser.algos.tokenize import tokenize
from formulaic.parser.types import Factor, Token

from bayeslab.regression.tables.columns import TIMES, Column, examples, quoted
from bayeslab.regression.tables.formula import Parsed, evaluate, reading
from bayeslab.regression.tables.table import require_column

_HABITS_FROM_R = {
    "offset": "Name the column with exposure=, and do not take its log.",
    "cbind": "Make the successes the outcome, and name their trials with trials=.",
    "factor": "Write C(...).",
    "as.factor": "Write C(...).",
    "sqrt": "Write np.sqrt(...).",
}


def refuse_misread_text(formula: str, names: Sequence[str]) -> None:
    """Check a formula's words, some of which parsing would discard."""
    with reading(formula):
        tokens = list(tokenize(formula))
    for index, token in enumerate(tokens):
        if token.kind is not Token.Kind.OPERATOR:
            continue
        if token.token in ("^", "**") and (base := _lost_base(formula, tokens[:index])):
            raise ValueError(
                f"In a formula, {token.token} makes interactions and not powers. For a "
                f"square, write I({base}**2)."
            )
        if token.token == "|":
            raise ValueError(
                'The formula cannot have a "|": there are no random effects. Write '
                "C(group) for an intercept in each group, or build the model in PyMC."
            )
    for token in tokens:
        is_name = token.kind is Token.Kind.NAME
        if "1" in names and (token.token == "." or (is_name and token.token == "1")):
            raise ValueError("Column '1' would be taken for the intercept. Rename it.")
        if is_name and token.token != ".":
            require_column(token.token, names)  # even one that is subtracted
        elif token.kind is Token.Kind.PYTHON:
            _refuse_unreadable_names(token.token, names)


def refuse_misused_names(parsed: Parsed) -> None:
    """Check the names of the columns and functions that a formula uses."""
    predictors = parsed.columns_of(parsed.terms)
    outcomes = parsed.reads[parsed.outcome.expr]
    if "Intercept" in predictors:
        raise ValueError(
            "Column 'Intercept' has the name of the formula's own constant term. Leave "
            "it out of the formula, or rename it."
        )
    if len(outcomes) == 1 and outcomes[0] in predictors:
        raise ValueError(
            f"Column {outcomes[0]!r} is both the outcome and a predictor. Take it off "
            "the right of the formula."
        )
    # Formulaic files what scale() or bs() learned under the names with signs removed.
    filed: dict[str, str] = {}
    for name in predictors:
        twin = filed.setdefault(re.sub(r"\W", "_", name), name)
        if twin != name and _both_in_functions(parsed, name, twin):
            raise ValueError(
                f"Columns {twin!r} and {name!r} differ only in signs or spaces, which "
                "a function in a formula cannot tell apart. Rename one."
            )
    for name in parsed.functions:
        if name in _HABITS_FROM_R:
            raise ValueError(f"A formula has no {name}(). {_HABITS_FROM_R[name]}")
        if name in predictors or name in outcomes:
            raise ValueError(
                f"Column {name!r} hides the function {name}(). Rename the column."
            )


def refuse_misused_values(parsed: Parsed, columns: Sequence[Column]) -> None:
    """Refuse a test that no row can meet, or that would go by the alphabet."""
    for column in columns:
        if column.name in parsed.ranked and column.kind in ("text", "category"):
            raise ValueError(
                f"Column {column.name!r} has categories with no order to compare them "
                "by. Give it one with pd.Categorical(values, levels, ordered=True), or "
                f"list those you mean in {quoted(column.name)}.isin([...])."
            )
        for name, value in parsed.compared:
            about_text = column.levels or isinstance(value, str)
            if name == column.name and about_text and value not in column.levels:
                held = examples(column.levels, 12) or f"a {column.kind}"
                held += ", as a number of days" * (column.kind in TIMES)
                raise ValueError(
                    f"The formula compares column {name!r} with {value!r}, which no "
                    f"row holds. The column holds {held}. Correct the formula."
                )


def refuse_logical_sums(parsed: Parsed, frame: pd.DataFrame) -> None:
    """Refuse a sum of booleans, which would be a logical or."""
    for columns, first, second in reversed(parsed.added):  # the innermost first
        sides = (Factor(side, eval_method="python") for side in (first, second))
        if columns <= set(frame) and all(
            np.asarray(evaluate(side, frame)).dtype == bool for side in sides
        ):
            raise ValueError(
                f'{first} and {second} are booleans, for which + means "or". To count '
                f"them, write 1 * {first} + {second}."
            )


def _lost_base(formula: str, before: list[Token]) -> str:
    """Return what a power is applied to, unless it has terms that can interact."""
    words, depth = [], 0
    for token in reversed(before):
        words.append(
            quoted(token.token) if token.kind is Token.Kind.NAME else token.token
        )
        depth += (words[-1] == ")") - (words[-1] == "(")
        if not depth:
            break
    if {".", "`.`"} & set(words):
        return ""
    base = " ".join(words[::-1]).replace("( ", "(").replace(" )", ")")
    with reading(formula):
        lost = len(words) < 2 or "-" in words or Formula(f"{base}**2") == Formula(base)
    return base if lost else ""


def _both_in_functions(parsed: Parsed, first: str, second: str) -> bool:
    """Whether each of two columns is read, without the other, by some function."""
    pair = {first, second}
    read = [pair & set(names) for f, names in parsed.reads.items() if f not in pair]
    return {first} in read and {second} in read


def _refuse_unreadable_names(code: str, names: Sequence[str]) -> None:
    """Python reserves some words, and respells letters such as µ and ²."""
    for name in names:
        word = name if name.isidentifier() else re.sub(r"\W", "_", name)
        is_awkward = keyword.iskeyword(word) or not unicodedata.is_normalized(
            "NFKC", word
        )
        if is_awkward and re.search(rf"(?<![\w'\"]){re.escape(name)}(?!\w)", code):
            raise ValueError(
                f"Column {name!r} has a name that Python cannot read inside a "
                "function. Rename it, as data.rename(columns=...) does."
            )
