"""Read a formula: its two sides, and the steps and columns of each factor."""

import keyword
import re
import unicodedata
import warnings
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NamedTuple

import numpy as np
from formulaic import Formula, SimpleFormula
from formulaic.errors import DataMismatchWarning
from formulaic.parser.algos.tokenize import tokenize
from formulaic.parser.types import Factor, Token

from bayeslab.regression.tables import operations
from bayeslab.regression.tables.operations import ColumnName, Step, columns_in


class Parsed(NamedTuple):
    """A formula's two sides. Its factors are known by their text."""

    outcome: str
    terms: SimpleFormula
    steps: dict[str, Any]
    reads: dict[str, list[str]]
    labels: set[str]
    """The columns that appear inside C(...)."""
    is_format_1: bool
    """Whether to compute as the release that saved fits in format 1 did."""

    def columns_of(self, terms: Any) -> list[str]:
        """List the columns that some terms read, each once."""
        factors = [factor for term in terms for factor in factors_of(term)]
        return list(dict.fromkeys(name for f in factors for name in self.reads[f]))


def parse(formula: str, names: Sequence[str], is_format_1: bool = False) -> Parsed:
    """Parse "outcome ~ terms". A dot stands for those of `names` not in the outcome."""
    steps: dict[str, Any] = {}

    def side(text: str, others: list[str]) -> Any:
        terms = Formula(text, _context={"__formulaic_variables_available__": others})
        for factor in (factor for term in terms for factor in term.factors):
            if factor.eval_method is Factor.EvalMethod.PYTHON:
                steps[factor.expr] = operations.translate(factor.expr, names)
            elif factor.eval_method is Factor.EvalMethod.LOOKUP:
                steps[factor.expr] = ColumnName(factor.expr)
        return terms

    with reading(formula):
        signs = [t for t in tokenize(formula) if t.kind is Token.Kind.OPERATOR]
        tildes = [t.source_start for t in signs for sign in t.token if sign == "~"]
        # Given both sides at once, formulaic would run part of the outcome's text.
        middle = formula.index("~", tildes[0]) if len(tildes) == 1 else 0
        left = side(f"0 + {formula[:middle]}", []) if formula[:middle].strip() else []
        if len(steps) != 1 or sum(len(term.factors) for term in left) != 1:
            raise ValueError('it needs one outcome, as in "y ~ x + z"')
        [outcome] = steps
        others = [name for name in names if name not in columns_in(steps[outcome])]
        terms = side(formula[middle:], others)
    reads = {text: columns_in(step) for text, step in steps.items()}
    parts = [part for step in steps.values() for part in operations.parts(step)]
    wrapped = [part for part in parts if isinstance(part, Step) and part.name == "C"]
    labels = {name for step in wrapped for name in columns_in(step)}
    return Parsed(outcome, terms, steps, reads, labels, is_format_1)


def names_in(formula: str) -> list[str]:
    """List the columns that a formula mentions, even those that it subtracts."""
    names = []
    with reading(formula):
        for token in tokenize(formula):
            if token.kind is Token.Kind.PYTHON:
                _refuse_unreadable_names(token.token)
                names += columns_in(operations.translate(token.token, ()))
            elif token.kind is Token.Kind.NAME and token.token != ".":
                names.append(token.token)
    return names


def factors_of(term: Any) -> list[str]:
    """List the text of a term's factors. The intercept has none."""
    literal = Factor.EvalMethod.LITERAL
    return [factor.expr for factor in term.factors if factor.eval_method is not literal]


def source_of(term: Any) -> str:
    """Write a term so that it parses back to itself."""
    wrappers = {Factor.EvalMethod.LOOKUP: "`%s`", Factor.EvalMethod.PYTHON: "{%s}"}
    return ":".join(wrappers.get(f.eval_method, "%s") % f.expr for f in term.factors)


def reading(formula: str) -> AbstractContextManager[None]:
    """Explain any failure to read a formula."""
    return explained(
        f"The formula {formula!r} cannot be read",
        "Put a name with spaces or signs in backticks, and arithmetic in I(...).",
    )


@contextmanager
def explained(what: str, remedy: str) -> Iterator[None]:
    """A formula's operations may raise anything: make it a ValueError."""
    try:
        with np.errstate(all="ignore"), warnings.catch_warnings():
            warnings.simplefilter("error", DataMismatchWarning)
            yield
    except operations.RefusedOperationError:
        raise
    except Exception as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise ValueError(f"{what}: {cause}. {remedy}") from error


def _refuse_unreadable_names(code: str) -> None:
    """Python reserves some words, and respells letters such as µ and ²."""
    for quoted, bare in re.findall(r"""`(.*?)`|'.*?'|".*?"|(\w+)""", code):
        word = re.sub(r"\W", "_", quoted or bare)
        if keyword.iskeyword(quoted) or not unicodedata.is_normalized("NFKC", word):
            name = quoted or bare
            raise operations.RefusedOperationError(
                f"Column {name!r} has a name that Python cannot read inside a "
                f"function. Write Q({name!r}) there."
            )
