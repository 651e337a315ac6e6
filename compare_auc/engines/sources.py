"""Opens Parquet files as a lazy frame, on an engine that lasts as long as a `with` block."""

import glob
import os
import re
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import pyarrow as pa
lazy from pyspark.sql.functions import input_file_name

from compare_auc.engines import folders
from compare_auc.engines.detection import engine_of
from compare_auc.engines.failures import explained
from compare_auc.engines.spark_blocks import without_pandas_warning
from compare_auc.errors import MissingExtraError, OptionError, check_choice, import_extra, option
from compare_auc.inputs import messages

_SIZE = re.compile(r"(\d+\.?\d*|\.\d+) ?[KMGT]i?B", re.IGNORECASE)
_CLUSTERS = ("spark://", "k8s://", "yarn")
_QUIET = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false", "spark.log.level": "OFF"}
_LOOPBACK = {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1"}
# Without this, Spark refuses a whole file for one column of nanosecond times, as pandas writes them.
_NANOSECONDS = {"spark.sql.legacy.parquet.nanosAsLong": "true"}
_FILE = "compare_auc_file"  # the column that matches each row to its file's partition values


@contextmanager
def open_parquet(
    *sources: str, engine: str, memory_limit: str | None = None, master: str | None = None
) -> Iterator[list[Any]]:
    """A DuckDB relation or a Spark DataFrame over each Parquet file, folder or glob, or a Delta table.

    `memory_limit` is DuckDB's, such as "2GB". `master` is Spark's, by default all of this machine's
    cores. The engine and whatever it spilled are gone when the block ends.
    """
    check_choice("engine", engine, ("duckdb", "spark"))
    if engine == "spark" and memory_limit is not None:
        raise OptionError(
            "--memory-limit is for --engine duckdb. Spark takes its own from spark-defaults.conf."
        )
    if engine == "duckdb" and master is not None:
        raise OptionError("--master is for --engine spark.")
    with tempfile.TemporaryDirectory(prefix="compare-auc-") as spill:
        opened = (
            _on_duckdb(sources, spill, memory_limit)
            if engine == "duckdb"
            else _on_spark(sources, spill, master)
        )
        with opened as frames:
            yield frames


def pick_columns(frame: Any, names: Sequence[str]) -> Any:
    """These columns of either engine's frame. They are taken by position, so a name is never read as SQL."""
    columns = list(frame.columns)
    if absent := [name for name in names if name not in columns]:
        raise messages.no_such_column(absent[0], columns)
    places = list(map(columns.index, names))
    if engine_of(frame) == "DuckDB":
        return frame.project(", ".join(f"#{place + 1}" for place in places))
    return (
        frame.toDF(*(f"c{place}" for place in range(len(columns))))
        .select(*(f"c{place}" for place in places))
        .toDF(*names)
    )


def distinct_values(frame: Any, name: str, most: int) -> list[Any]:
    distinct = pick_columns(frame, [name]).distinct().limit(most)
    with explained("read the labels"):
        return [
            value
            for (value,) in (distinct.fetchall() if engine_of(frame) == "DuckDB" else distinct.collect())
        ]


@contextmanager
def _on_duckdb(sources: Sequence[str], spill: str, memory_limit: str | None) -> Iterator[list[Any]]:
    config = {
        "temp_directory": spill,
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
    }
    if memory_limit is not None:
        size = _SIZE.fullmatch(str(memory_limit))
        if size is None or float(size[1]) == 0:
            raise OptionError(f"--memory-limit must be a size such as 2GB or 500MB; got {memory_limit!r}.")
        config["memory_limit"] = memory_limit
    duckdb = import_extra("duckdb", "duckdb")
    with explained("start", OptionError):
        connection = duckdb.connect(config=config)
    with connection:
        with explained(f"read {' or '.join(sources)}"):
            connection.execute("SET enable_progress_bar = false")  # it would write to standard output
            frames = [_read_on_duckdb(connection, source) for source in sources]
        yield frames


def _read_on_duckdb(connection: Any, source: str) -> Any:
    if folders.is_delta(source):
        return connection.from_arrow(folders.DeltaRows(source))
    files = folders.parquet_files(source)
    paths, partitions = [str(file.absolute()) for file in files], folders.partition_columns(source, files)
    listed = ", ".join(_quote(glob.escape(path), "'") for path in paths)
    # Without union_by_name, every file is cast to the first one's types, which may narrow the scores.
    rows = connection.sql(
        f"FROM read_parquet([{listed}], union_by_name = true, hive_partitioning = false, filename = {_FILE})"
    )
    stored = [f"rows.{_quote(name)}" for name in rows.columns if name != _FILE and name not in partitions]
    added = [f"folders.{_quote(name)}" for name in partitions]
    rows = rows.set_alias("rows")
    if partitions:
        rows = rows.join(
            connection.from_arrow(_by_file(paths, partitions)).set_alias("folders"), _FILE, "left"
        )
    return rows.project(", ".join(stored + added))


def _quote(text: str, mark: str = '"') -> str:
    return mark + text.replace(mark, 2 * mark) + mark


def _by_file(names: list[str], partitions: dict[str, list[str | None]]) -> pa.Table:
    columns = {_FILE: names, **partitions}
    return pa.table({name: pa.array(values, pa.string()) for name, values in columns.items()})


@contextmanager
def _on_spark(sources: Sequence[str], spill: str, master: str | None) -> Iterator[list[Any]]:
    task = f"read {' or '.join(sources)}"
    with explained(task):
        files = [[] if "://" in source else folders.parquet_files(source) for source in sources]
        partitions = list(map(folders.partition_columns, sources, files, strict=True))
    config = {"spark.local.dir": spill, "spark.sql.sources.partitionColumnTypeInference.enabled": "false"}
    with spark_session(master or "local[*]", config | _NANOSECONDS) as session:
        with explained(task):
            frames = [
                _read_on_spark(session, own, added) if own else _read_url(session, source)
                for source, own, added in zip(sources, files, partitions, strict=True)
            ]
        yield frames


def _read_on_spark(session: Any, files: list[Path], partitions: dict[str, list[str | None]]) -> Any:
    """Read Parquet files on Spark. They are listed one by one, so folder names add no columns."""
    paths = [file.absolute().as_posix() for file in files]
    literal = ["file:" + re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", path) for path in paths]
    rows = session.read.options(mergeSchema=True).parquet(*literal)
    if not partitions:
        return rows
    urls = {os.path.normpath(unquote(urlsplit(url).path).lstrip("/")): url for url in rows.inputFiles()}
    names = [urls[os.path.normpath(path.lstrip("/"))] for path in paths]
    values = session.createDataFrame(_by_file(names, partitions)).hint("broadcast")
    return rows.drop(*partitions).withColumn(_FILE, input_file_name()).join(values, _FILE, "left").drop(_FILE)


def _read_url(session: Any, url: str) -> Any:
    """Only Spark can list the folder at a URL, so Hadoop looks for the marks of a table format."""
    for marker, kind in folders.TABLE_FORMATS.items():
        path = session._jvm.org.apache.hadoop.fs.Path(url, marker)
        if path.getFileSystem(session._jsc.hadoopConfiguration()).globStatus(path):
            raise folders.table_format_error(url, kind)
    return session.read.options(mergeSchema=True).parquet(url)


@contextmanager
def spark_session(master: str, config: dict[str, str]) -> Iterator[Any]:
    """A session of our own, which listens only on loopback unless `master` is a cluster."""
    sessions = import_extra("pyspark.sql", "spark").SparkSession
    home = os.environ.get("JAVA_HOME")
    if shutil.which("java", path=os.path.join(home, "bin") if home else None) is None:
        raise MissingExtraError(
            "Spark needs Java 17 or later. Install it, and put it on PATH or set JAVA_HOME."
        )
    if sessions.getActiveSession() is not None:
        raise OptionError(
            t"A Spark session is running already. Read the files with it, and pass that as {option('data')}=."
        )
    network = {} if master.startswith(_CLUSTERS) else _LOOPBACK
    with ExitStack() as running:
        with (
            _interrupt_deferred(),
            explained(f"start with the master {master!r} (it needs Java 17 or later)", OptionError),
            without_pandas_warning(),
        ):
            session = sessions.Builder().master(master).config(map=_QUIET | network | config).getOrCreate()
            running.callback(session.stop)
        yield session


@contextmanager
def _interrupt_deferred() -> Iterator[None]:
    """Hold Ctrl-C back while Java starts, since Java would be left running.

    This also removes the handler that PySpark installs, which calls Java in the middle of other calls.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    interrupts = []
    previous = signal.signal(signal.SIGINT, lambda number, frame: interrupts.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
    if interrupts:
        raise KeyboardInterrupt
