"""Estimate one class at a time, so that memory grows with the rows and not with rows x classes."""

from copy import deepcopy
from dataclasses import fields, replace
from typing import Any

import numpy as np
lazy from scipy import sparse

from compare_auc.arrays import Parallel
from compare_auc.inference.estimation import study_of
from compare_auc.inference.evidence import Evidence, Study
from compare_auc.inputs.sample import Sample
from compare_auc.metrics.text import to_metrics
from compare_auc.settings import Settings
from compare_auc.variance import bootstrap
from compare_auc.variance.moments import Covariance, check_covariance_size


def estimate_per_class(sample: Sample, settings: Settings, *, across: bool = False) -> Study:
    """Call `study_of` for each of the outcome's `separate_labels`, which become the last segment key."""
    labels = sample.outcome.separate_labels
    if not labels:
        return study_of(sample, settings, across=across)
    segments = sample.segments.by_class(labels)
    check_covariance_size(len(segments), len(sample.scores))
    if settings.method == "bootstrap":
        result_count = len(segments) * len(sample.scores) * len(to_metrics(settings.metric))
        bootstrap.check_size(result_count, settings.resample_count)
    evidence = []
    concordance = []
    for index, label in enumerate(labels):
        outcome = sample.outcome.select_class(index)
        class_sample = replace(sample, outcome=outcome, segments=sample.segments.by_class([label]))
        # Every class gets the same resamples. Only the last advances the caller's generator.
        rng = settings.generator if index == len(labels) - 1 else deepcopy(settings.generator)
        study = study_of(class_sample, replace(settings, rng=rng), across=across)
        evidence.append(study.evidence)
        concordance.append(study.concordance)
    return replace(
        study,
        segments=segments,
        evidence=_interleave_segments(evidence),
        concordance=_interleave_segments(concordance),
        sample=sample,
    )


def select_segment(sample: Sample, segment: int) -> Sample:
    """Return the rows of one segment of the study that `estimate_per_class` makes from `sample`."""
    segment, index = divmod(segment, len(sample.outcome.separate_labels) or 1)
    rows = sample.only(segment)
    return replace(rows, outcome=rows.outcome.select_class(index))


def _interleave_segments(parts: Any) -> Any:
    """Merge a value from each class into one, whose first axis is ordered by segment and then by class."""
    match first := parts[0]:
        case np.ndarray():
            return np.stack(parts, axis=1).reshape(-1, *first.shape[1:])
        case Evidence() | Parallel():
            columns = ([getattr(part, field.name) for part in parts] for field in fields(parts[0]))
            return type(first)(*map(_interleave_segments, columns))
        case Covariance():
            return Covariance(*map(_interleave_segments, zip(*parts, strict=True)))
        case list():
            return list(map(_interleave_segments, zip(*parts, strict=True)))
        case sparse.csr_array():
            order = np.arange(len(parts) * first.shape[0]).reshape(len(parts), -1).T.ravel()
            return sparse.vstack(parts, format="csr")[order]
    return first  # the same for every class
