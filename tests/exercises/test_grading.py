"""Real nbgrader: release a set, mark three submissions, and read the gradebook."""

import csv
import re
import shutil
import subprocess
import sys

import nbformat
import pytest

from tools import build, grading, in_kernel

SET = "02_coins"
VARIANCE = "def beta_sd(a, b):\n    return stats.beta(a, b).var()"
NOISY_BUT_RIGHT = """def next_head(tosses, a, b):
    np.log(0)
    return (a + sum(tosses)) / (a + b + len(tosses))"""


def nbgrader(folder, *arguments):
    command = [sys.executable, "-m", "nbgrader", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def grade_id(cell):
    return cell.metadata.get("nbgrader", {}).get("grade_id")


def submit(course, student, answers, name=SET):
    notebook = nbformat.read(course / "release" / name / f"{name}.ipynb", as_version=4)
    for cell in notebook.cells:
        cell.source = answers.get(grade_id(cell), cell.source)
    folder = course / "submitted" / student / name
    folder.mkdir(parents=True)
    nbformat.write(notebook, folder / f"{name}.ipynb")


def marks(course, name):
    nbgrader(course, "autograde", name)
    nbgrader(course, "export")
    with (course / "grades.csv").open() as file:
        return [row for row in csv.DictReader(file) if row["assignment"] == name]


def test_export_keeps_an_instructors_edits(tmp_path):
    edited = tmp_path / "source" / SET / f"{SET}.ipynb"
    assert grading.export(tmp_path, grading.public_sets())[edited]
    assert ".ipynb)" not in edited.read_text(encoding="utf-8")
    edited.write_text("mine")
    assert not any(grading.export(tmp_path, grading.public_sets()).values())
    assert edited.read_text() == "mine"


@pytest.mark.slow
def test_nbgrader_releases_every_set_and_gives_the_right_marks(tmp_path):
    from nbgrader.api import Gradebook

    grading.export(tmp_path, grading.public_sets())
    nbgrader(tmp_path, "generate_assignment", "*")
    assert len(list(tmp_path.glob("release/*/*.ipynb"))) == len(
        build.exercise_sources()
    )

    master = nbformat.read(tmp_path / "source" / SET / f"{SET}.ipynb", as_version=4)
    perfect = {
        grade_id(cell): cell.source
        for cell in master.cells
        if cell.metadata.get("nbgrader", {}).get("solution")
    }
    submit(tmp_path, "perfect", perfect)
    submit(tmp_path, "blank", {})
    partial = {
        "next_head": NOISY_BUT_RIGHT,
        "beta_sd": VARIANCE,
        "check-beta_sd": "pass",  # deleting a check must not earn its marks
        "simulate_heads": perfect["simulate_heads"],
    }
    submit(tmp_path, "partial", partial)

    rows = marks(tmp_path, SET)
    scores = {row["student_id"]: float(row["score"]) for row in rows}
    assert scores == {"perfect": 11, "partial": 3, "blank": 0}
    # The other four marks are for the written answers, which wait for a person.
    assert {float(row["max_score"]) for row in rows} == {15}
    with Gradebook(f"sqlite:///{tmp_path / 'gradebook.db'}", "bayeslab") as book:
        waiting = [s for s in scores if book.find_submission(SET, s).needs_manual_grade]
    assert waiting == ["perfect"]


@pytest.mark.slow
def test_a_private_set_gives_nothing_away_and_is_marked(tmp_path):
    mine = shutil.copytree(
        in_kernel.ROOT / "tools" / "private_example", tmp_path / "mine"
    )
    course = tmp_path / "marking"
    command = [sys.executable, "-m", "tools.grading", course, "--sets", mine]
    subprocess.run(command, cwd=in_kernel.ROOT, check=True)
    shutil.rmtree(mine)  # the assignment must need nothing from there
    nbgrader(course, "generate_assignment", "quiz")
    released = (course / "release" / "quiz" / "quiz.ipynb").read_text(encoding="utf-8")
    assert not re.search("betabinom|np.prod|convex|solutions|grade\\(", released)

    start = "def all_sound(k, n, m, a, b):\n    return "
    answers = {
        "right": f"{start}stats.beta(a + k, b + n - k).expect(lambda t: (1 - t) ** m)",
        "plug_in": f"{start}(1 - (a + k) / (a + b + n)) ** m",
        "imported": "from bayeslab.exercises.chapter_02 import next_head as all_sound",
    }
    for student, answer in answers.items():
        submit(course, student, {"all_sound": answer}, "quiz")
    submit(course, "blank", {}, "quiz")
    scores = {row["student_id"]: float(row["score"]) for row in marks(course, "quiz")}
    assert scores == {"right": 2, "plug_in": 0, "imported": 0, "blank": 0}
