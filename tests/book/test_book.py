"""Read the book in a browser, as a newcomer would, on a desktop and on a phone."""

import json
import os
import re
import shutil
import subprocess
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

ROOT = Path(__file__).parents[2]
pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("book")]

COINS = "notebooks/02_coins.html"
WIDTHS = {"desktop": 1280, "phone": 390}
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
        ...all("article pre, article div.math mjx-container")
            .filter(e => e.scrollWidth > e.clientWidth + 1)
            .filter(e => innerWidth > 1000
                || !getComputedStyle(e).backgroundImage.includes("gradient"))
            .map(e => "clipped: " + e.textContent.slice(0, 200)),
        ...all("article mjx-container[tabindex='0']").map(() => "maths takes focus"),
        ...(article.textContent.includes("interactive version") ? ["no player"] : []),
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


@pytest.fixture(scope="module")
def pages(book):
    found = [p for p in book.rglob("*.html") if not {"_static", "slides"} & {*p.parts}]
    return {path: Page(path) for path in sorted(found)}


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
        download = next(link for link in pages[path].links if "_sources/" in link)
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
        tab.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
        for screen, width in WIDTHS.items():
            tab.set_viewport_size({"width": width, "height": 800})
            if found := tab.evaluate(FAULTS):
                faults[f"{name} on a {screen}"] = found
    assert faults == {}


@pytest.mark.parametrize("width", [390, 820])
@pytest.mark.parametrize(
    ("button", "link"), [("primary", "5. The grid"), ("secondary", "Real coins")]
)
def test_the_menu_and_the_contents_open(address, tab, width, button, link):
    tab.set_viewport_size({"width": width, "height": 800})
    tab.goto(f"{address}/{COINS}")
    tab.locator(f"button.{button}-toggle:visible").click()
    tab.locator("dialog[open]").get_by_role("link", name=link).first.click()
    tab.wait_for_url(re.compile("05_grid|#real-coins"))


def test_a_desktop_has_one_search_box(address, tab):
    tab.goto(f"{address}/{COINS}")
    assert tab.locator(".search-button__button:visible").count() == 1


def picture_in(player):
    image = player.locator("img")
    image.evaluate("image => image.decode()")
    return image.screenshot()


def test_a_slider_fetches_and_shows_another_frame(address, tab):
    fetched = set()
    tab.on("request", lambda r: "_frames" in r.url and fetched.add(r.url))
    tab.goto(f"{address}/{COINS}")
    player = tab.locator(".player")
    before = picture_in(player)
    assert player.locator("output").all_inner_texts() == ["1", "3", "0.7"]
    assert len(fetched) == 1

    player.get_by_role("slider").nth(1).press("End")
    assert player.locator("output").all_inner_texts() == ["1", "50", "0.7"]
    assert picture_in(player) != before


def test_an_animation_steps_plays_and_pauses(address, tab):
    tab.clock.install()
    tab.goto(f"{address}/notebooks/07_metropolis.html")
    player = tab.locator(".player", has_text="Step")
    frame = player.locator("output")
    player.get_by_role("button", name="Step").click()
    first = picture_in(player)
    player.get_by_role("button", name="Step").click()
    assert frame.inner_text() == "2" and picture_in(player) != first

    player.get_by_role("button", name="Play").click()
    tab.clock.run_for(1500)
    player.get_by_role("button", name="Pause").click()
    paused_at = int(frame.inner_text())
    tab.clock.run_for(5000)
    assert int(frame.inner_text()) == paused_at > 2


def test_a_figure_enlarges_on_a_phone(address, tab):
    tab.set_viewport_size({"width": 390, "height": 800})
    tab.goto(f"{address}/{COINS}")
    tab.locator("article img").first.click()
    assert tab.locator("dialog[open] img").bounding_box()["width"] > 700
    tab.get_by_role("button", name="Close").click()
    assert not tab.locator("dialog[open]").count()


@pytest.mark.parametrize(
    ("query", "place"),
    [
        ("Jacobian", "06_quadratic_approximation.html#"),
        ("leapfrog", "10_hamiltonian_monte_carlo.html#"),
        ("bl.fit_logistic", "api.html#bayeslab.fit_logistic"),
    ],
)
def test_search_puts_the_place_first(address, tab, query, place):
    tab.goto(f"{address}/search.html?q={query}")
    assert place in tab.locator("#search-results li a").first.get_attribute("href")


def test_links_lead_to_the_repository_that_published_it(book, pages):
    links = " ".join(pages[book / COINS].links)
    assert "https://github.com/example/course/issues" in links
    assert re.search(r"gh/example/course/main\S*/notebooks/02_coins.ipynb", links)


def test_the_download_installs_by_the_commands_on_its_page(address, tab, tmp_path):
    tab.goto(f"{address}/install.html")
    commands = tab.locator("#with-uv pre").first.inner_text().strip()
    assert commands in (ROOT / "README.md").read_text(encoding="utf-8")
    with tab.expect_download() as download:
        tab.get_by_role("link", name="Download the course").click()
    shutil.unpack_archive(download.value.path(), tmp_path, "zip")

    script = f"{commands} --no-launch && bayeslab doctor"
    fresh = {
        k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "VIRTUAL_ENV")
    }
    subprocess.run(
        ["bash", "-ec", script], cwd=tmp_path / "bayeslab", env=fresh, check=True
    )
    assert (tmp_path / "bayeslab" / "my-course" / "02_coins.ipynb").exists()
