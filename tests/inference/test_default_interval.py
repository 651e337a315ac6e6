"""The default interval: against a slow oracle, as one object with its test, and at its nominal level."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from pytest import approx  # noqa: PT013
from scipy import optimize, stats
from sklearn.metrics import roc_auc_score
from statsmodels.stats.proportion import proportion_confint

import compare_auc as ca
from tests.oracles import T, U, Y, delong_variance, pair_table, row, samples, simulate

PAIR, LIMITS = ["a", "b"], ["conf_low", "conf_high"]
RESULT = ["std_error", *LIMITS, "p_value"]
METRICS = [
    *("auc", "gini", "partial_auc(max_fpr=0.3)", "average_precision", "brier", "log_loss", "ks"),
    *(
        "f_score(threshold=0.4)",
        "sensitivity(threshold=0.4)",
        "sensitivity(specificity=0.8)",
        "precision(k=9)",
    ),
    ca.metrics.custom(
        lambda y, score, sample_weight=None: score[y == 1].mean() - score[y == 0].mean(), "gap"
    ),
]
DESIGNS = [
    {},
    {"cluster": "user"},
    {"sample_weight": "weight"},
    {"counts": "count"},
    {"fold": "half"},
    {"method": "bootstrap"},
    {"method": "bootstrap", "cluster": "user", "sample_weight": "weight"},
]


def small(seed, rows=48):
    data = simulate(rows, 0.4, seed, digits=2).assign(site=np.arange(rows) // 48)
    data.loc[np.arange(rows) % 48 < 8, "y"] = np.tile([0, 0, 1, 1], rows // 24)  # both classes in each fold
    return data.assign(half=np.arange(rows) % 2, user=np.arange(rows) // 3)


def skewness(table):
    influence = np.r_[
        (table.mean(1) - table.mean()) / table.shape[0], (table.mean(0) - table.mean()) / table.shape[1]
    ]
    return (influence**3).sum() / delong_variance(table) ** 1.5


def tail_of_difference(table, null):
    """The one-sided p-value, straight from the positives x negatives table of the two models' differences."""
    d, variance, n = table.mean(), delong_variance(table), min(table.shape)
    gap, side = abs(null - d), np.sign(null - d)
    room = 1 - side * d
    p = stats.norm.sf(np.sqrt(2 * n * gap / (room - gap))) if gap < room else 0
    if variance > 1e-20:
        x, growth = gap / np.sqrt(variance), max(side * skewness(table) - 0.2, 0)
        p = max(p, stats.norm.sf(x / np.sqrt(1 + growth * x)))
    return p


def tail_of_estimate(table, null):
    auc, variance, (m, n) = table.mean(), delong_variance(table), table.shape
    gap, side = abs(null - auc), np.sign(null - auc)
    ahead, behind = (1 - auc, auc) if side > 0 else (auc, 1 - auc)
    if gap >= ahead:
        return 0
    p = stats.norm.sf(np.sqrt(1.5 * min(m, n) * gap / (ahead - gap)))
    if variance > 1e-20:
        parts = table.mean(1).var(ddof=1) / m, table.mean(0).var(ddof=1) / n
        df = variance**2 / (parts[0] ** 2 / (m - 1) + parts[1] ** 2 / (n - 1))
        rise = max(1 / behind, 1 / ahead + (side * skewness(table) - 0.2) / np.sqrt(variance))
        p = max(p, stats.t.sf(gap / np.sqrt(variance * (1 + rise * gap) * (1 - gap / ahead)), df))
    return p


def inverted(tail_of, table, ends, tail):
    """The values at which the oracle's p-value falls to `tail`, by root finding."""
    center = table.mean()

    def limit(end):
        if abs(end - center) < 1e-12 or tail_of(table, end) > tail:
            return end
        return optimize.brentq(lambda null: tail_of(table, null) - tail, center + 1e-13 * (end - center), end)

    return [limit(end) for end in ends]


