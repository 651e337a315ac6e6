"""The metrics. Each takes its arguments by name, and prints as the text that `metric=` accepts too.

>>> from compare_auc import metrics
>>> str(metrics.partial_auc(max_fpr=0.1))
'partial_auc(max_fpr=0.1)'
"""

from compare_auc.metrics import (
    areas,
    at_threshold,
    box_metrics,
    calibration,
    classification,
    comparable_pairs,
    decisions,
    functions,
    grouped,
    losses,
    operating,
    ranked,
)
from compare_auc.metrics.base import Metric
from compare_auc.metrics.ratio import Ratio
from compare_auc.metrics.scored import Scored

auc, gini, partial_auc = areas.Auc, areas.Gini, areas.PartialAuc
ks, average_precision = ranked.Ks, ranked.AveragePrecision
brier, log_loss = losses.Brier, losses.LogLoss
sensitivity, specificity = operating.Sensitivity, operating.Specificity
precision, recall = operating.Precision, operating.Recall
accuracy, f_score = classification.Accuracy, classification.FScore
balanced_accuracy = classification.BalancedAccuracy
npv, mcc = at_threshold.Npv, classification.Mcc
normalized_entropy = losses.NormalizedEntropy
calibration_slope, calibration_intercept = calibration.CalibrationSlope, calibration.CalibrationIntercept
oe_ratio, ici = calibration.OeRatio, calibration.Ici
net_benefit = decisions.NetBenefit
c_index, somers_d = comparable_pairs.CIndex, comparable_pairs.SomersD
map, mar = box_metrics.MeanAveragePrecision, box_metrics.MeanAverageRecall
group_auc = grouped.GroupAuc
custom = functions.Custom

__all__ = [
    "Metric",
    "Ratio",
    "Scored",
    "accuracy",
    "auc",
    "average_precision",
    "balanced_accuracy",
    "brier",
    "c_index",
    "calibration_intercept",
    "calibration_slope",
    "custom",
    "f_score",
    "gini",
    "group_auc",
    "ici",
    "ks",
    "log_loss",
    "map",
    "mar",
    "mcc",
    "net_benefit",
    "normalized_entropy",
    "npv",
    "oe_ratio",
    "partial_auc",
    "precision",
    "recall",
    "sensitivity",
    "somers_d",
    "specificity",
]
