"""What readers call each metric: "sensitivity at 20% risk", and not `sensitivity(threshold=0.2)`."""

import functools
from collections.abc import Iterable
from dataclasses import fields
from typing import Any

from compare_auc.errors import CompareAucError
from compare_auc.metrics.text import parse_metric
from compare_auc.presentation.result_frames import Row
from compare_auc.presentation.words import capital, percent, plain

_NAMES = {
    "auc": "AUC",
    "partial_auc": "partial AUC",
    "group_auc": "group AUC",
    "gini": "Gini",
    "ks": "KS",
    "brier": "Brier score",
    "f_score": "F1",
    "mcc": "MCC",
    "npv": "NPV",
    "oe_ratio": "O:E ratio",
    "ici": "ICI",
    "map": "mAP",
    "mar": "mAR",
    "c_index": "C index",
    "somers_d": "Somers' D",
    "one_vs_rest_accuracy": "one-vs-rest accuracy",
    "one_vs_one_accuracy": "one-vs-one accuracy",
}
_RATES = {"fpr": "false-positive rate", "tpr": "sensitivity"}


@functools.lru_cache(maxsize=1024)
def _parts(text: str) -> tuple[str, dict[str, Any]] | None:
    """A metric's name, and the arguments that differ from their defaults; None for a user's own name."""
    try:
        metric = parse_metric(text)
    except CompareAucError:
        return None
    given = {one.name: value for one in fields(metric) if (value := getattr(metric, one.name)) != one.default}
    return (metric.name, given) if str(metric) == text else None


def _qualifiers(name: str, arguments: dict[str, Any], are_risks: bool) -> list[str]:
    """The phrases that follow a metric's name."""
    phrases = []
    for rate, words in _RATES.items():
        if arguments.keys() & {f"min_{rate}", f"max_{rate}"}:
            low, high = arguments.pop(f"min_{rate}", None) or 0, arguments.pop(f"max_{rate}", None) or 1
            phrases.append(f"at {percent(low)} to {percent(high)} {words}")
    for argument, value in sorted(arguments.items(), key=lambda item: item[0] == "time"):
        match argument, value:
            case "threshold", float() if are_risks and 0 < value < 1:
                phrases.append(f"at {percent(value)} risk")
            case "threshold", _:
                phrases.append(f"at a score of {plain(value)}")
            case "sensitivity" | "specificity", _:
                phrases.append(f"at {percent(value)} {argument}")
            case "k", _:
                phrases.append(f"in the top {percent(value) if value < 1 else format(value, ',.0f')}")
            case "time", _:
                is_truncated = name in ("c_index", "somers_d")
                phrases.append(
                    f"{'up to' if is_truncated else 'by' if phrases else 'at'} time {plain(value)}"
                )
            case "iou", _:
                phrases.append(f"at IoU {plain(value)}")
            case "size", _:
                phrases.append(f"on {value} objects")
            case "max_detections", _:
                phrases.append(f"with up to {value} detection{'s' * (value != 1)}")
            case _:
                phrases.append(f"({argument.replace('_', ' ')}: {plain(value)})")
    return phrases


def metric_name(row: Row) -> str:
    """A row's metric, as it is written within a sentence."""
    if (parts := _parts(str(row.get("metric")))) is None:
        return plain(row.get("metric"))
    key, arguments = parts[0], dict(parts[1])
    name = _NAMES.get(key, key.replace("_", " "))
    if key == "f_score":
        average = str(row.get("average", "binary")).split()[-1]
        name = f"{average}-" * (average != "binary") + f"F{plain(arguments.pop('beta', 1))}"
    if arguments.get("weighting") == "uno":
        name = f"{capital(arguments.pop('weighting'))}'s {name}"
    elif key == "c_index" and row.get("outcome") == "survival":
        name = f"Harrell's {name}"
    if arguments.pop("standardize", False):
        name = f"standardised {name}"
    return " ".join([name, *_qualifiers(key, arguments, row.get("are_risks", True))])


def metric_title(row: Row) -> str:
    """The same for a heading. A user's own name for a metric keeps its case, and so does mAP."""
    name = metric_name(row)
    return name if _parts(str(row.get("metric"))) is None or name[1:2].isupper() else capital(name)


def direction(row: Row) -> str:
    """Return which values are better, to follow the metric's name.

    "Higher" is omitted, except in results of `compare_runs`, which never sees how the scores were computed.
    """
    if "ideal" in row:
        return f" (ideal {row['ideal']:g})"
    if not row.get("higher_is_better", True):
        return " (lower is better)"
    return " (higher is better)" if "n_runs" in row else ""


def describe_run_directions(rows: Iterable[Row]) -> str:
    """Return a sentence, with a leading space, on the direction of each metric from `compare_runs`."""
    sentences = (
        f" On {metric_name(row)}, {'higher' if row.get('higher_is_better', True) else 'lower'} is better."
        for row in rows
        if "n_runs" in row
    )
    return "".join(dict.fromkeys(sentences))
