"""Compare two object detectors on video frames, and plan how many more frames to label."""

import numpy as np
import pandas as pd

import compare_auc as ca

rng = np.random.default_rng(0)
frames = pd.DataFrame({"image_id": range(300), "video": np.arange(300) // 5})
objects = pd.DataFrame(
    {
        "image_id": rng.integers(300, size=1200),
        "category_id": rng.choice(["car", "bus", "bicycle"], 1200, p=[0.7, 0.2, 0.1]),
        **{name: rng.uniform(0, 600, 1200) for name in ("x", "y")},
        **{name: rng.uniform(20, 120, 1200) for name in ("width", "height")},
    }
)


def detect(error):
    """A made-up detector, which misplaces each box by about `error` pixels."""
    return objects.assign(x=objects["x"] + rng.normal(0, error, 1200), score=rng.random(1200))


truth, models = ca.Boxes(objects, images=frames), {"old": detect(5.0), "new": detect(4.7)}
result = ca.compare(truth, models, metric=["map", "map(iou=0.5)", "mar"], cluster="video")
print(ca.table(result))
print(*ca.plan_sentences(ca.plan(truth, models, cluster="video", delta=0.02)), sep="\n")
