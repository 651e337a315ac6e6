"""The result row of a difference that is pooled over segments."""

from dataclasses import replace

import numpy as np

from compare_auc.inference.choice import describe_differences, interval_of_differences
from compare_auc.inference.estimate_columns import Columns, design_columns
from compare_auc.inference.evidence import Estimates, Evidence, Study
from compare_auc.inference.heterogeneity import effects_of
from compare_auc.inference.notes import NO_VARIANCE, VALUES_ONLY
from compare_auc.settings import Settings

_SUMMED = ("n_pos", "n_neg", "n_dropped")


@np.errstate(divide="ignore", invalid="ignore")
def pooled_row(
    study: Study, evidence: Evidence, first: int, second: int, settings: Settings, weighting: str
) -> Columns:
    """Pool one pair's difference over the segments, and test whether it varies among them."""
    everyone = np.arange(len(study.segments))
    effects = effects_of(evidence, everyone, second, first)
    used, (statistic, rank, p) = effects.segments, effects.all_equal()
    pooled, replicates = (
        effects.pooled(weighting) if len(used) else (Estimates(*np.full((8, 1), np.nan)), None)
    )
    settings = replace(settings, interval="score")
    interval = interval_of_differences(pooled, evidence.metric, replicates, settings)
    tail, left_out = settings.alpha / 2, len(everyone) - len(used)
    limits = interval.limits(tail)
    textbook = describe_differences(pooled, evidence.metric, settings, limits, tail)
    low, high = np.clip(limits, -evidence.metric.span, evidence.metric.span)
    remarks = {
        f"Left out, for want of a variance: {left_out:,} of {len(everyone):,} segments.": left_out,
        "Variation needs two or more segments.": len(used) < 2,
        NO_VARIANCE: pooled.variance[0] == 0 and pooled.value[0] != 0,
        VALUES_ONLY: evidence.metric.is_judged_by_distance,
    }
    design = design_columns(study, evidence, used)
    return {
        **{
            name: np.sum(x) if np.ndim(x) else x
            for name, x in design.items()
            if name in _SUMMED or not np.ndim(x)
        },
        "model": study.models[second],
        "reference": study.models[first],
        "difference": pooled.value,
        **{name: textbook[name] for name in ("std_error", "p_wald", "widened")},
        "conf_low": low,
        "conf_high": high,
        "p_value": interval.test(0.0).p_value("two-sided"),
        "statistic": statistic,
        "df": rank,
        "p_heterogeneity": p,
        "i_squared": 1 - 1 / np.maximum(statistic, 1),
        "n_segments": len(used),
        "weighting": weighting,
        "interval": "score",
        "confidence_level": float(settings.confidence_level),
        "note": " ".join(text for text, applies in remarks.items() if applies),
    }
