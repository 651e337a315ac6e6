"""Metrics at one operating point: a threshold, a level of the other rate, or the top k rows."""

from abc import abstractmethod
from dataclasses import dataclass, fields

import numpy as np

from compare_auc.arrays import Array
from compare_auc.errors import OptionError, check_count, check_number, option, register_note_template
from compare_auc.inputs.sample import Sample
from compare_auc.metrics.at_threshold import AtThreshold, check_threshold
from compare_auc.metrics.base import Metric, Resampler, overall_rows, prevalence
from compare_auc.metrics.ranked import RESAMPLED
from compare_auc.metrics.reach import near_crossing
from compare_auc.metrics.scored import Scored, crossing

_SLACK = 1e-13  # 1 - 0.9 is just under 0.1, yet one negative in ten meets a specificity of 0.9


def _slope(errors: Array, gains: Array, allowed: float, rows: float) -> float:
    """What a rising curve loses, for each row, when unseen rows use up some of the errors that are allowed.

    The loss is taken over four rows, which is the z^2 of them that a 95% interval allows for.
    """
    reached = np.append(0, gains)[
        np.searchsorted(errors, allowed + _SLACK - np.array([0, 4]) / rows, "right")
    ]
    return (reached[0] - reached[1]) / 4


@dataclass(frozen=True)
class _AtThresholdOrRank(AtThreshold):
    """A metric at a threshold, or at a point of the ranking that its second argument determines."""

    is_paired_share = True  # at a threshold, every model is judged on the same rows

    def __post_init__(self) -> None:
        other = fields(self)[1].name
        value = getattr(self, other)
        if (self.threshold is None) == (value is None):
            example = f"{self.name}({other}={100 if other == 'k' else 0.9})"
            raise OptionError(f"{self.name} needs either threshold or {other}, as in {example}.")
        if value is None:
            check_threshold(self.threshold)
        elif other == "k":
            check_count("k", value, 1, 10**12)
        else:
            check_number(other, value, 0, 1, closed=True)

    @property
    def rank_based(self) -> bool:  # type: ignore[override]
        return self.threshold is None

    @property
    def needs_both_classes(self) -> bool:  # type: ignore[override]
        return self.rank_based

    @property
    def methods(self) -> tuple[str, ...]:
        if self.rank_based:
            return RESAMPLED
        return (*super().methods, "mcnemar") if self.is_paired_share else super().methods

    def value(self, scored: Scored) -> float:
        return Metric.value(self, scored) if self.rank_based else super().value(scored)

    def resampler(self, scored: Scored) -> Resampler:
        return Metric.resampler(self, scored) if self.rank_based else super().resampler(scored)

    def resample(self, scored: Scored, counts: Array) -> Array:
        if not self.rank_based:
            return super().resample(scored, counts)
        return self.from_ranking(scored, counts, *scored.class_totals(counts))

    @abstractmethod
    def from_ranking(self, scored: Scored, counts: Array, negatives: Array, positives: Array) -> Array:
        """The value in each resample, given the class totals."""


@dataclass(frozen=True)
class Sensitivity(_AtThresholdOrRank):
    """The true-positive rate, at a threshold or at a required specificity.

    Parameters
    ----------
    threshold : float or category
        A score at or above it is called positive. For a model named in ``reverse``, a score at or below it
        is.
    specificity : float, optional
        Give this in place of ``threshold`` for the highest sensitivity of any threshold that has at least
        this specificity.

    Notes
    -----
    It is :math:`TP / (TP + FN)`. The ROC curve is not interpolated between thresholds.

    Examples
    --------
    >>> import compare_auc as ca
    >>> y, score = [0, 0, 0, 1, 1, 1], [0.1, 0.3, 0.6, 0.4, 0.7, 0.9]
    >>> result = ca.estimate(y, score, metric=ca.metrics.sensitivity(threshold=0.5))
    >>> round(float(result.loc[0, "estimate"]), 3)
    0.667
    """

    name = "sensitivity"
    specificity: float | None = None

    def parts(self, scored: Scored) -> tuple[Array, Array]:
        return self.called(scored) & scored.sample.positive, scored.sample.positive

    def from_ranking(self, scored: Scored, counts: Array, negatives: Array, positives: Array) -> Array:
        (_, tp), _ = crossing(scored, counts, (1, 0), (1 - (self.specificity or 0) + _SLACK) * negatives)
        return np.where(negatives > 0, tp / positives, np.nan)

    def deciding_ranks(self, scored: Scored) -> tuple[int, int] | None:
        return None if self.specificity is None else near_crossing(scored, (1, 0), 1 - self.specificity)

    def baseline(self, scored: Scored) -> float:
        return self.share_called(scored) if self.specificity is None else 1 - self.specificity

    def deciding_rows(self, class_rows: Array) -> Array:
        return class_rows[:, 0] * (np.nan if self.specificity is None else 1 - self.specificity)

    def unseen_step(self, scored: Scored, value: float) -> float:
        """Where the negatives set the cut-off, one more of them at the top moves it up."""
        step = 1 / scored.sample.effective_rows[0, 1]
        if self.specificity is None:
            return step
        fpr, tpr = scored.outline / scored.outline[:, -1:]
        return max(step, _slope(fpr, tpr, 1 - self.specificity, scored.sample.effective_rows[0, 0]))


