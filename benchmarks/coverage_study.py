"""How often does a limit of the default interval lie on the wrong side of the true value?

    python benchmarks/coverage_study.py [auc metrics designs sampling clusters refitting curves] [--scale 0.2]

That one-sided error is what a gate risks, and is 2.5% for a 95% interval. Power is the chance of rejecting
a value that lies 2.8 true standard errors from the truth. Each simulated study is one segment of a single
public call. At full scale the results go to results/coverage_<part>.csv.
"""

import argparse
import itertools
from pathlib import Path

import designs
import numpy as np
import pandas as pd
from populations import populations
from scipy.special import expit, ndtr, ndtri

import compare_auc as ca

RESULTS = Path(__file__).with_name("results")
Z = ndtri(0.975)


def error(low, high, truth):
    """The larger of the two one-sided errors."""
    return max((low > truth + 1e-12).mean(), (high < truth - 1e-12).mean())


def power(low, high, truth, distance):
    return ((low > truth - distance).mean() + (high < truth + distance).mean()) / 2


def judge(frame, column, truth):
    frame = frame.dropna(subset="conf_low")
    value, arm = frame[column], Z * frame["std_error"]
    ours, wald = (frame["conf_low"], frame["conf_high"]), (value - arm, value + arm)
    distance = (Z + ndtri(0.8)) * value.std()
    return {
        "error": error(*ours, truth),
        "error_wald": error(*wald, truth),
        "power": power(*ours, truth, distance),
        "power_wald": power(*wald, truth, distance),
        "widened": frame["widened"].mean(),
    }


def true_values(whole, **options):
    return ca.estimate(**whole, **options, n_resamples=2)["estimate"].to_numpy()


def judge_all(studies, truth, **options):
    """A row for each of the two models, and one for their difference."""
    each = ca.estimate(**studies, **options)
    for place in (0, 1):
        yield {"quantity": "one model"} | judge(each[place::2], "estimate", truth[place])
    both = ca.compare(**studies, **options, p_adjust=None)
    yield {"quantity": "difference"} | judge(both, "difference", truth[1] - truth[0])


def drawn(population, n_pos, n_neg, draws, rng, fixed):
    """The setting, and the arguments for its studies and for its population."""
    pair = {"y_true": "y", "scores": ["a", "b"]}
    return (
        {"population": population.name, "half": population.half, "n_pos": n_pos, "n_neg": n_neg},
        pair | {"data": population.draw(n_pos, n_neg, draws, rng, fixed=fixed), "by": "study"},
        pair | {"data": population.whole(n_pos / (n_pos + n_neg)), "sample_weight": "weight"},
    )


def auc(rng, scale):
    for population, n_pos, ratio in itertools.product(populations(), (10, 20, 50, 200), (1, 10)):
        draws = int(scale * (4000 if n_pos < 200 else 2000))
        setting, studies, whole = drawn(population, n_pos, ratio * n_pos, draws, rng, fixed=True)
        truth = true_values(whole)
        *single, difference = judge_all(studies, truth)
        strict = ca.compare(**studies, p_adjust=None, confidence_level=0.995)
        difference["error_strict"] = error(strict["conf_low"], strict["conf_high"], truth[1] - truth[0])
        yield from (setting | row for row in (*single, difference))


def metric_list(prevalence, rows):
    rates = ("sensitivity", "specificity", "precision", "accuracy", "f_score")
    return [
        *("brier", "log_loss", "partial_auc(max_fpr=0.1)", "partial_auc(min_tpr=0.8)", "average_precision"),
        *(f"{name}(threshold={prevalence:.3f})" for name in rates),
        *("ks", "sensitivity(specificity=0.9)", "specificity(sensitivity=0.9)"),
        f"precision(k={round(rows * prevalence)})",
    ]


def metrics(rng, scale):
    for population, (n_pos, n_neg) in itertools.product(populations(), [(50, 50), (50, 500), (200, 2000)]):
        setting, studies, whole = drawn(population, n_pos, n_neg, int(1000 * scale), rng, fixed=False)
        prevalence = n_pos / (n_pos + n_neg)
        names = metric_list(prevalence, n_pos + n_neg)
        truths = true_values(whole, metric=metric_list(prevalence, len(whole["data"]))).reshape(-1, 2)
        options = studies | {"metric": names, "n_resamples": 256, "rng": rng}
        each, both = ca.estimate(**options), ca.compare(**options, p_adjust=None)
        for place, (name, truth) in enumerate(zip(names, truths, strict=True)):
            rows = [
                ("one model", judge(each[2 * place + model :: 2 * len(names)], "estimate", truth[model]))
                for model in (0, 1)
            ]
            rows.append(("difference", judge(both[place :: len(names)], "difference", truth[1] - truth[0])))
            yield from (setting | {"metric": name, "quantity": kind} | row for kind, row in rows)


