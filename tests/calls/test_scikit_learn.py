import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn import (
    datasets,
    ensemble,
    linear_model,
    metrics,
    model_selection,
    multiclass,
    naive_bayes,
    pipeline,
    preprocessing,
    svm,
    tree,
)

import compare_auc as ca

X, Y = datasets.make_classification(240, 6, flip_y=0.2, random_state=0)
X3, Y3 = datasets.make_classification(
    240, 6, n_informative=4, n_classes=3, weights=[0.5, 0.3], random_state=0
)
WORDS = np.array(["bad", "good"])[Y]


def models():
    return {"linear": linear_model.LogisticRegression(), "bayes": naive_bayes.GaussianNB()}


def test_cross_validated_predictions_are_scikit_learns_and_keep_the_index():
    features, unfitted = pd.DataFrame(X, index=np.arange(240)[::-1] * 2), models()
    folds = model_selection.StratifiedKFold(4, shuffle=True, random_state=1)
    frame = ca.predictions(unfitted, features, Y, cv=folds)
    assert list(frame) == ["y_true", "linear", "bayes", "fold"]
    assert frame.index.equals(features.index)
    for name, model in unfitted.items():
        assert not hasattr(model, "classes_")
        expected = model_selection.cross_val_predict(model, X, Y, cv=folds, method="predict_proba")
        np.testing.assert_allclose(frame[name], expected[:, 1])
        mean = model_selection.cross_val_score(model, X, Y, cv=folds, scoring="roc_auc").mean()
        assert ca.estimate("y_true", name, data=frame, fold="fold")["estimate"][0] == pytest.approx(mean)


def test_no_group_is_split_and_all_models_share_the_folds():
    groups = np.arange(240) // 4
    frame = ca.predictions(models(), X, Y, cv=3, groups=groups)
    assert (frame.groupby(groups)["fold"].nunique() == 1).all()
    twins = {name: naive_bayes.GaussianNB() for name in "ab"}
    frame = ca.predictions(twins, X, Y, cv=model_selection.KFold(3, shuffle=True))
    assert frame["a"].equals(frame["b"])


def test_classes_decision_functions_and_regressors():
    fitted = {name: model.fit(X3, Y3) for name, model in models().items()}
    frame = ca.predictions(fitted, X3, Y3)
    assert list(frame) == ["y_true", *(f"{name}_{label}" for name in fitted for label in range(3))]
    np.testing.assert_array_equal(frame.iloc[:, 4:], fitted["bayes"].predict_proba(X3))
    machine = svm.LinearSVC().fit(X, Y)
    np.testing.assert_array_equal(ca.predictions({"svm": machine}, X, Y)["svm"], machine.decision_function(X))
    line = linear_model.Ridge().fit(X[:, 1:], X[:, 0])
    np.testing.assert_array_equal(ca.predictions({"m": line}, X[:, 1:], X[:, 0])["m"], line.predict(X[:, 1:]))


@pytest.mark.parametrize("label", ["bad", "good"])
def test_the_positive_class_is_never_taken_the_wrong_way_round(label):
    model = naive_bayes.GaussianNB().fit(X, WORDS)
    both, expected = model.predict_proba(X), metrics.roc_auc_score(Y, model.predict_proba(X)[:, 1])
    assert ca.auc(WORDS, both, pos_label=label) == pytest.approx(expected)
    assert ca.auc(
        pd.Categorical(WORDS, ["good", "bad"], ordered=True), both, pos_label=label
    ) == pytest.approx(expected)
    frame = ca.predictions({"m": model}, X, WORDS, pos_label=label)
    assert ca.estimate("y_true", "m", data=frame, pos_label=label)["estimate"][0] == pytest.approx(expected)
    with pytest.raises(ca.InputError, match="same pos_label"):
        ca.estimate("y_true", "m", data=frame, pos_label=({"bad", "good"} - {label}).pop())


