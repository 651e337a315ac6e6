"""Helpers that all plots share, for axes, colours, legends, text that is drawn literally and long curves."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
lazy from matplotlib import font_manager, pyplot, rcParams
lazy from matplotlib.axes import Axes

from compare_auc.errors import OptionError
from compare_auc.presentation.result_frames import Row
from compare_auc.presentation.words import plain, segment_name

# Okabe and Ito's palette, without its yellow, which is faint on white.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GUIDE: dict[str, Any] = {"color": "0.45", "linewidth": 1, "linestyle": ":", "zorder": 1}
_DASHES = ("-", "--", "-.", ":", (0, (8, 2, 1, 2, 1, 2)))
_MARKERS = "osD^v"
_CJK_FONTS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "WenQuanYi Zen Hei", "WenQuanYi Micro Hei"),
    *("Microsoft YaHei", "PingFang SC", "Hiragino Sans GB", "Arial Unicode MS"),
)
_SLICES = 2000
_LONGEST_INNER_LEGEND = 6

type Entry = tuple[Any, str]  # an artist and its text in the legend


def axes(ax: Axes | None, size: tuple[float, float]) -> Axes:
    """The axes given, or those of a new figure of this size in inches."""
    if ax is None:
        ax = pyplot.subplots(figsize=size, layout="constrained")[1]
        ax.spines[["top", "right"]].set_visible(False)
    elif not isinstance(ax, Axes):
        raise OptionError(f"ax must be one matplotlib Axes; got {type(ax).__name__}.")
    return ax


def literal() -> dict[str, Any]:
    """Text properties that stop matplotlib reading a name as mathematics, and add a font for Chinese."""
    installed = set(font_manager.get_font_names())
    fallback = [name for name in _CJK_FONTS if name in installed][:1]
    return {"parse_math": False, "usetex": False, "fontfamily": [*rcParams["font.family"], *fallback]}


def label_axes(ax: Axes, x: str, y: str) -> None:
    """Name the two axes."""
    ax.set_xlabel(x, **literal())
    ax.set_ylabel(y, **literal())


def next_style(ax: Axes, *, marker: bool = False) -> dict[str, Any]:
    """A colour and dash that no series on the axes has yet."""
    drawn = sum(line.get_color() in COLOURS for line in ax.lines if isinstance(line.get_color(), str))
    lap, colour = divmod(drawn, len(COLOURS))
    style = {"color": COLOURS[colour], "linestyle": _DASHES[lap % len(_DASHES)], "linewidth": 1.6}
    return style | ({"marker": _MARKERS[drawn % len(_MARKERS)], "markersize": 4} if marker else {})


def add_legend(ax: Axes, entries: Sequence[Entry], place: str, title: str = "") -> None:
    """Add to the axes' legend. A long one goes beside the plot, where it hides nothing."""
    old = ax.get_legend()
    kept: list[Entry] = (
        list(zip(old.legend_handles, (text.get_text() for text in old.texts), strict=True)) if old else []
    )
    guides = {text for artist, text in kept if artist is not None and _is_guide(artist)}
    entries = [*kept, *(entry for entry in entries if entry[1] not in guides)]
    if not entries:
        return
    where: dict[str, Any] = {"loc": place}
    if place == "above":
        where = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "ncols": len(entries), "frameon": False}
    elif len(entries) > _LONGEST_INNER_LEGEND:
        where = {"loc": "upper left", "bbox_to_anchor": (1.02, 1), "borderaxespad": 0}
    # The texts are set afterwards, because matplotlib may leave out a label that starts with "_".
    legend = ax.legend([artist for artist, _ in entries], ["-"] * len(entries), fontsize="small", **where)
    legend.set_title(title)
    legend.get_title().set_fontsize("small")
    for text, (_, label) in zip(legend.texts, entries, strict=True):
        text.set(text=label, **literal())


def _is_guide(artist: Any) -> bool:
    return hasattr(artist, "get_color") and str(artist.get_color()) == GUIDE["color"]


def figure_size(width: float, height: float, n_entries: int) -> tuple[float, float]:
    """A figure's size, with room for a legend that is too long to go inside."""
    if n_entries <= _LONGEST_INNER_LEGEND:
        return width, height
    return width + 3.5, max(height, 0.2 * n_entries + 0.8)


def series_name(row: Row, keys: Sequence[str], name: str | None = None) -> str:
    """A model's name, or the name given, followed by the segment."""
    parts = [plain(row.get("model")) if name is None else name, segment_name(row, keys)]
    return ", ".join(filter(None, parts))


def floats(frame: pd.DataFrame, name: str) -> NDArray[np.float64]:
    """A column as floats, with NaN where it is missing."""
    return frame[name].to_numpy(dtype=float, na_value=np.nan)


def points_to_draw(x: NDArray[np.float64], y: NDArray[np.float64]) -> NDArray[np.intp]:
    """The positions of the points that are enough to draw a long curve with no visible change.

    The x axis is cut into thin slices, and the first, last, lowest and highest point of each is kept.
    """
    if len(x) <= 4 * _SLICES:
        return np.arange(len(x))
    edges = np.unique(np.r_[np.searchsorted(x, np.linspace(x[0], x[-1], _SLICES + 1)), len(x)])
    return np.unique(
        [(a, b - 1, a + y[a:b].argmin(), a + y[a:b].argmax()) for a, b in itertools.pairwise(edges)]
    )
