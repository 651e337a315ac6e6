import copy
import math
import pickle
import pickletools
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from sklearn.metrics import roc_auc_score

import compare_auc as ca


def by_pairs(rows):
    """Python compares integers, floats, decimals and fractions exactly."""
    pairs = [(p > n) + (p >= n) for y, p in rows if y for z, n in rows if not z]
    return sum(pairs) / (2 * len(pairs)) if pairs else math.nan


def same(first, second):
    return first == second or (math.isnan(first) and math.isnan(second))


def batches_of(values, dtype):
    rows = st.lists(st.tuples(st.booleans(), st.sampled_from(values)), max_size=7)
    return rows.map(
        lambda rows: (np.array([y for y, _ in rows], bool), np.array([s for _, s in rows], dtype))
    )


BATCHES = st.one_of(
    batches_of([-math.inf, -0.0, 0.0, 0.1, 1.0, 2.0**53, 2.0**63, math.inf], np.float64),
    batches_of([0.0, 1.0, 2.0**53], np.float64),
    batches_of([0.1, 1.0, 2.0**53, 2.0**63], np.float32),
    batches_of([-1, 0, 1], np.int8),
    batches_of([-(2**63), 1, 2**53, 2**53 + 1, 2**63 - 1], np.int64),
    batches_of([0, 2**53 + 1, 2**63, 2**63 + 1], np.uint64),
    batches_of([Decimal("0.1"), Decimal(1), Fraction(1, 3), 10**30 + 1], object),
)


@given(st.lists(st.tuples(BATCHES, st.sampled_from("ump")), max_size=12), st.sampled_from([None, 2, 5, 11]))
def test_any_history_of_updates_merges_and_pickles_is_exact(steps, window):
    running, rows = ca.RunningAUC(window), []
    for (y, score), step in steps:
        if step == "m":
            running.merge(ca.RunningAUC(window).update(y, score))
        else:
            running.update(y, score)
        if step == "p":
            running = pickle.loads(pickle.dumps(running))
        rows = [*rows, *zip(y.tolist(), score.tolist(), strict=True)][-(window or 999) :]
        assert same(running.value, by_pairs(rows))
        assert (running.n_pos, running.n_pos + running.n_neg) == (sum(y for y, _ in rows), len(rows))
    if not math.isnan(running.value):
        assert running.estimate()["estimate"][0] == pytest.approx(running.value)


def test_extended_precision_is_kept():
    above = np.nextafter(np.longdouble(1), np.longdouble(2))
    assert ca.RunningAUC().update([0], [1.0]).update([1], np.array([above])).value == 1


@pytest.mark.parametrize("window", [None, 1234])
@pytest.mark.parametrize("digits", [1, 12])
def test_long_stream_against_scikit_learn_and_estimate(window, digits):
    rng = np.random.default_rng(0)
    y = rng.random(20_000) < 0.2
    score = (rng.normal(size=len(y)) + y).round(digits)
    running = ca.RunningAUC(window)
    for stop in range(100, len(y) + 1, 100):
        running.update(y[stop - 100 : stop], score[stop - 100 : stop])
        rows = slice(max(stop - (window or stop), 0), stop)
        if stop % 2500 == 0:
            assert running.value == pytest.approx(roc_auc_score(y[rows], score[rows]), rel=1e-13)
    options = {"metric": ["auc", "gini"], "confidence_level": 0.9, "null": 0.7}
    pd.testing.assert_frame_equal(
        running.estimate(**options), ca.estimate(y[rows], score[rows], **options), rtol=1e-9
    )
    assert len(running._history.tally.runs) <= 8
    assert sum(len(run.scores) for run in running._history.tally.runs) <= 3 * (window or len(y))


@pytest.mark.parametrize("window", [None, 3])
@pytest.mark.parametrize(
    ("y", "score", "message"),
    [
        ([0, 1], [0.5, math.nan], "1 missing value"),
        ([0, None], [0.5, 1], "1 missing value"),
        ([2], [0.5], "exactly two labels"),
        ([-1], [0.5], "exactly two labels"),
        ([0, 1], [2**60 + 1], "1 rows"),
        ([0, 1], ["a", "b"], "must be numeric"),
        ([0, 1], pd.Categorical(["a", "b"], ordered=True), "categories"),
        (pd.Series([0, 1]), pd.Series([1, 2], [1, 0]), "indexes"),
    ],
)
def test_a_rejected_batch_changes_nothing(window, y, score, message):
    running = ca.RunningAUC(window).update([1, 0, 1], [3, 2, 1])
    before = pickle.dumps(running)
    with pytest.raises(ca.InputError, match=message):
        running.update(y, score)
    assert pickle.dumps(running) == before


