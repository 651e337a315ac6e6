"""Time every public call, outcome and plot, on data that the code was not tuned on.

A peer is another package's function for the same job, though it usually gives no interval. Where there is
none, the yardstick is scikit-learn's AUC of each model, and `is_peer` is false.
"""

import io
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import peers
from detection_scenes import Detector, make_scenes
from matplotlib.figure import Figure
from scipy import stats
from scipy.special import expit, softmax
from sklearn import calibration, isotonic, linear_model, metrics, model_selection, naive_bayes
from timing import RNG, SHAPES, draw_varied, seconds, versus

import compare_auc as ca

FEW = 0.1  # seconds to spend on one figure


def _platt(y, score):
    return model_selection.cross_val_predict(
        linear_model.LogisticRegression(), score[:, None], y, cv=10, method="predict_proba"
    )


def _isotonic(y, score):
    return model_selection.cross_val_predict(
        isotonic.IsotonicRegression(out_of_bounds="clip"), score, y, cv=10
    )


def _time_psi(y, score):
    return peers.time_in_python_314("rapidstats_psi", score)


def _cases(given, data, models):
    """Each call with its options, and the function that does its job for one model elsewhere, if any does."""

    def of(call, **options):
        return partial(call, **given, **options)

    def compare(metric, **options):
        return of(ca.compare, metric=metric, reference="m0", **options)

    def at(function):
        return lambda y, score: function(y, score >= 0.2)

    return {
        "auc": (lambda: [ca.auc(data["y"], data[model]) for model in models], metrics.roc_auc_score),
        "estimate": (of(ca.estimate), metrics.roc_auc_score),
        "compare": (of(ca.compare), metrics.roc_auc_score),
        "omnibus": (of(ca.omnibus), None),
        "covariance": (of(ca.covariance), None),
        "placements": (of(ca.placements), None),
        "compare_groups": (of(ca.compare_groups, between="group"), None),
        "heterogeneity": (of(ca.heterogeneity, by="group", reference="m0"), None),
        "plan": (of(ca.plan, delta=0.01, reference="m0"), None),
        "roc_curve": (of(ca.roc_curve), partial(metrics.roc_curve, drop_intermediate=False)),
        "pr_curve": (of(ca.pr_curve), metrics.precision_recall_curve),
        "calibration_curve": (
            of(ca.calibration_curve),
            partial(calibration.calibration_curve, n_bins=10, strategy="quantile"),
        ),
        "calibration_curve, smooth": (of(ca.calibration_curve, strategy="smooth"), None),
        "calibration_curve, isotonic": (of(ca.calibration_curve, strategy="isotonic"), None),
        "decision_curve": (of(ca.decision_curve, reference="m0"), None),
        "brier_decomposition": (of(ca.brier_decomposition), None),
        "backtest": (of(ca.backtest, grade="grade"), None),
        "recalibrate": (of(ca.recalibrate), _platt),
        "recalibrate, isotonic": (of(ca.recalibrate, method="isotonic"), _isotonic),
        "score_bands": (of(ca.score_bands), None),
        "confusion_matrix": (of(ca.confusion_matrix, threshold=0.2), at(metrics.confusion_matrix)),
        "psi": (partial(ca.psi, data[models], data[models]), _time_psi),
        "compare, average precision": (compare("average_precision"), metrics.average_precision_score),
        "compare, partial AUC": (
            compare("partial_auc(max_fpr=0.1)"),
            partial(metrics.roc_auc_score, max_fpr=0.1),
        ),
        "compare, Brier": (compare("brier"), metrics.brier_score_loss),
        "compare, log loss": (compare("log_loss"), metrics.log_loss),
        "compare, F-score": (compare("f_score(threshold=0.2)"), at(metrics.f1_score)),
        "compare, MCC": (compare("mcc(threshold=0.2)"), at(metrics.matthews_corrcoef)),
        **{
            f"compare, {name}": (compare(name), None)
            for name in (
                "normalized_entropy",
                "calibration_slope",
                "calibration_intercept",
                "oe_ratio",
                "ici",
            )
        },
        "compare, net benefit": (compare("net_benefit(threshold=0.2)"), None),
        "compare, KS, 128 resamples": (compare("ks", n_resamples=128), None),
        "compare, 128 permutations": (compare("auc", method="permutation", n_resamples=128), None),
        "compare, Venkatraman, 40 permutations": (compare("auc", method="venkatraman", n_resamples=40), None),
        "bootstrap, 128 resamples": (of(ca.bootstrap, n_resamples=128), None),
        "best_threshold, 128 resamples": (of(ca.best_threshold, n_resamples=128), None),
        "report": (of(ca.report, reference="m0"), None),
    }


