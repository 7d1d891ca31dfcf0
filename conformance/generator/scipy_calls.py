"""The calls of `numpy_table.py` that rank, skip NaN or take weights, many of them with gradients."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import scipy.special
import scipy.stats
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Axes = tuple[int, ...]
Call = tuple[str, Floats, Axes, Any, dict[str, Any]]

inf, nan = np.inf, np.nan
Q = [0, 0.0625, 0.1, 0.25, 0.3, 0.5, 0.7, 0.75, 0.99, 1]
PERCENTS = [0, 12.5, 50, 100]
SPECIAL = np.array(
    [[1, inf, nan, -2], [-inf, nan, -inf, 3], [nan, inf, -inf, 0], [nan, nan, nan, nan], [2, 2, -0.0, 0]]
)


def distinct(seed: int, *shape: int) -> Floats:
    """Numbers between -4 and 4 that are exact in f32, with no ties."""
    return np.asarray(np.random.default_rng(seed).choice(np.arange(-512, 512), shape, replace=False) / 128)


def with_holes(x: Floats) -> Floats:
    return np.where(distinct(9, *x.shape) > 2, nan, x)


def gradient(function: Callable[[Any], Any], x: Floats, upstream: Floats, step: complex) -> Floats:
    """A real step is exact for a function that is piecewise linear, and a tiny imaginary one for an analytic one."""
    result = np.zeros(x.shape)
    for index in np.ndindex(x.shape):
        moved = x.astype(type(step))
        moved[index] += step
        change = function(moved).imag / step.imag if step.imag else (function(moved) - function(x)) / step
        result[index] = 0 if np.isnan(x[index]) else (change * upstream).sum()
    return result


LINEAR, ANALYTIC = 2.0**-12, 1e-40j


def moment(op: str, x: Any, weights: Any, axes: Axes, ddof: int) -> Any:
    """With `np.average`, which takes complex numbers. The variance is `np.cov`'s with frequency weights."""
    weights = np.where(np.isnan(x), 0, np.broadcast_to(weights, x.shape))
    x = np.where(np.isnan(x), 0, x)
    mean = np.average(x, axes, weights, keepdims=True)
    variance = np.average((x - mean) ** 2, axes, weights) * weights.sum(axes) / (weights.sum(axes) - ddof)
    return {"mean": mean.squeeze(axes), "var": variance, "std": np.sqrt(variance)}[op]


def ranking_calls() -> Iterator[Call]:
    tied = np.round(distinct(0, 3, 7, 5))
    for x, axis in (tied, 0), (tied, 1), (with_holes(tied), -1), (SPECIAL, 1), (np.zeros((2, 0)), 1):
        yield "logcumsumexp", x, (axis,), np.logaddexp.accumulate(x, axis), {}
        for ties in "average", "min", "max", "dense", "ordinal":
            for skip_nan in False, True:
                policy = "omit" if skip_nan else "propagate"
                ranks = scipy.stats.rankdata(x, ties, axis=axis, nan_policy=policy) if x.size else x
                yield "rankdata", x, (axis,), ranks, {"ties": ties, "skip_nan": skip_nan}

    op, adjust = "false_discovery_control", scipy.stats.false_discovery_control
    p = (distinct(1, 4, 45) / 4) ** 2
    for x, axis in (p, 1), (p, 0), (np.round(p * 4) / 4, 1), (p[:, :1], 1):
        yield op, x, (axis,), adjust(x, axis=axis), {}
    # SciPy refuses these. A row with a bad value is NaN, and a skipped NaN is as if it were not there.
    x, (a, b) = np.array([[0.5, nan, 0.125], [0.5, 1.5, 0.125], [-0.5, 0, 1], [nan, nan, nan]]), adjust([0.5, 0.125])
    yield op, x, (1,), np.full(x.shape, nan), {}
    yield op, x, (1,), np.array([[a, nan, b], *np.full((3, 3), nan)]), {"skip_nan": True}


