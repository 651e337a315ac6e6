"""Large finite populations of labels and two models' scores, whose true metrics are known exactly.

They come in pairs of a kind. The default interval was chosen on the first of each pair, and the second is
held out. Four of the real pairs of models are read from ../shared/jobs, and are left out if it is absent.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtri
from sklearn.linear_model import LogisticRegression

import compare_auc as ca

JOBS = Path(__file__).resolve().parents[2] / "shared" / "jobs"
HALVES = ("chosen on", "held out")
SIZE = 100_000  # rows of each class in a made-up population


class Population(NamedTuple):
    name: str
    half: str  # "chosen on" or "held out"
    negatives: np.ndarray  # rows x 2: the log likelihood ratio that each of the two models reports
    positives: np.ndarray

    def draw(self, n_pos, n_neg, studies, rng, *, fixed=True):
        """Studies drawn with replacement. Unless the class sizes are `fixed`, they vary about these."""
        size = n_pos + n_neg
        y = np.tile(np.arange(size) < n_pos, studies) if fixed else rng.random(size * studies) < n_pos / size
        ratios = np.empty((len(y), 2))
        for side, rows in ((~y, self.negatives), (y, self.positives)):
            ratios[side] = rows[rng.integers(len(rows), size=side.sum())]
        return _frame(y, ratios, n_pos / size).assign(study=np.repeat(np.arange(studies), size))

    def whole(self, prevalence):
        """The population, with weights that give it this prevalence."""
        y = np.repeat([False, True], [len(self.negatives), len(self.positives)])
        weight = np.where(y, prevalence / len(self.positives), (1 - prevalence) / len(self.negatives))
        return _frame(y, np.vstack([self.negatives, self.positives]), prevalence).assign(weight=weight)


def _frame(y, ratios, prevalence):
    a, b = expit(ratios + logit(prevalence)).T
    return pd.DataFrame({"y": y, "a": a, "b": b})


def _population(name, half, y, *scores):
    """Each score is put on the scale of a log likelihood ratio by Platt scaling, which keeps its order."""
    y, ratios = np.asarray(y, bool), []
    for score in scores:
        x = np.arcsinh(np.asarray(score, float) / 4)[:, None]  # keeps heavy tails from saturating
        fit = LogisticRegression(alpha=0.01, class_weight="balanced").fit(x, y)
        ratios.append(fit.decision_function(x))
    ratios = np.column_stack(ratios)
    return Population(name, half, ratios[~y], ratios[y])


def _real():
    demo = ca.load_demo()
    schedule, logistic, boosted = (logit(demo[name]) for name in ("schedule", "logistic", "boosted"))
    yield "demo, logistic and boosted", demo["late"], logistic, boosted
    yield "demo, schedule and logistic", demo["late"], schedule, logistic
    if JOBS.is_dir():
        credit, caravan = (pd.read_csv(JOBS / name) for name in ("credit_oot.csv", "caravan_oof.csv"))
        flights = pd.read_csv(JOBS / "flights_labels.csv").set_index("id")
        prod, cand = (
            pd.read_csv(JOBS / f"flights_{name}.csv", index_col="id")["score"] for name in ("prod", "cand")
        )
        yield (
            "credit, scorecard and boosted",
            credit["bad"],
            -credit["champion_points"] / 50 + 11,
            logit(credit["gbm_pd"]),
        )
        yield (
            "credit, with and without grade",
            credit["bad"],
            logit(credit["logit_pd"]),
            logit(credit["nograde_pd"]),
        )
        yield "flights", flights["late_2h"], logit(prod[flights.index]), logit(cand[flights.index])
        yield "caravan", caravan["purchase"] == "Yes", logit(caravan["logit"]), logit(caravan["gbm"])


def _made_up(rng):
    y = np.repeat([False, True], SIZE)

    def binormal(aucs, correlation, spreads=(1, 1)):
        first, second = rng.standard_normal((2, len(y)))
        noise = first, correlation * first + np.sqrt(1 - correlation**2) * second
        return [
            np.where(y, own * spread + ndtri(auc) * np.hypot(1, spread), own)
            for own, auc, spread in zip(noise, aucs, spreads, strict=True)
        ]

    def sunk(score, rows):
        return np.where(rows, score.min(), score)

    def some(share):
        return rng.random(len(y)) < share

    for aucs, rho in [((0.7, 0.7), 0.5), ((0.8, 0.85), 0.8), ((0.98, 0.93), 0.8), ((0.97, 0.97), 0.9)]:
        yield f"binormal {aucs}, correlation {rho}", y, *binormal(aucs, rho)
    for auc in (0.8, 0.92):
        yield f"correlation 0.999 at {auc}", y, *binormal((auc, auc), 0.999)
    for aucs in ((0.85, 0.9), (0.78, 0.75)):
        yield f"five grades {aucs}", y, *(np.digitize(x, [-0.5, 0.3, 1, 1.8]) for x in binormal(aucs, 0.7))
    one, other = binormal((0.92, 0.95), 0.6)
    yield "yes or no, nested", y, one > 0.8, one > 1.1
    yield "yes or no, not nested", y, one > 0.9, other > 1.1
    for cut in (0.5, 1.2):
        yield f"heaped below {cut}", y, *(np.maximum(x, cut) for x in binormal((0.85, 0.88), 0.8))
    for auc in (0.95, 0.85):
        one, other = binormal((auc, auc), 0.9)
        yield (
            f"a fifth undetectable at {auc}",
            y,
            one,
            np.where(y & some(0.2), rng.standard_normal(len(y)), other),
        )
    yield "spreads 1 and 2, equal AUCs", y, *binormal((0.85, 0.85), 0.7, (1, 2))
    yield "spreads 0.5 and 1, equal AUCs", y, *binormal((0.9, 0.9), 0.7, (0.5, 1))
    yield "crossing curves near 0.75", y, *binormal((0.75, 0.78), 0.5, (2, 0.6))
    yield "crossing curves near 0.9", y, *binormal((0.9, 0.88), 0.8, (0.7, 1.8))
    for df, shift in ((3, 5.4), (2, 8)):
        common = rng.standard_t(df, len(y))
        yield (
            f"heavy tails, t with {df} df",
            y,
            *(0.8 * common + 0.6 * rng.standard_t(df, (2, len(y))) + shift * y),
        )
    for auc in (0.75, 0.9):
        one = binormal((auc, auc), 0)[0]
        yield f"3% of rows broken at {auc}", y, one, sunk(one, some(0.03))
    for auc in (0.9, 0.75):
        one = binormal((auc, auc), 0)[0]
        yield f"4% of positives lost at {auc}", y, one, sunk(one, y & some(0.04))


def populations():
    found = [*_real(), *_made_up(np.random.default_rng(0))]
    return [_population(name, HALVES[i % 2], *rest) for i, (name, *rest) in enumerate(found)]
