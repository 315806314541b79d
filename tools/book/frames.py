"""Frames of a chapter's sliders and animations, which play with no kernel.

They are kept under _build/frames until the chapter's outputs or code change.
"""

import base64
import hashlib
import io
import json
import shutil
from html import escape
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell
from PIL import Image, ImageSequence

from tools import build, in_kernel

CACHE = in_kernel.ROOT / "_build" / "frames"


def players(path: Path, book: Path, to_book: str) -> dict[int, str]:
    """Copy a notebook's frames into the book. Return each such cell's HTML."""
    notebook = nbformat.read(path, as_version=4)
    code = [(cell.source, cell.outputs) for cell in build.code_cells(notebook)]
    cached = CACHE / hashlib.sha256(json.dumps(code).encode()).hexdigest()[:12]
    cells = list(enumerate(notebook.cells))
    sliders = [n for n, cell in cells if in_kernel.has_panel(cell)]
    films = {n: film for n, cell in cells if (film := _animation(cell))}
    html = {}
    for order, index in enumerate(sorted([*sliders, *films])):
        folder = cached / str(order)
        if not (folder / "controls.json").exists():
            if index in films:
                _save_animation(films[index], folder)
            else:
                _save_sliders(notebook, sliders, sorted([*sliders, *films]), cached)
        name = f"_frames/{cached.name}/{order}"
        shutil.copytree(folder, book / name, dirs_exist_ok=True)
        html[index] = _player(folder, to_book + name, notebook.cells[index])
    return html


def _animation(cell: NotebookNode) -> Image.Image | None:
    for output in cell.get("outputs", []):
        if png := output.get("data", {}).get("image/png"):
            picture = Image.open(io.BytesIO(base64.b64decode(png)))
            if picture.is_animated:
                return picture
    return None


def _save_animation(film: Image.Image, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    # The first picture is the still for viewers that cannot animate.
    frames = [(f.copy(), f.info.get("duration")) for f in ImageSequence.Iterator(film)][
        1:
    ]
    for number, (frame, _) in enumerate(frames):
        frame.save(folder / f"{number}.png")
    control = {
        "name": "frame",
        "labels": [str(number + 1) for number in range(len(frames))],
        "start": len(frames) - 1,
        "milliseconds": min(duration for _, duration in frames),
    }
    (folder / "controls.json").write_text(json.dumps([control]))


def _save_sliders(
    notebook: NotebookNode, sliders: list[int], order: list[int], cached: Path
) -> None:
    """Run the chapter as far as its last slider, saving each panel as it appears."""
    cells = []
    for index, cell in enumerate(notebook.cells[: sliders[-1] + 1]):
        cells.append(cell)
        if index in sliders:
            folder = cached / str(order.index(index))
            folder.mkdir(parents=True, exist_ok=True)
            cells.append(new_code_cell(in_kernel.save_frames(folder)))
    build.execute(nbformat.from_dict({**notebook, "cells": cells}))


def _player(folder: Path, address: str, cell: NotebookNode) -> str:
    controls = json.loads((folder / "controls.json").read_text())
    start = 0
    for control in controls:
        start = start * len(control["labels"]) + control["start"]
    names = ", ".join(control["name"] for control in controls)
    alt = cell.metadata.get("alt", f"The figure, redrawn by the sliders for {names}.")
    return (
        f'<div class="player" data-frames="{address}" '
        f'data-controls="{escape(json.dumps(controls))}">'
        f'<img src="{address}/{start}.png" alt="{escape(alt)}"></div>'
    )
