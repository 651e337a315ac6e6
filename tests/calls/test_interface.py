"""Every public call explains itself in its signature and its docstring."""

import inspect
import re
import subprocess
import sys
from collections import Counter
from dataclasses import MISSING, fields
from pathlib import Path
from typing import get_args, get_type_hints

import pytest

import compare_auc as ca
from compare_auc.calls import flow, options
from compare_auc.errors import UnknownOptionError
from compare_auc.inputs.request import Request
from compare_auc.review import assembly
from compare_auc.settings import Settings
from tests.oracles import simulate

CALLS = [call for name in ca.__all__ if inspect.isfunction(call := getattr(ca, name))]
CALLS += [ca.RunningAUC, ca.RunningAUC.update, ca.RunningAUC.merge, ca.RunningAUC.estimate]
each_call = pytest.mark.parametrize("call", CALLS, ids=lambda call: call.__qualname__)
Y, SCORES = [0, 1] * 5, {"a": list(range(10)), "b": [1, 3, 2, 4, 5, 6, 7, 8, 9, 0]}


def parameters(call):
    return {name: one for name, one in inspect.signature(call).parameters.items() if name != "self"}


@each_call
def test_every_option_is_named_and_typed(call):
    for one in parameters(call).values():
        assert one.kind is not one.VAR_KEYWORD
        assert one.annotation is not one.empty


@each_call
def test_the_docstring_has_each_parameter_the_result_and_an_example(call):
    _, *parts = re.split(r"^(\w+)\n-{3,}\n", inspect.getdoc(call), flags=re.MULTILINE)
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    described = re.findall(r"^\**(\w[\w, ]*?)(?: :.*)?$", sections.get("Parameters", ""), re.MULTILINE)
    assert sorted(name for names in described for name in names.split(", ")) == sorted(parameters(call))
    assert "Returns" in sections or inspect.isclass(call)
    assert ">>>" in sections["Examples"]


@pytest.mark.parametrize(
    "call", [call for call in CALLS if "scores" in parameters(call) and call not in (ca.plan, ca.recalibrate)]
)
def test_shared_options_have_the_same_default_everywhere(call):
    defaults = {one.name: one.default for one in fields(Request) + fields(Settings)}
    for name, one in parameters(call).items():
        if one.default is not one.empty and defaults.get(name, MISSING) is not MISSING:
            assert one.default == defaults[name], name


def test_the_types_can_be_resolved_and_offer_only_valid_choices():
    assert get_args(get_type_hints(ca.compare)["alternative"].__value__) == ("two-sided", "greater", "less")
    for method in get_args(options.Method.__value__):
        metric = "accuracy(threshold=0.5)" if method == "mcnemar" else None
        result = ca.compare(Y, SCORES, metric=metric, method=method, n_resamples=20, rng=0)
        assert result["method"].item() == method
    for p_adjust in get_args(options.Adjustment.__value__):
        assert ca.compare(Y, SCORES, p_adjust=p_adjust)["p_adjust"].item() == p_adjust


@pytest.mark.parametrize("call", [ca.compare, ca.plan, ca.report, ca.roc_curve])
def test_a_misspelt_option_gets_a_suggestion(call):
    with pytest.raises(UnknownOptionError, match=r"no option 'clusters'\. Did you mean 'cluster'"):
        call(Y, SCORES, clusters=Y)


def test_editing_a_result_changes_no_other():
    first = ca.compare(Y, SCORES)
    first.loc[0, ["model", "metric", "p_value"]] = ["edited", "edited", -1.0]
    assert first.loc[0, "p_adjusted"] > 0
    assert ca.compare(Y, SCORES).loc[0, ["model", "metric"]].tolist() == ["b", "auc"]


@pytest.mark.parametrize(("by", "arrangements"), [(None, [None]), ("site", ["site", None])])
def test_a_report_validates_each_arrangement_of_its_rows_once(by, arrangements, monkeypatch):
    seen, read_sample = [], flow.read_sample

    def counted(request, **options):
        seen.append(request.by)
        return read_sample(request, **options)

    for module in (flow, assembly):
        monkeypatch.setattr(module, "read_sample", counted)
    ca.report("y", ["a", "b"], data=simulate(300), by=by)
    assert seen == arrangements


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, compare_auc; print(sorted({'numba', 'numpy', 'pandas'} & set(sys.modules)))"
    root = Path(ca.__file__).parents[1]
    assert subprocess.check_output([sys.executable, "-c", code], cwd=root, text=True).strip() == "[]"


def test_no_two_modules_share_a_file_name():
    names = Counter(path.name for path in Path(ca.__file__).parent.rglob("*.py"))
    assert [name for name, count in names.items() if count > 1] == ["__init__.py"]


def test_the_benchmarks_time_every_public_call_and_command():
    from compare_auc.cli import main

    folder = Path(__file__).parents[2] / "benchmarks"
    timed = set(re.findall(r"\bca\.(\w+)", (folder / "every_call.py").read_text()))
    assert {name for name in ca.__all__ if name.islower() and callable(getattr(ca, name))} - timed == set()
    assert set(main.commands) - set(re.findall(r'"(\w+)', (folder / "every_command.py").read_text())) == set()
