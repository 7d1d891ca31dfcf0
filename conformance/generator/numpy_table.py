"""Writes what NumPy and SciPy give for every statistic and method: `python conformance/generator/numpy_table.py`.

In the file, `index` is JSON with one entry for each call, whose arrays point into the flat array `numbers`.
Inputs are exact in f32, and NumPy computes in f64. It needs NumPy 2.0.1 and SciPy 1.11, or later.
"""

import io
import itertools
import json
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy_calls import Call, ranking_calls, skipping_calls, weighted_calls

OUT = Path(__file__).resolve().parent.parent / "src" / "stats" / "numpy.npz"
METHODS = (
    *("inverted_cdf", "averaged_inverted_cdf", "closest_observation", "interpolated_inverted_cdf", "hazen", "weibull"),
    *("linear", "median_unbiased", "normal_unbiased", "lower", "higher", "midpoint", "nearest", "nearest_down"),
)
# Among these are products with a count that round to just below, onto, and just above a whole number.
Q = [0, 0.05, 0.07, 0.1, 0.25, 0.29, 1 / 3, 0.35, 0.5, 0.55, 0.58, 0.75, 0.95, 0.999, 1]
# NumPy divides a percentile by 100 first, so only those for which that is exact are taken from it.
PERCENTS = [0, 12.5, 25, 50, 62.5, 100]

Floats = NDArray[np.float64]


def quantile(x: Floats, q: Any, axes: tuple[int, ...], method: Any, skip_nan: bool) -> Any:
    function: Any = np.nanquantile if skip_nan else np.quantile
    if method != "nearest_down":
        return function(x, q, axes, method=method)
    count = (~np.isnan(x)).sum(axes)
    share = np.multiply.outer(q, count - 1) % 1
    return np.where(share <= 0.5, function(x, q, axes, method="lower"), function(x, q, axes, method="higher"))


def calls() -> Iterator[Call]:
    rng = np.random.default_rng(0)

    def draw(*shape: int) -> Floats:
        return np.round(rng.standard_normal(shape) * 256) / 64

    cube, holes, ragged = draw(3, 4, 5), draw(4, 7), draw(12, 11)
    holes[[0, 0, 2], [2, 5, 0]] = np.nan
    ragged[rng.permuted(np.arange(11) >= np.arange(12)[:, None], axis=1)] = np.nan
    pooled: list[tuple[Floats, tuple[int, ...]]] = [(cube, (0, 2)), (cube, (-2,)), (cube, (0, 1, 2)), (holes, (1,))]

    for x, axes in pooled:
        for op in "sum", "mean", "min", "max", "median":
            yield op, x, axes, getattr(np, op)(x, axes), {}
        for op, ddof in ("var", 0), ("var", 1), ("std", 0), ("std", 2):
            yield op, x, axes, getattr(np, op)(x, axes, ddof=ddof), {"ddof": ddof}
        yield "logsumexp", x, axes, np.log(np.exp(x).sum(axes)), {}
    for x, axis in (np.round(cube), 0), (cube, -1), (holes, 1):
        for op in "argmin", "argmax", "cumsum", "sort":
            yield op, x, (axis,), getattr(np, op)(x, axis), {}
        yield "argsort", x, (axis,), np.argsort(x, axis, "stable"), {}
        yield "topk", x, (axis,), np.flip(np.sort(x, axis), axis).take([0, 1], axis), {"k": 2}

    vectors = [(draw(n), (0,), False) for n in (1, 2, 5, 20, 100, 101)]
    for method in METHODS:
        for x, axes, skip_nan in [*vectors, (cube, (0, 2), False), (holes, (1,), False), (ragged, (1,), True)]:
            options = {"method": method, "skip_nan": skip_nan}
            yield "quantile", x, axes, quantile(x, Q, axes, method, skip_nan), options | {"q": Q}
            if x.ndim > 1:
                value = quantile(x, np.divide(PERCENTS, 100), axes, method, skip_nan)
                yield "percentile", x, axes, value, options | {"q": PERCENTS}


def main() -> None:
    warnings.simplefilter("ignore", RuntimeWarning)
    numbers: list[float] = []
    starts: dict[bytes, int] = {}

    def stored(array: Any) -> dict[str, Any]:
        values = np.asarray(array, np.float64)
        if values.tobytes() not in starts:
            starts[values.tobytes()] = len(numbers)
            numbers.extend(values.ravel())
        return {"start": starts[values.tobytes()], "shape": values.shape}

    groups = {
        "table": itertools.chain(calls(), ranking_calls()),
        "skip_nan": skipping_calls(),
        "weighted": weighted_calls(),
    }
    index = [
        {"op": op, "check": check, "x": stored(x), "axes": axes, "value": stored(value)}
        | {"scale": abs(x[np.isfinite(x)]).max(initial=0)}
        | {name: stored(option) if isinstance(option, np.ndarray) else option for name, option in options.items()}
        for check, group in groups.items()
        for op, x, axes, value, options in group
    ]
    arrays = {"index": np.frombuffer(json.dumps(index).encode(), "u1"), "numbers": np.array(numbers, "<f8")}
    with zipfile.ZipFile(OUT, "w") as file:
        for name, array in arrays.items():
            member = io.BytesIO()
            np.save(member, array)
            # A `ZipInfo` has a fixed date, where `np.savez` would write today's.
            file.writestr(zipfile.ZipInfo(f"{name}.npy"), member.getvalue(), zipfile.ZIP_DEFLATED, 9)
    print(f"{len(index)} calls, {OUT.stat().st_size / 1000:.1f} kB, NumPy {np.__version__}")


if __name__ == "__main__":
    main()
