"""Clusters, weights, counts, folds and segments: against the formulas, and by their reductions."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from pytest import approx  # noqa: PT013
from sklearn.metrics import roc_auc_score
from statsmodels.stats.meta_analysis import combine_effects

import compare_auc as ca
from tests.oracles import pair_table, row, samples, simulate

DATA, PAIR = simulate(600, digits=2), ["a", "b"]
SMOOTH = ["auc", "partial_auc(max_fpr=0.3)", "average_precision", "brier", "f_score(threshold=0.4)"]
RESULT = ["difference", "std_error", "conf_low", "conf_high", "p_value"]


def compare(data=DATA, **options):
    return ca.compare("y", PAIR, data=data, **options)


def terms_of(data):
    """Each row's term in the weighted AUC of b minus that of a, and that difference."""
    y, weights = data["y"].to_numpy(bool), data["weight"].to_numpy()
    table = pair_table(y, data["b"]) - pair_table(y, data["a"])
    own, other = weights[y] / weights[y].sum(), weights[~y] / weights[~y].sum()
    terms, difference = np.empty(len(y)), own @ table @ other
    terms[y], terms[~y] = own * (table @ other - difference), other * (own @ table - difference)
    return pd.Series(terms, data.index), difference


def obuchowski(terms, data):
    sums = terms.groupby([data["user"], data["y"]]).sum().unstack()
    factors, sums = sums.count() / (sums.count() - 1), sums.fillna(0)
    return (factors * (sums**2).sum()).sum() + 2 * len(sums) / (len(sums) - 1) * (sums[0] * sums[1]).sum()


def test_weights_follow_the_survey_formula():
    terms, difference = terms_of(DATA)
    sizes = DATA.groupby("y")["y"].transform("size")
    result = row(compare(sample_weight="weight"))
    assert (result["difference"], result["std_error"] ** 2) == approx(
        (difference, (terms**2 * sizes / (sizes - 1)).sum())
    )
    for method in ("rank", "trapezoid", "pairs"):
        ours = ca.auc(DATA["y"], DATA["a"], sample_weight=DATA["weight"], method=method)
        assert ours == approx(roc_auc_score(DATA["y"], DATA["a"], sample_weight=DATA["weight"]), rel=1e-13)


def test_weights_clusters_and_folds_combine():
    parts = [terms_of(fold) for _, fold in DATA.groupby("fold")]
    terms = pd.concat([own for own, _ in parts]) / len(parts)
    result = row(compare(sample_weight="weight", cluster="user", fold="fold"))
    assert result["difference"] == approx(np.mean([difference for _, difference in parts]))
    assert result["std_error"] ** 2 == approx(obuchowski(terms, DATA))
    assert (result["n_clusters"], result["n_folds"]) == (DATA["user"].nunique(), 4)


@given(samples(models=2), st.floats(1e-200, 1e200))
def test_single_row_clusters_and_equal_weights_give_delong(sample, weight):
    y, a, b = sample
    plain = ca.compare(y, {"a": a, "b": b})[RESULT]
    for options in (
        {"cluster": np.arange(len(y))},
        {"sample_weight": np.full(len(y), weight)},
        {"counts": np.ones(len(y))},
    ):
        np.testing.assert_allclose(ca.compare(y, {"a": a, "b": b}, **options)[RESULT], plain, atol=1e-7)


@pytest.mark.parametrize(
    "options",
    [{}, {"cluster": "user"}, {"sample_weight": "weight"}, {"fold": "fold"}, {"by": "site"}],
    ids=str,
)
def test_counts_give_the_repeated_rows(options):
    data = DATA.assign(count=DATA["count"] - (DATA.index % 5 == 0))
    repeated = data.loc[data.index.repeat(data["count"])]
    pd.testing.assert_frame_equal(
        compare(data, counts="count", metric=SMOOTH, **options), compare(repeated, metric=SMOOTH, **options)
    )


@pytest.mark.parametrize("method", ["bootstrap", "permutation", "hanley-mcneil"])
def test_counts_give_the_repeated_rows_by_other_methods(method):
    options = {
        "method": method,
        "rng": 0,
        "n_resamples": 4000,
        "metric": "auc" if method[0] == "h" else ["auc", "recall(k=300)"],
    }
    ours, repeated = (
        compare(counts="count", **options),
        compare(DATA.loc[DATA.index.repeat(DATA["count"])], **options),
    )
    np.testing.assert_allclose(ours["difference"], repeated["difference"])
    np.testing.assert_allclose(ours["std_error"], repeated["std_error"], rtol=0.05)


