"""Turns a file of truth boxes, and a file of detections for each model, into the arguments of a call."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import click

from compare_auc import files
from compare_auc.cli.flags import COPIES, ENGINE, OMIT_LABEL, OUTCOME, READING, FlagValues, take
from compare_auc.cli.loading import InputFiles, arguments, parse_values, split_file
from compare_auc.errors import InputError, OptionError
from compare_auc.files.source import open_source
from compare_auc.inputs.boxes.names import IMAGE_SUFFIXES
from compare_auc.inputs.boxes.truth import as_folder
from compare_auc.inputs.boxes.yolo import build_image_ids, list_files
from compare_auc.inputs.outcomes.boxes import Boxes
from compare_auc.inputs.scores import distinct_models

type Arguments = Callable[[InputFiles, FlagValues], AbstractContextManager[FlagValues]]

_NEEDS_LABEL = (
    "Missing option '--label', the column of true outcomes. Only object detectors need none: give the truth"
    " and then their results, as in truth.json old=old.json new=new.json."
)
_OF_COLUMNS = {"score": "--score", "on": "--on", OMIT_LABEL.key: OMIT_LABEL.name}
_OF_COLUMNS |= {flag.key: flag.name for flag in (*COPIES, *ENGINE, *OUTCOME)}


def take_inputs(given: FlagValues) -> tuple[InputFiles, Arguments]:
    """The command's files, and the function that reads them. Without `--label`, they hold boxes."""
    if "label" in given:
        if "images" in given:
            raise OptionError("--images describes the images of object detectors, which take no --label.")
        return InputFiles.take(given), arguments
    named = [split_file(text) for text in given.pop("files")]
    if len(named) < 2:
        raise click.UsageError(_NEEDS_LABEL)
    tables = [(name, _open(path)) for name, path in named]
    if unused := [flag for key, flag in _OF_COLUMNS.items() if key in given]:
        raise click.UsageError(f"{_NEEDS_LABEL} They take no {unused[0]}.")
    if "images" in given:
        tables.append(("", _open(given["images"])))
    return InputFiles(tables, [], take(given, READING)), _box_arguments


def _open(path: str) -> files.Source:
    if folder := as_folder(path):
        return files.Source(path, tuple(list_files(folder, [".txt"])), is_folder=True)
    source = open_source(path)
    if not source.paths:
        raise OptionError(f"Boxes are read from files on a disk, and not from {source.name}.")
    return source


def _is_table(source: files.Source) -> bool:
    """Whether this is a table with a row for each box, and not a COCO file or a YOLO folder."""
    return not source.is_folder and source.format != "JSON" and not re.match(rb"\s*[\[{]", source.head)


def _boxes(source: files.Source, reading: FlagValues) -> Any:
    return files.read(source, **reading) if _is_table(source) else source.name


def _images(source: files.Source, reading: FlagValues) -> Any:
    """A table of images, or the names of the files in a folder of them."""
    if folder := as_folder(source.name):
        return sorted(set(build_image_ids(folder, list_files(folder, IMAGE_SUFFIXES))))
    return files.read(source, **reading)


@contextmanager
def _box_arguments(inputs: InputFiles, given: FlagValues) -> Iterator[FlagValues]:
    options, ((_, truth), *models) = dict(given), inputs.tables
    if inputs.reading and not any(map(_is_table, inputs.sources)):
        flag = next(flag.name for flag in READING if flag.key in inputs.reading)
        raise OptionError(f"{flag} applies to tables, and none of these files is one.")
    images = _images(models.pop()[1], inputs.reading) if options.pop("images", None) else None
    try:
        boxes = Boxes(_boxes(truth, inputs.reading), images=images)
    except InputError as error:
        if _is_table(truth):  # most likely, these are labels and scores
            raise InputError(t"{error.template} For labels and scores, give --label.") from error
        raise
    parse_values(options)
    pairs = [
        (name or Path(os.path.abspath(own.name)).stem, _boxes(own, inputs.reading)) for name, own in models
    ]
    yield options | {"y_true": boxes, "scores": distinct_models(pairs)}
