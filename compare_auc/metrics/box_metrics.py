"""COCO's mean average precision and recall, with influence values from the jackknife over images.

A rare class has its truth in one or two images. A derivative, like a bootstrap, sees little of how much such
a class varies, and the jackknife, whose variance errs on the high side (Efron and Stein 1981), does.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, cast

import numpy as np

from compare_auc.arrays import Array
from compare_auc.errors import OptionError, check_choice, check_count, check_number, option
from compare_auc.inputs.boxes.truth import SIZES
from compare_auc.inputs.keys import dense
from compare_auc.inputs.outcomes.scenes import Scenes
from compare_auc.inputs.sample import Sample
from compare_auc.kernels.resample_boxes import RECALL_STEPS
from compare_auc.limits import MAX_ROWS
from compare_auc.metrics.base import Metric, Resampler
from compare_auc.metrics.class_bias import bias_allowance
from compare_auc.metrics.matched import Deletion, MatchedClass, matched_classes
from compare_auc.metrics.scored import Scored

_COCO_THRESHOLDS = tuple(np.linspace(0.5, 0.95, 10).tolist())


class Jackknife(NamedTuple):
    influence: Array  # of each unit
    bias: float


@dataclass(frozen=True)
class DetectionMetric(Metric, ABC):
    """A mean, over IoU thresholds and the classes that have truth, of an area over the class's truth."""

    outcomes = ("boxes",)
    reads_whole_outcome = True
    uses_prevalence = True
    needs_both_classes = False
    undefined = "These images have no truth box that the metric counts."
    counts_false_positives: ClassVar[bool]
    bias_rate: ClassVar[float]  # the bias falls as the number of images to minus this power

    iou: float | None = None
    size: str = "all"
    max_detections: int = 100

    def __post_init__(self) -> None:
        if self.iou is not None and self.iou != 1:
            check_number(f"{self.name}'s iou, unless it is 1,", self.iou, 0, 1)
        check_choice(f"{self.name}'s size", self.size, SIZES)
        check_count(f"{self.name}'s max_detections", self.max_detections, 1, MAX_ROWS)

    @property
    def methods(self) -> tuple[str, ...]:
        return "influence", "bootstrap"

    @property
    def bootstrap_interval(self) -> str:
        return "score"

    def rows_in_a_job(self, sample: Sample) -> float:
        detections = cast(Scenes, sample.outcome).detections.values()
        return max(len(own.image) for own in detections) / len(sample.segments)

    def check(self, sample: Sample) -> Metric:
        if self.size != "all" and cast(Scenes, sample.outcome).annotated.pixels is None:
            raise OptionError(
                t"{self} needs areas in pixels, but the boxes are normalized. Give each image's width and"
                t" height in {option('images')}."
            )
        return self

    @abstractmethod
    def of_class(self, own: MatchedClass, weights: Array, truth: Array, weighted: bool) -> Array:
        """One class's value in each resample, given the rows' weights and the truth's total in each."""

    @abstractmethod
    def areas(
        self, own: MatchedClass, weight: Array, truth: float, deletion: Deletion
    ) -> tuple[float, Array]:
        """One class's value times the weight of its truth, and the change in that without each unit."""

    def classes(self, scored: Scored) -> list[MatchedClass]:
        if self not in scored.memo:
            thresholds = _COCO_THRESHOLDS if self.iou is None else (float(self.iou),)
            hits_only = not self.counts_false_positives
            scored.memo[self] = list(
                matched_classes(scored, self.size, thresholds, self.max_detections, hits_only=hits_only)
            )
        return scored.memo[self]

    def resampler(self, scored: Scored) -> Resampler:
        classes, sample = self.classes(scored), scored.sample

        def mean(counts: Array) -> Array:
            weights = counts[scored.units]
            if sample.weights is not None:
                weights = weights * sample.weights[:, None]
                weights = weights if sample.weighted else np.rint(weights)  # whole numbers of images
            total, present = np.zeros((2, counts.shape[1]))
            for own in classes:
                truth = weights[own.truth_rows].sum(axis=0, dtype=np.float64)
                total += self.of_class(own, weights, truth, sample.weighted)
                present += truth > 0
            return total / present

        return mean

    def _jackknife(self, scored: Scored, deletion: Deletion, copies: Array) -> Jackknife:
        """Leave out each unit, or one of its `copies`. A class leaves the mean with its last truth box."""
        weight, classes = scored.sample.row_weights, self.classes(scored)
        (changes, lost), n = np.zeros((2, deletion.n_units)), copies.sum()
        values, holders, rises = np.zeros((3, len(classes)))
        for i, own in enumerate(classes):
            truth, unit = weight[own.truth_rows].sum(), deletion.unit[own.truth_rows]
            area, change = self.areas(own, weight, truth, deletion)
            removed = np.bincount(unit, deletion.removed[own.truth_rows], deletion.n_units)
            values[i], holders[i], left = area / truth, copies[removed > 0].sum(), truth - removed
            if holders[i] == 1:
                left[unit[0]] = np.inf
                lost[unit[0]] += 1
            change = (area + change) / left - values[i]
            changes += change
            rises[i] = (change * copies).sum() * (n - 1) / n
        kept = np.where(lost < len(classes), len(classes) - lost, np.nan)
        shifts = (changes + lost * values.mean()) / kept
        influence = ((shifts * copies).sum() / n - shifts) * copies * (n - 1) / n
        return Jackknife(influence, bias_allowance(values, holders, rises, self.bias_rate))

    def _by_row(self, scored: Scored) -> Jackknife:
        """With clusters, the images' own values are shifted so that they sum to their cluster's."""
        if (self, Jackknife) not in scored.memo:
            sample, size = scored.sample, len(scored.sample)
            weight = sample.weigh(np.ones(size))
            found = self._jackknife(
                scored, Deletion(np.arange(size), weight / sample.copies, size), sample.copies
            )
            if sample.cluster is not None:
                unit = dense(sample.cluster)
                count = int(unit.max()) + 1
                whole = self._jackknife(scored, Deletion(unit, weight, count), np.ones(count))
                shift = (whole.influence - np.bincount(unit, found.influence)) / np.bincount(unit, weight)
                found = Jackknife(found.influence + shift[unit] * weight, whole.bias)
            scored.memo[self, Jackknife] = found
        return scored.memo[self, Jackknife]

    def influence(self, scored: Scored, value: float) -> Array:
        return self._by_row(scored).influence / scored.sample.row_weights

    def bias(self, scored: Scored) -> float:
        return self._by_row(scored).bias if self.classes(scored) else np.nan

    def unseen_step(self, scored: Scored, value: float) -> float:
        """One more image holds, on average, this share of the truth, and may be all found or all missed."""
        has_truth = np.zeros(len(scored.sample), np.bool_)
        for own in self.classes(scored):
            has_truth[own.truth_rows] = True
        weights = scored.sample.weigh(has_truth.astype(np.float64))
        return (weights * weights / scored.sample.copies).sum() / weights.sum() ** 2


