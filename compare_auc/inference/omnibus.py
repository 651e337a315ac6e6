"""One test that several estimates are all equal."""

import numpy as np
from scipy import special

from compare_auc.arrays import Array
from compare_auc.inference import notes
from compare_auc.inference.estimate_columns import Columns, design_columns
from compare_auc.inference.evidence import Evidence, Study
from compare_auc.inference.intervals import SMALLEST_P, difference_interval
from compare_auc.inference.plausibility import find_warnings
from compare_auc.variance.moments import contrast_covariance


def all_equal(
    estimate: Array, variance: Array, df: float = np.inf, inflation: float = 1
) -> tuple[float, int, float]:
    """Wald's statistic, its df and its p-value, from estimates and the variances of their differences.

    With finite `df` for the variances, the p-value is Hotelling's. Estimates that differ with no
    variance to judge by give NaN.
    """
    if len(estimate) < 2 or np.isnan(estimate).any() or np.isnan(variance).any():
        return np.nan, 0, np.nan
    first, second = _spanning_pairs(variance)
    gaps, scale = estimate[second] - estimate[first], np.sqrt(variance[second, first])
    if (gaps[scale == 0] != 0).any():
        return np.nan, 0, np.nan
    first, second, gaps, scale = (values[scale > 0] for values in (first, second, gaps, scale))
    values, vectors = np.linalg.eigh(contrast_covariance(variance, first, second) / np.outer(scale, scale))
    kept = values > 1e-10
    rank, statistic = int(kept.sum()), float(((gaps / scale @ vectors[:, kept]) ** 2 / values[kept]).sum())
    if rank == 0:
        return 0.0, 0, 1.0
    if np.isinf(df):
        return statistic, rank, max(float(special.chdtrc(rank, statistic / inflation)), SMALLEST_P)
    left = max(df - rank + 1, 1)
    return (
        statistic,
        rank,
        max(float(special.fdtrc(rank, left, statistic / inflation * left / (rank * df))), SMALLEST_P),
    )


def _spanning_pairs(variance: Array) -> tuple[Array, Array]:
    """Pair each estimate with the nearest earlier one.

    A tiny difference is then not lost to rounding beside large ones.
    """
    second = np.arange(1, len(variance))
    return np.array([variance[row, :row].argmin() for row in second]), second


@np.errstate(divide="ignore", invalid="ignore")
def omnibus_rows(study: Study, evidence: Evidence) -> tuple[Array, Columns]:
    """Return the segment of each result row, and the columns of the test that all models are equal."""
    segment, models = np.arange(len(study.segments)), len(study.models)
    first, second = np.triu_indices(models, 1)
    rows, pair = np.divmod(np.arange(len(segment) * len(first)), len(first))
    gaps, pairs = evidence.difference(rows, second[pair], first[pair]), evidence.covariance.pairs.variance
    interval = difference_interval(gaps, evidence.metric)
    df, inflation, wald, default = (
        x.reshape(len(segment), -1)
        for x in (
            gaps.design_df,
            gaps.inflation,
            np.abs(gaps.value) / interval.error,
            interval.statistic(0.0),
        )
    )
    # The test gives up as much as the default interval makes the strongest comparison give up.
    caution = np.fmax(np.fmax.reduce(wald, axis=1) / default.max(axis=1), 1) ** 2
    tests = map(
        all_equal, evidence.estimate, pairs, df.min(axis=1), inflation.max(axis=1) * caution, strict=True
    )
    statistic, rank, p = np.array(list(tests)).T
    remarks = list(notes.segment_notes(study, evidence, segment))
    warnings = find_warnings(study, evidence)
    for model in range(models):
        remarks += notes.model_notes(study, evidence, segment, np.full(len(segment), model), warnings)
    stuck = np.isnan(p) & ~np.isnan(pairs).any(axis=(1, 2))
    remarks.append((stuck, "Two models differ with no variance to judge by. Use compare."))
    remarks.append((np.full(len(p), evidence.metric.is_judged_by_distance), notes.VALUES_ONLY))
    columns = {"statistic": statistic, "df": rank.astype(np.int64), "p_value": p}
    return segment, columns | design_columns(study, evidence, segment) | {
        "note": notes.join_notes(remarks, len(p))
    }
