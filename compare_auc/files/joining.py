"""Joins labels and models' scores that are kept in separate tables."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from compare_auc.errors import InputError, OptionError, listing, option
from compare_auc.files.checks import check_complete
from compare_auc.files.numbers import to_array
from compare_auc.files.reading import Names, as_names, assign_roles, check_options, open_table, read_roles
from compare_auc.files.source import Source, open_source
from compare_auc.files.table import ReadingOptions, Table, fold, locate


class Frame(Table):
    """A table that is already in memory, whose values are taken as they are."""

    def __init__(self, title: str, data: Any, on: list[str]) -> None:
        if isinstance(data, pa.Table) or hasattr(data, "to_arrow"):
            table = data if isinstance(data, pa.Table) else data.to_arrow()
            data = pd.concat(map(pd.Series, map(to_array, table.columns)), axis=1, keys=table.column_names)
        if not isinstance(data, pd.DataFrame):
            raise OptionError(f"{title} must be a path or a frame in memory; got a {type(data).__name__}.")
        levels = [name for name in on if name in data.index.names and name not in data.columns]
        self.data = data.reset_index(levels).reset_index(drop=True).rename(columns=lambda x: str(x).strip())
        self.file, self.names = title, list(self.data)
        if repeated := listing(self.data.columns[self.data.columns.duplicated()]):
            raise InputError(f"{title} has several columns called {repeated}. Rename all but one.")

    def place(self, row: int) -> str:
        return f"position {row}"


@dataclass(frozen=True)
class JoinedTable:
    """One of the tables. `ids` and `columns` map each name in the result to the table's own."""

    table: Table
    ids: dict[str, str]
    columns: dict[str, str]
    is_model: bool = False  # it is named, and has one column besides the id


