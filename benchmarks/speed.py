"""Time the public calls and the command beside their peers, in one run.

    python benchmarks/speed.py [PART ...]

Each figure is the best of several runs on freshly drawn data. Results go to results/speed_<part>.csv;
`ratio` is the peer's time over ours, and `target` is the ratio aimed at. Without a part, all are run.
"""

import os
import platform
import re
import sys
import tracemalloc
from functools import partial
from pathlib import Path

import llvmlite.binding
import numpy as np
import pandas as pd
import peers
from every_call import calls, many, outcomes, plots, without_rows
from every_command import commands
from scipy.special import expit
from timing import RNG, draw, seconds, versus

import compare_auc as ca
from compare_auc.inference.looks import OBrienFleming

RESULTS = Path(__file__).with_name("results")
SIZES = (1000, 100_000, 1_000_000)


def core():
    """The labels are boolean, which suits the peers best. Each row of targets is for one size."""
    for rows, targets in {
        1000: (1, 2, 2),
        100_000: (5, 30, 50),
        10**6: (8, 50, 100),
        10**7: (5, 30, None),
    }.items():
        y, scores = draw(rows)
        times = peers.time_single_auc(y, scores["m0"])
        best = min(times, key=times.get)
        yield versus("auc", rows, partial(ca.auc, y, scores["m0"]), best, times[best], targets[0], models=1)
        ours = seconds(partial(ca.compare, y, scores), budget=1)
        yield versus("compare", rows, ours, "midranks", peers.midrank_delong(y, scores), targets[1])
        if rows < 10**7:
            yield versus("compare", rows, ours, "MLstatkit", peers.mlstatkit(y, scores), targets[2])
            if in_r := peers.proc_seconds(y, scores):
                yield versus("compare", rows, ours, "pROC", in_r, targets[2])


def cut_offs():
    """Whole comparisons, with 2,000 resamples where they need any, beside two values with no intervals."""
    for rows in SIZES:
        (y, scores), target = draw(rows), 2 if rows == SIZES[-1] else None
        bare = seconds(peers.bare_aucs(y, scores))
        yield versus(
            "best_threshold",
            rows,
            seconds(partial(ca.best_threshold, y, scores), 1),
            "two bare AUCs",
            bare,
            target,
        )
        for metric in ("ks", "sensitivity(specificity=0.9)", f"precision(k={rows // 20})"):
            ours = seconds(partial(ca.compare, y, scores, metric=metric), 1)
            yield versus(f"compare {metric}", rows, ours, "two bare AUCs", bare, target)
        ours = partial(ca.compare, y, scores, metric="average_precision")
        yield versus(
            "compare average_precision",
            rows,
            ours,
            "scors' two values",
            peers.time_in_python_314("scors_precisions", y, scores),
            target,
        )


def shapes(rows=1_000_000):
    y, scores = draw(rows)
    recodings = {
        "float32": lambda x: x.astype(np.float32),
        "integers": lambda x: (1000 * x).astype(np.int64),
        "heavy ties": lambda x: x.round(2),
        "both sorted": np.sort,
        "saturated": lambda x: expit(400 * (x - 0.1)),
        "crowded beside an outlier": lambda x: np.append(1 + x[1:] * 1e-10, 1e30),
    }
    cases = {
        name: (y, {model: recode(x) for model, x in scores.items()}) for name, recode in recodings.items()
    }
    cases["sorted"] = y[order := np.argsort(scores["m0"])], {model: x[order] for model, x in scores.items()}
    for name, data in (cases | {"balanced": draw(rows, prevalence=0.5)}).items():
        yield versus(name, rows, partial(ca.compare, *data), "midranks", peers.midrank_delong(*data), 5)


