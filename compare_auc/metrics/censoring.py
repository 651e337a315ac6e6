"""The Kaplan-Meier curve of censoring, its weights, and the variance that estimating it adds."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np
lazy from scipy import special

from compare_auc.arrays import Array
from compare_auc.errors import InputError, option
from compare_auc.inputs.keys import rows_by_code
from compare_auc.inputs.outcomes.binary import as_binary
from compare_auc.inputs.outcomes.survival import FollowUp
from compare_auc.inputs.sample import Sample
from compare_auc.metrics.base import Metric
from compare_auc.metrics.scored import Scored

type Strata = Sequence[Array | slice]  # the row indices of each stratum

# The level of the test for dependent censoring, over all segments and models. By Bonferroni's inequality, a
# call with ten horizons then refuses independent censoring at most 1% of the time.
_DEPENDENCE_ALPHA = 0.001
# Five strata remove about 90% of the bias from one covariate (Cochran 1968), which suffices to detect it.
_CHECK_STRATUM_COUNT = 5


def follow_up(sample: Sample) -> FollowUp:
    return cast(FollowUp, sample.outcome)


class Censoring:
    """G, the chance of staying uncensored, for the rows of one segment. At a tied time, events leave first.

    A row's *reach* is the number of distinct times through which it had to stay uncensored, and its weight
    is one over G after that many.
    """

    def __init__(self, outcome: FollowUp, weights: Array) -> None:
        self.outcome, self.weights, self.moment = outcome, weights, outcome.moment - outcome.moment.min()
        self._censored = np.bincount(self.moment, weights * outcome.censored)
        self._later = np.append(np.cumsum(np.bincount(self.moment, weights)[:0:-1])[::-1], 0)
        self._at_risk = np.where(self._censored > 0, self._later + self._censored, np.inf)
        staying = np.cumprod(np.append(1, np.where(self._censored > 0, self._later / self._at_risk, 1)))
        self._inverse = 1 / np.where(staying > 0, staying, np.inf)  # no row with any weight reaches a G of 0

    def inverse(self, reach: Array) -> Array:
        return self._inverse[reach]

    def at_horizon(self, horizon: float) -> tuple[Array, Array]:
        """Return each row's reach and IPCW weight. Rows censored by `horizon` get weight 0.

        If more rows are censored exactly at `horizon` than are followed beyond it, follow-up ends there by
        design. Those rows are then controls too, and all controls are weighted by G just before `horizon`.
        """
        ended = self.outcome.ended_by(horizon)
        is_known = ~(ended & self.outcome.censored)
        max_reach = self.moment.max(where=ended, initial=-1) + 1
        censored_at_horizon = ~is_known & self.outcome.reaches_horizon(horizon)
        if self.weights[censored_at_horizon].sum() > self._later[max_reach - 1]:
            is_known |= censored_at_horizon
            max_reach -= 1
        reach = np.minimum(self.moment, max_reach)
        return reach, self.inverse(reach) * is_known

    def compute_logrank_residuals(self, covariate: Array, horizon: float) -> Array:
        """Return each row's term of the log-rank trend statistic for censoring up to `horizon`.

        These are the Cox score residuals at a coefficient of 0 (Lin and Wei 1989).
        """
        ended = self.outcome.ended_by(horizon)
        time_count = self.moment.max(where=ended, initial=-1) + 1
        exit_index = np.minimum(self.moment + self.outcome.censored, time_count)
        exit_sums = np.bincount(exit_index, self.weights * covariate, time_count + 1)
        means = np.cumsum(exit_sums[:0:-1])[::-1] / self._at_risk[:time_count]
        hazard = self._censored[:time_count] / self._at_risk[:time_count]
        expected = covariate * np.append(0, np.cumsum(hazard))[exit_index]
        expected -= np.append(0, np.cumsum(hazard * means))[exit_index]
        observed = (ended & self.outcome.censored) * (covariate - np.append(0, means)[exit_index])
        return self.weights * (observed - expected)

    def influence(self, contributions: Array, reach: Array) -> Array:
        """What each row adds to an estimate's influence values, by its own effect on G.

        `contributions` are the estimate's derivatives with respect to the log of each row's weight 1 / G.
        With q(v) the sum of those that reach past a time v, the result is the sum over v of
        q(v) dM(v) / L(v), where dM is the row's increment of the censoring martingale and L the weight of the
        later rows. Dividing by L, and not by the weight at risk, makes it the exact derivative under tied
        times.
        """
        q = np.cumsum(np.bincount(reach, contributions, len(self._inverse))[:0:-1])[::-1]
        if_censored = q / np.where(self._later > 0, self._later, np.inf)
        expected = np.append(0, np.cumsum(if_censored * self._censored / self._at_risk))
        censored = self.outcome.censored
        return self.weights * (censored * if_censored[self.moment] - expected[self.moment + censored])


def _compute_midranks(scored: Scored) -> Array:
    """Return each row's score quantile. It ignores sampling weights, so strata have equal row counts."""
    return Scored(replace(scored.sample, weights=scored.sample.counts, unit=None), scored.model).midranks()


