"""Made-up images with objects, and detectors that find them more or less well."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

COLUMNS = ["x", "y", "width", "height"]


@dataclass(frozen=True)
class Detector:
    """How well a detector finds objects, how exactly it places them, and how often it sees none."""

    skill: float = 1.0
    jitter: float = 0.07
    false_positives: float = 10  # in an image, on average
    least_score: float = 0.0


def _boxes(rng, count):
    sides = np.exp(rng.normal(4, 0.8, (count, 1)) + rng.normal(0, 0.3, (count, 2)))
    return np.hstack([rng.uniform(0, 500, (count, 2)), sides])


def _frame(image, label, boxes, **more):
    return pd.DataFrame(
        {"image_id": image, "category_id": label, **dict(zip(COLUMNS, boxes.round(2).T, strict=True)), **more}
    )


def make_scenes(rng, n_images, n_classes, detectors, frames=1, tail=1.0, handicap=0.8):
    """Return the truth and each detector's results, as frames.

    Class k has a share proportional to k^(-tail). An image has about seven objects, of which half share
    one class. Classes, images and objects each have a difficulty that all the detectors feel, and the rarest
    class is harder than the commonest by `handicap`. Each run of `frames` images, like a video, shares its
    difficulty and its main class.
    """
    shares = np.arange(1.0, n_classes + 1) ** -tail
    shares /= shares.sum()
    videos = np.arange(n_images) // frames
    image = np.repeat(np.arange(n_images), rng.negative_binomial(2, 2 / 9, n_images))
    main, other = (
        rng.choice(n_classes, n_images, p=shares)[videos],
        rng.choice(n_classes, len(image), p=shares),
    )
    label = np.where(rng.random(len(image)) < 0.5, main[image], other)
    boxes = _boxes(rng, len(image))
    truth = _frame(image, label, boxes, iscrowd=(rng.random(len(image)) < 0.01).astype(int))
    of_class = rng.normal(0, 0.6, n_classes) + handicap * np.linspace(0.5, -0.5, n_classes)
    ease = of_class[label] + rng.normal(0, 0.6, n_images)[videos[image]] + rng.normal(0, 0.8, len(image))
    error, results = rng.normal(size=boxes.shape), []
    for detector in detectors:
        signal = ease + detector.skill + rng.normal(0, 0.5, len(image))
        shift = (0.8 * error + 0.6 * rng.normal(size=boxes.shape)) * detector.jitter
        placed = np.hstack([boxes[:, :2] + shift[:, :2] * boxes[:, 2:], boxes[:, 2:] * np.exp(shift[:, 2:])])
        found = signal > -0.7
        empty = np.repeat(np.arange(n_images), rng.poisson(detector.false_positives, n_images))
        mistaken = np.where(
            rng.random(len(empty)) < 0.3, main[empty], rng.choice(n_classes, len(empty), p=shares)
        )
        logits = np.append(
            signal[found], rng.normal(-1 - np.log10(detector.false_positives) / 2, 1, len(empty))
        )
        frame = _frame(
            np.append(image[found], empty),
            np.append(label[found], mistaken),
            np.vstack([placed[found], _boxes(rng, len(empty))]),
            score=(1 / (1 + np.exp(-logits))).round(5),
        )
        results.append(frame[frame["score"] >= detector.least_score].sort_values("image_id", kind="stable"))
    return truth, results


def as_records(frame):
    """A frame of boxes as COCO lists them."""
    return frame.drop(columns=COLUMNS).assign(bbox=frame[COLUMNS].to_numpy().tolist()).to_dict("records")


def as_coco(truth, n_images, n_classes):
    """A frame of truth as the dictionary in a COCO file."""
    annotations = truth.assign(id=np.arange(len(truth)) + 1, area=truth["width"] * truth["height"])
    return {
        "info": {},
        "images": [{"id": i, "width": 640, "height": 640} for i in range(n_images)],
        "categories": [{"id": k, "name": f"class {k}"} for k in range(n_classes)],
        "annotations": as_records(annotations),
    }
