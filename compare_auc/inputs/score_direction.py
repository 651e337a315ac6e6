"""Look up whether higher or lower values are better from a metric's name."""

import re
import unicodedata

from compare_auc.arrays import Array

_PREFIX = (
    r"(?:train|training|val|valid|validation|dev|test|eval|cv|oof|holdout|best|final|mean|median|avg|average"
    r"|macro|micro|weighted|balanced|binary|adjusted|normali[sz]ed|metrics?|top(?:k|\d))"
)
_SUFFIX = rf"(?:{_PREFIX}|score|value|rate|index|coef|coefficient|pct|percent|samples|ovr|ovo|at|k|\d)"
_GAIN = (
    r"(?:roc|pr|partial|group)?auc(?:roc|pr)?|auroc|auprc|gini|ks|c(?:oncordance|index)|somersd|netbenefit"
    r"|(?:onevs(?:rest|one))?accuracy|acc|precision|recall|sensitivity|specificity|[pn]pv|f(?:\d|beta|score)"
    r"|(?:posi|nega)tivepredictivevalue|positivelikelihoodratio|mcc|matthewscorrcoef|(?:cohens?)?kappa|m?ap|mar"
    r"|dice|jaccard|m?iou|ndcg|mrr|bleu|rougel?|exactmatch|psnr|ssim|r2|rsquared|explainedvariance|loglik(?:elihood)?"
    r"|d2(?:absoluteerror|logloss|brier|pinball|tweedie)|(?:brier)?skill"
)
_LOSS = (
    r"[a-z]*(?:loss|errors?|deviance|crossentropy)|normali[sz]edentropy|err|brier|perplexity|regret"
    r"|misclassification|r?msl?e|mae|s?mape|mase|nll|ece|ici|crps|wer|cer|eer|fid|neg(?:ative)?loglik(?:elihood)?"
    r"|negativelikelihoodratio"
)
# These reverse a loss that follows them, as in "reduction in error".
_REVERSING = re.compile(r"neg(?!ativeli|(ative)?loglik)|inv|minus|delta|reduc|decreas|drop|improv|gain")
_GAIN_NAME = re.compile(rf"{_PREFIX}*(?:{_GAIN}){_SUFFIX}*")
_LOSS_NAME = re.compile(rf"{_PREFIX}*(?:{_LOSS}){_SUFFIX}*")
_GENERIC_NAME = re.compile(rf"{_PREFIX}*(?:score|value|estimate){_PREFIX}*")


def normalize_name(name: object) -> str:
    """Return the letters and digits of `name` in lower case."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", str(name)).casefold())


def is_generic_name(name: str) -> bool:
    """Return whether `name`, such as "test_score", identifies no metric."""
    return bool(_GENERIC_NAME.fullmatch(normalize_name(name)))


def get_named_direction(name: str, values: Array) -> bool | None:
    """Return `higher_is_better` for the metric `name`, or None if it is unknown or `values` contradict it.

    The whole name must match, apart from keyword arguments, since one more word can reverse a metric.

    >>> import numpy as np
    >>> [get_named_direction(name, np.ones(1)) for name in ("valRMSE", "macro-F1", "accuracy_drop", "1-auc")]
    [False, True, None, None]
    """
    normalized = normalize_name(re.sub(r"\(.*=.*\)", "", name))
    if name.lstrip().startswith(("-", "\N{MINUS SIGN}")):
        return None
    if _GAIN_NAME.fullmatch(normalized):
        return True
    if _is_loss(normalized):  # negative values may be scikit-learn's negated loss under the plain name
        return None if values.min() < 0 and values.max() <= 0 else False
    return _is_loss(re.sub(rf"^{_PREFIX}*neg(?:ative)?", "", normalized)) or None


def mentions_loss(name: str) -> bool:
    """Return whether `name` or any word in it is a loss, as in "rmse_forest"."""
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)
    return any(_is_loss(normalize_name(word)) for word in (name, *words))


def _is_loss(normalized: str) -> bool:
    return bool(_LOSS_NAME.fullmatch(normalized)) and not _REVERSING.search(normalized)
