"""The population stability index (PSI) between two samples of one score."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import pandas as pd

from compare_auc.arrays import Array
from compare_auc.diagnostics.bins import equal_share_cuts
from compare_auc.errors import InputError, OptionError, listing, option
from compare_auc.inference.estimate_columns import Columns
from compare_auc.inputs.scores import Score
from compare_auc.kernels.threads import each
from compare_auc.limits import MAX_BANDS


class Distribution(Protocol):
    """One model's scores in one sample, in memory or on an engine."""

    @property
    def score(self) -> Score:
        """Some of the scores, which show their type."""

    def categories(self) -> tuple[Score, Array | None]:
        """Categorical scores, and any number of rows that each stands for."""

    def as_type(self, float_type: Any) -> Distribution:
        """The numeric scores in this type, or as they are for None."""

    def distinct(self, n_bins: int) -> tuple[Array, Array, Array | None]:
        """The distinct scores in increasing order, with the two arrays for `equal_share_cuts`."""

    def cut(self, edges: Array, closes_bin: Array) -> tuple[Array, Array]:
        """Each bin's rows and highest score. A score on an edge joins the lower bin where `closes_bin`."""


@dataclass(frozen=True)
class ScoresInMemory:
    score: Score
    float_type: Any = None

    @cached_property
    def values(self) -> Array:
        with np.errstate(over="ignore"):
            return np.sort(
                self.score.original().astype(
                    self.float_type or self.score.original(slice(0)).dtype, copy=False
                )
            )

    def categories(self) -> tuple[Score, None]:
        return self.score, None

    def as_type(self, float_type: Any) -> ScoresInMemory:
        return ScoresInMemory(self.score, float_type)

    def distinct(self, n_bins: int) -> tuple[Array, Array, None]:
        cumulative = np.flatnonzero(np.concatenate([[True], self.values[1:] != self.values[:-1], [True]]))
        return self.values[cumulative[:-1]], cumulative, None

    def cut(self, edges: Array, closes_bin: Array) -> tuple[Array, Array]:
        ends = np.where(closes_bin, self.values.searchsorted(edges, "right"), self.values.searchsorted(edges))
        ends = np.concatenate([[0], ends, [len(self.values)]])
        return ends[1:] - ends[:-1], self.values[ends[1:] - 1]


def psi_rows(
    pairs: Mapping[str, tuple[Distribution, Distribution]],
    n_bins: int,
    edges: Array | None,
    workers: int,
    *,
    per_bin: bool,
) -> Columns:
    """From each model's expected and actual scores, a row for each model or for each of its bins."""

    def rows(model: str) -> Columns:
        bins = _bins(model, pairs[model], n_bins, edges)
        if not per_bin:
            totals = {name: [bins[name].sum()] for name in ("psi", "n_expected", "n_actual")}
            bins = totals | {"n_bins": [len(bins["bin"])]}
        return {"model": np.full(len(bins["psi"]), model, object), **bins}

    blocks = each(rows, list(pairs), workers)
    return {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}


def _bins(model: str, samples: Sequence[Distribution], n_bins: int, edges: Array | None) -> Columns:
    expected, actual = (sample.score for sample in samples)
    if expected.categorical != actual.categorical:
        raise InputError(f"{model!r} holds categories in one sample and numbers in the other.")
    if expected.categorical:
        if edges is not None:
            raise OptionError(
                t"{option('edges')} cuts numbers, but {model!r} holds categories, which are its bins."
            )
        return _category_bins(model, samples)

    # 0.7 is the same score, or edge, as a float32, a float64 and a decimal, so the coarser type is used.
    float_type = min(expected.float_type, actual.float_type, key=lambda kind: np.dtype(kind).itemsize)
    kinds = {score.original(slice(0)).dtype.kind for score in (expected, actual)}
    is_cast = "f" in kinds or ("O" in kinds and edges is not None)
    samples = [sample.as_type(float_type if is_cast else None) for sample in samples]
    if edges is not None:
        with np.errstate(over="ignore"):
            return _numeric_bins(
                samples, edges.astype(float_type) if is_cast else edges, np.ones(len(edges), np.bool_)
            )

    values, cumulative, distinct = samples[0].distinct(n_bins)
    # Where the rule cannot say which half the very centre joins, the larger index is the one kept.
    cuts = [
        equal_share_cuts(cumulative, n_bins, distinct, centre_joins_later=later) for later in (False, True)
    ]
    tables = [
        _numeric_bins(samples, values[places], after)
        for places, after in cuts[: 2 - np.array_equal(cuts[0], cuts[1])]
    ]
    bins = max(tables, key=lambda table: table["psi"].sum())
    return bins | {"bin": np.arange(1, len(bins["bin"]) + 1)}


def _numeric_bins(samples: Sequence[Distribution], edges: Array, closes_bin: Array) -> Columns:
    sizes, (expected, actual) = zip(*(sample.cut(edges, closes_bin) for sample in samples), strict=True)
    counts = np.array(sizes)
    from_actual = (counts[0] == 0) | ((counts[1] > 0) & (actual > expected))
    return _table(np.where(from_actual, actual, expected), counts)


def check_categories(model: str, count: int) -> None:
    if count > MAX_BANDS:
        raise InputError(f"{model!r} has {count:,} categories, and the limit is {MAX_BANDS:,}.")


def _category_bins(model: str, samples: Sequence[Distribution]) -> Columns:
    """Categories are matched by name, and listed in the order of the expected sample's."""
    (expected, actual), copies = zip(*(sample.categories() for sample in samples), strict=True)
    levels = [np.asarray(score.levels) for score in (expected, actual)]
    codes, names = pd.factorize(np.concatenate(levels))
    check_categories(model, len(names))
    if len(names) > max(map(len, levels)) and any(isinstance(name, pd.Interval) for name in names):
        raise InputError(
            f"The two samples of {model!r} were cut into different intervals: {listing(names)}."
            " Pass the scores themselves, with edges if the bins are fixed."
        )
    rows = codes[expected.values], codes[len(levels[0]) :][actual.values]
    return _table(
        names, np.array([np.bincount(*own, len(names)) for own in zip(rows, copies, strict=True)], np.int64)
    )


def _table(highest: Array, counts: Array) -> Columns:
    """Tabulate the bins that either sample uses.

    A bin that is empty in one sample counts as half a row there, to keep the logarithm finite.
    """
    used = np.flatnonzero(counts.any(axis=0))
    expected, actual = np.maximum(counts[:, used], 0.5) / counts.sum(axis=1, keepdims=True)
    return {
        "bin": used + 1,
        "score_high": highest[used],
        "n_expected": counts[0, used],
        "n_actual": counts[1, used],
        "psi": (actual - expected) * np.log(actual / expected),
    }
