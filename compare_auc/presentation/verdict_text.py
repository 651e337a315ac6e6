"""Comparisons in plain words."""

from collections import Counter
from collections.abc import Callable, Iterator

import pandas as pd

from compare_auc.errors import InputError, listing
from compare_auc.presentation.cells import Cell, Rounding, roundings
from compare_auc.presentation.footnote import full_stop
from compare_auc.presentation.headline import headline, standings
from compare_auc.presentation.method_text import is_adjusted, margin_phrase, p_phrase, widening_reason
from compare_auc.presentation.metric_labels import describe_run_directions, direction, metric_name
from compare_auc.presentation.recommendation import format_warnings
from compare_auc.presentation.result_frames import (
    Row,
    as_judged,
    looks_for_a_loss,
    result_frame,
    rows_of,
    segment_keys,
)
from compare_auc.presentation.shared_parameters import with_shared_parameters
from compare_auc.presentation.words import counted, joined, percent, plain, segment_name

_CLAIMS = {
    "better": "is better than",
    "equivalent": "is equivalent to",
    "non-inferior": "is non-inferior to",
    "worse": "is worse than",
}
_VERDICTS = (*_CLAIMS, "inconclusive")
_UNTESTED = "not tested"


@with_shared_parameters
def verdict_sentences(frame: pd.DataFrame, *, brief: bool = False) -> list[str]:
    """Describe each comparison in plain words: the verdict, then the evidence for it.

    Parameters
    ----------
    $verdict_frame
    brief : bool, default False
        Whether to leave out the cautions and notes, as when a table with its footnote follows.

    Returns
    -------
    list of str
        A paragraph of plain, unescaped text for each row.

    Examples
    --------
    >>> import compare_auc as ca
    >>> result = ca.compare("late", ["schedule", "boosted"], data=ca.load_demo())
    >>> ca.verdict_sentences(result)
    ['boosted is better than schedule: AUC 0.744 against 0.654, a difference of +0.0900 (95% ...).']
    """
    rows, keys = _comparisons(frame)
    return [
        " ".join([f"{_headline(row, keys)}{_evidence(row, rounding)}.", *_cautions(row, brief)])
        for row, rounding in zip(rows, roundings(rows), strict=True)
    ]


@with_shared_parameters
def verdict_summary(frame: pd.DataFrame) -> str:
    """Sum up a whole result in one line.

    Parameters
    ----------
    $verdict_frame

    Returns
    -------
    str
        With two models, the verdict on each metric. With more, the best model on the first metric, and those
        that could match it or how each stands against the reference. For segments or groups, the number of
        comparisons with each verdict. A warning comes first if a model looks misdescribed.

    Examples
    --------
    >>> import compare_auc as ca
    >>> result = ca.compare("late", ["schedule", "logistic", "boosted"], data=ca.load_demo())
    >>> ca.verdict_summary(result)
    'logistic has the best AUC of the 3 models, 0.748. boosted could match it; schedule is worse.'
    """
    summary = summarize_verdicts(frame)
    return " ".join([*format_warnings(frame), summary])


def summarize_verdicts(frame: pd.DataFrame) -> str:
    """Return `verdict_summary` without its warnings."""
    rows, keys = _comparisons(frame)
    if len(rows) == 1:
        return _headline(rows[0], keys) + "." + describe_run_directions(rows)
    if found := standings(frame):
        return headline(found)[0]
    counts = Counter(map(_outcome, rows))
    parts = [f"{counts[name]:,} {name}" for name in (*_VERDICTS, _UNTESTED) if counts[name]]
    references = {plain(row["reference"]) for row in rows}
    against = f" with {references.pop()}" if len(references) == 1 else ""
    return f"{counted(len(rows), 'comparison')}{against}: {joined(parts)}.{describe_run_directions(rows)}"


def verdict_labels(frame: pd.DataFrame) -> list[str]:
    """Each row's name and verdict, such as `new vs old, AUC, region = north: inconclusive`."""
    rows, keys = _comparisons(frame)
    names = [(" vs ".join(_sides(row, keys)), metric_name(row), segment_name(row, keys)) for row in rows]
    return [
        f"{', '.join(filter(None, name))}: {_outcome(row)}{_format_flags(row)}"
        for name, row in zip(names, rows, strict=True)
    ]


def _format_flags(row: Row) -> str:
    return "".join(
        f", but the {side} has {row[f'{side}_warning']}"
        for side in ("model", "reference")
        if f"{side}_warning" in row
    )


def _comparisons(frame: pd.DataFrame) -> tuple[list[Row], list[str]]:
    needed = ["model", "reference", "metric", "difference", "verdict"]
    frame = result_frame(frame, needed, "compare() or compare_groups()")
    rows = list(map(as_judged, rows_of(frame)))
    if not all("model" in row and "reference" in row for row in rows):
        raise InputError("Some rows name no model or no reference. Pass only rows that are comparisons.")
    if unknown := {row["verdict"] for row in rows if "verdict" in row} - set(_VERDICTS):
        raise InputError(f"A verdict must be one of {listing(_VERDICTS)}; the frame has {listing(unknown)}.")
    return rows, segment_keys(frame)


def _outcome(row: Row) -> str:
    """The verdict, or "not tested" for a row that has no test and would otherwise read as inconclusive."""
    verdict = row.get("verdict", "inconclusive")
    has_test = not {"p_value", "p_adjusted", "conf_low"}.isdisjoint(row)
    return verdict if verdict in _CLAIMS or (has_test and "verdict" in row) else _UNTESTED


