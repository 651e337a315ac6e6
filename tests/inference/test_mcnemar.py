"""McNemar's exact test, and the interval that goes with it."""

import numpy as np
import pytest
from hypothesis import given, strategies as st
from pytest import approx  # noqa: PT013
from statsmodels.stats.contingency_tables import mcnemar

import compare_auc as ca
from compare_auc.errors import InputError, OptionError

Y, CALLS = [1, 1, 1, 0], {"old": [0, 1, 1, 1], "new": [1, 0, 1, 1]}


def compared(gains, losses, alike, **options):
    counts = [gains, losses, alike, 0]
    return ca.compare(Y, CALLS, counts=counts, metric="accuracy", method="mcnemar", **options).iloc[0]


@pytest.mark.parametrize("name", ["sensitivity", "specificity"])
def test_agrees_with_dtcompair(peer, name):
    data, values = peer("pima-paired-binary")
    result = ca.compare("y", ["base", "full"], data=data, metric=f"{name}(threshold=0.3)", method="mcnemar")
    expected = values["exact"][name]
    assert result[["difference", "p_value"]].iloc[0].tolist() == approx(
        [expected["diff"], expected["p.value"]]
    )


@given(st.integers(0, 30), st.integers(0, 30), st.integers(0, 300), st.sampled_from([0.8, 0.95]))
def test_the_interval_agrees_with_the_exact_test(gains, losses, alike, level):
    row = compared(gains, losses, alike + (gains + losses == 0), confidence_level=level)
    assert row["p_value"] == approx(mcnemar([[alike, gains], [losses, 0]]).pvalue)
    assert (row["conf_low"] > 0 or row["conf_high"] < 0) == (row["p_value"] < 1 - level)
    assert row["conf_low"] <= row["difference"] <= row["conf_high"]
    if -1 < row["conf_low"] < 0 and gains + losses:
        at_limit = compared(gains, losses, alike, margin=-row["conf_low"])
        assert at_limit["p_noninferior"] == approx((1 - level) / 2, abs=2e-3)


@pytest.mark.parametrize(("gains", "losses", "alike"), [(1, 13, 16), (6, 0, 44), (40, 30, 900), (200, 3, 50)])
def test_the_limits_are_quantiles_of_the_melded_variables(gains, losses, alike):
    rng, discordant = np.random.default_rng(0), gains + losses
    shares = [rng.beta(discordant + one, alike + 1 - one, 200_000) for one in (0, 1)]

    def lower(wins):
        lead = 2 * rng.beta(wins, discordant - wins + 1, 200_000) - 1 if wins else -1
        return min(np.quantile(share * lead, 0.025) for share in shares)

    row = compared(gains, losses, alike)
    assert [row["conf_low"], row["conf_high"]] == approx(
        [lower(gains), -lower(losses)], abs=0.01 * row["std_error"] + 1e-3
    )


@pytest.mark.parametrize(
    "options",
    [
        {"cluster": [0, 0, 1, 1]},
        {"fold": [0, 1, 0, 1]},
        {"sample_weight": [1, 2, 1, 1]},
        {"stratify": True},
        {"p_adjust": "max-t"},
        {"interval": "wald"},
        {"metric": "f_score"},
        {"metric": "precision(threshold=1)"},
        {"metric": "sensitivity(specificity=0.5)"},
    ],
    ids=str,
)
def test_what_it_cannot_honour_is_refused(options):
    with pytest.raises(OptionError):
        ca.compare(Y, CALLS, **{"metric": "accuracy", "method": "mcnemar"} | options)


def test_it_refuses_one_model_averages_and_shared_rows():
    with pytest.raises(OptionError, match="only compare"):
        ca.estimate(Y, CALLS, metric="accuracy", method="mcnemar")
    scores, options = {"a": np.eye(3), "b": np.ones((3, 3))}, {"labels": [0, 1, 2], "method": "mcnemar"}
    with pytest.raises(OptionError, match="average over classes"):
        ca.compare([0, 1, 2], scores, metric="accuracy(threshold=0.5)", multi_class="ovr", **options)
    with pytest.raises(InputError, match="ties for the top"):
        ca.compare([0, 1, 2], scores, metric="accuracy", **options)


def test_a_segment_with_no_positives_has_no_test():
    result = ca.compare(Y, CALLS, metric="sensitivity(threshold=1)", method="mcnemar", by=[0, 0, 0, 1])
    assert result["p_value"].isna().tolist() == result["conf_low"].isna().tolist() == [False, True]
