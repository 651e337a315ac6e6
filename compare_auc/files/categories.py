"""Turns cells of text into labels, keys and ids. Each distinct value is cleaned only once."""

import unicodedata
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from compare_auc.errors import InputError, Message, listing, option
from compare_auc.files.dates import DATE, unify_dates
from compare_auc.files.numbers import MISSING, all_match, first, matches, to_array, trimmed, without
from compare_auc.files.table import Cells, ReadingOptions, fold

SPREADSHEET_ERROR = r"#(DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!|SPILL!|CALC!|###+)"
ROUNDED_ID = r"\d([.,]\d+)?E\+[1-9]\d"
WHOLE = r"(0|-?[1-9]\d*)([.,](00?|0000+))?"  # 1.000 is left out, since it may be a thousand
TRUTH = {"true": "1", "false": "0"}
PLACEHOLDERS = [*MISSING, "nat", "-", "--", "?"]


class Distinct:
    """A column as its distinct values and, for each row, the position of its value among them."""

    def __init__(self, cells: Cells) -> None:
        coded = cells.values.dictionary_encode().combine_chunks()
        self.cells, self.codes = cells, coded.indices.to_numpy()
        names = pc.replace_substring_regex(trimmed(coded.dictionary), r"[\s\p{Zs}]+", " ")
        if not pc.all(pc.string_is_ascii(names)).as_py():  # an accent may be stored apart from its letter
            names = pa.array([unicodedata.normalize("NFC", name) for name in names.to_pylist()], names.type)
        self.counts = np.bincount(self.codes, minlength=len(names))
        self.names = without(pc.if_else(self.counts > 0, names, None), ["", "#n/a"])
        if (at := first(matches(self.names, SPREADSHEET_ERROR))) >= 0:
            raise self.error(at, "is a spreadsheet error. Mend it, or leave the cell empty.")

    def error(self, at: int, cause: Message) -> InputError:
        return self.cells.error(int(np.argmax(self.codes == at)), cause)

    def categorical(self, names: pa.Array, case: str | None) -> pd.Categorical:
        """Spellings of one name become one category, under the most common of them."""
        folded = pc.utf8_rtrim(pc.utf8_lower(pc.utf8_normalize(names, "NFKD")), ".")
        if case is None and len(folded.unique()) < len(names.unique()):
            at = first(pc.not_equal(names, names.take(pc.index_in(folded, folded))))
            keys = listing(names.filter(pc.equal(folded, folded[at])).unique().to_pylist())
            cure = (
                t"Pass {option('key_case', 'keep')} if they are different keys, or"
                t" {option('key_case', 'ignore')} if they are one."
            )
            raise self.error(
                at, t"is one of the keys {keys}, which differ only in case or a last dot. {cure}"
            )
        identity = folded if case == "ignore" else names
        spelling = pc.index_in(names, names).to_numpy()
        uses = pa.table({"count": np.bincount(spelling, self.counts)[spelling], "name": names})
        commonest = pc.sort_indices(uses, [("count", "descending"), ("name", "ascending")])
        chosen = names.take(commonest).take(pc.index_in(identity, identity.take(commonest)))
        categories = chosen.drop_null().unique().sort()
        codes = pc.index_in(chosen, categories).fill_null(-1).to_numpy()
        return pd.Categorical.from_codes(codes.take(self.codes), categories.to_pandas())


def to_labels(cells: Cells, options: ReadingOptions) -> Any:
    """Read labels as booleans, as numbers, or as a categorical of text in which case is ignored."""
    distinct = Distinct(cells)
    present = without(distinct.names, MISSING)
    is_complete = not distinct.counts[present.is_null().to_numpy(zero_copy_only=False)].any()
    if is_complete and all_match(present, "true|false"):
        return matches(present, "true").fill_null(False).to_numpy(zero_copy_only=False).take(distinct.codes)
    if first(matches(present, r"0\d+")) < 0:
        for pattern, plain in [*TRUTH.items(), (r"\+?(-?\d+)[.,]0+", r"\1"), (r"(-?\d+),(\d+)", r"\1.\2")]:
            present = pc.replace_substring_regex(present, f"(?i)^{pattern}$", plain)
        # Whole numbers become integers, so that a class is called 1 and not 1.0.
        for through, kind in [("float64", "int8"), ("int64", "int64"), ("float64", "float64")]:
            with suppress(pa.ArrowInvalid):
                return to_array(pa.chunked_array([present.cast(through).cast(kind).take(distinct.codes)]))
    # "None" is a common name for a class, as in none, mild and severe.
    names = without(distinct.names, [word for word in MISSING if word != "none"])
    return distinct.categorical(names, (options.multi_class and options.key_case) or "ignore")


def to_keys(cells: Cells, options: ReadingOptions) -> Any:
    """Read keys as integers or as a categorical of text.

    Among numbers or dates, "NA" can only mean a missing value.
    """
    distinct = Distinct(cells)
    names, present = distinct.names, without(distinct.names, PLACEHOLDERS)
    if (at := first(matches(names, ROUNDED_ID))) >= 0:
        raise distinct.error(at, "is a long number that a spreadsheet has rounded. Export it as text.")
    if present.null_count > names.null_count and options.na_keys != "name":
        if options.na_keys is None and not all_match(present, rf"[-\d.,]+|true|false|{DATE}"):
            doubtful = pc.and_(names.is_valid(), present.is_null())
            shown = listing(names.filter(doubtful).to_pylist())
            cure = (
                t"Say what {shown} means with {option('na_keys', 'name')} or {option('na_keys', 'missing')}."
            )
            raise distinct.error(first(doubtful), t"may be a name or a missing value. {cure}")
        names = present
    if all_match(names, WHOLE):
        with suppress(pa.ArrowInvalid):
            integers = pc.replace_substring_regex(names, "[.,]0+$", "").cast(pa.int64())
            return to_array(pa.chunked_array([integers.take(distinct.codes)]))
    case = options.key_case or ("ignore" if all_match(names, "true|false") else None)
    return distinct.categorical(unify_dates(names, options.date_order, distinct.error), case)


def to_ids(cells: Cells) -> Any:
    """Read ids as integers if that changes no spelling, and otherwise as text.

    Ids are matched exactly, so "001" differs from "1", and "aB" from "Ab".
    """
    text = without(trimmed(cells.values), [""])
    with suppress(pa.ArrowInvalid):
        integers = text.cast(pa.int64())
        if integers.cast(text.type).equals(text):
            return to_array(integers)
    if all_match(text, r"(0|-?[1-9]\d*)(\.0)?"):
        text = pc.replace_substring(text, ".0", "")
    return pd.array(text, dtype=pd.StringDtype("pyarrow"))


def without_labels(cells: Cells, labels: Any) -> tuple[Cells, Any]:
    """The column with these labels made missing, whatever their case and type, and the rows that had them."""
    meanings, text = set(map(meaning, np.atleast_1d(labels))), trimmed(cells.values)
    spellings = [value for value in text.unique().drop_null().to_pylist() if meaning(value) in meanings]
    found = pc.is_in(text, pa.array(spellings, text.type))
    values = pc.if_else(found, None, cells.values) if cells.table.typed else pc.if_else(found, "", text)
    return Cells(cells.name, values, cells.table), found.to_numpy()


def meaning(label: object) -> object:
    """What a label stands for, so that "Yes" equals "yes", and "1" equals 1.0 and True."""
    text = fold(label)
    with suppress(ValueError):
        return float(TRUTH.get(text, text).replace(",", "."))
    return text
