"""Our value for each published case. The cases and their data cannot be part of the project."""

import json

import pandas as pd

import compare_auc as ca
from tests.oracles import row

COLUMN = {
    **dict.fromkeys(["auc", "cvauc", "partial_auc", "hand_till_m"], "estimate"),
    **dict.fromkeys(["delong_se", "clustered_se", "cvauc_se", "diff_se"], "std_error"),
    **dict.fromkeys(["ci_lower", "diff_ci_lower", "newcombe5_ci_lower"], "conf_low"),
    **dict.fromkeys(["ci_upper", "diff_ci_upper", "newcombe5_ci_upper"], "conf_high"),
    **{"diff": "difference", "z": "statistic", "p": "p_value"},
}


def from_summaries(quantity, given):
    if quantity == "hanley_mcneil_se_exponential":
        return row(ca.hanley_mcneil(**given))["std_error"]
    auc = given["mean_auc"]
    one = row(ca.hanley_mcneil(auc, 50, 50))["std_error"]
    both = row(ca.hanley_mcneil(auc, 50, 50, reference=auc, correlation=given["rating_correlation"]))
    return 1 - both["std_error"] ** 2 / (2 * one**2)


def metric_of(given):
    low, high = given["range"]
    span = (
        {"min_fpr": 1 - high, "max_fpr": 1 - low}
        if given["focus"] == "specificity"
        else {"min_tpr": low, "max_tpr": high}
    )
    return ca.metrics.partial_auc(**span, standardize=given["mcclish"])


def from_data(quantity, given, data):
    label = given["label"]
    if quantity == "hand_till_m":
        return row(ca.estimate(label, {"m": data[given["scores"]]}, data=data, multi_class="ovo"))["estimate"]
    options = {"data": data, "pos_label": given["positive"]} | {
        k: given[k] for k in ("cluster", "fold") if k in given
    }
    if quantity == "delong_cov":
        return ca.covariance(label, given["scores"], **options).iloc[0, 1]
    pair = [given.get("minus"), given["score"]]
    if quantity == "chi2":
        return row(ca.omnibus(label, pair, **options))["statistic"]
    options |= {
        "interval": "newcombe" if "newcombe" in quantity else "wald",
        "confidence_level": given.get("level", 0.95),
    }
    if given.get("paired") is False:
        options["data"] = data.melt(label, pair)
        result = ca.compare_groups(label, "value", between="variable", reference=pair[0], **options)
    elif "minus" in given:
        result = ca.compare(label, pair, alternative=given.get("alternative", "two-sided"), **options)
    else:
        result = ca.estimate(
            label, given["score"], metric=metric_of(given) if "focus" in given else "auc", **options
        )
    result = row(result)
    if quantity == "mann_whitney_u":
        return round(result["estimate"] * result["n_pos"] * result["n_neg"], 9)
    return result["std_error"] ** 2 if quantity == "delong_var" else result[COLUMN[quantity]]


def from_plan(quantity, given):
    asked = {"prevalence": 1 / (1 + given["kappa"]), "design": "one-sample", "method": "obuchowski"}
    if "full_width" in given:
        asked |= {"auc": given["auc"], "width": given["full_width"], "method": "hanley-mcneil"}
    elif "auc0" in given:
        asked |= {"auc": given["auc0"], "delta": given["auc1"] - given["auc0"]}
    else:
        asked |= {"auc": given["auc1"], "delta": given["auc2"] - given["auc1"]}
        asked |= {"design": "paired", "correlation": given["r_pos"]}
    n = round(given["n_pos"] * (1 + given["kappa"])) if "n_pos" in given else None
    return row(ca.plan(n=n, power=given.get("power"), **asked))[quantity]


def check_cases(folder):
    """The cases in the folder's published.json, with `ours` and `agrees`."""

    def ours(case):
        if "label" in case.arguments:
            return from_data(case.quantity, case.arguments, pd.read_csv(folder / case.dataset))
        return (from_plan if "kappa" in case.arguments else from_summaries)(case.quantity, case.arguments)

    cases = pd.DataFrame(json.loads((folder / "published.json").read_text()))
    cases["ours"] = [ours(case) for case in cases.itertuples()]
    return cases.assign(agrees=(cases["ours"] - cases["value"]).abs() <= cases["atol"])
