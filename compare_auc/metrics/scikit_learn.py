"""scikit-learn's names for metrics, and its scorers, in this library's terms."""

import re
from functools import partial
from typing import Any, NamedTuple

from compare_auc.errors import OptionError, import_extra, option
from compare_auc.metrics.scorers import LabelScorer, ScoreScorer

# A loss keeps its own sign here, and a result says that lower is better.
BUILT_IN_NAMES = {
    **dict.fromkeys(("roc_auc", "roc_auc_score"), "auc"),
    **dict.fromkeys(("neg_brier_score", "brier_score", "brier_score_loss"), "brier"),
    **dict.fromkeys(("f1", "f1_score", "fbeta_score"), "f_score"),
    **dict.fromkeys(("neg_log_loss", "log_loss"), "log_loss"),
    "average_precision_score": "average_precision",
    "accuracy_score": "accuracy",
    "balanced_accuracy_score": "balanced_accuracy",
    "recall_macro": "balanced_accuracy",
    "matthews_corrcoef": "mcc",
}
_AVERAGED = re.compile(r"(f1)()_(macro|micro|weighted)|(roc_auc)_(ovr|ovo)(?:_(weighted))?")
_SCORER_NAMES = re.compile(r"jaccard|(precision|recall|jaccard)_(macro|micro|weighted)")
_LABEL_METRICS = ("accuracy", "balanced_accuracy", "f_score", "mcc")


class Translation(NamedTuple):
    """A metric's text form or object, and the options of the call that go with it."""

    metric: Any
    options: dict[str, Any]


def translated(metric: Any) -> Translation:
    """What a name or a scorer of scikit-learn's stands for. Anything else stands for itself."""
    if hasattr(metric, "_score_func"):
        return _from_scorer(metric)
    if not isinstance(metric, str):
        return Translation(metric, {})
    name = metric.strip().lower()
    if match := _AVERAGED.fullmatch(name):
        name, scheme, average = match.groups()[:3] if match[1] else match.groups()[3:]
        return Translation(
            BUILT_IN_NAMES[name], {"multi_class": scheme or "ovr", "average": average or "macro"}
        )
    if name not in BUILT_IN_NAMES and _SCORER_NAMES.fullmatch(name):
        return _from_scorer(import_extra("sklearn.metrics", "sklearn").get_scorer(name), name)
    return Translation(BUILT_IN_NAMES.get(name, metric), {})


def _from_scorer(scorer: Any, label: str | None = None) -> Translation:
    """A built-in metric where there is one, since that has an exact variance; otherwise the function."""
    function, arguments = scorer._score_func, dict(scorer._kwargs)
    if (positive := arguments.pop("pos_label", None)) not in (None, 1):
        raise OptionError(
            t"The scorer has a pos_label of its own. Leave that out, give {option('pos_label')} to this call,"
            t" and pass the scores for that class."
        )
    options: dict[str, Any] = (
        {"pos_label": 1} if positive and arguments.get("average", "binary") == "binary" else {}
    )
    is_own = getattr(function, "__module__", "").startswith("sklearn.")
    name = BUILT_IN_NAMES.get(function.__name__) if is_own else None
    methods = scorer._response_method
    takes_labels = (methods if isinstance(methods, str) else methods[0]) == "predict"
    is_built_in = name is not None and takes_labels == (name in _LABEL_METRICS)
    if not is_built_in or arguments.keys() - {"average", "multi_class", "beta"}:
        function = partial(function, **arguments) if arguments else function
        scorer_type = LabelScorer if takes_labels else ScoreScorer
        return Translation(scorer_type(function, label, higher_is_better=scorer._sign > 0), options)
    options |= {key: arguments[key] for key in ("multi_class", "average") if key in arguments}
    if options.get("average") == "binary":
        del options["average"]
    elif name == "f_score" and "average" in options:
        options["multi_class"] = "ovr"
    return Translation(f"{name}(beta={float(arguments['beta'])})" if "beta" in arguments else name, options)
