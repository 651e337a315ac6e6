"""The definition of every result column: its place in a frame, its display label and its meaning."""

from typing import Literal, NamedTuple

type Kind = Literal["text", "value", "p", "count", "number", "flag"]


class Term(NamedTuple):
    """A result column. A `value` is in the metric's units; a `number` is any other real number."""

    label: str
    kind: Kind
    meaning: str


# What the rows counted in `n_pos` and `n_neg` are called, for each value of the `outcome` column.
CLASS_NAMES = {
    None: ("positives", "negatives"),
    "survival": ("events", "other rows"),
    "ordinal": ("high values", "low values"),
    "boxes": ("images with objects", "other images"),
}

# Frames order their columns as here, after any segment keys.
COLUMNS: dict[str, Term] = {
    "resample": Term("Resample", "count", "The resample's number, from 0."),
    "class": Term("Class", "text", "The class taken as positive, with `average=None`."),
    "model": Term("Model", "text", "The model's name."),
    "group": Term("Group", "text", "The group that is compared with the reference group."),
    "reference": Term("Reference", "text", "The model, or group, that is subtracted."),
    "metric": Term("Metric", "text", "The metric's text form."),
    "time": Term("Horizon", "number", "The time by which a survival outcome's events count."),
    "rank": Term("Rank", "count", "The model's place, with 1 the best."),
    "estimate": Term("Estimate", "value", "The metric on the data."),
    "estimate_model": Term("Model estimate", "value", "The metric for `model`, or for `group`."),
    "estimate_reference": Term("Reference estimate", "value", "The metric for `reference`."),
    "difference": Term("Difference", "value", "`model` minus `reference`."),
    "threshold": Term("Threshold", "number", "The cut-off, in the score's own units."),
    "std_error": Term("SE", "value", "The standard error."),
    "std_error_model": Term("Model SE", "value", "The standard error of `estimate_model`."),
    "std_error_reference": Term("Reference SE", "value", "That of `estimate_reference`."),
    "df_model": Term("Model df", "number", "With copies, the degrees of freedom of `estimate_model`."),
    "df_reference": Term("Reference df", "number", "Those of `estimate_reference`."),
    "variance_inflation_model": Term("Model inflation", "number", "With copies, that of `estimate_model`."),
    "variance_inflation_reference": Term("Reference inflation", "number", "That of `estimate_reference`."),
    "median_difference": Term("Median difference", "value", "Hodges and Lehmann's estimate, over data sets."),
    "conf_low": Term("Lower limit", "value", "The lower confidence limit."),
    "conf_high": Term("Upper limit", "value", "The upper confidence limit."),
    "distance_difference": Term(
        "Farther from ideal by", "value", "How much farther `model` is from the ideal than `reference` is."
    ),
    "distance_low": Term("Distance, lower limit", "value", "The lower limit of `distance_difference`."),
    "distance_high": Term("Distance, upper limit", "value", "Its upper limit."),
    "ideal": Term("Ideal", "value", "The best value, for a measure of calibration or the like."),
    "baseline": Term("Chance", "value", "The metric's chance level."),
    "null_value": Term("Tested against", "value", "The value tested against, when `null` is given."),
    "statistic": Term("Statistic", "number", "The test statistic."),
    "df": Term("df", "number", "Its degrees of freedom; infinite where the normal distribution is used."),
    "critical_value": Term("Critical z", "number", "The normal deviate that this look's limits stand at."),
    "p_value": Term("p", "p", "The p-value, not adjusted."),
    "p_wald": Term(
        "Textbook p", "p", "The p-value of Wald's test, from `std_error` alone. For the AUC it is pROC's."
    ),
    "p_adjusted": Term("Adjusted p", "p", "The p-value adjusted over all rows of the same metric."),
    "verdict": Term("Verdict", "text", "better, equivalent, non-inferior, worse or inconclusive."),
    "margin": Term("Margin", "value", "The largest loss that does not matter."),
    "relative_margin": Term(
        "Relative margin", "number", "The margin as a share of the reference's estimate."
    ),
    "p_noninferior": Term(
        "p (non-inferior)", "p", "One-sided and not adjusted; set it against 0.025 for a two-sided 95% level."
    ),
    "p_equivalent": Term("p (equivalent)", "p", "The larger of the two one-sided p-values at the margins."),
    "within_margin": Term(
        "Within margin", "flag", "Whether the difference is shown to lie within both margins."
    ),
    "widened": Term(
        "Widened",
        "flag",
        "Whether the interval is wider than Wald's; for one estimate, because of unseen rows.",
    ),
    "variance_inflation": Term(
        "Variance inflation", "number", "The test's variance over `std_error` squared."
    ),
    "skewness": Term("Skewness", "number", "The skewness of the estimated difference."),
    "resolution": Term(
        "Resolution", "number", "The least difference that these rows could show at this level."
    ),
    "resolution_model": Term(
        "Model resolution",
        "number",
        "With weights or clusters, the same for `estimate_model` against a constant.",
    ),
    "resolution_reference": Term("Reference resolution", "number", "That of `estimate_reference`."),
    "p_omnibus": Term("p (all groups)", "p", "The test that all the groups are equal."),
    "p_heterogeneity": Term("p (varies)", "p", "The test that the difference is the same in all segments."),
    "i_squared": Term("I²", "number", "The share of the segments' scatter that is beyond chance."),
    "could_be_best": Term("Could be best", "flag", "Not distinguishable from the best model."),
    "corrected_estimate": Term(
        "Corrected", "value", "The winner's estimate, less what being picked may add."
    ),
    "rank_model": Term("Mean rank", "number", "Over the runs, with 1 the best."),
    "rank_reference": Term("Ref. mean rank", "number", "Over the runs, with 1 the best."),
    "n_pos": Term(
        "Positives",
        "count",
        "Positive rows, events, the rarest class, an ordinal outcome's upper half, or images with objects.",
    ),
    "n_neg": Term("Negatives", "count", "The other rows."),
    "n_pos_reference": Term("Reference positives", "count", "Positive rows of the reference group."),
    "n_neg_reference": Term("Reference negatives", "count", "Its other rows."),
    "n_boxes": Term("Truth boxes", "count", "The objects in the images, of all sizes and without crowds."),
    "n_runs": Term("Runs", "count", "Data sets, seeds or splits."),
    "n_segments": Term("Segments", "count", "Segments pooled."),
    "n_dropped": Term("Dropped", "count", 'Rows left out by `nan_policy="omit"`.'),
    "n_cells_dropped": Term(
        "Cells dropped", "count", "In multilabel data, single labels left out of the rows kept."
    ),
    "n_clusters": Term("Clusters", "count", "Clusters analysed."),
    "n_clusters_dropped": Term("Clusters dropped", "count", "Clusters with one class, for `group_auc`."),
    "copies": Term("Copies", "text", "What a model is the mean over: runs, readers or imputations."),
    "n_copies": Term("Copies", "count", "How many copies the model has, or is planned to have."),
    "n_copies_reference": Term("Reference copies", "count", "How many the reference has."),
    "copies_share": Term(
        "Copies' share",
        "number",
        "The share of the variance that more copies would remove; the rest is the rows'.",
    ),
    "look": Term("Look", "count", "Which of the planned looks this is."),
    "n_looks": Term("Looks", "count", "How many equally spaced looks are planned."),
    "planned_n": Term("Planned rows", "count", "The rows near which an anytime interval is tightest."),
    "n_folds": Term("Folds", "count", "Cross-validation folds averaged over."),
    "n_classes": Term("Classes", "count", "Classes or labels averaged over."),
    "outcome": Term("Outcome", "text", "The kind of outcome, where it is not a label."),
    "censoring": Term(
        "Censoring",
        "text",
        "Present, and `conditional`, when censoring weights come from strata of the score.",
    ),
    "average": Term(
        "Average", "text", "How classes were averaged, such as `ovr macro`; `binary` is the positive class."
    ),
    "are_risks": Term(
        "Risks", "flag", "Present, and false, when a threshold is on scores that are not risks."
    ),
    "weighted": Term("Weighted", "flag", "Present, and true, when sampling weights were used."),
    "higher_is_better": Term(
        "Higher is better", "flag", "The metric's direction; with `ideal`, that of the distance from it."
    ),
    "method": Term("Method", "text", "How the uncertainty was found."),
    "weighting": Term("Weighting", "text", "How segments were pooled."),
    "n_resamples": Term("Resamples", "count", "Resamples or permutations drawn."),
    "interval": Term("Interval", "text", "The kind of confidence interval."),
    "confidence_level": Term("Level", "number", "The interval's level; tests use one minus it."),
    "alternative": Term("Alternative", "text", "two-sided, greater or less."),
    "p_adjust": Term("Adjustment", "text", "The method behind `p_adjusted`."),
    "n_comparisons": Term("Comparisons", "count", "The size of the family that was adjusted over."),
    "simultaneous": Term("Simultaneous", "flag", "Whether the intervals are adjusted too."),
    "model_warning": Term(
        "Warning",
        "text",
        "Present if a model looks misdescribed: reversed scores, possibly reversed, class below chance,"
        " labels below chance, no matches or two distinct scores.",
    ),
    "reference_warning": Term(
        "Reference warning", "text", "The same for `reference`. Each but the last blocks a gate."
    ),
    "note": Term("Note", "text", "What a reader should know about this row; empty if nothing."),
    # Curves and operating points
    "fpr": Term("False-positive rate", "value", "The share of negatives called positive."),
    "tpr": Term("True-positive rate", "value", "The share of positives called positive."),
    "auc": Term("AUC", "value", "The curve's AUC; in a plan, the reference model's."),
    "auc_low": Term("AUC lower limit", "value", "The lower confidence limit of the curve's AUC."),
    "auc_high": Term("AUC upper limit", "value", "Its upper limit."),
    "recall": Term("Recall", "value", "The share of positives called positive."),
    "precision": Term("Precision", "value", "The share of positives among the rows called positive."),
    "average_precision": Term("Average precision", "value", "The area under the precision-recall steps."),
    "sensitivity": Term("Sensitivity", "value", "The share of positives called positive."),
    "specificity": Term("Specificity", "value", "The share of negatives called negative."),
    "npv": Term("NPV", "value", "The share of negatives among the rows called negative."),
    "accuracy": Term("Accuracy", "value", "The share of rows called rightly."),
    "tp": Term("TP", "count", "Positives called positive."),
    "fp": Term("FP", "count", "Negatives called positive."),
    "fn": Term("FN", "count", "Positives called negative."),
    "tn": Term("TN", "count", "Negatives called negative."),
    "true_class": Term("True class", "text", "In a confusion matrix, the class that the rows are in."),
    "predicted_class": Term("Predicted class", "text", "The class that the model gave them."),
    "share": Term("Share", "value", "Their share of the true class."),
    "criterion": Term("Criterion", "text", "What the best threshold is best at."),
    "bin": Term("Bin", "count", "From 1, for the lowest scores."),
    "band": Term("Band", "count", "From 1, for the most positive scores."),
    "n": Term("Rows", "count", "All rows, of both classes."),
    "score_low": Term("Lowest score", "number", "The lowest score in the band."),
    "score_high": Term("Highest score", "number", "The highest score in the band."),
    "mean_score": Term("Mean score", "number", "The mean score in the band."),
    "positive_rate": Term("Positive rate", "value", "The share of positives in the band."),
    "cumulative_capture": Term("Captured", "value", "The share of all positives in this band or above."),
    "lift": Term("Lift", "number", "The band's positive rate over the overall one."),
    "cumulative_lift": Term("Cumulative lift", "number", "The same for this band and those above."),
    "psi": Term("PSI", "value", "The population stability index, or one bin's part of it."),
    "n_bins": Term("Bins", "count", "Bins used; ties can make it differ from the number asked for."),
    "n_expected": Term("Expected rows", "count", "Rows in the earlier sample."),
    "n_actual": Term("Actual rows", "count", "Rows in the later sample."),
    # Calibration and decisions
    "strategy": Term("Curve", "text", "smooth or isotonic, for a calibration curve without bins."),
    "net_benefit": Term(
        "Net benefit", "value", "True positives less weighted false positives, for each row."
    ),
    "difference_low": Term("Difference, lower limit", "value", "On a decision curve, that of `difference`."),
    "difference_high": Term("Difference, upper limit", "value", "Its upper limit."),
    "brier": Term("Brier score", "number", "Miscalibration, less discrimination, plus uncertainty."),
    "miscalibration": Term(
        "Miscalibration", "number", "What isotonic recalibration takes off the Brier score."
    ),
    "discrimination": Term(
        "Discrimination", "number", "What the recalibrated scores gain on the prevalence."
    ),
    "uncertainty": Term("Uncertainty", "number", "The Brier score of predicting the prevalence."),
    "grade": Term("Grade", "text", "The rating grade."),
    "p_binomial": Term("p (binomial)", "p", "The exact one-sided test that a grade's forecast is too low."),
    "p_jeffreys": Term("p (Jeffreys)", "p", "The same test, from Jeffreys' prior."),
    "hosmer_lemeshow": Term("Hosmer-Lemeshow", "number", "The chi-square statistic over all the grades."),
    "p_hosmer_lemeshow": Term("p (Hosmer-Lemeshow)", "p", "Its p-value, on `df` degrees of freedom."),
    "spiegelhalter": Term(
        "Spiegelhalter z", "number", "The Brier score's excess over its expectation, in SEs."
    ),
    "p_spiegelhalter": Term("p (Spiegelhalter)", "p", "Its two-sided p-value."),
    # Plans
    "n_more": Term("More rows", "count", "Rows to add to the pilot's, class by class."),
    "n_pos_more": Term(
        "More positives", "count", "The positives among them, if `prevalence` is not the pilot's."
    ),
    "n_low": Term(
        "Rows, low", "count", "The least `n` that the pilot's noise, or a `spread` of 0.5 to 2, allows."
    ),
    "n_high": Term("Rows, high", "count", "The greatest."),
    "n_clusters_more": Term("More clusters", "count", "Clusters to add to the pilot's."),
    "delta": Term("Difference", "number", "The true difference planned for: the model minus `auc`."),
    "width": Term("Width", "number", "The full width of the confidence interval."),
    "power": Term("Power", "number", "The chance of reaching the goal."),
    "power_error": Term("Power SE", "number", "The Monte Carlo standard error of a simulated power."),
    "prevalence": Term("Prevalence", "number", "The share of rows that are positive."),
    "correlation": Term("Correlation", "number", "The assumed correlation of two scores within a class."),
    "spread": Term("Spread", "number", "The assumed SD of the positives' scores over the negatives'."),
    "cluster_size": Term("Cluster size", "number", "The assumed rows in a cluster."),
    "icc": Term("ICC", "number", "The assumed intraclass correlation."),
    "positive_share": Term("Positives' share", "number", "The share of the variance due to positives."),
    "n_pilot": Term("Pilot rows", "count", "Rows in the pilot."),
    "detectable": Term("Detectable today", "number", "The difference that the pilot detects with 80% power."),
    "design": Term("Design", "text", "paired, unpaired or one-sample."),
    "goal": Term("Goal", "text", "superiority, non-inferiority, equivalence, or precision for a width."),
    "solved_for": Term("Solved for", "text", "n, power or delta."),
    "decides": Term("Decides", "flag", "Whether this criterion needs the most rows."),
    "n_simulations": Term("Simulations", "count", "Studies simulated."),
}