def join(
    *tables: Any,
    on: Names,
    columns: Names = None,
    numbers: Names = None,
    labels: Names = None,
    keys: Names = None,
    segments: Names = None,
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
    """Join tables on an id. Every id must be in every table exactly once.

    Parameters
    ----------
    *tables : path, frame, or mapping from a name to either
        Frames may be from pandas, polars or pyarrow. A named table with one column besides the id gives a
        column of that name. With more, each is called `name_column`.
    on : str or list of str
        The id's column, or columns.
    columns, numbers, labels, keys, segments : str or list of str, optional
        As in `read`, by their names in the result. If any is given, the result holds only these, the
        id, and the named tables of one column.
    multi_class, omit_labels, missing, encoding, sheet, decimal, date_order, key_case, na_keys
        As in `read`. Only files are cleaned: the values of a frame are taken as they are.

    Returns
    -------
    pandas.DataFrame
        The id and the other columns, with the rows in the order of the first table.

    Examples
    --------
    >>> truth = pd.DataFrame({"id": [1, 2], "late": [0, 1]})
    >>> scores = pd.DataFrame({"id": [2, 1], "score": [0.9, 0.2]})
    >>> join(truth, {"prod": scores}, on="id")
       id  late  prod
    0   1     0   0.2
    1   2     1   0.9
    """
    options = ReadingOptions(
        encoding, sheet, decimal, date_order, key_case, na_keys, omit_labels, multi_class, missing
    )
    parts = _parts(tables, as_names(on), options)
    opened, roles = [part.table for part in parts], assign_roles(columns, numbers, labels, keys, segments)
    check_options(options, opened, roles)
    ids, frames = zip(*map(partial(_load, options), parts, _choose(parts, roles), strict=True), strict=True)
    result = dict(ids[0].items())
    for table, frame, order in zip(opened, frames, _match_rows(opened, ids), strict=True):
        for name, values in frame.take(order).reset_index(drop=True).items():
            if name in result and not result[name].astype(object).equals(values.astype(object)):
                raise InputError(
                    f"The column {name!r} is in several tables, and has other values in {table.file}. "
                    "Give each model's table a name: prod=prod.csv, or {'prod': table} in Python."
                )
            result.setdefault(name, values)
    return pd.DataFrame(result, copy=False)


def joined_columns(*tables: Any, on: Names, options: ReadingOptions) -> list[str]:
    """The names that `join` would give the columns besides the id."""
    return [name for part in _parts(tables, as_names(on), options) for name in part.columns]


def _parts(tables: Sequence[Any], on: list[str], options: ReadingOptions) -> list[JoinedTable]:
    named = [pair for one in tables for pair in (one.items() if isinstance(one, Mapping) else [(None, one)])]
    if not on or len(named) < 2:
        raise OptionError(
            t"A join needs at least two tables, and the name of their id column in {option('on')}."
        )
    return [_part(name, table, number, on, options) for number, (name, table) in enumerate(named, 1)]


def _part(name: Any, data: Any, number: int, on: list[str], options: ReadingOptions) -> JoinedTable:
    if isinstance(data, str | os.PathLike | Source):
        table = open_table(open_source(data), on, options)
    else:
        table = Frame(f"table {number if name is None else name!r}", data, on)
    names = table.column_names
    ids = {key: names[found[0]] for key, found in locate(table.file, names, on).items()}
    others = [column for column in names if column not in ids.values()]
    if name is not None and not others:
        raise InputError(f"{table.file} has no column besides the id.")
    if name is not None and len(others) == 1:
        return JoinedTable(table, ids, {str(name): others[0]}, is_model=True)
    return JoinedTable(table, ids, {own if name is None else f"{name}_{own}": own for own in others})


def _choose(parts: Sequence[JoinedTable], roles: Mapping[str, str]) -> list[dict[str, tuple[str, str]]]:
    """For each table, the columns to take: each name in the result, with the table's own name and a role."""
    offered = [(at, name) for at, part in enumerate(parts) for name in part.columns]
    wanted = {name: role for name, role in roles.items() if name not in parts[0].ids}
    asked = set(map(fold, wanted))
    for at, name in offered:
        if fold(name) not in asked and (parts[at].is_model or not roles):
            wanted[name] = "number" if parts[at].is_model else "any"
    chosen: list[dict[str, tuple[str, str]]] = [{} for _ in parts]
    for name, positions in locate("The joined table", [name for _, name in offered], wanted).items():
        if name in parts[0].ids:
            raise OptionError(f"{name!r} is the name of the id, so it cannot name a table too.")
        for at, own in (offered[position] for position in positions):
            chosen[at][name] = parts[at].columns[own], wanted[name]
    return chosen


def _load(
    options: ReadingOptions, part: JoinedTable, chosen: Mapping[str, tuple[str, str]]
) -> list[pd.DataFrame]:
    """The table's ids and its chosen columns, both under their names in the result."""
    roles = dict.fromkeys(part.ids.values(), "id") | dict(chosen.values())
    if not isinstance(part.table, Frame):
        frame = read_roles(part.table, roles, options)
    elif options.omit_labels is not None and "label" in roles.values():
        raise OptionError(t"{option('omit_labels')} applies only to files, and {part.table.file} is a frame.")
    else:
        check_complete(frame := part.table.data, roles if options.missing == "raise" else {}, part.table)
    own = {name: column for name, (column, _) in chosen.items()}
    return [frame[list(names.values())].set_axis(list(names), axis=1) for names in (part.ids, own)]


def _match_rows(tables: Sequence[Table], ids: Sequence[pd.DataFrame]) -> list[Any]:
    """For each table, the rows that line it up with the first."""

    def describe(at: int, faulty: Any, fault: str) -> str:
        rows, place = np.flatnonzero(faulty)[:3].tolist(), tables[at].place
        shown = [f"{listing(ids[at][name].iloc[row] for name in ids[at])} ({place(row)})" for row in rows]
        count = f"{np.count_nonzero(faulty):,} of the {len(faulty):,} ids in {tables[at].file}"
        return f"{count} are {fault}, such as {'; '.join(shown)}. " if rows else ""

    indexes, orders = _to_indexes(ids), [np.arange(len(ids[0]))]
    for at, index in enumerate(indexes):
        if fault := describe(at, ids[at].isna().any(axis=1), "missing"):
            raise InputError(f"{fault}Every row needs an id.")
        if not index.is_unique:
            fault = describe(at, index.duplicated(), "duplicates")
            raise InputError(f"{fault}Remove them, or join on enough columns to tell the rows apart.")
    for at, index in enumerate(indexes[1:], 1):
        orders.append(index.get_indexer(indexes[0]))
        if len(index) != len(indexes[0]) or (orders[at] < 0).any():
            fault = describe(0, orders[at] < 0, f"not in {tables[at].file}")
            fault += describe(at, indexes[0].get_indexer(index) < 0, f"not in {tables[0].file}")
            raise InputError(f"{fault}Every model must score exactly the labelled rows.")
    return orders


def _to_indexes(ids: Sequence[pd.DataFrame]) -> list[pd.Index]:
    """Ids of different types are compared as text, since a shared numeric type could round them."""
    frames = [frame.copy() for frame in ids]
    for name in ids[0]:
        if {frame[name].dtype.kind for frame in ids} not in ({"i"}, {"f"}, {"M"}):
            for frame in frames:
                frame[name] = pd.Series(np.asarray(frame[name])).convert_dtypes().astype(str)
    return [frame.set_index(list(frame)).index for frame in frames]
