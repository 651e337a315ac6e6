"""Threads, forked workers and read-only installs."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import joblib
import numba
import pytest

import compare_auc as ca
from compare_auc.kernels import threads
from compare_auc.kernels.jit import kernel
from compare_auc.kernels.threads import each
from tests.oracles import simulate

DATA = simulate(60_000)


def p_value(_=None):
    return ca.compare("y", ["a", "b"], data=DATA).loc[0, "p_value"]


def test_from_several_threads():
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(p_value, range(12))) == {p_value()}


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_in_a_worker_forked_after_threads_have_run():
    expected, context = p_value(), multiprocessing.get_context("fork")
    results = context.Queue()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # other libraries' threads
        worker = context.Process(target=lambda: results.put(p_value()))
        worker.start()
    assert results.get(timeout=120) == expected
    worker.join()


def test_where_no_cache_folder_is_writable():
    script = (
        "from numba.core import caching\n"
        "def refuse(self): raise PermissionError\n"
        "caching._CacheLocator.ensure_cache_path = refuse\n"
        "import compare_auc; print(compare_auc.auc([1, 0, 1, 0], [4, 3, 2, 1]))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "0.75\n"


def test_results_are_the_same_with_the_jit_disabled():
    script = """
import numpy as np, compare_auc as ca
data = ca.load_demo()[:300]
options = {"scores": ["logistic", "boosted"], "data": data}
results = [
    ca.compare("late", metric=["auc", "average_precision", "ici", "calibration_slope"], **options),
    ca.compare("late", metric=["auc", "ks", "brier"], method="bootstrap", n_resamples=128, rng=0, **options),
    ca.compare(ca.Survival(np.arange(300) % 37 + 1, "late"), **options),
]
print(*np.concatenate([result[["difference", "std_error"]] for result in results]).ravel())
"""
    outputs = [
        subprocess.check_output(
            [sys.executable, "-W", "error", "-c", script], env=os.environ | {"NUMBA_DISABLE_JIT": value}
        )
        for value in "01"
    ]
    expected, actual = (list(map(float, output.split())) for output in outputs)
    assert actual == pytest.approx(expected, rel=1e-6)


def double(x):
    return 2 * x


def cache_hits():
    """Call a new kernel, as a new process would, and count how often the cache served it."""
    compiled = kernel(double)
    assert (compiled(2), compiled(0.25)) == (4, 0.5)
    return sum(compiled.stats.cache_hits.values())


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize("damage", [lambda old: b"", lambda old: old[: len(old) // 2], lambda old: b"junk"])
def test_a_broken_cache_costs_one_compile(tmp_path, monkeypatch, pattern, damage):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    cache_hits()
    for path in tmp_path.rglob(pattern):
        path.write_bytes(damage(path.read_bytes()))
    assert (cache_hits(), cache_hits()) == (0, 2)


def test_a_full_disk_costs_a_compile_each_time(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(os, "replace", full)
    assert (cache_hits(), cache_hits()) == (0, 0)


def test_threads_keep_to_the_cores_that_the_container_allows(monkeypatch):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 3)
    monkeypatch.setattr(threads, "_usable_cores", threads._usable_cores.__wrapped__)
    assert [threads.count_workers(*case) for case in [(None, 1e6), (-1, 1e6), (8, 1e6), (None, 10)]] == [
        3,
        3,
        8,
        1,
    ]


def test_each_job_runs_once_and_no_thread_is_left():
    before, started = threading.active_count(), []
    assert each(lambda item: started.append(item) or -item, range(500), 4) == [-item for item in range(500)]
    assert (sorted(started), threading.active_count()) == (list(range(500)), before)


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="needs POSIX signals")
def test_ctrl_c_stops_the_threads():
    started = []

    def job(item):
        started.append(item)
        if item == 3:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return sum(range(20_000))

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        each(job, range(100_000), workers=3)
    signal.signal(signal.SIGINT, previous)
    assert len(started) < 1000


def test_an_interrupt_stops_the_other_threads():
    started = []

    def job(item):
        started.append(item)
        if item == 3:
            raise KeyboardInterrupt
        return sum(range(20_000))

    with pytest.raises(KeyboardInterrupt):
        each(job, range(100_000), workers=3)
    assert len(started) < 1000
