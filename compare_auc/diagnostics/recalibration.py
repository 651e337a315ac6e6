"""Turn scores into calibrated probabilities, by Platt scaling or isotonic regression."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from compare_auc.arrays import Array
from compare_auc.diagnostics.calibration_curves import IsotonicFit
from compare_auc.errors import InputError, option
from compare_auc.inputs.keys import dense, rows_by_code
from compare_auc.inputs.sample import Sample
from compare_auc.inputs.scores import Score
from compare_auc.inputs.unlabelled import RowsToScore
from compare_auc.kernels.logistic import classes_overlap, fit_logistic
from compare_auc.metrics.scored import Scored

type Calibrator = Callable[[Array], Array]  # from the numbers that `predictor` gives to probabilities


@dataclass(frozen=True)
class Platt:
    """The logistic regression of the labels on the scores, or on their log odds if they are probabilities."""

    scored: Scored

    @cached_property
    def _are_probabilities(self) -> bool:
        values = self.scored.score.as_floats()
        return bool(values.min() >= 0 and values.max() <= 1)

    def predictor(self, score: Score) -> Array:
        """A probability of 0 or 1 has no log odds, so it is moved halfway to the nearest other one."""
        values, own, model = score.as_floats(), self.scored.score.as_floats(), self.scored.model
        if not np.isfinite(values).all():
            raise InputError(
                t"Platt scaling needs finite numbers, and {model!r} has categories or infinite scores. Use"
                t" {option('method', 'isotonic')}."
            )
        if not self._are_probabilities:
            return (values - own.mean()) / (own.std() or 1)
        if values.min() < 0 or values.max() > 1:
            raise InputError(
                t"{model!r} holds probabilities, but its {option('new')} scores are not all from 0 to 1."
            )
        odds = special.logit(values)
        both = np.append(own, values)
        lowest, highest = (np.min(x, where=x > 0, initial=0.5) / 2 for x in (both, 1 - both))
        return np.nan_to_num(odds, neginf=special.logit(lowest), posinf=-special.logit(highest))

    def fit(self, x: Array, weights: Array) -> Calibrator:
        x, positive, weights = (own[weights > 0] for own in (x, self.scored.sample.positive, weights))
        start = special.logit(np.average(positive, weights=weights)), 0
        if x.min() == x.max():
            return lambda new: np.full(len(new), special.expit(start[0]))
        if not classes_overlap(x, positive):
            raise InputError(
                t"The scores of {self.scored.model!r} separate the classes completely in the rows that are"
                t" fitted, so Platt scaling has no finite solution. Use {option('method', 'isotonic')}."
            )
        centre = x.mean()
        intercept, slope, _ = fit_logistic(x - centre, positive, weights, start)
        return lambda new: special.expit(intercept + slope * (new - centre))


@dataclass(frozen=True)
class Isotonic:
    """The isotonic regression of the labels on the scores, which is constant beyond their range."""

    scored: Scored

    def predictor(self, score: Score) -> Array:
        own = self.scored.score
        categories = [np.asarray(x.levels).tolist() if x.categorical else None for x in (score, own)]
        if categories[0] != categories[1]:
            raise InputError(
                t"The {option('new')} scores of {self.scored.model!r} must have the same categories."
            )
        values, seen = (x.values.astype(np.float64) if x.categorical else x.as_floats() for x in (score, own))
        farthest = 2 * np.abs(seen[np.isfinite(seen)]).max(initial=1)  # stands in for an infinite score
        return np.clip(values, -farthest, farthest) * (-1 if own.reverse else 1)

    def fit(self, x: Array, weights: Array) -> Calibrator:
        return IsotonicFit.of(self.scored, x, weights)


type Method = Platt | Isotonic
METHODS: dict[str, type[Method]] = {"platt": Platt, "isotonic": Isotonic}


def _held_out_shares(sample: Sample, n_folds: int, rng: np.random.Generator) -> list[tuple[Array, Array]]:
    """For each fold, the rows that it holds out, and the share of each row's copies that it holds.

    Units are dealt to the folds in turn, in a random order within each number of positives, so that the folds
    are balanced. A cluster stays whole. Without clusters, the copies of a counted row are dealt one by one.
    """
    if sample.fold is not None:
        fold = dense(sample.fold)
        if sample.cluster is not None and not _are_whole(sample.cluster, fold):
            raise InputError(
                t"A cluster lies in several folds, so its own labels would be used to recalibrate it. Leave"
                t" out {option('fold')}, and folds of whole clusters are made."
            )
    elif sample.cluster is not None:
        cluster = sample.clusters[0]
        order = _dealing_order(np.bincount(cluster, sample.positive), rng)
        fold = np.argsort(order)[cluster] % n_folds
    else:
        order, copies = _dealing_order(sample.positive, rng), sample.copies
        dealt = np.empty(len(sample), np.int64)  # the copies that come before each row's
        dealt[order] = np.cumsum(copies[order]) - copies[order]
        held = ((copies + n_folds - 1 - (own - dealt) % n_folds) // n_folds for own in range(n_folds))
        return [(rows, own[rows] / copies[rows]) for own in held if len(rows := np.flatnonzero(own))]
    return [(rows := np.flatnonzero(fold == own), np.ones(len(rows))) for own in range(fold.max() + 1)]


def _are_whole(cluster: Array, fold: Array) -> bool:
    fold_of = np.empty(cluster.max() + 1, fold.dtype)
    fold_of[cluster] = fold
    return bool((fold_of[cluster] == fold).all())


def _dealing_order(positives: Array, rng: np.random.Generator) -> Array:
    shuffled = rng.permutation(len(positives))
    return shuffled[np.argsort(positives[shuffled], kind="stable")]


def _fitted(method: Method, x: Array, weights: Array) -> Calibrator:
    positive = method.scored.sample.positive
    if not (weights[positive].any() and weights[~positive].any()):
        raise InputError(
            "Recalibration needs both classes among the rows that are fitted, in every segment. To cross-fit,"
            " each class must lie in two or more rows, clusters or folds."
        )
    return method.fit(x, weights)


def predicted_rows(sample: Sample, kind: type[Method], rows: RowsToScore) -> dict[str, Array]:
    """Each model's probabilities for these rows, from its fit to all the sample's rows in their segment."""
    out = {model: np.full(len(rows.segment), np.nan) for model in sample.models}
    for members in rows_by_code(rows.segment) if len(rows.segment) else ():
        own = sample.only(rows.segment[members[0]])
        for model in sample.models:
            if len(wanted := members[rows.present[model][members]]):
                method = kind(Scored(own, model))
                calibrator = _fitted(method, method.predictor(method.scored.score), own.row_weights)
                out[model][wanted] = calibrator(method.predictor(rows.scores[model].take(wanted)))
    return out


def cross_fitted_rows(
    sample: Sample, kind: type[Method], rows: RowsToScore, n_folds: int, rng: np.random.Generator
) -> dict[str, Array]:
    """Each row's probability from a fit to the other folds. Rows that no fit uses get the fit to them all."""
    source = np.arange(len(sample)) if sample.source_rows is None else sample.source_rows
    unused = np.ones(len(rows.segment), np.bool_)
    unused[source] = False
    out = predicted_rows(
        sample, kind, rows._replace(present={name: x & unused for name, x in rows.present.items()})
    )
    seed = rng.integers(2**63)  # each segment is dealt as it would be alone
    for segment in np.flatnonzero(np.diff(sample.bounds)).tolist():
        own = sample.only(segment)
        folds = _held_out_shares(own, n_folds, np.random.default_rng(seed))
        for model in sample.models:
            out[model][source[slice(*sample.bounds[segment : segment + 2])]] = _cross_fitted(
                kind(Scored(own, model)), folds
            )
    return out


def _cross_fitted(method: Method, folds: list[tuple[Array, Array]]) -> Array:
    sample, x = method.scored.sample, method.predictor(method.scored.score)
    probabilities = np.zeros(len(sample))
    for rows, share in folds:
        kept = np.ones(len(sample))
        kept[rows] -= share
        probabilities[rows] += share * _fitted(method, x, sample.weigh(kept))(x[rows])
    return np.minimum(probabilities, 1)
