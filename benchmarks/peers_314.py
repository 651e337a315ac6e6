"""Time the peers that have no build for Python 3.15. peers.py runs this script on Python 3.14.

It reads a pickled case name and its arguments from standard input, and prints the best time in seconds.
"""

import pickle
import sys

import numpy as np
import rapidstats
import scors
from timing import seconds


def prepare_scors_auc(y, score):
    return lambda: scors.roc_auc(y, score)


def prepare_rapidstats_auc(y, score):
    return lambda: rapidstats.metrics.roc_auc(y, score)


def prepare_rapidstats_psi(score):
    return lambda: rapidstats.drift.psi(score, score, bin_count=10)


def prepare_scors_precisions(y, scores):
    return lambda: [scors.average_precision(y, score) for score in scores.values()]


def prepare_rapidstats_bootstrap(y, scores, metric, resamples):
    """An interval for each model, and none for their difference. Its Poisson draws are the faster kind."""
    bootstrap = rapidstats.Bootstrap(resamples, sampling_method="poisson")
    function = {"auc": bootstrap.roc_auc, "average_precision": bootstrap.average_precision}[metric]
    return lambda: [function(y, score) for score in scores.values()]


def prepare_scors_bootstrap(y, scores, metric, resamples):
    """The best loop that a user can build: sort once, then weigh the rows by how often each was drawn."""
    function = {"auc": scors.roc_auc, "average_precision": scors.average_precision}[metric]

    def loop():
        rng, orders = np.random.default_rng(0), [np.argsort(-score) for score in scores.values()]
        ranked = [
            (order, y[order], score[order]) for order, score in zip(orders, scores.values(), strict=True)
        ]
        for _ in range(resamples):
            weights = np.bincount(rng.integers(len(y), size=len(y)), minlength=len(y)).astype(np.float64)
            for order, labels, score in ranked:
                function(labels, score, weights=weights[order], order=scors.Order.DESCENDING)

    return loop


if __name__ == "__main__":
    case, arguments = pickle.load(sys.stdin.buffer)
    print(seconds(globals()[f"prepare_{case}"](*arguments)))
