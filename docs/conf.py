"""Build the book from the committed notebooks: `sphinx-build -W docs DIR`."""

import shutil
from pathlib import Path

from sphinx.application import Sphinx

DOCS = Path(__file__).parent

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
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
nb_execution_mode = "off"

default_role = "literal"
autodoc_member_order = "bysource"
autodoc_typehints = "none"
toc_object_entries_show_parents = "hide"

html_theme = "sphinx_book_theme"
html_use_index = html_domain_indices = False
html_static_path = ["_static"]
html_css_files = ["book.css"]
html_theme_options = {"use_download_button": True, "home_page_in_toc": True}


def point_links_at_the_copy(app: Sphinx, page: str, source: list[str]) -> None:
    """Links are written for the repository's layout, so that they work on GitHub."""
    source[0] = source[0].replace("](../notebooks/", "](notebooks/")
    source[0] = source[0].replace("../docs/", "../")


def setup(app: Sphinx) -> None:
    app.connect("source-read", point_links_at_the_copy)
