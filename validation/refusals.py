"""Measure how often each check on the input refuses correct, simulated input.

    python validation/refusals.py

The results go to results/refusals.csv.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import refusals_binary
import refusals_classes
import refusals_detection
import refusals_runs
import refusals_survival

# The repetitions of each setting. Detection has 144 settings, so each gets fewer.
STUDIES = {
    refusals_binary: 200,
    refusals_classes: 200,
    refusals_detection: 25,
    refusals_runs: 200,
    refusals_survival: 200,
}

if __name__ == "__main__":
    rows = [
        row
        for study, count in STUDIES.items()
        for row in study.measure_refusals(np.random.default_rng(1), count)
    ]
    table = pd.DataFrame(rows)
    table.to_csv(Path(__file__).with_name("results") / "refusals.csv", index=False)
    table["rate"] = table["refusals"] / table["repetitions"]
    print(table.groupby("check", sort=False)["rate"].agg(["size", "mean", "max"]).to_string())
