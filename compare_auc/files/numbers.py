"""Turns cells into numbers, to the last bit, however a spreadsheet has written them."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from compare_auc.errors import option
from compare_auc.files.table import Cells

MISSING_SPELLINGS = ["", ".", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None", "\\N"]
MISSING = sorted({spelling.lower() for spelling in MISSING_SPELLINGS})
EXACT_INTEGERS = 2**53  # a float holds every integer below this
SPACES = " \u00a0\u202f'\u2019"  # like the other decimal mark, these can set thousands apart
UNCLEAR = r"[^.]*|[-+]?[1-9]\d?\d?\.\d{3}"  # no point, or one that may mark thousands
OTHER_MARK = {".": ",", ",": "."}
NUMBER = {
    mark: rf"[-+]?(((\d+|[1-9]\d{{0,2}}([{other}{SPACES}]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)"
    rf"(e[-+]?\d+|[{SPACES}]?%)?|inf|infinity)"
    for mark, other in OTHER_MARK.items()
}


def to_array(values: pa.ChunkedArray) -> Any:
    """A column for a frame, with its values unchanged. Integers and booleans with gaps keep their type."""
    if values.null_count and (pa.types.is_integer(values.type) or pa.types.is_boolean(values.type)):
        array = pd.array(values.fill_null(pa.scalar(0).cast(values.type)).to_numpy())
        array[values.is_null().to_numpy()] = pd.NA
        return array
    array = values.to_pandas().array
    return array.copy() if values.num_chunks == 1 else array  # a view of one chunk could not be written to


def is_text(values: pa.ChunkedArray) -> bool:
    return values.type in (pa.string(), pa.large_string(), pa.string_view())


def is_beyond_floats(values: pa.ChunkedArray) -> bool:
    """Whether some of these floats may have been integers with more digits than a float holds."""
    chunks = values.chunks if values.type == pa.float64() else []
    return any((abs(chunk.to_numpy(zero_copy_only=False)) >= EXACT_INTEGERS).any() for chunk in chunks)


def trimmed(values: Any) -> Any:
    return pc.utf8_trim_whitespace(values.cast(pa.large_string()))


def matches(text: Any, pattern: str) -> Any:
    return pc.match_substring_regex(text, f"^(?:{pattern})$", ignore_case=True)


def first(mask: Any) -> int:
    """The position of the first true value, or -1."""
    return pc.index(mask, True).as_py()


def all_match(text: Any, pattern: str) -> bool:
    """Whether every value that is present matches. The first few usually settle it."""
    return all(pc.all(matches(part, pattern), min_count=0).as_py() for part in (text[:100], text))


def without(text: Any, spellings: list[str]) -> Any:
    """The text with null in place of these lower-case spellings."""
    return pc.if_else(pc.is_in(pc.ascii_lower(text), pa.array(spellings, text.type)), None, text)


def spells_numbers(cells: Cells, role: str) -> bool:
    """Whether a column is text to be read as numbers. Without a role, whole numbers and codes are keys."""
    if not is_text(cells.values) or cells.table.typed or role != "any":
        return is_text(cells.values) and role == "number"
    text = without(trimmed(cells.values), MISSING)
    is_numeric = not all_match(text, r"-?\d+") and all_match(text, "|".join(NUMBER.values()))
    return is_numeric and first(matches(text, r"0\d+")) < 0


def to_numbers(columns: Sequence[Cells], decimal: str | None) -> dict[str, Any]:
    """A file's columns of text as numbers, all read with one decimal mark."""
    texts = [without(trimmed(cells.values), MISSING) for cells in columns]
    is_doubtful = all(one.table.continental for one in columns) and all(all_match(x, UNCLEAR) for x in texts)
    if decimal == "." or (decimal is None and not is_doubtful):
        with suppress(pa.ArrowInvalid):
            return {cells.name: _cast(cells, text) for cells, text in zip(columns, texts, strict=True)}
    texts = [pc.replace_substring(text, "\u2212", "-") for text in texts]
    mark, numbers = _decimal_mark(columns, texts, decimal), {}
    for cells, text in zip(columns, texts, strict=True):
        plain = pc.replace_substring_regex(text, rf"^\+|[{OTHER_MARK[mark]}{SPACES}]", "")
        numbers[cells.name] = _cast(cells, _from_percent(cells, pc.replace_substring(plain, ",", ".")))
    return numbers


def _decimal_mark(columns: Sequence[Cells], texts: Sequence[pa.ChunkedArray], decimal: str | None) -> str:
    """The decimal mark under which every cell of every column is a number."""
    faults = {mark: [pc.invert(matches(text, NUMBER[mark])) for text in texts] for mark in decimal or ".,"}
    counts = {mark: [pc.sum(fault, min_count=0).as_py() for fault in faults[mark]] for mark in faults}
    mark = min(counts, key=lambda mark: sum(counts[mark]))
    for cells, text, fault, count in zip(columns, texts, faults[mark], counts[mark], strict=True):
        if count:
            has_other = OTHER_MARK[mark] in text[first(fault)].as_py()
            rule = f" with {mark!r} as the file's decimal mark" if has_other else ""
            cause = f"is not a number{rule} ({count:,} such cell(s)). Mend it, or leave it empty."
            raise cells.error(first(fault), cause)
        if decimal is None and not any(counts["."] + counts[","]):
            row = first(pc.match_substring_regex(text, "[.,]" if cells.table.continental else ","))
            if row >= 0:
                raise cells.error(
                    row, t"may have a thousands mark. Name the decimal mark with {option('decimal')}."
                )
    return mark


def _from_percent(cells: Cells, text: pa.ChunkedArray) -> pa.ChunkedArray:
    """Write an exponent in place of the percent sign, since dividing by 100 would round a second time."""
    percent = pc.ends_with(text, "%")
    if first(percent) < 0:
        return text
    bare = first(pc.invert(pc.or_(percent, matches(text, r"-?(0+\.?0*|inf|infinity)"))))
    if bare >= 0:
        other = cells.table.place(first(percent))
        raise cells.error(bare, f"has no percent sign, unlike {other}. Write the whole column one way.")
    return pc.replace_substring(text, "%", "e-2")


def _cast(cells: Cells, text: pa.ChunkedArray) -> Any:
    """Convert text to floats, or to integers if floats would make different scores equal."""
    floats = text.cast(pa.float64())
    if is_beyond_floats(floats):
        for kind in (pa.int64(), pa.uint64()):
            with suppress(pa.ArrowInvalid):
                return to_array(text.cast(kind))
        long = pc.and_(matches(text, r"-?[1-9]\d*"), pc.greater_equal(pc.abs(floats), float(EXACT_INTEGERS)))
        if len(text.filter(long).unique()) > len(floats.filter(long).unique()):
            raise cells.error(
                first(long),
                "has more digits than a float holds, and the column does not fit 64-bit integers, so "
                "different scores would tie. Replace the scores by their ranks.",
            )
    return to_array(floats)
