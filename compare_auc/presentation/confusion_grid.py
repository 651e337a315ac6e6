"""Show a tidy confusion matrix as a grid, with a column for each predicted class."""

import numpy as np
import pandas as pd

from compare_auc.presentation.cells import number_cell
from compare_auc.presentation.result_frames import is_numeric, is_whole
from compare_auc.presentation.table_columns import DisplayedColumn, cells_of, star_legend, text_column
from compare_auc.presentation.words import column_label, plain

_CELL = ("predicted_class", "n", "share")


def _row_keys(frame: pd.DataFrame) -> list[str]:
    return [name for name in frame if name not in _CELL]


def is_confusion_matrix(frame: pd.DataFrame) -> bool:
    """Whether each row of the frame is a different cell of a confusion matrix."""
    if frame.empty or not {"true_class", "predicted_class", "n"} <= set(frame) or not is_numeric(frame["n"]):
        return False
    keys = _row_keys(frame)
    return keys[-1] == "true_class" and not frame.duplicated([*keys, "predicted_class"]).any()


def confusion_grid(
    frame: pd.DataFrame, digits: int | None, stars: bool
) -> tuple[list[DisplayedColumn], list[str]]:
    """The columns and the footnote."""
    keys = _row_keys(frame)
    row = frame.groupby(keys, sort=False, dropna=False, observed=True).ngroup().to_numpy()
    place, classes = pd.factorize(frame["predicted_class"], use_na_sentinel=False)
    grid = np.full((row.max() + 1, len(classes)), np.nan)
    grid[row, place] = frame["n"].to_numpy(float, na_value=np.nan)
    heads = frame.iloc[np.unique(row, return_index=True)[1]]
    decimals = 0 if is_whole(frame["n"]) else 1 if digits is None else digits
    columns = [
        text_column(column_label(key) if key in ("model", "true_class") else plain(key), heads[key])
        for key in keys
    ]
    columns += [
        DisplayedColumn(
            plain(label), cells_of(pd.Series(own), lambda n: number_cell(n, decimals, grouped=True))
        )
        for label, own in zip(classes, grid.T, strict=True)
    ]
    note = "Each cell counts the rows of a true class that were given the column's class."
    return columns, [note, star_legend(None) if stars else ""]
