"""Compare two markers measured at repeated visits, on simulated patients. Writes markers.tex."""

import numpy as np
import pandas as pd

import compare_auc as ca

rng, patients = np.random.default_rng(4), 120
patient = np.repeat(np.arange(patients), rng.integers(1, 13, patients))
ill = (rng.random(patients) < 0.35)[patient]


def marker():
    """Both markers are equally good. Most of their noise belongs to the patient, not to the visit."""
    return 1.2 * ill + rng.normal(size=patients)[patient] + 0.4 * rng.normal(size=len(patient))


visits = pd.DataFrame({"patient": patient, "ill": ill, "standard": marker(), "new": marker()})
markers = ["standard", "new"]

for title, cluster in (("Wrongly taking visits as independent", None), ("By patient", "patient")):
    print(f"{title}:\n{ca.table(ca.compare('ill', markers, data=visits, cluster=cluster))}\n")

metrics = ["auc", "sensitivity(specificity=0.9)"]
table = ca.estimate("ill", markers, data=visits, cluster="patient", metric=metrics, rng=0)
print(ca.table(table))
ca.save_table(table, "markers.tex")
