"""How a result was found, in words, read from the columns of one row of a result frame.

A table's footnote uses the short sentences of `setting_sentences`. A review's methods paragraph uses the
longer wording at the end of this file, which cites its sources.
"""

from collections.abc import Iterator, Sequence

from compare_auc.levels import significance_level
from compare_auc.presentation.cells import p_cell
from compare_auc.presentation.metric_labels import metric_name
from compare_auc.presentation.result_frames import Row
from compare_auc.presentation.words import capital, counted, joined, percent, plain
from compare_auc.settings import TEXTBOOK

OWN_ALLOWANCE = "This allowance is compare_auc's own"
_WIDENED = "Some intervals are wider than the textbook ones, by compare_auc's own allowance."
_BY_DISTANCE = "Where there is an ideal, the test is of the distance from it."
_POOLED = "Pooled over"
SELF_CONTAINED = (
    _WIDENED,
    _BY_DISTANCE,
    _POOLED,
)  # sentences that start so need not say which rows they are for
_NAMES = {
    "delong": "DeLong",
    "hanley-mcneil": "Hanley-McNeil",
    "influence": "influence function",
    "venkatraman": "Venkatraman's test of the whole ROC curves",
    "mcnemar": "McNemar's exact test",
    "wilcoxon": "Wilcoxon signed-rank",
    "hodges-lehmann": "Hodges-Lehmann",
    "friedman": "Friedman",
    "nadeau-bengio": "Nadeau-Bengio corrected t",
    "obuchowski": "Obuchowski-McClish",
    "wald": "Wald",
    "newcombe": "Newcombe",
    "bca": "BCa",
    "holm": "Holm",
    "bonferroni": "Bonferroni",
    "sidak": "Sidak",
    "simes-hochberg": "Hochberg",
    "holm-sidak": "Holm-Sidak",
    "hommel": "Hommel",
    "fdr_bh": "Benjamini-Hochberg",
    "fdr_by": "Benjamini-Yekutieli",
    "fdr_tsbh": "two-stage Benjamini-Hochberg",
    "fdr_tsbky": "Benjamini-Krieger-Yekutieli",
    "fdr_gbs": "Gavrilov-Benjamini-Sarkar",
    "max-t": "max-T",
}
_CITED_METHODS = {
    "delong": "DeLong's method (DeLong et al., 1988)",
    "hanley-mcneil": "the formulas of Hanley and McNeil (1982, 1983)",
    "influence": "the influence function",
    "bootstrap": "the bootstrap",
    "mcnemar": "McNemar's exact test",
    "permutation": "a permutation test that swaps the two models within rows",
    "venkatraman": "Venkatraman and Begg's (1996) permutation test of the whole ROC curves",
}


def method_name(value: str) -> str:
    """The name by which readers know a method, a kind of interval or a p-value adjustment."""
    return _NAMES.get(value, plain(value))


def p_phrase(row: Row, column: str) -> str:
    """One of the row's p-values, as `p = 0.114` or `p < 0.001`."""
    text = p_cell(row[column], level=row.get("confidence_level", 0.95)).text
    return f"p < {text[1:]}" if text.startswith("<") else f"p = {text}"


def is_adjusted(row: Row) -> bool:
    """Whether a row's test was adjusted over several comparisons."""
    return row.get("p_adjust", "none") != "none" and row.get("n_comparisons", 2) > 1


def _is_textbook(row: Row) -> bool:
    """Whether a difference has the default interval, which is Wald's unless the row is widened."""
    return row.get("interval") == "score" and "widened" in row and "difference" in row


def widening_reason(row: Row) -> str:
    """Why a row's interval is wider than the textbook one, as a sentence; empty if it is not."""
    if not row.get("widened"):
        return ""
    if "difference" not in row:
        return "The interval is widened, because the sample may lack the rare rows that a model gets wrong."
    designs = {
        "the overlap of the folds' training sets": row.get("n_folds", 1) > 1,
        "the number of clusters": "n_clusters" in row,
        "the unequal weights": row.get("weighted"),
        f"the number of {row.get('copies')}": row.get("copies_share"),
        "the censoring weights": "time" in row,
        "the number of segments": row.get("weighting") == "random",
    }
    if allowed := [name for name, applies in designs.items() if applies]:
        cause = f"it allows for {joined(allowed)}, and for rows that the sample may lack"
    else:
        cause = "it rests on few rows, and the sample may lack others that would change it"
    return f"The interval is wider than the textbook one, because {cause}."


def margin_phrase(row: Row) -> str:
    """A row's margin, as `0.005` or `1% of the reference`."""
    return (
        f"{percent(row['relative_margin'])} of the reference"
        if "relative_margin" in row
        else f"{row['margin']:g}"
    )


