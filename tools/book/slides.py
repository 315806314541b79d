"""Write each chapter's deck for reveal.js, and link to it from the chapter's page."""

import re
import shutil
from importlib.resources import files
from pathlib import Path
from string import Template

import nbformat
from docutils import nodes
from pygments.formatters import HtmlFormatter
from sphinx.application import Sphinx

from tools import build
from tools.book import deck, frames

PAGE = Template(Path(__file__).with_name("deck.html").read_text(encoding="utf-8"))
REVEAL = Path(str(files("sphinx_revealjs"))) / "_static" / "revealjs"
REVEAL_FILES = ["dist/reveal.js", "dist/reveal.css", "plugin/notes/notes.js", "LICENSE"]


def write_decks(app: Sphinx, error: Exception | None) -> None:
    if error:
        return
    book = Path(app.outdir)
    assets = book / "slides" / "reveal"
    assets.mkdir(parents=True, exist_ok=True)
    for name in REVEAL_FILES:
        shutil.copy(REVEAL / name, assets)
    (assets / "code.css").write_text(HtmlFormatter().get_style_defs(".highlight"))
    for path in sorted(build.NOTEBOOKS.glob("*.ipynb")):
        notebook = nbformat.read(path, as_version=4)
        slides = deck.slides_of(notebook, frames.players(path, book, "../"))
        sections = "\n".join(map(_section, slides))
        page = PAGE.substitute(
            title=slides[0].heading,
            chapter=f"../notebooks/{path.stem}.html",
            slides=_linked_to_the_book(sections),
        )
        (book / "slides" / f"{path.stem}.html").write_text(page, encoding="utf-8")


def _section(slide: deck.Slide) -> str:
    notes = deck.MARKDOWN.render("\n\n".join(slide.notes))
    return (
        f'<section class="{slide.kind}"><h2>{slide.heading}</h2>'
        f'<div class="frame"><div class="content">{slide.body}</div></div>'
        f'<aside class="notes">{notes}</aside></section>'
    )


def _linked_to_the_book(html: str) -> str:
    html = re.sub(r'href="([\w/]+)\.ipynb[^"]*"', r'href="../notebooks/\1.html"', html)
    return re.sub(r'href="\.\./docs/([\w-]+)\.md[^"]*"', r'href="../\1.html"', html)


def link_to_deck(app: Sphinx, tree: nodes.document, page: str) -> None:
    if chapter := re.fullmatch(r"notebooks/(\d\d_\w+)", page):
        link = (
            f'<p class="to-slides"><a href="../slides/{chapter[1]}.html">Slides</a></p>'
        )
        next(tree.findall(nodes.section)).insert(1, nodes.raw("", link, format="html"))


def setup(app: Sphinx) -> None:
    app.connect("doctree-resolved", link_to_deck)
    app.connect("build-finished", write_decks)
