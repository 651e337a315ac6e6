"""Find each metric's estimates on a sample, and their covariance by the method that the settings choose."""

from dataclasses import replace
from functools import partial

import numpy as np

from compare_auc.arrays import Array
from compare_auc.errors import InputError, OptionError, option
from compare_auc.inference.evidence import Evidence, Study
from compare_auc.inference.plausibility import list_suspect_classes
from compare_auc.inputs.outcomes.binary import as_binary
from compare_auc.inputs.sample import Sample, smaller_class
from compare_auc.kernels.resample_counts import RESAMPLES_PER_BLOCK
from compare_auc.kernels.threads import count_workers
from compare_auc.metrics.areas import Auc
from compare_auc.metrics.averaging import measure, resampler
from compare_auc.metrics.base import BUILT_IN, Metric, Resampler
from compare_auc.metrics.horizons import for_outcome
from compare_auc.metrics.scored import Scored
from compare_auc.metrics.text import to_metrics
from compare_auc.settings import Settings
from compare_auc.variance import bootstrap, delong, obuchowski
from compare_auc.variance.anticipated import compute_heavy_influence
from compare_auc.variance.effective_size import EffectiveSizes, effective_sizes
from compare_auc.variance.far_rows import pooled_scheme
from compare_auc.variance.hanley_mcneil import hanley_mcneil_covariance
from compare_auc.variance.moments import Covariance, check_covariance_size, settle


def study_of(sample: Sample, settings: Settings, *, across: bool = False) -> Study:
    """Estimate every metric, with its covariance, for each segment and model.

    `across` says that segments will be compared with one another, so the covariance of those that share
    clusters is needed too.
    """
    metrics, outcome = checked_metrics(sample, settings), sample.outcome
    settings = settings.safe_for(metrics)
    resampled = [place for place, metric in enumerate(metrics) if settings.method_for(metric) == "bootstrap"]
    bootstrap.check_size(len(sample.segments) * len(sample.scores) * len(resampled), settings.resample_count)
    sizes, shared = effective_sizes(sample), across and _clusters_span_segments(sample)
    evidence = [analyse(metric, sample, sizes, settings, shared) for metric in metrics]
    default = BUILT_IN[outcome.screening.metric]()
    concordance = next(
        (item for item in evidence if item.metric.is_concordance or item.metric == default), None
    ) or analyse(
        default.check(sample.without_folds()), sample, sizes, Settings(workers=settings.workers), shared=False
    )
    check_defined(sample, evidence)
    if resampled:
        results = _bootstrap([evidence[place] for place in resampled], sample, settings, across)
        for place, result in zip(resampled, results, strict=True):
            has_own = "influence" in result.metric.methods
            evidence[place] = result if has_own else replace(result, design_effect=concordance.design_effect)
    design = outcome.columns(sample) | ({"weighted": True} if sample.weighted else {})
    risks = thresholds_are_risks(sample, [one.metric for one in evidence])
    return Study(
        sample.models,
        sample.segments,
        evidence,
        concordance,
        design,
        sample,
        sample.copy_groups,
        risks,
        outcome.screening,
        _count_example_scores(sample) if concordance.metric.is_concordance else {},
        [
            analyse(Auc(), view, effective_sizes(view), Settings(), shared=False)
            for view in list_suspect_classes(sample)
        ],
    )


def _count_example_scores(sample: Sample) -> dict[str, int]:
    """Return `Study.distinct_score_counts`. With a column for each class, a model has its largest count."""
    columns = sample.outcome.all_scores(sample)
    return {
        model: max(len(set(column[model].list_examples())) for column in columns) for model in sample.scores
    }


def thresholds_are_risks(sample: Sample, metrics: list[Metric]) -> bool:
    """Whether any thresholds may be shown to readers as risks."""
    has_threshold = any(getattr(metric, "threshold", None) is not None for metric in metrics)
    return not has_threshold or all(score.is_probability for score in sample.scores.values())


