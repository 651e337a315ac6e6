"""Build the interval that the settings ask for, and say how it stands to the textbook one."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special

from compare_auc.arrays import Array
from compare_auc.errors import OptionError, option
from compare_auc.inference.evidence import Estimates, Evidence
from compare_auc.inference.intervals import (
    SIDES,
    SMALLEST_P,
    Interval,
    Test,
    UnseenRows,
    difference_interval,
    estimate_interval,
    quantile,
    upper_tail,
    wald_interval,
)
from compare_auc.inference.notes import HEAVY_ROWS, UNSEEN_ROWS, Note
from compare_auc.inference.published import KolmogorovInterval, LogitInterval, NewcombeInterval
from compare_auc.inference.quantiles import QuantileInterval, with_jumps
from compare_auc.metrics.base import Metric
from compare_auc.settings import BY_QUANTILE, TEXTBOOK, Settings

_ROUNDING = 1 + 1e-9
_WIDTH_RATIO = 3  # only for notes: no number depends on it


def interval_of_differences(
    estimates: Estimates, metric: Metric, replicates: Array | None, settings: Settings
) -> Interval:
    kind = settings.interval_for(metric)
    if kind in ("logit", "newcombe"):
        raise OptionError(
            t'{option("interval", kind)} is for one AUC. For a difference, use "score" or "wald".'
        )
    if kind == "score":
        return with_jumps(difference_interval(estimates, metric), metric, replicates)
    return _on_request(
        estimates, UnseenRows.of(estimates, metric, difference=True), metric, replicates, settings
    )


def interval_of_estimates(
    evidence: Evidence, segment: Array, model: Array, estimates: Estimates, settings: Settings
) -> Interval:
    """Choose and build the interval for single estimates.

    `estimates` must be those that the evidence gives for the segment and model of each result row.
    """
    metric, kind = evidence.metric, settings.interval_for(evidence.metric)
    replicates = None if evidence.replicates is None else evidence.replicates[segment, model]
    if kind == "score":
        interval = with_jumps(estimate_interval(estimates, metric), metric, replicates)
    elif kind == "newcombe":
        return NewcombeInterval(
            estimates.value, _class_sizes(evidence, segment, model), metric.bounds[0], metric.span
        )
    else:
        interval = _on_request(
            estimates, UnseenRows.of(estimates, metric, difference=False), metric, replicates, settings
        )
    if not metric.is_kolmogorov_distance:
        return interval
    sizes = evidence.sizes
    parts = (1 if sizes.n_folds is None else sizes.n_folds[segment]) * (sizes.n_classes or 1)
    rows = 1 / (1 / _class_sizes(evidence, segment, model)).sum(axis=0) / parts
    return KolmogorovInterval(interval, estimates.value, rows, settings.sides)


def _class_sizes(evidence: Evidence, segment: Array, model: Array) -> Array:
    """The effective numbers of negatives and positives, as 2 x rows; NaN where there is no variance."""
    sizes = evidence.sizes.effective_rows[segment].T / evidence.design_effect[segment, model]
    return np.where(np.isnan(evidence.covariance.own.variance[segment, model]), np.nan, sizes)


def _on_request(
    estimates: Estimates, unseen: UnseenRows, metric: Metric, replicates: Array | None, settings: Settings
) -> Interval:
    kind = settings.interval_for(metric)
    if kind in (*BY_QUANTILE, "permutation"):
        return QuantileInterval(
            estimates, np.asarray(replicates), kind, unseen, settings.allows_unseen_rows(metric)
        )
    wald = wald_interval(estimates, unseen)
    return LogitInterval(wald, metric.bounds[0], metric.span) if kind == "logit" else wald


def standardised(estimates: Estimates, null: Any, inflated: bool) -> Array:
    """The distance from `null`, in standard errors. With no variance it is 0 at `null` and otherwise NaN."""
    gap, variance = estimates.value - null, estimates.variance * (estimates.inflation if inflated else 1)
    return np.where(variance == 0, np.where(gap == 0, 0, np.nan), gap / np.sqrt(variance))


def _set_by_unseen_rows(
    estimates: Estimates, unseen: UnseenRows, limits: Array, tail: float, allowed: bool
) -> Array:
    arms = unseen.arms(tail)
    return (
        (SIDES * (limits - estimates.value) <= arms * _ROUNDING)
        & (arms > 0)
        & (allowed | (estimates.variance == 0))
    )


def _on_a_closed_side(flags: Array, settings: Settings) -> Any:
    return flags.any(axis=0) if settings.sides == 2 else flags[int(settings.alternative == "less")]


def explain_width(
    estimates: Estimates, metric: Metric, settings: Settings, limits: Array, tail: Any, *, difference: bool
) -> list[Note]:
    """Return notes on the intervals that unseen or heavy rows make several times as wide as Wald's."""
    wald_width = -2 * special.ndtri(tail) * np.sqrt(estimates.variance)
    is_wide = (limits[1] - limits[0] > _WIDTH_RATIO * wald_width) & (wald_width > 0)
    if not is_wide.any():
        return []
    unseen = UnseenRows.of(estimates, metric, difference=difference)
    is_floor = _set_by_unseen_rows(estimates, unseen, limits, tail, settings.allows_unseen_rows(metric)).any(
        axis=0
    )
    even = replace(estimates, step=estimates.step / estimates.weight_factor, heavy_influence=None)
    even_width = UnseenRows.of(even, metric, difference=difference).arms(tail).sum(axis=0)
    # The weights are the cause if equal ones would leave under half of the width.
    is_heavy = (2 * even_width < limits[1] - limits[0]) & (estimates.weight_factor > np.where(is_floor, 1, 2))
    return [(is_wide & is_heavy, HEAVY_ROWS), (is_wide & is_floor & ~is_heavy, UNSEEN_ROWS)]


