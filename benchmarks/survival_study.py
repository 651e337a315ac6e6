"""One-sided errors and delivered power for survival outcomes.

    python benchmarks/survival_study.py [survival survival_power] [--scale 0.2]

Times are Weibull, with a log hazard that two models see with noise, and censoring is exponential. A true
value comes from two million rows, which are uncensored for every metric but Harrell's C, since that one
depends on the censoring. The horizon is the time by which four fifths of the observed events have happened.
"""

import itertools
from dataclasses import dataclass

import numpy as np
from coverage_study import judge, run
from scipy.optimize import brentq

import compare_auc as ca

WHOLE = 2_000_000


@dataclass(frozen=True)
class Cohort:
    name: str
    signal: float = 0.8
    noises: tuple[float, float] = (0.9, 0.6)
    correlation: float = 0.3  # of the two models' noises
    tick: float = 0  # times are rounded up to a multiple of this
    competing: float = 0  # the hazard of a competing event

    def draw(self, rows, rate, rng):
        """The times with and without censoring, their events, and the two models' log hazards."""
        risk, (first, second) = self.signal * rng.normal(size=rows), rng.normal(size=(2, rows))
        second = self.correlation * first + np.sqrt(1 - self.correlation**2) * second
        own = (rng.exponential(size=rows) * np.exp(-risk)) ** 0.8
        with np.errstate(divide="ignore"):
            other, leaving = (rng.exponential(size=rows) / hazard for hazard in (self.competing, rate))
        time, cause = np.minimum(own, other), np.where(own < other, 1, 2)
        if self.tick:
            time, leaving = (np.ceil(x / self.tick) * self.tick for x in (time, leaving))
        seen = ca.Survival(
            np.minimum(time, leaving),
            np.where(time <= leaving, cause, 0),
            cause=1,
            censored=0,
            censoring="marginal",
        )
        scores = [risk + noise * x for noise, x in zip(self.noises, (first, second), strict=True)]
        return seen, ca.Survival(time, cause, cause=1, censored=0), scores

    def rate_for(self, censored):
        def excess(rate):
            return np.mean(self.draw(50_000, rate, np.random.default_rng(0))[0].event == 0) - censored

        return brentq(excess, 0.01, 100, xtol=1e-3)


COHORTS = [
    Cohort("typical"),
    Cohort("strong models", signal=2, noises=(0.8, 0.4)),
    Cohort("nearly the same", noises=(0.62, 0.6), correlation=0.99),
    Cohort("tied times", tick=0.1),
    Cohort("competing events", competing=0.5),
]


def setting(cohort, censored, rng):
    """The censoring rate, the share of events, the metrics, the risks of scores, and the population."""
    rate = cohort.rate_for(censored)
    seen, whole, scores = cohort.draw(WHOLE, rate, rng)
    horizon = float(f"{np.quantile(seen.time[seen.event == 1], 0.8) + cohort.tick / 2:.3g}")

    def risks(scores):
        return [-np.expm1(-(horizon**1.25) * np.exp(0.7 * x)) for x in scores]

    threshold = round(float(np.median(risks(scores)[0])), 2)
    metrics = ["c_index", f"c_index(weighting='uno', time={horizon})"]
    metrics += [f"{name}(time={horizon})" for name in ("auc", "brier", "oe_ratio")]
    metrics.append(f"net_benefit(threshold={threshold}, time={horizon})")
    return rate, np.mean(seen.event == 1), metrics, risks, (seen, whole, risks(scores))


def label(metric):
    return "Uno's C" if "uno" in metric else metric.split("(")[0].replace("c_index", "Harrell's C")


def survival(rng, scale):
    draws = int(1000 * scale)
    for cohort, censored in itertools.product(COHORTS, (0.2, 0.8)):
        rate, share, metrics, risks, (seen, whole, scores) = setting(cohort, censored, rng)
        found = ca.estimate(seen, scores, metric=metrics[0]), ca.estimate(whole, scores, metric=metrics[1:])
        truths = np.concatenate([frame["estimate"] for frame in found]).reshape(-1, 2)
        for events in (30, 150):
            rows = round(events / share)
            outcome, _, drawn = cohort.draw(rows * draws, rate, rng)
            options = {"by": np.arange(rows * draws) // rows, "metric": metrics}
            each = ca.estimate(outcome, risks(drawn)[1], **options)
            both = ca.compare(outcome, risks(drawn), **options, p_adjust=None)
            for place, (metric, truth) in enumerate(zip(metrics, truths, strict=True)):
                row = {"cohort": cohort.name, "censored": censored, "events": events, "metric": label(metric)}
                yield (
                    row | {"quantity": "one model"} | judge(each[place :: len(metrics)], "estimate", truth[1])
                )
                difference = judge(both[place :: len(metrics)], "difference", truth[1] - truth[0])
                yield row | {"quantity": "difference"} | difference


def survival_power(rng, scale):
    """Plans for 80% power to show the true difference, each tried on fresh studies."""
    draws = int(1500 * scale)
    for cohort, censored in [*itertools.product(COHORTS[:2], (0.2, 0.8)), (COHORTS[4], 0.5)]:
        rate, _, metrics, risks, (seen, _, scores) = setting(cohort, censored, rng)
        for metric in metrics[:4]:
            delta = ca.compare(seen, scores, metric=metric).loc[0, "difference"]
            plan = ca.plan(seen, scores, metric=metric, delta=delta).loc[0]
            outcome, _, drawn = cohort.draw(plan["n"] * draws, rate, rng)
            study = np.arange(plan["n"] * draws) // plan["n"]
            result = ca.compare(outcome, risks(drawn), metric=metric, by=study, p_adjust=None)
            row = {
                "cohort": cohort.name,
                "censored": censored,
                "metric": label(metric),
                "events": plan["n_pos"],
            }
            yield row | {"power": (result["verdict"] == "better").mean()}


if __name__ == "__main__":
    run({part.__name__: part for part in (survival, survival_power)}, __doc__)
