"""Turn one exercise source into the master, the solutions and the student's copy.

The source has no metadata to keep up. Marks follow from the headings, and each answer
is given its check.
"""

import ast
import re
from collections.abc import Iterator
from copy import deepcopy

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell

POINTS = {"easy": 1, "medium": 2, "hard": 3}
HEADING = re.compile(r"## (\d+\.\d+) .+ \((easy|medium|hard)\)$", re.M)
BOUNDARY = re.compile(r"^(### (?:BEGIN|END) (?:SOLUTION|EXPLANATION))$|^(?=## )", re.M)
MISTYPED = re.compile(r"^(?! *### (BEGIN|END) SOLUTION$) *#+ *(BEGIN|END) ", re.M)
INSTRUCTIONS = (
    "Replace each `raise NotImplementedError()` with your code, and run the check "
    "below it. A check tries your function on several inputs, and accepts any method "
    "that is right. Write derivations in the cells that ask for your answer: those are "
    "not checked automatically."
)
SOLUTIONS_LINK = (
    "When you have tried them all, compare your work with the "
    "[solutions](../solutions/{stem}.ipynb). If your folder lacks those, "
    "run `bayeslab start` again with `--solutions`."
)


def annotate(
    cells: list[NotebookNode], stem: str, private_checks: str | None = None
) -> list[NotebookNode]:
    """Give the source's cells their checks, nbgrader's metadata and their tags.

    `private_checks` is the code of a lecturer's own checks, which only the hidden
    tests hold. Such a set gives no feedback, and has no solutions to link to.
    """
    annotated, region, number, points = [], None, "", 0
    for cell in _split(cells):
        if BOUNDARY.fullmatch(cell.source):
            _, edge, kind = cell.source.split()
            if region != (None if edge == "BEGIN" else kind):
                raise ValueError(f"Exercise {number} has a stray {cell.source}.")
            region = kind if edge == "BEGIN" else None
            continue
        if MISTYPED.search(cell.source):
            raise ValueError(f"Exercise {number} has a mistyped marker:\n{cell.source}")
        annotated.append(cell)
        if region == "EXPLANATION":
            cell.metadata.tags = [*cell.metadata.get("tags", []), "explanation"]
        elif region == "SOLUTION":
            if cell.cell_type == "code":
                raise ValueError(f"The written answer to {number} holds a code cell.")
            earlier = sum(number in _grade_id(each).split("-") for each in annotated)
            _mark(cell, f"written-{number}-{earlier + 1}", points, solution=True)
        elif cell.cell_type == "markdown" and cell.source.startswith("## "):
            if not (heading := HEADING.match(cell.source)):
                raise ValueError(
                    f"Write headings as '## 2.1 Title (easy)': {cell.source}"
                )
            number, points = heading[1].replace(".", "_"), POINTS[heading[2]]
        elif cell.cell_type == "code" and "### BEGIN SOLUTION" in cell.source:
            name = _answer_name(cell.source)
            _mark(cell, name, None, solution=True)
            annotated.append(
                new_code_cell(_public_check(stem[:2], name))
                if private_checks is None
                else new_code_cell(_private_check(private_checks, name))
            )
            _mark(annotated[-1], f"check-{name}", points, solution=False)
    if region:
        raise ValueError(f"Exercise {number} has no ### END {region}.")
    if private_checks is None:
        link = new_markdown_cell(SOLUTIONS_LINK.format(stem=stem))
        link.metadata.tags = ["student-only"]
        annotated.append(link)
    return annotated


def solutions(annotated: NotebookNode) -> NotebookNode:
    """Return the worked copy, with no trace of the grading machinery."""
    notebook = deepcopy(annotated)
    notebook.cells = _without("student-only", notebook.cells)
    title = notebook.cells[0]
    title.source = re.sub(r"exercises$", "solutions", title.source, count=1, flags=re.M)
    for cell in notebook.cells:
        if cell.metadata.pop("nbgrader", None) and cell.cell_type == "markdown":
            cell.source = f"**Answer.**{_gap(cell.source)}{cell.source}"
        cell.source = re.sub(r"\n### BEGIN HIDDEN TESTS.*", "", cell.source, flags=re.S)
        cell.source = re.sub(r"\n *### (BEGIN|END) SOLUTION", "", cell.source)
    return notebook


def master(annotated: NotebookNode, instructions: str = INSTRUCTIONS) -> NotebookNode:
    """Return what nbgrader calls the source: answers and tests, no commentary."""
    notebook = deepcopy(annotated)
    notebook.cells = _without("explanation", notebook.cells)
    notebook.cells[0].source += f"\n\n{instructions}"
    return notebook


def student_copy(annotated: NotebookNode) -> NotebookNode:
    """Have nbgrader strip the master."""
    from nbgrader.preprocessors import ClearHiddenTests, ClearSolutions  # authors only

    notebook = master(annotated)
    for stripper in (ClearSolutions(), ClearHiddenTests()):
        notebook, _ = stripper.preprocess(notebook, {})
    return notebook


def _without(tag: str, cells: list[NotebookNode]) -> list[NotebookNode]:
    return [cell for cell in cells if tag not in cell.metadata.get("tags", [])]


def _split(cells: list[NotebookNode]) -> Iterator[NotebookNode]:
    """Start a new Markdown cell at each heading, and give each marker its own."""
    for cell in cells:
        if cell.cell_type == "markdown":
            parts = (part.strip() for part in BOUNDARY.split(cell.source) if part)
            yield from (new_markdown_cell(part) for part in parts if part)
        else:
            yield cell


def _gap(text: str) -> str:
    return " " if text[0].isalpha() else "\n\n"


def _answer_name(code: str) -> str:
    last = ast.parse(code).body[-1]
    if not isinstance(last, ast.FunctionDef) or "\n### BEGIN" in f"\n{code}":
        raise ValueError(
            "An answer cell ends with the function to check, and its markers are "
            f"inside functions, so that a blank copy runs:\n{code}"
        )
    return last.name


def _public_check(chapter: str, name: str) -> str:
    arguments = f'"{chapter}/{name}", {name}'
    return f"check({arguments})\n{_hidden(f'grade({arguments})')}"


def _private_check(checks: str, name: str) -> str:
    # In a namespace of their own, since a check and its answer share a name.
    code = f"exec({checks!r}, checks := {{}})\ngrade(checks[{name!r}], {name})"
    return f"# Your {name} is marked here, after you hand it in.\n{_hidden(code)}"


def _hidden(code: str) -> str:
    return (
        "### BEGIN HIDDEN TESTS\n"
        "from bayeslab.exercises import grade\n\n"
        f"{code}\n"
        "### END HIDDEN TESTS"
    )


def _mark(cell: NotebookNode, name: str, points: int | None, solution: bool) -> None:
    cell.metadata["nbgrader"] = {
        "grade": points is not None,
        "grade_id": name,
        "locked": not solution,
        "schema_version": 3,
        "solution": solution,
        "task": False,
    } | ({} if points is None else {"points": points})


def _grade_id(cell: NotebookNode) -> str:
    return cell.metadata.get("nbgrader", {}).get("grade_id", "")
