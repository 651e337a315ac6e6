"""Means over runs, readers and imputations, against MRMCaov, RJafroc and the textbook formulas."""

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, strategies as st
from pytest import approx  # noqa: PT013
from scipy import stats

import compare_auc as ca
from tests.oracles import row, simulate

PANEL = {"score": "rating", "case": "case", "model": "modality", "reader": "reader"}
NUMBERS = ["difference", "std_error", "df", "conf_low", "conf_high", "p_value"]


def with_copies(seed=0):
    data, rng = simulate(300, seed=seed), np.random.default_rng(seed)
    for model in "ab":
        for copy in (1, 2, 3, 10):
            data[f"{model}_{copy}"] = data[model] ** np.exp(
                0.3 * rng.normal(size=300) - 0.1 * rng.normal() * data["y"]
            )
    return data


DATA = with_copies()
A, B = ([f"{model}_{copy}" for copy in (1, 2, 3, 10)] for model in "ab")


def as_ours(theirs):
    """MRMCaov subtracts the later modality from the earlier."""
    names = ("Estimate", "StdErr", "df", "CI_Upper", "CI_Lower", "p-value")
    return [sign * theirs.get(name, np.inf) for sign, name in zip((-1, 1, 1, -1, -1, 1), names, strict=True)]


@pytest.mark.parametrize(
    ("case", "layout"),
    [
        ("vandyke-random-delong", PANEL),
        ("vandyke-fixed-readers", PANEL | {"fixed": True}),
        ("seeds-crossed", {"score": "score", "case": "case", "model": "recipe", "reader": "seed"}),
    ],
)
def test_readers_are_mrmcaovs(peer, case, layout):
    data, values = peer(case)
    options = {"y_true": "truth", "scores": ca.Long(**layout), "data": data, "interval": "wald"}
    assert row(ca.compare(**options))[NUMBERS].tolist() == approx(as_ours(values["differences"][0]))
    theirs = pd.DataFrame(values["modality_means"])[["Estimate", "StdErr", "CI_Lower", "CI_Upper"]]
    np.testing.assert_allclose(
        ca.estimate(**options)[["estimate", "std_error", "conf_low", "conf_high"]], theirs
    )


def test_one_algorithm_against_a_panel_is_mrmcaovs(peer):
    data, values = peer("cad-standalone-delong")
    layout = ca.Long("rating", case="case", reader="reader", alone="cad")
    result = row(ca.compare("truth", layout, data=pl.from_pandas(data), reference="readers", interval="wald"))
    assert result[NUMBERS].tolist() == approx(as_ours(values["differences"][0]))


def test_results_made_with_a_jackknife_agree_to_a_few_percent(peer):
    """A jackknife's variances are about 1% larger than DeLong's here, and its df follow them."""
    data, values = peer("vandyke-published")
    result = row(ca.compare("truth", ca.Long(**PANEL), data=data, interval="wald"))
    assert result[["std_error", "df", "p_value"]].tolist() == approx(
        [values[x] for x in ("se", "df", "p")], rel=0.02
    )
    theirs = peer("vandyke-sensitivity")[1]["differences"][0]
    result = row(
        ca.compare("truth", ca.Long(**PANEL), data=data, interval="wald", metric="sensitivity(threshold=3)")
    )
    assert result[NUMBERS].tolist() == approx(as_ours(theirs), rel=0.02)


def test_plans_are_rjafrocs(peer):
    data, values = peer("vandyke-power")
    options = {"y_true": "truth", "scores": ca.Long(**PANEL), "data": data, "delta": 0.05, "interval": "wald"}
    for theirs in values["power"]:
        ours = row(ca.plan(**options, n=theirs["cases"], n_copies=theirs["readers"]))
        assert ours["power"] == approx(theirs["powerRRRC"], abs=0.005)
    needed = ca.plan(**options, n_copies=[2, 5, 6, 8, 10])
    assert needed["n"][1:].tolist() == approx([x["KRRRC"] for x in values["cases_needed"]], rel=0.015)
    assert "No number of rows is enough" in needed["note"][0]
    assert ca.plot_power(needed).get_xlabel() == "Copies"


