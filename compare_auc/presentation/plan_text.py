"""Sentences that describe the result of `plan`."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from compare_auc.glossary import CLASS_NAMES
from compare_auc.levels import significance_level
from compare_auc.planning.plans import USUAL_POWER
from compare_auc.presentation.method_text import method_name
from compare_auc.presentation.metric_labels import metric_name
from compare_auc.presentation.result_frames import Row, result_frame, rows_of, segment_keys, without_index
from compare_auc.presentation.words import (
    capital,
    counted,
    joined,
    percent,
    plain,
    row_noun,
    sample_size,
    segment_name,
)

_ENRICHED = (0.2, 0.5)  # the first of these prevalences that saves enough rows is suggested
_WORTHWHILE = 0.7  # a prevalence saves enough if it needs less than this share of the rows


def plan_sentences(frame: pd.DataFrame) -> list[str]:
    """Describe a plan in plain words.

    Parameters
    ----------
    frame : pandas.DataFrame
        The result of `plan` or `plan_validation`.

    Returns
    -------
    list of str
        First an answer for each row. Then, where they apply, the difference that the pilot can already
        detect and the rows that a different share of positives would save. The assumptions that all the
        rows share are stated once, at the end.

    Examples
    --------
    >>> import compare_auc as ca
    >>> ca.plan_sentences(ca.plan(auc=0.8, delta=0.02, correlation=0.7, prevalence=0.1))[0]
    "You need 6,720 rows (672 positive) for 80% power to detect a difference in AUC of +0.02. If the ..."
    """
    if "decides" in without_index(frame):
        return [_validation(row) for row in rows_of(frame) if row["decides"]]
    flat = result_frame(frame, ["n", "n_pos", "delta", "design", "goal", "solved_for"], "plan()")
    keys, rows = segment_keys(flat), rows_of(flat)
    named = len({_subject(row, keys) for row in rows}) > 1
    assumptions = [list(_assumptions(row)) for row in rows]
    shared = [part for part in assumptions[0] if all(part in own for own in assumptions)]
    answers, asides, explained = [], {}, set()
    for row, own in zip(rows, assumptions, strict=True):
        subject = _subject(row, keys) if named else ""
        apart = joined([part for part in own if part not in shared])
        answers.append(
            _about(
                subject,
                f"with {apart}, {_answer(row)}"
                if apart and (row["solved_for"] in row or "copies" in row)
                else _answer(row),
            )
        )
        asides.update(dict.fromkeys(_about(subject, text) for text in _today(row)))
        if (subject, _metric(row)) not in explained:  # one example is enough for a grid
            explained.add((subject, _metric(row)))
            asides.update(dict.fromkeys(_about(subject, text) for text in _positives(row)))
    return [*answers, *asides, *([f"This assumes {joined(shared)}."] if shared else [])]


def _validation(row: Row) -> str:
    size = f"{counted(row['n'], 'row')} ({row['n_pos']:,.0f} positive)"
    return f"You need {size}. The {_metric(row)} needs the most, for an interval {row['width']:g} wide."


def _about(subject: str, text: str) -> str:
    return f"{subject}: {text}" if subject else capital(text)


def _subject(row: Row, keys: list[str]) -> str:
    models = " against ".join(plain(row[name]) for name in ("model", "reference") if name in row)
    segment = segment_name(row, keys)
    return f"{models} ({segment})" if segment else models


def _share(value: float) -> str:
    return "over 99.9%" if value > 0.999 else f"{100 * value:.3g}%"


def _rough(count: float) -> str:
    return f"{float(f'{count:.3g}'):,.0f}"


def _metric(row: Row) -> str:
    return metric_name({"metric": "auc", **row})


def _difference(row: Row, name: str = "delta") -> str:
    against = f" from {row['auc']:.4g}" if row["design"] == "one-sample" else ""
    size = np.format_float_positional(row[name] + 0.0, 3, fractional=False, trim="-", sign=row[name] != 0)
    if "ideal" in row and row["design"] != "one-sample":
        return f"change of {size} in the {_metric(row)}'s distance from {row['ideal']:g}"
    return f"difference in {_metric(row)} of {size}{against}"


def _size(row: Row) -> str:
    clusters = f" in {counted(row['n_clusters'], 'cluster')}" if "n_clusters" in row else ""
    kind = "in the rarest class" if "average" in row else "positive"
    groups = " over both groups" if row["design"] == "unpaired" else ""
    rows = (
        sample_size(row) if "outcome" in row else f"{counted(row['n'], 'row')} ({row['n_pos']:,.0f} {kind})"
    )
    return f"{rows}{clusters}{groups}"


def _answer(row: Row) -> str:
    unknown, goal = row["solved_for"], row["goal"]
    if unknown not in row:
        return f"no plan. {plain(row.get('note'))}".strip()
    if goal == "precision":
        subject = "the" if row["design"] == "one-sample" else "the difference in"
        return (
            f"an interval {row['width']:g} wide for {subject} {_metric(row)} takes {_size(row)}{_more(row)}."
        )
    power = f"{_share(row['power'])} power"
    if "power_error" in row:
        power += f" (Monte Carlo error {100 * row['power_error']:.1f} points)"
    aim = f"detect a {_difference(row)}"
    if goal != "superiority":
        aim = f"show {goal} at a margin of {row['margin']:.4g}, given a true {_difference(row)}"
    if unknown == "n":
        return f"you need {_size(row)} for {power} to {aim}{_more(row)}."
    return f"{_size(row)} give {power} to {aim}{_spreads(row)}."


def _spreads(row: Row) -> str:
    """How the number of rows would change if the two classes' scores had different standard deviations."""
    if not {"spread", "n_low", "n_high"} <= row.keys():
        return ""
    low, high = _rough(row["n_low"]), _rough(row["n_high"])
    condition = "If the positives' scores are half to twice as spread out as the negatives'"
    return f". {condition}, it takes {low} to {high} rows"