def _row(case, rows, models, ours, peer, theirs, is_peer=True):
    return versus(case, rows, seconds(ours, FEW), peer, theirs, models=models) | {"is_peer": is_peer}


def calls():
    """The peers are timed on two of the models, and scaled up."""
    for rows, count in SHAPES:
        data, models = draw_varied(rows, count), [f"m{i}" for i in range(count)]

        def scaled(function, data=data, count=count):
            each = (partial(function, data["y"].to_numpy(), data[model].to_numpy()) for model in ("m0", "m1"))
            times = (call() if function is _time_psi else seconds(call, FEW / 4) for call in each)
            return sum(times) * count / 2

        bare = scaled(metrics.roc_auc_score)
        for name, (ours, theirs) in _cases(
            {"y_true": "y", "scores": models, "data": data}, data, models
        ).items():
            peer = "bare AUCs" if theirs is None else "rapidstats" if theirs is _time_psi else "scikit-learn"
            yield _row(name, rows, count, ours, peer, scaled(theirs) if theirs else bare, theirs is not None)


def _class_scores(y, classes, models):
    return {
        f"m{i}": softmax(RNG.normal(size=(len(y), classes)) + 2 * np.eye(classes)[y], axis=1)
        for i in range(models)
    }


def _each(function, y, scores):
    """The time of a function on the first model, times the number of models."""
    return seconds(partial(function, y, next(iter(scores.values()))), FEW) * len(scores)


def outcomes():
    """Survival and boxes are also timed beside their own peers, in `speed.survival` and `detection_study`."""
    for rows, count in [(1000, 2), (1000, 50), (300_000, 2), (30_000, 50)]:
        y = RNG.integers(5, size=rows)
        scores, classes = _class_scores(y, 5, count), {"labels": range(5), "reference": "m0"}
        for scheme in ("ovr", "ovo"):
            theirs = _each(partial(metrics.roc_auc_score, multi_class=scheme), y, scores)
            yield _row(
                f"five classes, {scheme}",
                rows,
                count,
                partial(ca.compare, y, scores, multi_class=scheme, **classes),
                "scikit-learn",
                theirs,
            )
        theirs = _each(lambda y, x: metrics.f1_score(y, x.argmax(axis=1), average="macro"), y, scores)
        yield _row(
            "five classes, macro-F1",
            rows,
            count,
            partial(ca.compare, y, scores, metric="f_score", **classes),
            "scikit-learn",
            theirs,
        )
        targets = RNG.random((rows, 5)) < scores["m0"]
        yield _row(
            "five labels",
            rows,
            count,
            partial(ca.compare, targets, scores, reference="m0"),
            "scikit-learn",
            _each(metrics.roc_auc_score, targets, scores),
        )
        risk = RNG.normal(size=rows)
        scores = {f"m{i}": expit(risk + RNG.normal(size=rows)) for i in range(count)}
        grades, time = (
            (risk + RNG.normal(size=rows)).round(),
            np.ceil(365 * RNG.exponential(size=rows) / np.exp(risk)),
        )
        yield _row(
            "Ordinal",
            rows,
            count,
            partial(ca.compare, ca.Ordinal(grades), scores),
            "scipy's Kendall tau",
            _each(stats.kendalltau, grades, scores),
        )
        outcome, bare = (
            ca.Survival(time, RNG.random(rows) < 0.6),
            _each(metrics.roc_auc_score, time < 365, scores),
        )
        for metric in ("c_index", "auc(time=365)", "brier(time=365)"):
            yield _row(
                f"Survival, {metric}",
                rows,
                count,
                partial(ca.compare, outcome, scores, metric=metric),
                "bare AUCs",
                bare,
                False,
            )
        for kind in (ca.Runs, ca.Readers, ca.Imputations):
            copies = {name: kind([own, np.sqrt(own) + RNG.random(rows) / 9]) for name, own in scores.items()}
            yield _row(
                f"{kind.__name__}, two of each",
                rows,
                count,
                partial(ca.compare, time < 365, copies),
                "bare AUCs",
                2 * bare,
                False,
            )
    for images, count in [(100, 2), (100, 50), (3000, 2)]:
        truth, found = make_scenes(RNG, images, 20, [Detector()] * count)
        call = partial(ca.compare, ca.Boxes(truth, images=range(images)), dict(enumerate(found)))
        yield {"case": "Boxes, 20 classes", "rows": images, "models": count, "seconds": seconds(call, FEW)}


