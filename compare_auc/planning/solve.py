"""Fill in the unknown of every plan at once. It is NaN where there is no solution."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import special
lazy from scipy.optimize.elementwise import find_root

from compare_auc.arrays import Array
from compare_auc.limits import MAX_PLANNED_ROWS
from compare_auc.planning.equation import power_of
from compare_auc.planning.formulas import Forecaster
from compare_auc.planning.plans import Aim, Plans, round_up

FEWEST = 2  # rows of a class in a group; with fewer there is no standard error


@dataclass(frozen=True)
class Solver:
    forecast: Forecaster
    aim: Aim
    room: Array  # 2 x plans: the least and the greatest delta that the metric's range allows

    def solve(self, plans: Plans) -> Plans:
        unknown = self.aim.unknown
        find = {"n": self._rows, "power": self._power, "delta": self._delta}[unknown]
        return replace(plans, **{unknown: find(plans)})

    def _power(self, plans: Plans) -> Array:
        return power_of(self.forecast(plans, self.aim), plans, self.aim)

    def _surplus(self, plans: Plans) -> Array:
        """How far each plan exceeds what was asked, on a scale that is smooth enough for a root finder."""
        if self.aim.goal == "precision":
            return np.log(plans.width / self.forecast(plans, self.aim).width(plans.tail(self.aim)))
        return special.ndtri(np.clip(self._power(plans), 1e-15, 1 - 1e-15)) - special.ndtri(plans.power)

    def _rows(self, plans: Plans) -> Array:
        """Solve for the sample size, rounded up to a whole number of rows of the smaller class."""
        per_row = self.aim.groups / plans.smaller_share

        def whole(smaller: Array) -> Array:
            return self.aim.groups * np.floor(smaller / plans.smaller_share * (1 + 1e-15))

        def surplus(smaller: Array, live: Array) -> Array:
            return self._surplus(replace(plans[live], n=smaller * per_row[live]))

        smaller = round_up(_least(surplus, np.full(len(per_row), float(FEWEST)), MAX_PLANNED_ROWS / per_row))
        return whole(smaller + ~(self._surplus(replace(plans, n=whole(smaller))) >= 0))

    def _delta(self, plans: Plans) -> Array:
        """Solve for the difference nearest to the null value that has the required power."""
        aim, side = self.aim, self.aim.direction
        if aim.goal == "equivalence":
            null, side = side * plans.margin, -side
            far = side * (self._easiest_equivalence(plans) - null)
        else:
            null = -side * np.nan_to_num(plans.margin)
            far = np.minimum(side * (self.room[(side + 1) // 2] - null), 1e12) * (1 - 1e-9)

        def surplus(gap: Array, live: Array) -> Array:
            return self._surplus(replace(plans[live], delta=null[live] + side * gap))

        return null + side * _least(surplus, np.minimum(far, 1) * 1e-12, far)

    def _easiest_equivalence(self, plans: Plans) -> Array:
        """The delta with the most power. It is not 0 where the variance changes with the AUC."""
        deltas = np.linspace(-0.5, 0.5, 21)[:, None] * plans.margin
        powers = [self._power(replace(plans, delta=delta)) for delta in deltas]
        return deltas[np.argmax(powers, axis=0), np.arange(len(plans.n))]


def _least(surplus: Callable[[Array, Array], Array], low: Array, high: Array) -> Array:
    """The least value from `low` to `high` whose surplus is not negative; NaN if there is none.

    `surplus` takes the values and the numbers of the plans that they belong to. Where it is NaN, the
    value counts as too small. The search is on a log scale.
    """

    def on_log_scale(log_value: Array, live: Array) -> Array:
        return np.nan_to_num(surplus(np.exp(log_value), live.astype(np.int64)), nan=-1, posinf=1, neginf=-1)

    bracket, everyone = (np.log(low), np.log(high)), np.arange(len(low))
    found = find_root(on_log_scale, bracket, args=(everyone,), tolerances={"xatol": 1e-11, "xrtol": 0})
    return np.where(found.success, np.exp(found.x), np.where(found.f_bracket[0] >= 0, low, np.nan))
