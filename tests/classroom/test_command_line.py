"""`bayeslab start` and `bayeslab doctor`, from the checkout and from a wheel."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import nbformat
import pytest

from bayeslab.__main__ import main
from bayeslab.classroom import course, doctor, editions
from tools import build

ROOT = build.NOTEBOOKS.parent


def start(folder, *options):
    return main(["start", str(folder), "--no-launch", *options])


def notebooks_in(folder):
    return {path.relative_to(folder) for path in folder.rglob("*.ipynb")}


@pytest.mark.parametrize("options", [[], ["--solutions"]])
def test_start_lays_out_a_course_whose_links_all_work(tmp_path, options):
    folder = tmp_path / "my cöurse" / "bayes"
    assert start(folder, *options) == 0
    assert (folder / "02_coins.ipynb").exists()
    assert (folder / "exercises" / "02_coins.ipynb").exists()
    assert (folder / "solutions").exists() == bool(options)
    broken = [
        f"{name}: {target}"
        for name in notebooks_in(folder)
        for cell in nbformat.read(folder / name, as_version=4).cells
        if cell.cell_type == "markdown"
        for target in re.findall(r"\]\(([\w./-]+\.[a-z]+)[#)]", cell.source)
        if not (folder / name.parent / target).exists()
        and (options or "solutions/" not in target)
    ]
    assert not broken


def code_of(path):
    return [cell.source for cell in build.code_cells(nbformat.read(path, as_version=4))]


def test_the_start_page_leads_to_every_chapter_and_the_manual(tmp_path):
    start(tmp_path)
    page = nbformat.read(tmp_path / course.START_PAGE, as_version=4).cells[0].source
    for chapter in build.NOTEBOOKS.glob("*.ipynb"):
        assert f"]({chapter.name})" in page
    assert "](manual/install.ipynb" in page
    glossary = (tmp_path / "manual" / "glossary.ipynb").read_text(encoding="utf-8")
    assert "](../02_coins.ipynb#The-update)" in glossary  # Jupyter keeps the capital


def test_start_keeps_a_students_work_and_restores_what_is_missing(tmp_path, capsys):
    start(tmp_path)
    mine, lost = Path("exercises/02_coins.ipynb"), tmp_path / "02_coins.ipynb"
    (tmp_path / mine).write_text("my answers")
    lost.unlink()
    capsys.readouterr()

    assert start(tmp_path) == 0
    assert (tmp_path / mine).read_text() == "my answers"
    assert code_of(lost) == code_of(build.NOTEBOOKS / lost.name)
    assert "Added 1 " in capsys.readouterr().out


@pytest.fixture
def installed_from(tmp_path, monkeypatch):
    """A small copy of the course, for a test to edit or upgrade."""
    root = tmp_path / "download"
    others = shutil.ignore_patterns("0[3-9]_*", "[12][0-9]_*", "source", "notebooks")
    for folder in ["notebooks", "docs"]:
        shutil.copytree(ROOT / folder, root / folder, ignore=others)
    monkeypatch.setattr(course, "ROOT", root)
    return root


def edit(path, publish=False):
    notebook = nbformat.read(path, as_version=4)
    build.code_cells(notebook)[1].source = "1 / 0"
    nbformat.write(editions.stamp(notebook) if publish else notebook, path)


def test_start_names_only_the_notebooks_with_newer_versions(
    installed_from, tmp_path, capsys
):
    folder = tmp_path / "mine"
    start(folder)
    edit(folder / "01_bayes_theorem.ipynb")
    edit(installed_from / "notebooks" / "02_coins.ipynb", publish=True)
    capsys.readouterr()

    start(folder)
    assert capsys.readouterr().out.endswith("run this again:\n  02_coins.ipynb\n")
    assert "1 / 0" not in code_of(folder / "02_coins.ipynb")


def test_an_edit_made_in_a_clone_is_not_handed_out(installed_from, tmp_path):
    run("git", "init", cwd=installed_from)
    run("git", "add", ".", cwd=installed_from)
    author = ["-c", "user.name=A", "-c", "user.email=a@example.org"]
    run("git", *author, "commit", "-m", "Publish", cwd=installed_from)
    edit(installed_from / "notebooks" / "02_coins.ipynb")

    start(tmp_path / "mine")
    original = code_of(build.NOTEBOOKS / "02_coins.ipynb")
    assert code_of(tmp_path / "mine" / "02_coins.ipynb") == original
    assert "1 / 0" in code_of(installed_from / "notebooks" / "02_coins.ipynb")


def test_nor_is_one_that_git_cannot_undo(installed_from, tmp_path, capsys):
    edit(installed_from / "notebooks" / "02_coins.ipynb")
    start(tmp_path / "mine")
    assert not (tmp_path / "mine" / "02_coins.ipynb").exists()
    assert capsys.readouterr().out.endswith("to get them:\n  02_coins.ipynb\n")


def test_start_explains_a_folder_that_is_a_file(tmp_path, capsys):
    (tmp_path / "notes").write_text("mine")
    assert start(tmp_path / "notes") == 1
    assert "Cannot put the course in" in capsys.readouterr().err
    assert (tmp_path / "notes").read_text() == "mine"


def test_an_interrupted_copy_leaves_no_fragment(tmp_path, monkeypatch):
    def full_disk(*files):
        raise OSError("No space left on device")

    monkeypatch.setattr(nbformat, "write", full_disk)
    assert start(tmp_path) == 1
    assert not notebooks_in(tmp_path)


@pytest.mark.parametrize(
    ("code", "finding"),
    [
        ("import no_such_library", "No module named"),
        ("import os; os._exit(1)", "crash"),
    ],
)
def test_doctor_explains_a_failure(code, finding, monkeypatch, capsys):
    trials = [doctor.Trial("Fine", "pass"), doctor.Trial("Broken", code, "Mend it.")]
    monkeypatch.setattr(doctor, "TRIALS", trials)
    assert main(["doctor"]) == 1
    said = capsys.readouterr().out
    assert re.search(rf"ok +Fine.*Broken.*{finding}.*cannot run.*Mend it", said, re.S)


def test_doctor_explains_a_kernel_left_by_a_deleted_python(
    tmp_path, monkeypatch, capsys
):
    spec = tmp_path / "kernels" / "python3" / "kernel.json"
    spec.parent.mkdir(parents=True)
    spec.write_text(json.dumps({"argv": [str(tmp_path / "gone")], "display_name": "x"}))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    assert main(["doctor"]) == 1
    assert "ipykernel install" in capsys.readouterr().out


def run(*command, cwd, **environment):
    done = subprocess.run(
        command, cwd=cwd, env=os.environ | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(folder, *what):
    """Install in a new environment, and return its folder of commands."""
    run("uv", "venv", "--python", sys.executable, "env", cwd=folder)
    run("uv", "pip", "install", "--python", "env", *what, cwd=folder)
    return Path(sysconfig.get_path("scripts", "venv", {"base": folder / "env"}))


@pytest.mark.slow
def test_the_wheel_runs_the_course_with_no_compiler(tmp_path):
    # By way of the source archive, as for a release, and with no lock file.
    run("uv", "build", "--out-dir", tmp_path, cwd=ROOT)
    (wheel,) = tmp_path.glob("*.whl")
    assert not any("/source/" in name for name in zipfile.ZipFile(wheel).namelist())
    commands = install(tmp_path, wheel)
    home = str(tmp_path / "home")
    os.mkdir(home)

    def as_student(program, *arguments):
        alone = {"PATH": str(commands), "HOME": home}
        return run(commands / program, *arguments, cwd=home, **alone)

    assert "can run the course" in as_student("bayeslab", "doctor")
    as_student("bayeslab", "start", "course", "--no-launch", "--solutions")
    assert notebooks_in(Path(home, "course")) == set(
        map(Path, course.course_files().values())
    )
    # Chapters 15 and 17 read files, which must have come with the package.
    tried = ["solutions/02_*.ipynb", "1[57]_*.ipynb"]
    notebooks = [path for each in tried for path in Path(home, "course").glob(each)]
    as_student("pytest", "--nbval", "--nbval-current-env", *notebooks)


@pytest.mark.slow
@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="not a git checkout")
def test_a_git_url_brings_the_notebooks(tmp_path):
    commands = install(tmp_path, f"git+{ROOT.as_uri()}")
    run(commands / "bayeslab", "start", "course", "--no-launch", cwd=tmp_path)
    assert (tmp_path / "course" / "exercises" / "02_coins.ipynb").exists()
