"""Keep the number of resamples from deciding a verdict.

A p-value from B resamples is at least 1 / (B + 1). After adjustment that may exceed the significance level,
and then no data could give a verdict.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from compare_auc.arrays import Array
from compare_auc.errors import OptionError, option
from compare_auc.limits import MAX_RESAMPLED_VALUES, MAX_RESAMPLES
from compare_auc.settings import Settings


class TooFewResamplesError(OptionError):
    """A test failed to reject only because `n_resamples` bounds its p-value."""

    sufficient_count: int | None = None  # None if it would exceed the limits


def check_resample_count(p_values: Array, is_rejected: Array, sides: int, settings: Settings) -> None:
    """Raise if one of the `sides`-sided `p_values` is the smallest possible, and yet is not rejected."""
    is_smallest = np.isclose(p_values, sides / (settings.resample_count + 1), rtol=1e-9, atol=0)
    if not (is_smallest & ~is_rejected).any():
        return
    # With twice the count that Bonferroni's level requires, one stray resample does not change a verdict.
    count = 2 * max(math.ceil(sides * len(p_values) / settings.alpha), settings.resample_count)
    error = TooFewResamplesError(
        t"With {option('n_resamples', settings.resample_count)}, even the smallest possible p-value is not"
        t" significant among {len(p_values):,} comparison(s). Pass {option('n_resamples', count)}, make fewer"
        t" comparisons, or use the bootstrap with {option('interval', 'score')}."
    )
    if count <= MAX_RESAMPLES and count * len(p_values) <= MAX_RESAMPLED_VALUES:
        error.sufficient_count = count
    raise error


def run_with_enough_resamples[Result](analysis: Callable[[Settings], Result], settings: Settings) -> Result:
    """Run `analysis`, and repeat it with more resamples if they were too few and not fixed by the user."""
    is_count_fixed = settings.n_resamples is not None
    while True:
        try:
            return analysis(settings)
        except TooFewResamplesError as error:
            if is_count_fixed or error.sufficient_count is None:
                raise
            settings = replace(settings, n_resamples=error.sufficient_count)
