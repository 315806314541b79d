"""Proof that the chapters' checks can fail: break the package, and watch them do so."""

import shutil
import tomllib
from pathlib import Path

import nbformat
import pytest
from nbclient.exceptions import CellExecutionError

import bayeslab
from tools import build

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
    assert (PACKAGE / bug["file"]).read_text(encoding="utf-8").count(bug["right"]) == 1


@pytest.mark.slow
@each_bug
def test_fails_a_numerical_check(bug, tmp_path):
    broken = shutil.copytree(PACKAGE, tmp_path / "bayeslab") / bug["file"]
    source = broken.read_text(encoding="utf-8")
    broken.write_text(source.replace(bug["right"], bug["wrong"]), encoding="utf-8")
    notebook = nbformat.read(build.NOTEBOOKS / f"{bug['chapter']}.ipynb", as_version=4)

    # Outputs are not compared here, so a changed listing cannot be what fails.
    with pytest.raises(CellExecutionError) as failure:
        build.execute(notebook, PYTHONPATH=str(tmp_path))

    assert failure.value.ename == "AssertionError", failure.value
    assert bug["caught_by"] in failure.value.traceback.split("------------------")[1]
