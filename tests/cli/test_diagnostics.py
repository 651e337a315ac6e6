"""The psi and runs commands."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013
from scipy import stats


@pytest.mark.parametrize(
    "line",
    [
        "--score grade",
        "--category code --n-bins 2",
        "--score pd --edges 0.1,0.2",
        "--score pd --edges 0.1 --edges 0.2",
    ],
)
def test_psi_of_categories_and_of_fixed_bins(records, line):
    rows = pd.DataFrame({"grade": ["A", "B", "C"], "code": [1, 2, 3], "pd": [0.1, 0.2, 0.3]})
    expected, actual = [90, 6, 4], [90, 2, 8]
    rows.loc[rows.index.repeat(expected)].to_csv("old.csv", index=False)
    rows.loc[rows.index.repeat(actual)].to_parquet("new.parquet", index=False)
    index = stats.entropy(expected, actual) + stats.entropy(actual, expected)
    assert records(f"psi old.csv new.parquet {line}")["psi"].item() == approx(index)


def test_stray_text_does_not_turn_scores_into_categories(run):
    Path("old.csv").write_text("id,points\n1,610\n2,failed\n3,650\n")
    assert "line 3" in run("psi old.csv old.csv --score points", status=2).stderr


@pytest.mark.parametrize(
    "line",
    [
        "long.csv",
        "long.csv --run dataset --run seed",
        "long.csv --run dataset --model model --score log_loss",
        "wide.csv --lower-is-better",
        "wide.csv --run dataset --lower-is-better",
        "wide.csv --score a --score b --lower-is-better",
    ],
)
def test_runs_averages_seeds_and_knows_a_loss(records, line):
    a = np.random.default_rng(0).uniform(0.3, 0.5, 55)
    wide = pd.DataFrame(
        {"dataset": np.repeat(list("ABCDEFGHIJK"), 5), "seed": [*range(5)] * 11, "a": a, "b": 1.1 * a}
    )
    wide.to_csv("wide.csv", index=False)
    wide.melt(["dataset", "seed"], var_name="model", value_name="log_loss").to_csv("long.csv", index=False)
    found = records(f"runs {line}")
    assert found[["n_runs", "p_value", "verdict"]].values.tolist() == [[11, 2 / 2**11, "worse"]]
