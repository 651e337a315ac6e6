import inspect
import re

import pytest

import compare_auc as ca
from compare_auc import presentation
from compare_auc.review import Report

CALLS = [getattr(presentation, name) for name in presentation.__all__]


@pytest.mark.parametrize("call", [*CALLS, ca.plan_sentences, ca.load_demo, Report.render, Report.save])
def test_a_docstring_describes_every_parameter_in_order(call):
    parameters, _, rest = inspect.getdoc(call).partition("\nReturns\n-------\n")
    described = [
        name for names in re.findall(r"^(\w[\w, ]*) : ", parameters, re.M) for name in names.split(", ")
    ]
    assert described == [name for name in inspect.signature(call).parameters if name != "self"]
    assert "\nExamples\n--------\n>>> " in rest
