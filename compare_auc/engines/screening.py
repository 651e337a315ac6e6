"""The validator's checks, made a block at a time, which turn the user's columns into the rows to analyse."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from compare_auc.arrays import Array
from compare_auc.engines.blocks import Blocks, Extremes
from compare_auc.engines.detection import engine_of
from compare_auc.engines.holding import holding
from compare_auc.engines.pools import Pool, places_in
from compare_auc.engines.roles import Field, Roles, find_roles
from compare_auc.engines.rows import EngineRows, Layout, with_columns
from compare_auc.errors import InputError
from compare_auc.inputs import messages
from compare_auc.inputs.columns import Column, to_column
from compare_auc.inputs.copies import expand_copies
from compare_auc.inputs.keys import Segments, check_segments, segment_codes
from compare_auc.inputs.outcomes.binary import read_positive
from compare_auc.inputs.request import Request
from compare_auc.inputs.scores import Score, to_numbers, to_score
from compare_auc.inputs.validate import bad_weights, check_fold_count, missing_rows
from compare_auc.limits import MAX_CLASSES

_DRAWS_A_BLOCK = 64  # enough to cut the rows into ranges that are within about a quarter of the same size

type Convert = Callable[[Column], Score]


@contextmanager
def held_columns(request: Request, *, labelled: bool = True) -> Iterator[Blocks]:
    """Every column that the request names. `read_rows` may then be given a request that names fewer."""
    roles = find_roles(expand_copies(request, list(request.data.columns))[0], labelled=labelled)
    with holding(
        request.data, roles.positions, [field.position for field in roles.cluster.values()]
    ) as blocks:
        yield blocks


class _Survey(NamedTuple):
    size: int
    missing: dict[Field, int]
    bad: dict[str, int]  # by option
    weights: Extremes | None  # of the sampling weights
    labels: Pool | None
    folds: Pool | None
    segments: Pool  # with the rows `dropped` from each
    draws: list[pa.Table]
    example_scores: dict[str, list[Any]]  # by model


def read_rows(
    blocks: Blocks, request: Request, *, labelled: bool = True, convert: Convert = to_score
) -> EngineRows:
    """Check the held columns. `convert` refuses a column that cannot be scores."""
    request, copy_groups = expand_copies(request, list(request.data.columns))
    roles = find_roles(request, labelled=labelled)
    survey = blocks.total("Checking", partial(_survey, roles, convert, blocks.block_rows))
    if survey is None:
        raise messages.no_rows()
    positives = (
        None if roles.label is None else _positive_labels(survey.labels.rows, roles.label, request.pos_label)
    )
    _check_survey(survey, roles, request.nan_policy)
    place, segments = _segments(survey.segments.rows, roles.segment)
    n_folds = None if survey.folds is None else len(survey.folds.rows)
    check_fold_count(n_folds or 1, len(segments))
    clean = _Cleaner(
        roles,
        any(survey.missing.values()),
        positives,
        survey.weights and float(survey.weights.high[0] or 1),
        survey.segments.rows.drop_columns("dropped").take(np.argsort(place)) if roles.segment else None,
        survey.folds and survey.folds.rows,
    )
    if len(draw := pa.concat_tables(survey.draws)) == 0:
        raise messages.no_rows()
    layout = Layout(
        roles.label.name if roles.label else "",
        {model: f"score{place}" for place, model in enumerate(roles.scores)},
        roles.reverse,
        _aliases(roles.cluster),
        len(segments),
        n_folds,
    )
    n_blocks = -(-survey.size // blocks.block_rows)
    engine = str(engine_of(request.data))
    counts = {model: len(set(examples)) for model, examples in survey.example_scores.items()}
    return EngineRows(
        engine, layout, blocks.through(clean), segments, clean(draw), n_blocks, copy_groups, counts
    )


def _aliases(keys: dict[str, Field]) -> list[str]:
    return list(dict.fromkeys(field.alias for field in keys.values()))


def _column(table: pa.Table, field: Field) -> Column:
    if pa.types.is_nested(kind := table[field.alias].type):
        raise InputError(f"{field.name!r} must have one plain value a row; its type is {kind}.")
    return to_column(field.name, table[field.alias])


def _check_label_count(name: str, count: int) -> None:
    if count > MAX_CLASSES:
        raise InputError(
            f"{name!r} must have exactly two labels, but has over {MAX_CLASSES:,}. Are the labels and scores"
            " in each other's place?"
        )


def _survey(roles: Roles, convert: Convert, block_rows: int, table: pa.Table) -> _Survey:
    fields = [*roles.needed, *(field for _, field in roles.design)]
    columns, labels = {field: _column(table, field) for field in fields}, None
    if (label := roles.label) is not None:
        distinct = pa.table({label.alias: table[label.alias].unique()})
        labels = Pool.of(distinct, [label.alias], [], partial(_check_label_count, label.name))
    scores = {model: convert(columns[field]) for model, field in roles.scores.items()}
    weights = {option: to_numbers(columns[field]) for option, field in roles.weights.items()}
    omitted = missing_rows([columns[field] for field in roles.needed], "omit")
    kept = np.ones(len(table), np.bool_) if omitted is None else ~omitted
    keys = with_columns(
        table.select(_aliases(roles.segment)), {"dropped": ~kept * weights.get("counts", 1.0)}
    )
    for values in weights.values():
        kept &= values > 0
    rows = np.flatnonzero(kept)
    draws = np.random.default_rng(len(rows)).choice(rows, -(-_DRAWS_A_BLOCK * len(rows) // block_rows))
    folds = _aliases(roles.fold)
    return _Survey(
        len(rows),
        {field: 0 if own.missing is None else int(own.missing.sum()) for field, own in columns.items()},
        {option: int(bad_weights(option, values).sum()) for option, values in weights.items()},
        Extremes.of(weights["sample_weight"], np.array([0, len(table)]))
        if "sample_weight" in weights
        else None,
        labels,
        Pool.of(table.select(folds), folds, [], check_fold_count) if folds else None,
        Pool.of(keys, _aliases(roles.segment), ["dropped"], check_segments),
        [table.take(draws)],
        {model: score.take(kept).list_examples() for model, score in scores.items()},
    )


def _check_survey(survey: _Survey, roles: Roles, nan_policy: str) -> None:
    for option, field in roles.design:
        if count := survey.missing[field]:
            raise messages.missing_design(option, field.name, count)
        if count := survey.bad.get(option, 0):
            raise messages.bad_weights(option, field.name, count)
    for field in roles.needed:
        if nan_policy == "raise" and (count := survey.missing[field]):
            raise messages.missing_values(field.name, count)


def _positive_labels(labels: pa.Table, field: Field, pos_label: Any) -> pa.Array:
    """The positive label, if any row has it."""
    column = _column(labels, field)
    positive = read_positive(column, pos_label)
    return (
        labels[field.alias]
        .filter(positive if column.missing is None else positive & ~column.missing)
        .combine_chunks()
    )


def _segments(distinct: pa.Table, keys: dict[str, Field]) -> tuple[Array, Segments]:
    """Each combination's place among the segments, which are in the order that they have in memory."""
    columns = {name: _column(distinct, field) for name, field in keys.items()}
    place, values = segment_codes(columns) if keys else (np.zeros(1, np.int64), {})
    return place, Segments(np.bincount(place, distinct["dropped"].to_numpy()).astype(np.int64), values)


