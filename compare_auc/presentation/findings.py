"""The paragraphs that state the findings in words, before a table."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from compare_auc.presentation.cells import decimals_for, roundings
from compare_auc.presentation.decision import Decision, decide
from compare_auc.presentation.headline import Standing, headline, merge_rankings, open_pair, standings
from compare_auc.presentation.method_text import p_phrase
from compare_auc.presentation.metric_labels import metric_name
from compare_auc.presentation.recommendation import format_recommendation, format_warnings, remove_warnings
from compare_auc.presentation.result_frames import (
    UNSETTLED,
    Row,
    blocks,
    is_significant,
    rows_of,
    segment_keys,
)
from compare_auc.presentation.verdict_text import (
    interval_phrase,
    summarize_verdicts,
    verdict_sentences,
)
from compare_auc.presentation.words import counted, joined, plain, segment_name
lazy from compare_auc.calls.plan import detectable_difference

MOST_SENTENCES = 6  # with more rows than this, the table is quicker to read than sentences


def comparison_lead(frame: pd.DataFrame, decision: Decision | None = None) -> list[str]:
    """The paragraphs that introduce a table of comparisons: any warnings, the findings and the decision."""
    findings, recommendation, details = describe_comparisons(frame, decision or decide(frame))
    return [*format_warnings(frame), *findings, *recommendation, *details]


class ComparisonText(NamedTuple):
    """The paragraphs on a table of comparisons."""

    findings: list[str]
    recommendation: list[str]
    details: list[str]  # the open questions, and what the data could have detected


def describe_comparisons(
    frame: pd.DataFrame, decision: Decision, all_pairs: pd.DataFrame | None = None
) -> ComparisonText:
    """Describe the comparisons in `frame`, leaving any warnings to `format_warnings`.

    A single comparison is described in full. Several are introduced by the best model, or else by a count of
    their verdicts. If there are only a few, a short sentence on each follows.
    """
    found = standings(frame)
    ranked = merge_rankings(found, standings(all_pairs) if found and all_pairs is not None else [])
    recommendation = format_recommendation(found, ranked, decision) if found else []
    if len(frame) == 1:
        return ComparisonText(
            verdict_sentences(remove_warnings(frame)), recommendation, detectable_sentences(frame)
        )
    if found and len(found[0].estimates) > 2:
        return ComparisonText(headline(found, ranked), recommendation, _open_question(found))
    sentences = verdict_sentences(frame, brief=True) if len(frame) <= MOST_SENTENCES else []
    caution = " Inconclusive does not mean equal." if (frame["verdict"] == "inconclusive").any() else ""
    summary = summarize_verdicts(frame) + caution * (not found)
    return ComparisonText([summary], recommendation, [*sentences, *detectable_sentences(frame)])


def _open_question(found: list[Standing]) -> list[str]:
    """The closest comparison that matters, in full."""
    if (row := open_pair(found)) is None:
        return []
    frame = pd.DataFrame([row])
    return [" ".join([*verdict_sentences(frame, brief=True), *detectable_sentences(frame)])]


def _few_rows(frame: pd.DataFrame) -> list[tuple[str, Row]]:
    """Each row, with the words that name its segment. A frame with too many rows to describe gives none."""
    keys, rows = segment_keys(frame), rows_of(frame) if len(frame) <= MOST_SENTENCES else []
    return [(f"For {name}: " if (name := segment_name(row, keys)) else "", row) for row in rows]


def estimate_sentences(frame: pd.DataFrame) -> list[str]:
    """A sentence for each row of an `estimate` result, unless there are too many rows."""
    rows, sentences = _few_rows(frame), []
    for (where, row), rounding in zip(rows, roundings([row for _, row in rows]), strict=True):
        model, metric = plain(row["model"]), metric_name(row)
        if "estimate" not in row:
            sentences.append(f"{where}{model} could not be analysed on {metric}.")
            continue
        interval = "".join(f" ({text})" for text in interval_phrase(row, rounding.of_estimate))
        value = rounding.of_estimate(row["estimate"]).text
        sentences.append(f"{where}{model} has {metric} {value}{interval}{_against_null(row)}.")
    return sentences


def null_sentences(frame: pd.DataFrame) -> list[str]:
    """The estimates that were tested against a `null`; if there are many, those that are shown to differ."""
    tested = frame.dropna(subset="null_value")
    if len(tested) <= MOST_SENTENCES:
        return estimate_sentences(tested)
    differing = tested[["p_value" in row and is_significant(row, "p_value") for row in rows_of(tested)]]
    count = (
        f"A difference from the given value is shown for {len(differing):,} of the {len(tested):,} estimates."
    )
    return [count, *estimate_sentences(differing)]


def _against_null(row: Row) -> str:
    null = row.get("null_value", row.get("ideal", row.get("baseline")))
    if null is None or "p_value" not in row:
        return ""
    name = f"{null:.4g}" if "null_value" in row else f"the ideal of {null:g}" if "ideal" in row else "chance"
    higher = {"greater": True, "less": False}.get(row["alternative"], row["estimate"] > null)
    if "ideal" in row or "higher_is_better" not in row:
        side = "above" if higher else "below"
    else:
        side = "better than" if higher == row["higher_is_better"] else "worse than"
    if is_significant(row, "p_value"):
        return f", {side} {name}"
    return f", not shown to {'differ from' if row['alternative'] == 'two-sided' else f'be {side}'} {name}"


def omnibus_sentences(frame: pd.DataFrame) -> list[str]:
    """A sentence for each row of an `omnibus` result, unless there are too many rows."""
    sentences = []
    for where, row in _few_rows(frame):
        metric = metric_name(row)
        if "p_value" not in row:
            sentences.append(f"{where}The models could not be tested on {metric}.")
            continue
        differ = (
            "The models differ" if is_significant(row, "p_value") else "The models are not shown to differ"
        )
        sentences.append(f"{where}{differ} in {metric} ({p_phrase(row, 'p_value')}).")
    return sentences


def heterogeneity_sentences(frame: pd.DataFrame, noun: str = "segment") -> list[str]:
    """A sentence for each row of a `heterogeneity` result, unless there are too many rows."""
    sentences = []
    for _, row in _few_rows(frame):
        pair = f"{plain(row['model'])} and {plain(row['reference'])}"
        gap = f"The {metric_name(row)} difference between {pair}"
        if "p_heterogeneity" not in row:
            sentences.append(f"{gap} cannot be tested for variation: fewer than two {noun}s have a variance.")
            continue
        varies = "varies" if is_significant(row, "p_heterogeneity") else "is not shown to vary"
        segments = counted(row["n_segments"], noun)
        sentences.append(f"{gap} {varies} over {segments} ({p_phrase(row, 'p_heterogeneity')}).")
    return sentences


def grade_sentences(frame: pd.DataFrame) -> list[str]:
    """A sentence on each model of a `backtest` result, unless there are too many."""
    keys, sentences = segment_keys(frame), []
    for first, own in blocks(frame, [*keys, "model"]):
        low = [
            plain(row.get("grade")) or "(none)"
            for row in rows_of(own)
            if "p_jeffreys" in row and is_significant(row, "p_jeffreys") and row["n_pos"] > 0
        ]
        found = (
            f"too low in {len(low):,} of {counted(len(own), 'grade')} ({joined(low)})"
            if low
            else "not shown to be too low in any grade"
        )
        where = f"For {name}: " if (name := segment_name(first, keys)) else ""
        sentences.append(f"{where}The forecasts of {plain(first['model'])} are {found}, by Jeffreys' test.")
        if "p_hosmer_lemeshow" in first:
            differ = "differ" if is_significant(first, "p_hosmer_lemeshow") else "are not shown to differ"
            p = p_phrase(first, "p_hosmer_lemeshow")
            forecast, seen = (
                np.nansum(own[name] * own["n"]) / own["n"].sum() for name in ("mean_score", "positive_rate")
            )
            sentences[-1] += (
                f" Over all the grades, they average {forecast:.2%} against an observed {seen:.2%}, and"
                f" {differ} from the outcomes (Hosmer-Lemeshow {p})."
            )
    return sentences if len(sentences) <= MOST_SENTENCES else []


def detectable_sentences(frame: pd.DataFrame) -> list[str]:
    """State the difference that the data had 80% power to detect, where no gain or loss was shown."""
    unsettled = frame[frame["verdict"].isin(UNSETTLED)]
    if unsettled.empty or "rank_model" in frame:  # a comparison of runs has no rows to plan from
        return []
    sizes, sentences = detectable_difference(unsettled).dropna(), []
    named = {row["metric"]: row for row in rows_of(unsettled.drop_duplicates("metric"))}
    for metric, own in sizes.groupby(unsettled["metric"], sort=False):
        low, high = (f"{size:.{decimals_for(size, 3)}f}" for size in (own.min(), own.max()))
        span = low if low == high else f"{low} to {high}, depending on the comparison"
        subject = "These data" if len(frame) == 1 else "Where no difference is shown, these data"
        sentences.append(
            f"{subject} had 80% power to detect a difference in {metric_name(named[metric])} of {span}."
        )
    return sentences


def group_sentences(frame: pd.DataFrame) -> list[str]:
    """A sentence on each model's test across all groups in `compare_groups`, unless there are too many."""
    tests = frame.drop_duplicates([*segment_keys(frame), "model", "metric"]).dropna(subset="p_omnibus")
    return [
        f"{where}The {metric_name(row)} of {plain(row['model'])}"
        f" {'differs' if is_significant(row, 'p_omnibus') else 'is not shown to differ'} between the groups"
        f" ({p_phrase(row, 'p_omnibus')})."
        for where, row in _few_rows(tests)
    ]