@given(
    st.integers(0, 50),
    st.integers(2, 4),
    st.sampled_from([{}, {"cluster": "user"}, {"sample_weight": "weight"}]),
)
def test_runs_follow_hillis_formula(seed, count, design):
    data, names = with_copies(seed), A[:count] + B
    each = ca.estimate("y", names, data=data, **design)["estimate"].to_numpy()
    covariance = ca.covariance("y", names, data=data, **design).to_numpy()
    a, b = slice(count), slice(count, None)
    within = [covariance[own, own][~np.eye(len(each[own]), dtype=bool)].mean() for own in (a, b)]
    parts = np.array([each[own].var(ddof=1) / len(each[own]) for own in (a, b)])
    variance = parts.sum() + max(sum(within) - 2 * covariance[a, b].mean(), 0)
    expected = [
        each[b].mean() - each[a].mean(),
        np.sqrt(variance),
        variance**2 / (parts**2 / [count - 1, 3]).sum(),
    ]
    scores = {"a": ca.Runs(A[:count]), "b": "b_{run}"}
    textbook, default = (
        row(ca.compare("y", scores, data=data, interval=x, **design)) for x in ("wald", None)
    )
    assert textbook[NUMBERS[:3]].tolist() == approx(expected)
    assert default["p_value"] >= textbook["p_value"]


def test_imputations_follow_rubins_rules():
    each = pd.concat(ca.compare("y", ["c", name], data=DATA, metric="brier") for name in A)
    within, between = (each["std_error"] ** 2).mean(), 1.25 * each["difference"].var()
    mean, error, df = each["difference"].mean(), np.sqrt(within + between), 3 * (1 + within / between) ** 2
    expected = [mean, error, df, *stats.t.interval(0.95, df, mean, error)]
    result = row(ca.compare("y", ["c", "a_{imputation}"], data=DATA, metric="brier", interval="wald"))
    assert result[NUMBERS[:5]].tolist() == approx(expected)
    assert result["copies_share"] == approx(between / error**2)


def test_the_default_never_claims_more_than_fixed_readers_would():
    """The two readers' AUCs agree exactly, though they err on different rows."""
    y, first = np.arange(200) < 100, np.random.default_rng(0).normal(size=200) + (np.arange(200) < 100)
    panel = [first, np.r_[first[:100][::-1], first[100:][::-1]]]
    random, fixed = (row(ca.estimate(y, ca.Readers(panel, fixed=fixed))) for fixed in (False, True))
    assert random["conf_high"] - random["conf_low"] >= fixed["conf_high"] - fixed["conf_low"] - 1e-3


@pytest.mark.parametrize("outcome", ["y", ca.Survival("weight", "y"), ca.Ordinal("count")])
def test_identical_copies_are_the_plain_model(outcome):
    copies = {"a": ca.Runs(["a", "a"]), "b": ca.Runs(DATA[["b", "b"]].set_axis(["x", "y"], axis=1))}
    plain, averaged = (
        ca.compare(outcome, x, data=DATA, by="site", margin=0.05) for x in (["a", "b"], copies)
    )
    pd.testing.assert_frame_equal(averaged[list(plain)], plain)


@pytest.mark.parametrize("metric", ["ks", "calibration_slope", "average_precision"])
def test_any_metric_is_the_mean_over_the_copies(metric):
    options = {"data": DATA, "metric": metric, "n_resamples": 64, "rng": 0}
    result, each = row(ca.compare("y", ["a_{run}", "b_{run}"], **options)), ca.estimate("y", A + B, **options)
    assert result["difference"] == approx(each["estimate"][4:].mean() - each["estimate"][:4].mean())
    assert result["conf_low"] < result["difference"] < result["conf_high"]


def test_copies_of_a_model_with_several_classes():
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=200)
    data = pd.DataFrame(
        {f"m_{run}_{k}": rng.normal(size=200) + (y == k) for run in (1, 2) for k in range(3)}
    ).assign(y=y)
    for options in ({"multi_class": "ovr"}, {"metric": "f_score"}):
        each = ca.estimate("y", ["m_1_{class}", "m_2_{class}"], data=data, **options)
        assert row(ca.estimate("y", "m_{run}_{class}", data=data, **options))["estimate"] == approx(
            each["estimate"].mean()
        )


def test_every_way_of_giving_the_copies_has_the_same_result():
    expected = ca.compare("y", {"a": ca.Readers(A), "b": ca.Readers(B)}, data=DATA, cluster="user")
    by_name = {
        "a": ca.Readers(dict(zip("wxyz", A, strict=True))),
        "b": ca.Readers(dict(zip("zyxw", B[::-1], strict=True))),
    }
    long = (
        DATA.reset_index()
        .melt(["index", "y", "user"], A + B)
        .sample(frac=1, random_state=0)
        .sort_values("variable")
    )
    long[["model", "reader"]] = long["variable"].str.split("_", expand=True)
    for scores, data in (
        (["a_{reader}", "b_{reader}"], DATA),
        (["a_{reader}", "b_{reader}"], duckdb.from_df(DATA)),
        (by_name, DATA),
        ({"a": ca.Readers(DATA[A]), "b": ca.Readers(DATA[B])}, DATA),
        (ca.Long("value", case="index", model="model", reader="reader"), long),
    ):
        pd.testing.assert_frame_equal(ca.compare("y", scores, data=data, cluster="user"), expected)
    reversed_b = ca.compare(
        "y", {"a": ca.Readers(A), "b": ca.Readers(-DATA[B])}, data=DATA, cluster="user", reverse="b"
    )
    pd.testing.assert_frame_equal(reversed_b, expected)


