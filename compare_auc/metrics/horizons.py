"""A two-class metric of the event by a horizon, for a survival outcome.

Rows censored before the horizon are left out, and the others are weighted to stand for them. Marginal
weights assume that censoring is independent of the event and of the scores, and conditional weights that it
is independent of the event given the model's score. A competing event counts as a negative.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any, cast

import numpy as np

from compare_auc.arrays import Array
from compare_auc.errors import InputError, OptionError, check_number, option
from compare_auc.inputs.outcomes.binary import as_binary, require_binary
from compare_auc.inputs.outcomes.survival import FollowUp
from compare_auc.inputs.sample import Sample
from compare_auc.metrics.base import HasHorizon, Measurement, Metric, Resampler
from compare_auc.metrics.calibration import OeRatio
from compare_auc.metrics.censoring import (
    CensoringWeights,
    Strata,
    build_score_strata,
    check_censoring,
    check_events,
    follow_up,
    group_models,
    is_risk_identified,
    known_at,
)
from compare_auc.metrics.losses import Brier
from compare_auc.metrics.ratio import Ratio
from compare_auc.metrics.scored import Scored


def check_horizon(sample: Sample, horizon: float, subject: str) -> None:
    outcome = follow_up(sample)
    if outcome.stratum is not None:
        raise OptionError(t"strata apply only to the C index, and not to {subject}. Use {option('by')}.")
    if not outcome.survives_horizon(horizon).any():
        last = outcome.time.max()
        raise InputError(
            f"The horizon of {subject} is not before the last follow-up, at {last:g}, so nobody is known to"
            " have got past it. Choose an earlier one, in the units of the times."
        )


def two_classes(sample: Sample, horizon: float | None, call: str) -> Sample:
    """The rows for a curve. For a survival outcome, they are the weighted ones at the horizon."""
    if sample.outcome.kind != "survival":
        if horizon is not None:
            raise OptionError(t"{option('time')} is a horizon, so it needs a survival outcome.")
        require_binary(sample, call)
        return sample
    if horizon is None:
        raise OptionError(t"With a survival outcome, {call} needs a horizon. Give one in {option('time')}.")
    check_horizon(sample, check_number("time", horizon, 0, np.inf), call)
    return known_at(sample, horizon)[0]


def make_horizon_view(sample: Sample, horizon: float | None) -> Callable[[int, str], Scored] | None:
    """Return the `view` for `per_model`, in which each model has its own censoring weights at `horizon`."""
    if horizon is None:
        return None
    return lambda segment, model: Scored(
        known_at(sample.only(segment).with_models([model]), horizon)[0], model
    )


def build_horizon_columns(sample: Sample, horizon: float | None) -> dict[str, Any]:
    """Return the result columns that describe a curve at `horizon`."""
    return {} if horizon is None else {"time": float(horizon)} | follow_up(sample).censoring_columns


def check_risk_curve(sample: Sample, horizon: float | None) -> None:
    """Apply `check_censoring` to a calibration or decision curve, through O:E and the Brier score."""
    if horizon is not None:
        metrics = FromKaplanMeier(OeRatio(time=horizon)), AtHorizon(Brier(time=horizon))
        check_censoring(sample, horizon, metrics)


def _same(name: str) -> Any:
    return property(attrgetter(f"binary.{name}"))


@dataclass(frozen=True)
class AtHorizon(Metric):
    """The metric `binary`, on the weighted rows whose state at its horizon is known."""

    outcomes = ("survival",)
    reads_whole_outcome = uses_prevalence = True
    rank_based = False
    binary: Metric

    name, time, ideal, higher_is_better = map(_same, ("name", "time", "ideal", "higher_is_better"))
    bounds, natural_range, bootstrap_interval = map(_same, ("bounds", "natural_range", "bootstrap_interval"))
    is_maximum, bias_is_uncertain, is_concordance = map(
        _same, ("is_maximum", "bias_is_uncertain", "is_concordance")
    )
    needs_both_classes = _same("needs_both_classes")

    def __str__(self) -> str:
        return str(self.binary)

    @property
    def undefined(self) -> str:  # type: ignore[override]
        return (
            f"It needs events by the horizon, and rows that are followed beyond it. {self.binary.undefined}"
        )

    @property
    def methods(self) -> tuple[str, ...]:
        return "influence", "bootstrap"

    def variance_shape(self, value: Array) -> Array:
        return self.binary.variance_shape(value)

    def check(self, sample: Sample) -> Metric:
        check_horizon(sample, self.time, str(self))
        if self.needs_both_classes:
            check_events(sample, self.time, str(self))
        self.binary.check(sample)
        check_censoring(sample, self.time, [self])
        return self

    def restrict(self, sample: Sample) -> Sample:
        return replace(sample, outcome=follow_up(sample).up_to(self.time))

    def informative_rows(self, sample: Sample) -> Sample:
        return known_at(sample, self.time)[0]

    def measure(self, sample: Sample, workers: int) -> Measurement:
        groups = [self._measure_group(group, workers) for group in group_models(sample)]
        estimates, influences, *other_fields, _ = zip(*groups, strict=True)
        return Measurement(np.hstack(estimates), np.vstack(influences), *map(np.hstack, other_fields))

    def _measure_group(self, sample: Sample, workers: int) -> Measurement:
        known, rows = known_at(sample, self.time)
        measured = self.binary.measure(known, workers)
        influence = np.zeros((len(sample.scores), len(sample)))
        influence[:, rows] = measured.influence
        for segment, (start, stop) in enumerate(itertools.pairwise(sample.bounds)):
            if known.class_rows[segment].any():
                ipcw = CensoringWeights.from_sample(sample.only(segment), self.time)
                for values in influence[:, start:stop]:
                    values += ipcw.compute_influence(values)
        return measured._replace(influence=influence)

    def resampler(self, scored: Scored) -> Resampler:
        """Each resample has its own G, so its counts are passed on with that G's weights in them."""
        sample, outcome = scored.sample, follow_up(scored.sample)
        cases = as_binary(replace(sample, unit=None), outcome.up_to(self.time).positive, sample.scores)
        of_binary = self.binary.resampler(Scored(cases, scored.model))
        survivors = outcome.survives_horizon(self.time)
        strata = build_score_strata(scored)

        def weighted(drawn: Array) -> Array:
            return drawn * CensoringWeights(outcome, sample.weigh(drawn), self.time, strata).values

        def values(counts: Array) -> Array:
            drawn = counts[scored.units].astype(np.float64)
            found = of_binary(np.column_stack([weighted(column) for column in drawn.T]))
            return np.where(drawn[survivors].any(axis=0), found, np.nan)

        return values


