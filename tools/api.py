"""The package's public names, and the page of the manual that covers each."""

import re
from pathlib import Path
from typing import Any

import bayeslab
from bayeslab import plots, templates

API_PAGE = Path(__file__).parents[1] / "docs" / "api.md"
ROW = re.compile(r"^\| \[(.+?)\]\((.+?)\.md\) \|(.+)", re.M)


def public_names() -> dict[str, Any]:
    """Return every public function and class, by the name that a user imports."""
    return {
        f"{module.__name__}.{name}": entry
        for module in (bayeslab, plots, templates)
        for name in module.__all__
        if callable(entry := getattr(module, name))
    }


def manual_page(entry: Any) -> tuple[str, str]:
    """Return the title and page of the row of docs/api.md that lists its module."""
    rows = ROW.findall(API_PAGE.read_text(encoding="utf-8"))
    pages = {
        module: (title, page)
        for title, page, modules in rows
        for module in re.findall(r"`(.+?)`", modules)
    }
    module = entry.__module__.removeprefix("bayeslab.")
    return pages.get(module) or pages[module.partition(".")[0]]
