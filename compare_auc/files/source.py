"""Where a table's bytes come from, and which format they are in."""

import io
import lzma
import os
import re
import sys
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import IO

import pyarrow as pa

from compare_auc.engines.folders import is_delta, parquet_files
from compare_auc.errors import InputError, OptionError, listing, option

# Compressions and formats are known by their first bytes, since a pipe has no extension.
COMPRESSIONS = {"gzip": rb"\x1f\x8b", "bz2": rb"BZh\d1AY", "zstd": rb"\x28\xb5/\xfd", "xz": rb"\xfd7zXZ"}
COMPRESSIONS |= {"lz4": rb"\x04\x22M\x18", "zip": rb"PK\x03\x04"}
FORMATS = {
    "Parquet": rb"PAR1[\x00-\x1f]",
    "Arrow": rb"ARROW1\x00|\xff{4}",
    "Stata": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
    "SPSS": rb"\$FL[23]@",
    "SAS": rb"\x00{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB",
    "NumPy": rb"\x93NUMPY|(?s:PK\x03\x04.{26})[^\x00]+\.npy",
    "Excel": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "JSON": rb'[\s\x00\xef\xbb\xbf\xfe\xff]*([`#/].*\n)?(\[[\s\x00]*)?\{[\s\x00]*"',
}
ARCHIVE_ERRORS = (EOFError, NotImplementedError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
BYTE_ORDER_MARKS = {"utf-32": rb"\xff\xfe\x00\x00|\x00\x00\xfe\xff", "utf-16": rb"\xff\xfe|\xfe\xff"}


def copy_to_arrow(content: bytes) -> pa.Buffer:
    """Copy `content` to memory that Arrow owns.

    Arrow's worker threads may release a reader after its call has returned. If that releases a Python object
    while the interpreter exits, the process deadlocks, so no threaded reader is given one.
    """
    stream = pa.BufferOutputStream()
    stream.write(content)
    return stream.getvalue()


@dataclass(frozen=True)
class Source:
    """A file, the files of a folder or a glob, or the content of a pipe, which can be read many times."""

    name: str
    paths: tuple[Path, ...] = ()
    content: bytes = field(default=b"", repr=False)
    is_folder: bool = False

    @cached_property
    def _stored(self) -> tuple[str | pa.Buffer, str | None]:
        """A path or bytes, and their compression. Arrow knows neither xz nor zip, so those are unpacked."""
        origin = str(self.paths[0]) if self.paths else copy_to_arrow(self.content)
        stream = pa.input_stream(origin, compression=None)
        compression = _recognise(stream.read(8), COMPRESSIONS)
        if compression == "xz":
            return copy_to_arrow(lzma.decompress(stream.read_at(stream.size(), 0))), None
        if compression == "zip":
            return _only_member(self.name, stream) or origin, None
        return origin, compression

    def open(self) -> pa.NativeFile:
        """The bytes as a stream, decompressed."""
        return pa.input_stream(*self._stored)

    def seekable(self) -> pa.NativeFile:
        """The same bytes for a reader that moves about in them, which a compressed stream does not allow."""
        return self.open() if self._stored[1] is None else pa.BufferReader(self.open().read_buffer())

    def text(self, encoding: str | None) -> IO[str]:
        """The text, with its line ends as they are."""
        return io.TextIOWrapper(self.open(), self.encoding(encoding), newline="")

    def encoding(self, named: str | None) -> str:
        return named or _recognise(self.head, BYTE_ORDER_MARKS) or "utf-8"

    @cached_property
    def head(self) -> bytes:
        with explained(self.name), self.open() as stream:
            return stream.read(1024)

    @property
    def format(self) -> str:
        if self.is_folder:
            return "Delta" if is_delta(self.name) else "Parquet"
        return _recognise(self.head, FORMATS) or "CSV"


type Location = str | os.PathLike[str] | Source


def _recognise(head: bytes, signatures: Mapping[str, bytes]) -> str | None:
    return next((name for name, signature in signatures.items() if re.match(signature, head)), None)


def _only_member(name: str, stream: pa.NativeFile) -> pa.Buffer | None:
    """The one file in a zip archive, or None if the archive is itself a workbook or a set of arrays."""
    archive = zipfile.ZipFile(stream)
    members = [member for member in archive.namelist() if not re.search("^__MACOSX|/$|/[.]", member)]
    if any(re.search(r"^\[Content_Types\]|^mimetype$|\.npy$", member) for member in members):
        return None
    if len(members) == 1:
        with suppress(RuntimeError):  # a password, or a compression that Python lacks
            return copy_to_arrow(archive.read(members[0]))
    raise InputError(f"{name} is a zip archive of {listing(members)}. Unpack the file that you need.")


def open_source(location: Location) -> Source:
    """Resolve a path, a glob, or "-" for standard input. A pipe can be read only once, so it is kept."""
    if isinstance(location, Source):
        return location
    if not isinstance(location, str | os.PathLike) or not (name := os.fspath(location)):
        raise OptionError(f"Expected the path of a file; got a {type(location).__name__}, {location!r:.60}.")
    with explained(name):
        if name == "-":
            return Source("standard input", content=sys.stdin.buffer.read())
        path = Path(os.path.expanduser(name))
        if path.is_file():
            return Source(name, (path,))
        if path.exists() and not path.is_dir():
            return Source(name, content=path.read_bytes())
        files = sorted(filter(Path.is_file, path.rglob("*"))) if is_delta(name) else parquet_files(name)
        return Source(name, tuple(files), is_folder=True)


@contextmanager
def explained(name: str) -> Iterator[None]:
    """Turn the ways in which a file can be unreadable into an InputError."""
    try:
        yield
    except MemoryError as error:
        cure = "For Parquet files, --engine duckdb works from the disk."
        raise InputError(f"{name} does not fit in memory, or is damaged. {cure}") from error
    except UnicodeError as error:
        raise InputError(
            t"{name} cannot be decoded ({error}). Name its encoding with {option('encoding')}, such as"
            t" cp1252 or gbk, or save it as UTF-8."
        ) from error
    except (OSError, pa.ArrowException, *ARCHIVE_ERRORS) as error:
        raise InputError(f"{name} cannot be read: {error}") from error