def build_score_strata(scored: Scored) -> Strata:
    """Return the strata within which G is estimated in one segment, from the highest scores to the lowest.

    Conditional weights use n^(1/3) quantile strata. The bias within a stratum is of order 1 / count^2, so it
    shrinks faster than the standard error, while each stratum keeps n^(2/3) rows.
    """
    outcome = follow_up(scored.sample)
    if not outcome.is_conditional:
        return [slice(None)]
    stratum_count = min(round(np.cbrt(scored.sample.n_rows)), outcome.max_score_strata)
    return rows_by_code((stratum_count * _compute_midranks(scored)).astype(np.int64))[::-1]


def group_models(sample: Sample) -> list[Sample]:
    """Split `sample` into the groups of models that share their censoring weights."""
    is_conditional = follow_up(sample).is_conditional
    return [sample.with_models([model]) for model in sample.models] if is_conditional else [sample]


def is_risk_identified(outcome: FollowUp, weights: Array, horizon: float) -> bool:
    """Return False if the last row with any weight is censored before `horizon`, where the curve stops."""
    is_lost = outcome.censored & ~outcome.reaches_horizon(horizon)
    times = np.where(weights > 0, outcome.time, -1)
    return bool(times.max() < 0 or not is_lost[times == times.max()].any())


def _merge_strata(outcome: FollowUp, weights: Array, horizon: float, strata: Strata) -> Strata:
    """Merge each stratum whose risk at a finite `horizon` is not identified with its neighbours."""

    def is_complete(rows: Array | slice) -> bool:
        return np.isinf(horizon) or is_risk_identified(outcome.take(rows), weights[rows], horizon)

    merged = [strata[0]]
    for rows in strata[1:]:
        merged.append(rows if is_complete(merged[-1]) else np.r_[merged.pop(), rows])
    while len(merged) > 1 and not is_complete(merged[-1]):
        merged.append(np.r_[merged.pop(), merged.pop()])
    return merged


class CensoringWeights:
    """The IPCW weights of one segment at `horizon`, with a separate G in each of `strata`."""

    def __init__(self, outcome: FollowUp, weights: Array, horizon: float, strata: Strata) -> None:
        self.strata = _merge_strata(outcome, weights, horizon, strata)
        self.values = np.empty(len(weights))
        self._curves = []
        for rows in self.strata:
            stratum = outcome.take(rows)
            if len(self.strata) > 1:  # without renumbering, each stratum would scan every distinct time
                stratum = replace(stratum, moment=np.unique_inverse(stratum.moment).inverse_indices)
            curve = Censoring(stratum, weights[rows])
            reach, self.values[rows] = curve.at_horizon(horizon)
            self._curves.append((curve, reach))

    @classmethod
    def from_sample(cls, sample: Sample, horizon: float) -> CensoringWeights:
        """Fit the weights for one segment of one of `group_models`."""
        strata = build_score_strata(Scored(sample, sample.models[0]))
        return cls(follow_up(sample), sample.row_weights, horizon, strata)

    def compute_influence(self, contributions: Array) -> Array:
        """Return `Censoring.influence` within each stratum."""
        influence = np.empty(len(contributions))
        for rows, (curve, reach) in zip(self.strata, self._curves, strict=True):
            influence[rows] = curve.influence(contributions[rows], reach)
        return influence


def compute_ipcw(sample: Sample, horizon: float) -> Array:
    """Return each row's IPCW weight, with a separate G in each segment.

    If the models' weights differ, the result is their maximum, which is suitable only for effective sizes.
    """
    ipcw = np.zeros(len(sample))
    for segment in np.flatnonzero(np.diff(sample.bounds)).tolist():
        rows = slice(*sample.bounds[segment : segment + 2])
        for group in group_models(sample.only(segment)):
            ipcw[rows] = np.maximum(ipcw[rows], CensoringWeights.from_sample(group, horizon).values)
    return ipcw


