"""Decision curves, calibration curves, tests by grade and recalibration, against other packages."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, strategies as st
from pytest import approx  # noqa: PT013
from scipy import stats
from scipy.special import expit, logit
from sklearn.isotonic import IsotonicRegression

import compare_auc as ca
from tests.oracles import row, samples, simulate

DATA = simulate(600, digits=2).assign(
    k=np.arange(600) % 3 + 1, grade=lambda x: pd.qcut(x["a"], 4, list("ABCD"))
)
DESIGNS = [{}, {"cluster": "user"}, {"sample_weight": "weight"}, {"counts": "k", "cluster": "user"}]


def test_net_benefit_is_dcurves(peer):
    data, values = peer("pima-net-benefit")
    curve = ca.decision_curve("y", ["base", "full"], data=data, thresholds=[0.1, 0.2, 0.3, 0.5])
    ours = curve.set_index([curve["model"].str.removeprefix("treat "), "threshold"])["net_benefit"]
    assert ours.to_dict() == approx({(x["variable"], x["threshold"]): x["net_benefit"] for x in values})


@pytest.mark.parametrize("design", DESIGNS)
def test_each_point_of_a_decision_curve_is_the_metrics_own_row(design):
    thresholds = [0.02, 0.3, 0.55, 0.97]
    options = {"data": DATA, "metric": [ca.metrics.net_benefit(at) for at in thresholds], **design}
    curve = ca.decision_curve("y", ["a", "b"], data=DATA, thresholds=thresholds, reference="a", **design)
    own, limits = curve[curve["model"] == "b"], ["conf_low", "conf_high"]
    estimates, differences = ca.estimate("y", "b", **options), ca.compare("y", ["a", "b"], **options)
    np.testing.assert_allclose(own[["net_benefit", *limits]], estimates[["estimate", *limits]], atol=1e-9)
    paired = own[["difference", "difference_low", "difference_high"]]
    np.testing.assert_allclose(paired, differences[["difference", *limits]], atol=1e-9)


def test_many_thresholds_and_segments_give_what_each_gives_alone():
    thresholds = np.arange(1, 250) / 250
    whole = ca.decision_curve(
        "y", ["a", "b"], data=DATA, thresholds=thresholds, by="fold", reference="treat all"
    )
    alone = ca.decision_curve(
        "y", ["a", "b"], data=DATA.query("fold == 1"), thresholds=0.6, reference="treat all"
    )
    part = whole.query("fold == 1 and threshold == 0.6").drop(columns="fold").reset_index(drop=True)
    pd.testing.assert_frame_equal(part, alone)


def test_the_default_thresholds_follow_a_rare_outcome():
    assert ca.decision_curve(DATA["y"], DATA["a"])["threshold"].max() == 0.99
    assert ca.decision_curve(DATA["y"], DATA["a"] / 10)["threshold"].max() == 0.099


def test_the_brier_score_splits_as_in_reliabilitydiag(peer):
    data, values = peer("pima-corp")
    theirs = pd.DataFrame(values).drop(columns="forecast")
    np.testing.assert_allclose(ca.brier_decomposition("y", ["base", "full"], data=data).iloc[:, 1:5], theirs)


def test_smooth_curve_gap_is_near_ici():
    curve = ca.calibration_curve("y", "a", data=DATA, strategy="smooth")
    gap = np.average((curve["positive_rate"] - curve["mean_score"]).abs(), weights=curve["n"])
    ici = row(ca.estimate("y", "a", data=DATA, metric="ici"))
    assert gap == approx(ici["estimate"], abs=ici["std_error"])
    assert curve[["n", "n_pos"]].sum().tolist() == [600, DATA["y"].sum()]


@given(samples(values=st.sampled_from([0.0, 0.1, 0.3, 0.4, 0.5, 0.9, 1.0])), st.booleans())
def test_the_isotonic_fit_is_scikit_learns(sample, weighted):
    (y, scores), new = sample, np.linspace(-0.1, 1.1, 25)
    weights = np.arange(1.0, len(y) + 1) if weighted else None
    theirs = IsotonicRegression(out_of_bounds="clip").fit(scores, y, sample_weight=weights)
    ours = ca.recalibrate(y, scores, method="isotonic", new=new, sample_weight=weights)
    np.testing.assert_allclose(ours["score"], theirs.predict(new), atol=1e-12)
    curve = ca.calibration_curve(y, scores, strategy="isotonic", sample_weight=weights)
    np.testing.assert_allclose(curve["positive_rate"], theirs.predict(curve["mean_score"]), atol=1e-12)
    assert (curve["conf_low"] < curve["conf_high"]).all()


@pytest.mark.parametrize("strategy", ["smooth", "isotonic"])
def test_copies_of_a_row_in_one_cluster_do_not_narrow_a_band(strategy):
    copies = DATA.loc[DATA.index.repeat(4)].reset_index()
    once, naive, clustered = (
        ca.calibration_curve("y", "a", data=data, strategy=strategy, **design)
        .eval("conf_high - conf_low")
        .median()
        for data, design in ((DATA, {}), (copies, {}), (copies, {"cluster": "index"}))
    )
    assert naive < 0.75 * once
    assert clustered > 0.9 * once  # the isotonic windows follow the number of rows


def test_grades_are_tested_as_scipy_tests_them(peer):
    result = ca.backtest("y", "a", data=DATA, grade="grade")
    n, d, p = (result[name].to_numpy() for name in ("n", "n_pos", "mean_score"))
    assert p == approx(DATA.groupby("grade", observed=True)["a"].mean().to_numpy())
    assert result["p_binomial"].tolist() == approx(stats.binom.sf(d - 1, n, p))
    assert result["p_jeffreys"].tolist() == approx(stats.beta.cdf(p, d + 0.5, n - d + 0.5))
    pearson = stats.chisquare(np.r_[d, n - d], np.r_[n * p, n * (1 - p)], ddof=3)
    assert result.loc[0, ["hosmer_lemeshow", "p_hosmer_lemeshow"]].tolist() == approx(list(pearson))
    data, values = peer("pima-val-prob")
    ours = row(ca.backtest("y", "base", data=data, grade=np.zeros(len(data))))
    assert [ours["spiegelhalter"], ours["p_spiegelhalter"]] == approx(
        [values["base"][x] for x in ("S:z", "S:p")]
    )


def test_grades_with_one_class_or_a_certain_forecast_are_tested():
    y, forecasts, counts = [0, 1, 0, 0, 1], [0.01, 0.9, 0, 0, 0], [100, 5, 50, 49, 1]
    result = ca.backtest(y, forecasts, grade=list("ABCDD"), counts=counts)
    assert result["p_binomial"].tolist() == approx([1, 0.9**5, 1, 0])
    assert (result["p_binomial"] > 0).all()
    assert (result["conf_low"] < result["conf_high"]).all()


@pytest.mark.parametrize("design", DESIGNS)
def test_a_backtest_of_a_segment_is_that_of_its_rows(design):
    whole = ca.backtest("y", ["a", "b"], data=DATA, grade="grade", by="fold", **design)
    alone = ca.backtest("y", ["a", "b"], data=DATA.query("fold == 1"), grade="grade", **design)
    pd.testing.assert_frame_equal(whole.query("fold == 1").drop(columns="fold").reset_index(drop=True), alone)


def test_keeping_a_tenth_of_the_negatives_costs_a_rare_rate_little():
    whole = ca.backtest([1, 0], [0.01, 0.01], grade=["A", "A"], counts=[150, 10_000])
    thinned = ca.backtest([1, 0], [0.01, 0.01], grade=["A", "A"], counts=[150, 1000], sample_weight=[1, 10])
    exact = np.sqrt(1 + 9 * 150 / 10_150)  # the ratio of the standard errors
    widths = [row(result.eval("w = conf_high - conf_low"))["w"] for result in (whole, thinned)]
    assert widths[1] / widths[0] == approx(exact, rel=0.02)


def test_platt_scaling_is_the_logistic_regression():
    y, p, weights = DATA["y"].to_numpy(), DATA["a"].clip(0.01, 0.99).to_numpy(), DATA["weight"].to_numpy()
    fit = sm.GLM(y, sm.add_constant(logit(p)), sm.families.Binomial(), var_weights=weights).fit()
    scores = {"probability": p, "points": 600 - 40 * logit(p)}
    ours = ca.recalibrate(y, scores, new=scores, sample_weight=weights)
    np.testing.assert_allclose(ours, np.column_stack([fit.fittedvalues] * 2), atol=1e-8)


@pytest.mark.parametrize("method", ["platt", "isotonic"])
def test_cross_fitting_is_a_fit_to_the_other_folds(method):
    data = DATA.set_axis(np.arange(600)[::-1] * 2)
    ours = ca.recalibrate("y", ["a", "b"], data=data, method=method, fold="fold")
    held = data["fold"] == 1
    theirs = ca.recalibrate("y", ["a", "b"], data=data[~held], method=method, new=data[held])
    pd.testing.assert_frame_equal(
        ours[held], theirs, atol=0.005
    )  # Platt's treatment of 0 and 1 uses all rows


def test_cross_fitting_keeps_clusters_whole():
    """Each user's rows share a score and a label, so a fit that saw one of them would know the others."""
    rng, user = np.random.default_rng(0), np.repeat(np.arange(60), 10)
    y, noise = rng.random(60)[user] < 0.5, rng.random(60)[user]
    losses = [
        np.mean((ca.recalibrate(y, noise, method="isotonic", **design)["score"] - y) ** 2)
        for design in ({}, {"cluster": user})
    ]
    assert losses[0] < y.var() < losses[1]


