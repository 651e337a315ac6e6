"""The C index and Somers' D, for survival and ordinal outcomes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np

from compare_auc.arrays import Array
from compare_auc.errors import InputError, OptionError, check_choice
from compare_auc.inputs.keys import rows_by_code
from compare_auc.inputs.outcomes.binary import as_binary
from compare_auc.inputs.outcomes.ordinal import Grades
from compare_auc.inputs.outcomes.survival import FollowUp
from compare_auc.inputs.sample import Sample
from compare_auc.kernels.concordance import Pairs
from compare_auc.kernels.threads import each
from compare_auc.metrics.areas import Auc
from compare_auc.metrics.base import HasHorizon, Measurement, Metric, Resampler, typical_weights
from compare_auc.metrics.censoring import (
    Censoring,
    CensoringWeights,
    Strata,
    build_score_strata,
    check_censoring,
    check_events,
    compute_ipcw,
    follow_up,
)
from compare_auc.metrics.scored import Scored


class _PairSums(NamedTuple):
    """For each row, the weight of its concordant pairs and of all its pairs."""

    wins: Array
    totals: Array
    wins_through_g: Array | float = 0.0  # the row's influence on the sum of `wins` / 2, by its effect on G
    totals_through_g: Array | float = 0.0


def _earlier_events(outcome: FollowUp) -> Array:
    """Levels in which an event is above every row that outlasts it, or that leaves at the same time."""
    moment = outcome.moment - outcome.moment.min()
    has_event = np.zeros(moment.max() + 1, np.bool_)
    has_event[moment[outcome.event]] = True
    later_events = np.cumsum(has_event[::-1], dtype=np.int32)[::-1] - has_event
    return later_events[moment] + outcome.event


def _sum_uno_pairs(weights: Array, horizon: float, scored: Scored, strata: Strata) -> _PairSums:
    """Weight each pair by 1 / G of both rows, each from its own stratum, just before the event.

    If the second row had an earlier competing event, its G is taken just before that event.
    """
    outcome = follow_up(scored.sample)
    ipcw = CensoringWeights(outcome, weights, horizon, strata)
    event_weights = weights * outcome.reported * ipcw.values
    levels = _earlier_events(outcome)

    def sum_pairs(pairs: Pairs) -> Array:
        """Return (wins, totals) x (as the event, as the other row) x rows."""
        return np.array([pairs.wins(scored.ranking, apart=True), pairs.totals(apart=True)])

    row_sums, contributions, influence = np.zeros((3, 2, len(weights)))
    for rows in ipcw.strata:
        stratum_weights = np.zeros(len(weights))
        stratum_weights[rows] = weights[rows]
        curve = Censoring(outcome, stratum_weights)
        sums = sum_pairs(Pairs(levels, event_weights * curve.inverse(curve.moment), stratum_weights))
        row_sums += sums.sum(axis=1)
        contributions += sums[:, 0]
        influence += [curve.influence(values, curve.moment) for values in sums[:, 0]]
    if (competing := ~(outcome.event | outcome.censored)).any():
        time_index = outcome.moment - outcome.moment.min()
        sums = sum_pairs(Pairs(time_index, event_weights, weights * competing * ipcw.values)).sum(axis=1)
        row_sums += sums
        contributions += sums
    influence += [ipcw.compute_influence(values) for values in contributions]
    return _PairSums(row_sums[0], row_sums[1], influence[0], influence[1])


@dataclass(frozen=True)
class CIndex(HasHorizon):
    r"""The share of comparable pairs that the scores rank rightly, for a survival or an ordinal outcome.

    Parameters
    ----------
    weighting : {"harrell", "uno"}, default "harrell"
        Harrell's C counts all comparable pairs alike, so it depends on the pattern of censoring. Uno's
        weights each by :math:`1 / G(T-)^2`, where G is the Kaplan-Meier curve of censoring, and so does not.
    time : float, optional
        Only events up to this time count. Give one with ``"uno"``, since its last weights can be very large.

    Notes
    -----
    Two rows are comparable if their ordinal values differ, or if one had the event while the other was still
    followed, even if that one was censored at the same time. A row with a competing event will never have the
    event, so it is comparable with every row that does. Tied scores count half. With two values, the C index
    is the AUC.

    With pair weights :math:`K_{ij}` that sum to D, row i's influence value is the sum of
    :math:`K (\psi - C) / D` over its pairs, plus for Uno's C the effect of estimating G.

    References
    ----------
    Harrell and others (1982), JAMA 247, 2543-2546. Uno and others (2011), Statistics in Medicine 30,
    1105-1117.

    Examples
    --------
    >>> import compare_auc as ca
    >>> outcome = ca.Survival(time=[2, 3, 5, 7, 8, 9], event=[1, 0, 1, 1, 0, 0])
    >>> uno = ca.metrics.c_index(weighting="uno", time=8)
    >>> round(float(ca.estimate(outcome, [0.9, 0.5, 0.4, 0.6, 0.2, 0.1], metric=uno).loc[0, "estimate"]), 3)
    0.878
    """

    name = "c_index"
    outcomes = ("survival", "ordinal", "binary")
    reads_whole_outcome = uses_prevalence = is_concordance = True
    undefined = "It needs two rows that can be compared, and follow-up until any horizon."
    weighting: str = "harrell"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice(f"{self.name}'s weighting", self.weighting, ("harrell", "uno"))

    def from_auc(self, share: Array) -> Array:
        return self.bounds[0] + self.span * share

    def variance_shape(self, value: Array) -> Array:
        return Auc().variance_shape((value - self.bounds[0]) / self.span)

    def check(self, sample: Sample) -> Metric:
        outcome, is_plain = sample.outcome, self.weighting == "harrell" and self.time is None
        if not is_plain and not isinstance(outcome, FollowUp):
            raise OptionError(f"{self} weights by censoring, so it needs a survival outcome.")
        if self._ends_early(sample):
            last = follow_up(sample).time.max()
            raise InputError(
                f"The horizon of {self} is past the last follow-up, at {last:g}. Choose an earlier one."
            )
        if self.time is not None:
            check_events(sample, self.time, str(self))
        if self.weighting == "uno":
            check_censoring(sample, self.time or np.inf, [self])
        has_two_values = not isinstance(outcome, FollowUp | Grades) or outcome.has_two_values
        return _OfTwoValues(str(self), self.bounds) if is_plain and has_two_values else self

    def _ends_early(self, sample: Sample) -> bool:
        return self.time is not None and not follow_up(sample).reaches_horizon(self.time).any()

    def described(self, design: dict[str, Any]) -> dict[str, Any]:
        return {
            name: value for name, value in design.items() if name != "censoring" or self.weighting == "uno"
        }

    def restrict(self, sample: Sample) -> Sample:
        if self.time is None:
            return sample
        outcome = follow_up(sample)
        limiting = outcome.positive & outcome.ended_by(self.time)
        return replace(sample, outcome=replace(outcome, horizon=self.time, positive=limiting))

    def informative_rows(self, sample: Sample) -> Sample | None:
        if self.weighting == "harrell":
            return None
        ipcw = np.where(sample.positive, compute_ipcw(sample, self.time or np.inf), 1)
        return replace(sample, weights=sample.weigh(ipcw**2), weighted=True)

    def _prepare_pairs(self, sample: Sample, weights: Array | None) -> Callable[[Scored, Strata], _PairSums]:
        """Return the function that sums one model's pairs. What the models share is computed once."""
        outcome = sample.outcome
        row_weights = np.ones(len(sample), np.bool_) if weights is None else weights
        if self.weighting == "uno":
            return partial(_sum_uno_pairs, 1.0 * row_weights, self.time or np.inf)
        if isinstance(outcome, FollowUp):
            level = _earlier_events(outcome) * (outcome.event | outcome.censored)
            pairs = Pairs(level, row_weights * outcome.reported, row_weights)
        else:
            level = cast(Grades, outcome).level
            pairs = Pairs(level - level.min(), row_weights, row_weights)
        totals = pairs.totals(apart=False)[0]
        return lambda scored, _: _PairSums(pairs.wins(scored.ranking, apart=False)[0], totals)

    def _score_model(self, sample: Sample, model: str) -> tuple[Scored, Strata]:
        scored = Scored(sample, model)
        return scored, build_score_strata(scored) if self.weighting == "uno" else []

    def measure(self, sample: Sample, workers: int) -> Measurement:
        estimate, step = np.full((2, len(sample.segments), len(sample.scores)), np.nan)
        influence = np.zeros((len(sample.scores), len(sample)))
        for segment in np.flatnonzero(sample.class_rows.all(axis=1)).tolist():
            own = influence[:, slice(*sample.bounds[segment : segment + 2])]
            estimate[segment], step[segment] = self._measure(sample.only(segment), own, workers)
        zeros = np.zeros(estimate.shape)
        chance = zeros + self.from_auc(np.array(0.5))
        return Measurement(self.from_auc(estimate), influence, chance, step, zeros, estimate)

    def _measure(self, sample: Sample, influence: Array, workers: int) -> Array:
        """Return one segment's concordances and steps, as 2 x models. Write its `influence` in place."""
        strata = [
            (rows, stratum, self._prepare_pairs(stratum, stratum.weights))
            for rows, stratum in _strata(sample)
        ]
        # R's survival::concordance has no factor n / (n - 1), so the one that the variance applies is undone.
        units = sample.n_rows if sample.cluster is None else sample.clusters[1][-1]
        scale = self.span * np.sqrt(1 - 1 / units)

        def measure_model(index: int) -> tuple[float, float]:
            sums = [
                sum_pairs(*self._score_model(stratum, sample.models[index]))
                for _, stratum, sum_pairs in strata
            ]
            total = sum(part.totals.sum() for part in sums) / 2
            if not total > 0 or self._ends_early(sample):
                return np.nan, np.nan
            concordance = sum(part.wins.sum() for part in sums) / 2 / total
            max_pair_weight = 0.0  # of any row, for each unit of its own weight
            for (rows, stratum, _), part in zip(strata, sums, strict=True):
                through_g = part.wins_through_g - concordance * part.totals_through_g
                influence[index, rows] = (part.wins - concordance * part.totals + through_g) * (scale / total)
                totals = part.totals if stratum.weights is None else part.totals / stratum.weights
                max_pair_weight = max(max_pair_weight, totals.max())
            return min(concordance, 1), self.span * max_pair_weight * typical_weights(sample).max() / total

        return np.transpose(each(measure_model, range(len(sample.scores)), workers))

    def resampler(self, scored: Scored) -> Resampler:
        strata = [
            (rows, *self._score_model(stratum, scored.model)) for rows, stratum in _strata(scored.sample)
        ]

        def one(drawn: Array) -> float:
            weights, sums = scored.sample.weigh(drawn[scored.units].astype(np.float64)), np.zeros(2)
            for rows, stratum, score_strata in strata:
                part = self._prepare_pairs(stratum.sample, weights[rows])(stratum, score_strata)
                sums += part.wins.sum(), part.totals.sum()
            return sums[0] / sums[1]

        return lambda counts: self.from_auc(np.array([one(column) for column in counts.T]))


