"""Classes together with each model's own calls, which are all that accuracy and its like need."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from compare_auc.arrays import Array
from compare_auc.inputs.outcomes.binary import Binary, as_binary
from compare_auc.inputs.outcomes.outcome import Outcome, Screening
from compare_auc.inputs.sample import Sample
from compare_auc.inputs.scores import Score


class Calls(NamedTuple):
    """One model's calls. Classes that tie for the top score share their row equally."""

    codes: Array  # each row's call: the number of a class, or a higher number for a set of tied classes
    shares: Any  # a sparse table of codes x classes, whose rows add up to 1

    def hits(self, actual: Array) -> Array:
        """The share of each row that is called rightly."""
        hits = (self.codes == actual).astype(np.float64)
        if (tied := self.codes >= self.shares.shape[1]).any():
            hits[tied] = self.shares[self.codes[tied], actual[tied]]
        return hits


@dataclass(frozen=True)
class Predicted(Outcome):
    """The true classes and the models' calls.

    `positive` marks the rows of the `focus` class, or else those of each segment's rarest class.
    """

    kind = "calls"
    default_metric = "accuracy"
    screening = Screening("balanced_accuracy", "labels below chance")

    labels: list[Any]  # every class that is true of a row, or that a model can call
    actual: Array  # each row's place in `labels`
    codes: Array  # models x rows; see `Calls`
    shares: dict[str, Any]  # by model
    average: str | None  # of the F-score: "macro", "weighted", "micro", "binary" or None
    focus: Array | None = None  # for each row, the one class whose F-score is wanted

    def calls(self, model: str) -> Calls:
        return Calls(self.codes[list(self.shares).index(model)], self.shares[model])

    def check(self, sample: Sample) -> None:
        """Accuracy is defined on any rows."""

    def arranged(self, sample: Sample) -> Sample:
        if self.average is None or self.focus is not None:
            return sample
        cells, own = np.unique(sample.segment * len(self.labels) + self.actual, return_inverse=True)
        segment = cells // len(self.labels)
        order = np.lexsort((np.bincount(own, sample.counts), segment))
        rarest = np.zeros(len(cells), np.bool_)
        rarest[order[np.diff(segment, prepend=-1) > 0]] = True
        return replace(sample, outcome=replace(self, positive=rarest[own]))

    @property
    def needs_positives(self) -> bool:
        return False

    @property
    def strata(self) -> tuple[Array, int]:
        return self.actual, len(self.labels)

    @property
    def n_classes(self) -> int | None:
        return len(self.labels) if self.focus is None else None

    @property
    def truth_codes(self) -> Array:
        return self.actual

    @property
    def values(self) -> Array:
        return self.actual

    def columns(self, sample: Sample) -> dict[str, Any]:
        return {"n_classes": len(self.labels)} if self.focus is None else {}

    @property
    def separate_labels(self) -> list[Any]:
        return self.labels if self.average is None and self.focus is None else []

    def isolate_class(self, sample: Sample, index: int) -> Sample:
        scores = {
            model: Score((self.codes[list(self.shares).index(model)] == index) * 1.0)
            for model in sample.scores
        }
        return as_binary(sample, self.actual == index, scores)

    def select_class(self, index: int) -> Self:
        if not self.separate_labels:
            return self
        return replace(self, positive=self.actual == index, focus=np.full(len(self.actual), index, np.int16))


@dataclass(frozen=True)
class BinaryWithCalls(Binary):
    """Two classes, whose predicted labels some metrics read as scores and others as calls."""

    predicted: Predicted

    def take(self, rows: Array | slice) -> Self:
        return replace(super().take(rows), predicted=self.predicted.take(rows))


def predicted_of(outcome: Outcome) -> Predicted:
    """The calls of an outcome that was read for a metric that judges them."""
    return outcome if isinstance(outcome, Predicted) else outcome.predicted  # type: ignore[attr-defined]
