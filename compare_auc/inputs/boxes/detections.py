"""One model's validated detections, ranked once and matched to the truth once for each kind of match."""

import os
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from compare_auc.arrays import Array
from compare_auc.errors import option
from compare_auc.inputs.boxes import coco, formats, yolo
from compare_auc.inputs.boxes.agreement import OverlapSample
from compare_auc.inputs.boxes.box_records import Records, from_frame
from compare_auc.inputs.boxes.truth import Truth, as_folder, has_size, is_path
from compare_auc.inputs.columns import is_frame
from compare_auc.inputs.keys import bounds_of, stable_order
from compare_auc.kernels.matching import find_truth, match_boxes, place_in_images

# How many of the highest-scored detections the format and class checks read, which bounds their cost.
_CHECKED_COUNT = 5000
_HIGHEST_IOU = 1 - 1e-10  # as in the COCO API, so that equal boxes match at a threshold of 1


@dataclass(frozen=True, eq=False)
class Detections:
    """In COCO's order: by class, then by falling score, with ties by image id and then as listed."""

    truth: Truth
    bounds: Array  # where each class's detections start, and where the last ones end
    image: Array
    boxes: Array
    score: Array
    unscored: Array  # the images that have a detection without a score, which are to be left out
    _matches: dict[Any, tuple[Array, Array]] = field(default_factory=dict)

    @cached_property
    def place(self) -> Array:
        """Each detection's rank, from 0, among those of its class in its image."""
        out = np.empty(len(self.image), np.int32)
        place_in_images(self.image, self.bounds, np.zeros(len(self.truth.image_ids), np.int32), out)
        return out

    @cached_property
    def _area(self) -> Array:
        pixels = self.truth.pixels
        return self.boxes[:, 2] * self.boxes[:, 3] * (1 if pixels is None else pixels[self.image])

    @cached_property
    def _candidates(self) -> tuple[Array, Array, Array]:
        """The detections whose image has truth of their class, their boxes, and where that truth lies."""
        truth, spans = self.truth, np.empty((len(self.image), 2), np.int32)
        by_image = np.zeros((len(truth.image_ids), 2), np.int32)
        find_truth(self.image, self.bounds, (truth.image, truth.bounds), by_image, spans)
        found = np.flatnonzero(spans[:, 1])
        return found, self.boxes.take(found, axis=0), spans.take(found, axis=0)

    def matches(self, size: str, thresholds: tuple[float, ...]) -> tuple[Array, Array]:
        """Masks of the IoU thresholds at which each detection is a true positive, and is ignored.

        A detection is ignored if it matches a crowd or an object of another size, or if it matches nothing
        and is itself of another size. A match depends only on better detections in the same image, so it
        holds in every resample and under any limit on their number.
        """
        if (size, thresholds) not in self._matches:
            truth, (found, boxes, spans) = self.truth, self._candidates
            own_hit, own_ignored = np.zeros((2, len(found)), np.uint16)
            work = np.zeros(len(truth.image), np.uint16), np.empty(len(truth.image))
            targets, least = (
                (truth.boxes, truth.crowd, truth.counted(size)),
                np.minimum(thresholds, _HIGHEST_IOU),
            )
            match_boxes(boxes, spans, targets, least, work, (own_hit, own_ignored))
            hit, ignored = np.zeros((2, len(self.image)), np.uint16)
            hit[found], ignored[found] = own_hit, own_ignored
            ignored |= (np.uint16(2 ** len(thresholds) - 1) ^ hit) * ~has_size(self._area, size)
            self._matches[size, thresholds] = hit, ignored
        return self._matches[size, thresholds]


def _records(model: str, source: Any) -> Records:
    if folder := as_folder(source):
        return yolo.read_folder(folder, scored=True)[0]
    if is_path(source):
        return coco.read_results(os.fspath(source))
    return from_frame(source, repr(model)) if is_frame(source) else coco.results_of(source, repr(model))


def _find_images(records: Records, truth: Truth) -> Array:
    """Return each record's image index. YOLO names images by file, so the other side's ids can be stems."""
    catalog = truth.image_catalog
    has_no_file_name = truth.relative and "file_name" not in records.fields
    if has_no_file_name:
        records = replace(records, fields={**records.fields, "file_name": records.ids("image_id")})
    if has_no_file_name or (records.relative and not catalog.names):
        catalog = replace(catalog, names={own: own for own in catalog.ids})
    return catalog.find_indices(records)


