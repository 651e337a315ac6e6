"""Pool the rows of a block that have the same keys. Keys are equal exactly where they are in memory."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from compare_auc.arrays import Array
from compare_auc.inputs.columns import to_column
from compare_auc.inputs.keys import dense


def row_codes(table: pa.Table, keys: Sequence[str]) -> Array:
    """A number for each combination of keys, from 0 in the order that they appear. Missing is a key too."""
    codes, count = np.zeros(len(table), np.int64), 1
    for key in keys:
        own, levels = to_column(key, table[key]).coded()
        if count * (len(levels) + 1) > 2**62:
            count = int((codes := dense(codes)).max()) + 1
        codes, count = codes * (len(levels) + 1) + own + 1, count * (len(levels) + 1)
    return dense(codes)


def _examples(codes: Array) -> Array:
    """One row for each code."""
    rows = np.empty(codes.max(initial=-1) + 1, np.int64)
    rows[codes] = np.arange(len(codes))
    return rows


def pooled(table: pa.Table, keys: Sequence[str], summed: Sequence[str] = ()) -> pa.Table:
    """A row for each combination of keys, with the totals of `summed` and an example of any other column."""
    codes = row_codes(table, keys)
    rows = _examples(codes)
    return pa.table(
        {
            name: np.bincount(codes, column.to_numpy()) if name in summed else column.take(rows)
            for name, column in zip(table.column_names, table.columns, strict=True)
        }
    )


def places_in(known: pa.Table, table: pa.Table) -> Array:
    """For each row, the position of its keys in `known`, which holds every combination once."""
    keys = known.column_names
    codes = row_codes(table, keys)
    both = pa.concat_tables([known, table.select(keys).take(_examples(codes))])
    return row_codes(both, keys)[len(known) :][codes]


@dataclass(frozen=True)
class Pool:
    """Pooled rows as a summary. `check` is given their number whenever it grows, and may refuse it."""

    rows: pa.Table
    keys: Sequence[str]
    summed: Sequence[str]
    check: Callable[[int], None]

    @classmethod
    def of(
        cls, table: pa.Table, keys: Sequence[str], summed: Sequence[str], check: Callable[[int], None]
    ) -> Pool:
        rows = pooled(table, keys, summed)
        check(len(rows))
        return cls(rows, keys, summed, check)

    def __add__(self, other: Pool) -> Pool:
        return Pool.of(pa.concat_tables([self.rows, other.rows]), self.keys, self.summed, self.check)
