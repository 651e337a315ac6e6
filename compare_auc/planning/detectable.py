"""The difference that a finished comparison had the power to show."""

import numpy as np
import pandas as pd
from scipy import special

from compare_auc.arrays import Array
from compare_auc.errors import (
    check_number,
)
from compare_auc.planning.equation import detectable, orientation
from compare_auc.planning.plans import tail_of
from compare_auc.variance.effective_size import nadeau_bengio_factor


def detectable_sizes(comparisons: pd.DataFrame, power: float) -> Array:
    """Solve the planning equation for each row. Columns that a saved result lacks take neutral values."""

    def column(name: str, default: float) -> Array:
        values = comparisons[name].to_numpy(np.float64) if name in comparisons else np.nan
        return np.nan_to_num(values + np.zeros(len(comparisons)), nan=default, posinf=np.inf)

    alpha, std_error = 1 - column("confidence_level", np.nan), column("std_error", np.nan)
    check_number("power", power, alpha.max(initial=0), 1)
    adjusted = np.asarray(comparisons.get("p_adjust") != "none")
    family = np.where(adjusted, np.maximum(column("n_comparisons", 1), 1), 1)
    tail = tail_of(alpha, comparisons["alternative"].to_numpy(), family)
    own_tail = tail_of(
        alpha, comparisons["alternative"].to_numpy(), np.where(column("simultaneous", 0), family, 1)
    )
    at_this_look = special.ndtr(-column("critical_value", np.nan))
    is_look = ~np.isnan(at_this_look)
    tail, own_tail = np.where(is_look, at_this_look / family, tail), np.where(is_look, at_this_look, own_tail)
    floor = column("resolution", 0) * (special.ndtri(tail) / special.ndtri(own_tail)) ** 2
    error = std_error * np.sqrt(column("variance_inflation", 1))
    skewness = column("skewness", 0) * orientation(column("difference", 0), std_error**2)
    sizes = detectable(
        error, column("df", np.inf), skewness, floor, nadeau_bengio_factor(column("n_folds", 1)), tail, power
    )
    by_distance = ~np.isnan(column("distance_difference", np.nan))  # its test needs more than these columns
    return np.where((std_error > 0) & ~by_distance, sizes, np.nan)
