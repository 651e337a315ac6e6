"""Warnings about models that are more likely misdescribed than weak."""

from typing import Any

import numpy as np
from scipy import special

from compare_auc.arrays import Array
from compare_auc.errors import option, register_note_template
from compare_auc.inference.evidence import Evidence, Study
from compare_auc.inference.intervals import estimate_interval
from compare_auc.inputs.sample import Sample

# One-sided, and divided among the segments and classes. A model exactly at chance, such as a random baseline,
# is then flagged in under 1% of samples.
_BELOW_CHANCE_LEVEL = 0.005
_MAX_SCREENED_ROWS = 5_000  # bounds the cost of choosing the classes to test

TWO_SCORES = "two distinct scores"
_CLASS_BELOW_CHANCE = "class below chance"
_POSSIBLY_REVERSED = "possibly reversed"
REVERSE_HINT = register_note_template(
    t"name it in {option('reverse')} if, and only if, lower scores mean positive."
)

# For each value of the columns `model_warning` and `reference_warning`: the finding, and what to check.
_WARNINGS = {
    "reversed scores": ("ranks the rows clearly worse than chance", REVERSE_HINT),
    _POSSIBLY_REVERSED: ("is below chance, and would be ahead if its scores were reversed", REVERSE_HINT),
    _CLASS_BELOW_CHANCE: (
        "is clearly worse than chance on some class",
        "check that its columns or labels are in the order of the true classes.",
    ),
    "labels below chance": (
        "predicts the labels clearly worse than chance",
        "check that it codes the classes as the true labels do.",
    ),
    "no matches": ("matches almost no truth box", "check its class ids, image ids and box format."),
    TWO_SCORES: (
        "has at most two distinct scores, unlike another model",
        "if these are predicted labels, pass its probabilities, or use a metric at a threshold.",
    ),
}
IMPLAUSIBLE = tuple(warning for warning in _WARNINGS if warning != TWO_SCORES)


def format_warning(model: Any, warning: str, scope: str = "") -> str:
    """Return the sentence for a model's `warning`. `scope` says where it holds, as in " in 2 segments"."""
    finding, hint = _WARNINGS[warning]
    return f"{model!r} {finding}{scope}: {hint}"


@np.errstate(divide="ignore", invalid="ignore", over="ignore")
def find_warnings(study: Study, evidence: Evidence) -> Array | None:
    """Return the segments x models warnings for the rows of `evidence`, or None if there are none."""
    screened = study.concordance
    findings = {
        study.screening.warning: _mark_below_chance(screened) | (screened.estimate < study.screening.minimum),
        _CLASS_BELOW_CHANCE: np.any(
            [_mark_below_chance(one, screened.sizes.n_classes or 1) for one in study.suspect_classes], axis=0
        )
        if study.suspect_classes
        else np.False_,
        TWO_SCORES: np.array(_find_two_score_models(study, evidence)),
    }
    if not any(found.any() for found in findings.values()):
        return None
    return np.select(list(findings.values()), list(findings), "").astype(object)


def _mark_below_chance(evidence: Evidence, class_count: int = 1) -> Array:
    """Flag the segments x models estimates that are significantly below their baseline."""
    if (is_below := evidence.estimate < evidence.baseline).any():
        cells, level = is_below.nonzero(), _BELOW_CHANCE_LEVEL / len(is_below) / class_count
        interval = estimate_interval(evidence.own(*cells), evidence.metric)
        is_below[cells] = interval.test(evidence.baseline[cells]).p_less < level
    return is_below


@np.errstate(divide="ignore", invalid="ignore", over="ignore")
def list_suspect_classes(sample: Sample) -> list[Sample]:
    """Return a two-class sample for each model's worst class, if its score for that class looks reversed.

    Swapped classes can leave the average above chance. The correlation between a class and its score only
    selects the classes; `find_warnings` tests them under the design.
    """
    class_count = sample.outcome.n_classes or 0
    if class_count < 2:
        return []
    sample = sample.without_folds()
    step = -(-len(sample) // _MAX_SCREENED_ROWS) | 1  # odd, so that alternating labels all occur
    thinned = sample if step == 1 else sample.pooled().take(np.arange(0, len(sample), step))
    z = np.array(
        [_correlate_scores(thinned.outcome.isolate_class(thinned, index)) for index in range(class_count)]
    )
    z = np.nan_to_num(z)
    worst = z.argmin(axis=0)[z.min(axis=0) < special.ndtri(_BELOW_CHANCE_LEVEL)]
    return [sample.outcome.isolate_class(sample, index) for index in np.unique(worst).tolist()]


def _correlate_scores(sample: Sample) -> Array:
    """Return the z statistic of each model's correlation with the label."""
    scores = np.array([score.values for score in sample.scores.values()], np.float64)
    signs = [-1 if score.reverse else 1 for score in sample.scores.values()]
    labels = sample.positive - sample.positive.sum() / len(sample)
    return (
        signs * (scores @ labels) / np.sqrt(scores.var(axis=1) * (labels @ labels))
        if len(sample)
        else np.zeros(len(signs))
    )


def add_reversal_warnings(
    warnings: Array | None,
    study: Study,
    model: tuple[Array, Array],
    reference: tuple[Array, Array],
    is_better: Array,
) -> Array | None:
    """Also warn of a reference below chance whose reversal would put it ahead of a model that `is_better`.

    A small sample can show a difference without showing that the reference is below chance.
    """
    screened = study.concordance
    if not screened.metric.is_concordance:
        return warnings
    own, mirrored = (
        screened.estimate[reference],
        2 * screened.baseline[reference] - screened.estimate[reference],
    )
    rows = is_better & (mirrored > np.maximum(own, screened.estimate[model]))
    if not rows.any():
        return warnings
    is_suspect = np.zeros(screened.estimate.shape, np.bool_)
    is_suspect[reference[0][rows], reference[1][rows]] = True
    known = np.full(is_suspect.shape, "", object) if warnings is None else warnings
    return np.where(is_suspect & ~np.isin(known, IMPLAUSIBLE), _POSSIBLY_REVERSED, known)


def _find_two_score_models(study: Study, evidence: Evidence) -> list[bool]:
    """Flag the models whose scores look like predicted labels beside another model's finer scores.

    A threshold reduces every model to two values, so it puts none at a disadvantage.
    """
    counts = study.distinct_score_counts
    if max(counts.values(), default=0) <= 2 or getattr(evidence.metric, "threshold", None) is not None:
        return [False]
    members = {group.name: group.members for group in study.copy_groups or ()}
    return [
        all(counts[name] <= 2 for name in ([model] if model in counts else members[model]))
        for model in study.models
    ]


def build_warning_columns(warnings: Array | None, **cells: tuple[Array, Array]) -> dict[str, Array]:
    """Return `<side>_warning` for each side in `cells`, which holds its rows' segments and models."""
    return {} if warnings is None else {f"{side}_warning": warnings[cell] for side, cell in cells.items()}