def test_counted_rows_are_shared_among_the_folds():
    ours = ca.recalibrate([0, 1, 0, 1], [1, 1, 2, 2], counts=[900, 100, 500, 500], method="isotonic")
    assert ours["score"].tolist() == approx([0.1, 0.1, 0.5, 0.5])


def test_each_segment_has_its_own_fit_and_no_row_is_lost():
    data = DATA.assign(y=DATA["y"].mask(DATA.index == 0), a=DATA["a"].mask(DATA.index == 1))
    ours = ca.recalibrate("y", "a", data=data, by="fold", nan_policy="omit")
    assert ours["a"].isna().to_numpy().nonzero()[0].tolist() == [1]
    own = data.query("fold == 1")
    pd.testing.assert_frame_equal(ours.loc[own.index], ca.recalibrate("y", "a", data=own, nan_policy="omit"))
    new = pd.DataFrame({"a": [0.4], "fold": [1]})
    both = (
        ca.recalibrate("y", "a", data=rows, new=new, nan_policy="omit", by="fold") for rows in (data, own)
    )
    pd.testing.assert_frame_equal(*both)


def test_reversed_constant_and_certain_scores_are_recalibrated():
    scores = {"up": DATA["a"], "down": -DATA["a"], "flat": 0 * DATA["a"], "sure": DATA["a"].round()}
    ours = ca.recalibrate(DATA["y"], scores, method="isotonic", reverse="down", new=scores)
    assert ours["up"].tolist() == approx(ours["down"].tolist())
    platt = ca.recalibrate(DATA["y"], scores, new=scores)
    np.testing.assert_allclose(platt[["flat", "sure"]], ours[["flat", "sure"]])


