"""Detect a sample in which the same cases occur several times, as when seeds are stacked as rows.

A candidate layout is a repetitions x cases table of row indices under which the labels repeat exactly. Sorted
or alternating labels repeat in distinct rows too, so a layout counts only with further evidence: labels in a
random order, or scores that are more alike within a case than between cases.
"""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np
from scipy import special

from compare_auc.arrays import Array
from compare_auc.inputs.keys import dense, stable_order
from compare_auc.inputs.sample import Sample

_TEST_LEVEL = 1e-6  # of each test on the scores

# These bound the cost. Larger inputs are tested on their first rows and models.
_MAX_REPETITIONS = 1_000
_MAX_TESTED_ROWS = 20_000
_MAX_TESTED_MODELS = 4

_MIN_CASES = 12  # fewer labels cannot show a random order


def is_stacked(sample: Sample, rows: Array | slice) -> bool:
    """Return whether every case among `rows`, which index one segment of `sample`, occurs several times.

    Repetitions with identical scores are a frequency table written out, and not a stack. With folds, that
    holds only if their counts vary and each case stays in one fold.
    """
    index = sample.source_index
    case_ids = None if index is None or index.is_unique else dense(index.to_flat_index()[rows])
    folds = None if sample.fold is None else dense(sample.fold[rows])
    positive = sample.positive[rows]
    if not (_find_run_divisors(positive) or next(_find_layouts(positive, case_ids, folds), None) is not None):
        return False
    labels = sample.outcome.truth_codes[rows]
    # Classes have no order, so blocks or rotations of them are split by one class and not by the mean code.
    split = labels == np.bincount(labels).argmax() if sample.outcome.n_classes else labels > labels.mean()
    scores = [score.values[rows] for score in sample.scores.values()]

    def list_evidence(layout: Array) -> list[Array]:
        """Return the scores that can show a stack under `layout`."""
        differing = (x for x in scores if not np.array_equal(x[layout[1:]], x[layout[:-1]], equal_nan=True))
        are_repeats = folds is not None and (
            layout.size == len(labels) or np.ptp(folds[layout], axis=0).any()
        )
        return list(islice(scores if are_repeats else differing, _MAX_TESTED_MODELS))

    layouts = list(_find_layouts(labels, case_ids, folds))
    evidence = list(map(list_evidence, layouts))
    if not all(evidence):
        return False
    for layout, tested in zip(layouts, evidence, strict=True):
        if _is_random_order(split[layout[0]]) or _scores_agree(labels[layout[0]], tested, layout):
            return True
    adjacent = _find_adjacent_layout(labels, split, scores[:_MAX_TESTED_MODELS])
    return adjacent is not None and bool(list_evidence(adjacent))


