"""One detector's matches on the images of one segment, read under resamples or with units left out."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np

from compare_auc.arrays import Array
from compare_auc.errors import OptionError, option
from compare_auc.inputs.outcomes.scenes import Scenes
from compare_auc.kernels.resample_boxes import RECALL_STEPS, Matched, leave_out_areas, trace_precision
from compare_auc.metrics.scored import Scored

_ROUNDING = 1e-12  # the relative error in a sum of sampling weights, at most


class Deletion(NamedTuple):
    """What a jackknife leaves out in turn: each row's unit, and the weight that the row then loses."""

    unit: Array
    removed: Array
    n_units: int


@dataclass(frozen=True)
class MatchedClass:
    """The truth and the ranked detections of one class."""

    truth_rows: Array  # the row of each box that is to be found
    detections: Matched  # without those scored below every true positive, which change no measure
    tied: Array  # whether each has the image and score of the one before; empty if no image has copies
    thresholds: int

    def precision(self, weights: Array, truth: Array, weighted: bool) -> Array:
        """The interpolated precision, as thresholds x recall levels x resamples."""
        lanes = weights.shape[1]
        out = np.zeros((self.thresholds, RECALL_STEPS + 1, lanes))
        sums = np.zeros((2 * self.thresholds + 1, lanes))
        work = sums, np.empty(lanes), np.empty(lanes, np.uint32), np.empty(lanes, weights.dtype)
        totals = np.where(truth > 0, truth, 1)
        trace_precision(self.detections, self.tied, weights, totals, _ROUNDING * weighted, work, out)
        return out

    def found(self) -> tuple[Array, Array]:
        """The rows of the true positives, and the share of the thresholds at which each is one."""
        row, hit, _ = self.detections
        hits = np.flatnonzero(hit)
        return row[hits], np.bitwise_count(hit[hits]) / self.thresholds

    def areas(self, weight: Array, truth: float, deletion: Deletion) -> tuple[float, Array]:
        """The area under precision against true positives, and its change without each unit."""
        size, vertices = len(self.detections[0]), RECALL_STEPS + 2
        chains = np.full(deletion.n_units, -1), np.empty(size, np.int64), np.empty(size, np.int64)
        work = *chains, np.empty(vertices, np.int64), np.empty((4, vertices))
        rows, changes = (weight, deletion.unit, deletion.removed), np.zeros(deletion.n_units)
        return leave_out_areas(self.detections, rows, truth, self.thresholds, work, changes), changes


def matched_classes(
    scored: Scored, size: str, thresholds: tuple[float, ...], most: int, *, hits_only: bool = False
) -> Iterator[MatchedClass]:
    """Each class that has truth in these images, with its `most` best detections in each image."""
    scenes = cast(Scenes, scored.sample.outcome)
    truth, detections = scenes.annotated, scenes.detections[scored.model]
    (hit, ignored), counted = detections.matches(size, thresholds), truth.counted(size)
    row_of = np.full(len(truth.image_ids), -1)
    row_of[scenes.image] = np.arange(len(scenes.image))
    if np.count_nonzero(row_of >= 0) < len(scenes.image):
        raise OptionError(
            t"{option('method', 'simulation')} repeats images, which would make a rare class look well"
            t" measured. Leave out {option('method')}."
        )
    sample = scored.sample
    has_copies = not sample.weighted and (sample.unit is not None or sample.counts is not None)
    for label in scenes.labels:
        own = slice(*truth.bounds[label : label + 2])
        truth_rows = row_of[truth.image[own][counted[own]]]
        truth_rows = truth_rows[truth_rows >= 0]
        if len(truth_rows) == 0:
            continue
        own = slice(*detections.bounds[label : label + 2])
        matters = hit[own] != 0 if hits_only else ignored[own] != 2 ** len(thresholds) - 1
        kept = own.start + np.flatnonzero(matters & (detections.place[own] < most))
        hits = kept[hit[kept] != 0]
        if has_copies and len(hits):  # a later tie precedes the last true positive of the next copy
            kept = kept[detections.score[kept] >= detections.score[hits[-1]]]
        else:
            kept = kept[kept <= hits.max(initial=-1)]
        row = row_of[detections.image[kept]]
        if len(scenes.image) < len(row_of):
            kept, row = kept[row >= 0], row[row >= 0]
        tied = np.zeros(len(kept) * has_copies, np.bool_)
        if has_copies:
            tied[1:] = (row[1:] == row[:-1]) & (detections.score[kept[1:]] == detections.score[kept[:-1]])
        yield MatchedClass(truth_rows, (row, hit[kept], ignored[kept]), tied, len(thresholds))