@pytest.mark.parametrize(
    ("call", "options", "message"),
    [
        (ca.recalibrate, {"scores": DATA["y"] + DATA["a"] / 2}, "separate the classes"),
        (ca.recalibrate, {"new": [1.5]}, "not all from 0 to 1"),
        (ca.recalibrate, {"scores": ["a", "b"], "new": {"a": [0.5]}}, "lacks the columns 'b'"),
        (ca.recalibrate, {"by": "fold", "new": {"a": [0.5], "fold": [9]}}, "were not fitted"),
        (ca.recalibrate, {"cluster": "y"}, "two or more rows, clusters"),
        (ca.recalibrate, {"new": [0.5], "n_folds": 3}, "Leave out n_folds"),
        (ca.decision_curve, {"thresholds": [-0.1, 0.5]}, "at least 0 and below 1"),
        (ca.decision_curve, {"thresholds": [0.5, 1]}, "at least 0 and below 1"),
        (ca.decision_curve, {"scores": {"treat all": "a"}}, "Rename the model"),
        (ca.backtest, {"scores": "k", "grade": "grade"}, "needs probabilities"),
        (ca.calibration_curve, {"strategy": "smooth", "n_bins": 5}, "has no bins"),
    ],
)
def test_what_cannot_be_done_is_refused(call, options, message):
    with pytest.raises(ca.CompareAucError, match=message):
        call(**{"y_true": "y", "scores": "a", "data": DATA} | options)


