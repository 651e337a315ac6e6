"""Choose the columns, headings, rounding and footnote of a table, independently of its output format."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import pandas as pd

from compare_auc.errors import check_choice, check_count
from compare_auc.glossary import CLASS_NAMES, COLUMNS
from compare_auc.presentation.cells import (
    MISSING,
    Cell,
    Rounding,
    limit_cells,
    p_cell,
    roundings,
    with_interval,
)
from compare_auc.presentation.confusion_grid import confusion_grid, is_confusion_matrix
from compare_auc.presentation.displayed import DisplayedTable
from compare_auc.presentation.footnote import (
    DROPPED_COUNTS,
    SETTINGS,
    SIZES,
    footnote,
    sample_sentences,
    shared_sizes,
)
from compare_auc.presentation.metric_labels import direction, metric_name, metric_title
from compare_auc.presentation.result_frames import (
    Row,
    is_numeric,
    rows_of,
    segment_keys,
    shared_value,
    without_index,
)
from compare_auc.presentation.table_columns import (
    DisplayedColumn,
    by_dtype,
    interval_heading,
    matrix_columns,
    star_legend,
    text_column,
    threshold_cell,
)
from compare_auc.presentation.vocabulary import Vocabulary
from compare_auc.presentation.wide_layout import WideLayout
from compare_auc.presentation.words import capital, column_label, plain

_LONGEST_HEADING = 22  # characters; a longer name of a metric is left to the footnote
# Each pair of confidence limits belongs to the first of the listed columns that has a value in the row.
LIMITS = {
    ("distance_low", "distance_high"): ("distance_difference",),
    ("difference_low", "difference_high"): ("difference",),
    ("conf_low", "conf_high"): (
        "net_benefit",
        "median_difference",
        "difference",
        "estimate",
        "positive_rate",
        "tpr",
        "threshold",
    ),
    ("auc_low", "auc_high"): ("auc",),
}


def display(
    frame: pd.DataFrame,
    *,
    layout: str = "long",
    digits: int | None = None,
    stars: bool = False,
    details: bool = False,
    caption: str | None = None,
    words: Mapping[str, str] | None = None,
    split_intervals: bool = False,
) -> DisplayedTable:
    """Lay a frame out for reading.

    The options are those of `table`. With `split_intervals`, each confidence limit gets a column of its own,
    as a spreadsheet needs.
    """
    check_choice("layout", layout, ("long", "wide"))
    check_choice("stars", stars, (True, False))
    check_choice("details", details, (True, False))
    if digits is not None:
        digits = check_count("digits", digits, 0, 15)
    flat = without_index(frame)
    if layout == "wide":
        columns, lines = WideLayout(flat, digits, stars, split_intervals).lay_out(details)
    elif frame.columns.name in COLUMNS or (frame.size and frame.index.equals(frame.columns.astype(object))):
        columns, lines = matrix_columns(flat, frame.shape[1], frame.columns.name, digits, stars)
    elif is_confusion_matrix(flat) and not details:
        columns, lines = confusion_grid(flat, digits, stars)
    else:
        columns, lines = _ResultLayout(
            flat if details or stars else _without_chance(flat), digits, stars, split_intervals
        ).lay_out(details)
    lines = list(filter(None, lines))
    table = DisplayedTable(
        header=tuple(column.heading for column in columns),
        numeric=tuple(column.numeric for column in columns),
        rows=tuple(zip(*(column.cells for column in columns), strict=True)),
        footnote=tuple(lines if details or not lines else [" ".join(lines)]),
        caption=plain(caption),
    )
    return table if words is None else table.reworded(Vocabulary.of(words, [frame]))


def _without_chance(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame without its tests against chance, which nearly every model in a table passes."""
    if not {"estimate", "baseline", "p_value"} <= set(frame) or not is_numeric(frame["p_value"]):
        return frame
    is_asked = frame.reindex(columns=["null_value", "ideal", "difference"]).notna().any(axis=1)
    if not is_asked.any():
        return frame.drop(columns="p_value")
    return frame.assign(p_value=frame["p_value"].where(is_asked))


