"""Calls that read the scores as risks: decision curves, tests by grade and the split of the Brier score."""

from typing import Any

import pandas as pd

from compare_auc.calls.flow import rows_of, sample_of, skeleton_of
from compare_auc.calls.options import ArrayOrName, ArraysOrNames, NanPolicy, Numbers, Truth, split_options
from compare_auc.calls.public import public_call
from compare_auc.calls.tidy import check_result_size, per_model, stack
from compare_auc.diagnostics.calibration_curves import brier_parts
from compare_auc.diagnostics.decision_curves import decision_rows, read_thresholds
from compare_auc.diagnostics.grade_tests import grade_rows
from compare_auc.diagnostics.imputed_curves import is_imputed, pooled_curves
from compare_auc.diagnostics.on_engines import pooled_at
from compare_auc.errors import OptionError, option
from compare_auc.inputs.outcomes.binary import require_binary
from compare_auc.inputs.request import Request
from compare_auc.inputs.sample import Sample
from compare_auc.metrics.horizons import check_risk_curve, two_classes
from compare_auc.metrics.losses import check_probabilities


def _risks_of(request: Request, call: str) -> Sample:
    """The request's rows, if they have two classes and every model gives probabilities."""
    sample = sample_of(request, check_outcome=False)
    require_binary(sample, call)
    check_probabilities(sample, call)
    return sample


@public_call
def decision_curve(
    y_true: Truth,
    scores: ArraysOrNames,
    *,
    data: Any = None,
    time: float | None = None,
    thresholds: Numbers | None = None,
    reference: Any = None,
    confidence_level: float = 0.95,
    by: ArraysOrNames | None = None,
    cluster: ArraysOrNames | None = None,
    sample_weight: ArrayOrName | None = None,
    counts: ArrayOrName | None = None,
    pos_label: Any = None,
    nan_policy: NanPolicy = "raise",
    workers: int | None = None,
) -> pd.DataFrame:
    """Find each model's net benefit over a range of risk thresholds, beside treating all and treating none.

    Parameters
    ----------
    thresholds : float or array-like, optional
        The risks at which treatment might become worthwhile. By default they are 1%, 2% and so on to 99%, or
        99 finer steps if no probability is above 50%. At 0, every row is treated and the net benefit is the
        observed risk.
    reference : str, optional
        A model, or `"treat all"`, whose curve is subtracted from each of the others.

    Returns
    -------
    pandas.DataFrame
        A row for each model and threshold, with `net_benefit`, `conf_low` and `conf_high`. The last two
        models are `"treat all"` and `"treat none"`. With a `reference`, the paired `difference` has the
        limits `difference_low` and `difference_high`. All limits are pointwise. A model's imputations are
        pooled into one curve.

    Notes
    -----
    A row is treated if its probability is at or above the threshold t. Then::

        net benefit = TP / n - FP / n * t / (1 - t)

    Each row of the result is what `estimate` and `compare` give for `net_benefit(threshold=t)`.

    References
    ----------
    Vickers and Elkin (2006), Decision curve analysis: a novel method for evaluating prediction models,
    Medical Decision Making 26, 565-574.

    Examples
    --------
    >>> import compare_auc as ca
    >>> curve = ca.decision_curve([0, 0, 1, 1], [0.1, 0.3, 0.6, 0.8], thresholds=0.2)
    >>> curve[["model", "net_benefit"]].values.tolist()
    [['score', 0.4375], ['treat all', 0.375], ['treat none', 0.0]]
    """
    request, settings = split_options(locals())
    with rows_of(request, check_outcome=False) as rows:
        check_probabilities(two_classes(skeleton_of(rows), time, "decision_curve"), "decision_curve")
        check_risk_curve(skeleton_of(rows), time)
        risks = read_thresholds(thresholds, skeleton_of(rows))
        check_result_size(skeleton_of(rows), len(risks), "thresholds")
        sample = (
            rows
            if isinstance(rows, Sample)
            else pooled_at(rows, dict.fromkeys(rows.models, risks), "decision_curve")
        )

    def curves_of(own: Sample) -> pd.DataFrame:
        return stack(own.segments.keys, decision_rows(own, risks, reference, time, settings), ordered=False)

    return pooled_curves(sample, curves_of, list, settings.alpha) if is_imputed(sample) else curves_of(sample)


