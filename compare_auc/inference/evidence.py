"""The small summary that every test is computed from, whatever engine or method made it."""

from collections.abc import Sequence
from dataclasses import MISSING, dataclass, field, fields, replace
from functools import cached_property
from typing import Any, cast

import numpy as np

from compare_auc.arrays import Array, Parallel
from compare_auc.inputs.copies import CopyGroup
from compare_auc.inputs.keys import Segments
from compare_auc.inputs.outcomes.outcome import Outcome, Screening
from compare_auc.inputs.sample import Sample, smaller_class
from compare_auc.metrics.base import Measurement, Metric
from compare_auc.variance.between_copies import CopiesVariance
from compare_auc.variance.effective_size import EffectiveSizes
from compare_auc.variance.moments import Covariance, Moments, settle


@dataclass(frozen=True)
class Estimates(Parallel):
    """Estimates, or differences between them, with all that their intervals need. Each is a result row."""

    value: Array
    variance: Array  # the published estimator's
    skewness: Array
    inflation: Array  # the factor on the variance for unequal units and for folds
    df: Array  # Satterthwaite's degrees of freedom for the variance
    df_rows: Array  # what they would be if the rows were independent and equally weighted
    step: Array  # how far one unseen row could move the value
    bias: Array
    wald_df: Array | float = np.inf  # those of the textbook test, which is Welch's for separate groups
    position: Array | float = np.nan  # see `Metric.position`
    gross_bias: Array | float = (
        0.0  # of a contrast: the sum of its parts' biases, with none set against another
    )
    heavy_influence: Array | None = None  # rows x 2 sides; see `compute_heavy_influence`
    weight_factor: Array | float = 1.0  # the factor by which unequal weights multiply `step`

    @classmethod
    def of(
        cls,
        value: Array,
        moments: Moments,
        sizes: EffectiveSizes,
        step: Array,
        bias: Array,
        trimming_noise: Array | float = 0.0,
    ) -> Estimates:
        """Each argument has an entry for each result row."""
        parts = np.array([moments.negatives, moments.positives]).T
        total = parts.sum(axis=1, keepdims=True)
        shares = np.where((total > 0) & (moments.variance[:, None] > 0), parts / total, 0)
        noise = shares / np.sqrt(sizes.df)  # in clusters that hold both classes, the two err together
        df = 1 / ((noise**2).sum(axis=1) + 2 * sizes.shared_units * noise.prod(axis=1) + trimming_noise)
        df_rows = 1 / (shares**2 / np.maximum(sizes.rows - 1, 1)).sum(axis=1)
        df_rows = 1 / (1 / df_rows + trimming_noise)  # trimming is no part of the design
        inflation = (1 + (shares * (sizes.inflation - 1)).sum(axis=1)) * sizes.overlap
        return cls(value, moments.variance, moments.skewness, inflation, df, df_rows, step, bias)

    @classmethod
    def combined(cls, parts: Estimates, weights: Array, variance: Array, dependent: bool) -> Estimates:
        """Linear combinations of estimates from different rows, which lie along the first axis of `parts`.

        The `variance` of each combination is given, since `dependent` parts share clusters and so covary.
        """
        own = weights**2 * parts.variance
        total = own.sum(axis=0)
        shares = own / np.where(total > 0, total, np.inf)
        noise = shares / np.sqrt(parts.df)
        return cls(
            (weights * parts.value).sum(axis=0),
            variance,
            (np.sign(weights) * parts.skewness * shares**1.5).sum(axis=0),
            np.where(total > 0, (shares * parts.inflation).sum(axis=0), 1),
            1 / (noise.sum(axis=0) ** 2 if dependent else (noise**2).sum(axis=0)),
            1 / (shares**2 / parts.df_rows).sum(axis=0),
            (np.abs(weights) * parts.step).max(axis=0),
            (weights * parts.bias).sum(axis=0),
            gross_bias=np.abs(weights * parts.bias).sum(axis=0),
        )

    def over_copies(self, parts: CopiesVariance) -> Estimates:
        """The same estimates, with the degrees of freedom and the least variance that their copies allow.

        The textbook test has its own df for the copies, so only the further loss counts as the design's.
        """
        inflation = self.inflation * np.where(parts.variance > 0, parts.safe_variance / parts.variance, 1)
        df, df_rows = 1 / (1 / self.df + 1 / parts.safe_df), 1 / (1 / self.df_rows + 1 / parts.df)
        return replace(self, inflation=inflation, df=df, df_rows=df_rows, wald_df=parts.df)

    @classmethod
    def stacked(cls, parts: list[Estimates]) -> Estimates:
        """Several sets of estimates, along a new first axis."""
        names = [own.name for own in fields(cls) if own.default is MISSING]
        return cls(*(np.array([getattr(part, name) for part in parts]) for name in names))

    @property
    @np.errstate(divide="ignore", invalid="ignore")
    def design_df(self) -> Array:
        """The degrees of freedom for the noise that clusters, weights and folds add to the variance.

        The relative variance of a variance is 2 / df, and this is the part of it that equal, independent
        rows would not have. For such rows it is infinite, which leaves the normal distribution.
        """
        added = 1 / self.df - 1 / self.df_rows
        return 1 / np.where(added * self.df > 1e-12, added, 0)

    @cached_property
    @np.errstate(divide="ignore")
    def difference_df(self) -> Array:
        """The degrees of freedom of the default test of a difference.

        They combine those of the textbook test with those for the design, by adding the reciprocals.
        """
        return 1 / (1 / self.design_df + 1 / self.wald_df)


