"""Excel and OpenDocument workbooks."""

import zipfile
from collections.abc import Mapping
from itertools import islice
from typing import Any

import pyarrow as pa

from compare_auc.errors import InputError, import_extra, listing, option, suggestion
from compare_auc.files.source import Source
from compare_auc.files.table import (
    HEADER_ROWS,
    ReadingOptions,
    Table,
    find_header,
    fold,
    from_objects,
    header_rank,
)
from compare_auc.thread_warnings import capture_warnings


class Workbook(Table):
    typed = False

    def __init__(self, source: Source, wanted: set[str], options: ReadingOptions) -> None:
        calamine = import_extra("python_calamine", "office")
        try:
            book = calamine.CalamineWorkbook.from_filelike(source.seekable())
            sheet = _choose_sheet(source, book, wanted, options.sheet)
            rows = [row for row in enumerate(_cells(book, sheet), 1) if _is_filled(row[1])]
        except calamine.CalamineError as error:
            raise InputError(f"{source.name} cannot be read as a workbook ({error}).") from error
        self.file = f"{source.name}, sheet {sheet!r}"
        head = [(line, [str(_value(cell)) for cell in cells]) for line, cells in rows[:HEADER_ROWS]]
        header_line, self.names = find_header(self.file, head, wanted)
        self.rows = [row for row in rows if row[0] > header_line]

    def read(self, roles: Mapping[int, str]) -> list[pa.ChunkedArray]:
        return [from_objects([_value(cells[at]) for _, cells in self.rows], roles[at]) for at in roles]

    def place(self, row: int) -> str:
        return f"row {self.rows[row][0]}"


def _cells(book: Any, sheet: str) -> list[list[Any]]:
    content = book.get_sheet_by_name(sheet, load_merged_cells=False)
    return content.to_python(skip_empty_area=False, preserve_errors=True)


def _is_filled(cells: list[Any]) -> bool:
    return cells.count("") < len(cells) and any(str(cell).strip() for cell in cells)


def _value(cell: Any) -> Any:
    """Convert a cell to a plain value.

    A workbook stores a whole number as a float, and an error such as #DIV/0! as an object.
    """
    is_whole = isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53
    return int(cell) if is_whole else getattr(cell, "value", cell)


def _choose_sheet(source: Source, book: Any, wanted: set[str], named: str | None) -> str:
    """Choose the one sheet that has the wanted columns.

    If none has them all, choose the closest, so that the error can say which it lacks.
    """
    sheets = [name for name in book.sheet_names if named is None or fold(name) == fold(named)]
    if not sheets:
        hint = f"{suggestion(named, book.sheet_names)} Its sheets are {listing(book.sheet_names)}."
        raise InputError(f"{source.name} has no sheet {named!r}.{hint}")
    if len(sheets) == 1:
        return sheets[0]
    found = {
        name: max((header_rank(list(map(str, row)), wanted)[0] for row in rows if any(row)), default=-1)
        for name, rows in _first_rows(source, book).items()
    }
    if len(complete := [name for name, count in found.items() if count == len(wanted)]) > 1:
        raise InputError(
            t"{source.name} has the table on {listing(complete)}. Choose one with {option('sheet')}."
        )
    return max(found, key=found.__getitem__)


def _first_rows(source: Source, book: Any) -> dict[str, list[Any]]:
    """Read the first rows of every sheet.

    calamine loads a sheet out to its farthest stray cell. openpyxl can stop early, but reads only .xlsx.
    """
    if source.head[:2] != b"PK" or "xl/workbook.xml" not in zipfile.ZipFile(source.seekable()).namelist():
        return {name: _cells(book, name)[:HEADER_ROWS] for name in book.sheet_names}
    openpyxl = import_extra("openpyxl", "office")
    try:
        with capture_warnings():  # they are about styles and the like
            sheets = openpyxl.load_workbook(source.seekable(), read_only=True, data_only=True).worksheets
            for sheet in sheets:
                sheet.reset_dimensions()  # some programs record a wrong size
            return {sheet.title: list(islice(sheet.values, HEADER_ROWS)) for sheet in sheets}
    except Exception as error:  # openpyxl has no error class of its own for a file that it cannot parse
        raise InputError(
            t"{source.name} cannot be searched ({error}). Name a sheet with {option('sheet')}."
        ) from error
