"""The methods paragraph of a review: which analyses were run, and on which data.

It is written from the result frames, so it says what was done. The wording for each statistical method comes
from `presentation.method_text`, as it does for the footnotes of tables.
"""

from collections import defaultdict
from collections.abc import Iterator

import pandas as pd

from compare_auc.presentation.method_text import (
    OWN_ALLOWANCE,
    adjustment_phrase,
    design_sentences,
    level_sentence,
    margin_sentence,
    method_phrase,
    repetition_sentences,
    widening_reason,
)
from compare_auc.presentation.metric_labels import metric_name
from compare_auc.presentation.result_frames import Row, blocks, rows_of
from compare_auc.presentation.words import counted, joined, percent, plain, sample_size
from compare_auc.review.analyses import Results
from compare_auc.version import __version__

_SCHEMES = {"ovr": "each class against the rest", "ovo": "each pair of classes (Hand and Till, 2001)"}


def describe(results: Results) -> str:
    parts = (_sample, _design, _inference, _widening, _decision, _segments, _risks, _planning)
    sentences = [sentence for part in parts for sentence in part(results)]
    return " ".join([*sentences, f"The analysis used compare_auc {__version__}."])


def _first(frame: pd.DataFrame) -> Row:
    return rows_of(frame.head(1))[0]


def _fullest(frame: pd.DataFrame) -> Row:
    """The first result that used the most rows. A metric such as the group AUC leaves some out."""
    return _first(frame.iloc[[(frame["n_pos"] + frame["n_neg"]).argmax()]])


def _sample(results: Results) -> Iterator[str]:
    row, options, models = _fullest(results.estimates), results.options, results.estimates["model"].nunique()
    subject = (
        "The model was evaluated on" if models == 1 else f"The {models} models were evaluated on the same"
    )
    averages = results.estimates.get("average", pd.Series()).dropna()
    if "n_classes" in row and not averages.str.contains(" ").any():  # no metric is split into two-class parts
        rows = counted(row["n_pos"] + row["n_neg"], "row")
        yield f"{subject} {rows}, in {counted(row['n_classes'], 'class')}."
        yield from (f"The F-score is the {average} average over the classes." for average in averages[:1])
    elif "n_classes" in row or ("class" in results.estimates and "outcome" not in row):
        scheme = _SCHEMES.get(options.get("multi_class", ""), "each label by itself")
        average = options.get("average", "macro")
        yield f"{subject} {counted(row['n_pos'] + row['n_neg'], 'row')}, taking {scheme}."
        yield (
            f"The {row['n_classes']} classes were combined by the {average} average."
            if average
            else "The classes were not averaged."
        )
    elif "outcome" in row:
        yield f"{subject} {sample_size(row)}."
        if "censoring" in results.estimates:
            yield (
                "Censoring weights were conditional, from Kaplan-Meier curves within quantile strata"
                " of each model's score, which assumes that censoring is independent of the event given that"
                " score, and the variances allow for estimating them."
            )
        elif "time" in results.estimates:
            yield (
                "At a horizon, rows were weighted by the Kaplan-Meier curve of censoring, which assumes that"
                " censoring is independent of the risk, and the variances allow for estimating it."
            )
    else:
        sizes = f"{counted(row['n_pos'], 'positive')} and {counted(row['n_neg'], 'negative')}"
        yield f"{subject} {counted(row['n_pos'] + row['n_neg'], 'row')} ({sizes})."
    if options.get("pos_label") is not None:
        yield f"The positive class was {plain(options['pos_label'])}."
    if row["n_dropped"]:
        yield f"Rows with a missing label or score ({row['n_dropped']:,}) were left out for all models."
    if reverse := options.get("reverse"):
        names = list(map(plain, reverse if isinstance(reverse, list) else [reverse]))
        whose = "every model" if reverse is True else joined(names)
        yield f"Lower scores were taken to mean positive for {whose}."


def _design(results: Results) -> Iterator[str]:
    if results.options.get("counts") is not None:
        yield "Each row of the input stood for its count of rows."
    yield from dict.fromkeys(text for row in rows_of(results.estimates) for text in repetition_sentences(row))
    dropped = results.estimates.get("n_clusters_dropped")
    yield from design_sentences(_fullest(results.estimates), None if dropped is None else dropped.max())


