"""Build the columns of `compare`'s result from the contrasts: tests, adjusted p-values and a verdict."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from compare_auc.arrays import Array
from compare_auc.errors import OptionError, option
from compare_auc.inference import notes
from compare_auc.inference.choice import describe_differences, explain_width
from compare_auc.inference.contrasts import Contrasts
from compare_auc.inference.distance import DistanceInterval
from compare_auc.inference.estimate_columns import (
    Columns,
    copy_columns,
    design_columns,
    interval_columns,
    open_ended,
)
from compare_auc.inference.evidence import Study
from compare_auc.inference.intervals import UnseenRows
from compare_auc.inference.looks import at_this_look
from compare_auc.inference.margins import Margins
from compare_auc.inference.multiplicity import Adjuster, MaxT, adjust, check_adjustment
from compare_auc.inference.plausibility import add_reversal_warnings, build_warning_columns, find_warnings
from compare_auc.inference.resample_count import check_resample_count
from compare_auc.settings import PERMUTED, TEXTBOOK, Settings

_VERDICTS = np.array(["better", "equivalent", "non-inferior", "worse", "inconclusive"], object)


@dataclass(frozen=True)
class Question:
    """What a comparison is to decide."""

    margins: Margins
    p_adjust: str

    @classmethod
    def of(cls, margin: Any, p_adjust: Any = "holm") -> Question:
        return cls(Margins.of(margin), check_adjustment(p_adjust))

    def check(self, contrasts: Contrasts, settings: Settings) -> None:
        metric, method = contrasts.evidence.metric, contrasts.evidence.method
        margin = self.margins.for_metric(metric)
        if method in PERMUTED and (margin is not None or self.p_adjust == "max-t"):
            raise OptionError(
                t"{option('method', method)} tests only for no difference: it takes no {option('margin')}"
                t" and no {option('p_adjust', 'max-t')}."
            )
        if method == "mcnemar" and self.p_adjust == "max-t":
            raise OptionError(t'{option("p_adjust", "max-t")} would make an exact test inexact. Use "holm".')
        if method == "venkatraman" and settings.sides == 1:
            raise OptionError(
                t"{option('method', 'venkatraman')} asks whether two curves differ at all, so it is"
                t" two-sided."
            )
        if self.p_adjust == "max-t" and (settings.look or settings.planned_n):
            raise OptionError(t'{option("p_adjust", "max-t")} does not allow for repeated looks. Use "holm".')
        if metric.is_judged_by_distance and self.p_adjust == "max-t":
            raise OptionError(
                t"{option('p_adjust', 'max-t')} is for differences, and {metric} is judged by its distance"
                t' from the ideal. Use "holm".'
            )
        if margin is not None and settings.alternative == ("less" if metric.gain > 0 else "greater"):
            raise OptionError(
                t"For {metric}, {option('alternative', settings.alternative)} looks only for a loss, so it"
                t" cannot show non-inferiority. Use the other side, or two-sided."
            )


@np.errstate(divide="ignore", invalid="ignore", over="ignore")
def contrast_rows(study: Study, contrasts: Contrasts, question: Question, settings: Settings) -> Columns:
    """Build all the columns of a comparison, except those that name the two things compared."""
    question.margins.check_names([one.metric for one in study.evidence])
    question.check(contrasts, settings)
    evidence, estimates = contrasts.evidence, contrasts.estimates
    test = _test_curves if evidence.method == "venkatraman" else _test_differences
    columns, remarks = test(contrasts, question, settings)
    family = int(np.count_nonzero(~np.isnan(columns["p_value"])))
    is_better = columns["verdict"] == "better"
    warnings = add_reversal_warnings(
        find_warnings(study, evidence), study, contrasts.second, contrasts.first, is_better
    )
    for segment, model in (contrasts.second, contrasts.first):
        remarks += notes.model_notes(study, evidence, segment, model, warnings)
    remarks += notes.segment_notes(study, evidence, contrasts.second[0])
    if contrasts.first[0] is not contrasts.second[0]:
        remarks += notes.segment_notes(study, evidence, contrasts.first[0])
    remarks += notes.method_notes(columns["std_error"] ** 2, estimates.value == 0, contrasts.replicates)
    return {
        "estimate_model": evidence.estimate[contrasts.second],
        "estimate_reference": evidence.estimate[contrasts.first],
        "difference": estimates.value,
        "std_error_model": np.sqrt(evidence.covariance.own.variance[contrasts.second]),
        "std_error_reference": np.sqrt(evidence.covariance.own.variance[contrasts.first]),
        **copy_columns(study, evidence, *contrasts.second, contrasts.first[1]),
        **_own_copies(contrasts, settings),
        **columns,
        **_compute_own_resolutions(contrasts, settings),
        **design_columns(study, evidence, contrasts.second[0]),
        **build_warning_columns(warnings, model=contrasts.second, reference=contrasts.first),
        "p_adjust": question.p_adjust,
        "n_comparisons": family,
        "simultaneous": question.p_adjust == "max-t",
        "note": notes.join_notes(remarks, len(estimates.value)),
    }


def _own_copies(contrasts: Contrasts, settings: Settings) -> Columns:
    """What each model's own interval needs. The difference's will not do: shared readers cancel in it."""
    if contrasts.evidence.copies is None:
        return {}
    columns: Columns = {}
    for side, cell in {"model": contrasts.second, "reference": contrasts.first}.items():
        own = contrasts.evidence.own(*cell)
        columns[f"df_{side}"] = own.wald_df if settings.interval in TEXTBOOK else own.df
        columns[f"variance_inflation_{side}"] = own.inflation
    return columns


def _compute_own_resolutions(contrasts: Contrasts, settings: Settings) -> Columns:
    """Under weights or clusters, each model's own step differs from the one behind `resolution`."""
    evidence = contrasts.evidence
    has_design = evidence.heavy_influence is not None or evidence.sizes.n_clusters is not None
    if not (has_design and settings.allows_unseen_rows(evidence.metric)):
        return {}
    return {
        f"resolution_{side}": UnseenRows.of(evidence.own(*cell), evidence.metric, difference=True).least_gap(
            settings.alpha / 2
        )
        for side, cell in {"model": contrasts.second, "reference": contrasts.first}.items()
    }


