"""Net benefit over a range of thresholds, for each model and for treating all or none."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise, starmap
from typing import Any, NamedTuple

import numpy as np

from compare_auc.arrays import Array
from compare_auc.errors import InputError, OptionError, listing, option
from compare_auc.inference.estimate_columns import Columns
from compare_auc.inference.estimation import analyse
from compare_auc.inference.evidence import Estimates
from compare_auc.inference.intervals import difference_interval, estimate_interval
from compare_auc.inference.pointwise import Cells
from compare_auc.inputs.columns import to_column
from compare_auc.inputs.keys import bounds_of
from compare_auc.inputs.sample import Sample
from compare_auc.inputs.scores import Score, find_model, to_numbers
from compare_auc.kernels.threads import count_workers, each
from compare_auc.limits import MAX_THRESHOLDS
from compare_auc.metrics.base import Measurement, Metric
from compare_auc.metrics.censoring import build_score_strata, follow_up, known_at
from compare_auc.metrics.decisions import NetBenefit, benefit_position, odds, unseen_benefit
from compare_auc.metrics.horizons import build_horizon_columns, fit_event_weights
from compare_auc.metrics.scored import Scored
from compare_auc.settings import Settings
from compare_auc.variance.effective_size import effective_sizes

TREAT_ALL, TREAT_NONE = "treat all", "treat none"
_AT_A_TIME = 100  # thresholds; a pair of models has a cell for each two of them
_ANY_THRESHOLD = NetBenefit(0.5)  # an interval reads only the metric's range, which no threshold changes


def _strategies(sample: Sample) -> list[str]:
    if taken := {TREAT_ALL, TREAT_NONE} & set(sample.models):
        raise InputError(f"A decision curve has its own rows for {listing(sorted(taken))}. Rename the model.")
    return [*sample.models, TREAT_ALL, TREAT_NONE]


def read_thresholds(thresholds: Any, sample: Sample) -> Array:
    """The thresholds in increasing order.

    The default is 99 equal steps towards the smallest of 1, 0.5, 0.2, 0.1 and so on that no probability
    exceeds, so that the curves of a rare outcome are not squeezed into the first few steps.
    """
    if thresholds is None:
        highest = max(score.as_floats().max() for score in sample.scores.values())
        steps = [digit * 10**power for power in range(2, 10) for digit in (1, 2, 5)]
        return np.arange(1, 100) / max(count for count in steps if 100 / count >= highest)
    column = to_column("thresholds", [thresholds] if np.isscalar(thresholds) else thresholds)
    values = np.unique(to_numbers(column))
    if (
        column.missing is not None
        or not 0 < len(values) <= MAX_THRESHOLDS
        or not 0 <= values[0] <= values[-1] < 1
    ):
        raise OptionError(
            t"{option('thresholds')} must be 1 to {MAX_THRESHOLDS:,} risks, each at least 0 and below 1; got"
            t" [{listing(values)}]."
        )
    return values


class _Curve(NamedTuple):
    reached: Array  # for each row, the number of thresholds at which it is treated
    estimates: Estimates


def _reached(score: Score, thresholds: Array) -> Array:
    return np.searchsorted([score.cut(threshold) for threshold in thresholds], score.values, "right")


def _gains(reached: Array, thresholds: Array) -> Array:
    """What a negative and then a positive with each number `reached` adds, as thresholds x cells."""
    treated = reached > np.arange(len(thresholds))[:, None]
    return np.stack([treated * -odds(thresholds)[:, None], treated], axis=2).reshape(len(thresholds), -1)


def decision_rows(
    sample: Sample, thresholds: Array, reference: Any, time: float | None, settings: Settings
) -> list[tuple[Array, Columns]]:
    """A block of rows for each segment that has any."""
    names = _strategies(sample)
    place = None if reference is None else find_model("reference", reference, names)
    models, blocks = np.repeat(np.array(names, object), len(thresholds)), []
    for segment in np.flatnonzero(np.diff(sample.bounds)).tolist():
        own = sample.only(segment)
        if time is None:
            curves = _columns(
                own, thresholds, place, settings.alpha, count_workers(settings.workers, len(own))
            )
        else:
            curves = _at_horizon(own, thresholds, place, time, settings)
        columns = {"model": models} | curves
        columns |= {} if place is None else {"reference": names[place]}
        blocks.append(
            (np.full(len(models), segment), columns | {"confidence_level": float(settings.confidence_level)})
        )
    return blocks


def _columns(sample: Sample, thresholds: Array, reference: int | None, alpha: float, workers: int) -> Columns:
    """One segment's rows: each strategy in turn, at every threshold."""
    sizes, total, count = effective_sizes(sample), sample.class_weights.sum(), len(sample.scores) + 2

    def mean_gain(code: Array, gains: Array, step: Array) -> Estimates:
        cells = Cells(sample, sizes, 2 * code + sample.positive, gains.shape[1])
        values = gains @ cells.weights / total
        return cells.estimates(values, (gains - values[:, None]) / total, step)

    def part(own: Array) -> Columns:
        def curve(strategy: int) -> _Curve:
            if strategy < len(sample.scores):
                reached = _reached(sample.scores[sample.models[strategy]], own)
            else:
                reached = np.full(len(sample), len(own) if strategy == count - 2 else 0)
            step = unseen_benefit(sample, own) * (strategy < count - 1)  # treating none gains exactly 0
            estimates = mean_gain(reached, _gains(np.arange(len(own) + 1), own), step)
            return _Curve(reached, replace(estimates, position=benefit_position(estimates.value, own)))

        def difference(one: _Curve) -> Estimates:
            other, width = curves[reference or 0], len(own) + 1
            pair = one.reached * width + other.reached
            used = np.bincount(pair) > 0
            first, second = np.divmod(np.flatnonzero(used), width)
            estimates = mean_gain(
                (np.cumsum(used) - 1)[pair], _gains(first, own) - _gains(second, own), 0 * own
            )
            limit = sizes.unseen_weight * sizes.limit_design_effect(estimates.variance)
            own_step = np.maximum(one.estimates.step, other.estimates.step)
            step = np.minimum(own_step, unseen_benefit(sample, own) * limit)
            return replace(estimates, step=step * (one is not other))

        curves = each(curve, list(range(count)), workers)
        differences = [None] * count if reference is None else each(difference, curves, workers)
        rows = [
            _limits(one.estimates, paired, alpha) for one, paired in zip(curves, differences, strict=True)
        ]
        return {"threshold": np.tile(own, (count, 1))} | {
            name: np.array([row[name] for row in rows]) for name in rows[0]
        }

    with np.errstate(divide="ignore", invalid="ignore"):
        parts = [
            part(thresholds[start : start + _AT_A_TIME]) for start in range(0, len(thresholds), _AT_A_TIME)
        ]
    return {name: np.hstack([one[name] for one in parts]).ravel() for name in parts[0]}


