"""Which global names a cell sets, and which it takes from other cells."""

import ast
import symtable
from collections.abc import Iterator
from typing import NamedTuple


class Names(NamedTuple):
    bound: set[str]
    read: set[str]
    """Those that the cell, or a function in it, reads before the cell sets them."""


def names_of(code: str) -> Names:
    """
    >>> names = names_of("total = total + x; y = 1; z = [y + i for i in range(3)]")
    >>> sorted(names.bound), sorted(names.read)
    (['total', 'y', 'z'], ['range', 'total', 'x'])
    """
    names = Names(set(), set())
    for statement in ast.parse(code).body:
        # Comprehensions share the module's table, though their names stay private.
        text = ast.unparse(_AsGenerators().visit(statement))
        table = symtable.symtable(text, "cell", "exec")
        symbols = table.get_symbols()
        bound = {s.get_name() for s in symbols if s.is_assigned() or s.is_imported()}
        read = set(_globals_read(table))
        if isinstance(statement, ast.AugAssign):
            read |= bound
        elif hasattr(statement, "body"):  # a loop or block may read what it has set
            read -= bound
        names.read.update(read - names.bound)
        names.bound.update(bound)
    return names


def _globals_read(table: symtable.SymbolTable) -> Iterator[str]:
    for symbol in table.get_symbols():
        if symbol.is_referenced() and symbol.is_global():
            yield symbol.get_name()
    for child in table.get_children():
        yield from _globals_read(child)


class _AsGenerators(ast.NodeTransformer):
    def visit_ListComp(self, node: ast.ListComp | ast.SetComp) -> ast.AST:
        return self.generic_visit(ast.GeneratorExp(node.elt, node.generators))

    visit_SetComp = visit_ListComp

    def visit_DictComp(self, node: ast.DictComp) -> ast.AST:
        pair = ast.Tuple([node.key, node.value])
        return self.generic_visit(ast.GeneratorExp(pair, node.generators))
