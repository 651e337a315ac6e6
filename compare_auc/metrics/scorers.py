"""Metrics that call a scikit-learn scorer's function with the response that the scorer declares."""

import inspect
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from compare_auc.arrays import Array
from compare_auc.errors import InputError, listing, option
from compare_auc.inputs.outcomes.classes import Classes
from compare_auc.inputs.outcomes.predicted import Predicted, predicted_of
from compare_auc.inputs.sample import Sample
from compare_auc.metrics.base import Metric
from compare_auc.metrics.classification import _AtThresholdOrCalled
from compare_auc.metrics.functions import Custom
from compare_auc.metrics.scored import Scored


@dataclass(frozen=True)
class ScoreScorer(Custom):
    """A scorer of `predict_proba` or `decision_function`, which takes all the classes as one matrix."""

    def check(self, sample: Sample) -> Metric:
        matrix = isinstance(sample.outcome, Classes)
        metric = Custom(self.function, self.label, higher_is_better=self.higher_is_better, matrix=matrix)
        return metric.check(sample)


@dataclass(frozen=True)
class LabelScorer(Custom, _AtThresholdOrCalled):
    """A scorer of `predict`, which takes the true and the predicted labels as the data spell them."""

    outcomes = (*Custom.outcomes, "calls")  # type: ignore[assignment]
    needs_both_classes = False
    counted = False
    threshold: None = field(default=None, kw_only=True)

    @property
    def reads_whole_outcome(self) -> bool:  # type: ignore[override]
        return True

    @property
    def methods(self) -> tuple[str, ...]:
        return ("bootstrap",)  # a permutation exchanges scores, and not predicted labels

    def described(self, design: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in design.items() if name != "average"}

    def check(self, sample: Sample) -> Metric:
        if sample.outcome.kind not in _AtThresholdOrCalled.outcomes:  # a regressor's prediction is its score
            return Custom(self.function, self.label, higher_is_better=self.higher_is_better).check(sample)
        self._check_weights(sample)
        return self.of_calls(predicted_of(sample.outcome))

    def of_calls(self, predicted: Predicted) -> Metric:
        function = self.function
        if predicted.focus is not None and "pos_label" in inspect.signature(function).parameters:
            function = partial(function, pos_label=predicted.labels[predicted.focus[0]])
        labels = np.array(predicted.labels)[predicted.actual]
        try:
            function(labels, labels)
        except ValueError as error:
            raise InputError(
                t"The scorer {self} rejects the labels {listing(predicted.labels)}: {error} For two classes,"
                t" pass {option('pos_label')}."
            ) from error
        return replace(self, function=function, label=str(self))

    def _needs_positives(self, sample: Sample) -> bool:
        return False

    def _get_arguments(self, scored: Scored) -> tuple[Array, Array]:
        predicted = predicted_of(scored.sample.outcome)
        codes, shares = predicted.calls(scored.model)
        labels = np.array(predicted.labels)
        top_classes = np.ravel(shares.argmax(axis=1))  # the first of tied classes, as in `predict`
        return labels[predicted.actual], labels[top_classes[codes]]

    def _get_extreme_scores(self, scored: Scored) -> list[Array]:
        """Return predictions that are all correct, and predictions that are all wrong."""
        predicted = predicted_of(scored.sample.outcome)
        return [np.roll(predicted.labels, shift)[predicted.actual] for shift in (0, 1)]

    def _range(self, scored: Scored) -> Array:
        """Return the sorted values for predictions that are all correct and all wrong."""
        correct, wrong = self._get_extreme_scores(scored)
        return np.sort([self._probe(correct, predictions) for predictions in (correct, wrong)])
