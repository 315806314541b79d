"""Use each chapter as students do: change its inputs, Run All, and go back to cells."""

import tomllib
from copy import deepcopy
from pathlib import Path

import pytest
from nbformat.v4 import new_code_cell

from tools import build, in_kernel
from tools.edits import edited

RUNS = {
    f"{file.stem}-{name}": {"chapter": file.stem, "goes_back": number == 0, **run}
    for file in sorted((Path(__file__).parent / "changes").glob("*.toml"))
    for number, (name, run) in enumerate(
        tomllib.loads(file.read_text(encoding="utf-8")).items()
    )
}
each_run = pytest.mark.parametrize("run", RUNS.values(), ids=RUNS)


def shown_by(cell):
    """A cell's text and pictures, without warnings, which Python gives only once."""
    return [
        output.get("text") or dict(output.data)
        for output in cell.outputs
        if output.get("name") != "stderr"
    ]


def words_of(cell):
    parts = (each.get("text") or each.data["text/plain"] for each in cell.outputs)
    return "\n".join(parts)


def test_every_chapter_is_changed():
    chapters = {path.stem for path in build.NOTEBOOKS.glob("*.ipynb")}
    assert {run["chapter"] for run in RUNS.values()} == chapters


@each_run
def test_still_applies(run):
    assert edited(run["chapter"], run["edits"]) != edited(run["chapter"], [])
    assert run["shows"]


@pytest.mark.slow
@each_run
def test_runs_to_the_end_and_its_labels_follow(run):
    notebook = edited(run["chapter"], run["edits"])
    forwards = build.code_cells(notebook)
    # Backwards, each cell meets whatever the later ones have left behind.
    backwards = deepcopy(forwards[::-1]) if run["goes_back"] else []
    notebook.cells = [new_code_cell(in_kernel.LIST_FIGURE_TEXT), *forwards, *backwards]
    for number, cell in enumerate(notebook.cells):
        cell.id = str(number)

    cells = build.execute(notebook).cells[1:]

    first, again = cells[: len(forwards)], cells[len(forwards) :][::-1]
    # A slider panel has a random id, and is tested at its limits elsewhere.
    said = "\n".join(words_of(cell) for cell in first if not in_kernel.has_panel(cell))
    faults = [f"Missing: {text}" for text in run["shows"] if text not in said]
    faults += [f"Still there: {text}" for text in run.get("gone", []) if text in said]
    faults += [
        f"Differs on going back:\n{before.source}"
        for before, after in zip(first, again, strict=False)
        if not in_kernel.has_panel(before) and shown_by(before) != shown_by(after)
    ]
    print(said)
    assert not faults, "\n".join(faults)
