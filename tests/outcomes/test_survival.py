"""Survival and ordinal outcomes, against pair counting, R's packages and numerical derivatives."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, strategies as st
from pytest import approx  # noqa: PT013
from scipy import stats

import compare_auc as ca
from compare_auc.inputs.request import Request
from compare_auc.inputs.validate import read_sample
from compare_auc.metrics.horizons import for_outcome
from compare_auc.metrics.text import parse_metric
from tests.oracles import row, simulate

MODELS, OUTCOME = ["base", "full"], ca.Survival("time", "status", cause=1)
AT_HORIZON = [f"{name}(time=4.5)" for name in ("auc", "brier", "oe_ratio", "calibration_slope")]
METRICS = ["c_index", "somers_d(time=6)", "c_index(weighting='uno', time=6)", *AT_HORIZON]
METRICS.append("net_benefit(threshold=0.4, time=4.5)")


def cohort(rows=300, seed=0):
    """Tied times, a competing event, and every kind of design."""
    rng = np.random.default_rng(seed)
    risk = rng.normal(size=rows)
    times = np.array(
        [
            10 * rng.exponential(size=rows),
            5 * rng.exponential(size=rows) / np.exp(risk),
            15 * rng.exponential(size=rows),
        ]
    )
    noisy = {name: risk + noise * rng.normal(size=rows) for name, noise in zip(MODELS, (1, 0.5), strict=True)}
    frame = pd.DataFrame({name: stats.norm.cdf(x / 2).round(2).clip(0.01, 0.99) for name, x in noisy.items()})
    design = {"site": np.arange(rows) % 3, "weight": rng.uniform(0.5, 2, rows), "k": rng.integers(1, 4, rows)}
    return frame.assign(time=np.ceil(times.min(axis=0)), status=times.argmin(axis=0), **design)


DATA = cohort()


def uncensored(time, status, at):
    """The Kaplan-Meier chance of staying uncensored until just before `at`, with events leaving first."""
    leaving = np.unique(time[(status == 0) & (time < at)])
    counts = [(np.sum(time > v), np.sum((time == v) & (status == 0))) for v in leaving]
    return np.prod([later / (later + left) for later, left in counts])


def share_won(weights, scores):
    return (weights * (np.sign(np.subtract.outer(scores, scores)) + 1) / 2).sum() / weights.sum()


ROWS = st.lists(st.tuples(st.integers(0, 5), st.integers(0, 2), st.integers(0, 3)), min_size=3, max_size=25)


@given(ROWS)
def test_every_concordance_equals_pair_counting(rows):
    time, status, scores = map(np.array, zip(*rows, strict=True))
    event, g = status == 1, np.array([uncensored(time, status, at) for at in time])
    outlasts = np.less.outer(time, time) | (np.equal.outer(time, time) & ~event)
    competed = ~outlasts & (status == 2)
    assume((event[:, None] & outlasts).any())
    cases, beyond = event & (time <= 2.5), time > 2.5
    controls = np.where(beyond, 1 / max(uncensored(time, status, 2.5), 1e-9), (status == 2) / g)
    pairs = {
        "c_index": event[:, None] * (outlasts | competed),
        "c_index(weighting='uno')": (event / g)[:, None] * (outlasts / g[:, None] + competed / g),
    }
    if cases.any() and beyond.any():
        pairs["auc(time=2.5)"] = np.outer(cases / g, controls)
    result = ca.estimate(
        ca.Survival(time, status, cause=1, censored=0, censoring="marginal"), scores, metric=list(pairs)
    )
    assert result["estimate"].tolist() == approx([share_won(own, scores) for own in pairs.values()])


@given(ROWS)
def test_an_ordinal_outcome_equals_pair_counting(rows):
    grades, weights, scores = map(np.array, zip(*rows, strict=True))
    assume(np.ptp(grades) > 0)
    pairs = np.greater.outer(grades, grades) * np.outer(weights + 1, weights + 1)
    result = ca.estimate(
        ca.Ordinal(grades), -scores, reverse=True, sample_weight=weights + 1, metric=["c_index", "somers_d"]
    )
    assert result["estimate"].tolist() == approx([share_won(pairs, scores), 2 * share_won(pairs, scores) - 1])


def agrees(outcome, data, estimates, errors, difference_error, rel=0.01, **options):
    each, both = (call(outcome, MODELS, data=data, **options) for call in (ca.estimate, ca.compare))
    assert each["estimate"].tolist() == approx(list(estimates), abs=1e-9)
    assert [*each["std_error"], row(both)["std_error"]] == approx([*errors, difference_error], rel=rel)


CASES = [
    ("gbsg", name, 60.5 if "months" in name else 1826.5) for name in ("time", "time_months", "time_untied")
]


@pytest.mark.parametrize(("name", "time", "horizon"), [*CASES, ("ties", "time", 7.5)])
def test_the_c_index_is_that_of_rs_survival(peer, name, time, horizon):
    """R takes Uno's weights as known, which on twelve rows changes the standard error by 3%."""
    uno = ca.metrics.c_index(weighting="uno", time=horizon)
    for case, metric, rel in (("harrell", "c_index", 1e-9), ("uno", uno, 0.03 if name == "ties" else 0.01)):
        data, values = peer(f"{name}-{time}-{case}")
        expected = values["c"].values(), values["se"].values(), values["se_difference"]
        agrees(ca.Survival(time, "event"), data, *expected, rel, metric=metric)


