"""Averages over classes, per-class results and the coding of predicted labels, against scikit-learn."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import compare_auc as ca


def simulate_labels(row_count, class_count, skill=0.7):
    rng = np.random.default_rng(0)
    actual = rng.integers(0, class_count, row_count)
    is_copied = rng.random((2, row_count)) < skill
    first, second = np.where(is_copied, actual, rng.integers(0, class_count, (2, row_count)))
    return actual, {"a": first, "b": second}


@pytest.mark.filterwarnings("ignore:No positive class", "ignore:Only one class")
@pytest.mark.parametrize("options", [{}, {"method": "bootstrap", "rng": 0}, {"fold": np.arange(200) % 2}])
@pytest.mark.parametrize(
    ("metric", "oracle"),
    [("auc", metrics.roc_auc_score), ("average_precision", metrics.average_precision_score)],
)
def test_a_label_without_positives_has_no_weight(metric, oracle, options):
    rng = np.random.default_rng(0)
    actual = (rng.random((200, 3)) < [0, 0.3, 0.5]).astype(int)
    scores = rng.normal(size=(200, 3)) + actual
    result = ca.estimate(actual, scores, metric=metric, average="weighted", **options)
    folds = options.get("fold", np.zeros(200))
    expected = [
        oracle(actual[folds == fold], scores[folds == fold], average="weighted") for fold in set(folds)
    ]
    assert result["estimate"][0] == pytest.approx(np.mean(expected))
    without_label = ca.estimate(actual[:, 1:], scores[:, 1:], metric=metric, average="weighted", **options)
    pd.testing.assert_frame_equal(result.drop(columns="n_classes"), without_label.drop(columns="n_classes"))
    with pytest.raises(ca.InputError, match="The class 0 needs rows"):
        ca.estimate(actual, scores, metric=metric)


@pytest.mark.parametrize("design", [None, "sample_weight", "cluster"])
def test_per_class_memory_does_not_grow_with_rows_times_classes(design):
    actual, models = simulate_labels(10_000, 300)
    options = {design: np.arange(10_000) // 3 + 1} if design else {}
    ca.estimate(actual % 3, models["a"] % 3, metric="f_score", average=None, **options)  # load the kernels
    tracemalloc.start()
    result = ca.estimate(actual, models["a"], metric="f_score", average=None, **options)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    expected = metrics.f1_score(actual, models["a"], average=None, sample_weight=options.get("sample_weight"))
    assert result["estimate"].tolist() == pytest.approx(expected)
    assert peak_bytes < 2 * 10_000 * 300  # repeating the rows takes about 100 bytes for each row and class


@pytest.mark.parametrize("options", [{}, {"method": "bootstrap", "rng": 0}])
@pytest.mark.parametrize(("call", "key"), [(ca.compare, "by"), (ca.compare_groups, "between")])
def test_each_class_gives_its_binary_result(call, key, options):
    actual, models = simulate_labels(300, 3)
    shared = {"metric": "f_score", key: np.arange(300) % 2, "cluster": np.arange(300) // 6, **options}
    result = call(actual, models, average=None, **shared)
    for label in range(3):
        expected = call(actual == label, {name: own == label for name, own in models.items()}, **shared)
        for column in ("difference", "std_error"):
            assert result.loc[result["class"] == label, column].tolist() == pytest.approx(
                expected[column].tolist()
            )


@pytest.mark.parametrize("skill", [0, 0.9])
@pytest.mark.parametrize(
    ("classes", "predicted"),
    [([1, 2, 3], [0, 1, 2]), ([0, 1, 2], [1, 2, 3]), ([0, 2, 5], [0, 1, 2]), (list("123"), list("012"))],
)
def test_differently_numbered_labels_are_refused(classes, predicted, skill):
    actual, models = simulate_labels(200, 3, skill)
    classes = np.array(classes)
    models = {"a": np.array(predicted)[models["a"]], "b": classes[models["b"]]}
    with pytest.raises(ca.InputError, match="number the classes differently") as caught:
        ca.compare(classes[actual], models, metric="accuracy")
    assert all(repr(labels)[1:-1] in str(caught.value) for labels in (classes.tolist(), predicted))


def test_the_coding_check_uses_counts():
    with pytest.raises(ca.InputError, match="number the classes differently"):
        ca.estimate([1, 2, 3, 1], [0, 1, 2, 1], counts=[50, 50, 50, 5], metric="accuracy")


def test_correctly_numbered_labels_pass():
    actual, models = simulate_labels(200, 3)
    never_last = np.minimum(models["a"], 1)
    abstains_for_last = np.where(models["a"] == 2, -1, models["a"])
    for predicted, labels in [
        (never_last, None),
        (abstains_for_last, None),
        (models["a"] - 1, [-1, 0, 1, 2]),
    ]:
        result = ca.estimate(actual, predicted, metric="accuracy", labels=labels)
        assert result["estimate"][0] == pytest.approx(metrics.accuracy_score(actual, predicted))


TWO_CLASSES = pd.DataFrame(
    {"y": np.repeat([0, 0, 1, 1], [81, 9, 9, 1]), "a": np.repeat([0, 1, 0, 1], [81, 9, 9, 1])}
)


@pytest.mark.parametrize("metric", ["f_score", ["f_score", "auc"]])
@pytest.mark.parametrize(("options", "expected"), [({}, 0.1), ({"average": "macro"}, 0.5)])
def test_an_explicit_macro_average_of_two_classes_is_honoured(metric, options, expected):
    assert metrics.f1_score(TWO_CLASSES["y"], TWO_CLASSES["a"], **options) == pytest.approx(expected)
    arguments = {"data": TWO_CLASSES, "metric": metric, **options}
    for result in (ca.estimate("y", "a", **arguments), ca.report("y", "a", **arguments).estimates):
        assert result["estimate"][0] == pytest.approx(expected)


def test_an_explicit_macro_average_is_refused_where_it_would_be_ignored():
    arguments = {"data": TWO_CLASSES, "average": "macro"}
    with pytest.raises(ca.OptionError, match="predicted labels with no threshold"):
        ca.estimate("y", "a", metric="f_score(threshold=0.5)", **arguments)
    result = ca.estimate("y", "a", metric=["auc", "accuracy(threshold=0.5)"], **arguments)
    assert result["estimate"].tolist() == pytest.approx([0.5, 0.82])
