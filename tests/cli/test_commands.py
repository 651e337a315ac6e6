"""Each flag reaches the library, and the files around it are handled safely."""

import io
import json
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import click
import duckdb
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import compare_auc as ca
from compare_auc.cli import main, program
from compare_auc.engines.duckdb_blocks import FileBlocks

TWO = "d.csv --label y --score old --score good"
SAME = {
    "estimate --null 0.7 --alternative greater --interval logit": (
        "estimate",
        {"null": 0.7, "alternative": "greater", "interval": "logit"},
    ),
    "estimate --metric ks --metric 'precision(k=50)' --n-resamples 50 --no-stratify --seed 3": (
        "estimate",
        {"metric": ["ks", "precision(k=50)"], "n_resamples": 50, "stratify": False, "rng": 3},
    ),
    "compare --method bootstrap --n-resamples 50 --workers 2": (
        "compare",
        {"method": "bootstrap", "n_resamples": 50, "rng": 0},
    ),
    "compare --reference good --margin 0.1 --reverse old --confidence-level 0.9": (
        "compare",
        {"reference": "good", "margin": 0.1, "reverse": "old", "confidence_level": 0.9},
    ),
    "compare --by site --cluster user --sample-weight w --p-adjust bonferroni": (
        "compare",
        {"by": "site", "cluster": "user", "sample_weight": "w", "p_adjust": "bonferroni"},
    ),
    "compare --fold part --counts k --pos-label 0": (
        "compare",
        {"fold": "part", "counts": "k", "pos_label": 0},
    ),
    "compare --between part --reference 1": ("compare_groups", {"between": "part", "reference": 1}),
    "omnibus --by site": ("omnibus", {"by": "site"}),
    "heterogeneity --by part --weighting random": ("heterogeneity", {"by": "part", "weighting": "random"}),
    "bootstrap --n-resamples 5": ("bootstrap", {"n_resamples": 5, "rng": 0}),
    "roc --bands": ("roc_curve", {"bands": True}),
    "pr": ("pr_curve", {}),
    "calibration --n-bins 4 --strategy uniform": ("calibration_curve", {"n_bins": 4, "strategy": "uniform"}),
    "bands --n-bands 4": ("score_bands", {"n_bands": 4}),
    "threshold --cost-fp 1 --cost-fn 4 --n-resamples 50": (
        "best_threshold",
        {"cost_fp": 1, "cost_fn": 4, "n_resamples": 50, "rng": 0},
    ),
    "confusion --threshold 0.5 --threshold 0.7": ("confusion_matrix", {"threshold": [0.5, 0.7]}),
    "confusion --threshold old=0.5 --threshold good=0.7": (
        "confusion_matrix",
        {"threshold": {"old": 0.5, "good": 0.7}},
    ),
    "plan --delta 0.02 --power 0.8 --power 0.9": ("plan", {"delta": 0.02, "power": [0.8, 0.9]}),
}


def as_json(frame):
    return json.loads(ca.table(frame, "json"))


@pytest.mark.parametrize("line", SAME)
def test_the_command_gives_the_librarys_frame(run, data, line):
    call, options = SAME[line]
    expected = getattr(ca, call)("y", ["old", "good"], data=data, **options)
    assert json.loads(run(f"{line} {TWO} --format json").stdout) == as_json(expected)
    assert ca.table(expected).splitlines()[0] in run(f"{line} {TWO} --format text").stdout


