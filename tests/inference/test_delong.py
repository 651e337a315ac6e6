import itertools

import numpy as np
import pandas as pd
import pingouin
import pytest
from hypothesis import given, strategies as st
from pytest import approx  # noqa: PT013
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.nonparametric import rank_compare_2indep

import compare_auc as ca
from compare_auc.variance.binormal import orthant_excess
from tests.oracles import delong_variance, exact_auc, pair_table, row, samples, simulate

DATA, MODELS = simulate(digits=2), ["a", "b", "c"]


@given(samples(least=1))
def test_three_definitions_equal_the_count_of_pairs(sample):
    for method in ("rank", "trapezoid", "pairs"):
        assert ca.auc(*sample, method=method) == float(exact_auc(*sample))


@given(samples(models=2))
def test_placements_and_variances_equal_those_of_the_pair_table(sample):
    y, a, b = sample
    first, second, scores = pair_table(y, a), pair_table(y, b), {"a": a, "b": b}
    placements = ca.placements(y, scores)
    np.testing.assert_allclose(placements["a"][y], first.mean(axis=1))
    np.testing.assert_allclose(placements["b"][~y], second.mean(axis=0))
    own = [delong_variance(first), delong_variance(second)]
    result = row(ca.compare(y, scores))
    assert result["std_error"] ** 2 == approx(delong_variance(second - first), abs=1e-15)
    cross = (sum(own) - delong_variance(second - first)) / 2
    np.testing.assert_allclose(ca.covariance(y, scores), [[own[0], cross], [cross, own[1]]], atol=1e-15)


def test_against_statsmodels_and_pingouin():
    positives, negatives = (DATA["a"][DATA["y"] == side].to_numpy() for side in (1, 0))
    ours, theirs = (
        row(ca.estimate("y", "a", data=DATA, interval="wald")),
        rank_compare_2indep(positives, negatives, use_t=False),
    )
    assert (ours["estimate"], ours["std_error"] ** 2) == approx((theirs.prob1, theirs.var_prob))
    assert ours["p_value"] == approx(theirs.pvalue, rel=1e-9, abs=0)
    assert ours["estimate"] == approx(pingouin.mwu(positives, negatives)["CLES"].iloc[0])


def test_one_swapped_pair_in_a_million_rows_has_the_right_tiny_variance():
    y = np.random.default_rng(0).random(1_000_000) < np.linspace(0, 0.2, 1_000_000)
    a = np.arange(len(y), dtype=float)
    b, place = a.copy(), np.flatnonzero(y[:-1] & ~y[1:])[5000]
    b[[place, place + 1]] = place + 1, place
    result, pairs = row(ca.compare(y, {"a": a, "b": b})), y.sum() * (~y).sum()
    assert result["std_error"] == approx(2**0.5 / pairs, rel=1e-6, abs=0)
    assert result["statistic"] == approx(0.5**0.5, rel=1e-4)
    assert result["p_wald"] == approx(2 * stats.norm.sf(0.5**0.5), rel=1e-4)
    assert row(ca.omnibus(y, {"a": a, "b": b, "far": a % 1000}))["df"] == 2


def test_gini_is_the_auc_on_another_scale():
    auc, gini = (row(ca.compare("y", ["a", "b"], data=DATA, metric=name)) for name in ("auc", "gini"))
    doubled = ["difference", "std_error", "conf_low", "conf_high"]
    assert gini[doubled].tolist() == approx((2 * auc[doubled]).tolist())
    assert (gini["p_value"], gini["estimate_model"]) == approx(
        (auc["p_value"], 2 * auc["estimate_model"] - 1)
    )


def test_omnibus_is_the_wald_statistic_and_ignores_a_copy():
    estimates = ca.estimate("y", MODELS, data=DATA)["estimate"].to_numpy()
    contrast = np.array([[-1, 1, 0], [-1, 0, 1]])
    gaps, covariance = (
        contrast @ estimates,
        contrast @ ca.covariance("y", MODELS, data=DATA).to_numpy() @ contrast.T,
    )
    statistic = gaps @ np.linalg.solve(covariance, gaps)
    for scores in (MODELS, {"a": "a", "b": "b", "again": "a", "c": "c"}):
        result = row(ca.omnibus("y", scores, data=DATA))
        assert result[["statistic", "df", "p_value"]].tolist() == approx(
            [statistic, 2, stats.chi2.sf(statistic, 2)]
        )
    assert row(ca.omnibus("y", {"a": "a", "again": "a"}, data=DATA))["p_value"] == 1


def test_pairs_are_later_minus_earlier_or_against_the_reference():
    def sides(**options):
        return ca.compare("y", MODELS, data=DATA, **options)[["model", "reference"]].values.tolist()

    assert sides() == [["b", "a"], ["c", "a"], ["c", "b"]]
    assert sides(reference="b") == [["a", "b"], ["c", "b"]]