def known_at(sample: Sample, horizon: float) -> tuple[Sample, Array]:
    """Return the rows whose state at `horizon` is known as a binary sample with IPCW, and their indices.

    A segment in which no row is known to survive `horizon` is left with no rows.
    """
    has_survivors = sample.totals(follow_up(sample).survives_horizon(horizon)) > 0
    inverse = compute_ipcw(sample, horizon) * has_survivors[sample.segment]
    rows = np.flatnonzero(inverse)
    cases = as_binary(sample, follow_up(sample).up_to(horizon).positive, sample.scores)
    is_weighted = sample.weighted or bool((inverse[rows] != 1).any())
    return replace(cases, weights=sample.weigh(inverse), weighted=is_weighted).take(rows), rows


def _sum_by_unit(influence: Array, sample: Sample) -> Array:
    """Return the terms whose sum of squares is the variance of the sum of `influence`."""
    if sample.cluster is None:
        return influence / np.sqrt(sample.copies)
    return np.bincount(sample.clusters[0], influence)


def _find_dependent_model(sample: Sample, horizon: float, alpha: float) -> str | None:
    """Return the first model whose score predicts censoring in one segment, by a robust log-rank test."""
    outcome = follow_up(sample)
    if not (outcome.censored & outcome.ended_by(horizon)).any():
        return None
    curve = Censoring(outcome, sample.row_weights)
    for model in sample.models:
        residuals = curve.compute_logrank_residuals(_compute_midranks(Scored(sample, model)) - 0.5, horizon)
        if abs(residuals.sum()) > -special.ndtri(alpha / 2) * np.linalg.norm(_sum_by_unit(residuals, sample)):
            return model
    return None


def _has_material_shift(metric: Metric, sample: Sample) -> bool:
    """Return whether conditional weights move an estimate, or a difference, by over one standard error.

    A bias of that size lowers the coverage of a 95% interval to 83%. The effect of one unseen row is added to
    each variance, so that a variance of 0 does not make rounding error material.
    """
    sample = metric.restrict(sample)
    outcome = replace(follow_up(sample), censoring="conditional", max_score_strata=_CHECK_STRATUM_COUNT)
    marginal = metric.measure(sample, 1)
    shifts = (metric.measure(replace(sample, outcome=outcome), 1).estimate - marginal.estimate)[0]
    terms = np.array([_sum_by_unit(values, sample) for values in cast(Array, marginal.influence)])
    covariance = np.pad(terms @ terms.T, (0, 1))  # an estimate is its difference from a constant model
    shifts = np.append(shifts, 0)
    variances = np.add.outer(covariance.diagonal(), covariance.diagonal()) - 2 * covariance
    return bool(
        (np.subtract.outer(shifts, shifts) ** 2 > variances + np.fmax.reduce(marginal.step[0]) ** 2).any()
    )


def check_censoring(sample: Sample, horizon: float, metrics: Sequence[Metric]) -> None:
    """Raise if `censoring` is unset, censoring depends on a score, and that changes one of `metrics`."""
    if follow_up(sample).censoring is not None:
        return
    segments = np.flatnonzero(np.diff(sample.bounds)).tolist()
    for segment in segments:
        segment_sample = sample.only(segment)
        alpha = _DEPENDENCE_ALPHA / (len(segments) * len(sample.scores))
        if (model := _find_dependent_model(segment_sample, horizon, alpha)) is None:
            continue
        for metric in metrics:
            if _has_material_shift(metric, segment_sample):
                raise InputError(
                    t"Censoring depends on the score {model!r} (log-rank p < {_DEPENDENCE_ALPHA}), and"
                    t" adjusting for that changes {metric}, or its difference between models, by more than"
                    t" one standard error. Pass {option('censoring', 'conditional')} to estimate the"
                    t" censoring weights within strata of each score. {option('censoring', 'marginal')} keeps"
                    t" the unadjusted estimate, which is then biased."
                )


def check_events(sample: Sample, horizon: float, subject: str) -> None:
    if not follow_up(sample).up_to(horizon).positive.any():
        raise InputError(f"There are no events by the horizon of {subject}. Choose a later one.")
