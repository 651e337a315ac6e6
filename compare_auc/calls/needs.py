"""What the metrics of a call need to be read: scores, the models' own calls, or whole matrices."""

from typing import Any

from compare_auc.errors import OptionError, listing, option
from compare_auc.inputs.request import Default
from compare_auc.metrics.base import Metric
from compare_auc.metrics.classification import FScore, depends_on_positive_class, judges_calls
from compare_auc.metrics.text import implied_options, to_metrics


def _takes_all_classes(metric: Metric) -> bool:
    return judges_calls(metric) or getattr(metric, "matrix", False)


def reading_for(given: dict[str, Any]) -> dict[str, Any]:
    """The fields of a request that follow from a call's arguments, through its `metric`."""
    if given.get("metric") is None:
        return {}
    metrics, implied = to_metrics(given["metric"]), implied_options(given)
    given, whole = given | implied, list(filter(_takes_all_classes, metrics))
    if given.get("average", Default.AVERAGE) is not Default.AVERAGE:
        implied["needs_average"] = any(map(depends_on_positive_class, metrics))
    if not whole:
        return implied
    _check_average(given.get("average", "macro"), metrics, whole)
    calls = list(map(judges_calls, metrics))
    if all(calls):
        return implied | {"calls": "only"}
    needs_matrix = len(whole) > sum(calls) and len(whole) == len(metrics)
    scheme = given.get("multi_class") or ("ovr" if needs_matrix else None)
    return implied | {"calls": "also" if any(calls) else None, "multi_class": scheme}


def _check_average(average: Any, metrics: list[Metric], whole: list[Metric]) -> None:
    unaveraged = [metric for metric in whole if not isinstance(metric, FScore)]
    if average != "macro" and unaveraged and (average is None or len(unaveraged) == len(metrics)):
        raise OptionError(
            t"{option('average', average)} does not apply to {listing(map(str, unaveraged))}, which takes all"
            t" the classes at once. Leave {option('average')} out, or use f_score."
        )
    if average is None and len(whole) < len(metrics):
        raise OptionError(
            t"With {option('average', None)}, ask for f_score with no threshold in a call of its own."
        )


def for_each_class(metrics: list[Metric]) -> list[Metric]:
    """Those of the metrics that can be given together for each class; if there are none, the F-score."""
    scored = [metric for metric in metrics if not _takes_all_classes(metric)]
    return scored or [metric for metric in metrics if isinstance(metric, FScore)] or [FScore()]