@dataclass(frozen=True)
class MeanAveragePrecision(DetectionMetric):
    """COCO's mean average precision (mAP) of an object detector. The outcome must be ``Boxes``.

    Parameters
    ----------
    iou : float, optional
        The least intersection over union (IoU) at which a detection matches a truth box. By default the
        result is the mean over 0.50, 0.55, ..., 0.95.
    size : {"all", "small", "medium", "large"}, default "all"
        The objects that count. The sizes are divided at areas of 32 x 32 and 96 x 96 pixels.
    max_detections : int, default 100
        How many detections of each class count in each image, from the highest score down.

    Notes
    -----
    A class's average precision is the mean, over the recalls 0, 0.01, ..., 1, of the highest precision at
    that recall or above. The mAP is its mean over the classes that have truth. On few images it tends to
    lie above its value on many, and the interval allows for that.

    Examples
    --------
    The detection overlaps its object with an IoU of 0.72, so it matches at five of the ten thresholds.

    >>> import compare_auc as ca
    >>> truth = ca.Boxes([{"image_id": 1, "category_id": 1, "bbox": [0, 0, 100, 100]}])
    >>> found = [{"image_id": 1, "category_id": 1, "bbox": [0, 0, 100, 72], "score": 0.9}]
    >>> ca.estimate(truth, found, metric=["map", ca.metrics.map(iou=0.5)])["estimate"].tolist()
    [0.5, 1.0]
    """

    name = "map"
    is_maximum = finds_own_bias = True
    counts_false_positives = True
    bias_rate = 0.5  # interpolation takes a maximum, whose bias is a multiple of its standard error

    def of_class(self, own: MatchedClass, weights: Array, truth: Array, weighted: bool) -> Array:
        return own.precision(weights, truth, weighted).mean(axis=(0, 1))

    def areas(
        self, own: MatchedClass, weight: Array, truth: float, deletion: Deletion
    ) -> tuple[float, Array]:
        """The whole area stands in for its 101 readings, whose jumps would make a jackknife erratic."""
        return own.areas(weight, truth, deletion)

    def unseen_step(self, scored: Scored, value: float) -> float:
        """One more image may also carry a curve's end past a recall level, which adds a whole reading.

        That jump does not shrink as images are added. The curves jump independently of one another.
        """
        curves = self.curves(scored)
        jumps = np.where(curves > 0, curves, curves[:, :1]).min(axis=1) / (RECALL_STEPS + 1)
        return max(super().unseen_step(scored, value), np.sqrt((jumps**2).sum()) / max(len(jumps), 1))

    def curves(self, scored: Scored) -> Array:
        """The interpolated precision at each recall level, with a row for each class and IoU threshold."""
        weight = scored.sample.row_weights[:, None]
        curves = [
            own.precision(weight, weight[own.truth_rows].sum(axis=0), scored.sample.weighted)[:, :, 0]
            for own in self.classes(scored)
        ]
        return np.vstack([np.empty((0, RECALL_STEPS + 1)), *curves])