def fit_event_weights(
    outcome: FollowUp, weights: Array, horizon: float, strata: Strata
) -> tuple[Array, CensoringWeights]:
    """Return each row's IPCW weight as an event by `horizon`, and the fit.

    Their mean under `weights` is the Aalen-Johansen risk. They are NaN if that risk is not identified.
    """
    ipcw = CensoringWeights(outcome, weights, horizon, strata)
    event_weights = (outcome.event & outcome.ended_by(horizon)) * ipcw.values
    return event_weights if is_risk_identified(outcome, weights, horizon) else np.nan * event_weights, ipcw


@dataclass(frozen=True)
class FromKaplanMeier(AtHorizon):
    """A ratio that needs only the observed risk of the rows that it counts, such as O:E or net benefit.

    That risk is Kaplan and Meier's, or Aalen and Johansen's with competing events, among those rows alone.
    Every row counts in the rest of the ratio, censored or not.
    """

    @property
    def undefined(self) -> str:  # type: ignore[override]
        return f"The rows that it counts must be followed until the horizon. {self.binary.undefined}"

    def _terms(self, scored: Scored) -> tuple[Array, Array, Array]:
        """Each row's part of the numerator if it is a negative, what an event adds, and its denominator."""
        if self not in scored.memo:
            (negative, bottom), (positive, _) = (
                cast(Ratio, self.binary).parts(
                    Scored(
                        as_binary(scored.sample, np.full(len(scored.sample), label), scored.sample.scores),
                        scored.model,
                    )
                )
                for label in (False, True)
            )
            scored.memo[self] = negative, np.subtract(positive, negative, dtype=np.float64), bottom
        return scored.memo[self]

    def _fit(self, scored: Scored, weights: Array, strata: Strata) -> tuple[float, Array, CensoringWeights]:
        """The value, what each row's event adds to the numerator, and the G behind that."""
        negative, added, bottom = self._terms(scored)
        outcome = follow_up(scored.sample)
        event_weights, ipcw = fit_event_weights(outcome, weights * (added != 0), self.time, strata)
        events = added * event_weights
        value = (weights * (negative + events)).sum() / (weights * bottom).sum()
        return value if weights[outcome.survives_horizon(self.time)].any() else np.nan, events, ipcw

    def _measure_group(self, sample: Sample, workers: int) -> Measurement:
        weighted = self.binary.measure(known_at(sample, self.time)[0], workers)
        own = Metric.measure(self, sample, workers)
        return weighted._replace(estimate=own.estimate, influence=own.influence)

    def resampler(self, scored: Scored) -> Resampler:
        strata = build_score_strata(scored)
        return lambda counts: np.array(
            [
                self._fit(scored, scored.sample.weigh(1.0 * column[scored.units]), strata)[0]
                for column in counts.T
            ]
        )

    def influence(self, scored: Scored, value: float) -> Array:
        (negative, _, bottom), weights = self._terms(scored), scored.sample.row_weights
        _, events, ipcw = self._fit(scored, weights, build_score_strata(scored))
        through_g = ipcw.compute_influence(weights * events) / weights
        return (negative + events - value * bottom + through_g) / (weights * bottom).sum()


def for_outcome(metric: Metric, sample: Sample) -> Metric:
    """The metric to use on this sample's kind of outcome, or an error that says what applies."""
    outcome = sample.outcome
    if metric.time is not None and outcome.kind != "survival":
        raise OptionError(
            f"{metric} has a horizon, so it needs a survival outcome. Pass Survival(time, event), or --time"
            " on the command line."
        )
    if outcome.kind in metric.outcomes:
        return metric
    if metric.time is not None:
        return FromKaplanMeier(metric) if metric.uses_observed_risk else AtHorizon(metric)
    if outcome.kind == "survival" and isinstance(metric, HasHorizon):
        raise OptionError(
            f"With a survival outcome, {metric} needs a horizon. Add one as its argument time, as in"
            " auc(time=365)."
        )
    raise OptionError(
        f"The metric {metric} does not apply to this kind of outcome. Its default metric is"
        f" {outcome.default_metric}."
    )