def test_a_huge_table_of_counts():
    table = {"y": [0, 0, 1, 1], "grade": [1, 2, 1, 2], "n": np.array([9, 1, 2, 8]) * 10**11}
    result = row(ca.estimate("y", "grade", data=table, counts="n"))
    assert (result["estimate"], result["n_pos"]) == (approx(0.85), 10**12)
    assert result["std_error"] == approx(np.sqrt((0.09 + 0.16) / 4 / 1e12))


@pytest.mark.parametrize("scale", [1e-300, 3, 1e300])
def test_rescaled_weights_change_nothing(scale):
    options = {
        "sample_weight": "weight",
        "metric": [*SMOOTH, "precision(k=50)", "ks"],
        "n_resamples": 64,
        "rng": 0,
    }
    scaled = compare(DATA.assign(weight=DATA["weight"] * scale), **options)
    np.testing.assert_allclose(scaled[RESULT[:4]], compare(**options)[RESULT[:4]], atol=1e-12)


def test_copying_rows_inside_clusters_leaves_the_standard_error_alone():
    before, after = (compare(data, cluster="user", metric=SMOOTH) for data in (DATA, pd.concat([DATA] * 3)))
    np.testing.assert_allclose(before["std_error"], after["std_error"])


def test_repeated_cross_validation_is_not_more_data():
    repeats = pd.concat([DATA.assign(fold=DATA["fold"] + 4 * i, repeat=i, id=DATA.index) for i in range(5)])
    for fold in ("fold", ["repeat", "fold"]):
        with pytest.raises(ca.InputError, match="repeated cross-validation"):
            compare(repeats, fold=fold)
        assert row(compare(repeats, fold=fold, cluster="id"))["std_error"] == approx(
            row(compare(fold="fold"))["std_error"]
        )


def test_a_fold_with_one_class_is_refused():
    with pytest.raises(ca.InputError, match="Every fold"):
        compare(DATA.assign(fold=np.where(DATA["y"], DATA["fold"] % 3, DATA["fold"])), fold="fold")


@pytest.mark.parametrize(
    "options", [{}, {"cluster": "user", "sample_weight": "weight"}, {"fold": "fold"}], ids=str
)
def test_each_segment_is_the_same_analysis_on_its_rows(options):
    together = compare(by="site", metric=SMOOTH, **options)
    apart = pd.concat([compare(rows, metric=SMOOTH, **options) for _, rows in DATA.groupby("site")])
    assert together.columns[0] == "site"
    np.testing.assert_allclose(together[[*RESULT, "n_pos", "n_neg"]], apart[[*RESULT, "n_pos", "n_neg"]])


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"cluster": "user"},
        {"p_adjust": "max-t"},
        {"metric": "brier"},
        {"metric": "ks"},
        {"stratify": True, "metric": "brier"},
    ]
    + [{"method": name} for name in ("bootstrap", "permutation", "venkatraman", "hanley-mcneil")],
    ids=str,
)
def test_segments_that_cannot_be_analysed_stay_as_rows(options):
    site = DATA["site"].mask(DATA.index < 100).mask((DATA.index > 550) & (DATA["y"] == 0), "empty")
    data = DATA.assign(site=site.mask(DATA.index == 300, "gone"), a=DATA["a"].mask(DATA.index == 300))
    result = compare(data, by="site", nan_policy="omit", n_resamples=64, rng=0, **options)
    assert result["site"].fillna("?").tolist() == ["empty", "gone", "north", "south", "west", "?"]
    needs_positives = options.get("metric") != "brier"
    assert result["p_adjusted"].isna().tolist() == [needs_positives, True, False, False, False, False]
    assert result[["n_pos", "n_neg", "n_dropped"]].sum().sum() == len(DATA)
    assert (result["n_comparisons"] == 5 - needs_positives).all()
    assert ("both classes" in result["note"].iloc[0]) == needs_positives
    assert "no 'site'" in result["note"].iloc[-1]


