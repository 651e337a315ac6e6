"""Validated rows on an engine, and how each block of them becomes a `Sample`.

A block has the columns `positive` (0 or 1) and one for each model. It may have `cell`, which is the segment
times the number of folds plus the fold; `weight`, the sampling weight; `counts`; and cluster keys with their
`hash`.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from compare_auc.arrays import Array
from compare_auc.engines.blocks import Blocks, Extremes
from compare_auc.engines.pools import row_codes
from compare_auc.inputs.columns import to_column
from compare_auc.inputs.copies import CopyGroup
from compare_auc.inputs.keys import Segments, bounds_of, stable_order
from compare_auc.inputs.outcomes.binary import Binary
from compare_auc.inputs.sample import Sample, kish_size
from compare_auc.inputs.scores import Score, to_score
from compare_auc.variance.effective_size import RowSums


def optional(table: pa.Table, name: str) -> Any:
    """A numeric column, or None if there is none."""
    return table[name].to_numpy() if name in table.column_names else None


def with_columns(table: pa.Table, columns: dict[str, Array]) -> pa.Table:
    return pa.table(dict(zip(table.column_names, table.columns, strict=True)) | columns)


@dataclass(frozen=True)
class Layout:
    """All that a step needs in order to read a block."""

    label: str
    columns: dict[str, str]  # each model's
    reverse: set[str]
    cluster_keys: list[str]
    n_segments: int
    n_folds: int | None

    @property
    def n_cells(self) -> int:
        return self.n_segments * (self.n_folds or 1)

    def cells(self, table: pa.Table) -> Array:
        return table["cell"].to_numpy() if self.n_cells > 1 else np.zeros(len(table), np.int32)

    def score(self, table: pa.Table, model: str) -> Score:
        return to_score(to_column(model, table[self.columns[model]]), model in self.reverse)

    def in_order(self, table: pa.Table) -> pa.Table:
        """The rows in order of cell, as `sample` needs them."""
        cells = self.cells(table)
        return table if (cells[:-1] <= cells[1:]).all() else table.take(stable_order(cells, self.n_cells))

    def sample(self, table: pa.Table, models: Iterable[str] = (), *, clusters: bool = False) -> Sample:
        """A sample whose segments are the cells, with these models' scores."""
        bounds = bounds_of(self.cells(table), self.n_cells) if self.n_cells > 1 else np.array([0, len(table)])
        return Sample(
            Binary(self.label, positive_of(table)),
            {model: self.score(table, model) for model in models},
            bounds,
            Segments(np.zeros(self.n_cells, np.int64)),
            weights_of(table),
            optional(table, "counts"),
            "weight" in table.column_names,
            row_codes(table, self.cluster_keys) if clusters and self.cluster_keys else None,
        )

    def by_segment(self, sample: Sample) -> Sample:
        """The result of `sample`, with each segment's folds together."""
        if self.n_folds is None:
            return sample
        return replace(
            sample, bounds=sample.bounds[:: self.n_folds], segments=Segments(np.zeros(self.n_segments))
        )

    def over_folds(self, by_cell: Array, axis: int = 0) -> Array:
        """The sums over each segment's folds, along an axis of cells."""
        return np.add.reduceat(by_cell, np.arange(0, self.n_cells, self.n_folds or 1), axis)


def positive_of(table: pa.Table) -> Array:
    return table["positive"].to_numpy().view(np.bool_)


def weights_of(table: pa.Table) -> Array | None:
    weight, counts = optional(table, "weight"), optional(table, "counts")
    return counts if weight is None else weight if counts is None else weight * counts


class CellSizes(NamedTuple):
    """The `ClassSizes` of some cells."""

    class_rows: Array
    class_weights: Array
    effective_rows: Array

    @classmethod
    def of(cls, sums: RowSums) -> CellSizes:
        if sums.powers is None:
            return cls(sums.rows, sums.rows, sums.rows)
        return cls(sums.rows, sums.powers[0], kish_size(*sums.powers[:2]))

    def only(self, cells: slice) -> CellSizes:
        return CellSizes(*(values[cells] for values in self))


@dataclass(frozen=True)
class EngineRows:
    """Complete rows that have weight."""

    engine: str
    layout: Layout
    blocks: Blocks
    segments: Segments
    draw: pa.Table  # a few random rows, which decide only how the others are divided among blocks
    n_blocks: int
    copy_groups: list[CopyGroup] | None
    distinct_score_counts: dict[str, int]  # as in `Study`
    found: dict[Any, Any] = field(
        default_factory=dict, init=False
    )  # results that a review needs several times

    @property
    def models(self) -> list[str]:
        return list(self.layout.columns)

    @cached_property
    def _summary(self) -> tuple[RowSums, dict[str, Extremes]]:
        return self.blocks.total("Counting", partial(_summarise, self.layout))

    @property
    def is_empty(self) -> bool:
        return self._summary is None

    @property
    def sums(self) -> RowSums:
        """By cell."""
        return self._summary[0]

    @property
    def score_ranges(self) -> dict[str, Extremes]:
        """Each model's, by cell."""
        return self._summary[1]

    @cached_property
    def sizes(self) -> CellSizes:
        return CellSizes.of(self.sums)

    @cached_property
    def skeleton(self) -> Sample:
        """A small sample with the same classes, segments, folds and score ranges, on which checks can run."""
        layout, (cell, side) = self.layout, np.repeat(np.nonzero(self.sizes.class_rows), 2, axis=1)
        segment, fold = np.divmod(cell, layout.n_folds or 1)

        def ends(model: str) -> Score:
            drawn, own = layout.score(self.draw, model), self.score_ranges[model]
            if drawn.categorical:
                return drawn.take(0 * cell)
            return replace(
                drawn, values=np.where(np.arange(len(cell)) % 2, own.high[cell], own.low[cell]), levels=None
            )

        return Sample(
            Binary(layout.label, side == 1),
            {model: ends(model) for model in self.models},
            bounds_of(segment, layout.n_segments),
            self.segments,
            self.sizes.class_weights[cell, side] / 2,
            self.sizes.class_rows[cell, side] / 2,
            self.sums.powers is not None,
            0 * cell if layout.cluster_keys else None,
            None if layout.n_folds is None else fold,
            copy_groups=self.copy_groups,
        )

    def changed(self, change: Callable[[pa.Table], pa.Table], **layout: Any) -> EngineRows:
        """The rows after a change to each block, with the changes to the layout that go with it."""
        return replace(
            self,
            layout=replace(self.layout, **layout),
            blocks=self.blocks.through(change),
            draw=change(self.draw),
        )

    def without_folds(self) -> EngineRows:
        cells, count = self.layout.cells, self.layout.n_folds
        if count is None:
            return self
        return self.changed(lambda table: with_columns(table, {"cell": cells(table) // count}), n_folds=None)

    def with_models(self, models: list[str]) -> EngineRows:
        if models == self.models:
            return self
        return replace(
            self, layout=replace(self.layout, columns={model: self.layout.columns[model] for model in models})
        )


def _summarise(layout: Layout, table: pa.Table) -> tuple[RowSums, dict[str, Extremes]]:
    sample = layout.sample(layout.in_order(table), layout.columns)
    return RowSums.of(sample), {
        model: Extremes.of(score.as_floats(), sample.bounds) for model, score in sample.scores.items()
    }