@pytest.mark.parametrize(("name", "time", "horizon"), [*CASES, ("ties", "time", 7.5)])
def test_the_auc_and_brier_score_are_those_of_riskregression(peer, name, time, horizon):
    """Under tied times its variance is not the exact derivative, which on twelve rows shows in Brier's."""
    data, values = peer(f"{name}-{time}-score")
    for metric, column, rel in (("auc", "AUC", 0.01), ("brier", "Brier", 0.05 if name == "ties" else 0.01)):
        theirs = pd.DataFrame(values[metric]).tail(2)
        expected = theirs[column], theirs["se"], values[f"{metric}_contrast"][-1]["se"]
        agrees(ca.Survival(time, "event"), data, *expected, rel, metric=f"{metric}(time={horizon})")


def test_weights_clusters_and_strata_are_those_of_rs_survival(peer):
    for case, design in (
        ("gbsg-weighted", {"sample_weight": "weight"}),
        ("retinopathy-cluster", {"cluster": "patient"}),
    ):
        data, values = peer(case)
        values = values.get("clustered", values)
        expected = values["c"].values(), values["se"].values(), values["se_difference"]
        agrees(ca.Survival("time", "event"), data, *expected, 1e-9, **design)
    data, values = peer("gbsg-stratified")
    result = row(ca.estimate(ca.Survival("time", "event", strata="hormon"), "full", data=data))
    assert [result["estimate"], result["std_error"]] == approx([values["c"], values["se"]])


def test_net_benefit_at_a_horizon_is_dcurves(peer):
    data, values = peer("gbsg-net-benefit")
    curve = ca.decision_curve(
        ca.Survival("time", "event"), MODELS, data=data, time=1826.5, thresholds=[0.4, 0.5, 0.6]
    )
    ours = curve.set_index([curve["model"].str.removeprefix("treat "), "threshold"])["net_benefit"]
    assert ours.to_dict() == approx(
        {(x["variable"], x["threshold"]): x["net_benefit"] for x in values}, abs=1e-9
    )


def test_an_ordinal_outcome_is_that_of_rs_survival_and_scipy(peer):
    data, values = peer("asah-somers")
    covariance = ca.covariance(ca.Ordinal("gos6"), ["s100b", "wfns"], data=data, reverse=True)
    np.testing.assert_allclose(covariance, values["covariance"], rtol=1e-9)
    result = row(ca.estimate(ca.Ordinal("gos6"), "s100b", data=data, metric="somers_d"))
    assert result["estimate"] == approx(stats.somersd(data["gos6"], data["s100b"]).statistic)


