"""Rows that are too many for memory, as blocks that each fit. This is all that an engine has to provide."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

from compare_auc.arrays import Array
from compare_auc.inputs.keys import bounds_of, stable_order

BLOCK_ROWS = 2**20  # with up to four columns; a wider block has as many values


class Output(NamedTuple):
    """What a step makes of one block."""

    summary: Any  # small, and of a kind that `merged` can add up
    rows: pa.Table | None = None  # for the next step
    keys: Array | None = None  # rows with the same key will share a block; without keys, any rows may


type Step = Callable[[pa.Table], Output]
type Job = Callable[[pa.Table], tuple[Any, list[tuple[int | None, pa.Table]]]]  # a summary, and pieces by key


@dataclass(frozen=True)
class Blocks(ABC):
    """Stored rows. A step may run in another thread or process, so it must not refer to any `Blocks`."""

    block_rows: int
    bar: Any  # a progress bar, or None
    changes: tuple[Callable[[pa.Table], pa.Table], ...] = field(default=(), kw_only=True)

    @abstractmethod
    def _run(self, job: Job, groups: int | None) -> tuple[Any, Self]:
        """The merged summaries, and the stored pieces, whose keys are below `groups` if they have any."""

    @abstractmethod
    def release(self) -> None:
        """Free the stored rows now, and not only when the analysis ends."""

    def through(self, change: Callable[[pa.Table], pa.Table]) -> Self:
        """The same rows, with a change that is made to each block whenever it is read."""
        return replace(self, changes=(*self.changes, change))

    def send(self, title: str, step: Step, groups: int | None = None) -> tuple[Any, Self]:
        """Run a step on every block. Return its merged summaries, and the rows that it passes on."""
        if self.bar is not None:
            self.bar.set_description(title)
        return self._run(functools.partial(_job, self.changes, step), groups)

    def total(self, title: str, summarise: Callable[[pa.Table], Any]) -> Any:
        """The merged summaries of all the blocks that have rows; None if none has."""
        return self.send(title, lambda table: Output(summarise(table)))[0]


@np.errstate(divide="ignore", invalid="ignore", over="ignore")
def _job(changes: Iterable[Callable[[pa.Table], pa.Table]], step: Step, table: pa.Table) -> Any:
    table = table.combine_chunks()
    for change in changes:
        table = change(table) if len(table) else table
    summary, rows, keys = step(table) if len(table) else Output(None)
    if rows is None or keys is None:
        return summary, [] if rows is None else [(None, rows)]
    bounds = bounds_of(keys, 0)
    rows = rows.take(stable_order(keys, len(bounds)))
    return summary, [
        (key, rows[bounds[key] : bounds[key + 1]]) for key in np.flatnonzero(np.diff(bounds)).tolist()
    ]


def merged(first: Any, second: Any) -> Any:
    """Two summaries as one. Tuples and dictionaries are merged item by item, and anything else is added."""
    if first is None or second is None:
        return second if first is None else first
    if isinstance(first, dict):
        return {key: merged(first[key], second[key]) for key in first}
    if isinstance(first, tuple):
        return getattr(type(first), "_make", tuple)(map(merged, first, second, strict=True))
    return first + second


@dataclass(frozen=True)
class Extremes:
    """A summary of the lowest and the highest value in each segment."""

    low: Array
    high: Array

    @classmethod
    def of(cls, values: Array, bounds: Array) -> Extremes:
        low, high = np.full((2, len(bounds) - 1), np.nan)
        filled = np.diff(bounds) > 0
        low[filled], high[filled] = (
            x.reduceat(values, bounds[:-1][filled]) for x in (np.minimum, np.maximum)
        )
        return cls(low, high)

    def __add__(self, other: Extremes) -> Extremes:
        return Extremes(np.fmin(self.low, other.low), np.fmax(self.high, other.high))


def in_blocks(batches: Iterable[pa.RecordBatch], size: int) -> Iterator[pa.Table]:
    """The rows in tables of this size, and then whatever is left."""
    waiting, count = [], 0
    for batch in batches:
        waiting.append(batch)
        count += len(batch)
        while count >= size:
            table = pa.Table.from_batches(waiting)
            yield table[:size]
            waiting, count = table[size:].to_batches(), count - size
    if count:
        yield pa.Table.from_batches(waiting)


def to_bytes(table: pa.Table) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue()


def from_bytes(content: Any) -> pa.Table:
    """The rows of one or more results of `to_bytes`, end to end."""
    source, tables = pa.BufferReader(content), []
    while source.tell() < source.size():
        tables.append(pa.ipc.open_stream(source).read_all())
    return pa.concat_tables(tables)
