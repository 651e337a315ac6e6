"""Inference from published summaries alone."""

from typing import Literal

import numpy as np
import pandas as pd

from compare_auc.calls.options import (
    Alternative,
    MarginSizes,
)
from compare_auc.calls.public import public_call
from compare_auc.calls.tidy import stack, tidy
from compare_auc.errors import OptionError, check_number, option
from compare_auc.inference.summary_rows import class_sizes, one_auc_row, paired_row, unpaired_row
from compare_auc.inference.verdicts import Question
from compare_auc.settings import Settings


@public_call
def hanley_mcneil(
    auc: float,
    n_pos: int,
    n_neg: int,
    *,
    reference: float | None = None,
    correlation: float | None = None,
    n_pos_reference: int | None = None,
    n_neg_reference: int | None = None,
    null: float | None = None,
    margin: MarginSizes | None = None,
    interval: Literal["score", "wald", "logit", "newcombe"] | None = None,
    confidence_level: float = 0.95,
    alternative: Alternative = "two-sided",
) -> pd.DataFrame:
    """Test one AUC, or compare two, when only their values and the class sizes are known.

    Parameters
    ----------
    auc : float
        The AUC.
    n_pos, n_neg : int
        The numbers of positive and of negative rows.
    reference : float, optional
        A second AUC, to compare the first with.
    correlation : float, optional
        The correlation of the two scores within a class, if both AUCs come from the same rows. Without it
        they are taken to come from different rows.
    n_pos_reference, n_neg_reference : int, optional
        The reference's own class sizes, if it comes from different rows.
    interval : {"score", "wald", "logit", "newcombe"}, optional
        The kind of confidence interval; `"score"` by default. The last two are for one AUC.

    Returns
    -------
    pandas.DataFrame
        One row, with the columns of `estimate`, or of `compare` if there is a `reference`.

    Notes
    -----
    For an AUC of A, with m positives and n negatives, `Q1 = A / (2 - A)` and `Q2 = 2 A² / (1 + A)`::

        Var(A) = (A (1 - A) + (m - 1) (Q1 - A²) + (n - 1) (Q2 - A²)) / (m n)

    References
    ----------
    Hanley and McNeil (1982), The meaning and use of the area under a receiver operating characteristic
    (ROC) curve, Radiology 143, 29-36.

    Hanley and McNeil (1983), A method of comparing the areas under receiver operating characteristic
    curves derived from the same cases, Radiology 148, 839-843.

    Examples
    --------
    >>> import compare_auc as ca
    >>> round(float(ca.hanley_mcneil(0.85, 40, 40).loc[0, "std_error"]), 4)
    0.0437
    """
    settings = Settings(
        method="hanley-mcneil", interval=interval, confidence_level=confidence_level, alternative=alternative
    )
    auc, sizes = check_number("auc", auc, 0, 1, closed=True), class_sizes(n_pos, n_neg)
    has_own_sizes = n_pos_reference is not None or n_neg_reference is not None
    if reference is None:
        if has_own_sizes or correlation is not None or margin is not None:
            raise OptionError(
                t"{option('correlation')}, {option('margin')} and the reference's sizes need"
                t" {option('reference')}, a second AUC."
            )
        return stack({}, [one_auc_row(auc, sizes, settings, null)])
    reference = check_number("reference", reference, 0, 1, closed=True)
    if null is not None or (has_own_sizes and correlation is not None):
        raise OptionError(
            t"{option('null')} is for one AUC, and the reference's own sizes are for AUCs with no"
            t" {option('correlation')}."
        )
    if correlation is None:
        other = class_sizes(n_pos_reference, n_neg_reference, "_reference") if has_own_sizes else sizes
        columns = unpaired_row(auc, reference, sizes, other, Question.of(margin), settings)
    else:
        correlation = check_number("correlation", correlation, -1, 1, closed=True)
        columns = paired_row(auc, reference, sizes, correlation, Question.of(margin), settings)
    return tidy({}, np.zeros(1, np.int64), columns | {"model": "model", "reference": "reference"})
