"""Refuse a formula that formulaic would misread in silence, or fail on obscurely."""

from collections.abc import Sequence

from formulaic import Formula
from formulaic.parser.algos.tokenize import tokenize
from formulaic.parser.types import Token

from bayeslab.core.types import Array
from bayeslab.regression.tables.columns import (
    TIMES,
    Column,
    are_whole,
    as_label,
    examples,
    quoted,
)
from bayeslab.regression.tables.formula import Parsed, reading
from bayeslab.regression.tables.operations import ColumnName, Step, parts


def refuse_misread_text(formula: str, names: Sequence[str]) -> None:
    """Check a formula's words, some of which parsing would discard."""
    tokens = list(tokenize(formula))
    for index, token in enumerate(tokens):
        is_name = token.kind is Token.Kind.NAME
        if "1" in names and (token.token == "." or (is_name and token.token == "1")):
            raise ValueError("Column '1' would be taken for the intercept. Rename it.")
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


def refuse_misused_names(parsed: Parsed) -> None:
    """Check the names of the columns that a formula uses."""
    predictors = parsed.columns_of(parsed.terms)
    outcomes = parsed.reads[parsed.outcome]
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


def refuse_misused_values(parsed: Parsed, columns: list[Column], values: Array) -> None:
    """Refuse a test that no row can meet, or that would give a false answer."""
    by_name = {c.name: (c, numbers) for c, numbers in zip(columns, values, strict=True)}
    for step in (part for root in parsed.steps.values() for part in parts(root)):
        operands = step.arguments if isinstance(step, Step) else []
        for name in (n for n in operands if type(n) is ColumnName and n in by_name):
            (_, kind, levels, dtype), numbers = by_name[name]
            is_exact = step.name in ("eq", "ne", "isin", "map", "mod")
            if is_exact and "int" in dtype and not are_whole(numbers):
                raise ValueError(
                    f"Column {name!r} has integers above 2**53, whose last digits a "
                    "formula cannot see. Compute the term beforehand."
                )
            is_ranked = step.name in ("lt", "le", "gt", "ge", "between")
            if is_ranked and kind in ("text", "category"):
                raise ValueError(
                    f"Column {name!r} has categories with no order to compare them by. "
                    "Give it one with pd.Categorical(values, levels, ordered=True), or "
                    f"list those you mean in {quoted(name)}.isin([...])."
                )
            for value in operands if step.name in ("eq", "ne") else []:
                is_label = type(value) in ((str, int, float) if levels else (str,))
                if is_label and as_label(value) not in levels:
                    held = examples(levels, 12) or f"a {kind}"
                    held += ", as a number of days" * (kind in TIMES)
                    raise ValueError(
                        f"The formula compares column {name!r} with {value!r}, which "
                        f"no row holds. The column holds {held}. Correct the formula."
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
