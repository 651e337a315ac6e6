"""A table as its reader sees it, which each output format then writes in its own way."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from compare_auc.presentation.cells import Cell


@dataclass(frozen=True)
class DisplayedTable:
    """Rounded cells under their headings. All text is single-line and unescaped: each format escapes it."""

    header: tuple[str, ...]
    numeric: tuple[bool, ...]
    rows: tuple[tuple[Cell, ...], ...]
    footnote: tuple[str, ...] = ()
    caption: str = ""
    label: str = ""  # by which LaTeX refers to the table

    def reworded(self, reword: Callable[[str], str]) -> DisplayedTable:
        """The table with other words in its headings, its text cells and its footnote."""
        rows = (
            tuple(cell if cell.value is not None else replace(cell, text=reword(cell.text)) for cell in row)
            for row in self.rows
        )
        header, footnote = (tuple(map(reword, texts)) for texts in (self.header, self.footnote))
        return replace(self, header=header, rows=tuple(rows), footnote=footnote)

    def divided(self, widths: Sequence[float], room: float) -> list[DisplayedTable]:
        """The columns in parts that fit the room. Each repeats the leading text, which names the rows."""
        if sum(widths) <= room:
            return [self]
        repeated = max(1, (*self.numeric, True).index(True))
        while repeated > 1 and sum(widths[:repeated]) > room * 2 / 3:
            repeated -= 1
        parts: list[list[int]] = []
        for column in range(repeated, len(widths)):
            if not parts or sum(widths[i] for i in (*parts[-1], column)) > room:
                parts.append(list(range(repeated)))
            parts[-1].append(column)
        return [
            replace(
                self,
                header=tuple(self.header[i] for i in kept),
                numeric=tuple(self.numeric[i] for i in kept),
                rows=tuple(tuple(row[i] for i in kept) for row in self.rows),
            )
            for kept in parts
        ] or [self]