@given(samples(models=2, values=st.integers(0, 12)), st.sampled_from([0.8, 0.95, 0.999]))
def test_the_interval_inverts_the_oracles_test(sample, level):
    y, a, b = sample
    first, table = pair_table(y, a), pair_table(y, b) - pair_table(y, a)
    two, one = (
        row(ca.compare(y, {"a": a, "b": b}, confidence_level=level)),
        row(ca.estimate(y, a, confidence_level=level)),
    )
    assert two[LIMITS].tolist() == approx(
        inverted(tail_of_difference, table, (-1, 1), (1 - level) / 2), abs=1e-8
    )
    assert one[LIMITS].tolist() == approx(
        inverted(tail_of_estimate, first, (0, 1), (1 - level) / 2), abs=1e-8
    )
    assert two["p_value"] == approx(2 * tail_of_difference(table, 0), rel=1e-6)
    assert one["p_value"] == approx(2 * tail_of_estimate(first, 0.5), rel=1e-6)


def test_the_asah_pairs_give_procs_digits(shared):
    data = pd.read_csv(shared / "reference" / "asah.csv")
    result = ca.compare("outcome", ["ndka", "s100b", "wfns"], data=data, pos_label="Poor")
    published = [
        [-0.0488706064228094, 0.2876917446341914, 0.164295175223054],
        [0.0634011709339876, 0.3600405634833566, 0.00514557970691098],
        [0.0104061769564846, 0.174214419249478, 0.0271757822291882],
    ]
    np.testing.assert_allclose(result[[*LIMITS, "p_value"]], published, atol=1e-12)
    assert not result["widened"].any()


@pytest.mark.parametrize("design", DESIGNS, ids=str)
@pytest.mark.parametrize("metric", METRICS, ids=str)
@settings(max_examples=4)
@given(seed=st.integers(0, 10**6), margin=st.floats(0.01, 0.4), level=st.sampled_from([0.8, 0.9]))
def test_p_value_interval_and_verdict_are_one_object(metric, design, seed, margin, level):
    options = {"data": small(seed), "metric": metric, "n_resamples": 99, "rng": seed, **design}
    plain = row(ca.compare("y", PAIR, **options))
    judged = row(ca.compare("y", PAIR, margin=margin, confidence_level=level, **options))
    assert judged["p_value"] == plain["p_value"]
    assert (
        judged[LIMITS].tolist()
        == row(ca.compare("y", PAIR, confidence_level=level, **options))[LIMITS].tolist()
    )
    low, high, alpha = *judged[LIMITS], round(1 - level, 6)
    assert plain["conf_low"] <= low < high <= plain["conf_high"]
    assert (judged["p_value"] < alpha) == (low > 0 or high < 0)
    assert (
        judged["within_margin"] == (-margin < low and high < margin) == (judged["p_equivalent"] < alpha / 2)
    )
    one = row(ca.estimate("y", "a", null=0.45 + margin, confidence_level=level, **options))
    assert (one["p_value"] < alpha) == (not one["conf_low"] <= 0.45 + margin <= one["conf_high"])
    assert one["p_value"] == row(ca.estimate("y", "a", null=0.45 + margin, **options))["p_value"]
    assert (
        one[LIMITS].tolist() == row(ca.estimate("y", "a", confidence_level=level, **options))[LIMITS].tolist()
    )


@pytest.mark.parametrize("design", DESIGNS, ids=str)
@settings(max_examples=3)
@given(seed=st.integers(0, 10**6))
def test_a_segment_gives_what_its_rows_give_alone(design, seed):
    data, options = small(seed, 96), {"metric": METRICS, "n_resamples": 128, "rng": seed, **design}
    for call in (ca.estimate, ca.compare):
        apart = pd.concat(call("y", PAIR, data=rows, **options) for _, rows in data.groupby("site"))
        together = call("y", PAIR, data=data, by="site", **options)
        np.testing.assert_allclose(together[[*RESULT, "df"]], apart[[*RESULT, "df"]], rtol=1e-7)


def test_a_segment_of_several_classes_has_its_own_rarest():
    rng = np.random.default_rng(0)
    y, site = np.repeat([0, 1, 2, 0, 1, 2], [200, 300, 3, 20, 30, 400]), np.repeat([0, 1], [503, 450])
    scores, options = np.eye(3)[y] + rng.normal(size=(len(y), 3)), {"multi_class": "ovr", "labels": [0, 1, 2]}
    together = ca.estimate(y, scores, by=site, **options)
    apart = pd.concat(ca.estimate(y[site == own], scores[site == own], **options) for own in (0, 1))
    assert together["n_pos"].tolist() == [3, 20]
    np.testing.assert_allclose(together[RESULT], apart[RESULT])