def _test_differences(
    contrasts: Contrasts, question: Question, settings: Settings
) -> tuple[Columns, list[notes.Note]]:
    alpha, sides, alternative = settings.alpha, settings.sides, settings.alternative
    metric, estimates = contrasts.evidence.metric, contrasts.estimates
    upwards = metric.gain > 0
    interval = (
        contrasts.distance_interval(settings)
        if metric.is_judged_by_distance
        else contrasts.interval(settings)
    )
    rows = contrasts.evidence.sizes.rows.sum(axis=1)[contrasts.second[0]]
    single, (interval, nominal, looks) = interval, at_this_look(interval, settings, rows, alpha / sides)
    test = interval.test(0.0)
    p = test.p_value(settings.alternative)
    adjusted: Adjuster = partial(adjust, method=question.p_adjust, alpha=alpha)
    level = alpha
    if question.p_adjust == "max-t":
        testable = estimates.variance > 0
        adjusted = MaxT(contrasts.correlated(testable), sides, int((~testable & (p < 1)).sum()))
        level = adjusted.level(alpha)
        nominal = level / sides
    p_adjusted = adjusted(p)
    higher = (
        test.p_greater < test.p_less if sides == 2 else np.full(len(p), settings.alternative == "greater")
    )
    differs = p_adjusted < alpha
    supported = np.zeros((len(_VERDICTS), len(p)), np.bool_)
    supported[0], supported[3], supported[4] = (
        differs & (higher == upwards),
        differs & (higher != upwards),
        True,
    )
    limits = interval.limits(level / sides)
    columns: Columns = {"p_value": p, "p_adjusted": p_adjusted, **looks}
    if isinstance(single, DistanceInterval):
        columns |= _distance_columns(contrasts, limits, settings)
        settings = replace(settings, alternative="two-sided")  # `alternative` is about the distance
        difference, nominal, _ = at_this_look(single.difference, settings, rows, level / 2)
        limits = difference.limits(level / 2)
    columns |= describe_differences(estimates, metric, settings, limits, nominal)
    columns |= interval_columns(contrasts.evidence, settings, limits, (-metric.span, metric.span))
    columns["alternative"] = alternative
    if (margin := question.margins.for_metric(metric)) is not None:
        columns |= margin.columns(contrasts.evidence.estimate[contrasts.first])
        above, below = interval.test(-columns["margin"]).p_greater, interval.test(columns["margin"]).p_less
        columns["p_noninferior"] = above if upwards else below
        supported[2] = adjusted(np.minimum(sides * columns["p_noninferior"], 1)) < alpha
        if sides == 2:  # a one-sided interval can never lie within both margins
            columns["p_equivalent"] = np.maximum(above, below)
            supported[1] = adjusted(np.minimum(2 * columns["p_equivalent"], 1)) < alpha
            columns["within_margin"] = supported[1]
    columns["verdict"] = _VERDICTS[supported.argmax(axis=0)]
    if contrasts.replicates is not None:
        check_resample_count(p, differs, sides, settings)
        if margin is not None:
            check_resample_count(sides * columns["p_noninferior"], supported[2], sides, settings)
    return columns, explain_width(estimates, metric, settings, limits, nominal, difference=True)


def _distance_columns(contrasts: Contrasts, limits: Array, settings: Settings) -> Columns:
    distances = np.abs(contrasts.evidence.estimate - contrasts.evidence.metric.ideal)
    low, high = open_ended(limits, settings.alternative, (-np.inf, np.inf))
    return {
        "distance_difference": distances[contrasts.second] - distances[contrasts.first],
        "distance_low": low,
        "distance_high": high,
    }


def _test_curves(
    contrasts: Contrasts, question: Question, settings: Settings
) -> tuple[Columns, list[notes.Note]]:
    """Test whether two ROC curves differ. They may cross, so the test never says which is better."""
    distances = np.asarray(contrasts.curve_distances)
    observed, nothing = distances[:, 0], np.full(len(distances), np.nan)
    p = (distances >= observed[:, None] - 1e-9).mean(axis=1) + 0 * observed
    p_adjusted = adjust(p, question.p_adjust, settings.alpha)
    columns = {"std_error": nothing, "statistic": observed, "p_value": p, "p_adjusted": p_adjusted}
    check_resample_count(p, p_adjusted < settings.alpha, 1, settings)
    differ = p_adjusted < settings.alpha, "The ROC curves differ; this test does not say which is better."
    no_interval = interval_columns(contrasts.evidence, settings, np.array([nothing, nothing]), (-1, 1))
    return columns | no_interval | {"verdict": "inconclusive"}, [differ]
