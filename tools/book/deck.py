"""Cut a built chapter into slides: one figure, equation or listing each.

The prose becomes the speaker's notes.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from mdit_py_plugins.dollarmath import dollarmath_plugin
from nbformat import NotebookNode
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from tools import build

LINES_A_SLIDE = 20
ITEMS_A_SLIDE = 4
ROWS_A_SLIDE = 5
LONGEST_LEAD = 200
"""Characters. A longer sentence before an equation stays in the notes."""


@dataclass
class Slide:
    heading: str
    body: str
    kind: str
    notes: list[str] = field(default_factory=list)


def _maths(tex: str, options: dict) -> str:
    marks = ("\\[", "\\]") if options["display_mode"] else ("\\(", "\\)")
    return escape(tex).join(marks)


MARKDOWN = MarkdownIt().enable("table").use(dollarmath_plugin, renderer=_maths)


def slides_of(notebook: NotebookNode, players: dict[int, str]) -> list[Slide]:
    slides: list[Slide] = []
    heading, prose = "", []

    def add(kind: str, body: str) -> None:
        # One paragraph belongs to the title or result above it. The rest lead on.
        reads_aloud = slides and slides[-1].kind in ("figure", "output", "title")
        if reads_aloud and len(prose) > 1:
            slides[-1].notes.append(prose.pop(0))
        slides.append(Slide(heading, body, kind, [*prose]))
        prose.clear()

    first_code = build.code_cells(notebook)[0]  # only imports
    for index, cell in enumerate(notebook.cells):
        if index in players:
            add("figure", players[index])
        elif cell.cell_type == "code":
            for kind, body in _code_slides(cell) if cell is not first_code else []:
                has_room = kind != "figure" and body.count("\n") < LINES_A_SLIDE - 6
                add(kind, (_lead(prose) if has_room else "") + body)
        else:
            for kind, text in _blocks(cell.source):
                if kind == "heading":
                    if slides:
                        slides[-1].notes += prose
                    prose.clear()
                    if text == "## References":
                        return slides
                    heading = MARKDOWN.renderInline(text.lstrip("# "))
                    if not text.startswith("###"):
                        add("section" if slides else "title", "")
                elif kind == "paragraph":
                    prose.append(text)
                else:
                    lead = _lead(prose) if kind != "blockquote" else ""
                    add(kind, lead + MARKDOWN.render(text))
    slides[-1].notes += prose
    return slides


def _blocks(source: str) -> Iterator[tuple[str, str]]:
    """Split Markdown into its top-level blocks, and a long list or table further."""
    lines = source.splitlines()
    for node in SyntaxTreeNode(MARKDOWN.parse(source)).children:
        start, end = node.map
        header, starts = [], [start]
        if node.type.endswith("list"):
            starts = [item.map[0] for item in node.children[::ITEMS_A_SLIDE]]
        elif node.type == "table":
            header = lines[start : start + 2]
            count = -(-(end - start - 2) // ROWS_A_SLIDE)
            starts = [start + 2 + (end - start - 2) * n // count for n in range(count)]
        for first, last in zip(starts, [*starts[1:], end], strict=True):
            text = "\n".join(header + lines[first:last]).strip()
            yield "paragraph" if node.type == "html_block" else node.type, text


def _lead(prose: list[str]) -> str:
    """Give an equation, a list or a short listing the sentence that introduces it."""
    sentence = re.split(r"(?<=[.?]) (?=[A-Z*])", prose[-1])[-1] if prose else ""
    is_whole = sentence.count("**") % 2 == sentence.count("$") % 2 == 0
    if not (is_whole and 0 < len(sentence) <= LONGEST_LEAD):
        return ""
    return f'<p class="lead">{MARKDOWN.renderInline(sentence)}</p>'


def _code_slides(cell: NotebookNode) -> Iterator[tuple[str, str]]:
    data = [output.get("data", {}) for output in cell.outputs]
    listings = [each["text/markdown"] for each in data if "text/markdown" in each]
    printed = "".join(output.get("text", "") for output in cell.outputs).rstrip()
    is_folded = build.has_tag(cell, build.FOLDED)
    source = "" if is_folded or cell.source.startswith("bl.show(") else cell.source
    if source and printed and f"{source}\n{printed}".count("\n") < LINES_A_SLIDE - 2:
        yield "output", _listing(_coloured(source)) + _printed(printed)
    else:
        yield from (("listing", _listing(part)) for part in _pages(_coloured(source)))
        yield from (("output", _printed(part)) for part in _pages(printed))
    for listing in listings:
        if listing.startswith("```python"):
            code = listing.removeprefix("```python\n").removesuffix("```")
            yield from (("listing", _listing(part)) for part in _pages(_coloured(code)))
        else:
            yield from (
                ("output", MARKDOWN.render(text)) for _, text in _blocks(listing)
            )
    for png in (each["image/png"] for each in data if "image/png" in each):
        alt = escape(cell.metadata.get("alt", ""))
        yield "figure", f'<img src="data:image/png;base64,{png}" alt="{alt}">'


def _pages(text: str) -> list[str]:
    """Split text into the fewest slides, of about equal length."""
    lines = text.splitlines()
    count = -(-len(lines) // LINES_A_SLIDE)
    cuts = [round(page * len(lines) / count) for page in range(count)]
    return [
        "\n".join(lines[a:b]) for a, b in zip(cuts, [*cuts[1:], None], strict=False)
    ]


def _coloured(code: str) -> str:
    """Colour code before it is split, or half a docstring would read as code."""
    return highlight(code, PythonLexer(), HtmlFormatter(nowrap=True)).rstrip()


def _listing(html: str) -> str:
    return f'<pre class="highlight">{html}</pre>'


def _printed(text: str) -> str:
    return f'<pre class="printed">{escape(text)}</pre>'
