"""Read a formula: its two sides, the columns it uses, and the value of a factor."""

import ast
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from formulaic import Formula, SimpleFormula
from formulaic.errors import DataMismatchWarning
from formulaic.parser.types import Factor
from formulaic.transforms import TRANSFORMS
from formulaic.utils.code import sanitize_variable_names
from formulaic.utils.layered_mapping import LayeredMapping
from formulaic.utils.stateful_transforms import stateful_eval

from bayeslab.regression.tables.columns import quoted

_NOT_COLUMNS = {"np", "contr", "Treatment", "Poly", "Sum", "Helmert", "Diff"}
_NOT_COLUMNS |= {"int", "float", "bool", "str"}
"""Names that may stand uncalled in a formula, as in C(g, Sum) and x.astype(int)."""


class Parsed(NamedTuple):
    """A formula's two sides, and the columns that each of its factors reads."""

    outcome: Factor
    terms: SimpleFormula
    reads: dict[str, list[str]]
    labels: set[str]
    """The columns that appear inside C(...)."""
    compared: list[tuple[str, Any]]
    """Each column and constant that meet in a test such as I(status == "dead")."""
    ranked: set[str]
    """The columns that are compared by order, as in I(dose > 2)."""
    added: list[tuple[set[str], str, str]]
    """For each sum such as I(a + b): the columns that it reads, and its two sides."""
    functions: list[str]

    def columns_of(self, terms: Any) -> list[str]:
        """List the columns that some terms read, each once."""
        factors = [factor.expr for term in terms for factor in term.factors]
        return list(dict.fromkeys(name for f in factors for name in self.reads[f]))


def parse(formula: str, names: Sequence[str], reserved: str | None = None) -> Parsed:
    """Parse "outcome ~ terms". A dot stands for the other columns, bar `reserved`."""
    others = [name for name in names if name != reserved]
    with reading(formula):
        sides: Any = Formula(
            formula, _context={"__formulaic_variables_available__": others}
        )
        left: Any = getattr(sides, "lhs", None)
        right: Any = getattr(sides, "rhs", None)
        simple = isinstance(left, SimpleFormula) and isinstance(right, SimpleFormula)
        outcomes = [f for term in left for f in term.factors] if simple else []
        if len(outcomes) != 1 or outcomes[0].eval_method is Factor.EvalMethod.LITERAL:
            raise ValueError('it needs one outcome, as in "y ~ x + z"')
        parsed = Parsed(outcomes[0], right, {}, set(), [], set(), [], [])
        for factor in [*outcomes, *(f for term in right for f in term.factors)]:
            _note_columns(parsed, factor, names)
    return parsed


def reading(formula: str) -> AbstractContextManager[None]:
    """Explain any failure to read a formula."""
    return explained(
        f"The formula {formula!r} cannot be read",
        "Put a name with spaces or signs in backticks, and arithmetic in I(...).",
    )


def evaluate(factor: Factor, frame: pd.DataFrame) -> Any:
    """Compute one factor of a formula."""
    if factor.eval_method is Factor.EvalMethod.LOOKUP:
        return frame[factor.expr]
    data = LayeredMapping(dict(frame.items()), name="data")
    remedy = "Correct the formula, or compute this beforehand as a column of its own."
    if times := [name for name in frame.attrs.get("times", ()) if name in factor.expr]:
        remedy = (
            f"A formula sees column {times[0]!r} as a number of days (since 1970, for "
            "a date), so compute this beforehand as a column of its own."
        )
    with explained(f"{factor.expr} cannot be computed", remedy):
        return stateful_eval(
            factor.expr, LayeredMapping(data, TRANSFORMS), {}, {}, None
        )


def source_of(term: Any) -> str:
    """Write a term so that it parses back to itself."""
    wrappers = {Factor.EvalMethod.LOOKUP: "`%s`", Factor.EvalMethod.PYTHON: "{%s}"}
    return ":".join(wrappers.get(f.eval_method, "%s") % f.expr for f in term.factors)


def _note_columns(parsed: Parsed, factor: Factor, names: Sequence[str]) -> None:
    """Record in `parsed` which columns a factor reads, and how."""
    if factor.eval_method is not Factor.EvalMethod.PYTHON:
        is_column = factor.eval_method is Factor.EvalMethod.LOOKUP
        parsed.reads[factor.expr] = [factor.expr] if is_column else []
        return
    aliases: dict[str, str] = {}
    # The prefix keeps `a b` apart from a column that is really called a_b.
    code = sanitize_variable_names(factor.expr, {}, aliases, template="_quoted_{}")
    tree = ast.parse(code, mode="eval")
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
    functions = {call.func: ast.unparse(call.func) for call in calls}

    def columns_in(root: ast.AST) -> Iterator[str]:
        for node in ast.walk(root):
            if isinstance(node, ast.Call) and functions[node.func] == "Q":
                yield ast.literal_eval(node.args[0])
            elif isinstance(node, ast.Name) and node not in functions:
                name = aliases.get(node.id, node.id)
                if name in names or name not in _NOT_COLUMNS:
                    yield name

    def source(node: ast.expr) -> str:
        text = ast.unparse(node)
        for alias, name in aliases.items():
            text = re.sub(rf"\b{alias}\b", quoted(name).replace("\\", r"\\"), text)
        return text if isinstance(node, ast.Name | ast.Call) else f"({text})"

    parsed.reads[factor.expr] = list(dict.fromkeys(columns_in(tree)))
    parsed.functions.extend(functions.values())
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Name("C")):
                parsed.labels.update(columns_in(node))
            case ast.Compare(
                ast.Name(name), [ast.Eq() | ast.NotEq()], [ast.Constant(value)]
            ):
                parsed.compared.append((aliases.get(name, name), value))
            case ast.Compare(left, [ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE(), *_]):
                bare = [
                    n.id for n in (left, *node.comparators) if isinstance(n, ast.Name)
                ]
                parsed.ranked.update(aliases.get(name, name) for name in bare)
            case ast.Attribute(ast.Name(name), "between" | "lt" | "le" | "gt" | "ge"):
                parsed.ranked.add(aliases.get(name, name))
            case ast.BinOp(left, ast.Add(), right):
                parsed.added.append(
                    (set(columns_in(node)), source(left), source(right))
                )


@contextmanager
def explained(what: str, remedy: str) -> Iterator[None]:
    """A formula is the user's code, and may raise anything: make it a ValueError."""
    try:
        with np.errstate(all="ignore"), warnings.catch_warnings():
            warnings.simplefilter("error", DataMismatchWarning)
            yield
    except Exception as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise ValueError(f"{what}: {cause}. {remedy}") from error
