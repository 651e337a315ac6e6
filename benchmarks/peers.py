"""What a user would run instead. Each function prepares its input, and returns the call to time."""

import pickle
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from scipy import stats
from sklearn import metrics
from timing import seconds
lazy import fast_cindex
lazy import polars as pl
lazy import polars_ds
lazy from MLstatkit import Delong_test

PYTHON_314 = Path(__file__).parents[1] / ".venv-peers" / "bin" / "python"  # created by `make bench`
RSCRIPT = shutil.which("Rscript")
PROC = """
suppressMessages(library(pROC))
columns <- matrix(readBin(commandArgs(TRUE)[1], "double", 3e8), ncol = 3)
y <- columns[, 1]; a <- columns[, 2]; b <- columns[, 3]
curve <- function(x) roc(y, x, levels = 0:1, direction = "<")
test <- function() roc.test(curve(a), curve(b), method = "delong")
"""
CONCORDANCE = """
library(survival)
columns <- matrix(readBin(commandArgs(TRUE)[1], "double", 3e8), ncol = 4)
y <- columns[, 1]
test <- function() concordancefit(Surv(y, columns[, 2]), columns[, 3:4], reverse = TRUE)
"""
TIMING = """
times <- max(1, 2e5 %/% length(y))
once <- function() system.time(for (i in seq_len(times)) test())[["elapsed"]]
cat(min(replicate(if (length(y) > 1e6) 1 else 3, once())) / times)
"""


def time_in_python_314(case, *arguments):
    """Return the seconds of `prepare_<case>` in peers_314.py, timed inside that process."""
    script = Path(__file__).with_name("peers_314.py")
    request = pickle.dumps((case, arguments))
    return float(subprocess.check_output([PYTHON_314, script], input=request))


def time_single_auc(y, score):
    """Return each peer's seconds for one AUC."""
    frame = pl.DataFrame({"y": y.astype(np.uint32), "score": score})
    return {
        "scors": time_in_python_314("scors_auc", y, score),
        "rapidstats": time_in_python_314("rapidstats_auc", y, score),
        "polars-ds": seconds(lambda: frame.select(polars_ds.query_roc_auc("y", "score"))),
        "scikit-learn": seconds(lambda: metrics.roc_auc_score(y, score)),
    }


def bare_aucs(y, scores):
    return lambda: [metrics.roc_auc_score(y, score) for score in scores.values()]


def sorts(scores):
    return lambda: [np.sort(score) for score in scores.values()]


def midrank_delong(y, scores):
    @np.errstate(invalid="ignore")  # identical rankings give 0 / 0
    def test():
        m, n, own, other = y.sum(), (~y).sum(), [], []
        for score in scores.values():
            ranks = stats.rankdata(score)
            own.append((ranks[y] - stats.rankdata(score[y])) / n)
            other.append(1 - (ranks[~y] - stats.rankdata(score[~y])) / m)
        covariance, auc = np.cov(own) / m + np.cov(other) / n, np.mean(own, axis=1)
        variance = covariance[0, 0] + np.diag(covariance)[1:] - 2 * covariance[0, 1:]
        return 2 * stats.norm.sf(np.abs(auc[1:] - auc[0]) / np.sqrt(variance))

    return test


def mlstatkit(y, scores):
    labels = y.astype(int)
    return lambda: Delong_test(labels, *scores.values())


def r_seconds(program, columns):
    """Timed inside R, so that starting R and reading the data do not count. None without its package."""
    if RSCRIPT is None:
        return None
    with tempfile.TemporaryDirectory() as folder:
        script, data = Path(folder, "time.R"), Path(folder, "data.bin")
        script.write_text(program + TIMING)
        np.array(columns, np.float64).tofile(data)
        result = subprocess.run([RSCRIPT, script, data], capture_output=True, text=True)
    return None if result.returncode else float(result.stdout)


def proc_seconds(y, scores):
    return r_seconds(PROC, [y, *scores.values()])


def concordance_seconds(time, event, scores):
    return r_seconds(CONCORDANCE, [time, event, *scores])


def bare_c_indices(time, event, scores):
    def both():
        return [fast_cindex.cindex(time, score, event) for score in scores]

    both()  # its first call compiles, which is not to be timed
    return both


def sklearn_loop(y, scores, resamples):
    def loop():
        rng = np.random.default_rng(0)
        for _ in range(resamples):
            rows = rng.integers(len(y), size=len(y))
            for score in scores.values():
                metrics.roc_auc_score(y[rows], score[rows])

    return loop
