"""Render plots as the bytes of an image. pyplot is not used, so no window opens and no figure is kept."""

import io
import struct
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any, NamedTuple

import pandas as pd
lazy from matplotlib import rcParams
lazy from matplotlib.figure import Figure
lazy from matplotlib.text import Text

from compare_auc.errors import InputError, OptionError, check_number, option
from compare_auc.presentation.result_plots import plot_forest
from compare_auc.thread_warnings import capture_warnings

IMAGES = {".png": "png", ".svg": "svg", ".pdf": "pdf"}
_MOST_FOREST_ROWS = 500
_MOST_PIXELS = 200_000_000
_SIDE = 4.2  # of a plot's axes, in inches
_MATPLOTLIB_LOCK = threading.Lock()  # matplotlib is not thread-safe: it swaps the warnings filters, for one

type Panel = tuple[Callable[..., Any], pd.DataFrame]  # a plot function, and the frame for it to draw


@dataclass(frozen=True)
class Resolution:
    """An image's dots an inch, and its size in inches. Without a size, it grows to hold its labels."""

    dpi: float = 150
    size: Sequence[float] | None = None

    def __post_init__(self) -> None:
        check_number("dpi", self.dpi, 10, 2400, closed=True)
        if self.size is None:
            return
        if not isinstance(self.size, tuple | list) or len(self.size) != 2:
            raise OptionError(t"{option('size')} must be a width and a height, in inches; got {self.size!r}.")
        width, height = (
            check_number(t"{option('size')}, in inches,", side, 1, 100, closed=True) for side in self.size
        )
        if width * height * self.dpi**2 > _MOST_PIXELS:
            raise OptionError(
                t"The limit is {_MOST_PIXELS:,} pixels. Lower {option('dpi')} or {option('size')}."
            )


class Image(NamedTuple):
    """The bytes of an image, with any warnings for its reader, such as that a font lacks some characters."""

    content: bytes
    notes: list[str]
    dpi: float

    @property
    def inches(self) -> tuple[float, float]:
        """The width and height of a PNG image, from its header."""
        width, height = struct.unpack(">II", self.content[16:24])
        return width / self.dpi, height / self.dpi


def _axes(panels: Sequence[Panel], size: Sequence[float] | None) -> list[Any]:
    (plot, frame), count = panels[0], len(panels)
    if plot is plot_forest and len(frame) > _MOST_FOREST_ROWS:
        raise InputError(f"A forest plot holds up to {_MOST_FOREST_ROWS} rows; there are {len(frame):,}.")
    if size is None and count == 1:
        return [
            Figure((_SIDE, 0.35 + 0.28 * len(frame) if plot is plot_forest else _SIDE)).add_axes((0, 0, 1, 1))
        ]
    width, height = size or (_SIDE * count, _SIDE)
    return list(Figure((width, height), layout="constrained").subplots(1, count, squeeze=False)[0])


def _scale_text(figure: Figure, factor: float) -> None:
    """Multiply the size of all text in `figure` by `factor`, without changing the global `rcParams`."""
    sizes = {text: float(text.get_fontsize()) * factor for text in figure.findobj(Text)}
    for ax in figure.axes:  # the number of ticks depends on this size
        ax.tick_params(labelsize=rcParams["font.size"] * factor)
    for text, size in sizes.items():
        text.set_fontsize(size)


def render(
    panels: Sequence[Panel],
    format: str = "png",
    resolution: Resolution = Resolution(),
    reword: Callable[[str], str] = str,
) -> Image:
    """Draw the panels side by side, with letters if there are several."""
    room = resolution.size[0] / len(panels) if resolution.size else _SIDE
    points = max(rcParams["font.size"] * min(room / _SIDE, 1), 6.5)  # narrow panels need smaller type
    buffer = io.BytesIO()
    with _MATPLOTLIB_LOCK, capture_warnings("Glyph|constrained_layout") as messages:
        for ax, (plot, frame), letter in zip(
            _axes(panels, resolution.size), panels, ascii_uppercase, strict=False
        ):
            ax.spines[["top", "right"]].set_visible(False)
            plot(frame, ax=ax)
            for label in (ax.xaxis.label, ax.yaxis.label, *getattr(ax.get_legend(), "texts", ())):
                label.set_text(reword(label.get_text()))
            if len(panels) > 1:
                ax.set(aspect="auto", box_aspect=1, anchor="C")
                ax.set_title(letter, loc="left", fontweight="bold")
        _scale_text(ax.figure, points / rcParams["font.size"])
        edges = None if resolution.size else "tight"
        ax.figure.savefig(buffer, format=format, dpi=resolution.dpi, bbox_inches=edges, facecolor="white")
    notes = {
        "Glyph": "No installed font has all the characters of the names in the plot.",
        "constrained_layout": "The plot's labels do not fit this size.",
    }
    found = [note for start, note in notes.items() if any(message.startswith(start) for message in messages)]
    return Image(buffer.getvalue(), found, resolution.dpi)
