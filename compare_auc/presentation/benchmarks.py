"""A benchmark over several data sets: its table, and its critical-difference diagram."""

from typing import Any, Literal

import numpy as np
import pandas as pd
lazy from matplotlib.axes import Axes

from compare_auc.arrays import Array
from compare_auc.errors import InputError, check_choice, check_count
from compare_auc.inference.across_runs import standing_in_each
from compare_auc.inputs.run_scores import read_runs
from compare_auc.presentation.canvas import COLOURS, axes, literal
from compare_auc.presentation.cells import Cell
from compare_auc.presentation.displayed import DisplayedTable
from compare_auc.presentation.metric_labels import metric_name
from compare_auc.presentation.result_frames import result_frame, rows_of
from compare_auc.presentation.shared_parameters import with_shared_parameters
from compare_auc.presentation.tables import MARKUP, marked_up
from compare_auc.presentation.words import percent, plain
from compare_auc.settings import Settings


def benchmark_table(
    results: Any,
    format: Literal["text", "markdown", "latex", "html"] = "text",
    *,
    run: Any = None,
    model: Any = None,
    score: Any = None,
    higher_is_better: bool | None = None,
    confidence_level: float = 0.95,
    digits: int = 3,
    caption: str | None = None,
    label: str | None = None,
) -> str:
    """Make a table with a row for each data set and a column for each model.

    Each cell has the mean and the standard deviation over the seeds. The best of a row is in bold, and a
    dagger marks a model that the seeds show to be worse than it. The last row has the mean ranks.

    Parameters
    ----------
    results : frame or mapping
        The scores, as `compare_runs` takes them.
    format : {"text", "markdown", "latex", "html"}, default "text"
        The format of the table.
    run, model, score : str, optional
        The columns of the data sets, the models and the scores, as in `compare_runs`.
    higher_is_better : bool, optional
        By default, this follows from the metric's name, as in `compare_runs`.
    confidence_level : float, default 0.95
        One minus the level of the tests behind the daggers.
    digits : int, default 3
        The number of decimals.
    caption : str, optional
        A title for the table.
    label : str, optional
        The name by which LaTeX refers to the table.

    Returns
    -------
    str
        The table.

    Examples
    --------
    >>> import compare_auc as ca
    >>> scores = {"dataset": [*"xxxyyy"], "a": [70, 71, 72, 90, 92, 94], "b": [80, 81, 82, 91, 90, 92]}
    >>> print(*ca.benchmark_table(scores, digits=1).splitlines()[2:4], sep="\\n")
    x             71.0 ± 1.0†  **81.0 ± 1.0**
    y          **92.0 ± 2.0**      91.0 ± 1.0
    """
    check_choice("format", format, MARKUP)
    check_choice("higher_is_better", higher_is_better, (True, False, None))
    alpha, digits = Settings(confidence_level=confidence_level).alpha, check_count("digits", digits, 0, 15)
    runs = read_runs(results, run, model, score, splits=False)
    upwards = runs.higher_is_better() if higher_is_better is None else higher_is_better
    ranks, is_worse = standing_in_each(runs, upwards, alpha)

    def cell(place: tuple[int, int]) -> Cell:
        spread = "" if np.isnan(runs.deviations[place]) else f" ± {runs.deviations[place]:.{digits}f}"
        text = f"{runs.values[place]:.{digits}f}{spread}{'†' * bool(is_worse[place])}"
        return Cell(text, bold=ranks[place] == ranks[place[0]].min())

    columns, means = range(len(runs.models)), ranks.mean(axis=0)
    rows = [(Cell(plain(name)), *(cell((r, c)) for c in columns)) for r, name in enumerate(runs.names)]
    rows.append((Cell("Mean rank"), *(Cell(f"{mean:.2f}", bold=mean == means.min()) for mean in means)))
    metric = metric_name({"metric": runs.metric})
    note = f"{'Higher' if upwards else 'Lower'} {metric} is better, and the best is in bold."
    if (most := runs.n_rows.max()) > 1:
        seeds = f"{most}" if runs.n_rows.min() == most else f"up to {most}"
        note += (
            f" Cells are the mean ± SD of {seeds} runs. † marks a model that is shown to be worse than the"
            f" best on that test set, by Welch's test at {percent(alpha)} with Holm's adjustment within the"
            " row."
        )
    header, numeric = ("Data set", *map(plain, runs.models)), (False, *[True] * len(columns))
    return marked_up([DisplayedTable(header, numeric, tuple(rows), (note,), plain(caption))], format, label)


def _cliques(order: list[Any], differ: set[frozenset[Any]]) -> list[tuple[int, int]]:
    """The longest stretches of neighbouring models in which no two are shown to differ."""
    found: list[tuple[int, int]] = []
    for start in range(len(order)):
        end = start
        while end + 1 < len(order) and not any(
            {one, order[end + 1]} in differ for one in order[start : end + 1]
        ):
            end += 1
        if end > max(start, found[-1][1] if found else 0):
            found.append((start, end))
    return found