def test_commands_without_labels(run, records, data):
    plan = ca.plan(auc=0.8, delta=0.02, prevalence=0.1)
    assert records("plan --auc 0.8 --delta 0.02 --prevalence 0.1")["n"].tolist() == plan["n"].tolist()
    data[:200].assign(old=data["good"]).to_parquet("later.parquet")
    psi = ca.psi(data["old"], data["good"][:200], n_bins=4)
    assert records("psi d.csv later.parquet --score old --n-bins 4")["psi"].item() == psi["psi"].item()
    wide = data[["id", "old", "good"]][:10]
    wide.melt("id", var_name="name").assign(remark="x").to_csv("long.csv", index=False)
    wide.to_csv("wide.csv", index=False)
    expected = ca.compare_runs(wide, n_train=9, n_test=1, higher_is_better=False)[["p_value", "verdict"]]
    for shape in ("wide.csv", "long.csv --run id --model name --score value"):
        found = records(f"runs {shape} --n-train 9 --n-test 1 --lower-is-better")
        assert found[["p_value", "verdict"]].values.tolist() == expected.values.tolist()


def test_runs_reads_folds_and_requires_unknown_direction(run, records):
    scores = np.random.default_rng(0).normal(20, 1, (2, 3, 4))
    index = pd.MultiIndex.from_product([[1, 2], range(3), range(4)], names=["Model", "Repeat", "Fold"])
    pd.DataFrame({"KID": scores.ravel()}, index).to_csv("folds.csv")
    assert "--lower-is-better" in run("runs folds.csv", status=2).stderr
    expected = np.sqrt((1 / 12 + 1 / 3) * np.var(scores[1] - scores[0], ddof=1))
    for flags in ("", "--model model --score kid"):
        assert records(f"runs folds.csv --lower-is-better {flags}")["std_error"].item() == pytest.approx(
            expected
        )


def test_the_verdict_leads_and_data_formats_hold_only_data(run, data):
    line = "compare d.csv --label y --score old --score twin"
    for format in ("text", "markdown"):
        result = run(f"{line} --format {format}")
        assert result.stdout.startswith("The data do not show whether twin is better or worse than old")
        assert "80% power to detect" in result.stdout
        assert result.stderr == ""
    result = run(f"{line} --format csv")
    assert pd.read_csv(io.StringIO(result.stdout))["verdict"].tolist() == ["inconclusive"]
    assert "80% power to detect" in result.stderr
    assert "power" not in run(f"compare {TWO}").stdout
    assert "non-inferior to old" in (
        text := run(f"compare {TWO} --margin 0.1 --score twin --alternative greater").stdout
    )
    assert "80% power to detect" in text
    assert "name it in --reverse" in run(f"estimate {TWO} --reverse old --format json").stderr
    assert "Could be best" in run(f"compare {TWO} --layout leaderboard").stdout


def test_demo(run):
    assert "logistic has the best AUC" in run("demo").stdout


def test_files_are_joined_by_id_and_named(run, records, data):
    data[["id", "y", "old"]].to_csv("labels.csv", index=False)
    data[["id", "good"]][::-1].to_parquet("new.parquet")
    data[["id", "good", "near"]].to_csv("both.csv", index=False)
    gain = roc_auc_score(data["y"], data["good"]) - roc_auc_score(data["y"], data["old"])
    start = "compare labels.csv --on id --label y --score old"
    for more in ("cand=new.parquet", "m=both.csv --score cand=m_good", "new.parquet --score cand=good"):
        found = records(f"{start} {more}")
        assert found[["model", "reference", "difference"]].values.tolist() == [
            ["cand", "old", pytest.approx(gain)]
        ]
    assert "--score m=m_near" in run(f"{start} m=both.csv", 2).stderr
    assert "--on" in run("compare labels.csv cand=new.parquet --label y --score old", 2).stderr


def test_names_with_an_equals_sign_and_standard_input(records, data):
    Path("day=1").mkdir()
    data.rename(columns={"old": "C=0.1", "good": "=1+1"}).to_csv("day=1/d.csv", index=False)
    rest = "--label y --score C=0.1 --score =1+1"
    from_file = records(f"estimate day=1/d.csv {rest}")
    assert from_file["model"].tolist() == ["C=0.1", "=1+1"]
    assert records(f"estimate - {rest}", stdin=Path("day=1/d.csv").read_bytes()).equals(from_file)


