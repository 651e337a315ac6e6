"""Coverage and false verdicts for the measures of calibration, the curves' bands and the tests by grade.

    python benchmarks/calibration_study.py [calibration ideal bands smooth grades] [--scale 0.2]

Two models have correlated binormal scores, whose true risks are known. A model's forecast is a distortion of
its true risk, so each true value is found by quadrature, and the ICI's uses no smoother. The part
`smooth` draws its scores from benchmarks/populations.py instead, and prints each half's summary.
"""

import itertools

import numpy as np
import pandas as pd
from coverage_study import run
from populations import populations
from scipy.optimize import brentq
from scipy.special import expit, logit, ndtr, ndtri

import compare_auc as ca

SHIFTS, CORRELATION, NODES = np.array([[1.0], [1.3]]), 0.7, 5000
GRADES = np.array([-1, -0.3, 0.3, 0.9, 1.5, 2.1])
PERCENTILES = np.array([0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99])


def distorted(slope=1.0, intercept=0.0):
    """The forecast whose calibration line, around the prevalence, has this slope and intercept."""
    return lambda risk, share: expit(logit(share) + (logit(risk) - logit(share) - intercept) / slope)


FORECASTS = {
    "perfect": distorted(),
    "too extreme": distorted(slope=0.6),
    "too timid": distorted(slope=1.5),
    "too low": distorted(intercept=0.5),
    "bent": lambda risk, share: risk**0.6 * share**0.4,
    "perfect, in grades": distorted(),
}


def risks(x, share, graded=False):
    """Each model's true risk, given its score or only the grade in which its score lies."""
    if not graded:
        return expit(logit(share) + SHIFTS * x - SHIFTS**2 / 2)
    edges = np.r_[-np.inf, GRADES, np.inf]
    positives, negatives = share * np.diff(ndtr(edges - SHIFTS)), (1 - share) * np.diff(ndtr(edges))
    return np.take_along_axis(positives / (positives + negatives), np.searchsorted(GRADES, x), axis=1)


def population(share, graded=False):
    """Labels, true risks and weights that stand for the whole population."""
    y = np.repeat([0, 1], NODES)
    x = np.tile(ndtri((np.arange(NODES) + 0.5) / NODES), 2) + SHIFTS * y
    return y, risks(x, share, graded), np.where(y, share, 1 - share)


def studies(events, share, draws, rng, graded=False):
    rows = round(events / share)
    y = rng.random(rows * draws) < share
    x = np.sqrt(CORRELATION) * rng.normal(size=len(y)) + np.sqrt(1 - CORRELATION) * rng.normal(
        size=(2, len(y))
    )
    return y, risks(x + SHIFTS * y, share, graded), np.repeat(np.arange(draws), rows)


def covered(low, high, truth):
    return ((low <= truth + 1e-9) & (truth - 1e-9 <= high))[low.notna()].mean()


def calibration(rng, scale):
    """The first model is calibrated, and the second has each kind of forecast."""
    for (events, share), name in itertools.product([(50, 0.05), (50, 0.3), (500, 0.2)], FORECASTS):
        forecast, graded = FORECASTS[name], "grades" in name
        metrics = ["calibration_slope", "calibration_intercept", "oe_ratio", "ici", "normalized_entropy"]
        metrics += [f"{metric}(threshold={share})" for metric in ("net_benefit", "npv", "mcc")]
        y, (a, b), weights = population(share, graded)
        whole = ca.estimate(y, [a, forecast(b, share)], sample_weight=weights, metric=metrics)
        truths = whole["estimate"].to_numpy(copy=True).reshape(-1, 2)
        truths[metrics.index("ici")] = 0, np.average(np.abs(forecast(b, share) - b), weights=weights)
        y, (a, b), study = studies(events, share, int(1000 * scale), rng, graded)
        options = {"by": study, "metric": metrics}
        one = ca.estimate(y, forecast(b, share), **options)
        both = ca.compare(y, [a, forecast(b, share)], **options, p_adjust=None)
        for place, (metric, truth) in enumerate(zip(metrics, truths, strict=True)):
            own, pair = one[place :: len(metrics)], both[place :: len(metrics)]
            row = {"events": events, "prevalence": share, "forecast": name, "metric": metric.split("(")[0]}
            row["one_model"] = covered(own["conf_low"], own["conf_high"], truth[1])
            row["difference"] = covered(pair["conf_low"], pair["conf_high"], truth[1] - truth[0])
            if pair["distance_low"].notna().any():
                distance = np.diff(np.abs(truth - pair["ideal"].iloc[0]))[0]
                row["distance"] = covered(pair["distance_low"], pair["distance_high"], distance)
            yield row


