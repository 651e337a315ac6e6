"""Reading a result frame that may have been filtered, concatenated or saved as CSV."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from compare_auc.errors import InputError, listing
from compare_auc.glossary import COLUMNS
from compare_auc.levels import significance_level

type Row = Mapping[str, Any]
UNSETTLED = ("inconclusive", "non-inferior")  # the verdicts that show neither a gain nor a loss, nor a tie
IDENTITY = ("model", "group", "reference", "metric")


def check_frame(frame: Any) -> None:
    """Refuse anything but a pandas frame with distinct column names."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(
            "Expected a pandas DataFrame, such as the result of compare() or estimate(); "
            f"got {type(frame).__name__}."
        )
    repeated = frame.columns[frame.columns.duplicated()]
    if len(repeated):
        raise InputError(f"The frame repeats the columns {listing(repeated)}. Rename or drop the repeats.")


def without_index(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with text column names, and its index as leading columns unless it only numbers rows."""
    check_frame(frame)
    names = [" ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name) for name in frame]
    flat = frame.set_axis(names, axis="columns")
    index = frame.index
    if index.names == [None] and (index.empty or pd.api.types.is_integer_dtype(index)):
        flat.index = pd.RangeIndex(len(flat))
    else:
        levels: list[str] = []
        for level in index.names:
            levels.append(_unused("index" if level is None else str(level), names + levels))
        flat = flat.rename_axis(levels).reset_index()
    check_frame(flat)
    return flat


def _unused(name: str, taken: Sequence[str]) -> str:
    return _unused(name + "_", taken) if name in taken else name


def result_frame(frame: pd.DataFrame, columns: Iterable[str], source: str) -> pd.DataFrame:
    """The frame without its index, if it has rows and the columns that `source` returns."""
    flat = without_index(frame)
    absent = [name for name in columns if name not in flat]
    if absent:
        raise InputError(f"The frame lacks the columns {listing(absent)}. Pass the result of {source}.")
    if flat.empty:
        raise InputError(f"The frame has no rows. Pass the result of {source}, and check any filter on it.")
    return flat


def is_missing(value: Any) -> bool:
    """Whether a cell is empty. An empty string comes back from a CSV file as NaN, so the two are alike."""
    return value == "" if isinstance(value, str) else bool(pd.api.types.is_scalar(value) and pd.isna(value))


def rows_of(frame: pd.DataFrame) -> list[Row]:
    """Each row as a mapping without its missing cells."""
    cells = frame.astype(object).to_numpy()
    names = list(frame)
    rows = [dict(zip(names, row, strict=True)) for row in cells.tolist()]
    for name, column in zip(names, cells.T, strict=True):
        is_empty = pd.isna(column)
        if pd.api.types.infer_dtype(column) in ("string", "mixed", "mixed-integer"):
            is_empty |= [isinstance(cell, str) and not cell for cell in column.tolist()]
        for index in np.flatnonzero(is_empty).tolist():
            rows[index].pop(name, None)
    return list(rows)


def as_judged(row: Row) -> Row:
    """The row with the difference that its verdict is about, which may be a median or one of distances."""
    if "median_difference" in row:
        return {**row, "difference": row["median_difference"]}
    if "distance_difference" not in row:
        return row
    names = {"difference": "distance_difference", "conf_low": "distance_low", "conf_high": "distance_high"}
    left_out = (*names, "distance_low", "distance_high", "p_wald")
    others = {name: value for name, value in row.items() if name not in left_out}
    return others | {name: row[source] for name, source in names.items() if source in row}


def is_significant(row: Row, column: str) -> bool:
    """Whether one of the row's p-values is below its significance level."""
    return bool(row[column] < significance_level(row.get("confidence_level", 0.95)))


def looks_for_a_loss(row: Row) -> bool:
    """Whether a row's test is one-sided, and on the side that can show only that the model is worse."""
    return row.get("alternative") == ("less" if row.get("higher_is_better", True) else "greater")


def shared_value(rows: Sequence[Row], name: str) -> Any:
    """The value that every row has in a column, or None."""
    values = {row.get(name) for row in rows}
    return values.pop() if len(values) == 1 else None


def is_numeric(column: pd.Series) -> bool:
    """Whether a column holds real numbers, whatever its dtype."""
    kind = pd.api.types.infer_dtype(column, skipna=True)
    return kind in {"integer", "floating", "mixed-integer-float"}


def is_whole(column: pd.Series) -> bool:
    """Whether a column holds whole numbers, which a missing value may have turned into floats."""
    return is_numeric(column) and bool(column.dropna().astype(float).map(float.is_integer).all())


def segment_keys(frame: pd.DataFrame) -> list[str]:
    """The columns that name a row's segment: those before `model`, or else before `metric`."""
    names = list(frame)
    end = next((names.index(anchor) for anchor in ("model", "metric") if anchor in names), 0)
    leading = [name for name in names[:end] if not _is_result(name)]
    return leading + _appended_keys(frame, leading)


def _is_result(name: str) -> bool:
    return name in {"resample", "metric", "reference"} or (
        name in COLUMNS and COLUMNS[name].kind in {"value", "p"}
    )


def _appended_keys(frame: pd.DataFrame, leading: list[str]) -> list[str]:
    """Segment keys that stand at the end of the frame.

    `concat` puts them there if the first frame had no segments. Such columns are taken as keys only if some
    rows could not be told apart without them.
    """
    names = list(frame)
    identity = [name for name in IDENTITY if name in names]
    after_note = names[names.index("note") + 1 :] if "note" in names else []
    candidates = [
        name
        for name in names
        if (name == "class" or name not in COLUMNS)
        and name not in leading
        and (not is_numeric(frame[name]) or (name in after_note and is_whole(frame[name])))
    ]
    return candidates if candidates and identity and frame.duplicated(leading + identity).any() else []


def blocks(frame: pd.DataFrame, keys: Sequence[str]) -> Iterator[tuple[Row, pd.DataFrame]]:
    """The first row and all the rows of each combination of the keys, in order of appearance."""
    groups = frame.groupby(list(keys), sort=False, dropna=False, observed=True) if keys else [((), frame)]
    for _, block in groups:
        yield rows_of(block.head(1))[0], block
