"""Read a YOLO folder, which has a text file for each image and a line for each box.

A line holds the class's number, then the box's centre, width and height as shares of the image's size. A
detection's line ends with its score. A truth line may hold a polygon's vertices in place of the box.
"""

from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd

from compare_auc.errors import InputError
from compare_auc.inputs.boxes import formats
from compare_auc.inputs.boxes.box_records import Records

_CLASS_LIST = "classes.txt"
_COORDINATE_TOLERANCE = 0.01  # as in ultralytics' verify_image_label


def list_files(directory: Path, suffixes: Collection[str]) -> list[Path]:
    """Return the files with one of `suffixes` in `directory` and its subdirectories, except hidden ones."""
    return sorted(
        path
        for path in directory.rglob("*", recurse_symlinks=True)
        if path.suffix.lower() in suffixes
        and not any(part.startswith(".") for part in path.parts[len(directory.parts) :])
    )


def build_image_ids(directory: Path, paths: list[Path]) -> list[str]:
    """Return the files' stems, or their relative paths without a suffix if subdirectories share a stem."""
    relative = [path.relative_to(directory).with_suffix("") for path in paths]
    stems = [path.name for path in relative]
    return stems if len(set(stems)) == len(set(relative)) else [path.as_posix() for path in relative]


def _lines(path: Path) -> list[str]:
    try:
        return path.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise InputError(f"{path} cannot be read: {error}") from error


def class_names(folder: Path) -> list[str] | None:
    """The names in the folder's classes.txt, in order of number, if there is such a file."""
    path = folder / _CLASS_LIST
    return [line.strip() for line in _lines(path) if line.strip()] if path.is_file() else None


def _numbers(line: str, scored: bool, place: str) -> list[float]:
    try:
        values = [float(word) for word in line.split()]
    except ValueError:
        values = []
    if len(values) >= 5 and values[0].is_integer() and 0 <= values[0] < 2**31:
        if len(values) == 5 + scored:
            return values
        is_polygon = not scored and len(values) % 2 == 1
        if is_polygon and all(abs(value - 0.5) <= 0.5 + _COORDINATE_TOLERANCE for value in values[1:]):
            vertices = np.reshape(values[1:], (-1, 2))
            return [values[0], *(vertices.min(axis=0) + vertices.max(axis=0)) / 2, *np.ptp(vertices, axis=0)]
    expected = "class, x centre, y centre, width, height" + ", score" * scored
    if len(values) > 6:
        fault = (
            "holds a mask, keypoints, a rotated box or a track id"
            if scored
            else ("holds keypoints, or a polygon that is not pairs of coordinates from 0 to 1")
        )
    elif scored and len(values) == 5:
        fault = "has no score. Save the detections with their confidence"
    elif not scored and len(values) == 6:
        fault = "has a score, as detections do. Give the truth first"
    else:
        fault = f"is {line!r:.60}"
    raise InputError(f"{place} {fault}. A line must be: {expected}.")


def read_folder(folder: Path, *, scored: bool) -> tuple[Records, dict[str, str]]:
    """Return the boxes, and the relative path for the id of each image that has a file, even an empty one."""
    paths = [path for path in list_files(folder, [".txt"]) if path.name != _CLASS_LIST]
    if not paths and (not scored or any(folder.iterdir())):
        raise InputError(
            f"{folder} has no .txt files. Name the folder that holds a YOLO file for each image."
        )
    image_ids = np.array(build_image_ids(folder, paths), object)
    file_names = np.array([path.relative_to(folder).as_posix() for path in paths], object)
    locations = []
    rows = []
    for file_index, path in enumerate(paths):
        name = str(path)
        seen = set()
        for number, line in enumerate(_lines(path), 1):
            if line.strip():
                row = tuple(_numbers(line, scored, f"Line {number:,} of {name}"))
                if scored or row not in seen:  # ultralytics drops a repeated truth line too
                    seen.add(row)
                    rows.append(row)
                    locations.append((file_index, number))
    table = np.array(rows).reshape(-1, 5 + scored)
    file_indices, line_numbers = np.array(locations, np.int64).reshape(-1, 2).T
    labels = table[:, 0].astype(np.int64)
    fields = {
        "image_id": image_ids[file_indices],
        "file_name": file_names[file_indices],
        "category_id": labels,
    }
    if scored:
        fields["score"] = table[:, 5]
        if names := class_names(folder):
            fields["category_name"] = pd.Series(names, dtype=object).reindex(labels).to_numpy()
    records = Records(
        lambda i: f"Line {line_numbers[i]:,} of {paths[file_indices[i]]}",
        table[:, 1:5],
        fields,
        relative=True,
        box_format=formats.CENTERED,
    )
    _check_ranges(records)
    return records, dict(zip(image_ids, file_names, strict=True))


def _check_ranges(records: Records) -> None:
    records.refuse(
        (records.boxes[:, :2] > 1).any(axis=1)
        | (records.boxes[:, 2:] > formats.NORMALIZED_LIMIT).any(axis=1),
        lambda i: "has a box outside the image. YOLO's coordinates run from 0 to 1, and are not pixels.",
    )
    if "category_name" in records.fields:
        records.refuse(
            pd.isna(records.fields["category_name"]),
            lambda i: f"has a class that {_CLASS_LIST} does not list.",
        )
    scores = records.numbers("score")
    if (scores == scores.round()).all():
        records.refuse(
            scores > 1,
            lambda i: (
                f"ends with {scores[i]:g}, and every line with an integer, as with a track id. The last value"
                " must be the confidence, from 0 to 1. In ultralytics, pass save_conf=True without tracking."
            ),
        )
