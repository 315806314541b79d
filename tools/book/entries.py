"""End each API entry with a link to the manual, so that docstrings stay plain."""

from typing import Any

from sphinx.application import Sphinx

from tools.api import manual_page, public_names


def add_link(
    app: Sphinx, kind: str, name: str, entry: Any, options: Any, lines: list[str]
) -> None:
    if name in public_names():
        title, page = manual_page(entry)
        lines += ["", f"In the manual: :doc:`{title} </{page}>`.", ""]


def setup(app: Sphinx) -> None:
    app.connect("autodoc-process-docstring", add_link)
