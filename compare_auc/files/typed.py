"""The formats that store types: Parquet, Delta, Arrow, NumPy, Stata, SPSS and SAS."""

import io
from collections.abc import Mapping
from tokenize import TokenError
from typing import Any

import numpy as np
import pyarrow as pa
lazy import pyarrow.parquet as pq

from compare_auc.engines import folders
from compare_auc.errors import InputError, import_extra
from compare_auc.files.source import Source
from compare_auc.files.table import ReadingOptions, Table, only_column


class Parquet(Table):
    def __init__(self, source: Source, wanted: set[str], options: ReadingOptions) -> None:
        self.file, self.paths = source.name, source.paths if source.is_folder else ()
        self.parts = self.paths or [source.seekable()]
        stored = [name for part in self.parts for name in pq.read_schema(part).names]
        self.names = list(dict.fromkeys([*stored, *folders.partition_values(self.file, self.paths)]))

    def read(self, roles: Mapping[int, str]) -> list[pa.ChunkedArray]:
        names, tables = [self.names[at] for at in roles], []
        partitions = folders.partition_columns(self.file, self.paths, names)
        for position, part in enumerate(self.parts):
            stored, columns = pq.ParquetFile(part).read(names), {}
            for name in names:
                copies = [stored[at] for at in stored.schema.get_all_field_indices(name)]
                if name in partitions:
                    copies = [pa.repeat(pa.scalar(partitions[name][position], pa.string()), len(stored))]
                columns[name] = only_column(self.file, name, copies or [pa.nulls(len(stored))])
            tables.append(pa.table(columns))
        return pa.concat_tables(tables, promote_options="permissive").columns  # each in its widest type


class Delta(Table):
    def __init__(self, source: Source, wanted: set[str], options: ReadingOptions) -> None:
        self.data = folders.DeltaRows(source.name)
        self.file, self.names = source.name, self.data.schema.names

    def read(self, roles: Mapping[int, str]) -> list[pa.ChunkedArray]:
        return self.data.scan_columns([self.names[index] for index in roles]).read_all().columns


class Arrow(Table):
    def __init__(self, source: Source, wanted: set[str], options: ReadingOptions) -> None:
        open_reader = pa.ipc.open_file if source.head.startswith(b"ARROW1") else pa.ipc.open_stream
        self.data = open_reader(source.seekable()).read_all()
        self.file, self.names = source.name, self.data.column_names

    def read(self, roles: Mapping[int, str]) -> list[pa.ChunkedArray]:
        return [self.data[at] for at in roles]


class NumPy(Table):
    """A field or a named array is a column. The columns of a matrix are numbered from 0."""

    def __init__(self, source: Source, wanted: set[str], options: ReadingOptions) -> None:
        try:
            loaded = np.load(source.seekable(), allow_pickle=False)
            arrays = {"": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
        except (ValueError, TokenError) as error:
            raise InputError(f"{source.name} cannot be read as arrays of numbers or text: {error}") from error
        columns: list[tuple[str, Any]] = []
        for name, array in arrays.items():
            if array.dtype.names:
                columns += [(field, array[field]) for field in array.dtype.names]
            elif array.ndim == 2 and array.shape[1] > 1:
                columns += [(f"{name}_{at}" if name else str(at), one) for at, one in enumerate(array.T)]
            else:
                columns.append((name or "0", np.atleast_1d(array.squeeze())))
        self.file, self.names, self.columns = source.name, [name for name, _ in columns], columns

    def read(self, roles: Mapping[int, str]) -> list[pa.ChunkedArray]:
        arrays = [self.columns[at][1] for at in roles]
        kinds = [str if array.dtype.kind == "S" else array.dtype.newbyteorder("=") for array in arrays]
        return [pa.chunked_array([array.astype(kind)]) for array, kind in zip(arrays, kinds, strict=True)]


class Statistical(Table):
    """Stata, SPSS and SAS. Their missing values, which include empty text, all become null."""

    def __init__(self, source: Source, wanted: set[str], options: ReadingOptions) -> None:
        self.source, self.file, self.encoding = source, source.name, options.encoding
        self.names = list(map(str, self._load(metadataonly=True)[1].column_names))

    def read(self, roles: Mapping[int, str]) -> list[pa.ChunkedArray]:
        (data, metadata), columns = self._load(usecols=[self.names[at] for at in roles]), []
        for name, role in ((self.names[at], role) for at, role in roles.items()):
            values = [None if value == "" else value for value in data[name]]
            titles, codes = metadata.variable_value_labels.get(name, {}), {None, *values}
            kind = pa.float32() if metadata.readstat_variable_types[name] == "float" else None
            if role in ("key", "segment") and len(set(map(titles.get, codes))) == len(codes):
                values, kind = list(map(titles.get, values)), None  # every key has a value label of its own
            columns.append(pa.chunked_array([pa.array(values, kind, from_pandas=True)]))
        return columns

    def _load(self, **arguments: Any) -> Any:
        library, kind = import_extra("pyreadstat", "stats"), self.source.format
        sas = library.read_xport if self.source.head.startswith(b"HEADER") else library.read_sas7bdat
        read = {"Stata": library.read_dta, "SPSS": library.read_sav, "SAS": sas}[kind]
        try:
            stream = io.BufferedReader(self.source.seekable())
            return read(stream, encoding=self.encoding, output_format="dict", **arguments)
        except (library.ReadstatError, library.PyreadstatError, OverflowError, LookupError) as error:
            raise InputError(f"{self.file} cannot be read as a {kind} file: {error}.") from error
