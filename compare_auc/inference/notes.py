"""What a reader should know about a result row."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from compare_auc.arrays import Array
from compare_auc.glossary import CLASS_NAMES
from compare_auc.inference.evidence import Evidence, Study
from compare_auc.inference.plausibility import IMPLAUSIBLE, REVERSE_HINT, format_warning
from compare_auc.inputs.keys import dense
from compare_auc.inputs.sample import smaller_class

FEW = 20  # only for notes: no number depends on it
NO_VARIANCE = "The data show no variance, so the interval and the p-value only allow for unseen rows."
UNSEEN_ROWS = (
    "The interval is several times Wald's because it allows for rare rows that the sample may lack, so"
    " more rows of the smaller class would narrow it."
)
HEAVY_ROWS = (
    "The interval is several times Wald's because a few heavily weighted rows could change the result, so"
    " sampling more of the rows with large weights would narrow it."
)
VALUES_ONLY = "This tests whether the values differ, and not which is nearer the ideal."
type Note = tuple[Array, Any]  # which rows, and a text for all of them or for each


def join_notes(notes: list[Note], size: int) -> Any:
    """Join each row's notes into one text, with no sentence twice.

    If no row needs a note, a single text is returned for all of them.
    """
    notes = [note for note in notes if note[0].any()]
    if not notes:
        return ""
    kind = np.zeros(size, np.int64)  # rows of one kind have the same notes, which are joined only once
    for rows, text in notes:
        own = rows * (1 if isinstance(text, str) else pd.factorize(np.asarray(text, object))[0] + 1)
        kind = dense(kind * (size + 1) + own)
    examples = np.unique(kind, return_index=True)[1].tolist()
    texts = (
        (text if isinstance(text, str) else text[row] for rows, text in notes if rows[row])
        for row in examples
    )
    return np.array([" ".join(dict.fromkeys(own)) for own in texts], object)[kind]


def segment_notes(study: Study, evidence: Evidence, segment: Array) -> Iterator[Note]:
    """Notes on the segment that each row comes from."""
    sizes, kind = evidence.sizes, study.design.get("outcome")
    names = CLASS_NAMES[kind]
    empty = (np.isnan(study.concordance.estimate[:, 0]) & np.isnan(evidence.estimate).all(axis=1))[segment]
    if not study.concordance.metric.needs_both_classes:
        yield empty, f"Not analysed. {study.concordance.metric.undefined}"
    elif empty.any():
        smaller = sizes.rows.min(axis=1)[segment]
        yield (
            empty & (smaller == 0),
            f"Not analysed: {'both classes' if kind is None else ' and '.join(names)} are needed.",
        )
        lacking = "every class" if sizes.n_folds is None else "every class in every fold"
        reason = f": this needs {lacking}." if kind is None else f". {evidence.metric.undefined}"
        yield empty & (smaller > 0), f"Not analysed{reason}"
    for name, values in study.segments.keys.items():
        yield np.asarray(pd.isna(values))[segment], f"These rows have no {name!r}."
    lone: Any = (np.isnan(evidence.covariance.own.variance) & ~np.isnan(evidence.estimate)).sum(axis=1)[
        segment
    ] > 0
    unit = "rows" if sizes.n_clusters is None else "clusters"
    unit += "" if sizes.n_folds is None else " a fold"
    yield (
        lone,
        f"No standard error: each class needs two or more {unit}.",
    )
    at_the_end = (evidence.metric.deciding_rows(sizes.effective_rows) < 4.5)[segment] & ~lone & ~empty
    yield (
        at_the_end,
        "Under five rows set this metric's cut-off, so its estimate and its limits may be too high.",
    )
    if sizes.n_clusters is not None and evidence.metric.cluster_note:
        yield ~empty, evidence.metric.cluster_note
    few = (smaller_class(sizes.units) < FEW)[segment] & ~lone & ~empty
    if few.any() and not (evidence.metric.pools_classes and sizes.n_classes):
        positives = smaller_class(sizes.units) == sizes.units[:, 1]
        for side, rows in zip(names, (positives[segment], ~positives[segment]), strict=True):
            subject = side if sizes.n_clusters is None else f"clusters with {side}"
            yield few & rows, f"Few {subject} (under {FEW}): these rows can show only a large effect."


def model_notes(
    study: Study, evidence: Evidence, segment: Array, model: Array, warnings: Array | None
) -> Iterator[Note]:
    """Notes on one model, or one side of a comparison, in each row. `warnings` is from `find_warnings`."""
    auc, (low, high) = study.concordance.estimate[segment, model], study.concordance.metric.bounds
    below = (low + high) / 2 - auc
    warned = np.zeros(len(model), np.bool_)
    if warnings is not None:
        for warning in sorted(set(warnings.ravel()) - {""}):
            texts = [format_warning(name, warning) for name in study.models]
            yield warnings[segment, model] == warning, np.array(texts, object)[model]
        warned = np.isin(warnings[segment, model], IMPLAUSIBLE)
    if study.concordance.metric.is_concordance and (below > 0).any():
        suspect = (below >= (high - low) / 4) | (
            below > 2 * np.sqrt(study.concordance.covariance.own.variance[segment, model])
        )
        measure = "AUC" if "outcome" not in study.design else "concordance"
        texts = [f"The {measure} of {name!r} is below 0.5: {REVERSE_HINT}" for name in study.models]
        yield suspect & ~warned, np.array(texts, object)[model]
    if evidence is not study.concordance:
        yield np.isnan(evidence.estimate[segment, model]) & ~np.isnan(auc), evidence.metric.undefined


def method_notes(variance: Array, same: Array, replicates: Array | None) -> Iterator[Note]:
    """Notes on how the method fared in each row. `same` marks the differences that are exactly 0."""
    yield (variance == 0) & same, "The two do equally well on every row."
    yield (variance == 0) & ~same, NO_VARIANCE
    if replicates is not None:
        lost = np.isnan(replicates).mean(axis=1) > 0.01
        yield (
            lost & (variance > 0),
            "The metric was undefined in over 1% of the resamples, which were left out.",
        )