def test_classes(run, records):
    rng = np.random.default_rng(1)
    y, p = rng.choice(["cat", "dog", "fox"], 90), rng.dirichlet([1, 1, 1], 90)
    frame = pd.DataFrame(
        {"y": y, "rf_fox": p[:, 2], "rf_cat": p[:, 0], "rf_dog": p[:, 1], "rf_version": "v1"}
    )
    frame.assign(cat=y == "cat", dog=y == "dog").to_csv("m.csv", index=False)
    line = "estimate m.csv --label y --score rf_{class}"
    found = records(f"{line} --multi-class ovo")
    assert found[["model", "estimate"]].values.tolist() == [
        ["rf", pytest.approx(roc_auc_score(y, p, multi_class="ovo"))]
    ]
    each = roc_auc_score(y, p, multi_class="ovr", average=None)
    assert records(f"{line} --multi-class ovr --average none")["estimate"].tolist() == pytest.approx(each)
    labels = records("estimate m.csv --label cat --label dog --score forest=rf_{class}")
    assert labels["estimate"].item() == pytest.approx(each[:2].mean())
    assert "--multi-class" in run(line, 2).stderr


def test_missing_values(run, records, data):
    data.assign(old=data["old"].mask(data["id"] == 4), site=data["site"].mask(data["id"] < 50)).to_csv(
        "d.csv", index=False
    )
    assert "line 6, column 'old'" in run(f"compare {TWO}", 2).stderr
    assert records(f"compare {TWO} --nan-policy omit")["n_dropped"].item() == 1
    one = "estimate d.csv --label y --score good"
    assert records(f"{one} --by site").eval("n_pos + n_neg").sum() == len(data)
    assert "line 2, column 'site'" in run(f"{one} --cluster site", 2).stderr


def test_rows_with_a_third_label_are_left_out_and_counted(run, records, data):
    is_draw = data["id"] < 7
    games = data.assign(y=data["y"].astype(str).mask(is_draw, "draw"))
    games.to_csv("d.csv", index=False)
    assert "--omit-label" in run(f"compare {TWO}", 2).stderr
    line = f"compare {TWO} --omit-label draw"
    expected = ca.compare("y", ["old", "good"], data=data[~is_draw])
    assert records(line).loc[0, ["p_value", "n_dropped"]].tolist() == [expected["p_value"][0], 7]
    assert "Left out 7 row(s) whose label is 'draw'." in run(line).stderr
    games.assign(old=games["old"].mask(data["id"] == 9)).to_csv("d.csv", index=False)
    assert "line 11, column 'old'" in run(line, 2).stderr


def test_ambiguous_keys_name_the_flag_that_settles_them(run, records, data):
    data.assign(site=np.array(["AA", "Aa", "NA"])[data["part"]]).to_csv("d.csv", index=False)
    line = f"compare {TWO} --by site"
    assert "--na-keys name" in run(line, 2).stderr
    assert "--key-case keep" in run(f"{line} --na-keys name", 2).stderr
    assert records(f"{line} --na-keys name --key-case keep")["site"].tolist() == ["AA", "Aa", "NA"]
    assert len(records(f"{line} --na-keys missing --key-case ignore")) == 2


