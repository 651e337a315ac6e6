"""Boxes as the user gave them, in columns, and the checks that name a faulty record."""

import numbers
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from compare_auc.arrays import Array
from compare_auc.errors import InputError, Message, listing
from compare_auc.inputs.boxes import formats
from compare_auc.inputs.columns import columns_of, to_column

_SIZES = ("x", "y", "width", "height")
_CORNERS = (("xmin", "ymin", "xmax", "ymax"), ("x_min", "y_min", "x_max", "y_max"), ("x1", "y1", "x2", "y2"))
_FIELDS = ("image_id", "category_id", "score", "area", "iscrowd", "ignore", "file_name", "category_name")
_NOT_BOXES = {"keypoints": "keypoints", "segmentation": "masks", "segments_info": "panoptic masks"}


@dataclass(frozen=True)
class Records:
    """A table of boxes. Nothing but the shape of `coordinates` has been checked."""

    describe: Callable[[int], str]  # names the record at a position, for a message
    coordinates: Array  # records x 4, in `box_format`
    fields: Mapping[str, Any] = field(default_factory=dict)  # `_FIELDS`, image_width and image_height
    relative: bool = False  # whether the coordinates are shares of the image's width and height
    box_format: str = formats.XYWH

    @cached_property
    def boxes(self) -> Array:
        """Each record's x, y, width and height."""
        return formats.convert_to_xywh(self.coordinates, self.box_format)

    def refuse(self, bad: Any, fault: Callable[[int], Message]) -> None:
        """Raise an error about the first of the marked records, if there is one."""
        if bad.any():
            first, others = int(bad.argmax()), int(bad.sum()) - 1
            more = f" {others:,} more {'has' if others == 1 else 'have'} this fault." if others else ""
            raise InputError(t"{self.describe(first)} {fault(first)}{more}")

    def checked_boxes(self) -> Array:
        boxes = self.boxes
        if not np.isfinite(boxes).all():
            self.refuse(
                ~np.isfinite(boxes).all(axis=1),
                lambda i: f"has the box {boxes[i].tolist()}, which must be four finite numbers.",
            )
        self.refuse(
            (boxes[:, 2] < 0) | (boxes[:, 3] < 0),
            lambda i: (
                f"has a box of negative size: its width is {boxes[i, 2]:g} and its height {boxes[i, 3]:g}."
            ),
        )
        return boxes

    def get_keys(self, name: str) -> pd.Index:
        """Return a field of ids or names, any of which may be missing."""
        values = self.fields[name] if name in self.fields else [None] * len(self.boxes)
        if isinstance(values, list):
            self.refuse(
                np.array([isinstance(value, list | dict) for value in values], np.bool_),
                lambda i: f"has the {name} {values[i]!r:.60}, which must be a number or text.",
            )
        return pd.Index(values, tupleize_cols=False)

    def ids(self, name: str) -> pd.Index:
        ids = self.get_keys(name)
        self.refuse(np.asarray(ids.isna()), lambda i: f"has no {name}.")
        return ids

    def collect_names(self, id_field: str, name_field: str) -> dict[Any, Any]:
        """Return a name for each id whose records have one."""
        if name_field not in self.fields:
            return {}
        return pd.Series(self.get_keys(name_field), self.ids(id_field)).dropna().to_dict()

    def read_flag(self, name: str) -> Array:
        """Return a field of 0 and 1 as booleans. A missing value is False."""
        values = self.numbers(name)
        self.refuse(
            ~np.isnan(values) & (values != 0) & (values != 1),
            lambda i: f"has {name} {values[i]:g}, and not 0 or 1.",
        )
        return values == 1

    def numbers(self, name: str) -> Array:
        """A numeric field, with NaN where it is missing."""
        values = self.fields.get(name)
        if values is None:
            return np.full(len(self.boxes), np.nan)
        if not (isinstance(values, np.ndarray) and values.dtype.kind in "biuf"):
            values = pd.Series(values, dtype=object).infer_objects().to_numpy()
        if values.dtype.kind in "biuf":
            return values
        missing = pd.isna(values)
        invalid = ~missing & ~np.array([_is_number(value) for value in values], np.bool_)
        # One cell of text makes a file's whole column text, so that cell is named first.
        unparsed = invalid & pd.isna(pd.to_numeric(pd.Series(values).astype(str), errors="coerce")).to_numpy()
        self.refuse(
            unparsed if unparsed.any() else invalid,
            lambda i: f"has the {name} {values[i]!r:.60}, which must be a number.",
        )
        return np.where(missing, np.nan, values).astype(np.float64)


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real | Decimal)