def test_the_oe_ratio_has_kaplan_and_meiers_risk_and_greenwoods_variance():
    time, event = DATA["time"].to_numpy(), DATA["status"].to_numpy() == 1
    curve = stats.ecdf(stats.CensoredData.right_censored(time, ~event)).sf
    survival, upper = curve.evaluate(4.5), curve.confidence_interval().high.evaluate(4.5)
    result = row(ca.estimate(ca.Survival(time, event), np.full(300, 0.5), metric="oe_ratio(time=4.5)"))
    assert result["estimate"] == approx((1 - survival) / 0.5)
    assert result["std_error"] == approx(
        (upper - survival) / stats.norm.ppf(0.975) / 0.5 * np.sqrt(300 / 299)
    )


@pytest.mark.parametrize("name", METRICS)
def test_influence_is_the_derivative_by_each_rows_weight(name):
    sample = read_sample(Request(OUTCOME, "full", DATA, sample_weight="weight"))
    metric = for_outcome(parse_metric(name), sample)
    influence = metric.measure(metric.restrict(sample), 1).influence[0]
    factor = np.sqrt(299 / 300) if name.startswith(("c_index", "somers_d")) else 1
    for place in range(12):
        nudged = (DATA["weight"] * (1 + step * (DATA.index == place)) for step in (1e-5, -1e-5))
        up, down = (
            row(ca.estimate(OUTCOME, "full", data=DATA, metric=name, sample_weight=x))["estimate"]
            for x in nudged
        )
        assert influence[place] == approx(factor * (up - down) / 2e-5, abs=1e-8)


def test_the_bootstrap_agrees_with_the_influence_values():
    analytic, resampled = (
        ca.compare(OUTCOME, MODELS, data=DATA, metric=METRICS, method=method, n_resamples=256, rng=0)
        for method in ("influence", "bootstrap")
    )
    assert resampled["std_error"].tolist() == approx(analytic["std_error"].tolist(), rel=0.2)


def test_a_permutation_test_of_the_c_index_agrees_with_the_default():
    data = DATA[:120]
    default, permuted = (
        row(ca.compare(OUTCOME, MODELS, data=data, rng=0, **how)) for how in ({}, {"method": "permutation"})
    )
    assert permuted["p_value"] == approx(default["p_wald"], abs=0.06)


def test_counts_segments_and_folds_are_inherited():
    def compare(data, **options):
        return ca.compare(OUTCOME, MODELS, data=data, metric=METRICS, p_adjust=None, **options).drop(
            columns="n_comparisons"
        )

    repeated = DATA.loc[DATA.index.repeat(DATA["k"])]
    pd.testing.assert_frame_equal(compare(DATA, counts="k"), compare(repeated), rtol=1e-6)
    segments = compare(DATA, by="site")
    own = segments.query("site == 1").drop(columns="site").reset_index(drop=True)
    pd.testing.assert_frame_equal(own, compare(DATA.query("site == 1")), rtol=1e-6)
    means = segments.groupby("metric", sort=False)["difference"].mean()
    assert compare(DATA, fold="site")["difference"].tolist() == approx(means.tolist())


@pytest.mark.parametrize("design", [{}, {"cluster": "user"}, {"sample_weight": "weight", "by": "site"}])
def test_two_values_give_the_aucs_row(design):
    data = simulate(digits=1).assign(time=7.0)
    for call in (ca.estimate, ca.compare):
        expected = call("y", ["a", "b"], data=data, **design).drop(columns="metric")
        for outcome in ("y", ca.Ordinal(3 * data["y"] + 1), ca.Survival("time", "y")):
            result = call(outcome, ["a", "b"], data=data, metric="c_index", **design)
            pd.testing.assert_frame_equal(result[list(expected)], expected)


def test_without_censoring_a_horizon_is_a_plain_label_and_times_are_an_order():
    outcome, by_then = ca.Survival("time", np.ones(300)), DATA["time"] <= 4.5
    plain = ca.estimate(by_then, "full", data=DATA, metric=[name.split("(")[0] for name in AT_HORIZON])
    timed = ca.estimate(outcome, "full", data=DATA, metric=AT_HORIZON)
    np.testing.assert_allclose(timed[["estimate", "std_error"]], plain[["estimate", "std_error"]], rtol=0.005)
    survival, ordinal = (row(ca.estimate(x, "full", data=DATA)) for x in (outcome, ca.Ordinal(-DATA["time"])))
    assert [survival["estimate"], survival["std_error"]] == approx(
        [ordinal["estimate"], ordinal["std_error"]]
    )
    assert (survival["n_pos"], survival["n_neg"], survival["note"]) == (300, 0, "")
    plan = row(ca.plan(outcome, MODELS, data=DATA, delta=0.02))
    assert plan["n_pos"] == plan["n"]