def test_two_columns_must_be_probabilities():
    model = naive_bayes.GaussianNB().fit(X, Y)
    found = ca.estimate(Y, {"m": model.predict_proba(X)}, metric=["auc", "accuracy"])["estimate"]
    assert found.tolist() == pytest.approx(
        [metrics.roc_auc_score(Y, model.predict_proba(X)[:, 1]), model.score(X, Y)]
    )
    with pytest.raises(ca.InputError, match="sum to 1"):
        ca.auc(Y, X[:, :2])


@pytest.mark.parametrize("as_scorer", [False, True])
@pytest.mark.parametrize(
    ("name", "classes"),
    [
        *(
            (name, 2)
            for name in ("roc_auc", "average_precision", "neg_log_loss", "neg_brier_score", "f1", "f1_macro")
        ),
        *(
            (name, 3)
            for name in (
                "roc_auc_ovo",
                "roc_auc_ovr_weighted",
                "f1_weighted",
                "f1_micro",
                "matthews_corrcoef",
            )
        ),
    ],
)
def test_names_and_scorers_give_scikit_learns_values(name, classes, as_scorer):
    features, y = (X, Y) if classes == 2 else (X3, Y3)
    model, scorer = naive_bayes.GaussianNB().fit(features, y), metrics.get_scorer(name)
    labels = {} if classes == 2 else {"labels": range(3)}
    found = ca.estimate(
        y, {"m": model.predict_proba(features)}, metric=scorer if as_scorer else name, **labels
    )
    assert found["estimate"][0] == pytest.approx(abs(scorer(model, features, y)))


def test_any_other_scorer_is_bootstrapped_in_its_own_direction():
    scorer = metrics.make_scorer(
        metrics.mean_absolute_error, greater_is_better=False, response_method="predict_proba"
    )
    found = ca.compare(
        Y, {"far": 0.4 + 0.2 * Y, "near": 0.1 + 0.7 * Y}, metric=scorer, n_resamples=100, rng=0
    )
    assert (found["estimate_reference"][0], found["verdict"][0]) == (pytest.approx(0.4), "better")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ca.compare(Y, models()), "predictions"),
        (lambda: ca.auc(Y, ensemble.RandomForestClassifier(2).fit(X, Y)), "predictions"),
        (lambda: ca.compare(Y, list(models().values())), "predictions"),
        (lambda: ca.predictions(models(), X, Y), "not fitted"),
        (lambda: ca.predictions(models(), X, Y[1:], cv=2), "one entry for every row"),
        (lambda: ca.predictions(models(), X, Y, groups=Y), "needs cv"),
        (lambda: ca.predictions(models(), X, Y, cv=model_selection.RepeatedKFold()), "more than once"),
        (lambda: ca.predictions(models(), X, Y, cv=[(range(120), range(120, 240))], groups=Y), "same group"),
        (lambda: ca.predictions({"fold": naive_bayes.GaussianNB()}, X, Y, cv=2), "fold"),
        (lambda: ca.estimate(Y3, Y3, metric=["f1_micro", "auc"]), "asks for another"),
        (
            lambda: ca.estimate(Y, Y, metric=metrics.make_scorer(metrics.f1_score, pos_label=1), pos_label=0),
            "another",
        ),
        (lambda: ca.estimate(Y3, Y3, metric="f1_weighted", average="micro"), "asks for another"),
        (lambda: ca.estimate(Y, Y, metric=metrics.make_scorer(metrics.f1_score, pos_label=0)), "pos_label"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ca.CompareAucError, match=message):
        call()