def test_a_quoted_glob_is_left_to_us_on_windows(data, monkeypatch):
    for part, rows in data.groupby("part"):
        rows.to_parquet(f"{part}.parquet")
    monkeypatch.setattr(
        sys, "argv", ["compare-auc", "estimate", "*.parquet", "--label", "y", "--score", "old"]
    )
    monkeypatch.setattr(click.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr(program, "_reduce_garbage_collection", lambda: None)
    with pytest.raises(SystemExit, match=r"^0$"):
        main()


@pytest.mark.parametrize("error", [RuntimeError("Query interrupted"), KeyboardInterrupt()], ids=repr)
def test_ctrl_c_on_an_engine_exits_with_130(run, data, monkeypatch, error):
    def interrupted(*arguments):
        raise duckdb.TransactionException("raised while cleaning up") from error

    data.to_parquet("d.parquet")
    monkeypatch.setattr(FileBlocks, "send", interrupted)
    assert "Interrupted" in run("estimate d.parquet --label y --score old --engine duckdb", 130).stderr


def test_duckdb_gives_the_same(records, data):
    Path("parts").mkdir()
    for part, rows in data.assign(y=data["y"].map({0: "No", 1: "Yes"})).groupby("part"):
        rows.to_parquet(f"parts/{part}.parquet")
    line = "compare parts --label y --pos-label yes --score old --score good --by site"
    expected = records(line)
    pd.testing.assert_frame_equal(
        records(f"{line} --engine duckdb --memory-limit 500MB"), expected, rtol=1e-9
    )


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("compare d.csv --label y --score odl --score good", "Did you mean 'old'"),
        ("compare d.csv --label y", "--score"),
        ("compare nowhere.csv --label y --score a", "no file"),
        ("compare d.csv --label y --score old --score old", "more than once"),
        ("compare d.csv --label site --score old --score good", "with --pos-label"),
        (f"compare {TWO} --reference old --reference good", "takes one value"),
        (f"compare {TWO} --metric acu", "no metric"),
        (f"compare {TWO} --memory-limit 1GB", "--engine duckdb"),
        (f"compare {TWO} --engine duckdb", "only Parquet"),
        (f"compare {TWO} --sheet one", "Excel"),
        (f"compare {TWO} --output out.foo", "Cannot tell the format"),
        (f"compare {TWO} --output no/out.csv", "folder that exists"),
        (f"compare {TWO} --output out.xlsx --format csv", "does not go with"),
        (f"compare {TWO} --output out.csv --plot out.gif", "Cannot tell the format"),
        (f"confusion {TWO} --threshold high", "--threshold"),
        (f"confusion {TWO} --threshold 1 --threshold old=2", "every --threshold"),
        ("plan --auc 0.8 --delta 0.02 --label y", "no file was given"),
        ("plan d.csv --delta 0.02", "needs --label"),
        ("psi d.csv --score old", "two files"),
        ("", "Usage"),
    ],
)
def test_bad_input_is_explained(run, data, line, words):
    assert words in run(line, 2).stderr
    assert os.listdir() == ["d.csv"]


def test_output_files(run, data):
    for name in ("r.md", "r.json", "r.xlsx", "r.html"):
        result = run(f"compare {TWO} --output {name}")
        assert result.stdout == ""
        assert "good is better than old" in result.stderr
    assert Path("r.md").read_text() == run(f"compare {TWO} --format markdown").stdout
    assert (
        pd.read_json("r.json")["verdict"].item()
        == pd.read_excel("r.xlsx", engine="openpyxl")["Verdict"][0]
        == "better"
    )
    assert run(f"roc {TWO} --plot roc.png").stdout == ""
    assert Path("roc.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("command", ["compare", "report"])
def test_an_input_is_never_written_over(run, data, command):
    before = Path("d.csv").read_bytes()
    Path("soft.md").symlink_to("d.csv")
    Path("hard.md").hardlink_to("d.csv")
    for target in ("soft.md", "hard.md"):
        assert "one of the input files" in run(f"{command} {TWO} --output {target}", 2).stderr
    assert Path("d.csv").read_bytes() == before


def test_the_manual_names_every_command_and_flag(run):
    manual = (Path(__file__).parents[2] / "docs" / "command.md").read_text()
    for name, command in main.commands.items():
        assert f"`{name}`" in manual
        assert "--output" in run(f"{name} --help").stdout
        flags = [flag for parameter in command.params for flag in parameter.opts if flag.startswith("--")]
        assert [flag for flag in flags if f"`{flag}" not in manual] == []