def test_weights_that_a_few_rows_dominate_widen_the_interval():
    rng = np.random.default_rng(0)
    risk = rng.normal(size=2000)
    own, leaving = 20 * rng.exponential(size=2000) / np.exp(risk), rng.exponential(size=2000)
    outcome, scores = (
        ca.Survival(np.minimum(own, leaving), own < leaving),
        [risk + rng.normal(size=2000), risk],
    )
    early, late = (row(ca.compare(outcome, scores, metric=f"auc(time={time})")) for time in (0.5, 5))
    widths = [(x["conf_high"] - x["conf_low"]) / (2 * 1.96 * x["std_error"]) for x in (early, late)]
    assert widths[0] < 1.1 < widths[1]


def test_curves_at_a_horizon_agree_with_the_metrics():
    options = {"y_true": OUTCOME, "scores": "full", "data": DATA}
    auc, oe = ca.estimate(**options, metric=["auc(time=4.5)", "oe_ratio(time=4.5)"])["estimate"]
    roc = ca.roc_curve(**options, time=4.5, bands=True)
    assert [np.sum(np.diff(roc["fpr"]) * roc["tpr"].rolling(2).mean()[1:]), roc["auc"][0]] == approx(
        [auc, auc]
    )
    assert row(ca.calibration_curve(**options, time=4.5, n_bins=1))["positive_rate"] == approx(
        oe * DATA["full"].mean()
    )
    over_time = ca.estimate(**options, metric=[ca.metrics.auc(time=time) for time in (6.5, 2.5, 4.5)])
    assert ca.plot_over_time(over_time).lines[0].get_xydata()[1].tolist() == approx([4.5, auc])


def test_a_segment_that_ends_before_the_horizon_has_a_note():
    result = ca.estimate(OUTCOME, "full", data=DATA, metric=AT_HORIZON, by=DATA["time"] > 3)
    assert result["estimate"][:4].isna().all()
    assert (result["note"][:4] != "").all()


def test_a_review_has_its_curves_at_the_horizon():
    review = ca.report(OUTCOME, MODELS, data=DATA, metric=["c_index", "brier(time=4.5)"], by="site")
    assert {frame["time"].iloc[0] for frame in (review.roc, review.calibration, review.decision)} == {4.5}
    assert f"300 rows ({(DATA['status'] == 1).sum()} events)" in review.render("markdown").decode()
    assert "they need two classes" in ca.report(ca.Ordinal("time"), MODELS, data=DATA).left_out[0]


@pytest.mark.parametrize(
    ("outcome", "options", "message"),
    [
        (ca.Survival([1, -2, 3], [1, 0, 1]), {}, "not negative.*-2 at row 1"),
        (ca.Survival([1, None, 3], [1, 0, 1]), {}, "'time' has.*missing"),
        (ca.Survival([1, 2, 3], [0, 0, 0]), {}, "no events"),
        (ca.Survival([1, 2, 3], [0, 0, 1]), {}, "No two rows can be compared"),
        (ca.Survival([1, 2, 3], [1, 2, 2]), {}, "must be 1 for an event"),
        (ca.Survival([1, 2, 3], [1, -1, 1]), {}, "must be 1 for an event"),
        (ca.Survival([1, 2, 3], [1, 2, 0]), {"pos_label": 1}, "name the one of interest in cause"),
        (ca.Survival([1, 2, 3], ["dead", "alive", "lost"], cause="dead"), {}, "mark censoring in censored"),
        (ca.Survival([1, 2, 3], [1, 2, 0], cause=3), {}, "cause=3 is not among"),
        (ca.Survival([1, 2, 3], [1, 0, 1]), {"metric": "auc(time=3)"}, "not before the last follow-up"),
        (ca.Survival([1, 2, 3], [1, 0, 1]), {"metric": "c_index(time=4)"}, "past the last follow-up"),
        (ca.Survival([1, 2, 3], [1, 0, 1]), {"metric": "auc(time=0.5)"}, "no events by the horizon"),
        (ca.Survival([1, 2, 3], [1, 0, 1]), {"metric": "auc"}, "needs a horizon"),
        (ca.Survival([1, 2, 3], [1, 0, 1]), {"metric": "ks"}, "does not apply"),
        ([1, 0, 1], {"metric": "auc(time=2)"}, "needs a survival outcome"),
        (ca.Ordinal([2, 2, 2]), {}, "Every value"),
        (ca.Ordinal(["low", "mid", "high"]), {}, "order is not known"),
        (ca.Ordinal([1, 2, 3]), {"metric": "c_index(weighting='uno')"}, "needs a survival outcome"),
    ],
)
def test_what_cannot_be_analysed_is_refused_by_its_cause(outcome, options, message):
    with pytest.raises(ca.CompareAucError, match=message):
        ca.estimate(outcome, [0.1, 0.2, 0.3], **options)