@dataclass(frozen=True)
class _PrecomputedPoint(Metric):
    """Passes one threshold's measurement to `analyse`, which applies the sampling design."""

    uses_prevalence = True
    needs_both_classes = False
    measurement: Measurement

    def measure(self, sample: Sample, workers: int) -> Measurement:
        return self.measurement


class _TreatedRisk:
    """Fits the observed risk of any subset of one segment's rows, from their total weight in each cell.

    Kaplan-Meier weights do not distinguish consecutive events, consecutive censored rows, or the rows beyond
    the horizon. A cell holds the rows of one such run that share a stratum and an event type.
    """

    def __init__(self, scored: Scored, horizon: float) -> None:
        outcome = follow_up(scored.sample)
        ended = outcome.ended_by(horizon)
        state = np.where(ended, 2 * outcome.reaches_horizon(horizon) + outcome.censored, -1)
        order = np.argsort(2 * outcome.moment.astype(np.int64) + outcome.censored)
        run, stratum = np.empty((2, len(order)), np.int64)
        run[order] = np.cumsum(np.diff(state[order], prepend=0) != 0)
        for index, rows in enumerate(build_score_strata(scored)):
            stratum[rows] = index
        cells = np.unique_all(2 * (stratum * (run.max() + 1) + run) + outcome.event)
        self.cell = cells.inverse_indices
        self._outcome = replace(outcome, moment=run).take(cells.indices)
        self._strata = list(starmap(slice, pairwise(bounds_of(stratum[cells.indices], 0))))
        self._horizon = horizon

    def compute_effects(self, weights: Array) -> Array:
        """Return the derivative of the expected number of events with respect to each cell's weight."""
        cell_weights = np.bincount(self.cell, weights)
        event_weights, ipcw = fit_event_weights(self._outcome, cell_weights, self._horizon, self._strata)
        through_g = ipcw.compute_influence(cell_weights * event_weights)
        return event_weights + through_g / np.where(cell_weights > 0, cell_weights, 1)


