"""The default interval under unequal weights, down-sampling, clusters and trimming."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import compare_auc as ca

Z = special.ndtri(0.975)


def draw_scores(rng, y, shifts=(1.2, 1.5), correlation=0.9):
    common = np.sqrt(correlation) * rng.normal(size=len(y))
    noise = common + np.sqrt(1 - correlation) * rng.normal(size=(2, len(y)))
    return dict(zip("ab", noise + np.outer(shifts, y), strict=True))


def compute_influence_by_pairs(y, score, weights):
    """Return each row's influence as a negative and as a positive."""
    wins = (score[:, None] > score) + 0.5 * (score[:, None] == score)
    negatives, positives = weights * ~y, weights * y
    as_positive, as_negative = wins @ negatives / negatives.sum(), positives @ wins / positives.sum()
    auc = positives @ as_positive / positives.sum()
    return weights * np.array([(as_negative - auc) / negatives.sum(), (as_positive - auc) / positives.sum()])


def test_the_floor_of_a_weighted_difference_follows_the_documented_formula():
    rng = np.random.default_rng(0)
    y, weights = rng.random(300) < 0.2, rng.lognormal(0, 2, 300)
    scores = {name: np.round(x, 1) for name, x in draw_scores(rng, y, correlation=0.5).items()}
    influence = np.subtract(*(compute_influence_by_pairs(y, scores[name], weights) for name in "ba"))
    logs = np.log(weights)
    means = np.array([logs[~y].mean(), logs[y].mean()])
    deviation = np.std(logs - means[y * 1])
    joint = stats.norm.pdf(logs, means[:, None], deviation) * np.array([[(~y).sum()], [y.sum()]])
    probability = joint / joint.sum(axis=0)
    excess = np.maximum(1 - np.array([[weights[~y].mean()], [weights[y].mean()]]) / weights, 0)
    for models, sign in ((["a", "b"], 1), (["b", "a"], -1)):
        row = ca.compare(y, {name: scores[name] for name in models}, sample_weight=weights).iloc[0]
        towards_zero = np.maximum(-np.sign(row["difference"]) * sign * influence, 0)
        tau = (probability * towards_zero**3 * excess).sum() / (probability * influence**2).sum()
        assert tau > 0.5 / y.sum()
        assert row["resolution"] == pytest.approx(Z**2 * tau)


@pytest.mark.parametrize("metric", ["auc", "average_precision", "brier", "partial_auc(max_fpr=0.1)"])
@pytest.mark.parametrize("rows", ["one", "negatives", "random"])
@pytest.mark.parametrize("call", [ca.estimate, ca.compare])
def test_a_weight_of_1_001_changes_almost_nothing(metric, rows, call):
    rng = np.random.default_rng(1)
    y = np.arange(200) < 25
    scores = {name: special.expit(x) for name, x in draw_scores(rng, y, correlation=0.99).items()}
    is_heavier = {"one": np.arange(200) == 0, "negatives": ~y, "random": rng.random(200) < 0.5}[rows]
    plain, weighted = (
        call(y, scores, metric=metric, sample_weight=weights)[["conf_low", "conf_high"]]
        for weights in (None, 1 + 0.001 * is_heavier)
    )
    assert weighted.to_numpy() == pytest.approx(plain.to_numpy(), abs=1e-3)


def test_counts_equal_repeated_weighted_rows():
    rng = np.random.default_rng(2)
    y = rng.random(150) < 0.3
    data = pd.DataFrame(
        draw_scores(rng, y) | {"y": y, "w": rng.lognormal(0, 2, 150), "n": rng.integers(1, 4, 150)}
    )
    repeated = data.loc[data.index.repeat(data["n"])].reset_index(drop=True)
    counted = ca.compare("y", ["a", "b"], data=data, sample_weight="w", counts="n")
    expected = ca.compare("y", ["a", "b"], data=repeated, sample_weight="w")
    columns = ["conf_low", "conf_high", "resolution"]
    assert counted[columns].to_numpy() == pytest.approx(expected[columns].to_numpy())


def test_average_precision_holds_its_level_with_downsampled_negatives():
    rng, prevalence, shift = np.random.default_rng(3), 0.02, 1.5
    cuts = stats.norm.ppf((np.arange(10_000) + 0.5) / 10_000) + shift
    true_positives = prevalence * stats.norm.sf(cuts - shift)
    truth = np.mean(true_positives / (true_positives + (1 - prevalence) * stats.norm.sf(cuts)))
    y = np.tile(np.arange(75) < 50, 1000)
    result = ca.estimate(
        y,
        rng.normal(size=len(y)) + shift * y,
        metric="average_precision",
        sample_weight=np.where(y, prevalence / 50, (1 - prevalence) / 25),
        by=np.arange(len(y)) // 75,
    )
    assert (result["conf_low"] > truth).mean() < 0.05
    assert (result["conf_high"] < truth).mean() < 0.05


