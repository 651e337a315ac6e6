"""Repeated cases are detected in every common layout, and distinct rows are not."""

import numpy as np
import pandas as pd
import pytest

import compare_auc as ca

CASE_COUNT = 300
SEED_COUNT = 10
LABELS = {
    "random": np.random.default_rng(0).random(CASE_COUNT) < 0.3,
    "sorted": np.arange(CASE_COUNT) < 100,
    "alternating": np.arange(CASE_COUNT) % 2 == 0,
}


def stack_seeds(y, seed_count=SEED_COUNT):
    rng = np.random.default_rng(1)
    case_effects = {model: y + rng.normal(size=len(y)) for model in "ab"}
    return pd.concat(
        pd.DataFrame({model: x + rng.normal(0, 0.5, len(y)) for model, x in case_effects.items()}).assign(
            y=y, id=range(len(y)), seed=seed, site=np.arange(len(y)) % 3
        )
        for seed in range(seed_count)
    )


LAYOUTS = {
    "concatenated": lambda frame: frame.reset_index(drop=True),
    "shuffled_with_index": lambda frame: frame.sample(frac=1, random_state=0),
    "sorted_by_id": lambda frame: frame.sort_values(["id", "seed"], ignore_index=True),
    "sorted_by_site": lambda frame: frame.sort_values(["site", "id", "seed"], ignore_index=True),
}


@pytest.mark.parametrize("options", [{}, {"fold": "seed"}, {"by": "site"}], ids=str)
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("labels", LABELS)
def test_stacked_seeds_raise(labels, layout, options):
    data = LAYOUTS[layout](stack_seeds(LABELS[labels], 3 if "by" not in options else SEED_COUNT))
    with pytest.raises(ca.InputError, match=r"Runs.*cluster"):
        ca.compare("y", ["a", "b"], data=data, **options)


def test_stacked_seeds_beside_deterministic_reference_raise():
    data = stack_seeds(LABELS["sorted"]).reset_index(drop=True)
    data["a"] = data.groupby("id")["a"].transform("first")
    with pytest.raises(ca.InputError, match="Runs"):
        ca.report("y", ["a", "b"], data=data)


@pytest.mark.parametrize(
    "outcome", [ca.Ordinal("time"), ca.Survival("time", "y")], ids=["ordinal", "survival"]
)
def test_stacked_seeds_raise_for_other_outcomes(outcome):
    data = stack_seeds(LABELS["random"]).reset_index(drop=True)
    data["time"] = np.random.default_rng(2).exponential(size=CASE_COUNT)[data["id"]]
    with pytest.raises(ca.InputError, match="Runs"):
        ca.compare(outcome, ["a", "b"], data=data)


def test_described_stack_is_accepted():
    data = stack_seeds(LABELS["random"]).reset_index(drop=True)
    assert ca.compare("y", ["a", "b"], data=data, cluster="id")["n_clusters"].item() == CASE_COUNT
    assert len(ca.compare("y", ["a", "b"], data=data, by="seed")) == SEED_COUNT
    assert ca.auc(data["y"], data["a"]) == ca.estimate("y", "a", data=data, cluster="id")["estimate"].item()


@pytest.mark.parametrize("keys", [["late"], ["late", "boosted"], ["boosted"], ["origin", "late"]], ids=str)
def test_sorted_rows_are_not_stacked(keys):
    data = ca.load_demo().groupby("late").head(600)  # round class sizes, and serially correlated scores
    expected = ca.compare("late", ["logistic", "boosted"], data=data)
    ordered = data.sort_values(keys, kind="stable", ignore_index=True)
    pd.testing.assert_frame_equal(ca.compare("late", ["logistic", "boosted"], data=ordered), expected)


def test_classes_in_rotation_are_not_stacked():
    y = np.arange(900) % 3
    scores = np.random.default_rng(0).normal(size=(900, 3)) + np.array([[3, 0, 0], [2, 3, 0], [-2, 0, 3]])[y]
    assert ca.estimate(y, scores, labels=range(3), multi_class="ovr")["n_pos"].item() == 300


@pytest.mark.parametrize("dropped_count", [1, 150])
def test_a_stack_that_lost_some_rows_is_refused(dropped_count):
    rng = np.random.default_rng(0)
    y, difficulty = rng.random(300) < 0.4, rng.normal(size=(2, 300))
    seeds = [
        pd.DataFrame(
            dict(zip("ab", difficulty + y + 0.3 * rng.normal(size=(2, 300)), strict=True)) | {"y": y}
        )
        for _ in range(10)
    ]
    stacked = pd.concat(seeds).iloc[np.sort(rng.permutation(3000)[dropped_count:])]
    with pytest.raises(ca.InputError, match="cluster"):
        ca.compare("y", ["a", "b"], data=stacked)


@pytest.mark.parametrize("arrange", [np.repeat, np.tile])
@pytest.mark.parametrize("fold", [None, np.arange(2000) % 5])
def test_many_classes_in_blocks_or_in_rotation_are_not_a_stack(arrange, fold):
    rng = np.random.default_rng(0)
    y = arrange(rng.permutation(100), 20)
    models = {name: np.where(rng.random(2000) < 0.7, y, rng.integers(100, size=2000)) for name in "ab"}
    result = ca.compare(y, models, metric="accuracy", fold=fold)
    assert result.loc[0, "estimate_model"] == pytest.approx(np.mean(models["b"] == y))
