"""Get predictions from scikit-learn estimators, as they are or by cross-validation."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
lazy from sklearn.base import clone
lazy from sklearn.utils import _safe_indexing as take, get_tags, indexable  # all three are documented

from compare_auc.arrays import Array
from compare_auc.errors import InputError, OptionError, import_extra, listing, option
from compare_auc.inputs.scores import is_estimator

type Splits = list[tuple[Array, Array]]


def shared_index(**inputs: Any) -> pd.Index:
    """The index of those inputs that have one, which must agree, and must all have as many rows."""
    given = {name: value for name, value in inputs.items() if value is not None}
    sizes = {name: value.shape[0] if hasattr(value, "shape") else len(value) for name, value in given.items()}
    if len(set(sizes.values())) > 1:
        counts = ", ".join(f"{name} has {size:,}" for name, size in sizes.items())
        raise InputError(f"Each input needs one entry for every row, but {counts}.")
    indexes = [value.index for value in given.values() if isinstance(value, pd.Series | pd.DataFrame)]
    if not all(index.equals(indexes[0]) for index in indexes):
        raise InputError(
            f"The pandas indexes of {listing(given)} differ, so their rows may not match. Align them by"
            " label, or pass .to_numpy() to match them by position."
        )
    return indexes[0] if indexes else pd.RangeIndex(sizes["y"])


def splits_of(cv: Any, features: Any, y: Array, groups: Any, *, stratify: bool) -> Splits:
    """The training and test rows of each fold, drawn once so that all the models share them."""
    selection = import_extra("sklearn.model_selection", "sklearn")
    if isinstance(cv, int | np.integer) and groups is not None:
        cv = (selection.StratifiedGroupKFold if stratify else selection.GroupKFold)(cv)
    rows = np.arange(len(y))  # indexing it turns boolean masks and negative indices into row numbers
    splitter = selection.check_cv(cv, y, classifier=stratify)
    splits = [(rows[train], rows[test]) for train, test in splitter.split(features, y, groups)]
    if np.bincount(np.concatenate([test for _, test in splits])).max() > 1:
        raise OptionError(
            t"{option('cv')} tests some rows more than once, so they have no one prediction. Use a k-fold"
            t" splitter, or give each split's score to compare_runs."
        )
    codes = None if groups is None else pd.factorize(np.asarray(groups))[0]
    if codes is not None and any(np.isin(codes[test], codes[train]).any() for train, test in splits):
        raise OptionError(
            t"{option('cv')} trains and tests on rows of the same group. Give a number of folds, or a"
            t" splitter such as StratifiedGroupKFold."
        )
    return splits


def fit_folds(model: Any, features: Any, y: Array, splits: Splits) -> Iterator[tuple[Any, Any]]:
    """Yield a fitted clone of `model` and the test features for each split."""
    (features,) = indexable(features)
    for train, test in splits:
        train_features = take(features, train)
        test_features = take(features, test)
        if get_tags(model).input_tags.pairwise:  # a precomputed kernel has a column for each training row
            train_features = take(train_features, train, axis=1)
            test_features = take(test_features, train, axis=1)
        yield clone(model).fit(train_features, y[train]), test_features


def predict_columns(
    name: str, folds: Iterable[tuple[Any, Any]], classes: list[Any] | None, positive: Any
) -> dict[str, Array]:
    """Concatenate the predictions of `folds`, which are pairs of a fitted model and its test features.

    A regressor or a binary classifier has one column. Other classifiers have one for each class.
    """
    if classes is None:
        return {name: np.concatenate([np.ravel(model.predict(features)) for model, features in folds])}
    fold_scores = []
    fold_decisions = []
    for model, features in folds:
        fold_scores.append(_predict_class_scores(name, model, features, classes))
        if len(classes) == 2 and hasattr(model, "predict_proba") and hasattr(model, "decision_function"):
            fold_decisions.append(
                _compute_decisions(name, model, features)[:, _index_classes(model, classes)]
            )
    scores = np.concatenate(fold_scores)
    if len(classes) > 2:
        return {f"{name}_{label}": column for label, column in zip(classes, scores.T, strict=True)}
    index = classes.index(positive)
    if len(fold_decisions) < len(fold_scores):
        return {name: scores[:, index]}
    return {name: _restore_ranking(scores[:, index], np.concatenate(fold_decisions)[:, index])}


def _index_classes(model: Any, classes: list[Any]) -> list[int]:
    return list(map(np.asarray(model.classes_).tolist().index, classes))


def _predict_class_scores(name: str, model: Any, features: Any, classes: list[Any]) -> Array:
    """Return probabilities, or else decision values, with a column for each of `classes`."""
    trained_classes = np.asarray(model.classes_).tolist()
    if set(trained_classes) != set(classes):
        raise InputError(
            f"{name!r} was trained on the classes {listing(trained_classes)}, and the classes are"
            f" {listing(classes)}. Train on them all; with cv, use fewer or stratified folds."
        )
    if hasattr(model, "predict_proba"):
        return np.asarray(model.predict_proba(features))[:, _index_classes(model, classes)]
    if not hasattr(model, "decision_function"):
        raise InputError(f"{name!r} has neither predict_proba nor a decision_function.")
    return _compute_decisions(name, model, features)[:, _index_classes(model, classes)]


def _compute_decisions(name: str, model: Any, features: Any) -> Array:
    """Return `decision_function` with a column for each of `model.classes_`."""
    decisions = np.asarray(model.decision_function(features))
    if decisions.shape[1:] in ((), (1,)):
        return np.column_stack([-decisions, decisions])
    # Three classes have three pairs, so the shape is not enough. A wrapper such as OneVsRestClassifier turns
    # the pairs back into classes, and then its top column agrees with `predict`.
    if decisions.shape[1] != len(model.classes_) or (
        _contains_ovo_estimator(model)
        and (np.asarray(model.classes_)[decisions.argmax(axis=1)] != model.predict(features)).any()
    ):
        raise InputError(
            f"The decision_function of {name!r} does not have a column for each class. If it scores pairs of"
            ' classes, set decision_function_shape="ovr", which leaves its predictions unchanged.'
        )
    return decisions


def _contains_ovo_estimator(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(map(_contains_ovo_estimator, value))
    return is_estimator(value) and (
        getattr(value, "decision_function_shape", None) == "ovo"
        or _contains_ovo_estimator(list(vars(value).values()))
    )


def _restore_ranking(probabilities: Array, decisions: Array) -> Array:
    """Separate `probabilities` that saturated to one value, in the order of `decisions`.

    Tied values become adjacent doubles, so rank metrics are those of `decisions`, as in scikit-learn's
    scorers, and each probability moves by less than row_count * eps. Probabilities that are not an increasing
    function of `decisions` would move further, and are returned unchanged.
    """
    _, first_rows, ranks = np.unique(decisions, return_index=True, return_inverse=True)
    steps = np.arange(len(first_rows))
    # Non-negative doubles are ordered like their bit patterns, and adjacent ones differ by 1.
    bits = np.abs(probabilities[first_rows], dtype=np.float64).view(np.int64)
    increasing = np.maximum.accumulate(bits - steps) + steps
    restored = np.minimum(increasing, np.float64(1).view(np.int64) - steps[::-1]).view(np.float64)[ranks]
    max_change = len(steps) * np.finfo(np.float64).eps + np.finfo(probabilities.dtype).eps
    return restored if 0 < np.abs(restored - probabilities).max() <= max_change else probabilities
