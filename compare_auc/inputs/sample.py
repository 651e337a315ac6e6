"""The validated sample that every later step works on."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from compare_auc.arrays import Array
from compare_auc.inputs.copies import CopyGroup
from compare_auc.inputs.keys import Segments, dense
from compare_auc.inputs.outcomes.outcome import Outcome
from compare_auc.inputs.scores import Score


def take_scores(scores: dict[str, Score], rows: Array | slice) -> dict[str, Score]:
    return {name: score.take(rows) for name, score in scores.items()}


_PER_ROW = ("weights", "counts", "cluster", "fold", "unit", "source_rows")


class ClassSizes(Protocol):
    """The part of a `Sample` that is known without its rows. Each array is segments x 2."""

    @property
    def class_rows(self) -> Array: ...

    @property
    def class_weights(self) -> Array: ...

    @property
    def effective_rows(self) -> Array: ...


@dataclass(frozen=True)
class Sample:
    """Complete rows, in order of segment: segment s takes up `bounds[s]:bounds[s + 1]`."""

    outcome: Outcome
    scores: dict[str, Score]
    bounds: Array
    segments: Segments
    weights: Array | None = None  # sampling weight times count; always above 0
    counts: Array | None = None
    weighted: bool = False  # whether there are sampling weights
    cluster: Array | None = None
    fold: Array | None = None
    unit: Array | None = None  # in a bootstrap, the row of the table of counts that each row follows
    drawn_totals: Array | None = None  # in a bootstrap, the classes' weights, if every resample has the same
    source_rows: Array | None = None  # where the rows stood in the input, if they have moved
    source_index: Any = None
    copy_groups: list[CopyGroup] | None = None  # if the models are copies of the user's own

    def __len__(self) -> int:
        return len(self.positive)

    @property
    def positive(self) -> Array:
        return self.outcome.positive

    @property
    def models(self) -> list[str]:
        return list(self.scores)

    @cached_property
    def segment(self) -> Array:
        """Each row's segment."""
        return np.repeat(np.arange(len(self.segments)), np.diff(self.bounds))

    @cached_property
    def clusters(self) -> tuple[Array, Array]:
        """Each row's cluster within its segment, numbered in order of segment, and their bounds."""
        codes = self._within_segments(np.asarray(self.cluster))
        return codes, np.append(0, np.maximum.accumulate(codes) + 1)[self.bounds]

    @property
    def copies(self) -> Array:
        """How many rows each row stands for."""
        return np.ones(len(self)) if self.counts is None else self.counts

    @property
    def n_rows(self) -> float:
        """The number of rows, with each counted as often as its `counts` value says."""
        return len(self) if self.counts is None else float(self.counts.sum())

    @property
    def cell(self) -> Array:
        """Each row's fold within its segment, numbered in order of segment; without folds, its segment."""
        return self.segment if self.fold is None else self._within_segments(self.fold)

    def _within_segments(self, codes: Array) -> Array:
        return dense(self.segment * (int(codes.max(initial=0)) + 1) + codes)

    def weigh(self, values: Array) -> Array:
        return values if self.weights is None else values * self.weights

    @property
    def row_weights(self) -> Array:
        return self.weigh(np.ones(len(self)))

    @property
    def copy_weights(self) -> Array:
        """The weight of one of the identical rows that each row stands for."""
        weights = self.row_weights if self.weights is None else self.weights
        return weights if self.counts is None else weights / self.counts

    @cached_property
    def log_weights(self) -> Array:
        return np.log(self.copy_weights)

    def totals(self, values: Array) -> Array:
        """The weighted sum of `values` in each segment."""
        return segment_sums(self.weigh(values), self.bounds)

    def class_sums(self, values: Array) -> Array:
        """The sums of `values` over the negatives and over the positives, as segments x 2."""
        sides = ~self.positive, self.positive
        return np.array([segment_sums(values * side, self.bounds) for side in sides]).T

    @cached_property
    def class_rows(self) -> Array:
        """The numbers of negatives and of positives, as segments x 2."""
        if self.counts is not None:
            return self.class_sums(self.counts)
        positives = segment_sums(self.positive, self.bounds)
        return np.array([self.bounds[1:] - self.bounds[:-1] - positives, positives]).T

    @cached_property
    def class_weights(self) -> Array:
        """The total weight of the negatives and of the positives, as segments x 2."""
        return self.class_rows if self.weights is None else self.class_sums(self.weights)

    @cached_property
    def effective_rows(self) -> Array:
        """Kish's (1965) effective numbers of negatives and of positives, as segments x 2."""
        if self.weights is None or not self.weighted:
            return self.class_rows
        return kish_size(self.class_weights, self.class_sums(self.weights**2 / self.copies))

    def take(self, rows: Array | slice, bounds: Array | None = None) -> Sample:
        """Select some rows, and keep the same segments. If they are ascending, `bounds` may be left out."""
        arrays = {name: values[rows] for name in _PER_ROW if (values := getattr(self, name)) is not None}
        return replace(
            self,
            scores=take_scores(self.scores, rows),
            bounds=np.searchsorted(rows, self.bounds) if bounds is None else bounds,  # type: ignore[arg-type]
            outcome=self.outcome.take(rows),
            **arrays,
        )

    def without_folds(self) -> Sample:
        return self if self.fold is None else replace(self, fold=None)

    def with_models(self, models: list[str]) -> Sample:
        return replace(self, scores={model: self.scores[model] for model in models})

    def pooled(self) -> Sample:
        """The same rows, as one segment."""
        dropped = self.segments.n_dropped.sum(keepdims=True)
        return replace(self, bounds=self.bounds[[0, -1]], segments=Segments(dropped))

    def only(self, segment: int) -> Sample:
        """One segment, as a sample of its own."""
        if len(self.segments) == 1:
            return self
        start, stop = self.bounds[segment : segment + 2]
        part = self.take(slice(start, stop), np.array([0, stop - start]))
        return replace(part, segments=Segments(self.segments.n_dropped[segment : segment + 1]))


def segment_sums(values: Array, bounds: Array) -> Array:
    """Sums over `bounds[s]:bounds[s + 1]`; 0 for an empty segment."""
    if len(bounds) == 2:
        return np.array([np.count_nonzero(values) if values.dtype == np.bool_ else values.sum()], np.float64)
    out = np.zeros(len(bounds) - 1)
    filled = np.diff(bounds) > 0
    out[filled] = np.add.reduceat(values, bounds[:-1][filled], dtype=np.float64)
    return out


def smaller_class(sizes: Array) -> Array:
    """The size that limits the precision, from those of the negatives and the positives on the last axis.

    An outcome whose rows all count alike, as images do, has no negatives, and then that is no limit.
    """
    return np.where(sizes[..., 0] == 0, sizes[..., 1], sizes.min(axis=-1))


def kish_size(total: Array, squares: Array) -> Array:
    """How many equal rows would be as precise, from the sum of the weights and of their squares."""
    return total**2 / np.where(squares > 0, squares, np.inf)
