"""Published values, and the figures of real jobs, from data that cannot be part of the project."""

import numpy as np
import pandas as pd
import pytest

import compare_auc as ca
from tests.oracles import row
from tests.published import check_cases


def test_published_values(shared):
    cases = check_cases(shared / "reference")
    assert len(cases) >= 150
    assert cases.loc[~cases["agrees"], ["id", "value", "ours"]].values.tolist() == []


def test_credit_validation(shared):
    data = pd.read_csv(shared / "jobs" / "credit_oot.csv")
    models, options = (
        ["champion_points", "gbm_pd", "logit_pd", "nograde_pd"],
        {"data": data, "reverse": "champion_points"},
    )
    champion = ca.estimate("bad", models, **options).iloc[0]
    assert champion[["estimate", "std_error"]].tolist() == pytest.approx([0.686141, 0.019526], abs=5e-7)
    result = ca.compare("bad", models, reference="champion_points", **options)
    expected = [[0.008964, 0.277359], [-0.003335, 0.739465], [-0.087074, 0.000213]]
    np.testing.assert_allclose(result[["difference", "p_value"]], expected, atol=5e-7)
    by_purpose = ca.compare("bad", models[:2], by="purpose", **options)
    assert len(by_purpose) == data["purpose"].nunique()
    assert (by_purpose["p_value"].isna() == (by_purpose["n_pos"] < 2)).all()


@pytest.mark.parametrize(
    ("cluster", "error", "verdict"), [(None, 0.003817, "non-inferior"), ("date", 0.004357, "inconclusive")]
)
def test_flights_gate(shared, cluster, error, verdict):
    jobs = shared / "jobs"
    data = ca.join(
        jobs / "flights_labels.csv",
        {name: jobs / f"flights_{name}.csv" for name in ("prod", "cand")},
        on="id",
    )
    result = row(ca.compare("late_2h", ["prod", "cand"], data=data, cluster=cluster, margin=0.005))
    figures = result[["estimate_reference", "estimate_model", "difference", "std_error"]].tolist()
    assert figures == pytest.approx([0.679673, 0.682836, 0.003163, error], abs=5e-7)
    assert result["verdict"] == verdict


def test_caravan_folds(shared):
    data = pd.read_csv(shared / "jobs" / "caravan_oof.csv")
    result = row(ca.compare("purchase", ["logit", "gbm"], data=data, pos_label="Yes", fold="fold"))
    assert result[["difference", "std_error"]].tolist() == pytest.approx([0.020316, 0.007877], abs=5e-7)