def skipping_calls() -> Iterator[Call]:
    holes, skip = with_holes(distinct(2, 3, 6, 5)), {"skip_nan": True}

    def masked(x: Any) -> Any:
        return np.where(np.isnan(x), -inf, x)

    def with_gradient(op: str, axes: Axes, function: Callable[[Any], Any], step: complex, **options: Any) -> Call:
        upstream = distinct(3, *np.shape(function(holes)))
        gradients = {"upstream": np.asarray(upstream), "d_x": gradient(function, holes, upstream, step)}
        value = getattr(np, f"nan{op}")(holes, axes, **options) if op in ("mean", "var", "std") else function(holes)
        return op, holes, axes, value, skip | options | gradients

    def exponentials(x: Any) -> Any:
        return np.where(np.isnan(x), 0, np.exp(x))

    for axes in (1,), (0, 2), (0, 1, 2):
        for op in "sum", "min", "max":
            yield with_gradient(op, axes, functools.partial(getattr(np, f"nan{op}"), axis=axes), LINEAR)
        yield with_gradient("mean", axes, functools.partial(moment, "mean", weights=1, axes=axes, ddof=0), ANALYTIC)
        for op, ddof in ("var", 0), ("std", 1):
            spread = functools.partial(moment, op, weights=1, axes=axes, ddof=ddof)
            yield with_gradient(op, axes, spread, ANALYTIC, ddof=ddof)
    yield with_gradient("logsumexp", (0, 2), lambda x: np.log(exponentials(x).sum((0, 2))), ANALYTIC)
    yield with_gradient("cumsum", (1,), lambda x: np.nancumsum(x, 1), LINEAR)

    for x in SPECIAL, np.array([[3, nan, nan], [0.1, 0.1, nan]], np.float32).astype(float):
        for op in "sum", "mean", "var", "min", "max", "cumsum":
            yield op, x, (1,), getattr(np, f"nan{op}")(x, 1), skip
        yield "std", x, (1,), np.nanstd(x, 1, ddof=1), skip | {"ddof": 1}
        yield "logsumexp", x, (1,), scipy.special.logsumexp(masked(x), 1), skip
        yield "logcumsumexp", x, (1,), np.logaddexp.accumulate(masked(x), 1), skip
    for x in holes, SPECIAL[[0, 1, 2, 4]]:
        for op in "argmin", "argmax":
            yield op, x, (1,), getattr(np, f"nan{op}")(x, 1), skip
    yield "sum", np.zeros((2, 0)), (1,), np.zeros(2), skip


def weighted_quantile(x: Floats, weights: Floats, axes: Axes, q: Any) -> Any:
    weights = np.where(np.isnan(x), 0, np.broadcast_to(weights, x.shape))
    return np.quantile(np.where(np.isnan(x), 0, x), q, axes, method="inverted_cdf", weights=weights)


def weighted_calls() -> Iterator[Call]:
    cube, counts = distinct(4, 3, 6, 5), np.floor(distinct(5, 3, 6, 5) + 4)
    levels: dict[str, tuple[dict[str, Any], Any]] = {
        "median": ({}, 0.5),
        "quantile": ({"q": Q}, Q),
        "percentile": ({"q": PERCENTS}, np.divide(PERCENTS, 100)),
    }
    cases: list[tuple[Floats, Floats, Axes, bool]] = [
        (cube, counts, (1,), False),
        (cube, abs(distinct(6, 6, 1)) + 0.25, (1, 2), False),
        (with_holes(cube), counts + 1, (0, 2), True),
        (distinct(7, 301), abs(distinct(8, 301)), (0,), False),
    ]
    for x, weights, axes, skip_nan in cases:
        common = {"weights": weights, "skip_nan": skip_nan}
        for op, ddof in ("mean", 0), ("var", 0), ("var", 1), ("std", 1):
            value = moment(op, x, weights, axes, ddof)
            upstream = np.asarray(distinct(3, *np.shape(value)))
            in_x = gradient(functools.partial(moment, op, weights=weights, axes=axes, ddof=ddof), x, upstream, ANALYTIC)
            in_weights = gradient(functools.partial(moment, op, x, axes=axes, ddof=ddof), weights, upstream, ANALYTIC)
            yield (
                op,
                x,
                axes,
                value,
                common | {"ddof": ddof, "upstream": upstream, "d_x": in_x, "d_weights": in_weights},
            )
        for op, (options, q) in levels.items():
            function = functools.partial(weighted_quantile, weights=weights, axes=axes, q=q)
            upstream = np.asarray(distinct(3, *np.shape(function(x))))
            gradients = {"upstream": upstream, "d_x": gradient(function, x, upstream, LINEAR), "d_weights": 0 * weights}
            yield op, x, axes, function(x), common | options | gradients | {"method": "inverted_cdf"}

    picking = {"q": Q, "method": "inverted_cdf"}
    tied = np.array([[1, inf, 1, -inf, 0, 1, 3, 3, -0.0, 2], [5, 4, 3, 2, 1, 0, -1, -2, -3, -4]])
    for weights in np.ones(10), np.array([0, 0, 1, 0, 2, 3, 0, 4, 0, 0.0]):
        yield "quantile", tied, (1,), weighted_quantile(tied, weights, (1,), Q), picking | {"weights": weights}
    yield "var", cube[0, 0], (0,), np.cov(cube[0, 0], fweights=counts[0, 0]), {"weights": counts[0, 0], "ddof": 1}

    # NumPy refuses most of these. A weight of 0 masks anything, and a bad weight or a NaN that counts spoils its row.
    x = np.array([[1, 3, nan], [1, 3, inf], [1, 3, nan], *[[1, 3, 5]] * 4])
    weights = np.array([[1, 1, 0], [1, 1, 0], [1, 1, 1], [1, 1, -1], [1, 1, nan], [1, 1, inf], [0, 0, 0]])
    for op, value in ("mean", 2), ("var", 1), ("std", 1), ("median", 1):
        options = {"method": "inverted_cdf"} if op == "median" else {}
        yield op, x, (1,), np.array([value, value, *[nan] * 5]), options | {"weights": weights}
        yield op, np.zeros((0, 3)), (1,), np.zeros(0), options | {"weights": np.ones(3)}
    yield "var", x[3:5], (1,), np.array([nan, 8]), {"weights": np.array([[1, 1, 1], [3, 0, 3]]), "ddof": 3}
