"""Which of two estimates is nearer an ideal value.

Let x and y be the model's and the reference's deviations from the ideal. The model is farther by
D = |x| - |y|, which has a kink wherever either is ideal, so a standard error says little about it. But D is
the larger of min(x - y, x + y) and min(y - x, -x - y), and x - y and x + y are smooth. So D is shown to be
above a value only if both members of one pair are. This is an intersection-union test (Berger 1982), and it
needs no guess at the side of the ideal on which either model lies.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from compare_auc.arrays import Array
from compare_auc.inference.intervals import Interval, Test


@dataclass(frozen=True)
class DistanceInterval:
    """The interval for |x| - |y|, from the intervals for x - y and for x + y."""

    difference: Interval
    total: Interval

    def limits(self, tail: Any) -> Array:
        (low, high), (total_low, total_high) = self.difference.limits(tail), self.total.limits(tail)
        return np.array(
            [
                np.maximum(np.minimum(low, total_low), np.minimum(-high, -total_high)),
                np.minimum(np.maximum(high, -total_low), np.maximum(-low, total_high)),
            ]
        )

    def test(self, null: Any) -> Test:
        difference, total = self.difference.test(null), self.total.test(null)
        mirrored, mirrored_total = self.difference.test(-null), self.total.test(-null)
        return Test(
            np.minimum(
                np.maximum(difference.p_greater, total.p_greater),
                np.maximum(mirrored.p_less, mirrored_total.p_less),
            ),
            np.minimum(
                np.maximum(difference.p_less, mirrored_total.p_greater),
                np.maximum(mirrored.p_greater, total.p_less),
            ),
        )
