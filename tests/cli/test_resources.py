"""Signals and Delta tables, through the command."""

import os
import signal
import subprocess
import sys

import deltalake
import pyarrow as pa
import pytest
from sklearn.metrics import roc_auc_score

# The command sends itself the signal once DuckDB's rows are in temporary files.
SCRIPT = """
import os, sys
from compare_auc.cli import main
from compare_auc.engines.duckdb_blocks import FileBlocks

def send_signal(self, *arguments):
    assert self.files[0].exists()
    os.kill(os.getpid(), {number})

FileBlocks._run = send_signal
main()
"""


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_termination_signal_removes_the_temporary_files(data, tmp_path, name):
    number = getattr(signal, name)
    data.to_parquet("d.parquet")
    temporary_directory = tmp_path / "temporary"
    temporary_directory.mkdir()
    arguments = ["estimate", "d.parquet", "--label", "y", "--score", "old", "--engine", "duckdb"]
    process = subprocess.run(
        [sys.executable, "-c", SCRIPT.format(number=int(number)), *arguments],
        env=os.environ | {"TMPDIR": str(temporary_directory)},
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
        capture_output=True,
        text=True,
    )
    assert (process.returncode, process.stderr.strip()) == (128 + number, f"Terminated by {name}.")
    assert not list(temporary_directory.iterdir())


@pytest.mark.parametrize("engine", ["", "--engine duckdb"])
def test_a_delta_table_can_be_scanned_for_its_labels_and_again_for_its_rows(data, records, engine):
    table = pa.table({"y": data["y"].map({0: "no", 1: "yes"}), "old": data["old"], "site": [None, "a"] * 300})
    deltalake.write_deltalake("table", table, partition_by=["site"])
    result = records(f"estimate table --label y --pos-label yes --score old --by site {engine}")
    expected = [roc_auc_score(data["y"][start::2], data["old"][start::2]) for start in (1, 0)]
    assert result["estimate"].tolist() == pytest.approx(expected)
