"""Build the columns of `estimate`'s result from the evidence, and the columns that every result shares."""

from typing import Any

import numpy as np

from compare_auc.arrays import Array
from compare_auc.errors import OptionError, option
from compare_auc.inference import notes
from compare_auc.inference.choice import describe_estimates, explain_width, interval_of_estimates
from compare_auc.inference.evidence import Evidence, Study
from compare_auc.inference.looks import at_this_look
from compare_auc.inference.nulls import null_values
from compare_auc.inference.plausibility import build_warning_columns, find_warnings
from compare_auc.metrics.base import Metric
from compare_auc.settings import PAIRED_ONLY, PERMUTED, Settings

type Columns = dict[str, Any]  # each an array with a value for each row, or one value for all


def design_columns(study: Study, evidence: Evidence, segment: Array) -> Columns:
    sizes = evidence.sizes
    rows = evidence.class_rows[segment].astype(np.int64)
    columns: Columns = {
        "metric": str(evidence.metric),
        "n_pos": rows[:, 1],
        "n_neg": rows[:, 0],
        "n_dropped": study.segments.n_dropped[segment],
        "method": evidence.method,
    }
    if evidence.metric.time is not None:
        columns["time"] = float(evidence.metric.time)
    if not study.are_risks:
        columns["are_risks"] = False
    counted = {
        "n_clusters": sizes.n_clusters,
        "n_clusters_dropped": evidence.n_clusters_dropped,
        "n_folds": sizes.n_folds,
    }
    columns |= {
        name: values[segment].astype(np.int64) for name, values in counted.items() if values is not None
    }
    design = evidence.metric.described(study.design)
    return columns | {name: x[segment] if np.ndim(x) else x for name, x in design.items()}


def copy_columns(
    study: Study, evidence: Evidence, segment: Array, model: Array, reference: Array | None = None
) -> Columns:
    """For means over copies: what they are, how many there are, and their share of the variance."""
    if evidence.copies is None or study.copy_groups is None:
        return {}
    other = model if reference is None else reference
    parts, counts = (
        evidence.copies[segment, model, other],
        np.array([len(x.members) for x in study.copy_groups]),
    )
    kinds = [x.kind and f"{'fixed ' * x.fixed}{x.kind}s" for x in study.copy_groups]
    named = [
        " and ".join(dict.fromkeys(filter(None, (kinds[r], kinds[s]))))
        for r, s in zip(model, other, strict=True)
    ]
    return {
        "copies": np.array(named, object),
        "n_copies": counts[model],
        **({} if reference is None else {"n_copies_reference": counts[reference]}),
        "copies_share": parts.between.sum(axis=-1) / parts.variance,
    }


def direction_columns(metric: Metric) -> Columns:
    """The columns that say which values are better. A custom metric may have none."""
    if metric.ideal is not None:
        return {"ideal": float(metric.ideal), "higher_is_better": metric.gain > 0}
    return {} if metric.higher_is_better is None else {"higher_is_better": bool(metric.higher_is_better)}


def open_ended(limits: Array, alternative: str, bounds: tuple[float, float]) -> Array:
    """The limits, with the bound in place of one that is infinite or that a one-sided test leaves open."""
    if alternative == "two-sided" and not np.isinf(limits).any():
        return limits
    open_side = np.array([[alternative == "less"], [alternative == "greater"]])
    return np.where(np.isinf(limits) | open_side & ~np.isnan(limits), np.reshape(bounds, (2, 1)), limits)


def interval_columns(
    evidence: Evidence, settings: Settings, limits: Array, bounds: tuple[float, float]
) -> Columns:
    """The confidence limits and the columns that describe them."""
    if settings.interval_for(evidence.metric) == "score":
        limits = np.clip(limits, *bounds)
    low, high = open_ended(limits, settings.alternative, bounds)
    resampled = evidence.method in ("bootstrap", *PERMUTED)
    return {
        "conf_low": low,
        "conf_high": high,
        **direction_columns(evidence.metric),
        "interval": "anytime" if settings.planned_n else settings.interval_for(evidence.metric),
        "confidence_level": float(settings.confidence_level),
        "alternative": settings.alternative,
    } | ({"n_resamples": settings.resample_count} if resampled else {})


def refuse_permutation(settings: Settings) -> None:
    if settings.method in PAIRED_ONLY:
        raise OptionError(
            t"{option('method', settings.method)} tests two models on the same rows, so only compare"
            t" takes it."
        )


def estimate_blocks(study: Study, settings: Settings, null: Any) -> list[tuple[Array, Columns]]:
    """The rows of `estimate`'s result, as a block for each metric."""
    if null is None:
        return [estimate_rows(study, evidence, settings) for evidence in study.evidence]
    nulls = null_values(null, study.models, [evidence.metric for evidence in study.evidence])
    return [estimate_rows(study, one, settings, own) for one, own in zip(study.evidence, nulls, strict=True)]


@np.errstate(divide="ignore", invalid="ignore", over="ignore")
def estimate_rows(
    study: Study, evidence: Evidence, settings: Settings, nulls: Array | None = None
) -> tuple[Array, Columns]:
    """Return the segment of each result row, and the columns of `estimate`'s result.

    `nulls` holds a value for each model to be tested against. Where it has none, the test is against the
    metric's ideal, or else against chance.
    """
    metric, baseline = evidence.metric, evidence.baseline.ravel()
    segment, model = np.divmod(np.arange(evidence.estimate.size), len(study.models))
    given = np.zeros(len(model), np.bool_) if nulls is None else ~np.isnan(nulls[model])
    against = baseline if metric.ideal is None else np.full(len(model), float(metric.ideal))
    against = against if nulls is None else np.where(given, nulls[model], against)
    estimates = evidence.own(segment, model)
    interval = interval_of_estimates(evidence, segment, model, estimates, settings)
    tail = settings.alpha / settings.sides
    interval, nominal, looks = at_this_look(
        interval, settings, evidence.sizes.rows.sum(axis=1)[segment], tail
    )
    limits = interval.limits(tail)
    replicates = None if evidence.replicates is None else evidence.replicates[segment, model]
    warnings = find_warnings(study, evidence)
    remarks = [
        *notes.segment_notes(study, evidence, segment),
        *notes.model_notes(study, evidence, segment, model, warnings),
        *notes.method_notes(estimates.variance, np.zeros(len(model), np.bool_), replicates),
        *explain_width(estimates, metric, settings, limits, nominal, difference=False),
    ]
    return segment, {
        "model": np.array(study.models, object)[model],
        "estimate": estimates.value,
        "baseline": baseline,
        **({"null_value": np.where(given, against, np.nan)} if given.any() else {}),
        "p_value": interval.test(against).p_value(settings.alternative),
        **describe_estimates(estimates, metric, settings, limits, against, nominal),
        **looks,
        **copy_columns(study, evidence, segment, model),
        **design_columns(study, evidence, segment),
        **interval_columns(evidence, settings, limits, metric.bounds),
        **build_warning_columns(warnings, model=(segment, model)),
        "note": notes.join_notes(remarks, len(model)),
    }
