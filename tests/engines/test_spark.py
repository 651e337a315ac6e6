"""On two real executors, on loopback. Each call takes seconds, so each test covers much."""

import importlib.util
import os
import shutil
from contextlib import ExitStack

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import compare_auc as ca
from compare_auc.engines import folders, sources
from compare_auc.engines.sources import open_parquet
from tests.engines.cases import EVERYTHING, ODD, TABLE, agree, largest_block

pytestmark = [
    pytest.mark.spark,
    pytest.mark.xdist_group("spark"),
    pytest.mark.filterwarnings("ignore:unclosed <socket:ResourceWarning"),  # PySpark 4.0 leaks one a result
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    if not (shutil.which("java") and importlib.util.find_spec("pyspark")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Java 17 and the spark extra")
    path = tmp_path_factory.mktemp("spark") / "user=all" / "rows [1] é%20+"
    unused = pa.array(np.arange(len(TABLE)), pa.timestamp("ns"))
    pq.write_to_dataset(TABLE.append_column("logged", unused), path, partition_cols=["site"])
    return str(path)


@pytest.fixture(scope="module")
def source(folder):
    with pytest.MonkeyPatch.context() as patch, ExitStack() as stack:
        patch.setenv(
            "JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1"
        )  # compiling well costs more than it saves
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        (frame,) = stack.enter_context(open_parquet(folder, engine="spark", master="local-cluster[2,1,1024]"))
        frame.sparkSession.conf.set("spark.sql.shuffle.partitions", "2")
        yield frame
    assert frame.sparkSession.getActiveSession() is None


@pytest.fixture
def frame(source):
    """Every test also shows that nothing stays cached, whether the call succeeds or fails."""
    yield source
    assert source.sparkSession._jsparkSession.sharedState().cacheManager().isEmpty()


def test_score_shapes(frame):
    scores = ["infinite", "zeros", "big", "decimal"]
    agree(ca.compare, frame, "flag", scores, reverse=["zeros", "big"], counts="billions")
    context = frame.sparkSession.sparkContext
    assert len(context._jsc.sc().statusTracker().getExecutorInfos()) == 3  # with the driver
    assert (context.getConf().get("spark.driver.bindAddress"), context.uiWebUrl) == ("127.0.0.1", None)


def test_every_option_at_once_and_identical_rankings(frame):
    scores = {"a": "a", "twin": "minus", ODD: ODD}
    options = {"pos_label": "it's bad", "reverse": "twin", **EVERYTHING}
    found = agree(ca.compare, frame, "word", scores, reference="a", **options)
    twins = found[found["model"] == "twin"].dropna(subset="std_error")
    assert twins[["difference", "std_error"]].drop_duplicates().values.tolist() == [[0, 0]]


def test_sums_curves_and_stability(frame):
    agree(ca.estimate, frame, "y", "p", metric=["log_loss", "average_precision", "group_auc"], cluster="user")
    agree(ca.score_bands, frame, "y", "q")
    pd.testing.assert_frame_equal(ca.psi(TABLE["p"], frame.select("q")), ca.psi(TABLE["p"], TABLE["q"]))


def test_tied_rows_stay_apart_and_the_users_cache_stays(frame):
    cached = frame.select("y", "big", "constant").cache()
    assert largest_block(cached, "constant") < 0.6 * len(TABLE)
    assert cached.storageLevel.useMemory
    cached.unpersist()


def test_partitions_are_text_and_a_cache_is_not_needed(frame, tmp_path, monkeypatch):
    def refuse(*arguments):
        raise RuntimeError("[NOT_SUPPORTED_WITH_SERVERLESS] PERSIST TABLE is not supported")

    table = TABLE.select(["y", "a"]).append_column("zip", [["001", "01", "1"] * (len(TABLE) // 3)])
    pq.write_to_dataset(table, tmp_path, partition_cols=["zip"])
    files = folders.parquet_files(str(tmp_path))
    rows = sources._read_on_spark(frame.sparkSession, files, folders.partition_columns(str(tmp_path), files))
    monkeypatch.setattr(type(rows), "persist", refuse)
    assert agree(ca.estimate, rows, "y", "a", by="zip", table=table)["zip"].tolist() == ["001", "01", "1"]
    assert sources._read_url(frame.sparkSession, tmp_path.as_uri()).dtypes[-1] == ("zip", "string")
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(ca.InputError, match="Delta"):
        sources._read_url(frame.sparkSession, tmp_path.as_uri())


def test_keys_follow_the_collation(frame):
    key = "concat(if(a > b, 'u', 'U'), user % 40) COLLATE UTF8_LCASE AS key"
    collated = frame.selectExpr("y", "a", key)
    expected = TABLE.append_column("key", [TABLE["user"].to_numpy() % 40])
    assert agree(ca.estimate, collated, "y", "a", cluster="key", table=expected)["n_clusters"][0] == 40


def test_errors(frame):
    with pytest.raises(ca.InputError, match=r"'holed' has 1\d\d missing values"):
        ca.estimate("y", "holed", data=frame)
    with pytest.raises(ca.InputError, match="whole numbers"):
        ca.estimate("y", "a", counts="infinite", data=frame)
    with pytest.raises(ca.InputError, match=r"Spark could not.*CAST_INVALID_INPUT[^\n]*$"):
        ca.estimate("y", "s", data=frame.selectExpr("y", "CAST(word AS DOUBLE) AS s"))
    with pytest.raises(ca.OptionError, match="not available on Spark"):
        ca.estimate("y", "a", metric="ks", data=frame)


def test_a_running_session_is_not_taken_over(frame, folder):
    with pytest.raises(ca.OptionError, match="running already"), open_parquet(folder, engine="spark"):
        pass


def test_missing_java(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    with pytest.raises(ca.MissingExtraError, match="Java 17"), open_parquet(folder, engine="spark"):
        pass
