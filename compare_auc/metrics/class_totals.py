"""The base of the metrics of a model's own calls. Each is a function of three totals for each class.

The totals are the diagonal and the two margins of the confusion matrix, so the work grows with the rows plus
the classes.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
lazy from scipy import sparse

from compare_auc.arrays import Array
from compare_auc.errors import InputError, option
from compare_auc.inputs.outcomes.predicted import predicted_of
from compare_auc.inputs.sample import Sample
from compare_auc.metrics.base import Measurement, Metric, Resampler
from compare_auc.metrics.scored import Scored

_UNITS_AT_A_TIME = 16_384  # the counts are widened to floats for a sparse product, so it is done in pieces


class Totals(NamedTuple):
    """For each class, on the first axis: the weight that is rightly called it, is in it, and is called it."""

    right: Array
    true: Array
    called: Array


def hits_of(scored: Scored) -> Array:
    if "hits" not in scored.memo:
        predicted = predicted_of(scored.sample.outcome)
        scored.memo["hits"] = predicted.calls(scored.model).hits(predicted.actual)
    return scored.memo["hits"]


def totals_of(scored: Scored) -> Totals:
    if Totals not in scored.memo:
        sample, predicted = scored.sample, predicted_of(scored.sample.outcome)
        (codes, shares), count = predicted.calls(scored.model), len(predicted.labels)
        scored.memo[Totals] = Totals(
            np.bincount(predicted.actual, sample.weigh(hits_of(scored)), count),
            np.bincount(predicted.actual, sample.weights, count).astype(np.float64),
            np.bincount(codes, sample.weights, shares.shape[0]) @ shares,
        )
    return scored.memo[Totals]


def typical_by_class(scored: Scored) -> Array:
    """For each class, the mean weight of a row, when rows are picked by their weight."""
    sample, true = scored.sample, totals_of(scored).true
    squares = sample.weigh(sample.copy_weights)
    own = np.bincount(predicted_of(sample.outcome).actual, squares, len(true))
    return np.where(true > 0, over(own, true), own.sum() / true.sum())


def over(top: Any, bottom: Array) -> Array:
    """The ratio, or 0 for a class that has nothing to divide by."""
    return top / np.where(bottom > 0, bottom, np.inf)


@dataclass(frozen=True)
class OfCalls(Metric, ABC):
    """A subclass defines `combine` and its derivatives. Its resamples and its influence values follow."""

    outcomes = ("binary", "classes", "calls")
    rank_based = False
    uses_prevalence = True
    counted = True
    reads_whole_outcome = True
    needs_both_classes = False
    label: str  # the text form of the public metric

    def __str__(self) -> str:
        return self.label

    @property
    def methods(self) -> tuple[str, ...]:
        return "influence", "bootstrap"

    @abstractmethod
    def combine(self, totals: Totals, scored: Scored) -> Array:
        """The value in each resample, from classes x resamples totals."""

    @abstractmethod
    def gradient(self, scored: Scored, value: float) -> Totals:
        """The derivative of the value with respect to each total."""

    @abstractmethod
    def chance(self, shares: Array, scored: Scored) -> float:
        """The best value that can be expected without a model, when the classes have these shares."""

    def described(self, design: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in design.items() if name != "average"}

    def check(self, sample: Sample) -> Metric:
        """Influence values are centred within folds, so a fold must hold enough to vary."""
        if sample.fold is None:
            return self
        cure = t"Use fewer, or stratified, folds; or leave out {option('fold')} to pool the predictions."
        if np.bincount(sample.cell, sample.counts).max() < 2:
            raise InputError(t"Every fold has only one row. {cure}")
        actual = predicted_of(sample.outcome).actual
        folds, classes = len(np.unique(sample.fold)), len(np.unique(actual))
        cells = len(np.unique(sample.fold * (int(actual.max()) + 1) + actual))
        if cells < folds * classes and not (self.pools_classes or sample.segments.keys):
            raise InputError(t"For {self}, every fold needs every class, and some lack one. {cure}")
        return self

    def value(self, scored: Scored) -> float:
        return self.combine(Totals(*(total[:, None] for total in totals_of(scored))), scored)[0]

    def resampler(self, scored: Scored) -> Resampler:
        sample, predicted = scored.sample, predicted_of(scored.sample.outcome)
        (codes, shares), rows = predicted.calls(scored.model), np.arange(len(sample))
        true = shares[predicted.actual]
        by_row = sparse.hstack([sparse.diags(hits_of(scored)) @ true, true, shares[codes]])
        by_unit = sparse.csr_array((sample.weigh(np.ones(len(rows))), (scored.units, rows))) @ by_row
        starts = range(0, by_unit.shape[0], _UNITS_AT_A_TIME)
        pieces = [(start, by_unit[start : start + _UNITS_AT_A_TIME].T) for start in starts]

        def values(counts: Array) -> Array:
            sums: Any = sum(piece @ counts[start : start + piece.shape[1]] for start, piece in pieces)
            return self.combine(Totals(*np.split(sums, 3)), scored)

        return values

    def influence(self, scored: Scored, value: float) -> Array:
        predicted, slopes = predicted_of(scored.sample.outcome), self.gradient(scored, value)
        (codes, shares), actual = predicted.calls(scored.model), predicted.actual
        return slopes.right[actual] * hits_of(scored) + slopes.true[actual] + (shares @ slopes.called)[codes]

    def unseen_step(self, scored: Scored, value: float) -> float:
        """The most that the value can change by, when one row goes from a wrong call to the right one.

        A class of one row shows no variance at all, so such classes' steps add up as independent errors.
        """
        predicted = predicted_of(scored.sample.outcome)
        slopes, possible = self.gradient(scored, value), totals_of(scored).true > 0
        if predicted.focus is not None:
            possible[predicted.focus[0]] = True
        worst, next_worst = np.sort(np.append(slopes.called, slopes.called.max()))[:2]
        wrong = np.where(slopes.called == worst, next_worst, worst)
        steps = np.abs(slopes.right + slopes.called - wrong) * typical_by_class(scored)
        alone = np.bincount(predicted.actual, scored.sample.counts, len(steps)) == 1
        return float(max(steps[possible].max(), np.linalg.norm(steps[alone])))

    def baseline(self, scored: Scored) -> float:
        true = totals_of(scored).true
        return self.chance(true / true.sum(), scored) if np.count_nonzero(true) > 1 else np.nan

    def measure(self, sample: Sample, workers: int) -> Measurement:
        """A fold that lacks the sample's rarest class still has a chance level."""
        measured = super().measure(sample, workers)
        for segment in np.flatnonzero(np.isnan(measured.baseline[:, 0]) & (np.diff(sample.bounds) > 0)):
            measured.baseline[segment] = self.baseline(Scored(sample.only(int(segment)), sample.models[0]))
        return measured
