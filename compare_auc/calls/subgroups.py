"""Calls that set groups of rows beside one another."""

from collections.abc import Sequence
from typing import Any, Literal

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
from compare_auc.errors import OptionError, check_choice, option
from compare_auc.inference.contrasts import model_pairs
from compare_auc.inference.estimate_columns import refuse_permutation
from compare_auc.inference.groups import group_rows
from compare_auc.inference.heterogeneity import check_groups
from compare_auc.inference.means_over_copies import refuse_copies
from compare_auc.inference.pooling import pooled_row
from compare_auc.inference.resample_count import run_with_enough_resamples
from compare_auc.inference.verdicts import Question
from compare_auc.inputs.request import Default
from compare_auc.settings import Settings


@public_call
def compare_groups(
    y_true: Truth,
    scores: ArraysOrNames,
    *,
    data: Any = None,
    between: ArrayOrName,
    reference: Any = None,
    margin: MarginSizes | None = None,
    p_adjust: Adjustment | None = "holm",
    metric: Metrics | None = None,
    method: Method | None = None,
    interval: Interval | None = None,
    confidence_level: float = 0.95,
    alternative: Alternative = "two-sided",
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
    """Compare each model with itself across periods, sites or subgroups.

    Parameters
    ----------
    between : array-like or str
        The group of each row.
    reference : scalar, optional
        The group that every other is compared with. By default all pairs are compared, later minus earlier.

    Returns
    -------
    pandas.DataFrame
        A row for each segment, metric, model and pair of groups, with the columns of `compare`.
        `p_omnibus` tests all the groups at once.

    Notes
    -----
    The groups hold different rows, so the test is Welch's. With the groups' variances V1 and V2::

        t = difference / sqrt(V1 + V2)

    If clusters span the groups, twice their covariance is subtracted from that sum. `p_omnibus` is
    Brunner, Dette and Munk's F test.

    References
    ----------
    Welch (1947), The generalization of "Student's" problem when several different population variances
    are involved, Biometrika 34, 28-35.

    Brunner, Dette and Munk (1997), Box-type approximations in nonparametric factorial designs, Journal of
    the American Statistical Association 92, 1494-1502.

    Examples
    --------
    >>> import compare_auc as ca
    >>> result = ca.compare_groups("late", "boosted", between="origin", data=ca.load_demo())
    >>> result[["group", "reference"]].values.tolist()
    [['JFK', 'EWR'], ['LGA', 'EWR'], ['LGA', 'JFK']]
    """
    request, settings = split_options(locals())
    if between is None:
        raise OptionError(
            t"{option('between')} must be the column, or the array, that holds each row's group."
        )
    question = Question.of(margin, p_adjust)
    refuse_permutation(settings)

    def run_comparisons(settings: Settings) -> pd.DataFrame:
        study = run_study(request, settings, across=True)
        refuse_copies(study, "A comparison of groups")
        keys = dict(study.segments.keys)
        groups = pd.Series(keys.pop(list(keys)[-2 if request.average is None else -1])).array
        blocks = group_rows(study, keys, groups, reference, question, settings)
        return stack(keys, blocks).infer_objects()

    return run_with_enough_resamples(run_comparisons, settings)


@public_call
def heterogeneity(
    y_true: Truth,
    scores: ArraysOrNames,
    *,
    data: Any = None,
    reference: Any = None,
    weighting: Literal["size", "inverse-variance", "random"] = "size",
    metric: Metrics | None = None,
    method: Method | None = None,
    confidence_level: float = 0.95,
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
    """Test whether the difference between two models varies over segments, and pool it.

    Parameters
    ----------
    by : array-like, str or list
        One key or several that divide the rows into segments. It is required.
    weighting : {"size", "inverse-variance", "random"}, default "size"
        The first two pool over these segments; inverse-variance weights are biased when segments are small.
        `"random"` pools over the population of segments that these came from.

    Returns
    -------
    pandas.DataFrame
        A row for each metric and pair. `statistic`, `df` and `p_heterogeneity` are the test of variation.
        `difference`, its interval and `p_value` are pooled.

    Notes
    -----
    With weights w that sum to 1, the pooled difference is `D = sum(w d)` over the segments' differences d.
    The statistic is `sum(w (d - D)²)`, with weights by size, over its expectation when they are all equal.
    It is referred to Brunner, Dette and Munk's F distribution. `"random"` adds DerSimonian and Laird's
    variance between segments.

    References
    ----------
    Brunner, Dette and Munk (1997), Box-type approximations in nonparametric factorial designs, Journal of
    the American Statistical Association 92, 1494-1502.

    DerSimonian and Laird (1986), Meta-analysis in clinical trials, Controlled Clinical Trials 7, 177-188.

    Examples
    --------
    >>> import compare_auc as ca
    >>> result = ca.heterogeneity("late", ["schedule", "boosted"], by="origin", data=ca.load_demo())
    >>> result[["model", "reference", "n_segments"]].values.tolist()
    [['boosted', 'schedule', 3]]
    """
    request, settings = split_options(locals())
    check_choice("weighting", weighting, ("size", "inverse-variance", "random"))
    refuse_permutation(settings)
    if request.by is None or request.average is None:
        raise OptionError(
            t"heterogeneity needs {option('by')}, with segments of different rows, so it cannot take"
            t" {option('average', None)}."
        )
    study = run_study(request, settings, across=True)
    refuse_copies(study, "heterogeneity")
    check_groups(len(study.segments))
    pairs = list(zip(*model_pairs(study.models, reference), strict=True))
    rows = [pooled_row(study, one, *pair, settings, weighting) for one in study.evidence for pair in pairs]
    return stack({}, [(np.zeros(1, np.int64), row) for row in rows])
