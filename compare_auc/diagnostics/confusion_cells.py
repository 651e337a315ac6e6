"""The confusion matrix of a model's own calls, with any number of classes."""

import numpy as np
import pandas as pd
lazy from scipy import sparse

from compare_auc.arrays import Array
from compare_auc.inference.estimate_columns import Columns
from compare_auc.inputs.outcomes.predicted import predicted_of
from compare_auc.inputs.sample import Sample


def _matrix(sample: Sample, model: str) -> Array:
    """True classes x predicted classes. Sampling weights are scaled to add up to the number of rows."""
    predicted = predicted_of(sample.outcome)
    codes, shares = predicted.calls(model)
    weights = sample.row_weights
    cells = (sparse.csr_array((weights, (predicted.actual, codes)), shares.shape[::-1]) @ shares).toarray()
    return cells * sample.n_rows / cells.sum() if sample.weighted and len(sample) else cells


def confusion_cells(sample: Sample) -> tuple[Array, Columns]:
    """The segment of each result row, and a row for each model, true class and predicted class."""
    labels = pd.Series(predicted_of(sample.outcome).labels).array
    shape = len(sample.segments), len(sample.models), len(labels), len(labels)
    parts = map(sample.only, range(len(sample.segments)))
    cells = np.array([[_matrix(part, model) for model in sample.models] for part in parts])
    segment, model, true, called = np.indices(shape, np.int32).reshape(4, -1)
    in_class = cells.sum(axis=-1, keepdims=True)
    are_whole = not sample.weighted and not (cells % 1).any()
    return segment, {
        "model": np.array(sample.models, object)[model],
        "true_class": labels.take(true),
        "predicted_class": labels.take(called),
        "n": cells.ravel().astype(np.int64 if are_whole else np.float64),
        "share": (cells / np.where(in_class > 0, in_class, np.nan)).ravel(),
    }
