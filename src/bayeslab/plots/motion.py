"""Figures that move: sliders and animations."""

import functools
import inspect
import io
from collections.abc import Callable, Iterable
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure


def explore(draw: Callable[..., None], **ranges: Any) -> None:
    """Redraw a figure as sliders move.

    Each keyword in `ranges` names an argument of `draw` and gives (low, high, step), or
    a list of values to slide through. Sliders start at the arguments' defaults. They
    need Jupyter.

    >>> import matplotlib.pyplot as plt
    >>> from scipy import stats
    >>> from bayeslab import plots
    >>> def draw(a=2):
    ...     plots.curve(plots.axes("bias"), stats.beta(a, 5), "prior")
    ...     plt.show()
    >>> plots.explore(draw, a=(1, 20, 1))  # doctest: +SKIP
    """
    import ipywidgets
    from IPython.display import display

    listed = {
        name: ipywidgets.SelectionSlider(options=values)
        for name, values in ranges.items()
        if isinstance(values, list)
    }
    defaults = inspect.signature(draw).parameters
    for name, slider in listed.items():
        slider.value = defaults[name].default
    panel = ipywidgets.interactive(_hurried(draw), **(ranges | listed))
    for slider in panel.children[:-1]:
        slider.continuous_update = False
        slider.style.description_width = "8em"
    display(panel)


def _hurried(draw: Callable[..., None]) -> Callable[..., None]:
    """Have Jupyter draw a callback's figure once, not again to trim its margins."""
    from IPython.core.interactiveshell import InteractiveShell

    def png(figure: Figure) -> bytes:
        file = io.BytesIO()
        FigureCanvasAgg(figure).print_png(file)
        return file.getvalue()

    plt.close(plt.figure())  # the first figure installs Jupyter's own formatter
    shell: Any = InteractiveShell.instance()
    formatter = shell.display_formatter.formatters["image/png"]

    @functools.wraps(draw)
    def hurried(**setting: Any) -> None:
        usual = formatter.type_printers
        formatter.type_printers = usual | {Figure: png}
        try:
            draw(**setting)
        finally:
            formatter.type_printers = usual

    return hurried


def animate(
    figure: Figure, update: Callable[[Any], None], frames: Iterable[Any], fps: int = 8
) -> None:
    """Play `update(frame)` for each frame as an animated PNG, which needs no kernel.

    `update` redraws `figure` for one item of `frames`, and `fps` of them play in a
    second. A viewer that cannot animate shows the last frame.

    >>> from bayeslab import plots
    >>> ax = plots.axes("step", "position")
    >>> def update(step):
    ...     ax.plot(step, step**2, "o")
    >>> plots.animate(ax.figure, update, range(5))  # doctest: +SKIP
    """
    from IPython.display import display
    from PIL import Image

    pictures = []
    for frame in frames:
        update(frame)
        figure.canvas.draw()
        figure.set_layout_engine("none")  # axes must not shift between frames
        pixels = np.asarray(figure.canvas.buffer_rgba())  # type: ignore[attr-defined]
        pictures.append(Image.fromarray(pixels).convert("RGB"))
    plt.close(figure)
    # A palette keeps the notebook small, but would tint the white background.
    still = pictures[-1].quantize(128, method=Image.Quantize.MAXCOVERAGE)
    film = [p.quantize(palette=still, dither=Image.Dither.NONE) for p in pictures]
    colours = np.array(still.getpalette(), np.uint8).reshape(-1, 3)
    colours[colours.min(axis=1) > 245] = 255
    for picture in [still, *film]:
        picture.putpalette(colours.tobytes())
    file = io.BytesIO()
    still.save(
        file,
        "png",
        save_all=True,
        default_image=True,
        append_images=film,
        duration=[1000 / fps] * (len(film) - 1) + [2000],
    )
    display({"image/png": file.getvalue(), "text/plain": "<Animation>"}, raw=True)
