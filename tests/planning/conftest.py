import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="module")
def pilot():
    rng, size = np.random.default_rng(5), 4000
    y, site = np.arange(size) % 5 == 0, np.arange(size) // 20
    common, own = rng.standard_normal(size), rng.standard_normal((3, size))
    by_site = rng.standard_normal((3, 200))[:, site] * y * 0.4
    scores = common + 0.6 * own + by_site + np.array([[1.0], [1.1], [1.2]]) * y
    columns = dict(zip("abc", 1 / (1 + np.exp(2 - scores)), strict=True))
    return pd.DataFrame({"y": y, **columns, "site": site, "w": rng.lognormal(0, 0.5, size), "half": site % 2})
