"""A survival metric, or a difference in one, over its horizons."""

import pandas as pd
lazy from matplotlib.axes import Axes

from compare_auc.errors import InputError
from compare_auc.presentation.canvas import (
    GUIDE,
    Entry,
    add_legend,
    axes,
    figure_size,
    floats,
    label_axes,
    next_style,
    series_name,
)
from compare_auc.presentation.metric_labels import metric_name, metric_title
from compare_auc.presentation.result_frames import blocks, result_frame, segment_keys
from compare_auc.presentation.shared_parameters import with_shared_parameters
from compare_auc.presentation.words import plain


def _families(frame: pd.DataFrame) -> pd.Series:
    """Each row's metric without its horizon."""
    return frame["metric"].str.replace(r"(, )?time=[^)]*", "", regex=True).str.removesuffix("()")


def horizons_of(frame: pd.DataFrame) -> int:
    """How many horizons a result has, if they all belong to one metric; otherwise 0."""
    timed = frame.dropna(subset="time") if "time" in frame else frame[:0]
    return timed["time"].nunique() if len(timed) and _families(timed).nunique() == 1 else 0


@with_shared_parameters
def plot_over_time(frame: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw the AUC, or another metric, against its horizon, with pointwise intervals.

    Parameters
    ----------
    frame : pandas.DataFrame
        The result of `estimate` or `compare` for one metric at several horizons. Rows without a horizon are
        left out.
    $ax

    Returns
    -------
    $returns_axes

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> import compare_auc as ca
    >>> outcome = ca.Survival(time=[1, 2, 3, 4, 5, 6, 7, 8], event=[1, 1, 0, 1, 1, 0, 1, 0])
    >>> horizons = [ca.metrics.auc(time=time) for time in (2, 4, 6)]
    >>> ax = ca.plot_over_time(ca.estimate(outcome, [7, 8, 3, 4, 6, 5, 1, 2], metric=horizons))
    >>> ax.get_xlabel(), ax.get_ylabel()
    ('Horizon', 'AUC')
    >>> plt.close(ax.figure)
    """
    frame = result_frame(frame, ["model", "metric", "time"], "estimate() or compare() at horizons")
    if not horizons_of(frame):
        raise InputError(
            "The frame must have horizons of one metric only. Plot each metric's rows separately."
        )
    frame, keys = frame.dropna(subset="time"), segment_keys(frame)
    value, sides = (
        ("difference", ["model", "reference"]) if "difference" in frame else ("estimate", ["model"])
    )
    series = list(blocks(frame, [*keys, *sides]))
    ax = axes(ax, figure_size(6.4, 4.4, len(series)))
    entries: list[Entry] = []
    for first, block in series:
        own, style = block.sort_values("time"), next_style(ax, marker=True)
        time, low, high = (floats(own, name) for name in ("time", "conf_low", "conf_high"))
        name = series_name(first, keys, " vs ".join(plain(first[side]) for side in sides))
        entries.append((ax.plot(time, floats(own, value), **style)[0], name))
        ax.fill_between(time, low, high, color=style["color"], alpha=0.15, linewidth=0)
    metric = {**series[0][0], "metric": _families(frame).iloc[0]}
    if value == "difference":
        ax.axhline(0, **GUIDE)
    label_axes(
        ax, "Horizon", metric_title(metric) if value == "estimate" else f"Difference in {metric_name(metric)}"
    )
    add_legend(ax, entries, "best")
    return ax
