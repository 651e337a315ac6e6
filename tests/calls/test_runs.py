import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from pytest import approx  # noqa: PT013
from scipy import stats
from sklearn.metrics import get_scorer_names

import compare_auc as ca
from compare_auc.metrics.base import BUILT_IN
from tests.oracles import row

RNG = np.random.default_rng(0)
WIDE = pd.DataFrame(
    RNG.uniform(0.6, 0.8, (12, 1)) + RNG.normal([0, 0.03, 0.002], 0.01, (12, 3)), columns=list("abc")
)


def test_friedman_and_wilcoxon_are_scipys():
    result = ca.compare_runs(WIDE)
    assert result["p_omnibus"].iloc[0] == approx(stats.friedmanchisquare(*WIDE.T.to_numpy()).pvalue)
    assert result["p_value"].tolist() == approx(
        [stats.wilcoxon(WIDE[x], WIDE[y]).pvalue for x, y in ("ba", "ca", "cb")]
    )
    assert result["verdict"].tolist() == ["better", "inconclusive", "worse"]
    assert result["rank_model"].iloc[0] == approx(stats.rankdata(-WIDE, axis=1).mean(axis=0)[1])
    assert ca.compare_runs(WIDE, higher_is_better=False)["verdict"].iloc[0] == "worse"


def test_long_and_wide_frames_agree_and_a_run_column_is_no_model():
    wide = WIDE.assign(seed=range(12))
    long = wide.melt("seed", var_name="model", value_name="score")
    pd.testing.assert_frame_equal(
        ca.compare_runs(wide), ca.compare_runs(long.sort_values(["model", "score"]))
    )
    for broken in (long[1:], pd.concat([long, long[:1]])):
        with pytest.raises(ca.InputError, match="one score for each 'seed'"):
            ca.compare_runs(broken)


def test_nadeau_and_bengios_correction_widens_the_paired_t_test():
    result = row(ca.compare_runs(WIDE[["a", "b"]], n_train=80, n_test=20))
    statistic = stats.ttest_rel(WIDE["b"], WIDE["a"]).statistic / np.sqrt(1 + 12 * 20 / 80)
    assert (result["statistic"], result["p_value"]) == approx((statistic, 2 * stats.t.sf(statistic, 11)))


@pytest.mark.parametrize("options", [{}, {"n_train": 9, "n_test": 1}])
def test_identical_scores_have_a_p_of_one_and_no_interval(options):
    result = row(ca.compare_runs(WIDE[["a"]].assign(again=WIDE["a"]), **options))
    assert result["p_value"] == 1
    assert np.isnan(result.get("conf_low", np.nan))


SEEDS = pd.DataFrame(itertools.product(range(11), range(5)), columns=["dataset", "seed"]).assign(
    a=RNG.normal(0.7, 0.01, 55), b=RNG.normal(0.705, 0.01, 55)
)
LONG = SEEDS.melt(["dataset", "seed"], var_name="model", value_name="score")


@pytest.mark.parametrize("frame", [SEEDS, LONG.sample(frac=1, random_state=0).sort_values("model")])
@pytest.mark.parametrize(
    ("names", "run"),
    [
        ({}, None),
        ({}, "dataset"),
        ({}, ["seed", "dataset"]),
        ({"seed": "Run"}, None),
        ({"seed": "random_state"}, ["dataset", "random_state"]),
        ({"dataset": "id"}, None),
        ({"dataset": "corpus"}, "corpus"),
        ({"dataset": "corpus"}, ["corpus", "seed"]),
    ],
)
def test_seeds_are_averaged_within_each_data_set(frame, names, run):
    result, means = (
        row(ca.compare_runs(frame.rename(columns=names), run=run)),
        SEEDS.groupby("dataset").mean(),
    )
    assert result["n_runs"] == 11
    assert result["p_value"] == approx(stats.wilcoxon(means["a"], means["b"]).pvalue)


def test_the_keys_may_be_in_the_index():
    for frame in (SEEDS.set_index(["dataset", "seed"]), LONG.set_index(["dataset", "seed", "model"])):
        pd.testing.assert_frame_equal(ca.compare_runs(frame), ca.compare_runs(SEEDS))


def test_each_data_set_counts_once_however_many_seeds_it_has():
    fewer = LONG.drop(index=[0, 1, 2, 60])
    result = row(ca.compare_runs(fewer))
    means = fewer.pivot_table("score", "dataset", "model").mean()
    assert result["difference"] == approx(means["b"] - means["a"])
    assert "more rows than the other" in result["note"]