def test_a_partial_auc_has_the_degrees_of_freedom_of_its_rows_in_range():
    rng = np.random.default_rng(4)
    y = np.arange(5080) < 5000
    score = rng.normal(size=len(y)) + y
    metrics = ["partial_auc(max_fpr=0.1)", "partial_auc(max_fpr=1)", "auc"]
    narrow, full, whole = ca.estimate(y, score, metric=metrics)["df"]
    assert narrow == pytest.approx(8 - 1, rel=0.01)
    assert full == pytest.approx(whole)


def test_clusters_with_both_classes_do_not_multiply_the_floor_of_a_difference():
    rng = np.random.default_rng(5)
    cluster, y = np.arange(3000) // 100, np.tile(np.arange(100) < 30, 30)
    offsets = rng.normal(size=60)[2 * cluster + y]
    scores = {name: x + offsets for name, x in draw_scores(rng, y).items()}
    assert ca.compare(y, scores, cluster=cluster).loc[0, "resolution"] == pytest.approx(Z**2 / (2 * y.sum()))


def test_the_note_names_what_makes_an_interval_wide():
    rng = np.random.default_rng(6)
    y = rng.random(2000) < 0.05
    similar, different = (draw_scores(rng, y, (1.2, 1.2), correlation) for correlation in (0.999, 0.5))
    assert "rare rows" in ca.compare(y, similar).loc[0, "note"]
    weights = np.where(np.arange(2000) == np.flatnonzero(y)[0], 300.0, 1)
    assert "heavily weighted" in ca.compare(y, different, sample_weight=weights).loc[0, "note"]
    assert ca.compare(y, different).loc[0, "note"] == ""
    assert ca.compare(y, similar, interval="wald").loc[0, "note"] == ""


def test_copies_of_a_case_in_its_cluster_do_not_narrow_the_interval():
    y = np.arange(40) % 2
    score = y + np.linspace(0, 0.5, 40)
    single, repeated = (np.repeat(np.arange(40), count) for count in (1, 50))
    for call, options in ((ca.estimate, {}), (ca.compare, {"margin": 0.01})):
        expected, result = (
            call(y[rows], {"a": score[rows], "b": 2 * score[rows]}, cluster=rows, **options)
            for rows in (single, repeated)
        )
        assert result["conf_low"].to_numpy() == pytest.approx(expected["conf_low"].to_numpy())
    assert result.loc[0, "verdict"] == "inconclusive"


@pytest.fixture(scope="module")
def oversampled():
    rng = np.random.default_rng(3)
    y = rng.random(100_000) < 0.05
    score = rng.normal(size=len(y)) + 2.5 * y
    boost = np.where(score > np.quantile(score, 0.9), 20, 1)
    rows = rng.choice(len(y), 1500, p=boost / boost.sum())
    data = pd.DataFrame({"y": y[rows], "a": score[rows], "weight": 1 / boost[rows]})
    return data.assign(twin=data["a"] + 0.05 * rng.normal(size=1500))


def test_a_weighted_leaderboard_is_no_narrower_than_the_estimates(oversampled):
    options = {"data": oversampled, "sample_weight": "weight"}
    board = ca.leaderboard(ca.compare("y", ["a", "twin"], **options)).set_index("model")
    own = ca.estimate("y", ["a", "twin"], **options).set_index("model")
    assert (board["conf_low"] <= own["conf_low"][board.index] + 1e-9).all()


def test_a_weighted_plan_is_continuous_at_no_difference(oversampled):
    noise = 0.5 * np.random.default_rng(4).normal(size=(2, 1500))  # equal models, with heavy rows on one side
    scores = dict(zip("ab", oversampled["a"].to_numpy() + noise, strict=True))
    options = {"sample_weight": oversampled["weight"], "margin": 0.02, "goal": "non-inferiority", "n": 1500}
    below, above = (ca.plan(oversampled["y"], scores, delta=delta, **options) for delta in (-1e-6, 1e-6))
    assert below.loc[0, "power"] == pytest.approx(above.loc[0, "power"], abs=1e-3)


def test_identical_scores_keep_the_whole_allowance_for_the_design():
    rng = np.random.default_rng(7)
    cluster, y, weights = np.arange(2000) // 80, np.arange(2000) % 4 == 0, rng.lognormal(0, 1.5, 2000)
    scores = dict.fromkeys("ab", rng.normal(size=2000) + y * rng.normal(1, 1, 25)[cluster])
    kish_size = weights[y].sum() ** 2 / (weights[y] ** 2).sum()
    assert ca.compare(y, scores, sample_weight=weights).loc[0, "resolution"] >= 0.999 * Z**2 / (2 * kish_size)
    assert ca.compare(y, scores, cluster=cluster).loc[0, "resolution"] > 5 * Z**2 / (2 * y.sum())
