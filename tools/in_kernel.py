"""Code for the extra cells that tests and benchmarks run in a notebook's kernel."""

from pathlib import Path


def _call(module: str, function: str, arguments: str = "") -> str:
    # A kernel cannot import `tools`, and the notebook's names must be left alone.
    path = str(Path(__file__).with_name(f"{module}.py"))
    return f"__import__('runpy').run_path({path!r})[{function!r}]({arguments})"


STRIP_MACHINE = _call("bare_machine", "strip")
LIST_FIGURE_TEXT = _call("figure_text", "install")
ROOT = Path(__file__).parents[1]


def worked_example(notebook: Path) -> str:
    """Return the assertions that hold for a notebook's own inputs, if it has any."""
    name = notebook.parent.name, notebook.with_suffix(".py").name
    folder = ROOT / "tests" / "chapters" / "examples"
    file = folder.joinpath(*name) if name[0] == "solutions" else folder / name[1]
    return file.read_text(encoding="utf-8") if file.exists() else ""


def has_panel(cell) -> bool:
    return cell.cell_type == "code" and "explore(" in cell.source


def count_panels(notebook) -> int:
    return sum(map(has_panel, notebook.cells))


def try_sliders(notebook) -> str:
    """Return an expression that tries a notebook's sliders and gives their timings."""
    return _call("sliders", "try_limits", str(count_panels(notebook)))


def save_frames(folder: Path) -> str:
    return _call("sliders", "save_frames", repr(str(folder)))
