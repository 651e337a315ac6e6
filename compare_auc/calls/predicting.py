"""From scikit-learn estimators to the frame that the other calls take."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
lazy from sklearn.exceptions import NotFittedError
lazy from sklearn.utils.validation import check_is_fitted

from compare_auc.calls.public import public_call
from compare_auc.errors import InputError, OptionError, import_extra, listing, option
from compare_auc.inputs import messages
from compare_auc.inputs.estimators import fit_folds, predict_columns, shared_index, splits_of
from compare_auc.inputs.outcomes.binary import SCORED_CLASS, positive_label
from compare_auc.inputs.scores import is_estimator


@public_call
def predictions(
    models: Mapping[Any, Any],
    X: Any,
    y: ArrayLike,
    *,
    cv: Any = None,
    groups: ArrayLike | None = None,
    pos_label: Any = None,
) -> pd.DataFrame:
    """Score the rows with scikit-learn estimators, in a frame that the other calls take as `data`.

    Parameters
    ----------
    models : mapping
        Each model's name and its estimator or pipeline. Without `cv`, they must already be fitted.
    X : array-like, frame or sparse matrix
        The features.
    y : array-like
        The true class of each row, or its value if the models are regressors.
    cv : int or splitter, optional
        With it, copies of the models are fitted on the same folds, and each row is scored by the copy that
        did not see it. Rows that no fold tests, as in a time series, are left out.
    groups : array-like, optional
        With `cv`, the patient or user of each row. No group is in both parts of a split. Give the same
        groups to later calls as `cluster`.
    pos_label : scalar, optional
        Of two classes, the one to score. By default it is the later in sorted order, as in scikit-learn.

    Returns
    -------
    pandas.DataFrame
        The column `y_true`, and one for each model with its probabilities, or else its decision function.
        With more than two classes, a model has the columns `name_{class}`. With `cv`, `fold` is last.
        With two classes, probabilities that saturate keep the order of the decision function.

    Examples
    --------
    >>> from sklearn import datasets, naive_bayes, tree
    >>> import compare_auc as ca
    >>> X, y = datasets.load_breast_cancer(return_X_y=True)
    >>> models = {"tree": tree.DecisionTreeClassifier(random_state=0), "bayes": naive_bayes.GaussianNB()}
    >>> scores = ca.predictions(models, X, y, cv=5)
    >>> list(scores)
    ['y_true', 'tree', 'bayes', 'fold']
    >>> ca.compare("y_true", list(models), data=scores, fold="fold")["verdict"].tolist()
    ['better']
    """
    base = import_extra("sklearn.base", "sklearn")
    if not isinstance(models, Mapping) or not models or not all(map(is_estimator, models.values())):
        raise InputError('models must map names to scikit-learn estimators, as in {"forest": forest}.')
    if groups is not None and cv is None:
        raise OptionError(t"{option('groups')} shapes the folds, so it needs {option('cv')}.")
    index, truth = shared_index(X=X, y=y, groups=groups), np.asarray(y)
    truth = truth[:, 0] if truth.shape[1:] == (1,) else truth
    if truth.ndim != 1 or pd.isna(truth).any():
        raise InputError("y must hold one class or value for every row, with none missing.")
    if cv is None:
        _check_fitted(models)
    known = [getattr(model, "classes_", ()) for model in models.values()] if cv is None else []
    classes = None
    if not all(map(base.is_regressor, models.values())):
        classes = sorted(
            {label for labels in (np.unique(truth), *known) for label in np.asarray(labels).tolist()},
            key=_order,
        )
    positive = _positive(classes, pos_label)
    rows, folds, scored = np.arange(len(truth)), {}, list[tuple[str, Any]]()
    if cv is not None:
        splits = splits_of(cv, X, truth, groups, stratify=classes is not None)
        rows = np.concatenate([test for _, test in splits])
        folds = {"fold": np.repeat(np.arange(len(splits)), [len(test) for _, test in splits])}
    for name, model in models.items():
        own = None if base.is_regressor(model) else classes
        fitted = [(model, X)] if cv is None else fit_folds(model, X, truth, splits)
        scored += predict_columns(str(name), fitted, own, positive).items()
    pairs = [("y_true", truth[rows]), *scored, *folds.items()]
    messages.check_distinct(name for name, _ in pairs)
    frame = pd.DataFrame(dict(pairs), index[rows]).iloc[np.argsort(rows)]
    if positive is not None:
        frame.attrs[SCORED_CLASS] = {name: positive for name, _ in scored}
    return frame


def _order(label: Any) -> tuple[bool, Any]:
    return isinstance(label, str), label


def _check_fitted(models: Mapping[Any, Any]) -> None:
    for name, model in models.items():
        try:
            check_is_fitted(model)
        except NotFittedError as error:
            raise InputError(t"{name!r} is not fitted. Fit it first, or give {option('cv')}.") from error


def _positive(classes: list[Any] | None, pos_label: Any) -> Any:
    """The class that a model's one column scores, if there are two."""
    if classes is not None and len(classes) <= 2:
        return positive_label("y", classes, classes[-1] if pos_label is None else pos_label)
    if pos_label is not None:
        raise OptionError(
            t"{option('pos_label')} is for two classes; there are {listing(classes or ()) or 'none'}."
        )
    return None
