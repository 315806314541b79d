"""Offer the course itself from the book, as a ZIP file that installs like a clone."""

import os
import subprocess
from pathlib import Path

from sphinx.application import Sphinx

from tools.in_kernel import ROOT

ARCHIVE = "bayeslab.zip"
MARKER = "<!-- The book puts its download link here. -->"


def write_archive(app: Sphinx) -> None:
    target = Path(app.outdir).absolute() / ARCHIVE
    command = ["git", "archive", "--prefix=bayeslab/", f"--output={target}", "HEAD"]
    subprocess.run(command, cwd=ROOT, check=True)


def offer(app: Sphinx, page: str, source: list[str]) -> None:
    text = f'**<a href="{ARCHIVE}" download>Download the course</a>** and unpack it'
    if repository := os.environ.get("REPOSITORY_URL"):
        text += f", or run `git clone {repository}`"
    source[0] = source[0].replace(MARKER, f"{text}.")


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", write_archive)
    app.connect("source-read", offer)