@dataclass(frozen=True)
class Specificity(_AtThresholdOrRank):
    """The true-negative rate, at a threshold or at a required sensitivity.

    Parameters
    ----------
    threshold : float or category
        A score at or above it is called positive. For a model named in ``reverse``, a score at or below it
        is.
    sensitivity : float, optional
        Give this in place of ``threshold`` for the highest specificity of any threshold that has at least
        this sensitivity.

    Notes
    -----
    It is :math:`TN / (TN + FP)`. The ROC curve is not interpolated between thresholds.

    Examples
    --------
    >>> import compare_auc as ca
    >>> y, score = [0, 0, 0, 1, 1, 1], [0.1, 0.3, 0.6, 0.4, 0.7, 0.9]
    >>> result = ca.estimate(y, score, metric=ca.metrics.specificity(threshold=0.5))
    >>> round(float(result.loc[0, "estimate"]), 3)
    0.667
    """

    name = "specificity"
    sensitivity: float | None = None

    def parts(self, scored: Scored) -> tuple[Array, Array]:
        return ~(self.called(scored) | scored.sample.positive), ~scored.sample.positive

    def from_ranking(self, scored: Scored, counts: Array, negatives: Array, positives: Array) -> Array:
        if not self.sensitivity:
            return np.ones(counts.shape[1])
        _, (fp, _) = crossing(scored, counts, (0, 1), (self.sensitivity - _SLACK) * positives)
        return np.where(positives > 0, 1 - fp / negatives, np.nan)

    def deciding_ranks(self, scored: Scored) -> tuple[int, int] | None:
        return None if self.sensitivity is None else near_crossing(scored, (0, 1), self.sensitivity)

    def baseline(self, scored: Scored) -> float:
        return 1 - (self.share_called(scored) if self.sensitivity is None else self.sensitivity)

    def deciding_rows(self, class_rows: Array) -> Array:
        return class_rows[:, 1] * (np.nan if self.sensitivity is None else 1 - self.sensitivity)

    def unseen_step(self, scored: Scored, value: float) -> float:
        """Where the positives set the cut-off, one more of them at the bottom moves it down."""
        negatives, positives = scored.sample.effective_rows[0]
        if self.sensitivity is None:
            return 1 / negatives
        tnr, fnr = 1 - scored.outline[:, ::-1] / scored.outline[:, -1:]
        return max(1 / negatives, _slope(fnr, tnr, 1 - self.sensitivity, positives))


