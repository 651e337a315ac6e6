"""The variance when clusters, and not rows, are independent (Obuchowski 1997).

The influence values are summed within each cluster before they are squared. The formula was published for
the AUC, and holds for any metric that has influence values.
"""

from typing import Any

import numpy as np
lazy from scipy import sparse

from compare_auc.arrays import Array
from compare_auc.inputs.sample import Sample
from compare_auc.kernels.power_sums import PowerSums, power_sums
from compare_auc.variance.delong import bessel, sums_by_code
from compare_auc.variance.effective_size import EffectiveSizes
from compare_auc.variance.moments import Covariance, Moments


def obuchowski_moments(
    by_class: PowerSums, whole: PowerSums, sizes: EffectiveSizes, stratified: bool = True
) -> Moments:
    """V = I1 / (I1 - 1) sum P^2 + I0 / (I0 - 1) sum Q^2 + I / (I - 1) sum 2 P Q, over the I clusters.

    P and Q are a cluster's sums of influence values over its positives and its negatives, and I1 and I0
    count the clusters that have any. An influence value of the AUC is a centred placement over the size of
    its class, so the divisors m^2, n^2 and m n of the published formula are already in P and Q.

    `by_class` holds the power sums of P and of Q, and `whole` those of P + Q. If the class sizes are
    not `stratified`, that is fixed, all three factors are I / (I - 1).
    """
    overall = bessel(np.asarray(sizes.n_clusters), whole.cubes)
    factors = [bessel(count, whole.cubes) for count in sizes.units.T] if stratified else [overall] * 2
    negatives, positives = by_class.negatives * factors[0], by_class.positives * factors[1]
    # sum 2 P Q = sum (P + Q)^2 - sum P^2 - sum Q^2. The first is the total of the two parts of `whole`.
    products = whole.negatives + whole.positives - by_class.negatives - by_class.positives
    return Moments(
        negatives + positives + products * overall, negatives, positives, whole.cubes, whole.fourths
    )


def cluster_power_sums(influence: Array, sample: Sample) -> tuple[tuple[PowerSums, PowerSums], ...]:
    """`by_class` and `whole` for the estimates, and then for their differences. Separate clusters' add up."""
    codes, edges = sample.clusters
    sums = sums_by_code(influence, 2 * codes + sample.positive, 2 * edges[-1])
    by_class = power_sums(sums, np.tile([False, True], edges[-1]), 2 * edges)
    whole = power_sums(sums[:, ::2] + sums[:, 1::2], np.zeros(edges[-1], np.bool_), edges)
    return tuple(zip(by_class, whole, strict=True))


def obuchowski_covariance(
    influence: Array, sample: Sample, sizes: EffectiveSizes, stratified: bool
) -> Covariance:
    """The covariance if the clusters are independent."""
    return Covariance(
        *(obuchowski_moments(*both, sizes, stratified) for both in cluster_power_sums(influence, sample))
    )


def design_effect(clustered: Array, independent: Array, step: Array, sizes: EffectiveSizes) -> Array:
    """Kish's design effect of the clusters on each estimate: how many rows count as one. It is at least 1.

    It is the clustered variance over the variance for independent rows. One unseen row of size `step` is
    added to both, as part of a cluster of like rows, so that the design effect of an estimate with no
    variance is the mean size of a cluster.
    """
    smaller = np.where(sizes.rows > 0, sizes.rows, np.inf).argmin(axis=1, keepdims=True)
    cluster_size = np.take_along_axis(sizes.rows / np.maximum(sizes.units, 1), smaller, axis=1)
    with np.errstate(invalid="ignore"):
        return np.fmax((clustered + cluster_size * step**2) / (independent + step**2), 1)


def influence_by_cluster(influence: Array, sample: Sample) -> list[Any]:
    """For each model, a sparse segments x clusters table of summed influence values."""
    shape = len(sample.segments), int(np.asarray(sample.cluster).max()) + 1
    return [sparse.csr_array((row, (sample.segment, sample.cluster)), shape) for row in influence]
