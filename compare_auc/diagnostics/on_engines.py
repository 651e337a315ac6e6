"""What curves, bins and thresholds need from the rows on an engine, as small samples in memory."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from compare_auc.arrays import Array
from compare_auc.diagnostics.bands import calibration_bins, calibration_edges, uniform_edges
from compare_auc.diagnostics.curves import pr_columns
from compare_auc.diagnostics.thresholds import cuts_below
from compare_auc.engines.covariance import variation
from compare_auc.engines.detection import refusal
from compare_auc.engines.pools import Pool
from compare_auc.engines.ranges import Ranges
from compare_auc.engines.rows import EngineRows, Layout, optional, with_columns
from compare_auc.engines.study import study_on
from compare_auc.engines.tallies import Tally, tally
from compare_auc.inference.estimate_columns import Columns
from compare_auc.inference.proportions import rate_influence, trials_of
from compare_auc.inputs.outcomes.binary import as_binary
from compare_auc.inputs.sample import Sample
from compare_auc.limits import MAX_CURVE_POINTS, MAX_GATHERED_ROWS
from compare_auc.metrics.ranked import AveragePrecision
from compare_auc.metrics.scored import Scored
from compare_auc.settings import Settings

type View = Callable[[int, str], Scored]  # from a segment and a model
type ColumnsOf = Callable[[Scored, int], Columns]

_MARKS = 10_000  # along each axis of a pooled curve, shared among the segments


def _view(tallies: dict[str, Tally]) -> View:
    return lambda segment, model: tallies[model].scored(segment)


def curve_view(rows: EngineRows) -> View:
    """Every distinct score, or beyond `MAX_CURVE_POINTS` a selection of the curves' exact points."""
    if "curves" not in rows.found:
        marks, most = max(_MARKS // len(rows.segments), 10), MAX_CURVE_POINTS / len(rows.models)
        rows.found["curves"] = _view({model: tally(rows, model, marks, most) for model in rows.models})
    return rows.found["curves"]


def exact_pr_columns(rows: EngineRows) -> ColumnsOf:
    """As `pr_columns`. The area under a pooled curve is not exact, so it comes from the rows."""

    def columns(scored: Scored, segment: int) -> Columns:
        own = pr_columns(scored, segment)
        if np.max(scored.distinct_scores) < len(scored.ends) or not scored.sample.class_rows.all():  # type: ignore[arg-type]
            return own
        (areas,) = study_on(rows, Settings(AveragePrecision())).evidence
        return own | {"average_precision": areas.estimate[segment, rows.models.index(scored.model)]}

    return columns


def band_view(rows: EngineRows, n_bands: int) -> View:
    most = {model: np.inf if score.categorical else 0 for model, score in rows.skeleton.scores.items()}
    return _view({model: tally(rows, model, n_bands, most[model]) for model in rows.models})


def calibration_view(rows: EngineRows, n_bins: int, strategy: str, alpha: float) -> tuple[View, ColumnsOf]:
    """The tallies that the bins are cut from, and the function that gives one model's bins in one segment."""
    tallies, trials = {}, {}
    for model, score in rows.skeleton.scores.items():
        tallies[model] = tally(
            rows, model, n_bins, edges=uniform_edges(n_bins, score) if strategy == "uniform" else None
        )
        if rows.layout.cluster_keys or rows.skeleton.weighted:
            trials[model] = _effective_trials(
                rows, tallies[model], partial(calibration_edges, n_bins=n_bins, strategy=strategy)
            )

    def columns(scored: Scored, segment: int) -> Columns:
        own = trials[scored.model][segment] if trials else None
        return calibration_bins(scored, calibration_edges(scored, n_bins, strategy), alpha, own)

    return _view(tallies), columns


@np.errstate(divide="ignore", invalid="ignore")
def _effective_trials(rows: EngineRows, groups: Tally, edges_of: Callable[[Scored], Array]) -> dict[int, Any]:
    """`effective_trials` for each segment's bins, from a pass in which the bins are the cells."""
    segments = np.flatnonzero(np.diff(groups.bounds))
    last = [
        scored.score.values[scored.rows[edges_of(scored)[1:] - 1]]
        for scored in map(groups.scored, map(int, segments))
    ]
    counts = list(map(len, last))
    cuts = Ranges.at(
        rows.layout, groups.model, segments.repeat(counts), replace(groups.score, values=np.concatenate(last))
    )
    binned = rows.changed(
        lambda table: with_columns(table, {"cell": cuts.range_of(table) // 2}),
        n_segments=sum(counts),
        columns={},
    )
    weights = binned.sizes.class_weights.sum(axis=1)
    rate = binned.sizes.class_weights[:, 1] / weights

    def as_negatives(table: pa.Table) -> pa.Table:
        return with_columns(table, {"label": table["positive"], "positive": np.zeros(len(table), np.uint8)})

    def influence(table: pa.Table, sample: Sample) -> tuple[None, list[Array]]:
        return None, [rate_influence(as_binary(sample, table["label"].to_numpy() == 1, {}), rate, weights)]

    pooled = binned.changed(as_negatives)
    found, bounds = variation(pooled, pooled.blocks, influence, [False]), np.append(0, np.cumsum(counts))
    return {
        segment: trials_of(
            rate[own],
            binned.sizes.only(own),
            found.sizes[own],
            found.by_row[0].own[own],
            None if found.by_cluster is None else found.by_cluster[0].own[own],
        )
        for segment, own in zip(
            segments.tolist(), map(slice, bounds[:-1], bounds[1:], strict=True), strict=True
        )
    }


def pooled_at(rows: EngineRows, thresholds: dict[str, Any], call: str) -> Sample:
    """The rows, with those that no threshold, weight or cluster tells apart as one row and its count."""
    check = partial(_check_gathered, rows.engine, call)
    table = rows.blocks.total("Pooling", partial(_pool, rows.layout, thresholds, check)).rows
    return replace(
        rows.layout.sample(rows.layout.in_order(table), rows.models, clusters=True), segments=rows.segments
    )


def _pool(layout: Layout, thresholds: dict[str, Any], check: Callable[[int], None], table: pa.Table) -> Pool:
    passed, counts = {}, optional(table, "counts")
    for place, (model, own) in enumerate(thresholds.items()):
        score = layout.score(table, model)
        passed[f"passed{place}"] = cuts_below(score, sorted(map(score.cut, own)))
    keys = [name for name in ("positive", "cell", "weight") if name in table.column_names]
    table = with_columns(table, passed | {"counts": np.ones(len(table)) if counts is None else counts})
    return Pool.of(table, [*keys, *layout.cluster_keys, *passed], ["counts"], check)


def _check_gathered(engine: str, call: str, count: int) -> None:
    if count > MAX_GATHERED_ROWS:
        raise refusal(
            engine, f"{call}, with over {MAX_GATHERED_ROWS:,} combinations of calls, weights and clusters,"
        )
