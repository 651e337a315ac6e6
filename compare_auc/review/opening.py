"""The paragraphs that open a review: the main result, what to do next, and whatever might qualify them."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from compare_auc.presentation.decision import MEETS
from compare_auc.presentation.findings import (
    MOST_SENTENCES,
    ComparisonText,
    describe_comparisons,
    estimate_sentences,
    grade_sentences,
    group_sentences,
    null_sentences,
)
from compare_auc.presentation.headline import headline, standings
from compare_auc.presentation.recommendation import format_warnings, remove_warnings
from compare_auc.presentation.result_frames import blocks, is_significant, rows_of, segment_keys
from compare_auc.presentation.verdict_text import summarize_verdicts, verdict_sentences
from compare_auc.presentation.words import counted, plain, segment_name
from compare_auc.review.analyses import Results

_MOST_NOTES = 5


def groups_differ(frames: Mapping[str, Any]) -> bool:
    """Whether a test shows that a model's value, or a difference of two, varies between the groups."""
    tests = {"groups": "p_omnibus", "group_heterogeneity": "p_heterogeneity"}
    return any(
        column in row and is_significant(row, column)
        for name, column in tests.items()
        if frames.get(name) is not None
        for row in rows_of(frames[name][[column, "confidence_level"]])
    )


def leads_with_groups(results: Results) -> bool:
    """Whether the groups differ, or a model passes when they are pooled and yet only in some of them."""
    if results.group_comparisons is not None and results.comparisons is not None:
        keys = [*segment_keys(results.comparisons), "metric", "model", "reference"]
        shown = MEETS["non-inferior"]
        if results.options["reference"] is None:  # either model of a pair may then be the one that passes
            shown += ("worse",)
        passed = results.comparisons[results.comparisons["verdict"].isin(shown)]
        within = results.group_comparisons.dropna(subset="p_value").merge(passed[keys])
        if (within.groupby(keys)["verdict"].nunique() > 1).any():
            return True
    return groups_differ(vars(results))


def verdict(results: Results) -> list[str]:
    key = "" if results.group_estimates is None else segment_keys(results.group_estimates)[0]
    findings, recommendation, details = _describe_overall(results)
    if leads_with_groups(results):
        by_group, tests = _describe_groups(results, key)
        findings[0] = f"With the groups pooled: {findings[0]}"
        paragraphs = [*by_group, *recommendation, *tests, *findings, *details]
    else:
        paragraphs = [*findings, *recommendation, *details]
        if results.groups is not None and results.groups["p_omnibus"].notna().any():
            paragraphs.append(f"The results are not shown to differ by {plain(key)}.")
    if (segments := results.segment_comparisons) is not None:
        paragraphs.append(
            f"Within segments{':' if len(segments) == 1 else ','} {summarize_verdicts(segments)}"
        )
    if results.backtest is not None:
        paragraphs += grade_sentences(results.backtest)
    if results.comparisons is None or len(results.comparisons) > 1:  # a lone comparison states its own notes
        notes = remove_warnings(results.estimates)["note"].unique()
        paragraphs += [f"Note: {plain(note)}" for note in notes[:_MOST_NOTES] if note]
    estimates = (results.estimates, results.segment_estimates, results.group_estimates)
    return [*format_warnings(*(frame for frame in estimates if frame is not None)), *paragraphs]


def _describe_overall(results: Results) -> ComparisonText:
    nulls = null_sentences(results.estimates) if "null_value" in results.estimates else []
    if results.comparisons is None or results.gate is None:
        count = f"{counted(len(results.estimates), 'estimate')} follow."
        return ComparisonText(estimate_sentences(results.estimates) or [count, *nulls], [], [])
    text = describe_comparisons(results.comparisons, results.gate, results.all_pairs)
    return text._replace(details=[*text.details, *nulls])


def _within_groups(within: pd.DataFrame, key: str) -> list[str]:
    parts = list(blocks(within, [key]))
    if len(parts) > MOST_SENTENCES:
        return [f"Within them, {summarize_verdicts(within)}"]
    if len(within) == len(parts):
        return verdict_sentences(within, brief=True)
    sentences = []
    for row, own in parts:
        own = own.drop(columns=key)
        found = standings(own)
        summary = headline(found) if found else [summarize_verdicts(own)]
        sentences.append(f"For {segment_name(row, [key]) or 'the rest'}: {' '.join(summary)}")
    return sentences


def _describe_groups(results: Results, key: str) -> tuple[list[str], list[str]]:
    """Return the paragraphs on each group's result, and those on the tests between the groups."""
    tests = [] if results.groups is None else group_sentences(results.groups)
    if results.group_comparisons is None:
        return [" ".join([f"The results differ by {plain(key)}.", *tests])], []
    if groups_differ({"group_heterogeneity": results.group_heterogeneity}):
        lead = f"The results differ by {plain(key)}, so judge each group by itself."
    elif groups_differ(vars(results)):
        lead = f"The results differ by {plain(key)}."
    else:
        lead = (
            f"The verdict is not the same for each {plain(key)}, though no test shows that the groups differ."
        )
    opening = [lead, *_within_groups(results.group_comparisons, key)]
    is_short = len(results.group_comparisons) <= MOST_SENTENCES
    return [" ".join(opening)] if is_short else opening, tests
