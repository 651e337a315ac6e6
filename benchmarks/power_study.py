"""Does a plan deliver the power that it promises?

For each setting, `plan` gives the rows needed for 80% power. Studies of that size are then drawn afresh
from the population and decided by the public calls. Nothing here uses `method="simulation"`.

    python benchmarks/power_study.py            # writes benchmarks/results/power.csv
    python benchmarks/power_study.py --quick    # a few settings; prints only
"""

import argparse
import sys
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import optimize, special

import compare_auc as ca

PROMISE, TOLERANCE, SMALLEST = 0.8, 0.02, 50
BATCH_ROWS, PILOT_POSITIVES, LARGE = 1_000_000, 150_000, 1_000_000
CLUSTER_SIZE, ICC = 8, 0.3
CUTS = np.array([-0.5, 0.3, 1.0, 1.8])  # five grades


@dataclass(frozen=True)
class Setting:
    design: str
    auc: float
    delta: float
    prevalence: float
    correlation: float | None = None
    margin: float | None = None
    goal: str = "superiority"
    alternative: str = "two-sided"
    scores: str = "binormal"  # or "ties", "skewed", "clusters" (of one class), "mixed clusters", "weights"
    pilot_prevalence: float | None = None  # None: planned without a pilot
    spread: float = 1


def settings():
    paired = [
        *[(0.6, 0.03, 0.5, 0.5), (0.6, 0.04, 0.01, 0.9), (0.7, 0.02, 0.1, 0.9), (0.7, 0.08, 0.05, 0.7)],
        *[(0.8, 0.02, 0.1, 0.7), (0.8, 0.05, 0.01, 0.7), (0.8, 0.1, 0.5, 0.5), (0.8, -0.04, 0.3, 0.8)],
        *[(0.9, 0.02, 0.2, 0.7), (0.9, 0.04, 0.02, 0.7), (0.9, 0.05, 0.5, 0.7), (0.95, 0.01, 0.1, 0.9)],
        *[(0.95, 0.02, 0.5, 0.5), (0.95, 0.025, 0.05, 0.7), (0.95, 0.03, 0.5, 0.9)],
    ]
    unpaired = [(0.6, 0.08, 0.5), (0.7, 0.1, 0.01), (0.8, 0.05, 0.2), (0.8, 0.1, 0.1), (0.9, -0.05, 0.3)]
    unpaired += [(0.95, 0.03, 0.5)]
    single = [(0.5, 0.1, 0.5), (0.6, 0.05, 0.1), (0.7, 0.08, 0.01), (0.8, 0.05, 0.3), (0.8, 0.1, 0.5)]
    single += [(0.9, 0.04, 0.05), (0.9, -0.05, 0.2), (0.95, 0.02, 0.5), (0.95, 0.025, 0.1)]
    yield from (Setting("paired", *numbers) for numbers in paired)
    yield from (Setting("unpaired", *numbers) for numbers in unpaired)
    yield from (Setting("one-sample", *numbers) for numbers in single)
    yield Setting("paired", 0.75, 0.04, 0.2, 0.7, alternative="greater")
    yield Setting("one-sample", 0.75, 0.06, 0.2, alternative="greater")
    for goal in ("non-inferiority", "equivalence"):
        yield Setting("paired", 0.7, 0, 0.1, 0.9, 0.03, goal)
        yield Setting("paired", 0.85, 0.01, 0.3, 0.7, 0.04, goal)
        yield Setting("paired", 0.95, 0, 0.5, 0.8, 0.02, goal)
        yield Setting("unpaired", 0.8, 0, 0.25, None, 0.07, goal)
        yield Setting("one-sample", 0.85, 0, 0.2, None, 0.05, goal)
    yield Setting("paired", 0.75, 0.04, 0.3, 0.7, scores="clusters")
    yield Setting("one-sample", 0.7, 0.07, 0.5, scores="clusters")
    for scores in ("ties", "skewed", "mixed clusters", "weights"):
        yield Setting("paired", 0.75, 0.03, 0.1, 0.8, scores=scores, pilot_prevalence=0.1)
        yield Setting(
            "paired", 0.9, 0, 0.3, 0.8, 0.02, "non-inferiority", scores=scores, pilot_prevalence=0.3
        )
        yield Setting("unpaired", 0.7, 0.07, 0.2, scores=scores, pilot_prevalence=0.2)
        yield Setting("one-sample", 0.8, 0.05, 0.2, scores=scores, pilot_prevalence=0.2)
    yield Setting("paired", 0.95, 0.03, 0.5, 0.9, pilot_prevalence=0.5)
    yield Setting("paired", 0.9, 0.045, 0.2, 0.8, scores="ties", pilot_prevalence=0.2)
    yield Setting("paired", 0.9, 0.05, 0.3, 0.8, scores="skewed", pilot_prevalence=0.3)
    yield Setting("paired", 0.7, 0.03, 0.4, 0.8, scores="ties", pilot_prevalence=0.03)
    yield Setting("paired", 0.8, 0.04, 0.01, 0.8, scores="skewed", pilot_prevalence=0.5)
    yield Setting("paired", 0.8, 0.04, 0.2, 0.7, scores="clusters", pilot_prevalence=0.2)
    for spread in (0.5, 2):
        yield Setting("paired", 0.8, 0.04, 0.1, 0.7, spread=spread)
        yield Setting("one-sample", 0.8, 0.05, 0.2, spread=spread)
    for pilot in (None, 0.2):  # nearly identical models, for which the unseen rows set the size
        yield Setting("paired", 0.8, 0.005, 0.2, 0.999, pilot_prevalence=pilot)
        yield Setting("paired", 0.8, 0.01, 0.2, 0.99, pilot_prevalence=pilot)
        yield Setting("paired", 0.85, 0, 0.2, 0.999, 0.004, "non-inferiority", pilot_prevalence=pilot)


