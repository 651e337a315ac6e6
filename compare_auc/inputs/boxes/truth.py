"""The validated truth: its images, its classes and its boxes."""

import os
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from compare_auc.arrays import Array
from compare_auc.errors import InputError, OptionError, listing, option
from compare_auc.inputs.boxes import coco, formats, yolo
from compare_auc.inputs.boxes.box_records import (
    Records,
    from_frame,
    from_list,
    normalize_headers,
    plain_column,
)
from compare_auc.inputs.boxes.names import Catalog, parse_class_name, parse_file_name
from compare_auc.inputs.columns import columns_of, is_array, is_frame
from compare_auc.inputs.keys import bounds_of

# COCO's ranges of area, in square pixels. Both ends belong to a range.
SIZES = {"all": (0, np.inf), "small": (0, 32**2), "medium": (32**2, 96**2), "large": (96**2, np.inf)}
_IMAGE_COLUMNS = ("image_id", "id", "width", "height", "file_name")
_LVIS_KEYS = ("neg_category_ids", "not_exhaustive_category_ids")


def has_size(area: Array, size: str) -> Array:
    low, high = SIZES[size]
    return (low <= area) & (area <= high)


@dataclass(frozen=True, eq=False)
class Truth:
    """The boxes are sorted by class, then by image. Images and classes are numbered in order of id."""

    images: pd.DataFrame  # in the user's order, with `image_id` and any attributes
    image_catalog: Catalog
    class_catalog: Catalog
    has_class_list: bool  # whether the classes were listed, and not inferred from the boxes
    class_names: list[Any]
    bounds: Array  # where each class's boxes start, and where the last ones end
    image: Array
    boxes: Array
    coordinates: Array  # the boxes as given, in `box_format`
    box_format: str
    area: Array
    crowd: Array
    ignored: Array  # the crowds, and the boxes with `ignore` set
    relative: bool  # whether the coordinates are shares of the image's width and height
    pixels: Array | None  # the square pixels in a unit of area, for each image, if they are known
    image_sizes: Array  # images x (width, height), with NaN where unknown

    @property
    def image_ids(self) -> pd.Index:
        return self.image_catalog.ids

    @property
    def class_ids(self) -> pd.Index:
        return self.class_catalog.ids

    def counted(self, size: str) -> Array:
        """The boxes that a detector must find, when objects of this size are judged."""
        return ~self.ignored & has_size(self.area, size)


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def as_folder(source: Any) -> Path | None:
    return path if is_path(source) and (path := Path(source).expanduser()).is_dir() else None


def image_table(images: Any, argument: str) -> pd.DataFrame:
    """A frame with a row for each image, from a list of ids or a frame with `image_id` or `id`."""
    if not (is_frame(images) or isinstance(images, Mapping) or is_array(images)):
        raise OptionError(t"{option(argument)} must be a list of image ids, or a frame with image_id.")
    columns = columns_of(images) if is_frame(images) or isinstance(images, Mapping) else {"image_id": images}
    columns = normalize_headers(columns, _IMAGE_COLUMNS, t"{option(argument)}")
    key = next((name for name in ("image_id", "id") if name in columns), None)
    if key is None:
        raise InputError(
            t"With boxes, {option(argument)} describes the images, and is joined to them on a column"
            t" 'image_id'. Its columns are {listing(columns)}."
        )
    if isinstance(images, pd.DataFrame):  # which keeps the order of any categories
        table = images.reset_index(drop=True).set_axis(list(columns), axis=1)
    else:
        table = pd.DataFrame({name: plain_column(name, own) for name, own in columns.items()}).infer_objects()
    table = table.rename(columns={key: "image_id"})
    if (bad := table["image_id"].isna() | table["image_id"].duplicated()).any():
        raise InputError(
            t"Row {bad.argmax():,} (counting from 0) of {option(argument)} has a missing or repeated"
            t" image_id: {listing(table['image_id'][bad], 1)}."
        )
    return table


