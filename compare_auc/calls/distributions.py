"""What lies behind the tests: the covariance, the placements and the bootstrap distribution."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from compare_auc.calls.flow import run_study, sample_of
from compare_auc.calls.options import (
    ArrayOrName,
    ArraysOrNames,
    Average,
    Method,
    Metrics,
    MultiClass,
    NanPolicy,
    Seed,
    Truth,
    split_options,
)
from compare_auc.calls.public import public_call
from compare_auc.calls.tidy import coded_text, tidy
from compare_auc.errors import OptionError, check_choice, option
from compare_auc.inference.estimate_columns import refuse_permutation
from compare_auc.inputs.outcomes.binary import require_binary
from compare_auc.inputs.request import Default
from compare_auc.inputs.scores import find_model
from compare_auc.metrics.pair_counting import placements_by_model


@public_call
def covariance(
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
    """Find the covariance of the models' estimates of one metric.

    Returns
    -------
    pandas.DataFrame
        A matrix with a row and a column for each model. With `by`, the segments' keys lead the index.

    Notes
    -----
    For the AUC it is `S1 / m + S0 / n`, where S1 and S0 are the sample covariances of the models'
    placements among the m positives and among the n negatives.

    References
    ----------
    DeLong, DeLong and Clarke-Pearson (1988), Comparing the areas under two or more correlated receiver
    operating characteristic curves: a nonparametric approach, Biometrics 44, 837-845.

    Examples
    --------
    >>> import compare_auc as ca
    >>> ca.covariance([1, 1, 1, 0, 0, 0], {"a": [5, 3, 6, 1, 4, 2], "b": [2, 5, 6, 3, 1, 4]}).round(4)
                a       b
    model
    a      0.0247 -0.0247
    b     -0.0247  0.0617
    """
    request, settings = split_options(locals())
    refuse_permutation(settings)
    study = run_study(request, settings)
    if len(study.evidence) > 1:
        raise OptionError(t"covariance takes one {option('metric')} at a time.")
    segment, model = np.divmod(np.arange(len(study.segments) * len(study.models)), len(study.models))
    matrices = list(map(study.evidence[0].covariance.matrix, range(len(study.segments))))
    keys = tidy(study.segments.keys, segment, {"model": np.array(study.models, object)[model]})
    return pd.DataFrame(np.concatenate(matrices), keys.set_index(list(keys)).index, study.models)


@public_call
def placements(
    y_true: ArrayOrName,
    scores: ArraysOrNames,
    *,
    data: Any = None,
    by: ArraysOrNames | None = None,
    fold: ArraysOrNames | None = None,
    sample_weight: ArrayOrName | None = None,
    counts: ArrayOrName | None = None,
    pos_label: Any = None,
    reverse: str | Sequence[Any] | bool | None = None,
    nan_policy: NanPolicy = "raise",
) -> pd.DataFrame:
    """Find, for each row, the share of its pairs with the other class that each model ranks rightly.

    Pairs are taken within the segments of `by` and within each `fold`.

    Returns
    -------
    pandas.DataFrame
        A column for each model. The rows keep their order and their index.

    Notes
    -----
    A positive's placement is the share of negatives that score lower, and a negative's is the share of
    positives that score higher. Ties count half. The mean over either class is the AUC.

    References
    ----------
    DeLong, DeLong and Clarke-Pearson (1988), Comparing the areas under two or more correlated receiver
    operating characteristic curves: a nonparametric approach, Biometrics 44, 837-845.

    Examples
    --------
    >>> import compare_auc as ca
    >>> ca.placements([1, 1, 0, 0], {"a": [4, 2, 3, 1]})["a"].tolist()
    [1.0, 0.5, 0.5, 1.0]
    """
    request, _ = split_options(locals())
    sample = sample_of(request)
    require_binary(sample, "placements")
    columns = placements_by_model(sample)
    if sample.source_rows is None:
        return pd.DataFrame(columns, sample.source_index, copy=False)
    frame = pd.DataFrame(columns, sample.source_rows).sort_index()
    return frame if sample.source_index is None else frame.set_axis(sample.source_index[frame.index])


@public_call
def bootstrap(
    y_true: Truth,
    scores: ArraysOrNames,
    *,
    data: Any = None,
    reference: Any = None,
    method: Literal["bootstrap"] | None = None,
    metric: Metrics | None = None,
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
    """Draw the bootstrap distribution of each model's estimate, and of its difference from a reference.

    With the same `rng`, these are the resamples behind `estimate` and `compare` with `method="bootstrap"`.

    Parameters
    ----------
    reference : str, optional
        The model that is subtracted. By default it is the first.
    method : {"bootstrap"}, optional
        It is accepted so that the options of `compare` can be passed on unchanged.

    Returns
    -------
    pandas.DataFrame
        A row for each segment, metric, model and resample, with `estimate` and `difference`.

    Notes
    -----
    Rows, or whole clusters, are drawn with replacement. All models and metrics share each resample.

    References
    ----------
    Efron and Tibshirani (1993), An Introduction to the Bootstrap, Chapman and Hall.

    Examples
    --------
    >>> import compare_auc as ca
    >>> draws = ca.bootstrap("late", ["logistic", "boosted"], data=ca.load_demo(), n_resamples=100, rng=0)
    >>> draws.shape, draws.columns.tolist()
    ((200, 6), ['resample', 'model', 'reference', 'metric', 'estimate', 'difference'])
    """
    request, settings = split_options(locals(), method="bootstrap", interval="percentile")
    check_choice("method", method, ("bootstrap", None))
    study = run_study(request, settings)
    base = 0 if reference is None else find_model("reference", reference, study.models)
    values = np.array([evidence.replicates for evidence in study.evidence]).swapaxes(0, 1)
    segment, metric_code, model, resample = np.indices(values.shape).reshape(4, -1)
    columns = {
        "resample": resample,
        "model": coded_text(study.models, model),
        "metric": coded_text([str(evidence.metric) for evidence in study.evidence], metric_code),
        "estimate": values.ravel(),
        "reference": study.models[base],
        "difference": (values - values[:, :, base, None]).ravel(),
    }
    return tidy(study.segments.keys, segment, columns)
