"""Estimates and differences with their uncertainty: forest plots and bootstrap distributions."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
lazy from matplotlib.axes import Axes

from compare_auc.errors import InputError, listing
from compare_auc.presentation.canvas import (
    COLOURS,
    GUIDE,
    Entry,
    add_legend,
    axes,
    figure_size,
    floats,
    label_axes,
    literal,
    next_style,
    series_name,
)
from compare_auc.presentation.cells import Rounding, limit_cells, open_side, roundings, with_interval
from compare_auc.presentation.metric_labels import direction, metric_name, metric_title
from compare_auc.presentation.result_frames import (
    Row,
    as_judged,
    blocks,
    result_frame,
    rows_of,
    segment_keys,
    shared_value,
    without_index,
)
from compare_auc.presentation.shared_parameters import with_shared_parameters
from compare_auc.presentation.words import percent, plain

_MARGIN: dict[str, Any] = GUIDE | {"color": COLOURS[1], "linestyle": "--"}


@with_shared_parameters
def plot_forest(frame: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw each estimate or difference as a point with its confidence interval.

    Lines mark the margin, the null value or the chance level, where the rows have one. The open end of a
    one-sided interval is drawn as an arrow. What all the rows' names share is in the title.

    Parameters
    ----------
    frame : pandas.DataFrame
        The result of `estimate`, `compare` or `compare_groups`.
    $ax

    Returns
    -------
    $returns_axes

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> import compare_auc as ca
    >>> result = ca.compare("late", ["logistic", "boosted"], data=ca.load_demo(), margin=0.02)
    >>> ax = ca.plot_forest(result)
    >>> ax.get_xlabel()
    'Difference in AUC, with 95% interval'
    >>> plt.close(ax.figure)
    """
    value = "difference" if "difference" in without_index(frame) else "estimate"
    frame = result_frame(frame, ["model", value], "estimate(), compare() or compare_groups()")
    rows, keys = list(map(as_judged, rows_of(frame))), segment_keys(frame)
    if value == "difference" and any("estimate" in row and "difference" not in row for row in rows):
        raise InputError("The frame mixes estimates with differences. Plot the two kinds of row separately.")
    metric = shared_value(rows, "metric")
    names, title = _row_names(rows, keys, metric is None)
    ax = axes(ax, (6.5 + 0.08 * min(80, max(map(len, names))), 1.4 + 0.32 * len(rows)))

    places = np.arange(len(rows))
    points = [row.get(value, math.nan) for row in rows]
    ax.plot(points, places, "o", color=COLOURS[0], markersize=5, zorder=3)
    entries = _reference_lines(ax, rows, value)
    _intervals(ax, rows)
    ax.set_ylim(len(rows) - 0.5, -0.5)
    ax.set_yticks(places, names, **literal())
    numbers = ax.secondary_yaxis("right")
    texts = [_row_numbers(row, value, at) for row, at in zip(rows, roundings(rows), strict=True)]
    numbers.set_yticks(places, texts, fontsize="small", **literal())
    numbers.spines["right"].set_visible(False)
    for side in (ax, numbers):
        side.tick_params(axis="y", length=0, pad=8)
    ax.locator_params(axis="x", nbins=6)
    label_axes(ax, _forest_label(rows, value, metric), "")
    add_legend(ax, entries, "above")
    ax.set_title(title, fontsize="medium", pad=24 if entries else 6, **literal())
    return ax


def _name_parts(row: Row, keys: Sequence[str], with_metric: bool) -> list[str]:
    """The parts of a row's name, each with the mark that joins it to the part before."""
    is_group = "group" in row and "group" not in keys
    metric = metric_name(row) + (
        ", distance from the ideal" if "distance_difference" in row else direction(row)
    )
    return [
        plain(row.get("model")),
        f": {plain(row['group'])}" if is_group else "",
        f" vs {plain(row['reference'])}" if "reference" in row else "",
        f", {metric}" if with_metric and "metric" in row else "",
        *(f", {plain(key)} = {plain(row[key])}" if key in row else "" for key in keys),
    ]


def _row_names(rows: Sequence[Row], keys: Sequence[str], with_metric: bool) -> tuple[list[str], str]:
    """What tells each row from the others, and a title of what they all share."""
    parts = [_name_parts(row, keys, with_metric) for row in rows]
    varies = [len(set(column)) > 1 for column in zip(*parts, strict=True)]
    if not any(varies):
        return ["".join(own) for own in parts], ""
    title = [part * (not differs) for part, differs in zip(parts[0], varies, strict=True)]
    for place, key in enumerate(keys, len(varies) - len(keys)):
        if varies[place] and sum(varies[-len(keys) :]) == 1:  # the key's name is then said only once
            title.append(f", by {plain(key)}")
            for own in parts:
                own[place] = own[place].replace(f"{plain(key)} = ", "", 1)

    def joined(own: Iterable[str]) -> str:
        first, *rest = own
        return first + "".join(rest) if first else "".join(rest)[1:].lstrip()

    names = [joined(part * differs for part, differs in zip(own, varies, strict=True)) for own in parts]
    return names, joined(title)


def _row_numbers(row: Row, value: str, rounding: Rounding) -> str:
    cell = rounding.of_difference if value == "difference" else rounding.of_estimate
    return with_interval(cell(row.get(value)), *limit_cells(row, ("conf_low", "conf_high"), cell)).text


def _forest_label(rows: Sequence[Row], value: str, metric: str | None) -> str:
    label = value.capitalize()
    if metric is not None:
        label = f"Difference in {metric_name(rows[0])}" if value == "difference" else metric_title(rows[0])
        if any("distance_difference" in row for row in rows):
            label = f"Difference in the {metric_name(rows[0])}'s distance from {rows[0]['ideal']:g}"
        else:
            label += direction(rows[0])
    level = shared_value([row for row in rows if "conf_low" in row], "confidence_level")
    kind = "bound" if all(open_side(row, ("conf_low", "conf_high")) for row in rows) else "interval"
    return f"{label}, with {percent(level)} {kind}" if level else label


