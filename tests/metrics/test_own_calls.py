"""Accuracy, balanced accuracy, F-scores and MCC of a model's own calls."""

import warnings
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, strategies as st
from pytest import approx  # noqa: PT013
from scipy import optimize
from sklearn import metrics as sk

import compare_auc as ca
from compare_auc.errors import InputError, OptionError

NAMES = np.array(["cat", "dog", "eel"])
FOUR = ["accuracy", "balanced_accuracy", "f_score", "mcc"]
ORACLES = [
    ("accuracy", "macro", sk.accuracy_score),
    ("balanced_accuracy", "macro", sk.balanced_accuracy_score),
    ("mcc", "macro", sk.matthews_corrcoef),
    *[
        ("f_score(beta=2)", average, partial(sk.fbeta_score, beta=2, average=average))
        for average in ("macro", "weighted", "micro")
    ],
]
each_metric = pytest.mark.parametrize(("metric", "average", "oracle"), ORACLES)


def animals(n=120):
    rng = np.random.default_rng(0)
    code = rng.choice(3, n, p=[0.5, 0.3, 0.2])
    frame = pd.DataFrame({"y": NAMES[code], "w": rng.random(n) + 0.5, "k": rng.integers(1, 4, n)})
    for model, skill in {"a": 1, "b": 2}.items():
        odds = np.exp(rng.normal(size=(n, 3)) + skill * np.eye(3)[code])
        frame[[f"{model}_{name}" for name in NAMES]] = odds / odds.sum(axis=1, keepdims=True)
        frame[model] = NAMES[odds.argmax(axis=1)]
    return frame.assign(group=np.arange(n) // 4, part=np.arange(n) % 3)


DATA = animals()
MATRIX = {model: DATA[[f"{model}_{name}" for name in NAMES]].to_numpy() for model in "ab"}
NUMBERS = ["difference", "std_error", "conf_low", "conf_high", "p_value"]


def value(*arguments, **options):
    return ca.estimate(*arguments, **options)["estimate"].item()


@each_metric
@given(st.lists(st.tuples(st.sampled_from("abcd"), st.sampled_from("bcde"), st.integers(1, 9)), min_size=2))
def test_values_equal_scikit_learn(metric, average, oracle, rows):
    y, called, weights = map(list, zip(*rows, strict=True))
    assume(len(set(y)) > 1 and set(y) & set(called))
    with warnings.catch_warnings(action="ignore"):
        expected = oracle(y, called, sample_weight=weights)
    options = {"metric": metric, "average": average, "multi_class": "ovr", "sample_weight": weights}
    result = ca.estimate(y, called, **options).iloc[0]
    assert result["estimate"] == approx(expected, abs=1e-12)
    assert result["conf_low"] < result["conf_high"]


def test_each_class_has_its_f_score_even_if_never_true_or_never_called():
    y, called = list("aaabbbcc"), list("aabbbdda")
    result = ca.estimate(y, called, metric="f_score", average=None)
    assert result["class"].tolist() == list("abcd")
    assert result["estimate"].tolist() == approx(sk.f1_score(y, called, average=None))
    assert (result["conf_low"] < result["conf_high"]).all()


@each_metric
def test_standard_errors_follow_from_the_derivatives_of_scikit_learns_values(metric, average, oracle):
    def difference(weights):
        return np.diff([oracle(DATA["y"], DATA[model], sample_weight=weights) for model in "ab"]).item()

    cells = DATA.groupby(["y", "a", "b"]).ngroup().to_numpy()
    slopes = optimize.approx_fprime(np.zeros(cells.max() + 1), lambda x: difference(DATA["w"] + x[cells]))
    influence = DATA["w"] * (slopes / np.bincount(cells))[cells]
    options = {"metric": metric, "average": average, "sample_weight": "w", "stratify": False}
    for cluster, sums in ((None, influence), ("group", influence.groupby(DATA["group"]).sum())):
        result = ca.compare("y", ["a", "b"], data=DATA, cluster=cluster, **options)
        assert result["std_error"].item() == approx(np.sqrt(len(sums) * sums.var()), rel=1e-4)


@pytest.mark.parametrize("design", [{}, {"cluster": "group"}, {"counts": "k"}, {"sample_weight": "w"}])
def test_the_bootstrap_agrees(design):
    call = partial(ca.compare, "y", ["a", "b"], data=DATA, metric=FOUR, **design)
    assert call(method="bootstrap", rng=0)["std_error"].tolist() == approx(
        call()["std_error"].tolist(), rel=0.08
    )


@pytest.mark.parametrize(
    ("scores", "options"),
    [
        (["a_{class}", "b_{class}"], {}),
        (["a_{class}", "b"], {"multi_class": "ovo"}),
        (MATRIX, {"labels": NAMES}),
        ({model: -x[:, ::-1] for model, x in MATRIX.items()}, {"labels": NAMES[::-1], "reverse": True}),
        ({model: pd.DataFrame(x, columns=NAMES) for model, x in MATRIX.items()}, {}),
        (DATA[["a", "b"]].astype("category"), {}),
    ],
)
def test_every_form_of_calls_gives_the_same(scores, options):
    expected = ca.compare("y", ["a", "b"], data=DATA, metric=FOUR)
    pd.testing.assert_frame_equal(ca.compare("y", scores, data=DATA, metric=FOUR, **options), expected)


def test_calls_stand_beside_metrics_of_scores():
    call = partial(ca.compare, "y", ["a_{class}", "b_{class}"], data=DATA, multi_class="ovr", by="part")
    both = call(metric=["auc", *FOUR]).query("metric != 'auc'")
    np.testing.assert_allclose(both[NUMBERS], call(metric=FOUR)[NUMBERS])
    assert both["average"].dropna().unique().tolist() == ["macro"]
    y, called = DATA["y"] == "cat", DATA["a"] == "cat"
    result = ca.estimate(y, called, metric=["auc", "balanced_accuracy"])
    assert result["estimate"].tolist() == approx([sk.balanced_accuracy_score(y, called)] * 2)


def test_counts_folds_segments_and_missing_rows():
    call = partial(ca.compare, "y", ["a", "b_{class}"], metric=FOUR)
    repeated = DATA.loc[DATA.index.repeat(DATA["k"])]
    np.testing.assert_allclose(call(data=DATA, counts="k")[NUMBERS], call(data=repeated)[NUMBERS])
    parts = pd.concat([call(data=part) for _, part in DATA.groupby("part")])
    np.testing.assert_allclose(call(data=DATA, by="part")[NUMBERS], parts[NUMBERS])
    means = parts.groupby("metric")["difference"].mean()
    assert call(data=DATA, fold="part")["difference"].tolist() == approx(means.tolist())
    gaps = DATA.copy()
    gaps.loc[0, "y"], gaps.loc[1, "a"], gaps.loc[2, "b_dog"] = None, None, np.nan
    np.testing.assert_allclose(call(data=gaps, nan_policy="omit")[NUMBERS], call(data=DATA[3:])[NUMBERS])
    with pytest.raises(InputError, match="missing"):
        call(data=gaps)


def test_two_classes_match_a_threshold_and_follow_the_positive_class():
    y, score = DATA["y"] == "cat", DATA["a_cat"]
    columns = ["estimate", "std_error", "baseline"]
    at = ca.estimate(y, score, metric=[f"{name}(threshold=0.5)" for name in FOUR])
    np.testing.assert_allclose(ca.estimate(y, score >= 0.5, metric=FOUR)[columns], at[columns])
    y, called = np.where(y, "yes", "no"), np.where(score >= 0.5, "yes", "no")
    assert value(y, called, metric="accuracy") == sk.accuracy_score(y, called)
    assert value(y, called, metric="f_score", pos_label="no") == approx(
        sk.f1_score(y, called, pos_label="no")
    )
    assert value(y, called, metric="f_score", multi_class="ovr") == approx(
        sk.f1_score(y, called, average="macro")
    )
    with pytest.raises(InputError, match="pos_label"):
        value(y, called, metric="f_score")


@each_metric
def test_tied_classes_share_the_row(metric, average, oracle):
    scores = np.round(MATRIX["a"] * 3)
    top = scores == scores.max(axis=1, keepdims=True)
    rows, called = np.nonzero(top)
    assert len(rows) > len(DATA)
    expected = oracle(DATA["y"][rows], NAMES[called], sample_weight=1 / top.sum(axis=1)[rows])
    for order in ([0, 1, 2], [2, 0, 1]):
        options = {"labels": NAMES[order], "metric": metric, "average": average}
        assert value(DATA["y"], scores[:, order], **options) == approx(expected)


def test_the_top_class_is_found_exactly():
    scores = {"m": {0: [2**53 + 1, 0], 1: [float(2**53), np.inf]}}
    assert value([0, 1], scores, metric="accuracy") == 1


def test_a_scored_class_that_no_row_has_is_never_dropped():
    data = DATA.assign(a_fox=0.5)
    with pytest.raises(InputError, match="a_fox"):
        value("y", "a_{class}", data=data, metric="accuracy")
    called = np.where(MATRIX["a"].max(axis=1) > 0.5, DATA["a"], "fox")
    found = value("y", "a_{class}", data=data, metric="accuracy", labels=[*NAMES, "fox"])
    assert found == approx(sk.accuracy_score(DATA["y"], called))


@pytest.mark.parametrize("average", ["macro", "weighted"])
def test_chance_is_the_best_of_random_calls(average):
    y = np.repeat([0, 1, 2], [80, 17, 3])
    shares = np.bincount(y) / len(y)
    weights = shares if average == "weighted" else None
    best = optimize.minimize(
        lambda q: -np.average(2 * shares * q / (shares + q), weights=weights),
        np.full(3, 1 / 3),
        bounds=[(0, 1)] * 3,
        constraints={"type": "eq", "fun": lambda q: q.sum() - 1},
        tol=1e-12,
    )
    assert ca.estimate(y, y, metric="f_score", average=average)["baseline"].item() == approx(-best.fun)


def test_classes_of_one_row_keep_the_interval_wide():
    y = np.arange(100)
    result = ca.estimate(y, y // 2 * 2, metric="balanced_accuracy").iloc[0]
    assert result["conf_low"] < 0.4 < 0.6 < result["conf_high"]


@pytest.mark.parametrize(
    ("y", "called", "options", "message"),
    [
        ([0, 1, 1], [0.2, 0.7, 1.0], {}, "No cut-off is guessed"),
        ([0, 1, 1], [1, 2, 5], {}, "give a threshold"),
        ([-1, 1, 1], [0, 1, 1], {}, "must hold predicted labels"),
        ([0, 1, 2], ["0", "1", "2"], {}, "same spelling and type"),
        (["a", "b", "c"], ["a", "B", "c"], {}, "same spelling and type"),
        (["a", "b", "c"], [0, 1, 2], {}, "must hold predicted labels"),
        ([0, 1, 2], np.eye(3), {}, "Pass labels"),
        ([0, 1, 2], [0, 1, 2], {"reverse": True}, "reverse is for scores"),
        ([0, 1, 2], [0, 1, 2], {"pos_label": 1}, "two classes"),
        ([0, 1, 2], [0, 1, 2], {"average": None}, "does not apply"),
        ([0, 1, 2], [0, 1, 2], {"average": "weighted"}, "does not apply"),
        ([0, 1, 2], [0, 1, 2], {"fold": [0, 1, 2]}, "only one row"),
        (np.eye(3), np.eye(3), {}, "several labels"),
    ],
)
def test_mistakes_are_refused(y, called, options, message):
    with pytest.raises((InputError, OptionError), match=message):
        ca.estimate(y, called, metric="accuracy", **options)


@pytest.mark.parametrize(("scheme", "name"), [("ovr", "one_vs_rest"), ("ovo", "one_vs_one")])
def test_an_average_at_a_threshold_is_not_called_accuracy(scheme, name):
    call = partial(ca.estimate, "y", "a_{class}", data=DATA, multi_class=scheme)
    result = call(metric="accuracy(threshold=0.5)")
    assert result["metric"].item() == f"{name}_accuracy(threshold=0.5)"
    pd.testing.assert_frame_equal(call(metric=result["metric"].item()), result)


def test_a_function_may_take_the_whole_matrix():
    metrics = [ca.metrics.custom(one, matrix=True) for one in (sk.top_k_accuracy_score, sk.log_loss)]
    result = ca.estimate(
        DATA["y"], MATRIX["a"][:, ::-1], labels=NAMES[::-1], metric=metrics, n_resamples=20, rng=0
    )
    expected = [one(DATA["y"], MATRIX["a"]) for one in (sk.top_k_accuracy_score, sk.log_loss)]
    assert result["estimate"].tolist() == approx(expected)
    assert result["higher_is_better"].tolist() == [True, False]
    assert "average" not in result


def test_the_confusion_matrix():
    result = ca.confusion_matrix("y", ["a", "b_{class}"], data=DATA, counts="k")
    expected = [sk.confusion_matrix(DATA["y"], DATA[model], sample_weight=DATA["k"]) for model in "ab"]
    np.testing.assert_array_equal(result["n"].to_numpy().reshape(2, 3, 3), expected)
    shares = sk.confusion_matrix(DATA["y"], DATA["a"], sample_weight=DATA["k"], normalize="true")
    assert result["share"][:9].tolist() == approx(shares.ravel())
    lines = [line.split() for line in ca.table(result).splitlines()]
    assert lines[0] == ["Model", "True", "class", *NAMES]
    assert lines[2] == ["a", "cat", *map(str, expected[0][0])]
    by_part = ca.confusion_matrix("y", "a", data=DATA, by="part", sample_weight="w")
    assert by_part.groupby("part")["n"].sum().tolist() == approx([40] * 3)


@pytest.mark.parametrize(
    "options", [{"metric": FOUR, "by": "part"}, {"metric": "accuracy", "method": "mcnemar"}]
)
def test_the_report(options):
    review = ca.report("y", ["a", "b"], data=DATA, margin=0.05, **options)
    assert review.verdict
    assert review.plan is not None
    assert review.class_estimates["metric"].unique().tolist() == ["f_score"]


def test_a_plan_by_simulation_agrees():
    y, calls = DATA["y"] == "cat", DATA[["a", "b"]] == "cat"
    plan = partial(ca.plan, y, calls, metric="accuracy", n=150)
    delta = ca.compare(y, calls, metric="accuracy")["difference"].item()
    simulated = plan(delta=delta, method="simulation", n_simulations=400, rng=0)
    assert simulated["power"].item() == approx(plan(delta=delta)["power"].item(), abs=0.08)


def test_a_function_takes_survival_and_ordinal_outcomes():
    time, score = DATA["w"].to_numpy(), DATA["a_cat"].to_numpy()
    cases = [
        (ca.Ordinal(time), lambda y, s: np.corrcoef(y, s)[0, 1], True),
        (ca.Survival(time, np.ones(len(time), bool)), lambda y, s: np.corrcoef(y["time"], s)[0, 1], False),
    ]
    for outcome, function, upwards in cases:
        result = ca.estimate(outcome, score, metric=function, n_resamples=200, rng=0).iloc[0]
        assert result["estimate"] == approx(np.corrcoef(time, score)[0, 1])
        assert result["std_error"] == approx(len(time) ** -0.5, rel=0.25)
        assert result["higher_is_better"] == upwards