def _find_classes(records: Records, truth: Truth) -> Array:
    """Return each record's class index. YOLO counts from 0 through a class list whose ids start higher."""
    catalog = truth.class_catalog
    if records.relative and not truth.relative:
        catalog = replace(
            catalog, remedy="Name the YOLO classes, in order, in classes.txt in their directory."
        )
        if truth.has_class_list and catalog.ids.dtype.kind in "iu" and 0 not in catalog.ids:
            names = {
                index: catalog.names[own] for index, own in enumerate(catalog.ids) if own in catalog.names
            }
            catalog = replace(catalog, ids=pd.RangeIndex(len(catalog.ids)), names=names)
    return catalog.find_indices(records)


def _get_image_sizes(records: Records, truth: Truth, image: Array) -> Array:
    """Return the width and height of each record's image, from the truth or else from the results."""
    sizes = truth.image_sizes.take(image, axis=0)
    if "image_width" not in records.fields:
        return sizes
    stated = np.column_stack([records.numbers("image_width"), records.numbers("image_height")])
    records.refuse(
        (np.abs(stated - sizes) > 0).any(axis=1),
        lambda i: (
            f"is on an image of width and height {stated[i].tolist()}, but the truth states"
            f" {sizes[i].tolist()}. Rescale the boxes and the images to the truth's sizes."
        ),
    )
    return np.where(np.isnan(sizes), stated, sizes)


def _compute_scale(records: Records, truth: Truth, sizes: Array) -> Array:
    """Return the factors that convert each record's box to the truth's units."""
    if records.relative == truth.relative:
        return np.broadcast_to(1.0, records.boxes.shape)
    records.refuse(
        np.isnan(sizes).any(axis=1),
        lambda i: (
            t"is on an image of unknown size, and only one of it and the truth has YOLO's normalized"
            t" coordinates. Give each image's width and height in {option('images')}."
        ),
    )
    return np.tile(sizes if records.relative else 1 / sizes, 2)


def read_detections(model: str, source: Any, truth: Truth, nan_policy: str) -> Detections:
    records = _records(model, source)
    image = _find_images(records, truth)
    label = _find_classes(records, truth)
    boxes = records.checked_boxes()
    score = records.numbers("score")
    sizes = _get_image_sizes(records, truth, image)
    scale = _compute_scale(records, truth, sizes)
    missing = np.isnan(score)
    if nan_policy == "raise" or missing.all():
        cure = "" if missing.all() else t" To leave out such images, pass {option('nan_policy', 'omit')}."
        records.refuse(missing, lambda i: t"has no score.{cure}")
    order = stable_order(image, len(truth.image_ids))[::-1]  # reversed twice, so that ties keep their order
    order = order[np.argsort(score[order], kind="stable")][::-1]
    checked = order[:_CHECKED_COUNT]
    sample = OverlapSample(model, truth, image[checked], boxes[checked] * scale[checked])
    alternatives = formats.convert_from_other_formats(records.coordinates[checked], records.box_format)
    if records.relative:
        shifted = np.column_stack([records.coordinates[checked, 1:], score[checked]])
        alternatives[formats.SCORE_FIRST] = formats.convert_to_xywh(shifted, formats.CENTERED)
    scaled = {name: own * scale[checked] for name, own in alternatives.items()}
    plausible = {name: own for name, own in alternatives.items() if sample.is_plausible(scaled[name])}
    extents = np.ones((len(checked), 2)) if records.relative else sizes[checked]
    formats.check_image_bounds(repr(model), records.box_format, boxes[checked], plausible, extents)
    sample.check_scale()
    sample.check_format(records.box_format, scaled)
    sample.check_resizing()
    sample.check_classes(label[checked])
    if records.relative != truth.relative:
        boxes = boxes * scale
    order = order[stable_order(label[order], len(truth.class_ids))]
    bounds = bounds_of(label, len(truth.class_ids))
    return Detections(truth, bounds, image[order], boxes.take(order, axis=0), score[order], image[missing])
