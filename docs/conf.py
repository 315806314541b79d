"""Build the book from the committed notebooks: `sphinx-build -W docs DIR`."""

import os
import shutil
import sys
from pathlib import Path

from sphinx.application import Sphinx

DOCS = Path(__file__).parent
sys.path.insert(0, str(DOCS.parent))

# Sphinx reads only below this folder, so it gets a copy, which git ignores.
shutil.rmtree(DOCS / "notebooks", ignore_errors=True)
shutil.copytree(
    DOCS.parent / "notebooks",
    DOCS / "notebooks",
    ignore=shutil.ignore_patterns("source", ".*", "*.nc"),
)

project = html_title = "bayeslab"
author = "The bayeslab authors"
copyright = "2027, the bayeslab authors"
language = "en"

extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx-mathjax-offline"]
extensions += [
    f"tools.book.{name}"
    for name in ("players", "slides", "search", "entries", "download")
]
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
nb_execution_mode = "off"
nb_code_prompt_show, nb_code_prompt_hide = "Show the code", "Hide the code"
# Otherwise every formula is an invisible stop for the Tab key.
mathjax3_config = {"options": {"menuOptions": {"settings": {"inTabOrder": False}}}}

default_role = "literal"
autodoc_member_order = "bysource"
autodoc_typehints = "none"
toc_object_entries_show_parents = "hide"

html_theme = "sphinx_book_theme"
html_use_index = html_domain_indices = False
html_static_path = ["_static"]
html_css_files = ["book.css", "player.css"]
html_js_files = ["book.js", "player.js"]
html_theme_options = {
    "use_download_button": True,
    "home_page_in_toc": True,
    # The theme's own search button is a second one, and breaks the phone's menus.
    "navbar_persistent": [],
}
# The publishing workflow sets this, so a fork's book leads to the fork.
if repository := os.environ.get("REPOSITORY_URL"):
    html_theme_options |= {
        "repository_url": repository,
        "repository_branch": "main",
        "use_repository_button": True,
        "use_issues_button": True,
        "launch_buttons": {
            "binderhub_url": "https://mybinder.org",
            "notebook_interface": "jupyterlab",
        },
    }


def point_links_at_the_copy(app: Sphinx, page: str, source: list[str]) -> None:
    """Links are written for the repository's layout, so that they work on GitHub."""
    source[0] = source[0].replace("](../notebooks/", "](notebooks/")
    source[0] = source[0].replace("../docs/", "../")


def setup(app: Sphinx) -> None:
    app.connect("source-read", point_links_at_the_copy)
