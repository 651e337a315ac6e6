"""Build the single columns of a displayed table, and the columns of a matrix of models."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from compare_auc.errors import OptionError, option
from compare_auc.glossary import COLUMNS
from compare_auc.presentation.cells import (
    DECIMALS,
    MISSING,
    STARS,
    Cell,
    Rounding,
    decimals_for,
    number_cell,
    open_side,
    p_cell,
)
from compare_auc.presentation.metric_labels import metric_title
from compare_auc.presentation.result_frames import (
    Row,
    is_missing,
    is_numeric,
    is_whole,
    shared_value,
)
from compare_auc.presentation.words import column_label, percent, plain


@dataclass(frozen=True)
class DisplayedColumn:
    """A heading and the cells under it."""

    heading: str
    cells: list[Cell]
    numeric: bool = True


def interval_heading(heading: str, rows: Sequence[Row], pair: tuple[str, str]) -> str:
    """The heading of a column whose cells hold these rows' limits too."""
    level = shared_value(rows, "confidence_level")
    kind = "bound" if all(open_side(row, pair) for row in rows) else "CI"
    return f"{heading} [{f'{percent(level)} ' if level else ''}{kind}]"


def star_legend(starred: str | None) -> str:
    """The legend for significance stars on this column. A column that holds no p-values is refused."""
    if starred is None or starred not in COLUMNS or COLUMNS[starred].kind != "p":
        raise OptionError(
            t"{option('stars', True)} needs a frame with p-values, and this one has none. Leave it out."
        )
    return ", ".join(f"{mark} p < {limit}" for limit, mark in reversed(STARS.items())) + "."


def cells_of(column: pd.Series, cell: Callable[[Any], Cell], missing: Cell = MISSING) -> list[Cell]:
    """Each value's cell."""
    return [missing if is_missing(value) else cell(value) for value in column.tolist()]


def text_column(heading: str, column: pd.Series, name: Callable[[Any], str] = plain) -> DisplayedColumn:
    """A column shown as text, even if it holds numbers."""
    return DisplayedColumn(
        heading, cells_of(column, lambda value: Cell(name(value)), Cell("")), numeric=False
    )


def by_dtype(heading: str, column: pd.Series, digits: int | None, kind: str | None = None) -> DisplayedColumn:
    """Format a column according to its values, and to its kind in the glossary if it has one."""
    if kind == "flag" or pd.api.types.infer_dtype(column, skipna=True) == "boolean":
        return text_column(heading, column, lambda flag: "yes" if flag else "no")
    if kind == "text" or not is_numeric(column):
        return text_column(heading, column)
    if is_whole(column) and (kind == "count" or digits is None or pd.api.types.is_integer_dtype(column)):
        return DisplayedColumn(
            heading, cells_of(column, lambda n: number_cell(n, 0, grouped=kind == "count"))
        )
    if digits is not None:
        return DisplayedColumn(heading, cells_of(column, lambda value: number_cell(value, digits)))
    decimals = _decimals(column)
    return DisplayedColumn(
        heading, cells_of(column, lambda value: number_cell(value, decimals, apart_from=(0, 1)))
    )


def _decimals(values: pd.Series) -> int:
    """Three decimals; more for small numbers and fewer for large ones."""
    sizes = values.dropna().astype(float).abs()
    sizes = sizes[sizes.between(0, float("inf"), inclusive="neither")]
    if sizes.empty:
        return DECIMALS
    return max(min(DECIMALS, decimals_for(sizes.min(), 4)), decimals_for(sizes.median(), 2))


def matrix_columns(
    flat: pd.DataFrame, width: int, content: str | None, digits: int | None, stars: bool
) -> tuple[list[DisplayedColumn], list[str]]:
    """The columns and the footnote of a matrix, whose last `width` columns are named after models.

    Those names are the user's, so they are not looked up in the glossary. `content` says what the cells hold.
    """
    labels, models = list(flat)[: flat.shape[1] - width], list(flat)[flat.shape[1] - width :]
    columns = [
        text_column(
            "" if name == "index" else column_label(name),
            flat[name],
            (lambda metric: metric_title({"metric": metric})) if name == "metric" else plain,
        )
        for name in labels
    ]
    if not all(is_numeric(flat[name]) for name in models):
        columns += [by_dtype(plain(name), flat[name], digits) for name in models]
        return columns, [star_legend(None) if stars else ""]
    is_p = content in COLUMNS and COLUMNS[content].kind == "p"
    values = pd.Series(flat[models].to_numpy().ravel())
    decimals = digits if digits is not None else 0 if is_whole(values) else _decimals(values)
    rounding = Rounding(decimals, decimals, fixed=digits is not None)

    def cell(value: float) -> Cell:
        if is_p:
            return p_cell(value, stars=stars)
        return rounding.of_difference(value, signed=content == "difference")

    columns += [DisplayedColumn(plain(name), cells_of(flat[name], cell)) for name in models]
    lines = (
        [f"{column_label(content)}, for the row's model against the column's."] if content and is_p else []
    )
    lines += ["The row's model minus the column's."] if content == "difference" else []
    return columns, [*lines, star_legend(content) if stars else ""]


def threshold_cell(value: float) -> Cell:
    """A cut-off to eight significant digits, because fixed decimals could make two cut-offs look alike."""
    return Cell(f"{value:.8g}", value if abs(value) < float("inf") else None)
