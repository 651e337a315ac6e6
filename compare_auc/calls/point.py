"""The AUC as a single number, by each of its three definitions."""

from typing import Any, Literal

from numpy.typing import ArrayLike

from compare_auc.calls.options import (
    Average,
    MultiClass,
)
from compare_auc.calls.public import public_call
from compare_auc.errors import OptionError, check_choice, option
from compare_auc.inputs.outcomes.binary import require_binary
from compare_auc.inputs.request import Request
from compare_auc.inputs.validate import read_sample
from compare_auc.kernels.pairs import share_of_pairs
from compare_auc.metrics.areas import Auc
from compare_auc.metrics.averaging import measure
from compare_auc.metrics.pair_counting import auc_by_pairs, auc_of_clean_arrays
from compare_auc.metrics.scored import Scored


@public_call
def auc(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: Any = None,
    sample_weight: ArrayLike | None = None,
    method: Literal["rank", "trapezoid", "pairs"] = "rank",
    multi_class: MultiClass | None = None,
    average: Average = "macro",
    labels: ArrayLike | None = None,
) -> float:
    """Find the AUC: the chance that a positive outranks a negative, with ties counting half.

    Parameters
    ----------
    y_true : array-like
        The true label of each row.
    y_score : array-like
        One model's scores. With several classes, it has a column for each class.
    method : {"rank", "trapezoid", "pairs"}, default "rank"
        Whether to count by sorting, to take the area under the ROC curve, or to look at every positive
        beside every negative. All three give the same number.
    average : {"macro", "weighted", "micro"}, default "macro"
        How the classes are averaged.

    Returns
    -------
    float
        The area under the ROC curve.

    Notes
    -----
    Over all pairs of one of the m positives and one of the n negatives::

        AUC = (pairs in which the positive scores higher + tied pairs / 2) / (m n)

    References
    ----------
    Hanley and McNeil (1982), The meaning and use of the area under a receiver operating characteristic
    (ROC) curve, Radiology 143, 29-36.

    Examples
    --------
    >>> import compare_auc as ca
    >>> ca.auc([1, 1, 1, 1, 0, 0, 0, 0], [3, 5, 8, 9, 1, 2, 4, 6])
    0.8125
    """
    no_options = pos_label is sample_weight is multi_class is labels is None and average == "macro"
    if no_options and method == "rank" and (value := auc_of_clean_arrays(y_true, y_score)) is not None:
        return value
    check_choice("method", method, ("rank", "trapezoid", "pairs"))
    if average is None:
        raise OptionError(
            t"auc returns one number. For each class's AUC, use estimate with {option('average', None)}."
        )
    design: dict[str, Any] = {
        "sample_weight": sample_weight,
        "multi_class": multi_class,
        "average": average,
        "labels": labels,
    }
    sample = read_sample(Request(y_true, {"y_score": y_score}, pos_label=pos_label, **design))
    if method == "rank":
        plain = sample.weights is None and sample.outcome.kind == "binary"
        value = share_of_pairs(sample.positive, sample.scores["y_score"].values) if plain else None
        return float(measure(Auc(), sample, 1).estimate[0, 0]) if value is None else value
    require_binary(sample, t"{option('method', method)}")
    scored = Scored(sample, "y_score")
    return float(Auc().resample(scored, scored.once)[0]) if method == "trapezoid" else auc_by_pairs(sample)
