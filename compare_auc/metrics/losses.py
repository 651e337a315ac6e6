"""Proper scoring rules, which read the scores as probabilities. Lower is better."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from compare_auc.arrays import Array
from compare_auc.errors import InputError, OptionError, option
from compare_auc.inputs.outcomes.classes import Classes
from compare_auc.inputs.sample import Sample
from compare_auc.metrics.base import HasHorizon, Metric, overall_rows, prevalence, typical_weights
from compare_auc.metrics.ratio import Ratio
from compare_auc.metrics.scored import Scored
from compare_auc.metrics.sums import FunctionOfSums


def check_probabilities(sample: Sample, purpose: str) -> None:
    for scores in sample.outcome.all_scores(sample):
        for model, score in scores.items():
            if score.is_probability:
                continue
            need = f"{purpose} needs probabilities of the positive class, from 0 to 1, but {model!r}"
            if score.reverse or score.categorical:
                kind = t"in {option('reverse')}" if score.reverse else "a category"
                raise InputError(t"{need} is {kind}.")
            raise InputError(f"{need} runs from {score.as_floats().min():g} to {score.as_floats().max():g}.")


@dataclass(frozen=True)
class _Loss(HasHorizon, Ratio):
    """A mean loss. Its chance level is the loss of predicting the prevalence for every row."""

    higher_is_better = False
    uses_prevalence = True

    def check(self, sample: Sample) -> Metric:
        check_probabilities(sample, self.name)
        classes = sample.outcome
        if not isinstance(classes, Classes) or classes.scheme == "multilabel":
            return self
        if (classes.scheme, classes.average) != ("ovr", "macro"):
            raise OptionError(
                t"{self.name} scores all the classes at once. Pass {option('multi_class', 'ovr')}, and leave"
                t" {option('average')} out or, for each class's own loss, make it None."
            )
        return _ClassBrier() if isinstance(self, Brier) else _ClassLogLoss()

    @abstractmethod
    def loss(self, given: Array) -> Array:
        """Each row's loss, from the probability given to its true label."""

    def parts(self, scored: Scored) -> tuple[Array, Array]:
        values = scored.score.as_floats()
        return self.loss(np.where(scored.sample.positive, values, 1 - values)), np.ones(len(values))

    def unseen_step(self, scored: Scored, value: float) -> float:
        """A row of either class could get any of the scores that this model is seen to give."""
        if self.reads_whole_outcome:
            return super().unseen_step(scored, value)
        sample, ends = scored.sample, scored.score_range
        losses = self.loss(np.array([1 - ends, ends]))  # classes x ends
        if ends[0] == ends[1]:  # then the rows differ only by their labels
            return (np.ptp(losses[sample.class_rows[0] > 0]) or min(self.span, 1)) / overall_rows(sample)
        return (np.ptp(losses, axis=1) * typical_weights(sample)).max() / sample.class_weights.sum()


@dataclass(frozen=True)
class Brier(_Loss):
    """The Brier score, which is the mean squared error of the probabilities. Lower is better.

    Parameters
    ----------
    time : float, optional
        For a survival outcome, the horizon: the positives are the rows with the event by this time.

    Notes
    -----
    It is the mean of :math:`(p_i - y_i)^2`, where :math:`p_i` is the score and :math:`y_i` is 0 or 1. With
    several classes, the squared errors are summed over the classes.

    References
    ----------
    Brier (1950), Monthly Weather Review 78, 1-3.

    Examples
    --------
    >>> import compare_auc as ca
    >>> y, score = [0, 0, 0, 1, 1, 1], [0.1, 0.3, 0.6, 0.4, 0.7, 0.9]
    >>> result = ca.estimate(y, score, metric=ca.metrics.brier())
    >>> round(float(result.loc[0, "estimate"]), 3)
    0.153
    """

    name = "brier"

    def loss(self, given: Array) -> Array:
        return (1 - given) ** 2

    def parts(self, scored: Scored) -> tuple[Array, Array]:
        return (scored.score.as_floats() - scored.sample.positive) ** 2, np.ones(len(scored.sample))

    def baseline(self, scored: Scored) -> float:
        return (share := prevalence(scored.sample)) * (1 - share)


