"""Is model B really better than model A, and how much data would you need to know?

Every import is lazy, so that the command starts without numba, pandas or matplotlib.
"""

lazy from compare_auc import metrics
lazy from compare_auc.calls.binned import calibration_curve, score_bands
lazy from compare_auc.calls.core import compare, estimate, omnibus
lazy from compare_auc.calls.cutoffs import best_threshold, confusion_matrix
lazy from compare_auc.calls.distributions import bootstrap, covariance, placements
lazy from compare_auc.calls.drift import psi
lazy from compare_auc.calls.plan import detectable_difference, plan
lazy from compare_auc.calls.point import auc
lazy from compare_auc.calls.predicting import predictions
lazy from compare_auc.calls.recalibrating import recalibrate
lazy from compare_auc.calls.risks import backtest, brier_decomposition, decision_curve
lazy from compare_auc.calls.roc import pr_curve, roc_curve
lazy from compare_auc.calls.running import RunningAUC
lazy from compare_auc.calls.runs import compare_runs
lazy from compare_auc.calls.subgroups import compare_groups, heterogeneity
lazy from compare_auc.calls.summaries import hanley_mcneil
lazy from compare_auc.calls.validation import plan_validation
lazy from compare_auc.datasets import load_demo
lazy from compare_auc.errors import CompareAucError, InputError, MissingExtraError, OptionError
lazy from compare_auc.files import join, read
lazy from compare_auc.inputs.copies import Imputations, Readers, Runs
lazy from compare_auc.inputs.long_layout import Long
lazy from compare_auc.inputs.outcomes.boxes import Boxes
lazy from compare_auc.inputs.outcomes.ordinal import Ordinal
lazy from compare_auc.inputs.outcomes.survival import Survival
lazy from compare_auc.presentation import (
    benchmark_table,
    leaderboard,
    plot_bootstrap,
    plot_calibration,
    plot_cap,
    plot_decision,
    plot_forest,
    plot_ks,
    plot_over_time,
    plot_power,
    plot_pr,
    plot_ranks,
    plot_roc,
    save_table,
    significance_matrix,
    table,
    verdict_sentences,
    verdict_summary,
)
lazy from compare_auc.presentation.decision import passing
lazy from compare_auc.presentation.plan_text import plan_sentences
lazy from compare_auc.presentation.tracking import flatten
lazy from compare_auc.review import report
lazy from compare_auc.version import __version__

__all__ = [
    "Boxes",
    "CompareAucError",
    "Imputations",
    "InputError",
    "Long",
    "MissingExtraError",
    "OptionError",
    "Ordinal",
    "Readers",
    "RunningAUC",
    "Runs",
    "Survival",
    "__version__",
    "auc",
    "backtest",
    "benchmark_table",
    "best_threshold",
    "bootstrap",
    "brier_decomposition",
    "calibration_curve",
    "compare",
    "compare_groups",
    "compare_runs",
    "confusion_matrix",
    "covariance",
    "decision_curve",
    "detectable_difference",
    "estimate",
    "flatten",
    "hanley_mcneil",
    "heterogeneity",
    "join",
    "leaderboard",
    "load_demo",
    "metrics",
    "omnibus",
    "passing",
    "placements",
    "plan",
    "plan_sentences",
    "plan_validation",
    "plot_bootstrap",
    "plot_calibration",
    "plot_cap",
    "plot_decision",
    "plot_forest",
    "plot_ks",
    "plot_over_time",
    "plot_power",
    "plot_pr",
    "plot_ranks",
    "plot_roc",
    "pr_curve",
    "predictions",
    "psi",
    "read",
    "recalibrate",
    "report",
    "roc_curve",
    "save_table",
    "score_bands",
    "significance_matrix",
    "table",
    "verdict_sentences",
    "verdict_summary",
]
