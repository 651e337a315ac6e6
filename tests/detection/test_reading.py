"""Every form of input gives the same numbers, and a faulty record is named."""

import gzip
import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from click.testing import CliRunner

import compare_auc as ca
from compare_auc.cli import main
from tests.detection.scenes import random_scenes

TRUTH, MODELS = random_scenes(4, n_images=40, tied=False)
DISTINCT = {(own["image_id"], own["category_id"], *own["bbox"]): own for own in TRUTH["annotations"]}
TRUTH["annotations"] = [  # what YOLO can hold: no crowds, mask areas or repeated boxes
    own | {"iscrowd": 0, "area": own["bbox"][2] * own["bbox"][3]} for own in DISTINCT.values()
]
IDS, CLASSES = [image["id"] for image in TRUTH["images"]], [2, 5, 7, 9]


def assert_usual(truth, results):
    expected = ca.estimate(ca.Boxes(TRUTH), MODELS["a"], metric="coco")["estimate"]
    np.testing.assert_allclose(ca.estimate(truth, results, metric="coco")["estimate"], expected, atol=1e-12)


def write(path, content):
    path.write_text(json.dumps(content))
    return path


def corners(records):
    frame, boxes = pd.DataFrame(records), np.array([own["bbox"] for own in records])
    return frame.drop(columns="bbox").assign(
        xmin=boxes[:, 0], ymin=boxes[:, 1], xmax=boxes[:, 0] + boxes[:, 2], ymax=boxes[:, 1] + boxes[:, 3]
    )


def write_yolo(folder, records):
    """The images are 512 pixels square, so that the shares are exact."""
    folder.mkdir()
    for own in records:
        x, y, width, height = (np.array(own["bbox"]) / 512).tolist()
        line = [own["category_id"], x + width / 2, y + height / 2, width, height, own.get("score", "")]
        with (folder / f"{own['image_id']}.txt").open("a") as file:
            print(*line, file=file)
    (folder / "classes.txt").write_text("\n".join("abcdefghij"))
    return folder


@pytest.mark.parametrize("form", [list, pd.DataFrame, pl.DataFrame, pa.Table.from_pylist, corners])
def test_frames(form):
    assert_usual(ca.Boxes(form(TRUTH["annotations"]), images=IDS, classes=CLASSES), form(MODELS["a"]))


def test_files(tmp_path):
    truth = ca.Boxes(write(tmp_path / "truth.json", TRUTH))
    assert_usual(truth, write(tmp_path / "a.json", MODELS["a"]))
    (tmp_path / "a.json.gz").write_bytes(gzip.compress(json.dumps(MODELS["a"], indent=1).encode("utf-8-sig")))
    assert_usual(truth, tmp_path / "a.json.gz")
    assert ca.estimate(truth, write(tmp_path / "none.json", []))["estimate"][0] == 0


def test_yolo(tmp_path):
    labels, found = (
        write_yolo(tmp_path / "labels", TRUTH["annotations"]),
        write_yolo(tmp_path / "a", MODELS["a"]),
    )
    assert_usual(ca.Boxes(labels, images=pd.DataFrame({"image_id": IDS, "width": 512, "height": 512})), found)
    with pytest.raises(ca.OptionError, match="width and height"):
        ca.estimate(ca.Boxes(labels, images=IDS), found, metric="map(size=small)")
    with pytest.raises(ca.InputError, match=r"Line 1 of .*txt has the image_id .* List every image"):
        ca.estimate(ca.Boxes(labels), found)
    with pytest.raises(ca.InputError, match=r"Line 1 of .* has no score"):
        ca.estimate(ca.Boxes(labels), labels)
    with pytest.raises(ca.InputError, match="YOLO"):
        ca.estimate(ca.Boxes(TRUTH), found)
    (labels / "0.txt").write_text("\n1 .5 .5 .2 .2 .4 .4 2 .6 .6 2")
    with pytest.raises(ca.InputError, match=r"Line 2 of .*0.txt holds keypoints"):
        ca.Boxes(labels)


