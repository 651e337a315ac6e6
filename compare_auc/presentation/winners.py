"""The leaderboard's columns that allow for selection, read from the rows of a comparison."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from compare_auc.errors import CompareAucError
from compare_auc.inference.evidence import Estimates
from compare_auc.inference.selection import after_selection, steps_of
from compare_auc.levels import significance_level
from compare_auc.metrics.base import Metric
from compare_auc.metrics.functions import Custom
from compare_auc.metrics.text import parse_metric
from compare_auc.presentation.result_frames import Row
from compare_auc.settings import TEXTBOOK


@np.errstate(divide="ignore")
def selection_columns(
    compared: Mapping[frozenset[Any], Row], estimates: pd.Series, best: Any
) -> dict[Any, Row]:
    """Each model's limits and the winner's corrected estimate, if the frame has what they need.

    It lacks that for repeated looks, for a metric whose estimates are biased, and if an earlier version saved
    it.
    """
    first = next(iter(compared.values()))
    own: dict[Any, list[tuple[float, ...]]] = {}
    for row, side in itertools.product(compared.values(), ("model", "reference")):
        if f"std_error_{side}" in row:
            own.setdefault(row[side], []).append(_noise(row, side))
    metric = _metric_of(first)
    if len(own) < 2 or "critical_value" in first or metric.is_maximum:
        return {}
    models, alpha = list(own), significance_level(first["confidence_level"])
    errors, by_df, inflation, _ = np.transpose([np.max(own[model], axis=0) for model in models])
    resolution = np.array(
        [np.min(own[model], axis=0)[-1] for model in models]
    )  # a pair has its coarser model's
    pairs = [
        [compared.get(frozenset((r, s)), {}).get("std_error", np.nan) ** 2 if r != s else 0 for s in models]
        for r in models
    ]
    textbook = first.get("interval") in TEXTBOOK
    df, step = 1 / by_df, steps_of(resolution, metric, alpha / 2)
    each = Estimates(estimates[models].to_numpy(), errors**2, 0 * errors, inflation, df, df, step, 0 * errors)
    limits, discounts = after_selection(each, np.array(pairs), metric, alpha, textbook)
    found = {
        model: {"conf_low": low, "conf_high": high} for model, low, high in zip(models, *limits, strict=True)
    }
    if best in found and "distance_difference" not in first:
        sign = 1 if first["higher_is_better"] else -1
        found[best]["corrected_estimate"] = estimates[best] - sign * discounts[models.index(best)]
    return dict(found)


def _noise(row: Row, side: str) -> tuple[float, ...]:
    """One model's standard error, 1 / df, inflation and resolution, as far as one of its pairs shows them."""
    df = row.get(f"df_{side}", np.inf) if "copies" in row else row.get("df", np.inf)
    df = df if row.get("interval") in TEXTBOOK else min(df, _fewest(row) - 1)
    inflation = row.get(f"variance_inflation_{side}", row.get("variance_inflation", 1))
    return (
        row[f"std_error_{side}"],
        1 / df,
        inflation,
        row.get(f"resolution_{side}", row.get("resolution", 0)),
    )


def _fewest(row: Row) -> float:
    return max(min(row.get("n_pos") or np.inf, row.get("n_neg") or np.inf), 2)


def _metric_of(row: Row) -> Metric:
    """The metric that a row names. One that is not known here, such as a function, has no known range."""
    try:
        return parse_metric(str(row["metric"]))
    except CompareAucError:
        return Custom(float)