@dataclass(frozen=True)
class _Cleaner:
    """Turns a block of the user's columns into one of those that `engines.rows` describes."""

    roles: Roles
    omits: bool
    positives: pa.Array | None
    largest_weight: float | None  # the scale is irrelevant, and with this as 1 no square overflows
    segments: pa.Table | None
    folds: pa.Table | None

    def __call__(self, table: pa.Table) -> pa.Table:
        roles = self.roles
        if (
            self.omits
            and (omitted := missing_rows([_column(table, x) for x in roles.needed], "omit")) is not None
        ):
            table = table.filter(~omitted)
        columns: dict[str, Any] = {"positive": self._positive(table).view(np.uint8)}
        columns |= {f"score{place}": table[field.alias] for place, field in enumerate(roles.scores.values())}
        columns |= {
            name: table[name] for name in ([*_aliases(roles.cluster), "hash"] if roles.cluster else [])
        }
        cell: Any = np.int32(0)
        kept = np.ones(len(table), np.bool_)
        for known in filter(None, (self.segments, self.folds)):
            columns["cell"] = cell = cell * len(known) + places_in(known, table).astype(np.int32)
        for option, field in roles.weights.items():
            name, scale = ("counts", 1) if option == "counts" else ("weight", self.largest_weight)
            columns[name] = to_numbers(_column(table, field)) / scale
            kept &= columns[name] > 0
        return pa.table(columns) if kept.all() else pa.table(columns).filter(kept)

    def _positive(self, table: pa.Table) -> Array:
        if self.roles.label is None or not self.positives:
            return np.zeros(len(table), np.bool_)
        return pc.equal(table[self.roles.label.alias], self.positives[0]).to_numpy()
