"""Put a player in place of each slider's note and each animated picture."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx

from tools import build
from tools.book import frames

KERNELS_AT_ONCE = 2


def draw_frames(app: Sphinx) -> None:
    def draw(path: Path) -> None:
        frames.players(path, Path(app.outdir), "")

    with ThreadPoolExecutor(KERNELS_AT_ONCE) as pool:
        list(pool.map(draw, build.executed_notebooks()))


def place_players(app: Sphinx, tree: nodes.document, page: str) -> None:
    path = build.NOTEBOOKS.parent / f"{page}.ipynb"
    if path not in build.executed_notebooks():
        return
    players = frames.players(path, Path(app.outdir), "../" * page.count("/"))
    for cell in list(tree.findall(nodes.container)):
        if cell.get("nb_element") == "cell_code" and cell["cell_index"] in players:
            cell[-1].children = []
            cell[-1] += nodes.raw("", players[cell["cell_index"]], format="html")


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", draw_frames)
    app.connect("doctree-resolved", place_players)
