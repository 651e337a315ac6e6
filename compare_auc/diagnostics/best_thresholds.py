"""The threshold that is best by some criterion, and its bootstrap interval."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import special

from compare_auc.arrays import Array
from compare_auc.diagnostics.thresholds import cell_rates
from compare_auc.errors import OptionError, check_choice, check_number, option
from compare_auc.inference.estimate_columns import Columns
from compare_auc.inference.estimation import is_stratified, study_of
from compare_auc.inference.intervals import quantile
from compare_auc.kernels.resample_scans import keep_least_loss
from compare_auc.metrics.areas import Auc
from compare_auc.metrics.classification import Accuracy
from compare_auc.metrics.reach import near_least_loss
from compare_auc.metrics.scored import Scored
from compare_auc.settings import Settings
from compare_auc.variance import bootstrap
from compare_auc.variance.far_rows import pooled_scheme


@dataclass(frozen=True)
class Criterion:
    """The loss that the best threshold minimises: the sum of the two errors' costs, or of their squares."""

    name: str
    cost_ratio: float = 1  # of a false positive to a false negative

    @classmethod
    def of(cls, name: str | None, cost_fp: float | None, cost_fn: float | None) -> Criterion:
        has_costs = cost_fp is not None or cost_fn is not None
        name = name or ("cost" if has_costs else "youden")
        check_choice("criterion", name, ("youden", "closest", "cost"))
        if name == "cost":
            return cls(
                name,
                check_number("cost_fp", cost_fp, 0, np.inf) / check_number("cost_fn", cost_fn, 0, np.inf),
            )
        if has_costs:
            raise OptionError(
                t"{option('cost_fp')} and {option('cost_fn')} go with {option('criterion', 'cost')}, not"
                t" {name!r}."
            )
        return cls(name)

    def costs(self, negatives: Array, positives: Array) -> Array:
        """The cost of one false positive and of one false negative, on a scale on which a loss is about 1."""
        if self.name != "cost":
            return 1 / np.array([negatives, positives])
        return np.array([[self.cost_ratio], [1]]) / (negatives * self.cost_ratio + positives)

    def loss(self, fp: Array, fn: Array, negatives: Array, positives: Array) -> Array:
        return (
            (np.array([fp, fn]) * self.costs(negatives, positives)) ** (1 + (self.name == "closest"))
        ).sum(axis=0)

    def rows_called(self, scored: Scored, counts: Array) -> Array:
        """In each resample, the rows above the first corner of the ROC curve that has the least loss."""
        negatives, positives = scored.class_totals(counts)
        least, best, start = np.full(counts.shape[1], np.inf), np.zeros(counts.shape[1], np.int64), 0
        costs = self.costs(negatives, positives)
        for fp, tp in scored.pieces(counts):
            keep_least_loss(fp, tp, positives, costs, self.name == "closest", start, least, best)
            start += len(fp) - 1
        return np.where(negatives * positives > 0, scored.corners[best], np.nan)


def best_threshold_row(
    view: Scored, criterion: Criterion, settings: Settings, seeds: Array, tick: bootstrap.Tick
) -> Columns:
    """One model's best threshold in one segment, with its bootstrap interval."""
    stratified = is_stratified(Accuracy(0) if criterion.name == "cost" else Auc(), view.sample, settings)
    reach = partial(near_least_loss, loss=criterion.loss)
    pooled = pooled_scheme([view], [reach], stratified=stratified, workers=1)
    scheme = pooled or bootstrap.make_scheme(view.sample, stratified=stratified)
    scored = Scored(scheme.sample, view.model)
    statistic = partial(criterion.rows_called, scored)
    found = bootstrap.run_blocks(scheme.draw, statistic, seeds, settings, len(scored.sample), tick)
    found = found[~np.isnan(found)].astype(np.int64)
    if pooled:
        found = np.append(0, -scored.score.values[scored.rows])[found]
    best = criterion.rows_called(view, view.once)[0]
    return _cut_off(view, best, found, _expanded_alpha(view, settings.alpha)) | {
        "criterion": criterion.name,
        "n_resamples": settings.resample_count,
        "confidence_level": float(settings.confidence_level),
    }


def _expanded_alpha(view: Scored, alpha: float) -> float:
    """The level of Hesterberg's (2015) expanded percentile interval, on the degrees of freedom of the AUC."""
    if (view.sample.cluster is None and not view.sample.weighted) or not view.sample.class_rows.all():
        return alpha
    first = np.array([0])
    area = study_of(replace(view.sample, scores={view.model: view.score}), Settings()).concordance.own(
        first, first
    )
    return 2 * special.ndtr(-quantile(alpha / 2, area.design_df) * np.sqrt(area.inflation))[0]


def _cut_off(scored: Scored, best: float, resampled: Array, alpha: float) -> Columns:
    """The threshold that calls the `best` number of rows positive, its percentile interval, and its rates."""
    analysed = not np.isnan(best)
    found = np.append(resampled, best) if analysed else np.zeros(1)
    strict, lenient = np.quantile(found, [alpha / 2, 1 - alpha / 2], method="inverted_cdf")
    ends = np.array([found[-1], min(strict, found[-1]), max(lenient, found[-1])], np.int64)
    called = np.zeros(len(scored.sample), np.bool_)
    called[scored.rows[: ends[0]]] = True
    ends[2] += 1  # any cut-off short of the next score calls the same rows
    cuts = scored.thresholds(np.minimum(ends, len(called)))[:, None] if analysed else np.full((3, 1), np.nan)
    if analysed and ends[2] > len(called) and not scored.score.categorical:
        cuts[2] = np.inf if scored.score.reverse else -np.inf
    low, high = (cuts[1], cuts[2]) if scored.score.reverse else (cuts[2], cuts[1])
    cells = np.bincount(2 * scored.sample.positive + called, scored.sample.weights, 4)[:, None]
    rates = {name: x if analysed else x * np.nan for name, x in cell_rates(scored.sample, cells).items()}
    note = "" if analysed else "Not analysed: both classes are needed."
    return {"threshold": cuts[0], "conf_low": low, "conf_high": high, **rates, "note": note}