def _more(row: Row) -> str:
    """How many rows must be added to the pilot, and how uncertain the total is."""
    if "n_more" not in row:
        return _spreads(row)
    more = counted(row["n_more"], row_noun(row))
    if "n_pos_more" in row:  # the plan's prevalence is not the pilot's, so any rows will not do
        counts = {"positive": row["n_pos_more"], "negative": row["n_more"] - row["n_pos_more"]}
        more = joined([counted(count, name) for name, count in counts.items() if count])
    if row.get("n_clusters_more"):
        more += f" ({counted(row['n_clusters_more'], 'cluster')})"
    text = f". That is {more} more than today" if row["n_more"] else ". Today's data are enough"
    if "copies" in row:
        return text
    if not {"n_low", "n_high"} <= row.keys():
        return f"{text}; the pilot is too small to say how far off this may be"
    low, high = _rough(row["n_low"]), _rough(row["n_high"])
    return f"{text}; the pilot's own noise puts the total between {low} and {high}"


def _today(row: Row) -> Iterator[str]:
    """The difference that the pilot can already detect, unless that is what the plan solved for."""
    if "detectable" in row and row["detectable"] != row.get("delta"):
        rows = f"today's {counted(row['n_pilot'], row_noun(row))}"
        rows += ", against as many again," if row["design"] == "unpaired" else ""
        yield f"{rows} can detect a {_difference(row, 'detectable')} with {percent(USUAL_POWER)} power."


def _positives(row: Row) -> Iterator[str]:
    """How many rows a more balanced sample would need.

    The variance has the form a / positives + b / negatives, so the share of it that is due to the positives
    tells how it changes with the prevalence.
    """
    if "positive_share" not in row or "n" not in row:
        return
    share, now = row["positive_share"], row["prevalence"]
    text = f"positives are {_share(now)} of the rows and carry {share:.0%} of the variance"
    text += "" if _metric(row) == "AUC" else f" in {_metric(row)}"
    for then in () if "n_clusters" in row else _ENRICHED:
        then = then if now < 0.5 else round(1 - then, 2)
        ratio = share * now / then + (1 - share) * (1 - now) / (1 - then)
        if ratio < _WORTHWHILE:
            rows, positives = _rough(row["n"] * ratio), _rough(row["n"] * ratio * then)
            text += f", so at {percent(then)} prevalence about {rows} rows ({positives} positive) would do"
            text += ", if the rows are selected by their labels alone and never by their scores"
            break
    yield f"{text}."


def _assumptions(row: Row) -> Iterator[str]:
    designs = {"paired": "both models on the same rows", "unpaired": "two separate groups of equal size"}
    if row["design"] in designs:
        yield designs[row["design"]]
    if "n_pilot" in row:
        yield "new rows like the pilot's" + (", weighted alike" if row.get("weighted") else "")
    elif row["design"] != "one-sample":
        yield f"a reference AUC of {row['auc']:g}"
    elif row["goal"] == "precision":
        yield f"an AUC of {row['auc'] + row['delta']:g}"
    if "prevalence" in row and row.get("outcome") not in ("ordinal", "boxes"):
        yield f"{_share(row['prevalence'])} {CLASS_NAMES[row.get('outcome')][0]}"
    if "correlation" in row:
        yield f"a correlation of {row['correlation']:g} between the scores within a class"
    if "spread" in row:
        ratio = row["spread"]
        yield (
            "equal spreads in the two classes"
            if ratio == 1
            else f"the positives' scores {ratio:g} times as spread out"
        )
    if "copies" in row:
        yield f"{row['n_copies']:,.0f} {row['copies']}"
    if "n_looks" in row:
        yield f"{row['n_looks']:.0f} equally spaced looks"
    if "icc" in row:
        yield f"clusters of {row['cluster_size']:g} rows with an intraclass correlation of {row['icc']:g}"
    yield from _analysis(row)


def _analysis(row: Row) -> Iterator[str]:
    if "n_simulations" in row:
        kind = "resampled" if "n_pilot" in row else "binormal"
        yield f"{row['n_simulations']:,.0f} {kind} studies"
    elif "method" in row:
        yield f"the {method_name(row['method'])} variance"
    if "confidence_level" not in row:
        return
    level, family = row["confidence_level"], row.get("n_comparisons", 1)
    sides = "two-sided" if row.get("alternative", "two-sided") == "two-sided" else "one-sided"
    test = f"a {sides} test at {percent(significance_level(level))}"
    text = f"{percent(level)} confidence" if row["goal"] == "precision" else test
    yield text + (f" shared among {counted(family, 'comparison')}" if family > 1 else "")