def with_attributes(images: pd.DataFrame, given: pd.DataFrame, argument: str) -> pd.DataFrame:
    """The images, with the columns of another table that has a row for each of them."""
    rows = pd.Index(given["image_id"]).get_indexer(images["image_id"])
    if (rows < 0).any():
        raise InputError(
            t"{option(argument)} has no row for the image {listing(images['image_id'][rows < 0], 3)}."
        )
    given = given.iloc[rows].drop(columns="image_id").reset_index(drop=True)
    return pd.concat([images.drop(columns=given.columns, errors="ignore"), given], axis=1)


def read_truth(source: Any, images: Any, classes: Any) -> Truth:
    given = None if images is None else image_table(images, "images")
    listed = None
    names = None
    label_files = None
    if folder := as_folder(source):
        records, label_files = yolo.read_folder(folder, scored=False)
        highest = records.fields["category_id"].max(initial=0)
        names = dict(enumerate(yolo.class_names(folder) or range(highest + 1)))
        if given is not None:  # the id of an image is the name of its file
            given["image_id"] = given["image_id"].astype(str)
    elif is_frame(source):
        records = from_frame(source, "the truth")
    elif isinstance(source, list):
        records = from_list(source, "Annotation", "the truth")
    else:
        name = os.fspath(source) if is_path(source) else "the truth"
        content = coco.read_truth_file(name) if is_path(source) else source
        records, listed, names = coco.truth_parts(content, name)
    has_class_list = names is not None or classes is not None
    stated_names = records.collect_names("category_id", "category_name") | _drop_unnamed(names or {})
    if classes is not None:
        if not (isinstance(classes, Mapping) or is_array(classes)):
            raise OptionError("classes must be a list of ids, or a mapping from each id to its name.")
        numbered = enumerate(classes) if folder else zip(classes, classes, strict=True)
        names = dict(classes if isinstance(classes, Mapping) else numbered)
    if listed is not None:
        table = listed if given is None else with_attributes(listed, given, "images")
        cures = t"Are both files of the same data set?", t"Are the classes numbered alike in both files?"
    else:
        scored = ~np.isnan(records.numbers("score"))
        records.refuse(
            scored, lambda i: "has a score, as detections do. Give the truth first, without scores."
        )
        table = (
            pd.DataFrame({"image_id": list(label_files or ()) or records.ids("image_id").unique()})
            if given is None
            else given
        )
        cures = (
            t"List every image, even one without objects, in {option('images')}.",
            t"List every class, even an absent one, in {'classes.txt' if folder else option('classes')}.",
        )
    if table.empty:
        raise InputError("The truth has no images.")
    if lvis_keys := [key for key in _LVIS_KEYS if key in table]:
        raise InputError(
            f"The truth is in LVIS format: its images have {lvis_keys[0]}. LVIS does not label every class in"
            " every image, so COCO's rules would count correct detections as false positives. Use the"
            f" LVIS API, or remove {' and '.join(lvis_keys)} if the labels are exhaustive."
        )
    names = names or {own: stated_names.get(own, own) for own in records.ids("category_id").unique().tolist()}
    if label_files is None:
        file_names = records.collect_names("image_id", "file_name")
    else:
        file_names = label_files if given is None else {own: own for own in table["image_id"]}
    if "file_name" in table:
        file_names |= table.set_index("image_id")["file_name"].dropna().to_dict()
    image_ids = _sorted(table["image_id"].tolist(), "image")
    class_ids = _sorted(list(names), "class")
    class_names = _drop_unnamed(names) | stated_names
    catalogs = (
        Catalog("image_id", "file_name", parse_file_name, image_ids, file_names, cures[0]),
        Catalog("category_id", "category_name", parse_class_name, class_ids, class_names, cures[1]),
    )
    return _validated(records, table, names, catalogs, has_class_list)


def _drop_unnamed(names: dict[Any, Any]) -> dict[Any, Any]:
    """Drop the classes whose name is only their numeric id."""
    return {own: name for own, name in names.items() if isinstance(name, str)}


