"""The points of ROC and precision-recall curves."""

from collections.abc import Callable

from compare_auc.inference.estimate_columns import Columns, estimate_rows
from compare_auc.inference.evidence import Study
from compare_auc.inference.proportions import roc_band
from compare_auc.metrics.base import prevalence
from compare_auc.metrics.ranked import AveragePrecision
from compare_auc.metrics.scored import Scored
from compare_auc.settings import Settings


def roc_columns(
    study: Study, settings: Settings, horizon_columns: Columns, *, bands: bool
) -> Callable[[Scored, int], Columns]:
    """From a study of the AUC, the function that gives one model's curve in one segment."""
    areas = estimate_rows(study, study.concordance, settings)[1]

    def columns(scored: Scored, segment: int) -> Columns:
        model, curve = study.models.index(scored.model), scored.curve(scored.ends)
        fpr, tpr = curve / curve[:, -1:]
        out = {"threshold": scored.thresholds(scored.ends), "fpr": fpr, "tpr": tpr}
        if bands:
            out["conf_low"], out["conf_high"] = roc_band(
                fpr, tpr, study.concordance, segment, model, settings.alpha
            )
        row = segment * len(study.models) + model
        area = {
            "auc": areas["estimate"][row],
            "auc_low": areas["conf_low"][row],
            "auc_high": areas["conf_high"][row],
        }
        return (
            out
            | area
            | horizon_columns
            | {"prevalence": prevalence(scored.sample), "confidence_level": float(settings.confidence_level)}
        )

    return columns


def pr_columns(scored: Scored, segment: int) -> Columns:
    """One model's precision-recall curve in one segment."""
    fp, tp = scored.curve(scored.ends)
    precision = tp / (tp + fp)
    precision[0] = 1
    return {
        "threshold": scored.thresholds(scored.ends),
        "recall": tp / tp[-1],
        "precision": precision,
        "average_precision": AveragePrecision().resample(scored, scored.once)[0],
        "baseline": prevalence(scored.sample),
    }
