"""The formats of a box's four numbers, and the checks that the numbers fit the format and the image size."""

import numpy as np
from scipy import special

from compare_auc.arrays import Array
from compare_auc.errors import InputError, option

XYWH = "x, y, width, height"
CORNERS = "corners (xmin, ymin, xmax, ymax)"
CENTERED = "x centre, y centre, width, height"
SCORE_FIRST = "confidence, x centre, y centre, width, height"

# A normalized coordinate is at most 1, plus any overflow, which is less than another image side.
NORMALIZED_LIMIT = 2
# The rate of false refusals that a check may have.
_SIGNIFICANCE_LEVEL = 0.01
# Overflow up to this proportion of the image side is ordinary. It is ten times ultralytics' label tolerance,
# because unclipped detections overflow more than labels. validation/refusals_detection.py tests it.
_OVERFLOW_TOLERANCE = 0.1


def convert_to_xywh(coordinates: Array, box_format: str) -> Array:
    if box_format == XYWH:
        return coordinates
    first, second = np.hsplit(coordinates, 2)
    with np.errstate(invalid="ignore"):  # the caller refuses coordinates that are not finite
        return np.hstack([first, second - first] if box_format == CORNERS else [first - second / 2, second])


def convert_from_other_formats(coordinates: Array, box_format: str) -> dict[str, Array]:
    """Return the boxes under each format, other than `box_format`, in which none has a negative size."""
    formats = [other for other in (XYWH, CORNERS, CENTERED) if other != box_format]
    converted = {other: convert_to_xywh(coordinates, other) for other in formats}
    return {other: boxes for other, boxes in converted.items() if (boxes[:, 2:] >= 0).all()}


def is_clear_majority(supporting: int | np.integer, opposing: int | np.integer) -> bool:
    """Whether a one-sided sign test rejects, with over two supporting cases for each opposing one.

    The ratio keeps a small bias from being refused merely because the sample is large.
    """
    if supporting <= 2 * opposing:
        return False
    return bool(special.bdtrc(supporting - 1, supporting + opposing, 0.5) < _SIGNIFICANCE_LEVEL)


def is_normalized(boxes: Array) -> bool:
    """Whether the typical box's coordinates are fractions from 0 to about 1. Empty boxes are padding."""
    boxes = boxes[boxes[:, 2] > 0]
    return bool(len(boxes) and np.median(boxes.max(axis=1)) < NORMALIZED_LIMIT and (boxes % 1).any())


def describe_format_error(subject: str, stated: str, likely: str, evidence: str) -> str:
    remedy = f"Convert them to {stated}."
    if likely == SCORE_FIRST:
        remedy = "Move the confidence to the end of each YOLO line."
    elif likely == CORNERS:
        remedy += " In a table, the columns can instead be named xmin, ymin, xmax and ymax."
    return (
        f"The boxes of {subject} are read as {stated}, but their format appears to be {likely}: {evidence}."
        f" {remedy}"
    )


def _mark_overflow(boxes: Array, sizes: Array) -> Array:
    overflow = np.maximum(-boxes[:, :2], boxes[:, :2] + boxes[:, 2:] - sizes)
    return (overflow > _OVERFLOW_TOLERANCE * sizes).any(axis=1)


def check_image_bounds(
    subject: str, box_format: str, boxes: Array, alternatives: dict[str, Array], sizes: Array
) -> None:
    """Refuse `boxes` that contradict `sizes`, the width and height of each one's image, NaN where unknown."""
    if is_normalized(boxes) and (sizes > NORMALIZED_LIMIT).any():
        raise InputError(
            f"The boxes of {subject} have normalized coordinates, from 0 to 1, but their format is"
            f" {box_format} in pixels. Multiply them by the image's width and height."
        )
    is_known = ~np.isnan(sizes).any(axis=1)
    known_count = np.count_nonzero(is_known)
    overflows = _mark_overflow(boxes, sizes)
    for other_format, other_boxes in alternatives.items():
        other_overflows = _mark_overflow(other_boxes, sizes)
        fixed_count = np.count_nonzero(overflows & ~other_overflows)
        # Corners read as sizes overflow unless the centre is in the top left quadrant, so in three cases of
        # four. One in four leaves room for uneven positions, and exempts occasional truncated objects.
        if 4 * fixed_count > known_count and is_clear_majority(fixed_count, other_overflows.sum()):
            evidence = f"{overflows.sum() / known_count:.0%} of those checked extend far outside the image"
            raise InputError(describe_format_error(subject, box_format, other_format, evidence))
    centers = boxes[:, :2] + boxes[:, 2:] / 2
    outside_count = np.count_nonzero(is_known & ((centers < 0) | (centers > sizes)).any(axis=1))
    if is_clear_majority(outside_count, known_count - outside_count):
        raise InputError(
            f"{outside_count / known_count:.0%} of the boxes checked in {subject} have their centre outside"
            f" the image. Their format must be {box_format}, at the scale of the truth's image sizes."
        )


def check_corner_pattern(boxes: Array) -> None:
    """Refuse truth without image sizes whose widths and heights behave as xmax and ymax.

    With corners, x / width and y / height approach 1 for every small object and never reach it. True sizes
    have no such limit, so a distribution with a quarter of its mass in the last fifth would continue past 1.
    """
    if not (boxes[:, :2] < boxes[:, 2:]).all():
        return
    distinct = np.unique(boxes, axis=0)
    near_count = np.count_nonzero((distinct[:, :2] > 0.8 * distinct[:, 2:]).any(axis=1))
    if 4 * near_count > len(distinct) and is_clear_majority(near_count, 0):
        message = describe_format_error(
            "the truth", XYWH, CORNERS, "every width exceeds x and every height y"
        )
        raise InputError(
            t"{message} If the format is right, give each image's width and height in {option('images')}."
        )
