"""DuckDB's rows, streamed once into temporary files, and then worked on by this process's threads."""

import tempfile
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
lazy import duckdb

from compare_auc.engines.blocks import Blocks, Job, from_bytes, in_blocks, merged, to_bytes
from compare_auc.errors import InputError
from compare_auc.kernels.threads import count_workers

_MOST_THREADS = 8  # each holds a few hundred megabytes
# With `arrow_lossless_conversion`, DuckDB would export these types as Arrow extension types.
_EXPORT_TYPES = {
    "HUGEINT": "DECIMAL(38, 0)",
    "UHUGEINT": "DECIMAL(38, 0)",
    "UUID": "VARCHAR",
    "JSON": "VARCHAR",
    "BIT": "VARCHAR",
    "TIME WITH TIME ZONE": "TIME",
}
_COLLATION_PROBE = "A\u00e9e\u0301"  # changed by NOCASE, NOACCENT, NFC and every ICU collation


@dataclass(frozen=True)
class FileBlocks(Blocks):
    """Each block is a file in `folder`."""

    folder: Path
    files: Sequence[Path] = ()

    def _run(self, job: Job, groups: int | None) -> tuple[Any, Self]:
        def work(path: Path) -> Any:
            summary, pieces = job(from_bytes(path.read_bytes()))
            return summary, [(key, to_bytes(rows)) for key, rows in pieces]

        total, folder = None, Path(tempfile.mkdtemp(dir=self.folder))
        self.show_progress(0, len(self.files))
        for place, (summary, pieces) in enumerate(_in_order(work, self.files)):
            total = merged(total, summary)
            for key, content in pieces:
                _append(folder / str(place if key is None else key), content)
            self.show_progress(place + 1, len(self.files))
        return total, replace(self, files=sorted(folder.iterdir()), changes=())

    def show_progress(self, done: int, total: int | None) -> None:
        if self.bar is not None:
            self.bar.n, self.bar.total = done, total
            self.bar.refresh()

    def release(self) -> None:
        for path in self.files:
            path.unlink()


def _in_order(work: Callable[[Path], Any], files: Sequence[Path]) -> Iterator[Any]:
    """The results in a fixed order, so that sums round alike every time. Few wait in memory at once."""
    threads, running = min(count_workers(None, np.inf), _MOST_THREADS), deque[Future[Any]]()
    with ThreadPoolExecutor(threads) as pool:
        for path in files:
            running.append(pool.submit(work, path))
            if len(running) > threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


def _append(path: Path, content: pa.Buffer) -> None:
    try:
        with path.open("ab") as file:
            file.write(content)
    except OSError as error:
        raise InputError(
            f"The rows cannot be stored in {tempfile.gettempdir()}: {error.strerror}. Free some space there,"
            " or name another folder in the variable TMPDIR."
        ) from error


def _convert_arrow_types(table: pa.Table) -> pa.Table:
    """Mark each ENUM, the only dictionary type, as ordered, and convert 8-bit booleans to Arrow's own."""
    for index, field in enumerate(table.schema):
        if pa.types.is_dictionary(field.type):
            codes = table[index].combine_chunks()
            column = pa.DictionaryArray.from_arrays(codes.indices, codes.dictionary, ordered=True)
            table = table.set_column(index, field.name, column)
        elif field.type == pa.bool8():
            table = table.set_column(index, field.name, table[index].cast(pa.int8()).cast(pa.bool_()))
    return table


def _is_collated(relation: Any, column: str) -> bool:
    """Test whether a VARCHAR column has a collation, which its type does not show. No row is read."""
    probe = f"coalesce(first({column}), '{_COLLATION_PROBE}')"
    return relation.limit(0).aggregate(f"hash({probe}) != hash(encode({probe}))").fetchall()[0][0]


def _build_expression(relation: Any, index: int) -> str:
    """Return SQL for a column whose exported values are equal exactly where DuckDB's are."""
    column = f"#{index + 1}"
    type_name = str(relation.types[index])
    if type_name == "VARCHAR" and _is_collated(relation, column):
        return f"decode(min(encode({column})) OVER (PARTITION BY {column}))"
    return f"{column}::{_EXPORT_TYPES[type_name]}" if type_name in _EXPORT_TYPES else column


def hold_duckdb(
    data: Any, columns: Sequence[int], hashed: Sequence[int], size: int, bar: Any, held: ExitStack
) -> Blocks:
    """Positions count the columns of the FROM clause, where a join has its key twice. `*` hides one."""
    relation = data.project("*")
    picks = [f"{_build_expression(relation, index)} AS c{index}" for index in columns]
    picks += [f"hash({', '.join(f'#{place + 1}' for place in hashed)}) AS hash"] if hashed else []
    folder = Path(held.enter_context(tempfile.TemporaryDirectory(prefix="compare-auc-")))
    blocks, files = FileBlocks(size, bar, folder), list[Path]()
    with relation.project(", ".join(picks)).to_arrow_reader(size) as batches:
        for table in in_blocks(_explained(batches), size):
            files.append(folder / str(len(files)))
            _append(files[-1], to_bytes(_convert_arrow_types(table)))
            blocks.show_progress(len(files), None)
    return replace(blocks, files=files)


def _explained(batches: pa.RecordBatchReader) -> Iterator[pa.RecordBatch]:
    """Arrow passes on an error in a running query as an OSError."""
    try:
        yield from batches
    except OSError as error:
        raise duckdb.Error(str(error)) from error