@pytest.mark.parametrize("as_file", [False, True])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"image_id": 5000}, "has the image_id 5000"),
        ({"image_id": str(IDS[0])}, f"has the image_id '{IDS[0]}'"),
        ({"image_id": None}, "has no image_id"),
        ({"category_id": 0}, "has the category_id 0"),
        ({"bbox": [1, 1, -2, 3]}, "has a box of negative size"),
        ({"bbox": [1, 1, 2, 3, 45]}, "has the bbox"),
        ({"bbox": [1, 1, "2", 3]}, "has the bbox"),
        ({"bbox": [1, 1, np.nan, 3]}, "has the box"),
        ({"score": None}, "has no score"),
        ({"score": np.nan}, "has no score"),
        ({"score": "0.5"}, "has the score '0.5'"),
        ({"bbox": None, "segmentation": {}}, "holds masks"),
        ({"bbox": None, "keypoints": [1, 2, 1]}, "holds keypoints"),
    ],
)
def test_a_faulty_detection_is_named(tmp_path, as_file, change, message):
    results = list(MODELS["a"])
    results[3] = {name: value for name, value in (results[3] | change).items() if value is not None}
    with pytest.raises(ca.InputError, match=rf"Detection 3 \(counting from 0\) of \S+ {message}"):
        ca.estimate(ca.Boxes(TRUTH), write(tmp_path / "a.json", results) if as_file else results)


def test_files_of_the_wrong_kind(tmp_path):
    for results in (write(tmp_path / "a.json", MODELS["a"]), MODELS["a"]):
        with pytest.raises(ca.InputError, match="Give the truth first"):
            ca.Boxes(results)
    with pytest.raises(ca.InputError, match="holds COCO truth"):
        ca.estimate(ca.Boxes(TRUTH), write(tmp_path / "truth.json", TRUTH))
    with pytest.raises(ca.InputError, match=r"Image 40 .* repeats the id"):
        ca.Boxes(TRUTH | {"images": TRUTH["images"] * 2})


def test_an_unscored_detection_drops_its_image_for_all_models():
    models = MODELS | {"b": [MODELS["b"][0] | {"score": None}, *MODELS["b"][1:]]}
    result = ca.estimate(ca.Boxes(TRUTH), models, nan_policy="omit")
    kept = ca.estimate(ca.Boxes(TRUTH), MODELS, counts=np.array(IDS) != MODELS["b"][0]["image_id"])
    assert result["n_dropped"].tolist() == [1, 1]
    assert result["estimate"].tolist() == kept["estimate"].tolist()


def test_attributes_are_joined_on_the_id():
    boxes = ca.Boxes(TRUTH)
    data = boxes.images.rename(columns={"night": "dark"})[::-1]
    joined = ca.compare(boxes, MODELS, data=data, by="dark")
    assert joined["difference"].tolist() == ca.compare(boxes, MODELS, by="night")["difference"].tolist()
    with pytest.raises(ca.InputError, match="no row for the image"):
        ca.compare(boxes, MODELS, data=data[1:], by="dark")


@pytest.mark.parametrize(
    "option", [{"reverse": True}, {"pos_label": 1}, {"average": "micro"}, {"metric": "auc"}]
)
def test_options_for_labels_are_refused(option):
    with pytest.raises(ca.OptionError):
        ca.compare(ca.Boxes(TRUTH), MODELS, **option)


def test_the_command(tmp_path, monkeypatch):
    def run(line):
        return CliRunner().invoke(main, line.split())

    monkeypatch.chdir(tmp_path)
    write(tmp_path / "truth.json", TRUTH)
    write(tmp_path / "old.json", MODELS["a"])
    corners([own | {"score": 1} for own in TRUTH["annotations"]]).to_csv("new.csv", index=False)
    files = "truth.json old=old.json new=new.csv"
    assert run(f"compare {files} --cluster video --require better").exit_code == 0
    assert run(f"compare {files} --reference new --require better").exit_code == 1
    assert "images" in run(f"plan {files} --delta 0.01").output
    assert all(text in run(f"report {files} --by night").output for text in ("40 images", "class 7", "mAP"))
    assert "--label" in run("compare new.csv --score score").output
    write_yolo(tmp_path / "labels", TRUTH["annotations"])
    write_yolo(tmp_path / "a", MODELS["a"])
    (tmp_path / "pictures").mkdir()
    for image in IDS:
        (tmp_path / "pictures" / f"{image}.jpg").touch()
    (row,) = json.loads(run("estimate labels a --images pictures --format json").stdout)
    assert row["estimate"] == pytest.approx(ca.estimate(ca.Boxes(TRUTH), MODELS["a"])["estimate"][0])
