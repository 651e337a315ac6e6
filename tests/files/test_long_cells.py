import csv

import pandas as pd
import pytest

import compare_auc as ca


@pytest.mark.parametrize("row", [0, 5, 400])
@pytest.mark.parametrize(
    "cell", ["x" * 180_000, 'a, "b"\n' * 25_000, "é" * 3_000_000], ids=["plain", "quoted", "6MB"]
)
def test_a_long_cell_is_read_without_changing_the_csv_module(tmp_path, row, cell):
    expected = pd.DataFrame({"y": [0, 1] * 250, "text": "two\nlines", "score": [0.25, 0.5] * 250})
    expected.loc[row, "text"] = cell
    expected.to_csv(tmp_path / "long.csv", index=False)
    actual = ca.read(tmp_path / "long.csv", labels="y", numbers="score")
    assert actual.to_dict("list") == expected[["y", "score"]].to_dict("list")
    assert csv.field_size_limit() == 131_072
