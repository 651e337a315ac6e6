"""Compare each model with itself across groups of different rows."""

from typing import Any

import numpy as np
import pandas as pd

from compare_auc.arrays import Array
from compare_auc.errors import InputError, listing, option, suggestion
from compare_auc.inference.contrasts import choose_pairs, unpaired
from compare_auc.inference.estimate_columns import Columns
from compare_auc.inference.evidence import Study
from compare_auc.inference.heterogeneity import check_groups, effects_of
from compare_auc.inference.verdicts import Question, contrast_rows
from compare_auc.inputs.keys import segments_within
from compare_auc.settings import Settings


def group_rows(
    study: Study, keys: dict[str, Any], groups: Any, reference: Any, question: Question, settings: Settings
) -> list[tuple[Array, Columns]]:
    """A block of rows for each metric. Each of the study's segments is one group within one of `keys`."""
    families = _families(study, keys, groups, reference)
    blocks = []
    for evidence in study.evidence:
        contrasts = unpaired(evidence, families)
        (segment, model), others = contrasts.second, contrasts.first[0]
        overall = [effects_of(evidence, own, place).all_equal()[2] for own, place, _, _ in families]
        sides = {
            "model": np.array(study.models, object)[model],
            "group": np.asarray(groups, object)[segment],
            "reference": np.asarray(groups, object)[others],
            "p_omnibus": np.repeat(overall, [len(family[2]) for family in families]),
            "n_pos_reference": evidence.class_rows[others, 1].astype(np.int64),
            "n_neg_reference": evidence.class_rows[others, 0].astype(np.int64),
        }
        columns = sides | contrast_rows(study, contrasts, question, settings)
        if settings.sides == 2:  # with two groups, the test of them all is the test of their pair
            is_pair = np.repeat(
                [len(family[0]) == 2 for family in families], [len(one[2]) for one in families]
            )
            columns["p_omnibus"] = np.where(is_pair, columns["p_value"], columns["p_omnibus"])
        blocks.append((segment, _blank(columns, segment == others)))
    return blocks


def _families(
    study: Study, keys: dict[str, Any], groups: Any, reference: Any
) -> list[tuple[Array, int, Array, Array]]:
    """For each segment and model: the groups' places in the study, and the pairs among them."""
    families: list[tuple[Array, int, Array, Array]] = []
    for own in segments_within(study.segments, list(keys)):
        names = groups[own].tolist()
        check_groups(len(names))
        place = None if reference is None else _find_group(reference, names)
        alone = np.arange(len(own))  # with nothing to be compared with, a group is paired with itself
        first, second = (alone, alone) if len(own) < 2 or place == -1 else choose_pairs(len(own), place)
        families += [(own, model, first, second) for model in range(len(study.models))]
    if all((first == second).all() for _, _, first, second in families):
        names = list(dict.fromkeys(groups.tolist()))
        if reference is not None and _find_group(reference, names) == -1:
            raise InputError(
                f"There is no group {reference!r}.{suggestion(reference, names)} There are {listing(names)}."
            )
        raise InputError(
            t"{option('between')} needs two groups{' in one segment' if keys else ''}."
            t" It has {listing(names)}."
        )
    return families


def _blank(columns: Columns, rows: Array) -> Columns:
    """Empty the reference's side of the rows that have none."""
    if not rows.any():
        return columns
    blanks: Columns = {
        "reference": None,
        "estimate_reference": np.nan,
        "difference": np.nan,
        "p_omnibus": np.nan,
    }
    blanks |= {"n_pos_reference": 0, "n_neg_reference": 0}
    notes = np.where(
        rows, "Not analysed: the segment has no group to compare this one with.", columns["note"]
    )
    return (
        columns
        | {name: np.where(rows, blank, columns[name]) for name, blank in blanks.items()}
        | {"note": notes.astype(object)}
    )


def _find_group(reference: Any, names: list[Any]) -> int:
    """Find a group by its value, or by its spelling on a command line. Give -1 if it is not there."""
    spelt = {str(name).removesuffix(" 00:00:00"): place for place, name in enumerate(names)}
    equal = (place for place, name in enumerate(names) if not pd.isna(name) and name == reference)
    return next(equal, spelt.get(str(reference), -1))
