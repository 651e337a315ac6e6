"""Recalibrate scores, for new rows or for the same rows."""

from collections.abc import Sequence
from typing import Any, Literal

import pandas as pd

from compare_auc.calls.options import ArrayOrName, ArraysOrNames, NanPolicy, Seed, split_options
from compare_auc.calls.public import public_call
from compare_auc.diagnostics.recalibration import METHODS, cross_fitted_rows, predicted_rows
from compare_auc.errors import OptionError, check_choice, check_count, option
from compare_auc.inputs.outcomes.binary import require_binary
from compare_auc.inputs.unlabelled import read_new_rows, read_own_rows
from compare_auc.inputs.validate import read_sample
from compare_auc.limits import MAX_FOLDS

_FOLDS = 10


@public_call
def recalibrate(
    y_true: ArrayOrName,
    scores: ArraysOrNames,
    *,
    data: Any = None,
    method: Literal["platt", "isotonic"] = "platt",
    new: ArraysOrNames | None = None,
    n_folds: int | None = None,
    fold: ArraysOrNames | None = None,
    by: ArraysOrNames | None = None,
    cluster: ArraysOrNames | None = None,
    sample_weight: ArrayOrName | None = None,
    counts: ArrayOrName | None = None,
    pos_label: Any = None,
    nan_policy: NanPolicy = "raise",
    reverse: str | Sequence[Any] | bool | None = None,
    rng: Seed = 0,
) -> pd.DataFrame:
    """Turn each model's scores into calibrated probabilities.

    Without `new`, the probabilities are for the same rows, and are cross-fitted: each comes from a fit that
    did not see its row, or its cluster. So any gain that `compare` then shows is not flattered.

    Parameters
    ----------
    method : {"platt", "isotonic"}, default "platt"
        A logistic regression on the scores, or the increasing curve that fits the labels best.
    new : array-like, mapping or frame, optional
        The scores of other rows, to be recalibrated by a fit to all the rows given. For several models it is
        a mapping or frame that has each model's name or column, and with `by` it has those keys too.
    n_folds : int, optional
        The number of folds for cross-fitting, which is 10 by default.
    fold : array-like, str or list, optional
        Your own folds for cross-fitting, such as those in which the scores were predicted.
    by : array-like, str or list, optional
        One key or several that divide the rows into segments, each of which gets its own fit.
    rng : int or numpy.random.Generator, default 0
        The seed with which the rows are dealt into folds.

    Returns
    -------
    pandas.DataFrame
        A column of probabilities for each model, in the order and with the index of the rows. With
        `nan_policy="omit"`, a missing score gives a missing probability.

    Notes
    -----
    Platt scaling is the unpenalised logistic regression of the labels on the scores' log odds, or on the
    scores themselves if they are not all from 0 to 1. A probability of exactly 0 or 1 is first moved halfway
    to the nearest other one. scikit-learn's sigmoid method differs in taking probabilities as they are, and
    in shrinking the labels slightly.

    The isotonic fit is scikit-learn's with `out_of_bounds="clip"`. It may give exactly 0 or 1.

    Examples
    --------
    >>> import compare_auc as ca
    >>> y, score = [0, 0, 1, 0, 1, 1], [1, 2, 3, 4, 5, 6]
    >>> ca.recalibrate(y, score, method="isotonic", new=[0, 3.5, 4.5])["score"].tolist()
    [0.0, 0.5, 0.75]
    """
    request, settings = split_options(locals(), method=None)
    check_choice("method", method, METHODS)
    if n_folds is not None and fold is not None:
        raise OptionError(t"{option('fold')} gives the folds, so leave out {option('n_folds')}.")
    if new is not None and not (n_folds is fold is None):
        raise OptionError(
            t"With {option('new')}, all the rows are fitted at once. Leave out {option('n_folds')} and"
            t" {option('fold')}."
        )
    n_folds = _FOLDS if n_folds is None else check_count("n_folds", n_folds, 2, MAX_FOLDS)
    sample = read_sample(request)
    require_binary(sample, "recalibrate")
    if new is not None:
        rows = read_new_rows(new, request, sample)
        return pd.DataFrame(predicted_rows(sample, METHODS[method], rows), rows.index)
    rows = read_own_rows(request, sample)
    return pd.DataFrame(
        cross_fitted_rows(sample, METHODS[method], rows, n_folds, settings.generator), rows.index
    )