@pytest.mark.parametrize("options", [{}, {"n_train": 9, "n_test": 1}])
def test_the_seeds_of_a_single_data_set_are_its_runs(options):
    assert row(ca.compare_runs(LONG[LONG["dataset"] == 0], **options))["n_runs"] == 5


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (LONG.rename(columns={"dataset": "corpus"}), {}, r"pass it as run\."),
        (LONG, {"run": "seed"}, r"pass it as run\."),
        (pd.concat([LONG, LONG[:1]]), {}, "several for 'a'"),
        (LONG[5:], {}, "missing for 'a'"),
        (LONG, {"n_train": 9, "n_test": 1}, "splits of one data set"),
        (LONG.assign(metric=["auc", "brier"] * 55), {}, "one at a time"),
        (SEEDS.rename(columns={"a": "focal_loss", "b": "hinge_loss"}), {}, "higher_is_better"),
        (LONG[:0], {}, "no rows"),
    ],
)
def test_frames_that_cannot_be_averaged_safely_are_refused(frame, options, message):
    with pytest.raises(ca.CompareAucError, match=message):
        ca.compare_runs(frame, **options)


def test_five_wins_and_nine_draws():
    a = np.linspace(0.6, 0.86, 14)
    result = row(ca.compare_runs({"a": a, "b": a + 0.01 * (np.arange(14) < 5)}))
    assert (result["p_value"], result["verdict"]) == (0.0625, "inconclusive")
    assert "Too few runs" in result["note"]


@given(st.lists(st.tuples(*[st.integers(95, 100)] * 3), min_size=2, max_size=10), st.sampled_from([100, 150]))
def test_draws_and_ties_agree_with_enumeration_in_whole_numbers(rows, denominator):
    whole = np.array(rows)
    scores = whole / denominator + [0, 0.1, 0.7] - [0, 0.1, 0.7]  # equal scores now differ by rounding
    result = ca.compare_runs(pd.DataFrame(scores, columns=list("abc")), reference="a")
    for model, found in enumerate(result.itertuples(), 1):
        difference = whole[:, model] - whole[:, 0]
        difference = difference[difference != 0]
        ranks = stats.rankdata(abs(difference))
        sums = np.array([np.dot(signs, ranks) for signs in itertools.product([-1, 1], repeat=len(ranks))])
        assert found.p_value == approx(np.mean(abs(sums) >= abs(np.sign(difference) @ ranks)))
        assert found.rank_model == approx(stats.rankdata(-whole, axis=1)[:, model].mean())
        if np.ptp(whole, axis=1).any():
            assert found.p_omnibus == approx(stats.friedmanchisquare(*whole.T).pvalue)


def test_hundreds_of_data_sets_are_exact_and_thousands_are_approximated():
    def p_value(difference):
        return row(ca.compare_runs({"a": 0 * difference + 0.5, "b": difference + 0.5}))["p_value"]

    tied = np.repeat([0.01, -0.01, 0], [330, 270, 50])
    assert p_value(tied) == approx(stats.binomtest(330, 600).pvalue)
    untied = np.random.default_rng(1).normal(0.001, 0.01, 2000)
    assert p_value(untied[:150]) == approx(stats.wilcoxon(untied[:150], method="exact").pvalue)
    assert p_value(untied) == approx(stats.wilcoxon(untied).pvalue)


def test_a_data_set_on_a_large_scale_does_not_turn_the_others_into_draws():
    a = np.array([1e12, *np.arange(1, 8) * 1e-3])
    assert row(ca.compare_runs({"a": a, "b": a * 1.01}))["p_value"] == 2 / 2**8


LOSSES = ["log_loss", "LogLoss", "mlogloss", "val_RMSE", "brier_score", "neg_log_likelihood", "Error (%)"]
GAINS = ["auc", "neg_log_loss", "d2_log_loss_score", "brier_skill_score", "dice", "auc(weight=loss)"]


@pytest.mark.parametrize("name", LOSSES + GAINS)
def test_a_loss_is_known_by_its_name(name):
    long = WIDE[["a", "b"]].assign(dataset=range(12)).melt("dataset", var_name="model")
    for frame in (long.rename(columns={"value": name}), long.assign(metric=name)):
        result = row(ca.compare_runs(frame))
        assert (result["verdict"], result["rank_model"]) == (
            ("worse", 2) if name in LOSSES else ("better", 1)
        )
        assert row(ca.compare_runs(frame, higher_is_better=True))["verdict"] == "better"


def test_pingouins_options_change_nothing(monkeypatch):
    pingouin, expected = pytest.importorskip("pingouin"), ca.compare_runs(WIDE)
    monkeypatch.setitem(pingouin.options, "round", 1)
    pd.testing.assert_frame_equal(ca.compare_runs(WIDE), expected)


