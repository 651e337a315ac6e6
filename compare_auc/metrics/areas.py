"""Areas under the ROC curve: the AUC, the Gini coefficient and the partial AUC."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from compare_auc.arrays import Array
from compare_auc.errors import OptionError, check_choice, check_number
from compare_auc.inputs.sample import ClassSizes, Sample
from compare_auc.inputs.scores import Score
from compare_auc.kernels import resample_scans
from compare_auc.kernels.ranking import place
from compare_auc.metrics.base import HasHorizon, Measurement, Metric
from compare_auc.metrics.scanned import Scanned, Stretches, rank_within
from compare_auc.metrics.scored import Scored


def place_rows(sample: Sample, score: Score, cell: Array | None, bounds: Array, out: Array) -> Array:
    """`kernels.ranking.place` for one model, with pairs taken within each cell."""
    return place(rank_within(score, sample.positive, cell, bounds), bounds, sample.weights, out)


def share_of_wins(totals: Array) -> Array:
    """The AUC of each cell from `place_rows`' totals; NaN where there are no pairs."""
    pairs = totals[..., 2] + totals[..., 3]
    return totals[..., 2] / np.where(pairs > 0, pairs, np.nan)


@dataclass(frozen=True)
class Auc(HasHorizon, Scanned):
    r"""The area under the ROC curve, which is the probability that a positive outranks a negative.

    Parameters
    ----------
    time : float, optional
        For a survival outcome, the horizon: the positives are the rows with the event by this time.

    Notes
    -----
    With :math:`m` positive scores :math:`X_i` and :math:`n` negative scores :math:`Y_j`, ties count half:

    .. math:: \frac{1}{mn} \sum_{i,j} \left( [X_i > Y_j] + \tfrac{1}{2} [X_i = Y_j] \right)

    References
    ----------
    DeLong, DeLong and Clarke-Pearson (1988), Biometrics 44, 837-845.

    Examples
    --------
    >>> import compare_auc as ca
    >>> y, score = [0, 0, 0, 1, 1, 1], [0.1, 0.3, 0.6, 0.4, 0.7, 0.9]
    >>> result = ca.estimate(y, score, metric=ca.metrics.auc())
    >>> round(float(result.loc[0, "estimate"]), 3)
    0.889
    """

    name = "auc"
    is_concordance = True
    flips_labels = True

    @property
    def methods(self) -> tuple[str, ...]:
        return "delong", "hanley-mcneil", "influence", "bootstrap", "permutation", "venkatraman"

    @property
    def further_intervals(self) -> tuple[str, ...]:
        return "logit", "newcombe"

    def variance_shape(self, value: Array) -> Array:
        """The variance of a placement when the scores are normal, by Owen's (1956) T function."""
        auc = np.clip((value - self.bounds[0]) / self.span, 1e-12, 1 - 1e-12)
        return auc * (1 - auc) - 2 * special.owens_t(special.ndtri(auc), 3**-0.5)

    def from_auc(self, auc: Array) -> Array:
        low, high = self.bounds
        return low + (high - low) * auc

    def resample(self, scored: Scored, counts: Array) -> Array:
        area = np.zeros(counts.shape[1])
        for fp, tp in scored.pieces(counts):
            resample_scans.add_area(fp, tp, area)
        return self.from_auc(np.minimum(area / (fp[-1] * tp[-1]), 1))

    def scan(self, stretches: Stretches, sizes: ClassSizes, out: Array, flipped: Array | None) -> Array:
        return place(stretches.ranking, stretches.bounds, stretches.weights, out, stretches.above, flipped)

    def from_totals(self, totals: Array, sizes: ClassSizes) -> Measurement:
        return self.from_placements(share_of_wins(totals), sizes.effective_rows)

    def centring(self, totals: Array, onwards: Array) -> tuple[Array, Array]:
        """An influence value is (placement - AUC) / the weight of the row's class, on the metric's scale."""
        classes = np.where(totals[..., :2] > 0, totals[..., :2], np.inf)
        return totals[..., 2:] / classes * (1, -1), 0.5 * self.span / classes[..., 0] / classes[..., 1]

    def from_placements(self, auc: Array, effective_rows: Array) -> Measurement:
        """Build the measurement from a segments x models array of AUCs and each segment's class sizes."""
        zeros, step = (
            np.zeros(auc.shape),
            self.span / np.maximum(effective_rows.min(axis=1, keepdims=True), 1),
        )
        return Measurement(self.from_auc(auc), None, zeros + sum(self.bounds) / 2, zeros + step, zeros, auc)


