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
from bayeslab.classroom import course, doctor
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
    ]
    assert not broken


def test_start_keeps_a_students_work_and_restores_what_is_missing(tmp_path, capsys):
    start(tmp_path)
    mine, lost = Path("exercises/02_coins.ipynb"), tmp_path / "02_coins.ipynb"
    (tmp_path / mine).write_text("my answers")
    lost.unlink()
    capsys.readouterr()

    assert start(tmp_path) == 0
    assert (tmp_path / mine).read_text() == "my answers"
    assert lost.read_bytes() == (build.NOTEBOOKS / lost.name).read_bytes()
    said = capsys.readouterr().out
    assert f"Kept your {mine}" in said
    assert "Added 1 " in said


def test_start_explains_a_folder_that_is_a_file(tmp_path, capsys):
    (tmp_path / "notes").write_text("mine")
    assert start(tmp_path / "notes") == 1
    assert "Cannot put the course in" in capsys.readouterr().err
    assert (tmp_path / "notes").read_text() == "mine"


def test_an_interrupted_copy_leaves_no_fragment(tmp_path, monkeypatch):
    def full_disk(*files):
        raise OSError("No space left on device")

    monkeypatch.setattr(shutil, "copyfileobj", full_disk)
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
    assert notebooks_in(Path(home, "course")) == set(course.course_files(True))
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
