"""An outcome with ordered values, such as grades or amounts."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from compare_auc.arrays import Array
from compare_auc.errors import InputError, OptionError, option
from compare_auc.inputs.columns import Reader
from compare_auc.inputs.outcomes.outcome import Outcome, OutcomeSource, Screening, Targets
from compare_auc.inputs.request import Request
from compare_auc.inputs.sample import Sample
from compare_auc.inputs.scores import read_models, to_score
from compare_auc.kernels.ranking import rank, regroup
from compare_auc.kernels.sort_keys import TIED


@dataclass(frozen=True, eq=False)
class Ordinal(OutcomeSource):
    """Grades, ratings or any number, to pass as ``y_true``. Higher scores should mean higher values.

    The default metric is ``c_index``, and ``somers_d`` is the same on a scale from -1 to 1.

    Parameters
    ----------
    values : array-like or str
        Numbers or ordered categories, or the name of their column. Only their order is used.

    Examples
    --------
    >>> import compare_auc as ca
    >>> result = ca.estimate(ca.Ordinal([1, 1, 2, 2, 3, 3]), [0.1, 0.4, 0.3, 0.5, 0.6, 0.9])
    >>> result.loc[0, "metric"], round(float(result.loc[0, "estimate"]), 3)
    ('c_index', 0.917)
    """

    values: Any

    def read(self, request: Request, reader: Reader) -> Targets:
        refuse_class_options(request, "an ordinal outcome")
        if request.pos_label is not None:
            raise OptionError(t"An ordinal outcome has no positive class. Leave out {option('pos_label')}.")
        column = reader.read("values", self.values)
        if (
            column.levels is not None
            and not column.ordered
            and any(isinstance(x, str) for x in column.levels)
        ):
            raise InputError(
                f"{column.name!r} is text, whose order is not known. Give numbers, or an ordered categorical."
            )
        grades = to_score(column)
        is_high = grades.values > np.nanmean(grades.values) if len(grades.values) else np.zeros(0, np.bool_)
        original = grades.values if grades.categorical else grades.original()
        scores, columns = read_models(request.scores, request.reverse, reader)
        return Targets(Grades(column.name, is_high, grades.values, original), scores, [column, *columns])


@dataclass(frozen=True)
class Grades(Outcome):
    """`positive` marks the upper half of each segment, as nearly as ties allow."""

    kind = "ordinal"
    default_metric = "c_index"
    screening = Screening("c_index")

    level: Array  # once the rows are arranged, the number of each distinct value
    original: Array

    def arranged(self, sample: Sample) -> Sample:
        level = distinct_values(self.level, sample)
        upto, own = counted_up(level, sample.copies, sample)
        is_high = (2 * upto - own)[level] > sample.class_rows.sum(axis=1)[sample.segment]
        return replace(sample, outcome=replace(self, level=level, positive=is_high))

    def check(self, sample: Sample) -> None:
        if self.original.min() == self.original.max():
            raise InputError(f"Every value of {self.name!r} is the same, so no two rows can be compared.")

    @property
    def has_two_values(self) -> bool:
        return bool(((self.original == self.original.min()) | (self.original == self.original.max())).all())

    @property
    def depends_on_strata(self) -> bool:
        return not self.has_two_values

    @property
    def values(self) -> Array:
        return self.level

    def truth(self, rows: Array) -> Array:
        return self.original[rows]

    def risk_order(self) -> Array:
        return self.level

    def columns(self, sample: Sample) -> dict[str, Any]:
        return {"outcome": self.kind}


def refuse_class_options(request: Request, outcome: str) -> None:
    if request.multi_class is not None or request.labels is not None or request.average != "macro":
        raise OptionError(
            t"{option('multi_class')}, {option('average')} and {option('labels')} do not apply to {outcome}."
        )


def distinct_values(values: Array, sample: Sample) -> Array:
    """Number the distinct values of each segment upwards, with each segment going on from the one before."""
    ranking = rank(values, sample.positive, reverse=True)
    if len(sample.segments) > 1:
        ranking = regroup(ranking, sample.segment, sample.bounds)
    codes = np.empty(len(values), np.int32)
    codes[ranking.rows] = (
        np.cumsum(ranking.entries.astype(np.uint8) & np.uint8(TIED) == 0, dtype=np.int32) - 1
    )
    return codes


def counted_up(codes: Array, copies: Array, sample: Sample) -> tuple[Array, Array]:
    """For each of `distinct_values`, its segment's sum of `copies` up to and including it, and its own."""
    own: Array = np.bincount(codes, copies)
    upto = np.cumsum(own)
    if len(sample.segments) > 1:
        earlier, totals = np.zeros(len(own)), np.bincount(sample.segment, copies, len(sample.segments))
        earlier[codes] = (np.cumsum(totals) - totals)[sample.segment]
        upto = upto - earlier
    return upto, own
