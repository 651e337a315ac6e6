"""Calibration curves and gains tables."""

from collections.abc import Sequence
from typing import Any, Literal

import pandas as pd

from compare_auc.calls.flow import Rows, require_memory, rows_of, skeleton_of
from compare_auc.calls.options import (
    ArrayOrName,
    ArraysOrNames,
    NanPolicy,
    Truth,
    split_options,
)
from compare_auc.calls.public import public_call
from compare_auc.calls.tidy import check_result_size, per_model
from compare_auc.diagnostics.bands import calibration_bins, calibration_edges, gains_bands
from compare_auc.diagnostics.calibration_curves import CURVE_POINT_COUNT, CURVES
from compare_auc.diagnostics.imputed_curves import at_same_risks, is_imputed, pooled_curves
from compare_auc.diagnostics.on_engines import band_view, calibration_view
from compare_auc.errors import OptionError, check_choice, check_count, option
from compare_auc.inference.estimate_columns import Columns
from compare_auc.inputs.sample import Sample
from compare_auc.limits import MAX_BANDS
from compare_auc.metrics.horizons import (
    build_horizon_columns,
    check_risk_curve,
    make_horizon_view,
    two_classes,
)
from compare_auc.metrics.losses import check_probabilities
from compare_auc.metrics.scored import Scored


@public_call
def calibration_curve(
    y_true: Truth,
    scores: ArraysOrNames,
    *,
    data: Any = None,
    time: float | None = None,
    n_bins: int | None = None,
    strategy: Literal["quantile", "uniform", "smooth", "isotonic"] = "quantile",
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
    """Set the mean predicted probability beside the observed positive rate, in bins or along a curve.

    Parameters
    ----------
    n_bins : int, optional
        The number of bins to aim for, which is 10 by default.
    strategy : {"quantile", "uniform", "smooth", "isotonic"}, default "quantile"
        Quantile bins hold equal shares of the rows, and are cut as in `score_bands`. Uniform bins are
        equally wide, and each includes its upper edge. The smooth curve is a logistic regression on a
        restricted cubic spline of the log odds, and the isotonic curve is the best fit that never falls.

    Returns
    -------
    pandas.DataFrame
        A row for each model and bin, with `mean_score`, `positive_rate`, `conf_low` and `conf_high`. A curve
        has a row for each of about 100 unevenly spaced probabilities, where `n` and `n_pos` count the nearest
        rows. A model's imputations are pooled into one curve.

    Notes
    -----
    A bin's limits are Wilson's: the rates p for which `(positive_rate - p)² = z² p (1 - p) / n`, where n is
    the bin's effective number of rows. The curves' bands are pointwise, and docs/calibration.md describes
    them.

    References
    ----------
    Wilson (1927), Probable inference, the law of succession, and statistical inference, Journal of the
    American Statistical Association 22, 209-212.

    Examples
    --------
    >>> import compare_auc as ca
    >>> curve = ca.calibration_curve([0, 0, 1, 1], [0.1, 0.3, 0.6, 0.8], n_bins=2)
    >>> curve[["mean_score", "positive_rate"]].values.tolist()
    [[0.2, 0.0], [0.7, 1.0]]
    """
    request, settings = split_options(locals())
    check_choice("strategy", strategy, ("quantile", "uniform", *CURVES))
    if strategy in CURVES and n_bins is not None:
        raise OptionError(t"{option('strategy', strategy)} has no bins. Leave out {option('n_bins')}.")
    count = 10 if n_bins is None else check_count("n_bins", n_bins, 1, MAX_BANDS)

    def columns(scored: Scored, segment: int) -> Columns:
        if strategy in CURVES:
            return CURVES[strategy](scored, settings.alpha) | {"strategy": strategy}
        return calibration_bins(scored, calibration_edges(scored, count, strategy), settings.alpha)

    if strategy in CURVES:
        require_memory(request, f"A {strategy} calibration curve")

    def curves_of(rows: Rows) -> pd.DataFrame:
        sample = two_classes(skeleton_of(rows), time, "calibration_curve")
        check_probabilities(sample, "calibration_curve")
        check_risk_curve(skeleton_of(rows), time)
        shared = build_horizon_columns(skeleton_of(rows), time) | {
            "confidence_level": float(confidence_level)
        }
        check_result_size(sample, *((CURVE_POINT_COUNT, "points") if strategy in CURVES else (count, "bins")))
        view, own = (
            (make_horizon_view(rows, time), columns)
            if isinstance(rows, Sample)
            else calibration_view(rows, count, strategy, settings.alpha)
        )
        return per_model(
            sample, lambda scored, segment: own(scored, segment) | shared, settings.workers, view=view
        )

    with rows_of(request, check_outcome=False) as rows:
        return (
            pooled_curves(rows, curves_of, at_same_risks, settings.alpha)
            if is_imputed(rows)
            else curves_of(rows)
        )


@public_call
def score_bands(
    y_true: ArrayOrName,
    scores: ArraysOrNames,
    *,
    data: Any = None,
    n_bands: int = 10,
    by: ArraysOrNames | None = None,
    sample_weight: ArrayOrName | None = None,
    counts: ArrayOrName | None = None,
    pos_label: Any = None,
    reverse: str | Sequence[Any] | bool | None = None,
    nan_policy: NanPolicy = "raise",
) -> pd.DataFrame:
    """Make a gains table: bands of equal shares of the rows, from the most positive scores down.

    Tied scores stay together. A score that fills a band's share has a band to itself, and so has every
    score if there are no more distinct scores than bands. Ordered categories are bands as they are.

    Parameters
    ----------
    n_bands : int, default 10
        The number of bands to aim for.

    Returns
    -------
    pandas.DataFrame
        A row for each model and band, with its `positive_rate`, `lift` and `cumulative_capture`.

    Examples
    --------
    >>> import compare_auc as ca
    >>> ca.score_bands([1, 1, 1, 0, 0, 0], [6, 5, 3, 4, 2, 1], n_bands=3)["lift"].tolist()
    [2.0, 1.0, 0.0]
    """
    request, _ = split_options(locals())
    n_bands = check_count("n_bands", n_bands, 1, MAX_BANDS)
    with rows_of(request) as rows:
        check_result_size(skeleton_of(rows), n_bands, "bands")
        view = None if isinstance(rows, Sample) else band_view(rows, n_bands)
        return per_model(skeleton_of(rows), lambda scored, _: gains_bands(scored, n_bands), view=view)
