"""Scores as a user's function receives them, and rearrangements of them that show its direction and range."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from compare_auc.arrays import Array
from compare_auc.inputs.outcomes.classes import Classes
from compare_auc.inputs.sample import Sample
from compare_auc.inputs.scores import Score

_NEARLY_CERTAIN = 1e-12  # a perfect probability whose log odds are still finite


def _upwards(score: Score) -> Array:
    values = score.comparable()
    if not score.reverse:
        return values
    return values.max() - values if values.dtype.kind == "u" else -values


def oriented(sample: Sample, model: str, matrix: bool) -> Array:
    """A model's scores, turned so that higher means more likely: one column, or rows x classes."""
    if matrix:
        return np.column_stack([_upwards(scores[model]) for scores in sample.outcome.all_scores(sample)])
    return _upwards(sample.scores[model])


def _in_order_of_risk(sample: Sample, models: list[str]) -> tuple[Any, Array, Array]:
    """The outcome, its risks, and as many of these models' distinct scores, all in increasing order."""
    outcome = sample.outcome
    if isinstance(outcome, Classes):  # the function sees one class at a time
        truth = risk = np.sort(outcome.positive).astype(np.int64)
    else:
        rows = np.argsort(risk := outcome.risk_order(), kind="stable")
        truth, risk = outcome.truth(rows), risk[rows]
    distinct = np.unique(np.concatenate([_upwards(sample.scores[model]) for model in models]))
    return truth, risk, distinct[np.arange(len(sample)) * len(distinct) // len(sample)]


def best_and_worst(sample: Sample, models: list[str], matrix: bool) -> tuple[Any, list[Array]]:
    """The outcome, with these models' scores in their best order and in their worst.

    In a matrix, each row's own scores are dealt out again, with the highest or the lowest for its class.
    """
    if not matrix:
        truth, _, ordered = _in_order_of_risk(sample, models)
        return truth, [ordered, ordered[::-1]]
    place = sample.outcome.values.T.argsort(axis=1, kind="stable").argsort(axis=1)
    scores = np.sort(oriented(sample, models[0], matrix), axis=1)
    ends = [np.take_along_axis(one, place, axis=1) for one in (scores, scores[:, ::-1])]
    return sample.outcome.truth(np.arange(len(sample))), ends


def best_and_others(sample: Sample, matrix: bool) -> tuple[Any, list[Array]]:
    """The outcome, with perfect scores and then with some that are no better."""
    if matrix:
        truth, (best, worst) = best_and_worst(sample, sample.models, matrix)
        low, high = _extremes(best)
        members = sample.outcome.values.T
        made_up = [np.where(members, high, low), best, worst]
    else:
        truth, risk, ordered = _in_order_of_risk(sample, sample.models)
        made_up = [ordered, ordered[::-1]]
        if len(np.unique(risk)) <= 2:
            (low, high), top = _extremes(ordered), risk == risk[-1]
            made_up = [np.where(top, high, low), np.where(top, low, high), *made_up]
            made_up += [np.full(len(risk), low), np.full(len(risk), high)]
    if made_up[0].dtype.kind == "f" and np.isfinite(made_up[0]).all():
        made_up.append((made_up[0] + made_up[0].mean()) / 2)
    return truth, made_up


def generate_stratum_masks(sample: Sample) -> Iterator[Array]:
    """Yield a row mask for each non-empty stratum; for multilabel data, each label and its complement."""
    outcome = sample.outcome
    if outcome.strata is None:
        masks = (mask for members in outcome.values for mask in (members, ~members))
    else:
        codes, stratum_count = outcome.strata
        masks = (codes == code for code in range(stratum_count))
    return (mask for mask in masks if mask.any())


def _extremes(scores: Array) -> tuple[Any, Any]:
    low, high = scores.min(), scores.max()
    if scores.dtype.kind == "f" and 0 <= low <= high <= 1:
        return min(low, _NEARLY_CERTAIN), max(high, 1 - _NEARLY_CERTAIN)
    return low, high