@pytest.mark.parametrize("metric", METRICS[:6], ids=str)
@settings(max_examples=10)
@given(seed=st.integers(0, 10**6), place=st.integers(0, 47))
def test_a_small_change_in_one_weight_makes_a_small_change(metric, seed, place):
    data = small(seed).assign(weight=1 + 0.001 * (np.arange(48) == place))
    for call in (ca.estimate, ca.compare):
        before, after = (call("y", PAIR, data=data, metric=metric, sample_weight=w) for w in (None, "weight"))
        np.testing.assert_allclose(after[RESULT], before[RESULT], atol=0.002)


@pytest.mark.parametrize("design", DESIGNS[:5], ids=str)
@pytest.mark.parametrize("whole", ["partial_auc(max_fpr=1)", "partial_auc(min_tpr=0)"])
def test_the_partial_auc_over_the_whole_range_is_the_aucs_row(whole, design):
    data = small(3).assign(b=lambda d: d["y"] + 0.1 * d["a"])
    for call in (ca.estimate, ca.compare):
        auc, partial = (call("y", PAIR, data=data, metric=name, **design) for name in ("auc", whole))
        np.testing.assert_allclose(partial[RESULT], auc[RESULT], rtol=1e-9, atol=1e-14)


def test_a_row_can_be_reproduced_from_its_columns():
    data = simulate(1600)
    plain, wald = (row(ca.compare("y", PAIR, data=data, interval=name)) for name in ("score", "wald"))
    assert plain[[*RESULT, "p_wald"]].tolist() == approx(wald[[*RESULT, "p_value"]].tolist())
    assert (plain["widened"], plain["df"]) == (False, np.inf)
    for design in ({"cluster": "user"}, {"fold": "fold"}, {"sample_weight": "weight"}):
        result = row(ca.compare("y", PAIR, data=data, **design))
        error = result["std_error"] * np.sqrt(result["variance_inflation"])
        assert result["p_value"] == approx(2 * stats.t.sf(result["difference"] / error, result["df"]))
        assert result["p_wald"] == approx(2 * stats.norm.sf(result["difference"] / result["std_error"]))
        assert result["widened"]