@dataclass(frozen=True)
class Gini(Auc):
    r"""The Gini coefficient, also known as the accuracy ratio and as Somers' D.

    Parameters
    ----------
    time : float, optional
        For a survival outcome, the horizon: the positives are the rows with the event by this time.

    Notes
    -----
    It equals :math:`2 \, \mathrm{AUC} - 1`, so it runs from -1 to 1, and chance is 0.

    Examples
    --------
    >>> import compare_auc as ca
    >>> y, score = [0, 0, 0, 1, 1, 1], [0.1, 0.3, 0.6, 0.4, 0.7, 0.9]
    >>> result = ca.estimate(y, score, metric=ca.metrics.gini())
    >>> round(float(result.loc[0, "estimate"]), 3)
    0.778
    """

    name = "gini"

    @property
    def bounds(self) -> tuple[float, float]:
        return -1.0, 1.0


def _mean_clipped(edges: Array, low: float, high: float) -> Array:
    """The mean of clip(x, low, high) as x runs over each step between `edges`."""
    clipped = np.clip(edges, low, high)
    width, inside = np.diff(edges), np.diff(clipped)
    total = inside * (clipped[1:] + clipped[:-1]) / 2 + high * np.diff(np.maximum(edges, high))
    return np.where(width > 0, (total + low * np.diff(np.minimum(edges, low))) / width, clipped[1:])


