import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013
from scipy import stats
from scipy.special import softmax
from sklearn.metrics import average_precision_score, log_loss, roc_auc_score

import compare_auc as ca
from tests.oracles import row

RNG, LABELS = np.random.default_rng(0), ["ant", "bee", "cat"]
CODES = RNG.choice(3, 90, p=[0.5, 0.3, 0.2])
Y, MEMBERS = np.array(LABELS)[CODES], np.eye(3)[CODES]
FIRST, SECOND = (
    softmax(RNG.normal(size=(90, 3)) + MEMBERS * shifts, axis=1) for shifts in ([1, 1, 1], [2.5, 1, 0])
)
SCHEMES = [("ovr", "macro"), ("ovr", "weighted"), ("ovr", "micro"), ("ovo", "macro"), ("ovo", "weighted")]


@pytest.mark.parametrize(("scheme", "average"), SCHEMES)
def test_values_are_scikit_learns_and_errors_the_bootstraps(scheme, average):
    options = {"multi_class": scheme, "average": average, "labels": LABELS}
    assert ca.auc(Y, FIRST, **options) == approx(roc_auc_score(Y, FIRST, **options))
    analytic = row(ca.compare(Y, {"a": FIRST, "b": SECOND}, **options))
    resampled = row(
        ca.compare(Y, {"a": FIRST, "b": SECOND}, method="bootstrap", n_resamples=4000, rng=0, **options)
    )
    assert analytic["std_error"] == approx(resampled["std_error"], rel=0.05)


@pytest.mark.parametrize("average", ["macro", "weighted", "micro"])
def test_the_variance_is_that_of_each_rows_summed_derivative(average):
    def value(weights):
        return roc_auc_score(MEMBERS, SECOND, average=average, sample_weight=weights)

    terms = pd.Series([value(1 + 1e-7 * (np.arange(90) == i)) - value(None) for i in range(90)]) / 1e-7
    options = {"multi_class": "ovr", "average": average, "labels": LABELS}
    within = row(ca.estimate(Y, SECOND, stratify=True, **options))["std_error"]
    assert within**2 == approx((terms.groupby(CODES).var() * np.bincount(CODES)).sum(), rel=1e-5)
    assert row(ca.estimate(Y, SECOND, stratify=False, **options))["std_error"] ** 2 == approx(
        terms.var() * 90, rel=1e-5
    )


def test_each_class_is_its_own_binary_problem():
    result = ca.compare(Y, {"a": FIRST, "b": SECOND}, multi_class="ovr", average=None, labels=LABELS)
    apart = pd.concat([ca.compare(i == CODES, {"a": FIRST[:, i], "b": SECOND[:, i]}) for i in range(3)])
    assert result["class"].tolist() == LABELS
    np.testing.assert_allclose(
        result[["difference", "p_value", "n_pos"]], apart[["difference", "p_value", "n_pos"]]
    )


def test_class_columns_are_matched_by_name_and_need_not_sum_to_one():
    frame = pd.DataFrame(FIRST, columns=LABELS)[LABELS[::-1]]
    data = frame.add_prefix("rf_").assign(y=Y)
    for result in (
        ca.estimate(Y, frame, multi_class="ovo"),
        ca.estimate(Y, {"rf": frame * 3}, multi_class="ovo"),
        ca.estimate("y", {"rf": "rf_{class}"}, data=data, multi_class="ovo"),
        ca.estimate("y", ["rf_{class}"], data=data, multi_class="ovo"),
        ca.estimate(Y, FIRST[:, ::-1], multi_class="ovo", labels=LABELS[::-1]),
    ):
        assert row(result)["estimate"] == approx(roc_auc_score(Y, FIRST, multi_class="ovo"))


@pytest.mark.parametrize("average", ["macro", "weighted", "micro", None])
def test_multilabel_targets(average):
    targets = np.maximum(MEMBERS, np.random.default_rng(1).random((90, 3)) < 0.2).astype(int)
    named = pd.DataFrame(targets, columns=LABELS), pd.DataFrame(SECOND, columns=LABELS)[LABELS[::-1]]
    for metric, function in (("auc", roc_auc_score), ("average_precision", average_precision_score)):
        for given in ((targets, SECOND), named):
            result = ca.estimate(*given, average=average, metric=metric)
            np.testing.assert_allclose(result["estimate"], function(targets, SECOND, average=average))


def test_classes_combine_with_segments_folds_and_weights():
    weights, halves = RNG.uniform(1, 3, 90), np.arange(90) % 2
    options = {"multi_class": "ovr", "average": "weighted", "labels": LABELS}
    expected = [roc_auc_score(Y[i::2], FIRST[i::2], sample_weight=weights[i::2], **options) for i in (0, 1)]
    assert ca.estimate(Y, FIRST, by=halves, sample_weight=weights, **options)["estimate"].tolist() == approx(
        expected
    )
    assert row(ca.estimate(Y, FIRST, fold=halves, sample_weight=weights, **options))["estimate"] == approx(
        np.mean(expected)
    )
    lacking = ca.estimate(Y, FIRST, by=(halves == 0) & (CODES < 2), **options)
    assert lacking["estimate"].isna().tolist() == [False, True]
    assert "Not analysed" in lacking["note"].iloc[1]


@pytest.mark.parametrize(
    ("scores", "options", "message"),
    [
        (FIRST, {}, "multi_class"),
        (FIRST, {"multi_class": "ovr"}, "Pass labels"),
        (FIRST, {"multi_class": "ovr", "labels": ["ant", "bee", "dog"]}, "each class"),
        (FIRST[:, :2], {"multi_class": "ovr", "labels": LABELS}, "each of the 3 classes"),
        (pd.DataFrame(FIRST), {"multi_class": "ovr"}, "no column for 'ant'"),
        (FIRST, {"multi_class": "ovo", "average": "micro", "labels": LABELS}, "average"),
    ],
)
def test_columns_are_never_matched_by_a_guess(scores, options, message):
    with pytest.raises(ca.CompareAucError, match=message):
        ca.estimate(Y, scores, **options)


def test_losses_are_the_usual_multiclass_ones():
    options = {"labels": LABELS, "metric": ["brier", "log_loss"]}
    result = ca.estimate(Y, FIRST, multi_class="ovr", **options)
    losses = ((FIRST - MEMBERS) ** 2).sum(axis=1), -np.log(FIRST[MEMBERS == 1])
    assert result["estimate"].tolist() == approx([losses[0].mean(), log_loss(Y, FIRST)])
    assert result["std_error"].tolist() == approx([stats.sem(loss) for loss in losses])
    chance = ca.estimate(Y, np.tile(MEMBERS.mean(axis=0), (90, 1)), multi_class="ovr", **options)
    np.testing.assert_allclose(chance["estimate"], chance["baseline"])
    with pytest.raises(ca.OptionError, match="all the classes at once"):
        ca.estimate(Y, FIRST, multi_class="ovo", **options)
