"""Metrics whose value and influence values all come from one scan down the ranking."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from compare_auc.arrays import Array
from compare_auc.inputs.sample import ClassSizes, Sample
from compare_auc.inputs.scores import Score
from compare_auc.kernels.power_sums import centre
from compare_auc.kernels.ranking import Ranking, rank, regroup
from compare_auc.kernels.threads import each
from compare_auc.metrics.base import Measurement, Metric


class Stretches(NamedTuple):
    """Ranked rows, in stretches that are scanned one by one. In memory, a stretch is a whole segment."""

    ranking: Ranking
    bounds: Array
    weights: Array | None
    segment: Array | slice = slice(None)  # of each stretch
    above: Array | None = None  # each class's weight in the earlier stretches of the same segment


def rank_within(
    score: Score, positive: Array, cell: Array | None, bounds: Array, room: tuple[Array, Array] | None = None
) -> Ranking:
    """One model's ranking within each cell; cell c takes up `bounds[c]:bounds[c + 1]` of it."""
    ranking = rank(score.values, positive, reverse=score.reverse, room=room)
    return ranking if cell is None else regroup(ranking, cell, bounds)


@dataclass(frozen=True)
class Scanned(Metric, ABC):
    """The three abstract methods need no more than a stretch of the rows, so they run on the engines too."""

    @abstractmethod
    def scan(self, stretches: Stretches, sizes: ClassSizes, out: Array, flipped: Array | None) -> Array:
        """Write each row's raw influence value to `out`, and return totals that add up over stretches.

        `flipped` receives the raw values under the other label.
        """

    @abstractmethod
    def from_totals(self, totals: Array, sizes: ClassSizes) -> Measurement:
        """The measurement, without its influence values, from segments x models x totals."""

    @abstractmethod
    def centring(self, totals: Array, onwards: Array) -> tuple[Array, Array]:
        """For each stretch, what to subtract from each class's raw values, and what then to multiply by.

        `totals` are those of its whole segment, and `onwards` those from the stretch to the segment's end.
        """

    def rows_in_a_job(self, sample: Sample) -> float:
        return len(sample)

    def measure(self, sample: Sample, workers: int) -> Measurement:
        scores = list(sample.scores.values())
        # One block, which the allocator keeps between calls: fresh pages cost as much as the ranking.
        block = np.empty((len(scores) + min(workers, len(scores)), len(sample)))
        influence, spares = block[: len(scores)], list(block[len(scores) :])
        flipped = self.allocate_flipped(sample)
        cell = sample.segment if len(sample.segments) > 1 else None

        def one(model: int) -> Array:
            spare, out = spares.pop(), influence[model]
            ranking = rank_within(scores[model], sample.positive, cell, sample.bounds, (spare, out))
            stretches = Stretches(ranking, sample.bounds, sample.weights)
            totals = self.scan(stretches, sample, out, None if flipped is None else flipped[model])
            spares.append(spare)
            return totals

        totals = np.array(each(one, range(len(scores)), workers))
        centring = list(zip(*self.centring(totals, totals), strict=True))

        def finish(raw: Array, positive: Array) -> Array:
            for values, (means, scale) in zip(raw, centring, strict=True):
                centre(values, positive, sample.bounds, means, scale)
            return raw if sample.weights is None else np.multiply(raw, sample.weights, out=raw)

        return self.from_totals(totals.swapaxes(0, 1), sample)._replace(
            influence=finish(influence, sample.positive),
            flipped=None if flipped is None else finish(flipped, ~sample.positive),
        )
