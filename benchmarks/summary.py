"""The stored results as tables and figures, for the paper. Run it to rewrite docs/evidence.md."""

from pathlib import Path

import pandas as pd
from tabulate import tabulate

RESULTS = Path(__file__).with_name("results")
PAGE = RESULTS.parents[1] / "docs" / "evidence.md"


def load(name):
    return pd.read_csv(RESULTS / f"{name}.csv")


def percent(value):
    return "" if pd.isna(value) else f"{100 * value:.1f}%"


def duration(value):
    if pd.isna(value):
        return ""
    scale, unit = (1e6, "µs") if value < 0.9995e-3 else (1e3, "ms") if value < 0.9995 else (1, "s")
    return f"{value * scale:.3g} {unit}"


def times(value):
    return "" if pd.isna(value) else f"{value:,.0f}x" if value >= 9.95 else f"{value:.2g}x"


def count(value):
    return "" if pd.isna(value) else f"{value:,.0f}"


def show(frame, **columns):
    """A header and rows of text. Each keyword is a column: its label, or its label and its formatter."""
    pairs = {name: own if isinstance(own, tuple) else (own, str) for name, own in columns.items()}
    rows = zip(
        *(
            frame[name]
            .astype(object)
            .where(frame[name].notna(), None)
            .map(lambda x, f=f: "" if x is None else f(x))
            for name, (_, f) in pairs.items()
        ),
        strict=True,
    )
    return [[label for label, _ in pairs.values()], *map(list, rows)]


def errors(study, keys, **more):
    """For each group of settings, its worst one-sided errors and its median power as a share of Wald's."""
    groups = study.assign(share=study["power"] / study["power_wald"]).groupby(keys, sort=False)
    worst = {"error": ("error", "max"), "error_wald": ("error_wald", "max"), "share": ("share", "median")}
    return groups.agg(settings=("error", "size"), **worst, **more).reset_index()


ERRORS = {
    "error": ("Worst error", percent),
    "error_wald": ("Wald's worst", percent),
    "share": ("Power over Wald's", "{:.2f}".format),
}


def auc(quantity):
    study = load("coverage_auc").query("quantity == @quantity").sort_values(["half", "n_pos"])
    frame = errors(
        study, ["half", "n_pos"], low=("error", lambda x: (x <= 0.04).mean()), strict=("error_strict", "max")
    )
    more = {"low": ("Settings at 4% or less", percent), "strict": ("Worst at a nominal 0.25%", percent)}
    return show(
        frame, half="Populations", n_pos="Positives", **ERRORS, **(more if quantity == "difference" else {})
    )


def side_by_side(study, key, power_where="error >= 0"):
    """One model and a difference in adjacent columns."""
    columns, frame = {key: key.capitalize()}, study[[key]].drop_duplicates().set_index(key)
    for quantity, label in (("one model", "One model"), ("difference", "Difference")):
        own = study[study["quantity"] == quantity]
        frame[label] = own.groupby(key)["error"].max()
        frame[f"{label} share"] = errors(own.query(power_where), key).set_index(key)["share"]
        columns |= {label: (label, percent), f"{label} share": ("Its power", "{:.2f}".format)}
    frame["over"] = study.groupby(key)["error"].agg(lambda x: f"{(x > 0.06).sum()} of {len(x)}")
    frame["wald"] = study.groupby(key)["error_wald"].max()
    return show(frame.reset_index(), **columns, over="Over 6%", wald=("Wald's worst", percent))


def tabulate_halves(study):
    """For each metric and design, each half's worst error and median power over that of an exact test."""
    groups = study.groupby(["metric", "design", "quantity", "half"], sort=False)
    cells = groups["error"].max().map(percent) + (groups["power"].median() / 0.8).map(", {:.2f}".format)
    wide = cells.unstack(["quantity", "half"], sort=False).fillna("")
    header = ["Metric", "Design", *(f"{quantity.capitalize()}, {half}" for quantity, half in wide.columns)]
    return [header, *([*key, *row] for key, row in zip(wide.index, wide.to_numpy(), strict=True))]


