"""Power and sample size curves, drawn from a grid of plans."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
lazy from matplotlib import ticker
lazy from matplotlib.axes import Axes

from compare_auc.errors import InputError, OptionError, check_choice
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
from compare_auc.presentation.metric_labels import metric_name
from compare_auc.presentation.result_frames import blocks, is_numeric, result_frame, segment_keys
from compare_auc.presentation.shared_parameters import with_shared_parameters
from compare_auc.presentation.words import column_label, plain

_ASSUMPTIONS = (
    "n_copies",
    "auc",
    "prevalence",
    "correlation",
    "spread",
    "margin",
    "confidence_level",
    "n_comparisons",
    "cluster_size",
    "icc",
)
_LABELS = {"n": "Rows", "power": "Power", "width": "Width of the interval"}


@with_shared_parameters
def plot_power(
    frame: pd.DataFrame, *, x: str | None = None, y: str | None = None, ax: Axes | None = None
) -> Axes:
    """Draw a grid of plans, with a line for each combination of the other inputs that vary.

    By default, power is drawn against ``n``, or against ``delta`` if ``n`` is constant. If the power was
    given, the number of rows needed is drawn against the input that varies.

    Parameters
    ----------
    frame : pandas.DataFrame
        The result of `plan`, called with several values of at least one input.
    x, y : str, optional
        The numeric columns to draw on the horizontal and the vertical axis, in place of the default ones.
    $ax

    Returns
    -------
    $returns_axes

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> import compare_auc as ca
    >>> result = ca.plan(auc=0.8, delta=0.02, n=[2000, 5000, 10000], correlation=0.7, prevalence=0.1)
    >>> ax = ca.plot_power(result)
    >>> ax.get_xlabel(), ax.get_ylabel()
    ('Rows', 'Power')
    >>> plt.close(ax.figure)
    """
    frame = result_frame(frame, ["n"], "plan()")
    numeric = [name for name in frame if is_numeric(frame[name]) and frame[name].notna().any()]
    for option, name in {"x": x, "y": y}.items():
        check_choice(option, name, [None, *numeric])
    if x is not None and x == y:
        raise OptionError(f"x and y are both {x!r}. Name two different columns.")
    goals = ["n", "power", "delta"] if "power" in numeric else ["n", "width"]
    if not set(goals) <= set(numeric):
        raise InputError("The frame has no plan with power and delta, or width. Pass the result of plan().")
    layout = _layout(frame, goals, x, y)
    if "power" in goals and _count_lines(frame, layout[2]) == len(frame):
        # Rounding n up to whole rows leaves each plan's power a little above the one asked for.
        rounded = frame.assign(power=frame["power"].round(2))
        if "power" not in (other := _layout(rounded, goals, x, y))[:2]:
            frame, layout = rounded, other
    x, y, others = layout
    lines = list(blocks(frame, others))
    ax = axes(ax, figure_size(6.4, 4.2, len(lines)))
    entries: list[Entry] = []
    for first, block in lines:
        points = block.sort_values(x)
        (line,) = ax.plot(floats(points, x), floats(points, y), **next_style(ax, marker=len(points) <= 25))
        if others:
            entries.append((line, ", ".join(f"{plain(name)} = {_short(first.get(name))}" for name in others)))
    _scale(ax, frame, x, y)
    add_legend(ax, entries, "best")
    return ax


def _short(value: Any) -> str:
    if isinstance(value, int | float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return plain(value) or "none"


def _layout(
    frame: pd.DataFrame, goals: list[str], x: str | None, y: str | None
) -> tuple[str, str, list[str]]:
    """Choose the columns for the two axes, and the columns that distinguish one line from another.

    The column that was solved for differs in every row. Unless it is on an axis, each line would be a single
    point. So the first of the usual pairs of axes that gives lines of several points is chosen.
    """
    texts = [name for name in frame if name != "note" and not is_numeric(frame[name])]
    texts = list(dict.fromkeys([*segment_keys(frame), *texts]))
    subjects = [name for name in texts if name != "method"]
    assumed = [name for name in _ASSUMPTIONS if name in frame and name not in texts]
    if "n_pilot" in frame:  # what a pilot measures differs between its pairs and segments, but was not varied
        assumed = [
            name for name in assumed if _count_lines(frame, [*subjects, name]) > _count_lines(frame, subjects)
        ]
    varying = [name for name in (*goals, *assumed, *texts) if frame[name].nunique(dropna=False) > 1]
    layouts = [
        (across, up, [name for name in varying if name not in (across, up)])
        for across, up in dict.fromkeys((x or a, y or b) for a, b in _usual_axes(goals))
        if across != up and across in frame and across not in texts
    ]

    def fitness(layout: tuple[str, str, list[str]]) -> tuple[bool, ...]:
        across, up, others = layout
        was_given = up == "power" and frame["power"].max() < 1 and 2 * frame["power"].nunique() <= len(frame)
        return _count_lines(frame, others) < len(frame), across in varying, up in varying, not was_given

    return max(layouts, key=fitness)


def _count_lines(frame: pd.DataFrame, others: list[str]) -> int:
    return len(frame[others].drop_duplicates()) if others else 1


def _usual_axes(goals: list[str]) -> Iterator[tuple[str, str]]:
    if "power" in goals:
        yield from [("n", "power"), ("delta", "power"), ("delta", "n")]
    else:
        yield "n", "width"
    yield from ((assumption, goal) for goal in goals for assumption in _ASSUMPTIONS)


def _scale(ax: Axes, frame: pd.DataFrame, x: str, y: str) -> None:
    for name, axis, set_scale in ((x, ax.xaxis, ax.set_xscale), (y, ax.yaxis, ax.set_yscale)):
        if name == "n":
            if frame["n"].max() > 30 * frame["n"].min():
                set_scale("log")
                axis.set_minor_formatter(ticker.NullFormatter())
            else:
                axis.set_major_locator(ticker.MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
            axis.set_major_formatter("{x:,.0f}")
    if y == "power":
        ax.set_ylim(0, 1.02)
        ax.axhline(0.8, **GUIDE)
    metrics = set(frame["metric"]) if "metric" in frame else {"auc"}
    labels = _LABELS | {
        "delta": f"Difference in {metric_name({'metric': min(metrics)})}"
        if len(metrics) == 1
        else "Difference"
    }
    label_axes(ax, *(labels.get(name, column_label(name)) for name in (x, y)))