def ideal(rng, scale):
    """How often two models that are equally far from the ideal, on opposite sides, are told apart."""
    kinds = {"calibration_slope": "slope", "calibration_intercept": "intercept", "oe_ratio": "intercept"}
    settings = itertools.product([(50, 0.05), (50, 0.3), (500, 0.2)], kinds, (0, 0.1, 0.3))
    for (events, share), metric, distance in settings:
        labels, true_risks, weights = population(share)

        def forecast(risk, size, metric=metric, share=share):
            return distorted(**{kinds[metric]: size})(risk, share)

        def miss(size, risk, side, metric=metric, distance=distance, labels=labels, weights=weights):
            row = ca.estimate(labels, forecast(risk, size), sample_weight=weights, metric=metric).loc[0]
            return row["estimate"] - row["ideal"] - side * distance

        span = (0.4, 2) if metric == "calibration_slope" else (-1.5, 1.5)
        sizes = [
            brentq(miss, *span, (risk, side), xtol=1e-5)
            for risk, side in zip(true_risks, (-1, 1), strict=True)
        ]
        y, drawn, study = studies(events, share, int(2000 * scale), rng)
        result = ca.compare(
            y, list(map(forecast, drawn, sizes, strict=True)), by=study, metric=metric, p_adjust=None
        )
        setting = {"events": events, "prevalence": share, "metric": metric, "distance": distance}
        yield setting | {"told_apart": (result["verdict"] != "inconclusive").mean()}


def bands(rng, scale):
    """The worst coverage of each curve's band, at the 10th, 50th and 90th percentiles of the forecasts."""
    settings = itertools.product([(50, 0.05), (50, 0.3), (500, 0.2)], ("perfect", "too extreme", "bent"))
    for (events, share), name in settings:
        _, (_, b), weights = population(share)
        truth = np.quantile(b, [0.1, 0.5, 0.9], weights=weights, method="inverted_cdf")
        y, (_, drawn), study = studies(events, share, int(400 * scale), rng)
        row = {"events": events, "prevalence": share, "forecast": name}
        for strategy in ("smooth", "isotonic"):
            curves = ca.calibration_curve(y, FORECASTS[name](drawn, share), by=study, strategy=strategy)
            low, high = (
                pd.DataFrame(
                    np.interp(FORECASTS[name](truth, share), own["mean_score"], own[limit])
                    for _, own in curves.groupby("segment")
                )
                for limit in ("conf_low", "conf_high")
            )
            row[strategy] = min(covered(low[point], high[point], truth[point]) for point in range(3))
        yield row


def estimate_true_log_ratio(population):
    """Return the second model's true log likelihood ratio, as a function of the one that it reports.

    It interpolates the class ratios in n^(1/3) class-balanced quantile bins, for n rows of the smaller class,
    so it need not be smooth or monotone. A score with over half of a bin's mass keeps its own ratio.
    Labels are drawn from this function, which makes it the exact truth.
    """
    classes = population.negatives[:, 1], population.positives[:, 1]
    values, codes = np.unique(np.concatenate(classes), return_inverse=True)
    masses = np.array(
        [np.bincount(part, minlength=len(values)) / len(part) for part in np.split(codes, [len(classes[0])])]
    )
    mass = masses.mean(axis=0)
    bin_count = round(min(map(len, classes)) ** (1 / 3))
    is_heap = mass > 0.5 / bin_count
    quantile_bins = ((np.cumsum(mass) - mass / 2) * bin_count).astype(int)
    bins = np.append(0, np.cumsum((np.diff(quantile_bins) > 0) | is_heap[1:] | is_heap[:-1]))
    centers = np.bincount(bins, mass * values) / np.bincount(bins, mass)
    negatives, positives = (np.bincount(bins, class_mass) for class_mass in masses)
    with np.errstate(divide="ignore"):
        offsets = np.log(positives / negatives) - centers
    is_node = np.isfinite(offsets) & (np.bincount(bins, is_heap) == 0)
    interpolated = np.interp(values, centers[is_node], offsets[is_node]) if is_node.any() else 0
    ratios = values + np.where(is_heap, offsets[bins], interpolated)
    return lambda reported: ratios[np.searchsorted(values, reported)]