def test_a_search_is_tested_as_nadeau_and_bengio_say():
    loss = {"auc": "roc_auc", "log_loss": "neg_log_loss"}
    grid = {"max_depth": [1, 6], "random_state": [0]}
    search = model_selection.GridSearchCV(
        tree.DecisionTreeClassifier(), grid, scoring=loss, refit=False, cv=6
    )
    results = search.fit(X, Y).cv_results_
    found = ca.compare_runs(results, n_train=200, n_test=40).set_index("metric")
    for metric in loss:
        gains = np.array([np.diff(results[f"split{split}_test_{metric}"])[0] for split in range(6)])
        t = gains.mean() / np.sqrt((1 / 6 + 40 / 200) * gains.var(ddof=1))
        assert found.loc[metric, "p_value"] == pytest.approx(2 * stats.t.sf(abs(t), 5))
    assert found.loc["log_loss", ["model", "verdict"]].tolist() == ["max_depth=6", "worse"]
    cautious = ca.compare_runs(pd.DataFrame(results), score="auc")
    assert cautious["p_value"][0] > found.loc["auc", "p_value"]
    assert "n_train" in cautious["note"][0]


def test_the_scored_class_is_compared_by_value_and_may_be_absent():
    frame = ca.predictions(
        {"m": naive_bayes.GaussianNB()}, X, Y + 1.0, cv=np.int64(3), groups=np.arange(240) // 2
    )
    assert ca.estimate("y_true", "m", data=frame, pos_label=2)["estimate"][0] > 0.7
    both = np.array([[0.2, 0.8], [0.4, 0.6]])
    assert ca.estimate(["good"] * 2, both, pos_label="bad", metric="brier")["estimate"][0] == pytest.approx(
        0.1
    )


def compute_error_rate(y_true, y_pred):
    return np.mean(np.abs(y_true - y_pred))


@pytest.mark.parametrize(
    ("scorer", "features", "y"),
    [
        (metrics.make_scorer(compute_error_rate, greater_is_better=False), X, Y),
        (metrics.make_scorer(metrics.roc_auc_score), X, Y),
        (metrics.make_scorer(lambda y, labels: np.mean(labels[y == "bad"] == "bad")), X, WORDS),
        (metrics.make_scorer(metrics.cohen_kappa_score, weights="quadratic"), X3, Y3),
        *((metrics.get_scorer(name), X, Y) for name in ("precision", "recall", "jaccard")),
        *((name, X3, Y3) for name in ("precision_macro", "recall_weighted", "jaccard_micro")),
    ],
)
def test_predict_scorer_receives_labels(scorer, features, y):
    model = naive_bayes.GaussianNB().fit(features, y)
    probabilities = model.predict_proba(features)
    expected = abs(metrics.get_scorer(scorer)(model, features, y))
    scores = {"labels": model.predict(features), "matrix": probabilities}
    options = {"metric": scorer, "labels": model.classes_, "n_resamples": 50, "rng": 0}
    assert ca.estimate(y, scores, **options)["estimate"].tolist() == pytest.approx([expected] * 2)
    with pytest.raises(ca.InputError, match="threshold"):
        ca.estimate(y, probabilities[:, 1], **options)


def test_predict_scorer_honours_pos_label_weights_and_folds():
    model = naive_bayes.GaussianNB().fit(X, WORDS)
    labels = model.predict(X)
    weights = np.arange(240) % 3 + 1
    folds = np.arange(240) % 2
    scorer = metrics.get_scorer("precision")
    result = ca.estimate(
        WORDS,
        model.predict_proba(X),
        metric=[scorer, "auc"],
        pos_label="bad",
        sample_weight=weights,
        fold=folds,
        n_resamples=50,
    )
    expected = [
        metrics.precision_score(WORDS[rows], labels[rows], pos_label="bad", sample_weight=weights[rows])
        for rows in (folds == 0, folds == 1)
    ]
    assert result["estimate"][0] == pytest.approx(np.mean(expected))
    with pytest.raises(ca.InputError, match="pos_label"):
        ca.estimate(WORDS, labels, metric=scorer)


