"""Faults that show only in a whole row or a whole column, reported with their place in the file."""

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from compare_auc.errors import InputError, listing, option
from compare_auc.files.numbers import first, is_text, trimmed
from compare_auc.files.table import Cells, Table


def check_no_second_header(columns: Sequence[Cells]) -> None:
    """Refuse a row that repeats the header. One cell alone may well equal its column's name."""
    if len(columns) > 1 and not columns[0].table.typed and all(is_text(cells.values) for cells in columns):
        same = (pc.equal(pc.utf8_lower(trimmed(one.values)), one.name.strip().lower()) for one in columns)
        if (row := first(reduce(pc.and_, same))) >= 0:
            raise columns[0].error(row, "is the header again. Remove that row.")


def check_no_totals(frame: pd.DataFrame, columns: Mapping[str, Cells], roles: Mapping[str, str]) -> None:
    """Refuse a last row in which every score, and the label if it is a number, is the sum of those above."""
    numeric = [name for name in roles if frame[name].dtype.kind in "iuf" and not columns[name].table.typed]
    scores, labels = ([name for name in numeric if roles[name] == role] for role in ("number", "label"))
    if (
        scores
        and len(frame) > 5
        and all(_ends_in_sum(frame[name], name in labels) for name in scores + labels)
    ):
        raise columns[scores[0]].error(len(frame) - 1, "is the sum of the rows above. Remove the totals row.")


def _ends_in_sum(column: pd.Series, is_label: bool) -> bool:
    """Whether the last value is the sum of those above it.

    A sum of many scores is well above each one, which a real score seldom is by chance.
    """
    values = column.to_numpy(float, na_value=np.nan)
    with np.errstate(all="ignore"):
        stands_out = is_label or np.inf > values[-1] > 2 * np.fmax.reduce(values[:1000][:-1]) > 0
        return bool(stands_out and np.isclose(np.nansum(values[:-1]), values[-1], rtol=1e-3, atol=0))


def check_two_labels(labels: pd.Series, cells: Cells) -> None:
    """Refuse a third label, at the first row that holds neither of the two commonest."""
    if labels.dtype.kind in "iu" and not labels.hasnans and int(labels.max()) - int(labels.min()) < 2:
        return
    counts = labels.value_counts(sort=False).sort_values(ascending=False, kind="stable")
    if np.count_nonzero(counts) > 2:
        others = labels.notna() & ~labels.isin(counts.index[:2])
        raise cells.error(
            int(others.argmax()),
            t"is a third label beside {listing(counts.index[:2])} ({others.sum():,} such row(s)). Mend"
            t" it, or remove the row if it holds totals. To leave such rows out, name the label in"
            t" {option('omit_labels')}. If there are more than two classes, use"
            t" {option('multi_class', 'ovr')}.",
        )


def check_complete(frame: pd.DataFrame, roles: Mapping[str, str], table: Table, omitted: Any = False) -> None:
    """Refuse missing values outside omitted rows. A segment may be missing, and the join checks ids."""
    for name in (name for name, role in roles.items() if role not in ("id", "segment")):
        gaps = frame[name].isna().to_numpy() & np.logical_not(omitted)
        if gaps.any():
            cure = (
                "remove such rows"
                if roles[name] == "key"
                else t"leave such rows out with {option('nan_policy', 'omit')}"
            )
            raise InputError(
                t"{table.file}, {table.place(int(gaps.argmax()))}, column {name!r}: the value is missing "
                t"({gaps.sum():,} of {len(gaps):,} in this column). Fill it in, or {cure}."
            )