def tabulate_refusals():
    study = pd.read_csv(Path(__file__).parents[1] / "validation" / "results" / "refusals.csv")
    groups = study.assign(rate=study["refusals"] / study["repetitions"]).groupby("check", sort=False)
    frame = groups.agg(studies=("repetitions", "sum"), refusals=("refusals", "sum"), rate=("rate", "max"))
    return show(
        frame.reset_index(),
        check="Check",
        studies=("Studies", count),
        refusals=("Refused", count),
        rate=("Worst setting", percent),
    )


def power():
    study = load("power").query("smaller_class >= 50")
    columns = {"power": "Default", "power_hanley_mcneil": "Hanley-McNeil", "power_obuchowski": "Obuchowski"}
    rows = [
        [label, own.count(), own.min(), own.max(), ((own - 0.8).abs() <= 0.02).sum()]
        for name, label in columns.items()
        for own in [study[name]]
    ]
    frame = pd.DataFrame(rows, columns=["plan", "plans", "least", "most", "within"])
    return show(
        frame,
        plan="Plan",
        plans="Plans",
        least=("Least power", percent),
        most=("Most", percent),
        within="Within 2 points of 80%",
    )


def speed(*parts):
    frame = pd.concat(map(load, (f"speed_{part}" for part in parts)))
    return show(
        frame,
        case="Case",
        rows=("Rows", count),
        seconds=("Ours", duration),
        peer="Peer",
        ratio=("Ratio", times),
        target=("Target", times),
    )


def by_shape(part):
    """A row for each case, and a column of times and ratios for each number of rows and models."""
    frame = load(f"speed_{part}").dropna(subset="rows").fillna({"peer": ""})
    frame["cell"] = (frame["seconds"].map(duration) + ", " + frame["ratio"].map(times)).str.removesuffix(", ")
    frame["peer"] = frame["peer"].where(frame["is_peer"].eq(True), "")
    wide = frame.pivot_table("cell", ["case", "peer"], ["models", "rows"], aggfunc="first", sort=False)
    wide = wide.sort_index(axis=1).fillna("")
    header = ["Case", "Peer", *(f"{rows:,.0f} x {models:.0f}" for models, rows in wide.columns)]
    return [header, *([*key, *row] for key, row in zip(wide.index, wide.to_numpy(), strict=True))]


def without_rows():
    frame = pd.concat([load("speed_without_rows"), load("speed_commands").query("rows.isna()")])
    return show(frame, case="Call or command", seconds=("Time", duration))