def test_other_spellings_of_an_outcome_give_the_same_result():
    expected = ca.estimate(ca.Survival("time", DATA["status"] == 1), "full", data=DATA)
    coded = ca.Survival("time", np.where(DATA["status"] == 1, 2, 1))
    pd.testing.assert_frame_equal(ca.estimate(coded, "full", data=DATA, pos_label=2), expected)
    named = pd.Categorical.from_codes(DATA["status"], ["low", "mid", "high"], ordered=True)
    pd.testing.assert_frame_equal(*(ca.estimate(ca.Ordinal(x), "full", data=DATA) for x in (named, "status")))


@pytest.mark.parametrize(
    "metric", ["auc(time={})", "brier(time={})", "oe_ratio(time={})", "c_index(time={})"]
)
@pytest.mark.parametrize("horizon", [0.3, 0.7, float(np.float32(0.7))])
def test_float32_times_fall_on_the_same_side_of_the_horizon(metric, horizon):
    times, events = np.array([0.1, 0.3, 0.3, 0.5, 0.7, 0.8, 0.9]), [1, 1, 1, 0, 1, 0, 0]
    risks = [0.9, 0.2, 0.3, 0.6, 0.05, 0.1, 0.4]
    narrow = ca.estimate(ca.Survival(times.astype("f4"), events), risks, metric=metric.format(horizon))
    wide = ca.estimate(ca.Survival(times, events), risks, metric=metric.format(round(horizon, 1)))
    assert (row(narrow)["estimate"], row(narrow)["n_pos"]) == (row(wide)["estimate"], row(wide)["n_pos"])


def test_net_benefit_needs_a_treated_row_that_is_followed_to_the_horizon():
    times, others = np.r_[1:6, 10:105], np.arange(95) % 2
    models = {"early": [0.9] * 5 + [0.1] * 95, "nobody": [0.1] * 100}
    metric = "net_benefit(threshold=0.5, time=80)"
    lost = ca.estimate(ca.Survival(times, np.r_[[0] * 5, others]), models, metric=metric)
    assert lost["estimate"].tolist() == approx([np.nan, 0], nan_ok=True)
    assert "followed until the horizon" in lost.loc[0, "note"]
    ended = ca.estimate(ca.Survival(times, np.r_[[0] * 4, 1, others]), models, metric=metric)
    assert ended.loc[0, "estimate"] == approx(0.05)  # the curve of the five has reached 0


@pytest.mark.parametrize("metric", ['c_index(weighting="uno", time=20)', "auc(time=20)", "oe_ratio(time=20)"])
def test_a_segment_whose_follow_up_ends_before_the_horizon_has_no_estimate(metric):
    outcome = ca.Survival(np.r_[1:41, 1:11], np.arange(50) % 2)
    result = ca.estimate(outcome, np.linspace(0.9, 0.1, 50), by=[0] * 40 + [1] * 10, metric=metric)
    assert result["estimate"].isna().tolist() == [False, True]
    assert "follow" in result.loc[1, "note"]
