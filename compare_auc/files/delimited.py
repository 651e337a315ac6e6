"""CSV and its relatives. Arrow reads the values; the csv module finds the header and the lines of faults."""

import codecs
import importlib.util
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial, reduce
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from compare_auc.errors import InputError, option
from compare_auc.files.numbers import MISSING_SPELLINGS, is_beyond_floats, trimmed
from compare_auc.files.source import FORMATS, Source, copy_to_arrow, explained
from compare_auc.files.table import (
    HEADER_ROWS,
    NumberedLine,
    ReadingOptions,
    Table,
    find_header,
    header_rank,
    is_blank,
)

BLOCK = 1 << 20
MAX_BLOCK = 1 << 30
DECIMAL_COMMA = re.compile(r"-?(0,\d+|\d+,(\d\d?|\d{4,}))")  # where it cannot mark thousands
CODED = pa.dictionary(pa.int32(), pa.string())


def _load_csv_module() -> Any:
    """Load a private instance of the csv module's parser, whose `field_size_limit` is per instance."""
    spec: Any = importlib.util.find_spec("_csv")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(MAX_BLOCK)
    return module


csv = _load_csv_module()


class Delimited(Table):
    typed = False

    def __init__(self, source: Source, wanted: set[str], options: ReadingOptions) -> None:
        self.source, self.file, self.encoding = source, source.name, source.encoding(options.encoding)
        head = _read_head(source, self.encoding)
        self.separator, rows = _split_head(head, wanted)
        line, header = find_header(self.file, rows, wanted)
        self.skipped = line + len(re.findall(r"\r\n?|\n", " ".join(header)))
        body = [cells for start, cells in rows if start > line and not is_blank(cells)]
        # R's write.table starts each row with a name of its own, and gives those names no heading.
        row_names = {cells[0] for cells in body if len(cells) == len(header) + 1 and cells[-1]}
        like_r = self.separator in " \t" or all(text.startswith('"') for text in head[line - 1 :])
        self.names = ["", *header] if like_r and len(row_names) == len(body) else header
        n_named = max(position for position, name in enumerate(self.names) if name.strip()) + 1
        self.width = max(len(body[0]) if body else 0, n_named)
        self.block_size = _choose_block_size(map(len, head))
        self.is_padded = self.separator == " " or any(f'{self.separator} "' in text for text in head)
        has_commas = any(DECIMAL_COMMA.fullmatch(cell) for cells in body for cell in cells)
        self.continental = self.separator == ";" or has_commas or options.decimal == ","

    def read(self, roles: Mapping[int, str]) -> list[pa.ChunkedArray]:
        """Numbers come as floats if all are plainly written, and everything else as text."""
        text = {str(at): CODED if role == "label" else pa.string() for at, role in roles.items()}
        floats = {str(at): pa.float64() for at, role in roles.items() if role == "number"}
        has_quotes, table = any(b'"' in block for block in self._blocks()), pa.table({})
        n_lines = self._count_lines() if has_quotes else None
        if floats and not self.continental:
            with suppress(pa.ArrowInvalid):
                table = self._parse(text | floats, multiline=False)
        is_read = len(table) and n_lines in (None, len(table)) and not any(map(is_beyond_floats, table))
        try:
            table = table if is_read else self._parse(text, multiline=has_quotes)
        except pa.ArrowInvalid:
            # `_rows` raises an error that names a malformed line. Otherwise, a row exceeded `block_size`.
            self.block_size = _choose_block_size(
                sum(map(len, cells)) + len(cells) for _, cells in self._rows()
            )
            table = self._parse(text, multiline=has_quotes)
        # Arrow lets a stray quote swallow lines, and it does not look at the columns that it leaves out.
        if n_lines not in (None, len(table)) or self.width > len(self.names) or _has_gap(table):
            filled = [not is_blank(cells) for _, cells in self._rows() if len(cells) == self.width]
            table = table.filter(pa.array(filled, pa.bool_()))
        return table.columns

    def place(self, row: int) -> str:
        lines = (line for line, cells in self._rows() if not is_blank(cells))
        return f"line {next(islice(lines, row, None))}"

    def _blocks(self) -> Iterator[bytes]:
        return iter(partial(self.source.open().read, BLOCK), b"")

    def _count_lines(self) -> int:
        """How many lines lie between the header and any empty lines at the end."""
        n_lines, block = 1 - self.skipped, b""
        for block in self._blocks():
            n_lines += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
        return n_lines - block[len(block.rstrip()) :].count(b"\n")

    def _parse(self, types: Mapping[str, pa.DataType], *, multiline: bool) -> pa.Table:
        names = list(map(str, range(self.width)))
        reading = pa.csv.ReadOptions(skip_rows=self.skipped, column_names=names, block_size=self.block_size)
        parsing = pa.csv.ParseOptions(delimiter=self.separator, newlines_in_values=multiline)
        converting = pa.csv.ConvertOptions(include_columns=list(types), column_types=types)
        converting.null_values = MISSING_SPELLINGS
        with suppress(pa.ArrowInvalid):
            return pa.csv.read_csv(self._open_as_utf8(), reading, parsing, converting)
        reading.use_threads = False  # the handler is a Python object: see `copy_to_arrow`
        parsing.invalid_row_handler = lambda row: "error" if row.text.strip(" \t,;|") else "skip"
        return pa.csv.read_csv(self._open_as_utf8(), reading, parsing, converting)

    def _open_as_utf8(self) -> pa.NativeFile:
        if codecs.lookup(self.encoding).name in ("utf-8", "utf-8-sig") and not self.is_padded:
            return self.source.open()
        text = self.source.open().read().decode(self.encoding)
        if self.is_padded:  # Arrow sees a quote only at the very start of a cell, so the spaces must go
            text = re.sub(rf'(?<![^{re.escape(self.separator)}\r\n]) *("(?:[^"]|"")*+")?', r"\1", text)
        return pa.BufferReader(copy_to_arrow(text.encode()))

    def _rows(self) -> Iterator[NumberedLine]:
        """The rows below the header, each checked for its quotes and its width."""
        with explained(self.file), self.source.text(self.encoding) as text:
            for line, cells in _split(self.file, text, self.separator, self.skipped, strict=True):
                if not is_blank(cells if len(cells) != self.width else cells[len(self.names) :]):
                    expected = self.width if len(cells) == len(self.names) else len(self.names)
                    raise InputError(
                        f"{self.file}, line {line}: {self.separator.join(cells)[:60]!r} has {len(cells)} "
                        f"cell(s), but the table has {expected} columns. Mend or remove the line; a value "
                        f"that holds {self.separator!r} needs quotes."
                    )
                yield line, cells


