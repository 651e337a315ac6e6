"""A displayed table as LaTeX that fits the text width and needs only the booktabs package."""

import math
import re
import textwrap
from collections.abc import Iterator
from dataclasses import replace

from compare_auc.errors import OptionError, option
from compare_auc.presentation.cells import Cell
from compare_auc.presentation.displayed import DisplayedTable

_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {character: "{" + character + "}" for character in "[]*"}  # a line break would take them as arguments
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "`": r"\textasciigrave{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "≥": r"$\geq$",
        "≤": r"$\leq$",
        "²": r"\textsuperscript{2}",
        "†": r"$\dagger$",
    }
)
# Widths are in digits of Computer Modern. The article class's text holds this many, at 10, 11 or 12 points.
_ROOM = {"footnotesize": 78, "scriptsize": 84}
_PADDING = 1.5  # twice \tabcolsep
_WIDTHS = (
    dict.fromkeys("0123456789", 1.0)
    | dict.fromkeys(".,:;'[]il", 0.56)
    | dict.fromkeys(" ()jft", 0.75)
    | {"†": 0.0}
    | dict.fromkeys("mw%+-<>±≥≤", 1.6)
    | dict.fromkeys("MW", 2.0)
)
_LONGEST_TEXT = 20  # characters in one line of a cell, in a table that would otherwise be too wide
_MOST_LINES = 42  # of one float, which cannot break across pages

type Lines = list[str]


def _escaped(text: str) -> str:
    return re.sub(r"([-',])(?=\1)", r"\1{}", text.translate(_ESCAPES))  # doubled, these form ligatures


def _width(lines: Lines) -> float:
    return max(sum(_WIDTHS.get(one, 1.5 if one.isupper() else 1.05) for one in line) for line in lines)


def _lines(cell: Cell, stacked: bool) -> Lines:
    """A cell's text. If `stacked`, an interval or SD goes under its estimate, and long text is wrapped."""
    if not stacked:
        return [cell.text]
    if " ± " in cell.text:
        return re.split(" (?=±)", cell.text)
    return (
        (textwrap.wrap(cell.text, _LONGEST_TEXT) or [""])
        if cell.value is None
        else re.split(r" (?=\[)", cell.text)
    )


def _heading(table: DisplayedTable, column: int, stacked: bool) -> Lines:
    """A heading, wrapped to the width of the cells below it."""
    heading = table.header[column]
    lines = [*heading.split(), *(line for row in table.rows for line in _lines(row[column], stacked))]
    width = min(max(map(len, ["-", *lines])), _LONGEST_TEXT if stacked else math.inf)
    parts = [heading] if len(heading) <= width else re.split(r" (?=\[)", heading)
    return [line for part in parts for line in textwrap.wrap(part, int(width), break_on_hyphens=False)] or [
        ""
    ]


def _column_widths(table: DisplayedTable, stacked: bool) -> list[float]:
    def width(cell: Cell) -> float:
        return _width(_lines(cell, stacked)) * (1.15 if cell.bold else 1)

    return [
        _PADDING + max([_width(_heading(table, i, stacked)), *(width(row[i]) for row in table.rows)])
        for i in range(len(table.header))
    ]


def _typeset(cell: Cell, lines: Lines, side: str, anchor: str) -> str:
    if cell.value is None:
        lines = [rf"\textbf{{{_escaped(line)}}}" if cell.bold else _escaped(line) for line in lines]
    else:
        marked = (re.sub(r"[-+<]", r"$\g<0>$", line).replace("inf", r"$\infty$") for line in lines)
        lines = [line.replace("≥", r"$\geq$").replace("≤", r"$\leq$").replace("$$", "") for line in marked]
    if side == "r":  # a dagger hangs in the margin, so that the digits line up
        lines = [line.replace(_ESCAPES[ord("†")], r"\rlap{$^\dagger$}") for line in lines]
    if len(lines) == 1:
        return lines[0]
    return rf"\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}" + r"\\{}".join(lines) + r"\end{tabular}"


def _tabular(table: DisplayedTable, stacked: bool, wrap_headings: bool) -> Iterator[str]:
    sides = ["r" if numeric else "l" for numeric in table.numeric]
    headings = (
        _typeset(Cell(text), _heading(table, i, stacked) if wrap_headings else [text], sides[i], "b")
        for i, text in enumerate(table.header)
    )
    yield r"\centerline{\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
    yield from (
        rf"\begin{{tabular}}{{{''.join(sides)}}}",
        r"\toprule",
        " & ".join(headings) + r" \\",
        r"\midrule",
    )
    for row in table.rows:
        cells = (
            _typeset(cell, _lines(cell, stacked), side, "t") for cell, side in zip(row, sides, strict=True)
        )
        yield " & ".join(cells) + r" \\"
    yield from (r"\bottomrule", r"\end{tabular}}}")


def to_latex(table: DisplayedTable) -> str:
    """One `table` float, or several if the table is too long or too wide for one.

    To fit, the headings wrap first; then the type shrinks a size; then intervals go under their estimates;
    and last the columns are divided. With graphicx loaded, a narrower page also scales the table.
    """
    if table.label and not re.fullmatch(r"[A-Za-z0-9:._/-]+", table.label):
        raise OptionError(
            t"{option('label')} may hold only letters, digits and the marks :._/-; got {table.label!r}."
        )
    stacked = sum(_column_widths(table, stacked=False)) > _ROOM["scriptsize"]
    widths = _column_widths(table, stacked)
    size = next((name for name, room in _ROOM.items() if sum(widths) <= room), "scriptsize")
    unwrapped = (
        max(width, _PADDING + _width([text])) for width, text in zip(widths, table.header, strict=True)
    )
    wrap_headings = stacked or sum(unwrapped) > _ROOM[size]
    height = max([1, *(len(_lines(cell, stacked)) for row in table.rows for cell in row)])
    step = max(_MOST_LINES // height, 1)
    parts = [
        replace(part, rows=part.rows[start : start + step])
        for part in table.divided(widths, _ROOM[size])
        for start in range(0, max(len(table.rows), 1), step)
    ]
    lines = []
    for number, part in enumerate(parts, 1):
        lines.append(r"\begin{table}[htbp]")
        if number > 1:
            lines.append(r"\centerline{\itshape Continued}\smallskip")
        elif table.caption or table.label:
            label = rf"\label{{{table.label}}}" if table.label else ""
            lines += [rf"\caption{{{_escaped(table.caption)}}}{label}", r"\smallskip"]
        lines.append(rf"\{size}\setlength{{\tabcolsep}}{{3pt}}\providecommand{{\resizebox}}[3]{{#3}}")
        lines += _tabular(part, stacked, wrap_headings)
        notes = table.footnote if number == len(parts) else ()
        lines += [*(rf"\par\smallskip\raggedright {_escaped(note)}" for note in notes), r"\end{table}"]
    return "\n".join(lines)
