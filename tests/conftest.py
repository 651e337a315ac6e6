import json
import os
import sys
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import settings

from compare_auc.metrics.base import REGISTRY

settings.register_profile("quick", max_examples=60, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    """The folder of other people's data, which cannot be part of the project."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "reference").is_dir():
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("needs the outside data in ../shared")
    return folder


@pytest.fixture(scope="session")
def peer(shared):
    """A function that gives the data and the values of one of the other packages' cases."""
    cases = {case["id"]: case for case in json.loads((shared / "peers" / "answers.json").read_text())}

    def peer(name):
        file = cases[name]["data_file"]
        is_table = str(file).endswith(".csv")
        return pd.read_csv(shared / "peers" / file) if is_table else file, cases[name]["values"]

    return peer


@pytest.fixture(autouse=True)
def _tidy_up():
    """Forget the metrics that a test defines, and close its figures."""
    known = dict(REGISTRY)
    yield
    REGISTRY.update(known)
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")
