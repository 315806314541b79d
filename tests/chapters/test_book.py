"""Build the book, and open every page of it in a browser with no network."""

import json
import os
import shutil
import subprocess
import sys
import threading
from functools import partial
from html.parser import HTMLParser
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

ROOT = Path(__file__).parents[2]
pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("book")]

WIDTHS = {"desktop": 1280, "phone": 375}
FAULTS = """() => {
    const all = selector => [...document.querySelectorAll(selector)];
    const article = document.querySelector("article, main").cloneNode(true);
    article.querySelectorAll("pre, code, .math").forEach(node => node.remove());
    return [
        ...all("article .math").filter(m => !m.querySelector("mjx-container"))
            .map(m => "not typeset: " + m.textContent),
        ...all("mjx-merror, mjx-mtext[style*='red']")
            .map(m => "bad maths: " + m.closest(".math").textContent),
        ...(article.textContent.match(/.*(\\$|\\\\[a-z]{3}).*/g) || [])
            .map(text => "raw maths: " + text),
        ...all("article img").filter(i => i.alt.length < 30 || !i.naturalWidth)
            .map(i => "no picture or alt text: " + i.src),
        ...(document.documentElement.scrollWidth > innerWidth ? ["too wide"] : []),
    ];
}"""


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.links, self.anchors = [], {""}
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        found = dict(attributes)
        self.anchors.add(found.get("id"))
        self.links += [found[key] for key in ("href", "src") if found.get(key)]


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    folder = tmp_path_factory.mktemp("book") / "html"
    command = [sys.executable, "-m", "sphinx", "-W", "-q", ROOT / "docs", folder]
    subprocess.run(command, check=True)
    return folder


@pytest.fixture(scope="module")
def pages(book):
    found = [p for p in book.rglob("*.html") if "_static" not in p.parts]
    return {path: Page(path) for path in sorted(found)}


@pytest.fixture(scope="module")
def address(book):
    handler = partial(QuietHandler, directory=book)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def tab(address):
    from playwright.sync_api import sync_playwright

    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium")
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=chromium).new_page()
        outside = []

        def refuse(route):
            outside.append(route.request.url)
            route.abort()

        tab.route(lambda url: not url.startswith(address), refuse)
        yield tab
        assert outside == []


def test_no_link_is_broken(pages):
    for path, page in pages.items():
        for link in map(urlsplit, page.links):
            if link.scheme:
                continue
            target = (path.parent / unquote(link.path)).resolve() if link.path else path
            assert target.exists(), (path.name, link.geturl())
            if target in pages:
                assert unquote(link.fragment) in pages[target].anchors, link.geturl()


def test_every_notebook_has_a_page_that_offers_it_for_download(book, pages):
    for notebook in (ROOT / "notebooks").rglob("[0-9][0-9]_*.ipynb"):
        if ".ipynb_checkpoints" in notebook.parts:
            continue
        path = book / notebook.relative_to(ROOT).with_suffix(".html")
        download = next(link for link in pages[path].links if link.endswith(".ipynb"))
        offered = (path.parent / download).read_bytes()
        assert json.loads(offered) == json.loads(notebook.read_bytes())


def test_every_page_renders_at_both_widths(book, pages, address, tab):
    faults = {}
    for path in pages:
        name = path.relative_to(book).as_posix()
        tab.goto(f"{address}/{name}")
        if tab.locator("article .math").count():
            tab.wait_for_function("window.MathJax?.startup?.promise !== undefined")
            tab.evaluate("MathJax.startup.promise")
        for screen, width in WIDTHS.items():
            tab.set_viewport_size({"width": width, "height": 800})
            if found := tab.evaluate(FAULTS):
                faults[f"{name} on a {screen}"] = found
    assert faults == {}


def test_search_finds_a_chapter(address, tab):
    tab.goto(f"{address}/search.html?q=leapfrog")
    tab.wait_for_selector("#search-results a[href*='10_hamiltonian_monte_carlo']")