def tables():
    metrics = load("coverage_metrics")
    metrics["metric"] = metrics["metric"].str.replace(r"\((k|threshold)=[\d.]+\)", r"(\1)", regex=True)
    curves = {"band_at_0.1": "Band at 0.1", "band_at_0.5": "Band at 0.5", "threshold": "Youden's threshold"}
    curves = {name: (label, percent) for name, label in (curves | {"calibration": "Calibration bin"}).items()}
    return {
        "agreement": show(load("agreement"), source="Source", cases="Values", reproduced="Reproduced"),
        "difference": auc("difference"),
        "one_auc": auc("one model"),
        "metrics": side_by_side(metrics, "metric", "n_pos == 200"),
        "designs": side_by_side(load("coverage_designs"), "design"),
        "sampling": tabulate_halves(load("coverage_sampling")),
        "clusters": tabulate_halves(load("coverage_clusters")),
        "refusals": tabulate_refusals(),
        "curves": show(load("coverage_curves"), clusters="Clusters", size="Rows in each", **curves),
        "calibration": show(
            load("coverage_calibration").groupby("metric", sort=False).min(numeric_only=True).reset_index(),
            metric="Metric",
            one_model=("One model", percent),
            difference=("Difference", percent),
            distance=("Distance from the ideal", percent),
        ),
        "smooth_overconfident": show(
            load("coverage_smooth")
            .groupby(["half", "events"])
            .agg(mean=("mean", "mean"), worst=("worst", "mean"), lowest=("worst", "min"))
            .reset_index(),
            half="Populations",
            events="Events",
            mean=("Mean coverage", percent),
            worst=("Worst point, averaged", percent),
            lowest=("Worst point of all", percent),
        ),
        "grades": show(
            load("coverage_grades"),
            design="Rows",
            p_binomial=("Binomial", percent),
            p_jeffreys=("Jeffreys", percent),
            p_hosmer_lemeshow=("Hosmer-Lemeshow", percent),
            p_spiegelhalter=("Spiegelhalter", percent),
        ),
        "survival": side_by_side(load("coverage_survival"), "metric", "events == 150"),
        "survival_speed": speed("survival"),
        "copies": show(
            load("coverage_copies").groupby(["copies", "count"], sort=False).max().reset_index(),
            copies="Copies",
            count="Number",
            alarms=("Default", percent),
            alarms_wald=("Published method", percent),
        ),
        "looks": show(
            load("coverage_looks").groupby("looks").max().reset_index(),
            looks="Looks",
            planned=("Planned", percent),
            anytime=("Anytime", percent),
            naive=("With no allowance", percent),
        ),
        "selection": show(
            load("coverage_selection"),
            models="Models",
            best_is_kept=("The true best could be best", percent),
            winner_is_covered=("The winner's interval covers", percent),
            bias=("The winner's bias", "{:+.3f}".format),
            corrected_bias=("Once corrected", "{:+.3f}".format),
        ),
        "power": power(),
        **{name: speed(name) for name in ("core", "cut_offs", "bootstrap", "repetition", "many")},
        "shapes": speed("shapes", "designs"),
        **{name: by_shape(name) for name in ("calls", "outcomes", "plots", "commands")},
        "without_rows": without_rows(),
        "memory": show(
            load("speed_memory"),
            case="Call",
            rows=("Rows", count),
            seconds=("Time", duration),
            bytes_a_row=("Peak bytes a row", count),
        ),
        "engines": show(
            load("engines"),
            case="Case",
            rows=("Rows", count),
            seconds=("Ours", duration),
            peer="Peer",
            peer_seconds=("Peer's time", duration),
            peak_mb=("Peak MB", count),
        ),
    }


def figures():
    study, refitting = load("coverage_auc"), load("coverage_refitting")
    difference, single = (study[study["quantity"] == name] for name in ("difference", "one model"))
    return {
        "machine": (RESULTS / "machine.txt").read_text().strip(),
        "published": count(load("agreement")["cases"].sum()),
        "reproduced": count(load("agreement")["reproduced"].sum()),
        "populations": count(study["population"].nunique()),
        "difference_worst": percent(difference["error"].max()),
        "difference_wald": percent(difference["error_wald"].max()),
        "one_worst": percent(single["error"].max()),
        "refitted": percent(refitting["size"].max()),
        "refitted_wald": percent(refitting["size_wald"].max()),
        "told_apart": percent(load("coverage_ideal")["told_apart"].max()),
        "smooth_band": percent(load("coverage_bands").query("events == 50")["smooth"].min()),
        "smooth_band_large": percent(load("coverage_bands").query("events == 500")["smooth"].min()),
        "isotonic_band": percent(load("coverage_bands")["isotonic"].min()),
        "survival_plans": count(len(delivered := load("coverage_survival_power")["power"])),
        "survival_power": f"{percent(delivered.min())} to {percent(delivered.max())}",
        "repetition_power": " to ".join(
            map(percent, load("coverage_repetition_power")["power"].agg(["min", "max"]))
        ),
    }


def page():
    drawn = {
        name: tabulate(rows[1:], rows[0], "github", disable_numparse=True) for name, rows in tables().items()
    }
    return (
        Path(__file__)
        .with_name("evidence_template.md")
        .read_text(encoding="utf-8")
        .format(**drawn, **figures())
    )


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