def setting_sentences(row: Row, details: bool) -> Iterator[str]:
    """A short sentence for each setting behind the row, for a table's footnote."""
    if "time" in row and "metric" not in row:
        yield f"At time {plain(row['time'])}."
    if details:
        yield from repetition_sentences(row)
    else:
        yield from _briefly_repeated(row)
    if row.get("weighted"):
        yield "Sampling weights were used."
    if "censoring" in row:
        yield "Censoring weights: conditional on each model's score."
    if row.get("average") == "binary":
        yield from ["The F-score is that of the positive class."] * details
    elif "average" in row and (details or " " in row["average"]):  # an F-score's is in its name
        yield f"Average: {plain(row['average'])}."
    method = [method_name(row["method"])] if "method" in row else ["bootstrap"] if "criterion" in row else []
    method += [counted(row["n_resamples"], "resample")] if "n_resamples" in row else []
    method += [counted(row["n_simulations"], "run")] if "n_simulations" in row else []
    yield from (f"{capital(name)}: {plain(row[name])}." for name in ("design", "goal") if name in row)
    if method:
        yield f"Method: {', '.join(method)}."
    yield from _interval(row, details)
    if reason := widening_reason(row):
        yield f"{reason} {OWN_ALLOWANCE}." if details else _WIDENED
    if "distance_difference" in row:
        yield _BY_DISTANCE
    yield from _test(row, details)
    yield from _adjustment(row)
    if "p_omnibus" in row and "rank_model" in row:
        yield f"Friedman's test that all the models are equal: {p_phrase(row, 'p_omnibus')}."
    yield from _grade_tests(row)
    if "margin" in row:
        yield f"Margin: {margin_phrase(row)}."
        if "p_noninferior" in row and row.get("alternative") == "two-sided" and "confidence_level" in row:
            level = significance_level(row["confidence_level"]) / 2
            yield f"Level of the margin's one-sided p: {level:.3g}."


def _briefly_repeated(row: Row) -> Iterator[str]:
    if "copies" in row:
        rule = {"imputations": " by Rubin's rules", "readers": " by the Obuchowski-Rockette-Hillis method"}
        for count in (row.get(name, 1) for name in ("n_copies", "n_copies_reference")):
            if count > 1:
                yield f"{_POOLED}: {count:,.0f} {row['copies']}{rule.get(row['copies'], '')}."
    yield from _looks(row)


def repetition_sentences(row: Row) -> Iterator[str]:
    """How copies of the models, and repeated looks, were allowed for."""
    if "copies" in row and (count := max(row.get("n_copies", 2), row.get("n_copies_reference", 0))) > 1:
        methods = {
            "runs": "The variance allows for new runs as well as new rows.",
            "readers": "The variance allows for new readers as well as new rows"
            " (Obuchowski-Rockette-Hillis).",
            "imputations": "They are pooled by Rubin's rules.",
            "fixed readers": "The variance allows for new rows only.",
        }
        how = methods.get(row["copies"], "The variance allows for both, as well as for new rows.")
        number = f"{count:,.0f}" if "n_copies" in row else "the"
        yield f"Estimates are means over {number} {row['copies']}. {how}"
    yield from _looks(row)


def _looks(row: Row) -> Iterator[str]:
    if "look" in row:
        yield f"This is look {row['look']:.0f} of {row['n_looks']:.0f}, with O'Brien-Fleming bounds."
    elif "n_looks" in row:
        yield f"There are {row['n_looks']:.0f} equally spaced looks, with O'Brien-Fleming bounds."
    if "planned_n" in row:
        yield f"Results hold however often they are checked, best near {row['planned_n']:,.0f} rows."


def _interval(row: Row, details: bool) -> Iterator[str]:
    if not details and not row.keys().isdisjoint(
        ("conf_low", "estimate", "difference")
    ):  # see `footnote` for the level
        if row.get("interval", "score") not in ("score", "none"):
            yield f"Intervals: {method_name(row['interval'])}."
        return
    level = [percent(row["confidence_level"])] if "confidence_level" in row else []
    kind = [method_name(row["interval"])] if "interval" in row and not _is_textbook(row) else []
    if not {"conf_low", "conf_high"}.isdisjoint(row) and level + kind:
        yield f"Intervals: {' '.join(level + kind)}."
    elif level:
        yield f"Confidence level: {level[0]}."