def _choose_block_size(row_lengths: Iterable[int]) -> int:
    """Return a size in bytes for Arrow's blocks, each of which must hold at least one whole row."""
    return min(max(BLOCK, 64 * max(row_lengths, default=0)), MAX_BLOCK)


def _read_head(source: Source, encoding: str) -> list[str]:
    """The first lines, or fewer of them if they are very long."""
    start = source.head.decode(encoding, "replace")[:-1]
    if re.match(r"([ -~]\0){4}|(\0[ -~]){4}", start):
        raise InputError(
            t"{source.name} looks like UTF-16. Pass {option('encoding', 'utf-16-le')} or "
            t"{option('encoding', 'utf-16-be')}."
        )
    if re.search(r"[\0-\b]|^%PDF", start if "\ufffd" in start else start.partition("\n")[0]):
        raise InputError(
            f"{source.name} is a binary file of an unknown format. Use CSV, {', '.join(FORMATS)}."
        )
    with source.text(encoding) as text:
        head = [*islice(text, 10), *text.readlines(BLOCK // 4)][:HEADER_ROWS]
    return [head[0].removeprefix("\ufeff"), *head[1:]] if head else [""]


def _split(
    file: str, lines: Iterable[str], separator: str, skip: int, *, strict: bool
) -> Iterator[NumberedLine]:
    reader = csv.reader(islice(lines, skip, None), delimiter=separator, skipinitialspace=True, strict=strict)
    line = skip + 1
    try:
        for cells in reader:
            yield line, cells
            line = skip + 1 + reader.line_num
    except csv.Error as error:
        if strict:
            raise InputError(
                f"{file}, line {line}: a quoted cell is not closed properly ({error}). "
                'A quote inside a quoted cell is written twice: "".'
            ) from error


def _split_head(head: list[str], wanted: set[str]) -> tuple[str, list[NumberedLine]]:
    """The separator that gives the best header, and the rows that it gives. A space is the last resort."""
    stated = re.fullmatch(r'"?sep=([\t!#-~])"?[,;\s]*', head[0], re.IGNORECASE)
    separators = stated[1] if stated else ",;\t| " if " " in head[-1].strip() else ",;\t|"
    splits = {mark: list(_split("", head, mark, 1 if stated else 0, strict=False)) for mark in separators}

    def rank(mark: str) -> tuple[object, ...]:
        ranks = ((header_rank(cells, wanted), mark != " ", -line, len(cells)) for line, cells in splits[mark])
        return max(ranks, default=())

    return (best := max(separators, key=rank)), splits[best]


def _has_gap(table: pa.Table) -> bool:
    """Whether a row is empty in all the columns that were read."""
    if any(column.type == pa.float64() and not column.null_count for column in table):
        return False
    empty = (one.is_null() if one.type == pa.float64() else pc.equal(trimmed(one), "") for one in table)
    return pc.any(reduce(pc.and_, empty)).as_py()