@pytest.mark.parametrize("method", ["holm", "bonferroni", "sidak", "hommel", "fdr_bh", "fdr_by"])
def test_adjustments_are_those_of_statsmodels(method):
    result = ca.compare("y", MODELS, data=DATA, by="site", p_adjust=method)
    np.testing.assert_allclose(result["p_adjusted"], multipletests(result["p_value"], method=method)[1])


@pytest.mark.parametrize("alternative", ["two-sided", "greater"])
def test_max_t_follows_the_multivariate_normal(alternative):
    data = simulate(150, seed=3)
    result = ca.compare(
        "y", MODELS, data=data, reference="a", p_adjust="max-t", interval="wald", alternative=alternative
    )
    contrast = np.array([[-1, 1, 0], [-1, 0, 1]]) / result[["std_error"]].to_numpy()
    normal = stats.multivariate_normal(
        cov=contrast @ ca.covariance("y", MODELS, data=data).to_numpy() @ contrast.T, seed=0
    )

    def inside(c):
        return (
            normal.cdf([c, c])
            if alternative == "greater"
            else normal.cdf([abs(c)] * 2, lower_limit=[-abs(c)] * 2)
        )

    np.testing.assert_allclose(result["p_adjusted"], [1 - inside(z) for z in result["statistic"]], rtol=0.01)
    assert inside(((result["difference"] - result["conf_low"]) / result["std_error"])[0]) == approx(
        0.95, abs=5e-4
    )


@pytest.mark.parametrize(
    "options",
    [
        *({"interval": name} for name in ("score", "wald")),
        *(
            {"method": "bootstrap", "interval": name}
            for name in ("bca", "percentile", "basic", "normal", "score")
        ),
        {"method": "hanley-mcneil"},
        {"cluster": "user"},
        {"cluster": "user", "method": "bootstrap"},
        {"metric": "average_precision"},
        {"metric": "sensitivity(specificity=0.8)"},
        {"metric": "brier"},
    ],
    ids=str,
)
@given(
    seed=st.integers(0, 10**6),
    margin=st.floats(0.005, 0.3),
    level=st.sampled_from([0.8, 0.95]),
    one_sided=st.booleans(),
)
def test_verdict_p_values_and_interval_never_contradict(options, seed, margin, level, one_sided):
    data, sign = simulate(48, 0.5, seed, digits=1), -1 if options.get("metric") == "brier" else 1
    alternative = "two-sided" if not one_sided else "greater" if sign > 0 else "less"
    options = {
        **options,
        "confidence_level": level,
        "alternative": alternative,
        "n_resamples": 199,
        "rng": seed,
    }
    result, alpha = row(ca.compare("y", ["a", "b"], data=data, margin=margin, **options)), round(1 - level, 6)
    low, high = sorted(sign * result[["conf_low", "conf_high"]])
    assert (result["p_value"] < alpha) == (low > 0 or high < 0)
    assert (result["p_noninferior"] < alpha / (2 - one_sided)) == (low > -margin)
    supported = {
        "better": low > 0,
        "equivalent": -margin < low and high < margin,
        "non-inferior": low > -margin,
        "worse": high < 0,
    }
    assert result["verdict"] == next((name for name, holds in supported.items() if holds), "inconclusive")
    single = row(ca.estimate("y", "a", data=data, null=0.5 + margin, **options))
    assert (single["p_value"] < alpha) == (not single["conf_low"] <= 0.5 + margin <= single["conf_high"])


def test_a_margin_needs_the_side_that_can_show_non_inferiority():
    with pytest.raises(ca.OptionError, match="non-inferiority"):
        ca.compare("y", ["a", "b"], data=DATA, margin=0.01, alternative="less")


def test_the_orthant_integral_is_the_bivariate_normal():
    for first, second, c in itertools.product([0.5, 0.9], [0.7, 0.975], [-0.6, 0.3, 0.95]):
        expected = stats.multivariate_normal(cov=[[1, c], [c, 1]]).cdf(stats.norm.ppf([first, second]))
        assert orthant_excess(first, second, c) + first * second == approx(expected, abs=1e-7)


def test_hanley_mcneil_on_data_equals_that_from_its_summaries():
    data = simulate(3000)
    result = row(ca.compare("y", ["a", "b"], data=data, method="hanley-mcneil"))
    logits = pd.DataFrame({name: np.log(data[name] / (1 - data[name])) for name in "ab"})
    correlation = logits.groupby(data["y"]).corr()["a"].xs("b", level=1).mean()
    sizes = result["estimate_model"], result["n_pos"], result["n_neg"]
    paired = row(ca.hanley_mcneil(*sizes, reference=result["estimate_reference"], correlation=correlation))
    assert result["std_error"] == approx(paired["std_error"], rel=0.02)
    own = ca.estimate("y", ["a", "b"], data=data, method="hanley-mcneil")["std_error"]
    unpaired = row(ca.hanley_mcneil(*sizes, reference=result["estimate_reference"]))
    assert unpaired["std_error"] == approx(np.hypot(*own))
    assert unpaired["p_value"] == approx(2 * stats.norm.sf(unpaired["difference"] / np.hypot(*own)))
