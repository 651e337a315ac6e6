import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from sklearn import metrics as sk

import compare_auc as ca
from tests.oracles import row, samples

THRESHOLDS = st.lists(
    st.sampled_from([-np.inf, -1e300, -1, 0, 0.5, 1, 2.0, 2.5, 4, 2**70, np.inf]), min_size=1, max_size=6
)


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.uint8, np.uint64, object])
@given(samples(values=st.integers(0, 4)), THRESHOLDS, st.booleans())
def test_counts_at_any_thresholds_in_any_order(dtype, sample, thresholds, reverse):
    y, scores = np.array(sample[0], bool), np.array(sample[1], float)
    counts = 1 + np.arange(len(y)) % 3
    result = ca.confusion_matrix(
        y, scores.astype(dtype), threshold=thresholds, reverse=reverse, counts=counts
    )
    for threshold, found in zip(thresholds, result[["tn", "fp", "fn", "tp"]].values.tolist(), strict=True):
        called = scores <= threshold if reverse else scores >= threshold
        assert found == [counts[(y == a) & (called == b)].sum() for a in (0, 1) for b in (0, 1)]


def test_every_score_as_a_threshold_takes_memory_linear_in_the_rows():
    rng, size = np.random.default_rng(0), 20_000
    y, scores = rng.random(size) < 0.3, rng.random(size)
    fpr, tpr, thresholds = sk.roc_curve(y, scores, drop_intermediate=False)
    ca.confusion_matrix(y, scores, threshold=0.5)  # so that imports are not counted
    tracemalloc.start()
    result = ca.confusion_matrix(y, scores, threshold=thresholds)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1000 * size
    np.testing.assert_allclose([1 - result["specificity"], result["sensitivity"]], [fpr, tpr], atol=1e-12)


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("text", ["0.1", "0.7"])
@pytest.mark.parametrize(
    "kind", [np.float16, np.float32, np.longdouble, Decimal, "Float32", "float[pyarrow]"]
)
def test_a_threshold_is_read_in_the_scores_own_type(kind, text, reverse):
    cells = [text, text, "0", "1"]
    scores = pd.array(list(map(float, cells)), kind) if isinstance(kind, str) else list(map(kind, cells))
    y, given = [1, 1, 0, 0], {"reverse": reverse}
    assert row(ca.confusion_matrix(y, scores, threshold=float(text), **given))["tp"] == 2
    assert row(ca.estimate(y, scores, metric=f"recall(threshold={text})", **given))["estimate"] == 1
