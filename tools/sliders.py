"""Run inside a notebook's kernel: try its slider panels, or save their frames.

Callbacks are called directly, because ipywidgets catches what they raise.
"""

import gc
import itertools
import json
import time
import warnings
from pathlib import Path

FRAMES_A_PANEL = 81
MOST_STOPS = 21


def try_limits(expected: int) -> list[tuple[str, dict, float, float]]:
    """Return the callback, the setting, and the wall and CPU seconds of each redraw."""
    panels = _panels()
    assert len(panels) >= expected, f"found {len(panels)} of {expected} slider panels"
    timings = []
    for panel in panels:
        limits = {each._kwarg: _stops(each, 2) for each in panel.kwargs_widgets}
        for setting in _settings(limits):
            wall, cpu = time.perf_counter(), time.process_time()
            _redraw(panel.f, setting)
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
            timings.append((panel.f.__name__, setting, wall, cpu))
    return timings


def save_frames(folder: str) -> None:
    """Draw the newest panel over a grid of settings, and describe its sliders."""
    (panel,) = [each for each in _panels() if not hasattr(each, "is_saved")]
    panel.is_saved, sliders = True, panel.kwargs_widgets
    count = min(MOST_STOPS, int(FRAMES_A_PANEL ** (1 / len(sliders)) + 1e-9))
    stops = {each._kwarg: _stops(each, count, keep=each.value) for each in sliders}
    for number, setting in enumerate(_settings(stops)):
        Path(folder, f"{number}.png").write_bytes(_redraw(panel.f, setting))
    controls = [
        {
            "name": name,
            "labels": [f"{v:g}" if isinstance(v, float) else str(v) for v in values],
            "start": values.index(slider.value),
        }
        for slider, (name, values) in zip(sliders, stops.items(), strict=True)
    ]
    Path(folder, "controls.json").write_text(json.dumps(controls))


def _panels() -> list:
    from ipywidgets import interactive

    return [each for each in gc.get_objects() if type(each) is interactive]


def _stops(slider, count: int, keep=None) -> list:
    """Choose evenly spread values of a slider: both its ends, and `keep`."""
    if hasattr(slider, "options"):
        values = list(slider.options)
    elif hasattr(slider, "min"):
        steps = round((slider.max - slider.min) / slider.step)
        values = [round(slider.min + i * slider.step, 10) for i in range(steps)]
        values = sorted({*values, slider.max, slider.value})
    else:
        values = [False, True]
    chosen = {round(i * (len(values) - 1) / (count - 1)) for i in range(count)}
    if keep is not None:
        place, inner = values.index(keep), sorted(chosen)[1:-1]
        if place not in chosen and inner:
            chosen.remove(min(inner, key=lambda each: abs(each - place)))
        chosen.add(place)
    return [values[index] for index in sorted(chosen)]


def _settings(stops: dict[str, list]) -> list[dict]:
    combinations = itertools.product(*stops.values())
    return [dict(zip(stops, each, strict=True)) for each in combinations]


def _redraw(draw, setting: dict) -> bytes:
    from base64 import b64decode

    from IPython.utils.capture import capture_output

    try:
        with capture_output() as shown, warnings.catch_warnings():
            warnings.simplefilter("error", RuntimeWarning)
            warnings.simplefilter("error", UserWarning)
            draw(**setting)
        pictures = [e.data["image/png"] for e in shown.outputs if "image/png" in e.data]
        assert pictures, "no figure"
    except Exception as error:
        raise AssertionError(f"{draw.__name__} fails at {setting}: {error}") from error
    return b64decode(pictures[0]) if isinstance(pictures[0], str) else pictures[0]
