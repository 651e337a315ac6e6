"""Simulated studies with clusters, weights, folds or several classes, each with its true values."""

import itertools
from typing import NamedTuple

import numpy as np
import pandas as pd
from populations import HALVES, JOBS
from scipy.special import expit, ndtri, softmax

import compare_auc as ca

LARGE = 1_000_000  # rows in a sample that stands in for its population


class Design(NamedTuple):
    name: str
    setting: str
    studies: dict  # the arguments of `estimate` and `compare`, with a segment for each study
    whole: dict  # the same for the population


def _arguments(data, **options):
    return {"y_true": "y", "scores": ["a", "b"], "data": data, **options}


def _design(name, setting, studies, whole, **options):
    weight = {"sample_weight": "weight"} if "weight" in whole else {}
    return Design(name, setting, _arguments(studies, by="study", **options), _arguments(whole, **weight))


def demo_dates(draws, rng):
    """The demo's 92 dates are the population of clusters. A few stormy days hold many of the late flights."""
    demo = ca.load_demo()
    days = list(demo.groupby("date").indices.values())
    for count in (10, 25):
        chosen = rng.integers(len(days), size=draws * count)
        rows = np.concatenate([days[day] for day in chosen])
        cluster = np.repeat(np.arange(len(chosen)), [len(days[day]) for day in chosen])
        for a, b in (("logistic", "boosted"), ("schedule", "logistic")):
            whole = pd.DataFrame({"y": demo["late"], "a": demo[a], "b": demo[b]})
            studies = whole.iloc[rows].assign(cluster=cluster, study=cluster // count)
            yield _design(f"{count} of the demo's dates", f"{a} and {b}", studies, whole, cluster="cluster")


def _clustered(rng, studies, clusters, size, auc, *, one_class=False):
    """Very unequal clusters, with their own risks. A cluster's rows of one class share 30% of their noise."""
    lengths = np.ceil(rng.lognormal(np.log(size) - 0.32, 0.8, studies * clusters)).astype(int)
    cluster = np.repeat(np.arange(len(lengths)), lengths)
    risk = rng.random(len(lengths)) < 0.5 if one_class else rng.beta(1.2, 2.8, len(lengths))
    y = rng.random(len(cluster)) < risk[cluster]

    def noise():
        return (
            np.sqrt(0.7) * rng.normal(size=len(y))
            + np.sqrt(0.3) * rng.normal(size=2 * len(lengths))[2 * cluster + y]
        )

    common, data = noise(), pd.DataFrame({"y": y, "cluster": cluster, "study": cluster // clusters})
    for name, area in {"a": auc, "b": auc + 0.05}.items():
        data[name] = expit(
            np.sqrt(0.6) * common + np.sqrt(0.4) * noise() + y * np.sqrt(2) * ndtri(area) - 1.5
        )
    return data


def made_up_clusters(draws, rng):
    for auc in (0.7, 0.9):
        for name, clusters, size, one_class in (
            ("10 unequal clusters", 10, 30, False),
            ("25 unequal clusters", 25, 12, False),
            ("25 clusters of one class each", 25, 12, True),
            ("100 small clusters", 100, 5, False),
        ):
            studies = _clustered(rng, draws, clusters, size, auc, one_class=one_class)
            whole = _clustered(rng, 1, LARGE // size, size, auc, one_class=one_class)
            yield _design(name, f"AUC {auc}", studies, whole, cluster="cluster")


def broken_clusters(draws, rng):
    """A copy of a model that gives the lowest score to every row of 4% of the clusters."""

    def sample(studies, clusters):
        data = _clustered(rng, studies, clusters, 12, 0.85)
        return data.assign(b=data["a"].mask((rng.random(studies * clusters) < 0.04)[data["cluster"]], 0))

    whole = sample(1, LARGE // 12)
    for clusters in (25, 100):
        yield _design(
            f"{clusters} clusters, 4% of them broken",
            "AUC 0.85",
            sample(draws, clusters),
            whole,
            cluster="cluster",
        )


def real_clusters(draws, rng):
    """Yield the half, and a design that draws 10, 30 or 100 whole clusters from real predictions."""
    sources = [(ca.load_demo(), "late", "date", ("schedule", "logistic", "boosted"))]
    if JOBS.is_dir():
        exams, claims = (pd.read_csv(JOBS / name) for name in ("exams_clustered.csv", "claims_review.csv"))
        sources.append((exams, "y", "cluster", ("logistic", "boosted")))
        sources.append((claims, "claim", "customer", ("champion", "gbm", "forest")))
    for (data, label, key, models), count in itertools.product(sources, (10, 30, 100)):
        groups = list(data.groupby(key).indices.values())
        chosen = rng.integers(len(groups), size=draws * count)
        rows = np.concatenate([groups[index] for index in chosen])
        cluster = np.repeat(np.arange(len(chosen)), [len(groups[index]) for index in chosen])
        for half, (a, b) in zip(HALVES, itertools.pairwise(models), strict=False):
            whole = pd.DataFrame({"y": data[label], "a": data[a], "b": data[b]})
            studies = whole.iloc[rows].assign(cluster=cluster, study=cluster // count)
            setting = f"{label} by {key}, {a} and {b}"
            yield half, _design(f"{count} real clusters", setting, studies, whole, cluster="cluster")


def weights(populations, draws, rng):
    for population in populations:
        for n_pos, n_neg in ((50, 500), (200, 2000)):
            setting, whole = (
                f"{population.name}, {n_pos} positives",
                population.whole(n_pos / (n_pos + n_neg)),
            )
            studies = population.draw(n_pos, n_neg, draws, rng, fixed=False)
            studies["weight"] = rng.lognormal(0, 1, len(studies))
            yield _design("Log-normal weights", setting, studies, whole, sample_weight="weight")
            studies = _oversampled(whole, 1 + 19 * _mark_top_tenth(whole, whole["a"]), n_pos, draws, rng)
            yield _design(
                "High scorers sampled 20 times as often", setting, studies, whole, sample_weight="weight"
            )


def sampling_schemes(population, draws, rng):
    """Yield designs whose rows are drawn with unequal probabilities, and weighted back."""
    whole = population.whole(0.05)
    top = _mark_top_tenth(whole, whole["a"].rank() + rng.random(len(whole)))
    gaps = (whole["a"].rank() - whole["b"].rank()).abs() + rng.random(len(whole))
    boosts = {
        "top tenth x 5": 1 + 4 * top,
        "top tenth x 20": 1 + 19 * top,
        "disagreements x 10": 1 + 9 * _mark_top_tenth(whole, gaps),
        "positives x 10": 1 + 9 * whole["y"].to_numpy(),
        "positives x 10, top tenth x 5": (1 + 9 * whole["y"].to_numpy()) * (1 + 4 * top),
        "log-normal weights": rng.lognormal(0, 1, len(whole)),
    }
    for (name, boost), n_pos in itertools.product(boosts.items(), (40, 150)):
        studies = _oversampled(whole, boost, n_pos, draws, rng)
        yield _design(name, f"{population.name}, {n_pos} positives", studies, whole, sample_weight="weight")


def downsampled_negatives(population, draws, rng):
    """Yield designs that keep few negatives, at a prevalence of 2%."""
    whole = population.whole(0.02)
    for (n_pos, n_neg), spread in itertools.product(((50, 25), (200, 100), (100, 1000)), (0, 1)):
        studies = population.draw(n_pos, n_neg, draws, rng, fixed=False)
        noise = rng.lognormal(-(spread**2) / 2, spread, len(studies))
        studies["weight"] = np.where(studies["y"], 0.02 / n_pos, 0.98 / n_neg * noise)
        name = "down-sampled negatives" + (", unequally weighted" if spread else "")
        yield _design(name, f"{population.name}, {n_pos} + {n_neg}", studies, whole, sample_weight="weight")


def _mark_top_tenth(whole, values):
    return np.asarray(values >= np.quantile(values, 0.9, weights=whole["weight"], method="inverted_cdf"))


def _oversampled(whole, boost, n_pos, draws, rng):
    """Each row is sampled `boost` times as often, and weighted back."""
    chance = (whole["weight"] * boost).to_numpy()
    size = round(n_pos * chance.sum() / chance[whole["y"]].sum())
    rows = rng.choice(len(whole), size * draws, p=chance / chance.sum())
    return whole.iloc[rows].assign(weight=1 / boost[rows], study=np.repeat(np.arange(draws), size))


def folds(populations, draws, rng):
    """Stratified folds of fixed models. The allowance for refitting makes these cautious."""
    for population in populations:
        studies = population.draw(50, 500, draws, rng)
        studies["fold"] = np.arange(len(studies)) % 10
        yield _design(
            "10 folds of fixed models", population.name, studies, population.whole(1 / 11), fold="fold"
        )


def classes(draws, rng):
    def sample(rows, auc):
        y, common = rng.choice(4, rows, p=[0.5, 0.3, 0.15, 0.05]), rng.normal(size=(rows, 4))
        signal = np.eye(4)[y] * np.sqrt(2) * ndtri(auc) * [1.3, 1, 0.6, 0.8]
        scores = {
            name: softmax(0.8 * common + 0.6 * rng.normal(size=(rows, 4)) + gain * signal, axis=1)
            for name, gain in {"a": 1, "b": 1.2}.items()
        }
        return {"y_true": y, "scores": scores, "labels": range(4)}

    for auc in (0.7, 0.97):
        whole, studies = (
            sample(LARGE // 2, auc),
            sample(300 * draws, auc) | {"by": np.repeat(np.arange(draws), 300)},
        )
        for scheme, average in [("ovr", "macro"), ("ovr", "weighted"), ("ovr", "micro"), ("ovo", "macro")]:
            options = {"multi_class": scheme, "average": average}
            yield Design(
                f"4 classes, {scheme} {average}", f"AUC near {auc}", studies | options, whole | options
            )


def refitted(rows, n_folds, features, signal, draws, rng):
    """Out-of-fold scores of two linear discriminants, each on its own half of equally useful features."""
    y = np.tile(np.arange(rows) < rows // 3, (draws, 1))
    fold, scores = np.arange(rows) % n_folds, {}
    for name in ("a", "b"):
        x = rng.normal(size=(draws, rows, features)) + y[:, :, None] * signal / np.sqrt(features)
        scores[name] = np.empty((draws, rows))
        for held in (fold == own for own in range(n_folds)):
            direction = x[:, y[0] & ~held].mean(axis=1) - x[:, ~y[0] & ~held].mean(axis=1)
            scores[name][:, held] = np.einsum("srf,sf->sr", x[:, held], direction)
    data = pd.DataFrame(
        {"y": y.ravel(), "fold": np.tile(fold, draws), "study": np.repeat(np.arange(draws), rows)}
    )
    return _arguments(
        data.assign(**{name: own.ravel() for name, own in scores.items()}), by="study", fold="fold"
    )
