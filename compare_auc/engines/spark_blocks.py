"""Spark's rows, worked on by its executors. Spark stores and shuffles them as a few large binary values."""

import functools
import itertools
import os
import pickle
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any, Self

import pyarrow as pa
lazy from pyspark.errors import PySparkException

from compare_auc.engines.blocks import Blocks, Job, from_bytes, in_blocks, merged, to_bytes
from compare_auc.errors import CompareAucError
from compare_auc.thread_warnings import capture_warnings

_SCHEMA = "key long, content binary"
_SUMMARY = -1  # the key of a row that holds a pickled summary, or an error

# Java's heap may be small and shared by many tasks, so it is handed little at a time.
_PIECE_ROWS = 2**16
_BATCH_BYTES = "spark.sql.execution.arrow.maxBytesPerBatch", str(2**24)


@dataclass(frozen=True)
class SparkBlocks(Blocks):
    frame: Any
    held: ExitStack
    groups: int | None = None

    def _run(self, job: Job, groups: int | None) -> tuple[Any, Self]:
        pieces = self.frame.filter("key >= 0")
        if self.groups is not None:
            pieces = pieces.repartition(self.groups, "key").sortWithinPartitions("key")
        work = functools.partial(_work, job, None if self.groups else self.block_rows)
        result = _mapped(pieces, work, self.held)
        summaries = [pickle.loads(row.content) for row in result.filter("key < 0").collect()]
        for summary in summaries:
            if isinstance(summary, CompareAucError):
                raise summary
        return functools.reduce(merged, summaries, None), replace(
            self, frame=result, groups=groups, changes=()
        )

    def release(self) -> None:
        _uncache(self.frame)


@contextmanager
def without_pandas_warning() -> Iterator[None]:
    """PySpark warns about pandas 3, though it is handed only Arrow's tables here."""
    with capture_warnings("PySpark does not yet fully support pandas"):
        yield


def _mapped(frame: Any, function: Any, held: ExitStack) -> Any:
    """The function's output for each partition, cached until the analysis ends."""
    with without_pandas_warning():
        frame = frame.mapInArrow(function, _SCHEMA)
    with suppress(Exception):  # serverless Databricks has no cache, so each step computes the rows again
        frame = frame.persist()
        held.callback(_uncache, frame)
    return frame


def _uncache(frame: Any) -> None:
    if frame.is_cached:
        frame.unpersist(blocking=True)


def _row(key: int, content: bytes) -> pa.RecordBatch:
    return pa.record_batch({"key": pa.array([key], pa.int64()), "content": pa.array([content], pa.binary())})


def _pieces(key: int | None, table: pa.Table) -> Iterator[pa.RecordBatch]:
    for start in range(0, len(table), _PIECE_ROWS):
        yield _row(key or 0, to_bytes(table[start : start + _PIECE_ROWS]).to_pybytes())


def _pack(mark: bytes, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Spark caches by query plan, so a random `mark` keeps this plan apart from that of any other call."""
    for table in in_blocks(batches, _PIECE_ROWS):
        yield from _pieces(None, table.combine_chunks())


def _work(job: Job, size: int | None, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Run a job on one partition, in blocks of `size` rows, or else in a block for each key."""
    pieces = (
        (key.as_py(), from_bytes(content.as_buffer()))
        for batch in batches
        for key, content in zip(*batch.columns, strict=True)
    )
    if size is None:
        tables: Iterable[pa.Table] = (
            pa.concat_tables(map(itemgetter(1), own)) for _, own in itertools.groupby(pieces, itemgetter(0))
        )
    else:
        tables = in_blocks((batch for _, table in pieces for batch in table.to_batches()), size)
    total = None
    try:
        for table in tables:
            summary, sent = job(table)
            total = merged(total, summary)
            for key, rows in sent:
                yield from _pieces(key, rows)
    except CompareAucError as error:
        total = error
    yield _row(_SUMMARY, pickle.dumps(total))


def _build_expression(column: str, data_type: Any) -> str:
    """Return SQL for a column whose exported values are equal exactly where Spark's are."""
    if getattr(data_type, "collation", "UTF8_BINARY") in (None, "UTF8_BINARY"):
        return column
    return f"min({column} COLLATE UTF8_BINARY) OVER (PARTITION BY {column}) AS {column}"


def hold_spark(
    data: Any, columns: Sequence[int], hashed: Sequence[int], size: int, bar: Any, held: ExitStack
) -> Blocks:
    _prepare(data.sparkSession, held)
    picks = [_build_expression(f"c{index}", data.schema[index].dataType) for index in columns]
    picked = data.toDF(*(f"c{place}" for place in range(len(data.columns)))).selectExpr(*picks)
    if hashed:
        picked = picked.selectExpr("*", f"xxhash64({', '.join(f'c{index}' for index in hashed)}) AS hash")
    return SparkBlocks(size, bar, _mapped(picked, functools.partial(_pack, os.urandom(16)), held), held)


def _prepare(session: Any, held: ExitStack) -> None:
    """Change two of the session's settings until the analysis ends, where the service allows it."""
    with suppress(PySparkException):
        before = session.conf.get(_BATCH_BYTES[0])
        session.conf.set(*_BATCH_BYTES)
        held.callback(session.conf.set, _BATCH_BYTES[0], before)
    with suppress(PySparkException):  # on this machine, use this Python, and not the first on the PATH
        context = session.sparkContext
        if context.master.startswith("local") and "PYSPARK_PYTHON" not in os.environ:
            held.callback(setattr, context, "pythonExec", context.pythonExec)
            context.pythonExec = sys.executable
