"""The glossary's links and order, checked against the sources without Sphinx."""

import re
import unicodedata
from collections import Counter

from tools.in_kernel import ROOT

GLOSSARY = (ROOT / "docs" / "glossary.md").read_text(encoding="utf-8")
CHAPTERS = {path.stem: path for path in (ROOT / "notebooks" / "source").glob("*.md")}
LINKS = re.findall(r"\]\(\.\./notebooks/(\w+)\.ipynb#(.+?)\)", GLOSSARY)
TERMS = re.findall(r"^\| \[(.+?)\]\(", GLOSSARY, re.M)


def slugs(chapter):
    """Headings with maths are left out, since Jupyter and MyST name them apart."""
    text = CHAPTERS[chapter].read_text(encoding="utf-8")
    headings = re.findall(r"^#{2,3} ([^$\n]+)$", text, re.M)
    return [re.sub(r"[^\w-]", "", each.lower().replace(" ", "-")) for each in headings]


def test_every_link_leads_to_one_heading():
    assert len(LINKS) == GLOSSARY.count("../notebooks/")
    assert [(name, slug) for name, slug in LINKS if slugs(name).count(slug) != 1] == []


def test_every_chapter_has_an_entry():
    assert {chapter for chapter, _ in LINKS} == set(CHAPTERS)


def test_no_name_leads_to_two_places():
    names = Counter(re.findall(r"[^(),\s][^(),]*[^(),\s]", ",".join(TERMS).lower()))
    assert [name for name, count in names.items() if count > 1] == []


def test_the_terms_are_in_alphabetical_order():
    def letters(term):
        plain = unicodedata.normalize("NFD", term.partition(" (")[0].lower())
        return re.sub("[^a-z0-9]", "", plain)

    assert sorted(TERMS, key=letters) == TERMS
