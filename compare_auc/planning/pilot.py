"""Forecasts from a pilot's own variance, rescaled to another size and prevalence."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np
from scipy import special

from compare_auc.arrays import Array
from compare_auc.inference.evidence import Estimates, Evidence, Study
from compare_auc.inputs.sample import smaller_class
from compare_auc.planning.equation import DistanceForecast, Forecast, ScoreForecast, WaldForecast, orientation
from compare_auc.planning.expected import unpaired_forecast
from compare_auc.planning.plans import Aim, Plans
from compare_auc.variance.moments import Moments

RANGE_LEVEL = 0.95  # of n_low to n_high


@dataclass(frozen=True)
class Pilot:
    """One metric's evidence, and the comparisons to plan for. Each array has an entry for each of them."""

    study: Study
    evidence: Evidence
    segment: Array
    reference: Array  # -1, unless the design is paired
    model: Array
    reference_weight: float = -1.0  # 1 for the sum of the pair, which a distance from an ideal needs too

    @property
    def is_paired(self) -> bool:
        return bool(self.reference[0] >= 0)

    @cached_property
    def rows(self) -> Array:
        """The numbers of negatives and positives.

        They include rows that the metric leaves out, since a new study must collect those too.
        """
        return self.study.concordance.sizes.rows[self.segment]

    @property
    def prevalence(self) -> Array:
        return self.rows[:, 1] / self.rows.sum(axis=1)

    @property
    def n_clusters(self) -> Array | None:
        clusters = self.study.concordance.sizes.n_clusters
        return None if clusters is None else clusters[self.segment]

    @cached_property
    def estimates(self) -> Array:
        """The estimates of the reference and of the model. Without a reference, both are the model's."""
        pair = np.column_stack([self.reference if self.is_paired else self.model, self.model])
        return self.evidence.estimate[self.segment[:, None], pair]

    @cached_property
    def moments(self) -> Moments:
        if self.is_paired:
            return self.evidence.covariance.of_contrast(*self._contrast)
        return self.evidence.covariance.own[self.segment, self.model]

    @property
    def _contrast(self) -> tuple[Array, list[Array], list[float]]:
        return self.segment, [self.model, self.reference], [1.0, self.reference_weight]

    @cached_property
    def observed(self) -> Estimates:
        if self.is_paired:
            return self.evidence.contrast(*self._contrast)
        return self.evidence.own(self.segment, self.model)

    @property
    def variance(self) -> Array:
        return self.moments.variance

    @property
    def fixed_prevalence(self) -> str:
        """Why the pilot cannot speak for another prevalence; empty if it can."""
        evidence = self.evidence
        if evidence.metric.uses_prevalence or evidence.n_clusters_dropped is not None:
            return f"{evidence.metric} itself changes with the prevalence"
        if evidence.sizes.n_classes is not None:
            return "there are more than two classes"
        if evidence.copies is not None:
            return "the models come in several copies"
        if evidence.replicates is not None:
            return "the bootstrap does not split the variance by class"
        return ""

    def growth(self, plans: Plans, aim: Aim) -> Array:
        """One planned group's negatives, positives and clusters, as multiples of the pilot's (plans x 3).

        At another prevalence, clusters are added until both classes suffice, and the other class is thinned.
        """
        by_class = plans.class_sizes(aim) / self.rows[plans.pilot]
        by_class = np.where(self.rows[plans.pilot] > 0, by_class, by_class[:, ::-1])  # if one class is empty
        return np.column_stack([by_class, by_class.max(axis=1)])

    def _rescaled(self, plans: Plans, aim: Aim) -> Estimates:
        """What the pilot's estimate, or difference, would be like in a study of each planned size.

        Any bias is left out, since the test allows for as much as the estimate gains by it.
        """
        growth, moments, seen = self.growth(plans, aim), self.moments[plans.pilot], self.observed[plans.pilot]
        before = self.evidence.sizes[self.segment[plans.pilot]]
        sizes = before.grown(growth[:, :2], growth[:, 2])
        parts = np.array([moments.negatives, moments.positives])
        shared = (moments.variance - parts.sum(axis=0)) / growth[:, 2]
        parts = parts * (before.inflation / sizes.inflation / growth[:, :2]).T
        measurable = (sizes.leverage < 1) | (sizes.rows == 0)
        variance = np.where(measurable.all(axis=1), parts.sum(axis=0) + shared, np.nan)
        shrink = variance / moments.variance  # as 1 / n does, so that the third moment shrinks by its square
        scaled = Moments(variance, parts[0], parts[1], moments.third * shrink**2, moments.fourth * shrink**3)
        rarer = smaller_class(before.effective_rows) / smaller_class(sizes.effective_rows)
        expected = Estimates.of(seen.value, scaled, sizes, seen.step * rarer, 0 * shrink)
        if seen.heavy_influence is not None:
            heavy = seen.heavy_influence * rarer[:, None]
            expected = replace(expected, heavy_influence=heavy, weight_factor=seen.weight_factor)
        if self.evidence.copies is None:
            return expected
        contrast = self._contrast if self.is_paired else (self.segment, [self.model], [1.0])
        now = self.evidence.copies_of(*contrast)[plans.pilot]
        then = now.planned(shrink, plans.n_copies)
        variance = moments.variance * then.variance / now.variance
        skewness = expected.skewness * (expected.variance / variance) ** 1.5
        return replace(expected, variance=variance, skewness=skewness).over_copies(then)

    def forecast(self, plans: Plans, aim: Aim) -> Forecast:
        metric, overlap = self.evidence.metric, self.evidence.sizes[self.segment[plans.pilot]].overlap

        def finished(forecast: ScoreForecast) -> ScoreForecast:
            return (WaldForecast if aim.is_wald else ScoreForecast)(
                **vars(replace(forecast, overlap=overlap))
            )

        if not self.plans_a_distance(aim):
            return finished(self._forecast(plans, aim))
        ideal, delta = cast(float, metric.ideal), plans.delta
        seen = self._from_ideal(plans)
        model_distance = np.maximum(np.abs(seen[0]) + delta, 0)
        reference, model = np.copysign([model_distance - delta, model_distance], seen)
        difference = self._forecast(replace(plans, auc=ideal + reference, delta=model - reference), aim)
        total = (
            replace(self, reference_weight=1.0)._rescaled(plans, aim)
            if self.is_paired
            else difference.expected
        )
        return DistanceForecast(
            finished(difference),
            finished(
                ScoreForecast(replace(total, value=model + reference), metric, model + reference, False)
            ),
        )

    def _from_ideal(self, plans: Plans) -> Array:
        """The reference's value and the model's, less the ideal."""
        values = self.estimates[plans.pilot].T if self.is_paired else np.array([plans.auc] * 2)
        return values - cast(float, self.evidence.metric.ideal)

    def lacks_room(self, plans: Plans, aim: Aim) -> Array:
        """The plans for a gain that is larger than the reference's distance from the ideal."""
        if not self.plans_a_distance(aim):
            return np.zeros(len(plans.delta), np.bool_)
        return np.abs(self._from_ideal(plans)[0]) + plans.delta < 0

    def plans_a_distance(self, aim: Aim) -> bool:
        """Whether `delta` is a change in the distance from an ideal, and not in the value.

        The reference then stays where the pilot found it, and the model stays on its own side of the ideal.
        A gain that the reference leaves no room for moves the reference away, with the model at the ideal.
        """
        is_comparison = aim.design != "one-sample" and aim.goal != "precision"
        return is_comparison and self.evidence.metric.is_judged_by_distance

    def _forecast(self, plans: Plans, aim: Aim) -> ScoreForecast:
        metric, pilot = self.evidence.metric, self._rescaled(plans, aim)
        if self.is_paired:  # the pair is put in the order that agrees with delta
            order = np.sign(plans.delta) * orientation(pilot.value, self.variance[plans.pilot])
            expected = replace(pilot, value=plans.delta, skewness=order * pilot.skewness)
            return ScoreForecast(expected, metric, plans.delta, single=False)

        def expect(value: Array) -> Estimates:
            return replace(
                pilot,
                value=value,
                variance=pilot.variance * metric.variance_shape(value) / metric.variance_shape(pilot.value),
            )

        return unpaired_forecast(expect, metric, plans, aim)

    def class_shares(self, plans: Plans, aim: Aim) -> Array:
        """The negatives' and the positives' shares of the planned variance, plans x 2."""
        parts = np.column_stack([self.moments.negatives, self.moments.positives])[plans.pilot]
        parts = parts / self.growth(plans, aim)[:, :2]
        return parts / parts.sum(axis=1, keepdims=True)

    def noise(self, plans: Plans) -> Array:
        """Limits for the true variance over the pilot's, from a chi-square.

        A variance with df degrees of freedom has a relative variance of 2 / df. For a sum of squares that is
        the sum of fourth powers over its square, or a little less. It is taken to be at least that of
        normal data.
        """
        if self.evidence.copies is not None:  # the rows needed are then not in proportion to the variance
            return np.full((2, len(plans.n)), np.nan)
        df = self.observed.df
        df = (2 / np.maximum(self.moments.fourth / self.variance**2, 2 / df))[plans.pilot]
        return df / special.chdtri(df, np.array([[1 - RANGE_LEVEL], [1 + RANGE_LEVEL]]) / 2)
