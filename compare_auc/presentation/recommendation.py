"""The warnings that precede a result, and the sentence that states its decision."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from compare_auc.inference.plausibility import IMPLAUSIBLE, format_warning
from compare_auc.presentation.decision import Decision
from compare_auc.presentation.headline import Standing, format_names, reference_of
from compare_auc.presentation.metric_labels import metric_name
from compare_auc.presentation.result_frames import Row, as_judged, rows_of, segment_keys, without_index
from compare_auc.presentation.words import joined, plain, segment_name

_MAX_WARNINGS = 3
_MAX_DETAILED_MODELS = 3


def _list_warned_rows(frame: pd.DataFrame) -> Iterator[tuple[Any, str, Row]]:
    """Yield the model, the warning and the row, for each side of each row that has a warning."""
    for side in ("reference", "model"):
        if (column := f"{side}_warning") in frame:
            for row in rows_of(frame[frame[column].fillna("").ne("")]):
                yield row["model" if "group" in row else side], row[column], row


def format_warnings(*frames: pd.DataFrame) -> list[str]:
    """Return one paragraph on the models that look misdescribed in any of `frames`, or an empty list."""
    scopes: dict[tuple[Any, str], str] = {}
    for frame in map(without_index, frames):
        keys = segment_keys(frame)
        segments = defaultdict(set)
        for model, warning, row in _list_warned_rows(frame):
            segments[model, warning].add(segment_name(row, keys))
        for warned, names in segments.items():
            is_everywhere = not keys or len(names) == len(frame.drop_duplicates(keys))
            scopes.setdefault(warned, "" if is_everywhere else f" for {format_names(sorted(names))}")
    sentences = [plain(format_warning(*warned, scope)) for warned, scope in scopes.items()]
    if len(sentences) > _MAX_WARNINGS:
        sentences[_MAX_WARNINGS:] = [
            f"The notes hold {len(sentences) - _MAX_WARNINGS:,} more such warning(s)."
        ]
    return [" ".join(["Warning:", *sentences])] if sentences else []


def remove_warnings(frame: pd.DataFrame) -> pd.DataFrame:
    """Return `frame` without the sentences of its notes that `format_warnings` states."""
    for sentence in {format_warning(model, warning) for model, warning, _ in _list_warned_rows(frame)}:
        frame = frame.assign(note=frame["note"].str.replace(sentence, "").str.strip())
    return frame


def format_recommendation(
    found: Sequence[Standing], ranked: Sequence[Standing], decision: Decision
) -> list[str]:
    """Return the paragraph that states `decision`, or an empty list if a pair's verdicts already do.

    `found` holds the standings of the main result, and `ranked` those among all pairs of models.
    """
    reference = reference_of(found)
    implausible = dict.fromkeys(
        model
        for frame in decision.frames
        for model, warning, _ in _list_warned_rows(frame)
        if warning in IMPLAUSIBLE and reference in (None, model)
    )
    if implausible:
        return [f"Next: check the input of {format_names(list(implausible))} before choosing a model."]
    if len(found[0].estimates) == 2 and len(decision.frames) == 1 and not decision.is_explicit:
        return []
    if reference is None:
        sentences = _recommend_best(found, decision)
    else:
        sentences = _recommend_replacement(ranked, reference, decision)
    if decision.is_explicit and not decision.is_met and (reference is None or decision.passing):
        sentences.append("The gate still fails, because it requires every comparison to pass.")
    return [" ".join(["Next:", *sentences])]


def _list_contenders(found: Sequence[Standing]) -> list[Any]:
    """Return the models that could be the best on every metric, in the order of the first."""
    return [
        model
        for model in found[0].estimates
        if all(one.rivals is None or model in (one.best, *one.rivals) for one in found)
    ]


def _list_subgroup_rows(decision: Decision) -> Iterator[tuple[str, Row]]:
    """Yield each comparison within a segment or a group, with the name of that subgroup."""
    for frame in decision.frames[1:]:
        keys = segment_keys(frame)
        for row in rows_of(frame):
            name = segment_name(row, keys) or "the rest"
            yield name + f" ({metric_name(row)})" * (len(decision.required) > 1), row


def _recommend_best(found: Sequence[Standing], decision: Decision) -> list[str]:
    """Recommend among peers, of which none is the reference."""
    contenders = _list_contenders([one for one in found if one.rows[0]["metric"] in decision.required])
    if not contenders:
        return ["decide which metric matters most, since no model could be the best on them all."]
    losses: dict[Any, dict[str, None]] = defaultdict(dict)
    for name, row in _list_subgroup_rows(decision):
        if side := {"worse": "model", "better": "reference"}.get(row["verdict"]):
            losses[row[side]][name] = None
    details = [
        f"{plain(model)} is worse than another model for {format_names(list(losses[model]))}."
        for model in contenders
        if model in losses
    ][:_MAX_DETAILED_MODELS]
    contenders = [model for model in contenders if model not in losses]
    if not contenders:
        return ["decide for each subgroup, since no model could be the best in them all.", *details]
    if len(contenders) == 1:
        return [f"choose {plain(contenders[0])}.", *details]
    among = f"{'between' if len(contenders) == 2 else 'among'} {format_names(contenders)}"
    return [f"choose {among} on other grounds, such as cost, or get more data.", *details]


def _recommend_replacement(ranked: Sequence[Standing], reference: Any, decision: Decision) -> list[str]:
    """Recommend one of `decision.passing` in place of `reference`, or keeping it."""
    overall = decision.frames[0]
    candidates = [model for model in ranked[0].estimates if model != reference]
    details = _describe_subgroup_failures(candidates, decision)
    if passing := [model for model in candidates if model in decision.passing]:
        contenders = _list_contenders(ranked)
        improved = set(overall["model"][overall["verdict"] == "better"])
        first = max(passing, key=lambda model: (model in contenders, model in improved))
        others = [model for model in passing if model != first]
        gain = "" if first in improved else ", though no gain is shown"
        alternatives = [f"So could {format_names(others)}."] if others else []
        return [f"{plain(first)} can replace {plain(reference)}{gain}.", *alternatives, *details]
    verdicts = set(decision.required.values())
    goal = (
        verdicts.pop().replace("non-inferior", "at least non-inferior")
        if len(verdicts) == 1
        else "as good as required"
    )
    goal += " on every metric" * (len(decision.required) > 1) + " throughout" * bool(details)
    lost = {
        row["model"] for frame in decision.frames for row in rows_of(frame[~frame["meets"]]) if _is_lost(row)
    }
    undecided = [model for model in candidates if model not in lost]
    more_data = [f"More data could settle {format_names(undecided)}."] if undecided else []
    return [f"keep {plain(reference)} for now, since no model is shown to be {goal}.", *details, *more_data]


def _describe_subgroup_failures(candidates: Sequence[Any], decision: Decision) -> list[str]:
    """Return a sentence on each of `candidates` that passes overall, naming the subgroups where it fails."""
    overall = decision.frames[0]
    failing_overall = set(overall["model"][~overall["meets"]])
    failures: dict[Any, dict[str, list[str]]] = defaultdict(
        lambda: {"is worse": [], "is not shown to pass": []}
    )
    for name, row in _list_subgroup_rows(decision):
        if not row["meets"] and row["model"] not in failing_overall:
            failures[row["model"]][
                "is worse" if row["verdict"] == "worse" else "is not shown to pass"
            ].append(name)
    return [
        f"{plain(model)} passes overall, but "
        + joined([f"{claim} for {format_names(names)}" for claim, names in failures[model].items() if names])
        + "."
        for model in candidates
        if model in failures
    ][:_MAX_DETAILED_MODELS]


def _is_lost(row: Row) -> bool:
    """Return whether more data would not help: the model is worse, or its interval lies beyond the margin."""
    if row["verdict"] == "worse" or row.get("model_warning") in IMPLAUSIBLE:
        return True
    row = as_judged(row)
    margin = row.get("margin", 0)
    if row.get("higher_is_better", True):
        return bool(row.get("conf_high", 0) < -margin)
    return bool(row.get("conf_low", 0) > margin)
