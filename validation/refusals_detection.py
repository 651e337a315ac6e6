"""Measure how often the checks on boxes refuse correct simulated input."""

import itertools
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from compare_auc.errors import InputError
from compare_auc.inputs.boxes.detections import read_detections
from compare_auc.inputs.boxes.truth import read_truth

IMAGE_SIZE = np.array([640, 480])
COLUMNS = ["x", "y", "width", "height"]
# Each check, by a phrase of its message. Any other refusal is counted as "other".
CHECKS = {
    "normalized coordinates": "normalized coordinates",
    "format from overflow": "extend far outside",
    "centres outside": "centre outside",
    "corner pattern": "every width exceeds",
    "resized images": "resized images",
    "format from overlap": "truth box closely",
    "class numbering": "numbered differently",
    "track id": "track id",
    "area": "has the area",
    "other": "",
}
# The range of a box's side as a proportion of the image's, and the proportion of it that may overflow.
SCENES = {"small": (0.02, 0.2, 0), "large": (0.5, 0.95, 0), "truncated": (0.1, 0.8, 0.3)}
# The noise and the offset as proportions of a side, the rate of wrong classes, and false positives per image.
DETECTORS = {
    "strong": (0.03, 0, 0.02, 1),
    "weak": (0.25, 0, 0.5, 10),
    "offset": (0.1, 0.2, 0.1, 3),
    "random classes": (0.05, 0, 1, 3),
}


def simulate_objects(rng, image_ids, scene, class_count):
    low, high, overflow = SCENES[scene]
    sides = rng.uniform(low, high, (len(image_ids), 2))
    origins = rng.uniform(-overflow * sides, 1 - (1 - overflow) * sides)
    frame = pd.DataFrame(np.hstack([origins, sides]) * np.tile(IMAGE_SIZE, 2), columns=COLUMNS)
    weights = 1 / np.arange(1, class_count + 1)
    labels = rng.choice(class_count, len(frame), p=weights / weights.sum())
    return frame.assign(image_id=image_ids, category_id=labels)


def simulate_detections(rng, objects, image_count, scene, detector, class_count):
    """Return unclipped detections."""
    noise, offset, error_rate, false_positive_rate = DETECTORS[detector]
    origins, sides = np.hsplit(objects[COLUMNS].to_numpy(), 2)
    new_sides = sides * rng.lognormal(0, noise, sides.shape)
    new_origins = origins + (sides - new_sides) / 2 + sides * rng.normal(offset, noise, sides.shape)
    detections = objects.copy()
    detections[COLUMNS] = np.hstack([new_origins, new_sides])
    is_wrong = rng.random(len(objects)) < error_rate
    detections.loc[is_wrong, "category_id"] = rng.integers(class_count, size=is_wrong.sum())
    image_ids = rng.integers(image_count, size=false_positive_rate * image_count)
    detections = pd.concat([detections, simulate_objects(rng, image_ids, scene, class_count)])
    return detections.assign(score=rng.random(len(detections)))


def write_yolo(directory, detections):
    origins, sides = np.hsplit(detections[COLUMNS].to_numpy() / np.tile(IMAGE_SIZE, 2), 2)
    centers = (origins + sides / 2).clip(0, 1)
    rows = np.column_stack([detections["category_id"], centers, sides.clip(0, 1), detections["score"]])
    for image_id in detections["image_id"].unique():
        np.savetxt(Path(directory) / f"{image_id}.txt", rows[detections["image_id"] == image_id], "%g")
    return directory


def find_refusing_check(rng, image_count, scene, detector, form):
    """Read one simulated study, and return the name of the check that refuses it, or None."""
    class_count = int(rng.choice([1, 2, 5, 80]))
    image_ids = np.repeat(np.arange(image_count), rng.integers(1, 6, image_count))
    objects = simulate_objects(rng, image_ids, scene, class_count)
    detections = simulate_detections(rng, objects, image_count, scene, detector, class_count)
    objects["area"] = objects["width"] * objects["height"] * rng.uniform(0.1, 1, len(objects))
    images = pd.DataFrame({"image_id": range(image_count)})
    if form != "no sizes":
        images[["width", "height"]] = IMAGE_SIZE
    with tempfile.TemporaryDirectory() as directory:
        source = write_yolo(directory, detections) if form == "YOLO" else detections
        try:
            read_detections("model", source, read_truth(objects, images, np.arange(class_count)), "raise")
        except InputError as error:
            return next(check for check, phrase in CHECKS.items() if phrase in str(error))
    return None


def measure_refusals(rng, repetitions):
    for setting in itertools.product((1, 3, 10, 100), SCENES, DETECTORS, ("sizes", "no sizes", "YOLO")):
        refusals = Counter(find_refusing_check(rng, *setting) for _ in range(repetitions))
        for check in CHECKS:
            yield {
                "check": check,
                "setting": "{} images, {} objects, {} detector, {}".format(*setting),
                "repetitions": repetitions,
                "refusals": refusals[check],
            }
