"""The rows that a running AUC speaks of: all so far, or those in a window."""

from collections import deque
from dataclasses import replace
from typing import Any

import numpy as np

from compare_auc.arrays import Array
from compare_auc.errors import InputError
from compare_auc.kernels.tally import Run, Tally
from compare_auc.limits import MAX_STREAM_ROWS
from compare_auc.streams.batches import Batch, widened


class History:
    """A tally of the scores by class and, if there is a window, its rows in order."""

    def __init__(self, window: int | None) -> None:
        self.window = window
        self.tally = Tally()
        self._recent: deque[Batch] = deque()  # the window's rows, oldest first
        self._type: np.dtype[Any] = np.dtype(np.float64)  # of the scores in the tally

    def contents(self) -> tuple[Array, Array]:
        """The scores, with the counts of negatives and of positives at each. A window keeps its order."""
        rows = self.tally.whole() if self.window is None else self._in_window()
        return rows.scores, rows.counts

    def extend(self, scores: Array, counts: Array) -> None:
        """Add the `contents` of a history that has the same window."""
        if self.window is None:
            self._add(scores, counts)
        else:
            self.append(Batch(scores, counts[1] > 0))

    def append(self, batch: Batch) -> None:
        """Add a batch, and take out the rows that it pushes from the window."""
        if self.window is None:
            return self._add(batch.scores, batch.counts)
        batch = batch.take(slice(-self.window, None))
        batch = Batch(widened(batch.scores, self._type), batch.positive.copy())  # never the caller's memory
        leaving, rest = self._oldest(self.tally.n_pos + self.tally.n_neg + len(batch.scores) - self.window)
        counts = np.hstack([batch.counts, *(-old.counts for old in leaving)])
        self._add(_joined([part.scores for part in (batch, *leaving)]), counts)
        for _ in leaving:
            self._recent.popleft()
        self._recent.extendleft(rest)
        if len(batch.scores):
            self._recent.append(batch)

    def _oldest(self, count: int) -> tuple[list[Batch], list[Batch]]:
        """The oldest rows, batch by batch, and what is left of the last of those batches."""
        leaving = []
        for batch in self._recent:
            if count <= 0:
                break
            leaving.append(batch.take(slice(count)))
            if count < len(batch.scores):
                return leaving, [batch.take(slice(count, None))]
            count -= len(batch.scores)
        return leaving, []

    def _add(self, scores: Array, counts: Array) -> None:
        if self.tally.n_pos + self.tally.n_neg + int(counts.sum()) > MAX_STREAM_ROWS:
            raise InputError(f"A RunningAUC holds at most {MAX_STREAM_ROWS:,} rows.")
        tally, scores = self.tally, widened(scores, self._type)
        if scores.dtype != self._type:  # the type widens twice at most
            scores, *history = _alike([scores, *(run.scores for run in tally.runs)])
            runs = tuple(Run(own, run.running) for own, run in zip(history, tally.runs, strict=True))
            tally = replace(tally, runs=runs)
        self.tally, self._type = tally.plus(Run.of(scores, counts)), scores.dtype

    def _in_window(self) -> Batch:
        batches = self._recent or [Batch(np.empty(0), np.empty(0, np.bool_))]
        return Batch(_joined([b.scores for b in batches]), np.concatenate([b.positive for b in batches]))


def _alike(arrays: list[Array]) -> list[Array]:
    """Scores that `widened` gave, in one type that holds them all exactly."""
    while len(types := {array.dtype for array in arrays}) > 1:
        widest = max(types, key=lambda own: "fiO".index(own.kind))
        arrays = [widened(array, widest) for array in arrays]
    return arrays


def _joined(arrays: list[Array]) -> Array:
    return np.concatenate(_alike(arrays))
