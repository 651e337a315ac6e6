"""What several comparisons come to: the best model and those that could match it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd

from compare_auc.presentation.cells import roundings
from compare_auc.presentation.leaderboards import is_undecided
from compare_auc.presentation.metric_labels import describe_run_directions, metric_name
from compare_auc.presentation.result_frames import (
    UNSETTLED,
    Row,
    looks_for_a_loss,
    rows_of,
    segment_keys,
    without_index,
)
from compare_auc.presentation.words import joined, plain

_MOST_NAMED = 6
_SIDES = ("reference", "model")
_NEEDED = {"model", "reference", "metric", "estimate_model", "estimate_reference", "p_adjusted", "verdict"}
_AGAINST = {
    "better": "better than",
    "equivalent": "equivalent to",
    "non-inferior": "non-inferior to",
    "inconclusive": "not shown to be better than",
    "worse": "worse than",
}


class Standing(NamedTuple):
    """The models on one metric."""

    rows: list[Row]
    estimates: dict[Any, float]  # from the best to the worst
    rivals: list[Any] | None  # those that could be the best, if the first was tested against all the others

    @property
    def best(self) -> Any:
        return next(iter(self.estimates))


def standings(frame: pd.DataFrame) -> list[Standing]:
    """One for each metric; or none, if the rows are not one complete set of comparisons of models."""
    frame = without_index(frame)
    if segment_keys(frame) or "group" in frame:
        return []
    by_metric: dict[Any, list[Row]] = defaultdict(list)
    for row in rows_of(frame):
        if not row.keys() >= _NEEDED or row.get("method") == "venkatraman" or looks_for_a_loss(row):
            return []
        by_metric[row["metric"]].append(row)
    pairs = [[(row["model"], row["reference"]) for row in rows] for rows in by_metric.values()]
    if (
        not pairs
        or any(own != pairs[0] for own in pairs)
        or len(set(map(frozenset, pairs[0]))) < len(pairs[0])
    ):
        return []
    if any(map(_is_beaten, found := list(map(_standing, by_metric.values())))):
        return []
    return found if reference_of(found) is not None or all(one.rivals is not None for one in found) else []


def _is_ranked(row: Row) -> bool:
    """Whether the row is from data sets, whose scores need not share a scale."""
    return row.get("method") == "wilcoxon" and "rank_model" in row


def _is_beaten(standing: Standing) -> bool:
    """Whether a test finds the first model worse than another, which can happen with mean ranks."""
    return any(
        row["verdict"] == verdict and row[side] == standing.best
        for row in standing.rows
        for side, verdict in zip(_SIDES, ("better", "worse"), strict=True)
    )


def _standing(rows: list[Row]) -> Standing:
    first = rows[0]
    estimates = {row[side]: row[f"estimate_{side}"] for row in rows for side in _SIDES}
    if _is_ranked(first):
        losses = {row[side]: row[f"rank_{side}"] for row in rows for side in _SIDES}
    elif "ideal" in first:
        losses = {model: abs(value - first["ideal"]) for model, value in estimates.items()}
    else:
        losses = {
            model: -value if first.get("higher_is_better", True) else value
            for model, value in estimates.items()
        }
    best, *others = sorted(estimates, key=losses.__getitem__)
    tests = {row[other]: row for row in rows for own, other in (_SIDES, _SIDES[::-1]) if row[own] == best}
    rivals = None
    if len(tests) == len(others) and first.get("alternative", "two-sided") == "two-sided":
        rivals = [model for model in others if is_undecided(tests[model], len(estimates))]
    return Standing(rows, {model: estimates[model] for model in (best, *others)}, rivals)


def reference_of(found: Sequence[Standing]) -> Any:
    """The one model that all the others were compared with, if there is one."""
    references = {row["reference"] for row in found[0].rows}
    return references.pop() if len(references) == 1 else None


def format_names(models: Sequence[Any]) -> str:
    names = list(map(plain, models))
    if len(names) > _MOST_NAMED:
        names[_MOST_NAMED - 1 :] = [f"{len(names) - _MOST_NAMED + 1:,} others"]
    return joined(names)


def best_sentence(standing: Standing) -> str:
    """The best model on one metric, and those that could match it."""
    first, count, best = standing.rows[0], len(standing.estimates), plain(standing.best)
    value = roundings([first])[0].of_estimate(standing.estimates[standing.best]).text
    if _is_ranked(first):
        rank = next(
            row[f"rank_{side}"] for row in standing.rows for side in _SIDES if row[side] == standing.best
        )
        lead = f"{best} has the best mean rank in {metric_name(first)} of the {count:,} models, {rank:.2f}"
    else:
        lead = f"{best} has the best {metric_name(first)} of the {count:,} models, {value}"
    if standing.rivals is None:
        return f"{lead}."
    if not standing.rivals:
        return f"{lead}, and is better than each of the others."
    beaten = [model for model in list(standing.estimates)[1:] if model not in standing.rivals]
    rest = f"; {format_names(beaten)} {'is' if len(beaten) == 1 else 'are'} worse" if beaten else ""
    return f"{lead}. {format_names(standing.rivals)} could match it{rest}."


def against_sentence(standing: Standing, reference: Any) -> str:
    """How the other models stand against the reference on one metric."""
    verdicts = {row["model"]: row["verdict"] for row in standing.rows}
    clauses: list[str] = []
    for verdict, claim in _AGAINST.items():
        if models := [model for model in standing.estimates if verdicts.get(model) == verdict]:
            if verdict == "inconclusive" and "margin" in standing.rows[0]:
                claim = "not shown to be non-inferior to"
            subject = f"{format_names(models)} {'is' if len(models) == 1 else 'are'}"
            clauses.append(f"{subject} {claim} {'it' if clauses else plain(reference)}")
    return f"On {metric_name(standing.rows[0])}, {'; '.join(clauses)}."


def pair_sentence(found: Sequence[Standing]) -> str:
    """How one model stands against another, on each of several metrics."""
    rows = [standing.rows[0] for standing in found]
    clauses: list[str] = []
    for verdict, claim in _AGAINST.items():
        if metrics := [metric_name(row) for row in rows if row["verdict"] == verdict]:
            if verdict == "inconclusive" and rows[0].get("alternative", "two-sided") == "two-sided":
                claim = "not shown to differ from"
            clauses.append(f"{claim} {'it' if clauses else plain(rows[0]['reference'])} on {joined(metrics)}")
    return f"{plain(rows[0]['model'])} is {'; '.join(clauses)}."


def headline(found: Sequence[Standing], ranked: Sequence[Standing] = ()) -> list[str]:
    """A paragraph for each metric. `ranked` is from `merge_rankings`, if `found` lacks some pairs."""
    reference = reference_of(found)
    if len(found[0].estimates) == 2:
        return [pair_sentence(found) + describe_run_directions(standing.rows[0] for standing in found)]
    return [
        " ".join([best_sentence(whole), *([] if reference is None else [against_sentence(own, reference)])])
        + describe_run_directions(own.rows[:1])
        for own, whole in zip(found, ranked or found, strict=True)
    ]


def merge_rankings(found: Sequence[Standing], all_pairs: Sequence[Standing]) -> list[Standing]:
    """Return `all_pairs`, without any rival that the tests against the reference in `found` find worse."""
    merged = []
    for against, whole in zip(found, all_pairs or found, strict=True):
        losers = {row["model"] for row in against.rows if row["verdict"] == "worse"}
        rivals = whole.rivals and [model for model in whole.rivals if model not in losers]
        merged.append(whole._replace(rivals=rivals) if all_pairs else whole)
    return merged


def open_pair(found: Sequence[Standing]) -> Row | None:
    """The comparison on the first metric that more data would do most to settle, if any is still open."""
    first, reference = found[0], reference_of(found)
    if reference is None:
        wanted = [{first.best, rival} for rival in first.rivals or ()]
    else:
        unsettled = {row["model"] for row in first.rows if row["verdict"] in UNSETTLED}
        leader = next(model for model in first.estimates if model != reference)
        wanted = [{leader, reference}] if leader in unsettled else []
    return next(
        (row for pair in wanted for row in first.rows if {row["model"], row["reference"]} == pair), None
    )
