"""ROC and precision-recall curves, with a row for each distinct score."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import pandas as pd

from compare_auc.calls.flow import Rows, rows_of, skeleton_of, study_for
from compare_auc.calls.options import (
    ArrayOrName,
    ArraysOrNames,
    NanPolicy,
    Truth,
    split_options,
)
from compare_auc.calls.public import public_call
from compare_auc.calls.tidy import per_model, stack
from compare_auc.diagnostics.curves import roc_columns
from compare_auc.diagnostics.detection_curves import precision_recall
from compare_auc.diagnostics.imputed_curves import at_same_fpr, is_imputed, pooled_curves
from compare_auc.diagnostics.on_engines import curve_view, exact_pr_columns
from compare_auc.inference.estimate_columns import estimate_blocks
from compare_auc.inference.means_over_copies import averaged
from compare_auc.inputs.sample import Sample
from compare_auc.metrics.areas import Auc
from compare_auc.metrics.horizons import build_horizon_columns, make_horizon_view, two_classes


@public_call
def roc_curve(
    y_true: Truth,
    scores: ArraysOrNames,
    *,
    data: Any = None,
    time: float | None = None,
    bands: bool = False,
    confidence_level: float = 0.95,
    by: ArraysOrNames | None = None,
    cluster: ArraysOrNames | None = None,
    sample_weight: ArrayOrName | None = None,
    counts: ArrayOrName | None = None,
    pos_label: Any = None,
    reverse: str | Sequence[Any] | bool | None = None,
    nan_policy: NanPolicy = "raise",
    workers: int | None = None,
) -> pd.DataFrame:
    """Find each model's ROC curve, with its AUC and that AUC's interval.

    Parameters
    ----------
    bands : bool, default False
        Whether to add pointwise limits for `tpr`, as `conf_low` and `conf_high`.

    Returns
    -------
    pandas.DataFrame
        For each model, a row for the origin and one for each distinct score, with `threshold`, `fpr`,
        `tpr`, `auc`, `auc_low` and `auc_high`. A model's imputations are pooled into one curve.

    Notes
    -----
    At a threshold t, `tpr` is the share of positives that score t or more, and `fpr` is the same share
    of the negatives.

    References
    ----------
    Fawcett (2006), An introduction to ROC analysis, Pattern Recognition Letters 27, 861-874.

    Examples
    --------
    >>> import compare_auc as ca
    >>> ca.roc_curve([1, 0, 1, 0], [4, 3, 2, 1])[["threshold", "fpr", "tpr"]].values.tolist()
    [[inf, 0.0, 0.0], [4.0, 0.0, 0.5], [3.0, 0.5, 0.5], [2.0, 0.5, 1.0], [1.0, 1.0, 1.0]]
    """
    request, settings = split_options(locals())
    with rows_of(request) as rows:
        settings = replace(settings, metric=Auc(time=time))

        def curves_of(own: Rows) -> pd.DataFrame:
            sample = two_classes(skeleton_of(own), time, "roc_curve")
            horizon_columns = build_horizon_columns(skeleton_of(own), time)
            columns = roc_columns(study_for(own, settings), settings, horizon_columns, bands=bands)
            view = make_horizon_view(own, time) if isinstance(own, Sample) else curve_view(own)
            return per_model(sample, columns, settings.workers, view=view)

        if not is_imputed(rows):
            return curves_of(rows)
    curves, keys = pooled_curves(rows, curves_of, at_same_fpr, settings.alpha), [*rows.segments.keys, "model"]
    study, pooling = averaged(study_for(rows, settings), settings)
    areas = stack(study.segments.keys, estimate_blocks(study, pooling, None))
    areas = areas.rename(columns={"estimate": "auc", "conf_low": "auc_low", "conf_high": "auc_high"})
    own = curves[keys].merge(areas, "left", keys)
    return curves.assign(**{name: own[name] for name in ("auc", "auc_low", "auc_high")})


@public_call
def pr_curve(
    y_true: Truth,
    scores: ArraysOrNames,
    *,
    data: Any = None,
    iou: float | None = None,
    average: Literal["macro"] | None = "macro",
    by: ArraysOrNames | None = None,
    sample_weight: ArrayOrName | None = None,
    counts: ArrayOrName | None = None,
    pos_label: Any = None,
    reverse: str | Sequence[Any] | bool | None = None,
    nan_policy: NanPolicy = "raise",
) -> pd.DataFrame:
    """Find each model's precision-recall curve, with its average precision.

    Parameters
    ----------
    iou : float, optional
        For boxes, the IoU at which a detection matches. By default, the mean curve over COCO's ten.
    average : {"macro", None}, default "macro"
        For boxes, whether to give the mean of the classes' curves, or a curve for each class.

    Returns
    -------
    pandas.DataFrame
        For each model, a row for a recall of 0 and one for each distinct score, with `threshold`, `recall`,
        `precision`, `average_precision` and the prevalence as `baseline`. For boxes, a row for each of
        COCO's 101 recalls, with the interpolated `precision`, whose mean is the mAP.

    Notes
    -----
    Average precision is the sum, over the thresholds, of the precision times the gain in recall.

    Examples
    --------
    >>> import compare_auc as ca
    >>> ca.pr_curve([1, 0, 1, 0], [4, 3, 2, 1])["precision"].round(2).tolist()
    [1.0, 1.0, 0.5, 0.67, 0.5]
    """
    request, _ = split_options(locals())
    with rows_of(request) as rows:
        columns = precision_recall(skeleton_of(rows).outcome, iou)
        if isinstance(rows, Sample):
            return per_model(rows, columns, binary=False)
        return per_model(rows.skeleton, exact_pr_columns(rows), 1, view=curve_view(rows))
