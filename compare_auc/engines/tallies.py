"""One model's distinct scores in rank order, with the weight of each class at each.

Where they are too many, neighbours are pooled. A score stays by itself if a running total passes one of some
evenly spaced marks there, or next to it. So a pooled tally still gives exact points of the curves, and exact
cuts between bins of equal shares. Near either end, only scores of equal weight are pooled, since
`equal_share_cuts` compares the ends to break a tie at the centre.
"""

from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from compare_auc.arrays import Array
from compare_auc.engines.blocks import Output
from compare_auc.engines.ranges import Ranges
from compare_auc.engines.rows import EngineRows, optional, with_columns
from compare_auc.inputs.keys import Segments, bounds_of
from compare_auc.inputs.outcomes.binary import Binary
from compare_auc.inputs.sample import Sample
from compare_auc.inputs.scores import Score
from compare_auc.metrics.scored import Scored

_SLACK = 1e-6  # of the distance between marks; far more than rounding can move a running total
_END_RUNS = 32  # runs of scores with equal weights that stay separate at each end of a stretch


@dataclass(frozen=True)
class PooledScored(Scored):
    """Each row stands for one class's rows in a group of scores, and has the group's least positive score."""

    means: Array = field(kw_only=True)
    distinct: Array = field(kw_only=True)

    @property
    def mean_scores(self) -> Array:
        return self.means

    @property
    def distinct_scores(self) -> Array:
        return self.distinct


class Tally(NamedTuple):
    """Groups of scores. Segment s has `bounds[s]:bounds[s + 1]` of them, from the most positive down."""

    model: str
    bounds: Array
    score: Score  # each group's last
    rows: Array  # groups x 2, as are the weights
    weights: Array
    score_sums: Array  # weighted
    distinct: Array  # the number of scores in each

    def scored(self, segment: int) -> PooledScored:
        start, stop = self.bounds[segment : segment + 2]
        group, side = np.nonzero(self.rows[start:stop])
        group += start
        sample = Sample(
            Binary("", side == 1),
            {self.model: self.score.take(group)},
            np.array([0, len(group)]),
            Segments(np.zeros(1, np.int64)),
            self.weights[group, side],
            self.rows[group, side],
        )
        means = self.score_sums[group] / self.weights[group].sum(axis=1)
        return PooledScored(
            sample, self.model, means=means, distinct=np.append(0, np.cumsum(self.distinct[start:stop]))
        )


def tally(rows: EngineRows, model: str, marks: int, most: float = 0, edges: Array | None = None) -> Tally:
    """Tally the scores, with this many marks in each segment.

    Nothing is pooled if there are at most `most` distinct scores in all, nor in a segment with at most
    `marks`. No group reaches across one of `edges`, each of which belongs with the scores below it.
    """
    ranges = Ranges.of(rows, model)
    weights, blocks = rows.blocks.send("Dividing", partial(_divide, ranges), ranges.n_blocks)
    above, is_whole = ranges.before(weights), np.ones(len(rows.segments), np.bool_)
    if rows.n_blocks * blocks.block_rows > most:
        distinct = blocks.total("Counting scores", partial(_count_scores, ranges, above))
        distinct = ranges.by_cell(np.where(ranges.is_tied, distinct > 0, distinct))
        is_whole = (distinct <= marks) | (distinct.sum() <= most)
    grouping = _Grouping(ranges, above, ranges.by_cell(weights), is_whole, marks, edges)
    groups = pa.concat_tables(blocks.total("Tallying", grouping)).sort_by("stretch")
    blocks.release()
    # Several blocks have rows of a tied stretch, and their groups are one.
    stretch = groups["stretch"].to_numpy()
    starts = np.flatnonzero(np.append(True, (stretch[1:] != stretch[:-1]) | ~ranges.is_tied[stretch[1:]]))

    def summed(*names: str) -> Array:
        return np.stack([np.add.reduceat(groups[name].to_numpy(), starts) for name in names], axis=1)

    return Tally(
        model,
        bounds_of(ranges.cell[stretch[starts]], len(rows.segments)),
        rows.layout.score(groups, model).take(starts),
        summed("n_neg", "n_pos"),
        summed("negatives", "positives"),
        summed("score_sum")[:, 0],
        groups["distinct"].to_numpy()[starts],
    )