def _sorted(ids: Any, what: str) -> pd.Index:
    try:
        return pd.Index(ids).infer_objects().sort_values()
    except TypeError as error:
        raise InputError(f"The truth's {what} ids mix numbers and text: {listing(ids)}.") from error


def _find_consistent_indices(records: Records, catalog: Catalog) -> Array:
    """Return each truth record's index in `catalog`. A name must not contradict the id beside it."""
    indices = catalog.find_indices(records)
    if not records.relative and catalog.name_field in records.fields:
        records.refuse(
            indices != catalog.ids.get_indexer(records.ids(catalog.id_field)),
            lambda i: f"has a {catalog.name_field} that belongs to another {catalog.id_field}. Correct one.",
        )
    return indices


def _read_areas(records: Records, box_area: Array) -> Array:
    """Return each object's area. Where it is missing, or the placeholder 0, the box's area is used."""
    area = records.numbers("area")
    records.refuse(area < 0, lambda i: f"has a negative area, {area[i]:g}.")
    records.refuse(
        (area > 0) & (area <= 1) & ~has_size(box_area, "small"),
        lambda i: (
            f"has the area {area[i]:g}, but its box covers {box_area[i]:g} square pixels. Give area in square"
            " pixels, or remove it."
        ),
    )
    return np.where(area > 0, area, box_area)


def _validated(
    records: Records,
    images: pd.DataFrame,
    names: dict[Any, Any],
    catalogs: tuple[Catalog, Catalog],
    has_class_list: bool,
) -> Truth:
    image_catalog, class_catalog = catalogs
    class_ids = class_catalog.ids
    image = _find_consistent_indices(records, image_catalog)
    label = _find_consistent_indices(records, class_catalog)
    boxes = records.checked_boxes()
    sizes = _read_image_sizes(images, image_catalog.ids, required=records.relative)
    if records.relative:
        pixels = None if np.isnan(sizes).any() else sizes.prod(axis=1)
    else:
        pixels = None if formats.is_normalized(boxes) else np.ones(len(sizes))
    formats.check_image_bounds(
        "the truth",
        records.box_format,
        boxes,
        formats.convert_from_other_formats(records.coordinates, records.box_format),
        np.ones((len(boxes), 2)) if records.relative else sizes[image],
    )
    if records.box_format == formats.XYWH and np.isnan(sizes).all():
        formats.check_corner_pattern(boxes)
    area = _read_areas(records, boxes[:, 2] * boxes[:, 3] * (1 if pixels is None else pixels[image]))
    crowd = records.read_flag("iscrowd")
    order, uses = np.lexsort((image, label)), Counter(names.values())
    class_names = [names[own] if uses[names[own]] == 1 else f"{names[own]} ({own})" for own in class_ids]
    return Truth(
        images=images,
        image_catalog=image_catalog,
        class_catalog=class_catalog,
        has_class_list=has_class_list,
        class_names=class_names,
        bounds=bounds_of(label, len(class_ids)),
        image=image[order],
        boxes=boxes[order],
        coordinates=records.coordinates[order],
        box_format=records.box_format,
        area=area[order],
        crowd=crowd[order],
        ignored=(crowd | records.read_flag("ignore"))[order],
        relative=records.relative,
        pixels=pixels,
        image_sizes=sizes,
    )


def _read_image_sizes(images: pd.DataFrame, image_ids: pd.Index, *, required: bool) -> Array:
    """Return each image's width and height, or NaN. If `required`, columns that exist must be complete."""
    if not {"width", "height"} <= set(images):
        return np.full((len(image_ids), 2), np.nan)
    sides = images.set_index("image_id").loc[image_ids, ["width", "height"]]
    sides = sides.apply(pd.to_numeric, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    bad = ~(sides > 0).all(axis=1)
    if required and bad.any():
        raise InputError(f"The image {listing(image_ids[bad], 3)} needs a width and a height above 0.")
    return np.where(bad[:, None], np.nan, sides)
