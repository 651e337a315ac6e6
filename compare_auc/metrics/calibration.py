"""Measures of calibration. Each has an ideal value, and the better of two models is the one nearer to it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy import special

from compare_auc.arrays import Array
from compare_auc.inputs.sample import Sample
from compare_auc.kernels.logistic import NO_FIT, LogisticFit, classes_overlap, fit_logistic
from compare_auc.metrics.base import HasHorizon, Metric, Resampler, typical_weights
from compare_auc.metrics.losses import check_probabilities
from compare_auc.metrics.ratio import Ratio
from compare_auc.metrics.scored import Scored
from compare_auc.metrics.smoothing import ScorePoints, SmoothCalibration


@dataclass(frozen=True)
class _Calibration(HasHorizon):
    """Swapping two models' scores tests that they are alike, and not that they are equally near the ideal."""

    higher_is_better = False
    uses_prevalence = True
    rank_based = False

    @property
    def methods(self) -> tuple[str, ...]:
        return "influence", "bootstrap"

    def check(self, sample: Sample) -> Metric:
        check_probabilities(sample, self.name)
        return self


@dataclass(frozen=True)
class OeRatio(_Calibration, Ratio):
    r"""The observed number of positives over the number that the probabilities expect. The ideal is 1.

    Parameters
    ----------
    time : float, optional
        For a survival outcome, the horizon: the positives are the rows with the event by this time.

    Notes
    -----
    It is :math:`\sum y_i / \sum p_i`. Above 1, the probabilities are too low on average. At a horizon, the
    observed share is the Kaplan-Meier risk.

    Examples
    --------
    >>> import compare_auc as ca
    >>> y, score = [0, 0, 0, 1, 1, 1], [0.1, 0.3, 0.6, 0.4, 0.7, 0.4]
    >>> result = ca.estimate(y, score, metric=ca.metrics.oe_ratio())
    >>> round(float(result.loc[0, "estimate"]), 3)
    1.2
    """

    name = "oe_ratio"
    ideal = 1.0
    uses_observed_risk = True
    undefined = "The O:E ratio is not defined, because every probability is 0."

    @property
    def bounds(self) -> tuple[float, float]:
        return 0.0, np.inf

    def parts(self, scored: Scored) -> tuple[Array, Array]:
        return scored.sample.positive, scored.score.as_floats()

    def unseen_step(self, scored: Scored, value: float) -> float:
        """An unseen row adds its probability to the expected number.

        Its label moves every model alike, and the interval's Poisson shape allows for that, unless no
        positive has been seen.
        """
        expected = self.sums(scored).totals[1, 0]
        return (value * scored.score_range[1] or 1) * typical_weights(scored.sample).max() / expected


@dataclass(frozen=True)
class _LogisticCalibration(_Calibration, ABC):
    """A coefficient of the logistic regression of the labels on the log odds of the probabilities."""

    @property
    def bounds(self) -> tuple[float, float]:
        return -np.inf, np.inf

    def log_odds(self, scored: Scored) -> Array:
        if "log odds" not in scored.memo:
            probabilities = scored.score.as_floats()
            scored.memo["log odds"] = np.log(probabilities / (1 - probabilities))
        return scored.memo["log odds"]

    @abstractmethod
    def fit(self, scored: Scored, weights: Array | None, start: tuple[float, float]) -> LogisticFit:
        """The regression under these weights, starting from the intercept and the slope in `start`."""

    @abstractmethod
    def coefficient(self, fit: LogisticFit) -> float:
        """The coefficient that is this metric's value."""

    def own_fit(self, scored: Scored) -> LogisticFit:
        if self not in scored.memo:
            scored.memo[self] = self.fit(scored, scored.sample.weights, (0, 1))
        return scored.memo[self]

    def value(self, scored: Scored) -> float:
        return self.coefficient(self.own_fit(scored))

    @np.errstate(divide="ignore", invalid="ignore")
    def resampler(self, scored: Scored) -> Resampler:
        start = self.own_fit(scored)[:2]

        def one(counts: Array) -> float:
            weights = scored.sample.weigh(counts[scored.units].astype(np.float64))
            return self.coefficient(self.fit(scored, weights, start))

        return lambda counts: np.array([one(column) for column in counts.T])