def _list_repetition_counts(row_count: int, divisor_of: int) -> list[int]:
    most = min(_MAX_REPETITIONS, row_count // _MIN_CASES, divisor_of)
    return [count for count in range(most, 1, -1) if divisor_of % count == 0]


def _find_layouts(labels: Array, case_ids: Array | None, folds: Array | None) -> Iterator[Array]:
    """Yield the layouts by equal `case_ids`, by position within `folds`, and by consecutive blocks."""
    for codes, axes in ((case_ids, (1, 0)), (folds, (0, 1))):
        if codes is not None and codes.min() >= 0 and (table := _tabulate_full_groups(codes)) is not None:
            layout = table.transpose(axes)
            if len(layout) > 1 and (labels[layout] == labels[layout[0]]).all():
                yield layout
    encoded = labels.tobytes()  # a comparison of bytes stops at the first difference
    counts = [
        count
        for count in _list_repetition_counts(len(labels), len(labels))
        if encoded.startswith(memoryview(encoded)[len(encoded) // count :])
    ]
    indices = np.arange(len(labels) if counts else 0)
    yield from (indices.reshape(count, -1) for count in counts)


def _tabulate_full_groups(codes: Array) -> Array | None:
    """Return a groups x members table of row indices, or None if no group size is the usual one.

    Dropped rows leave some groups short. Each group that reaches the median size gives that many rows.
    """
    sizes = np.bincount(codes)
    size = int(np.median(sizes))
    if 2 * np.count_nonzero(sizes >= size) * size <= len(codes):
        return None
    starts = (np.cumsum(sizes) - sizes)[sizes >= size]
    return stable_order(codes, len(sizes))[starts[:, None] + np.arange(size)]


def _find_run_divisors(labels: Array) -> list[int]:
    """Return the repetition counts that divide the length of every run of equal `labels`."""
    divisor = len(labels)
    for part in (labels[:256], labels):  # the first rows rule out most samples
        divisor = math.gcd(divisor, int(np.gcd.reduce((part[1:] != part[:-1]).nonzero()[0] + 1)))
        if divisor == 1:
            return []
    return _list_repetition_counts(len(labels), divisor)


def _is_random_order(split: Array) -> bool:
    """Return whether the labels are in a random order, from the run lengths of their boolean `split`.

    Labels that are sorted, or assigned in rotation, have at most two run lengths on each side.
    """
    return len(np.unique(np.diff(np.flatnonzero(np.diff(split))))) > 4


def _scores_agree(case_labels: Array, scores: list[Array], layout: Array) -> bool:
    """Return whether, for some model, successive repetitions order cases of one class alike.

    This is the sign test on disjoint pairs of cases. Distinct rows that were sorted by score rise together as
    well, so both the rises and the falls must agree.
    """
    cases = np.argsort(case_labels[: _MAX_TESTED_ROWS // len(layout)], kind="stable")
    pairs = cases[: len(cases) // 2 * 2].reshape(-1, 2)
    pairs = pairs[case_labels[pairs[:, 0]] == case_labels[pairs[:, 1]]]
    first, second = (np.array([x[layout[:, side]] for x in scores]) for side in pairs.T)
    signs = (second > first).astype(np.int8) - (second < first)
    directions = np.array([1, -1])[:, None, None, None]
    trials = (signs[:, :-1] == directions) & (signs[:, 1:] != 0)
    disagreements = trials & (signs[:, 1:] != directions)
    p_values = special.bdtr(disagreements.sum(axis=(2, 3)), trials.sum(axis=(2, 3)), 0.5)
    return bool((p_values.max(axis=0) ** 2 < _TEST_LEVEL).any())


def _find_adjacent_layout(labels: Array, split: Array, scores: list[Array]) -> Array | None:
    """Return the layout in which each case takes adjacent rows, as after sorting by id, if the data show one.

    Serially correlated scores agree in adjacent rows too, so their agreement counts only with random labels.
    """
    counts = _find_run_divisors(labels)
    if not counts:
        return None
    indices = np.arange(len(labels))
    layout = indices.reshape(-1, counts[0]).T
    if _is_random_order(split[layout[0]]) and _scores_agree(labels[layout[0]], scores, layout):
        return layout
    count = _find_gap_period(labels, scores, counts)
    return None if count is None else indices.reshape(-1, count).T


def _find_gap_period(labels: Array, scores: list[Array], counts: list[int]) -> int | None:
    """Return the k in `counts`, if any, for which the within-class rank jumps after every k-th row.

    Serial correlation makes the gaps between adjacent rows small, but not periodic. Sorting within blocks
    gives periodic gaps in one direction only.
    """
    labels = dense(labels[:_MAX_TESTED_ROWS])
    scores = [x[:_MAX_TESTED_ROWS] for x in scores]
    ranks = np.array([np.sort(x).searchsorted(x) for x in scores], np.float64)
    ranks -= np.array([np.bincount(labels, x) for x in ranks])[:, labels] / np.bincount(labels)[labels]
    gaps = np.maximum([np.diff(ranks), -np.diff(ranks)], 0)  # rises and falls x models x rows
    mean = gaps.mean(axis=-1)
    variance = gaps.var(axis=-1)

    def compute_z(count: int) -> float:
        between_cases = gaps[..., count - 1 :: count]
        error = np.sqrt(np.maximum(variance, between_cases.var(axis=-1)) / between_cases.shape[-1])
        return ((between_cases.mean(axis=-1) - mean) / np.where(error > 0, error, np.inf)).min(axis=0).max()

    z, count = max((compute_z(count), count) for count in counts)
    return count if special.ndtr(-z) ** 2 < _TEST_LEVEL else None
