"""Write an nbgrader course folder, with one assignment for each exercise set.

`python -m tools.grading DIR` never overwrites, so your edits to a set are safe.
With `--sets FOLDER` it takes your own sets, each a NAME.md and its checks in NAME.py.
"""

import argparse
import re
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from tools import build, exercise_sets

CONFIG = """c = get_config()  # noqa: F821
c.CourseDirectory.course_id = "bayeslab"
# nbgrader's 30 seconds a cell is too few for PyMC's first run on a busy machine.
c.Execute.timeout = 300
"""
RELATIVE_LINK = re.compile(r"\[([^\]]+)\]\([\w./-]+\.(?:ipynb|md)[^)]*\)")
PRIVATE_INSTRUCTIONS = (
    "Replace each `raise NotImplementedError()` with your code, and write in the cells "
    "that ask for your answer. Your functions will be tried on several inputs after "
    "you hand this in, so test them yourself first."
)


def public_sets() -> dict[str, NotebookNode]:
    sources = build.exercise_sources()
    return {each.stem: exercise_sets.master(build.convert(each)) for each in sources}


def private_sets(folder: Path) -> dict[str, NotebookNode]:
    sets = {}
    for checks in sorted(folder.glob("*.py")):
        code = checks.read_text(encoding="utf-8")
        notebook = build.convert(checks.with_suffix(".md"), code)
        sets[checks.stem] = exercise_sets.master(notebook, PRIVATE_INSTRUCTIONS)
    if not sets:
        raise FileNotFoundError(f"{folder} has no NAME.md with its checks in NAME.py.")
    return sets


def export(folder: Path, sets: dict[str, NotebookNode]) -> dict[Path, bool]:
    """Write the files that `folder` lacks. Map each file to whether it is new."""
    texts = {folder / "nbgrader_config.py": CONFIG}
    for name, notebook in sets.items():
        for cell in notebook.cells:
            if cell.cell_type == "markdown":
                # An assignment is handed out alone, with no chapters beside it.
                cell.source = RELATIVE_LINK.sub(r"\1", cell.source)
        texts[folder / "source" / name / f"{name}.ipynb"] = nbformat.writes(notebook)
    is_new = {path: not path.exists() for path in texts}
    for path, text in texts.items():
        if is_new[path]:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
    return is_new


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m tools.grading", description=__doc__
    )
    parser.add_argument("folder", metavar="DIR", type=Path)
    parser.add_argument("--sets", metavar="FOLDER", type=Path, help="your own sets")
    arguments = parser.parse_args()
    try:
        sets = private_sets(arguments.sets) if arguments.sets else public_sets()
    except (OSError, ValueError) as error:
        parser.exit(1, f"{error}\n")
    for path, is_new in export(arguments.folder, sets).items():
        print("Wrote" if is_new else "Kept (delete it to write it again):", path)


if __name__ == "__main__":
    main()