def test_validation_sizes_are_pmvalsampsizes(peer):
    """That package rounds its standard errors and simulates the slope, so it agrees to 0.3%."""
    beta = ca.plan_validation(
        prevalence=0.43, auc=0.77, risks=stats.beta(1.33, 1.75), oe_width=0.22, slope_width=0.3
    )
    decision = {"threshold": 0.08, "sensitivity": 0.53, "specificity": 0.96}
    normal = ca.plan_validation(
        prevalence=0.018, auc=0.8, log_odds=stats.norm(-5, 2.5), oe_width=1, **decision
    )
    for ours, name in ((beta, "beta"), (normal, "normal")):
        *criteria, final = (x["Samp_size"] for x in peer(f"validation-size-{name}")[1])
        assert ours["n"].tolist() == approx(criteria, rel=0.003)
        assert row(ours[ours["decides"]])["n"] == approx(final, rel=0.003)


def test_a_validation_study_of_the_planned_size_has_the_planned_widths():
    plan = ca.plan_validation(prevalence=0.2, auc=0.75, oe_width=0.02, slope_width=0.03, auc_width=0.006)
    rng, shift = np.random.default_rng(0), np.sqrt(2) * stats.norm.ppf(0.75)
    for _, own in plan.iterrows():
        y = rng.random(own["n"]) < 0.2
        risks = expit(logit(0.2) + shift * (rng.normal(size=len(y)) + shift * y) - shift**2 / 2)
        result = row(ca.estimate(y, risks, metric=own["metric"]))
        assert 0.85 < (result["conf_high"] - result["conf_low"]) / own["width"] < 1.02


def test_the_cap_and_ks_plots_show_the_metrics():
    curves = ca.roc_curve("y", "a", data=DATA)
    gini, ks = ca.estimate("y", "a", data=DATA, metric=["gini", "ks"], n_resamples=2)["estimate"]
    x, y = ca.plot_cap(curves).lines[1].get_data()
    assert (np.sum(np.diff(x) * (y[1:] + y[:-1]) / 2) - 0.5) / (1 - DATA["y"].mean()) * 2 == approx(gini)
    assert f"KS {ks:.3f}" in ca.plot_ks(curves).get_legend().texts[0].get_text()


def test_a_forecast_of_zero_that_came_true_is_not_too_low():
    result = ca.backtest([0] * 50 + [0, 1] * 25, [0.0] * 50 + [0.5] * 50, grade=[0] * 50 + [1] * 50)
    assert result.loc[0, ["p_jeffreys", "p_binomial"]].tolist() == [1, 1]


def test_platt_scaling_keeps_the_order_of_new_scores_at_both_ends():
    risks = np.linspace(0.05, 0.95, 200)
    labels = np.random.default_rng(0).random(200) < risks
    result = ca.recalibrate(labels, risks, new=[0, 1e-9, 1e-3, 1 - 1e-9, 1])
    assert (np.diff(result.iloc[:, -1]) > 0).all()


def test_recalibration_refuses_folds_that_split_a_cluster():
    risks, rows = np.linspace(0.05, 0.95, 200), np.arange(200)
    labels = np.random.default_rng(0).random(200) < risks
    with pytest.raises(ca.InputError, match="several folds"):
        ca.recalibrate(labels, risks, fold=rows % 2, cluster=rows // 4)
    assert len(ca.recalibrate(labels, risks, fold=rows // 4 % 2, cluster=rows // 4)) == 200


def test_results_say_where_they_depart_from_the_distance_to_the_ideal():
    rng = np.random.default_rng(0)
    odds = rng.normal(size=2000)
    labels = rng.random(2000) < 1 / (1 + np.exp(-odds))
    models = {"a": 1 / (1 + np.exp(-odds)), "b": 1 / (1 + np.exp(-odds - rng.normal(size=2000)))}
    assert "nearer the ideal" in ca.omnibus(labels, models, metric="calibration_slope").loc[0, "note"]
    planned = ca.plan(labels, models, metric="calibration_slope", delta=-0.5)
    assert "too near the ideal" in planned.loc[0, "note"]
