"""Cut one model's ranking into ranges that each fit in a block.

Rows are ordered by cell, and then from the most to the least positive score. A few drawn rows, the splitters,
cut that order. Each splitter's own score is a range by itself. A score that many rows share is all but sure
to be drawn, and its rows, being tied, need only their range's totals, so they can lie in any blocks. The draw
decides only where rows go, and never what the answer is.

A *stretch* is the part of a range that lies in one cell.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from compare_auc.arrays import Array
from compare_auc.engines.rows import EngineRows, Layout, positive_of, weights_of
from compare_auc.inputs.keys import bounds_of
from compare_auc.inputs.scores import Score
from compare_auc.kernels.tally import places
from compare_auc.metrics.scanned import Stretches, rank_within


def _position(marks: Array, values: Array) -> Array:
    """2 i + 1 for a value equal to mark i, and 2 i for one between that and the mark before."""
    below = places(marks, values)
    return 2 * below + (marks.take(below, mode="clip") == values) if len(marks) else below


@dataclass(frozen=True)
class Ranges:
    layout: Layout
    model: str
    scores: Array  # the splitters' distinct scores, in increasing order
    splitters: Array  # as `_codes`
    n_blocks: int = 1  # more than the ranges need, if a score was drawn for several splitters

    @classmethod
    def at(cls, layout: Layout, model: str, cells: Array, score: Score) -> Ranges:
        """The ranges that these rows cut."""
        ranges = cls(layout, model, np.unique(score.comparable()), cells)
        return cls(layout, model, ranges.scores, np.unique(ranges._codes(cells, score)))

    @classmethod
    def of(cls, rows: EngineRows, model: str) -> Ranges:
        """Ranges of about a block each."""
        layout, draw = rows.layout, rows.draw
        cells, score = layout.cells(draw), layout.score(draw, model)
        order = rank_within(score, positive_of(draw), cells, bounds_of(cells, layout.n_cells)).rows
        chosen = order[np.arange(1, rows.n_blocks) * len(draw) // rows.n_blocks]
        return replace(cls.at(layout, model, cells[chosen], score.take(chosen)), n_blocks=rows.n_blocks)

    def _codes(self, cells: Array, score: Score) -> Array:
        """Numbers that order rows as far as the splitters' scores tell them apart."""
        if score.levels is None or score.categorical:
            position = _position(self.scores, score.values)
        else:
            position = _position(self.scores, score.levels)[score.values]
        position = position if score.reverse else 2 * len(self.scores) - position
        return position + cells * np.int64(2 * len(self.scores) + 1) if self.layout.n_cells > 1 else position

    def range_of(self, table: pa.Table) -> Array:
        """Each row's range, which is odd if it ties with a splitter."""
        codes = self._codes(self.layout.cells(table), self.layout.score(table, self.model))
        return _position(self.splitters, codes) if self.layout.n_cells > 1 else codes

    def stretch_of(self, table: pa.Table) -> Array:
        """Ranges and cells both rise along the order, so their sum numbers the stretches."""
        return (self.range_of(table) + self.layout.cells(table)).astype(np.int32)

    @cached_property
    def bounds(self) -> Array:
        """Cell c has the stretches `bounds[c]:bounds[c + 1]`."""
        cells = np.arange(self.layout.n_cells + 1)
        return _position(self.splitters, cells * (2 * len(self.scores) + 1)) + cells

    @cached_property
    def cell(self) -> Array:
        """Each stretch's."""
        return np.repeat(np.arange(self.layout.n_cells), np.diff(self.bounds))

    @cached_property
    def is_tied(self) -> Array:
        return (np.arange(len(self.cell)) - self.cell) % 2 == 1

    def block_of(self, stretch: Array) -> Array:
        """The block that each row is sent to. Rows that tie with a splitter are dealt out among all."""
        blocks = ((np.arange(len(self.cell)) - self.cell) // 2).astype(np.int32)[stretch]
        tied = np.flatnonzero(self.is_tied[stretch])
        blocks[tied] = tied % self.n_blocks
        return blocks

    def class_weights(self, table: pa.Table, stretch: Array) -> Array:
        """The weight of the negatives and of the positives in each stretch."""
        return np.bincount(2 * stretch + positive_of(table), weights_of(table), 2 * len(self.cell)).reshape(
            -1, 2
        )

    def before(self, by_stretch: Array) -> Array:
        """For each stretch, the sums over the earlier stretches of its cell."""
        running = pd.DataFrame(by_stretch).groupby(self.cell).cumsum()
        return running.groupby(self.cell).shift(fill_value=0).to_numpy()

    def by_cell(self, by_stretch: Array) -> Array:
        return np.add.reduceat(by_stretch, self.bounds[:-1])

    def ranked(self, table: pa.Table, stretch: Array, above: Array) -> tuple[Array, Stretches]:
        """The stretches that a block has rows of, and those rows in order."""
        counts = np.bincount(stretch)
        used, local = np.flatnonzero(counts), np.cumsum(counts > 0) - 1
        bounds = np.append(0, np.cumsum(counts[used]))
        ranking = rank_within(
            self.layout.score(table, self.model), positive_of(table), local[stretch], bounds
        )
        return used, Stretches(ranking, bounds, weights_of(table), self.cell[used], above[used])
