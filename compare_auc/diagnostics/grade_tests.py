"""Tests of the probabilities of default in each rating grade, and over all the grades."""

from dataclasses import replace

import numpy as np
from scipy import special

from compare_auc.arrays import Array
from compare_auc.inference import notes
from compare_auc.inference.estimate_columns import Columns
from compare_auc.inference.heterogeneity import check_groups
from compare_auc.inference.intervals import SMALLEST_P, upper_tail
from compare_auc.inference.proportions import effective_trials, wilson
from compare_auc.inputs.keys import Segments, segments_within
from compare_auc.inputs.sample import Sample
from compare_auc.settings import Settings
from compare_auc.variance.effective_size import EffectiveSizes, effective_sizes
from compare_auc.variance.obuchowski import influence_by_cluster

_FEWEST_EXPECTED = 5  # Cochran's rule for the chi-square approximation; only a note depends on it


def grade_rows(sample: Sample, settings: Settings) -> list[tuple[Array, Columns]]:
    """A block of rows for each segment and model. The sample's last segment key is the grade."""
    *outer, last = sample.segments.keys
    grades, blocks = np.asarray(sample.segments.keys[last], object), []
    for own in segments_within(sample.segments, outer):
        if len(used := own[np.diff(sample.bounds)[own] > 0]) == 0:
            continue
        check_groups(len(used))
        bounds = np.append(sample.bounds[used], sample.bounds[used[-1] + 1])
        graded = replace(
            sample.take(slice(bounds[0], bounds[-1]), bounds - bounds[0]), segments=Segments(0 * used)
        )
        shared = {
            "n_dropped": sample.segments.n_dropped[used],
            "confidence_level": float(settings.confidence_level),
        }
        for model, columns in zip(sample.models, _columns(graded, settings.alpha), strict=True):
            blocks.append(
                (np.full(len(used), used[0]), {"model": model, "grade": grades[used], **columns, **shared})
            )
    return blocks


@np.errstate(divide="ignore", invalid="ignore")
def _columns(graded: Sample, alpha: float) -> list[Columns]:
    """For each model, a row for each grade. The sample's segments are the grades, and none is empty.

    Under clusters or weights, a grade's counts are scaled to its effective number of rows, as Korn and
    Graubard (1998) do, and few clusters turn each normal deviate into Student's.
    """
    weights, rows = graded.class_weights.sum(axis=1), graded.class_rows.astype(np.int64)
    rate = graded.class_weights[:, 1] / weights
    trials, df = effective_trials(graded, rate)
    defaults, (low, high) = rate * trials, wilson(rate, trials, alpha, df)
    correlation, blocks = _correlation(graded, rate), []
    whole = effective_sizes(graded.pooled())
    for score in graded.scores.values():
        forecast = np.clip(graded.totals(score.as_floats()) / weights, 0, 1)
        binomial = np.where(defaults > 0, special.betainc(defaults, trials - defaults + 1, forecast), 1)
        jeffreys = special.betainc(defaults + 0.5, trials - defaults + 0.5, forecast)
        jeffreys[(forecast == 0) & (defaults == 0)] = (
            1  # the forecast came true; only the prior is against it
        )
        deviates = (rate - forecast) * np.sqrt(trials / (forecast * (1 - forecast)))
        expected = trials * np.minimum(forecast, 1 - forecast)
        remarks: list[notes.Note] = [
            (
                np.full(len(rate), ((expected > 0) & (expected < _FEWEST_EXPECTED)).any()),
                f"Some grades expect under {_FEWEST_EXPECTED} positives or negatives, so the Hosmer-Lemeshow"
                " p-value may be too small.",
            ),
            (np.isnan(df), "A grade with one cluster has no interval and no test."),
        ]
        blocks.append(
            {
                "n": rows.sum(axis=1),
                "n_pos": rows[:, 1],
                "mean_score": forecast,
                "positive_rate": rate,
                "conf_low": low,
                "conf_high": high,
                "p_binomial": _with_df(binomial, df),
                "p_jeffreys": _with_df(jeffreys, df),
                **_hosmer_lemeshow(deviates, df, correlation),
                **_spiegelhalter(graded, score.as_floats(), whole),
                "note": notes.join_notes(remarks, len(rate)),
            }
        )
    return blocks


def _with_df(p: Array, df: Array) -> Array:
    """One-sided p-values, once the noise in the design's own variance is allowed for."""
    return np.maximum(np.where(np.isinf(df), p, upper_tail(-special.ndtri(p), df)), SMALLEST_P)


def _correlation(graded: Sample, rate: Array) -> Array:
    """The correlations of the grades' rates, which move together if they share clusters."""
    if graded.cluster is None:
        return np.eye(len(rate))
    (by_cluster,) = influence_by_cluster(graded.weigh(graded.positive - rate[graded.segment])[None], graded)
    covariance = (by_cluster @ by_cluster.T).toarray()
    errors = np.sqrt(np.diag(covariance))
    return np.where(np.eye(len(rate)), 1, np.nan_to_num(covariance / np.outer(errors, errors)))


def _hosmer_lemeshow(deviates: Array, df: Array, correlation: Array) -> Columns:
    """The sum of the grades' squared deviates. No forecast was fitted here, so each grade is a df.

    Correlated grades have fewer, by the second-order correction of Rao and Scott (1981). A grade whose
    forecast of exactly 0 or 1 came true says nothing, and is left out.
    """
    used = ~np.isnan(deviates) & ~np.isnan(df)
    normal = np.where(np.isinf(df), deviates, special.ndtri(upper_tail(np.abs(deviates), df)))[used]
    spread = (correlation[np.ix_(used, used)] ** 2).sum() / np.float64(used.sum())
    statistic, count = (normal**2).sum() / spread, used.sum() / spread
    p = np.maximum(special.chdtrc(count, statistic), SMALLEST_P)
    return {"hosmer_lemeshow": statistic, "df": count, "p_hosmer_lemeshow": p}


def _spiegelhalter(sample: Sample, forecasts: Array, sizes: EffectiveSizes) -> Columns:
    """Spiegelhalter's (1986) z: the Brier score against what it would be if every forecast were right.

    Its variance under that hypothesis is multiplied by the design effects of the weights and the clusters.
    """
    contrast = 1 - 2 * forecasts
    excess = (sample.positive - forecasts) * contrast
    terms, df = sample.weigh(excess), np.array(np.inf)
    variance = sample.weigh(contrast**2 * forecasts * (1 - forecasts)).sum()
    if sample.weighted and terms.any():
        variance *= (terms**2 / sample.copies).sum() / (terms * excess).sum()
    if sample.cluster is not None and sizes.n_clusters is not None:
        centred = sample.weigh(excess - np.average(excess, weights=sample.weights))
        clustered = (
            (np.bincount(sample.cluster, centred) ** 2).sum()
            * sizes.n_clusters[0]
            / (sizes.n_clusters[0] - 1)
        )
        variance *= np.fmax(clustered / (centred**2 / sample.copies).sum(), 1)
        df = np.where(sizes.n_clusters[0] > 1, sizes.df[sizes.rows > 0].min(), np.nan)
    z = terms.sum() / np.sqrt(variance)
    return {
        "spiegelhalter": z,
        "p_spiegelhalter": float(np.maximum(2 * upper_tail(np.abs(z), df), SMALLEST_P)),
    }
