"""Read COCO's JSON files: a mapping of images, annotations and categories, or a list of results."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd
lazy import pyarrow as pa

from compare_auc.errors import InputError, listing
from compare_auc.inputs.boxes.box_records import Records, from_list, numbered
lazy from compare_auc.inputs.boxes.typed_json import regular_results, regular_truth


def _read_bytes(path: str) -> bytes:
    """A file's content, decompressed if its extension says so."""
    try:
        with pa.input_stream(os.path.expanduser(path)) as stream:
            return stream.read()
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"{path} cannot be read: {error}") from error


def _parse(content: bytes, source: str) -> Any:
    try:
        return json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source} is not a COCO file, because it is not valid JSON: {error}.") from error


def truth_parts(truth: Any, source: str) -> tuple[Records, pd.DataFrame, dict[Any, Any] | None]:
    """The annotations, the images with their attributes, and each category's name if they are listed."""
    if not isinstance(truth, Mapping):
        raise InputError(
            f"Expected COCO truth in {source}: a mapping with images and annotations. It holds a"
            f" {type(truth).__name__}, as a file of results does. Give the truth first."
        )
    for key in ("images", "annotations"):
        if not isinstance(truth.get(key), list | Records):
            raise InputError(f"There is no list of {key} in {source}, which has the keys {listing(truth)}.")
    images = pd.DataFrame(_with_ids(truth["images"], "Image", source)).drop(
        columns="image_id", errors="ignore"
    )
    names = None
    if truth.get("categories"):
        categories = _with_ids(truth["categories"], "Category", source)
        names = {category["id"]: category.get("name", category["id"]) for category in categories}
    listed = truth["annotations"]
    records = listed if isinstance(listed, Records) else from_list(listed, "Annotation", source)
    return records, images.rename(columns={"id": "image_id"}), names


def _with_ids(entries: Any, noun: str, source: str) -> Sequence[Any]:
    if not isinstance(entries, list | tuple):
        raise InputError(f"The {noun.lower()} entries of {source} must be a list; got {entries!r:.60}.")
    seen = set()
    for i, entry in enumerate(entries):
        own = entry.get("id") if isinstance(entry, Mapping) else None
        if not np.isscalar(own):
            raise InputError(f"{numbered(noun, source)(i)} has no id.")
        if own in seen:
            raise InputError(f"{numbered(noun, source)(i)} repeats the id {own!r}.")
        seen.add(own)
    return entries


def results_of(results: Any, source: str) -> Records:
    """Read a list of results, or a whole COCO mapping whose annotations have scores."""
    if isinstance(results, Mapping) and isinstance(listed := results.get("annotations"), list):
        if not any(isinstance(record, Mapping) and "score" in record for record in listed):
            raise InputError(
                f"Expected detections in {source}, but it holds COCO truth: its annotations have no scores."
            )
        return _join_listed_attributes(from_list(listed, "Detection", source), results, source)
    if not isinstance(results, list | tuple):
        raise InputError(
            f"Expected detections in {source}: a COCO results file, its list, a frame or a YOLO folder. It"
            f" holds a {type(results).__name__}."
        )
    return from_list(results, "Detection", source)


def _join_listed_attributes(records: Records, results: Mapping[str, Any], source: str) -> Records:
    """Add to each record what the file's own `images` and `categories` state about its ids."""
    fields = dict(records.fields)
    for key, noun, id_field, attribute, field in (
        ("images", "Image", "image_id", "file_name", "file_name"),
        ("images", "Image", "image_id", "width", "image_width"),
        ("images", "Image", "image_id", "height", "image_height"),
        ("categories", "Category", "category_id", "name", "category_name"),
    ):
        entries = _with_ids(results.get(key) or [], noun, source)
        if values := {entry["id"]: entry[attribute] for entry in entries if entry.get(attribute)}:
            pairs = zip_longest(fields.get(field, ()), records.ids(id_field).tolist())
            fields[field] = [stated or values.get(own) for stated, own in pairs]
    return replace(records, fields=fields)


def read_results(path: str) -> Records:
    content = _read_bytes(path)
    return regular_results(content, path) or results_of(_parse(content, path), path)


def read_truth_file(path: str) -> Any:
    content = _read_bytes(path)
    return regular_truth(content, path) or _parse(content, path)
