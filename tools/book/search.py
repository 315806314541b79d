"""Make a search lead to the place: a term's section, or a function's entry."""

import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.search import js_index

GLOSSARY_ROW = re.compile(r"^\| \[(.+?)\]\((.+?)\.(?:ipynb|md)#(.+?)\)", re.M)


def places(app: Sphinx) -> Iterator[tuple[str, str, str]]:
    """Give each query that has one right answer, with its page and anchor."""
    glossary = (Path(app.srcdir) / "glossary.md").read_text(encoding="utf-8")
    for names, target, slug in GLOSSARY_ROW.findall(glossary):
        page = posixpath.normpath(f"docs/{target}").removeprefix("docs/")
        _, anchor, _ = app.env.metadata[page]["myst_slugs"][slug]
        for name in re.split(r" \(|\)|, ", names):
            if name:
                yield name, page, anchor
    for name, entry in app.env.domains["py"].objects.items():
        short = name.removeprefix("bayeslab.")
        for spelling in (short, f"bl.{short}"):
            yield spelling, entry.docname, entry.node_id


def add_places(app: Sphinx, error: Exception | None) -> None:
    if error:
        return
    file = Path(app.outdir) / "searchindex.js"
    index = js_index.loads(file.read_text(encoding="utf-8"))
    for query, page, anchor in places(app):
        is_main = True  # which ranks it above every match in running text
        entry = [index["docnames"].index(page), anchor, is_main]
        index["indexentries"][query.lower()] = [entry]
    file.write_text(js_index.dumps(index), encoding="utf-8")


def setup(app: Sphinx) -> None:
    app.connect("build-finished", add_places)
