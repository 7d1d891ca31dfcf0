"""Long fits: other threads, Ctrl-C and the bar."""

import signal
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from fits import simulate
from scipy import sparse

import ogive
from ogive._fit import progress, tables

DATA = simulate("poisson_log", 200, 1)


def endless(rows, responses):
    """A fit that would take long, on arrays that take no memory."""
    y, x = np.broadcast_to(1, (rows, responses)), np.broadcast_to(0.5, (rows, 1))
    return lambda **options: ogive.fit("poisson_log", y, x, intercept=False, **options)


def native_threads():
    return {path.read_text().strip() for path in Path("/proc/self/task").glob("*/comm")}


@pytest.mark.parametrize("shape", [(10**9, 1), (200, 10**7)], ids=["one long pass", "many responses"])
def test_ctrl_c_stops_a_fit(shape):
    # The other thread could not raise the signal if the fit held the GIL.
    started, seen = threading.Event(), []
    other = threading.Thread(target=lambda: started.wait(60) and signal.raise_signal(signal.SIGINT))
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    other.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            endless(*shape)(progress=lambda _: (seen.extend(native_threads()), started.set()))
    finally:
        other.join()
        signal.signal(signal.SIGINT, usual)
    assert "ogive-fit" not in native_threads() and ("ogive-fit" in seen or sys.platform != "linux")
    assert ogive.fit("poisson_log", **DATA).converged.all()


def test_an_exception_from_the_callback_stops_a_fit(monkeypatch):
    monkeypatch.setattr(tables, "BLOCK", 100)
    with pytest.raises(ZeroDivisionError):
        endless(200, 10**7)(progress=lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        ogive.fit("poisson_log", DATA["y"], sparse.csr_array(DATA["x"]), progress=lambda own: 1 / (2 - own.passes))


def test_a_short_fit_shows_nothing_and_reports_its_end(capfd):
    reports = []
    ogive.fit("poisson_log", **DATA)
    fit = ogive.fit("poisson_log", **DATA, progress=reports.append)
    assert capfd.readouterr() == ("", "")
    assert [(own.finished, own.responses) for own in reports] == [(1, 1)] and reports[0].passes > fit.iterations[0]


def test_a_long_fit_draws_a_bar_on_pythons_stderr_and_clears_it(capsys, monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    ogive.fit("poisson_log", **DATA, progress=False)
    assert capsys.readouterr() == ("", "")
    ogive.fit("poisson_log", **DATA)
    out, err = capsys.readouterr()
    assert out == "" and "1/1 responses" in err and not {"\n", "\x1b"} & {*err}
    assert err.endswith(" \r") and err.split("\r")[-2].isspace()
