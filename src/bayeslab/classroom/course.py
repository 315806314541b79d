"""Find the course's notebooks, and lay them out in a student's folder."""

import shutil
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_BUNDLED = _PACKAGE / "notebooks"
NOTEBOOKS = _BUNDLED if _BUNDLED.is_dir() else _PACKAGE.parents[1] / "notebooks"
"""A wheel carries the notebooks. An editable install reads them from the checkout."""


def course_files(solutions: bool = False) -> list[Path]:
    """List the notebooks, relative to `NOTEBOOKS`.

    >>> Path("exercises/02_coins.ipynb") in course_files()
    True
    """
    folders = [".", "exercises", *(["solutions"] if solutions else [])]
    found = [sorted((NOTEBOOKS / folder).glob("[0-9]*.ipynb")) for folder in folders]
    if not all(found):
        raise FileNotFoundError(f"{NOTEBOOKS} lacks notebooks. Install bayeslab again.")
    return [path.relative_to(NOTEBOOKS) for paths in found for path in paths]


def lay_out(folder: Path, solutions: bool = False) -> tuple[list[Path], list[Path]]:
    """Copy the notebooks that `folder` lacks. Return those added and those kept."""
    added, kept = [], []
    for name in course_files(solutions):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        try:
            _copy_new(NOTEBOOKS / name, folder / name)
            added.append(name)
        except FileExistsError:
            kept.append(name)
    return added, kept


def _copy_new(source: Path, target: Path) -> None:
    # Mode "x" refuses any existing name, even a dangling link.
    copy = target.open("xb")
    try:
        with copy, source.open("rb") as original:
            shutil.copyfileobj(original, copy)
    except BaseException:
        target.unlink()  # or the next run would keep the fragment as the student's
        raise
