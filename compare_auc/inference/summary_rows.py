"""Result rows for AUCs that are known only by their values and their class sizes."""

from typing import Any

import numpy as np

from compare_auc.arrays import Array
from compare_auc.errors import check_count, option, register_note_template
from compare_auc.inference.contrasts import paired, unpaired
from compare_auc.inference.estimate_columns import Columns, estimate_blocks
from compare_auc.inference.evidence import Evidence, Study
from compare_auc.inference.verdicts import Question, contrast_rows
from compare_auc.inputs.keys import Segments
from compare_auc.metrics.areas import Auc
from compare_auc.settings import Settings
from compare_auc.variance.effective_size import EffectiveSizes
from compare_auc.variance.hanley_mcneil import summary_covariance

type Sizes = tuple[int, int]  # negatives, then positives
_FIRST, _SECOND = np.array([0]), np.array([1])


def class_sizes(n_pos: Any, n_neg: Any, suffix: str = "") -> Sizes:
    """Check the two class sizes. `suffix` completes the names of their options."""
    return check_count(f"n_neg{suffix}", n_neg, 1, 10**15), check_count(f"n_pos{suffix}", n_pos, 1, 10**15)


def one_auc_row(auc: float, sizes: Sizes, settings: Settings, null: float | None) -> tuple[Array, Columns]:
    """Test one AUC against chance or `null`."""
    study = _study(np.array([[auc]]), [sizes], 1, ["model"])
    return estimate_blocks(study, settings, null)[0]


def paired_row(
    auc: float, reference: float, sizes: Sizes, correlation: float, question: Question, settings: Settings
) -> Columns:
    """Compare two AUCs from the same rows, as two models in one segment."""
    correlations = np.array([[1, correlation], [correlation, 1]])
    study = _study(np.array([[reference, auc]]), [sizes], correlations, ["reference", "model"])
    contrasts = paired(study, study.concordance, _FIRST, _SECOND, settings)
    return contrast_rows(study, contrasts, question, settings)


def unpaired_row(
    auc: float, reference: float, sizes: Sizes, reference_sizes: Sizes, question: Question, settings: Settings
) -> Columns:
    """Compare two AUCs from different rows, as one model in two segments."""
    study = _study(np.array([[reference], [auc]]), [reference_sizes, sizes], 1, ["model"])
    contrasts = unpaired(study.concordance, [(np.arange(2), 0, _FIRST, _SECOND)])
    columns = contrast_rows(study, contrasts, question, settings)
    note = register_note_template(
        t"Taken as different rows; if they are the same, pass {option('correlation')}."
    )
    return columns | {"note": f"{''.join(columns['note'])} {note}".strip()}


def _study(auc: Array, sizes: list[Sizes], correlation: Any, models: list[str]) -> Study:
    rows = np.array(sizes, np.float64)
    covariance = summary_covariance(auc, np.broadcast_to(correlation, (*auc.shape, auc.shape[1])), rows)
    evidence = Evidence.of(
        Auc(),
        "hanley-mcneil",
        EffectiveSizes.of_equal_rows(rows),
        Auc().from_placements(auc, rows),
        covariance,
    )
    return Study(models, Segments(np.zeros(len(auc), np.int64)), [evidence], evidence)
