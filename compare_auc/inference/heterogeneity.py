"""Set segments beside one another: do their estimates, or their differences, vary?"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special
lazy from statsmodels.stats.meta_analysis import combine_effects

from compare_auc.arrays import Array
from compare_auc.errors import InputError, option
from compare_auc.inference.evidence import Estimates, Evidence
from compare_auc.inference.intervals import SMALLEST_P, ScoreInterval, UnseenRows, difference_interval
from compare_auc.limits import MAX_GROUPS
from compare_auc.variance.bootstrap import finite_variance


def check_groups(count: int) -> None:
    if count > MAX_GROUPS:
        raise InputError(f"Up to {MAX_GROUPS:,} groups can be set beside one another; there are {count:,}.")


def between_segments(evidence: Evidence, segments: Array, model: int, reference: int | None = None) -> Array:
    """The variance of the difference between each two segments' effects.

    An effect is one model's estimate, minus the reference's if there is a reference.
    """
    own, pairs = evidence.covariance
    error = np.sqrt(
        own.variance[segments, model] if reference is None else pairs.variance[segments, model, reference]
    )
    correlation = np.eye(len(error))
    if (values := _resampled(evidence, segments, model, reference)) is not None:
        gaps = np.array([finite_variance(values - row) for row in values])
        return np.where(np.isnan(np.add.outer(error, error)), np.nan, gaps)
    if (tables := evidence.by_cluster) is not None:
        sums = (tables[model] if reference is None else tables[model] - tables[reference])[segments]
        products = (sums @ sums.T).toarray()
        correlation = products / np.maximum(np.sqrt(np.outer(np.diag(products), np.diag(products))), 1e-300)
    complement = np.where(correlation > 1 - 1e-13, 0, 1 - correlation)
    return np.subtract.outer(error, error) ** 2 + 2 * np.outer(error, error) * complement


@dataclass(frozen=True)
class Effects:
    """One model's estimate, or its difference from another's, in each segment that has a variance.

    Segments are weighed by their size. Their estimated variances move with their estimates, so
    weighing by those would bias the result where there are many small segments.
    """

    segments: Array
    estimates: Estimates
    covariance: Array
    weights: Array
    dependent: bool
    interval: ScoreInterval  # each segment's own
    replicates: Array | None

    @np.errstate(divide="ignore", invalid="ignore")
    def all_equal(self) -> tuple[float, float, float]:
        """Test that all the effects are equal, and return the statistic, its df and its p-value.

        The statistic is the weighted scatter of the effects over its expected value. This is Brunner,
        Dette and Munk's (1997) F test, which allows for unequal variances. A small segment
        gets the variance that its own default test implies for its distance from the mean.
        """
        weights, values, inflation = self.weights, self.estimates.value, self.estimates.inflation
        if len(values) < 2:
            return np.nan, np.nan, np.nan
        covariance = self.covariance * np.sqrt(np.outer(inflation, inflation))
        gaps = values - weights @ values
        implied = np.nan_to_num((gaps / self.interval.statistic(weights @ values)) ** 2, posinf=0)
        np.fill_diagonal(covariance, np.maximum(np.diag(covariance), implied))
        scatter = weights @ gaps**2
        product = weights[:, None] * (covariance - weights @ covariance)
        expected = np.trace(product)
        if not expected > 0:
            return (0.0, 0.0, 1.0) if np.ptp(values) == 0 else (np.nan, np.nan, np.nan)
        df = expected**2 / (product * product.T).sum()
        parts = weights * (1 - weights) * np.diag(covariance)
        df_error = parts.sum() ** 2 / (parts**2 / self.estimates.df).sum()
        if self.dependent:
            df_error = min(df_error, df * self.estimates.df.min())
        return (
            scatter / expected,
            df,
            max(float(special.fdtrc(df, min(df_error, 1e12), scatter / expected)), SMALLEST_P),
        )

    @np.errstate(divide="ignore", invalid="ignore")
    def pooled(self, weighting: str) -> tuple[Estimates, Array | None]:
        """The mean effect, as one result row, and any resamples of it. There must be at least one segment."""
        weights, extra = self._weights(weighting)
        variance = np.array([weights @ self.covariance @ weights])
        pooled = Estimates.combined(self.estimates[:, None], weights[:, None], variance, self.dependent)
        if weighting != "random" or len(weights) < 2:
            return pooled, None if self.replicates is None else (weights @ self.replicates)[None]
        between = extra * weights @ weights  # the segments are the sample now, so they give the df
        total = variance + between
        pooled = replace(
            pooled,
            variance=total,
            inflation=np.where(total > 0, (variance * pooled.inflation + between) / total, 1),
            skewness=np.where(total > 0, pooled.skewness * (variance / total) ** 1.5, 0),
            df=np.array([len(weights) - 1.0]),
            df_rows=np.array([np.inf]),
        )
        return pooled, None

    def _weights(self, weighting: str) -> tuple[Array, float]:
        """The segments' weights, and any variance between segments (DerSimonian and Laird 1986)."""
        variance = np.diag(self.covariance)
        if weighting == "size" or len(variance) == 1 or not variance.any():
            return self.weights, 0
        if weighting == "inverse-variance":
            if not variance.all():
                raise InputError(
                    t"A segment has no variance to weigh it by. Use {option('weighting', 'size')}."
                )
            return 1 / variance / (1 / variance).sum(), 0
        by_size = (self.weights**2 @ variance) / self.weights
        combined = combine_effects(self.estimates.value, by_size, method_re="chi2")
        return (combined.weights_rel_re, combined.tau2) if combined.tau2 > 0 else (self.weights, 0)


def effects_of(evidence: Evidence, segments: Array, model: int, reference: int | None = None) -> Effects:
    models = np.full(len(segments), model)
    if reference is None:
        estimates = evidence.own(segments, models)
    else:
        estimates = evidence.difference(segments, models, np.full(len(segments), reference))
    segments, estimates = segments[estimates.variance >= 0], estimates[estimates.variance >= 0]
    own, covariance = estimates.variance, np.diag(estimates.variance)
    if evidence.dependent and len(own):
        covariance = (np.add.outer(own, own) - between_segments(evidence, segments, model, reference)) / 2
    rows = evidence.sizes.effective_rows[segments]
    sizes = rows.prod(axis=1) / rows.sum(axis=1) if evidence.metric.needs_both_classes else rows.sum(axis=1)
    interval = replace(
        difference_interval(estimates, evidence.metric),
        unseen=UnseenRows.of(estimates, evidence.metric, difference=reference is not None),
    )
    replicates = _resampled(evidence, segments, model, reference)
    return Effects(
        segments, estimates, covariance, sizes / (sizes.sum() or 1), evidence.dependent, interval, replicates
    )


def _resampled(evidence: Evidence, segments: Array, model: int, reference: int | None) -> Array | None:
    if evidence.replicates is None:
        return None
    values = evidence.replicates[segments, model]
    return values if reference is None else values - evidence.replicates[segments, reference]
