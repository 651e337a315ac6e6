"""Metrics of the whole ranking besides the areas under the ROC curve: KS and average precision."""

from dataclasses import dataclass

import numpy as np

from compare_auc.arrays import Array
from compare_auc.errors import check_choice
from compare_auc.inputs.sample import ClassSizes, Sample
from compare_auc.kernels import resample_scans
from compare_auc.kernels.ranking import add_precisions
from compare_auc.metrics.base import Measurement, Metric, typical_weights
from compare_auc.metrics.reach import near_least_loss
from compare_auc.metrics.scanned import Scanned, Stretches
from compare_auc.metrics.scored import Scored

RESAMPLED = ("bootstrap", "permutation")


@dataclass(frozen=True)
class Ks(Metric):
    r"""The Kolmogorov-Smirnov statistic: the widest gap between the two classes' score distributions.

    Notes
    -----
    It is :math:`\max_t |\mathrm{TPR}(t) - \mathrm{FPR}(t)|` over all thresholds :math:`t`. A maximum has
    no stable influence values, so its variance comes from resampling.

    Examples
    --------
    >>> import compare_auc as ca
    >>> y, score = [0, 0, 0, 1, 1, 1], [0.1, 0.3, 0.6, 0.4, 0.7, 0.9]
    >>> result = ca.estimate(y, score, metric=ca.metrics.ks())
    >>> round(float(result.loc[0, "estimate"]), 3)
    0.667
    """

    name = "ks"
    counted = True
    is_kolmogorov_distance = True
    is_maximum = True

    @property
    def natural_range(self) -> tuple[float, float]:
        return -1.0, 1.0  # that of tpr - fpr, which varies most at 0

    @property
    def methods(self) -> tuple[str, ...]:
        return RESAMPLED

    def resample(self, scored: Scored, counts: Array) -> Array:
        negatives, positives = scored.class_totals(counts)
        widest = np.zeros(counts.shape[1])
        for fp, tp in scored.pieces(counts):
            resample_scans.keep_widest_gap(fp, tp, negatives, positives, widest)
        return widest / (negatives * positives)

    def deciding_ranks(self, scored: Scored) -> tuple[int, int]:
        return near_least_loss(scored, lambda fp, fn, n, p: -np.abs(1 - fn / p - fp / n))

    def baseline(self, scored: Scored) -> float:
        return 0.0


@dataclass(frozen=True)
class AveragePrecision(Scanned):
    r"""The area under the precision-recall curve.

    Parameters
    ----------
    interpolation : {"step", "trapezoid", "101-point"}, default "step"
        How the curve's points are joined: by steps, as in scikit-learn, or by straight lines.
        ``"101-point"`` is COCO's mean, over recalls of 0, 0.01, ..., 1, of the best precision at that
        recall or above.

    Notes
    -----
    By steps it is :math:`\sum_k (R_k - R_{k-1}) P_k`, where :math:`R_k` and :math:`P_k` are the recall and
    the precision at the k-th highest distinct score. Chance is the prevalence.

    Examples
    --------
    >>> import compare_auc as ca
    >>> y, score = [0, 0, 0, 1, 1, 1], [0.1, 0.3, 0.6, 0.4, 0.7, 0.9]
    >>> result = ca.estimate(y, score, metric=ca.metrics.average_precision())
    >>> round(float(result.loc[0, "estimate"]), 3)
    0.917
    """

    name = "average_precision"
    uses_prevalence = True
    interpolation: str = "step"

    def __post_init__(self) -> None:
        check_choice("interpolation", self.interpolation, ("step", "trapezoid", "101-point"))

    @property
    def is_maximum(self) -> bool:  # type: ignore[override]
        return self.interpolation == "101-point"

    @property
    def methods(self) -> tuple[str, ...]:
        return RESAMPLED if self.interpolation == "101-point" else ("influence", *RESAMPLED)

    def resample(self, scored: Scored, counts: Array) -> Array:
        if self.interpolation == "101-point":
            return _interpolated_precision(scored, counts)
        offsets, area = (1,) if self.interpolation == "step" else (0, 1), np.zeros(counts.shape[1])
        for fp, tp in scored.pieces(counts):
            for offset in offsets:
                resample_scans.add_precision(fp, tp, offset, area)
        return area / (len(offsets) * tp[-1])

    def scan(self, stretches: Stretches, sizes: ClassSizes, out: Array, flipped: Array | None) -> Array:
        ranking, bounds, weights, segment, above = stretches
        at_start = 0.5 if self.interpolation == "trapezoid" else 0.0
        extra = _compute_extra_weights(sizes, segment)
        return add_precisions(ranking, bounds, weights, out, above, at_start, extra)

    @np.errstate(divide="ignore", invalid="ignore")
    def from_totals(self, totals: Array, sizes: ClassSizes) -> Measurement:
        """A positive ranked last would take its share of the value, and a negative ranked first dilute it.

        The precision at a positive counts that positive, so it is too high by (1 - precision) / rank. It is
        higher still if the negatives were down-sampled: see `_compute_extra_weights`.
        """
        negatives, positives, area, _, _, diluted, by_excess, counted_twice = np.moveaxis(totals, -1, 0)
        positives = np.where(negatives * positives > 0, positives, np.nan)
        of_negative, of_positive = typical_weights(sizes, slice(None)).T[:, :, None]
        value = np.minimum(area / positives, 1)
        step = np.maximum(of_negative * diluted, of_positive * value) / positives
        excess = _compute_extra_weights(sizes, slice(None))[:, 1:]
        bias = (of_positive * counted_twice + excess * by_excess) / positives
        return Measurement(value, None, positives / (negatives + positives), step, bias, np.nan * value)

    def centring(self, totals: Array, onwards: Array) -> tuple[Array, Array]:
        """A row changes the precision at every later positive; a positive also adds its own."""
        positives = np.where(totals[..., 0] * totals[..., 1] > 0, totals[..., 1], np.inf)
        return np.stack(
            [onwards[..., 3], totals[..., 2] / positives - onwards[..., 4]], axis=-1
        ), 1 / positives

    def measure(self, sample: Sample, workers: int) -> Measurement:
        measured = super().measure(sample, workers)
        if self.interpolation != "101-point":
            return measured
        return measured._replace(estimate=Metric.measure(self, sample, workers).estimate, influence=None)


def _compute_extra_weights(sizes: ClassSizes, segment: Array | slice) -> Array:
    """Return, as segments x 2, the weights of negatives that are supposed to be ranked first.

    The first is that of one unseen negative. The second is half of the amount by which it outweighs a
    positive, as in Haldane's correction: positives above the first sampled negative get a precision of 1,
    although that negative stands for others above them.
    """
    negative, positive = typical_weights(sizes, segment).T
    return np.column_stack([negative, np.maximum(negative - positive, 0) / 2])


def _interpolated_precision(scored: Scored, counts: Array) -> Array:
    """The mean, over recalls of 0, 0.01, ... 1, of the best precision at that recall or above."""
    positives, best = scored.class_totals(counts)[1], np.zeros((101, counts.shape[1]))
    for fp, tp in scored.pieces(counts):
        resample_scans.keep_best_precision(fp, tp, positives, best)
    return np.where(positives > 0, np.maximum.accumulate(best[::-1]).mean(axis=0), np.nan)
