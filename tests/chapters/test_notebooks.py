"""Rules that every notebook keeps. nbval checks what they compute."""

import ast
import json
import re

import nbformat
import pytest

from tools import build

SOURCES = build.executed_notebooks()
LOCAL_PATH = r"/(home|Users|root|tmp|work|private|var)/|site-packages|[A-Z]:\\\\[A-Z]"
SILENCING = r"(simplefilter|filterwarnings)\(\s*(action=)?.ignore|np\.seterr|%%capture"


@pytest.fixture(params=SOURCES, ids=lambda p: p.relative_to(build.NOTEBOOKS).as_posix())
def path(request):
    return request.param


@pytest.fixture
def notebook(path):
    return nbformat.read(path, as_version=4)


def outputs_of(notebook):
    return [output for cell in build.code_cells(notebook) for output in cell.outputs]


def figures_in(cell):
    return [o for o in cell.get("outputs", []) if "image/png" in o.get("data", {})]


def count_checks(cell):
    return sum(
        isinstance(node, ast.Assert)
        or (
            isinstance(node, ast.Call)
            and ast.unparse(node.func).split(".")[-1].startswith("check")
        )
        for node in ast.walk(ast.parse(cell.source))
    )


def test_every_chapter_has_a_source():
    assert set(build.NOTEBOOKS.glob("*.ipynb")) <= set(SOURCES)


def test_agrees_with_its_source(path, notebook):
    fresh = build.read_source(SOURCES[path])
    nbformat.validate(notebook)
    if not build.can_reuse(notebook, fresh) or notebook != build.with_outputs(
        fresh, notebook
    ):
        pytest.fail(f"{path.name} is out of date. Run: {build.COMMAND}")


def test_every_cell_was_executed_in_order(notebook):
    # nbval compares nothing in a cell that has no execution count.
    cells = build.code_cells(notebook)
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))


def test_outputs_are_clean(notebook):
    for output in outputs_of(notebook):
        assert output.output_type != "error"
        assert output.get("name") != "stderr", output.text
        data = {k: v for k, v in output.get("data", {}).items() if k != "image/png"}
        text = json.dumps([output.get("text"), data])
        assert "Traceback" not in text
        assert not re.search(LOCAL_PATH, text), text
        assert not {"image/svg+xml", build.WIDGET} & set(data)


def test_nothing_is_silenced_or_skipped(notebook):
    for cell in build.code_cells(notebook):
        assert not re.search(SILENCING, cell.source)
        tags = set(cell.metadata.get("tags", []))
        assert not tags & {"nbval-skip", "raises-exception", "nbval-raises-exception"}


def test_every_figure_has_its_own_alt_text(notebook):
    for cell in notebook.cells:
        if figures := figures_in(cell):
            assert len(figures) == 1, cell.source
            assert len(cell.metadata.get("alt", "").split()) >= 8, cell.source
        else:
            assert "alt" not in cell.metadata, cell.source


def test_is_under_two_megabytes(path):
    assert path.stat().st_size < 2_000_000


def test_has_at_least_three_checks(notebook):
    assert sum(map(count_checks, build.code_cells(notebook))) >= 3


def test_a_check_follows_output_that_nbval_ignores(notebook):
    cells = build.code_cells(notebook)
    for index, cell in enumerate(cells):
        ignored = "nbval-ignore-output" in cell.metadata.get("tags", [])
        if ignored and "explore(" not in cell.source:
            assert any(map(count_checks, cells[index : index + 3])), cell.source


def test_markdown_renders_without_sphinx(notebook):
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            assert not re.search(r"^(```|:::)\{|\{[a-z:]+\}`", cell.source, re.M)


def test_links_lead_to_files(path, notebook):
    prose = "\n".join(c.source for c in notebook.cells if c.cell_type == "markdown")
    for target in re.findall(r"\]\(([\w./]+\.(?:ipynb|md))[#)]", prose):
        assert (path.parent / target).exists(), target
