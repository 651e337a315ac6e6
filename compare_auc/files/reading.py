"""Reads the named columns of a file into a frame."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal

import pandas as pd
import pyarrow as pa

from compare_auc.errors import InputError, OptionError, option
from compare_auc.files import checks, typed
from compare_auc.files.categories import to_ids, to_keys, to_labels, without_labels
from compare_auc.files.delimited import Delimited
from compare_auc.files.numbers import all_match, is_text, spells_numbers, to_array, to_numbers, trimmed
from compare_auc.files.records import Json
from compare_auc.files.source import Location, Source, explained, open_source
from compare_auc.files.table import Cells, ReadingOptions, Table, fold, locate, only_column
from compare_auc.files.workbook import Workbook

type Names = str | Iterable[str] | None
READERS: dict[str, Callable[[Source, set[str], ReadingOptions], Table]] = {
    **{"CSV": Delimited, "Excel": Workbook, "JSON": Json},
    **{"Parquet": typed.Parquet, "Delta": typed.Delta, "Arrow": typed.Arrow, "NumPy": typed.NumPy},
    **dict.fromkeys(["Stata", "SPSS", "SAS"], typed.Statistical),
}
APPLIES_TO: dict[str, tuple[Any, str]] = {
    "encoding": (Delimited | Json | typed.Statistical, "text, Stata, SPSS and SAS files"),
    "sheet": (Workbook, "Excel workbooks"),
    **dict.fromkeys(
        ["date_order", "key_case", "na_keys"], (Delimited | Json | Workbook, "text and workbooks")
    ),
}


def read(
    source: Location,
    columns: Names = None,
    *,
    numbers: Names = None,
    labels: Names = None,
    keys: Names = None,
    segments: Names = None,
    ids: Names = None,
    multi_class: bool = False,
    omit_labels: Any = None,
    missing: str = "keep",
    encoding: str | None = None,
    sheet: str | None = None,
    decimal: Literal[".", ","] | None = None,
    date_order: Literal["dmy", "mdy"] | None = None,
    key_case: Literal["keep", "ignore"] | None = None,
    na_keys: Literal["name", "missing"] | None = None,
) -> pd.DataFrame:
    """Read columns of a CSV, Excel, JSON, Parquet, Delta, Feather, NumPy, Stata, SPSS or SAS file.

    The header is the row that holds the given names, whatever their case and spacing. Text files and
    workbooks are cleaned, and the values of the other formats are taken as they are.

    Parameters
    ----------
    source : str or path
        A file, which may be compressed; a folder or glob of Parquet files; or "-" for standard input.
    columns : str or list of str, optional
        Columns whose kind is taken from their values. If no column is named, all are read in this way.
    numbers, labels, keys, segments, ids : str or list of str, optional
        Scores, weights and counts; outcomes; clusters and folds; keys that may be missing; row identifiers.
    multi_class : bool, default False
        Whether a column of `labels` may hold more than two values.
    omit_labels : value or list of values, optional
        Labels to read as missing, such as "draw". ``nan_policy="omit"`` then drops and counts their rows.
    missing : {"keep", "raise"}, default "keep"
        Whether to return missing values, or to report the line of the first.
    encoding, sheet : str, optional
        The text encoding (by default UTF-8, or that of a byte-order mark), and a workbook's sheet.
    decimal, date_order, key_case, na_keys : str, optional
        Needed only where an error says that the file is ambiguous: the decimal mark, the order within dates,
        whether Aa and aa stay different keys, and whether a key such as NA is a name or a missing value.

    Returns
    -------
    pandas.DataFrame
        The named columns, under the names as you spelt them.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "scores.csv")
    ...     _ = path.write_text("Review\\nBad;PD\\nYes;0,25\\nno;0,125\\n")
    ...     read(path, labels="bad", numbers="pd")
       bad     pd
    0  Yes  0.250
    1   no  0.125
    """
    options = ReadingOptions(
        encoding, sheet, decimal, date_order, key_case, na_keys, omit_labels, multi_class, missing
    )
    roles = assign_roles(columns, numbers, labels, keys, segments, ids)
    table = open_table(open_source(source), roles, options)
    check_options(options, [table], roles)
    return read_roles(table, roles, options)


def as_names(names: Names) -> list[str]:
    if names is None:
        return []
    listed = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    for name in listed:
        if not isinstance(name, str) or not name.strip():
            raise OptionError(f"A column's name must be text that is not empty; got {name!r}.")
    return listed


def assign_roles(
    columns: Names, numbers: Names, labels: Names, keys: Names, segments: Names, ids: Names = None
) -> dict[str, str]:
    """Each column's role. One that has several is read in the strictest: number, label, key, segment, id."""
    given = {"any": columns, "id": ids, "segment": segments, "key": keys, "label": labels, "number": numbers}
    return {name: role for role, names in given.items() for name in as_names(names)}