FOLDS = pd.DataFrame(itertools.product(range(5), range(10)), columns=["repeat", "fold"]).assign(
    a=RNG.normal(0.7, 0.01, 50), b=RNG.normal(0.705, 0.01, 50)
)


@pytest.mark.parametrize(
    ("frame", "options", "ratio"),
    [
        (FOLDS, {}, 1 / 9),
        (FOLDS, {"run": ["repeat", "fold"]}, 1 / 9),
        (FOLDS, {"n_train": 4, "n_test": 1}, 1 / 4),
        (FOLDS[:10], {}, 1 / 9),
        (FOLDS.assign(fold=range(50)), {}, 1 / 9),
        (FOLDS.assign(id=range(50), dataset="iris"), {}, 1 / 9),
        (FOLDS.assign(dataset="iris"), {"by": "dataset"}, 1 / 9),
        (FOLDS.rename(columns={"repeat": "Seed", "fold": "CV Fold"}), {}, 1 / 9),
        (FOLDS.rename(columns={"repeat": "run"}), {"method": "nadeau-bengio"}, 1 / 9),
        (FOLDS.rename(columns={"fold": "split"}), {}, 1),
        (FOLDS.drop(columns="repeat").assign(fold=range(50)), {}, 1),
    ],
)
def test_fold_column_selects_nadeau_bengio(frame, options, ratio):
    statistic = stats.ttest_rel(frame["b"], frame["a"]).statistic / np.sqrt(1 + len(frame) * ratio)
    long = frame.melt(frame.columns.drop(["a", "b"]), var_name="model", value_name="auc")
    for results in (frame, long):
        result = row(ca.compare_runs(results, **options))
        assert result["p_value"] == approx(2 * stats.t.sf(abs(statistic), len(frame) - 1))


def test_folds_of_several_data_sets_are_averaged():
    means = FOLDS.groupby("repeat").mean()
    for name, run in (("dataset", None), ("run", "run")):
        result = row(ca.compare_runs(FOLDS.rename(columns={"repeat": name}), run=run))
        assert result["p_value"] == approx(stats.wilcoxon(means["a"], means["b"]).pvalue)


def test_folds_within_ambiguous_key_raise():
    with pytest.raises(ca.InputError, match=r'run="run".*method="nadeau-bengio"'):
        ca.compare_runs(FOLDS.rename(columns={"repeat": "run"}))


def test_wilcoxon_on_folds_has_note():
    assert "share training rows" in row(ca.compare_runs(FOLDS, method="wilcoxon"))["note"]


def simulate_repeated_cv(rng, row_count=200):
    """Return 5 x 10 accuracies of two nearest-centroid learners on equally informative features."""
    y = np.arange(row_count) % 2 == 1
    features = rng.normal(size=(2, row_count, 5)) + 0.4 * y[:, None]
    rows = []
    for repeat in range(5):
        folds = rng.permutation(row_count) % 10
        for fold in range(10):
            test = folds == fold
            distances = [
                ((features[:, test] - features[:, ~test & members].mean(axis=1, keepdims=True)) ** 2).sum(-1)
                for members in (~y, y)
            ]
            rows.append((repeat, fold, *((distances[1] < distances[0]) == y[test]).mean(axis=1)))
    return pd.DataFrame(rows, columns=["repeat", "fold", "a", "b"])


def test_repeated_cv_false_alarm_rate_is_near_nominal():
    rng = np.random.default_rng(0)
    alarms = sum(row(ca.compare_runs(simulate_repeated_cv(rng)))["p_value"] < 0.05 for _ in range(200))
    assert alarms <= stats.binom.ppf(0.999, 200, 0.05)


def make_long_scores(metric):
    return WIDE[["a", "b"]].assign(dataset=range(12)).melt("dataset", var_name="model", value_name=metric)


@pytest.mark.parametrize(
    "name",
    [
        *("KID", "TER", "latency_ms", "hd95", "kid_score", "accuracy_drop", "1-auc", "-rmse", "neg_auc"),
        *("time_to_accuracy", "error_reduction", "reduction in error", "auc_std", "oe_ratio", "误差"),
    ],
)
def test_unknown_metric_requires_direction(name):
    for frame in (make_long_scores(name), make_long_scores("value").assign(Metric=name)):
        for call in (ca.compare_runs, ca.benchmark_table):
            with pytest.raises(ca.OptionError, match="higher_is_better"):
                call(frame)
        assert row(ca.compare_runs(frame, higher_is_better=False))["verdict"] == "worse"


