"""The outcome for object detectors. A row is an image, so every design applies to the images."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from compare_auc.arrays import Array
from compare_auc.errors import InputError
from compare_auc.inputs.boxes.detections import Detections
from compare_auc.inputs.boxes.truth import Truth
from compare_auc.inputs.keys import bounds_of, stable_order
from compare_auc.inputs.outcomes.outcome import Outcome, Screening
from compare_auc.inputs.sample import Sample, segment_sums
from compare_auc.inputs.scores import Score


@dataclass(frozen=True)
class Scenes(Outcome):
    """Images with their truth boxes and each model's detections.

    `positive` marks the images with an object where they are the minority, and so limit the precision.
    Otherwise it marks every image of the segment, since a few empty images limit nothing.
    An image has no single score, so the sample's own `scores` only number the images.
    """

    kind = "boxes"
    default_metric = "map"
    screening = Screening("map", "no matches", minimum=0.01)  # 0 to the two decimals that papers report

    image: Array  # each row's number among the truth's images
    objects: Array  # each row's truth boxes, without crowds and ignored boxes
    annotated: Truth
    detections: dict[str, Detections]
    by_class: bool = False
    label: Array | None = None  # with `by_class`, each image has a row for each class, and this is the class

    @property
    def labels(self) -> range:
        """The classes that the rows of one segment are judged on."""
        if self.label is None:
            return range(len(self.annotated.class_ids))
        return range(self.label[0], self.label[0] + 1)

    def check(self, sample: Sample) -> None:
        if not self.positive.any():
            raise InputError(
                "The truth has no boxes, apart from crowds and ignored ones, so there is nothing to detect."
            )

    def arranged(self, sample: Sample) -> Sample:
        sample = self._with_class_segments(sample) if self.by_class else sample
        negatives, positives = sample.class_rows.T
        positive = sample.positive | (positives >= negatives)[sample.segment]
        return replace(sample, outcome=replace(sample.outcome, positive=positive))

    def _with_class_segments(self, sample: Sample) -> Sample:
        """For `average=None`, make the class the last segment key."""
        truth, classes = self.annotated, len(self.annotated.class_ids)
        count = len(sample.segments) * classes
        segments = sample.segments.by_class(truth.class_names)
        segment = (sample.segment * classes + np.arange(classes)[:, None]).ravel()
        label, rows = np.divmod(stable_order(segment, count), len(sample))
        table = np.zeros((classes, len(truth.image_ids)), np.int32)
        np.add.at(table, (np.repeat(np.arange(classes), np.diff(truth.bounds)), truth.image), ~truth.ignored)
        objects = table[label, self.image[rows]]
        return replace(
            sample.take(rows, bounds_of(segment, count)),
            outcome=replace(self, positive=objects > 0, image=self.image[rows], objects=objects, label=label),
            segments=segments,
        )

    @property
    def reported(self) -> Array:
        return self.objects > 0

    @property
    def needs_positives(self) -> bool:
        return False

    @property
    def strata(self) -> None:
        return None

    @property
    def depends_on_strata(self) -> bool:
        return True

    def all_scores(self, sample: Sample) -> list[dict[str, Score]]:
        parts = ("bounds", "image", "boxes", "score")
        return [
            {model: Score(getattr(own, part)) for model, own in self.detections.items()} for part in parts
        ]

    @property
    def truth_codes(self) -> Array:
        return self.image

    @property
    def values(self) -> Array:
        truth = self.annotated
        flags = truth.crowd + 2 * (truth.ignored & ~truth.crowd)
        return np.concatenate([self.image, truth.bounds, truth.image, truth.boxes.ravel(), truth.area, flags])

    def columns(self, sample: Sample) -> dict[str, Any]:
        boxes = segment_sums(sample.copies * self.objects, sample.bounds)
        return {"outcome": self.kind, "n_boxes": boxes.astype(np.int64)}
