"""The AUC is a share of pairs, an area and a rank sum."""

import numpy as np

import compare_auc as ca

y = np.array([1, 1, 0, 1, 0, 0, 1, 0, 0, 0])
score = np.arange(9, -1, -1) / 10
m, n = y.sum(), (1 - y).sum()

right = (score[y == 1][:, None] > score[y == 0]).sum()
print(f"Pairs: {right} of {m * n} are ranked rightly: {ca.auc(y, score, method='pairs'):.4f}")

curve = ca.roc_curve(y, score)
area = np.trapezoid(curve["tpr"], curve["fpr"])
print(f"Area: the trapezoids add up to {area:.4f}: {ca.auc(y, score, method='trapezoid'):.4f}")

ranks = (score.argsort().argsort() + 1)[y == 1].sum()
print(f"Ranks: ({ranks} - {m * (m + 1) // 2}) / {m * n}: {ca.auc(y, score, method='rank'):.4f}")

print("\nEach row's placement. Either class's mean is the AUC, and their spread gives its variance:")
print(ca.placements(y, {"placement": score}).assign(label=y, score=score).round(3).to_string(index=False))
