"""The bootstrap: rank once, then scan a table of counts for each block of resamples."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from compare_auc.arrays import Array
from compare_auc.errors import OptionError, option
from compare_auc.inputs.keys import bounds_of, dense, stable_order
from compare_auc.inputs.sample import Sample
from compare_auc.kernels.power_sums import power_sums
from compare_auc.kernels.resample_counts import RESAMPLES_PER_BLOCK, draw_counts
from compare_auc.kernels.threads import count_workers, each
from compare_auc.limits import MAX_RESAMPLED_VALUES
from compare_auc.metrics.base import Resampler
from compare_auc.progress import progress_bar
from compare_auc.settings import Settings
from compare_auc.variance.moments import Covariance, Moments

type Draw = Callable[[np.random.Generator], Array]  # returns a units x resamples table of counts
type Tick = Callable[[], object]


@dataclass(frozen=True)
class Scheme:
    """How one segment is resampled. Units are numbered in order of stratum."""

    sample: Sample  # with each row's `unit`
    strata: list[int]
    frequencies: Array | None = None  # with `counts`, the rows that each unit stands for

    def draw(self, rng: np.random.Generator) -> Array:
        if self.frequencies is None:
            return draw_counts(self.strata, rng)
        parts = np.split(self.frequencies, self.strata[1:-1])
        return np.concatenate(
            [rng.multinomial(int(f.sum()), f / f.sum(), RESAMPLES_PER_BLOCK).T / f[:, None] for f in parts]
        )

    def jackknife(self, rng: np.random.Generator) -> Array:
        """Return a table of counts in which each column leaves out one random group of units."""
        if self.frequencies is not None:
            left_out = rng.multinomial(
                self.frequencies.astype(np.int64), np.full(RESAMPLES_PER_BLOCK, 1 / RESAMPLES_PER_BLOCK)
            )
            return 1 - left_out / self.frequencies[:, None]
        group = (rng.permutation(self.strata[-1]) % RESAMPLES_PER_BLOCK).astype(np.uint8)
        return (group[:, None] != np.arange(RESAMPLES_PER_BLOCK, dtype=np.uint8)).view(np.uint8)


def make_scheme(sample: Sample, *, stratified: bool, clusters: int | None = None) -> Scheme:
    """Resample whole clusters; or else rows, within folds and, if `stratified`, within classes.

    Given the number of `clusters` in all segments, draw from all of them, so that segments can share draws.
    """
    if sample.cluster is not None:
        unit = sample.cluster if clusters else dense(sample.cluster)
        return Scheme(replace(sample, unit=unit), [0, clusters or int(unit.max()) + 1])
    stratum, count = (stratified and sample.outcome.strata) or (np.zeros(len(sample), np.int64), 1)
    if sample.fold is not None:
        stratum, count = sample.fold * count + stratum, (int(sample.fold.max()) + 1) * count
    order = stable_order(stratum, count)
    unit = np.empty(len(sample), np.int64)
    unit[order] = np.arange(len(sample))
    frequencies = None if sample.counts is None else sample.counts[order]
    return Scheme(replace(sample, unit=unit), np.unique(bounds_of(stratum, count)).tolist(), frequencies)


def check_size(results: int, n_resamples: int) -> None:
    if results * n_resamples > MAX_RESAMPLED_VALUES:
        raise OptionError(
            t"{results:,} results with {n_resamples:,} resamples each are over the limit of"
            t" {MAX_RESAMPLED_VALUES:,} values. Lower {option('n_resamples')}, or analyse fewer segments"
            t" or models."
        )


def block_seeds(settings: Settings, segments: int, *, independent: bool = False) -> Array:
    """A seed for each fixed block of each segment's resamples, so that `workers` never changes a result.

    The segments all get the same seeds, so that each gives what its rows give alone. Segments that are to
    be compared with one another need `independent` ones.
    """
    blocks = -(-settings.resample_count // RESAMPLES_PER_BLOCK)
    seeds = settings.generator.integers(2**63, size=(segments if independent else 1, blocks))
    return np.broadcast_to(seeds, (segments, blocks))


@contextlib.contextmanager
def progress(blocks: int) -> Iterator[Tick]:
    """Show a progress bar on a terminal, once the resampling has taken more than a second."""
    with progress_bar(total=blocks * RESAMPLES_PER_BLOCK, desc="Resampling", unit="", delay=1) as bar:
        yield lambda: bar is None or bar.update(RESAMPLES_PER_BLOCK)


def run_blocks(
    draw: Draw, statistic: Resampler, seeds: Array, settings: Settings, rows: int, tick: Tick
) -> Array:
    """The statistic of every resample, along the last axis."""

    def block(seed: int) -> Array:
        with np.errstate(divide="ignore", invalid="ignore"):
            values = statistic(draw(np.random.default_rng(seed)))
        tick()
        return values

    blocks = each(block, seeds.tolist(), count_workers(settings.workers, 8 * rows))
    return np.concatenate(blocks, axis=-1)[..., : settings.resample_count]


def jackknife_covariance(left_out: Array, units: int) -> Covariance:
    """Estimate the moments of a metric that has no influence values, by the grouped jackknife.

    `left_out` holds its models x resamples values on the table from `Scheme.jackknife`. Only the skewness
    is used: a sixth of it is the acceleration of the BCa interval (Efron 1987).
    """
    left_out = left_out[:, :units]
    left_out = left_out[:, np.isfinite(left_out).all(axis=0)]
    count = left_out.shape[1]
    influence = np.ascontiguousarray(left_out.sum(axis=1, keepdims=True) / max(count, 1) - left_out)
    sums = power_sums(influence, np.zeros(count, np.bool_), np.array([0, count]))
    return Covariance(*(Moments(x.negatives, *x) for x in sums))


def bootstrap_covariance(replicates: Array, fewer_positives: Array, like: Covariance) -> Covariance:
    """The covariance of [segment, model, resample] values, with the skewness of `like`.

    Resamples do not show which class the variance is due to, so it is all put down to the smaller one.
    """

    def moments(variance: Array, skewness: Array) -> Moments:
        positives = variance * fewer_positives.reshape(-1, *[1] * (variance.ndim - 1))
        return Moments(
            variance, variance - positives, positives, skewness * variance**1.5, np.zeros(variance.shape)
        )

    pairs = np.stack(
        [finite_variance(replicates[:, [r]] - replicates) for r in range(replicates.shape[1])], axis=1
    )
    return Covariance(
        moments(finite_variance(replicates), like.own.skewness), moments(pairs, like.pairs.skewness)
    )


def bias_of_maximum(replicates: Array, estimate: Array) -> Array:
    """Estimate an upper bound on the bias of a metric that is a maximum over many cut-offs.

    With noise of scale s, the bias b(s) of a maximum is convex in s, and b(0) = 0. A resample has twice the
    sample's noise variance, and b(sqrt(2) s) >= sqrt(2) b(s), so the mean of `replicates` is expected to lie
    at least sqrt(2) - 1 biases above `estimate`. Equality holds where the population's curve is flat.
    """
    return np.fmax(finite_mean(replicates) - estimate, 0) / (np.sqrt(2) - 1)


def finite_mean(values: Array) -> Array:
    """The mean along the last axis, of the values that are defined."""
    defined = np.isfinite(values)
    return np.where(defined, values, 0).sum(axis=-1) / np.maximum(defined.sum(axis=-1), 1)


def finite_variance(values: Array) -> Array:
    """The variance along the last axis, of the values that are defined."""
    defined = np.isfinite(values)
    count, gaps = defined.sum(axis=-1), np.where(defined, values - finite_mean(values)[..., None], 0)
    return (gaps * gaps).sum(axis=-1) / np.where(count > 1, count - 1, np.nan)
