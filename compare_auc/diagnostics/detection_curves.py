"""A detector's interpolated precision-recall curve, and the choice of curve for each kind of outcome."""

from collections.abc import Callable
from functools import singledispatch

import numpy as np

from compare_auc.diagnostics.curves import pr_columns
from compare_auc.errors import OptionError, option
from compare_auc.inference.estimate_columns import Columns
from compare_auc.inputs.outcomes.binary import Binary
from compare_auc.inputs.outcomes.outcome import Outcome
from compare_auc.inputs.outcomes.scenes import Scenes
from compare_auc.kernels.resample_boxes import RECALL_STEPS
from compare_auc.metrics.box_metrics import MeanAveragePrecision
from compare_auc.metrics.scored import Scored

type Curve = Callable[[Scored, int], Columns]


@singledispatch
def precision_recall(outcome: Outcome, iou: float | None) -> Curve:
    """Return the function that gives one model's precision-recall curve in one segment."""
    raise OptionError("A precision-recall curve needs one column of labels with two classes, or boxes.")


@precision_recall.register
def _of_labels(outcome: Binary, iou: float | None) -> Curve:
    if iou is not None:
        raise OptionError(t"{option('iou')} applies only to boxes. Leave it out.")
    return pr_columns


@precision_recall.register
def _of_boxes(outcome: Scenes, iou: float | None) -> Curve:
    metric = MeanAveragePrecision(iou)

    def columns(scored: Scored, segment: int) -> Columns:
        curves = metric.curves(scored)
        precision = curves.sum(axis=0) / len(curves)
        return {
            "recall": np.linspace(0, 1, RECALL_STEPS + 1),
            "precision": precision,
            "average_precision": precision.mean(),
            "metric": str(metric),
        }

    return columns