def test_equal_clusters_have_one_degree_of_freedom_fewer_than_their_number():
    data = simulate(6000).assign(y=np.arange(6000) % 2, user=np.arange(6000) // 500)
    assert row(ca.estimate("y", "a", data=data, cluster="user"))["df"] == approx(11)


def test_folds_allow_for_the_overlap_of_their_training_sets():
    data = simulate(2000).assign(y=np.arange(2000) // 10 % 2, fold=np.arange(2000) % 10)
    assert row(ca.compare("y", PAIR, data=data, fold="fold"))["variance_inflation"] == approx(
        1 + 10 / 9, rel=0.01
    )
    assert row(ca.compare("y", PAIR, data=data, fold="fold", interval="wald"))["variance_inflation"] == 1


def test_a_rate_with_no_errors_has_wilsons_limit():
    result = row(ca.estimate(Y, Y, metric="sensitivity(threshold=0.5)"))
    assert result[LIMITS].tolist() == approx(proportion_confint(6, 6, method="wilson"))


def test_a_copy_of_a_model_is_not_proved_equivalent():
    result = row(ca.compare(Y, {"t": T, "copy": [2 * x + 1 for x in T]}, margin=0.05))
    assert result[["difference", "p_value", "p_wald", "verdict", "widened"]].tolist() == [
        0,
        1,
        1,
        "inconclusive",
        True,
    ]


def test_an_adaptive_adjustment_never_lowers_a_p_value():
    data = simulate(500, seed=1)
    scores = {f"m{i}": data["a"] + gain * data["y"] for i, gain in enumerate([0, 0.1, 0.2, 0.3, 0.4, 0.5])}
    result = ca.compare(data["y"], scores | {"c": data["c"]}, p_adjust="fdr_tsbh")
    assert (result["p_adjusted"] >= result["p_value"]).all()
    assert (result.loc[result["verdict"] == "better", "conf_low"] > 0).all()


@pytest.mark.parametrize("order", ["as drawn", "sorted by label", "shuffled"])
@pytest.mark.parametrize("noise", [0, 0.02])
def test_stacked_copies_are_not_folds(order, noise):
    data = simulate(400).sort_values("y") if order == "sorted by label" else simulate(400)
    stacked = pd.concat(data.assign(copy=copy) for copy in range(5))
    stacked[PAIR] += noise * np.random.default_rng(0).normal(size=(2000, 2))
    with pytest.raises(ca.InputError, match="repeated cross-validation"):
        ca.compare(
            "y",
            PAIR,
            data=stacked.sample(frac=1, random_state=0) if order == "shuffled" else stacked,
            fold="copy",
        )


@pytest.mark.parametrize("keys", [["fold", "y"], ["fold", "y", "a"]])
def test_sorted_stratified_folds_are_not_copies(keys):
    data = simulate(2000).assign(y=np.arange(2000) // 5 % 2, fold=np.arange(2000) % 5)
    assert (
        row(ca.compare("y", PAIR, data=data.sort_values(keys, ignore_index=True), fold="fold"))["n_folds"]
        == 5
    )


def studies(n_pos, n_neg, count, seed):
    y = np.tile(np.arange(n_pos + n_neg) < n_pos, count)
    return y, np.repeat(np.arange(count), n_pos + n_neg), np.random.default_rng(seed)


def test_a_worse_model_rarely_passes_at_its_true_loss():
    y, study, rng = studies(20, 400, 1500, 0)
    first, second = rng.normal(size=(2, len(y)))
    a, b = (
        x + y * np.sqrt(2) * stats.norm.ppf(auc)
        for x, auc in ((first, 0.98), (0.8 * first + 0.6 * second, 0.93))
    )
    passes = {
        name: (
            ca.compare(y, {"a": a, "b": b}, by=study, margin=0.05, p_adjust=None, interval=name)["conf_low"]
            > -0.05
        ).mean()
        for name in ("score", "wald")
    }
    assert passes["score"] < 0.035 < 0.1 < passes["wald"]


@pytest.mark.parametrize("method", ["delong", "bootstrap"])
def test_a_copy_with_broken_rows_rarely_passes(method):
    y, study, rng = studies(20, 200, 400, 1)
    a = rng.normal(size=len(y)) + 1.8 * y
    b, auc = np.where(rng.random(len(y)) < 0.03, -9, a), stats.norm.cdf(1.8 / np.sqrt(2))
    loss = (1 - 0.97**2) * (auc - 0.5)
    result = ca.compare(
        y, {"a": a, "b": b}, by=study, margin=loss, p_adjust=None, method=method, n_resamples=128, rng=0
    )
    assert (result["verdict"] != "inconclusive").mean() < 0.025


def test_noise_in_small_folds_rarely_beats_chance_on_average_precision():
    y, study, rng = studies(50, 950, 200, 2)
    result = ca.estimate(
        y, rng.random(len(y)), by=study, fold=np.arange(len(y)) % 10, metric="average_precision"
    )
    assert (result["p_value"] < 0.05).mean() < 0.05


def test_oversampled_high_scorers_keep_the_level():
    rng = np.random.default_rng(3)
    y = rng.random(400_000) < 0.05
    score = rng.normal(size=len(y)) + 1.5 * y
    chance = np.where(score > np.quantile(score, 0.9), 20, 1)
    rows = rng.choice(len(y), 600 * 260, p=chance / chance.sum())
    result = ca.estimate(y[rows], score[rows], sample_weight=1 / chance[rows], by=np.arange(len(rows)) // 260)
    assert (result["conf_low"] > roc_auc_score(y, score)).mean() < 0.05


def test_curves_and_thresholds_widen_with_clusters():
    once = simulate(300).assign(user=range(300))
    five = pd.concat([once] * 5)
    for call, tolerance in (
        (ca.calibration_curve, 0.04),
        (lambda *a, **k: ca.roc_curve(*a, bands=True, **k), 0.02),
    ):
        alone, clustered = call("y", "a", data=once), call("y", "a", data=five, cluster="user")
        np.testing.assert_allclose(clustered[LIMITS], alone[LIMITS], atol=tolerance)
    few, rows = (
        row(ca.best_threshold("y", "a", data=once, cluster=key, rng=0)) for key in (once.index % 3, None)
    )
    assert few["conf_low"] < rows["threshold"] < few["conf_high"]


def test_tables_and_sentences_say_when_and_why_an_interval_is_widened():
    plain = ca.table(ca.compare(Y, {"u": U, "t": T}))
    assert "Method: DeLong." in " ".join(plain.split())
    assert "extbook" not in plain
    thin = ca.compare(Y, {"t": T, "copy": np.array(T) + 1.5 * np.array(Y)})
    words = " ".join(ca.table(thin, details=True).split())
    assert "wider than the textbook ones, by compare_auc's own" in " ".join(ca.table(thin).split())
    assert all(part in words for part in ("Textbook p", "because it rests on few rows", "compare_auc's own"))
    assert "The textbook test gives p =" in ca.verdict_sentences(thin)[0]


def test_the_tests_of_several_models_and_groups_are_as_cautious_as_their_pairs():
    y, negatives = np.arange(105) < 5, np.arange(100)
    scores = {"a": np.r_[200 + np.arange(5), negatives], "b": np.r_[89.2 + np.arange(5) / 10, negatives]}
    pair = row(ca.compare(y, scores))
    assert pair["p_wald"] < 0.001 < 0.3 < pair["p_value"] == approx(row(ca.omnibus(y, scores))["p_value"])
    groups = row(
        ca.compare_groups(np.tile(y, 2), np.r_[scores["a"], scores["b"]], between=np.arange(210) // 105)
    )
    assert groups["p_omnibus"] == approx(groups["p_value"], abs=0.1)


def test_a_loss_that_is_the_same_in_every_segment_is_rarely_said_to_vary():
    rng, y = np.random.default_rng(4), np.repeat([1, 0, 1, 0], [20, 200, 300, 300])

    def p_value():
        a = rng.normal(size=len(y)) + 2 * y
        b = np.where((rng.random(len(y)) < 0.04) & (y == 1), -9, a)
        return row(ca.heterogeneity(y, {"a": a, "b": b}, by=np.arange(len(y)) < 220))["p_heterogeneity"]

    assert np.mean([p_value() < 0.05 for _ in range(150)]) < 0.07


@pytest.mark.parametrize("metric", ["auc", "sensitivity(specificity=0.9)"])
def test_pooling_one_segment_gives_its_own_interval(metric):
    options = {"data": simulate(260, digits=1), "metric": metric, "by": np.zeros(260), "rng": 0}
    pooled, own = (call("y", PAIR, **options) for call in (ca.heterogeneity, ca.compare))
    np.testing.assert_allclose(pooled[RESULT], own[RESULT])


def test_one_misranked_pair_barely_moves_a_clustered_interval():
    y, cluster = np.arange(400) % 20 < 5, np.arange(400) // 20
    perfect = np.random.default_rng(0).random(400) + 2 * y
    flawed = np.r_[perfect[~y].max() - 1e-9, perfect[1:]]
    low = ca.estimate(y, {"perfect": perfect, "flawed": flawed}, cluster=cluster)["conf_low"]
    assert low[0] == approx(low[1], abs=1e-3)


def test_unseen_positives_could_move_the_cut_off_for_a_sensitivity():
    y, study, rng = studies(50, 200, 300, 5)
    a = rng.normal(size=len(y)) + 1.8 * y
    b = np.where(y & (rng.random(len(y)) < 0.04), -9, a)
    before, after = (stats.norm.cdf(1.8 - stats.norm.ppf(level)) for level in (0.9, 0.9 / 0.96))
    options = {"metric": "specificity(sensitivity=0.9)", "n_resamples": 128, "rng": 0}
    assert (ca.compare(y, {"a": a, "b": b}, by=study, **options)["conf_low"] > after - before).mean() < 0.05


def test_a_function_of_constant_scores_has_an_interval_of_some_width():
    result = row(ca.estimate(np.arange(75) < 15, np.full(75, 0.3), metric=METRICS[-1], n_resamples=99, rng=0))
    assert result["conf_high"] - result["conf_low"] > 0.01


@pytest.mark.parametrize("metric", ["sensitivity(specificity={})", "partial_auc(min_tpr={})"])
def test_a_cut_off_that_few_rows_set_has_a_note(metric):
    notes = ca.estimate("y", "a", data=simulate(), metric=[metric.format(0.8), metric.format(0.99)], rng=0)[
        "note"
    ]
    assert ["Under five rows" in note for note in notes] == [False, True]
