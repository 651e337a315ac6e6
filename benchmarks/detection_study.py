"""Measure the coverage of the intervals for mAP, and the speed beside hotcoco.

    python benchmarks/detection_study.py coverage [--draws 500] [--method bootstrap]
    python benchmarks/detection_study.py speed [--peer-resamples 2000]

Each prints a table, and `--output` writes it as CSV. The speeds need hotcoco and a quiet machine.
"""

import argparse
import contextlib
import io
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from detection_scenes import Detector, as_coco, as_records, make_scenes

import compare_auc as ca
from compare_auc.inference.contrasts import paired
from compare_auc.inference.estimate_columns import estimate_rows
from compare_auc.inference.estimation import study_of
from compare_auc.inputs.request import Request
from compare_auc.inputs.validate import read_sample
from compare_auc.settings import Settings

POPULATION = 60_000
DETECTORS = {
    "old": Detector(),
    "similar": Detector(skill=1.1, jitter=0.066),
    "unlike": Detector(skill=1.6, jitter=0.09, false_positives=30, least_score=0.3),
}
# Classes, images in a study, frames in a video, and the tail and handicap of `make_scenes`.
SETTINGS = [
    (2, 100, 1, 1, 0.8),
    (80, 100, 1, 1, 0.8),
    (80, 100, 1, 1.5, 0.8),
    (80, 100, 1, 1.5, 2.5),
    (80, 500, 1, 1, 0.8),
    (2, 30, 1, 1, 0.8),
    (10, 200, 10, 1, 0.8),
]


def _intervals(truth, models, cluster, settings):
    """The limits for each model, then for each later model minus the first, from one pass over the data."""
    study = study_of(read_sample(Request(truth, models, cluster=cluster)), settings)
    own, later = estimate_rows(study, study.evidence[0], settings)[1], np.arange(1, len(models))
    contrasts = paired(study, study.evidence[0], 0 * later, later, settings)
    low, high = contrasts.interval(settings).limits(settings.alpha / 2)
    return [
        np.append(own["estimate"], contrasts.estimates.value),
        np.append(own["std_error"], np.sqrt(contrasts.estimates.variance)),
        np.append(own["conf_low"], low),
        np.append(own["conf_high"], high),
    ]


