"""Small random scenes with every awkward case: crowds, ties, empty images and classes without truth."""

import numpy as np


def _box(rng):
    """Coarse coordinates make equal IoUs, IoUs on a threshold, and areas on the border of a size."""
    return [*map(float, rng.integers(0, 4, 2) * 16), *map(float, rng.choice([0, 16, 32, 32, 48, 96, 128], 2))]


def random_scenes(seed, n_images=12, tied=True, most=9):
    """Return COCO truth and the results of two models."""
    rng = np.random.default_rng(seed)
    ids = rng.permutation(1000)[:n_images].tolist()
    annotations, results = [], ([], [])
    for image in ids:
        objects = [
            (int(rng.choice([7, 7, 2, 5])), _box(rng)) for _ in range(rng.integers(most) * (image % 4 > 0))
        ]
        for label, box in objects:
            own = {"id": len(annotations) + 1, "image_id": image, "category_id": label, "bbox": box}
            annotations.append(
                own | {"area": box[2] * box[3] * rng.choice([1, 0.6]), "iscrowd": int(rng.random() < 0.1)}
            )
        for found in results:
            near = [
                (label, np.abs(box + rng.choice([0, 0, 0, 4, -8], 4)).tolist())
                for label, box in objects
                for _ in range(rng.integers(3))
            ]
            for label, box in near + [
                (int(rng.choice([7, 2, 9])), _box(rng)) for _ in range(rng.integers(most))
            ]:
                score = round(rng.random(), 1 if tied else 15)
                found.append({"image_id": image, "category_id": label, "bbox": box, "score": score})
    images = [{"id": image, "video": place // 3, "night": place % 2 == 0} for place, image in enumerate(ids)]
    categories = [{"id": label, "name": f"class {label}"} for label in (7, 2, 5, 9)]
    truth = {"info": {}, "images": images, "categories": categories, "annotations": annotations}
    return truth, {
        name: [own[i] for i in rng.permutation(len(own))] for name, own in zip("ab", results, strict=True)
    }


def copied(truth, models, counts):
    """The same scenes, with each image really copied as often as `counts` says, under new ids."""
    copies = {image["id"]: range(count) for image, count in zip(truth["images"], counts, strict=True)}

    def repeat(records, key):
        return [record | {key: record[key] * 10 + k} for record in records for k in copies[record[key]]]

    parts = {"images": repeat(truth["images"], "id"), "annotations": repeat(truth["annotations"], "image_id")}
    return truth | parts, {name: repeat(own, "image_id") for name, own in models.items()}
