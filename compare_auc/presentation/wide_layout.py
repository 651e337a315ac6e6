"""The layout that journals use: a row for each metric, a column for each model, and then the differences."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import pandas as pd

from compare_auc.errors import InputError, option
from compare_auc.glossary import CLASS_NAMES
from compare_auc.presentation.cells import (
    Cell,
    Rounding,
    limit_cells,
    number_cell,
    p_cell,
    roundings,
    with_interval,
)
from compare_auc.presentation.footnote import footnote, sample_sentences, shared_sizes
from compare_auc.presentation.method_text import is_adjusted
from compare_auc.presentation.metric_labels import direction, metric_title
from compare_auc.presentation.result_frames import Row, rows_of, segment_keys
from compare_auc.presentation.table_columns import DisplayedColumn, interval_heading, star_legend
from compare_auc.presentation.words import capital, column_label, plain

type Line = tuple[Any, ...]  # a line of the table: its segment, and its metric


class WideLayout:
    """The rows of `estimate`, of a comparison, or of both, which gives each model its own interval."""

    def __init__(self, frame: pd.DataFrame, digits: int | None, stars: bool, split: bool) -> None:
        if (
            not {"model", "metric"} <= set(frame)
            or {"estimate", "estimate_model"}.isdisjoint(frame)
            or frame.empty
        ):
            raise InputError(
                t"{option('layout', 'wide')} needs the rows of estimate(), compare(), compare_groups() or"
                t" compare_runs()."
            )
        self.keys, self.side = segment_keys(frame), "model"
        if "group" in frame and "group" not in self.keys:
            self.keys, self.side = [*self.keys, "model"], "group"
        self.columns, self.rows, self.stars, self.split = list(frame), rows_of(frame), stars, split
        self.lines = [tuple(row.get(name) for name in (*self.keys, "metric")) for row in self.rows]
        self.order = list(dict.fromkeys(self.lines))
        self.estimates: dict[Any, dict[Line, tuple[Row, Rounding]]] = defaultdict(dict)
        self.pairs: dict[tuple[Any, Any], dict[Line, tuple[Row, Rounding]]] = defaultdict(dict)
        for line, row, rounding in zip(self.lines, self.rows, roundings(self.rows, digits), strict=True):
            name = row.get(self.side)
            own = self.pairs[name, row["reference"]] if "reference" in row else self.estimates[name]
            if line in own:
                raise InputError(
                    f"The frame has {plain(name)!r} twice for one metric. Add a first column that tells the"
                    " results apart."
                )
            own[line] = row, rounding
        for (name, reference), own in self.pairs.items():
            for line, (row, rounding) in own.items():
                for one, column in ((reference, "estimate_reference"), (name, "estimate_model")):
                    self.estimates[one].setdefault(line, ({"estimate": row.get(column)}, rounding))

    def lay_out(self, details: bool) -> tuple[list[DisplayedColumn], list[str]]:
        """The columns and the footnote's lines."""
        first_of = dict(zip(self.lines[::-1], self.rows[::-1], strict=True))
        firsts = [first_of[line] for line in self.order]
        sizes = shared_sizes(self.rows) if self.side == "model" else {}  # a row has only one group's
        columns = [
            DisplayedColumn(
                column_label(key) if key in ("class", "model") else plain(key),
                [Cell(plain(row.get(key))) for row in firsts],
                numeric=False,
            )
            for key in self.keys
        ]
        titles = [Cell(metric_title(row) + direction(row)) for row in firsts]
        columns.append(DisplayedColumn("Metric", titles, numeric=False))
        if "n_pos" not in sizes and self.side == "model" and all("n_pos" in row for row in firsts):
            positives = capital(CLASS_NAMES.get(sizes.get("outcome"), CLASS_NAMES[None])[0])
            for heading, names in {"Rows": ("n_pos", "n_neg"), positives: ("n_pos",)}.items():
                counts = (sum(row.get(name, 0) for name in names) for row in firsts)
                columns.append(DisplayedColumn(heading, [number_cell(n, 0, grouped=True) for n in counts]))
        for name, own in self.estimates.items():
            columns += self._with_limits(plain(name), own, "estimate")
        for pair, own in self.pairs.items():
            columns += self._differences(pair, own)
        tested = [row if "reference" in row else _without_test(row) for row in self.rows]
        notes = footnote(tested, self.columns, details)
        if notes.marked:
            letters: dict[Line, set[str]] = defaultdict(set)
            for line, markers in zip(self.lines, notes.markers, strict=True):
                letters[line].update(filter(None, markers.split(", ")))
            cells = [Cell(", ".join(sorted(letters[line]))) for line in self.order]
            columns.append(DisplayedColumn(column_label("note"), cells, numeric=False))
        legend = star_legend("p_value" if self.pairs else None) if self.stars else ""
        return columns, [
            " ".join([*self._subject(), *sample_sentences(sizes), *notes.general]),
            *notes.marked,
            legend,
        ]

    def _subject(self) -> Iterator[str]:
        if len(self.pairs) == 1:
            name, reference = map(plain, *self.pairs, strict=True)
            yield f"Difference: {name} minus {reference}."

    def _with_limits(
        self, heading: str, own: dict[Line, tuple[Row, Rounding]], value: str
    ) -> list[DisplayedColumn]:
        points, limits = [], []
        for row, rounding in (own.get(line, ({}, Rounding(0, 0))) for line in self.order):
            cell = rounding.of_estimate if value == "estimate" else rounding.of_difference
            points.append(cell(row.get(value)))
            limits.append(limit_cells(row, ("conf_low", "conf_high"), cell))
        bounded = [row for row, _ in own.values() if "conf_low" in row]
        if not bounded:
            return [DisplayedColumn(heading, points)]
        if self.split:
            headings = [heading, f"{heading}, lower limit", f"{heading}, upper limit"]
            return list(
                map(DisplayedColumn, headings, [points, *map(list, zip(*limits, strict=True))], strict=True)
            )
        cells = [with_interval(point, *ends) for point, ends in zip(points, limits, strict=True)]
        return [DisplayedColumn(interval_heading(heading, bounded, ("conf_low", "conf_high")), cells)]

    def _differences(
        self, pair: tuple[Any, Any], own: dict[Line, tuple[Row, Rounding]]
    ) -> list[DisplayedColumn]:
        value = (
            "median_difference"
            if any("median_difference" in row for row, _ in own.values())
            else "difference"
        )
        heading = column_label(value)
        if len(self.pairs) > 1:
            heading = f"{plain(pair[0])} minus {plain(pair[1])}" + ", median" * (value != "difference")
        rows = [own[line][0] if line in own else {} for line in self.order]
        p_values = [
            p_cell(
                row.get("p_adjusted", row.get("p_value")),
                level=row.get("confidence_level", 0.95),
                stars=self.stars,
            )
            for row in rows
        ]
        columns = self._with_limits(heading, own, value)
        columns.append(DisplayedColumn("Adjusted p" if any(map(is_adjusted, rows)) else "p", p_values))
        if any("margin" in row for row in rows):
            columns.append(
                DisplayedColumn("Verdict", [Cell(row.get("verdict", "")) for row in rows], numeric=False)
            )
        return columns


def _without_test(row: Row) -> Row:
    """An estimate's row without its own test, which this layout does not show."""
    return {name: value for name, value in row.items() if name not in ("p_value", "baseline", "null_value")}