def test_several_keys_lead_as_in_groupby():
    data = DATA.assign(
        method=pd.Categorical(DATA["fold"].map(dict(enumerate("dcba"))), list("dcba"), ordered=True),
        day=pd.Timestamp("2020-01-01"),
    )
    result = compare(data, by=["method", "site", "day"])
    assert result.columns[:3].tolist() == ["by_method", "site", "day"]
    assert list(result.iloc[:, :3].itertuples(index=False, name=None)) == list(
        data.groupby(["method", "site", "day"], observed=True).size().index
    )


def test_placements_are_taken_within_segments_and_keep_their_index():
    data = DATA.set_axis(DATA.index[::-1] + 5)
    expected = pd.concat([ca.placements("y", PAIR, data=rows) for _, rows in data.groupby("site")])
    pd.testing.assert_frame_equal(ca.placements("y", PAIR, data=data, by="site"), expected.loc[data.index])


def test_heterogeneity_pools_as_statsmodels_does():
    segments = compare(by="site")
    theirs = combine_effects(segments["difference"].to_numpy(), segments["std_error"].to_numpy() ** 2)
    ours = row(ca.heterogeneity("y", PAIR, data=DATA, by="site", weighting="inverse-variance"))
    assert ours[["difference", "std_error"]].tolist() == approx([theirs.mean_effect_fe, theirs.sd_eff_w_fe])
    assert ours["p_heterogeneity"] == approx(theirs.test_homogeneity().pvalue, abs=0.05)
    sizes = 1 / (1 / segments["n_pos"] + 1 / segments["n_neg"])
    by_size = row(ca.heterogeneity("y", PAIR, data=DATA, by="site"))
    assert by_size["difference"] == approx(np.average(segments["difference"], weights=sizes))
    assert by_size["std_error"] == approx(np.linalg.norm(sizes * segments["std_error"]) / sizes.sum())
    varied = DATA.assign(b=DATA["b"].where(DATA["site"] != "west", DATA["weight"]))
    fixed, random = (
        row(ca.heterogeneity("y", PAIR, data=varied, by="site", weighting=name))
        for name in ("size", "random")
    )
    assert fixed["p_heterogeneity"] < 0.001
    assert random["std_error"] > 2 * fixed["std_error"]


def test_independent_groups_add_their_variances():
    own = ca.estimate("y", "a", data=DATA, by="site").set_index("site")
    result = ca.compare_groups("y", "a", data=DATA, between="site", reference="south").set_index("group")
    others = own.drop("south")
    np.testing.assert_allclose(result["difference"], others["estimate"] - own.loc["south", "estimate"])
    np.testing.assert_allclose(
        result["std_error"], np.hypot(others["std_error"], own.loc["south", "std_error"])
    )
    with pytest.raises(ca.InputError, match="Did you mean 'south'"):
        ca.compare_groups("y", "a", data=DATA, between="site", reference="soth")


@pytest.mark.parametrize(("method", "tolerance"), [("delong", 0.005), ("bootstrap", 0.06)])
def test_groups_that_share_clusters_are_paired(method, tolerance):
    long = DATA.melt(["y", "user"], PAIR)
    ours = row(
        ca.compare_groups("y", "value", data=long, between="variable", cluster="user", method=method, rng=0)
    )
    assert ours["std_error"] == approx(row(compare(cluster="user"))["std_error"], rel=tolerance)


def test_groups_within_segments():
    together = ca.compare_groups("y", PAIR, data=DATA, between="site", by="fold", p_adjust="max-t")
    apart = pd.concat(
        [ca.compare_groups("y", PAIR, data=rows, between="site") for _, rows in DATA.groupby("fold")]
    )
    np.testing.assert_allclose(
        together[["difference", "p_value", "p_omnibus"]], apart[["difference", "p_value", "p_omnibus"]]
    )


