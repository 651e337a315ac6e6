"""Which estimates are subtracted from which, and the uncertainty of each difference."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, cast

import numpy as np

from compare_auc.arrays import Array
from compare_auc.errors import InputError, option
from compare_auc.inference.choice import interval_of_differences
from compare_auc.inference.distance import DistanceInterval
from compare_auc.inference.evidence import Estimates, Evidence, Study
from compare_auc.inference.heterogeneity import between_segments
from compare_auc.inference.intervals import Interval
from compare_auc.inference.mcnemar import mcnemar_interval
from compare_auc.inference.multiplicity import CorrelatedTests
from compare_auc.inputs.scores import find_model
from compare_auc.limits import MAX_COMPARISONS
from compare_auc.settings import PERMUTED, Settings
from compare_auc.variance.bootstrap import check_size, finite_variance
from compare_auc.variance.moments import contrast_covariance
from compare_auc.variance.permutation import permute


def choose_pairs(count: int, reference: int | None) -> tuple[Array, Array]:
    """Choose the pairs to compare, and return their references and their models.

    Every model is compared with the reference. Without one, every model is compared with each earlier one.
    """
    if reference is not None:
        return np.full(count - 1, reference), np.delete(np.arange(count), reference)
    return (np.less.outer(np.arange(count), np.arange(count))).nonzero()  # type: ignore[return-value]


def model_pairs(models: list[str], reference: Any) -> tuple[Array, Array]:
    if len(models) < 2:
        raise InputError(
            f"A comparison needs two or more models, and there is only {models[0]!r}. Pass a mapping such as"
            " {'prod': a, 'cand': b}; for one model, use estimate."
        )
    return choose_pairs(
        len(models), None if reference is None else find_model("reference", reference, models)
    )


class Family(NamedTuple):
    """Contrasts that are independent of all the others."""

    rows: Array  # their places among the result rows
    variance: Array  # of the difference between each two of the estimates that they are made from
    first: Array  # the estimate that each subtracts
    second: Array


@dataclass(frozen=True)
class Contrasts:
    """Differences `second - first` between cells of the evidence, each cell a (segment, model)."""

    evidence: Evidence
    first: tuple[Array, Array]
    second: tuple[Array, Array]
    estimates: Estimates
    families: Iterator[Family]
    replicates: Array | None = None
    curve_distances: Array | None = None  # Venkatraman's statistic: observed, and then in each permutation
    sums: Estimates | None = None  # `second + first`, for a metric that is judged by distance
    exact: Interval | None = None  # McNemar's, which is made from the rows

    def correlated(self, testable: Array) -> Iterator[CorrelatedTests]:
        for rows, variance, first, second in self.families:
            if (kept := testable[rows]).any():
                used, places = np.unique([first[kept], second[kept]], return_inverse=True)
                # Differences are the same if every estimate is measured from the first.
                yield CorrelatedTests(
                    contrast_covariance(variance, 0 * used + used[0], used), *places.reshape(2, -1)
                )

    def interval(self, settings: Settings) -> Interval:
        return self.exact or interval_of_differences(
            self.estimates, self.evidence.metric, self.replicates, settings
        )

    def distance_interval(self, settings: Settings) -> DistanceInterval:
        """The interval for how much farther `second` is from the metric's ideal than `first` is."""
        evidence, sums, twice = (
            self.evidence,
            cast(Estimates, self.sums),
            2 * cast(float, self.evidence.metric.ideal),
        )
        own = evidence.replicates
        replicates = None if own is None else own[self.second] + own[self.first] - twice
        total = interval_of_differences(
            replace(sums, value=sums.value - twice), evidence.metric, replicates, settings
        )
        return DistanceInterval(self.interval(settings), total)


def _check_size(comparisons: int, evidence: Evidence) -> None:
    if comparisons > MAX_COMPARISONS:
        raise InputError(
            t"There are {comparisons:,} comparisons, and the limit is {MAX_COMPARISONS:,}. Pass a"
            t" {option('reference')}, or analyse fewer segments or models at a time."
        )
    if evidence.replicates is not None:
        check_size(comparisons, evidence.replicates.shape[-1])


