"""Censoring labels, near ties, follow-up that ends at the horizon, and conditional censoring weights."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013
from scipy import stats

import compare_auc as ca
from compare_auc.inputs.request import Request
from compare_auc.inputs.validate import read_sample
from compare_auc.metrics.horizons import for_outcome
from compare_auc.metrics.text import parse_metric
from tests.oracles import row
from tests.outcomes.test_survival import DATA, METRICS, MODELS, OUTCOME, share_won, uncensored

CONDITIONAL = ca.Survival("time", "status", cause=1, censoring="conditional")
IPCW_METRICS = METRICS[2:]


def simulate_cohort(row_count, dependence, censoring_rate=1.0):
    """Return the times, the event mask and the true risks by time 1."""
    rng = np.random.default_rng(1)
    predictor = rng.normal(size=row_count)
    event_time = rng.exponential(size=row_count) / np.exp(predictor)
    censoring_time = rng.exponential(size=row_count) / np.exp(dependence * predictor) / censoring_rate
    return (
        np.minimum(event_time, censoring_time),
        event_time <= censoring_time,
        1 - np.exp(-np.exp(predictor)),
    )


def compute_kaplan_meier_risk(time, event, horizon):
    return float(stats.ecdf(stats.CensoredData.right_censored(time, ~event)).cdf.evaluate(horizon))


@pytest.mark.parametrize("scale", [1e-12, 1, 1e6])
@pytest.mark.parametrize("metric", ["c_index", "c_index(time={})", "auc(time={})", "oe_ratio(time={})"])
def test_near_ties_match_exact_ties(scale, metric):
    events = [1, 0, 1, 1, 0, 1]
    scores = [0.5, 0.1, 0.05, 0.6, 0.2, 0.4]
    times = scale * np.array([0.1 + 0.2, 0.3, 0.7 - 0.4, 1.1, 1.5, 2])
    expected = ca.estimate(ca.Survival([3, 3, 3, 11, 15, 20], events), scores, metric=metric.format(3))
    for horizon in (0.3, 0.1 + 0.2, 0.7 - 0.4, 0.3 - 1e-15):
        result = ca.estimate(ca.Survival(times, events), scores, metric=metric.format(scale * horizon))
        assert row(result)["estimate"] == approx(row(expected)["estimate"])
    assert (
        row(ca.estimate(ca.Survival(times, events), scores))["estimate"] == 0.5
    )  # R's survival::concordance


@pytest.mark.parametrize("times", [1e12 + np.arange(50), 1 + 1e-9 * np.arange(50)])
def test_whole_numbers_and_dense_times_stay_distinct(times):
    scores = np.random.default_rng(0).normal(size=50)
    result = ca.estimate(ca.Survival(times, np.ones(50)), scores)
    assert row(result)["estimate"] == approx(share_won(np.less.outer(times, times), scores))


def test_near_ties_do_not_cross_segments():
    outcome = ca.Survival([0.1, 0.2, 0.3, 0.1 + 0.2, 0.4, 0.5], np.ones(6))
    result = ca.estimate(outcome, [3, 2, 1, 1, 3, 2], by=[0, 0, 0, 1, 1, 1])
    assert result["estimate"].tolist() == approx([1, 1 / 3])


@pytest.mark.parametrize(
    ("labels", "options"),
    [
        ([1, 2, 3], {"cause": 2, "censored": 1}),
        ([2, 0, 1], {"cause": 0, "censored": 2}),
        (["alive", "relapse", "dead"], {"cause": "relapse", "censored": "alive"}),
        (["0", "relapse", "dead"], {"cause": "relapse"}),
        (
            pd.Categorical(["a", "b", "c"], ["unused", "a", "b", "c"]),
            {"cause": "b", "censored": ["a", "unused"]},
        ),
        ([1, 2, 1], {"censored": 1}),
        ([True, False, True], {"censored": True}),
        (["alive", "dead", "lost"], {"censored": ["alive", "lost"]}),
    ],
)
def test_censored_labels_match_default_coding(labels, options):
    status = pd.Series(labels).array.take(DATA["status"].to_numpy())
    default = OUTCOME if "cause" in options else ca.Survival("time", DATA["status"] == 1)
    result, expected = (
        ca.estimate(outcome, "full", data=DATA, metric=["c_index", "oe_ratio(time=4.5)"])
        for outcome in (ca.Survival("time", status, **options), default)
    )
    pd.testing.assert_frame_equal(result, expected)


@pytest.mark.parametrize(
    ("status", "options", "expected_options"),
    [
        ([2, 1, 2], {}, {"censored"}),
        ([2, 1, 2], {"cause": 2}, {"censored"}),
        ([2, 1, 3], {"cause": 1}, {"censored"}),
        ([2, 1, 3], {"censored": 1}, {"censored", "cause"}),
        ([2, 1, 2], {"censored": 0}, {"censored", "cause"}),
        ([2, 1, 2], {"censored": "1"}, {"censored"}),
        ([2, 1, 2], {"censored": 1, "cause": 1}, {"censored", "cause"}),
        ([1, 0, 1], {"censoring": "cox"}, {"censoring"}),
    ],
)
def test_ambiguous_coding_names_options(status, options, expected_options):
    with pytest.raises(ca.CompareAucError) as raised:
        ca.estimate(ca.Survival([1, 2, 3], status, **options), [0.3, 0.2, 0.1])
    assert set(raised.value.options) == expected_options


@pytest.mark.parametrize("label", ["Alive", "alive ", "dead\0", "de\tad"])
def test_misspelt_label_is_not_a_competing_event(label):
    outcome = ca.Survival([1, 2, 3], pd.Series(["dead", label, "alive"]), cause="dead", censored="alive")
    with pytest.raises(ca.InputError, match="would count as a competing event"):
        ca.estimate(outcome, [0.3, 0.2, 0.1])


@pytest.mark.parametrize("censoring", [None, "conditional"])
@pytest.mark.parametrize("late_count", [0, 3])
def test_follow_up_ending_at_horizon_matches_binary_metric(censoring, late_count):
    died = (DATA["status"] == 1).to_numpy()
    days = np.where(died, np.minimum(4 * DATA["time"], 30), 30)
    days[np.flatnonzero(~died)[:late_count]] = 31
    outcome = ca.Survival(days, died, censoring=censoring)
    kinds = ca.metrics.auc, ca.metrics.brier, ca.metrics.oe_ratio, ca.metrics.calibration_slope
    expected = ca.estimate(died, MODELS, data=DATA, metric=[kind() for kind in kinds])
    options = {"data": DATA, "metric": [kind(time=30) for kind in kinds]}
    result = ca.estimate(outcome, MODELS, **options)
    assert result["estimate"].tolist() == approx(expected["estimate"].tolist())
    assert result["std_error"].tolist() == approx(expected["std_error"].tolist(), rel=0.005)
    resampled = ca.estimate(outcome, MODELS, **options, method="bootstrap", n_resamples=128, rng=0)
    assert resampled["std_error"].tolist() == approx(expected["std_error"].tolist(), rel=0.25)
    for call, column in (
        (ca.roc_curve, "tpr"),
        (ca.calibration_curve, "positive_rate"),
        (ca.decision_curve, "net_benefit"),
    ):
        curve = call(outcome, MODELS, data=DATA, time=30)
        np.testing.assert_allclose(curve[column], call(died, MODELS, data=DATA)[column], atol=1e-12)


def test_net_benefit_at_zero_threshold_equals_risk():
    time, event, risk = simulate_cohort(400, 0)
    for outcome, horizon, expected in (
        (ca.Survival(time, event), 1, compute_kaplan_meier_risk(time, event, 1)),
        (event, None, event.mean()),
    ):
        curve = ca.decision_curve(outcome, risk, time=horizon, thresholds=[0, 0.5]).query("threshold == 0")
        assert curve["net_benefit"].tolist() == approx([expected, expected, 0])
        assert curve[["conf_low", "conf_high"]].notna().all(axis=None)
        metric = ca.metrics.net_benefit(threshold=0, time=horizon)
        assert row(ca.estimate(outcome, risk, metric=metric))["estimate"] == approx(expected)


@pytest.mark.parametrize("outcome", [OUTCOME, CONDITIONAL])
@pytest.mark.parametrize(
    "design", [{}, {"counts": "k"}, {"sample_weight": "weight", "cluster": DATA.index // 5}]
)
def test_decision_curve_matches_net_benefit_metric(outcome, design):
    thresholds = [0, 0.3, 0.301, 0.6, 0.8, 0.995]
    options = {"data": DATA, **design}
    curve = ca.decision_curve(outcome, "full", time=4, thresholds=thresholds, **options)
    metrics = [ca.metrics.net_benefit(threshold=threshold, time=4) for threshold in thresholds]
    expected = ca.estimate(outcome, "full", metric=metrics, **options)
    np.testing.assert_allclose(
        curve.query("model == 'full'")[["net_benefit", "conf_low", "conf_high"]],
        expected[["estimate", "conf_low", "conf_high"]],
        atol=1e-12,
    )


@pytest.mark.parametrize("dependence", [1, -1])
def test_dependent_censoring_raises_and_conditional_weights_remove_bias(dependence):
    time, event, risk = simulate_cohort(5000, dependence)
    with pytest.raises(ca.InputError, match='censoring="conditional"'):
        ca.estimate(ca.Survival(time, event), risk, metric="oe_ratio(time=1)")
    for call in (ca.calibration_curve, ca.decision_curve):
        with pytest.raises(ca.InputError, match='censoring="conditional"'):
            call(ca.Survival(time, event), risk, time=1)
    marginal = row(
        ca.estimate(ca.Survival(time, event, censoring="marginal"), risk, metric="oe_ratio(time=1)")
    )
    assert not marginal["conf_low"] < 1 < marginal["conf_high"]
    metrics = ["oe_ratio(time=1)", "brier(time=1)", "auc(time=1)"]
    result = ca.estimate(ca.Survival(time, event, censoring="conditional"), risk, metric=metrics)
    expected = [1, np.mean(risk * (1 - risk)), share_won(np.outer(risk[:2000], 1 - risk[:2000]), risk[:2000])]
    assert (abs(result["estimate"] - expected) < 2.5 * result["std_error"]).all()


def test_immaterial_dependence_does_not_raise():
    time, event, risk = simulate_cohort(20_000, 1, censoring_rate=0.005)
    censored = ~event & (time < 1)
    assert stats.mannwhitneyu(risk[censored], risk[time >= 1]).pvalue < 1e-6
    assert "censoring" not in ca.estimate(ca.Survival(time, event), risk, metric="oe_ratio(time=1)")


def test_conditional_weights_match_stratified_pair_counting():
    """With three equally frequent scores, the strata are the score levels."""
    scores = np.repeat([0.2, 0.5, 0.8], 100)
    time = DATA["time"].to_numpy()
    status = DATA["status"].to_numpy()
    curves = {
        (score, at): uncensored(time[scores == score], status[scores == score], at)
        for score in set(scores)
        for at in {*time, 4.5}
    }
    inverse = np.array([1 / curves[score, min(at, 4.5)] for score, at in zip(scores, time, strict=True)])
    partner_inverse = np.array([[1 / curves[score, min(at, 4.5)] for score in scores] for at in time])
    cases = (status == 1) & (time < 4.5)
    weights = inverse * ((status != 0) | (time > 4.5))
    outlasts = np.less.outer(time, time) | (np.equal.outer(time, time) & (status != 1))
    uno_pairs = (cases * inverse)[:, None] * np.where(outlasts, partner_inverse, (status == 2) * inverse)
    expected = {
        "auc(time=4.5)": share_won(np.outer(weights * cases, weights * ~cases), scores),
        "brier(time=4.5)": np.mean(weights * (cases - scores) ** 2),
        "oe_ratio(time=4.5)": (weights * cases).sum() / scores.sum(),
        "net_benefit(threshold=0.5, time=4.5)": np.mean((scores >= 0.5) * (2 * weights * cases - 1)),
        "c_index(weighting='uno', time=4.5)": share_won(uno_pairs, scores),
    }
    result = ca.estimate(CONDITIONAL, scores, data=DATA, metric=list(expected))
    assert result["estimate"].tolist() == approx(list(expected.values()))


def test_stratum_censored_before_horizon_is_merged():
    scores = np.repeat([0.2, 0.5, 0.8], 9)
    time = np.r_[1:10, 1:10, np.linspace(0.5, 4.5, 9)]
    event = np.arange(27) % 2 == 1
    upper = scores > 0.2
    events = sum(
        rows.sum() * compute_kaplan_meier_risk(time[rows], event[rows], 6.5) for rows in (upper, ~upper)
    )
    result = ca.estimate(
        ca.Survival(time, event, censoring="conditional"), scores, metric="oe_ratio(time=6.5)"
    )
    assert row(result)["estimate"] == approx(events / scores.sum())


@pytest.mark.parametrize("name", [*IPCW_METRICS, "c_index(weighting='uno')", "brier(time=9.5)"])
def test_conditional_influence_matches_finite_differences(name):
    sample = read_sample(Request(CONDITIONAL, MODELS, DATA, sample_weight="weight"))
    metric = for_outcome(parse_metric(name), sample)
    influence = metric.measure(metric.restrict(sample), 1).influence[1]
    direction = np.random.default_rng(0).normal(size=len(DATA))
    upper, lower = (
        row(ca.estimate(CONDITIONAL, "full", data=DATA, metric=name, sample_weight=weights))["estimate"]
        for weights in (DATA["weight"] * (1 + step * direction) for step in (1e-5, -1e-5))
    )
    factor = np.sqrt(299 / 300) if name.startswith("c_index") else 1
    assert influence @ direction == approx(factor * (upper - lower) / 2e-5, abs=1e-8)


def test_conditional_bootstrap_matches_influence():
    analytic, resampled = (
        ca.estimate(
            CONDITIONAL, "full", data=DATA, metric=IPCW_METRICS, method=method, n_resamples=256, rng=0
        )
        for method in ("influence", "bootstrap")
    )
    assert resampled["std_error"].tolist() == approx(analytic["std_error"].tolist(), rel=0.2)


def test_conditional_weights_respect_counts_and_segments():
    def estimate_metrics(data, **options):
        result = ca.estimate(CONDITIONAL, MODELS, data=data, metric=IPCW_METRICS, **options)
        return result[["estimate", "conf_low", "conf_high"]].to_numpy()

    repeated = DATA.loc[DATA.index.repeat(DATA["k"])]
    np.testing.assert_allclose(estimate_metrics(DATA, counts="k"), estimate_metrics(repeated))
    segment = estimate_metrics(DATA.query("site == 2"))
    np.testing.assert_allclose(estimate_metrics(DATA, by="site")[-len(segment) :], segment)


def test_conditional_curves_use_each_models_weights():
    options = {"y_true": CONDITIONAL, "scores": MODELS, "data": DATA}
    estimates = ca.estimate(**options, metric=["auc(time=4.5)", "oe_ratio(time=4.5)"])["estimate"].to_numpy()
    roc = ca.roc_curve(**options, time=4.5)
    areas = [np.trapezoid(curve["tpr"], curve["fpr"]) for _, curve in roc.groupby("model")]
    assert areas == approx(estimates[:2])
    calibration = ca.calibration_curve(**options, time=4.5, n_bins=1)
    assert calibration["positive_rate"].tolist() == approx(estimates[2:] * DATA[MODELS].mean().to_numpy())


def test_results_record_conditional_weights():
    review = ca.report(CONDITIONAL, MODELS, data=DATA, metric=["c_index", "brier(time=4.5)"])
    assert review.estimates["censoring"].notna().tolist() == [False, False, True, True]
    for frame in (review.roc, review.calibration, review.decision):
        assert set(frame["censoring"]) == {"conditional"}
    assert "Censoring weights were conditional" in review.render("markdown").decode()
    assert "conditional on each model's score" in " ".join(ca.table(review.comparisons).split())
