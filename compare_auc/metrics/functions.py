"""Use any function of the labels and the scores as a metric."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any

import numpy as np

from compare_auc.arrays import Array
from compare_auc.errors import OptionError, check_choice, check_number, option
from compare_auc.inputs.outcomes.classes import Classes
from compare_auc.inputs.sample import Sample, kish_size
from compare_auc.metrics.base import Metric, Resampler
from compare_auc.metrics.made_up_scores import (
    best_and_others,
    best_and_worst,
    generate_stratum_masks,
    oriented,
)
from compare_auc.metrics.ranked import RESAMPLED
from compare_auc.metrics.scored import Scored
from compare_auc.thread_warnings import capture_warnings


def _name_of(function: Any) -> str:
    if isinstance(function, partial):
        arguments = ", ".join(f"{name}={value!r}" for name, value in function.keywords.items())
        return f"{_name_of(function.func)}({arguments})"
    return getattr(function, "__name__", type(function).__name__).strip("<>")


@dataclass(frozen=True)
class Custom(Metric):
    """A metric made from any function of the labels and the scores, which is called on each resample.

    Parameters
    ----------
    function : callable
        It takes the outcome and the scores, and returns one number. Two classes reach it as 0 and 1, and
        scores named in ``reverse`` reach it negated. If the call has ``sample_weight``, it must take an
        argument of that name.
    label : str, optional
        The metric's name in results. The default is the function's name.
    chance : float, optional
        The chance level, which fills the ``baseline`` column.
    higher_is_better : bool, optional
        By default, this is found by calling the function on perfect scores and on worse ones. If the perfect
        scores give neither the highest value nor the lowest, a comparison asks for this or for ``ideal``.
    ideal : float, optional
        The best value, for a metric that can miss it on either side, such as a calibration slope. The better
        model is then the one nearer to it.
    matrix : bool, default False
        With several classes, whether the function takes all of them at once. It then gets the rows x classes
        matrix of scores, and each row's class as the number of its column; or, with several labels a row, a
        matrix of 0 and 1. A resample may lack a class. By default, the function is averaged over two-class
        problems.

    Examples
    --------
    >>> import compare_auc as ca
    >>> y, score = [0, 0, 0, 1, 1, 1], [0.1, 0.3, 0.6, 0.4, 0.7, 0.9]
    >>> result = ca.estimate(y, score, metric=ca.metrics.custom(lambda y, s: s[y == 1].mean()))
    >>> round(float(result.loc[0, "estimate"]), 3)
    0.667
    >>> given = ca.metrics.custom(lambda y, p: p[range(len(y)), y].mean(), "given", matrix=True)
    >>> scores = [[0.8, 0.1, 0.1], [0.3, 0.5, 0.2], [0.2, 0.3, 0.5], [0.6, 0.2, 0.2]]
    >>> result = ca.estimate(list("abca"), scores, labels=list("abc"), metric=given)
    >>> round(float(result.loc[0, "estimate"]), 3)
    0.6
    """

    uses_prevalence = True
    rank_based = False
    outcomes = ("binary", "classes", "survival", "ordinal")
    function: Callable[..., float]
    label: str | None = None
    higher_is_better: bool | None = field(default=None, kw_only=True)  # type: ignore[misc,assignment]
    chance: float = np.nan
    ideal: float | None = field(default=None, kw_only=True)  # type: ignore[misc]
    matrix: bool = field(default=False, kw_only=True)

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise OptionError(
                f"custom needs a function of (y_true, y_score) that returns a number; got {self.function!r}."
            )
        check_choice("higher_is_better", self.higher_is_better, (True, False, None))
        check_choice("matrix", self.matrix, (True, False))
        if self.ideal is not None:
            check_number("custom's ideal", self.ideal, -np.inf, np.inf)
            if self.higher_is_better is not None:
                raise OptionError("custom takes higher_is_better or ideal, and not both.")

    def __str__(self) -> str:
        return self.label or _name_of(self.function)

    @property
    def bounds(self) -> tuple[float, float]:
        return -np.inf, np.inf

    @property
    def reads_whole_outcome(self) -> bool:  # type: ignore[override]
        return self.matrix

    def described(self, design: dict[str, Any]) -> dict[str, Any]:
        unused = {"censoring", "average"} if self.matrix else {"censoring"}
        return {name: value for name, value in design.items() if name not in unused}

    @property
    def methods(self) -> tuple[str, ...]:
        return RESAMPLED if self.ideal is None else ("bootstrap",)

    @property
    def bootstrap_interval(self) -> str:
        return "bca"

    def _check_weights(self, sample: Sample) -> None:
        if sample.weighted and "sample_weight" not in inspect.signature(self.function).parameters:
            raise OptionError(
                t"With {option('sample_weight')}, the function {self} must take a sample_weight argument."
            )

    def check(self, sample: Sample) -> Metric:
        self._check_weights(sample)
        outcome = sample.outcome
        if self.matrix and not (isinstance(outcome, Classes) and outcome.observed is None):
            raise OptionError(
                t"{self} takes a whole matrix, so it needs a score for each class in every row. Beside other"
                t" metrics, it needs {option('multi_class')} too."
            )
        arguments = {own.name: getattr(self, own.name) for own in fields(self)}
        if self.higher_is_better is None and self.ideal is None:
            arguments["higher_is_better"] = self._direction(sample)
        return (type(self) if self._needs_positives(sample) else _OnAnyRows)(**arguments)

    def _needs_positives(self, sample: Sample) -> bool:
        return sample.outcome.needs_positives and not self.matrix

    def _direction(self, sample: Sample) -> bool | None:
        """Whether higher is better, if perfect scores do at least as well as others and beat the worst.

        A measure of calibration fails this: drawing the scores together, for one, raises a slope.
        """
        truth, made_up = best_and_others(sample, self.matrix)
        best, *rest = (self._probe(truth, scores) for scores in made_up)
        gains = np.array([best - value for value in rest if not np.isnan(value)])
        signs = set(np.sign(gains[np.abs(gains) > 1e-9 * min(abs(best), 1e300)]))
        return bool(signs.pop() > 0) if len(signs) == 1 else None

    def _probe(self, truth: Any, scores: Array, weights: Array | None = None) -> float:
        """The value on made-up scores, or NaN if the function fails on them, as a regression may."""
        try:
            with capture_warnings():
                return self._call(truth, scores, weights)
        except OptionError:
            raise
        except Exception:  # any fault in the function itself shows again on the real scores
            return np.nan

    def _range(self, scored: Scored) -> Array:
        """The range is not known, so the values at the worst and the best order of the scores stand in.

        They say nothing about a metric with an ideal value, which may be infinite at both.
        """
        if self.ideal is not None:
            return np.full(2, np.nan)
        if self not in scored.memo:
            truth, ends = best_and_worst(scored.sample, [scored.model], self.matrix)
            scored.memo[self] = np.sort([self._probe(truth, scores) for scores in ends])
        return scored.memo[self]

    def unseen_step(self, scored: Scored, value: float) -> float:
        """Measure the step by probes. If they show nothing, assume a mean over the smaller class."""
        rounding = 1e-12 * np.nan_to_num(np.abs(scored.score.as_floats()).max(), posinf=0)
        width = float(np.ptp(self._range(scored)))
        if rounding < width < np.inf and (step := self._measure_step(scored, value, width)) > 0:
            return step
        rows = scored.sample.effective_rows
        return next((x for x in (width, abs(value)) if rounding < x < np.inf), 1) / rows[rows > 0].min()

    def _measure_step(self, scored: Scored, value: float, width: float) -> float:
        """Return the maximum, over the strata, of the range that a stratum controls divided by its size.

        A stratum's rows get each of the two extreme scores in turn, and the other rows keep theirs. For an
        AUC the result is 1 over the smaller class, and for a mean loss it is a row's range over all rows.
        A stratum controls at most `width`, the function's range, which also replaces an undefined probe.
        """
        sample = scored.sample
        rows = np.repeat(np.arange(len(sample)), np.rint(sample.copies).astype(np.int64))
        truth, scores = (values[rows] for values in self._get_arguments(scored))
        extremes = [values[rows] for values in self._get_extreme_scores(scored)]
        weights = sample.copy_weights[rows]
        step = 0.0
        for members in generate_stratum_masks(sample):
            selected = members[rows]
            values = [value]
            for extreme in extremes:
                probe_scores = scores.copy()
                probe_scores[selected] = extreme[selected]
                values.append(self._probe(truth, probe_scores, weights if sample.weighted else None))
            size = kish_size(weights[selected].sum(), np.square(weights[selected]).sum())
            step = max(step, float(np.fmin(np.ptp(values), width) / size))
        return step

    def _get_extreme_scores(self, scored: Scored) -> list[Array]:
        """Return two sets of scores, which give each row the two ends of the model's observed range."""
        if self.matrix:
            return best_and_worst(scored.sample, [scored.model], self.matrix)[1]
        scores = self._get_arguments(scored)[1]
        return [np.full_like(scores, extreme) for extreme in (scores.max(), scores.min())]

    def position(self, scored: Scored, value: float) -> float:
        low, high = self._range(scored)
        return (value - low) / (high - low) if low <= value <= high < np.inf and low < high else np.nan

    def _call(self, truth: Any, scores: Array, weights: Array | None) -> float:
        value = (
            self.function(truth, scores)
            if weights is None
            else self.function(truth, scores, sample_weight=weights)
        )
        if np.ndim(value) != 0 or np.asarray(value).dtype.kind not in "biuf":
            raise OptionError(
                f"The metric {self} must return one number; it returned {type(value).__name__}."
            )
        return float(value)

    def _get_arguments(self, scored: Scored) -> tuple[Any, Array]:
        """Return the outcome and the scores of every row, as `function` receives them."""
        sample = scored.sample
        return sample.outcome.truth(np.arange(len(sample))), oriented(sample, scored.model, self.matrix)

    def resampler(self, scored: Scored) -> Resampler:
        sample = scored.sample
        truth, scores = self._get_arguments(scored)
        copies, needs_positives = sample.copies, self._needs_positives(sample)
        weights = sample.weigh(1 / copies) if sample.weighted else None

        def one(counts: Array) -> float:
            rows = np.repeat(np.arange(len(sample)), np.rint(counts[scored.units] * copies).astype(np.int64))
            if not len(rows) or (needs_positives and not 0 < sample.positive[rows].sum() < len(rows)):
                return np.nan
            return self._call(truth[rows], scores[rows], None if weights is None else weights[rows])

        return lambda counts: np.array([one(column) for column in counts.T])

    def baseline(self, scored: Scored) -> float:
        return self.chance


@dataclass(frozen=True)
class _OnAnyRows(Custom):
    """A function for an outcome that has no positives and negatives to need."""

    needs_both_classes = False
