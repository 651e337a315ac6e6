"""Calibration curves that need no bins, with pointwise bands, and the split of the Brier score."""

from dataclasses import dataclass

import numpy as np
from scipy import special
lazy from scipy.optimize import isotonic_regression

from compare_auc.arrays import Array
from compare_auc.errors import InputError, option
from compare_auc.inference.estimate_columns import Columns
from compare_auc.inference.intervals import SIDES, estimate_interval, quantile
from compare_auc.inference.pointwise import Cells
from compare_auc.inputs.sample import segment_sums
from compare_auc.kernels.spline import build_spline_basis, fit_firth_logistic
from compare_auc.metrics.base import Metric, prevalence, typical_weights
from compare_auc.metrics.losses import Brier
from compare_auc.metrics.scored import Scored
from compare_auc.metrics.smoothing import ScorePoints
from compare_auc.variance.effective_size import effective_sizes

CURVE_POINT_COUNT = 101  # points at which a curve is given
MAX_GRADE_COUNT = 9  # up to this many distinct probabilities are not smoothed, as in the ICI
_POOLED_POINT_COUNT = 600  # beyond this many distinct probabilities, neighbours are pooled
_OUTER_KNOT_LEVELS = np.array([0.05, 0.95])  # Harrell's outer quantiles for four to six knots
_MIN_KNOT_RANGE = np.sqrt(np.finfo(np.float64).eps)  # relative to the range of the log odds


@dataclass(frozen=True)
class IsotonicFit:
    """The increasing curve that is nearest to the labels. It is flat on each step and straight between."""

    x: Array  # both ends of every step
    y: Array
    weights: Array  # of each step
    rates: Array

    @classmethod
    def of(cls, scored: Scored, x: Array, weights: Array) -> IsotonicFit:
        """Fit the labels on `x`, which rises with the scores. Rows with no weight are left out."""
        rows, starts = scored.rows, scored.ends[:-1]
        totals = np.add.reduceat(weights[rows], starts)[::-1]
        positives = np.add.reduceat((weights * scored.sample.positive)[rows], starts)[::-1]
        used = totals > 0
        fit = isotonic_regression(positives[used] / totals[used], weights=totals[used])
        ends = np.union1d(fit.blocks[:-1], fit.blocks[1:] - 1)
        return cls(x[rows[starts[::-1][used][ends]]], fit.x[ends], fit.weights, fit.x[fit.blocks[:-1]])

    def __call__(self, x: Array) -> Array:
        return np.interp(x, self.x, self.y)


def _isotonic_fit(scored: Scored) -> IsotonicFit:
    return IsotonicFit.of(scored, scored.score.as_floats(), scored.sample.row_weights)


def brier_parts(scored: Scored) -> Columns:
    """The CORP decomposition of Dimitriadis, Gneiting and Jordan (2021)."""
    fit, share, brier = _isotonic_fit(scored), prevalence(scored.sample), Brier().value(scored)
    recalibrated, uncertainty = (
        np.average(fit.rates * (1 - fit.rates), weights=fit.weights),
        share * (1 - share),
    )
    negatives, positives = scored.sample.class_rows.astype(np.int64).T
    return {
        "brier": np.array([brier]),
        "miscalibration": max(brier - recalibrated, 0),
        "discrimination": max(uncertainty - recalibrated, 0),
        "uncertainty": uncertainty,
        "n_pos": positives,
        "n_neg": negatives,
    }


def _grid(scored: Scored, points: ScorePoints) -> Array:
    values = scored.score.as_floats()
    return (
        points.x
        if len(points.x) <= CURVE_POINT_COUNT
        else np.linspace(values.min(), values.max(), CURVE_POINT_COUNT)
    )


def _build_cells(points: ScorePoints) -> Cells:
    return Cells(points.sample, effective_sizes(points.sample), points.cell, 2 * len(points.x))


def _estimate_rates(points: ScorePoints, windows: Array, alpha: float) -> Array:
    """Return the positive rate and its two limits, as 3 x windows. Each row of `windows` masks the points."""
    smoother = windows / (windows @ points.weights)[:, None]
    rates = np.clip(smoother @ points.class_weights[:, 1], 0, 1)
    residuals = np.array([0, 1]) - rates[:, None, None]
    effects = (smoother[:, :, None] * residuals).reshape(len(smoother), -1)
    step = smoother.max(axis=1) * typical_weights(points.sample).max()
    estimates = _build_cells(points).estimates(rates, effects, step)
    return np.vstack([rates, np.clip(estimate_interval(estimates, Metric()).limits(alpha / 2), 0, 1)])


