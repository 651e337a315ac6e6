"""COCO's greedy matching of detections to truth boxes. Bit t of a mask stands for the t-th IoU threshold."""

import numpy as np

from compare_auc.arrays import Array
from compare_auc.kernels.jit import kernel, shared


@kernel
def place_in_images(image: Array, bounds: Array, seen: Array, out: Array) -> None:
    """For each detection, how many earlier ones share its class and image. `bounds` divides the classes."""
    for label in range(len(bounds) - 1):
        for i in range(bounds[label], bounds[label + 1]):
            out[i] = seen[image[i]]
            seen[image[i]] += 1
        for i in range(bounds[label], bounds[label + 1]):
            seen[image[i]] = 0


@kernel
def find_truth(image: Array, bounds: Array, truth: tuple[Array, Array], spans: Array, out: Array) -> None:
    """For each detection, the start and the end of the truth boxes of its class and image.

    `truth` holds each truth box's image and the bounds of the classes, and is sorted by class and image.
    `spans` is an images x 2 table of zeros.
    """
    truth_image, truth_bounds = truth
    for label in range(len(bounds) - 1):
        for j in range(truth_bounds[label], truth_bounds[label + 1]):
            if spans[truth_image[j], 1] == 0:
                spans[truth_image[j], 0] = j
            spans[truth_image[j], 1] = j + 1
        for i in range(bounds[label], bounds[label + 1]):
            out[i, 0], out[i, 1] = spans[image[i], 0], spans[image[i], 1]
        for j in range(truth_bounds[label], truth_bounds[label + 1]):
            spans[truth_image[j], 0] = spans[truth_image[j], 1] = 0


@shared
def _iou(box: Array, truth: Array, crowd: bool) -> float:
    """Boxes are x, y, width and height. The overlap with a crowd is a share of the detection alone."""
    width = min(box[0] + box[2], truth[0] + truth[2]) - max(box[0], truth[0])
    height = min(box[1] + box[3], truth[1] + truth[3]) - max(box[1], truth[1])
    if width <= 0 or height <= 0:
        return 0.0
    overlap, area = width * height, box[2] * box[3]
    return overlap / (area if crowd else area + truth[2] * truth[3] - overlap)


@kernel
def match_boxes(
    boxes: Array,
    spans: Array,
    truth: tuple[Array, Array, Array],
    thresholds: Array,
    work: tuple[Array, Array],
    out: tuple[Array, Array],
) -> None:
    """Let each detection in turn take the free truth box of highest IoU, at each ascending threshold.

    `truth` holds the boxes, which are crowds, and which count. One that counts is preferred to one that
    does not, the last of equals wins, and a crowd is never used up. `out` gets the masks of the thresholds
    at which each detection took a box that counts, and a box that does not.
    """
    truth_boxes, crowd, counted = truth
    (taken, overlaps), (hit, excused) = work, out
    for i in range(len(boxes)):
        highest = 0.0
        for j in range(spans[i, 0], spans[i, 1]):
            overlaps[j] = _iou(boxes[i], truth_boxes[j], crowd[j])
            highest = max(highest, overlaps[j])
        for t in range(len(thresholds)):
            if highest < thresholds[t]:
                break
            bit, best = np.uint16(1 << t), -1
            for j in range(spans[i, 0], spans[i, 1]):
                if overlaps[j] < thresholds[t] or (taken[j] & bit and not crowd[j]):
                    continue
                if best < 0 or (overlaps[j] >= overlaps[best] if counted[j] == counted[best] else counted[j]):
                    best = j
            if best >= 0:
                taken[best] |= bit
                if counted[best]:
                    hit[i] |= bit
                else:
                    excused[i] |= bit


@kernel
def find_best_overlaps(boxes: Array, spans: Array, truth_boxes: Array, out: tuple[Array, Array]) -> None:
    """Write each box's highest IoU within its span of `truth_boxes`, and that index, to the zeroed `out`."""
    best_iou, best_index = out
    for i in range(len(boxes)):
        for j in range(spans[i, 0], spans[i, 1]):
            iou = _iou(boxes[i], truth_boxes[j], False)
            if iou > best_iou[i]:
                best_iou[i] = iou
                best_index[i] = j
