"""The Mann-Whitney count of a multiset that changes, kept as a few sorted runs.

Each run is over twice as long as the next, so there are O(log n) of them and a row is merged O(log n)
times (Bentley and Saxe's logarithmic method). A row is removed by adding it with a count of -1.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from compare_auc.arrays import Array
from compare_auc.kernels.jit import frozen, kernel


@kernel
def _search(ordered: Array, values: Array, out: Array) -> None:
    """All the binary searches advance together, so that their waits for memory overlap."""
    size = len(ordered)
    while size > 1:
        half = size // 2
        for i in range(len(values)):
            out[i] += half * (ordered[np.uint64(out[i] + half - 1)] < values[i])
        size -= half
    for i in range(len(values)):
        out[i] += ordered[np.uint64(out[i])] < values[i]


def places(ordered: Array, values: Array) -> Array:
    """`ordered.searchsorted(values)`, which slows several times over once a run outgrows the cache."""
    is_compiled = ordered.dtype.kind in "iu" or ordered.dtype in (np.float32, np.float64)
    if not (is_compiled and len(ordered) and ordered.dtype == values.dtype):
        return ordered.searchsorted(values)
    out = np.zeros(len(values), np.int64)
    _search(frozen(ordered), frozen(values), out)
    return out


class Run(NamedTuple):
    """Distinct scores in order, and running counts of negatives and positives that start at 0."""

    scores: Array
    running: Array  # 2 x (scores + 1)

    @classmethod
    def of(cls, scores: Array, counts: Array) -> Run:
        """`counts` is 2 x scores. Where `scores` is a few sorted stretches, the stable sort only merges."""
        order = np.argsort(scores, kind="stable")
        scores = scores[order]
        running = np.zeros((2, len(scores) + 1), np.int64)
        np.cumsum(counts.take(order, axis=1), axis=1, out=running[:, 1:])
        edges = np.ones(len(scores) + 1, np.bool_)
        edges[1:-1] = scores[1:] != scores[:-1]
        if not edges.all():
            scores, running = scores[edges[1:]], running.compress(edges, axis=1)
        edges = np.append(True, (running[:, 1:] != running[:, :-1]).any(axis=0))
        return (
            cls(scores, running) if edges.all() else cls(scores[edges[1:]], running.compress(edges, axis=1))
        )

    @classmethod
    def union(cls, runs: tuple[Run, ...]) -> Run:
        return cls.of(np.concatenate([run.scores for run in runs]), np.hstack([run.counts for run in runs]))

    @property
    def counts(self) -> Array:
        return self.running[:, 1:] - self.running[:, :-1]

    def doubled_below(self, scores: Array) -> Array:
        """Twice the negatives and the positives below each score, plus those tied with it."""
        below = places(self.scores, scores)
        through = below + (self.scores.take(below, mode="clip") == scores)
        return self.running.take(below, axis=1) + self.running.take(through, axis=1)


def _dot(first: Array, second: Array) -> int:
    """Exactly, in Python's integers where 64 bits might not do."""
    if int(np.abs(first).sum()) * int(np.abs(second).max()) < 2**63:
        return int(first @ second)
    return int(first.astype(object) @ second.astype(object))


@dataclass(frozen=True)
class Tally:
    """Never changed in place, so that a step which fails leaves it as it was."""

    runs: tuple[Run, ...] = ()
    n_neg: int = 0
    n_pos: int = 0
    doubled_wins: int = 0

    def plus(self, new: Run) -> Tally:
        """`new` must have scores of the same type as the runs here."""
        if not len(new.scores):
            return self
        negatives, positives = new.counts
        below = np.zeros_like(new.counts)
        for run in self.runs:
            below += run.doubled_below(new.scores)
        own_negatives = new.running[0, 1:] + new.running[0, :-1]
        wins = _dot(positives, below[0] + own_negatives) + _dot(negatives, 2 * self.n_pos - below[1])
        n_neg, n_pos = new.running[:, -1].tolist()
        return Tally(self._stacked(new), self.n_neg + n_neg, self.n_pos + n_pos, self.doubled_wins + wins)

    def _stacked(self, new: Run) -> tuple[Run, ...]:
        kept, size = len(self.runs), len(new.scores)
        while kept and len(self.runs[kept - 1].scores) <= 2 * size:
            kept -= 1
            size += len(self.runs[kept].scores)
        top = new if kept == len(self.runs) else Run.union((*self.runs[kept:], new))
        return (*self.runs[:kept], top) if len(top.scores) else self.runs[:kept]

    def whole(self) -> Run:
        return Run.union(self.runs) if self.runs else Run(np.empty(0), np.zeros((2, 1), np.int64))