def _columns(scored: Scored, x: Array, rate: Array, limits: Array) -> Columns:
    """`n` and `n_pos` count the rows that are nearest to each point, so they are the scores' histogram."""
    rows = scored.rows[::-1]
    inner = np.searchsorted(scored.score.as_floats(), (x[1:] + x[:-1]) / 2, "right", sorter=rows)
    offsets = np.concatenate([[0], inner, [len(rows)]])
    row_counts = np.diff(offsets)
    positives = scored.ranking.positive[::-1]
    if scored.sample.counts is not None:
        counts = scored.sample.counts[rows]
        row_counts = segment_sums(counts, offsets)
        positives = positives * counts
    return {
        "n": row_counts.astype(np.int64),
        "n_pos": segment_sums(positives, offsets).astype(np.int64),
        "mean_score": x,
        "positive_rate": rate,
        "conf_low": np.minimum(limits[0], rate),
        "conf_high": np.maximum(limits[1], rate),
    }


def _pool_scores(scored: Scored) -> ScorePoints:
    """Pool many distinct scores at quantiles of each class, so that a rare class keeps its resolution.

    The two lowest and the two highest scores are never pooled.
    """
    ends = scored.ends
    if len(ends) > _POOLED_POINT_COUNT + 1:
        # Chebyshev spacing is finer in the tails, where the log odds are far apart.
        levels = np.sin(np.linspace(0, np.pi / 2, _POOLED_POINT_COUNT // 2, endpoint=False)) ** 2
        indices = [np.searchsorted(totals, levels * totals[-1]) for totals in scored.curve(ends)]
        ends = np.unique(np.concatenate([ends[:3], ends[-3:], *(ends[index] for index in indices)]))
    return ScorePoints.from_ends(scored, ends)


def _select_spline_points(scored: Scored, points: ScorePoints) -> Array:
    """Return a mask of the points that the spline fits. Each other point gets its own positive rate.

    Those are 0 and 1, whose log odds are infinite; a floor or a cap, where clipping has pooled rows of
    different risks; and all the points if there are only a few grades. An extreme score counts as a floor
    or a cap if it has more rows than any score between the extremes.
    """
    is_selected = (points.x > 0) & (points.x < 1)
    if len(points.x) > MAX_GRADE_COUNT:
        counts = scored.sample.counts
        tie_sizes = np.diff(scored.ends)
        if counts is not None:
            tie_sizes = np.add.reduceat(counts[scored.rows], scored.ends[:-1])
        is_selected[[-1, 0]] &= tie_sizes[[0, -1]] <= tie_sizes[1:-1].max()
    return is_selected & (len(np.unique(special.logit(points.x[is_selected]))) > MAX_GRADE_COUNT)


def _choose_knots(log_odds: Array, class_weights: Array, event_count: float) -> Array:
    """Return knots that are about evenly spaced between the outer quantiles of the class-balanced scores.

    Their number grows as the fifth root of `event_count`. That is faster than the ninth root that minimises
    a cubic spline's squared error, so the bias shrinks relative to the band. The factor 2 was chosen by
    simulation (benchmarks/calibration_study.py). Each knot moves to the nearest of `log_odds`, and is
    dropped if that crowds the previous one, so a gap in the scores leaves no coefficient unidentified.
    """
    totals = class_weights.sum(axis=0)
    cumulative = np.cumsum(class_weights @ (1 / np.where(totals > 0, totals, np.inf)))
    low, high = log_odds[np.searchsorted(cumulative, _OUTER_KNOT_LEVELS * cumulative[-1])]
    if high - low < _MIN_KNOT_RANGE * (log_odds[-1] - log_odds[0]):  # one score, up to rounding error
        low, high = log_odds[[0, -1]]
    targets, spacing = np.linspace(low, high, max(round(2 * event_count**0.2), 3), retstep=True)
    knots = [low]
    for knot in log_odds[np.abs(log_odds - targets[1:, None]).argmin(axis=1)]:
        if knot - knots[-1] > spacing / 2:
            knots.append(knot)
    return np.array(knots)


def _build_spline_grid(x: Array, weights: Array) -> Array:
    """Return probabilities that are half evenly spaced and half quantiles, to resolve crowded scores too."""
    count = CURVE_POINT_COUNT // 2 - 1  # leaves two points for a floor and a cap
    cumulative = np.cumsum(weights)
    quantiles = x[np.searchsorted(cumulative, (np.arange(count) + 0.5) / count * cumulative[-1])]
    return np.union1d(np.linspace(x[0], x[-1], count + 1), quantiles)


def _estimate_spline(points: ScorePoints, is_selected: Array, x: Array, alpha: float) -> Array:
    """Return the fitted rate at `x` and its limits, expit(fit +- t SE), as 3 x len(x).

    The sandwich variance includes Firth's pseudo-observations, so it does not vanish with the residuals
    under separation. They also shrink the fit towards 1/2, and the limit on the other side extends by that.
    """
    log_odds = special.logit(points.x[is_selected])
    class_weights = points.class_weights[is_selected]
    row_weights = typical_weights(points.sample)
    knots = _choose_knots(log_odds, class_weights, points.sample.effective_rows.min())
    design = build_spline_basis(log_odds, knots)
    fit = fit_firth_logistic(design, class_weights, row_weights)
    if fit is None:
        raise InputError(
            t"The fit for {option('strategy', 'smooth')} did not converge."
            t" Use {option('strategy', 'isotonic')}."
        )
    basis = build_spline_basis(special.logit(x), knots)
    fitted = basis @ fit.coefficients

    # A row's influence on the fit at x is its weight times `loadings @ scores[its cell]`.
    loadings = basis @ fit.inverse_root
    residuals = np.array([0, 1]) - fit.rates[:, None]
    point_scores = np.zeros((len(points.x), 2, len(knots)))
    point_scores[is_selected] = residuals[:, :, None] * (design @ fit.inverse_root)[:, None]
    scores = point_scores.reshape(-1, len(knots))
    estimates = _build_cells(points).estimates(fitted, loadings @ scores.T, np.zeros(len(x)))

    pseudo_weights = np.zeros((len(points.x), 2))
    pseudo_weights[is_selected] = np.outer(fit.pseudo_counts, row_weights)
    shrinkage = loadings @ (pseudo_weights.ravel() @ scores)
    pseudo_meat = (scores.T * (pseudo_weights * row_weights).ravel()) @ scores
    pseudo_variance = ((loadings @ pseudo_meat) * loadings).sum(axis=1)
    std_error = np.sqrt(estimates.variance * estimates.inflation + pseudo_variance)
    half_widths = quantile(alpha / 2, estimates.df) * std_error + np.maximum(-SIDES * shrinkage, 0)
    low, high = special.expit(fitted + SIDES * half_widths)

    # No fit shows a rate to be nearer 0 or 1 than Wilson's limit for all the rows, had one class been absent.
    unseen_weights = special.ndtri(alpha / 2) ** 2 * row_weights
    margins = unseen_weights / (unseen_weights + points.weights.sum())
    return np.array([special.expit(fitted), np.minimum(low, 1 - margins[0]), np.maximum(high, margins[1])])


def smooth_curve(scored: Scored, alpha: float) -> Columns:
    """The logistic regression of the labels on a restricted cubic spline of the log odds (Harrell 2015)."""
    points = _pool_scores(scored)
    is_selected = _select_spline_points(scored, points)
    x = points.x
    if len(x) > CURVE_POINT_COUNT and is_selected.any():
        x = np.union1d(x[~is_selected], _build_spline_grid(x[is_selected], points.weights[is_selected]))
    has_own_rate = np.isin(x, points.x[~is_selected])
    curve = np.empty((3, len(x)))
    if has_own_rate.any():
        curve[:, has_own_rate] = _estimate_rates(points, x[has_own_rate, None] == points.x, alpha)
    if is_selected.any():
        curve[:, ~has_own_rate] = _estimate_spline(points, is_selected, x[~has_own_rate], alpha)
    return _columns(scored, x, curve[0], curve[1:])


def isotonic_curve(scored: Scored, alpha: float) -> Columns:
    """The isotonic fit, with a band that assumes only that the true curve never falls.

    The curve at a score is then at least the rate of the rows just below it, and at most that of the rows
    just above it, so those two rates' limits are the band's. Each window holds n^(2/3) of the n rows, which
    is the order at which its noise and its distance from the score shrink together.
    """
    fit, points = _isotonic_fit(scored), ScorePoints.of(scored)
    x, weights = np.union1d(_grid(scored, points), fit.x), points.weights
    size, edges = weights.sum() * scored.sample.n_rows ** (-1 / 3), np.append(0, np.cumsum(weights))
    stop = np.maximum(np.searchsorted(points.x, x, "right"), 1)  # of the window below
    start = np.minimum(np.searchsorted(points.x, x, "left"), len(weights) - 1)  # of the window above
    first = np.concatenate([np.searchsorted(edges, edges[stop] - size, "right") - 1, start])
    last = np.concatenate([stop, np.searchsorted(edges, edges[start] + size, "left")])
    inside = (np.arange(len(weights)) >= first[:, None]) & (np.arange(len(weights)) < last[:, None])
    limits = _estimate_rates(points, inside, alpha)[1:]
    return _columns(scored, x, fit(x), np.array([limits[0, : len(x)], limits[1, len(x) :]]))


CURVES = {"smooth": smooth_curve, "isotonic": isotonic_curve}
