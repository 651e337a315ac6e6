"""Result frames written out in full, so that presentation is tested apart from the statistics."""

import io

import numpy as np
import pandas as pd

AWKWARD = [
    *("=1+1", "a|b", "<b>", "5%_$x$", "模型甲", "_hidden", "[x](y)", "*a*", r"\input{x}", "1e5"),
    *("&amp;", "- 1", "<r>x</r>", "{=1}", "`a`", "~~a~~", r"$\bad{$"),
]
SETTINGS = {
    "n_pos": 562,
    "n_neg": 19438,
    "n_dropped": 0,
    "higher_is_better": True,
    "method": "delong",
    "interval": "score",
    "confidence_level": 0.95,
    "alternative": "two-sided",
}
ESTIMATE = {
    "model": "cand",
    "metric": "auc",
    "estimate": 0.682836,
    "std_error": 0.0105,
    "conf_low": 0.66213,
    "conf_high": 0.70297,
    "baseline": 0.5,
    "statistic": 17.4,
    "p_value": 1e-67,
    **SETTINGS,
}
COMPARISON = {
    "model": "cand",
    "reference": "prod",
    "metric": "auc",
    "estimate_model": 0.682836,
    "estimate_reference": 0.679673,
    "difference": 0.003163,
    "std_error": 0.003817,
    "conf_low": -0.004318,
    "conf_high": 0.010644,
    "statistic": 0.8287,
    "p_value": 0.4073,
    "p_adjusted": 0.4073,
    "verdict": "inconclusive",
    **SETTINGS,
    "p_adjust": "holm",
    "n_comparisons": 1,
    "simultaneous": False,
}
UNANALYSED = {
    **dict.fromkeys(["estimate_model", "estimate_reference", "difference", "std_error"], np.nan),
    **dict.fromkeys(["conf_low", "conf_high", "statistic", "p_value", "p_adjusted"], np.nan),
    "n_pos": 0,
    "n_neg": 57,
    "note": "only one class",
}


def _frame(base, rows):
    frame = pd.DataFrame([{**base, "note": "", **row} for row in rows or [{}]])
    return frame[[*frame.columns.drop("note"), "note"]]


def estimates(*rows):
    return _frame(ESTIMATE, rows)


def comparisons(*rows):
    return _frame(COMPARISON, rows)


def segmented(frame, **keys):
    return pd.concat([pd.DataFrame(keys), frame], axis="columns")


def through_csv(frame):
    return pd.read_csv(io.StringIO(frame.to_csv(index=False)))


def all_pairs(aucs, p_values, **changes):
    """Later minus earlier, with the adjusted p-values in the order of the pairs."""
    names = list(aucs)
    pairs = [(b, a) for i, a in enumerate(names) for b in names[i + 1 :]]
    rows = []
    for (model, reference), p in zip(pairs, p_values, strict=True):
        difference = aucs[model] - aucs[reference]
        rows.append(
            {"model": model, "reference": reference, "difference": difference}
            | {"estimate_model": aucs[model], "estimate_reference": aucs[reference]}
            | {"conf_low": difference - 0.016, "conf_high": difference + 0.016, "std_error": 0.0082}
            | {"p_value": p / 2, "p_adjusted": p, "n_comparisons": len(pairs)}
            | {"verdict": "inconclusive" if p >= 0.05 else "better" if difference > 0 else "worse"}
            | changes
        )
    return comparisons(*rows)


def credit():
    return all_pairs({"champion": 0.686141, "gbm_pd": 0.695105, "nograde_pd": 0.599067}, [0.28, 4e-4, 0.003])


def roc(names=("prod", "cand"), n=200):
    fpr = np.linspace(0, 1, n)
    curves = []
    for i, name in enumerate(names):
        power = 1 / (2 + i)
        tpr, auc = fpr**power, 1 / (1 + power)
        band = 0.15 * tpr * (1 - tpr)
        columns = {"model": name, "threshold": 1 - fpr, "fpr": fpr, "tpr": tpr}
        columns |= {"conf_low": tpr - band, "conf_high": tpr + band}
        columns |= {"auc": auc, "auc_low": auc - 0.02, "auc_high": auc + 0.02, "confidence_level": 0.95}
        curves.append(pd.DataFrame(columns))
    return pd.concat(curves, ignore_index=True)


def pr(names=("prod", "cand")):
    curves = roc(names, 40)
    precision = (0.1 * curves.tpr / (0.1 * curves.tpr + 0.9 * curves.fpr)).fillna(1)
    return curves[["model", "threshold"]].assign(
        recall=curves.tpr, precision=precision, average_precision=curves.auc / 2, baseline=0.1
    )


def calibration(names=("prod", "cand")):
    rows = [
        {"model": name, "bin": b, "n": 100, "mean_score": 0.02 * b, "positive_rate": rate}
        | {"conf_low": 0.8 * rate, "conf_high": 1.25 * rate}
        for i, name in enumerate(names)
        for b in range(1, 6)
        for rate in [0.02 * b * (1 + i / 5)]
    ]
    return pd.DataFrame(rows)


def resamples(names=("prod", "cand")):
    rng = np.random.default_rng(0)
    values = {name: rng.normal(0.68 + 0.004 * i, 0.003, 2000) for i, name in enumerate(names)}
    return pd.concat(
        pd.DataFrame({"resample": range(2000), "model": name, "metric": "auc", "estimate": value}).assign(
            reference=names[0], difference=value - values[names[0]]
        )
        for name, value in values.items()
    )


def plans(solve, **grid):
    """Plans from the normal power equation, with the variance of one row set to 0.3."""
    from scipy.stats import norm

    inputs = {"n": [np.nan], "auc": [0.7], "delta": [0.01], "power": [0.8], "prevalence": [0.1], **grid}
    frame = pd.MultiIndex.from_product(inputs.values(), names=list(inputs)).to_frame(index=False)
    sd, z = np.sqrt(0.03 / frame.prevalence), 1.96 + norm.ppf(frame.power)
    frame[solve] = {
        "n": np.ceil((z * sd / frame.delta) ** 2),
        "power": norm.cdf(frame.delta * np.sqrt(frame.n) / sd - 1.96),
        "delta": z * sd / np.sqrt(frame.n),
    }[solve]
    frame.insert(1, "n_pos", np.ceil(frame.n * frame.prevalence))
    frame.insert(2, "n_neg", frame.n - frame.n_pos)
    return frame.assign(correlation=0.7, method="binormal", note="")
