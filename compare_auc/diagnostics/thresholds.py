"""The confusion counts at given thresholds."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from compare_auc.arrays import Array
from compare_auc.errors import OptionError, listing, option
from compare_auc.inference.estimate_columns import Columns
from compare_auc.inputs.columns import is_array
from compare_auc.inputs.sample import Sample
from compare_auc.inputs.scores import Score
from compare_auc.metrics.at_threshold import check_threshold
from compare_auc.metrics.scored import Scored


def thresholds_by_model(threshold: Any, models: list[str]) -> dict[str, list[Any]]:
    """Each model's thresholds, from a value, a list, or a mapping from model to either."""
    given = (
        {str(k): v for k, v in threshold.items()}
        if isinstance(threshold, Mapping)
        else dict.fromkeys(models, threshold)
    )
    if set(given) != set(models):
        raise OptionError(
            t"{option('threshold')} must name each of the models {listing(models)}; got {listing(given)}."
        )
    thresholds = {model: list(own) if is_array(own) else [own] for model, own in given.items()}
    for own in thresholds.values():
        for value in own or [None]:
            check_threshold(value)
    return thresholds


def confusion_rows(scored: Scored, thresholds: list[Any]) -> Columns:
    """A row for each threshold. Rows are tallied once between the thresholds, and the tallies summed."""
    score, sample = scored.score, scored.sample
    cuts = [score.cut(threshold) for threshold in thresholds]
    places = {cut: place for place, cut in enumerate(sorted(set(cuts)))}
    tallies = np.bincount(
        2 * cuts_below(score, list(places)) + sample.positive, sample.weights, 2 * len(places) + 2
    ).reshape(-1, 2)
    own = [places[cut] for cut in cuts]
    below, above = np.cumsum(tallies, axis=0)[own].T, np.cumsum(tallies[:0:-1], axis=0)[::-1][own].T
    (fp, tp), (tn, fn) = (below, above) if score.reverse else (above, below)
    return {"threshold": pd.Series(thresholds).to_numpy(), **cell_rates(sample, np.array([tn, fp, fn, tp]))}


def cuts_below(score: Score, cuts: list[Any]) -> Array:
    """How many of the ascending cuts each score has passed. A score on a cut is on its positive side."""
    if len(cuts) == 1:  # a comparison is twice as quick as a search
        return score.values > cuts[0] if score.reverse else score.values >= cuts[0]
    low, high = score.values.min().item(), score.values.max().item()
    within = np.array([cut for cut in cuts if low <= cut <= high], score.values.dtype)  # others may not fit
    side: Any = "left" if score.reverse else "right"
    return sum(cut < low for cut in cuts) + within.searchsorted(score.values, side)


def cell_rates(sample: Sample, cells: Array) -> Columns:
    """The cells and rates of the confusion matrix.

    Sampling weights have no scale of their own, so the cells are scaled to add up to the number of rows.
    """
    rows = sample.n_rows
    tn, fp, fn, tp = cells * rows / cells.sum(axis=0) if sample.weighted else cells.astype(np.int64)
    return {
        **{"tp": tp, "fp": fp, "fn": fn, "tn": tn},
        "sensitivity": tp / (tp + fn),
        "specificity": tn / (tn + fp),
        "precision": tp / (tp + fp),
        "npv": tn / (tn + fn),
        "accuracy": (tp + tn) / rows,
    }
