"""Rules that every notebook keeps. nbval checks what they compute."""

import ast
import json
import re
from collections import Counter

import nbformat
import pytest

from tools import build, dataflow, in_kernel

SOURCES = build.executed_notebooks()
LOCAL_PATH = r"/(home|Users|root|tmp|work|private|var)/|site-packages|[A-Z]:\\\\[A-Z]"
SILENCING = (
    r"(simplefilter|filterwarnings)\(\s*(action=)?.ignore|np\.seterr|%%capture"
    r"|quiet=|progressbar=|compute_convergence_checks|getLogger"
)
WEAK = r"isfinite|isnan|isinstance|\.shape ==|is not None"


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


def checks_in(code):
    """List the assertions and check calls that say more than a value's type or size."""
    return [
        node
        for node in ast.walk(ast.parse(code))
        if (
            isinstance(node, ast.Assert) and not re.search(WEAK, ast.unparse(node.test))
        )
        or (
            isinstance(node, ast.Call)
            and ast.unparse(node.func).split(".")[-1].startswith("check")
        )
    ]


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
    assert not build.surprises(notebook)
    for output in outputs_of(notebook):
        assert output.output_type != "error"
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
    assert sum(len(checks_in(c.source)) for c in build.code_cells(notebook)) >= 3


def test_every_assertion_says_what_failed(notebook):
    for cell in build.code_cells(notebook):
        for node in ast.walk(ast.parse(cell.source)):
            assert not isinstance(node, ast.Assert) or node.msg, ast.unparse(node)


def test_output_that_nbval_ignores_is_checked(path, notebook):
    cells = build.code_cells(notebook)
    flow = [dataflow.names_of(cell.source) for cell in cells]
    variables = set().union(*(names.bound for names in flow[1:]))  # not the imports
    example = checks_in(in_kernel.worked_example(path))
    for index, cell in enumerate(cells):
        if build.has_tag(cell, "nbval-ignore-output") and not in_kernel.has_panel(cell):
            shown = (flow[index].bound | flow[index].read) & variables
            checks = [c for each in cells for c in checks_in(each.source)] + example
            checked = [dataflow.names_of(ast.unparse(c)).read for c in checks]
            assert any(shown & names for names in checked), cell.source


def test_a_name_that_passes_between_cells_is_set_in_only_one(notebook):
    # Otherwise, going back to a cell would silently read a later cell's value.
    flow = [dataflow.names_of(cell.source) for cell in build.code_cells(notebook)]
    times_bound = Counter(name for names in flow for name in names.bound)
    inherited = set().union(*(names.read for names in flow))
    assert not sorted(name for name in inherited if times_bound[name] > 1)


def test_plotting_is_folded_and_holds_no_checks(notebook):
    for cell in build.code_cells(notebook):
        if build.has_tag(cell, build.FOLDED):
            # JupyterLab shows a folded cell's first line.
            assert cell.source.startswith("# "), cell.source
            assert "alt" not in cell.metadata or not checks_in(cell.source), cell.source
        elif "alt" in cell.metadata:
            assert len(cell.source.splitlines()) <= 8, cell.source


def test_open_cells_are_short(path, notebook):
    if path.parent == build.NOTEBOOKS:
        cells = build.code_cells(notebook)[1:]
        shown = [c.source for c in cells if not build.has_tag(c, build.FOLDED)]
        lengths = [sum(map(bool, source.splitlines())) for source in shown]
        assert max(lengths) <= 20, shown[lengths.index(max(lengths))]
        assert sum(length < 10 for length in lengths) >= 0.75 * len(lengths), lengths


def test_a_chapter_names_its_inputs_and_invites_changes(path, notebook):
    if path.parent == build.NOTEBOOKS:
        assert any(build.has_tag(cell, "inputs") for cell in notebook.cells)
        assert any("## Change something\n" in cell.source for cell in notebook.cells)


def test_markdown_renders_without_sphinx(notebook):
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            assert not re.search(r"^(```|:::)\{|\{[a-z:]+\}`", cell.source, re.M)


def test_links_lead_to_files(path, notebook):
    prose = "\n".join(c.source for c in notebook.cells if c.cell_type == "markdown")
    for target in re.findall(r"\]\(([\w./]+\.(?:ipynb|md))[#)]", prose):
        assert (path.parent / target).exists(), target
