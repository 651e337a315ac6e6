"""mAP and mAR against the COCO API."""

import copy
import json

import numpy as np
import pytest

import compare_auc as ca
from tests.detection.scenes import random_scenes


@pytest.fixture(scope="module")
def coco100(shared):
    folder = shared / "peers"
    answers = json.loads((folder / "answers.json").read_text())
    cases = {case["id"]: case for case in (answers if isinstance(answers, list) else answers["cases"])}
    return (
        ca.Boxes(folder / "coco100_truth.json"),
        {name: folder / f"coco100_{name}.json" for name in "ab"},
        cases,
    )


def twelve(truth, model, **options):
    return ca.estimate(truth, model, metric="coco", **options)["estimate"].tolist()


def test_the_twelve_numbers(coco100):
    truth, models, cases = coco100
    for name, path in models.items():
        assert twelve(truth, path) == pytest.approx(
            list(cases["coco100-stats"]["values"][name].values()), abs=1e-12
        )
    assert np.round(twelve(truth, models["a"]), 3).tolist() == list(
        cases["coco100-published"]["values"].values()
    )


def test_counts_give_what_copied_images_do(coco100):
    truth, models, cases = coco100
    case = cases["coco100-one-resample"]
    counts = np.array(case["settings"]["counts_by_ascending_image_id"])[
        truth.images["image_id"].argsort().argsort()
    ]
    for name, path in models.items():
        assert twelve(truth, path, counts=counts) == pytest.approx(
            list(case["values"][name].values()), abs=1e-12
        )


def test_standard_errors(coco100):
    truth, models, cases = coco100
    peer = cases["coco100-bootstrap"]["values"]
    assert ca.estimate(truth, models)["std_error"][0] == pytest.approx(peer["jackknife_se_a"], rel=0.02)
    assert ca.compare(truth, models)["std_error"][0] == pytest.approx(
        peer["jackknife_se_difference"], rel=0.02
    )
    options = {"method": "bootstrap", "interval": "percentile", "rng": 0}
    for call, name in ((ca.estimate, "a"), (ca.compare, "difference")):
        row = call(truth, models, **options).iloc[0]
        assert row["std_error"] == pytest.approx(peer[f"se_{name}"], rel=0.06)
        assert [row["conf_low"], row["conf_high"]] == pytest.approx(
            peer[f"percentile_{name}"], abs=row["std_error"] / 4
        )


def evaluated(truth, results, **parameters):
    coco, cocoeval = (pytest.importorskip(f"pycocotools.{name}") for name in ("coco", "cocoeval"))
    boxes = coco.COCO()
    boxes.dataset = copy.deepcopy(truth)
    boxes.createIndex()
    evaluation = cocoeval.COCOeval(boxes, boxes.loadRes(copy.deepcopy(results)), "bbox")
    vars(evaluation.params).update(parameters)
    evaluation.evaluate()
    evaluation.accumulate()
    return evaluation


@pytest.mark.parametrize("seed", range(30))
def test_random_scenes_against_pycocotools(seed):
    truth, models = random_scenes(seed, most=9) if seed else random_scenes(2, n_images=4, most=400)
    peer, boxes = evaluated(truth, models["a"]), ca.Boxes(truth)
    peer.summarize()
    assert np.nan_to_num(twelve(boxes, models["a"]), nan=-1) == pytest.approx(peer.stats, abs=1e-9)
    precision = peer.eval["precision"][..., 0, -1]
    by_class = ca.estimate(boxes, models["a"], average=None)
    assert by_class["class"].tolist() == ["class 2", "class 5", "class 7", "class 9"]
    assert by_class["estimate"].fillna(-1).tolist() == pytest.approx(precision.mean(axis=(0, 1)), abs=1e-9)
    curves = ca.pr_curve(boxes, models["a"], iou=0.5, average=None)
    assert curves["precision"].fillna(-1).tolist() == pytest.approx(precision[0].T.ravel(), abs=1e-9)


@pytest.mark.parametrize("iou", [0.1, 1 / 3, 1])
def test_any_iou_and_limit(iou):
    truth, models = random_scenes(5)
    precision = evaluated(truth, models["a"], iouThrs=np.array([iou]), maxDets=[2]).eval["precision"][
        ..., 0, 0
    ]
    result = ca.estimate(ca.Boxes(truth), models["a"], metric=ca.metrics.map(iou=iou, max_detections=2))
    assert result["estimate"][0] == pytest.approx(precision[precision > -1].mean(), abs=1e-9)


def test_no_detections_are_misses():
    truth, models = random_scenes(1)
    row = ca.estimate(ca.Boxes(truth), {"none": [], "a": models["a"]}).iloc[0]
    assert row["estimate"] == row["conf_low"] == 0 < row["conf_high"]
    assert "reverse" not in row["note"]
