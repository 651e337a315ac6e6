"""Pool the curves of multiply imputed models into one curve for each model.

Each point is the mean over the m imputations. Rubin's rule gives its variance as the mean variance within
them plus (1 + 1/m) times the variance between them. Here each limit's distance from the point stands for the
first part, so that lopsided limits stay lopsided, and the second has Student's quantile on m - 1 degrees of
freedom (the method of variance estimates recovery; Zou and Donner 2008).
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeGuard

import numpy as np
import pandas as pd
from scipy import special

from compare_auc.arrays import Array
from compare_auc.inputs.sample import Sample

# Each value's limits, and its range.
_LIMITS = {
    "tpr": (("conf_low", "conf_high"), (0, 1)),
    "positive_rate": (("conf_low", "conf_high"), (0, 1)),
    "net_benefit": (("conf_low", "conf_high"), (-np.inf, 1)),
    "difference": (("difference_low", "difference_high"), (-np.inf, np.inf)),
}
_ROC_GRID = np.linspace(0, 1, 1001)

type Align = Callable[[list[pd.DataFrame]], list[pd.DataFrame]]


def is_imputed(sample: object) -> TypeGuard[Sample]:
    return isinstance(sample, Sample) and any(
        group.kind == "imputation" for group in sample.copy_groups or ()
    )


def _each_imputation(sample: Sample) -> Iterator[Sample]:
    groups = sample.copy_groups or []
    for place in range(max(len(group.members) for group in groups)):
        scores = {group.name: sample.scores[group.members[place % len(group.members)]] for group in groups}
        yield replace(sample, scores=scores, copy_groups=None)


def pooled_curves(
    sample: Sample, curves_of: Callable[[Sample], pd.DataFrame], align: Align, alpha: float
) -> pd.DataFrame:
    """The curves of each imputed data set, pooled. `align` puts one model's curves on the same points."""
    keys = [*sample.segments.keys, "model"]
    by_imputation = (
        [own for _, own in curves_of(one).groupby(keys, sort=False, dropna=False, observed=True)]
        for one in _each_imputation(sample)
    )
    pooled = []
    for curves in zip(*by_imputation, strict=True):
        curves = tuple(curve.reset_index(drop=True) for curve in curves)
        is_plain = all(curve.equals(curves[0]) for curve in curves)
        pooled.append(curves[0] if is_plain else _pooled(align(list(curves)), keys, alpha))
    return pd.concat(pooled, ignore_index=True)


def _pooled(curves: list[pd.DataFrame], keys: list[str], alpha: float) -> pd.DataFrame:
    def stacked(name: str) -> Array:
        return np.array([curve[name].to_numpy(float) for curve in curves])

    first, count = curves[0], len(curves)
    varying = [
        name
        for name in first
        if name not in keys and not all(own[name].equals(first[name]) for own in curves)
    ]
    columns = {name: stacked(name).mean(axis=0) for name in varying}
    for value, (limits, bounds) in _LIMITS.items():
        if {value, *limits} <= set(first):
            values = stacked(value)
            between = (
                special.stdtrit(count - 1, alpha / 2) ** 2 * (1 + 1 / count) * values.var(axis=0, ddof=1)
            )
            for side, limit in zip((-1, 1), limits, strict=True):
                reach = np.sqrt(((stacked(limit) - values) ** 2).mean(axis=0) + between)
                columns[limit] = np.clip(values.mean(axis=0) + side * reach, *bounds)
    return first.assign(**columns)


def _at(curve: pd.DataFrame, x: str, grid: Array, names: set[str]) -> pd.DataFrame:
    """The curve at other values of x. The columns that are not named are the same in all its rows."""
    moved = {name: np.interp(grid, curve[x], curve[name]) for name in names & set(curve)}
    return curve.iloc[np.zeros(len(grid), np.int64)].reset_index(drop=True).assign(**moved, **{x: grid})


def at_same_fpr(curves: list[pd.DataFrame]) -> list[pd.DataFrame]:
    """ROC curves are averaged vertically. The points of the mean have no one threshold."""
    moved = (_at(curve, "fpr", _ROC_GRID, {"tpr", "conf_low", "conf_high"}) for curve in curves)
    return [
        pd.concat([curve[:1], rest], ignore_index=True).assign(threshold=np.nan)
        for curve, rest in zip(curves, moved, strict=True)
    ]


def _in_bins(curve: pd.DataFrame, like: pd.DataFrame) -> pd.DataFrame:
    """The curve in bins that hold the same ranks of rows as another's. A bin that straddles two is shared."""
    own, other = (np.append(0, np.cumsum(one["n"].to_numpy(float))) for one in (curve, like))
    shared = np.maximum(np.minimum(other[1:, None], own[1:]) - np.maximum(other[:-1, None], own[:-1]), 0)
    means = {
        name: shared @ curve[name].to_numpy(float) / shared.sum(axis=1)
        for name in ("mean_score", "positive_rate", "conf_low", "conf_high")
    }
    return like.assign(**means, n_pos=shared @ (curve["n_pos"] / curve["n"]).to_numpy(float))


def at_same_risks(curves: list[pd.DataFrame]) -> list[pd.DataFrame]:
    """Calibration curves are averaged bin by bin, or else over the risks that every imputation reaches."""
    if "bin" in curves[0]:
        fewest = min(curves, key=len)
        return [_in_bins(curve, fewest) for curve in curves]
    ends = np.array([curve["mean_score"].iloc[[0, -1]] for curve in curves])
    # Quantiles of the curves' own points keep their resolution where the risks are crowded.
    risks = np.concatenate([curve["mean_score"] for curve in curves]).clip(ends[:, 0].max(), ends[:, 1].min())
    grid = np.unique(np.quantile(risks, np.linspace(0, 1, len(curves[0])), method="nearest"))
    moved = []
    for curve in curves:
        nearest = np.searchsorted((grid[1:] + grid[:-1]) / 2, curve["mean_score"])
        counts = {name: np.bincount(nearest, curve[name], len(grid)) for name in ("n", "n_pos")}
        moved.append(
            _at(curve, "mean_score", grid, {"positive_rate", "conf_low", "conf_high"}).assign(**counts)
        )
    return moved
