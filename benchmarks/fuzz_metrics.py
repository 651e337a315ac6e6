"""Feed random metric texts to `estimate`: each must give a result or one of our errors, and quickly.

python benchmarks/fuzz_metrics.py [seconds]
"""

import dataclasses
import random
import sys
import time
import warnings

import numpy as np

import compare_auc as ca
from compare_auc.metrics.base import REGISTRY

VALUES = [
    *("0", "1", "-1", "0.1", "0.9", "3", "1e-320", "1e308", "1e999", "-inf", "inf", "nan", "9" * 150, "1j"),
    *(
        "True",
        "false",
        "None",
        "''",
        "'step'",
        "trapezoid",
        "'101-point'",
        "rows",
        "[1]",
        "{}",
        "...",
        "b'x'",
    ),
    *("(" * 90 + "1" + ")" * 90, "-" * 150 + "1", "2**9**9", "f'{1}'", "'\\d'", "'\\ud800'", "lambda: 1"),
]
NOISE = "()[]=,.'\"\\*#-+ \n\t\0eE1é０\ud800"


def random_text(rng):
    name = rng.choice(sorted(REGISTRY))
    fields = [field.name for field in dataclasses.fields(REGISTRY[name])] or ["k"]
    given = rng.sample(fields, rng.randint(0, min(len(fields), 2)))
    text = f"{name}({', '.join(f'{field}={rng.choice(VALUES)}' for field in given)})"
    for _ in range(rng.choice([0, 0, 0, 1, 3])):
        place = rng.randrange(len(text))
        text = text[:place] + rng.choice(NOISE) + text[place + rng.randint(0, 1) :]
    return text


if __name__ == "__main__":
    warnings.simplefilter("error")
    rng, end = random.Random(0), time.monotonic() + float(sys.argv[1] if len(sys.argv) > 1 else 180)
    y, scores, tried, faults = np.arange(40) % 2, np.random.default_rng(0).random(40), 0, {}
    while time.monotonic() < end:
        text, tried = random_text(rng), tried + 1
        try:
            own = rng.choice([scores, (scores * 9).astype(int)])
            ca.estimate(y, own, metric=text, cluster=np.arange(40) // 4, n_resamples=2)
        except ca.CompareAucError:
            pass
        except Exception as error:
            faults.setdefault(repr(error)[:100], text)
    print(f"{tried:,} texts, {len(faults)} kinds of fault", *map(ascii, faults.items()), sep="\n")
    sys.exit(bool(faults))