def test_predict_scorer_standard_error_matches_binomial():
    labels = naive_bayes.GaussianNB().fit(X, Y).predict(X)
    scorer = metrics.make_scorer(compute_error_rate, greater_is_better=False)
    result = ca.compare(Y, {"constant": 0 * Y, "bayes": labels}, metric=scorer, rng=0)
    differences = np.abs(Y - labels) - Y
    assert result["std_error"][0] == pytest.approx(stats.sem(differences), rel=0.1)
    assert result["verdict"][0] == "better"


def test_predict_scorer_takes_regressor_values():
    model = linear_model.Ridge().fit(X[:, 1:], X[:, 0])
    scorer = metrics.get_scorer("neg_mean_absolute_error")
    result = ca.estimate(ca.Ordinal(Y3), model.predict(X[:, 1:]), metric=scorer, n_resamples=50)
    assert result["estimate"][0] == pytest.approx(-scorer(model, X[:, 1:], Y3))


@pytest.mark.parametrize("name", ["top_k_accuracy", "d2_log_loss_score"])
def test_probability_scorer_receives_all_classes(name):
    model = naive_bayes.GaussianNB().fit(X3, Y3)
    scorer = metrics.get_scorer(name)
    scores = {"m": model.predict_proba(X3)}
    result = ca.estimate(Y3, scores, metric=scorer, multi_class="ovr", labels=range(3), n_resamples=50)
    assert result["estimate"][0] == pytest.approx(scorer(model, X3, Y3))


@pytest.mark.parametrize(
    "wrap",
    [
        lambda model: model,
        lambda model: pipeline.make_pipeline(preprocessing.StandardScaler(), model),
        lambda model: model_selection.GridSearchCV(svm.SVC(), {"decision_function_shape": ["ovo"]}, cv=2),
    ],
)
def test_pairwise_decision_function_raises_unless_binary(wrap):
    model = wrap(svm.SVC(decision_function_shape="ovo"))
    with pytest.raises(ca.InputError, match="decision_function_shape"):
        ca.predictions({"m": model}, *datasets.load_iris(return_X_y=True), cv=3)
    expected = model_selection.cross_val_predict(model, X, Y, cv=3, method="decision_function")
    np.testing.assert_allclose(ca.predictions({"m": model}, X, Y, cv=3)["m"], expected)


def test_one_vs_rest_wrapper_of_ovo_estimator_passes():
    model = multiclass.OneVsRestClassifier(svm.SVC(decision_function_shape="ovo")).fit(X3, Y3)
    np.testing.assert_array_equal(
        ca.predictions({"m": model}, X3, Y3).iloc[:, 1:], model.decision_function(X3)
    )


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("pos_label", [0, 1])
@pytest.mark.parametrize("loss", ["log_loss", "modified_huber"])
def test_saturated_probabilities_rank_as_decision_function(loss, pos_label, dtype):
    features, y = datasets.load_breast_cancer(return_X_y=True)
    features = features.astype(dtype)
    model = linear_model.SGDClassifier(loss=loss, random_state=0)
    frame = ca.predictions({"m": model}, features, y, cv=5, pos_label=pos_label)
    result = ca.estimate("y_true", "m", data=frame, fold="fold", pos_label=pos_label)
    expected = model_selection.cross_val_score(model, features, y, cv=5, scoring="roc_auc").mean()
    assert result["estimate"][0] == pytest.approx(expected)
    probabilities = model_selection.cross_val_predict(model, features, y, cv=5, method="predict_proba")
    np.testing.assert_allclose(frame["m"], probabilities[:, pos_label], atol=1e-12)


def test_probabilities_unrelated_to_decision_function_are_unchanged():
    model = ensemble.BaggingClassifier(svm.LinearSVC(), 3, random_state=0).fit(X, Y)
    np.testing.assert_array_equal(ca.predictions({"m": model}, X, Y)["m"], model.predict_proba(X)[:, 1])


INDEX_SPLITS = list(model_selection.KFold(3).split(X))
MASK_SPLITS = [tuple(np.isin(np.arange(240), rows) for rows in split) for split in INDEX_SPLITS]