def _coverage_in(n_classes, n_images, frames, tail, handicap, draws, settings):
    """Draw studies from a large finite population, whose mAP over all its classes is the truth."""
    rng = np.random.default_rng([1, n_classes, n_images])
    truth, results = make_scenes(rng, POPULATION, n_classes, DETECTORS.values(), frames, tail, handicap)
    everything = ca.Boxes(truth, images=range(POPULATION))
    exact = ca.estimate(everything, results, metric=settings.metric, workers=1)["estimate"].to_numpy()
    exact = np.append(exact, exact[1:] - exact[0])
    tables = [truth, *results]
    starts = [np.searchsorted(table["image_id"], np.arange(POPULATION + 1)) for table in tables]
    found = []
    for _ in range(draws):
        videos = rng.choice(POPULATION // frames, n_images // frames, replace=False)
        images = (videos[:, None] * frames + np.arange(frames)).ravel()
        own, *detections = (
            table.take(np.concatenate([np.arange(start[i], start[i + 1]) for i in images]))
            for table, start in zip(tables, starts, strict=True)
        )
        boxes = ca.Boxes(own, images=images, classes=range(n_classes))
        found.append(_intervals(boxes, detections, images // frames if frames > 1 else None, settings))
    estimate, error, low, high = np.array(found).swapaxes(0, 1)
    names = list(DETECTORS)
    return pd.DataFrame(
        {
            **{"classes": n_classes, "images": n_images, "frames": frames},
            **{"tail": tail, "handicap": handicap, "draws": draws},
            "quantity": [*names, *(f"{name} - {names[0]}" for name in names[1:])],
            "truth": exact,
            "bias": estimate.mean(axis=0) - exact,
            "sd": estimate.std(axis=0, ddof=1),
            "mean_se": error.mean(axis=0),
            "width": (high - low).mean(axis=0),
            "too_high": (low > exact).mean(axis=0),
            "too_low": (high < exact).mean(axis=0),
            "coverage": ((low <= exact) & (exact <= high)).mean(axis=0),
            "wald_coverage": (np.abs(estimate - exact) <= 1.96 * error).mean(axis=0),
        }
    )


def coverage(options):
    settings = Settings(options.metric, options.method, options.interval, n_resamples=500, rng=0, workers=1)
    return pd.concat([_coverage_in(*own, options.draws, settings) for own in SETTINGS[: options.settings]])


def _write_files(folder):
    """5,000 images of 80 classes, and about 500,000 detections for each of two models."""
    detectors = [Detector(false_positives=94), Detector(skill=1.1, false_positives=94)]
    truth, results = make_scenes(np.random.default_rng(0), 5000, 80, detectors)
    contents = {"truth": as_coco(truth, 5000, 80), "a": as_records(results[0]), "b": as_records(results[1])}
    for name, content in contents.items():
        (folder / f"{name}.json").write_text(json.dumps(content))


def _our_twelve(truth, a, b, resamples):
    return ca.estimate(ca.Boxes(truth), a, metric="coco")["estimate"].tolist()


def _our_comparison(truth, a, b, resamples):
    return ca.compare(ca.Boxes(truth), [a, b], method="bootstrap", n_resamples=resamples)[
        "difference"
    ].tolist()


def _our_twelve_comparisons(truth, a, b, resamples):
    options = {"metric": "coco", "method": "bootstrap", "n_resamples": resamples}
    return ca.compare(ca.Boxes(truth), [a, b], **options)["difference"].tolist()


def _evaluated(truth, *results):
    import hotcoco

    boxes = hotcoco.COCO(truth)
    evaluations = [hotcoco.COCOeval(boxes, boxes.load_res(own), "bbox") for own in results]
    for evaluation in evaluations:
        evaluation.evaluate()
    return evaluations


def _peer_twelve(truth, a, b, resamples):
    (evaluation,) = _evaluated(truth, a)
    evaluation.accumulate()
    evaluation.summarize()
    return list(evaluation.stats)


def _peer_comparison(truth, a, b, resamples):
    import hotcoco

    return [hotcoco.compare(*_evaluated(truth, a, b), n_bootstrap=resamples)["deltas"]["AP"]]


JOBS = {
    "twelve numbers, compare_auc": _our_twelve,
    "twelve numbers, hotcoco": _peer_twelve,
    "paired resamples of mAP, compare_auc": _our_comparison,
    "paired resamples of all twelve, compare_auc": _our_twelve_comparisons,
    "paired resamples of all twelve, hotcoco": _peer_comparison,
}


def time_job(options):
    """Time one job from its files, in a process of its own, after a short run that loads its code."""
    job, files = JOBS[options.job], [str(options.folder / f"{name}.json") for name in ("truth", "a", "b")]

    def timed(resamples):
        start, cpu = time.perf_counter(), time.process_time()
        with contextlib.redirect_stdout(io.StringIO()):
            values = job(*files, resamples)
        return time.perf_counter() - start, time.process_time() - cpu, values[0]

    timed(2)
    if options.job.startswith("twelve"):
        seconds, cpu, value = min(timed(0) for _ in range(3))
    else:
        resamples = options.peer_resamples if options.job.endswith("hotcoco") else 2000
        seconds, cpu, value = timed(resamples)
        if resamples != 2000:  # scale up only the part that grows with the resamples
            fixed = np.array(timed(0)[:2])
            seconds, cpu = fixed + ([seconds, cpu] - fixed) * 2000 / resamples
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        json.dumps({"job": options.job, "seconds": seconds, "cpu": cpu, "peak_mb": megabytes, "first": value})
    )


def speed(options):
    def run(*arguments):
        command = [sys.executable, __file__, *arguments, "--folder", folder]
        command += ["--peer-resamples", str(options.peer_resamples)]
        return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout

    with tempfile.TemporaryDirectory() as folder:
        run("files")  # in another process, since a child's peak memory starts from its parent's
        rows = [json.loads(run("job", "--job", job).splitlines()[-1]) for job in JOBS]
    return pd.DataFrame(rows).assign(cores=os.cpu_count(), peer_resamples=options.peer_resamples)


def main():
    tasks = {"coverage": coverage, "speed": speed, "job": time_job, "files": lambda x: _write_files(x.folder)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=tasks)
    parser.add_argument("--draws", type=int, default=500)
    parser.add_argument("--settings", type=int, help="run only the first few settings")
    parser.add_argument("--peer-resamples", type=int, default=2000, help="fewer are scaled up to 2,000")
    for name in ("--metric", "--method", "--interval", "--job"):
        parser.add_argument(name)
    for name in ("--output", "--folder"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    if (table := tasks[options.task](options)) is not None:
        print(table.round(4).to_string(index=False))
        if options.output:
            table.round(5).to_csv(options.output, index=False)


if __name__ == "__main__":
    main()