@dataclass(frozen=True)
class PartialAuc(Metric):
    """The area under the ROC curve over a range of false-positive or of true-positive rates.

    Parameters
    ----------
    min_fpr : float, default 0
        The lower end of the range of false-positive rates.
    max_fpr : float, optional
        The upper end of that range. Give either this or ``min_tpr``.
    min_tpr : float, optional
        The lower end of a range of true-positive rates. The area is then the one to the right of the
        curve.
    max_tpr : float, default 1
        The upper end of that range.
    standardize : bool, default True
        Whether to rescale the area as McClish and scikit-learn do, so that 0.5 is chance and 1 is perfect.

    Notes
    -----
    If :math:`A` is the area, :math:`A_0` that of the diagonal, and :math:`w` the width of the range, the
    standardized area is :math:`(1 + (A - A_0) / (w - A_0)) / 2`.

    References
    ----------
    McClish (1989), Medical Decision Making 9, 190-195.

    Examples
    --------
    >>> import compare_auc as ca
    >>> y, score = [0, 0, 0, 1, 1, 1], [0.1, 0.3, 0.6, 0.4, 0.7, 0.9]
    >>> result = ca.estimate(y, score, metric=ca.metrics.partial_auc(max_fpr=0.5))
    >>> round(float(result.loc[0, "estimate"]), 3)
    0.852
    """

    name = "partial_auc"
    flips_labels = True
    min_fpr: float = 0
    max_fpr: float | None = None
    min_tpr: float | None = None
    max_tpr: float = 1
    standardize: bool = True

    def __post_init__(self) -> None:
        on_fpr, on_tpr = self.max_fpr is not None, self.min_tpr is not None
        if on_fpr == on_tpr or (on_fpr and self.max_tpr != 1) or (on_tpr and self.min_fpr != 0):
            raise OptionError(
                "partial_auc needs either max_fpr (and perhaps min_fpr), as in partial_auc(max_fpr=0.1),"
                " or min_tpr (and perhaps max_tpr)."
            )
        names = ("min_fpr", "max_fpr") if on_fpr else ("min_tpr", "max_tpr")
        low, high = (check_number(name, getattr(self, name), 0, 1, closed=True) for name in names)
        if high - low < 1e-12:
            raise OptionError(f"{names[0]} must be below {names[1]}; got {low:g} and {high:g}.")
        check_choice("standardize", self.standardize, (True, False))

    @property
    def _range(self) -> tuple[float, float]:
        return (self.min_fpr, self.max_fpr) if self.max_fpr is not None else (self.min_tpr or 0, self.max_tpr)

    @property
    def _chance_area(self) -> float:
        low, high = self._range
        return (high - low) * ((low + high) / 2 if self.min_tpr is None else 1 - (low + high) / 2)

    def _scaled(self, area: Array | float) -> Array:
        chance, width = self._chance_area, self._range[1] - self._range[0]
        return np.asarray((1 + (area - chance) / (width - chance)) / 2 if self.standardize else area)

    @property
    def bounds(self) -> tuple[float, float]:
        return float(self._scaled(0)), float(self._scaled(self._range[1] - self._range[0]))

    def resample(self, scored: Scored, counts: Array) -> Array:
        totals, area = scored.class_totals(counts), np.zeros(counts.shape[1])
        axis = int(self.min_tpr is not None)
        low, high = (limit * totals[axis] for limit in self._range)
        for piece in scored.pieces(counts):
            resample_scans.add_area_between(piece[axis], piece[1 - axis], low, high, area)
            if (piece[axis][-1] >= high).all():
                break
        area /= totals[0] * totals[1]
        return self._scaled(self._range[1] - self._range[0] - area if axis else area)

    def _other_range(self, scored: Scored) -> Array:
        """The range that the ROC curve covers on its other axis."""
        curve, axis = scored.outline, int(self.min_tpr is not None)
        x, y = curve[axis] / curve[axis, -1], curve[1 - axis] / curve[1 - axis, -1]
        return np.where(np.equal(self._range, 0), 0, np.interp(self._range, x, y))

    def _compute_step_influence(self, scored: Scored, curve: Array) -> list[Array]:
        """Return the influence of a negative and of a positive at each step of `curve`.

        These are the placements, clipped to the range and centred. The clipping on the other axis accounts
        for rows whose weight moves the ends of the range.
        """
        x_range, y_range = self._range, self._other_range(scored)
        rates = curve / curve[:, -1:]
        fpr_range, tpr_range = (x_range, y_range) if self.min_tpr is None else (y_range, x_range)
        steps = np.diff(rates)
        placements = _mean_clipped(rates[1], *tpr_range), -_mean_clipped(rates[0], *fpr_range)
        slope = self.span / (x_range[1] - x_range[0])
        return [slope * (p - p @ steps[i]) / curve[i, -1] for i, p in enumerate(placements)]

    def influence(self, scored: Scored, value: float) -> Array:
        return scored.to_rows(*self._compute_step_influence(scored, scored.outline))

    def compute_flipped_influence(self, scored: Scored) -> Array:
        by_step = self._compute_step_influence(scored, scored.curve(scored.ends))
        out = np.empty(len(scored.sample))
        out[scored.rows] = np.where(
            scored.ranking.positive, *np.repeat(by_step, np.diff(scored.ends), axis=1)
        )
        return out

    def baseline(self, scored: Scored) -> float:
        return float(self._scaled(self._chance_area))

    def deciding_rows(self, class_rows: Array) -> Array:
        return (
            class_rows[:, 0] * self.max_fpr
            if self.max_fpr is not None
            else class_rows[:, 1] * (1 - self._range[0])
        )

    def compute_trimming_noise(self, class_rows: Array) -> Array:
        """A trimmed mean of h rows has h - 1 degrees of freedom (Tukey and McLaughlin 1963)."""
        kept, whole = self.deciding_rows(class_rows), class_rows[:, int(self.min_tpr is not None)]
        return 1 / np.maximum(kept - 1, 1) - 1 / np.maximum(whole - 1, 1)

    def unseen_step(self, scored: Scored, value: float) -> float:
        """A row of the class that sets the range shifts the curve sideways, by the heights in that range."""
        steps = self.span / scored.sample.effective_rows[0]
        steps[int(self.min_tpr is not None)] *= np.ptp(self._other_range(scored)) / np.ptp(self._range)
        return float(steps.max())
