"""Power by running the real test on many studies, simulated or resampled from a pilot."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from compare_auc.arrays import Array
from compare_auc.errors import OptionError, option
from compare_auc.inference.choice import interval_of_estimates
from compare_auc.inference.contrasts import paired, unpaired
from compare_auc.inference.estimate_columns import Columns
from compare_auc.inference.estimation import study_of
from compare_auc.inference.evidence import Study
from compare_auc.inference.intervals import Interval
from compare_auc.inputs.sample import Sample
from compare_auc.limits import MAX_SIMULATED_ROWS
from compare_auc.planning.equation import hypotheses
from compare_auc.planning.pilot import Pilot
from compare_auc.planning.plans import Aim, Plans
from compare_auc.planning.simulated_studies import binormal_studies, resampled_studies
from compare_auc.planning.solve import Solver
from compare_auc.progress import progress_bar
from compare_auc.settings import Settings

_BATCH_ROWS, _BATCH_STUDIES = 500_000, 500
_CORRECTIONS = 6


@dataclass(frozen=True)
class Simulation:
    count: int
    settings: Settings

    def check(self, solver: Solver, plans: Plans, pilot: Pilot | None) -> tuple[Plans, Columns]:
        """The plans with their simulated power. One that misses the power asked for is solved again."""
        aim, asked = solver.aim, plans.power
        power, goal = np.full(len(asked), np.nan), special.ndtri(asked)
        # On the probit scale: the power to ask of the formula, and the asks known to be too low and too high.
        aimed, low, high = goal, np.full(len(asked), np.nan), np.full(len(asked), np.nan)
        pending = ~np.isnan(getattr(plans, aim.unknown))
        for left in range(0 if aim.unknown == "power" else _CORRECTIONS, -1, -1):
            for row in np.flatnonzero(pending):
                power[row] = self._power(plans[row : row + 1], aim, pilot)
            pending &= np.abs(power - asked) > 2 * self._error(asked)
            if not (left and pending.any()):
                break
            low, high = np.where(power < asked, aimed, low), np.where(power < asked, high, aimed)
            step = np.clip(goal - special.ndtri(power), -1, 1)
            aimed = np.where(np.isnan(low + high), aimed + step, (low + high) / 2)
            again = getattr(solver.solve(replace(plans, power=special.ndtr(aimed))), aim.unknown)
            pending &= ~np.isnan(again)
            plans = replace(plans, **{aim.unknown: np.where(pending, again, getattr(plans, aim.unknown))})
        columns = {"method": "simulation", "power_error": self._error(power), "n_simulations": self.count}
        return replace(plans, power=power), columns

    def _error(self, power: Array) -> Array:
        """The Monte Carlo standard error, which one more success and failure keep above zero."""
        shrunk = (power * self.count + 1) / (self.count + 2)
        return np.sqrt(shrunk * (1 - shrunk) / self.count)

    def _power(self, plan: Plans, aim: Aim, pilot: Pilot | None) -> float:
        if plan.n[0] > MAX_SIMULATED_ROWS:
            raise OptionError(
                t"A study of {plan.n[0]:,.0f} rows is over the {MAX_SIMULATED_ROWS:,} that can be simulated."
                t" Leave out {option('method')}: the formula is at its best in large studies."
            )
        settings = replace(self.settings, rng=self.settings.generator)
        if pilot is None:
            shift = plan.auc[0] if aim.design == "one-sample" else 0
        else:  # resamples centre on what the pilot shows, so the null moves to lie delta away from that
            settings = replace(settings, metric=pilot.evidence.metric)
            reference, model = pilot.estimates[plan.pilot[0]]
            shift = model - (0 if aim.design == "one-sample" else reference) - plan.delta[0]
        batch, successes = int(np.clip(_BATCH_ROWS // plan.n[0], 1, _BATCH_STUDIES)), 0
        with progress_bar(total=self.count, desc="Simulating", delay=1) as bar:
            for start in range(0, self.count, batch):
                size = min(batch, self.count - start)
                if pilot is None:
                    studies = binormal_studies(plan, aim, size, settings.generator)
                else:
                    studies = resampled_studies(pilot, plan, aim, size, settings.generator)
                successes += _successes(studies, plan, aim, shift, settings)
                if bar is not None:
                    bar.update(size)
        return successes / self.count


def _successes(studies: Sample, plan: Plans, aim: Aim, shift: float, settings: Settings) -> int:
    interval, tail = (
        _interval(study_of(studies, settings, across=aim.design == "unpaired"), aim, settings),
        plan.tail(aim)[0],
    )
    reached = [
        interval.test(null[0] + shift).p_value("greater" if side > 0 else "less") < tail
        for null, side in hypotheses(plan, aim)
    ]
    return int(np.all(reached, axis=0).sum())


def _interval(study: Study, aim: Aim, settings: Settings) -> Interval:
    """Each study's interval, as `estimate`, `compare` or `compare_groups` finds it."""
    evidence, segments, first, second = (
        study.evidence[0],
        np.arange(len(study.segments)),
        *np.array([[0], [1]]),
    )
    if aim.design == "one-sample":
        models = 0 * segments
        return interval_of_estimates(evidence, segments, models, evidence.own(segments, models), settings)
    if aim.design == "paired":
        return paired(study, evidence, first, second, settings).interval(settings)
    return unpaired(evidence, [(both, 0, first, second) for both in segments.reshape(-1, 2)]).interval(
        settings
    )
