import json
import shlex

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from compare_auc.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a command line in an empty folder, and check its exit status."""
    monkeypatch.chdir(tmp_path)

    def run(line, status=0, stdin=None):
        result = CliRunner().invoke(main, shlex.split(line), input=stdin)
        assert result.exit_code == status, result.output
        assert status == 3 or "Traceback" not in result.output
        assert status < 2 or result.stdout == ""
        return result

    return run


@pytest.fixture
def records(run):
    return lambda line, **more: pd.DataFrame(json.loads(run(f"{line} --format json", **more).stdout))


@pytest.fixture
def data(run):
    """Saved as d.csv. `good` is far better than `old`, `near` very slightly better, and `twin` the same."""
    rng, n = np.random.default_rng(0), 600
    y = (rng.random(n) < 0.3).astype(int)
    old = rng.normal(size=n) + y
    scores = {
        "old": old,
        "good": old + y + rng.normal(size=n) / 2,
        "near": old + 0.02 * y + rng.normal(size=n) / 100,
        "twin": old + rng.normal(size=n) / 100,
    }
    design = {"site": rng.choice(["north", "south"], n), "user": np.arange(n) // 6, "part": np.arange(n) % 3}
    frame = pd.DataFrame(
        {"id": range(n), "y": y, **{name: 1 / (1 + np.exp(-x)) for name, x in scores.items()}, **design}
    ).assign(w=rng.random(n) + 0.5, k=rng.integers(1, 4, n))
    frame.to_csv("d.csv", index=False)
    return frame
