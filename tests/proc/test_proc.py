"""Stored answers of R's pROC, made by answers.R."""

from pathlib import Path

import pandas as pd
import pytest

import compare_auc as ca
from tests.oracles import row

INPUTS = pd.read_csv(Path(__file__).with_name("inputs.csv"))
ANSWERS = pd.read_csv(Path(__file__).with_name("answers.csv"), index_col="case")


@pytest.mark.parametrize("case", ANSWERS.index)
def test_we_give_the_digits_of_proc(case):
    data = INPUTS[INPUTS["case"] == case]
    one = row(ca.estimate("y", "a", data=data, interval="wald"))
    two = row(ca.compare("y", ["a", "b"], data=data, interval="wald"))
    best = row(ca.best_threshold("y", "a", data=data, n_resamples=10))
    ours = {
        **{"auc": one["estimate"], "variance": one["std_error"] ** 2, "auc_low": one["conf_low"]},
        **{
            "z": two["statistic"],
            "p": two["p_value"],
            "conf_low": two["conf_low"],
            "conf_high": two["conf_high"],
        },
        "covariance": ca.covariance("y", ["a", "b"], data=data).loc["a", "b"],
        "p_unpaired": row(
            ca.compare_groups(
                "y", "value", between="variable", data=data.melt("y", ["a", "b"]), interval="wald"
            )
        )["p_value"],
        "partial": row(ca.estimate("y", "a", data=data, metric="partial_auc(max_fpr=0.2)"))["estimate"],
        "youden": best["sensitivity"] + best["specificity"] - 1,
    }
    assert ours == pytest.approx(ANSWERS.loc[case, list(ours)].to_dict(), rel=1e-10)


def test_venkatramans_test_agrees_where_there_are_no_ties():
    data = INPUTS[INPUTS["case"] == "small"]
    result = row(ca.compare("y", ["a", "b"], data=data, method="venkatraman", n_resamples=20_000, rng=0))
    assert result["statistic"] == ANSWERS.loc["small", "curve_distance"]
    assert result["p_value"] == pytest.approx(ANSWERS.loc["small", "p_curves"], abs=0.03)