@dataclass(frozen=True)
class _AtThresholdOrTop(_AtThresholdOrRank):
    """Rows tied at the k-th place share the remaining places pro rata."""

    needs_both_classes = False
    k: int | None = None

    @property
    def uses_prevalence(self) -> bool:  # type: ignore[override]
        return self.rank_based

    @property
    def undefined(self) -> str:  # type: ignore[override]
        if self.k is None:
            return "No row is called positive." if self.name == "precision" else "There are no positives."
        return f"The segment, or a fold, has under {self.k:,} rows, or no positives to recall."

    @property
    def cluster_note(self) -> str:  # type: ignore[override]
        if self.k is None:
            return ""
        hint = register_note_template(
            t"For the ranking within each query or user, use {option('metric', 'group_auc')}."
        )
        return f"The top {self.k:,} rows are taken over all clusters, and not within each. {hint}"

    def check(self, sample: Sample) -> Metric:
        if self.k is not None and self.k > sample.n_rows:
            raise OptionError(f"{self} needs {self.k:,} rows, and there are {sample.n_rows:,.0f}.")
        return self

    def share_called(self, scored: Scored) -> float:
        """With weights, the top k stands for that share of the total weight."""
        if self.k is None:
            return super().share_called(scored)
        return share if (share := self.k / scored.sample.n_rows) <= 1 else np.nan

    def deciding_ranks(self, scored: Scored) -> tuple[int, int] | None:
        share = np.nan if self.k is None else self.share_called(scored)
        return None if np.isnan(share) else near_crossing(scored, (1, 1), share)

    def found(self, scored: Scored, counts: Array, called: Array) -> Array:
        before, after = crossing(scored, counts, (1, 1), called)
        step = (after - before).sum(axis=0)
        return before[1] + (after[1] - before[1]) * (called - before.sum(axis=0)) / np.where(
            step > 0, step, 1
        )


@dataclass(frozen=True)
class Precision(_AtThresholdOrTop):
    """The share of positives among the rows that are called positive, or among the top k rows.

    Parameters
    ----------
    threshold : float or category
        A score at or above it is called positive. For a model named in ``reverse``, a score at or below it
        is.
    k : int, optional
        Give this in place of ``threshold`` to call the k highest-ranked rows positive. Rows tied at the
        k-th place share the remaining places in proportion.

    Notes
    -----
    It is :math:`TP / (TP + FP)`. Chance is the prevalence.

    Examples
    --------
    >>> import compare_auc as ca
    >>> y, score = [0, 0, 0, 1, 1, 1], [0.1, 0.3, 0.6, 0.4, 0.7, 0.9]
    >>> result = ca.estimate(y, score, metric=ca.metrics.precision(threshold=0.35))
    >>> round(float(result.loc[0, "estimate"]), 3)
    0.75
    """

    name = "precision"
    is_paired_share = False
    uses_prevalence = True

    def parts(self, scored: Scored) -> tuple[Array, Array]:
        return (called := self.called(scored)) & scored.sample.positive, called

    def from_ranking(self, scored: Scored, counts: Array, negatives: Array, positives: Array) -> Array:
        called = self.share_called(scored) * (negatives + positives)
        return self.found(scored, counts, called) / called

    def baseline(self, scored: Scored) -> float:
        return prevalence(scored.sample)

    def unseen_step(self, scored: Scored, value: float) -> float:
        if self.k is None:
            return super().unseen_step(scored, value)
        return 1 / (self.share_called(scored) * overall_rows(scored.sample))


@dataclass(frozen=True)
class Recall(_AtThresholdOrTop):
    """The share of the positives that are called positive, or that are among the top k rows.

    Parameters
    ----------
    threshold : float or category
        A score at or above it is called positive. For a model named in ``reverse``, a score at or below it
        is.
    k : int, optional
        Give this in place of ``threshold`` to call the k highest-ranked rows positive. Rows tied at the
        k-th place share the remaining places in proportion.

    Notes
    -----
    It is :math:`TP / (TP + FN)`. At a threshold, it equals the sensitivity.

    Examples
    --------
    >>> import compare_auc as ca
    >>> y, score = [0, 0, 0, 1, 1, 1], [0.1, 0.3, 0.6, 0.4, 0.7, 0.9]
    >>> result = ca.estimate(y, score, metric=ca.metrics.recall(threshold=0.5))
    >>> round(float(result.loc[0, "estimate"]), 3)
    0.667
    """

    name = "recall"
    parts = Sensitivity.parts

    def unseen_step(self, scored: Scored, value: float) -> float:
        return 1 / scored.sample.effective_rows[0, 1]

    def from_ranking(self, scored: Scored, counts: Array, negatives: Array, positives: Array) -> Array:
        return self.found(scored, counts, self.share_called(scored) * (negatives + positives)) / positives

    def baseline(self, scored: Scored) -> float:
        return self.share_called(scored)