def _group_remaining_pairs(
    order: list[Any], differ: set[frozenset[Any]], bars: list[tuple[int, int]]
) -> list[Array]:
    """Cover the inconclusive pairs that no bar joins with groups of indices in which no two models differ."""
    is_inconclusive = np.array([[{first, second} not in differ for second in order] for first in order])
    is_shown = np.eye(len(order), dtype=np.bool_)
    for start, end in bars:
        is_shown[start : end + 1, start : end + 1] = True
    groups = []
    for pair in np.argwhere(is_inconclusive & ~is_shown):
        if is_shown[*pair]:
            continue
        members = list(pair)
        for index in np.flatnonzero(is_inconclusive[pair].all(axis=0)):
            if index not in members and is_inconclusive[index, members].all():
                members.append(index)
        is_shown[np.ix_(members, members)] = True
        groups.append(np.sort(members))
    return groups


@with_shared_parameters
def plot_ranks(frame: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw the critical-difference diagram: each model's mean rank, with bars over those not shown to differ.

    The bars come from the frame's own adjusted tests of each pair, so a pair's standing does not depend on
    which other models are ranked (Benavoli, Corani and Mangili 2016). Models that are not shown to differ,
    but have another ranked between them that does, are marked with dots on a dashed line.

    Parameters
    ----------
    frame : pandas.DataFrame
        The result of `compare_runs` for all the pairs of models, in one segment.
    $ax

    Returns
    -------
    $returns_axes

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> import compare_auc as ca
    >>> scores = {"a": range(8), "b": range(10, 18), "c": [9, 12, 11, 14, 13, 16, 15, 20]}
    >>> ax = ca.plot_ranks(ca.compare_runs(scores))
    >>> [text.get_text() for text in ax.texts]
    ['b (1.50)', 'c (1.50)', 'a (3.00)']
    >>> plt.close(ax.figure)
    """
    rows = rows_of(
        result_frame(
            frame, ["model", "reference", "rank_model", "rank_reference", "verdict"], "compare_runs()"
        )
    )
    ranks = {row[side]: row[f"rank_{side}"] for row in rows for side in ("reference", "model")}
    pairs = {frozenset((row["model"], row["reference"])): row["verdict"] for row in rows}
    if not len(rows) == len(pairs) == len(ranks) * (len(ranks) - 1) // 2:
        raise InputError(
            "The diagram needs each pair of models once. Give compare_runs no reference, and plot one"
            " segment."
        )
    order = sorted(ranks, key=ranks.__getitem__)
    differ = {pair for pair, verdict in pairs.items() if verdict != "inconclusive"}
    bars = _cliques(order, differ)
    groups = _group_remaining_pairs(order, differ, bars)
    count, left = len(order), (len(order) + 1) // 2
    first_label = 0.5 * (len(bars) + len(groups)) + 1
    overhang = 0.04 * count
    ax = axes(ax, (7, 1 + 0.28 * (first_label + left)))
    for place, model in enumerate(order):
        is_left = place < left
        x, y = (
            1 - overhang if is_left else count + overhang,
            first_label + (place if is_left else count - 1 - place),
        )
        ax.plot([ranks[model], ranks[model], x], [0, y, y], color="0.2", linewidth=1, clip_on=False)
        label, side = f"{plain(model)} ({ranks[model]:.2f})", -1 if is_left else 1
        ax.annotate(
            label,
            (x, y),
            (4 * side, 0),
            textcoords="offset points",
            ha="right" if is_left else "left",
            va="center",
            annotation_clip=False,
            **literal(),
        )
    for place, (start, end) in enumerate(bars, 1):
        span = ranks[order[start]] - overhang / 4, ranks[order[end]] + overhang / 4
        ax.plot(
            span, [0.5 * place] * 2, color=COLOURS[0], linewidth=3.5, solid_capstyle="round", clip_on=False
        )
    for level, members in enumerate(groups, len(bars) + 1):
        positions = [ranks[order[index]] for index in members]
        ax.plot(positions, [0.5 * level] * len(members), "o--", color=COLOURS[0], linewidth=1, clip_on=False)
    ax.set(
        xlim=(1, count),
        ylim=(first_label + left - 0.5, 0),
        yticks=[],
        xticks=range(1, count + 1, 1 + count // 20),
    )
    ax.xaxis.tick_top()
    ax.xaxis.set_label_position("top")
    connector = "a bar or a line of dots" if groups else "a bar"
    ax.set_xlabel(f"Mean rank ({connector} joins models that are not shown to differ)")
    ax.spines[["left", "right", "bottom"]].set_visible(False)
    ax.spines["top"].set_visible(True)
    return ax
