"""Hanley and McNeil's (1982, 1983) variances, which need only the AUCs and the class sizes."""

from typing import Any

import numpy as np

from compare_auc.arrays import Array
from compare_auc.errors import OptionError, option
from compare_auc.inputs.sample import Sample
from compare_auc.metrics.scored import Scored
from compare_auc.variance.binormal import auc_correlation
from compare_auc.variance.moments import Covariance, Moments


def variance(auc: Any, n_pos: Any, n_neg: Any) -> Array:
    """Hanley and McNeil's (1982) variance of an AUC, A.

    It uses Q1 = A / (2 - A) and Q2 = 2 A**2 / (1 + A), and is factored so that it is exactly 0 at A = 1.
    """
    excess = (n_pos - 1) * (1 - auc) / (2 - auc) + (n_neg - 1) * auc / (1 + auc)
    return auc * (1 - auc) * (1 + excess) / (n_pos * n_neg)


def summary_covariance(auc: Array, correlation: Array, rows: Array, span: float = 1) -> Covariance:
    """Hanley and McNeil's covariance, from the AUCs, the scores' correlations and the class sizes.

    The AUCs are segments x models, and the correlations segments x models x models. The variance follows
    from an assumed distribution and not from the rows, so no part of it is attributed to either class.
    """
    n_neg, n_pos = np.maximum(rows, 1).T[:, :, None]
    own = variance(auc, n_pos, n_neg) * span**2
    first, second = np.sqrt(own)[:, :, None], np.sqrt(own)[:, None, :]
    r = auc_correlation(auc[:, :, None], auc[:, None, :], correlation, n_pos[:, None], n_neg[:, None])
    pairs = (first - second) ** 2 + 2 * first * second * np.where(r > 1 - 1e-13, 0, 1 - r)
    return Covariance(*(Moments(x, *np.zeros((4, *x.shape))) for x in (own, pairs)))


def _score_correlation(sample: Sample) -> Array:
    """The scores' correlation, averaged over the classes. It uses ranks, so recoding changes nothing.

    For normal scores, Pearson's correlation is 2 sin(pi / 6 x Spearman's).
    """
    out = np.zeros((len(sample.scores), len(sample.scores)))
    for side in (~sample.positive, sample.positive):
        if side.any():
            part = sample.take(np.flatnonzero(side))
            ranks = np.array([Scored(part, model).midranks() for model in part.models]) - 0.5
            products = part.weigh(ranks) @ ranks.T
            scale = np.sqrt(np.outer(np.diag(products), np.diag(products)))
            both_flat = np.equal.outer(np.diag(products), np.diag(products))
            out += np.sin(np.pi / 6 * np.where(scale > 0, products / np.maximum(scale, 1e-300), both_flat))
    return np.where(out > 1 - 1e-15, 1, np.maximum(out, -1))


def hanley_mcneil_covariance(sample: Sample, estimate: Array, bounds: tuple[float, float]) -> Covariance:
    if (
        sample.weighted
        or sample.cluster is not None
        or sample.fold is not None
        or sample.outcome.kind != "binary"
    ):
        raise OptionError(
            t"{option('method', 'hanley-mcneil')} assumes independent rows of two classes that count"
            t" equally. With {option('sample_weight')}, {option('cluster')}, {option('fold')} or"
            t" {option('multi_class')}, use {option('method', 'delong')}."
        )
    span, correlation = bounds[1] - bounds[0], np.ones((len(estimate), 1, 1))
    if len(sample.scores) > 1:
        correlation = np.array([_score_correlation(sample.only(s)) for s in range(len(estimate))])
    return summary_covariance((estimate - bounds[0]) / span, correlation, sample.class_rows, span)
