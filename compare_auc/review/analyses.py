"""The results from which a review is written."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from compare_auc.presentation.decision import Decision
from compare_auc.review.outline import Outline


@dataclass(frozen=True, repr=False, eq=False)
class Results:
    """The frames of a review and the record of how they were made. `Report` describes each attribute."""

    title: str
    options: dict[str, Any]  # as given, with each array replaced by the name of its type
    checksum: str
    estimates: pd.DataFrame
    comparisons: pd.DataFrame | None = None
    all_pairs: pd.DataFrame | None = None
    rare_estimates: pd.DataFrame | None = None
    rare_comparisons: pd.DataFrame | None = None
    class_estimates: pd.DataFrame | None = None
    confusion: pd.DataFrame | None = None
    segment_estimates: pd.DataFrame | None = None
    segment_comparisons: pd.DataFrame | None = None
    heterogeneity: pd.DataFrame | None = None
    groups: pd.DataFrame | None = None
    group_estimates: pd.DataFrame | None = None
    group_comparisons: pd.DataFrame | None = None
    group_heterogeneity: pd.DataFrame | None = None
    stability: pd.DataFrame | None = None
    roc: pd.DataFrame | None = None
    pr: pd.DataFrame | None = None
    calibration: pd.DataFrame | None = None
    smooth_calibration: pd.DataFrame | None = None
    calibration_estimates: pd.DataFrame | None = None
    calibration_comparisons: pd.DataFrame | None = None
    brier_decomposition: pd.DataFrame | None = None
    backtest: pd.DataFrame | None = None
    decision: pd.DataFrame | None = None
    plan: pd.DataFrame | None = None
    margin_plan: pd.DataFrame | None = None
    gate: Decision | None = None
    outline: Outline = field(default_factory=Outline)
    left_out: tuple[str, ...] = ()
    origin: dict[str, str] = field(default_factory=dict)  # the command, and its files' checksums

    @property
    def summary(self) -> pd.DataFrame:
        """The estimates and comparisons of all the metrics together, for a table in the wide layout."""
        frames = (self.estimates, self.calibration_estimates, self.comparisons, self.calibration_comparisons)
        return pd.concat([frame for frame in frames if frame is not None], ignore_index=True)
