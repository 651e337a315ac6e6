"""Parse regular COCO files against their schema, which is several times as fast as building dictionaries.

Each function returns None for a file that departs from the schema. That file is then read record by
record, which finds what is wrong with it.
"""

import math
from contextlib import suppress
from operator import attrgetter, index
from typing import Any

import msgspec
import numpy as np

from compare_auc.arrays import Array
from compare_auc.inputs.boxes.box_records import Records, numbered


class _Box(msgspec.Struct, array_like=True, forbid_unknown_fields=True, gc=False):
    x: float
    y: float
    width: float
    height: float


class _Record(msgspec.Struct, gc=False):
    image_id: int | str
    category_id: int | str
    bbox: _Box


class _Detection(_Record, gc=False):
    score: float


class _PlainDetection(_Detection, forbid_unknown_fields=True, gc=False):
    """A detection with no further field, so that the usual results file is not searched for names."""


class _NamedDetection(_Detection, gc=False):
    file_name: str | None = None
    category_name: str | None = None


class _Annotation(_Record, gc=False):
    area: float = math.nan
    iscrowd: int = 0
    ignore: int = 0
    file_name: str | None = None
    category_name: str | None = None


class _Truth(msgspec.Struct):
    images: list[Any]
    annotations: list[_Annotation]
    categories: list[Any] = []


def _column(records: list[Any], name: str) -> Array:
    return np.fromiter(map(attrgetter(name), records), np.float64, len(records))


def _ids(records: list[Any], name: str) -> Array:
    try:  # `index` refuses text, which numpy would read as a number
        return np.fromiter(map(index, map(attrgetter(name), records)), np.int64, len(records))
    except TypeError, OverflowError:
        return np.fromiter(map(attrgetter(name), records), object, len(records))


def _columns(records: list[Any], numbers: tuple[str, ...], noun: str, source: str) -> Records:
    boxes = [record.bbox for record in records]
    fields = {name: _ids(records, name) for name in ("image_id", "category_id")}
    for name in ("file_name", "category_name"):
        if records and hasattr(records[0], name) and any(map(attrgetter(name), records)):
            fields[name] = np.fromiter(map(attrgetter(name), records), object, len(records))
    return Records(
        numbered(noun, source),
        np.column_stack([_column(boxes, name) for name in _Box.__struct_fields__]),
        fields | {name: _column(records, name) for name in numbers},
    )


def regular_results(content: bytes, source: str) -> Records | None:
    for schema in (list[_PlainDetection], list[_NamedDetection]):
        with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
            return _columns(msgspec.json.decode(content, type=schema), ("score",), "Detection", source)
    return None


def regular_truth(content: bytes, source: str) -> dict[str, Any] | None:
    """The file's mapping, with its annotations already in columns."""
    try:
        truth = msgspec.json.decode(content, type=_Truth)
    except msgspec.DecodeError, UnicodeError, RecursionError:
        return None
    annotations = _columns(truth.annotations, ("area", "iscrowd", "ignore"), "Annotation", source)
    return {"images": truth.images, "annotations": annotations, "categories": truth.categories}
