"""Calibration curves and decision curves."""

from typing import Any

import numpy as np
import pandas as pd
lazy from matplotlib.axes import Axes

from compare_auc.diagnostics.decision_curves import TREAT_ALL, TREAT_NONE
from compare_auc.errors import InputError, check_choice, option
from compare_auc.presentation.canvas import (
    GUIDE,
    Entry,
    add_legend,
    axes,
    figure_size,
    floats,
    label_axes,
    next_style,
)
from compare_auc.presentation.curve_plots import Curve, curves_of, horizon, shade, square_axes
from compare_auc.presentation.shared_parameters import with_shared_parameters
from compare_auc.presentation.words import plain

_ROWS_SHOWN = 0.995
_HISTOGRAM_BINS = 50
_HISTOGRAM_HEIGHT = 0.12  # as a share of the plot's
_DEFAULT_STRATEGIES: dict[str, dict[str, Any]] = {
    TREAT_ALL: GUIDE | {"linestyle": "--", "linewidth": 1.2},
    TREAT_NONE: GUIDE | {"linestyle": "-"},
}


@with_shared_parameters
def plot_calibration(frame: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw the observed share of positives against the predicted probability.

    Bins are points with their intervals. A smooth or isotonic curve has a band, and a histogram of the
    probabilities below it. The diagonal marks perfect calibration, and the axes are zoomed to the
    bins, or to the lowest 99.5% of the probabilities.

    Parameters
    ----------
    frame : pandas.DataFrame
        The result of `calibration_curve`. Each model gets a curve in each segment.
    $ax

    Returns
    -------
    $returns_axes

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> import compare_auc as ca
    >>> result = ca.calibration_curve("late", ["logistic", "boosted"], data=ca.load_demo())
    >>> ax = ca.plot_calibration(result)
    >>> [text.get_text() for text in ax.get_legend().texts]
    ['logistic', 'boosted', 'Perfect calibration']
    >>> plt.close(ax.figure)
    """
    curves = curves_of(frame, "mean_score", "positive_rate", "calibration_curve()")
    unbinned = [curve for curve in curves if "strategy" in curve.first]
    name = "Predicted probability" if unbinned else "Mean predicted probability"
    ax = square_axes(ax, len(curves) + 1, name, f"Observed share of positives{horizon(curves, 'by')}")
    entries: list[Entry] = []
    colours = []
    for curve in curves:
        score, style = (
            floats(curve.points, "mean_score"),
            next_style(ax, marker="strategy" not in curve.first),
        )
        entries.append((ax.plot(score, floats(curve.points, "positive_rate"), **style)[0], curve.name))
        if "strategy" in curve.first:
            shade(ax, curve, "mean_score", style)
            colours.append(style["color"])
        elif {"conf_low", "conf_high"} <= set(curve.points):
            low, high = floats(curve.points, "conf_low"), floats(curve.points, "conf_high")
            ax.vlines(score, low, high, color=style["color"], linewidth=1, alpha=0.6)
    largest = max(map(_extent, unbinned)) if unbinned else max(ax.dataLim.x1, ax.dataLim.y1)
    top = min(1.0, 1.05 * largest) if largest > 0 else 1.0
    if unbinned and "n" in frame:
        _histograms(ax, unbinned, colours, top)
    ax.set(
        xlim=(-0.01 * top, 1.01 * top), ylim=(-(0.01 + _HISTOGRAM_HEIGHT * bool(unbinned)) * top, 1.01 * top)
    )
    ax.set_yticks([tick for tick in ax.get_yticks() if 0 <= tick <= 1.01 * top])
    entries.append((ax.axline((0, 0), (top / 2, top / 2), **GUIDE), "Perfect calibration"))
    add_legend(ax, entries, "upper left")
    return ax


def _extent(curve: Curve) -> float:
    """How far the curve reaches on either axis, leaving out the tail that rests on a handful of rows."""
    rows = floats(curve.points, "n") if "n" in curve.points else np.ones(len(curve.points))
    shown = curve.points[np.cumsum(rows) - rows <= _ROWS_SHOWN * rows.sum()]
    return max(floats(shown, name).max(initial=0) for name in ("mean_score", "positive_rate"))


def _histograms(ax: Axes, curves: list[Curve], colours: list[str], top: float) -> None:
    """Draw how each model's probabilities are spread, in a strip under the curves."""
    edges, floor = np.linspace(0, top, _HISTOGRAM_BINS + 1), -_HISTOGRAM_HEIGHT * top
    counts = []
    for curve in curves:
        x, rows = floats(curve.points, "mean_score"), floats(curve.points, "n")
        if (rows > 0).all() and len(x) < _HISTOGRAM_BINS:  # a few distinct scores, such as grades
            counts.append(np.histogram(x, edges, weights=rows)[0])
        else:  # each point stands for the rows up to halfway to its neighbours
            reach = np.r_[x[0], (x[1:] + x[:-1]) / 2, x[-1]]
            counts.append(np.diff(np.interp(edges, reach, np.r_[0, np.cumsum(rows)])))
    for own, colour in zip(counts, colours, strict=True):
        heights = floor - 0.9 * floor * own / np.max(counts)
        ax.stairs(heights, edges, baseline=floor, fill=True, color=colour, alpha=0.35)
    ax.axhline(0, color="0.8", linewidth=0.6, zorder=0)


@with_shared_parameters
def plot_decision(frame: pd.DataFrame, *, difference: bool = False, ax: Axes | None = None) -> Axes:
    """Draw decision curves with their pointwise bands, beside treating all and treating none.

    Parameters
    ----------
    frame : pandas.DataFrame
        The result of `decision_curve`. Each model gets a curve in each segment.
    difference : bool, default False
        Whether to draw each model's paired difference from the `reference` instead. Two curves whose own
        bands overlap may still differ clearly.
    $ax

    Returns
    -------
    $returns_axes

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> import compare_auc as ca
    >>> result = ca.decision_curve("late", ["logistic", "boosted"], data=ca.load_demo())
    >>> ax = ca.plot_decision(result)
    >>> [text.get_text() for text in ax.get_legend().texts]
    ['logistic', 'boosted', 'treat all', 'treat none']
    >>> plt.close(ax.figure)
    """
    check_choice("difference", difference, (True, False))
    curves = curves_of(frame, "threshold", "net_benefit", "decision_curve()")
    value, limits, label = "net_benefit", ("conf_low", "conf_high"), "Net benefit"
    if difference:
        references = [curve.first["reference"] for curve in curves if "reference" in curve.first]
        if not references:
            raise InputError(
                t"These curves have no differences. Give decision_curve a {option('reference')}."
            )
        label = f"Net benefit minus that of {plain(references[0])}"
        value, limits = "difference", ("difference_low", "difference_high")
        curves = [curve for curve in curves if curve.first["model"] not in _DEFAULT_STRATEGIES]
    ax = axes(ax, figure_size(6.4, 4.4, len(curves)))
    entries: list[Entry] = []
    heights = [0.0]
    for curve in curves:
        model, y = curve.first["model"], floats(curve.points, value)
        style = _DEFAULT_STRATEGIES.get(model) or next_style(ax)
        entries.append((ax.plot(floats(curve.points, "threshold"), y, **style)[0], curve.name))
        if model not in _DEFAULT_STRATEGIES:
            shade(ax, curve, "threshold", style, limits)
        heights += [*y] if difference else [y.max(initial=0)]
    # Treating all falls far below 0, and the bands flare at high thresholds, so neither sets the scale.
    reach = max(np.abs(heights)) or 0.01
    ax.set_ylim((-2 * reach, 2 * reach) if difference else (-0.2 * reach, 1.2 * reach))
    visible = np.abs(floats(frame, value)) > reach / 20
    apart = floats(frame, "threshold")[visible & ~frame["model"].isin(_DEFAULT_STRATEGIES)]
    ax.set_xlim(0, min(ax.dataLim.x1, 1.5 * apart.max()) if len(apart) else None)  # beyond, all are flat at 0
    ax.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    label_axes(ax, "Risk threshold", label + horizon(curves, "at"))
    add_legend(ax, entries, "upper right")
    return ax
