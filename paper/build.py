"""Build paper/build/paper.pdf. Its numbers and figures all come from benchmarks/results."""

import json
import sys
from pathlib import Path

import numpy as np
import typst
from matplotlib.figure import Figure

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "benchmarks"))
import summary  # noqa: E402

BUILD, BLUE, ORANGE, GREY = HERE / "build", "#0072B2", "#D55E00", "#777777"


def panels(count):
    figure = Figure(figsize=(7.2, 2.6), layout="constrained")
    axes = figure.subplots(1, count, sharey=True)
    for ax in axes:
        ax.spines[["top", "right"]].set_visible(False)
    return figure, axes


def coverage_figure():
    figure, axes = panels(2)
    study = summary.load("coverage_auc")
    for ax, (quantity, title) in zip(
        axes, {"one model": "One AUC", "difference": "A difference"}.items(), strict=True
    ):
        own = study[study["quantity"] == quantity]
        for column, label, colour, style in (
            ("error", "Default", BLUE, "-"),
            ("error_wald", "Wald", ORANGE, "--"),
        ):
            ax.plot(
                np.arange(1, len(own) + 1), 100 * np.sort(own[column])[::-1], style, color=colour, label=label
            )
        ax.axhline(2.5, color=GREY, linewidth=0.6)
        ax.set(title=title, xlabel="Settings, from worst to best", ylim=(0, 30))
    axes[0].set_ylabel("One-sided error (%)")
    axes[1].legend(frameon=False, loc="upper right")
    return figure


def power_figure():
    figure, axes = panels(3)
    study = summary.load("power").query("smaller_class >= 50")
    plans = {"power": "Default", "power_hanley_mcneil": "Hanley-McNeil", "power_obuchowski": "Obuchowski"}
    for ax, (column, title) in zip(axes, plans.items(), strict=True):
        ax.axhspan(78, 82, color=GREY, alpha=0.2, linewidth=0)
        ax.plot(study["auc"], 100 * study[column], "o", color=BLUE, markersize=3, alpha=0.7)
        ax.set(title=title, xlabel="Reference AUC")
    axes[0].set_ylabel("Achieved power (%)")
    return figure


if __name__ == "__main__":
    BUILD.mkdir(exist_ok=True)
    coverage_figure().savefig(BUILD / "coverage.svg")
    power_figure().savefig(BUILD / "power.svg")
    (BUILD / "results.json").write_text(
        json.dumps({"tables": summary.tables(), "figures": summary.figures()})
    )
    typst.compile(str(HERE / "paper.typ"), output=str(BUILD / "paper.pdf"), ignore_system_fonts=True)
    print(BUILD / "paper.pdf")
