"""Many studies of one plan, as the segments of one sample. An unpaired study takes two in a row."""

from dataclasses import replace

import numpy as np
from scipy import special

from compare_auc.arrays import Array
from compare_auc.errors import OptionError, option
from compare_auc.inference.per_class import select_segment
from compare_auc.inputs.keys import Segments, bounds_of, dense, stable_order
from compare_auc.inputs.request import Request
from compare_auc.inputs.sample import Sample
from compare_auc.inputs.validate import read_sample
from compare_auc.planning.pilot import Pilot
from compare_auc.planning.plans import Aim, Plans, round_up


def _group_sizes(plan: Plans, aim: Aim) -> Array:
    """One group's negatives and positives."""
    return replace(plan, n=plan.n // aim.groups).whole_class_sizes()[0].astype(np.int64)


def binormal_studies(plan: Plans, aim: Aim, count: int, rng: np.random.Generator) -> Sample:
    """Simulate studies with normal scores, in which each cluster holds rows of one class.

    Some rows copy their cluster's scores, which gives every function of the scores the same `icc`.
    """
    sizes, segments = _group_sizes(plan, aim), count * aim.groups
    positive = np.repeat([False, True], sizes)
    shape, cluster = (2 if aim.design == "paired" else 1, segments, len(positive)), None
    scores = rng.standard_normal(shape)
    if not np.isnan(plan.icc[0]):
        within = np.concatenate([np.arange(size) // plan.cluster_size[0] for size in sizes]).astype(np.int64)
        cluster = dense(2 * within + positive)
        shared = rng.standard_normal((*shape[:2], cluster.max() + 1))[..., cluster]
        scores = np.where(rng.random(shape[1:]) < np.sqrt(plan.icc[0]), shared, scores)
    reference, model = np.hypot(1, plan.spread[0]) * special.ndtri([plan.auc[0], plan.auc[0] + plan.delta[0]])
    if aim.design == "paired":
        rho = plan.correlation[0]
        scores[1] = rho * scores[0] + np.sqrt(1 - rho**2) * scores[1]
    separations = [model] if aim.design == "one-sample" else [reference, model]
    scores[..., sizes[0] :] *= plan.spread[0]
    scores[..., sizes[0] :] += np.resize(separations, shape[1::-1]).T[..., None]
    request = Request(
        np.tile(positive, segments),
        {str(place): values.ravel() for place, values in enumerate(scores)},
        cluster=None
        if cluster is None
        else np.add.outer(np.arange(segments) * len(cluster), cluster).ravel(),
        by=np.repeat(np.arange(segments), len(positive)),
    )
    return read_sample(request)


def resampled_studies(pilot: Pilot, plan: Plans, aim: Aim, count: int, rng: np.random.Generator) -> Sample:
    """The pilot's rows, or its clusters, drawn with replacement."""
    own, segments = plan.pilot[0], count * aim.groups
    sample = None if pilot.study.sample is None else select_segment(pilot.study.sample, pilot.segment[own])
    if sample is None or sample.outcome.n_classes:
        raise OptionError(
            t"{option('method', 'simulation')} resamples a pilot of two classes that is held in memory,"
            t" and this one is not. Leave out {option('method')}."
        )
    names = [sample.models[model] for model in (pilot.reference[own], pilot.model[own]) if model >= 0]
    sample = replace(sample, scores={name: sample.scores[name] for name in names}, source_rows=None)
    if sample.cluster is None:
        drawn = _draw_rows(
            sample, _group_sizes(plan, aim), segments, rng, not pilot.evidence.metric.uses_prevalence
        )
    else:
        growth = pilot.growth(plan, aim)[0]
        drawn = _draw_clusters(sample, growth, segments, rng)
    return replace(drawn, segments=Segments(np.zeros(segments, np.int64)))


def _draw_rows(
    sample: Sample, sizes: Array, segments: int, rng: np.random.Generator, stratify: bool
) -> Sample:
    def draw(rows: Array, size: int) -> Array:
        chances = None if sample.counts is None else sample.counts[rows] / sample.counts[rows].sum()
        return rng.choice(rows, (segments, size), p=chances)

    if stratify:
        rows = np.hstack([draw(np.flatnonzero(sample.positive == side), sizes[side]) for side in (0, 1)])
    else:
        rows = draw(np.arange(len(sample)), sizes.sum())
    if sample.counts is not None:
        weights = np.asarray(sample.weights) / sample.counts if sample.weighted else None
        single = replace(sample, counts=None, weights=weights)
    else:
        single = sample
    return single.take(rows.ravel(), np.arange(segments + 1) * sizes.sum())


def _draw_clusters(sample: Sample, growth: Array, segments: int, rng: np.random.Generator) -> Sample:
    codes, edges = sample.clusters
    order, bounds = stable_order(codes, edges[-1]), bounds_of(codes, edges[-1])
    each = int(round_up(edges[-1] * growth[2]))
    chosen = rng.integers(edges[-1], size=segments * each)
    sizes = np.diff(bounds)[chosen]
    cluster = np.repeat(np.arange(len(chosen)), sizes)
    rows = order[np.arange(len(cluster)) + (bounds[chosen] - np.cumsum(sizes) + sizes)[cluster]]
    kept = rng.random(len(rows)) < (growth[:2] / growth[2])[sample.positive[rows].astype(np.int64)]
    rows, cluster = rows[kept], cluster[kept]
    return replace(sample.take(rows, bounds_of(cluster // each, segments)), cluster=cluster)
