"""The distribution of one model's scores on an engine, for the population stability index."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from compare_auc.arrays import Array
from compare_auc.diagnostics.stability import ScoresInMemory, check_categories
from compare_auc.engines.pools import Pool
from compare_auc.engines.rows import EngineRows, with_columns
from compare_auc.engines.screening import held_columns, read_rows
from compare_auc.engines.tallies import tally
from compare_auc.inputs.columns import to_column
from compare_auc.inputs.request import Request
from compare_auc.inputs.scores import Score
from compare_auc.inputs.unlabelled import score_or_categories


@dataclass(frozen=True)
class ScoresOnEngine:
    """A `Distribution`."""

    rows: EngineRows
    model: str

    @property
    def _column(self) -> str:
        return self.rows.layout.columns[self.model]

    @property
    def score(self) -> Score:
        return score_or_categories(to_column(self.model, self.rows.draw[self._column]))

    def categories(self) -> tuple[Score, Array]:
        name, check = self._column, partial(check_categories, self.model)

        def count(table: pa.Table) -> Pool:
            return Pool.of(pa.table({name: table[name], "n": np.ones(len(table))}), [name], ["n"], check)

        table = self.rows.blocks.total("Counting", count).rows
        return score_or_categories(to_column(self.model, table[name])), table["n"].to_numpy()

    def as_type(self, float_type: Any) -> ScoresOnEngine:
        if float_type is None:
            return self
        name, layout, model = self._column, self.rows.layout, self.model

        def cast(table: pa.Table) -> pa.Table:
            with np.errstate(over="ignore"):
                return with_columns(table, {name: layout.score(table, model).original().astype(float_type)})

        return replace(self, rows=self.rows.changed(cast))

    def distinct(self, n_bins: int) -> tuple[Array, Array, Array]:
        groups = tally(self.rows, self.model, n_bins)
        cumulative, distinct = (
            np.append(0, np.cumsum(x[::-1])) for x in (groups.rows[:, 0], groups.distinct)
        )
        return groups.score.original()[::-1], cumulative, distinct

    def cut(self, edges: Array, closes_bin: Array) -> tuple[Array, Array]:
        layout, model = self.rows.layout, self.model
        parts = self.rows.blocks.total(
            "Counting", lambda table: [ScoresInMemory(layout.score(table, model)).cut(edges, closes_bin)]
        )
        counts, highest = map(np.array, zip(*parts, strict=True))
        return counts.sum(axis=0), np.where(counts > 0, highest, highest.min()).max(axis=0)


@contextmanager
def scores_on_engine(frame: Any, nan_policy: str) -> Iterator[tuple[dict[str, ScoresOnEngine], int]]:
    """As `read_unlabelled`, for a frame whose every column is a model."""
    request = Request(None, list(frame.columns), frame, nan_policy=nan_policy)
    with held_columns(request, labelled=False) as blocks:
        rows = read_rows(blocks, request, labelled=False, convert=score_or_categories)
        yield {model: ScoresOnEngine(rows, model) for model in rows.models}, int(rows.segments.n_dropped[0])
