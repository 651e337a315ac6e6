"""An outcome with several classes, or several labels, and the two-class problems that it is made of."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from compare_auc.arrays import Array
from compare_auc.errors import InputError, listing
from compare_auc.inputs.columns import Reader
from compare_auc.inputs.keys import bounds_of, stable_order
from compare_auc.inputs.outcomes.binary import as_binary, check_folds
from compare_auc.inputs.outcomes.outcome import Outcome, Part
from compare_auc.inputs.outcomes.predicted import Predicted
from compare_auc.inputs.sample import Sample, segment_sums, take_scores
from compare_auc.inputs.scores import Score, to_score


@dataclass(frozen=True)
class Classes(Outcome):
    """An outcome with several classes or labels.

    `positive` marks the rows of each segment's rarest class. The sample's own `scores` are those for the
    first class.
    """

    kind = "classes"

    labels: list[Any]
    members: Array  # classes x rows, boolean
    scores: list[dict[str, Score]]  # for each class, by model
    scheme: str  # "ovr", "ovo" or "multilabel"
    average: str | None
    observed: Array | None = None  # classes x rows: in multilabel data with missing cells, the cells to use
    predicted: Predicted | None = None  # the models' top classes, if a metric judges them

    def take(self, rows: Array | slice) -> Self:
        scores = [take_scores(models, rows) for models in self.scores]
        return replace(
            super().take(rows), scores=scores, predicted=self.predicted and self.predicted.take(rows)
        )

    def truth(self, rows: Array) -> Array:
        """Each row's class, as its place in `labels`; with several labels a row, rows x labels of 0 and 1."""
        members = self.members[:, rows]
        return members.T.astype(np.int64) if self.scheme == "multilabel" else members.argmax(axis=0)

    def check(self, sample: Sample) -> None:
        used = [self._rows_of(own) for own in range(len(self.labels))]
        inside, rows = self.members.sum(axis=1), np.array(list(map(len, used)))
        if not self.needs_positives and 0 < inside.sum() < rows.sum():
            return
        averaged = (inside > 0) | (not self._skips_empty_classes or not inside.any())
        if (lone := averaged & ((inside == 0) | (inside == rows))).any():
            names = listing(label for label, own in zip(self.labels, lone, strict=True) if own)
            raise InputError(
                f"The class {names} needs rows both in it and outside it, but one of the two is empty."
            )
        for members, own in itertools.compress(zip(self.members, used, strict=True), averaged):
            check_folds(sample, members, own)

    def arranged(self, sample: Sample) -> Sample:
        if self.average is None:
            return self._by_class(sample)
        sizes = np.array([segment_sums(members * sample.copies, sample.bounds) for members in self.members])
        if self._skips_empty_classes:
            sizes[sizes == 0] = np.inf
        rarest = self.members[sizes.argmin(axis=0)[sample.segment], np.arange(len(sample))]
        return replace(sample, outcome=replace(self, positive=rarest))

    @property
    def _skips_empty_classes(self) -> bool:
        """Whether a label without positives has a weight of 0 in the average, so that it may be undefined."""
        return self.average == "weighted" and self.scheme == "multilabel"

    @property
    def needs_positives(self) -> bool:
        return self.average != "micro"  # a micro average pools all the classes into one problem

    @property
    def strata(self) -> tuple[Array, int] | None:
        return None if self.scheme == "multilabel" else (self.members.argmax(axis=0), len(self.labels))

    @property
    def depends_on_strata(self) -> bool:
        return self.scheme == "multilabel" or self.average != "macro"

    @property
    def n_classes(self) -> int:
        return len(self.labels)

    def isolate_class(self, sample: Sample, index: int) -> Sample:
        view = as_binary(sample, self.members[index], self.scores[index])
        return view if self.observed is None else view.take(self._rows_of(index))

    def all_scores(self, sample: Sample) -> list[dict[str, Score]]:
        return self.scores

    @property
    def truth_codes(self) -> Array:
        return self.members.argmax(axis=0)

    @property
    def values(self) -> Array:
        return self.members

    def columns(self, sample: Sample) -> dict[str, Any]:
        columns = {"average": f"{self.scheme} {self.average}", "n_classes": len(self.labels)}
        return columns | (
            {} if self.observed is None else {"n_cells_dropped": self._cells_dropped(sample).sum(axis=1)}
        )

    def parts(self, sample: Sample) -> Iterator[Part]:
        if self.average == "micro":
            yield Part(*self._stacked(sample)[:2], [0])
            return
        views = [as_binary(sample, *own) for own in zip(self.members, self.scores, strict=True)]
        weighted = self.average == "weighted"
        if self.scheme == "ovo":  # Hand and Till (2001)
            in_class = list(map(np.flatnonzero, self.members))
            for pair in itertools.combinations(range(len(views)), 2):
                rows = np.sort(np.concatenate([in_class[own] for own in pair]))
                for own in pair:
                    yield Part(
                        views[own].take(rows), rows, list(pair), np.ones(len(rows)) if weighted else None
                    )
            return
        empty_share = 0 if self._skips_empty_classes else np.nan
        for own, view in enumerate(views):
            rows = self._rows_of(own)
            part = view if self.observed is None else view.take(rows)
            yield Part(part, rows, [own], part.positive if weighted else None, empty_share)

    def _rows_of(self, label: int) -> Array:
        """The rows that say whether they belong to this class."""
        return (
            np.arange(len(self.positive)) if self.observed is None else np.flatnonzero(self.observed[label])
        )

    def _cells_dropped(self, sample: Sample) -> Array:
        """For each segment and label, the rows that were kept but have no label or score for it."""
        if self.observed is None:
            return np.zeros((len(sample.segments), len(self.labels)), np.int64)
        return np.array(
            [segment_sums(~seen * sample.copies, sample.bounds) for seen in self.observed], np.int64
        ).T

    def _stacked(self, sample: Sample) -> tuple[Sample, Array, Array]:
        """A binary sample with every row once for each class, and the row and class that each came from."""
        order = stable_order(np.tile(sample.segment, len(self.labels)), len(sample.segments))
        if self.observed is not None:
            order = order[self.observed.ravel()[order]]
        own_class, rows = np.divmod(order, len(sample))
        scores = {
            model: pooled_score(model, [own[model] for own in self.scores], order) for model in sample.models
        }
        repeated = as_binary(sample, self.positive, {}).take(
            rows, bounds_of(sample.segment[rows], len(sample.segments))
        )
        return as_binary(repeated, self.members.ravel()[order], scores), rows, own_class

    def _by_class(self, sample: Sample) -> Sample:
        """For `average=None`, make the class the last segment key."""
        binary, _, own_class = self._stacked(sample)
        segments = sample.segments.by_class(self.labels)
        bounds = bounds_of(binary.segment * len(self.labels) + own_class, len(segments))
        dropped = segments.n_dropped + self._cells_dropped(sample).ravel()
        return replace(binary, bounds=bounds, segments=replace(segments, n_dropped=dropped))


def pooled_score(model: str, parts: list[Score], order: Array | slice = slice(None)) -> Score:
    """One model's scores for all the classes, end to end, in a type that ranks them all exactly."""
    if any(part.categorical for part in parts):
        raise InputError(f"{model!r} must be numeric, because its scores for different classes are compared.")
    alike = len({(part.values.dtype, part.float_type) for part in parts}) == 1 and all(
        part.levels is None for part in parts
    )
    values = np.concatenate(
        [part.original().astype(part.values.dtype if alike else object) for part in parts]
    )
    pooled = to_score(Reader().read(model, values[order]), parts[0].reverse)
    return replace(pooled, float_type=parts[0].float_type) if alike else pooled
