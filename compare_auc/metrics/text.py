"""Turn whatever a user gives as `metric` into metric objects."""

import ast
import difflib
import inspect
import re
from collections.abc import Mapping
from typing import Any

from compare_auc.errors import CompareAucError, OptionError, listing, option, suggestion
from compare_auc.metrics.base import BUILT_IN, REGISTRY, Metric
from compare_auc.metrics.box_metrics import COCO
from compare_auc.metrics.functions import Custom
from compare_auc.metrics.scikit_learn import BUILT_IN_NAMES, translated
from compare_auc.thread_warnings import capture_warnings

_LONGEST = 200
_FORM = re.compile(r"\s*(\w+)\s*(?:\((.*)\))?\s*", re.DOTALL)
# These are only suggested, since other tools define some differently: a PR AUC may be trapezoidal.
_SYNONYMS = {
    **dict.fromkeys(("pr_auc", "auc_pr", "auprc", "aupr", "ap", "precision_recall_auc"), "average_precision"),
    **dict.fromkeys(("auroc", "auc_roc", "roc", "c_statistic"), "auc"),
    **dict.fromkeys(("cross_entropy", "nll"), "log_loss"),
    "acc": "accuracy",
    "concordance": "c_index",
    "pauc": "partial_auc",
    "ppv": "precision",
    "tnr": "specificity",
    "tpr": "sensitivity",
}


def _suggest_metric(name: str) -> str:
    """Return a sentence that suggests the metric whose name or synonym is nearest to `name`."""
    metrics = _SYNONYMS | BUILT_IN_NAMES | {known: known for known in REGISTRY}
    matches = difflib.get_close_matches(name, metrics, n=1)
    return f" Did you mean {metrics[matches[0]]!r}?" if matches else ""


def _arguments(text: str, inside: str) -> dict[str, Any]:
    try:
        with capture_warnings():
            call: Any = ast.parse(f"f({inside})", mode="eval").body
        names = [keyword.arg for keyword in call.keywords]
        if isinstance(call.func, ast.Name) and not call.args and all(names) and len(set(names)) == len(names):
            return {keyword.arg: _literal(keyword.value) for keyword in call.keywords}
    except SyntaxError, ValueError, TypeError, AttributeError, MemoryError, RecursionError:
        pass
    raise OptionError(
        f'Cannot read the metric {text!r}. Name each argument once, as in "partial_auc(max_fpr=0.1)".'
    )


def _literal(node: ast.expr) -> Any:
    """A Python literal; or a bare word, since shells eat quotes."""
    words = {"true": True, "false": False, "inf": float("inf"), "-inf": float("-inf")}
    written = ast.unparse(node)
    if written in words or isinstance(node, ast.Name):
        return words.get(written, written)
    value = ast.literal_eval(node)
    if not isinstance(value, str | int | float | None):
        raise ValueError(written)
    return value


def parse_metric(text: str) -> Metric:
    """Read a text form such as `"sensitivity(specificity=0.9)"`. Nothing in it is run."""
    form = _FORM.fullmatch(text) if len(text) <= _LONGEST else None
    name = form[1].lower() if form else text[:_LONGEST]
    name = BUILT_IN_NAMES.get(name, name)
    if form is None or name not in REGISTRY:
        raise OptionError(
            f"There is no metric {name!r}.{_suggest_metric(name)}"
            f" The metrics are {listing(sorted(REGISTRY), 30)}."
        )
    if not form[2]:
        return REGISTRY[name]()
    arguments, known = _arguments(text, form[2]), inspect.signature(REGISTRY[name]).parameters
    for argument in arguments.keys() - known.keys():
        raise OptionError(
            f"{name} has no argument {argument!r}.{suggestion(argument, known)}"
            f" It takes {listing(known) or 'none'}."
        )
    return REGISTRY[name](**arguments)


def text_form(key: Any) -> str:
    """The form in which results name a metric, given any way of naming it. Other names stay as they are."""
    try:
        return str(_to_metric(key))
    except CompareAucError:  # a model's name, or a custom metric's
        return str(key)


def _to_metric(metric: Any) -> Metric:
    metric = translated(metric).metric
    if isinstance(metric, Metric):
        return metric
    if isinstance(metric, str):
        return parse_metric(metric)
    if isinstance(metric, type) and issubclass(metric, Metric):
        return metric()
    if callable(metric):
        return Custom(metric)
    raise OptionError(
        t"{option('metric')} must be a name, an object from compare_auc.metrics or a function; got"
        t" {metric!r}."
    )


def _expanded(metric: Any) -> tuple[Metric, ...]:
    """The metrics that one item stands for. "coco" stands for COCO's twelve numbers."""
    return COCO if isinstance(metric, str) and metric.strip().lower() == "coco" else (_to_metric(metric),)


def implied_options(given: Mapping[str, Any]) -> dict[str, Any]:
    """The options that a call's metrics bring with them, as "f1_weighted" brings its average."""
    metric, implied = given.get("metric"), dict[str, Any]()
    items = metric if isinstance(metric, list | tuple) else [metric]
    averages = {translated(item).options.get("average", given.get("average", "macro")) for item in items}
    for item in items:
        for name, value in translated(item).options.items():
            default = "macro" if name == "average" else None
            others = averages if name == "average" else {implied.get(name, value)}
            implied[name] = value
            if others != {value} or given.get(name, default) not in (default, value):
                raise OptionError(
                    t"The metric {item!r} means {option(name, value)}, and the call asks for another. Give it"
                    t" a call of its own."
                )
    return implied


def to_metrics(metric: Any, default: str = "auc") -> list[Metric]:
    if metric is None:
        return [BUILT_IN[default]()]
    listed = metric if isinstance(metric, list | tuple) else [metric]
    metrics = [one for item in listed for one in _expanded(item)]
    labels = [str(item) for item in metrics]
    if not labels or len(set(labels)) < len(labels):
        raise OptionError(
            t"{option('metric')} must list one or more metrics with different names; got"
            t" {listing(labels) or 'none'}. Name a function with compare_auc.metrics.custom(function,"
            t" label)."
        )
    return metrics
