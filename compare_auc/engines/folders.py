"""Which files a folder or a glob stands for, and which columns their folders' names add.

The readers in memory and both engines use this module, so a folder is the same table by every route.
"""

import glob
import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
lazy from pyarrow.parquet import ParquetFile

from compare_auc.errors import InputError, import_extra, listing

# These formats keep deleted rows in their Parquet files. Each is known by what it stores beside them.
TABLE_FORMATS = {
    "_delta_log": "Delta",
    "metadata/*.metadata.json": "Iceberg",
    ".hoodie": "Hudi",
    "snapshot/snapshot-*": "Paimon",
    "_versions/*.manifest": "Lance",
    "ducklake-*.parquet": "DuckLake",
}
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def is_delta(source: str) -> bool:
    return Path(os.path.expanduser(source), "_delta_log").is_dir()


class DeltaRows:
    """The live rows of one version of a Delta table, which can be scanned repeatedly."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.deltalake = import_extra("deltalake", "delta")
        with self._translate_errors():
            self.table = self.deltalake.DeltaTable(_base(source).absolute())
            self.schema = pa.schema(self.table.schema())

    def scan_columns(self, names: Sequence[str]) -> pa.RecordBatchReader:
        """Stream the columns in the table's declared types. One partition keeps the row order fixed."""
        with self._translate_errors():
            stream = self.table.scan(names, session_config={"datafusion.execution.target_partitions": 1})
        return pa.RecordBatchReader.from_stream(stream).cast(pa.schema(map(self.schema.field, names)))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.scan_columns(self.schema.names).__arrow_c_stream__(requested_schema)

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except (self.deltalake.exceptions.DeltaError, OSError) as error:
            cause = str(error).partition(". ")[0]  # the rest is advice about the library's own options
            raise InputError(
                f"The Delta table {self.source} cannot be read: {cause}. Export its live rows to Parquet."
            ) from error


def table_format_error(source: str, kind: str) -> InputError:
    return InputError(
        f"{source} holds files of a table in the {kind} format, which may include deleted rows. "
        + ("Name the table's own folder, without --engine spark, or export" if kind == "Delta" else "Export")
        + " the live rows to Parquet."
    )


def parquet_files(source: str) -> list[Path]:
    """The Parquet files that a path or a glob stands for. Any other data file among them is refused."""
    path, base = Path(os.path.expanduser(source)), _base(source)
    if path.is_file():
        files = [path]
    else:
        matches = [path] if path.is_dir() else map(Path, glob.glob(str(path), recursive=True))
        found = {file for match in matches for file in (match, *match.rglob("*")) if file.is_file()}
        files = sorted(file for file in found if not _is_bookkeeping(file.relative_to(base)))
        _refuse_table_formats(source, base, files)
    if not files:
        raise InputError(f"There is no file at {source!r}.")
    for file in files:
        with file.open("rb") as stream:
            if stream.read(4) != b"PAR1":
                raise InputError(
                    f"A folder, a pattern or --engine takes only Parquet files, and {file} is not one."
                )
    return files


def _refuse_table_formats(source: str, base: Path, files: Sequence[Path]) -> None:
    """Look in every folder that holds the files, up to that of a table whose part `base` may be."""
    top = base.resolve()
    while "=" in top.name or top.name == "data":
        top = top.parent
    parents = {folder for file in files for folder in (base.resolve() / file.relative_to(base)).parents}
    for folder in sorted(folder for folder in parents if folder.is_relative_to(top)):
        for marker, kind in TABLE_FORMATS.items():
            if any(glob.iglob(marker, root_dir=folder)):
                raise table_format_error(source, kind)


def _base(source: str) -> Path:
    """The path itself, or the part of a glob before its first wildcard."""
    path = Path(os.path.expanduser(source))
    return path if path.exists() else Path(*takewhile(lambda part: not re.search(r"[*?[]", part), path.parts))


def _is_bookkeeping(path: Path) -> bool:
    """Spark and Hive keep their own records under names that start with a dot or an underscore."""
    return any(part[0] == "." or (part[0] == "_" and "=" not in part) for part in path.parts)


def partition_values(source: str, files: Sequence[Path]) -> dict[str, list[str | None]]:
    """Each file's value for every folder named key=value below the one given. Values stay text."""
    base, values = _base(source), dict[str, list[str | None]]()
    for position, file in enumerate(files):
        for folder in file.relative_to(base).parts[:-1]:
            key, _, value = folder.partition("=")
            if key and key != folder:
                if unquote(key) not in values:
                    values[unquote(key)] = [None] * len(files)
                values[unquote(key)][position] = None if value == _NULL_PARTITION else unquote(value)
    return values


def partition_columns(
    source: str, files: Sequence[Path], wanted: Collection[str] | None = None
) -> dict[str, list[str | None]]:
    """The partitions that add a column. One that every file stores too is only checked against the files."""
    added = {}
    for key, values in partition_values(source, files).items():
        if wanted is None or key in wanted:
            stored = [_check_stored(file, key, value) for file, value in zip(files, values, strict=True)]
            if not all(stored):
                added[key] = values
    return added


def _check_stored(file: Path, key: str, text: str | None) -> bool:
    """Whether the file has a column of this name. If so, it must hold only its folder's value."""
    with ParquetFile(file) as parquet:
        if key not in parquet.schema_arrow.names:
            return False
        stored = parquet.read([key])[key].unique()
    stored = stored.dictionary_decode() if pa.types.is_dictionary(stored.type) else stored
    with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
        expected = pa.array([text], pa.string()).cast(stored.type)
        if len(stored) == 0 or stored.cast(pa.string()).equals(expected.cast(pa.string())):
            return True
    raise InputError(
        f"{file} has {listing(stored.to_pylist())} in its column {key!r}, but its folders give that column"
        f" the value {text!r}. Rename the column or the folders."
    )
