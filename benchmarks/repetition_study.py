"""False alarms with copies of a model, repeated looks and many candidates, and the power of their plans.

    python benchmarks/repetition_study.py [copies looks selection repetition_power] [--scale 0.2]

Scores are binormal. Every copy's score has a part that all copies share, a part of its own model, and noise
of its own, and each copy has its own separation of the classes. The two models are equally good, so every
verdict is false.
"""

import itertools

import numpy as np
from coverage_study import run
from scipy.special import ndtr

import compare_auc as ca


def labels(positives, negatives, draws):
    rows = positives + negatives
    return np.tile(np.arange(rows) < positives, draws), np.repeat(np.arange(draws), rows)


def copy_scores(y, study, count, spread, rng, shifts=(1.2, 1.2)):
    """Two models' copies, whose separations have this standard deviation."""
    shared = np.sqrt(0.6) * rng.normal(size=len(y))
    models = []
    for shift in shifts:
        separations = shift + spread * rng.normal(size=(count, study[-1] + 1))
        own = shared + np.sqrt(0.1) * rng.normal(size=len(y))
        models.append(list(own + np.sqrt(0.3) * rng.normal(size=(count, len(y))) + separations[:, study] * y))
    return models


def imputed_scores(y, count, missing, rng):
    """Two equally good markers. Where the second is missing, it is drawn given the first and the label."""
    first, noise = rng.normal(size=(2, len(y)))
    is_missing = rng.random(len(y)) < missing
    draws = np.where(is_missing, rng.normal(size=(count, len(y))), noise)
    return first + y, list(0.7 * first + np.sqrt(0.51) * draws + y)


def copies(rng, scale):
    y, study = labels(100, 100, int(2000 * scale))
    kinds = [(ca.Runs, count) for count in (3, 5, 10)] + [(ca.Readers, count) for count in (4, 6, 10)]
    for (kind, count), spread in itertools.product(kinds, (0, 0.05, 0.15, 0.4)):
        scores = dict(zip("ab", map(kind, copy_scores(y, study, count, spread, rng)), strict=True))
        yield {"copies": kind.__name__, "count": count, "spread": spread} | alarms(y, scores, study)
    for missing in (0.1, 0.3, 0.6):
        complete, imputed = imputed_scores(y, 5, missing, rng)
        scores = {"a": complete, "b": ca.Imputations(imputed)}
        yield {"copies": "Imputations", "count": 5, "spread": missing} | alarms(y, scores, study)


def alarms(y, scores, study):
    result = ca.compare(y, scores, by=study, p_adjust=None)
    return {
        "alarms": (result["verdict"] != "inconclusive").mean(),
        "alarms_wald": (result["p_wald"] < 0.05).mean(),
    }


def alarms_over_looks(y, scores, n_looks, options_at):
    """For labels of draws x rows, the share of draws in which some look has a verdict."""
    draws, rows = y.shape
    alarmed = np.zeros(draws, np.bool_)
    for look in range(1, n_looks + 1):
        seen = rows * look // n_looks
        so_far = [x[:, :seen].ravel() for x in (y, *scores)]
        result = ca.compare(
            so_far[0], so_far[1:], by=np.repeat(np.arange(draws), seen), p_adjust=None, **options_at(look)
        )
        alarmed |= result["verdict"].to_numpy() != "inconclusive"
    return alarmed.mean()


def looks(rng, scale):
    """Each look adds about 20 positives and 20 negatives."""
    for n_looks, correlation in itertools.product((8, 50), (0.5, 0.95)):
        y = rng.random((int(scale * (4000 if n_looks == 8 else 1000)), 40 * n_looks)) < 0.5
        shared, own = rng.normal(size=y.shape), rng.normal(size=(2, *y.shape))
        scores = np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * own + 1.2 * y
        ways = {
            "planned": lambda look, n_looks=n_looks: {"look": look, "n_looks": n_looks},
            "anytime": lambda look, rows=y.shape[1]: {"interval": "anytime", "planned_n": rows // 4},
            "naive": lambda look: {},
        }
        found = {name: alarms_over_looks(y, scores, n_looks, options) for name, options in ways.items()}
        yield {"looks": n_looks, "correlation": correlation} | found


def selection(rng, scale):
    """The first model is the best by a hair, which is the hardest case."""
    y = np.arange(400) < 100
    for count in (5, 50):
        shifts, found = 1.2 + 1e-3 * (np.arange(count) == 0), []
        for _ in range(int(scale * (1000 if count == 5 else 300))):
            scores = (
                np.sqrt(0.5) * (rng.normal(size=400) + rng.normal(size=(count, 400))) + shifts[:, None] * y
            )
            board = ca.leaderboard(ca.compare(y, dict(enumerate(scores)))).set_index("model")
            winner, truth = board.iloc[0], ndtr(shifts[int(board.index[0])] / np.sqrt(2))
            errors = winner["estimate"] - truth, winner["corrected_estimate"] - truth
            found.append(
                (board.loc["0", "could_be_best"], winner["conf_low"] <= truth <= winner["conf_high"], *errors)
            )
        names = ("best_is_kept", "winner_is_covered", "bias", "corrected_bias")
        yield {"models": count} | dict(zip(names, np.mean(found, axis=0), strict=True))


def repetition_power(rng, scale):
    draws, shifts = int(1500 * scale), (1.2, 1.45)
    for kind, count in ((ca.Runs, 5), (ca.Runs, 10), (ca.Readers, 8)):
        y, study = labels(5000, 5000, 1)
        pilot = dict(zip("ab", map(kind, copy_scores(y, study, 200, 0.08, rng, shifts)), strict=True))
        delta = np.diff(ndtr(np.array(shifts) / np.sqrt(2 + 0.08**2)))[0]
        plan = ca.plan(y, pilot, delta=delta, n_copies=count).loc[0]
        y, study = labels(plan["n_pos"], plan["n_neg"], draws)
        scores = dict(zip("ab", map(kind, copy_scores(y, study, count, 0.08, rng, shifts)), strict=True))
        yield {
            "plan": f"{count} {kind.word}s",
            "rows": plan["n"],
            "power": alarms(y, scores, study)["alarms"],
        }
    rows = ca.plan(auc=ndtr(shifts[0] / np.sqrt(2)), delta=delta, correlation=0.5, n_looks=5).loc[0, "n"]
    y = rng.random((draws, rows)) < 0.5
    scores = np.sqrt(0.5) * (rng.normal(size=y.shape) + rng.normal(size=(2, *y.shape))) + np.multiply.outer(
        shifts, y
    )
    yield {
        "plan": "5 looks",
        "rows": rows,
        "power": alarms_over_looks(y, scores, 5, lambda k: {"look": k, "n_looks": 5}),
    }


if __name__ == "__main__":
    run({part.__name__: part for part in (copies, looks, selection, repetition_power)}, __doc__)
