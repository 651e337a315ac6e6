"""False refusals of the check for stacked rows, and false warnings about weak models."""

import itertools

import numpy as np
import pandas as pd
from scipy import signal

import compare_auc as ca

ORDERS = {
    "random order": lambda frame: frame,
    "sorted by label": lambda frame: frame.sort_values("y", kind="stable"),
    "sorted by label and score": lambda frame: frame.sort_values(["y", "a"]),
    "sorted by score": lambda frame: frame.sort_values("a"),
    "sorted by fold, label and score": lambda frame: frame.sort_values(["fold", "y", "a"]),
    "labels in rotation": lambda frame: frame.sort_values(["position", "y"]),
}


def simulate_rows(rng, row_count, autocorrelation):
    """Return distinct rows with round class sizes, in five stratified folds."""
    y = rng.permutation(np.arange(row_count) % 2)
    common = signal.lfilter([1], [1, -autocorrelation], rng.normal(size=row_count))
    scores = {
        "a": common + y + rng.normal(size=row_count),
        "b": np.round(common + y + rng.normal(size=row_count)),
    }
    frame = pd.DataFrame({"y": y, **scores})
    position = frame.groupby("y").cumcount()
    return frame.assign(position=position, fold=position % 5)


def is_refused(frame, fold):
    try:
        ca.compare("y", ["a", "b"], data=frame.reset_index(drop=True), fold=fold)
    except ca.InputError:
        return True
    return False


def measure_refusals(rng, repetitions):
    designs = [(0, None), (0, "fold"), (0.9, None)]
    for (order, arrange), row_count, (autocorrelation, fold) in itertools.product(
        ORDERS.items(), (60, 2000), designs
    ):
        frames = (arrange(simulate_rows(rng, row_count, autocorrelation)) for _ in range(repetitions))
        yield {
            "check": "stacked rows",
            "setting": f"{order}, {row_count} rows, autocorrelation {autocorrelation}, fold={fold}",
            "repetitions": repetitions,
            "refusals": sum(is_refused(frame, fold) for frame in frames),
        }
    study_count = 10 * repetitions
    for row_count, shift, metric in itertools.product((20, 100, 1000), (0, 0.2), ("auc", "accuracy")):
        y = np.arange(study_count * row_count) % 4 == 0
        scores = rng.normal(size=len(y)) + shift * y
        study = np.arange(len(y)) // row_count
        result = ca.estimate(y, scores if metric == "auc" else scores > 0, metric=metric, by=study)
        yield {
            "check": "below chance",
            "setting": f"{metric}, {row_count} rows, classes {shift} SD apart",
            "repetitions": study_count,
            "refusals": int(result.reindex(columns=["model_warning"]).fillna("").ne("").sum().item()),
        }