def _sides(row: Row, keys: list[str]) -> tuple[str, str]:
    model, reference = plain(row["model"]), plain(row["reference"])
    if "group" in row and "group" not in keys:
        return f"{model} in {plain(row['group'])}", f"{model} in {reference}"
    return model, reference


def _headline(row: Row, keys: list[str]) -> str:
    (model, reference), outcome = _sides(row, keys), _outcome(row)
    if outcome in _CLAIMS:
        subject, claim = model, f"{_CLAIMS[outcome]} {reference}"
    elif outcome == _UNTESTED:
        subject, claim = model, f"could not be tested against {reference}"
    else:
        subject, claim = "The data", f"do not show whether {model} is {_question(row)} {reference}"
    if segment := segment_name(row, keys):
        return f"For {segment}, {'the data' if outcome == 'inconclusive' else subject} {claim}"
    return f"{subject} {claim}"


def _question(row: Row) -> str:
    """What an inconclusive test set out to show."""
    side = row.get("alternative", "two-sided")
    if side == "two-sided":
        return "non-inferior to" if "margin" in row else "better or worse than"
    if "higher_is_better" not in row:
        return "above" if side == "greater" else "below"
    if looks_for_a_loss(row):
        return "worse than"
    return "non-inferior to" if "margin" in row else "better than"


def _evidence(row: Row, rounding: Rounding) -> str:
    metric = metric_name(row)
    if "difference" not in row:
        return f" on {metric}"
    metric += direction(row)
    sides = [row.get("estimate_model"), row.get("estimate_reference")]
    if None not in sides:
        metric += " " + " against ".join(rounding.of_estimate(side).text for side in sides)
    support = "; ".join([*interval_phrase(row, rounding.of_difference), *_p_value(row)])
    difference = rounding.of_difference(row["difference"]).text
    what = "a difference in distance from the ideal of" if "distance_difference" in row else "a difference of"
    what = "a median difference of" if "median_difference" in row else what
    return f": {metric}, {what} {difference}" + (f" ({support})" if support else "")


def interval_phrase(row: Row, cell: Callable[[float], Cell]) -> Iterator[str]:
    """The row's interval in words, if it has one."""
    if "conf_low" in row and "conf_high" in row:
        low, high = (cell(row[limit]).text for limit in ("conf_low", "conf_high"))
        level = percent(row["confidence_level"]) + " " if "confidence_level" in row else ""
        if row.get("simultaneous") and is_adjusted(row):
            level = "simultaneous " + level
        one_sided = {"greater": f"lower limit {low}", "less": f"upper limit {high}"}
        yield level + one_sided.get(row.get("alternative", ""), f"interval {low} to {high}")


def _p_value(row: Row) -> Iterator[str]:
    column = "p_adjusted" if "p_adjusted" in row else "p_value"
    if column in row:
        kind = "adjusted " if "p_adjusted" in row and is_adjusted(row) else ""
        kind += "one-sided " if row.get("alternative", "two-sided") != "two-sided" else ""
        # With a margin, the p-value could be taken for that of the non-inferiority test.
        tested = " for a difference from zero" if "margin" in row else ""
        tested = " for the whole ROC curves" if row.get("method") == "venkatraman" else tested
        yield f"{kind}{p_phrase(row, column)}{tested}"


def _looks_settled(row: Row) -> bool:
    """Whether an inconclusive row's interval, read alone, would seem to decide it."""
    low, high, margin = row["conf_low"], row["conf_high"], row.get("margin", 0)
    clears = (low > -margin or high < 0) if row.get("higher_is_better", True) else (high < margin or low > 0)
    return _outcome(row) == "inconclusive" and clears


def _cautions(row: Row, brief: bool) -> Iterator[str]:
    if not brief:
        yield from _meaning(row)
    if not brief and row.get("copies_share"):
        share = row["copies_share"]
        rest = f"the test set for {1 - share:.0%}"
        yield f"The {row['copies']} account for {share:.0%} of the variance, and {rest}."
    if not brief and "look" in row and row["look"] < row["n_looks"] and _outcome(row) == "inconclusive":
        yield f"Go on to look {row['look'] + 1:.0f} of {row['n_looks']:.0f}."
    if not brief and (reason := widening_reason(row)):
        yield reason + (f" The textbook test gives {p_phrase(row, 'p_wald')}." if "p_wald" in row else "")
    if is_adjusted(row) and "conf_low" in row and not row.get("simultaneous", True):
        family = (
            counted(row["n_comparisons"], "comparison") if "n_comparisons" in row else "several comparisons"
        )
        if not brief or _looks_settled(row):
            yield f"The verdict allows for {family}; the interval does not."
    if "note" in row and not brief:
        yield f"Note: {full_stop(plain(row['note']))}"


def _meaning(row: Row) -> Iterator[str]:
    outcome = _outcome(row)
    if "margin" in row and outcome not in {"better", _UNTESTED}:
        margin = f"larger than the margin of {margin_phrase(row)}"
        if outcome == "equivalent":
            yield f"A gain or loss {margin} is ruled out."
        else:
            yield f"A loss {margin} is {'ruled out' if outcome == 'non-inferior' else 'not ruled out'}."
    elif outcome == "inconclusive":
        yield "This is not evidence that they perform equally."
