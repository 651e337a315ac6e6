"""The command's flags for copies, looks and benchmarks give the library's results."""

import pytest

import compare_auc as ca


@pytest.fixture
def wide(data):
    frame = data[["id", "y", "user"]].assign(
        a_1=data["old"], a_2=data["near"], b_1=data["good"], b_2=data["twin"]
    )
    frame.to_csv("wide.csv", index=False)
    long = frame.melt(["id", "y", "user"], value_name="s")
    long[["recipe", "seed"]] = long.pop("variable").str.split("_", expand=True)
    long.to_csv("long.csv", index=False)
    return frame


LONG = "long.csv --score s --case id --model recipe"
FIXED = {name: ca.Readers(f"{name}_{{reader}}", fixed=True) for name in "ab"}


@pytest.mark.parametrize(
    ("line", "scores", "options"),
    [
        ("wide.csv --score a_{run} --score b=b_{run}", ["a_{run}", "b_{run}"], {}),
        ("wide.csv --score a_{reader} --score b_{reader} --fixed-readers", FIXED, {}),
        (f"{LONG} --run seed --cluster user", ["a_{run}", "b_{run}"], {"cluster": "user"}),
        (f"{LONG} --reader seed --fixed-readers", FIXED, {}),
        (f"{LONG} --imputation seed", ["a_{imputation}", "b_{imputation}"], {}),
        ("wide.csv --score a_1 --score a_2 --look 2 --n-looks 3", ["a_1", "a_2"], {"look": 2, "n_looks": 3}),
        (
            "wide.csv --score a_1 --score a_2 --interval anytime --planned-n 900",
            ["a_1", "a_2"],
            {"interval": "anytime", "planned_n": 900},
        ),
    ],
)
def test_compare_gives_the_librarys_numbers(wide, records, line, scores, options):
    columns = ["difference", "conf_low", "p_value"]
    expected = ca.compare("y", scores, data=wide, **options).loc[0, columns].tolist()
    assert records(f"compare --label y {line}").loc[0, columns].tolist() == pytest.approx(expected)


def test_a_gate_counts_the_seeds_and_not_their_rows(wide, run):
    run("compare wide.csv --label y --score a_1 --score b_1 --require better")
    run(f"report --label y {LONG} --run seed --require better", status=1)
    assert "--case" in run("compare wide.csv --label y --score a_1 --score b_1 --run id", status=2).stderr


def test_a_benchmark_has_a_table_and_a_diagram(data, run):
    data.assign(dataset=data["id"] % 7, seed=data["id"])[["dataset", "seed", "old", "good"]].to_csv(
        "b.csv", index=False
    )
    assert r"\textbf" in run("runs b.csv --layout benchmark --format latex --plot ranks.png").stdout
