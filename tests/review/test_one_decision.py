"""The summary, the recommendation, `passing` and the exit status state one decision."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings, strategies as st
from scipy.special import expit

import compare_auc as ca
from compare_auc.cli import main


def simulate_sites(gains, seed=0, row_count=2400):
    """Return rows of two sites. `gains` maps each model to its separation of the classes at each site."""
    rng = np.random.default_rng(seed)
    y = rng.random(row_count) < 0.4
    site = (np.arange(row_count) % 4 == 0).astype(int)
    common = rng.normal(size=row_count)
    scores = {
        model: expit(common + 0.3 * rng.normal(size=row_count) + np.take(gain, site) * (y - 0.5))
        for model, gain in gains.items()
    }
    return pd.DataFrame({"y": y.astype(int), "site": np.take(["north", "south"], site), **scores})


def run_command(line, data):
    return CliRunner().invoke(main, shlex.split(line), input=data.to_csv(index=False))


def list_recommended(text):
    match = re.search(r"Next: (\w+) can replace prod[^.]*\.(?: So could (\w+)\.)?", " ".join(text.split()))
    return sorted(filter(None, match.groups())) if match else []


GAINS = st.tuples(*[st.sampled_from([0.1, 0.8, 0.8, 1.3, 1.6])] * 2)


@settings(max_examples=50)
@given(
    reference_gain=st.sampled_from([0.8, 0.8, 0.8, -0.8]),
    gains=st.dictionaries(st.sampled_from(["c1", "c2"]), GAINS, min_size=1),
    key=st.sampled_from([None, "by", "between"]),
    requirement=st.sampled_from(
        [("better", None), ("better", 0.05), ("non-inferior", 0.05), ("equivalent", 0.1)]
    ),
    metric=st.sampled_from(["auc", "brier"]),
    is_one_sided=st.booleans(),
    any_model=st.booleans(),
)
def test_recommendation_passing_and_exit_status_agree(
    reference_gain, gains, key, requirement, metric, is_one_sided, any_model
):
    data = simulate_sites({"prod": (reference_gain,) * 2, **gains})
    require, margin = requirement
    options = {"reference": "prod", "metric": metric} | ({"margin": margin} if margin else {})
    if is_one_sided and require != "equivalent":
        options["alternative"] = "greater" if metric == "auc" else "less"
    review_options = options | {"require": require} | ({key: "site"} if key else {})
    review = ca.report("y", ["prod", *gains], data=data, sections=["verdict"], **review_options)
    assert list_recommended(str(review)) == sorted(review.passing)
    if reference_gain < 0:
        assert review.passing == []
        assert ca.verdict_summary(review.comparisons).startswith("Warning: 'prod' ranks")
    frames = [review.comparisons, review.segment_comparisons]
    expected = set(ca.passing(pd.concat(frames), require))
    if key == "between":
        groups = review.group_comparisons
        varying = review.group_heterogeneity.query("p_heterogeneity < 0.05")["model"]
        expected -= set(groups.query("verdict == 'worse'")["model"])
        expected -= set(varying) - set(ca.passing(groups, require))
    assert set(review.passing) == expected

    shared = (
        "- --label y --score prod "
        + " ".join(f"--score {model}" for model in gains)
        + " --any-model" * any_model
    )
    for command, flags, models in (
        ("report --section verdict", review_options, review.passing),
        ("compare", options | {"require": require}, ca.passing(review.comparisons, require)),
    ):
        result = run_command(f"{command} {shared} " + " ".join(f"--{x} {y}" for x, y in flags.items()), data)
        is_met = bool(models) if any_model else len(models) == len(gains)
        assert result.exit_code == (0 if is_met else 1), result.output
        assert list_recommended(result.stdout) == sorted(models)
        assert ("gate still fails" in " ".join(result.stdout.split())) == (bool(models) and not is_met)


@pytest.mark.parametrize("key", ["by", "between"])
@pytest.mark.parametrize("models", [["prod", "c1"], ["prod", "c1", "c2"]])
def test_losing_segment_is_named(models, key):
    data = simulate_sites({"prod": (0.8, 0.8), "c1": (1.8, 0.05), "c2": (0.4, 0.4)})
    review = ca.report("y", models, data=data, reference="prod", sections=["verdict"], **{key: "site"})
    assert ca.passing(review.comparisons) == ["c1"]
    assert re.search(r"Next: keep prod.*c1 passes overall, but is worse for site = south\.", str(review))


def test_best_model_is_not_chosen_when_worse_in_segment():
    data = simulate_sites({"a": (0.8, 0.8), "b": (1.8, 0.05), "c": (0.4, 0.4)})
    text = str(ca.report("y", list("abc"), data=data, by="site", sections=["verdict"]))
    assert "Next: decide for each subgroup" in text
    assert "b is worse than another model for site = south." in text


def test_reversed_survival_scores_lead_summary():
    rng = np.random.default_rng(0)
    risk = rng.normal(size=800)
    outcome = ca.Survival(rng.exponential(np.exp(-risk)), rng.random(800) < 0.7)
    models = {
        name: -risk + rng.normal(0, noise, 800) for name, noise in {"good": 0.3, "fair": 1, "bad": 4}.items()
    }
    review = ca.report(outcome, models, sections=["verdict"])
    for text in (review.verdict[0], ca.verdict_summary(review.comparisons)):
        assert re.match(r"Warning: 'good' ranks the rows clearly worse than chance: name it in reverse", text)
    assert "Next: check the input of good, fair and bad" in str(review)
    assert ca.verdict_summary(ca.compare(outcome, models, reverse=True)).startswith("good has the best")


def test_permuted_predicted_labels_block_gate():
    rng = np.random.default_rng(0)
    y = rng.integers(4, size=400)
    good, weak = (np.where(rng.random(400) < share, y, rng.integers(4, size=400)) for share in (0.9, 0.3))
    result = ca.compare(y, {"prod": (good + 1) % 4, "new": weak}, metric="accuracy")
    assert result[["verdict", "reference_warning"]].iloc[0].tolist() == ["better", "labels below chance"]
    assert ca.passing(result) == []


def test_detector_without_matches_blocks_gate():
    truth = [{"image_id": image, "category_id": 1, "bbox": [0, 0, 10, 10]} for image in range(40)]
    found = [box | {"score": 0.9} for box in truth]
    assert ca.passing(ca.compare(ca.Boxes(truth), {"prod": found[:4], "new": found})) == ["new"]
    result = ca.compare(ca.Boxes(truth), {"prod": [], "new": found})
    assert "'prod' matches almost no truth box" in result["note"].item()
    assert ca.passing(result) == []


def test_random_baseline_is_valid_reference():
    data = simulate_sites({"coin": (0, 0), "new": (1, 1)})
    result = ca.compare("y", ["coin", "new"], data=data)
    assert "reference_warning" not in result
    assert ca.passing(result) == ["new"]


def test_predicted_labels_beside_probabilities_warn():
    data = simulate_sites({"a": (1, 1), "b": (1, 1)})
    data["labels"] = (data["b"] > 0.5).astype(int)
    result = ca.compare("y", ["a", "labels"], data=data)
    for text in (result["note"].item(), ca.verdict_summary(result)):
        assert "'labels' has at most two distinct scores" in text
    assert ca.compare("y", ["a", "labels"], data=data, metric="f_score(threshold=0.5)")["note"].item() == ""
    assert ca.compare("y", {"a": data["a"] > 0.5, "b": "labels"}, data=data)["note"].item() == ""


@pytest.mark.parametrize("command", ["compare", "report"])
@pytest.mark.parametrize("flags", ["--metric brier --alternative greater", "--alternative less"])
def test_gate_with_opposite_alternative_is_usage_error(command, flags):
    data = simulate_sites({"a": (1, 1), "b": (2, 2)})
    result = run_command(f"{command} - --label y --score a --score b {flags} --require better", data)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "no data can meet --require better" in result.stderr


@pytest.mark.parametrize("method", ["bootstrap", "permutation"])
def test_default_resample_count_allows_rejection(method):
    rng = np.random.default_rng(0)
    y = rng.random(54 * 120) < 0.5
    scores = {"old": rng.normal(size=len(y)), "new": rng.normal(size=len(y)) + 4 * y}
    options = {"by": np.arange(len(y)) % 54, "method": method, "rng": 0}
    result = ca.compare(y, scores, **options)
    assert set(result["verdict"]) == {"better"}
    assert 2 * 54 / (result["n_resamples"][0] + 1) < 0.05
    with pytest.raises(ca.OptionError, match=r"n_resamples=2000.*54 comparison.*n_resamples=4320"):
        ca.compare(y, scores, n_resamples=2000, **options)


@pytest.mark.parametrize("call", [ca.compare, ca.estimate, ca.report, ca.roc_curve])
def test_significance_level_as_confidence_level_raises(call):
    with pytest.raises(ca.OptionError, match=r"confidence_level.*got 0\.05"):
        call("y", ["a", "b"], data=simulate_sites({"a": (1, 1), "b": (1, 1)}), confidence_level=0.05)


def test_top_k_with_clusters_has_note():
    data = simulate_sites({"a": (1, 1)})
    result = ca.estimate("y", "a", data=data, metric="precision(k=10)", cluster=data.index // 40, rng=0)
    assert result["estimate"].item() == data.nlargest(10, "a")["y"].mean()
    assert re.search(r"top 10 rows are taken over all clusters.*group_auc", result["note"].item())


def test_report_formats_large_detectable_difference():
    data = simulate_sites({"a": (1, 1), "b": (1, 1)}, row_count=200)
    profit = ca.metrics.custom(lambda y, score: 1e6 * np.mean((score > 0.5) * (2 * y - 1)), "profit")
    review = ca.report(
        "y", ["a", "b"], data=data, metric=profit, n_resamples=200, sections=["verdict", "plan"]
    )
    assert re.search(r"power to detect a difference in profit of \d{4,}\.", str(review))


def test_plan_sentences_name_class_to_add_and_selection_rule():
    pilot = ca.load_demo()[:1500]
    plan = ca.plan("late", ["logistic", "boosted"], data=pilot, delta=0.03, prevalence=0.5)
    missing_positives = plan["n_pos"].item() - pilot["late"].sum()
    assert f"That is {missing_positives} positives more than today" in ca.plan_sentences(plan)[0]
    sentences = ca.plan_sentences(ca.plan("late", ["logistic", "boosted"], data=pilot, delta=0.03))
    assert re.search("would do, if .* never by their scores", " ".join(sentences))


@pytest.mark.parametrize("form", ["scores", "labels"])
def test_swapped_classes_in_the_reference_block_the_gate(form):
    rng = np.random.default_rng(0)
    y = rng.integers(5, size=6000)
    strong, weak = (rng.normal(size=(6000, 5)) + signal * np.eye(5)[y] for signal in (2, 1.2))
    options = {"multi_class": "ovr", "labels": range(5)} if form == "scores" else {"metric": "accuracy"}

    def compare_with(reference):
        models = {"prod": reference, "new": weak}
        return ca.compare(
            y, {k: x if form == "scores" else x.argmax(axis=1) for k, x in models.items()}, **options
        )

    swapped = compare_with(strong[:, [0, 2, 1, 3, 4]])
    assert (swapped.loc[0, "verdict"], swapped.loc[0, "reference_warning"]) == (
        "better",
        "class below chance",
    )
    assert ca.passing(swapped) == []
    assert "reference_warning" not in compare_with(strong)


def test_a_reversed_reference_rarely_passes_a_worse_model_in_small_samples():
    rng = np.random.default_rng(0)
    passed_count = 0
    for _ in range(100):
        y, noise = np.arange(40) < 16, rng.normal(size=40)
        scores = {"prod": -(noise + 0.8 * y), "new": noise + 0.3 * rng.normal(size=40) + 0.4 * y}
        passed_count += bool(ca.passing(ca.compare(y, scores)))
    assert passed_count <= 3


def test_a_random_reference_is_rarely_flagged_in_many_segments():
    rng = np.random.default_rng(0)
    y, segment = rng.random(10_000) < 0.4, np.arange(10_000) % 50
    results = (
        ca.compare(y, {"coin": rng.normal(size=len(y)), "new": rng.normal(size=len(y)) + 3 * y}, by=segment)
        for _ in range(40)
    )
    assert sum(not ca.passing(result) for result in results) <= 1
