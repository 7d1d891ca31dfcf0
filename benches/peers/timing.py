"""Median times of a call in Python, and of one in Rust."""

import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from workloads import Arrays, Workload

SECONDS = 0.3


def time_call(call: Callable[[], Any]) -> tuple[Any, float]:
    """The value and the median time, after a warm-up."""
    value = call()
    times: list[float] = []
    while len(times) < 3 or sum(times) < SECONDS:
        start = time.perf_counter()
        value = call()
        times.append(time.perf_counter() - start)
    return np.asarray(value), median(times)


def time_command(binary: Path, work: Workload, arrays: Arrays, wanted: list[str], repeat: int) -> tuple[Any, float]:
    """The same for the `ogive` command, by its own clock, with the gradients in the wanted arguments."""
    flags = ["--wrt", ",".join(wanted)] if wanted else []
    flags += [] if work.axis is None else [f"--axes={work.axis}"]
    command = ["sample", work.family, "--seed=1"] if work.family else ["eval", work.op]
    with tempfile.TemporaryDirectory() as folder:
        given, results = f"{folder}/given.npz", f"{folder}/results.npz"
        np.savez(given, **arrays)
        output = subprocess.check_output([binary, *command, given, "-o", results, f"--repeat={repeat}", *flags])
        return np.load(results)["value"], json.loads(output)["median_s"]
