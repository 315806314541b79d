"""Rules that every exercise set keeps. nbval shows that the solutions pass."""

import re

import matplotlib.pyplot as plt
import nbformat
import pytest

from bayeslab.exercises import grade, marking
from tools import build, exercise_sets

SOURCES = build.exercise_sources()
each_set = pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.stem)


def student_copy(source):
    return nbformat.read(build.student_path(source), as_version=4)


def names_checked(notebook):
    code = "\n".join(cell.source for cell in build.code_cells(notebook))
    return re.findall(r'^check\("(.+?)"', code, re.M)


def test_every_chapter_has_a_set_and_every_set_has_checks():
    chapters = sorted(path.stem for path in build.NOTEBOOKS.glob("*.ipynb"))
    assert [source.stem for source in SOURCES] == chapters
    assert marking.chapters() == [name[:2] for name in chapters]
    for folder in ["exercises", "solutions"]:
        built = sorted((build.NOTEBOOKS / folder).glob("*.ipynb"))
        assert [path.stem for path in built] == chapters


@each_set
def test_has_five_numbered_exercises_of_every_difficulty(source):
    headings = exercise_sets.HEADING.findall(source.read_text(encoding="utf-8"))
    numbers, levels = zip(*headings, strict=True)
    chapter = int(source.stem[:2])
    assert list(numbers) == [f"{chapter}.{i + 1}" for i in range(max(5, len(numbers)))]
    assert set(levels) == set(exercise_sets.POINTS)


@each_set
def test_asks_for_a_judgement_in_words(source):
    sections = source.read_text(encoding="utf-8").split("\n## ")
    asking = [text for text in sections if re.match(r"[\d.]+ Your judgement: ", text)]
    assert any("\n### BEGIN SOLUTION" in text for text in asking)


@each_set
def test_links_to_its_solutions(source):
    assert (
        f"(../solutions/{source.stem}.ipynb)" in student_copy(source).cells[-1].source
    )


@each_set
def test_a_driven_check_tells_the_student_what_it_does(source):
    for name, exercise in marking.exercises_of(source.stem[:2]).items():
        assert not hasattr(exercise, "run") or exercise.run.__doc__, name


@each_set
def test_every_check_is_used_once(source):
    defined = marking.exercises_of(source.stem[:2])
    assert sorted(names_checked(student_copy(source))) == sorted(defined)


@each_set
def test_each_wrong_answer_fails_with_its_hint(source, subtests):
    for name, exercise in marking.exercises_of(source.stem[:2]).items():
        assert exercise.mistakes, f"{name} names no wrong answer"
        for mistake in exercise.mistakes:
            with subtests.test(f"{name}: {mistake.function.__name__}"):
                verdict = marking.verdict(name, exercise.as_answer(mistake.function))
                assert verdict.startswith("Not yet.")
                assert mistake.hint in verdict


@each_set
def test_untouched_copy_runs_and_earns_nothing(source, capsys, monkeypatch):
    # No kernel is needed, which saves importing PyMC once a chapter.
    monkeypatch.setattr(plt, "show", lambda: plt.close("all"))
    notebook, namespace = student_copy(source), {"__name__": "__main__"}
    with plt.rc_context():
        for cell in build.code_cells(notebook):
            capsys.readouterr()
            exec(cell.source, namespace)
            if cell.source.startswith('check("'):
                assert capsys.readouterr().out == "Not attempted.\n", cell.source
    for name in names_checked(notebook):
        with pytest.raises(AssertionError, match="Not attempted"):
            grade(name, namespace[name.split("/")[1]])


@each_set
def test_student_copy_is_current_and_holds_no_answers(source):
    master, copy = exercise_sets.master(build.convert(source)), student_copy(source)
    nbformat.validate(copy)
    # An id is a digest of the cell before it was stripped.
    assert [c.id for c in copy.cells] == [c.id for c in master.cells], build.COMMAND
    for cell, original in zip(copy.cells, master.cells, strict=True):
        assert not re.search("### (BEGIN|END)", cell.source)
        assert not cell.get("outputs")
        if "nbgrader" not in cell.metadata:
            assert cell == original, build.COMMAND
        elif cell.metadata.nbgrader.solution:
            assert re.search("YOUR (CODE|ANSWER) HERE", cell.source)


@each_set
def test_solutions_pass_and_read_cleanly(source):
    path = build.NOTEBOOKS / "solutions" / f"{source.stem}.ipynb"
    notebook = nbformat.read(path, as_version=4)
    assert names_checked(notebook) == names_checked(student_copy(source))
    assert not build.failed_checks(notebook)
    assert notebook.cells[0].source.splitlines()[0].endswith(": solutions")
    assert not any(re.search("### (BEGIN|END)", c.source) for c in notebook.cells)


@pytest.mark.slow
@each_set
def test_student_copy_is_what_nbgrader_makes(source):
    assert student_copy(source) == build.blank_copy(source)
