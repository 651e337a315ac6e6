"""The measures of calibration, against R and statsmodels, and verdicts by distance from an ideal."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, strategies as st
from pytest import approx  # noqa: PT013
from scipy.special import expit, logit

import compare_auc as ca
from tests.oracles import row, simulate

MEASURES = ["calibration_intercept", "calibration_slope", "oe_ratio", "ici"]
DATA = simulate(500)


def miscalibrated(rows=20_000, seed=0, **slopes):
    rng = np.random.default_rng(seed)
    x = 1.5 * rng.normal(size=rows)
    return rng.random(rows) < expit(x), {name: expit(x / slope) for name, slope in slopes.items()}


@pytest.mark.parametrize("model", ["base", "full"])
def test_the_pima_models_have_rs_values(peer, model):
    data, values = peer("pima-calibration-glm")
    result, theirs = ca.estimate("y", model, data=data, metric=MEASURES), values[model]
    assert result["estimate"].tolist() == approx(
        [theirs[x] for x in ("intercept", "slope", "o_e", "ici")], abs=1e-9
    )
    sandwich = np.array([theirs["intercept_se_sandwich"], theirs["slope_se_sandwich"]])
    assert result["std_error"][:2].tolist() == approx(sandwich * np.sqrt(332 / 331), rel=1e-5)


def test_the_clustered_slope_is_statsmodels():
    x = sm.add_constant(logit(DATA["a"].to_numpy()))
    options = {"cov_type": "cluster", "cov_kwds": {"groups": DATA["user"], "use_correction": False}}
    fit, clusters = sm.Logit(DATA["y"].to_numpy(), x).fit(disp=0, **options), DATA["user"].nunique()
    ours = row(ca.estimate("y", "a", data=DATA, metric="calibration_slope", cluster="user"))
    assert ours["estimate"] == approx(fit.params[1])
    assert ours["std_error"] == approx(fit.bse[1] * np.sqrt(clusters / (clusters - 1)), rel=1e-5)


@pytest.mark.parametrize("digits", [None, 1])
def test_counts_give_what_the_repeated_rows_give(digits):
    data = simulate(300, digits=digits).assign(k=np.arange(300) % 3 + 1)
    data[["a", "b"]] = data[["a", "b"]].clip(0.05, 0.95)
    counted = ca.compare("y", ["a", "b"], data=data, metric=MEASURES, counts="k")
    repeated = ca.compare("y", ["a", "b"], data=data.loc[data.index.repeat(data["k"])], metric=MEASURES)
    pd.testing.assert_frame_equal(counted, repeated, rtol=1e-6)


@pytest.mark.parametrize("name", MEASURES)
def test_the_bootstrap_agrees_with_the_influence_values(name):
    y, scores = miscalibrated(1500, a=0.5)
    analytic, resampled = (
        row(ca.estimate(y, scores, metric=name, method=method, n_resamples=256, rng=0))
        for method in ("influence", "bootstrap")
    )
    assert resampled["std_error"] == approx(analytic["std_error"], rel=0.15)


def test_the_ici_of_many_scores_is_near_the_true_mean_gap():
    y, scores = miscalibrated(200_000, true=1, a=0.7)
    ours = row(ca.estimate(y, scores["a"], metric="ici"))
    assert ours["estimate"] == approx(np.abs(scores["a"] - scores["true"]).mean(), abs=3 * ours["std_error"])


def test_the_ici_of_a_few_grades_uses_each_ones_own_rate():
    result = ca.estimate([0, 1, 0, 1], [0.1, 0.1, 0.5, 0.5], counts=[80, 20, 150, 150], metric="ici")
    assert row(result)["estimate"] == approx(0.1 * 100 / 400)


def test_the_ici_of_heaped_scores_is_not_thrown_off():
    y, scores = miscalibrated(a=1)
    heaped = np.where(low := scores["a"] < 0.8, y[low].mean(), scores["a"])
    assert row(ca.estimate(y, heaped, metric="ici"))["estimate"] < 0.003


def test_certainties_that_prove_right_change_no_coefficient():
    more = np.r_[DATA["y"], 0, 1], np.r_[DATA["a"], 0, 1]
    before, after = (ca.estimate(*data, metric=MEASURES[:2]) for data in ((DATA["y"], DATA["a"]), more))
    assert after["estimate"].tolist() == approx(before["estimate"].tolist())


def test_a_certainty_that_proves_wrong_leaves_an_intercept_and_no_slope():
    y, scores = np.r_[DATA["y"], 1], {"zero": np.r_[DATA["a"], 0], "tiny": np.r_[DATA["a"], 1e-14]}
    result = ca.estimate(y, scores, metric=MEASURES[:2])
    assert result["estimate"][0] == approx(result["estimate"][1])
    assert np.isnan(result["estimate"][2])
    assert "exactly 0" in result["note"][2]


@pytest.mark.parametrize("scores", [[0.3] * 4, [0.1, 0.2, 0.8, 0.9], [0.1, 0.5, 0.5, 0.9], [0, 0, 1, 1]])
def test_constant_and_separating_scores_have_no_slope(scores):
    with pytest.raises(ca.InputError, match="all equal, or they separate"):
        ca.estimate([0, 0, 1, 1], scores, metric="calibration_slope")


@given(st.floats(-30, 30), st.floats(0.05, 8))
def test_the_fit_converges_however_far_off_the_model_is(shift, stretch):
    x = logit(DATA["a"].to_numpy()) / 4
    plain, moved = (
        row(ca.estimate(DATA["y"], expit(z), metric="calibration_slope"))
        for z in (x, stretch * x - abs(shift))
    )
    assert moved["estimate"] * stretch == approx(plain["estimate"], rel=1e-6)


def test_no_events_leave_the_poisson_limit_for_the_oe_ratio():
    result = row(ca.estimate([0] * 100, [0.05] * 100, metric="oe_ratio"))
    assert (result["estimate"], result["conf_low"]) == (0, 0)
    assert result["conf_high"] == approx(2.56 / 5, rel=0.01)


def own_slope(y_true, y_score):
    return sm.Logit(y_true, sm.add_constant(logit(y_score))).fit(disp=0).params[1]


@pytest.mark.parametrize("metric", ["calibration_slope", ca.metrics.custom(own_slope, ideal=1)])
def test_a_slope_far_above_one_is_worse(metric):
    y, scores = miscalibrated(1500, near=0.92, far=2.3)
    result = row(ca.compare(y, scores, metric=metric, n_resamples=64, rng=0))
    assert (result["verdict"], result["ideal"]) == ("worse", 1)
    assert result["difference"] == approx(result["estimate_model"] - result["estimate_reference"])
    assert result["distance_low"] < result["distance_difference"] < result["distance_high"]


@pytest.mark.parametrize(
    "function",
    [own_slope, lambda y, s: np.polyfit(s, y, 1)[0], lambda y, s: y.sum() / s.sum(), lambda y, s: s.mean()],
)
def test_a_direction_that_cannot_be_told_is_asked_for(function):
    with pytest.raises(ca.OptionError, match="higher_is_better=True or False, or with its ideal"):
        ca.compare("y", ["a", "b"], data=DATA, metric=function, n_resamples=4)
    assert "higher_is_better" not in ca.estimate("y", "a", data=DATA, metric=function, n_resamples=4)


def test_models_equally_far_on_opposite_sides_differ_and_neither_is_better():
    y, scores = miscalibrated(low=0.8, high=1.2)
    result = row(ca.compare(y, scores, metric="calibration_slope", margin=0.1))
    assert result["conf_low"] > 0.3
    assert (result["p_wald"] < 1e-9, result["p_value"] > 0.05, result["verdict"]) == (
        True,
        True,
        "equivalent",
    )


@pytest.mark.parametrize("slopes", [(0.7, 0.9), (0.7, 1.1), (1.3, 0.95), (1, 1.02), (1, 0.6)])
@pytest.mark.parametrize("method", ["influence", "bootstrap"])
def test_a_margin_is_cleared_exactly_when_the_distances_limit_is_within_it(slopes, method):
    y, scores = miscalibrated(600, a=slopes[0], b=slopes[1])
    options = {"metric": "calibration_slope", "method": method, "n_resamples": 128, "rng": 0}
    result = row(ca.compare(y, scores, **options))
    assert (result["p_value"] < 0.05) == (result["distance_low"] * result["distance_high"] > 0)
    for factor in (0.99, 1.01) if result["distance_high"] > 0 else ():
        at_margin = row(ca.compare(y, scores, margin=factor * result["distance_high"], **options))
        assert (at_margin["p_noninferior"] < 0.025) == (factor > 1)


def test_the_leaderboard_and_the_words_follow_the_distance():
    y, scores = miscalibrated(extreme=0.5, near=1.05, timid=2.3)
    result = ca.compare(y, scores, metric="calibration_slope")
    board = ca.leaderboard(result)
    assert board["model"].tolist() == ["near", "extreme", "timid"]
    assert board["could_be_best"].tolist() == [True, False, False]
    assert "near is better than extreme: calibration slope (ideal 1)" in ca.verdict_sentences(result)[0]
    assert "distance from 1" in ca.plot_forest(result).get_xlabel()


def test_groups_are_judged_by_distance_too():
    y, scores = miscalibrated(near=0.95, far=1.8)
    group = np.arange(len(y)) % 2
    mixed = np.where(group, scores["far"], scores["near"])
    assert row(ca.compare_groups(y, mixed, between=group, metric="calibration_slope"))["verdict"] == "worse"


@pytest.mark.parametrize("slopes", [(0.8, 0.9), (0.8, 1.1)])
def test_a_plan_has_about_its_power_on_the_same_side_and_on_opposite_sides(slopes):
    y, scores = miscalibrated(400_000, a=slopes[0], b=slopes[1])
    seen = row(ca.compare(y, scores, metric="calibration_slope"))
    n = row(ca.plan(y, scores, metric="calibration_slope", delta=seen["distance_difference"]))["n"]
    drawn = np.random.default_rng(1).integers(len(y), size=300 * n)
    studies = {name: x[drawn] for name, x in scores.items()}
    result = ca.compare(
        y[drawn], studies, metric="calibration_slope", by=np.arange(300 * n) // n, p_adjust=None
    )
    assert (result["verdict"] == "better").mean() == approx(0.8, abs=0.1)  # it ignores the slope's bias


@pytest.mark.parametrize(
    "null",
    [
        {"a": {"gini": 0.5}, "brier": 0.2},
        {"gini": {"a": 0.5}, ca.metrics.brier(): 0.2},
        {("a", "gini"): 0.5, ("brier", "a"): 0.2, ("brier", "b"): 0.2},
        pd.DataFrame(
            {"model": list("aab"), "metric": ["gini", "brier", "brier"], "estimate": [0.5, 0.2, 0.2]}
        ),
    ],
)
def test_null_takes_a_value_for_each_model_and_metric(null):
    result = ca.estimate("y", ["a", "b"], data=DATA, metric=["gini", "brier"], null=null)
    alone = [("a", "gini", 0.5), ("b", "gini", None), ("a", "brier", 0.2), ("b", "brier", 0.2)]
    expected = [row(ca.estimate("y", m, data=DATA, metric=x, null=at))["p_value"] for m, x, at in alone]
    assert result["p_value"].tolist() == approx(expected)
    assert result["null_value"].tolist() == approx([0.5, np.nan, 0.2, 0.2], nan_ok=True)


@pytest.mark.parametrize(
    ("null", "message"),
    [({"c": 0.5}, "not among the models"), ({"a": 0.5, "auc": 0.6}, "two values"), ({"a": 2}, "below 1")],
)
def test_an_unclear_null_is_refused(null, message):
    with pytest.raises(ca.OptionError, match=message):
        ca.estimate("y", ["a", "b"], data=DATA, null=null)
