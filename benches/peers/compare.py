"""Times `ogive` beside SciPy and NumPy, JAX, PyTorch and Stan Math on the CPU, and checks that they agree."""

import argparse
import re
from pathlib import Path
from statistics import geometric_mean

import matplotlib.pyplot as plt
import numpy as np
import peers
from tabulate import tabulate
from timing import SECONDS, time_call, time_command
from workloads import Workload, parameters, workloads

DTYPES = {"f64": np.float64, "f32": np.float32}
Times = dict[str, float]


def measure(args: argparse.Namespace, work: Workload) -> Times:
    arrays = work.draw()
    makers: dict[str, peers.Peer] = {"SciPy": peers.with_scipy, "JAX": peers.with_jax, "PyTorch": peers.with_torch}
    makers |= {"Stan": peers.with_stan(args.stan)} if args.stan else {}
    runs = {name: time_call(call) for name, make in makers.items() if (call := make(work, arrays))}
    theirs, fastest = min(runs.values(), key=lambda run: run[1])
    wanted = parameters(arrays) if work.is_likelihood else []
    ours, seconds = time_command(args.ogive, work, arrays, wanted, max(9, int(SECONDS / fastest)))
    if work.op == "argsort":
        ours, theirs = arrays["x"][ours], arrays["x"][theirs]
    if work.family:
        ours, theirs = (np.array([abs(x).mean(dtype=float), x.std(dtype=float)]) for x in (ours, theirs))
    np.testing.assert_allclose(ours, theirs, rtol=2e-2 if work.family else 5e-3, atol=5e-3, err_msg=work.op)
    return {name: run[1] for name, run in runs.items()} | {"Ogive": seconds}


def lead(times: Times) -> float:
    return min(seconds for name, seconds in times.items() if name != "Ogive") / times["Ogive"]


def table(results: dict[tuple[str, str], dict[str, Times]]) -> str:
    def cells(times: Times) -> list[str]:
        peer = min((name for name in times if name != "Ogive"), key=times.__getitem__)
        return [f"{times['Ogive'] * 1e3:.3g}", f"{times[peer] * 1e3:.3g} {peer}", f"{lead(times):.1f}x"]

    rows = [
        [f"`{op}`", size, *(cell for times in row.values() for cell in cells(times))]
        for (op, size), row in results.items()
    ]
    headers = ["Op", "Size", *(f"{what} {dtype}" for dtype in DTYPES for what in ("Ogive", "Fastest peer", "Lead"))]
    leads = [lead(times) for row in results.values() for times in row.values()]
    summary = f"Over these {len(leads)} timings the lead is {geometric_mean(leads):.1f}x in geometric mean."
    return f"{tabulate(rows, headers, 'github', disable_numparse=True)}\n\n{summary}\n"


def chart(results: dict[tuple[str, str], dict[str, Times]], path: Path) -> None:
    plt.rcParams["svg.fonttype"] = "none"
    figure, axes = plt.subplots(figsize=(8, 0.28 * len(results) + 1), layout="constrained")
    places = np.arange(len(results))
    for shift, dtype in zip((-0.2, 0.2), DTYPES, strict=True):
        axes.barh(places + shift, [lead(row[dtype]) - 1 for row in results.values()], 0.4, left=1, label=dtype)
    axes.set_xscale("log")
    axes.set_xticks([1, 2, 5, 10, 20], ["1x", "2x", "5x", "10x", "20x"])
    axes.set_yticks(places, [f"{op}, {size}" for op, size in results], fontsize=8)
    axes.set(xlabel="The fastest peer's time over Ogive's", ylim=(len(results), -1))
    axes.grid(axis="x", alpha=0.3)
    axes.legend()
    figure.savefig(path, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ops", nargs="?", default=".*", help="a pattern for whole op names")
    parser.add_argument("--ogive", type=Path, default=Path("target/release/ogive"))
    parser.add_argument("--stan", type=Path, help="the library built from stan.cpp")
    parser.add_argument("--docs", type=Path, help="the folder whose performance.md and speed.svg to update")
    args = parser.parse_args()

    results: dict[tuple[str, str], dict[str, Times]] = {}
    for name, dtype in DTYPES.items():
        for work in workloads(dtype):
            if re.fullmatch(args.ops, work.op):
                times = results.setdefault((work.op, work.size), {})[name] = measure(args, work)
                print(
                    name,
                    work.op,
                    work.size,
                    *(f"{k} {v * 1e3:.3g} ms," for k, v in times.items()),
                    f"{lead(times):.1f}x",
                    flush=True,
                )
    if args.docs:
        page, marked = args.docs / "performance.md", r"(?s)(?<=<!-- peers -->\n).*(?=<!-- end peers -->)"
        page.write_text(re.sub(marked, table(results), page.read_text()))
        chart(results, args.docs / "speed.svg")


if __name__ == "__main__":
    main()