def bootstrap():
    """The peers' loops are timed on fewer resamples, and scaled up."""
    for rows in SIZES:
        (y, scores), few = draw(rows), min(2000, 10**8 // rows)
        for metric, target in (("auc", 5), ("average_precision", 4)):
            ours = seconds(partial(ca.compare, y, scores, metric=metric, method="bootstrap"))
            loop = peers.time_in_python_314("scors_bootstrap", y, scores, metric, few) * 2000 / few
            yield versus(f"bootstrap {metric}", rows, ours, "scors loop", loop, target)
            theirs = peers.time_in_python_314("rapidstats_bootstrap", y, scores, metric, few // 10)
            theirs *= 20_000 / few
            yield versus(f"bootstrap {metric}", rows, ours, "rapidstats", theirs, 5)
            if metric == "auc" and rows == 100_000:
                loop = seconds(peers.sklearn_loop(y, scores, 20)) * 100
                yield versus("bootstrap auc", rows, ours, "scikit-learn loop", loop, 200)


def designs(rows=1_000_000):
    y, scores = draw(rows)
    bare, users = seconds(peers.bare_aucs(y, scores)), RNG.integers(80_000, size=rows)
    cases = {
        "80,000 clusters": {"cluster": users},
        "1,000 segments": {"by": RNG.integers(1000, size=rows)},
        "10 folds": {"fold": RNG.integers(10, size=rows)},
        "weights": {"sample_weight": RNG.uniform(1, 50, rows)},
        "text labels": {"y_true": np.where(y, "late", "on time"), "pos_label": "late"},
        "group AUC of 80,000 users": {"cluster": users, "metric": "group_auc"},
    }
    for name, options in cases.items():
        yield versus(
            name,
            rows,
            partial(ca.compare, **{"y_true": y, "scores": scores} | options),
            "scikit-learn's AUCs",
            bare,
            2,
        )


def survival():
    """A paired C index with its test, on untied times of which half are censored."""
    for rows in SIZES:
        risk, noises = RNG.normal(size=rows), RNG.normal(size=(2, rows))
        own, leaving = RNG.exponential(size=rows) / np.exp(risk), RNG.exponential(size=rows)
        data, is_large = (np.minimum(own, leaving), own < leaving, list(risk + noises)), rows > 1000
        ours = seconds(partial(ca.compare, ca.Survival(*data[:2]), data[2]), 1)
        yield versus(
            "compare c_index", rows, ours, "fast-cindex", peers.bare_c_indices(*data), 3 if is_large else 1
        )
        if theirs := peers.concordance_seconds(*data):
            yield versus("compare c_index", rows, ours, "R survival", theirs, 25 if is_large else 1)
    time, event, scores = data
    for metric in ("c_index(weighting='uno', time=1)", "auc(time=1)", "brier(time=1)"):
        call = partial(ca.compare, ca.Survival(time, event), list(expit(scores)), metric=metric)
        yield versus(f"compare {metric}", rows, call, "fast-cindex", peers.bare_c_indices(*data))


def repetition(rows=1_000_000):
    """What runs and looks add to a comparison. A look's bound is timed afresh, as a CI job meets it."""
    y, scores = draw(rows, 20)
    columns = list(scores.values())
    runs = partial(ca.compare, y, {"a": ca.Runs(columns[:10]), "b": ca.Runs(columns[10:])})
    yield versus(
        "Ten runs of two recipes",
        rows,
        seconds(runs, 2),
        "20 plain models",
        seconds(partial(ca.compare, y, scores), 2),
        1,
    )
    plain = partial(ca.compare, *draw(1000))

    def afresh(**options):
        OBrienFleming.of.cache_clear()
        plain(**options)

    looks = {f"Look {count} of {count}": {"look": count, "n_looks": count} for count in (8, 20, 50)}
    for name, options in (looks | {"Anytime": {"interval": "anytime", "planned_n": 5000}}).items():
        yield versus(name, 1000, partial(afresh, **options), "One look", plain)


def memory():
    """Peak memory beyond the input, and how it and the time grow with the rows."""
    for name, options, sizes in (
        ("compare", {}, (10**6, 10**7)),
        ("bootstrap", {"method": "bootstrap", "n_resamples": 256}, (10**5, 10**6)),
    ):
        for rows in sizes:
            call = partial(ca.compare, *draw(rows), **options)
            taken = seconds(call)
            tracemalloc.start()
            call()
            yield {
                "case": name,
                "rows": rows,
                "seconds": taken,
                "bytes_a_row": tracemalloc.get_traced_memory()[1] / rows,
            }
            tracemalloc.stop()


PARTS = {
    part.__name__: part
    for part in (
        *(core, cut_offs, shapes, bootstrap, designs, survival, repetition, memory),
        *(calls, outcomes, many, without_rows, plots, commands),
    )
}


def machine():
    info = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    processor = f"{name[1] if name else platform.processor()} ({llvmlite.binding.get_host_cpu_name()})"
    versions = f"Python {platform.python_version()} and numpy {np.__version__}"
    return f"{os.cpu_count()} cores of {processor}, with {versions}"


if __name__ == "__main__":
    (RESULTS / "machine.txt").write_text(machine() + "\n")
    for part in sys.argv[1:] or PARTS:
        table = pd.DataFrame(PARTS[part]())
        print(
            part, table.to_string(index=False, na_rep="", float_format="{:.4g}".format), sep="\n", flush=True
        )
        table.to_csv(RESULTS / f"speed_{part}.csv", index=False, float_format="%.5g")
