"""Scan one class's matched detections, from the highest score down, under resamples or with units left out.

Detections come as three arrays: each one's row, the mask of the IoU thresholds at which it is a true
positive, and the mask of those at which it is ignored.
"""

import numpy as np

from compare_auc.arrays import Array
from compare_auc.kernels.jit import kernel, shared

RECALL_STEPS = 100  # COCO reads the precision at the recalls 0, 0.01, ..., 1
_STEP = 1 / RECALL_STEPS  # level k is k * _STEP, to the last bit, as in the COCO API
_ROUNDING = 1e-12  # what is left of a sum of weights when all of them are taken away again, at most

type Matched = tuple[Array, Array, Array]
# Running sums, then three arrays with an entry for each resample.
type Work = tuple[Array, Array, Array, Array]


@shared
def _add(hit: int, ignored: int, weight: Array, truth: Array, slack: float, work: Work, out: Array) -> None:
    """Add one detection to every resample, and note the precision wherever it is a true positive."""
    (sums, precision, level, _), thresholds, lanes = work, out.shape[0], out.shape[2]
    common = sums[2 * thresholds]
    if ignored == 0:
        for lane in range(lanes):
            common[lane] += weight[lane]
    for t in range(thresholds):
        found, further, best = sums[2 * t], sums[2 * t + 1], out[t]
        if ignored != 0 and not ignored >> t & 1:
            for lane in range(lanes):
                further[lane] += weight[lane]
        if not hit >> t & 1:
            continue
        for lane in range(lanes):
            found[lane] += weight[lane]
            precision[lane] = found[lane] / max(common[lane] + further[lane], 1e-300)
            recall = found[lane] / truth[lane] + slack
            nearest = np.int32(recall * RECALL_STEPS + 0.5)
            level[lane] = nearest - (recall < nearest * _STEP)
        for lane in range(lanes):
            best[level[lane], lane] = max(best[level[lane], lane], precision[lane])


@kernel
def trace_precision(
    matched: Matched, tied: Array, weights: Array, truth: Array, slack: float, work: Work, out: Array
) -> None:
    """Fill `out`, which is thresholds x recall levels x resamples, with the interpolated precision.

    `weights` is rows x resamples, and `truth` holds each resample's weight of truth boxes, or 1 for none.
    A recall within `slack` below a level reaches it. Most detections count alike at every threshold, so
    they are added up once, and each threshold adds only those that some other threshold ignores.

    `tied` marks the detections with the same image and score as the one before. COCO ranks ties by image,
    so such a run is gone through once for each copy of its image.
    """
    (row, hit, ignored), in_copy, thresholds, lanes = matched, work[3], out.shape[0], out.shape[2]
    common, start = work[0][2 * thresholds], 0
    while start < len(row):
        weight, stop, hits = weights[row[start]], start + 1, hit[start]
        while stop < len(tied) and tied[stop]:
            stop, hits = stop + 1, hits | hit[stop]
        if stop == start + 1 or hits == 0:
            for i in range(start, stop):
                if hit[i] or ignored[i]:
                    _add(hit[i], ignored[i], weight, truth, slack, work, out)
                else:  # by far the commonest case, which is not worth a call
                    for lane in range(lanes):
                        common[lane] += weight[lane]
        else:
            copies = 0
            for lane in range(lanes):
                copies = max(copies, int(weight[lane]))
            for copy in range(copies):
                for lane in range(lanes):
                    in_copy[lane] = weight[lane] > copy
                for i in range(start, stop):
                    _add(hit[i], ignored[i], in_copy, truth, slack, work, out)
        start = stop
    for t in range(thresholds):
        for k in range(RECALL_STEPS - 1, -1, -1):
            lower, higher = out[t, k], out[t, k + 1]
            for lane in range(lanes):
                lower[lane] = max(lower[lane], higher[lane])


@shared
def _outline(matched: Matched, weight: Array, truth: float, t: int, cuts: Array, curve: Array) -> int:
    """Find the curve's vertices, and return their number.

    A vertex is the first true positive past each recall level, or the last of all. So with up to 100 truth
    boxes every true positive is one. `cuts` gets their positions. The rows of `curve` get the weight of the
    true positives and of all detections so far, the interpolated precision, and the area so far.
    """
    row, hit, ignored = matched
    found, seen, count, reached, is_open = 0.0, 0.0, 0, 0, False
    for i in range(len(row)):
        seen += weight[row[i]] * (1 - (ignored[i] >> t & 1))
        if hit[i] >> t & 1:
            found += weight[row[i]]
            count += not is_open
            cuts[count - 1], curve[0, count - 1], curve[1, count - 1] = i, found, seen
            level = int(found * RECALL_STEPS / truth)
            is_open, reached = level == reached, level
    top = area = before = 0.0
    for v in range(count - 1, -1, -1):
        top = curve[2, v] = max(top, curve[0, v] / curve[1, v])
    for v in range(count):
        area = curve[3, v] = area + (curve[0, v] - before) * curve[2, v]
        before = curve[0, v]
    return count


@shared
def _area_without(
    matched: Matched, removed: Array, earlier: Array, last: int, t: int, cuts: Array, curve: Array
) -> float:
    """The area without the detections on the chain from `last` through `earlier`.

    The scan runs from the right, and stops where the curve has rejoined the whole sample's.
    """
    row, hit, ignored = matched
    less_found, less_seen, i = 0.0, 0.0, last
    while i >= 0:
        less_found += removed[row[i]] * (hit[i] >> t & 1)
        less_seen += removed[row[i]] * (1 - (ignored[i] >> t & 1))
        i = earlier[i]
    area, top, after, i = 0.0, 0.0, 0.0, last
    for v in range(len(cuts) - 1, -1, -1):
        while i > cuts[v]:
            less_found -= removed[row[i]] * (hit[i] >> t & 1)
            less_seen -= removed[row[i]] * (1 - (ignored[i] >> t & 1))
            i = earlier[i]
        if i < 0:
            less_found = less_seen = 0.0
        found, seen = curve[0, v] - less_found, curve[1, v] - less_seen
        area += (after - found) * top
        after = found
        if found > _ROUNDING * curve[0, v]:
            top = max(top, found / max(seen, found))
        if i < 0 and top == curve[2, v]:
            return area + curve[3, v]
    return area + after * top


@kernel
def leave_out_areas(
    matched: Matched,
    rows: tuple[Array, Array, Array],
    truth: float,
    thresholds: int,
    work: tuple[Array, Array, Array, Array, Array],
    out: Array,
) -> float:
    """Return the area under interpolated precision against true positives, averaged over the thresholds.

    `rows` holds each row's weight, its unit, and the weight that it loses when its unit is left out. `out`
    gets the change in the area when each unit is left out. In `work`, `last` must start as -1.
    """
    (weight, unit, removed), (last, present, earlier, cuts, curve) = rows, work
    row, units, total = matched[0], 0, 0.0
    for i in range(len(row)):
        own = unit[row[i]]
        if last[own] < 0:
            present[units] = own
            units += 1
        earlier[i], last[own] = last[own], i
    for t in range(thresholds):
        count = _outline(matched, weight, truth, t, cuts, curve)
        if count == 0:
            continue
        whole = curve[3, count - 1]
        total += whole / thresholds
        for own in present[:units]:
            area = _area_without(matched, removed, earlier, last[own], t, cuts[:count], curve)
            out[own] += (area - whole) / thresholds
    return total