@public_call
def backtest(
    y_true: ArrayOrName,
    scores: ArraysOrNames,
    *,
    grade: ArrayOrName,
    data: Any = None,
    confidence_level: float = 0.95,
    by: ArraysOrNames | None = None,
    cluster: ArraysOrNames | None = None,
    sample_weight: ArrayOrName | None = None,
    counts: ArrayOrName | None = None,
    pos_label: Any = None,
    nan_policy: NanPolicy = "raise",
) -> pd.DataFrame:
    """Test the forecast probabilities against the outcomes in each rating grade, and over all the grades.

    Parameters
    ----------
    grade : array-like or str
        Each row's grade. Rows without one form a last grade.

    Returns
    -------
    pandas.DataFrame
        A row for each model and grade, with `n`, `n_pos`, `mean_score`, and `positive_rate` with Wilson's
        limits. `p_binomial` and `p_jeffreys` are one-sided tests against too low a forecast, and are not
        adjusted. `p_hosmer_lemeshow` and `p_spiegelhalter` are two-sided tests over all of a model's grades.

    Notes
    -----
    For a grade with N rows, D positives and a mean forecast p, `p_binomial` is the binomial chance of D or
    more, and `p_jeffreys` is the Beta(D + 1/2, N - D + 1/2) distribution function at p. Over G grades and
    over the rows::

        Hosmer-Lemeshow = sum (D - N p)² / (N p (1 - p)), on G degrees of freedom
        Spiegelhalter's z = sum (y - p) (1 - 2 p) / sqrt(sum (1 - 2 p)² p (1 - p))

    These take the rows as independent. Defaults that share a period or an industry are not, so name that
    in `cluster`.

    References
    ----------
    Spiegelhalter (1986), Probabilistic prediction in patient management and clinical trials, Statistics in
    Medicine 5, 421-433.

    Examples
    --------
    >>> import compare_auc as ca
    >>> y, forecast, grade = [0, 1, 0, 1], [0.01, 0.01, 0.1, 0.1], ["A", "A", "B", "B"]
    >>> result = ca.backtest(y, forecast, grade=grade, counts=[995, 5, 170, 30])
    >>> result[["grade", "n", "n_pos", "p_binomial"]].round(3).values.tolist()
    [['A', 1000, 5, 0.971], ['B', 200, 30, 0.016]]
    """
    request, settings = split_options(locals())
    if grade is None:
        raise OptionError(t"{option('grade')} must be the column, or the array, that holds each row's grade.")
    sample = _risks_of(request, "backtest")
    keys = dict(list(sample.segments.keys.items())[:-1])
    return stack(keys, grade_rows(sample, settings), ordered=False).infer_objects()


@public_call
def brier_decomposition(
    y_true: ArrayOrName,
    scores: ArraysOrNames,
    *,
    data: Any = None,
    by: ArraysOrNames | None = None,
    sample_weight: ArrayOrName | None = None,
    counts: ArrayOrName | None = None,
    pos_label: Any = None,
    nan_policy: NanPolicy = "raise",
) -> pd.DataFrame:
    """Split each model's Brier score into miscalibration, discrimination and uncertainty.

    Returns
    -------
    pandas.DataFrame
        A row for each model, in which `brier` is `miscalibration - discrimination + uncertainty`.

    Notes
    -----
    With B the Brier score of the model, C that of its isotonic recalibration on the same rows, and U that of
    the prevalence, the three parts are B - C, U - C and U. They need no bins. The recalibration also fits
    noise, so on small samples the first two parts are too large by the same amount, and they have no
    intervals. For a test of calibration, use `estimate` with the metric `"ici"`.

    References
    ----------
    Dimitriadis, Gneiting and Jordan (2021), Stable reliability diagrams for probabilistic classifiers,
    Proceedings of the National Academy of Sciences 118, e2016191118.

    Examples
    --------
    >>> import compare_auc as ca
    >>> parts = ca.brier_decomposition([0, 0, 1, 1], [0.1, 0.3, 0.6, 0.8])
    >>> parts[["brier", "miscalibration", "discrimination", "uncertainty"]].round(3).values.tolist()
    [[0.075, 0.075, 0.25, 0.25]]
    """
    request, _ = split_options(locals())
    return per_model(_risks_of(request, "brier_decomposition"), lambda scored, _: brier_parts(scored))
