"""Plans from a pilot."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import compare_auc as ca

Z = stats.norm.ppf(0.975) + stats.norm.ppf(0.8)


def one(data, scores=("a", "b"), **options):
    (row,) = ca.plan("y", list(scores), data=data, **options).to_dict("records")
    return row


def test_the_flights_figures(shared):
    labels, prod, cand = (
        pd.read_csv(shared / "jobs" / f"flights_{x}.csv") for x in ("labels", "prod", "cand")
    )
    data = labels.merge(prod, on="id").merge(cand, on="id")
    data = data.rename(columns={"late_2h": "y", "score_x": "a", "score_y": "b"})
    found = one(data, delta=0.005)
    assert [found["n"], found["n_pos"]] == pytest.approx([91_500, 2_570], rel=1e-3)
    assert (round(found["detectable"], 4), round(found["positive_share"], 2)) == (0.0107, 0.97)
    assert one(data, delta=0.005, prevalence=0.2)["n"] == pytest.approx(16_000, rel=5e-3)


@pytest.mark.parametrize("prevalence", [0.01, 0.2, 0.7])
def test_the_classes_are_kept_apart(pilot, prevalence):
    wins = [np.greater.outer(pilot[m][pilot.y].to_numpy(), pilot[m][~pilot.y].to_numpy()) for m in "ab"]
    positives, negatives = ((wins[1].mean(axis) - wins[0].mean(axis)).var(ddof=1) for axis in (1, 0))
    per_row = positives / prevalence + negatives / (1 - prevalence)
    found = one(pilot, delta=0.01, prevalence=prevalence)
    assert found["n"] == pytest.approx(per_row * (Z / 0.01) ** 2, rel=0.002)
    assert found["positive_share"] == pytest.approx(positives / prevalence / per_row)
    assert found["n_more"] == max(found["n_pos"] - 800, 0) + max(found["n_neg"] - 3200, 0)


@pytest.mark.parametrize(
    "options",
    [{}, {"delta": 0.01}, {"margin": 0.01, "cluster": "site"}, {"width": 0.02}, {"metric": "recall(k=500)"}],
)
def test_swapping_the_models_changes_nothing(pilot, options):
    forward, backward = (ca.plan("y", list(m), data=pilot, rng=0, **options) for m in ("ab", "ba"))
    names = ["model", "reference", "auc"]
    pd.testing.assert_frame_equal(forward.drop(columns=names), backward.drop(columns=names))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"alternative": "less", "confidence_level": 0.9},
        {"cluster": "site"},
        {"sample_weight": "w"},
        {"fold": "half"},
        {"by": "half"},
        {"reference": "b"},
        {"metric": ["gini", "average_precision", "brier", "log_loss"]},
        {"metric": "ks", "rng": 1, "n_resamples": 200},
        {"metric": "group_auc", "cluster": "site"},
    ],
)
def test_todays_data_detect_what_compare_implies(pilot, options):
    plans, result = (call("y", ["a", "b", "c"], data=pilot, **options) for call in (ca.plan, ca.compare))
    names = ["model", "reference", "metric", "n_pos", "n_neg", "n_comparisons"]
    pd.testing.assert_frame_equal(plans[names], result[names])
    np.testing.assert_allclose(plans["delta"].abs(), ca.detectable_difference(result), rtol=1e-4)
    np.testing.assert_allclose(plans["delta"], plans["detectable"])
    gains = result["higher_is_better"] & (result["alternative"] != "less")
    assert ((plans["delta"] > 0) == gains).all()


def test_the_detectable_difference_follows_the_adjustment(pilot):
    for p_adjust, tail in ((None, 0.025), ("holm", 0.025 / 3)):
        result = ca.compare("y", ["a", "b", "c"], data=pilot, p_adjust=p_adjust)
        expected = (stats.norm.isf(tail) + stats.norm.ppf(0.9)) * result["std_error"]
        np.testing.assert_allclose(ca.detectable_difference(result.assign(skewness=0), power=0.9), expected)
    assert ca.detectable_difference(ca.compare(pilot.y, {"a": pilot.a, "same": pilot.a})).isna().all()
    with pytest.raises(ca.InputError, match="result of compare"):
        ca.detectable_difference(pilot)


def test_clusters_are_the_unit(pilot):
    error = ca.compare("y", ["a", "b"], data=pilot, cluster="site")["std_error"][0]
    found = one(pilot, delta=0.005, cluster="site")
    assert found["n_clusters"] == pytest.approx(200 * (Z * error / 0.005) ** 2, rel=0.003)
    assert found["n_clusters_more"] == found["n_clusters"] - 200
    assert found["n"] > 1.1 * one(pilot, delta=0.005)["n"]
    assert "leaving out rows" in one(pilot, delta=0.005, cluster="site", prevalence=0.5)["note"]


def test_counts_are_repeated_rows_and_weights_have_no_scale(pilot):
    data = pilot.assign(count=1 + pilot.site % 3, big=1000 * pilot.w)
    assert one(data, delta=0.01, counts="count") == pytest.approx(
        one(data.loc[data.index.repeat(data["count"])], delta=0.01), nan_ok=True
    )
    assert one(data, delta=0.01, sample_weight="w")["n"] == one(data, delta=0.01, sample_weight="big")["n"]


@pytest.mark.parametrize(("design", "scores"), [("one-sample", "a"), ("unpaired", "a"), ("paired", "ab")])
def test_a_large_binormal_pilot_gives_the_binormal_plan(design, scores):
    y = np.arange(200_000) % 4 == 0
    noise = np.random.default_rng(0).standard_normal((2, len(y)))
    a, b = noise + np.sqrt(2) * stats.norm.ppf([[0.8], [0.84]]) * y
    asked = {"delta": 0.04, "design": design}
    found = one({"y": y, "a": a, "b": b}, scores, auc=None if design == "paired" else 0.8, **asked)
    assumed = ca.plan(auc=0.8, prevalence=0.25, correlation=0 if design == "paired" else None, **asked)
    assert found["n"] == pytest.approx(assumed["n"][0], rel=0.02)


def test_one_model_is_tested_against_chance_by_default(pilot):
    found = one(pilot, "a")
    assert (found["design"], found["auc"]) == ("one-sample", 0.5)
    assert one(pilot, "a", width=0.02)["auc"] == ca.auc(pilot.y, pilot.a)


@pytest.mark.parametrize("auc", [0.7, 0.9])
def test_the_range_covers_the_n_that_the_population_needs(auc):
    y = np.tile(np.arange(600) < 150, 300)
    first, second = np.random.default_rng(1).standard_normal((2, len(y)))
    a, b = np.array([first, 0.8 * first + 0.6 * second]) + np.sqrt(2) * stats.norm.ppf(auc) * y
    plans = ca.plan(y, {"a": a, "b": b}, by=np.arange(len(y)) // 600, margin=0.01, n_comparisons=1)
    needed = ca.plan(auc=auc, margin=0.01, correlation=0.8, prevalence=0.25)["n"][0]
    assert 0.9 < ((plans["n_low"] <= needed) & (needed <= plans["n_high"])).mean() < 0.995


def test_a_segment_or_pair_without_a_plan_keeps_its_row(pilot):
    data = pilot.assign(part=np.where(~pilot.y & (pilot.site < 3), "bare", "rest"), same=pilot.a)
    plans = ca.plan("y", ["a", "same", "b"], data=data, by="part", reference="a", delta=0.02)
    assert plans["n"].isna().tolist() == [True, True, True, False]
    assert "no variance to plan from" in plans["note"][0]
    assert "identical" in plans["note"][2]
    assert ca.plan_sentences(plans)[0].startswith("same against a (part = bare): no plan.")


@pytest.mark.parametrize(
    ("scores", "options", "message"),
    [
        (["a", "same"], {}, "identical"),
        ("ab", {"delta": 0.5}, "no room"),
        ("ab", {"metric": "average_precision", "prevalence": 0.5}, "itself changes"),
        ("ab", {"metric": "ks", "n_resamples": 50, "prevalence": 0.5}, "does not split"),
        ("ab", {"auc": 0.8}, "pilot measures"),
        ("ab", {"correlation": 0.8}, "pilot measures"),
        ("ab", {"cluster_size": 3, "icc": 0.1}, "Name the clusters"),
        ("ab", {"method": "binormal"}, "with a pilot"),
        ("ab", {"design": "unpaired", "reference": "a"}, "reference names"),
        ("ab", {"metric": "brier", "margin": 0.01, "alternative": "greater"}, "only for a loss"),
        ("a", {"design": "paired"}, "two or more models"),
        ("a", {"margin": 0.02}, "Give auc"),
    ],
)
def test_what_a_pilot_cannot_do_is_refused(pilot, scores, options, message):
    with pytest.raises(ca.CompareAucError, match=message):
        one(pilot.assign(same=2 * pilot.a), scores, **options)
