"""The jackknife against its definition, and the designs against the images that they stand for."""

import numpy as np
import pandas as pd
import pytest

import compare_auc as ca
from compare_auc.metrics.class_bias import bias_allowance
from tests.detection.scenes import copied, random_scenes

NUMBERS = ["estimate", "std_error", "conf_low", "conf_high"]


def whole_area(truth, results, counts):
    """The mean area under the interpolated curves, which rise by one step for each truth box."""
    truth, models = copied(truth, {"a": results}, counts)
    boxes, areas = ca.Boxes(truth), []
    sizes = ca.estimate(boxes, models, average=None).set_index("class")["n_boxes"]
    for name, curve in ca.pr_curve(boxes, models, iou=0.5, average=None).groupby("class"):
        if sizes[name]:
            levels = np.floor(100 * np.arange(1, sizes[name] + 1) / sizes[name] - 1e-9).astype(int)
            areas.append(curve["precision"].to_numpy()[levels].mean())
    return np.mean(areas)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("cluster", [None, "video"])
def test_the_standard_error_is_the_jackknifes(seed, cluster):
    truth, models = random_scenes(seed, most=5)
    boxes = ca.Boxes(truth)
    unit = boxes.images[cluster or "image_id"].to_numpy()
    kept = [(unit != own).astype(int) for own in np.unique(unit)]
    left_out = {
        "map(iou=0.5)": [whole_area(truth, models["a"], counts) for counts in kept],
        "mar": [
            ca.estimate(boxes, models["a"], metric="mar", counts=counts)["estimate"][0] for counts in kept
        ],
    }
    for metric, values in left_out.items():
        found = ca.estimate(boxes, models["a"], metric=metric, cluster=cluster)["std_error"][0]
        assert found == pytest.approx(np.sqrt((len(kept) - 1) * np.var(values)), rel=1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_counts_weights_and_segments(seed):
    truth, models = random_scenes(seed, tied=False)
    boxes, counts = ca.Boxes(truth), np.random.default_rng(seed).integers(0, 4, 12)
    copies, their_models = copied(truth, models, counts)
    expected = ca.estimate(ca.Boxes(copies), their_models, metric="coco")
    counted = ca.estimate(boxes, models, metric="coco", counts=counts)
    pd.testing.assert_frame_equal(counted[[*NUMBERS, "n_boxes"]], expected[[*NUMBERS, "n_boxes"]], atol=1e-9)
    weighted = ca.estimate(boxes, models, metric="coco", sample_weight=counts / 7)
    np.testing.assert_allclose(weighted["estimate"], expected["estimate"], atol=1e-9)
    segments = ca.estimate(boxes, models, by="night", cluster="video")
    night, their_models = copied(truth, models, boxes.images["night"].astype(int))
    alone = ca.estimate(ca.Boxes(night), their_models, cluster="video")
    np.testing.assert_allclose(segments.loc[segments["night"], NUMBERS], alone[NUMBERS], atol=1e-12)


@pytest.mark.parametrize("seed", range(4))
def test_copies_of_an_image_keep_their_tied_detections_together(seed):
    truth, models = random_scenes(seed, most=30)
    counts = np.random.default_rng(seed).integers(0, 4, 12)
    copies, their_models = copied(truth, models, counts)
    expected = ca.estimate(ca.Boxes(copies), their_models, metric="coco")["estimate"]
    counted = ca.estimate(ca.Boxes(truth), models, metric="coco", counts=counts)["estimate"]
    np.testing.assert_allclose(counted, expected, atol=1e-12)


def test_the_order_of_images_and_the_scale_of_scores_do_not_matter():
    truth, models = random_scenes(3)
    recoded = {
        name: [own | {"score": np.exp(9 * own["score"])} for own in found] for name, found in models.items()
    }
    result = ca.compare(ca.Boxes(truth | {"images": truth["images"][::-1]}), recoded)
    pd.testing.assert_frame_equal(result, ca.compare(ca.Boxes(truth), models))


def test_runs_of_a_detector_are_averaged():
    truth, models = random_scenes(3)
    boxes = ca.Boxes(truth)
    result = ca.estimate(boxes, {"recipe": ca.Runs([pd.DataFrame(own) for own in models.values()])})
    assert result["estimate"].tolist() == pytest.approx([ca.estimate(boxes, models)["estimate"].mean()])


def test_identical_detectors_are_not_proved_equal():
    truth, models = random_scenes(3)
    row = ca.compare(ca.Boxes(truth), {"a": models["a"], "again": models["a"]}).iloc[0]
    assert row["conf_low"] < row["difference"] == 0 < row["conf_high"]


def test_a_class_in_one_image_has_no_standard_error():
    objects = [{"image_id": i, "category_id": i // 2, "bbox": [0, 0, 9, 9]} for i in range(3)]
    result = ca.estimate(ca.Boxes(objects), [own | {"score": 1} for own in objects], average=None)
    assert result["estimate"].tolist() == [1, 1]
    assert result["std_error"].isna().tolist() == [False, True]
    assert "No standard error" in result["note"][1]


def test_the_allowance_recovers_a_bias_that_follows_its_law():
    k = np.array([2.0, 3, 10, 40])
    rises = 0.1 * k * ((k - 1) ** -0.5 - k**-0.5)
    assert bias_allowance(np.ones(4), k, rises, 1 / 2) == pytest.approx(np.mean(0.1 / np.sqrt(k)))


@pytest.mark.parametrize("keep_empty", [True, False])
def test_a_plan_counts_images(keep_empty):
    truth, models = random_scenes(0, n_images=200)
    used = {own["image_id"] for own in truth["annotations"]}
    truth, models = copied(truth, models, [int(keep_empty or own["id"] in used) for own in truth["images"]])
    boxes = ca.Boxes(truth)
    error, row = ca.compare(boxes, models)["std_error"][0], ca.plan(boxes, models, delta=0.005).iloc[0]
    assert row["n"] == pytest.approx(len(boxes.images) * (2.8016 * error / 0.005) ** 2, rel=0.02)
    assert row["n_more"] == row["n"] - len(boxes.images)
    with pytest.raises(ca.OptionError, match="repeats images"):
        ca.plan(boxes, models, delta=0.05, method="simulation", n_simulations=10)