def test_labels_hold_over_the_whole_stream():
    running = ca.RunningAUC(pos_label="bad").update(["good"], [1]).update([], [])
    assert math.isnan(running.value)
    with pytest.raises(ca.InputError, match="Only one class"):
        running.estimate()
    with pytest.raises(ca.InputError, match="not among the labels"):
        running.update(["Bad"], [2])
    assert running.update(pd.Categorical(["bad"], ["bad", "unused"]), [2]).value == 1
    assert ca.RunningAUC().update([-1], [2]).update([1], [1]).value == 0
    for label in ("bad", 2):
        with pytest.raises(ca.InputError, match="pos_label"):
            ca.RunningAUC().update([label], [1])


def test_omitted_rows_are_counted():
    running = ca.RunningAUC(nan_policy="omit").update([0, 1, None, 1], [1, 2, 3, None])
    frame = running.merge(running).estimate()
    assert frame[["estimate", "n_pos", "n_neg", "n_dropped"]].values.tolist() == [[1, 2, 2, 4]]


@pytest.mark.parametrize("window", [None, 4])
def test_nothing_is_shared_with_the_caller_or_a_copy(window):
    y, score = np.array([True, False]), np.array([2.0, 1.0])
    running = ca.RunningAUC(window).update(y, score)
    y[:], score[:] = False, 9
    ca.RunningAUC(window).merge(running).update([1], [0])
    copy.copy(running).update([1], [0])
    assert running.update([1, 0, 0], [5, 0, 0]).value == 1


def test_counts_do_not_overflow():
    running = ca.RunningAUC().update([1, 0, 1, 0], [1, 2, 3, 3])
    for _ in range(51):
        running.merge(running)
    assert (running.value, running.n_pos) == (3 / 8, 2**52)
    with pytest.raises(ca.InputError, match="at most"):
        running.update([1], [1])


@pytest.mark.parametrize(
    "other", [ca.RunningAUC(5), ca.RunningAUC(pos_label=0), ca.RunningAUC().update([-1], [0]), 0.5]
)
def test_unlike_streams_do_not_merge(other):
    running = ca.RunningAUC().update([0, 1], [0, 1])
    with pytest.raises(ca.CompareAucError):
        running.merge(other)
    assert (running.value, running.n_neg) == (1, 1)


@pytest.mark.parametrize("options", [{"window": 1}, {"window": 2.5}, {"nan_policy": "x"}, {"pos_label": [1]}])
def test_bad_options(options):
    with pytest.raises(ca.OptionError, match=next(iter(options))):
        ca.RunningAUC(**options)


def test_the_pickle_names_no_class_but_its_own():
    running = ca.RunningAUC(pos_label=np.int64(2)).update(np.array([1, 2]), np.array([0.5, 1]))
    named = [name for code, name, _ in pickletools.genops(pickle.dumps(running, 3)) if code.name == "GLOBAL"]
    assert named == ["compare_auc.calls.running RunningAUC"]


SAVED = (  # format 1, which every later release must open
    b"\x80\x03ccompare_auc.calls.run"
    b"ning\nRunningAUC\nq\x00)\x81q\x01}q"
    b"\x02(X\x06\x00\x00\x00formatq\x03K\x01X\x06\x00\x00\x00wi"
    b"ndowq\x04K\x03X\t\x00\x00\x00pos_labelq\x05"
    b"X\x03\x00\x00\x00badq\x06X\n\x00\x00\x00nan_polic"
    b"yq\x07X\x05\x00\x00\x00raiseq\x08X\x06\x00\x00\x00labe"
    b"lsq\t]q\n(h\x06X\x04\x00\x00\x00goodq\x0beX\t"
    b"\x00\x00\x00n_droppedq\x0cK\x00X\x06\x00\x00\x00sco"
    b"resq\rX\x03\x00\x00\x00<f8q\x0eC\x18\xcd\xcc\xcc\xcc\xcc\xcc\xec"
    b"?\x9a\x99\x99\x99\x99\x99\xd9?333333\xd3?q\x0f\x86q\x10X\x06"
    b"\x00\x00\x00countsq\x11X\x03\x00\x00\x00|u1q\x12C\x06\x00"
    b"\x01\x00\x01\x00\x01q\x13\x86q\x14ub."
)


def test_a_stored_pickle_opens():
    running = pickle.loads(SAVED)
    assert (running.window, running.value) == (3, 0.5)
    assert running.update(["good"], [0.1]).value == 0.5
    assert running.update(["bad"], [0.05]).value == 0.5
    with pytest.raises(ca.InputError, match="format 2"):
        pickle.loads(SAVED.replace(b"formatq\x03K\x01", b"formatq\x03K\x02"))