def paired(study: Study, evidence: Evidence, first: Array, second: Array, settings: Settings) -> Contrasts:
    """Build the contrasts between pairs of models on the same rows, within each segment."""
    _check_size(len(study.segments) * len(first), evidence)
    segment, pair = np.divmod(np.arange(len(study.segments) * len(first)), len(first))
    reference, model = (segment, first[pair]), (segment, second[pair])
    estimates = evidence.difference(segment, model[1], reference[1])
    blocks = zip(
        np.arange(len(segment)).reshape(-1, len(first)), evidence.covariance.pairs.variance, strict=True
    )
    families = (Family(rows, variance, first, second) for rows, variance in blocks)
    resampled = (
        None if evidence.replicates is None else evidence.replicates[model] - evidence.replicates[reference]
    )
    contrasts = Contrasts(evidence, reference, model, estimates, families, resampled)
    if evidence.metric.is_judged_by_distance:
        return replace(contrasts, sums=evidence.contrast(segment, [model[1], reference[1]], [1.0, 1.0]))
    if evidence.method == "mcnemar" and study.sample is not None:
        return replace(contrasts, exact=mcnemar_interval(study.sample, evidence.metric, first, second))
    if evidence.method not in PERMUTED or study.sample is None:
        return contrasts
    permuted = permute(study.sample, evidence.metric, first, second, ~np.isnan(estimates.variance), settings)
    if evidence.method == "venkatraman":
        return replace(contrasts, curve_distances=permuted)
    # Shifted to the observed difference, the permutations' quantiles are limits that agree with the p-value.
    shifted, variance = np.round(estimates.value[:, None] - permuted, 14), finite_variance(permuted)
    estimates = replace(estimates, variance=np.where(variance < 1e-30, 0, variance))
    return replace(contrasts, estimates=estimates, replicates=shifted)


@np.errstate(divide="ignore", invalid="ignore")
def welch_difference(
    first: Estimates, second: Estimates, rows: Array, variance: Array, dependent: bool
) -> Estimates:
    """The difference `second - first` between independent groups, whose sizes are `rows`.

    The textbook test gets Welch's degrees of freedom, as in pROC.
    """
    both = Estimates.stacked([first, second])
    difference = Estimates.combined(both, np.array([[-1.0], [1.0]]), variance, dependent)
    df = both.variance.sum(axis=0) ** 2 / (both.variance**2 / (rows - 1)).sum(axis=0)
    return replace(difference, wald_df=np.where(df > 0, df, np.inf))


def unpaired(evidence: Evidence, groups: list[tuple[Array, int, Array, Array]]) -> Contrasts:
    """Build the contrasts between pairs of segments.

    Each item holds some segments, a model, and the positions of the pairs among those segments.
    """
    _check_size(sum(len(first) for _, _, first, _ in groups), evidence)
    families, start = [], 0
    for segments, own, first, second in groups:
        rows, start = np.arange(start, start + len(first)), start + len(first)
        families.append(Family(rows, between_segments(evidence, segments, own), first, second))
    model = np.concatenate([np.full(len(first), own) for _, own, first, _ in groups])
    reference, group = ((np.concatenate([one[0][one[side]] for one in groups]), model) for side in (2, 3))
    variance = np.concatenate([family.variance[family.second, family.first] for family in families])
    variance[reference[0] == group[0]] = np.nan  # a group with no other to be compared with
    sizes = evidence.sizes.rows.sum(axis=1)[np.array([reference[0], group[0]])]
    if evidence.method in ("bootstrap", "hanley-mcneil"):  # whose published tests are z tests
        sizes = np.full(sizes.shape, np.inf)
    sides = evidence.own(*reference), evidence.own(*group)
    estimates = welch_difference(*sides, sizes, variance, evidence.dependent)
    resampled = (
        None if evidence.replicates is None else evidence.replicates[group] - evidence.replicates[reference]
    )
    contrasts = Contrasts(evidence, reference, group, estimates, iter(families), resampled)
    if not evidence.metric.is_judged_by_distance:
        return contrasts
    both = Estimates.stacked(list(sides))
    of_sums = np.maximum(2 * both.variance.sum(axis=0) - variance, 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        return replace(contrasts, sums=Estimates.combined(both, np.ones((2, 1)), of_sums, evidence.dependent))