@dataclass(frozen=True)
class MeanAverageRecall(DetectionMetric):
    """COCO's mean average recall (mAR) of an object detector. The outcome must be ``Boxes``.

    Parameters
    ----------
    iou : float, optional
        The least intersection over union (IoU) at which a detection matches a truth box. By default the
        result is the mean over 0.50, 0.55, ..., 0.95.
    size : {"all", "small", "medium", "large"}, default "all"
        The objects that count. The sizes are divided at areas of 32 x 32 and 96 x 96 pixels.
    max_detections : int, default 100
        How many detections of each class count in each image, from the highest score down.

    Notes
    -----
    It is the share of a class's truth boxes that are matched, averaged over the classes that have truth.

    Examples
    --------
    Both objects are found, but a limit of one detection leaves room for only one of them.

    >>> import compare_auc as ca
    >>> objects = [{"image_id": 1, "category_id": 1, "bbox": [x, 0, 10, 10]} for x in (0, 50)]
    >>> found = [box | {"score": 0.9} for box in objects]
    >>> metrics = ["mar", ca.metrics.mar(max_detections=1)]
    >>> ca.estimate(ca.Boxes(objects), found, metric=metrics)["estimate"].tolist()
    [1.0, 0.5]
    """

    name = "mar"
    counts_false_positives = False
    bias_rate = 1  # as for any ratio of sums

    def of_class(self, own: MatchedClass, weights: Array, truth: Array, weighted: bool) -> Array:
        row, share = own.found()
        return np.einsum("i,ij->j", share, weights[row]) / np.where(truth > 0, truth, 1)

    def areas(
        self, own: MatchedClass, weight: Array, truth: float, deletion: Deletion
    ) -> tuple[float, Array]:
        row, share = own.found()
        lost = np.bincount(deletion.unit[row], share * deletion.removed[row], deletion.n_units)
        return (share * weight[row]).sum(), -lost


_BY_SIZE = ("small", "medium", "large")

# The twelve numbers of the COCO API's summary, in its order.
COCO: tuple[Metric, ...] = (
    *(MeanAveragePrecision(iou) for iou in (None, 0.5, 0.75)),
    *(MeanAveragePrecision(size=size) for size in _BY_SIZE),
    *(MeanAverageRecall(max_detections=most) for most in (1, 10, 100)),
    *(MeanAverageRecall(size=size) for size in _BY_SIZE),
)
