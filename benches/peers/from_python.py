"""Times the Python package: large arrays beside the same call in Rust, small ones, NUTS in NumPyro, and many genes."""

import argparse
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import genes
import numpy as np
import numpyro_nuts
from tabulate import tabulate
from timing import time_call, time_command
from workloads import Arrays, Workload, workloads

import ogive

ROUNDS = 3
LARGE = ("lgamma", "betainc", "normal_lpdf", "neg_binomial_2_log_lpmf", "poisson_log_glm_lpmf", "sort", "quantile")
FAMILIES = {
    "normal_lpdf": ogive.dist.Normal,
    "neg_binomial_2_log_lpmf": ogive.dist.NegBinomial2Log,
    "poisson_log_glm_lpmf": ogive.dist.PoissonLog.glm,
}


def in_python(work: Workload, arrays: Arrays) -> Callable[[], Any]:
    if work.is_likelihood:
        y, *parameters = arrays.values()
        family: Any = FAMILIES[work.op]
        return lambda: family(*parameters).log_likelihood(y)
    if work.axis is None:
        return partial(getattr(ogive.special, work.op), **arrays)
    return partial(getattr(ogive.stats, work.op), **arrays, axis=work.axis)


def large(binary: Path) -> None:
    rows: list[list[Any]] = []
    for work in (work for work in workloads(np.float64) if work.op in LARGE):
        arrays, python, rust = work.draw(), np.inf, np.inf
        # The two take turns, and each keeps its best, so that a busy moment does not count against one.
        for _ in range(ROUNDS):
            (ours, seconds), (theirs, own) = (
                time_call(in_python(work, arrays)),
                time_command(binary, work, arrays, [], 25),
            )
            np.testing.assert_allclose(ours, theirs, rtol=1e-12)
            python, rust = min(python, seconds), min(rust, own)
        rows.append([work.op, work.size, python * 1e3, rust * 1e3, python / rust])
    print(tabulate(rows, ["Op", "Size", "Python, ms", "Rust, ms", "Ratio"], "github", floatfmt=".3g"))
    print(f"\nThe ratio is {geometric_mean(row[-1] for row in rows):.2f} in geometric mean.\n")


def small() -> None:
    x, y = np.linspace(0.1, 0.9, 10), np.arange(10)
    calls: dict[str, Callable[[], Any]] = {
        "lgamma": lambda: ogive.special.lgamma(x),
        "betainc": lambda: ogive.special.betainc(2.5, 3.5, x),
        "log_prob": lambda: ogive.dist.NegBinomial2Log(x, 2.5).log_prob(y),
        "sum": lambda: ogive.stats.sum(x),
        "quantile": lambda: ogive.stats.quantile(x, 0.3),
    }
    rows = [[name, min(timeit.repeat(call, number=1000, repeat=20)) * 1e3] for name, call in calls.items()]
    print(tabulate(rows, ["Ten elements", "Microseconds"], "github", floatfmt=".2g"), end="\n\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ogive", type=Path, default=Path("target/release/ogive"))
    large(parser.parse_args().ogive)
    small()
    print(numpyro_nuts.report(numpyro_nuts.measure()), end="\n\n")
    print(genes.report(genes.compare()))


if __name__ == "__main__":
    main()
