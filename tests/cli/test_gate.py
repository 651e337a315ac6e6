"""Only a requirement that was tested and not met exits with 1."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import compare_auc as ca

OLD = "d.csv --label y --score old"


@pytest.mark.parametrize(
    ("candidate", "verdict", "meets"),
    [
        ("good", "better", {"better", "non-inferior"}),
        ("near", "better", {"better", "non-inferior", "equivalent"}),
        ("twin", "equivalent", {"non-inferior", "equivalent"}),
        ("good --reference good", "worse", set()),
    ],
)
@pytest.mark.parametrize("adjustment", ["holm", "max-t"])
def test_which_verdicts_meet_which_requirements(records, data, candidate, verdict, meets, adjustment):
    data.assign(k=4).to_csv("d.csv", index=False)  # enough positives to show so slight a gain
    line = f"compare {OLD} --counts k --score {candidate} --margin 0.02 --p-adjust {adjustment}"
    for required in ("better", "non-inferior", "equivalent"):
        found = records(f"{line} --require {required}", status=int(required not in meets))
        assert found["verdict"].item() == verdict


def test_every_row_must_meet_it_and_those_that_do_not_are_named(run, data):
    stderr = run(f"compare {OLD} --score good --score twin --reference old --require better", 1).stderr
    assert "1 of 2 comparisons" in stderr
    assert "twin vs old, AUC: inconclusive" in stderr
    assert "good vs" not in stderr


@pytest.mark.parametrize("command", ["compare", "report"])
def test_a_segment_that_cannot_be_tested_fails(run, data, command):
    data.assign(site=data["site"].mask((data["y"] == 0) & (data["id"] < 20), "east")).to_csv(
        "d.csv", index=False
    )
    line = f"{command} {OLD} --score good --require better"
    assert "Requirement met" in run(line).stderr
    assert "site = east: not tested" in run(f"{line} --by site", 1).stderr


@pytest.mark.parametrize(
    "flags",
    [
        "--score good --require non-inferior",
        "--score good --require equivalent",
        "--score good --require equivalent --margin 0.1 --alternative greater",
        "--score good --require better --method venkatraman",
        "--score good --require best",
        "--require better",
    ],
)
@pytest.mark.parametrize("command", ["compare", "report"])
def test_a_gate_that_could_never_pass_is_a_usage_error(run, data, command, flags):
    assert run(f"{command} {OLD} {flags}", 2).stderr.startswith("Error")


@pytest.mark.parametrize(
    ("error", "status"),
    [
        (ZeroDivisionError(), 3),
        (EOFError(), 3),
        (KeyboardInterrupt(), 130),
        (MemoryError(), 2),
    ],
)
def test_a_crash_is_no_verdict(run, data, monkeypatch, error, status):
    def fail(**options):
        raise error

    monkeypatch.setattr(ca, "compare", fail)
    assert run(f"compare {OLD} --score good --require better", status).stdout == ""


def process(line, **streams):
    return subprocess.run([sys.executable, "-m", "compare_auc", *line.split()], check=False, **streams)


def test_a_broken_pipe_is_no_verdict(data):
    reader, writer = os.pipe()
    os.close(reader)
    result = process(f"compare {OLD} --score good --require better", stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, b"")


def test_a_file_on_standard_input_is_not_written_over(data):
    with open("d.csv") as file:
        result = process("estimate - --label y --score old --output d.csv", stdin=file, capture_output=True)
    assert result.returncode == 2
    assert b"one of the input files" in result.stderr


def test_help_imports_nothing_heavy():
    result = process(
        "compare --help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}, capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "click" in imported
    assert imported.isdisjoint({"numpy", "pandas", "numba", "pyarrow"})


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        ("--score near --margin auc=0.01 --margin neg_log_loss=5% --require non-inferior", 0),
        ("--score twin --margin auc=0.05 --margin log_loss=0.001% --require non-inferior", 1),
        ("--score twin --margin auc=0.05 --require non-inferior", 2),
        ("--score twin --margin auc=0.05 --require roc_auc=non-inferior", 0),
        ("--score twin --margin 5% --require auc=non-inferior --require log_loss=better", 1),
        ("--score twin --require brier=better", 2),
        ("--score twin --require best", 2),
        ("--score twin --score good --reference old --require better", 1),
        ("--score twin --score good --reference old --require better --any-model", 0),
        ("--score twin --score good --require better --any-model", 2),
    ],
)
def test_a_gate_on_two_metrics(run, data, flags, status):
    result = run(f"compare d.csv --label y --score old --metric auc --metric log_loss {flags}", status)
    assert ("Requirement met", "Requirement not met", "Error")[status] in result.stderr


@pytest.mark.parametrize("output", ["notes.xlsx", "./notes.xlsx", "link.xlsx"])
def test_report_does_not_overwrite_table_input(run, data, output):
    data.head().to_excel("notes.xlsx", index=False)
    Path("link.xlsx").symlink_to("notes.xlsx")
    before = Path("notes.xlsx").read_bytes()
    result = run(f"report {OLD} --table Notes=notes.xlsx --output {output}", 2)
    assert "one of the input files" in result.stderr
    assert Path("notes.xlsx").read_bytes() == before


def test_plot_does_not_overwrite_input_picture(run):
    for path, content in {
        "truth/1.txt": "0 .5 .5 .2 .2",
        "new/1.txt": "0 .5 .5 .2 .2 .9",
        "images/1.png": "x",
    }.items():
        Path(path).parent.mkdir()
        Path(path).write_text(content)
    assert "input directory" in run("estimate truth new --images images --plot images/1.png", 2).stderr
    assert Path("images/1.png").read_text() == "x"
