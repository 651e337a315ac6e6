import duckdb
import numpy as np
import pandas as pd
import pytest

import compare_auc as ca

THRESHOLDS = np.linspace(0.01, 0.99, 10_000)
ROWS = pd.DataFrame({"y": [0, 1] * 50_000, "p": [0.2, 0.7] * 50_000, "user": np.arange(100_000) // 2})


@pytest.mark.parametrize("convert", [pd.DataFrame, duckdb.from_df])
@pytest.mark.parametrize(
    ("call", "options", "row_count"),
    [
        (ca.decision_curve, {"thresholds": THRESHOLDS}, "500,000,000"),
        (ca.confusion_matrix, {"threshold": THRESHOLDS}, "500,000,000"),
        (ca.calibration_curve, {"n_bins": 100_000, "strategy": "uniform"}, "5,000,000,000"),
        (ca.score_bands, {"n_bands": 100_000}, "5,000,000,000"),
    ],
)
def test_an_oversized_result_is_refused(convert, call, options, row_count):
    with pytest.raises(ca.InputError, match=f"is {row_count} result rows, and the limit is 10,000,000"):
        call("y", "p", data=convert(ROWS), by="user", **options)


def test_oversized_confusion_matrices_are_refused():
    labels = np.arange(11_000) % 1000
    with pytest.raises(ca.InputError, match="11,000,000 result rows"):
        ca.confusion_matrix(labels, labels, by=np.arange(11_000) // 1000)
