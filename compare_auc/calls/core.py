"""Estimate and compare models on the same rows."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from compare_auc.calls.flow import run_study
from compare_auc.calls.options import (
    Adjustment,
    Alternative,
    ArrayOrName,
    ArraysOrNames,
    Average,
    Interval,
    MarginSizes,
    Method,
    Metrics,
    MultiClass,
    NanPolicy,
    Seed,
    Truth,
    split_options,
)
from compare_auc.calls.public import public_call
from compare_auc.calls.tidy import stack
from compare_auc.inference.contrasts import model_pairs, paired
from compare_auc.inference.estimate_columns import estimate_blocks, refuse_permutation
from compare_auc.inference.means_over_copies import averaged, refuse_copies
from compare_auc.inference.omnibus import omnibus_rows
from compare_auc.inference.resample_count import run_with_enough_resamples
from compare_auc.inference.verdicts import Question, contrast_rows
from compare_auc.inputs.request import Default
from compare_auc.settings import Settings


@public_call
def estimate(
    y_true: Truth,
    scores: ArraysOrNames,
    *,
    data: Any = None,
    null: float | Mapping[Any, Any] | pd.DataFrame | None = None,
    metric: Metrics | None = None,
    method: Method | None = None,
    interval: Interval | None = None,
    confidence_level: float = 0.95,
    alternative: Alternative = "two-sided",
    look: int | None = None,
    n_looks: int | None = None,
    planned_n: int | None = None,
    by: ArraysOrNames | None = None,
    cluster: ArraysOrNames | None = None,
    fold: ArraysOrNames | None = None,
    sample_weight: ArrayOrName | None = None,
    counts: ArrayOrName | None = None,
    pos_label: Any = None,
    reverse: str | Sequence[Any] | bool | None = None,
    nan_policy: NanPolicy = "raise",
    multi_class: MultiClass | None = None,
    average: Average | Default | None = Default.AVERAGE,
    labels: ArrayLike | None = None,
    n_resamples: int | None = None,
    stratify: bool | None = None,
    rng: Seed | None = None,
    workers: int | None = None,
) -> pd.DataFrame:
    """Estimate each model's AUC, or other metrics, with an interval and a test against chance.

    Returns
    -------
    pandas.DataFrame
        A row for each segment, metric and model, with `estimate`, `std_error`, `conf_low`, `conf_high` and
        `p_value`.

    Notes
    -----
    A row's placement is the share of its pairs with the other class that are ranked rightly. With m
    positives and n negatives, whose placements have the sample variances s1² and s0², DeLong's variance
    of the AUC is::

        Var(AUC) = s1² / m + s0² / n

    Other metrics use their influence values in the same way, or else the bootstrap. The default interval
    inverts a score test, as docs/methods.md describes.

    References
    ----------
    DeLong, DeLong and Clarke-Pearson (1988), Comparing the areas under two or more correlated receiver
    operating characteristic curves: a nonparametric approach, Biometrics 44, 837-845.

    Examples
    --------
    >>> import compare_auc as ca
    >>> result = ca.estimate([1, 1, 1, 1, 0, 0, 0, 0], [3, 5, 8, 9, 1, 2, 4, 6])
    >>> result[["metric", "estimate", "std_error", "conf_low", "conf_high"]].round(3)
      metric  estimate  std_error  conf_low  conf_high
    0    auc     0.812      0.169     0.318      0.981
    """
    request, settings = split_options(locals())
    refuse_permutation(settings)
    study, settings = averaged(run_study(request, settings), settings)
    return stack(study.segments.keys, estimate_blocks(study, settings, null))


@public_call
def compare(
    y_true: Truth,
    scores: ArraysOrNames,
    *,
    data: Any = None,
    reference: Any = None,
    margin: MarginSizes | None = None,
    p_adjust: Adjustment | None = "holm",
    metric: Metrics | None = None,
    method: Method | None = None,
    interval: Interval | None = None,
    confidence_level: float = 0.95,
    alternative: Alternative = "two-sided",
    look: int | None = None,
    n_looks: int | None = None,
    planned_n: int | None = None,
    by: ArraysOrNames | None = None,
    cluster: ArraysOrNames | None = None,
    fold: ArraysOrNames | None = None,
    sample_weight: ArrayOrName | None = None,
    counts: ArrayOrName | None = None,
    pos_label: Any = None,
    reverse: str | Sequence[Any] | bool | None = None,
    nan_policy: NanPolicy = "raise",
    multi_class: MultiClass | None = None,
    average: Average | Default | None = Default.AVERAGE,
    labels: ArrayLike | None = None,
    n_resamples: int | None = None,
    stratify: bool | None = None,
    rng: Seed | None = None,
    workers: int | None = None,
) -> pd.DataFrame:
    """Compare models that scored the same rows, and give a verdict for each pair.

    The default is DeLong's paired test of the AUC. The verdict is `better`, `worse` or `inconclusive`, and
    with a `margin` it may also be `equivalent` or `non-inferior`.

    Returns
    -------
    pandas.DataFrame
        A row for each segment, metric and pair. `difference` is `model` minus `reference`, and comes with
        `std_error`, `conf_low`, `conf_high`, `p_value`, `p_adjusted` and `verdict`. For a metric such as
        the calibration slope, the p-values and the verdict are about `distance_difference`, which is how much
        farther the model is from the `ideal` than the reference is.

    Notes
    -----
    A row's placement is the share of its pairs with the other class that are ranked rightly. Take each row's
    placement under the model minus its placement under the reference. If these have the sample variances
    s1² among the m positives and s0² among the n negatives, then::

        z = difference / sqrt(s1² / m + s0² / n)

    With `cluster`, the centred placements are first summed within each cluster, as Obuchowski does. On
    thin samples the default test is more cautious than this one, whose p-value is in `p_wald`;
    docs/methods.md gives the details.

    References
    ----------
    DeLong, DeLong and Clarke-Pearson (1988), Comparing the areas under two or more correlated receiver
    operating characteristic curves: a nonparametric approach, Biometrics 44, 837-845.

    Obuchowski (1997), Nonparametric analysis of clustered ROC curve data, Biometrics 53, 567-578.

    Examples
    --------
    >>> import compare_auc as ca
    >>> y = [1] * 6 + [0] * 6
    >>> old, new = [4, 9, 3, 12, 8, 7, 5, 1, 10, 2, 6, 11], [5, 7, 8, 9, 11, 12, 1, 2, 3, 4, 6, 10]
    >>> ca.compare(y, {"old": old, "new": new})[["model", "difference", "p_value", "verdict"]]
      model  difference   p_value       verdict
    0   new        0.25  0.113846  inconclusive
    """
    request, settings = split_options(locals())
    question = Question.of(margin, p_adjust)

    def run_comparisons(settings: Settings) -> pd.DataFrame:
        study, settings = averaged(run_study(request, settings), settings)
        first, second = model_pairs(study.models, reference)
        names, blocks = np.array(study.models, object), []
        for evidence in study.evidence:
            contrasts = paired(study, evidence, first, second, settings)
            sides = {"model": names[contrasts.second[1]], "reference": names[contrasts.first[1]]}
            blocks.append((contrasts.second[0], sides | contrast_rows(study, contrasts, question, settings)))
        return stack(study.segments.keys, blocks)

    return run_with_enough_resamples(run_comparisons, settings)


@public_call
def omnibus(
    y_true: Truth,
    scores: ArraysOrNames,
    *,
    data: Any = None,
    metric: Metrics | None = None,
    method: Method | None = None,
    by: ArraysOrNames | None = None,
    cluster: ArraysOrNames | None = None,
    fold: ArraysOrNames | None = None,
    sample_weight: ArrayOrName | None = None,
    counts: ArrayOrName | None = None,
    pos_label: Any = None,
    reverse: str | Sequence[Any] | bool | None = None,
    nan_policy: NanPolicy = "raise",
    multi_class: MultiClass | None = None,
    average: Average | Default | None = Default.AVERAGE,
    labels: ArrayLike | None = None,
    n_resamples: int | None = None,
    stratify: bool | None = None,
    rng: Seed | None = None,
    workers: int | None = None,
) -> pd.DataFrame:
    """Test whether all the models are equal, in one test.

    Returns
    -------
    pandas.DataFrame
        A row for each segment and metric, with `statistic`, `df` and `p_value`.

    Notes
    -----
    With d the differences between the models and S their covariance, Wald's statistic is `d' S⁻¹ d`, on
    as many degrees of freedom as the rank of S. On thin samples the test is made as much more cautious as
    the strongest of its comparisons.

    References
    ----------
    DeLong, DeLong and Clarke-Pearson (1988), Comparing the areas under two or more correlated receiver
    operating characteristic curves: a nonparametric approach, Biometrics 44, 837-845.

    Examples
    --------
    >>> import compare_auc as ca
    >>> test = ca.omnibus("late", ["schedule", "logistic", "boosted"], data=ca.load_demo())
    >>> int(test.loc[0, "df"]), bool(test.loc[0, "p_value"] < 0.001)
    (2, True)
    """
    request, settings = split_options(locals())
    refuse_permutation(settings)
    study = run_study(request, settings)
    refuse_copies(study, "omnibus")
    model_pairs(study.models, None)
    return stack(study.segments.keys, [omnibus_rows(study, evidence) for evidence in study.evidence])