@dataclass(frozen=True)
class CalibrationSlope(_LogisticCalibration):
    r"""The slope of the logistic regression of the labels on the probabilities' log odds. The ideal is 1.

    Parameters
    ----------
    time : float, optional
        For a survival outcome, the horizon: the positives are the rows with the event by this time.

    Notes
    -----
    The model is :math:`\mathrm{logit} \, P(y = 1) = a + b \, \mathrm{logit} \, p`. A slope :math:`b` under 1
    means that the probabilities are too extreme. Its variance is the sandwich estimator's.

    A probability of exactly 0 or 1 that proves right adds nothing to the likelihood. One that proves wrong
    leaves the slope undefined, as do constant probabilities and classes that do not overlap.

    References
    ----------
    Cox (1958), Biometrika 45, 562-565.

    Examples
    --------
    >>> import compare_auc as ca
    >>> y, score = [0, 0, 0, 1, 1, 1], [0.1, 0.3, 0.6, 0.4, 0.7, 0.9]
    >>> result = ca.estimate(y, score, metric=ca.metrics.calibration_slope())
    >>> round(float(result.loc[0, "estimate"]), 2)
    1.5
    """

    name = "calibration_slope"
    ideal = 1.0
    undefined = (
        "The calibration slope has no finite value: the probabilities are all equal, or they separate the"
        " classes completely, or a positive has a probability of exactly 0 or a negative of exactly 1."
    )

    def fit(self, scored: Scored, weights: Array | None, start: tuple[float, float]) -> LogisticFit:
        x, positive = self.log_odds(scored), scored.sample.positive
        drawn = np.ones(len(x), np.bool_) if weights is None else weights > 0
        certain = np.isinf(x) & drawn
        if ((x[certain] > 0) != positive[certain]).any():
            return NO_FIT
        if not (used := drawn & ~certain).all():
            x, positive, weights = x[used], positive[used], None if weights is None else weights[used]
        if not classes_overlap(x, positive):
            return NO_FIT
        fit = fit_logistic(x, positive, weights, start)
        return NO_FIT if certain.any() and fit.slope <= 0 else fit

    def coefficient(self, fit: LogisticFit) -> float:
        return fit.slope

    def _leverage(self, scored: Scored) -> tuple[Array, Array]:
        """Each row's fitted probability, and how far the slope moves for each unit of its residual."""
        (intercept, slope, ((a, b), (_, c))), x = self.own_fit(scored), self.log_odds(scored)
        return special.expit(intercept + slope * x), np.where(np.isinf(x), 0, (a * x - b) / (a * c - b * b))

    def influence(self, scored: Scored, value: float) -> Array:
        fitted, leverage = self._leverage(scored)
        return leverage * (scored.sample.positive - fitted)

    def unseen_step(self, scored: Scored, value: float) -> float:
        """A positive could have the lowest log odds that the model gives, or a negative the highest."""
        (intercept, slope, ((a, b), (_, c))), x = self.own_fit(scored), self.log_odds(scored)
        finite = x[np.isfinite(x)]
        ends = np.array([finite.min(initial=np.inf), finite.max(initial=-np.inf)])
        residuals = np.array([[0], [1]]) - special.expit(intercept + slope * ends)
        moves = residuals * (a * ends - b) / (a * c - b * b) * typical_weights(scored.sample)[:, None]
        return float(np.abs(moves).max())


@dataclass(frozen=True)
class CalibrationIntercept(_LogisticCalibration):
    r"""Calibration in the large: the shift in log odds that makes the expected and observed totals agree.

    Parameters
    ----------
    time : float, optional
        For a survival outcome, the horizon: the positives are the rows with the event by this time.

    Notes
    -----
    It is :math:`a` in :math:`\mathrm{logit} \, P(y = 1) = a + \mathrm{logit} \, p`, with the slope fixed at
    1. The ideal is 0, and above 0 the probabilities are too low. The "Intercept" of R's ``rms::val.prob`` is
    another number, since it is fitted together with the slope.

    Examples
    --------
    >>> import compare_auc as ca
    >>> y, score = [0, 0, 0, 1, 1, 1], [0.1, 0.3, 0.6, 0.4, 0.7, 0.4]
    >>> result = ca.estimate(y, score, metric=ca.metrics.calibration_intercept())
    >>> round(float(result.loc[0, "estimate"]), 2)
    0.4
    """

    name = "calibration_intercept"
    ideal = 0.0
    undefined = (
        "The calibration intercept has no finite value: too many of the probabilities are exactly 0 or 1,"
        " and no shift in log odds moves those."
    )

    def fit(self, scored: Scored, weights: Array | None, start: tuple[float, float]) -> LogisticFit:
        x, positive = self.log_odds(scored), scored.sample.positive
        own = np.ones(len(x)) if weights is None else weights
        if not own[x == np.inf].sum() < own[positive].sum() < own[x > -np.inf].sum():
            return NO_FIT
        return fit_logistic(np.clip(x, -_CERTAIN, _CERTAIN), positive, weights, start, free_slope=False)

    def coefficient(self, fit: LogisticFit) -> float:
        return fit.intercept

    def influence(self, scored: Scored, value: float) -> Array:
        residuals = scored.sample.positive - special.expit(value + self.log_odds(scored))
        return residuals / self.own_fit(scored).information[0, 0]

    def unseen_step(self, scored: Scored, value: float) -> float:
        """An unseen row's label moves every model alike, so only its fitted probability counts."""
        fitted = special.expit(value + self.log_odds(scored).max())
        return fitted * typical_weights(scored.sample).max() / self.own_fit(scored).information[0, 0]


