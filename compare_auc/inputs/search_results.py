"""Read a fitted scikit-learn search, or its `cv_results_`, as a long frame of scores."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
lazy from sklearn import model_selection

from compare_auc.errors import InputError, OptionError, listing, option
from compare_auc.inputs.scores import is_estimator

_SPLIT = re.compile(r"split(\d+)_test_(.+)")


def is_search(results: Any) -> bool:
    return is_estimator(results) or (
        isinstance(results, Mapping | pd.DataFrame)
        and "params" in results
        and any(_SPLIT.fullmatch(str(name)) for name in results)
    )


def read_search(search: Any, score: Any) -> tuple[pd.DataFrame, float | None]:
    """Return a row for each candidate, split and metric, and n_test / n_train if `search` records it.

    `score` selects one of the metrics.
    """
    if not is_estimator(search):
        return _read_cv_results(search, score), None
    if not hasattr(search, "cv_results_"):
        raise InputError(f"{type(search).__name__} has no cv_results_. Pass a fitted search, or its scores.")
    return _read_cv_results(search.cv_results_, score), _compute_test_train_ratio(search)


def _read_cv_results(results: Any, score: Any) -> pd.DataFrame:
    found = [match for name in results if (match := _SPLIT.fullmatch(str(name)))]
    metrics = list(dict.fromkeys(match[2] for match in found))
    if score is not None and score not in metrics:
        raise OptionError(t"{option('score')} must be one of the search's metrics: {listing(metrics)}.")
    if "iter" in results and len(set(results["iter"])) > 1:
        raise InputError(
            "The iterations of a halving search use different resources. Pass the rows of one iteration."
        )
    scores = pd.DataFrame({match[0]: np.asarray(results[match[0]]) for match in found})
    # A candidate that was drawn twice is kept twice only if its fits were random and scored differently.
    scores = scores.assign(model=_candidates(list(results["params"]))).drop_duplicates()
    draws = scores.groupby("model").cumcount() + 1
    names = scores["model"].where(draws == 1, scores["model"] + " (draw " + draws.astype(str) + ")")
    frame = pd.concat(
        pd.DataFrame({"metric": match[2], "split": int(match[1]), "model": names, "score": scores[match[0]]})
        for match in found
        if score in (None, match[2])
    )
    if len(failed := frame.loc[frame["score"].isna(), "model"].unique()):
        raise InputError(
            f"Some fits of {listing(failed)} failed. Pass a frame of the other candidates' rows."
        )
    return frame.reset_index(drop=True)


def _candidates(settings: list[Any]) -> list[str]:
    """Each candidate's name, from the parameters in which the candidates differ."""
    if not all(isinstance(own, Mapping) for own in settings):  # a file holds them as text
        return list(map(str, settings))
    parts = [[" ".join(f"{name}={value}".split()) for name, value in own.items()] for own in settings]
    shared = set(parts[0]).intersection(*parts[1:])
    return [", ".join(part for part in own if part not in shared) or "default" for own in parts]


def _compute_test_train_ratio(search: Any) -> float | None:
    """Return mean n_test / mean n_train, or None if that depends on the row count, which is not recorded."""
    match splitter := search.cv:
        case (
            None
            | int()
            | np.integer()
            | model_selection.KFold()
            | model_selection.StratifiedKFold()
            | model_selection.GroupKFold()
            | model_selection.StratifiedGroupKFold()
            | model_selection.LeaveOneOut()
            | model_selection.LeaveOneGroupOut()
            | model_selection.RepeatedKFold()
            | model_selection.RepeatedStratifiedKFold()
        ):
            return 1 / (search.n_splits_ / getattr(splitter, "n_repeats", 1) - 1)
        case model_selection.TimeSeriesSplit(test_size=None, max_train_size=None, gap=0):
            return 2 / (search.n_splits_ + 1)  # split i trains on i blocks and tests on one
        case model_selection.BaseShuffleSplit():
            return _compute_shuffle_ratio(splitter)
        case model_selection.PredefinedSplit():
            return _measure_split_ratio(list(splitter.split()))
        case list() | tuple():
            return _measure_split_ratio(splitter)
    return None


def _compute_shuffle_ratio(splitter: Any) -> float | None:
    test_size = splitter.test_size
    train_size = splitter.train_size
    if test_size is None and train_size is None:
        test_size = splitter._default_test_size
    is_fraction = [size < 1 for size in (test_size, train_size) if size is not None]
    if all(is_fraction):
        return (test_size or 1 - train_size) / (train_size or 1 - test_size)
    return test_size / train_size if is_fraction == [False, False] else None


def _measure_split_ratio(splits: Any) -> float:
    """Return n_test / n_train for pairs of row indices or boolean masks."""
    train_count, test_count = (
        sum(rows.sum() if rows.dtype == bool else len(rows) for rows in map(np.asarray, side))
        for side in zip(*splits, strict=True)
    )
    return test_count / train_count
