"""Misdescribed boxes give pycocotools' values for the correct input, or an error that names the cause."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import compare_auc as ca
from compare_auc.cli import main
from tests.detection.test_values import evaluated

WIDTH = 512  # powers of two keep normalized coordinates exact
HEIGHT = 256
NAMES = {1: "car", 2: "bus", 3: "traffic light"}
BOX_ERRORS = {
    "corners": lambda x, y, width, height: [x, y, x + width, y + height],
    "x centre": lambda x, y, width, height: [x + width / 2, y + height / 2, width, height],
    "normalized": lambda x, y, width, height: [x / WIDTH, y / HEIGHT, width / WIDTH, height / HEIGHT],
}


def simulate_study():
    rng = np.random.default_rng(0)
    annotations = []
    results = []
    for index in range(90):
        box = rng.integers([4, 4, 16, 16], [380, 130, 120, 120])
        record = {"image_id": index // 3 + 1, "category_id": int(rng.integers(1, 4))}
        annotations.append(record | {"id": index + 1, "bbox": box.tolist(), "area": int(box[2] * box[3])})
        results.append(record | {"bbox": (box + rng.integers(-3, 4, 4)).tolist(), "score": rng.random()})
    images = [
        {"id": i, "file_name": f"photo.{i}.jpg", "width": WIDTH, "height": HEIGHT} for i in range(1, 31)
    ]
    categories = [{"id": label, "name": name} for label, name in NAMES.items()]
    annotations = [record | {"iscrowd": 0} for record in annotations]
    return {"info": {}, "images": images, "categories": categories, "annotations": annotations}, results


TRUTH, RESULTS = simulate_study()
ANNOTATIONS = TRUTH["annotations"]
SIZES = pd.DataFrame({"image_id": [f"photo.{i}" for i in range(1, 31)], "width": WIDTH, "height": HEIGHT})


def assert_matches_pycocotools(truth, results, expected_truth=TRUTH, expected_results=RESULTS, **options):
    evaluation = evaluated(expected_truth, expected_results)
    evaluation.summarize()
    actual = ca.estimate(ca.Boxes(truth, **options), {"model": results}, metric="coco")["estimate"]
    assert actual.fillna(-1).tolist() == pytest.approx(evaluation.stats, abs=1e-9)


def assert_refused(truth, results, message):
    with pytest.raises(ca.InputError, match=message):
        ca.estimate(ca.Boxes(truth), {"model": results})


def convert_boxes(records, convert):
    return [record | {"bbox": convert(*record["bbox"])} for record in records]


def format_yolo_line(record):
    box = BOX_ERRORS["normalized"](*BOX_ERRORS["x centre"](*record["bbox"]))
    return [record["category_id"] - 1, *box, record.get("score", "")]


def write_yolo(directory, records, format_line=format_yolo_line, template="photo.{0}.txt"):
    for record in records:
        image_id = record["image_id"]
        path = directory / template.format(image_id, image_id % 2, image_id // 2)
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a") as file:
            print(*format_line(record), file=file)
    return directory


@pytest.fixture(params=["list", "file", "frame"])
def convert_results(request, tmp_path):
    def write_json(results):
        (tmp_path / "results.json").write_text(json.dumps(results))
        return tmp_path / "results.json"

    return {"list": list, "file": write_json, "frame": pd.DataFrame}[request.param]


@pytest.mark.parametrize("error", BOX_ERRORS)
@pytest.mark.parametrize("has_sizes", [True, False])
def test_wrong_box_format_names_the_side(error, has_sizes, convert_results):
    def build_truth(annotations):
        return TRUTH | {"annotations": annotations} if has_sizes else pd.DataFrame(annotations)

    wrong_results = convert_results(convert_boxes(RESULTS, BOX_ERRORS[error]))
    assert_refused(build_truth(ANNOTATIONS), wrong_results, f"boxes of 'model' .*{error}")
    wrong_truth = build_truth(convert_boxes(ANNOTATIONS, BOX_ERRORS[error]))
    assert_refused(wrong_truth, convert_results(RESULTS), f"boxes of the truth .*{error}")
    assert_matches_pycocotools(build_truth(ANNOTATIONS), convert_results(RESULTS))


def test_corners_on_both_sides_without_sizes():
    truth, results = (convert_boxes(records, BOX_ERRORS["corners"]) for records in (ANNOTATIONS, RESULTS))
    assert_refused(truth, results, "corners.* width and height in images")


def test_normalized_on_both_sides_has_no_size_metrics():
    truth, results = (convert_boxes(records, BOX_ERRORS["normalized"]) for records in (ANNOTATIONS, RESULTS))
    expected = evaluated(TRUTH, RESULTS).eval["precision"][..., 0, -1].mean()
    assert ca.estimate(ca.Boxes(truth), results)["estimate"][0] == pytest.approx(expected)
    with pytest.raises(ca.OptionError, match="pixels"):
        ca.estimate(ca.Boxes(truth), results, metric="coco")


def test_one_outlier_does_not_hide_normalized_coordinates():
    assert_refused(TRUTH, [*convert_boxes(RESULTS, BOX_ERRORS["normalized"]), RESULTS[0]], "normalized")


def test_negative_coordinates_are_accepted_without_sizes():
    truth, results = (
        convert_boxes(records, lambda x, *rest: [x - WIDTH, *rest]) for records in (ANNOTATIONS, RESULTS)
    )
    assert_matches_pycocotools(truth, results)


def test_the_unparsable_cell_is_named():
    scores = ["0.5"] * 89 + ["high"]
    assert_refused(TRUTH, pd.DataFrame(RESULTS).assign(score=scores), "Row 89 .* 'high'")


def test_wrong_scale():
    assert_refused(TRUTH, convert_boxes(RESULTS, lambda *box: [4 * value for value in box]), "centre outside")
    images = [image | {"width": 640} for image in TRUTH["images"]]
    assert_refused(TRUTH, {"images": images, "annotations": RESULTS}, "the truth states")


@pytest.mark.parametrize("offset", [5, 10, 20, 30, 60])
def test_an_offset_detector_is_accepted(offset):
    results = convert_boxes(RESULTS, lambda x, y, width, height: [x + offset, y + offset, width, height])
    assert_matches_pycocotools(TRUTH, results, expected_results=results)


@pytest.mark.parametrize("mapping", [{1: 0, 2: 1, 3: 2}, {1: 2, 2: 3, 3: 1}, {1: 1, 2: 3, 3: 2}])
def test_renumbered_classes(mapping, convert_results):
    truth = TRUTH | {"categories": [{"id": 0, "name": "objects"}, *TRUTH["categories"]]}
    results = [record | {"category_id": mapping[record["category_id"]]} for record in RESULTS]
    assert_refused(truth, convert_results(results), "class ids of 'model' appear to be numbered differently")
    names = {mapping[label]: name for label, name in NAMES.items()}
    categories = [{"id": label, "name": name} for label, name in names.items()]
    assert_matches_pycocotools(truth, {"categories": categories, "annotations": results})
    named = [record | {"category_name": names[record["category_id"]].title()} for record in results]
    assert_matches_pycocotools(truth, convert_results(named))


@pytest.mark.parametrize("mapping", [{1: 2, 2: 2, 3: 3}, {1: 3, 2: 3, 3: 3}])
def test_a_detector_that_merges_classes_is_accepted(mapping):
    results = [record | {"category_id": mapping[record["category_id"]]} for record in RESULTS]
    assert_matches_pycocotools(TRUTH, results, expected_results=results)


def test_images_are_matched_by_file_name(convert_results):
    results = [record | {"image_id": 31 - record["image_id"]} for record in RESULTS]
    images = [image | {"id": 31 - image["id"]} for image in TRUTH["images"]]
    assert_matches_pycocotools(TRUTH, {"images": images, "annotations": results})
    named = [record | {"file_name": f"C:\\val\\photo.{31 - record['image_id']}.png"} for record in results]
    assert_matches_pycocotools(TRUTH, convert_results(named))


@pytest.mark.parametrize("field", ["file_name", "category_name"])
def test_an_unknown_name_is_refused(field, convert_results):
    assert_refused(TRUTH, convert_results([RESULTS[0] | {field: "other"}, *RESULTS]), f"{field} 'other'")


def test_names_in_a_truth_frame():
    def add_names(records):
        frame = pd.DataFrame(records)
        return frame.assign(category_name=frame["category_id"].map(NAMES), file_name=frame["image_id"] + 100)

    truth = add_names(ANNOTATIONS[3:])
    expected = TRUTH | {"annotations": ANNOTATIONS[3:]}
    assert_matches_pycocotools(truth, add_names(RESULTS), expected, images=list(range(1, 31)))
    contradictory = [record | {"category_name": "bus"} for record in ANNOTATIONS]
    assert_refused(TRUTH | {"annotations": contradictory}, RESULTS, "belongs to another category_id")


@pytest.mark.parametrize(
    ("reorder", "message"),
    [
        (lambda line: [line[0], line[5], *line[1:5]], "Move the confidence to the end"),
        (lambda line: [*line[:5], round(line[5] * 9) + 1], "track id"),
        (lambda line: [*line, 4], "track id"),
        (lambda line: [line[0], line[1] - line[3] / 2, line[2] - line[4] / 2, *line[3:]], "be x, y, width"),
    ],
)
def test_wrong_yolo_columns(tmp_path, reorder, message):
    results = write_yolo(tmp_path / "results", RESULTS, lambda record: reorder(format_yolo_line(record)))
    assert_refused(write_yolo(tmp_path / "truth", ANNOTATIONS), results, message)
    assert_refused(TRUTH, results, message)


@pytest.mark.parametrize("key", ["neg_category_ids", "not_exhaustive_category_ids"])
def test_lvis_is_refused(key):
    assert_refused(TRUTH | {"images": [image | {key: []} for image in TRUTH["images"]]}, RESULTS, "LVIS")


def test_ignore_is_honoured(tmp_path):
    """pycocotools overwrites `ignore`, but ignores a box whose area is outside every range."""
    flagged = [record | {"ignore": record["id"] % 2} for record in ANNOTATIONS]
    expected = TRUTH | {"annotations": [own | {"area": -1} if own["ignore"] else own for own in flagged]}
    (tmp_path / "truth.json").write_text(json.dumps(TRUTH | {"annotations": flagged}))
    for truth in (tmp_path / "truth.json", flagged, pd.DataFrame(flagged)):
        assert_matches_pycocotools(truth, RESULTS, expected)
        assert ca.estimate(ca.Boxes(truth), RESULTS)["n_boxes"][0] == 45


def test_placeholder_and_normalized_areas():
    assert_matches_pycocotools([record | {"area": 0} for record in ANNOTATIONS], RESULTS)
    normalized = [record | {"area": record["area"] / WIDTH / HEIGHT} for record in ANNOTATIONS]
    assert_refused(normalized, RESULTS, "area in square pixels")


def test_repeated_and_polygon_yolo_truth(tmp_path):
    def format_polygon(record):
        left, top, right, bottom = BOX_ERRORS["normalized"](*BOX_ERRORS["corners"](*record["bbox"]))
        return [record["category_id"] - 1, left, top, right, (top + bottom) / 2, left, bottom]

    results = write_yolo(tmp_path / "results", RESULTS)
    assert_matches_pycocotools(write_yolo(tmp_path / "repeated", ANNOTATIONS * 2), results, images=SIZES)
    polygons = write_yolo(tmp_path / "polygons", ANNOTATIONS, format_polygon)
    assert_matches_pycocotools(polygons, results, images=SIZES)


def test_yolo_subdirectories(tmp_path):
    truth = write_yolo(tmp_path / "truth", ANNOTATIONS, template="{1}/photo.{0}.txt")
    assert_matches_pycocotools(truth, write_yolo(tmp_path / "flat", RESULTS), images=SIZES)
    truth = write_yolo(tmp_path / "videos", ANNOTATIONS, template="video{1}/{2}.txt")
    images = ca.Boxes(truth).images.assign(width=WIDTH, height=HEIGHT)
    results = write_yolo(tmp_path / "nested", RESULTS, template="labels/video{1}/{2}.txt")
    assert_matches_pycocotools(truth, results, images=images)
    assert_refused(truth, write_yolo(tmp_path / "ambiguous", RESULTS, template="{2}.txt"), "one to one")
    assert_refused(write_yolo(tmp_path / "merged", ANNOTATIONS, template="{2}.txt"), results, "one to one")


def test_yolo_results_against_coco_truth(tmp_path):
    assert_matches_pycocotools(TRUTH, write_yolo(tmp_path / "by_position", RESULTS))
    images = [{"id": i, "width": WIDTH, "height": HEIGHT} for i in range(1, 31)]
    by_id = write_yolo(tmp_path / "by_id", RESULTS, template="{0:012}.txt")
    assert_matches_pycocotools(TRUTH | {"images": images}, by_id)
    assert_refused(TRUTH | {"images": [{"id": i} for i in range(1, 31)]}, by_id, "width and height in images")
    reversed_results = [record | {"category_id": 4 - record["category_id"]} for record in RESULTS]
    by_name = write_yolo(tmp_path / "by_name", reversed_results)
    assert_refused(TRUTH, by_name, "classes.txt")
    (by_name / "classes.txt").write_text("traffic_light\nbus\ncar\n")
    assert_matches_pycocotools(TRUTH, by_name)


def test_coco_results_against_yolo_truth(tmp_path, convert_results):
    truth = write_yolo(tmp_path / "by_id", ANNOTATIONS, template="{0:04}.txt")
    images = ca.Boxes(truth).images.assign(width=WIDTH, height=HEIGHT)
    results = [record | {"category_id": record["category_id"] - 1} for record in RESULTS]
    assert_matches_pycocotools(truth, convert_results(results), images=images)
    truth = write_yolo(tmp_path / "by_name", ANNOTATIONS)
    assert_matches_pycocotools(
        truth, TRUTH | {"annotations": RESULTS}, images=SIZES, classes=[*NAMES.values()]
    )


def test_headers_ignore_case_and_spaces():
    truth, results = (
        pd.DataFrame(records).rename(columns=lambda name: f" {name.title()} ")
        for records in (ANNOTATIONS, RESULTS)
    )
    assert_matches_pycocotools(truth, results, images=pd.DataFrame({"Image_ID": range(1, 31)}))
    assert_refused(truth, results.assign(score=1), "both mean score")


def test_the_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "truth.json").write_text(json.dumps(TRUTH))
    (tmp_path / "corners.json").write_text(json.dumps(convert_boxes(RESULTS, BOX_ERRORS["corners"])))
    frame = pd.DataFrame(RESULTS)
    frame[["x", "y", "width", "height"]] = frame.pop("bbox").tolist()
    frame.rename(columns=str.upper).to_csv("table.csv", index=False)
    write_yolo(tmp_path / "labels", ANNOTATIONS, template="{1}/photo.{0}.txt")
    write_yolo(tmp_path / "pictures", ANNOTATIONS, template="{1}/photo.{0}.jpg")
    write_yolo(tmp_path / "yolo", RESULTS)
    expected = evaluated(TRUTH, RESULTS).eval["precision"][..., 0, -1].mean()
    for arguments in ("truth.json table.csv", "truth.json yolo", "labels yolo --images pictures"):
        (row,) = json.loads(CliRunner().invoke(main, f"estimate {arguments} --format json").stdout)
        assert row["estimate"] == pytest.approx(expected)
    result = CliRunner().invoke(main, "compare truth.json corners.json table.csv --require better")
    assert result.exit_code == 2
    assert "corners (xmin" in result.output


@pytest.mark.parametrize("factors", [(1, 4 / 3), (0.5, 0.5), (0.65, 0.87)])
def test_results_on_resized_images(factors):
    resized = convert_boxes(RESULTS, lambda *box: (np.tile(factors, 2) * box).tolist())
    assert_refused(TRUTH, resized, "resized images")