class _ResultLayout:
    """The layout of a frame that has one result in each row, as opposed to a matrix of models."""

    def __init__(self, frame: pd.DataFrame, digits: int | None, stars: bool, split: bool) -> None:
        self.frame, self.digits, self.stars, self.split = frame, digits, stars, split
        self.keys = segment_keys(frame)
        self.known = [name for name in frame if name not in self.keys and _fits(name, frame[name])]
        self.rows = rows_of(frame[self.known])
        self.roundings = roundings(self.rows, digits)
        self.metric = shared_value(self.rows, "metric")
        not_hosts = (
            {"difference"} if "could_be_best" in frame else set()
        )  # a leaderboard bounds its estimates
        self.limits = {
            pair: [name for name in hosts if name in self.known and name not in not_hosts]
            for pair, hosts in LIMITS.items()
            if set(pair) <= set(self.known) and not set(hosts).isdisjoint(self.known)
        }
        self.repeats_p = "p_value" in self.known and all(
            row.get("p_adjusted") == row.get("p_value") for row in self.rows
        )

    def lay_out(self, details: bool) -> tuple[list[DisplayedColumn], list[str]]:
        """The columns and the footnote's lines."""
        sizes = self._shared_sizes()
        moved = {*SETTINGS, *sizes, *(["metric"] if self.metric is not None else [])}
        if shared_value(self.rows, "null_value") is None and any("null_value" in row for row in self.rows):
            moved.remove("null_value")
        hidden = (moved | (set() if details else self._secondary())) & set(self.known)
        hidden |= {limit for pair in self.limits for limit in pair}
        shown = self.keys + [name for name in self.frame if name not in hidden and name not in self.keys]
        legend = star_legend(self._starred()) if self.stars else ""
        if not shown:
            return [column for name in self.frame for column in self._columns(name)], [legend]

        columns = [column for name in shown for column in self._columns(name)]
        noted = [_without_null(row) for row in self.rows] if "null_value" in shown else self.rows
        notes = footnote(noted, self.known, details)
        if notes.marked:
            columns.append(
                DisplayedColumn(column_label("note"), list(map(Cell, notes.markers)), numeric=False)
            )
        general = [*self._subject(), *sample_sentences(sizes), *notes.general]
        return columns, [" ".join(general), *notes.marked, legend]

    def _shared_sizes(self) -> dict[str, Any]:
        """The sample sizes that are the same in every row, and so can move to the footnote.

        In a plan or a backtest the sizes are the answer, and between groups they are those of one side, so
        there they keep their columns.
        """
        return (
            {}
            if {"power", "decides", "grade", "n_pos_reference"} & set(self.known)
            else shared_sizes(self.rows)
        )

    def _secondary(self) -> set[str]:
        """The columns that add little to the others, and are hidden unless `details` is true."""
        filled = {name for row in self.rows for name in row}
        names = {name for name in DROPPED_COUNTS if not any(row.get(name) for row in self.rows)}
        names |= {"variance_inflation", "skewness", "resolution"}
        names |= {
            f"{x}_{side}"
            for x in ("std_error", "df", "variance_inflation")
            for side in ("model", "reference")
        }
        if not any(row.get("widened") for row in self.rows):
            names.add("p_wald")
        if "n_pos_reference" in filled:
            names |= {"outcome"}
        if "conf_low" in filled:
            names |= {"std_error", "statistic", "df", "n_pos_reference", "n_neg_reference"}
        if {"estimate", "conf_low"} <= filled:  # a metric with no level of chance, such as mAP, has no test
            names |= {"p_value"} - filled
        if self.rows:
            names |= {
                "std_error",
                "statistic",
                "df",
                "correlation",
                "distance_difference",
                "n_low",
                "n_high",
                *SIZES,
            } - filled
        if "copies" in filled and "goal" not in filled:  # the footnote has their number
            names |= {"n_copies", "n_copies_reference", "copies_share"}
        if "rank_model" in filled:  # the footnote has Friedman's test
            names |= {"p_omnibus", *(["difference"] if "median_difference" in filled else [])}
        if self.repeats_p:
            names.add("p_adjusted")
        if "verdict" in filled and all(row.get("verdict") != "equivalent" for row in self.rows):
            names.add("p_equivalent")
        return names

    def _starred(self) -> str | None:
        names = ["p_value"] if self.repeats_p else ["p_adjusted", "p_value"]
        return next((name for name in names if name in self.known), None)

    def _subject(self) -> Iterator[str]:
        if self.metric is not None:
            yield f"Metric: {metric_title(self.rows[0])}{direction(self.rows[0])}."
        if "could_be_best" in self.frame:
            yield "Each model is compared with the first, and could be best unless shown to be worse."
        if {"could_be_best", "conf_low"} <= set(self.frame):
            yield "The intervals hold for all the models at once, and so for the one that is picked."
        if "p_heterogeneity" in self.known:
            yield "The difference, its interval and p are pooled over the segments."
        if {"difference", "reference"} <= set(self.known):
            yield f"Difference: {'group' if 'group' in self.known else 'model'} minus reference."

    def _heading(self, name: str) -> str:
        named = self.metric is not None and len(metric_name(self.rows[0])) <= _LONGEST_HEADING
        metric = metric_title(self.rows[0]) if named else "Estimate"
        reference = f"Ref. {metric_name(self.rows[0]) if named else 'estimate'}"
        headings = {"estimate": metric, "estimate_model": metric, "estimate_reference": reference}
        headings |= {"auc": metric} if "metric" in self.known and "goal" in self.known else {}
        outcome = shared_value(self.rows, "outcome")
        classes = CLASS_NAMES.get(outcome, CLASS_NAMES[None])
        headings |= {"n_pos": capital(classes[0]), "n_neg": capital(classes[1])}
        label = column_label(name)
        if outcome == "boxes":
            label = label.replace("Rows", "Images").replace("rows", "images")
        return headings.get(name, label)

    def _columns(self, name: str) -> list[DisplayedColumn]:
        column = self.frame[name]
        if name in self.keys:
            return [text_column(column_label(name) if name == "class" else plain(name), column)]
        for pair, hosts in self.limits.items():
            if name in hosts:
                return self._with_limits(name, pair, hosts)
        if name not in self.known:
            is_category = name in ("score_low", "score_high") and "bin" in self.known
            return [by_dtype("Category" if is_category else plain(name), column, self.digits)]
        heading, kind = self._heading(name), COLUMNS[name].kind
        if name == "metric":
            names = [Cell(metric_title(row) + direction(row)) for row in self.rows]
            return [DisplayedColumn(heading, names, numeric=False)]
        if kind == "value" or name == "threshold":
            return [DisplayedColumn(heading, self._values(name))]
        if kind == "p":
            stars = self.stars and name == self._starred()
            levels = [row.get("confidence_level", 0.95) for row in self.rows]
            pairs = zip(self.rows, levels, strict=True)
            return [
                DisplayedColumn(heading, [p_cell(row.get(name), level=at, stars=stars) for row, at in pairs])
            ]
        return [by_dtype(heading, column, self.digits, kind)]

    def _values(self, name: str) -> list[Cell]:
        return [
            _formatter(name, at)(row.get(name)) for row, at in zip(self.rows, self.roundings, strict=True)
        ]

    def _with_limits(self, name: str, pair: tuple[str, str], hosts: list[str]) -> list[DisplayedColumn]:
        """A column with the confidence limits that belong to it, in the same cells or in two more columns."""
        owners = [row if next((h for h in hosts if h in row), hosts[0]) == name else {} for row in self.rows]
        heading, points = self._heading(name), self._values(name)
        if not any(limit in row for row in owners for limit in pair):
            return [DisplayedColumn(heading, points)]
        limits = [
            limit_cells(row, pair, _formatter(name, at))
            for row, at in zip(owners, self.roundings, strict=True)
        ]
        lows, highs = map(list, zip(*limits, strict=True))
        if self.split:
            return list(
                map(DisplayedColumn, [heading, *map(column_label, pair)], [points, lows, highs], strict=True)
            )
        heading = interval_heading(heading, [row for row in owners if not row.keys().isdisjoint(pair)], pair)
        return [DisplayedColumn(heading, list(map(with_interval, points, lows, highs, strict=True)))]


def _formatter(name: str, rounding: Rounding) -> Callable[[Any], Cell]:
    """How the values of a column, and their confidence limits, become cells."""
    if name == "threshold":
        return lambda value: MISSING if value is None else threshold_cell(value)
    if name in {"difference", "distance_difference", "median_difference", "std_error"}:
        return partial(rounding.of_difference, signed=name != "std_error")
    return rounding.of_estimate


def _without_null(row: Row) -> Row:
    """For the footnote, a row whose null value has a column of its own."""
    tested_against = ("null_value", "baseline", "p_value") if "null_value" in row else ()
    return {name: value for name, value in row.items() if name not in tested_against}


def _fits(name: str, column: pd.Series) -> bool:
    """Whether a column has the name of a result column, and also the type of values that goes with it."""
    if name in COLUMNS and COLUMNS[name].kind in {"text", "flag"}:
        return True
    return name in COLUMNS and (is_numeric(column) or bool(column.isna().all()))
