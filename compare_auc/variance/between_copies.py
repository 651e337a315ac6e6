"""The variance of a mean over runs, readers or imputations, on rows that all the copies share.

For J copies whose estimates, or paired differences, have the sample variance s^2, the variance is

    s^2 / J + max(c, 0)     for readers (Obuchowski and Rockette 1995; Hillis 2007),
    s_A^2 / J_A + s_B^2 / J_B + max(c, 0)     for independent runs of two recipes (Hillis 2014),
    (1 + 1 / J) s^2 + W     for imputations (Rubin 1987).

Here c is the covariance of two different copies, which is what the rows add that no number of copies averages
out, and W is the mean of the copies' own variances.
"""

from dataclasses import dataclass, replace

import numpy as np

from compare_auc.arrays import Array, Parallel
from compare_auc.inputs.copies import CopyGroup
from compare_auc.variance.moments import Covariance, Moments


@dataclass(frozen=True)
class CopiesVariance(Parallel):
    """The parts of some means' variances. The first three have a last axis for two independent sets."""

    spread: Array  # s^2
    noise: Array  # the part of s^2 that is due to these rows, and would shrink with more
    count: Array  # J
    is_imputed: Array
    shared: Array  # max(c, 0), or W
    fixed: Array  # the variance if these very copies were kept, and only the rows were drawn again

    @property
    def between(self) -> Array:
        return self.spread * (1 / self.count + self.is_imputed[..., None])

    @property
    def variance(self) -> Array:
        """The published estimator, or where that is 0, the variance for fixed copies."""
        total = self.between.sum(axis=-1) + self.shared
        return np.where(total == 0, self.fixed, total)

    @property
    def safe_variance(self) -> Array:
        """With few copies the estimator can fall below the variance for fixed ones, which cannot be so."""
        return np.maximum(self.variance, self.fixed)

    def _over_noise(self, product: Array) -> Array:
        noise = (self.between**2 / (self.count - 1)).sum(axis=-1)
        return np.divide(product, noise, out=np.full(noise.shape, np.inf), where=noise > 0)

    @property
    def df(self) -> Array:
        """Satterthwaite's degrees of freedom, which are Hillis's for readers and Rubin's for imputations."""
        return self._over_noise(self.variance**2)

    @property
    def safe_df(self) -> Array:
        """Those of Cochran and Cox's (1950) weighted mean of the copies' t and the rows' z, to first order.

        Satterthwaite's are too many when a few copies agree by chance, so that three err over 7% of the time.
        """
        return self._over_noise(self.between.sum(axis=-1) * self.safe_variance)

    def planned(self, shrink: Array, count: Array) -> CopiesVariance:
        """For rows with `shrink` times this variance, and `count` copies, or as many as now if it is NaN.

        This is the method of Hillis, Obuchowski and Berbaum (2011).
        """
        noise, lasting = self.noise * shrink[:, None], np.maximum(self.spread - self.noise, 0)
        counts = np.where(np.isnan(count)[:, None], self.count, count[:, None])
        shared = self.shared * shrink
        fixed = np.where(self.is_imputed, 0, shared + (noise / counts).sum(axis=-1))
        return replace(self, spread=lasting + noise, noise=noise, count=counts, shared=shared, fixed=fixed)


def _of_sums(weights: Array, own: Array, pairs: Array) -> Array:
    """The variance of each row of `weights` times the estimates, as segments x rows."""
    used = np.flatnonzero(weights.any(axis=0))
    weights, own, pairs = weights[:, used], own[:, used], pairs[:, used][:, :, used]
    total = np.where(np.abs(weights.sum(axis=1)) < 1e-12, 0, weights.sum(axis=1))
    return np.maximum(total * (own @ weights.T) - ((weights @ pairs) * weights).sum(axis=2) / 2, 0)


def mean_over_copies(
    estimate: Array, covariance: Covariance, models: list[str], model: CopyGroup, reference: CopyGroup | None
) -> tuple[Moments, CopiesVariance]:
    """In each segment, the moments of a model's mean over its copies, less any reference's."""
    sides = [(model, 1.0)] if reference is None else [(model, 1.0), (reference, -1.0)]
    places = [[models.index(name) for name in group.members] for group, _ in sides]
    columns = [sign * np.eye(len(models))[own] for own, (_, sign) in zip(places, sides, strict=True)]
    mean = np.sum([own.mean(axis=0) for own in columns], axis=0)
    sets = [own for own, (group, _) in zip(columns, sides, strict=True) if group.kind and not group.fixed]
    if len(sets) == 2 and reference is not None and model.kind == reference.kind != "run":
        sets = [sets[0] + sets[1]]  # the same readers or imputations, so their differences are what varies

    def variances(weights: Array, part: str = "variance") -> Array:
        return _of_sums(weights, getattr(covariance.own, part), getattr(covariance.pairs, part))

    fixed, negatives, positives = (
        variances(mean[None], part)[:, 0] for part in ("variance", "negatives", "positives")
    )
    spread, noise, count = (
        np.zeros((len(estimate), 2)),
        np.zeros((len(estimate), 2)),
        np.full((len(estimate), 2), 2.0),
    )
    for place, own in enumerate(sets):
        used = own.any(axis=0)
        values = estimate[:, used] @ own[:, used].T
        spread[:, place], count[:, place] = (values - values[:, :1]).var(axis=1, ddof=1), len(own)
        noise[:, place] = variances(own - own.mean(axis=0)).sum(axis=1) / (len(own) - 1)
    shared = np.maximum(fixed - (noise / count).sum(axis=1), 0)
    if is_imputed := any(group.kind == "imputation" for group, _ in sides):
        shared, noise = shared + noise[:, 0], spread
    parts = CopiesVariance(spread, noise, count, np.full(len(fixed), is_imputed), shared, fixed)

    # The rows' part keeps the copies' mean skewness, and the variance is shared between the classes as that
    # part is.
    each = (
        covariance.own[:, places[0]] if reference is None else covariance.pairs[:, places[0]][:, :, places[1]]
    )
    third = each.skewness.reshape(len(fixed), -1).mean(axis=1) * fixed**1.5
    scale = parts.variance / np.where(fixed > 0, fixed, np.inf)
    return Moments(parts.variance, negatives * scale, positives * scale, third, 0 * third), parts
