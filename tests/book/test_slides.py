"""Show every deck from its file, as a lecturer with no network would."""

import nbformat
import pytest

from tools import build
from tools.book import deck

CHAPTERS = sorted(build.NOTEBOOKS.glob("*.ipynb"))
each_chapter = pytest.mark.parametrize("path", CHAPTERS, ids=lambda path: path.stem)
SMALLEST_SCALE = 0.7
FIRST_SLIDE_FITTED = "section.present[data-scale]"
FAULTS = """least => Reveal.getSlides().flatMap((slide, number) => {
    Reveal.slide(number);
    const page = slide.getBoundingClientRect();
    const shown = ".content :is(p, pre, table, li, img, svg), h2";
    const outside = [...slide.querySelectorAll(shown)].some(element => {
        const box = element.getBoundingClientRect();
        return box.left < page.left - 1 || box.right > page.right + 1
            || box.top < page.top - 1 || box.bottom > page.bottom + 1;
    });
    const heading = slide.querySelector("h2");
    return [
        (outside || heading.scrollWidth > heading.clientWidth) && "overflows",
        !(slide.dataset.scale >= least) && `is shrunk to ${slide.dataset.scale}`,
        slide.querySelector("[data-mjx-error]") && "has bad maths",
    ].filter(Boolean).map(fault => `${number + 1} ${fault}: ${heading.textContent}`);
})"""


@each_chapter
def test_a_deck_keeps_the_figures_the_guesses_and_the_prose(path):
    notebook = nbformat.read(path, as_version=4)
    slides = deck.slides_of(notebook, {})
    figures = sum("alt" in cell.metadata for cell in notebook.cells)
    assert sum(slide.kind == "figure" for slide in slides) == figures
    guesses = [slide for slide in slides if "<strong>Guess first" in slide.body]
    assert len(guesses) >= 2
    opening = notebook.cells[0].source.split("\n\n")[1]
    assert opening in [note for slide in slides for note in slide.notes]


@pytest.mark.slow
@pytest.mark.xdist_group("book")
@each_chapter
def test_no_slide_overflows_or_is_too_small_to_read(book, tab, path):
    tab.goto((book / "notebooks" / f"{path.stem}.html").as_uri())
    tab.get_by_role("link", name="Slides", exact=True).click()
    tab.wait_for_selector(FIRST_SLIDE_FITTED)
    assert tab.evaluate(FAULTS, SMALLEST_SCALE) == []


@pytest.mark.slow
@pytest.mark.xdist_group("book")
def test_the_speaker_gets_the_prose(book, tab):
    tab.goto((book / "slides" / "02_coins.html").as_uri())
    tab.wait_for_selector(FIRST_SLIDE_FITTED)
    with tab.expect_popup() as popup:
        tab.keyboard.press("s")
    popup.value.get_by_text("Toss a coin and catch it.").wait_for()