def many():
    """Calls with very many groups, classes, models or plans."""
    data = draw_varied(100_000, 100).assign(site=RNG.integers(1000, size=100_000))
    models, given = [f"m{i}" for i in range(100)], {"y_true": "y", "data": data}
    bare = _each(metrics.roc_auc_score, data["y"], {"m0": data["m0"]})
    by_site = seconds(
        lambda: [
            peers.bare_aucs(own["y"], own[["m0", "m1"]].to_dict("series"))()
            for _, own in data.groupby("site")
        ],
        0,
    )
    for name, (call, count, theirs) in {
        "1,000 segments": (partial(ca.compare, by="site"), 2, by_site),
        "1,000 segments, heterogeneity": (partial(ca.heterogeneity, by="site"), 2, by_site),
        "1,000 groups, all pairs": (partial(ca.compare_groups, between="site"), 2, by_site),
        "1,000 groups, max-t against one": (
            partial(ca.compare_groups, between="site", reference=0, p_adjust="max-t"),
            2,
            by_site,
        ),
        "100 models, max-t": (partial(ca.compare, p_adjust="max-t"), 100, 100 * bare),
        "100 models, leaderboard": (lambda **given: ca.leaderboard(ca.compare(**given)), 100, 100 * bare),
        "100 models, report as HTML": (lambda **given: ca.report(**given).render(), 100, 100 * bare),
    }.items():
        yield _row(
            name, len(data), count, partial(call, scores=models[:count], **given), "bare AUCs", theirs, False
        )
    y = RNG.permutation(30_000) % 300
    scores, few = _class_scores(y, 300, 2), y < 30
    part = {model: own[few, :30] / own[few, :30].sum(axis=1, keepdims=True) for model, own in scores.items()}
    theirs = _each(partial(metrics.roc_auc_score, multi_class="ovo"), y[few], part) * 300 * 299 / (30 * 29)
    ours = partial(ca.compare, y, scores, multi_class="ovo", labels=range(300))
    yield _row("300 classes, one against one", len(y), 2, ours, "scikit-learn, scaled up from 30", theirs)


