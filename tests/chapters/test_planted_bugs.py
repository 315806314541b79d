"""Proof that the chapters' checks can fail: break the code, and watch them do so."""

import shutil
import tomllib
from pathlib import Path

import pytest
from nbclient.exceptions import CellExecutionError

import bayeslab
from tools import build
from tools.edits import edited

PACKAGE = Path(bayeslab.__file__).parent
BUGS = {
    f"{file.stem}-{name}": {"chapter": file.stem, **bug}
    for file in sorted((Path(__file__).parent / "planted_bugs").glob("*.toml"))
    for name, bug in tomllib.loads(file.read_text(encoding="utf-8")).items()
}
each_bug = pytest.mark.parametrize("bug", BUGS.values(), ids=BUGS)


def test_every_chapter_after_the_first_has_one():
    chapters = sorted(path.stem for path in build.NOTEBOOKS.glob("*.ipynb"))
    assert {bug["chapter"] for bug in BUGS.values()} == set(chapters[1:])


@each_bug
def test_still_applies(bug):
    if "file" in bug:
        text = (PACKAGE / bug["file"]).read_text(encoding="utf-8")
        assert text.count(bug["right"]) == 1
    cells = build.code_cells(chapter_with(bug))
    assert any(bug["caught_by"] in cell.source for cell in cells)


@pytest.mark.slow
@each_bug
def test_fails_a_numerical_check(bug, tmp_path):
    copy = shutil.copytree(PACKAGE, tmp_path / "bayeslab")
    if "file" in bug:
        source = (copy / bug["file"]).read_text(encoding="utf-8")
        broken = source.replace(bug["right"], bug["wrong"])
        (copy / bug["file"]).write_text(broken, encoding="utf-8")

    # Outputs are not compared here, so a changed listing cannot be what fails.
    with pytest.raises(CellExecutionError) as failure:
        build.execute(chapter_with(bug), PYTHONPATH=str(tmp_path))

    assert failure.value.ename == "AssertionError", failure.value
    assert bug["caught_by"] in failure.value.traceback.split("------------------")[1]


def chapter_with(bug):
    """A bug that names no file of the package is planted in the chapter itself."""
    edits = [] if "file" in bug else [(bug["right"], bug["wrong"])]
    return edited(bug["chapter"], edits)