def _reference_lines(ax: Axes, rows: Sequence[Row], value: str) -> list[Entry]:
    """What each row is judged against. These may differ by row, so each row gets its own stretch of line."""
    marks: dict[str, list[tuple[float, int]]] = {"Chance": [], "Null value": [], "Ideal": [], "Margin": []}
    for place, row in enumerate(rows):
        if value == "estimate" and "null_value" in row:
            marks["Null value"].append((row["null_value"], place))
        elif value == "estimate" and "ideal" in row:
            marks["Ideal"].append((row["ideal"], place))
        elif value == "estimate" and "baseline" in row:
            marks["Chance"].append((row["baseline"], place))
        if "margin" in row:
            marks["Margin"] += [(side * row["margin"], place) for side in (-1, 1)]
    if value == "difference":
        ax.axvline(0, **GUIDE).set_linestyle("-")
    entries: list[Entry] = []
    for name, positions in marks.items():
        if positions:
            x, y = np.transpose(positions)
            style = _MARGIN if name == "Margin" else GUIDE
            margin = shared_value(rows, "margin") if name == "Margin" else None
            entries.append(
                (ax.vlines(x, y - 0.5, y + 0.5, **style), f"{name} ±{margin:g}" if margin else name)
            )
    return entries


def _intervals(ax: Axes, rows: Sequence[Row]) -> None:
    """Each interval as a line. The open end of a one-sided one is an arrow at the edge of the plot."""
    limits = np.array(
        [[row.get(name, math.nan) for name in ("conf_low", "conf_high")] for row in rows], float
    )
    sides = np.array([[row.get("alternative") == side for side in ("less", "greater")] for row in rows])
    is_open = np.isinf(limits) | (sides & ~np.isnan(limits))
    ax.update_datalim([(limit, 0) for limit in [*limits[np.isfinite(limits) & ~is_open]]])
    ax.autoscale_view()
    edges = ax.get_xlim()
    ends = np.where(is_open, np.clip(limits, *edges), limits)
    drawn = np.flatnonzero(~np.isnan(ends).any(axis=1))
    ax.set_xlim(edges)
    ax.hlines(drawn, ends[drawn, 0], ends[drawn, 1], color=COLOURS[0], linewidth=1.6)
    for side, arrow in enumerate("<>"):
        places = np.flatnonzero(is_open[:, side])
        if len(places):
            ax.plot(ends[places, side], places, arrow, color=COLOURS[0], markersize=5, clip_on=False)


@with_shared_parameters
def plot_bootstrap(frame: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw the bootstrap distribution of each model's difference from the reference.

    If there is only one model, the distribution of its estimate is drawn.

    Parameters
    ----------
    frame : pandas.DataFrame
        The result of `bootstrap`, for one metric.
    $ax

    Returns
    -------
    $returns_axes

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> import compare_auc as ca
    >>> result = ca.bootstrap("late", ["logistic", "boosted"], data=ca.load_demo(), n_resamples=50, rng=0)
    >>> ax = ca.plot_bootstrap(result)
    >>> ax.get_legend().texts[0].get_text()
    'boosted vs logistic'
    >>> plt.close(ax.figure)
    """
    frame = result_frame(frame, ["model", "metric", "estimate", "reference", "difference"], "bootstrap()")
    keys, metrics = segment_keys(frame), frame["metric"].unique()
    if len(metrics) > 1:
        raise InputError(
            f"The metrics {listing(metrics)} do not share a scale. "
            f"Plot one at a time: frame[frame['metric'] == {metrics[0]!r}]."
        )
    others = frame[frame["model"].astype(str) != frame["reference"].astype(str)].dropna(subset="reference")
    frame, value = (others, "difference") if len(others) else (frame, "estimate")
    series = list(blocks(frame, [*keys, "model", "reference"]))
    ax = axes(ax, figure_size(6.4, 4, len(series)))
    entries: list[Entry] = []
    for first, block in series:
        name = series_name(
            first,
            keys,
            f"{plain(first['model'])} vs {plain(first['reference'])}" if value == "difference" else None,
        )
        entries.append(_histogram(ax, floats(block, value), name))
    if value == "difference":
        ax.axvline(0, **GUIDE)
    ax.set_ylim(0, max(ax.dataLim.y1, 1) * (1.1 + 0.09 * min(len(series), 6)))  # room for the legend
    metric = series[0][0]
    x = f"Difference in {metric_name(metric)}" if value == "difference" else metric_title(metric)
    label_axes(ax, x, "Density of resamples")
    add_legend(ax, entries, "upper right")
    return ax


def _histogram(ax: Axes, values: np.ndarray, name: str) -> Entry:
    style, finite = next_style(ax), values[np.isfinite(values)]
    if len(finite) < len(values):
        name += f" ({len(values) - len(finite):,} of {len(values):,} undefined)"
    if not len(finite):
        return ax.plot([], [], **style)[0], name
    if np.ptp(finite) <= 1e-12 * abs(finite[0]):
        return ax.axvline(finite[0], **style), f"{name} (always {finite[0]:.3g})"
    density, edges = np.histogram(finite, min(60, math.isqrt(len(finite))), density=True)
    x, y = np.repeat(edges, 2), np.r_[0, np.repeat(density, 2), 0]
    ax.fill_between(x, y, color=style["color"], alpha=0.15, linewidth=0)
    return ax.plot(x, y, **style)[0], name
