"""Refuse detections that match the truth clearly better under another format, scale or class numbering."""

import numpy as np
import pandas as pd

from compare_auc.arrays import Array
from compare_auc.errors import InputError, listing
from compare_auc.inputs.boxes import formats
from compare_auc.inputs.boxes.truth import Truth
from compare_auc.inputs.keys import bounds_of, stable_order
from compare_auc.kernels.matching import find_best_overlaps

_MATCH_IOU = 0.5  # PASCAL VOC's threshold, and COCO's lowest
_CLOSE_IOU = 0.7  # Faster R-CNN's threshold for a positive anchor


class OverlapSample:
    """A sample of one model's detections, by descending score, to match to the truth regardless of class."""

    def __init__(self, model: str, truth: Truth, image: Array, boxes: Array) -> None:
        self._subject = repr(model)
        self._truth = truth
        self._boxes = boxes
        candidates = np.flatnonzero(np.isin(truth.image, image) & ~truth.crowd)
        self._truth_rows = candidates[stable_order(truth.image[candidates], len(truth.image_ids))]
        self._truth_boxes = truth.boxes[self._truth_rows]
        bounds = bounds_of(truth.image[candidates], len(truth.image_ids))
        self._spans = np.column_stack([bounds[image], bounds[image + 1]])
        self._matched, self._matched_truth_rows, self._iou = self._match_boxes(boxes, self._truth_boxes)

    def _match_boxes(self, boxes: Array, truth_boxes: Array) -> tuple[Array, Array, Array]:
        """Return the detection index, the truth index and the IoU of each truth box's first match."""
        iou = np.zeros(len(boxes))
        best = np.zeros(len(boxes), np.int64)
        find_best_overlaps(boxes, self._spans, truth_boxes, (iou, best))
        matched = np.flatnonzero(iou >= _MATCH_IOU)
        matched = matched[np.unique(best[matched], return_index=True)[1]]
        return matched, self._truth_rows[best[matched]], iou[matched]

    def is_plausible(self, alternative: Array) -> bool:
        """Whether the detections match the truth at least as well with the boxes in `alternative`."""
        return bool(self._match_boxes(alternative, self._truth_boxes)[2].sum() >= self._iou.sum())

    def check_scale(self) -> None:
        """Refuse normalized coordinates on one side with pixels on the other."""
        sides = [(self._subject, self._boxes), ("the truth", self._truth.boxes)]
        for (subject, boxes), (other_subject, other_boxes) in (sides, sides[::-1]):
            if formats.is_normalized(boxes) and other_boxes[:, 2:].sum() > (
                formats.NORMALIZED_LIMIT * other_boxes[:, 2:].size
            ):
                raise InputError(
                    f"The boxes of {subject} have normalized coordinates, from 0 to 1, but those of"
                    f" {other_subject} are in pixels. Convert both to the format {formats.XYWH} in pixels."
                )

    def check_resizing(self) -> None:
        """Refuse detections that match closely only once each axis is rescaled, as after resizing images."""
        truth_ends, ends = (boxes[:, :2] + boxes[:, 2:] for boxes in (self._truth_boxes, self._boxes))
        stated_count = np.count_nonzero(self._iou >= _CLOSE_IOU)
        if 2 * stated_count >= min(len(truth_ends), len(ends)):
            return
        with np.errstate(divide="ignore", invalid="ignore"):
            factors = np.median(truth_ends, axis=0) / np.median(ends[: len(truth_ends)], axis=0)
            for _ in range(3):  # the matches under each estimate refine it
                matched, truth_rows, iou = self._match_boxes(
                    self._boxes * np.tile(factors, 2), self._truth_boxes
                )
                if not len(matched):
                    return
                boxes = self._truth.boxes[truth_rows]
                factors = np.median((boxes[:, :2] + boxes[:, 2:]) / ends[matched], axis=0)
            # An offset moves the boxes as a scale would, but only a scale changes their sides too.
            side_ratios = np.log(boxes[:, 2:] / self._boxes[matched, 2:])
            are_scaled = np.abs(side_ratios - np.log(factors)).sum(axis=1) < np.abs(side_ratios).sum(axis=1)
        count = np.count_nonzero(are_scaled & (iou >= _CLOSE_IOU))
        if 2 * count > len(iou) and formats.is_clear_majority(count - 2, stated_count):  # 2 fitted factors
            raise InputError(
                f"The boxes of {self._subject} appear to be on resized images: with x multiplied by"
                f" {factors[0]:.2f} and y by {factors[1]:.2f}, {count:,} match a truth box closely, against"
                f" {stated_count:,} as read. Convert them to the scale of the truth's images."
            )

    def check_format(self, box_format: str, alternatives: dict[str, Array]) -> None:
        """Refuse if one of the detections' `alternatives`, or another truth format, matches closely."""
        truth = self._truth
        truth_alternatives = formats.convert_from_other_formats(
            truth.coordinates[self._truth_rows], truth.box_format
        )
        overlaps = {
            (self._subject, box_format, other): self._match_boxes(boxes, self._truth_boxes)[2]
            for other, boxes in alternatives.items()
        } | {
            ("the truth", truth.box_format, other): self._match_boxes(self._boxes, boxes)[2]
            for other, boxes in truth_alternatives.items()
        }
        stated_count = np.count_nonzero(self._iou >= _CLOSE_IOU)
        messages = []  # a shift by half a box can be explained by either side
        for reading, iou in sorted(overlaps.items(), key=lambda item: -item[1].sum()):
            count = np.count_nonzero(iou >= _CLOSE_IOU)
            # Most matches must be close: another format can cancel a detector's offset, but only loosely.
            if 2 * count > len(iou) and formats.is_clear_majority(count, stated_count):
                evidence = (
                    f"{count:,} of the {len(self._boxes):,} detections checked in {self._subject} then match"
                    f" a truth box closely, against {stated_count:,} as read"
                )
                messages.append(formats.describe_format_error(*reading, evidence))
        if messages:
            raise InputError(" Or: ".join(messages))

    def check_classes(self, label: Array) -> None:
        """Refuse if truth classes are consistently detected as other classes, one to one."""
        truth = self._truth
        actual = np.searchsorted(truth.bounds, self._matched_truth_rows, side="right") - 1
        counts = (
            pd.DataFrame({"actual": actual, "predicted": label[self._matched]}).value_counts().reset_index()
        )
        modes = counts.drop_duplicates("actual")
        # A detector that merges two classes is weak, not renumbered, so a shared mode is no evidence.
        modes = modes.drop_duplicates("predicted", keep=False)
        modes = modes[modes["actual"] != modes["predicted"]]
        count = int(modes["count"].sum())
        total = np.count_nonzero(np.isin(actual, modes["actual"]))
        if formats.is_clear_majority(count - len(modes), total - count):  # one match per class fits its mode
            actual_class, predicted_class = (
                listing([truth.class_ids[index]]) for index in modes[["actual", "predicted"]].iloc[0]
            )
            raise InputError(
                f"The class ids of {self._subject} appear to be numbered differently from the truth's: in"
                f" {len(modes):,} of the classes, {count:,} of {total:,} matched boxes have one other id. For"
                f" example, category_id {actual_class} is detected as {predicted_class}. Renumber the"
                " classes, or name them on both sides with categories, category_name or classes.txt."
            )