_CERTAIN = 1e4  # log odds that stand for infinity: the probability is exactly 0 or 1 after any shift


@dataclass(frozen=True)
class Ici(_Calibration):
    r"""The integrated calibration index: the mean gap between the probabilities and the calibration curve.

    Parameters
    ----------
    time : float, optional
        For a survival outcome, the horizon: the positives are the rows with the event by this time.

    Notes
    -----
    It is the mean of :math:`|\hat{c}(p_i) - p_i|`, where :math:`\hat{c}` is the loess curve of the labels on
    the probabilities, with R's defaults; `calibration_curve` draws a spline instead. The ideal is 0. Noise in
    the curve makes the estimate too large, most of all for a well calibrated model, so the default interval
    reaches lower by that bias.

    References
    ----------
    Austin and Steyerberg (2019), Statistics in Medicine 38, 4051-4065.

    Examples
    --------
    >>> import compare_auc as ca
    >>> result = ca.estimate("late", "boosted", data=ca.load_demo(), metric=ca.metrics.ici())
    >>> round(float(result.loc[0, "estimate"]), 3)
    0.025
    """

    name = "ici"
    ideal = 0.0
    is_maximum = True  # over the signs that could be given to the gaps
    bias_is_uncertain = True
    needs_both_classes = False

    @property
    def natural_range(self) -> tuple[float, float]:
        return -np.inf, np.inf

    @property
    def bootstrap_interval(self) -> str:
        return "score"

    def _curve(self, scored: Scored) -> SmoothCalibration:
        if self not in scored.memo:
            scored.memo[self] = SmoothCalibration.of(ScorePoints.of(scored))
        return scored.memo[self]

    def value(self, scored: Scored) -> float:
        return self._curve(scored).mean_gap

    def resampler(self, scored: Scored) -> Resampler:
        points = self._curve(scored).points
        return lambda counts: np.array(
            [SmoothCalibration.of(points.resampled(column[scored.units])).mean_gap for column in counts.T]
        )

    def influence(self, scored: Scored, value: float) -> Array:
        """A row counts in the mean, and its residual moves the curve at every point."""
        curve = self._curve(scored)
        points, total = curve.points, curve.points.weights.sum()
        pull = (np.sign(curve.gaps) * points.weights / total) @ curve.basis @ curve.loess.loadings
        of_negative = (np.abs(curve.gaps) - value) / total - pull * (points.x + curve.gaps)
        return np.array([of_negative, of_negative + pull]).T.ravel()[points.cell]

    def bias(self, scored: Scored) -> float:
        """How much normal noise adds to the mean absolute gap.

        It adds most where the true gap is small, so each gap is taken as a standard error less than it seems.
        """
        curve = self._curve(scored)
        error = np.sqrt(curve.variance())
        size = np.maximum(np.abs(curve.gaps) / np.where(error > 0, error, np.inf) - 1, 0)
        added = 2 * error * (np.exp(-size * size / 2) / np.sqrt(2 * np.pi) - size * special.ndtr(-size))
        return float(np.average(added, weights=curve.points.weights))

    def unseen_step(self, scored: Scored, value: float) -> float:
        """An unseen row's residual is at most 1."""
        return typical_weights(scored.sample).max() / scored.sample.class_weights.sum()
