"""A student's first minutes, in headless Chromium: start, run, move a slider."""

import os
import re
import shutil
import subprocess
import sys
import time

import nbformat
import pytest

from tools import build

CHAPTER = "02_coins.ipynb"
PATIENCE_MS = 120_000


@pytest.fixture
def lab(tmp_path):
    """Run `bayeslab start`, and give the address that it prints."""
    folder, log = tmp_path / "course", tmp_path / "log"
    folder.mkdir()
    # With no stored outputs, whatever appears was computed by this run.
    blank = build.read_source(build.executed_notebooks()[build.NOTEBOOKS / CHAPTER])
    nbformat.write(blank, folder / CHAPTER)
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port=0",
        "--expose-app-in-browser",
        # These would fetch news and updates from the internet.
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    private = {
        f"JUPYTER_{kind}_DIR": str(tmp_path / kind) for kind in ("CONFIG", "RUNTIME")
    }
    with log.open("w") as output:
        server = subprocess.Popen(
            [sys.executable, "-m", "bayeslab", "start", folder, "--", *options],
            # A student's kernel has nothing of ours to hide PyMC's progress.
            env=os.environ | private | {"PYTHONSTARTUP": ""},
            stdout=output,
            stderr=output,
        )
    try:
        deadline, pattern = (
            time.time() + 120,
            r"http://127.0.0.1:[1-9]\d*/lab\S*\?token=\w+",
        )
        while not (address := re.search(pattern, log.read_text())):
            assert server.poll() is None and time.time() < deadline, log.read_text()
            time.sleep(0.2)
        yield address[0]
    finally:
        server.terminate()
        server.wait(60)


@pytest.fixture
def page(tmp_path):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1200, "height": 1000})
        page.set_default_timeout(PATIENCE_MS)
        yield page
        page.screenshot(path=tmp_path / "last.png")  # for when the test has failed
        browser.close()


@pytest.mark.slow
def test_a_chapter_runs_and_its_slider_redraws_the_figure(lab, page):
    from playwright.sync_api import expect

    page.goto(lab)
    page.get_by_role("heading", name="Start here").wait_for()
    page.locator(f".jp-RenderedMarkdown a[href*='{CHAPTER}']").first.click()
    page.get_by_role("heading", name="2. Coins").wait_for()
    page.wait_for_function(
        "jupyterapp.shell.currentWidget.sessionContext.kernelDisplayStatus == 'idle'"
    )
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.get_by_text("Run All Cells", exact=True).click()

    notebook = "window.jupyterapp.shell.currentWidget.content"
    cells = f"{notebook}.model.toJSON().cells"
    code = f"{cells}.filter(cell => cell.cell_type == 'code')"
    has_error = "cell => cell.outputs.some(each => each.output_type == 'error')"
    page.wait_for_function(
        f"{code}.at(-1).execution_count || {code}.some({has_error})", polling=500
    )
    assert page.evaluate(f"{code}.filter({has_error})") == []

    def go_to(text):
        index = page.evaluate(f"{cells}.findIndex(c => c.source.includes('{text}'))")
        page.evaluate(f"{notebook}.scrollToItem({index}, 'start')")

    go_to("pm.sample(")
    expect(page.get_by_text("Sequential sampling")).to_be_visible()
    expect(
        page.locator(".jp-OutputArea").get_by_text("Divergences").first
    ).to_be_visible()

    go_to("# Figure: the two forecasts")
    folded = page.locator(".jp-InputPlaceholder", has_text="the two forecasts")
    expect(folded).to_be_visible()

    go_to("explore(")
    panel = page.locator(".widget-interact")
    before = panel.locator("img").get_attribute("src")
    panel.locator(".noUi-handle").nth(1).drag_to(
        panel.locator(".widget-readout").nth(1)
    )

    expect(panel.locator(".widget-readout").nth(1)).to_have_text("50")
    redrawn = panel.locator("img")
    expect(redrawn).not_to_have_attribute("src", before, timeout=PATIENCE_MS)
    assert redrawn.evaluate("image => image.decode().then(() => image.naturalWidth)")
