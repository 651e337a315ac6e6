"""Turn the evidence on every copy into evidence on each model's mean over its copies."""

import itertools
from dataclasses import fields, replace
from typing import Any

import numpy as np

from compare_auc.arrays import Array
from compare_auc.errors import OptionError, option
from compare_auc.inference.evidence import Evidence, Study
from compare_auc.inputs.copies import CopyGroup
from compare_auc.settings import PAIRED_ONLY, Settings
from compare_auc.variance.between_copies import CopiesVariance, mean_over_copies
from compare_auc.variance.moments import Covariance, Moments


def averaged(study: Study, settings: Settings) -> tuple[Study, Settings]:
    """The study of the user's own models, and the settings for it.

    A resample of the rows does not draw new copies, so the bootstrap gives only its variance, and not its
    quantiles.
    """
    if (groups := study.copy_groups) is None:
        return study, settings
    if settings.method in PAIRED_ONLY or settings.interval not in (None, "score", "wald", "anytime"):
        name = "method" if settings.method in PAIRED_ONLY else "interval"
        raise OptionError(
            t"{option(name, getattr(settings, name))} does not allow for the variation between copies. Leave"
            t" it out."
        )
    evidence = [_averaged(one, study.models, groups) for one in study.evidence]
    own = [
        after for before, after in zip(study.evidence, evidence, strict=True) if before is study.concordance
    ]
    concordance = own[0] if own else _averaged(study.concordance, study.models, groups)
    names = [group.name for group in groups]
    averages = replace(study, models=names, evidence=evidence, concordance=concordance)
    return averages, replace(settings, interval=settings.interval or "score")


def refuse_copies(study: Study, call: str) -> None:
    if study.copy_groups is not None:
        raise OptionError(
            t"{call} does not allow for the variation between runs, readers or imputations. Use compare, with"
            t" {option('by')} for segments."
        )


def _averaged(evidence: Evidence, models: list[str], groups: list[CopyGroup]) -> Evidence:
    def means(values: Array) -> Array:
        return np.array(
            [values[:, [models.index(name) for name in group.members]].mean(axis=1) for group in groups]
        ).T

    count, cells = len(groups), {}
    for r, s in itertools.combinations_with_replacement(range(count), 2):
        moments, parts = mean_over_copies(
            evidence.estimate, evidence.covariance, models, groups[r], None if r == s else groups[s]
        )
        cells[s, r], cells[r, s] = (moments.scaled(-1.0), parts), (moments, parts)

    def table(kind: Any, place: int) -> Any:
        """Segments x models x models, with each model's own values on the diagonal."""
        grids = (
            np.array([[getattr(cells[r, s][place], own.name) for s in range(count)] for r in range(count)])
            for own in fields(kind)
        )
        return kind(*(np.moveaxis(grid, 2, 0) for grid in grids))

    pairs, diagonal = table(Moments, 0), (slice(None), np.arange(count), np.arange(count))
    own = pairs[diagonal]
    for part in fields(Moments):
        getattr(pairs, part.name)[diagonal] = 0
    averages: dict[str, Any] = {
        name: means(getattr(evidence, name))
        for name in ("estimate", "baseline", "step", "bias", "position", "design_effect")
    }
    return replace(
        evidence,
        **averages,
        covariance=Covariance(own, pairs),
        replicates=None,
        heavy_influence=None,
        copies=table(CopiesVariance, 1),
    )