def _measure_strategy(
    sample: Sample, model: str, reached: Array, thresholds: Array, horizon: float
) -> Iterator[tuple[float, Array, float, float]]:
    """Yield `FromKaplanMeier(NetBenefit)`'s estimate, influence, step and position at each threshold.

    A row is treated at its first `reached` thresholds. The censoring weights are those of `model`.
    """
    risk = _TreatedRisk(Scored(sample, model), horizon)
    known, known_rows = known_at(sample.with_models([model]), horizon)
    weights = sample.row_weights
    total = weights.sum() if len(known) else np.nan
    cells = np.bincount(2 * reached[known_rows] + known.positive, known.weights, 2 * len(thresholds) + 2)
    negatives, positives = np.cumsum(cells.reshape(-1, 2)[:0:-1], axis=0)[::-1].T / cells.sum()
    positions = benefit_position(positives - negatives * odds(thresholds), thresholds)
    steps = unseen_benefit(known, thresholds)
    leaving_counts = np.bincount(reached, minlength=len(thresholds))
    for index, threshold in enumerate(thresholds.tolist()):
        if index == 0 or leaving_counts[index]:
            treated_weights = weights * (reached > index)
            effects = risk.compute_effects(treated_weights)
        # The expected number of events is homogeneous in the weights, so it is the sum of weight x effect.
        gains = ((effects * (1 + odds(threshold)) - odds(threshold)) / total)[risk.cell] * treated_weights
        value = gains.sum()
        yield value, gains - weights * (value / total), steps[index], positions[index]


@np.errstate(divide="ignore", invalid="ignore")
def _at_horizon(
    sample: Sample, thresholds: Array, reference: int | None, time: float, settings: Settings
) -> Columns:
    """The same for a survival outcome, where each threshold has its own Kaplan-Meier curve."""
    sample = replace(sample, outcome=follow_up(sample).up_to(time))
    sizes = effective_sizes(sample)
    sizes = replace(effective_sizes(known_at(sample, time)[0]), rows=sizes.rows, n_clusters=sizes.n_clusters)
    reached = {model: _reached(score, thresholds) for model, score in sample.scores.items()}
    reached |= {TREAT_ALL: np.full(len(sample), len(thresholds)), TREAT_NONE: np.zeros(len(sample), np.int64)}
    # The default strategies have no score, so their conditional weights use the mean of the models' risks.
    mean_risk = Score(np.mean([score.as_floats() for score in sample.scores.values()], axis=0))
    sample = replace(sample, scores=sample.scores | {TREAT_ALL: mean_risk, TREAT_NONE: mean_risk})
    curves = [_measure_strategy(sample, model, reached[model], thresholds, time) for model in sample.models]
    everyone = np.arange(len(curves))
    points = []
    for point in zip(*curves, strict=True):
        values, influence, steps, positions = map(np.array, zip(*point, strict=True))
        steps[-1] = 0  # treating none gains exactly 0
        zeros = np.zeros((1, len(curves)))
        measurement = Measurement(values[None], influence, zeros, steps[None], zeros, positions[None])
        evidence = analyse(_PrecomputedPoint(measurement), sample, sizes, settings, shared=False)
        estimates, differences = evidence.own(0 * everyone, everyone), None
        if reference is not None:
            differences = evidence.difference(0 * everyone, everyone, 0 * everyone + reference)
            differences = replace(differences, step=differences.step * (everyone != reference))
        points.append(_limits(estimates, differences, settings.alpha))
    columns = {name: np.array([point[name] for point in points]).T.ravel() for name in points[0]}
    return {"threshold": np.tile(thresholds, len(everyone))} | columns | build_horizon_columns(sample, time)


@np.errstate(divide="ignore", invalid="ignore")
def _limits(estimates: Estimates, differences: Estimates | None, alpha: float) -> Columns:
    low, high = estimate_interval(estimates, _ANY_THRESHOLD).limits(alpha / 2)
    columns = {"net_benefit": estimates.value, "conf_low": low, "conf_high": np.minimum(high, 1)}
    if differences is None:
        return columns
    low, high = difference_interval(differences, _ANY_THRESHOLD).limits(alpha / 2)
    return columns | {"difference": differences.value, "difference_low": low, "difference_high": high}
