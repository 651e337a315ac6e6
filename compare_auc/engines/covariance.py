"""The covariance of estimates, from the influence values that each block works out for its rows."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
lazy from scipy import sparse

from compare_auc.arrays import Array
from compare_auc.engines.blocks import Blocks, Output
from compare_auc.engines.detection import refusal
from compare_auc.engines.pools import pooled
from compare_auc.engines.rows import EngineRows, Layout, with_columns
from compare_auc.inputs.sample import Sample
from compare_auc.kernels.power_sums import power_sums
from compare_auc.limits import MAX_GATHERED_ROWS
from compare_auc.variance.anticipated import LabelModel
from compare_auc.variance.delong import delong_moments
from compare_auc.variance.effective_size import ClusterSums, EffectiveSizes, RowSums
from compare_auc.variance.moments import Covariance
from compare_auc.variance.obuchowski import cluster_power_sums, influence_by_cluster, obuchowski_moments

# From a block in order of cell and its sample: any summary, and each metric's models x rows influence values.
type Influence = Callable[[pa.Table, Sample], tuple[Any, list[Array]]]


class Variation(NamedTuple):
    """Each list has an entry for each metric."""

    summary: Any  # what the influence function added up
    sizes: EffectiveSizes
    by_row: list[Covariance]
    by_cluster: list[Covariance] | None = None
    tables: list[Any] | None = None  # `influence_by_cluster`, for segments that share clusters


def variation(
    rows: EngineRows,
    blocks: Blocks,
    influence: Influence,
    stratified: list[bool],
    shared: bool | None = False,
) -> Variation:
    """`blocks` hold `rows`. If `shared` is None, it is found out whether the segments share clusters."""
    layout, sums = rows.layout, rows.sums
    of_segments = RowSums(*(None if x is None else layout.over_folds(x, -2) for x in sums))  # type: ignore[arg-type]
    label_model = of_segments.fit_label_model()
    step = partial(_over_rows, layout, influence, label_model, fold_shares(rows), rows.n_blocks)
    (summary, by_row, anticipated), clusters = blocks.send("Summing", step, rows.n_blocks)
    independent = [
        Covariance(*(delong_moments(one, of_segments.rows, fixed) for one in own))
        for own, fixed in zip(by_row, stratified, strict=True)
    ]
    if not layout.cluster_keys:
        return Variation(summary, _sizes(rows, of_segments, anticipated, None, None), independent)
    shape = len(stratified), len(independent[0].own.variance[0])
    count, by_segment, by_cell, by_cluster = clusters.total(
        "Summing clusters", partial(_over_clusters, layout, shape)
    )
    sizes, tables = _sizes(rows, of_segments, anticipated, by_segment, by_cell), None
    clustered = [
        Covariance(*(obuchowski_moments(by_class, whole, sizes, fixed) for by_class, whole in own))
        for own, fixed in zip(by_cluster, stratified, strict=True)
    ]
    if by_segment.n_clusters.sum() > count if shared is None else shared:
        tables = _gathered(rows, clusters, shape, by_segment.n_clusters.sum())
    clusters.release()
    return Variation(summary, sizes, independent, clustered, tables)


def fold_shares(rows: EngineRows) -> Array:
    """Each cell's share in the mean over its segment's folds."""
    present = np.asarray(rows.sums.rows.any(axis=1), np.float64)
    return present / np.maximum(rows.layout.over_folds(present), 1).repeat(rows.layout.n_folds or 1)


def _sizes(
    rows: EngineRows, of_segments: RowSums, anticipated: Array | None, by_segment: Any, by_cell: Any
) -> EffectiveSizes:
    sizes, present = EffectiveSizes.of(of_segments, by_segment, anticipated), rows.sums.rows.any(axis=1)
    if rows.layout.n_folds is None:
        return sizes
    edges = np.append(0, np.cumsum(rows.layout.over_folds(np.asarray(present, np.int64))))
    return sizes.with_folds(EffectiveSizes.of(rows.sums, by_cell)[present], edges)


def _over_rows(
    layout: Layout,
    influence: Influence,
    label_model: LabelModel | None,
    shares: Array,
    n_blocks: int,
    table: pa.Table,
) -> Output:
    """The power sums over the rows. Each cluster's sums are sent on, to meet those from other blocks."""
    table = layout.in_order(table)
    sample = layout.sample(table)
    summary, values = influence(table, sample)
    if layout.n_folds is not None:
        values = [own * shares[sample.segment] for own in values]
    by_segment = layout.by_segment(sample)
    by_row = tuple(power_sums(own, sample.positive, by_segment.bounds, sample.counts) for own in values)
    sums = summary, by_row, None if label_model is None else label_model.sum_weights(by_segment)
    if not layout.cluster_keys:
        return Output(sums)
    keys = ["positive", *layout.cluster_keys, *["cell"] * (layout.n_cells > 1)]
    summed = {"weight": sample.row_weights}
    summed |= {f"influence{place}": row for place, row in enumerate(row for own in values for row in own)}
    parts = pooled(with_columns(table.select([*keys, "hash"]), summed), keys, list(summed))
    return Output(sums, parts.drop_columns("hash"), (parts["hash"].to_numpy() % n_blocks).astype(np.int64))


def _read_clusters(layout: Layout, shape: tuple[int, int], table: pa.Table) -> tuple[Sample, Array]:
    table = layout.in_order(table)
    values = np.array([table[f"influence{place}"] for place in range(np.prod(shape))])
    return layout.sample(table, clusters=True), values.reshape(*shape, -1)


def _over_clusters(layout: Layout, shape: tuple[int, int], table: pa.Table) -> tuple[Any, ...]:
    by_cell, values = _read_clusters(layout, shape, table)
    sample = layout.by_segment(by_cell)
    return (
        int(np.max(sample.cluster)) + 1,  # type: ignore[arg-type]
        ClusterSums.of(sample),
        None if layout.n_folds is None else ClusterSums.of(by_cell),
        tuple(cluster_power_sums(own, sample) for own in values),
    )


def _gathered(rows: EngineRows, clusters: Blocks, shape: tuple[int, int], count: int) -> list[Any]:
    if count > MAX_GATHERED_ROWS:
        raise refusal(
            rows.engine, f"Comparing groups that share clusters, with over {MAX_GATHERED_ROWS:,} in all,"
        )
    layout = rows.layout

    def tables(table: pa.Table) -> list[Any]:
        sample, values = _read_clusters(layout, shape, table)
        return [[influence_by_cluster(own, layout.by_segment(sample)) for own in values]]

    parts = clusters.total("Gathering clusters", tables)
    return [
        [sparse.hstack([part[metric][model] for part in parts], "csr") for model in range(shape[1])]
        for metric in range(shape[0])
    ]
