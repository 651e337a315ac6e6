"""Measure the error rates and the power of the metrics of a model's own calls.

    python benchmarks/class_study.py [studies]

Each population is a table of the chances of (true class, reference's call, model's call), so its true values
are known exactly, from scikit-learn. A study is a multinomial draw from the table. It is kept if its rarest
class has 30 or more rows. Each study is a segment, so one call analyses them all.
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import metrics as sk

import compare_auc as ca

RESULTS = Path(__file__).parent / "results"
FEWEST = 30
METRICS = {
    "accuracy": ("accuracy", "macro", sk.accuracy_score),
    "balanced_accuracy": ("balanced_accuracy", "macro", sk.balanced_accuracy_score),
    "f_score": ("f_score", "macro", partial(sk.f1_score, average="macro")),
    "weighted f_score": ("f_score", "weighted", partial(sk.f1_score, average="weighted")),
    "mcc": ("mcc", "macro", sk.matthews_corrcoef),
}
# The expected rows of each class, the reference's recall of each, the share of its errors that the model
# mends, and the share of its right calls that the model spoils.
POPULATIONS = {
    "2 equal classes": ([35, 35], [0.8, 0.8], 0.4, 0.05),
    "2 classes, one rare": ([400, 33], [0.95, 0.6], 0.3, 0.02),
    "3 equal classes, weak": ([36] * 3, [0.5, 0.45, 0.4], 0.3, 0.2),
    "3 classes, nearly perfect": ([200, 80, 33], [0.99, 0.97, 0.93], 0.5, 0.005),
    "3 classes, alike models": ([200, 80, 33], [0.9, 0.7, 0.5], 0.05, 0.005),
    "5 unequal classes": ([300, 150, 80, 50, 33], [0.9, 0.8, 0.7, 0.6, 0.3], 0.3, 0.05),
    "20 equal classes": ([42] * 20, [0.65] * 20, 0.3, 0.1),
}
PLANNED = ("2 classes, one rare", "3 equal classes, weak", "5 unequal classes")


def population(sizes, recalls, mended, spoilt):
    """The table's cells. A wrong call goes to another class in proportion to the classes' sizes."""
    shares, same = np.array(sizes) / sum(sizes), np.eye(len(sizes))
    wrong = shares * (1 - same) / (1 - shares[:, None])
    first = same * recalls + wrong * (1 - np.array(recalls)[:, None])
    after_right = (1 - spoilt) * same + spoilt * wrong
    after_wrong = mended * same[:, None] + (1 - mended) * same[None]
    second = np.where(same[..., None] > 0, after_right[:, None], after_wrong)
    chance = shares[:, None, None] * first[..., None] * second
    y, old, new = np.nonzero(chance)
    return pd.DataFrame({"y": y, "old": old, "new": new, "chance": chance[y, old, new]})


def true_values(cells, name):
    function = METRICS[name][2]
    if name == "f_score" and cells["y"].max() == 1:
        function = sk.f1_score
    return np.array(
        [function(cells["y"], cells[one], sample_weight=cells["chance"]) for one in ("old", "new")]
    )


def draw(cells, rows, count, rng, fewest=0):
    members, kept = np.eye(cells["y"].max() + 1)[cells["y"]], []
    while sum(map(len, kept)) < count:
        counts = rng.multinomial(rows, cells["chance"] / cells["chance"].sum(), count)
        kept.append(counts[(counts @ members).min(axis=1) >= fewest])
    counts = np.concatenate(kept)[:count]
    study, cell = np.nonzero(counts)
    return cells.iloc[cell].assign(study=study, n=counts[study, cell]).reset_index(drop=True)


def analyse(call, studies, name, **options):
    metric, average, _ = METRICS[name]
    return call("y", ["old", "new"], data=studies, counts="n", metric=metric, average=average, **options)


def error_rates(count, rng):
    for title, setting in POPULATIONS.items():
        cells = population(*setting)
        studies = draw(cells, sum(setting[0]), count, rng, FEWEST)
        for name in METRICS:
            truth = true_values(cells, name)
            estimates = analyse(ca.estimate, studies, name, by="study")
            results = {
                "reference": (estimates[::2], truth[0]),
                "model": (estimates[1::2], truth[1]),
                "difference": (analyse(ca.compare, studies, name, by="study"), truth[1] - truth[0]),
            }
            for quantity, (result, true) in results.items():
                errors = {
                    "too_high": (result["conf_low"] > true).mean(),
                    "too_low": (result["conf_high"] < true).mean(),
                }
                yield {"population": title, "metric": name, "quantity": quantity, **errors}


def powers(count, rng):
    """Plan for the true difference from a large pilot, so that what is measured is not the pilot's noise."""
    for title in PLANNED:
        cells = population(*POPULATIONS[title])
        pilot = draw(cells, 200_000, 1, rng)
        for name in METRICS:
            delta = np.diff(true_values(cells, name)).item()
            plan = analyse(ca.plan, pilot, name, delta=delta, power=0.8).iloc[0]
            studies = draw(cells, int(plan["n"]), count, rng)
            result = analyse(ca.compare, studies, name, by="study", p_adjust="none")
            reached = (result["verdict"] == ("better" if delta > 0 else "worse")).mean()
            yield {"population": title, "metric": name, "n": plan["n"], "planned": 0.8, "reached": reached}


def main(count=3000):
    for name, study in {"coverage_classes": error_rates, "power_classes": powers}.items():
        frame = pd.DataFrame(study(count, np.random.default_rng(15))).assign(studies=count)
        frame.to_csv(RESULTS / f"{name}.csv", index=False)
        print(frame.to_string())


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
