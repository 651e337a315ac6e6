import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import matplotlib
import pytest

import compare_auc as ca
from compare_auc.presentation.images import Resolution, render
from compare_auc.thread_warnings import capture_warnings


def test_reports_in_three_threads_change_no_global_state():
    data = ca.load_demo()[:1000]
    reports = [ca.report("late", ["logistic", "boosted"], data=data, sections=["curves"]) for _ in range(4)]
    expected = reports.pop().render("html")
    with warnings.catch_warnings(record=True, action="always") as caught:
        state = list(warnings.filters), dict(matplotlib.rcParams.copy())
        with ThreadPoolExecutor(3) as pool:
            assert (
                list(map(len, pool.map(lambda report: report.render("html"), reports))) == [len(expected)] * 3
            )
        assert (warnings.filters, dict(matplotlib.rcParams.copy())) == state
        warnings.warn("later", stacklevel=1)
    assert [str(warning.message) for warning in caught] == ["later"]


def test_a_small_image_has_smaller_text_and_the_same_rcparams():
    observed = []

    def plot(frame, ax):
        observed.extend([ax.set_xlabel("x"), matplotlib.rcParams["font.size"]])

    render([(plot, None)], resolution=Resolution(size=(3.36, 3)))
    assert [observed[0].get_fontsize(), observed[1]] == pytest.approx([8, 10])


def test_warnings_are_captured_only_in_the_capturing_thread():
    with warnings.catch_warnings(record=True, action="always") as caught, capture_warnings() as messages:
        thread = threading.Thread(target=warnings.warn, args=["other thread"])
        thread.start()
        thread.join()
        warnings.warn("this thread", stacklevel=1)
    assert (messages, [str(warning.message) for warning in caught]) == (["this thread"], ["other thread"])