@pytest.mark.parametrize(
    ("model", "features", "cv"),
    [
        (svm.SVC(kernel="precomputed"), X @ X.T, INDEX_SPLITS),
        (pipeline.make_pipeline(svm.SVC(kernel="precomputed")), X @ X.T, INDEX_SPLITS),
        (svm.SVC(), sparse.coo_matrix(X), INDEX_SPLITS),
        (svm.SVC(), sparse.coo_array(X), INDEX_SPLITS),
        (svm.SVC(), pd.DataFrame(X), MASK_SPLITS),
    ],
)
def test_kernels_sparse_formats_and_masks_match_cross_val_predict(model, features, cv):
    expected = model_selection.cross_val_predict(
        model, features, Y, cv=INDEX_SPLITS, method="decision_function"
    )
    np.testing.assert_allclose(ca.predictions({"m": model}, features, Y, cv=cv)["m"], expected)


@pytest.mark.parametrize(
    "cv",
    [
        None,
        10,
        model_selection.RepeatedStratifiedKFold(n_splits=4, n_repeats=2, random_state=0),
        model_selection.ShuffleSplit(4, random_state=0),
        model_selection.StratifiedShuffleSplit(4, train_size=0.75, random_state=0),
        model_selection.ShuffleSplit(4, test_size=30, train_size=100, random_state=0),
        model_selection.TimeSeriesSplit(3),
        model_selection.PredefinedSplit(np.arange(240) % 4 - 1),
        INDEX_SPLITS,
        MASK_SPLITS,
    ],
)
def test_fitted_search_uses_splitter_sizes(cv):
    model = tree.DecisionTreeClassifier(random_state=0)
    search = model_selection.GridSearchCV(model, {"max_depth": [1, 6]}, cv=cv).fit(X, Y)
    sizes = [[len(Y[rows]) for rows in split] for split in model_selection.check_cv(cv).split(X, Y)]
    train_size, test_size = np.mean(sizes, axis=0)
    differences = [np.diff(search.cv_results_[f"split{i}_test_score"])[0] for i in range(len(sizes))]
    expected = np.sqrt((1 / len(sizes) + test_size / train_size) * np.var(differences, ddof=1))
    assert ca.compare_runs(search)["std_error"][0] == pytest.approx(expected)


def test_search_with_unknown_sizes_has_note():
    cv = model_selection.ShuffleSplit(3, test_size=50)
    search = model_selection.GridSearchCV(tree.DecisionTreeClassifier(), {"max_depth": [1, 6]}, cv=cv)
    with pytest.raises(ca.InputError, match="fitted search"):
        ca.compare_runs(search)
    assert "n_train" in ca.compare_runs(search.fit(X, Y))["note"][0]


@pytest.mark.parametrize("is_deterministic", [True, False])
def test_randomized_search_with_repeated_candidates(is_deterministic):
    model = ensemble.ExtraTreesClassifier(2, random_state=0 if is_deterministic else None)
    search = model_selection.RandomizedSearchCV(
        model, {"max_depth": stats.randint(2, 4)}, n_iter=5, scoring="roc_auc", random_state=0
    ).fit(X, Y)
    result = ca.compare_runs(search)
    means = pd.concat([result.set_index(side)[f"estimate_{side}"] for side in ("reference", "model")])
    assert means.index.nunique() == (2 if is_deterministic else 5)
    assert np.unique(means) == pytest.approx(np.unique(search.cv_results_["mean_test_score"]))


@pytest.mark.parametrize(
    ("name", "expected"),
    [*((name, "average_precision") for name in ("pr_auc", "PRAUC", "aucpr", "auprc")), ("auroc", "auc")],
)
def test_synonym_suggests_metric(name, expected):
    with pytest.raises(ca.OptionError, match=f"Did you mean '{expected}'"):
        ca.estimate(Y, Y, metric=name)
