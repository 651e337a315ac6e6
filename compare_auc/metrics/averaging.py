"""Folds and classes: a metric is the mean over binary parts, and so are its influence values."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from compare_auc.arrays import Array
from compare_auc.inputs.keys import rows_by_code
from compare_auc.inputs.outcomes.outcome import Part
from compare_auc.inputs.sample import Sample
from compare_auc.kernels.resample_scans import resample_sums
from compare_auc.kernels.threads import ROWS_WORTH_A_THREAD
from compare_auc.metrics.base import Measurement, Metric, Resampler
from compare_auc.metrics.scored import Scored


def _parts(metric: Metric, sample: Sample) -> Iterator[Part] | None:
    if sample.fold is not None:
        pooled = replace(sample, fold=None)
        return (Part(pooled.take(rows), rows, [i]) for i, rows in enumerate(rows_by_code(sample.fold)))
    return None if metric.reads_whole_outcome else sample.outcome.parts(sample)


def measure(metric: Metric, sample: Sample, workers: int) -> Measurement:
    """`metric.measure`, for a sample of any design."""
    parts = _parts(metric, sample)
    if parts is None:
        return metric.measure(sample, workers)
    total, masses = np.zeros((len(sample.segments), 1)), np.zeros(len(sample))
    sums = np.zeros((4, len(sample.segments), len(sample.scores)))
    influence = np.zeros((len(sample.scores), len(sample)))
    steps: dict[int, Any] = defaultdict(float)  # how far one row of each fold or class could move the sum
    for part in parts:
        own = measure(metric, part.sample, workers if len(part.rows) >= ROWS_WORTH_A_THREAD else 1)
        segment = part.sample.segment
        if part.mass is not None:
            share = np.where((share := part.sample.totals(part.mass)) > 0, share, part.empty_share)
        else:  # a segment may lack a fold, but not a class
            share = ((np.diff(part.sample.bounds) > 0) | (sample.fold is None)).astype(np.float64)
        weight = share[:, None]
        total += weight
        *means, step = np.where(
            weight == 0, 0, weight * np.array([own.estimate, own.baseline, own.bias, own.position, own.step])
        )
        sums += means
        for source in part.sources:
            steps[source] += step
        for model, values in enumerate(() if own.influence is None else own.influence):
            contribution = values * share[segment]
            if part.mass is not None:  # a row also moves its part's share
                contribution += part.sample.weigh(part.mass) * own.estimate[segment, model]
            np.add.at(influence[model], part.rows, np.where(share[segment] == 0, 0, contribution))
        if part.mass is not None:
            masses[part.rows] += part.sample.weigh(part.mass)
    with np.errstate(divide="ignore", invalid="ignore"):
        (estimate, baseline, bias, position), step = (
            sums / total,
            np.max(list(steps.values()), axis=0) / total,
        )
        if masses.any():
            influence -= masses * estimate[sample.segment].T
        influence /= total[sample.segment, 0]
    return Measurement(
        np.clip(estimate, *metric.bounds),
        None if own.influence is None else influence,
        baseline,
        step,
        bias,
        position,
    )


def resampler(metric: Metric, sample: Sample, model: str) -> Resampler:
    """`metric.resampler`, for one segment of any design. The sample must have its `unit`."""
    parts = _parts(metric, sample)
    if parts is None:
        return metric.resampler(Scored(sample, model))
    prepared = [(resampler(metric, part.sample, model), part) for part in parts]

    def share(part: Part, counts: Array) -> Array:
        if part.mass is None:
            return np.ones(counts.shape[1])
        mass = part.sample.weigh(part.mass.astype(np.float64))
        sums = resample_sums(mass[None], np.asarray(part.sample.unit), counts)[0]
        return np.where(sums > 0, sums, part.empty_share)

    def mean(counts: Array) -> Array:
        values, shares = np.array([(one(counts), share(part, counts)) for one, part in prepared]).swapaxes(
            0, 1
        )
        return np.where(shares == 0, 0, values * shares).sum(axis=0) / shares.sum(axis=0)

    return mean
