"""Plots of how well a model ranks: ROC, precision-recall, CAP and KS curves."""

from typing import Any, NamedTuple

import numpy as np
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
    points_to_draw,
    series_name,
)
from compare_auc.presentation.cells import roundings, with_interval
from compare_auc.presentation.metric_labels import metric_name
from compare_auc.presentation.result_frames import Row, blocks, result_frame, segment_keys, shared_value
from compare_auc.presentation.shared_parameters import with_shared_parameters
from compare_auc.presentation.words import percent, plain

_PERFECT: dict[str, Any] = GUIDE | {"linestyle": "--"}


class Curve(NamedTuple):
    name: str
    first: Row
    points: pd.DataFrame


def curves_of(frame: pd.DataFrame, x: str, y: str, source: str) -> list[Curve]:
    """Each model's curve in each segment, thinned to what can be seen."""
    frame = result_frame(frame, ["model", x, y], source)
    keys = segment_keys(frame)
    curves = []
    for first, block in blocks(frame, [*keys, "model"]):
        name, xs, ys = series_name(first, keys), floats(block, x), floats(block, y)
        present = np.flatnonzero(~(np.isnan(xs) | np.isnan(ys)))
        xs, ys = xs[present], ys[present]
        if (xs[1:] < xs[:-1]).any():
            raise InputError(
                f"{x} does not ascend for {name!r}. Keep the rows in the order that {source} gives, "
                "and give each curve its own model name or segment."
            )
        widest = [np.abs(ys - xs).argmax()] if len(xs) else []  # on an ROC curve, the KS statistic
        drawn = present[np.union1d(points_to_draw(xs, ys), widest).astype(np.intp)]
        curves.append(Curve(name if len(xs) else f"{name} (no curve)", first, block.iloc[drawn]))
    return curves


def horizon(curves: list[Curve], word: str) -> str:
    """Words such as " at time 5" for a survival outcome's curves, and otherwise none."""
    time = shared_value([curve.first for curve in curves], "time")
    return "" if time is None else f" {word} time {plain(time)}"


def square_axes(ax: Axes | None, n_entries: int, x: str, y: str) -> Axes:
    ax = axes(ax, figure_size(5.2, 5.2, n_entries))
    ax.set(xlim=(-0.01, 1.01), ylim=(-0.01, 1.01), aspect="equal", anchor="W")
    label_axes(ax, x, y)
    return ax


def shade(
    ax: Axes,
    curve: Curve,
    x: str,
    style: dict[str, Any],
    limits: tuple[str, str] = ("conf_low", "conf_high"),
) -> None:
    """Draw the curve's confidence band, if it has one."""
    if set(limits) <= set(curve.points):
        across, low, high = (floats(curve.points, name) for name in (x, *limits))
        ax.fill_between(across, low, high, color=style["color"], alpha=0.15, linewidth=0)


def _summarised(curve: Curve, label: str, column: str) -> str:
    """The curve's name, then its area and that area's interval."""
    if column not in curve.first:
        return curve.name
    low, high = curve.first.get(f"{column}_low"), curve.first.get(f"{column}_high")
    (rounding,) = roundings([{} if None in (low, high) else {"conf_low": low, "conf_high": high}])
    area = with_interval(*map(rounding.of_estimate, (curve.first[column], low, high)))
    return f"{curve.name}: {label}{',' * ('time' in curve.first)} {area.text}"


