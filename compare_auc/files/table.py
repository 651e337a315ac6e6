"""What every format is opened as, and the search for the header and its columns."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from compare_auc.errors import InputError, Message, OptionError, check_choice, listing, option, suggestion

HEADER_ROWS = 200  # how far down the header is looked for
type NumberedLine = tuple[int, Sequence[str]]  # a line number and the cells that start on that line


@dataclass(frozen=True)
class ReadingOptions:
    """How a file is to be read, where it cannot say so itself. `read` describes each option."""

    encoding: str | None = None
    sheet: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    key_case: str | None = None
    na_keys: str | None = None
    omit_labels: Any = None
    multi_class: bool = False
    missing: str = "keep"

    def __post_init__(self) -> None:
        check_choice("decimal", self.decimal, [None, ".", ","])
        check_choice("date_order", self.date_order, [None, "dmy", "mdy"])
        check_choice("key_case", self.key_case, [None, "keep", "ignore"])
        check_choice("na_keys", self.na_keys, [None, "name", "missing"])
        check_choice("missing", self.missing, ["keep", "raise"])
        try:
            "".encode("utf-8" if self.encoding is None else self.encoding)
        except LookupError, TypeError, ValueError:
            raise OptionError(
                t"{option('encoding')} must be a name such as gbk; got {self.encoding!r}."
            ) from None


class Table:
    """A file whose header has been found. Each format has a subclass."""

    file: str
    names: Sequence[str]
    read: Callable[[Mapping[int, str]], list[pa.ChunkedArray]]  # takes the wanted positions and their roles
    typed = True  # the format stores types, so its values need no cleaning
    continental = False  # there are signs that a point may mark thousands

    def place(self, row: int) -> str:
        return f"row {row + 1}"

    @property
    def column_names(self) -> list[str]:
        return list(dict.fromkeys(name.strip() for name in self.names if name.strip()))


@dataclass(frozen=True)
class Cells:
    """One column as it is in the file."""

    name: str
    values: pa.ChunkedArray
    table: Table

    def error(self, row: int, cause: Message) -> InputError:
        place, value = self.table.place(row), str(self.values[int(row)].as_py())[:60]
        if fold(value) == fold(self.name):
            cause = "is the header again, as when files are pasted together. Remove that row."
        return InputError(t"{self.table.file}, {place}, column {self.name!r}: {value!r} {cause}")


def from_objects(values: Sequence[Any], role: str) -> pa.ChunkedArray:
    """A workbook's or JSON's values as floats, or else as text to be cleaned as a CSV file's is."""
    values = [None if value == "" else value for value in values]
    if role in ("number", "any") and set(map(type, values)) - {int, type(None)} == {float}:
        return pa.chunked_array([values], pa.float64())
    texts = ["" if value is None else str(value) for value in values]
    if role == "number":  # a fourth decimal keeps a stored 1.234 from being read as 1234
        for row, value in enumerate(values):
            texts[row] += "0" if isinstance(value, float) and texts[row][-4:-3] == "." else ""
    return pa.chunked_array([texts], pa.large_string())


def fold(name: object) -> str:
    """A name without the differences of case and spacing that people do not see as differences."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).replace("\ufeff", "").casefold().split())


def is_blank(cells: Iterable[str]) -> bool:
    return not "".join(cells).strip()


def header_rank(cells: Sequence[str], wanted: set[str]) -> tuple[int, bool]:
    """How many of the wanted names, already folded, a row holds, and whether it has two filled cells."""
    return len(wanted.intersection(map(fold, cells))), sum(bool(cell.strip()) for cell in cells) > 1


def find_header(file: str, rows: Sequence[NumberedLine], wanted: set[str]) -> NumberedLine:
    """The first row with the most wanted names. What is above it must be a title, and not data."""
    filled = [row for row in rows if not is_blank(row[1])]
    if not filled:
        raise InputError(f"{file} is empty.")
    header = max(filled, key=lambda row: header_rank(row[1], wanted))
    used = [position for position, name in enumerate(header[1]) if fold(name) in wanted]
    for line, cells in filled[: filled.index(header)]:
        values = [cells[position].strip() for position in used] if len(cells) == len(header[1]) else []
        if all(values) and any(re.fullmatch(r"[-+\d.,eE%]*\d%?", value) for value in values):
            raise InputError(
                f"{file}, line {line}: {listing(values)} look like data, but the header is below them, "
                f"on line {header[0]}. Move the header to the top."
            )
    return header


def locate(file: str, names: Sequence[str], wanted: Iterable[str]) -> dict[str, list[int]]:
    """The positions of each wanted name. An exact match wins over one that differs in case or spaces."""
    exact, near = defaultdict(list), defaultdict(list)
    for position, name in enumerate(names):
        exact[name.strip()].append(position)
        near[fold(name)].append(position)
    found = {name: exact[name.strip()] or near[fold(name)] for name in wanted}
    if absent := next((name for name in found if not found[name]), None):
        known = [other.strip()[:60] for other in names if other.strip()]
        hint = f"{suggestion(absent, known)} Its columns are {listing(known, 20)}."
        raise InputError(f"{file} has no column {absent!r}.{hint}")
    return found


def only_column(file: str, name: str, copies: Sequence[pa.ChunkedArray]) -> pa.ChunkedArray:
    """A column may be in a file several times, as after a join, if its copies are equal."""
    if not all(copy.to_pandas().equals(copies[0].to_pandas()) for copy in copies[1:]):
        raise InputError(f"{file} has {len(copies)} columns called {name!r} that differ. Rename all but one.")
    return copies[0]
