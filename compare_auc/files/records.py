"""JSON: a list of records, an object of columns, or JSON Lines."""

import json
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from compare_auc.errors import InputError
from compare_auc.files.source import Source
from compare_auc.files.table import ReadingOptions, Table, from_objects


class Json(Table):
    typed = False

    def __init__(self, source: Source, wanted: set[str], options: ReadingOptions) -> None:
        self.file, self.text = source.name, source.text(options.encoding).read().removeprefix("\ufeff")
        # A comma between its objects makes JSON Lines a list. No single document has two objects in a row.
        listed, self.is_lines = re.subn(r"\}(?=[ \t]*[\r\n]\s*\{)", "},", self.text)
        try:
            match json.loads(f"[{listed}]" if self.is_lines else listed, object_pairs_hook=_to_dict):
                case {"columns": list(names), "data": list(rows)}:  # pandas' "split" layout
                    self.frame = pd.DataFrame(np.array(rows, object), columns=names, dtype=object)
                case {"data": [dict(), *_] as rows} | rows:
                    self.frame = pd.DataFrame(rows, dtype=object)
        except (ValueError, TypeError, AttributeError, RecursionError) as error:
            raise InputError(f"{self.file} cannot be read as a JSON table: {error}.") from error
        self.names = list(map(str, self.frame.columns))

    def read(self, roles: Mapping[int, str]) -> list[pa.ChunkedArray]:
        columns = (self.frame.iloc[:, at].to_numpy(na_value=None).tolist() for at in roles)
        return list(map(from_objects, columns, roles.values(), strict=True))

    def place(self, row: int) -> str:
        lines = [number for number, line in enumerate(self.text.split("\n"), 1) if line.strip()]
        return (
            f"line {lines[row]}" if self.is_lines and len(lines) == len(self.frame) else f"record {row + 1}"
        )


def _to_dict(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build a JSON object, checking for repeated names. The json module would keep only the last."""
    record = dict(pairs)
    if len(record) < len(pairs) and (names := [name for name, value in pairs if record[name] != value]):
        raise ValueError(f"an object has two different values called {names[0]!r}")
    return record
