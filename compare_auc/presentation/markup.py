"""A displayed table as plain text, Markdown or HTML."""

import html
import re
import textwrap
from collections.abc import Sequence

lazy from tabulate import tabulate

from compare_auc.presentation.cells import Cell
from compare_auc.presentation.displayed import DisplayedTable

_ONE_LINE = 12  # characters of text that never wrap, so that a date does not break at a hyphen
_MARKDOWN = re.compile(
    r"""[\\`*|$~&]
    | <(?![\d ])                     # a tag, but not "<0.001"
    | <(?=\S*@)                      # an address
    | (?<![^\W_])_ | _(?![^\W_])     # an underscore within a word is harmless
    | (?<=\])[(:]                    # a link
    | ^[#>+=-]                       # a heading, quotation or list
    """,
    re.VERBOSE,
)


def _aligned(
    table: DisplayedTable, rows: Sequence[Sequence[str]], style: str, header: Sequence[str] = ()
) -> str:
    align = ["right" if numeric else "left" for numeric in table.numeric] if rows and table.header else None
    return tabulate(rows, header, style, disable_numparse=bool(align), colalign=align)


def _in_bold(cell: Cell, text: str, form: str) -> str:
    return form.format(text) if cell.bold else text


def to_text(table: DisplayedTable) -> str:
    """Columns that line up in a terminal, wide characters included."""
    # The header goes in as a row, because tabulate widens a column by two for its own kind of header.
    rows = [table.header, *([_in_bold(cell, cell.text, "**{}**") for cell in row] for row in table.rows)]
    rule, _, rest = _aligned(table, rows, "simple").partition("\n")
    lines = [line.rstrip() for line in rest.split("\n")[:-1]]
    lines.insert(1, rule)
    width = min(max(80, *map(len, lines)), 100)
    notes = [textwrap.fill(line, width, break_on_hyphens=False) for line in table.footnote]
    return "\n\n".join(filter(None, [table.caption, "\n".join(lines), "\n".join(notes)]))


def escape_markdown(text: str) -> str:
    """One line of text that Markdown shows as it is."""
    escaped = _MARKDOWN.sub(
        lambda match: {"<": "&lt;", "&": "&amp;"}.get(match[0], "\\" + match[0]), text.strip()
    )
    return re.sub(r"^(\d+)([.)])(?= |$)", r"\1\\\2", escaped)


def to_markdown(table: DisplayedTable) -> str:
    """A pipe table, with each line of the footnote as a paragraph."""
    rows = [
        [_in_bold(c, escape_markdown(c.text) if c.value is None else c.text, "**{}**") for c in row]
        for row in table.rows
    ]
    grid = _aligned(table, rows, "pipe", list(map(escape_markdown, table.header)))
    return "\n\n".join(
        filter(None, [escape_markdown(table.caption), grid, *map(escape_markdown, table.footnote)])
    )


def to_html(table: DisplayedTable) -> str:
    """A `<table class="compare-auc">`, with the footnote in its `<tfoot>`."""

    def line(row: Sequence[Cell], tag: str, scope: str = "") -> str:
        styles = [
            "right;white-space:nowrap"
            if numeric
            else "left" + ";white-space:nowrap" * (len(cell.text) <= _ONE_LINE)
            for cell, numeric in zip(row, table.numeric, strict=True)
        ]
        cells = (
            f'<{tag}{scope} style="text-align:{style}">'
            + _in_bold(cell, html.escape(cell.text), "<b>{}</b>")
            + f"</{tag}>"
            for cell, style in zip(row, styles, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>"

    lines = ['<table class="compare-auc">']
    if table.caption:
        lines.append(f"<caption>{html.escape(table.caption)}</caption>")
    lines += ["<thead>", line(list(map(Cell, table.header)), "th", ' scope="col"'), "</thead>", "<tbody>"]
    lines += [line(row, "td") for row in table.rows]
    lines.append("</tbody>")
    if table.footnote:
        start = f'<tr><td colspan="{len(table.header)}" style="text-align:left">'
        lines += [
            "<tfoot>",
            *(f"{start}{html.escape(note)}</td></tr>" for note in table.footnote),
            "</tfoot>",
        ]
    return "\n".join([*lines, "</table>"])
