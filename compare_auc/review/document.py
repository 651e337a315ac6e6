"""The parts of a document, independently of its output format.

Every text here is a single line and is not escaped. Each output format escapes it in its own way.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import Any

import pandas as pd

from compare_auc.presentation.display import display
from compare_auc.presentation.displayed import DisplayedTable
from compare_auc.presentation.images import Image, render
from compare_auc.presentation.metric_labels import metric_name
from compare_auc.presentation.result_frames import blocks
from compare_auc.presentation.result_plots import plot_forest

MOST_ROWS = 200  # a page shows this many rows of a table, and a workbook shows them all


@dataclass(frozen=True)
class Text:
    """A paragraph."""

    text: str
    strong: bool = False


@dataclass(frozen=True)
class Facts:
    """Names and their values."""

    pairs: dict[str, str]


@dataclass(frozen=True)
class ResultTable:
    """A result frame that is shown as a table."""

    caption: str
    frame: pd.DataFrame
    layout: str = "long"
    by_metric: bool = False  # whether a page needs a table for each metric, since one would be too wide
    is_key: bool = False  # whether a workbook's summary repeats it
    reword: Callable[[str], str] = str

    def for_page(self, heading: str = "") -> Iterator[DisplayedTable]:
        """The tables for a page. One that is named as its section's heading gets no caption."""
        parts = list(blocks(self.frame, ["metric"])) if self.by_metric else [({}, self.frame)]
        for row, own in parts:
            caption = self.caption * (self.caption != heading) + f": {self.reword(metric_name(row))}" * (
                len(parts) > 1
            )
            most = len(own) if self.layout == "wide" else MOST_ROWS
            shown = display(own.head(most), layout=self.layout, caption=caption).reworded(self.reword)
            cut = f"Only the first {most} of {len(own):,} lines are shown; the Excel report has all."
            yield shown if len(own) <= most else replace(shown, footnote=(" ".join([cut, *shown.footnote]),))

    def for_sheet(self, *, details: bool) -> DisplayedTable:
        """With `details`, a line for each result and all its columns, for a reader to filter."""
        layout = "long" if details else self.layout
        shown = display(
            self.frame, layout=layout, caption=self.caption, details=details, split_intervals=True
        )
        return shown.reworded(self.reword)


@dataclass(frozen=True)
class Figure:
    """A plot of a frame, drawn only for the formats that show it."""

    description: str
    plot: Callable[..., Any]
    frame: pd.DataFrame
    reword: Callable[[str], str] = str

    @cached_property
    def image(self) -> Image:
        return render([(self.plot, self.frame)], reword=self.reword)

    @property
    def caption(self) -> str:
        return " ".join([self.description, *self.image.notes])

    @property
    def inches(self) -> tuple[float, float]:
        """The width and height at which the text in the plot is as large as the text on the page."""
        return self.image.inches[0] * 0.9, self.image.inches[1] * 0.9


type Block = Text | Facts | ResultTable | Figure


def side_by_side(own: Sequence[Block]) -> Iterator[Block | list[Figure]]:
    """The blocks, with neighbouring curves in pairs. A forest plot is too wide to have a neighbour."""
    for is_curve, run in groupby(
        own, lambda block: isinstance(block, Figure) and block.plot is not plot_forest
    ):
        blocks: list[Any] = list(run)
        yield from (blocks[start : start + 2] for start in range(0, len(blocks), 2)) if is_curve else blocks


@dataclass(frozen=True)
class Document:
    """A title, and blocks under headings."""

    title: str
    sections: dict[str, Sequence[Block]]
    summary: ResultTable  # the one table for a reader who looks no further

    def __iter__(self) -> Iterator[str | Block]:
        """Headings and blocks, in order."""
        for heading, own in self.sections.items():
            yield heading
            yield from own