def _divide(ranges: Ranges, table: pa.Table) -> Output:
    stretch, used = (
        ranges.stretch_of(table),
        (ranges.layout.columns[ranges.model], "positive", "weight", "counts"),
    )
    sent = with_columns(
        table.select([name for name in used if name in table.column_names]), {"stretch": stretch}
    )
    return Output(ranges.class_weights(table, stretch), sent, ranges.block_of(stretch))


def _count_scores(ranges: Ranges, above: Array, table: pa.Table) -> Array:
    used, stretches = ranges.ranked(table, table["stretch"].to_numpy(), above)
    return np.bincount(used, np.diff(np.searchsorted(stretches.ranking.ends, stretches.bounds)), len(above))


def _find_end_runs(weights: Array, bounds: Array) -> Array:
    """Mark the start of each run of equal `weights` within `_END_RUNS` runs of an end of its stretch."""
    starts_run = np.diff(weights, prepend=0) != 0
    run = np.cumsum(starts_run)
    first, last = run[np.array([bounds[:-1], bounds[1:] - 1])].repeat(np.diff(bounds), axis=1)
    return starts_run & (np.minimum(run - first, last - run) <= _END_RUNS)


@dataclass(frozen=True)
class _Grouping:
    """Turns a block into a table of groups."""

    ranges: Ranges
    above: Array  # by stretch
    totals: Array  # by segment, as is the next
    is_whole: Array
    marks: int
    edges: Array | None

    def __call__(self, table: pa.Table) -> list[pa.Table]:
        layout, model = self.ranges.layout, self.ranges.model
        used, stretches = self.ranges.ranked(table, table["stretch"].to_numpy(), self.above)
        order, positive, ends = stretches.ranking.rows, stretches.ranking.positive, stretches.ranking.ends
        counts, weights = (
            np.ones(len(table)) if x is None else x[order]
            for x in (optional(table, "counts"), stretches.weights)
        )
        scores, bounds = (
            layout.score(table, model).as_floats()[order],
            np.searchsorted(ends, stretches.bounds),
        )
        stretch, by_class = used.repeat(np.diff(bounds)), [weights * ~positive, weights * positive]
        score_weights = [np.add.reduceat(x, ends[:-1]) for x in by_class]
        alone = self._passes_a_mark(score_weights, stretch, bounds)
        alone[bounds[:-1]] = alone[bounds[1:] - 1] = True
        opens = alone | np.roll(alone, 1) | _find_end_runs(np.add(*score_weights), bounds)
        if self.edges is not None:
            opens |= np.diff(np.searchsorted(self.edges, scores[ends[:-1]]), prepend=-1) != 0
        first = np.append(np.flatnonzero(opens), len(opens))
        sums = {"n_neg": counts * ~positive, "n_pos": counts * positive, "score_sum": weights * scores}
        sums |= dict(zip(("negatives", "positives"), by_class, strict=True))
        columns = {name: np.add.reduceat(values, ends[first[:-1]]) for name, values in sums.items()}
        last = table.select([layout.columns[model]]).take(order[ends[first[1:]] - 1])
        return [with_columns(last, columns | {"stretch": stretch[first[:-1]], "distinct": np.diff(first)})]

    def _passes_a_mark(self, by_class: list[Array], stretch: Array, bounds: Array) -> Array:
        """For each score, whether either class's weight, or their sum, passes a mark at or beside it."""
        cell = self.ranges.cell[stretch]
        passes = self.is_whole[cell]
        if passes.all():
            return passes
        for mix in np.array([[1, 0], [0, 1], [1, 1]]):
            own = mix[0] * by_class[0] + mix[1] * by_class[1]
            before = np.cumsum(own) - own
            before += ((self.above @ mix)[stretch[bounds[:-1]]] - before[bounds[:-1]]).repeat(np.diff(bounds))
            scale = (self.marks / (self.totals @ mix))[cell]
            passes |= (own > 0) & (np.floor((before + own) * scale + _SLACK) >= before * scale - _SLACK)
        return passes | np.roll(passes, 1) | np.roll(passes, -1)