@dataclass(frozen=True)
class Evidence:
    """One metric, for every segment and model. The arrays are segments x models."""

    metric: Metric
    method: str
    sizes: EffectiveSizes
    estimate: Array
    baseline: Array
    step: Array
    bias: Array
    position: Array
    covariance: Covariance
    design_effect: Array  # of the clusters
    replicates: Array | None = None  # segments x models x resamples
    dependent: bool = False  # whether segments share clusters, and it was asked how they move together
    by_cluster: list[Any] | None = None  # in that case, `obuchowski.influence_by_cluster`
    n_clusters_dropped: Array | None = None
    copies: CopiesVariance | None = None  # segments x models x models, with each one's own on the diagonal
    reported_rows: Array | None = None  # see `Outcome.reported`
    heavy_influence: Array | None = None  # see `compute_heavy_influence`

    @property
    def class_rows(self) -> Array:
        """The negatives and positives as a result counts them, as segments x 2."""
        return self.sizes.rows if self.reported_rows is None else self.reported_rows

    @classmethod
    def of(
        cls,
        metric: Metric,
        method: str,
        sizes: EffectiveSizes,
        measured: Measurement,
        covariance: Covariance,
        design_effect: Array | None = None,
        needs_positives: bool = True,
    ) -> Evidence:
        if metric.needs_both_classes and needs_positives:
            measurable = sizes.has_variance.all(axis=1)
        else:
            measurable = (sizes.rows.sum(axis=1) if sizes.n_clusters is None else sizes.n_clusters) > 1
        estimate, _, baseline, step, bias, position, _ = measured
        effect = np.ones(estimate.shape) if design_effect is None else design_effect
        return cls(
            metric,
            method,
            sizes,
            estimate,
            baseline,
            step,
            bias,
            position,
            settle(covariance, estimate, sizes, measurable),
            effect,
        )

    def own(self, segment: Array, model: Array) -> Estimates:
        """Return one model's own estimate for each result row."""
        return replace(self.contrast(segment, [model], [1.0]), position=self.position[segment, model])

    def difference(self, segment: Array, model: Array, reference: Array) -> Estimates:
        """One model's estimate minus another's, on the same rows, in each result row."""
        return self.contrast(segment, [model, reference], [1.0, -1.0])

    def copies_of(self, segment: Array, models: Sequence[Array], weights: Sequence[float]) -> CopiesVariance:
        """The parts of the variance of one model's mean, of a difference, or of a sum of two."""
        copies = cast(CopiesVariance, self.copies)
        if len(models) == 1 or sum(weights) == 0:
            return copies[segment, models[0], models[-1]]
        own = [
            copies[segment, model, model] for model in models
        ]  # a sum is taken to be as noisy as its worse part
        return copies[(segment, *[np.where(own[0].safe_df < own[1].safe_df, *models)] * 2)]

    @np.errstate(divide="ignore", invalid="ignore")
    def contrast(self, segment: Array, models: Sequence[Array], weights: Sequence[float]) -> Estimates:
        """Any linear combination of models' estimates on the same rows: sum(weights[i] x models[i])."""
        cells, factors = (segment, np.array(models)), np.array(weights)[:, None]
        value, bias, steps = (factors * x[cells] for x in (self.estimate, self.bias, self.step))
        sizes = self.sizes if len(self.estimate) == 1 else self.sizes[segment]
        moments = self.covariance.of_contrast(segment, models, weights)
        if sizes.n_clusters is not None:
            cancels = sum(weights) == 0 and not self.metric.averages_clusters
            limit = sizes.limit_design_effect(moments.variance) if cancels else np.inf
            steps = steps * np.minimum(self.design_effect[cells], limit)
        step = np.maximum(np.maximum(steps, 0).sum(axis=0), np.maximum(-steps, 0).sum(axis=0))
        noise = self.metric.compute_trimming_noise(sizes.effective_rows)
        step = step * sizes.unseen_weight
        estimates = Estimates.of(value.sum(axis=0), moments, sizes, step, bias.sum(axis=0), noise)
        if sizes.label_model is not None:
            # With no variance, the sample does not show where the models differ, so the bound stays.
            factor = np.where(moments.variance > 0, sizes.weight_factor, 1)
            estimates = replace(estimates, weight_factor=factor)
        if self.heavy_influence is not None and list(weights) == [1, -1]:
            sides = [self.heavy_influence[segment, *pair] for pair in (models[::-1], models)]
            estimates = replace(estimates, heavy_influence=np.column_stack(sides))
        if self.copies is not None:
            estimates = estimates.over_copies(self.copies_of(segment, models, weights))
        if self.metric.bias_is_uncertain:
            estimates = replace(estimates, gross_bias=np.abs(bias).sum(axis=0))
        if self.replicates is not None:  # resampling lacks the factor n / (n - 1), which few clusters need
            units, rows = (np.maximum(smaller_class(count), 2) for count in (sizes.units, sizes.rows))
            estimates.inflation[:] *= (1 - 1 / rows) / (1 - 1 / units)
        return estimates


@dataclass(frozen=True)
class Study:
    """Everything that was learnt from the data."""

    models: list[str]
    segments: Segments
    evidence: list[Evidence]
    concordance: Evidence  # of `screening.metric` or its like, asked for or not
    design: dict[str, Any] = field(default_factory=dict)  # result columns: one value, or one for each segment
    sample: Sample | None = None  # None when the rows are not in memory
    copy_groups: list[CopyGroup] | None = None
    are_risks: bool = True  # false if some metric has a threshold, and some scores are not probabilities
    screening: Screening = Outcome.screening
    distinct_score_counts: dict[str, int] = field(default_factory=dict)  # by model; exact only below 3
    suspect_classes: list[Evidence] = field(default_factory=list)  # the AUCs of `list_suspect_classes`
