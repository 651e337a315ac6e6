"""The metrics that scan the ranking, such as the AUC and average precision.

For one model after another, the rows are sent to the block of their range. There they are ranked and scanned,
starting from the weight that lies in the earlier ranges, and they carry their raw values on to the next
model.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from compare_auc.arrays import Array
from compare_auc.engines.blocks import Output
from compare_auc.engines.covariance import Variation, variation
from compare_auc.engines.ranges import Ranges
from compare_auc.engines.rows import CellSizes, EngineRows, positive_of, with_columns
from compare_auc.inputs.sample import Sample
from compare_auc.inputs.scores import Score
from compare_auc.metrics.base import Measurement
from compare_auc.metrics.scanned import Scanned, Stretches, rank_within
from compare_auc.variance.anticipated import LabelModel


def scanned(
    rows: EngineRows, metrics: list[Scanned], shared: bool | None
) -> tuple[list[Measurement], Variation]:
    """Each metric's measurement in every cell, and their covariance in every segment."""
    ranges, sizes = [Ranges.of(rows, model) for model in rows.models], rows.sizes
    weights, blocks = rows.blocks.send("Dividing", partial(_divide, ranges), ranges[0].n_blocks)
    has_pairs = len(ranges) > 1 and rows.layout.n_folds is None  # as in memory, folds use no flipped values
    label_model = rows.sums.fit_label_model() if has_pairs else None
    totals = []  # by model and metric: stretches x totals
    for place, own in enumerate(ranges):
        following = ranges[place + 1] if place + 1 < len(ranges) else None
        scan = _Scan.of(own, weights[place], metrics, sizes, label_model is not None)
        earlier = blocks
        found, blocks = earlier.send(
            f"Ranking {place + 1} of {len(ranges)}",
            partial(scan, place, following),
            None if following is None else following.n_blocks,
        )
        earlier.release()
        totals.append(scan.totals(found))
    measured, centring = [], []
    for place, metric in enumerate(metrics):
        by_stretch = [own[place] for own in totals]
        by_cell = [own.by_cell(values) for own, values in zip(ranges, by_stretch, strict=True)]
        measured.append(metric.from_totals(np.stack(by_cell, axis=1), sizes))
        centring.append(
            [
                metric.centring(whole[own.cell], whole[own.cell] - own.before(values))
                for own, whole, values in zip(ranges, by_cell, by_stretch, strict=True)
            ]
        )
    result = variation(
        rows,
        blocks,
        partial(_influence, metrics, centring, label_model),
        [not metric.uses_prevalence for metric in metrics],
        shared,
    )
    blocks.release()
    return measured, result


def _divide(ranges: list[Ranges], table: pa.Table) -> Output:
    """Find each row's stretch for every model, and send it to its block for the first."""
    stretches = [own.stretch_of(table) for own in ranges]
    weights = tuple(own.class_weights(table, stretch) for own, stretch in zip(ranges, stretches, strict=True))
    table = with_columns(table, {f"stretch{place}": stretch for place, stretch in enumerate(stretches)})
    return Output(weights, table, ranges[0].block_of(stretches[0]))


@dataclass(frozen=True)
class _Scan:
    """One model's scan. A tied stretch lies in many blocks, so it is scanned beforehand, as two rows."""

    ranges: Ranges
    above: Array
    metrics: list[Scanned]
    sizes: CellSizes
    tied_values: Array  # metrics x stretches x 2
    tied_totals: list[Array]
    keeps_flipped: bool

    @classmethod
    def of(
        cls, ranges: Ranges, weights: Array, metrics: list[Scanned], sizes: CellSizes, keeps_flipped: bool
    ) -> _Scan:
        above, (stretch, side) = ranges.before(weights), np.divmod(np.arange(weights.size), 2)
        bounds, values = 2 * np.arange(len(weights) + 1), np.empty((len(metrics), weights.size))
        ranking = rank_within(Score(0 * side), side == 1, stretch, bounds)
        pooled = Stretches(ranking, bounds, weights.ravel().astype(np.float64), ranges.cell, above)
        totals = [metric.scan(pooled, sizes, out, None) for metric, out in zip(metrics, values, strict=True)]
        return cls(ranges, above, metrics, sizes, values.reshape(len(metrics), -1, 2), totals, keeps_flipped)

    def __call__(self, model: int, following: Ranges | None, table: pa.Table) -> Output:
        stretch = table[f"stretch{model}"].to_numpy()
        used, stretches = self.ranges.ranked(table, stretch, self.above)
        tied, values, totals = np.flatnonzero(self.ranges.is_tied[stretch]), {}, []
        for place, metric in enumerate(self.metrics):
            out = values[f"raw{place}_{model}"] = np.empty(len(table))
            flipped = np.empty(len(table)) if self.keeps_flipped and metric.flips_labels else None
            totals.append(metric.scan(stretches, self.sizes, out, flipped))
            side = positive_of(table)[tied] * 1
            out[tied] = self.tied_values[place, stretch[tied], side]
            if flipped is not None:
                flipped[tied] = self.tied_values[place, stretch[tied], 1 - side]
                values[f"flipped{place}_{model}"] = flipped
        table = with_columns(table.drop_columns(self.ranges.layout.columns[self.ranges.model]), values)
        keys = None if following is None else following.block_of(table[f"stretch{model + 1}"].to_numpy())
        return Output([(used, totals)], table, keys)

    def totals(self, found: list[tuple[Array, list[Array]]]) -> list[Array]:
        """Each metric's totals for every stretch, from what the blocks found."""
        totals = [own.copy() for own in self.tied_totals]
        for used, by_metric in found:
            untied = ~self.ranges.is_tied[used]
            for whole, own in zip(totals, by_metric, strict=True):
                whole[used[untied]] = own[untied]
        return totals


def _influence(
    metrics: list[Scanned],
    centring: list[list[tuple[Array, Array]]],
    label_model: LabelModel | None,
    table: pa.Table,
    sample: Sample,
) -> tuple[Any, list[Array]]:
    """The summary holds `LabelModel.sum_influence` for each metric that has flipped values."""

    def centre_columns(prefix: str, index: int, positive: Array) -> Array:
        influence = np.empty((len(centring[index]), len(table)))
        for model, (means, scale) in enumerate(centring[index]):
            stretch, raw = (
                table[name].to_numpy() for name in (f"stretch{model}", f"{prefix}{index}_{model}")
            )
            influence[model] = sample.weigh((raw - means.take(2 * stretch + positive)) * scale.take(stretch))
        return influence

    observed = [centre_columns("raw", index, sample.positive) for index in range(len(metrics))]
    summary = {
        metric: label_model.sum_influence(
            sample, observed[index], centre_columns("flipped", index, ~sample.positive)
        )
        for index, metric in enumerate(metrics)
        if label_model is not None and metric.flips_labels
    }
    return summary, observed
