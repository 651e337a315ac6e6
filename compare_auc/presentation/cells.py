"""Rounding of numbers for display: the decimals that each needs, its text and its spreadsheet format."""

import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

from compare_auc.levels import significance_level
from compare_auc.presentation.result_frames import Row

DECIMALS = 3
MOST_DECIMALS = 8
STARS = {0.001: "***", 0.01: "**", 0.05: "*"}


@dataclass(frozen=True)
class Cell:
    """What a reader sees and, for a number, its unrounded value and its spreadsheet format."""

    text: str
    value: float | None = None
    number_format: str = "General"
    bold: bool = False


MISSING, OPEN = Cell("n/a"), Cell("")


def number_cell(
    value: float | None,
    decimals: int,
    *,
    apart_from: Collection[float] = (),
    signed: bool = False,
    grouped: bool = False,
) -> Cell:
    """A number, with further decimals where it would be mistaken for one of `apart_from`.

    >>> number_cell(0.00003, 3, apart_from=[0], signed=True).text
    '+0.00003'
    """
    if value is None:
        return MISSING
    sign = "+" if signed and value else ""
    if math.isinf(value):
        return Cell(f"{value:{sign}}")
    value += 0  # turns -0.0 into 0.0
    while decimals <= MOST_DECIMALS and _mistaken(value, decimals, apart_from):
        decimals += 1
    if abs(value) >= 1e15 or (0 in apart_from and _mistaken(value, min(decimals, MOST_DECIMALS), [0])):
        text, pattern = f"{value:{sign}.1e}", "0.0E+00"
    else:
        text = f"{value:{sign}{',' if grouped else ''}.{decimals}f}"
        pattern = ("#,##0" if grouped else "0") + ("." + "0" * decimals if decimals else "")
    return Cell(text, value, f"+{pattern};-{pattern}" if sign else pattern)


def _mistaken(value: float, decimals: int, landmarks: Collection[float]) -> bool:
    """Whether rounding would make the value look equal to a landmark, such as 0, that it differs from."""
    rounded = round(float(value), decimals)
    return rounded != value and rounded in landmarks


def p_cell(p: float | None, *, level: float = 0.95, stars: bool = False) -> Cell:
    """A p-value, with enough decimals that it never looks equal to zero or to a significance level."""
    if p is None:
        return MISSING
    marks = next((mark for limit, mark in STARS.items() if p < limit), "") if stars else ""
    alpha = float(f"{significance_level(level):.6g}")  # the level as it would be printed
    decimals = max(DECIMALS, decimals_for(alpha, 1))
    least = number_cell(10.0**-decimals, decimals)
    cell = number_cell(p, decimals, apart_from=[*STARS, alpha, alpha / 2] if p >= 10.0**-decimals else [])
    pattern = cell.number_format + (f'"{marks}"' if marks else "")
    if p < 10.0**-decimals:
        return Cell(f"<{least.text}{marks}", p, f'[<{least.text}]"<{least.text}{marks}";{pattern}')
    return Cell(cell.text + marks, p, pattern)


def decimals_for(size: float | None, significant: int) -> int:
    """The decimals that show a number of this size to so many significant digits."""
    if not size or math.isinf(size):
        return 0
    return min(max(significant - 1 - math.floor(math.log10(abs(size))), 0), MOST_DECIMALS)


def _uncertainty(row: Row) -> float | None:
    """The row's standard error, or else a quarter of its interval's width, or else |difference|."""
    width = row.get("conf_high", math.nan) - row.get("conf_low", math.nan)
    sizes = (row.get("std_error", 0), width / 4, abs(row.get("difference", 0)))
    return next((size for size in sizes if 0 < size < math.inf), None)


@dataclass(frozen=True)
class Rounding:
    """The numbers of decimals for the estimates and for the differences in one row.

    Unless they are `fixed`, a value gets more decimals where rounding would mislead.
    """

    estimate: int
    difference: int
    margin: float = 0.0
    fixed: bool = False

    def of_estimate(self, value: float | None) -> Cell:
        """A metric's value, never rounded to 0 or to 1."""
        return number_cell(value, self.estimate, apart_from=() if self.fixed else (0, 1))

    def of_difference(self, value: float | None, *, signed: bool = True) -> Cell:
        """A difference, never rounded to 0 or to the margin."""
        landmarks = () if self.fixed else (0, self.margin, -self.margin)
        return number_cell(value, self.difference, apart_from=landmarks, signed=signed)


def roundings(rows: Sequence[Row], digits: int | None = None) -> list[Rounding]:
    """The rounding of each row.

    The rows of one metric share the decimals that suit their median uncertainty. A row that is far more
    precise than the others gets more.
    """
    if digits is not None:
        return [Rounding(digits, digits, fixed=True)] * len(rows)
    uncertainties: dict[Any, list[float]] = defaultdict(list)
    for row in rows:
        if size := _uncertainty(row):
            uncertainties[row.get("metric")].append(size)
    usual = {metric: statistics.median_low(sizes) for metric, sizes in uncertainties.items()}
    return [_rounding(row, usual.get(row.get("metric"))) for row in rows]


def _rounding(row: Row, usual: float | None) -> Rounding:
    least = max(DECIMALS, decimals_for(_uncertainty(row), 1))
    estimate = DECIMALS if "difference" in row else max(least, decimals_for(usual, 1))
    return Rounding(estimate, max(least, decimals_for(usual, 2)), row.get("margin", 0.0))


def open_side(row: Row, pair: tuple[str, str]) -> str | None:
    """Which of a pair of limits a one-sided interval leaves open."""
    if "distance_low" in row and pair[0] == "conf_low":  # the side that was asked for is about the distance
        return None
    return {"less": pair[0], "greater": pair[1]}.get(row.get("alternative", ""))


def limit_cells(row: Row, pair: tuple[str, str], cell: Callable[[Any], Cell]) -> tuple[Cell, Cell]:
    """A row's confidence limits, of which the open end of a one-sided interval is blank."""
    low, high = (
        OPEN if name in row and name == open_side(row, pair) else cell(row.get(name)) for name in pair
    )
    return low, high


def with_interval(point: Cell, low: Cell, high: Cell) -> Cell:
    """A value followed by its limits or its one bound, as in `0.683 [0.662, 0.703]` or `0.683 [≥ 0.665]`."""
    if low == high == MISSING:
        return point
    limits = (
        f"≥ {low.text}" if high is OPEN else f"≤ {high.text}" if low is OPEN else f"{low.text}, {high.text}"
    )
    return Cell(f"{point.text} [{limits}]", point.value, point.number_format)
