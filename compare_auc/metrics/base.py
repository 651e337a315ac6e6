"""What a metric declares. Everything else (designs, intervals, tables) reads it from here."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, NamedTuple

import numpy as np

from compare_auc.arrays import Array
from compare_auc.errors import OptionError, check_number
from compare_auc.inputs.sample import ClassSizes, Sample
from compare_auc.kernels.threads import each
from compare_auc.metrics.scored import Scored

# Takes a units x resamples table of counts, and returns the metric's value in each resample.
type Resampler = Callable[[Array], Array]

# Every metric class, by name. A user's class replaces an earlier one of the same name, except in BUILT_IN.
REGISTRY: dict[str, Callable[..., Metric]] = {}
BUILT_IN: dict[str, Callable[..., Metric]] = {}


class Measurement(NamedTuple):
    """A metric on a sample. To first order, an estimate's error is the sum of its rows' influence values."""

    estimate: Array  # segments x models, as are baseline, step, bias and position
    influence: Array | None  # models x rows
    baseline: Array
    step: Array  # see `Metric.unseen_step`
    bias: Array
    position: Array
    flipped: Array | None = None  # under sampling weights, the influence values under the other label


@dataclass(frozen=True)
class Metric:
    """The base class of all metrics. A subclass is a frozen dataclass whose fields are its arguments.

    A subclass sets ``name``, by which ``metric=`` then finds it, and defines ``resample``. It either
    defines ``influence`` too, or lists only ``"bootstrap"`` and ``"permutation"`` in ``methods``. For one
    sum over the rows divided by another, it is simpler to subclass ``Ratio``.


    Examples
    --------
    >>> import compare_auc as ca
    >>> metric = ca.metrics.gini()
    >>> isinstance(metric, ca.metrics.Metric), metric.bounds, metric.higher_is_better
    (True, (-1.0, 1.0), True)
    """

    name: ClassVar[str] = ""
    higher_is_better: ClassVar[bool] = True
    ideal: ClassVar[float | None] = (
        None  # the best value, if the metric is a measure of calibration or the like
    )
    uses_prevalence: ClassVar[bool] = False  # if so, resampling within classes would understate its variance
    rank_based: ClassVar[bool] = True  # unchanged by an increasing recoding of the scores
    counted: ClassVar[bool] = False  # a share of rows, which moves in steps of one row
    is_maximum: ClassVar[bool] = False  # the best over many cut-offs, and so biased upwards
    finds_own_bias: ClassVar[bool] = False  # if so, `bias` is kept when a maximum is bootstrapped
    bias_is_uncertain: ClassVar[bool] = False  # if so, two models' biases are not taken to cancel
    uses_observed_risk: ClassVar[bool] = False  # a ratio that is linear in the labels, such as O:E
    time: ClassVar[Any] = None  # the horizon, for a metric that takes one
    is_kolmogorov_distance: ClassVar[bool] = False  # if so, that distribution tests it against 0
    outcomes: ClassVar[tuple[str, ...]] = ("binary", "classes")  # the kinds of outcome that it applies to
    reads_whole_outcome: ClassVar[bool] = False  # if not, it is averaged over two-class problems
    is_concordance: ClassVar[bool] = False  # a share of rightly ranked pairs, on any scale
    drops_clusters: ClassVar[bool] = False  # whether `restrict` may leave some out
    averages_clusters: ClassVar[bool] = False  # if so, an unseen case is a whole cluster
    needs_both_classes: ClassVar[bool] = True
    pools_classes: ClassVar[bool] = False  # if so, a rare class does not limit its precision
    flips_labels: ClassVar[bool] = False  # whether it gives `Measurement.flipped`
    undefined: ClassVar[str] = "The metric is not defined on these rows."
    cluster_note: ClassVar[str] = ""  # for a metric that could be mistaken for one within each cluster

    def __init_subclass__(cls) -> None:
        if isinstance(cls.__dict__.get("name"), str):
            REGISTRY[cls.name] = cls
            BUILT_IN.setdefault(cls.name, cls)

    def __str__(self) -> str:
        own = sorted(fields(self), key=lambda one: one.name == "time")
        given = [(f.name, getattr(self, f.name)) for f in own if getattr(self, f.name) != f.default]
        arguments = ", ".join(f"{name}={_plain(value)!r}" for name, value in given)
        return f"{self.name}({arguments})" if arguments else self.name

    @property
    def bounds(self) -> tuple[float, float]:
        return 0.0, 1.0

    @property
    def span(self) -> float:
        low, high = self.bounds
        return high - low

    @property
    def is_judged_by_distance(self) -> bool:
        """Whether a value can miss the ideal on either side, so that the better model is the nearer one."""
        return self.ideal is not None and self.bounds[0] < self.ideal < self.bounds[1]

    @property
    def gain(self) -> int:
        """The sign of an improvement: in the value, or in its distance if the metric is judged by that."""
        if self.ideal is not None:
            return 1 if self.ideal == self.bounds[1] else -1
        if self.higher_is_better is None:
            raise OptionError(
                f"It cannot be told which values of {self} are better. Wrap the function in"
                " compare_auc.metrics.custom, with higher_is_better=True or False, or with its ideal value,"
                " such as ideal=1 for a calibration slope."
            )
        return 1 if self.higher_is_better else -1

    @property
    def natural_range(self) -> tuple[float, float]:
        """The range at whose ends the variance vanishes."""
        return self.bounds

    @property
    def methods(self) -> tuple[str, ...]:
        """The methods that apply, the default first."""
        return "influence", "bootstrap", "permutation"

    @property
    def bootstrap_interval(self) -> str:
        """The bootstrap's default interval. BCa covers too rarely for metrics without influence values."""
        return "bca" if "influence" in self.methods else "score"

    @property
    def further_intervals(self) -> tuple[str, ...]:
        """The intervals, beyond its methods' own, that have been published for this metric."""
        return ()

    def variance_shape(self, value: Array) -> Array:
        """How the variance changes with the true value, up to a factor. Plans use this.

        The default is the shape for a proportion, p (1 - p), stretched over the metric's range.
        """
        low, high = self.natural_range
        return np.where(np.isinf(low), 1, value - low) * np.where(np.isinf(high), 1, high - value)

    def rows_in_a_job(self, sample: Sample) -> float:
        """Estimate the work in one thread's job, which by default is four passes over a segment's rows."""
        return 4 * len(sample) / len(sample.segments)

    def check(self, sample: Sample) -> Metric:
        """Refuse a sample that the metric cannot be used on; return the metric to use."""
        return self

    def described(self, design: dict[str, Any]) -> dict[str, Any]:
        """The result columns that describe the outcome, as they apply to this metric."""
        return design

    def restrict(self, sample: Sample) -> Sample:
        """Return the sample without any rows that the metric leaves out."""
        return sample

    def informative_rows(self, sample: Sample) -> Sample | None:
        """The rows with the weights that they really carry, if the metric adds its own, as for censoring."""
        return None

    def resampler(self, scored: Scored) -> Resampler:
        """Prepare what all resamples share, and return a function that gives their values from counts."""
        return lambda counts: self.resample(scored, counts)

    def resample(self, scored: Scored, counts: Array) -> Array:
        """The value in each resample. A metric defines either this or `resampler`."""
        return self.resampler(scored)(counts)

    def deciding_ranks(self, scored: Scored) -> tuple[int, int] | None:
        """The stretch of `scored.rows` outside which the order of the rows is all but sure not to matter.

        A bootstrap draws the rows on either side of it as a few totals. None means that every row matters.
        """
        return None

    def value(self, scored: Scored) -> float:
        """The value on the sample as it is."""
        return self.resample(scored, scored.once)[0]

    def influence(self, scored: Scored, value: float) -> Array | None:
        """The derivative of the value with respect to each row's weight, or None if it is not stable."""
        return None

    def compute_flipped_influence(self, scored: Scored) -> Array | None:
        """Return `influence` as if each row had the other label, or None unless the metric `flips_labels`."""
        return None

    def allocate_flipped(self, sample: Sample) -> Array | None:
        """Return an array for `Measurement.flipped`, which only weighted differences use."""
        is_used = self.flips_labels and sample.weighted and len(sample.scores) > 1
        return np.zeros((len(sample.scores), len(sample))) if is_used else None

    def baseline(self, scored: Scored) -> float:
        """The chance level."""
        return np.nan

    def unseen_step(self, scored: Scored, value: float) -> float:
        """How far one more row, of a kind that the sample happens to lack, could move the value.

        The default interval always leaves room for a few such rows. A mean over the smaller class, such
        as the AUC, moves by at most its range over that class's size.
        """
        return float(self.span / scored.sample.effective_rows.min())

    def deciding_rows(self, class_rows: Array) -> Array:
        """For each segment, how many rows at one end of the ranking determine the metric's cut-off.

        `class_rows` holds the segments x 2 class sizes. The result is NaN for a metric with no such
        cut-off.
        """
        return np.full(len(class_rows), np.nan)

    def compute_trimming_noise(self, class_rows: Array) -> Array:
        """For each segment, what is added to 1 / df because only some rows contribute to the variance."""
        return np.zeros(len(class_rows))

    def position(self, scored: Scored, value: float) -> float:
        """If `bounds` are infinite: where the value lies, from 0 to 1, among those it could have had."""
        return np.nan

    def bias(self, scored: Scored) -> float:
        """How far the value is expected to lie above the population's. The interval allows for it."""
        return 0.0

    def measure(self, sample: Sample, workers: int) -> Measurement:
        """The metric for each segment and model of a binary sample; NaN where it is not defined."""
        influence: Any = np.zeros((len(sample.scores), len(sample))) if "influence" in self.methods else None
        flipped = self.allocate_flipped(sample)

        def view(segment: int, model: int) -> Scored:
            return Scored(sample.only(segment), sample.models[model])

        def keep(segment: int, model: int, scored: Scored, value: float) -> None:
            rows = slice(*sample.bounds[segment : segment + 2])
            influence[model, rows] = scored.sample.weigh(np.asarray(self.influence(scored, value)))
            if flipped is not None:
                flipped[model, rows] = scored.sample.weigh(np.asarray(self.compute_flipped_influence(scored)))

        measured = self.measure_each(
            sample.class_rows, len(sample.scores), view, None if influence is None else keep, workers
        )
        return measured._replace(influence=influence, flipped=flipped)

    def measure_each(
        self,
        class_rows: Array,
        models: int,
        view: Callable[[int, int], Scored],
        keep: Callable[[int, int, Scored, float], None] | None = None,
        workers: int = 1,
    ) -> Measurement:
        """The same without influence values, from a `view` of each segment and model."""
        estimate, baseline, step, bias, position = np.full((5, len(class_rows), models), np.nan)
        present = class_rows > 0

        @np.errstate(divide="ignore", invalid="ignore")
        def fill(job: tuple[int, int]) -> None:
            scored = view(*job)
            value = estimate[job] = self.value(scored)
            baseline[job], step[job] = self.baseline(scored), self.unseen_step(scored, value)
            bias[job], position[job] = self.bias(scored), self.position(scored, value)
            if keep is not None and np.isfinite(value):
                keep(*job, scored, value)

        defined = np.flatnonzero(present.all(axis=1) if self.needs_both_classes else present.any(axis=1))
        each(fill, list(itertools.product(defined.tolist(), range(models))), workers)
        baseline[~present.all(axis=1)] = np.nan  # with one class, there is nothing to tell apart by chance
        estimate[np.isinf(estimate)] = np.nan
        return Measurement(self._within_bounds(estimate), None, baseline, step, bias, position)

    def _within_bounds(self, estimate: Array) -> Array:
        """Remove any rounding error past the bounds. More than that means that the bounds are wrong."""
        clipped = np.clip(estimate, *self.bounds)
        if (beyond := np.abs(estimate - clipped) > 1e-9).any():
            raise OptionError(
                f"{self} is {estimate[beyond][0]:g}, which is outside its bounds, {self.bounds}. Set `bounds`"
                " in its class to the range of its values."
            )
        return clipped


@dataclass(frozen=True)
class HasHorizon(Metric):
    """A metric that takes `time`, with which it applies to a survival outcome. See `metrics.horizons`."""

    time: Any = field(default=None, kw_only=True)  # type: ignore[misc]

    def __post_init__(self) -> None:
        if self.time is not None:
            check_number(f"{self.name}'s time", self.time, 0, np.inf)


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def prevalence(sample: ClassSizes) -> float:
    negatives, positives = sample.class_weights.sum(axis=0)
    return float(positives / (negatives + positives))


def typical_weights(sample: ClassSizes, segment: Any = 0) -> Array:
    """For each class of a segment, the mean weight of a row, when rows are picked by their weight."""
    weights, rows = sample.class_weights[segment], sample.effective_rows[segment]
    overall = weights.sum(axis=-1, keepdims=True) / np.maximum(rows.sum(axis=-1, keepdims=True), 1)
    return np.where(rows > 0, weights / np.maximum(rows, 1), overall)


def overall_rows(sample: ClassSizes) -> float:
    """Kish's effective number of rows in one segment, of both classes together."""
    weights = sample.class_weights[0]
    return float(weights.sum() ** 2 / (weights @ typical_weights(sample)))
