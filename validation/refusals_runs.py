"""Count false refusals of correct input by `compare_runs`, `predictions` and scikit-learn scorers."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn import metrics, multiclass, pipeline, preprocessing, svm

import compare_auc as ca

KNOWN_METRICS = (
    "AUC",
    "val_accuracy",
    "macro-F1",
    "mAP@0.5",
    "RMSE",
    "test log loss",
    "neg_log_loss",
    "score",
)


def make_long_scores(rng: np.random.Generator, score: str, **keys: Any) -> pd.DataFrame:
    index = pd.MultiIndex.from_product(list(keys.values()), names=list(keys))
    return pd.DataFrame({score: rng.random(len(index))}, index)


def compare_named_scores(rng: np.random.Generator) -> None:
    ca.compare_runs(make_long_scores(rng, str(rng.choice(KNOWN_METRICS)), Dataset=range(6), Model=[1, 2]))


def compare_two_losses(rng: np.random.Generator) -> None:
    scores = make_long_scores(rng, "value", metric=["FID", "rmse"], task=range(6), model=["a", "b"])
    ca.compare_runs(scores, by="metric", higher_is_better=False)


def compare_folds(rng: np.random.Generator) -> None:
    repeats = range(rng.integers(1, 6))
    scores = make_long_scores(rng, "auc", repeat=repeats, fold=range(rng.integers(2, 11)), model=["a", "b"])
    ca.compare_runs(scores.assign(id=np.arange(len(scores)) // 2))


def compare_integer_scores(rng: np.random.Generator, trial_count: int, data_set_count: int) -> None:
    scores = rng.binomial(trial_count, 0.7, (2, 2 * data_set_count))
    ca.compare_runs({"dataset": np.arange(data_set_count).repeat(2), "a": scores[0], "b": scores[1]})


def predict_three_classes(rng: np.random.Generator, model: Any) -> None:
    y = np.arange(60) % 3
    ca.predictions({"m": model}, rng.normal(size=(60, 3)) + np.eye(3)[y], y, cv=2)


def score_predicted_labels(rng: np.random.Generator) -> None:
    y = rng.random(100) < 0.3
    scorer = metrics.make_scorer(lambda y_true, y_pred: np.mean(y_true != y_pred), greater_is_better=False)
    ca.estimate(y, y ^ (rng.random(100) < 0.2), metric=scorer, n_resamples=100, rng=rng)


SIMULATIONS: dict[tuple[str, str], Callable[[np.random.Generator], None]] = {
    ("unknown direction", "common metric names"): compare_named_scores,
    ("shared direction", "two losses, one of them unknown"): compare_two_losses,
    ("folds within run or id", "repeated k-fold with an id for each split"): compare_folds,
    ("key read as a model", "counts out of 100, 3 data sets x 2 rows"): partial(
        compare_integer_scores, trial_count=100, data_set_count=3
    ),
    ("key read as a model", "0/1 scores, 3 data sets x 2 rows"): partial(
        compare_integer_scores, trial_count=1, data_set_count=3
    ),
    ("pairwise decision function", "ovr SVC in a pipeline"): partial(
        predict_three_classes, model=pipeline.make_pipeline(preprocessing.StandardScaler(), svm.SVC())
    ),
    ("pairwise decision function", "ovo SVC in OneVsRestClassifier"): partial(
        predict_three_classes, model=multiclass.OneVsRestClassifier(svm.SVC(decision_function_shape="ovo"))
    ),
    ("predict scorer", "100 predicted labels"): score_predicted_labels,
}


def measure_refusals(rng: np.random.Generator, repetitions: int) -> Iterator[dict[str, Any]]:
    """Yield the number of refusals in `repetitions` calls for each check and setting."""
    for (check, setting), simulate in SIMULATIONS.items():
        refusals = 0
        for _ in range(repetitions):
            try:
                simulate(rng)
            except ca.CompareAucError:
                refusals += 1
        yield {"check": check, "setting": setting, "repetitions": repetitions, "refusals": refusals}
