"""Read a column from any container into numpy, with nothing narrowed and missing values marked."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
lazy import narwhals as nw
lazy import pyarrow as pa
lazy from pyarrow import types

from compare_auc.arrays import Array
from compare_auc.errors import InputError, option
from compare_auc.inputs import messages

_PANDAS_COLUMN = (pd.Series, pd.Index, pd.api.extensions.ExtensionArray)
_PANDAS_TIME_UNITS = [(unit, 1) for unit in ("s", "ms", "us", "ns")]


@dataclass(frozen=True)
class Column:
    """One column of input. Numbers are kept as they came, and anything else as codes into `levels`."""

    name: str
    values: Array
    missing: Array | None = None
    levels: pd.Index | None = None
    ordered: bool = False
    categorical: bool = False  # whether the column's own type says that it holds categories

    def first_missing(self) -> int:
        return 0 if self.missing is None else int(self.missing.argmax())

    def coded(self) -> tuple[Array, pd.Index]:
        """Codes, with -1 for missing, and the values they stand for."""
        if self.levels is not None:
            return self.values, self.levels
        values = self.values.astype(np.float32) if self.values.dtype == np.float16 else self.values
        if self.missing is None:
            codes, levels = pd.factorize(values)
        else:
            codes = np.full(len(values), -1)
            codes[~self.missing], levels = pd.factorize(values[~self.missing])
        return codes, pd.Index(levels)


def is_frame(value: Any) -> bool:
    return hasattr(type(value), "columns")


def is_array(value: Any) -> bool:
    sized = hasattr(value, "__len__") and getattr(value, "ndim", 1) != 0
    return sized and not isinstance(value, str | bytes | Mapping | set)


def _mask(missing: Any) -> Array | None:
    missing = np.asarray(missing, dtype=np.bool_)
    return missing if missing.any() else None


def _from_numpy(name: str, values: Array, missing: Array | None = None) -> Column:
    if values.ndim == 2 and values.shape[1] == 1:
        values, missing = values[:, 0], None if missing is None else missing[:, 0]
    if values.ndim != 1:
        raise InputError(
            t"{name!r} must have one value a row; its shape is {values.shape}. Pass one column, the"
            t" two of predict_proba (which sum to 1), a mapping of model names to columns, or"
            t" {option('multi_class')}."
        )
    if values.dtype.kind not in "biuf":
        return _from_other_numpy(name, values, missing)
    if values.dtype.kind == "f" and len(values) and np.isnan(values.min()):
        missing = np.isnan(values) if missing is None else missing | np.isnan(values)
    return Column(name, values.astype(values.dtype.newbyteorder("="), copy=False), missing)


def _from_other_numpy(name: str, values: Array, missing: Array | None) -> Column:
    """Text, dates and objects. Types that pandas has no index for become Python objects."""
    kind = values.dtype.kind
    if kind in "SV" or (kind in "mM" and np.datetime_data(values.dtype) not in _PANDAS_TIME_UNITS):
        values = values.astype(object)
    elif not values.dtype.isnative:
        values = values.astype(values.dtype.newbyteorder("="))
    if missing is None:
        return _from_pandas(name, values)
    present, codes = _from_pandas(name, values[~missing]), np.full(len(values), -1)
    codes[~missing] = present.values
    return replace(present, values=codes, missing=codes < 0)


def _from_objects(name: str, values: list[Any]) -> Column:
    return _from_pandas(name, np.fromiter(values, object, len(values)))


def _from_pandas(name: str, values: Any) -> Column:
    dtype = values.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        categorical = pd.Categorical(values)
        codes = categorical.codes
        return Column(
            name, codes, _mask(codes < 0), categorical.categories, bool(dtype.ordered), categorical=True
        )
    if isinstance(dtype, pd.SparseDtype) or (isinstance(dtype, np.dtype) and dtype.kind in "biuf"):
        return _from_numpy(name, np.asarray(values))
    if dtype.kind in "biuf":  # nullable: by way of floats, large integers would be rounded
        filled = values.to_numpy(dtype=dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0))
        return _from_numpy(name, filled, _mask(pd.isna(values)))
    if isinstance(dtype, pd.ArrowDtype) and not _is_common_arrow(dtype.pyarrow_dtype):
        return _from_rare_arrow(name, pd.array(values).__arrow_array__())
    try:
        codes, levels = pd.factorize(values)
    except TypeError as error:
        raise InputError(f"{name!r} must have one plain value a row ({error}).") from error
    return Column(name, codes, _mask(codes < 0), pd.Index(levels, dtype=levels.dtype, tupleize_cols=False))


def _is_common_arrow(kind: Any) -> bool:
    """Whether Arrow can hash, sort and take the values of a type that is not numeric."""
    checks = [types.is_string, types.is_large_string, types.is_binary, types.is_large_binary]
    checks += [types.is_timestamp, types.is_date, types.is_time, types.is_duration, types.is_decimal128]
    return any(check(kind) for check in checks)


def _from_rare_arrow(name: str, values: Any) -> Column:
    """A dictionary is read as categories, and other types by way of Python objects."""
    if not pa.types.is_dictionary(values.type):
        return _from_objects(name, values.to_pylist())
    values = values.combine_chunks()
    # Unlike pandas' categories, a dictionary may hold a value twice, or a missing one.
    dictionary = _from_arrow(name, values.dictionary)
    codes, levels = dictionary.coded()
    codes = np.append(codes, -1)[values.indices.cast(pa.int64()).fill_null(-1).to_numpy()]
    return Column(name, codes, _mask(codes < 0), levels, values.type.ordered, categorical=True)


def _from_list(name: str, values: Any) -> Column:
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(f"{name!r} must have one value a row; its rows differ in length.") from error
    if array.dtype.kind in "US" or (array.dtype.kind == "f" and (np.abs(array) >= np.float64(2**53)).any()):
        array = np.array(values, dtype=object)  # numpy would spell NaN "nan", or round a large integer
    return _from_numpy(name, array)


def _from_arrow(name: str, values: Any) -> Column:
    values = pa.chunked_array([values]) if isinstance(values, pa.Array) else values
    series = nw.from_native(values, series_only=True, pass_through=True)
    if not isinstance(series, nw.Series):
        raise _not_a_column(name, values)
    if series.dtype in (nw.Object, nw.Int128, nw.UInt128):  # Arrow has no such types
        return _from_objects(name, series.to_list())
    if isinstance(series.dtype, nw.Enum):
        levels = list(series.dtype.categories)
        return _from_pandas(name, pd.Categorical(series.to_list(), levels, ordered=True))
    return _from_pandas(name, pd.arrays.ArrowExtensionArray(series.to_arrow()))


def _not_a_column(name: str, values: Any) -> InputError:
    return InputError(f"{name!r} must be an array, a list or a column; got {type(values).__name__}.")


def to_column(name: str, values: Any) -> Column:
    """Read a list, or a numpy, pandas, polars or pyarrow column."""
    if isinstance(values, np.ndarray) and values.dtype.names:
        raise InputError(f"{name!r} is an array of records. Pass one of its fields.")
    if isinstance(values, np.ma.MaskedArray):
        return _from_numpy(name, values.data, _mask(np.ma.getmaskarray(values)))
    if isinstance(values, np.ndarray):
        return _from_numpy(name, np.asarray(values))
    if isinstance(values, pd.MultiIndex):  # a key with a missing part is missing
        return _from_pandas(name, values.to_flat_index().where(np.min(values.codes, axis=0) >= 0))
    if isinstance(values, _PANDAS_COLUMN):
        return _from_pandas(name, values)
    if isinstance(values, list | tuple | range):
        return _from_list(name, values)
    if is_frame(values) and len(column_names(values)) == 1:
        return to_column(name, next(iter(columns_of(values).values())))
    if type(values).__module__.partition(".")[0] in ("polars", "pyarrow", "narwhals") and not is_frame(
        values
    ):
        return _from_arrow(name, values)
    if not is_array(values):
        raise _not_a_column(name, values)
    return _from_numpy(name, np.asarray(values))


def matrix_columns(name: str, values: Any) -> list[Array]:
    """The columns of a matrix or a list of rows, with any mask kept. Anything else has no columns."""
    masked = np.ma.isMaskedArray(values) or (
        isinstance(values, list | tuple) and any(map(np.ma.isMaskedArray, values))
    )
    try:
        matrix = np.ma.asarray(values) if masked else np.asarray(values)
    except ValueError as error:
        raise InputError(f"The rows of {name!r} differ in length.") from error
    return list(matrix.T) if matrix.ndim == 2 else []


def column_names(frame: Any) -> list[Any]:
    if isinstance(frame, Mapping | pd.DataFrame):
        return list(frame)
    wrapped = nw.from_native(frame, eager_only=True, pass_through=True) if is_frame(frame) else None
    if not isinstance(wrapped, nw.DataFrame):
        raise InputError(
            f"This call needs a pandas, polars or pyarrow frame in memory; got {type(frame).__name__}."
            " Collect a lazy frame first; read a file with compare_auc.read."
        )
    return list(wrapped.columns)


def columns_of(frame: Any) -> dict[Any, Any]:
    """A frame's, or a mapping's, columns by name."""
    names = column_names(frame)
    messages.check_distinct(names)
    return {name: frame[name] for name in names}


@dataclass
class Reader:
    """Looks up names in `data`, and sees to it that all the columns it reads describe the same rows."""

    data: Any = None
    index: pd.Index | None = None
    size: int | None = None
    names: list[Any] = field(default_factory=list)
    _first: str = ""
    _first_indexed: str = ""

    def __post_init__(self) -> None:
        if self.data is not None:
            self.names = column_names(self.data)

    def lookup(self, name: Any) -> Any:
        if self.data is None:
            raise InputError(
                t"{name!r} looks like a column name, but there is no {option('data')}= to look it up in."
            )
        if name not in self.names:
            raise messages.no_such_column(name, self.names)
        if self.names.count(name) > 1:
            raise messages.repeated_names([name])
        return self.data[name]

    def are_names(self, value: Any) -> bool:
        """Whether this is a list of column names, and not a value for each row."""
        if self.data is None or not isinstance(value, list | tuple | pd.Index) or len(value) == 0:
            return False
        if len(value) != len(self.data[self.names[0]] if self.names else ()):
            return not any(map(is_array, value))
        return all(isinstance(item, str) and item in self.names for item in value)

    def read(self, role: str, source: Any) -> Column:
        """Read the column that `source` holds or names.

        Messages call the column by its own name if it has one, and otherwise by its `role`.
        """
        if isinstance(source, str) or (self.data is not None and isinstance(source, int)):
            role, source = str(source), self.lookup(source)
        column = to_column(role, source)
        if self.size is None:
            self.size, self._first = len(column.values), role
        if len(column.values) != self.size:
            raise InputError(
                f"{role!r} has {len(column.values):,} rows, but {self._first!r} has {self.size:,}."
                " Each needs one value for every row."
            )
        if isinstance(source, pd.Series | pd.DataFrame):
            self._check_index(role, source.index)
        return column

    def _check_index(self, role: str, index: pd.Index) -> None:
        if self.index is None:
            self.index, self._first_indexed = index, role
        elif not index.equals(self.index):
            raise InputError(
                f"The pandas indexes of {role!r} and {self._first_indexed!r} differ, so their rows may not"
                " match. Align them by label, as in scores.reindex(y_true.index), or pass .to_numpy() to"
                " match them by position."
            )