@pytest.mark.parametrize("weighting", ["equal", "rows", "positives"])
def test_group_auc_is_the_mean_of_each_users_auc(weighting):
    users = [rows for _, rows in DATA.groupby("user") if rows["y"].nunique() == 2]
    gaps = np.array(
        [roc_auc_score(rows["y"], rows["b"]) - roc_auc_score(rows["y"], rows["a"]) for rows in users]
    )
    weights = np.array(
        [{"equal": 1, "rows": len(rows), "positives": rows["y"].sum()}[weighting] for rows in users]
    )
    mean, metric = np.average(gaps, weights=weights), ca.metrics.group_auc(weighting)
    error = np.sqrt(((weights * (gaps - mean)) ** 2).sum() * len(users) / (len(users) - 1)) / weights.sum()
    result = row(compare(cluster="user", metric=metric))
    assert (result["difference"], result["std_error"]) == approx((mean, error))
    assert (result["n_clusters"], result["n_clusters_dropped"]) == (
        len(users),
        DATA["user"].nunique() - len(users),
    )
    assert row(compare(cluster="user", metric=metric, method="bootstrap", rng=0))["std_error"] == approx(
        error, rel=0.06
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "group_auc"}, "needs cluster"),
        ({"cluster": "user", "stratify": True}, "sampled whole"),
        ({"cluster": "user", "method": "hanley-mcneil"}, "independent rows"),
        ({"sample_weight": "weight", "method": "venkatraman"}, "does not take"),
        ({"method": "permutation", "margin": 0.01}, "no margin"),
        ({"interval": "logit"}, "for one AUC"),
    ],
)
def test_combinations_that_make_no_sense_are_refused(options, message):
    with pytest.raises(ca.OptionError, match=message):
        compare(**options)


def test_the_test_across_two_groups_is_their_own_test():
    result = row(ca.compare_groups("y", "a", data=DATA, between=DATA["fold"] < 2))
    assert result["p_omnibus"] == approx(result["p_value"], rel=0.01)


@pytest.mark.parametrize("clusters", [2, 3, 5, 10])
def test_the_cluster_bootstrap_keeps_its_size_with_very_few_clusters(clusters):
    rng, rows = np.random.default_rng(clusters), np.arange(300 * clusters * 30)
    scores = {name: rows % 2 + rng.normal(size=len(rows)) for name in PAIR}
    design = {"cluster": rows // 30, "by": rows // (30 * clusters)}
    result = ca.compare(rows % 2, scores, method="bootstrap", n_resamples=128, rng=0, p_adjust=None, **design)
    assert (result["p_value"] < 0.05).mean() < 0.09


def test_repeats_are_recognised_within_segments_and_by_their_index():
    repeats = pd.concat([DATA.assign(repeat=i) for i in range(3)])
    shuffled = repeats.sample(frac=1, random_state=0)
    for data, options in ((repeats.reset_index(), {"by": "site"}), (shuffled, {})):
        with pytest.raises(ca.InputError, match="repeated cross-validation"):
            compare(data, fold="fold", **options)
    assert len(compare(repeats, fold="fold", by="repeat")) == 3
    assert len(compare(pd.concat(rows.reset_index() for _, rows in DATA.groupby("fold")), fold="fold")) == 1


def test_an_undefined_model_leaves_the_others_groups_alone():
    scores, options = (
        {"b": DATA["b"], "low": DATA["b"] / 2},
        {"metric": "precision(threshold=0.6)", "method": "bootstrap"},
    )
    result = ca.compare_groups(DATA["y"], scores, between=DATA["fold"] < 2, **options)
    assert result["p_value"].isna().tolist() == [False, True]


@pytest.mark.parametrize("reference", [None, 3])
def test_a_segment_with_one_group_stays_as_a_row(reference):
    data = DATA.assign(half=np.where(DATA["site"] == "north", 0, DATA["fold"] // 2 * 3))
    result = ca.compare_groups("y", "a", data=data, between="half", by="site", reference=reference)
    assert result["difference"].isna().tolist() == result["p_value"].isna().tolist() == [True, False, False]
    assert "no group to compare" in result["note"].iloc[0]


def test_heterogeneity_of_degenerate_data():
    same = row(ca.heterogeneity("y", {"a": "a", "again": "a"}, data=DATA, by="site"))
    assert (same["difference"], same["p_value"], same["p_heterogeneity"]) == (0, 1, 1)
    flat = row(ca.heterogeneity(DATA["y"], {"flat": 0 * DATA["y"], "perfect": DATA["y"]}, by=DATA["site"]))
    assert 0.45 < flat["conf_low"] < 0.5 < flat["conf_high"]
    assert 0 < flat["p_value"] < 1e-10
    assert "no variance" in flat["note"]
    single = row(ca.heterogeneity("y", PAIR, data=DATA, by=np.zeros(len(DATA)), method="hanley-mcneil"))
    assert single["std_error"] == approx(row(compare(method="hanley-mcneil"))["std_error"])