def check_options(options: ReadingOptions, tables: Sequence[Table], roles: Mapping[str, str]) -> None:
    """Refuse an option that none of the files has a use for."""
    for argument, (readers, files) in APPLIES_TO.items():
        if getattr(options, argument) is not None and not any(isinstance(table, readers) for table in tables):
            raise OptionError(t"{option(argument)} applies only to {files}.")
    if options.omit_labels is not None and "label" not in roles.values():
        raise OptionError(
            t"{option('omit_labels')} needs the column of outcomes to be named in {option('labels')}."
        )


def open_table(source: Source, wanted: Iterable[str], options: ReadingOptions) -> Table:
    with explained(source.name):
        table = READERS[source.format](source, set(map(fold, wanted)), options)
    locate(source.name, table.names, wanted)
    return table


def read_roles(table: Table, roles: Mapping[str, str], options: ReadingOptions) -> pd.DataFrame:
    """Read, convert and check the columns that have a role, or all of them if none has."""
    roles = roles or dict.fromkeys(table.column_names, "any")
    labels, omitted = [name for name, role in roles.items() if role == "label"], False
    with explained(table.file):
        columns = _read_cells(table, roles)
        for name in [] if options.omit_labels is None else labels:
            columns[name], found = without_labels(columns[name], options.omit_labels)
            omitted |= found
        checks.check_no_second_header(list(columns.values()))
        numeric = [cells for name, cells in columns.items() if spells_numbers(cells, roles[name])]
        values = to_numbers(numeric, options.decimal)
        values |= {
            name: _convert(columns[name], roles[name], options) for name in roles if name not in values
        }
        frame = pd.DataFrame({name: values[name] for name in roles}, copy=False)
        checks.check_no_totals(frame, columns, roles)
        for name in [] if options.multi_class else labels:
            checks.check_two_labels(frame[name], columns[name])
        if options.missing == "raise":
            checks.check_complete(frame, roles, table, omitted)
    return frame


def _read_cells(table: Table, roles: Mapping[str, str]) -> dict[str, Cells]:
    positions, owners = locate(table.file, table.names, roles), dict[int, str]()
    for name, at in [(wanted, at) for wanted in roles for at in positions[wanted]]:
        if owners.setdefault(at, name) != name:  # two spellings of one name would compare a model with itself
            raise OptionError(f"{owners[at]!r} and {name!r} are the same column of {table.file}.")
    read = pa.table(table.read({at: roles[name] for at, name in owners.items()}), list(owners.values()))
    read.validate(full=table.typed)
    if not len(read):
        raise InputError(f"{table.file} has no rows of data.")
    values = dict(zip(owners, read.columns, strict=True))
    copies = {name: [values[at] for at in positions[name]] for name in roles}
    return {name: Cells(name, only_column(table.file, name, copies[name]), table) for name in roles}


def _convert(cells: Cells, role: str, options: ReadingOptions) -> Any:
    values = cells.values
    if pa.types.is_nested(values.type) and role != "any":
        raise InputError(
            f"{cells.table.file}, column {cells.name!r} holds {values.type}, not one value a row."
        )
    if pa.types.is_decimal(values.type) and role == "number":
        floats = values.cast(pa.string()).cast(pa.float64())  # a direct cast is not correctly rounded
        return to_array(floats if len(floats.unique()) == len(values.unique()) else values)
    if cells.table.typed or pa.types.is_floating(values.type):
        is_category = is_text(values) and role in ("label", "key", "segment")
        return to_array(values.cast(pa.large_string()).dictionary_encode() if is_category else values)
    if role == "label" or (role == "any" and all_match(trimmed(values), "true|false|")):
        return to_labels(cells, options)
    return to_ids(cells) if role == "id" else to_keys(cells, options)
