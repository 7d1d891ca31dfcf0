"""Threads, forks and imports."""

import os
import subprocess
import sys
import threading

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import ogive
from ogive import _native


def python(source):
    return subprocess.run(
        [sys.executable, "-c", source], capture_output=True, text=True, check=True, timeout=120
    ).stdout


def test_importing_brings_only_numpy():
    source = "import sys; old = {*sys.modules}; import ogive; ogive.special.erf(1); print(*{*sys.modules} - old)"
    packages = {name.split(".")[0] for name in python(source).split()} - sys.stdlib_module_names
    assert {name for name in packages if "cython" not in name} == {"numpy", "ogive"}


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system has no fork")
def test_the_child_of_a_fork_has_threads_of_its_own():
    source = """
import multiprocessing, numpy as np, ogive
def total(_=None):
    return ogive.stats.sum(ogive.special.lgamma(np.linspace(1, 9, 2_000_000)))
ogive.set_num_threads(3)
before = total()
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map(total, range(4)) == [before] * 4, total() == before, pool.apply(ogive.get_num_threads))
"""
    assert python(source) == "True True 3\n"


def test_other_threads_run_during_a_call():
    x, order, go = np.linspace(0, 1, 1_000_000), [], threading.Event()
    other = threading.Thread(target=lambda: go.wait() and order.append("other"))
    other.start()
    # With so long an interval, the other thread runs only if this one lets go of the GIL.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(100)
    try:
        go.set()
        ogive.special.betaincinv(2.5, 3.5, x)
        order.append("call")
    finally:
        sys.setswitchinterval(interval)
    other.join()
    assert order == ["other", "call"]


def test_results_do_not_depend_on_the_threads():
    x, usual, totals = np.random.default_rng(0).normal(size=1_000_000), ogive.get_num_threads(), []
    for count in 1, 3, usual:
        ogive.set_num_threads(count)
        totals.append(ogive.dist.Normal(0.1, 2).log_likelihood(x))
    assert_array_equal(totals, totals[0])
    with pytest.raises(ValueError, match="threads is 0"):
        ogive.set_num_threads(0)


def test_a_panic_is_an_ordinary_exception():
    with pytest.raises(RuntimeError, match="Ogive has a fault"):
        _native.evaluate({"search": {"side": "left"}}, ())