def test_a_pattern_leaves_another_models_columns_alone():
    data = DATA.rename(columns={name: f"a_big_{name[2:]}" for name in B})
    assert ca.estimate("y", ["a_{run}", "a_big_{run}"], data=data)["n_copies"].tolist() == [4, 4]


LONG = pd.DataFrame({"case": [1, 2, 1, 2], "y": [0, 1, 0, 1], "who": list("aabb"), "s": [1, 2, 3, 4]})


@pytest.mark.parametrize(
    ("scores", "options", "message"),
    [
        ({"a": ca.Readers(A), "b": ca.Readers(B[:3])}, {}, "not fully crossed"),
        (["a_{reader}", "b_{reader}"], {"data": DATA.rename(columns={"b_1": "b_7"})}, "not fully crossed"),
        (["a_{run}", "b"], {"data": DATA.assign(a_mean=0.5)}, "also 'mean'"),
        (["x_{run}", "b"], {}, "two or more runs"),
        (["a_{run}", "b_{imputation}"], {}, "cannot be analysed together"),
        (["a_{run}", "b"], {"method": "permutation"}, "variation between copies"),
        (
            ["a_{run}", "b"],
            {"method": "bootstrap", "interval": "bca", "n_resamples": 8},
            "variation between copies",
        ),
        (
            ca.Long("s", case="case", reader="who"),
            {"data": LONG[:3]},
            "0 scores for the case 2 from the reader 'b'",
        ),
        (
            ca.Long("s", case="case", reader="who"),
            {"data": LONG.assign(y=[0, 1, 1, 0])},
            "same in all of a case's rows",
        ),
    ],
)
def test_an_unclear_design_is_refused_by_name(scores, options, message):
    with pytest.raises(ca.CompareAucError, match=message):
        ca.compare("y", scores, **{"data": DATA} | options)


def test_a_review_says_where_the_variance_comes_from():
    review = ca.report("y", ["a_{run}", "b_{run}"], data=DATA, by="site", margin=0.05)
    assert "of the variance, and the test set for" in review.verdict[0]
    assert "new runs as well as new rows" in review.render("html").decode()


def test_the_leaderboard_keeps_the_variation_that_shared_readers_cancel_in_a_difference():
    rng, labels = np.random.default_rng(0), np.arange(2000) % 2
    first, second, third = rng.normal(size=(3, 2000))
    skills = [0.8, 1.1, 1.3, 1.7]
    models = {
        "ct": ca.Readers([skill * labels + first for skill in skills]),
        "mri": ca.Readers([skill * labels + 0.7 * first + 0.7 * second for skill in skills]),
        "plain": labels + third,
    }
    alone = ca.estimate(labels, models).set_index("model")
    widths = []
    for order in (list(models), list(models)[::-1]):
        board = ca.leaderboard(ca.compare(labels, {name: models[name] for name in order})).set_index("model")
        widths.append((board["conf_high"] - board["conf_low"]) / (alone["conf_high"] - alone["conf_low"]))
    assert widths[0].to_dict() == approx(widths[1].to_dict(), rel=1e-2)
    assert widths[0].between(1, 1.6).all()


def test_readers_with_other_names_are_not_paired_by_position():
    labels, scores = np.arange(40) % 2, np.random.default_rng(0).normal(size=(4, 40))
    models = {
        "ct": ca.Readers({"ann": scores[0], "bob": scores[1]}),
        "mri": ca.Readers({"cy": scores[2], "dee": scores[3]}),
    }
    with pytest.raises(ca.InputError, match="not fully crossed"):
        ca.compare(labels, models)


def test_a_modality_that_only_one_of_the_readers_read_is_refused():
    rng = np.random.default_rng(0)
    frame = pd.concat(
        pd.DataFrame({"case": range(40), "y": np.arange(40) % 2, "modality": modality, "reader": reader})
        for modality, reader in [("ct", "ann"), ("ct", "bob"), ("mri", "ann")]
    ).assign(score=rng.normal(size=120))
    layout = ca.Long("score", case="case", model="modality", reader="reader")
    with pytest.raises(ca.InputError, match="not fully crossed"):
        ca.compare("y", layout, data=frame.reset_index(drop=True))
