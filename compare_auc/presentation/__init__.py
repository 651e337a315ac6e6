"""Result frames as tables, sentences and plots."""

from compare_auc.presentation.benchmarks import benchmark_table, plot_ranks
from compare_auc.presentation.curve_plots import plot_cap, plot_ks, plot_pr, plot_roc
from compare_auc.presentation.leaderboards import leaderboard, significance_matrix
from compare_auc.presentation.power_plot import plot_power
from compare_auc.presentation.result_plots import plot_bootstrap, plot_forest
from compare_auc.presentation.risk_plots import plot_calibration, plot_decision
from compare_auc.presentation.tables import save_table, table
from compare_auc.presentation.time_plot import plot_over_time
from compare_auc.presentation.verdict_text import verdict_sentences, verdict_summary

__all__ = [
    "benchmark_table",
    "leaderboard",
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
    "save_table",
    "significance_matrix",
    "table",
    "verdict_sentences",
    "verdict_summary",
]