def checked_metrics(sample: Sample, settings: Settings) -> list[Metric]:
    """The metrics to use, once it is known that the sample and the settings suit each."""
    check_covariance_size(len(sample.segments), len(sample.scores))
    metrics = to_metrics(settings.metric, sample.outcome.default_metric)
    if any(metric.needs_both_classes for metric in metrics):
        sample.outcome.check(sample)
    metrics = [for_outcome(metric, sample).check(sample) for metric in metrics]
    for metric in metrics:
        settings.interval_for(metric)
    return metrics


def check_defined(sample: Sample, evidence: list[Evidence]) -> None:
    """Refuse a study in which nothing is defined, by the cause if the outcome knows one."""
    undefined, metric = [np.isnan(item.estimate).all() for item in evidence], evidence[0].metric
    if any(undefined):
        sample.outcome.check(sample)
    if all(undefined) and not sample.segments.keys:
        raise InputError(f"{metric} is not defined on these rows. {metric.undefined}")


def _clusters_span_segments(sample: Sample) -> bool:
    return sample.cluster is not None and sample.clusters[1][-1] > np.count_nonzero(
        np.bincount(sample.cluster)
    )


def is_stratified(metric: Metric, sample: Sample, settings: Settings) -> bool:
    """Whether class sizes count as fixed: by design, or because the metric ignores them."""
    if settings.stratify and (sample.outcome.strata is None or sample.cluster is not None):
        reason = "clusters are sampled whole" if sample.outcome.strata else "a row has several labels"
        raise OptionError(
            t"{option('stratify', True)} fixes the class sizes, which cannot be done when {reason}."
        )
    if settings.stratify is not None:
        return settings.stratify
    return not (metric.uses_prevalence or sample.outcome.depends_on_strata)


def analyse(
    metric: Metric, whole: Sample, sizes: EffectiveSizes, settings: Settings, shared: bool
) -> Evidence:
    """The estimates, and their covariance as far as it can be found without resampling."""
    sample, dropped = metric.restrict(whole), None
    if sample is not whole:
        before, sizes = sizes, effective_sizes(sample)
        if metric.drops_clusters:
            dropped = np.asarray(before.n_clusters) - np.asarray(sizes.n_clusters)
    if (informative := metric.informative_rows(sample)) is not None:
        sizes = replace(effective_sizes(informative), rows=sizes.rows, n_clusters=sizes.n_clusters)
    method, stratified = settings.method_for(metric), is_stratified(metric, sample, settings)
    measured = measure(metric, sample, count_workers(settings.workers, metric.rows_in_a_job(sample)))
    influence, effect, by_cluster = measured.influence, None, None
    if method == "hanley-mcneil":
        covariance = hanley_mcneil_covariance(sample, measured.estimate, metric.bounds)
    elif influence is None:
        covariance = Covariance.zeros(*measured.estimate.shape)
    else:
        is_centred = sample.outcome.kind == "binary" and not metric.uses_prevalence  # within each class
        if stratified and not is_centred:
            influence = delong.within_strata(influence, sample)
        if sample.cluster is None:
            covariance = delong.delong_covariance(influence, sample, stratified or is_centred)
        else:
            covariance = obuchowski.obuchowski_covariance(influence, sample, sizes, stratified or is_centred)
            independent = delong.delong_variances(influence, sample, stratified or is_centred)
            effect = obuchowski.design_effect(covariance.own.variance, independent, measured.step, sizes)
            by_cluster = obuchowski.influence_by_cluster(influence, sample) if shared else None
    evidence = Evidence.of(
        metric, method, sizes, measured, covariance, effect, sample.outcome.needs_positives
    )
    if measured.flipped is not None and influence is not None and sizes.label_model is not None:
        sums = sizes.label_model.sum_influence(sample, influence, measured.flipped)
        evidence = replace(evidence, heavy_influence=compute_heavy_influence(sums))
    if (reported := sample.outcome.reported) is not sample.positive:
        evidence = replace(evidence, reported_rows=as_binary(sample, reported, {}).class_rows)
    return (
        replace(evidence, dependent=shared, by_cluster=by_cluster, n_clusters_dropped=dropped)
        if sample.cluster is not None
        else evidence
    )