@with_shared_parameters
def plot_roc(frame: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw ROC curves, with any confidence bands, and give each AUC and its interval in the legend.

    Parameters
    ----------
    frame : pandas.DataFrame
        The result of `roc_curve`. Each model gets a curve in each segment.
    $ax

    Returns
    -------
    $returns_axes

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> import compare_auc as ca
    >>> result = ca.roc_curve("late", ["logistic", "boosted"], data=ca.load_demo())
    >>> ax = ca.plot_roc(result)
    >>> ax.get_legend().texts[0].get_text()
    'logistic: AUC 0.748 [0.733, 0.762]'
    >>> plt.close(ax.figure)
    """
    curves = curves_of(frame, "fpr", "tpr", "roc_curve()")
    ax = square_axes(
        ax, len(curves), "False positive rate (1 - specificity)", "True positive rate (sensitivity)"
    )
    ax.plot([0, 1], [0, 1], **GUIDE)
    levels = {c.first["confidence_level"] for c in curves if {"auc_low", "confidence_level"} <= set(c.first)}
    entries: list[Entry] = []
    for curve in curves:
        fpr, style = floats(curve.points, "fpr"), next_style(ax)
        label = _summarised(curve, f"AUC{horizon([curve], 'at')}", "auc")
        if len(levels) > 1 and "confidence_level" in curve.first:
            label += f" at {percent(curve.first['confidence_level'])}"
        entries.append((ax.plot(fpr, floats(curve.points, "tpr"), **style)[0], label))
        shade(ax, curve, "fpr", style)
    title = f"{percent(levels.pop())} intervals" if len(levels) == 1 and not ax.get_legend() else ""
    add_legend(ax, entries, "lower right", title)
    return ax


@with_shared_parameters
def plot_pr(frame: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw precision-recall curves as the steps whose area is the average precision.

    A dotted line marks the precision of a model that guesses, which is the share of positives.

    Parameters
    ----------
    frame : pandas.DataFrame
        The result of `pr_curve`. Each model gets a curve in each segment.
    $ax

    Returns
    -------
    $returns_axes

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> import compare_auc as ca
    >>> result = ca.pr_curve("late", ["logistic", "boosted"], data=ca.load_demo())
    >>> ax = ca.plot_pr(result)
    >>> ax.get_xlabel(), ax.get_ylabel()
    ('Recall', 'Precision')
    >>> plt.close(ax.figure)
    """
    curves = curves_of(frame, "recall", "precision", "pr_curve()")
    ax = square_axes(ax, len(curves) + 1, "Recall", "Precision")
    baselines = {curve.first["baseline"] for curve in curves if "baseline" in curve.first}
    entries: list[Entry] = []
    for curve in curves:
        recall, precision = floats(curve.points, "recall"), floats(curve.points, "precision")
        style = next_style(ax)
        (line,) = ax.plot(recall, precision, drawstyle="steps-pre", **style)
        label = _summarised(curve, metric_name({"metric": "AP", **curve.first}), "average_precision")
        if len(baselines) > 1 and "baseline" in curve.first:
            guide = ax.axhline(curve.first["baseline"], **GUIDE)
            guide.set_color((style["color"], 0.8))
            label += f" (chance {curve.first['baseline']:.3g})"
        entries.append((line, label))
    if len(baselines) == 1:
        (baseline,) = baselines
        entries.append((ax.axhline(baseline, **GUIDE), f"Chance: {baseline:.3g}"))
    add_legend(ax, entries, "best")
    return ax


def _by_share_of_rows(frame: pd.DataFrame) -> list[tuple[Curve, Any, Any, Any]]:
    """Each ROC curve, with the shares of all rows, of positives and of negatives above each cut-off."""
    found = []
    for curve in curves_of(result_frame(frame, ["prevalence"], "roc_curve()"), "fpr", "tpr", "roc_curve()"):
        tpr, fpr, share = (floats(curve.points, name) for name in ("tpr", "fpr", "prevalence"))
        found.append((curve, share * tpr + (1 - share) * fpr, tpr, fpr))
    return found


@with_shared_parameters
def plot_cap(frame: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw cumulative accuracy profiles: the share of the positives found in each top share of the rows.

    The legend gives each model's Gini coefficient, or accuracy ratio, with its interval.

    Parameters
    ----------
    frame : pandas.DataFrame
        The result of `roc_curve`. Each model gets a curve in each segment.
    $ax

    Returns
    -------
    $returns_axes

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> import compare_auc as ca
    >>> ax = ca.plot_cap(ca.roc_curve("late", "boosted", data=ca.load_demo()))
    >>> ax.get_legend().texts[0].get_text()
    'boosted: Gini 0.488 [0.458, 0.517]'
    >>> plt.close(ax.figure)
    """
    curves = _by_share_of_rows(frame)
    ax = square_axes(ax, len(curves) + 1, "Share of all rows, from the riskiest", "Share of the positives")
    ax.plot([0, 1], [0, 1], **GUIDE)
    entries: list[Entry] = []
    for curve, rows, tpr, _ in curves:
        gini = {
            name: 2 * curve.first[name] - 1 for name in ("auc", "auc_low", "auc_high") if name in curve.first
        }
        entries.append(
            (ax.plot(rows, tpr, **next_style(ax))[0], _summarised(curve._replace(first=gini), "Gini", "auc"))
        )
    if len(shares := {curve.first["prevalence"] for curve, *_ in curves}) == 1:
        entries.append((ax.plot([0, shares.pop(), 1], [0, 1, 1], **_PERFECT)[0], "Perfect model"))
    add_legend(ax, entries, "lower right")
    return ax


@with_shared_parameters
def plot_ks(frame: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw the two classes' cumulative shares, and mark the widest gap, which is the KS statistic.

    The rows are ranked from the riskiest, so models with different scales share one axis.

    Parameters
    ----------
    frame : pandas.DataFrame
        The result of `roc_curve`. Each model gets a curve in each segment.
    $ax

    Returns
    -------
    $returns_axes

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> import compare_auc as ca
    >>> ax = ca.plot_ks(ca.roc_curve("late", "boosted", data=ca.load_demo()))
    >>> ax.get_legend().texts[0].get_text()
    'boosted: KS 0.387 at 25% of the rows'
    >>> plt.close(ax.figure)
    """
    curves = _by_share_of_rows(frame)
    ax = square_axes(
        ax,
        len(curves),
        "Share of all rows, from the riskiest",
        "Share of the positives (thick) and negatives (thin)",
    )
    entries: list[Entry] = []
    for curve, rows, tpr, fpr in curves:
        style, label = next_style(ax), curve.name
        (line,) = ax.plot(rows, tpr, **style)
        colour = (style["color"], 0.9)  # with an opacity, these lines do not count as further models
        ax.plot(rows, fpr, color=colour, linestyle=style["linestyle"], linewidth=0.8)
        if len(rows):
            at = np.abs(tpr - fpr).argmax()
            ax.vlines(rows[at], fpr[at], tpr[at], color=style["color"], linestyle=":")
            label += f": KS {abs(tpr[at] - fpr[at]):.3f} at {rows[at]:.0%} of the rows"
        entries.append((line, label))
    add_legend(ax, entries, "lower right")
    return ax
