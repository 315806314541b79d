"""Change a chapter's code as a student would, for the tests that then run it."""

from collections.abc import Iterable, Sequence

from nbformat import NotebookNode

from tools import build


def edited(chapter: str, edits: Iterable[Sequence[str]]) -> NotebookNode:
    """Return an unexecuted chapter with each (old, new) replacement made once."""
    notebook = build.read_source(build.NOTEBOOKS / "source" / f"{chapter}.md")
    cells = build.code_cells(notebook)
    for old, new in edits:
        if (found := sum(cell.source.count(old) for cell in cells)) != 1:
            raise ValueError(f"The code of {chapter} has {old!r} {found} times.")
        for cell in cells:
            cell.source = cell.source.replace(old, new)
    return notebook
