"""A bootstrap that draws the rows far from every cut-off as a few totals.

Some metrics depend on the order of the rows only near a cut-off. Rows of one class that lie on the same side
of that stretch for every model, or are tied within it, are then interchangeable. The number of draws from
such a pool is one multinomial count, so the resamples have the distribution of the ordinary bootstrap.

A table of counts holds bytes, so a pool's count is written as four digits in base 256. The pool stands in the
sample as four rows, whose weights are the digits' place values.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from compare_auc.arrays import Array
from compare_auc.inputs.keys import bounds_of, dense, stable_order
from compare_auc.inputs.outcomes.binary import Binary
from compare_auc.inputs.scores import Score
from compare_auc.kernels.resample_counts import RESAMPLES_PER_BLOCK, draw_counts
from compare_auc.kernels.threads import each
from compare_auc.metrics.scored import Scored
from compare_auc.variance.bootstrap import Scheme

type Reach = Callable[[Scored], tuple[int, int] | None]  # as `Metric.deciding_ranks`

FEWEST_ROWS = 2**15  # with fewer, drawing every row takes only hundredths of a second
_SMALLEST_POOL = 256  # a binomial draw costs about as much as drawing this many rows one by one
_PLACE_VALUES = 256 ** np.arange(4)


@dataclass(frozen=True)
class PooledScheme(Scheme):
    """`strata` bounds the single rows, and the pools' digits follow them.

    Each score is minus the number of the original rows that a cut-off just below it would call positive.
    """

    pools: list[Array] = field(default_factory=list)  # their sizes, in each stratum

    def draw(self, rng: np.random.Generator) -> Array:
        sizes = [np.append(single, own) for single, own in zip(np.diff(self.strata), self.pools, strict=True)]
        draws = [rng.multinomial(own.sum(), own / own.sum(), RESAMPLES_PER_BLOCK).T for own in sizes]
        counts = draw_counts(self.strata, rng, np.array([own[0] for own in draws]), len(self.sample))
        digits = np.concatenate([own[1:] for own in draws])[:, None] // _PLACE_VALUES[:, None] % 256
        counts[self.strata[-1] :] = digits.reshape(-1, RESAMPLES_PER_BLOCK)
        return counts


class _Groups(NamedTuple):
    """One model's groups of tied rows, with the rows on each side of the deciding stretch as one group."""

    called: Array  # for each row, how many rows come before the end of its group
    large: Array  # for each row, the number of its group among the large ones, from 1; 0 in a small group


def _groups(scored: Scored, reaches: Sequence[Reach]) -> _Groups | None:
    stretches = [found for reach in reaches if (found := reach(scored)) is not None]
    if len(stretches) < len(reaches):
        return None
    first, last, size = np.min(stretches), np.max(stretches), len(scored.rows)
    ends = np.append(scored.ends[slice(*np.searchsorted(scored.ends, [first, last + 1]))], size)
    sizes = np.diff(ends, prepend=0)
    is_large = sizes >= _SMALLEST_POOL
    by_row = np.empty((2, size), np.int32)
    for out, values in zip(by_row, (ends, np.cumsum(is_large) * is_large), strict=True):
        out.fill(values[-1])
        out[scored.rows[:last]] = values[:-1].repeat(sizes[:-1])
    return _Groups(*by_row)


def _pools(positive: Array, models: list[_Groups]) -> Array:
    """A number from 1 for each set of rows that are alike for every model; 0 for a row in a small group."""
    pool, count, in_large = positive + np.int64(1), 3, np.ones(len(positive), np.bool_)
    for _, large in models:
        pool *= (groups := int(large.max()) + 1)
        pool += large
        in_large &= large > 0
        if (count := count * groups) > len(pool):
            count = int((pool := dense(pool) + 1).max()) + 1
    return pool * in_large


def pooled_scheme(
    models: Sequence[Scored], reaches: Sequence[Reach], *, stratified: bool, workers: int
) -> PooledScheme | None:
    """The scheme for one segment's models; None if its rows are not interchangeable, or few are saved."""
    sample = models[0].sample
    is_plain = sample.weights is sample.cluster is sample.fold is None and sample.outcome.kind == "binary"
    if len(sample) < FEWEST_ROWS or not is_plain or not sample.class_rows.all():
        return None
    groups: list[Any] = each(lambda scored: _groups(scored, reaches), models, workers)
    if any(own is None for own in groups):
        return None
    pool = _pools(sample.positive, groups)
    sizes = np.bincount(pool)
    is_large = (sizes >= _SMALLEST_POOL) & (np.arange(len(sizes)) > 0)
    ranked = models[0].rows  # in this order, a scan reads the table of counts nearly in sequence
    singles, large = ranked[~is_large[pool][ranked]], np.flatnonzero(is_large)
    if len(singles) > len(sample) / 2:
        return None
    example = np.empty(len(sizes), np.int64)
    example[pool] = np.arange(len(sample))
    stratum, count = (sample.positive, 2) if stratified else (np.zeros(len(sample), np.bool_), 1)
    singles, pooled = (rows[stable_order(stratum[rows], count)] for rows in (singles, example[large]))
    rows, sizes, ones = np.append(singles, pooled.repeat(4)), sizes[pool[pooled]], np.ones(len(singles))
    smaller = replace(
        sample,
        outcome=Binary(sample.outcome.name, sample.positive[rows]),
        scores={scored.model: Score(-own.called[rows]) for scored, own in zip(models, groups, strict=True)},
        bounds=np.array([0, len(rows)]),
        weights=np.append(ones, np.tile(_PLACE_VALUES, len(sizes))),
        counts=np.append(ones, sizes.repeat(4) / 4),  # so that the number of rows stays the same
        unit=np.arange(len(rows)),
        drawn_totals=sample.class_weights[0] if stratified else None,
        source_rows=None,
    )
    pools = [sizes[stratum[pooled] == own] for own in range(count)]
    return PooledScheme(smaller, bounds_of(stratum[singles], count).tolist(), pools=pools)
