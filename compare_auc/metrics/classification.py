"""Accuracy, balanced accuracy, the F-score and MCC: at a threshold, or of the model's own calls."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from compare_auc.arrays import Array
from compare_auc.errors import InputError, OptionError, check_number, listing, option
from compare_auc.inputs.outcomes.classes import Classes
from compare_auc.inputs.outcomes.predicted import Predicted, predicted_of
from compare_auc.inputs.sample import Sample
from compare_auc.metrics import confusion
from compare_auc.metrics.at_threshold import AtThreshold, check_threshold
from compare_auc.metrics.base import Metric, prevalence, typical_weights
from compare_auc.metrics.scored import Scored
from compare_auc.metrics.sums import FunctionOfSums


@dataclass(frozen=True)
class _AtThresholdOrCalled(Metric, ABC):
    """The class computes the metric at a threshold. With none, `check` gives the metric of the calls."""

    outcomes = ("binary", "classes", "calls")
    counted = True
    threshold: Any = None

    def __post_init__(self) -> None:
        if self.threshold is not None:
            check_threshold(self.threshold)

    def check(self, sample: Sample) -> Metric:
        if self.threshold is None:
            return self.of_calls(predicted_of(sample.outcome)).check(sample)
        return self.over_classes(sample.outcome) if isinstance(sample.outcome, Classes) else self

    @abstractmethod
    def of_calls(self, predicted: Predicted) -> Metric: ...

    def over_classes(self, classes: Classes) -> Metric:
        """The metric to average over two-class problems, each at the threshold."""
        return self


def judges_calls(metric: Metric) -> bool:
    return isinstance(metric, _AtThresholdOrCalled) and metric.threshold is None


def depends_on_positive_class(metric: Metric) -> bool:
    """Whether `metric` has a threshold, and changes if the two classes swap roles."""
    is_symmetric = isinstance(metric, Accuracy | BalancedAccuracy | Mcc)
    return getattr(metric, "threshold", None) is not None and not is_symmetric


@dataclass(frozen=True)
class Accuracy(_AtThresholdOrCalled, AtThreshold):
    """The share of rows that are classified correctly.

    Parameters
    ----------
    threshold : float or category, optional
        A score at or above it is called positive. For a model named in ``reverse``, a score at or below it
        is. Without it, the model's own calls are judged: a column of predicted labels, or its top class
        from a score for each class. Classes that tie for the top share the row equally.

    Notes
    -----
    It is :math:`(TP + TN) / n`. Chance is the share of the largest class. With a threshold and several
    classes, it is a mean over two-class problems, which is often far higher than the accuracy. Results then
    name it ``one_vs_rest_accuracy`` or ``one_vs_one_accuracy``.

    Examples
    --------
    >>> import compare_auc as ca
    >>> y, score = [0, 0, 0, 1, 1, 1], [0.1, 0.3, 0.6, 0.4, 0.7, 0.9]
    >>> result = ca.estimate(y, score, metric=ca.metrics.accuracy(threshold=0.5))
    >>> round(float(result.loc[0, "estimate"]), 3)
    0.667
    >>> y, called = list("aaaabbcc"), list("aaabbccc")
    >>> round(float(ca.estimate(y, called, metric="accuracy").loc[0, "estimate"]), 3)
    0.75
    """

    name = "accuracy"
    uses_prevalence = True

    @property
    def methods(self) -> tuple[str, ...]:
        return *super().methods, "mcnemar"

    def of_calls(self, predicted: Predicted) -> Metric:
        return confusion.AccuracyOfCalls(str(self))

    def over_classes(self, classes: Classes) -> Metric:
        return (_OneVsOneAccuracy if classes.scheme == "ovo" else _OneVsRestAccuracy)(self.threshold)

    def parts(self, scored: Scored) -> tuple[Array, Array]:
        return self.called(scored) == scored.sample.positive, np.ones(len(scored.sample))

    def baseline(self, scored: Scored) -> float:
        return max(share := prevalence(scored.sample), 1 - share)


@dataclass(frozen=True)
class _OneVsRestAccuracy(Accuracy):
    """The mean accuracy of each class against the rest, at a threshold."""

    name = "one_vs_rest_accuracy"
    outcomes = ("classes",)  # type: ignore[assignment]

    def __post_init__(self) -> None:
        AtThreshold.__post_init__(self)


@dataclass(frozen=True)
class _OneVsOneAccuracy(_OneVsRestAccuracy):
    """The mean accuracy of each class against each other class, at a threshold."""

    name = "one_vs_one_accuracy"


@dataclass(frozen=True)
class FScore(_AtThresholdOrCalled, AtThreshold):
    r"""The weighted harmonic mean of precision and recall.

    Parameters
    ----------
    threshold : float or category, optional
        A score at or above it is called positive. For a model named in ``reverse``, a score at or below it
        is. Without it, the model's own calls are judged: a column of predicted labels, or its top class
        from a score for each class. Classes that tie for the top share the row equally.
    beta : float, default 1
        How many times as important recall is as precision.

    Notes
    -----
    It is :math:`(1 + \beta^2) TP / ((1 + \beta^2) TP + \beta^2 FN + FP)`. With two classes it is that of the
    positive class, unless ``multi_class`` or ``average`` is given. Otherwise it follows the call's
    ``average``, over the classes that are true of some row or that the model calls. Chance is the best value
    that calls made at random can expect; with two classes, that of calling every row positive.

    Examples
    --------
    >>> import compare_auc as ca
    >>> y, score = [0, 0, 0, 1, 1, 1], [0.1, 0.3, 0.6, 0.4, 0.7, 0.9]
    >>> result = ca.estimate(y, score, metric=ca.metrics.f_score(threshold=0.35))
    >>> round(float(result.loc[0, "estimate"]), 3)
    0.857
    >>> y, called = list("aaaabbcc"), list("aaabbccc")
    >>> round(float(ca.estimate(y, called, metric="f_score").loc[0, "estimate"]), 3)
    0.719
    """

    name = "f_score"
    uses_prevalence = True
    beta: float = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("beta", self.beta, 1e-6, 1e6, closed=True)

    def of_calls(self, predicted: Predicted) -> Metric:
        if predicted.average == "micro":
            return confusion.AccuracyOfCalls(str(self), "micro")
        if predicted.average == "binary" and predicted.focus is None:
            raise InputError(
                t"The labels in {predicted.name!r} are {listing(predicted.labels)}. For f_score, say which is"
                t" positive with {option('pos_label')}, or pass {option('average', 'macro')} to average"
                t" over the classes."
            )
        return confusion.FScoreOfCalls(str(self), float(self.beta) ** 2, predicted.average)

    def parts(self, scored: Scored) -> tuple[Array, Array]:
        called, positive, square = self.called(scored), scored.sample.positive, float(self.beta) ** 2
        return (1 + square) * (called & positive), square * positive + called

    def unseen_step(self, scored: Scored, value: float) -> float:
        """Return the largest change in the F-score when one row's predicted label changes.

        With D the denominator, a positive moves it by (1 + beta^2 - F) / D and a negative by F / D. F1 is
        2 J / (1 + J) for the proportion J = TP / (TP + FP + FN), and at F1 = 0 or 1 this step gives
        Wilson's limit for J.
        """
        slopes = np.array([value, 1 + float(self.beta) ** 2 - value]) / self.sums(scored).totals[1, 0]
        return float((slopes * typical_weights(scored.sample)).max())

    def baseline(self, scored: Scored) -> float:
        """Calling every row positive: the best that can be done without the scores."""
        share, square = prevalence(scored.sample), self.beta**2
        return (1 + square) * share / (square * share + 1)


@dataclass(frozen=True)
class Mcc(_AtThresholdOrCalled, FunctionOfSums):
    r"""Matthews' correlation coefficient between the labels and the calls.

    Parameters
    ----------
    threshold : float or category, optional
        A score at or above it is called positive. For a model named in ``reverse``, a score at or below it
        is. Without it, the model's own calls are judged: a column of predicted labels, or its top class
        from a score for each class. Classes that tie for the top share the row equally.

    Notes
    -----
    It is :math:`(TP \cdot TN - FP \cdot FN) / \sqrt{(TP + FP)(TP + FN)(TN + FP)(TN + FN)}`. Chance is 0.
    With more classes, it is the correlation between the rows' indicators of their true and their called
    class. With no threshold, a model that gives every row the same call has 0, as in scikit-learn.

    Examples
    --------
    >>> import compare_auc as ca
    >>> y, score = [0, 0, 0, 1, 1, 1], [0.1, 0.3, 0.6, 0.4, 0.7, 0.9]
    >>> result = ca.estimate(y, score, metric=ca.metrics.mcc(threshold=0.65))
    >>> round(float(result.loc[0, "estimate"]), 3)
    0.707
    >>> y, called = list("aaaabbcc"), list("aaabbccc")
    >>> round(float(ca.estimate(y, called, metric="mcc").loc[0, "estimate"]), 3)
    0.634
    """

    name = "mcc"
    undefined = "Every row is given the same call."

    def of_calls(self, predicted: Predicted) -> Metric:
        return confusion.MccOfCalls(str(self))

    @property
    def bounds(self) -> tuple[float, float]:
        return -1.0, 1.0

    def features(self, scored: Scored) -> list[Array]:
        return _cells(scored, self.threshold)

    def combine(self, sums: Array) -> Array:
        tp, fp, fn, tn = sums
        return (tp * tn - fp * fn) / np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))

    def baseline(self, scored: Scored) -> float:
        return 0.0

    def unseen_step(self, scored: Scored, value: float) -> float:
        """An unseen row could fall in any cell of the confusion matrix."""
        gradient = self.gradient(self.sums(scored).totals)[:, 0]
        return float(np.abs(gradient * typical_weights(scored.sample)[[1, 0, 1, 0]]).max())


@dataclass(frozen=True)
class BalancedAccuracy(_AtThresholdOrCalled, FunctionOfSums):
    """The mean, over the classes, of the share of each that is called rightly.

    Parameters
    ----------
    threshold : float or category, optional
        A score at or above it is called positive. For a model named in ``reverse``, a score at or below it
        is. Without it, the model's own calls are judged: a column of predicted labels, or its top class
        from a score for each class. Classes that tie for the top share the row equally.

    Notes
    -----
    With two classes, it is the mean of the sensitivity and the specificity. A class that no row has is left
    out. Chance is 1 over the number of classes.

    Examples
    --------
    >>> import compare_auc as ca
    >>> y, called = list("aaaaaabb"), list("aaaaaaab")
    >>> ca.estimate(y, called, metric=["accuracy", "balanced_accuracy"])["estimate"].tolist()
    [0.875, 0.75]
    """

    name = "balanced_accuracy"
    uses_prevalence = False

    def of_calls(self, predicted: Predicted) -> Metric:
        return confusion.BalancedAccuracyOfCalls(str(self))

    def over_classes(self, classes: Classes) -> Metric:
        if classes.scheme == "multilabel":
            return self
        raise OptionError("With several classes, balanced_accuracy judges the top class. Give no threshold.")

    def features(self, scored: Scored) -> list[Array]:
        return _cells(scored, self.threshold)

    def combine(self, sums: Array) -> Array:
        tp, fp, fn, tn = sums
        return (tp / (tp + fn) + tn / (tn + fp)) / 2

    def baseline(self, scored: Scored) -> float:
        return 0.5

    def unseen_step(self, scored: Scored, value: float) -> float:
        return float(0.5 / scored.sample.effective_rows.min())


def _cells(scored: Scored, threshold: Any) -> list[Array]:
    called, positive = scored.score.called(threshold), scored.sample.positive
    return [called & positive, called & ~positive, ~called & positive, ~called & ~positive]