def without_rows():
    """Calls on summaries, results and streams."""
    data, folder = draw_varied(1000, 50), tempfile.TemporaryDirectory()
    grid = {
        "auc": np.linspace(0.6, 0.9, 25),
        "delta": np.linspace(0.01, 0.05, 20),
        "prevalence": np.linspace(0.01, 0.5, 20),
    }
    plan = ca.plan(auc=0.8, delta=0.02)
    found = {
        "hanley_mcneil": partial(ca.hanley_mcneil, 0.8, 100, 900, reference=0.75, correlation=0.7),
        "plan, one": partial(ca.plan, auc=0.8, delta=0.02, correlation=0.7),
        "plan, 10,000": partial(ca.plan, **grid, correlation=0.7, power=0.8),
        "plan_validation": partial(ca.plan_validation, prevalence=0.1, auc=0.8),
        "plan_sentences": partial(ca.plan_sentences, plan),
        "load_demo": ca.load_demo,
        "RunningAUC, 1,000 rows": lambda: ca.RunningAUC().update(data["y"], data["m0"]).estimate(),
    }
    for count in (2, 50):
        models = [f"m{i}" for i in range(count)]
        result, runs = ca.compare("y", models, data=data), pd.DataFrame(RNG.random((30, count)))
        data[models].to_csv(path := Path(folder.name, f"{count}.csv"), index_label="id")
        readers = (
            ca.table,
            ca.leaderboard,
            ca.significance_matrix,
            ca.verdict_sentences,
            ca.verdict_summary,
            ca.detectable_difference,
            ca.flatten,
        )
        own = {call.__name__: partial(call, result) for call in readers}
        own |= {call.__name__: partial(call, runs) for call in (ca.compare_runs, ca.benchmark_table)}
        own |= {
            "passing": partial(ca.passing, result[result["reference"] == "m0"]),
            "predictions, 5 folds": partial(
                ca.predictions, dict.fromkeys(models, naive_bayes.GaussianNB()), data[["m0"]], data["y"], cv=5
            ),
            "save_table, Excel": partial(ca.save_table, result, Path(folder.name, "table.xlsx")),
            "save_table, Word": partial(ca.save_table, result, Path(folder.name, "table.docx")),
            "read": partial(ca.read, path, numbers=models),
            "join": partial(ca.join, data[["y"]].reset_index(names="id"), path, on="id", numbers=models),
        }
        found |= {f"{name}, {count} models": call for name, call in own.items()}
    with folder:
        yield from ({"case": name, "seconds": seconds(call, FEW)} for name, call in found.items())


def _drawn(draw):
    figure = Figure(layout="constrained")
    draw(figure.subplots())
    figure.savefig(io.BytesIO(), format="png")


def plots():
    """From the rows to a PNG image. The yardstick is scikit-learn's plot of the ROC curves."""
    for rows, count in SHAPES:
        data, models = draw_varied(rows, count), [f"m{i}" for i in range(count)]
        given = {"scores": models, "data": data}
        outcome = ca.Survival(RNG.integers(1, 100, rows), "y", censoring="marginal")

        def of(call, given=given, y="y", **options):
            return partial(call, y, **given, **options)

        def display(kind, data=data, models=models):
            return seconds(
                partial(
                    _drawn, lambda ax: [kind.from_predictions(data["y"], data[x], ax=ax) for x in models]
                ),
                0,
            )

        theirs = {
            "plot_roc": display(metrics.RocCurveDisplay),
            "plot_pr": display(metrics.PrecisionRecallDisplay),
            "plot_calibration": display(calibration.CalibrationDisplay),
        }
        for plot, frame in {
            **dict.fromkeys((ca.plot_roc, ca.plot_cap, ca.plot_ks), of(ca.roc_curve)),
            ca.plot_pr: of(ca.pr_curve),
            ca.plot_calibration: of(ca.calibration_curve),
            ca.plot_decision: of(ca.decision_curve),
            ca.plot_forest: of(ca.compare, reference="m0"),
            ca.plot_bootstrap: of(ca.bootstrap, n_resamples=128),
            ca.plot_power: of(ca.plan, reference="m0", delta=0.01, n=[10**4, 10**5, 10**6]),
            ca.plot_over_time: of(ca.estimate, y=outcome, metric=[f"auc(time={t})" for t in (20, 40, 60)]),
            ca.plot_ranks: partial(ca.compare_runs, data[models][:30]),
        }.items():
            name, ours = (
                plot.__name__,
                partial(_drawn, lambda ax, plot=plot, frame=frame: plot(frame(), ax=ax)),
            )
            yield _row(
                name, rows, count, ours, "scikit-learn", theirs.get(name, theirs["plot_roc"]), name in theirs
            )