def measure_smooth_band(population, events, prevalence, factor, draws, rng):
    """Return the coverage and the median width at `PERCENTILES` of a model whose log odds are scaled."""
    true_log_ratio = estimate_true_log_ratio(population)
    whole = population.whole(prevalence)
    reported = np.concatenate([population.negatives[:, 1], population.positives[:, 1]])
    points = np.quantile(reported, PERCENTILES, weights=whole["weight"], method="inverted_cdf")
    truth = expit(true_log_ratio(points) + logit(prevalence))
    row_count = round(events / prevalence)
    drawn = rng.choice(reported, row_count * draws, p=whole["weight"])
    curves = ca.calibration_curve(
        rng.random(len(drawn)) < expit(true_log_ratio(drawn) + logit(prevalence)),
        expit(factor * (drawn + logit(prevalence))),
        by=np.repeat(np.arange(draws), row_count),
        strategy="smooth",
    )
    forecasts = expit(factor * (points + logit(prevalence)))
    segments = np.split(
        curves[["mean_score", "conf_low", "conf_high"]].to_numpy(),
        np.flatnonzero(np.diff(curves["segment"])) + 1,
    )
    low, high = (np.array([np.interp(forecasts, x[:, 0], x[:, side]) for x in segments]) for side in (1, 2))
    return ((low <= truth) & (truth <= high)).mean(axis=0), np.median(high - low, axis=0)


def smooth(rng, scale):
    """The smooth band's pointwise coverage for an overconfident model, whose log odds are doubled."""
    rows = []
    for population, events in itertools.product(populations(), (50, 500)):
        coverage, width = measure_smooth_band(population, events, 0.2, 2, int(200 * scale), rng)
        setting = {"half": population.half, "population": population.name, "events": events}
        rows.append(setting | {"mean": coverage.mean(), "worst": coverage.min(), "width": width.mean()})
    summary = pd.DataFrame(rows).groupby(["half", "events"])[["mean", "worst", "width"]]
    print(summary.agg(["mean", "min"]).round(3).to_string())
    return rows


def grades(rng, scale):
    """False alarms at the 5% level for right forecasts, with rows sampled in each way."""
    forecasts, draws = np.array([0.01, 0.02, 0.05, 0.1, 0.2]), int(1000 * scale)
    for design in ("independent", "a tenth of the negatives", "20 clusters", "100 clusters"):
        study, grade = np.repeat(np.arange(draws), 4000), rng.integers(0, 5, 4000 * draws)
        options, risk = {}, forecasts[grade]
        if "clusters" in design:
            options["cluster"] = np.arange(len(study)) // (4000 // int(design.split()[0]))
            risk = ndtr(
                (ndtri(risk) + 0.3 * rng.normal(size=len(study))[options["cluster"]]) / np.sqrt(1 - 0.3**2)
            )
        y = rng.random(len(study)) < risk
        if "tenth" in design:
            options["sample_weight"] = np.where(y, 1, 10 * (rng.random(len(y)) < 0.1))
        result = ca.backtest(y, forecasts[grade], grade=grade, by=study, **options)
        tests = ["p_binomial", "p_jeffreys", "p_hosmer_lemeshow", "p_spiegelhalter"]
        yield {"design": design, **(result[tests] < 0.05).groupby(result["grade"]).mean().max()}


if __name__ == "__main__":
    run({part.__name__: part for part in (calibration, ideal, bands, smooth, grades)}, __doc__)
