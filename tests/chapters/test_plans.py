"""The teaching plans, held against what each chapter says of itself."""

import re

import pytest

from tools import build, in_kernel

SOURCES = {
    int(path.name[:2]): path.read_text(encoding="utf-8")
    for path in sorted((build.NOTEBOOKS / "source").glob("*.md"))
}
TEACHING = (in_kernel.ROOT / "docs" / "teaching.md").read_text(encoding="utf-8")
SECOND_LECTURE = "\n*A second lecture can begin here.*\n\n## "


def builds_on(chapter):
    line = re.search(r"\*\*Builds on\*\*(.*)\*\*Takes", SOURCES[chapter])[1]
    return {int(number) for number in re.findall(r"\]\((\d\d)_", line)}


def sessions_of(plan):
    section = TEACHING.split(f"### {plan}\n")[1].split("\n#")[0]
    cells = re.findall(r"^\|[^|]+\| ([\d, ]+) \|", section, re.M)
    return [[int(number) for number in cell.split(",")] for cell in cells]


@pytest.mark.parametrize(
    ("plan", "sessions"),
    [
        ("An applied course", 14),
        ("A computation course", 14),
        ("A one-day workshop", 6),
    ],
)
def test_a_chapter_comes_after_all_that_it_builds_on(plan, sessions):
    assert len(sessions_of(plan)) == sessions
    order = [chapter for session in sessions_of(plan) for chapter in session]
    for place, chapter in enumerate(order):
        assert builds_on(chapter) <= set(order[:place]), chapter


def test_applied_projects_start_by_week_nine():
    assert any(25 in week for week in sessions_of("An applied course")[:9])


def test_the_modelling_route_needs_only_the_first_three_chapters():
    for chapter in range(18, 26):
        assert set() < builds_on(chapter) <= {1, 2, 3, *range(18, chapter)}


@pytest.mark.parametrize("chapter", SOURCES)
def test_a_long_chapter_marks_its_second_lecture(chapter):
    length = re.search(r"\*\*Takes\*\* about (two hours|\d+)", SOURCES[chapter])[1]
    is_long = length == "two hours" or int(length) >= 100
    assert SOURCES[chapter].count(SECOND_LECTURE) == is_long
