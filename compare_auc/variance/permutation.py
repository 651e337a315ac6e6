"""Paired permutation tests: within each row, or cluster, the two models may trade places."""

from dataclasses import replace
from functools import partial

import numpy as np

from compare_auc.arrays import Array
from compare_auc.errors import OptionError, option
from compare_auc.inputs.keys import dense
from compare_auc.inputs.sample import Sample
from compare_auc.inputs.scores import Score
from compare_auc.kernels.resample_counts import RESAMPLES_PER_BLOCK
from compare_auc.kernels.sorting import sort
from compare_auc.metrics.averaging import resampler
from compare_auc.metrics.base import Metric
from compare_auc.metrics.scored import Scored
from compare_auc.settings import Settings
from compare_auc.variance import bootstrap


def _both_scores(sample: Sample, metric: Metric, pair: tuple[str, str]) -> Score:
    """Put one model's scores after the other's, as ranks if the metric allows, to remove their scales."""
    if metric.rank_based:
        return Score(np.concatenate([Scored(sample, model).midranks() for model in pair]))
    first, second = (sample.scores[model] for model in pair)
    if first.reverse != second.reverse or not np.array_equal(first.levels, second.levels):  # type: ignore[arg-type]
        raise OptionError(
            t"A permutation test of {metric} swaps the scores themselves, so both models need the same"
            t" scale and direction. Use {option('method', 'bootstrap')}."
        )
    return replace(first, values=np.concatenate([first.values, second.values]))


def _units(sample: Sample) -> Array:
    return np.arange(len(sample)) if sample.cluster is None else dense(sample.cluster)


def _draw_swaps(units: int, frequencies: Array | None, rng: np.random.Generator) -> Array:
    """Draw, for each unit and permutation, the share of the unit whose two scores are swapped."""
    if frequencies is not None:
        return (
            rng.binomial(frequencies.astype(np.int64)[:, None], 0.5, (units, RESAMPLES_PER_BLOCK))
            / frequencies[:, None]
        )
    return np.unpackbits(np.frombuffer(rng.bytes(units * RESAMPLES_PER_BLOCK // 8), np.uint8)).reshape(
        units, RESAMPLES_PER_BLOCK
    )


def _swapped_differences(
    sample: Sample,
    metric: Metric,
    pair: tuple[str, str],
    seeds: Array,
    settings: Settings,
    tick: bootstrap.Tick,
) -> Array:
    """Find the difference between two models when their scores are swapped at random.

    Each row appears twice, once with each model's score, and all are ranked together once. A permutation
    then gives one copy of each row to each model.
    """
    unit, twice = _units(sample), np.tile(np.arange(len(sample)), 2)
    units = int(unit.max()) + 1
    doubled = replace(
        sample.take(twice, 2 * sample.bounds),
        scores={"both": _both_scores(sample, metric, pair)},
        unit=np.concatenate([unit, unit + units]),
        counts=np.full(len(twice), 0.5) if sample.counts is None else sample.counts[twice] / 2,
    )
    value = resampler(metric, doubled, "both")

    def difference(swaps: Array) -> Array:
        swapped, kept = 2 * swaps, 2 - 2 * swaps
        return value(np.concatenate([swapped, kept])) - value(np.concatenate([kept, swapped]))

    draw = partial(_draw_swaps, units, sample.counts if sample.cluster is None else None)
    return bootstrap.run_blocks(draw, difference, seeds, settings, len(twice), tick)


def _curve_distances(
    sample: Sample,
    metric: Metric,
    pair: tuple[str, str],
    seeds: Array,
    settings: Settings,
    tick: bootstrap.Tick,
) -> Array:
    """Venkatraman and Begg's (1996) sum over ranks k of |e1(k) - e2(k)|: observed, then permuted.

    Ties that swapping makes are broken at random, as they advise. Ties in the data are shared pro
    rata in the observed distance, which can only make it smaller.
    """
    size, unit = len(sample), _units(sample)
    views = [Scored(sample, model) for model in pair]
    found = [np.interp(np.arange(size), view.ends, view.curve(view.ends)[1]) for view in views]
    keys = [np.rint(view.midranks() * 2 * size).astype(np.int64) << 31 | sample.positive for view in views]

    units = int(unit.max()) + 1

    def distance(rng: np.random.Generator) -> int:
        traded = (keys[0] ^ keys[1]) * rng.integers(2, size=units, dtype=np.bool_)[unit]
        noise = rng.integers(2**30, size=size) << 1
        first, second = ((key ^ traded) | noise for key in keys)
        for order in (first, second):
            sort(order.view(np.uint64), noise.view(np.uint64))
        return 2 * int(np.abs(np.cumsum((first & 1) - (second & 1))).sum())

    def draw(rng: np.random.Generator) -> Array:
        return np.array([distance(rng) for _ in range(RESAMPLES_PER_BLOCK)])

    permuted = bootstrap.run_blocks(draw, lambda distances: distances, seeds, settings, size, tick)
    return np.append(2 * np.abs(found[0] - found[1]).sum(), permuted)


def permute(
    sample: Sample, metric: Metric, first: Array, second: Array, live: Array, settings: Settings
) -> Array:
    """Return the permuted statistics, with a row for each segment and pair and a column a permutation.

    They are differences between the models. For the test of whole curves they are distances, and the
    observed distance comes first.
    """
    curves = settings.method == "venkatraman"
    if sample.outcome.n_classes or (curves and (sample.weights is not None or sample.fold is not None)):
        refused = (
            t"{option('multi_class')}, {option('fold')}, {option('sample_weight')} or {option('counts')}"
            if curves
            else "several classes"
        )
        raise OptionError(
            t"{option('method', settings.method)} does not take {refused}. Use"
            t" {option('method', 'bootstrap')}."
        )
    settings = settings.safe_for([metric])
    bootstrap.check_size(len(live), settings.resample_count)
    seeds = bootstrap.block_seeds(settings, len(sample.segments))
    out = np.full((len(live), settings.resample_count + curves), np.nan)
    with bootstrap.progress(int(live.sum()) * seeds.shape[1]) as tick:
        for row in np.flatnonzero(live):
            segment, pair = divmod(int(row), len(first))
            names = sample.models[first[pair]], sample.models[second[pair]]
            statistic = _curve_distances if curves else _swapped_differences
            out[row] = statistic(sample.only(segment), metric, names, seeds[segment], settings, tick)
    return out