def _strata(sample: Sample) -> list[tuple[Any, Sample]]:
    """The rows within which pairs are made, and those rows as a sample."""
    if not isinstance(sample.outcome, FollowUp) or sample.outcome.stratum is None:
        return [(slice(None), sample)]
    return [(rows, sample.take(rows)) for rows in rows_by_code(sample.outcome.stratum)]


@dataclass(frozen=True)
class SomersD(CIndex):
    r"""Somers' D of the scores given the outcome, which is :math:`2 C - 1` and runs from -1 to 1.

    Parameters
    ----------
    weighting : {"harrell", "uno"}, default "harrell"
        As for ``c_index``.
    time : float, optional
        As for ``c_index``.

    Examples
    --------
    >>> import compare_auc as ca
    >>> result = ca.estimate(ca.Ordinal([1, 1, 2, 2, 3, 3]), [1, 4, 3, 5, 6, 9], metric="somers_d")
    >>> round(float(result.loc[0, "estimate"]), 3)
    0.833
    """

    name = "somers_d"

    @property
    def bounds(self) -> tuple[float, float]:
        return -1.0, 1.0


@dataclass(frozen=True)
class _OfTwoValues(Auc):
    """The AUC under another name and scale, with DeLong's variance."""

    label: str
    scale: tuple[float, float]

    def __str__(self) -> str:
        return self.label

    @property
    def bounds(self) -> tuple[float, float]:
        return self.scale

    def restrict(self, sample: Sample) -> Sample:
        return as_binary(sample, sample.positive, sample.scores)