def study_designs(rng, scale):
    draws, found = int(2000 * scale), populations()
    for design in itertools.chain(
        designs.demo_dates(draws, rng),
        designs.made_up_clusters(draws, rng),
        designs.broken_clusters(draws, rng),
        designs.weights(found, draws, rng),
        designs.folds(found, draws, rng),
        designs.classes(draws, rng),
    ):
        variants = [("", {})]
        if "dates" in design.name:
            variants += [(f", {name}", {"metric": name}) for name in ("brier", "average_precision")]
        if "unequal" in design.name:
            variants.append((", bootstrap", {"method": "bootstrap", "n_resamples": 512, "rng": rng}))
        for suffix, options in variants:
            truth = true_values(design.whole, metric=options.get("metric", "auc"))
            setting = {"design": design.name + suffix, "setting": design.setting}
            yield from (setting | row for row in judge_all(design.studies, truth, **options))


def judge_designs(half, design, metric, truth):
    setting = {"half": half, "design": design.name, "setting": design.setting, "metric": metric}
    return (setting | row for row in judge_all(design.studies, truth, metric=metric))


def sampling(rng, scale):
    """The AUC and average precision under unequal sampling, and partial AUCs with few rows in range."""
    draws = int(400 * scale)
    for population in populations():
        for metric, source in (
            ("auc", designs.sampling_schemes),
            ("average_precision", designs.downsampled_negatives),
        ):
            found = list(source(population, draws, rng))
            truth = true_values(found[0].whole, metric=metric)
            for design in found:
                yield from judge_designs(population.half, design, metric, truth)
        for metric, n_pos, n_neg in (
            ("partial_auc(max_fpr=0.1)", 200, 50),
            ("partial_auc(min_tpr=0.9)", 50, 500),
        ):
            _, studies, whole = drawn(population, n_pos, n_neg, draws, rng, fixed=True)
            design = designs.Design("five rows in range", population.name, studies, whole)
            yield from judge_designs(population.half, design, metric, true_values(whole, metric=metric))


def clusters(rng, scale):
    for half, design in designs.real_clusters(int(500 * scale), rng):
        yield from judge_designs(half, design, "auc", true_values(design.whole))


def refitting(rng, scale):
    """Two-sided rejections of two equally good learners, in cross-validation that really refits them."""
    for rows, n_folds, features, signal in itertools.product((150, 600), (5, 10), (2, 20), (0, 1)):
        result = ca.compare(**designs.refitted(rows, n_folds, features, signal, int(2000 * scale), rng))
        setting = {"rows": rows, "folds": n_folds, "features": features, "signal": signal}
        yield setting | {
            "size": (result["p_value"] < 0.05).mean(),
            "size_wald": (result["p_wald"] < 0.05).mean(),
        }


def curves(rng, scale):
    """The ROC band, Youden's threshold and a calibration bin, for calibrated binormal scores."""
    draws, shift = int(1000 * scale), np.sqrt(2) * ndtri(0.8)
    for clusters, size in ((300, 1), (10, 40), (25, 40)):
        cluster = np.repeat(np.arange(draws * clusters), size)
        y = rng.random(len(cluster)) < rng.beta(4, 4, draws * clusters)[cluster]
        shared = rng.normal(size=(draws * clusters, 2))[cluster, y.astype(int)]
        x = np.sqrt(0.7) * rng.normal(size=len(y)) + np.sqrt(0.3) * shared + shift * y
        options = {"y_true": y, "scores": expit(shift * x - shift**2 / 2), "by": cluster // clusters}
        options |= {"cluster": cluster} if size > 1 else {}
        row, curve = {"clusters": clusters, "size": size}, ca.roc_curve(**options, bands=True)
        for fpr in (0.1, 0.5):
            point = curve[curve["fpr"] <= fpr].groupby("segment").last()
            row[f"band_at_{fpr}"] = error(
                point["conf_low"], point["conf_high"], ndtr(shift + ndtri(point["fpr"]))
            )
        best = ca.best_threshold(**options, n_resamples=512, rng=rng)
        upper = ca.calibration_curve(**options, n_bins=2, strategy="uniform").query("bin == 2")
        yield row | {
            "threshold": error(best["conf_low"], best["conf_high"], 0.5),
            "calibration": error(upper["conf_low"], upper["conf_high"], ndtr(shift / 2)),
        }


PARTS = {
    "auc": auc,
    "metrics": metrics,
    "designs": study_designs,
    "sampling": sampling,
    "clusters": clusters,
    "refitting": refitting,
    "curves": curves,
}


def run(parts, description):
    """Run the parts that the command line names. Each is a function of a generator and a scale."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument(
        "--scale", type=float, default=1, help="a share of the usual draws; nothing is stored"
    )
    arguments = parser.parse_args()
    for part in arguments.parts:
        result = pd.DataFrame(parts[part](np.random.default_rng(list(part.encode())), arguments.scale))
        shown = result if len(result) < 200 else result.describe()
        print(part, shown.round(4).to_string(), sep="\n", flush=True)
        if arguments.scale == 1:
            result.round(4).to_csv(RESULTS / f"coverage_{part}.csv", index=False)


if __name__ == "__main__":
    run(PARTS, __doc__)