def separation(auc, scores, spread):
    """The positives' mean that gives this AUC in the population."""
    if scores != "ties":
        return special.ndtri(auc) * np.hypot(1, spread)
    negatives = np.diff(special.ndtr(CUTS), prepend=0, append=1)
    placements = np.cumsum(negatives) - negatives / 2
    return optimize.brentq(
        lambda mean: np.diff(special.ndtr(CUTS - mean), prepend=0, append=1) @ placements - auc, -9, 9
    )


def draw(setting, n_pos, n_neg, studies, rng):
    """Labels, the old and the new model's scores, and the options that describe the design."""
    kind, n = setting.scores, n_pos + n_neg
    y = np.tile(np.arange(n) < n_pos, (studies, 1))
    noise, options = rng.standard_normal((2, studies, n)), {"by": np.repeat(np.arange(studies), n)}
    if "clusters" in kind:
        cluster = np.arange(n) // CLUSTER_SIZE
        if kind == "clusters":
            cluster = cluster + ~y[0]
        else:
            y = rng.permuted(y, axis=1)
        shared = rng.standard_normal((2, studies, cluster.max() + 1))[..., cluster]
        if kind == "clusters":  # copies give the placements, not only the scores, the ICC that is planned for
            noise = np.where(rng.random((studies, n)) < np.sqrt(ICC), shared, noise)
        else:
            noise = np.sqrt(1 - ICC) * noise + np.sqrt(ICC) * shared
        options["cluster"] = np.tile(cluster, studies)
    if kind == "weights":
        options["sample_weight"] = rng.lognormal(0, 0.5, studies * n)
    rho = setting.correlation or 0
    noise[1] = rho * noise[0] + np.sqrt(1 - rho**2) * noise[1]
    spread = 2 if kind == "skewed" else setting.spread
    means = np.array([separation(setting.auc + gain, kind, spread) for gain in (0, setting.delta)])
    scores = noise * np.where(y, spread, 1) + means[:, None, None] * y
    old, new = (np.searchsorted(CUTS, scores) if kind == "ties" else scores).reshape(2, -1)
    return y.ravel(), old, new, options


