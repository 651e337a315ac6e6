"""Analyse the rows on an engine, with the result that they would give in memory."""

from dataclasses import replace
from typing import Any

import numpy as np

from compare_auc.arrays import Array
from compare_auc.engines.covariance import Variation, fold_shares
from compare_auc.engines.detection import refusal
from compare_auc.engines.rows import EngineRows
from compare_auc.engines.scans import scanned
from compare_auc.engines.summing import in_whole_clusters, summed
from compare_auc.errors import OptionError, option
from compare_auc.inference.estimation import check_defined, checked_metrics, thresholds_are_risks
from compare_auc.inference.evidence import Evidence, Study
from compare_auc.metrics.areas import Auc
from compare_auc.metrics.base import Measurement, Metric
from compare_auc.metrics.grouped import GroupAuc
from compare_auc.metrics.scanned import Scanned
from compare_auc.metrics.sums import FunctionOfSums
from compare_auc.metrics.text import to_metrics
from compare_auc.settings import Settings
from compare_auc.variance.anticipated import compute_heavy_influence
from compare_auc.variance.obuchowski import design_effect

_ROUNDING = 1e-12  # of an estimate, from summing the same weights in another order


def check_supported(engine: str, settings: Settings) -> None:
    """Refuse what an engine cannot do, before any row is read."""
    if settings.stratify is not None:
        raise refusal(engine, t"The option {option('stratify')}")
    if settings.workers is not None:
        raise OptionError(
            t"{option('workers')} does not apply to {engine}, where the work is always spread over the cores."
        )
    if settings.method not in (None, "delong", "influence"):
        raise refusal(engine, t"{option('method', settings.method)}")
    for metric in to_metrics(settings.metric):
        is_summed = isinstance(metric, FunctionOfSums) and type(metric).influence is FunctionOfSums.influence
        if "influence" not in metric.methods or not (is_summed or isinstance(metric, Scanned)):
            raise refusal(engine, f"The metric {metric}")
        settings.interval_for(metric)


def study_on(rows: EngineRows, settings: Settings, *, across: bool = False) -> Study:
    """As `study_of`. Only sums come back from the blocks."""
    check_supported(rows.engine, settings)
    skeleton = rows.skeleton
    metrics = checked_metrics(skeleton, settings)
    concordance = next((metric for metric in metrics if metric.is_concordance), Auc())
    found = rows.found.setdefault(across and bool(rows.layout.cluster_keys), {})
    wanted: list[Any] = [metric for metric in dict.fromkeys([concordance, *metrics]) if metric not in found]
    own: list[Any]
    if own := [metric for metric in wanted if isinstance(metric, Scanned)]:
        measured, variation = scanned(rows, own, None if across else False)
        found |= _evidence(rows, own, measured, variation)
        for key, sums in variation.summary.items():
            found[key] = replace(found[key], heavy_influence=compute_heavy_influence(sums))
    whole: Evidence = found[concordance]
    if own := [metric for metric in wanted if metric not in found and not isinstance(metric, GroupAuc)]:
        found |= _evidence(rows, own, *summed(rows, own, whole.dependent))
    if own := [metric for metric in wanted if metric not in found]:
        kept = in_whole_clusters(rows, own[0])
        for metric, one in _evidence(kept, own, *summed(kept, own, whole.dependent)).items():
            dropped = np.asarray(whole.sizes.n_clusters) - np.asarray(one.sizes.n_clusters)
            found[metric] = replace(one, n_clusters_dropped=dropped)
        kept.blocks.release()
    evidence = [replace(found[metric], method=settings.method_for(metric)) for metric in metrics]
    check_defined(skeleton, evidence)
    return Study(
        rows.models,
        rows.segments,
        evidence,
        next((one for one in evidence if one.metric is concordance), whole),
        {"weighted": True} if skeleton.weighted else {},
        copy_groups=rows.copy_groups,
        are_risks=thresholds_are_risks(skeleton, metrics),
        distinct_score_counts={model: rows.distinct_score_counts[model] for model in rows.models},
    )


def _evidence(
    rows: EngineRows, metrics: list[Any], by_cell: list[Measurement], found: Variation
) -> dict[Metric, Evidence]:
    def one(place: int, metric: Metric) -> Evidence:
        measured, by_row, effect = _over_folds(rows, by_cell[place], metric), found.by_row[place], None
        covariance = by_row if found.by_cluster is None else found.by_cluster[place]
        if found.by_cluster is not None:
            effect = design_effect(covariance.own.variance, by_row.own.variance, measured.step, found.sizes)
        evidence = Evidence.of(metric, metric.methods[0], found.sizes, measured, covariance, effect)
        tables = found.tables and found.tables[place]
        return replace(
            evidence, estimate=_equal_for_twins(evidence), dependent=bool(tables), by_cluster=tables
        )

    return {metric: one(place, metric) for place, metric in enumerate(metrics)}


def _over_folds(rows: EngineRows, by_cell: Measurement, metric: Metric) -> Measurement:
    """The mean over each segment's folds. An unseen row would be in only one of them."""
    layout, shares = rows.layout, fold_shares(rows)[:, None]
    if layout.n_folds is None:
        return by_cell
    estimate, baseline, step, bias, position = (
        np.where(shares > 0, shares * x, 0).reshape(layout.n_segments, layout.n_folds, -1)
        for x in by_cell
        if x is not None
    )
    empty = np.where(layout.over_folds(shares) > 0, 0, np.nan)
    estimate, baseline, bias, position = (x.sum(axis=1) + empty for x in (estimate, baseline, bias, position))
    return Measurement(
        np.clip(estimate, *metric.bounds), None, baseline, step.max(axis=1) + empty, bias, position
    )


def _equal_for_twins(evidence: Evidence) -> Array:
    """Tied rows reach each model's blocks in another order, so equal rankings may differ by rounding."""
    estimate = evidence.estimate
    same = np.abs(estimate[:, :, None] - estimate[:, None, :]) <= _ROUNDING * np.abs(estimate[:, :, None])
    same &= evidence.covariance.pairs.variance == 0
    first = (same | np.eye(estimate.shape[1], dtype=np.bool_)).argmax(axis=2)
    return np.take_along_axis(estimate, first, axis=1)
