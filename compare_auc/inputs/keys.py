"""Number the clusters, folds and segments that key columns describe."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from compare_auc.arrays import Array
from compare_auc.errors import InputError, OptionError, option
from compare_auc.inputs import messages
from compare_auc.inputs.columns import Column, Reader, columns_of, is_array, is_frame
from compare_auc.inputs.scores import own_name
from compare_auc.limits import MAX_SEGMENTS


@dataclass(frozen=True)
class Segments:
    """What is known of each segment besides its rows. Without `by` there is one, with no keys."""

    n_dropped: Array
    keys: dict[str, Any] = field(default_factory=dict)  # pandas arrays with a value for each segment

    def __len__(self) -> int:
        return len(self.n_dropped)

    def by_class(self, labels: Sequence[Any]) -> Segments:
        """Each segment once for each class, which becomes the last key."""
        check_segments(len(self) * len(labels))
        old = np.repeat(np.arange(len(self)), len(labels))
        keys = {name: values.take(old) for name, values in self.keys.items()}
        return Segments(
            self.n_dropped[old], keys | {"class": np.tile(np.fromiter(labels, object), len(self))}
        )


def read_keys(argument: str, source: Any, reader: Reader) -> dict[str, Column]:
    """The key columns of an option: one, a list, a mapping or a frame."""
    if isinstance(source, Mapping) or is_frame(source):
        pairs = list(columns_of(source).items())
    elif reader.are_names(source):
        pairs = [(name, name) for name in source]
    elif isinstance(source, list) and len(source) != reader.size and all(map(is_array, source)):
        pairs = [(own_name(item, f"{argument}_{i + 1}"), item) for i, item in enumerate(source)]
    else:
        pairs = [(own_name(source, "segment" if argument == "by" else argument), source)]
    keys = {str(name): reader.read(str(name), item) for name, item in pairs}
    if not pairs or len(keys) < len(pairs):
        raise OptionError(t"{option(argument)} must name one or more different columns.")
    return keys


def dense(codes: Array) -> Array:
    """The same groups, numbered from 0 in the order that they appear."""
    return pd.factorize(codes)[0]


def group_codes(argument: str, keys: dict[str, Column]) -> Array:
    """One code for each combination of keys, none of which may be missing."""
    codes = None
    for column in keys.values():
        if column.missing is not None:
            raise messages.missing_design(
                argument, column.name, int(column.missing.sum()), column.first_missing()
            )
        own, levels = column.coded()
        codes = own.astype(np.int64) if codes is None else dense(codes * len(levels) + own)
    return np.asarray(codes)


def _sorted_levels(column: Column) -> tuple[Array, Any]:
    """Codes in the order that groupby would list the keys, with missing keys last."""
    codes, levels = column.coded()
    if column.ordered:
        order = np.arange(len(levels))
    else:
        try:
            order = levels.argsort()
        except TypeError:  # text beside numbers
            order = levels.astype(str).argsort()
    place = np.append(np.argsort(order), len(levels))
    return place[codes], levels[order].tolist()


def segment_codes(keys: dict[str, Column]) -> tuple[Array, dict[str, Any]]:
    """Each row's segment and each segment's keys. A missing key is a segment of its own."""
    codes: Any = 0
    columns = {name: _sorted_levels(column) for name, column in keys.items()}
    for own, levels in columns.values():
        codes, distinct = pd.factorize(codes * (len(levels) + 1) + own, sort=True)
        check_segments(len(distinct))
    example = np.empty(len(distinct), np.int64)
    example[codes] = np.arange(len(codes))
    return codes, {
        name: pd.Series(
            [levels[code] if code < len(levels) else None for code in own[example].tolist()]
        ).array
        for name, (own, levels) in columns.items()
    }


def check_segments(count: int) -> None:
    if count > MAX_SEGMENTS:
        raise InputError(
            t"There are {count:,} segments, and the limit is {MAX_SEGMENTS:,}. For an AUC within each"
            t" user, pass {option('cluster')} with {option('metric', 'group_auc')}."
        )


def stable_order(codes: Array, count: int) -> Array:
    """Rows sorted by code. numpy uses a radix sort on 16 bits."""
    return np.argsort(codes.astype(np.uint16) if count <= 2**16 else codes, kind="stable")


def bounds_of(codes: Array, count: int) -> Array:
    """Where each code's rows start, once sorted, and where the last ones end."""
    return np.append(0, np.cumsum(np.bincount(codes, minlength=count)))


def rows_by_code(codes: Array) -> list[Array]:
    """The rows of each code that occurs."""
    count = int(codes.max()) + 1
    return [rows for rows in np.split(stable_order(codes, count), bounds_of(codes, count)[1:-1]) if len(rows)]


def segments_within(segments: Segments, names: list[str]) -> list[Array]:
    """The numbers of the segments that share each combination of these keys."""
    if not names:
        return [np.arange(len(segments))]
    frame = pd.DataFrame({name: segments.keys[name] for name in names})
    return rows_by_code(frame.groupby(names, dropna=False, sort=False).ngroup().to_numpy())