def describe_estimates(
    estimates: Estimates, metric: Metric, settings: Settings, limits: Array, null: Any, tail: Any
) -> dict[str, Any]:
    """The columns from which a reader can follow each estimate's test."""
    kind, std_error = settings.interval_for(metric), np.sqrt(estimates.variance)
    df = estimates.wald_df if kind in TEXTBOOK else estimates.df if kind == "score" else estimates.design_df
    unseen = UnseenRows.of(estimates, metric, difference=False)
    widened = _set_by_unseen_rows(estimates, unseen, limits, tail, settings.allows_unseen_rows(metric))
    return {
        "std_error": std_error,
        "statistic": standardised(estimates, null, kind not in TEXTBOOK),
        "df": np.where(np.isnan(std_error), np.nan, df),
        "widened": _on_a_closed_side(widened, settings),
    }


def describe_differences(
    estimates: Estimates, metric: Metric, settings: Settings, limits: Array, tail: float
) -> dict[str, Any]:
    """The columns with each difference's textbook test, and with what makes the reported test differ."""
    kind, unseen = settings.interval_for(metric), UnseenRows.of(estimates, metric, difference=True)
    for_design, allowed = kind not in TEXTBOOK, settings.allows_unseen_rows(metric)
    error, z = np.sqrt(estimates.variance), standardised(estimates, 0.0, inflated=False)
    wald_df = estimates.wald_df + np.zeros(len(error))
    if kind == "score":
        reach = error * quantile(tail, wald_df) * _ROUNDING + 4 * np.spacing(np.abs(estimates.value))
        widened = SIDES * (limits - estimates.value) > reach
    else:  # quantiles differ from Wald's limits by chance, so only the allowances count
        widened = _set_by_unseen_rows(estimates, unseen, limits, tail, allowed)
        widened |= for_design & (np.isfinite(estimates.design_df) | (estimates.inflation > _ROUNDING))
    return {
        "std_error": error,
        "statistic": z / np.sqrt(estimates.inflation) if for_design else z,
        "df": np.where(np.isnan(error), np.nan, estimates.difference_df if for_design else wald_df),
        "p_wald": Test(*np.maximum(upper_tail(-SIDES * z, wald_df), SMALLEST_P)).p_value(
            settings.alternative
        ),
        "widened": _on_a_closed_side(widened, settings),
        "variance_inflation": estimates.inflation if for_design else 1.0,
        "skewness": estimates.skewness,
        "resolution": unseen.compute_resolution(tail) if allowed else 0.0,
    }