def _inference(results: Results) -> Iterator[str]:
    if results.rare_estimates is not None:
        yield "Average precision was added because positives are rare; it does not decide the verdict."
    stratify, seed = results.options.get("stratify"), results.options["rng"]
    pairs = (results.estimates, results.comparisons), (results.rare_estimates, results.rare_comparisons)
    metrics: dict[str, list[str]] = defaultdict(list)  # those that share each account of their method
    for estimates, comparisons in pairs:
        for row, _ in () if estimates is None else blocks(estimates, ["metric"]):
            how = method_phrase(row, stratify, seed)
            if comparisons is not None:
                paired = method_phrase(
                    _first(comparisons[comparisons["metric"] == row["metric"]]), stratify, seed
                )
                how += (
                    ", and differences were paired" if paired == how else f", and in differences by {paired}"
                )
            metrics[how].append(metric_name(row))
    yield from (f"Uncertainty in {joined(names)} was found by {how}." for how, names in metrics.items())


def _widening(results: Results) -> Iterator[str]:
    """What the default interval of an estimate is, and why the interval of any difference was widened."""
    scored = results.estimates[results.estimates["interval"] == "score"]
    if len(scored):
        level, names = (
            percent(scored["confidence_level"].iloc[0]),
            joined(list(map(metric_name, rows_of(scored.drop_duplicates("metric"))))),
        )
        widened = ", widened for rows that so small a sample may lack" if scored["widened"].any() else ""
        yield f"Estimates of {names} have {level} score intervals, after Wilson (1927){widened}."
    frames = results.comparisons, results.rare_comparisons, results.segment_comparisons, results.groups
    rows = [row for frame in frames if frame is not None for row in rows_of(frame)]
    if reasons := [reason for row in rows if (reason := widening_reason(row))]:
        count = "all" if len(reasons) == len(rows) else f"{len(reasons):,}"
        where = "For the difference" if len(rows) == 1 else f"For {count} of the {len(rows):,} differences"
        yield f"{where}, t{reasons[0][1:]}"
        yield f"{OWN_ALLOWANCE}; the full tables give the textbook p-value beside it."


def _decision(results: Results) -> Iterator[str]:
    row = _first(results.estimates if results.comparisons is None else results.comparisons)
    yield level_sentence(row)
    if "null_value" in results.estimates:
        yield "Estimates were tested against given values, which were taken as exact."
    if results.options["reference"] is not None:
        yield f"Each model was compared with {plain(row['reference'])}."
    if results.comparisons is not None and "margin" in results.comparisons:
        yield margin_sentence(rows_of(results.comparisons.dropna(subset="margin").drop_duplicates("metric")))


def _segments(results: Results) -> Iterator[str]:
    if results.segment_comparisons is not None:
        row = _first(results.segment_comparisons)
        yield f"The comparisons were repeated within segments; their {adjustment_phrase(row)}."
    elif results.segment_estimates is not None:
        yield "The estimates were repeated within segments."
    if results.heterogeneity is not None:
        yield "Variation between segments was tested by Brunner, Dette and Munk's F test."
    if results.group_comparisons is not None:
        yield "The comparisons were repeated within each group."
    if results.groups is not None:
        row = _first(results.groups)
        design = "allowing for shared clusters" if "n_clusters" in row else "by unpaired tests"
        yield f"Each model was compared between groups {design}; those {adjustment_phrase(row)}."


def _risks(results: Results) -> Iterator[str]:
    if results.stability is not None:
        yield "The population stability index (PSI) used ten equal shares of the first group's scores."
    if results.roc is not None and "copies" in results.estimates:
        yield "Curves are means over the imputations, and their bands allow for the variation between them."
    if results.calibration_estimates is not None and results.smooth_calibration is None:
        yield "Calibration was measured by the O:E ratio, with its influence-function variance."
    elif results.calibration_estimates is not None:
        yield (
            "Calibration was measured by the intercept with the slope fixed at 1, the slope, the O:E ratio"
            " and the ICI of a loess curve (Austin and Steyerberg, 2019), with influence-function variances."
            " The smooth curve is a logistic regression on a restricted cubic spline of the log odds."
        )
    if results.calibration_comparisons is not None:
        yield "The better calibrated model is the one nearer the ideal; this does not decide the verdict."
    if results.backtest is not None:
        yield (
            "Grades were tested one by one with the binomial and Jeffreys tests, and together with those of"
            " Hosmer and Lemeshow and of Spiegelhalter."
        )
    if results.decision is not None:
        yield "Net benefit is that of Vickers and Elkin (2006)."


def _planning(results: Results) -> Iterator[str]:
    if results.plan is not None:
        yield "The sizes of a further study are from the variance in these data, not the difference seen."
