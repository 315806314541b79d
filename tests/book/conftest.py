"""The built book, and a browser that fails a test if a page reaches for the network."""

import os
import shutil
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tools.in_kernel import ROOT


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="session")
def book(tmp_path_factory):
    folder = tmp_path_factory.mktemp("book") / "html"
    command = [sys.executable, "-m", "sphinx", "-W", "-q", ROOT / "docs", folder]
    published = os.environ | {"REPOSITORY_URL": "https://github.com/example/course"}
    subprocess.run(command, check=True, env=published)
    return folder


@pytest.fixture(scope="session")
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

        tab.route(lambda url: not url.startswith((address, "file:")), refuse)
        yield tab
        assert outside == []