def _test(row: Row, details: bool) -> Iterator[str]:
    if row.get("alternative", "two-sided") != "two-sided":
        yield f"One-sided ({plain(row['alternative'])})."
    if "null_value" in row:
        yield f"Tested against: {row['null_value']:.4g}."
    elif "ideal" in row and "estimate" in row and "p_value" in row:
        yield "Tested against: the ideal."
    elif "baseline" in row and "p_value" in row:
        yield f"Tested against: chance, {row['baseline']:.4g}."
    elif "baseline" in row and (details or "estimate" not in row):
        yield f"Chance level: {row['baseline']:.4g}."


def _grade_tests(row: Row) -> Iterator[str]:
    """The tests over all of a model's grades, which are the same in each of its rows."""
    if "p_jeffreys" in row:
        yield "Each grade's tests are one-sided, against too low a forecast, and are not adjusted."
    if "p_hosmer_lemeshow" in row:
        statistic = f"{row['hosmer_lemeshow']:.1f} on {row['df']:.3g} df"
        yield f"Hosmer-Lemeshow chi-square {statistic}, {p_phrase(row, 'p_hosmer_lemeshow')}."
    if "p_spiegelhalter" in row:
        yield f"Spiegelhalter's z {row['spiegelhalter']:.2f}, {p_phrase(row, 'p_spiegelhalter')}."


def _adjustment(row: Row) -> Iterator[str]:
    family = counted(row["n_comparisons"], "comparison") if "n_comparisons" in row else "multiple comparisons"
    if is_adjusted(row):
        intervals = ""
        if "simultaneous" in row and "conf_low" in row:
            intervals = f"; the intervals are {'adjusted too' if row['simultaneous'] else 'not adjusted'}"
        yield f"Adjustment: {method_name(row['p_adjust'])}, over {family}{intervals}."
    elif row.get("n_comparisons", 1) > 1 or (row.get("p_adjust") == "none" and "n_comparisons" not in row):
        yield f"Not adjusted for {family}." if "p_adjust" in row else f"From a family of {family}."


def design_sentences(row: Row, n_clusters_dropped: float | None) -> Iterator[str]:
    """How weights, clusters and cross-validation folds entered the analysis."""
    if row.get("weighted"):
        yield "Rows carried sampling weights, in the estimates and in their variances."
    if "n_clusters" in row:
        source = " (Obuchowski, 1997)" if row["method"] == "delong" else ""
        clusters = counted(row["n_clusters"], "cluster")
        yield f"The {clusters}, and not the rows, were taken as independent{source}."
    if n_clusters_dropped is not None:
        yield f"Group AUC leaves out clusters with one class ({n_clusters_dropped:,.0f})."
    if "n_folds" in row:
        yield (
            f"Estimates are means over {counted(row['n_folds'], 'cross-validation fold')}, with the standard"
            " errors of LeDell et al. (2015)."
        )
        if row["interval"] not in TEXTBOOK:
            yield "Intervals and tests allow for the overlap of the training sets (Nadeau and Bengio, 2003)."


def method_phrase(row: Row, stratify: bool | None, seed: int) -> str:
    """The row's method and its kind of interval, to follow the words "was found by"."""
    text = _CITED_METHODS[row["method"]]
    if "n_resamples" in row:
        classes = {True: ", within classes", False: ", not within classes", None: ""}[stratify]
        text += f" ({counted(row['n_resamples'], 'resample')}{classes}, seed {seed})"
    if row["interval"] not in ("none", "score"):
        text += f", with {percent(row['confidence_level'])} {method_name(row['interval'])} intervals"
    return text


def adjustment_phrase(row: Row) -> str:
    """Whether and how the p-values and the intervals were adjusted for multiple comparisons."""
    if is_adjusted(row):
        family = counted(row["n_comparisons"], "comparison")
        intervals = "as were the intervals" if row["simultaneous"] else "and the intervals were not"
        method = method_name(row["p_adjust"])
        return f"p-values were adjusted by the {method} method over each metric's {family}, {intervals}"
    return "p-values were not adjusted for multiple comparisons"


def level_sentence(row: Row) -> str:
    """The side and the level of the tests, and their adjustment if there were several."""
    side = "two-sided" if row["alternative"] == "two-sided" else f"one-sided ({row['alternative']})"
    tests = f"Tests were {side}, at the {percent(significance_level(row['confidence_level']))} level"
    return f"{tests}; {adjustment_phrase(row)}." if row.get("n_comparisons", 1) > 1 else f"{tests}."


def margin_sentence(rows: Sequence[Row]) -> str:
    """What was judged against the margins of these rows, one for each metric."""
    two_sided = rows[0]["alternative"] == "two-sided"  # only a two-sided test can show equivalence
    claims = "Non-inferiority and equivalence were" if two_sided else "Non-inferiority was"
    margins = joined([f"{margin_phrase(row)} in {metric_name(row)}" for row in rows])
    return f"{claims} judged against a margin of {margins}."