def _statistic(metrics: list[Metric], scheme: bootstrap.Scheme) -> Resampler:
    """A function from a table of counts to the values of metrics x models x resamples."""
    parts = [(metric, metric.restrict(scheme.sample)) for metric in metrics]
    resamplers = [[resampler(metric, part, model) for model in part.models] for metric, part in parts]
    return lambda counts: np.array([[one(counts) for one in models] for models in resamplers])


def _bootstrap(evidence: list[Evidence], sample: Sample, settings: Settings, across: bool) -> list[Evidence]:
    """Bootstrap all the metrics and models on the same resamples.

    Segments that share clusters also draw the same clusters.
    """
    segments, models, shared = len(sample.segments), len(sample.scores), evidence[0].dependent
    stratified = all(is_stratified(item.metric, sample, settings) for item in evidence)
    replicates = np.full((len(evidence), segments, models, settings.resample_count), np.nan)
    seeds = bootstrap.block_seeds(settings, segments, independent=across and not shared)
    clusters = int(np.max(sample.cluster)) + 1 if shared else None  # type: ignore[arg-type]
    with bootstrap.progress(seeds.size) as tick:
        for segment in range(segments):
            live = [i for i, item in enumerate(evidence) if np.isfinite(item.estimate[segment]).any()]
            if not live:
                continue
            metrics, own = [evidence[i].metric for i in live], sample.only(segment)
            every_row = partial(bootstrap.make_scheme, own, stratified=stratified, clusters=clusters)
            scheme = (
                pooled_scheme(
                    [Scored(own, model) for model in own.models],
                    [metric.deciding_ranks for metric in metrics],
                    stratified=stratified,
                    workers=count_workers(settings.workers, len(own)),
                )
                or every_row()
            )
            replicates[live, segment] = bootstrap.run_blocks(
                scheme.draw, _statistic(metrics, scheme), seeds[segment], settings, len(scheme.sample), tick
            )
            for i, metric in zip(live, metrics, strict=True):
                if "influence" not in metric.methods and settings.interval_for(metric) == "bca":
                    _jackknife(evidence[i], segment, every_row(), seeds[segment, 0] // 2)
    return [_with_replicates(item, values) for item, values in zip(evidence, replicates, strict=True)]


def _jackknife(evidence: Evidence, segment: int, scheme: bootstrap.Scheme, seed: int) -> None:
    """Fill in one segment of the covariance of a metric that has no influence values, for its skewness."""
    with np.errstate(divide="ignore", invalid="ignore"):
        left_out = _statistic([evidence.metric], scheme)(scheme.jackknife(np.random.default_rng(seed)))[0]
    found = bootstrap.jackknife_covariance(
        left_out, scheme.strata[-1] if scheme.frequencies is None else RESAMPLES_PER_BLOCK
    )
    for moments, own in zip(evidence.covariance, found, strict=True):
        moments.third[segment] = own.third[0]
        moments.variance[segment] += own.variance[0]  # a variance that cannot be found stays NaN


def _with_replicates(evidence: Evidence, replicates: Array) -> Evidence:
    metric, sizes, estimate = evidence.metric, evidence.sizes, evidence.estimate
    covariance = bootstrap.bootstrap_covariance(
        replicates, smaller_class(sizes.units) != sizes.units[:, 0], evidence.covariance
    )
    measurable = ~np.isnan(evidence.covariance.own.variance).all(axis=1)
    resampled_bias = metric.is_maximum and not metric.finds_own_bias
    return replace(
        evidence,
        replicates=np.clip(replicates, *metric.bounds),
        covariance=settle(covariance, estimate, sizes, measurable),
        bias=bootstrap.bias_of_maximum(replicates, estimate) if resampled_bias else evidence.bias,
    )