def _is_box(value: Any) -> bool:
    return isinstance(value, list | tuple | np.ndarray) and len(value) == 4 and all(map(_is_number, value))


def _stacked(boxes: Sequence[Any], describe: Callable[[int], str]) -> Array:
    try:
        stacked = np.array(boxes) if len(boxes) else np.empty((0, 4))
    except ValueError:  # the boxes differ in length
        stacked = np.empty(0)
    if stacked.shape != (len(boxes), 4) or stacked.dtype.kind not in "iuf":
        for i, box in enumerate(boxes):
            if not _is_box(box):
                given = "no bbox" if box is None else f"the bbox {box!r:.60}"
                raise InputError(f"{describe(i)} has {given}. It needs four numbers: x, y, width and height.")
    return stacked.astype(np.float64)


def refuse_other_tasks(subject: str, names: Any) -> None:
    """Refuse, by name, a record or a frame that holds masks or keypoints in place of boxes."""
    for name, task in _NOT_BOXES.items():
        if name in names:
            raise InputError(t"{subject} holds {task} ({name!r}) and no box. Only boxes can be evaluated.")


def numbered(noun: str, source: str) -> Callable[[int], str]:
    return lambda i: f"{noun} {i:,} (counting from 0) of {source}"


def from_list(records: Sequence[Any], noun: str, source: str) -> Records:
    """Read COCO's annotations or results, which have a mapping for each box."""
    describe = numbered(noun, source)
    for i, record in enumerate(records):
        if not isinstance(record, dict | Mapping):
            raise InputError(
                f"{describe(i)} is {record!r:.60}. It must be a mapping with image_id, category_id and bbox."
            )
        if "bbox" not in record or (isinstance(record["bbox"], list) and not record["bbox"]):
            refuse_other_tasks(describe(i), record)
    boxes = _stacked([record.get("bbox") for record in records], describe)
    present = set().union(*records).intersection(_FIELDS)
    return Records(describe, boxes, {name: [record.get(name) for record in records] for name in present})


def plain_column(name: str, values: Any) -> Array:
    """A column of any kind of frame as a numpy array, with None where a value is missing."""
    column = to_column(name, values)
    if column.levels is None:
        return column.values if column.missing is None else np.where(column.missing, None, column.values)  # type: ignore[call-overload]
    return np.append(column.levels.to_numpy(object), np.array([None]))[column.values]


def normalize_headers(columns: dict[Any, Any], known: Collection[str], source: Message) -> dict[Any, Any]:
    """Rename the columns that differ from a `known` name only in case or spaces."""
    headers: dict[Any, Any] = {}
    for header in columns:
        name = "_".join(str(header).lower().split())
        name = name if name in known else header
        if headers.setdefault(name, header) != header:
            raise InputError(
                t"The columns {headers[name]!r} and {header!r} of {source} both mean {name}. Remove one."
            )
    return {name: columns[header] for name, header in headers.items()}


def from_frame(frame: Any, source: str) -> Records:
    """Read a frame with a row for each box. The columns' names say what the coordinates mean."""
    known = {"bbox", *_FIELDS, *_SIZES, *_NOT_BOXES}.union(*_CORNERS)
    columns = normalize_headers(columns_of(frame), known, source)
    describe = numbered("Row", source)
    box_format = formats.XYWH
    layout = next((names for names in (*_CORNERS, _SIZES) if set(names) <= columns.keys()), None)
    if "bbox" in columns:
        listed = columns["bbox"]
        boxes = _stacked(listed.to_pylist() if hasattr(listed, "to_pylist") else listed.to_list(), describe)
    elif layout is not None:
        raw = Records(
            describe, np.empty((0, 4)), {name: plain_column(name, columns[name]) for name in layout}
        )
        boxes = np.column_stack([raw.numbers(name) for name in layout]).astype(np.float64)
        if layout != _SIZES:
            box_format = formats.CORNERS
    else:
        refuse_other_tasks(source, columns)
        raise InputError(
            f"There are no boxes in {source}, whose columns are {listing(columns)}. It needs bbox; or x, y,"
            " width and height; or xmin, ymin, xmax and ymax."
        )
    if lacking := [name for name in _FIELDS[:2] if name not in columns]:
        raise InputError(f"There is no column {lacking[0]!r} in {source}, which has {listing(columns)}.")
    fields = {name: plain_column(name, columns[name]) for name in _FIELDS if name in columns}
    return Records(describe, boxes, fields, box_format=box_format)