def make_plan(setting, method, rng):
    names = ("design", "delta", "prevalence", "margin", "goal", "alternative")
    asked = {name: getattr(setting, name) for name in names} | {"power": PROMISE}
    if setting.pilot_prevalence is None or method is not None:
        if setting.scores == "clusters":
            asked |= {"cluster_size": CLUSTER_SIZE, "icc": ICC}
        asked |= {} if method else {"spread": setting.spread}
        return ca.plan(auc=setting.auc, correlation=setting.correlation, method=method, **asked).iloc[0]
    rows = min(round(PILOT_POSITIVES / setting.pilot_prevalence), LARGE)
    n_pos = round(rows * setting.pilot_prevalence)
    y, old, new, options = draw(setting, n_pos, rows - n_pos, 1, rng)
    del options["by"]
    if setting.design == "paired":
        return ca.plan(y, {"old": old, "new": new}, **options, **asked).iloc[0]
    return ca.plan(y, old, auc=setting.auc, **options, **asked).iloc[0]


def reached(setting, n_pos, n_neg, studies, rng):
    """Whether each of some fresh studies reaches the goal."""
    groups = 2 if setting.design == "unpaired" else 1
    y, old, new, options = draw(setting, n_pos // groups, n_neg // groups, studies * groups, rng)
    options["alternative"] = setting.alternative
    if setting.design == "one-sample":
        result, margin = ca.estimate(y, new, null=setting.auc, **options), setting.margin
        if margin is None:
            return (result["p_value"] < 0.05) & ((result["estimate"] - setting.auc) * setting.delta > 0)
        below = (result["conf_high"] < setting.auc + margin) | (setting.goal == "non-inferiority")
        return (result["conf_low"] > setting.auc - margin) & below
    options |= {"margin": setting.margin, "p_adjust": None}  # each segment is a study of its own
    if setting.design == "paired":
        result = ca.compare(y, {"old": old, "new": new}, **options)
    else:
        options["by"], later = np.divmod(options["by"], 2)
        if "cluster" in options:
            options["cluster"] = 2 * options["cluster"] + later
            options["cluster"] += options["by"] * (options["cluster"].max() + 1)
        result = ca.compare_groups(y, np.where(later, new, old), between=later, **options)
    if setting.goal == "superiority":
        return result["verdict"] == ("better" if setting.delta > 0 else "worse")
    return result["p_equivalent" if setting.goal == "equivalence" else "p_noninferior"] < 0.025


def delivered(setting, plan, studies, rng):
    batch = int(np.clip(BATCH_ROWS // plan["n"], 1, 500))
    sizes = np.diff([*range(0, studies, batch), studies])
    return sum(reached(setting, plan["n_pos"], plan["n_neg"], size, rng).sum() for size in sizes) / studies


def run(setting, seed, quick):
    rng, row = np.random.default_rng(seed), asdict(setting)
    plan = make_plan(setting, None, rng)
    groups = 2 if setting.design == "unpaired" else 1
    row |= {"n": plan["n"], "smaller_class": min(plan["n_pos"], plan["n_neg"]) // groups}
    studies = 400 if quick else int(np.clip(16_000_000 // plan["n"], 4000, 10_000))
    power = delivered(setting, plan, studies, rng)
    row |= {"studies": studies, "power": power, "error": round(np.sqrt(power * (1 - power) / studies), 4)}
    for method in ("hanley-mcneil", "obuchowski"):  # fewer studies are enough to show how far off they are
        plan, name = make_plan(setting, method, rng), method.replace("-", "_")
        row |= {f"n_{name}": plan["n"], f"power_{name}": delivered(setting, plan, 100 if quick else 400, rng)}
    return row


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--quick", action="store_true", help="every eighth setting, with fewer studies")
    quick = parser.parse_args().quick
    chosen = list(enumerate(settings()))[:: 8 if quick else 1]
    results = pd.DataFrame([run(setting, seed, quick) for seed, setting in chosen])
    if not quick:
        results.to_csv(Path(__file__).parent / "results" / "power.csv", index=False)
    print(results.drop(columns=["studies", "alternative"]).to_string(na_rep=""))
    judged = results[results["smaller_class"] >= SMALLEST].filter(like="power")
    summary = judged.agg(["min", "mean", "max"]).T.assign(
        within=((judged - PROMISE).abs() <= TOLERANCE).sum()
    )
    error = results["error"].max()
    print(f"\n{len(judged)} plans with {SMALLEST} or more rows a class; Monte Carlo error up to {error:.3f}")
    print(summary.round(3).to_string())
    allowed = TOLERANCE + (3 * error if quick else 0)
    return int((judged["power"] - PROMISE).abs().max() > allowed)


if __name__ == "__main__":
    sys.exit(main())