def test_known_directions_match_metric_definitions():
    expected = {name: metric.higher_is_better for name, metric in BUILT_IN.items() if metric.ideal is None}
    clustering = ("rand_", "mutual_info", "homogeneity", "completeness", "v_measure", "fowlkes")
    expected |= {name: True for name in get_scorer_names() if not any(word in name for word in clustering)}
    expected |= {"mAP@0.5": True, "Top-1 Acc (%)": True, "R²": True, "test_score": True, "dice_loss": False}
    for name, direction in expected.items():
        assert row(ca.compare_runs(make_long_scores(name)))["higher_is_better"] == direction, name


def test_negated_loss_under_plain_name_requires_direction():
    with pytest.raises(ca.OptionError, match="higher_is_better"):
        ca.compare_runs(make_long_scores("rmse").eval("rmse = -rmse"))


def test_direction_for_one_metric_does_not_reverse_another():
    frame = pd.concat(make_long_scores("value").assign(metric=name) for name in ("auc", "KID"))
    with pytest.raises(ca.OptionError, match="contradicts 'auc'"):
        ca.compare_runs(frame, by="metric", higher_is_better=False)


@pytest.mark.parametrize(("direction", "word"), [(None, "higher"), (False, "lower")])
@pytest.mark.parametrize(("frame", "by"), [(WIDE[["a", "b"]], None), (WIDE, None), (SEEDS, "seed")])
def test_sentences_state_direction(frame, by, direction, word):
    result = ca.compare_runs(frame, by=by, higher_is_better=direction)
    for sentence in (ca.verdict_summary(result), *ca.verdict_sentences(result)):
        assert f"{word} is better" in sentence


@pytest.mark.parametrize(
    "headers",
    [["Dataset", "Model", "AUC"], ["Data Set", "MODEL ", "Score"], ["task_id", "model_name", "auc"]],
)
def test_headers_ignore_case_and_punctuation(headers):
    frame = make_long_scores("auc").assign(model=np.repeat([1, 2], 12)).set_axis(headers, axis="columns")
    for results in (frame, frame.set_index(headers[:2]), frame.assign(**{"Unnamed: 0": range(24)})):
        result = row(ca.compare_runs(results))
        assert (result["model"], result["reference"]) == ("2", "1")
        assert result["p_value"] == approx(stats.wilcoxon(WIDE["a"], WIDE["b"]).pvalue)


@pytest.mark.parametrize(
    "frame",
    [
        make_long_scores("rmse").drop(columns="model").assign(algorithm=np.repeat([1, 2], 12)),
        pd.DataFrame({"algorithm": [1, 2] * 6, "AUC": WIDE["a"]}),
        SEEDS.rename(columns={"seed": "attempt"}),
    ],
)
def test_unrecognised_key_is_not_compared_as_model(frame):
    with pytest.raises(ca.InputError, match="does not look like one model's scores"):
        ca.compare_runs(frame)


def test_too_many_models_raise():
    wide = pd.DataFrame(np.ones((6, 1001))).assign(dataset=range(6))
    for frame in (wide, wide.melt("dataset", var_name="model")):
        with pytest.raises(ca.InputError, match="1,001 models, and the limit is 1,000"):
            ca.compare_runs(frame)


@pytest.mark.parametrize(("key", "label"), [("dataset", "Total"), ("dataset", "Avg."), ("fold", "mean")])
def test_summary_row_raises(key, label):
    with pytest.raises(ca.InputError, match="summary of other rows"):
        ca.compare_runs(WIDE.assign(**{key: [*"abcdefghijk", label]}))


def test_non_numeric_score_is_named():
    with pytest.raises(ca.InputError, match=r"but has '0\.7\*'"):
        ca.compare_runs({"a": ["0.6", "0.7*"], "b": [0.5, 0.6]})


@pytest.mark.parametrize("name", ["rmse_a", "fid_a", "cer_new"])
def test_one_loss_name_among_the_models_needs_a_direction(name):
    frame = pd.DataFrame(
        {"dataset": list("abcdef"), name: np.arange(6) + 1.5, "baseline": np.arange(6) + 0.4}
    )
    with pytest.raises(ca.OptionError, match="higher_is_better"):
        ca.compare_runs(frame)


def test_a_column_of_fold_numbers_is_never_a_model():
    scores = dict(zip("ab", np.random.default_rng(0).uniform(0.7, 0.8, (2, 10)), strict=True))
    expected = ca.compare_runs(pd.DataFrame({"fold": range(10), **scores}))
    for name in ("test_fold", "val_fold", "fold_nr", "folds"):
        assert ca.compare_runs(pd.DataFrame({name: range(10), **scores}))["p_value"].equals(
            expected["p_value"]
        )
    with pytest.raises(ca.InputError, match="'cv' does not look like"):
        ca.compare_runs(pd.DataFrame({"cv": range(10), **scores}))
