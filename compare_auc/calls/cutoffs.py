"""Operating points: what a cut-off does, and which cut-off is best."""

from collections.abc import Sequence
from typing import Any, Literal

import pandas as pd
from numpy.typing import ArrayLike

from compare_auc.calls.flow import rows_of, sample_of, skeleton_of
from compare_auc.calls.options import (
    ArrayOrName,
    ArraysOrNames,
    NanPolicy,
    Seed,
    split_options,
)
from compare_auc.calls.public import public_call
from compare_auc.calls.tidy import check_result_size, per_model, tidy
from compare_auc.diagnostics.best_thresholds import Criterion, best_threshold_row
from compare_auc.diagnostics.confusion_cells import confusion_cells
from compare_auc.diagnostics.on_engines import pooled_at
from compare_auc.diagnostics.thresholds import (
    confusion_rows,
    thresholds_by_model,
)
from compare_auc.inputs.outcomes.predicted import predicted_of
from compare_auc.inputs.sample import Sample
from compare_auc.variance import bootstrap


@public_call
def confusion_matrix(
    y_true: ArrayOrName,
    scores: ArraysOrNames,
    *,
    data: Any = None,
    threshold: Any = None,
    by: ArraysOrNames | None = None,
    sample_weight: ArrayOrName | None = None,
    counts: ArrayOrName | None = None,
    pos_label: Any = None,
    reverse: str | Sequence[Any] | bool | None = None,
    nan_policy: NanPolicy = "raise",
    labels: ArrayLike | None = None,
) -> pd.DataFrame:
    """Count each model's right and wrong calls: its own, or those that thresholds make from its scores.

    Parameters
    ----------
    threshold : scalar, list or mapping, optional
        A value, a list of values, or a mapping from each model to either. A score at or above it is called
        positive; with `reverse`, a score at or below it. It is read in the scores' own type, so a float32
        score of 0.7 is at a threshold of 0.7. Without it, there may be any number of classes, and a model is
        a column of predicted labels or a score for each class. Classes that tie for the top score share the
        row equally.

    Returns
    -------
    pandas.DataFrame
        With thresholds, a row for each model and threshold, with `tp`, `fp`, `fn`, `tn` and the rates that
        they give. Without, a row for each model, `true_class` and `predicted_class`, with the count `n` and
        its `share` of the true class. `table` shows that as a grid.

    Examples
    --------
    >>> import compare_auc as ca
    >>> ca.confusion_matrix([1, 1, 0, 0], [0.9, 0.4, 0.5, 0.1], threshold=0.5)[["tp", "fp", "fn", "tn"]]
       tp  fp  fn  tn
    0   1   1   1   1
    >>> ca.confusion_matrix(list("aabbc"), list("abbbc"))["n"].to_numpy().reshape(3, 3)
    array([[1, 1, 0],
           [0, 2, 0],
           [0, 0, 1]])
    """
    request, _ = split_options(locals(), calls="only" if threshold is None else None)
    if threshold is None:
        sample = sample_of(request, check_outcome=False)
        check_result_size(sample, len(predicted_of(sample.outcome).labels) ** 2, "pairs of classes")
        return tidy(sample.segments.keys, *confusion_cells(sample), ordered=False)
    with rows_of(request, check_outcome=False) as rows:
        thresholds = thresholds_by_model(threshold, rows.models)
        check_result_size(skeleton_of(rows), max(map(len, thresholds.values())), "thresholds")
        sample = rows if isinstance(rows, Sample) else pooled_at(rows, thresholds, "confusion_matrix")
    return per_model(sample, lambda scored, _: confusion_rows(scored, thresholds[scored.model]))


@public_call
def best_threshold(
    y_true: ArrayOrName,
    scores: ArraysOrNames,
    *,
    data: Any = None,
    criterion: Literal["youden", "closest", "cost"] | None = None,
    cost_fp: float | None = None,
    cost_fn: float | None = None,
    confidence_level: float = 0.95,
    by: ArraysOrNames | None = None,
    cluster: ArraysOrNames | None = None,
    sample_weight: ArrayOrName | None = None,
    counts: ArrayOrName | None = None,
    pos_label: Any = None,
    reverse: str | Sequence[Any] | bool | None = None,
    nan_policy: NanPolicy = "raise",
    n_resamples: int | None = None,
    stratify: bool | None = None,
    rng: Seed | None = None,
    workers: int | None = None,
) -> pd.DataFrame:
    """Find each model's best threshold, with a percentile bootstrap interval for it.

    Of equally good thresholds, it is the one that calls the fewest rows positive. The rates are those of
    the rows that chose the threshold, so they flatter it.

    Parameters
    ----------
    criterion : {"youden", "closest", "cost"}, optional
        What the threshold is best at. The default is `"cost"` if costs are given, and otherwise `"youden"`.
    cost_fp, cost_fn : float, optional
        The costs of one false positive and of one false negative.

    Returns
    -------
    pandas.DataFrame
        A row for each model, with `threshold`, its limits `conf_low` and `conf_high`, and its rates.

    Notes
    -----
    With fpr and fnr the two error rates, and fp and fn their counts, the criteria minimise::

        youden     fpr + fnr
        closest    fpr² + fnr²
        cost       cost_fp fp + cost_fn fn

    References
    ----------
    Youden (1950), Index for rating diagnostic tests, Cancer 3, 32-35.

    Examples
    --------
    >>> import compare_auc as ca
    >>> ca.best_threshold([1, 1, 1, 0, 0, 0], [9, 7, 6, 4, 2, 1], rng=0)[["threshold", "conf_low"]]
       threshold  conf_low
    0        6.0       4.0
    """
    request, settings = split_options(locals())
    aim = Criterion.of(criterion, cost_fp, cost_fn)
    sample = sample_of(request)
    bootstrap.check_size(len(sample.segments) * len(sample.scores), settings.resample_count)
    seeds = bootstrap.block_seeds(settings, len(sample.segments))
    with bootstrap.progress(seeds.size * len(sample.scores)) as tick:
        return per_model(
            sample,
            lambda scored, segment: best_threshold_row(scored, aim, settings, seeds[segment], tick),
            workers=1,
        )