@dataclass(frozen=True)
class LogLoss(_Loss):
    r"""The mean negative log of the probability given to the true label. Lower is better.

    Parameters
    ----------
    time : float, optional
        For a survival outcome, the horizon: the positives are the rows with the event by this time.

    Notes
    -----
    It is the mean of :math:`-y_i \ln p_i - (1 - y_i) \ln (1 - p_i)`. As in scikit-learn, a probability of
    0 is raised to 2.2e-16, so that the loss is finite.

    Examples
    --------
    >>> import compare_auc as ca
    >>> y, score = [0, 0, 0, 1, 1, 1], [0.1, 0.3, 0.6, 0.4, 0.7, 0.9]
    >>> result = ca.estimate(y, score, metric=ca.metrics.log_loss())
    >>> round(float(result.loc[0, "estimate"]), 3)
    0.459
    """

    name = "log_loss"

    @property
    def bounds(self) -> tuple[float, float]:
        return 0.0, np.inf

    def loss(self, given: Array) -> Array:
        return -np.log(np.maximum(given, np.finfo(np.float64).eps))

    def baseline(self, scored: Scored) -> float:
        share = prevalence(scored.sample)
        return float(special.entr(share) + special.entr(1 - share))


@dataclass(frozen=True)
class NormalizedEntropy(FunctionOfSums):
    r"""The log loss over that of predicting the prevalence for every row. Lower is better, and chance is 1.

    Notes
    -----
    With prevalence :math:`f`, the divisor is :math:`-f \ln f - (1 - f) \ln (1 - f)`. The variance allows for
    the prevalence being estimated from the same rows.

    References
    ----------
    He and others (2014), Practical lessons from predicting clicks on ads at Facebook.

    Examples
    --------
    >>> import compare_auc as ca
    >>> y, score = [0, 0, 0, 1, 1, 1], [0.1, 0.3, 0.6, 0.4, 0.7, 0.9]
    >>> result = ca.estimate(y, score, metric=ca.metrics.normalized_entropy())
    >>> round(float(result.loc[0, "estimate"]), 3)
    0.663
    """

    name = "normalized_entropy"
    higher_is_better = False

    @property
    def bounds(self) -> tuple[float, float]:
        return 0.0, np.inf

    def check(self, sample: Sample) -> Metric:
        check_probabilities(sample, self.name)
        return self

    def features(self, scored: Scored) -> list[Array]:
        return [LogLoss().parts(scored)[0], scored.sample.positive, ~scored.sample.positive]

    def combine(self, sums: Array) -> Array:
        loss, classes = sums[0], sums[1:]
        return loss / -(classes * np.log(classes / classes.sum(axis=0))).sum(axis=0)

    def baseline(self, scored: Scored) -> float:
        return 1.0

    def unseen_step(self, scored: Scored, value: float) -> float:
        entropy = LogLoss().baseline(scored)
        return LogLoss().unseen_step(scored, value * entropy) / entropy


def _by_class(scored: Scored) -> tuple[Array, Array, Array]:
    """Classes x rows of membership and of probability, and each class's share of the rows."""
    classes: Any = scored.sample.outcome
    probabilities = np.array([scores[scored.model].as_floats() for scores in classes.scores])
    return classes.members, probabilities, np.average(classes.members, axis=1, weights=scored.sample.weights)


@dataclass(frozen=True)
class _ClassBrier(Brier):
    """Summed over the classes, as Brier and scikit-learn have it."""

    reads_whole_outcome = True

    @property
    def bounds(self) -> tuple[float, float]:
        return 0.0, 2.0

    def parts(self, scored: Scored) -> tuple[Array, Array]:
        members, probabilities, _ = _by_class(scored)
        return ((probabilities - members) ** 2).sum(axis=0), np.ones(len(scored.sample))

    def baseline(self, scored: Scored) -> float:
        return float(1 - (_by_class(scored)[2] ** 2).sum())


@dataclass(frozen=True)
class _ClassLogLoss(LogLoss):
    reads_whole_outcome = True

    def parts(self, scored: Scored) -> tuple[Array, Array]:
        members, probabilities, _ = _by_class(scored)
        return self.loss((probabilities * members).sum(axis=0)), np.ones(len(scored.sample))

    def baseline(self, scored: Scored) -> float:
        return float(special.entr(_by_class(scored)[2]).sum())
