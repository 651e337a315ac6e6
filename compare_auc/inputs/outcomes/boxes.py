"""`Boxes`, which a user passes as `y_true` to evaluate object detectors."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from compare_auc.errors import OptionError, check_choice, option
from compare_auc.inputs.boxes.detections import read_detections
from compare_auc.inputs.boxes.truth import image_table, is_path, read_truth, with_attributes
from compare_auc.inputs.columns import Column, Reader, is_frame
from compare_auc.inputs.outcomes.outcome import OutcomeSource, Targets
from compare_auc.inputs.outcomes.scenes import Scenes
from compare_auc.inputs.request import Request
from compare_auc.inputs.scores import Score, distinct_models, reversed_models


class Boxes(OutcomeSource):
    """The true boxes in a set of images, against which object detectors are judged.

    Pass it as ``y_true``. Each model in ``scores`` is then a COCO results file, its list, a frame of boxes
    with a ``score``, or a YOLO folder. The metrics are ``map``, which is the default, and ``mar``.

    Images are the rows of the analysis. ``by``, ``cluster``, ``sample_weight`` and the like name an
    attribute of the images, or hold a value for each row of `images`. Further attributes can be passed as
    ``data``, which is joined on its column ``image_id``.

    Parameters
    ----------
    truth : path, dict or frame
        A COCO file or its dictionary, a YOLO folder of text files, or a frame with a row for each box. A
        frame has ``image_id``, ``category_id``, and either ``bbox``, or ``x``, ``y``, ``width`` and
        ``height``, or ``xmin``, ``ymin``, ``xmax`` and ``ymax``. It may have ``area``, ``iscrowd``,
        ``ignore``, ``file_name`` and ``category_name``.
    images : list or frame, optional
        The ids of all the images, or a frame with ``image_id`` and their attributes. A frame of boxes or a
        YOLO folder needs it if some images have no objects. A COCO file lists its own images, and this only
        adds attributes to them.
    classes : list or dict, optional
        The ids of all the classes, or a mapping from each id to its name. For a YOLO folder, a list holds
        the names in order. By default they are those of the truth.

    Attributes
    ----------
    images : pandas.DataFrame
        A row for each image, in the order in which they were listed, with ``image_id`` and the attributes.
    path : str or None
        The file or folder that the truth was read from, if there was one.

    References
    ----------
    Lin and others (2014), Microsoft COCO: common objects in context, European Conference on Computer
    Vision, 740-755.

    Examples
    --------
    One detector finds the object in both images, and the other misses the second.

    >>> import pandas as pd
    >>> import compare_auc as ca
    >>> truth = pd.DataFrame({"image_id": [1, 2], "category_id": "cat", "bbox": [[0, 0, 50, 50]] * 2})
    >>> found = truth.assign(score=[0.9, 0.8])
    >>> result = ca.estimate(ca.Boxes(truth), {"both": found, "first": found[:1]})
    >>> result[["model", "metric", "estimate", "n_boxes"]].round(3)
       model metric  estimate  n_boxes
    0   both    map     1.000        2
    1  first    map     0.505        2
    """

    def __init__(self, truth: Any, *, images: Any = None, classes: Any = None) -> None:
        self._truth = read_truth(truth, images, classes)
        self.path = os.fspath(truth) if is_path(truth) else None

    @property
    def images(self) -> pd.DataFrame:
        return self._truth.images.copy()

    def __repr__(self) -> str:
        truth = self._truth
        return f"Boxes(images={len(truth.images)}, classes={len(truth.class_ids)}, boxes={len(truth.boxes)})"

    def read(self, request: Request, reader: Reader) -> Targets:
        """Read the models' detections, and let the reader look up names among the images' attributes."""
        unused = [
            name for name in ("pos_label", "multi_class", "labels") if getattr(request, name) is not None
        ]
        sources = _name_detectors(request.scores)
        for name in unused + ["reverse"] * bool(reversed_models(request.reverse, list(sources))):
            raise OptionError(t"{option(name)} does not apply to boxes. Leave it out.")
        check_choice(t"{option('average')}, for boxes,", request.average, ("macro", None))
        truth, images = self._truth, self._truth.images
        if request.data is not None:
            images = with_attributes(images, image_table(request.data, "data"), "data")
        reader.data, reader.names = images, list(images)
        reader.read("images", images["image_id"])  # so that every other column must describe the same rows
        image = truth.image_ids.get_indexer(images["image_id"])
        detections = {
            model: read_detections(model, source, truth, request.nan_policy)
            for model, source in sources.items()
        }
        objects = np.bincount(truth.image[~truth.ignored], minlength=len(image))[image]
        outcome = Scenes("y_true", objects > 0, image, objects, truth, detections, request.average is None)
        incomplete = [
            Column(model, image, np.isin(image, own.unscored))
            for model, own in detections.items()
            if len(own.unscored)
        ]
        return Targets(outcome, dict.fromkeys(detections, Score(image)), incomplete)


def _name_detectors(scores: Any) -> dict[str, Any]:
    """Each model's name and detections. A list of mappings is one model, and a file is named by its stem."""
    if isinstance(scores, Mapping) and "annotations" not in scores:
        return distinct_models(list(scores.items()))
    several = isinstance(scores, list | tuple) and len(scores) > 0 and all(map(_is_detector, scores))
    sources = scores if several else [scores]
    names = [Path(source).stem if is_path(source) else "" for source in sources]
    if not all(names) or len(set(names)) < len(names):
        names = [f"model_{i + 1}" for i in range(len(sources))] if several else ["model"]
    return distinct_models(list(zip(names, sources, strict=True)))


def _is_detector(source: Any) -> bool:
    return is_path(source) or is_frame(source) or isinstance(source, list)
