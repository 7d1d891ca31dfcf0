"""Reductions, sorts, ranks and quantiles, with NumPy's and SciPy's names and meanings.

`axis=None` means all the elements. `skip_nan` leaves NaNs out, as `nansum` and its kin do. `weights` are frequencies,
with the shape of `x`, or else one for each element along `axis`.
"""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any, ParamSpec, SupportsIndex

from ._arrays import Array, Axes, Operand, integers
from ._dispatch import evaluate, library_names, library_of

__all__ = [
    "argmax",
    "argmin",
    "argsort",
    "cumsum",
    "false_discovery_control",
    "logcumsumexp",
    "logsumexp",
    "max",
    "mean",
    "median",
    "min",
    "nanargmax",
    "nanargmin",
    "nancumsum",
    "nanmax",
    "nanmean",
    "nanmedian",
    "nanmin",
    "nanpercentile",
    "nanquantile",
    "nanstd",
    "nansum",
    "nanvar",
    "percentile",
    "quantile",
    "rankdata",
    "searchsorted",
    "sort",
    "std",
    "sum",
    "topk",
    "var",
]

_Options = ParamSpec("_Options")


def _array(x: Operand) -> Array:
    return library_of((x,)).arrays((x,))[0]


def _pooled(
    name: str, x: Operand, axis: Axes, keepdims: bool, skip_nan: bool, weights: Operand | None = None, **options: Any
) -> Array:
    axes = [] if axis is None else integers(axis)
    args = (x,) if weights is None else (x, _laid_along(x, weights, axes))
    # To NumPy an empty tuple means no axis, and to the kernel all.
    if axis is not None and not axes:
        args, axes, keepdims = tuple(_array(arg)[..., None] for arg in args), [-1], False
    options = {"name": name, "axes": axes, "keepdims": bool(keepdims), "skip_nan": bool(skip_nan), **options}
    return evaluate({"statistic": options}, *args)


def _laid_along(x: Array, weights: Array, axes: list[int]) -> Array:
    x, weights = library_of((x, weights)).arrays((x, weights))
    rank = x.ndim
    if weights.ndim in (0, rank):
        return weights
    if weights.ndim != 1 or len(axes) != 1 or not -rank <= axes[0] < rank:
        raise ValueError(f"weights has {weights.ndim} axes, but must have the {rank} of x, or lie along one given axis")
    return weights.reshape([-1 if own == axes[0] % rank else 1 for own in range(rank)])


def _along(name: str, x: Operand, axis: SupportsIndex | None, **options: Any) -> Any:
    x, axis = (_array(x).reshape(-1), 0) if axis is None else (x, axis)
    return evaluate({"statistic": {"name": name, "axes": [operator.index(axis)], **options}}, x)


def _levels(q: Any) -> dict[str, Any]:
    if "torch" in library_names((q,)):
        from ._torch import require_constant

        require_constant("q", q)
    levels = q.tolist() if hasattr(q, "tolist") else q
    if not isinstance(levels, Sequence):
        return {"q": float(levels)}
    if any(isinstance(level, Sequence) for level in levels):
        raise ValueError("q must be a number, or a vector of numbers")
    return {"qs": [float(level) for level in levels]}


def sum(x: Operand, axis: Axes = None, *, keepdims: bool = False, skip_nan: bool = False) -> Array:
    """The sum, with compensated rounding."""
    return _pooled("sum", x, axis, keepdims, skip_nan)


def mean(
    x: Operand, axis: Axes = None, *, keepdims: bool = False, skip_nan: bool = False, weights: Operand | None = None
) -> Array:
    """The mean."""
    return _pooled("mean", x, axis, keepdims, skip_nan, weights)


def var(
    x: Operand,
    axis: Axes = None,
    *,
    ddof: int = 0,
    keepdims: bool = False,
    skip_nan: bool = False,
    weights: Operand | None = None,
) -> Array:
    """The variance, which divides by the count less `ddof`."""
    return _pooled("var", x, axis, keepdims, skip_nan, weights, ddof=operator.index(ddof))


def std(
    x: Operand,
    axis: Axes = None,
    *,
    ddof: int = 0,
    keepdims: bool = False,
    skip_nan: bool = False,
    weights: Operand | None = None,
) -> Array:
    """The square root of `var`."""
    return _pooled("std", x, axis, keepdims, skip_nan, weights, ddof=operator.index(ddof))


def min(x: Operand, axis: Axes = None, *, keepdims: bool = False, skip_nan: bool = False) -> Array:
    """The smallest element, or NaN if there is one."""
    return _pooled("min", x, axis, keepdims, skip_nan)


def max(x: Operand, axis: Axes = None, *, keepdims: bool = False, skip_nan: bool = False) -> Array:
    """The largest element, or NaN if there is one."""
    return _pooled("max", x, axis, keepdims, skip_nan)


def argmin(x: Operand, axis: Axes = None, *, keepdims: bool = False, skip_nan: bool = False) -> Array:
    """The row-major position, among those axes, of the first NaN or else the first smallest element."""
    return _pooled("argmin", x, axis, keepdims, skip_nan)


def argmax(x: Operand, axis: Axes = None, *, keepdims: bool = False, skip_nan: bool = False) -> Array:
    """The row-major position, among those axes, of the first NaN or else the first largest element."""
    return _pooled("argmax", x, axis, keepdims, skip_nan)


def logsumexp(x: Operand, axis: Axes = None, *, keepdims: bool = False, skip_nan: bool = False) -> Array:
    """`ln(sum(exp(x)))`, without overflow."""
    return _pooled("logsumexp", x, axis, keepdims, skip_nan)


def median(
    x: Operand,
    axis: Axes = None,
    *,
    method: str = "linear",
    keepdims: bool = False,
    skip_nan: bool = False,
    weights: Operand | None = None,
) -> Array:
    """The `quantile` at 0.5."""
    return _pooled("median", x, axis, keepdims, skip_nan, weights, method=method)


def quantile(
    x: Operand,
    q: Operand,
    axis: Axes = None,
    *,
    method: str = "linear",
    keepdims: bool = False,
    skip_nan: bool = False,
    weights: Operand | None = None,
) -> Array:
    """Quantiles at `q` from 0 to 1, by any of NumPy's methods. A vector `q` gives a new first axis.

    `q` is a constant, with no gradient. As in NumPy, weights need the method `inverted_cdf`.
    """
    return _pooled("quantile", x, axis, keepdims, skip_nan, weights, method=method, **_levels(q))


def percentile(
    x: Operand,
    q: Operand,
    axis: Axes = None,
    *,
    method: str = "linear",
    keepdims: bool = False,
    skip_nan: bool = False,
    weights: Operand | None = None,
) -> Array:
    """`quantile`, with `q` from 0 to 100."""
    return _pooled("percentile", x, axis, keepdims, skip_nan, weights, method=method, **_levels(q))


def cumsum(x: Operand, axis: SupportsIndex | None = None, *, skip_nan: bool = False) -> Array:
    """The running sum."""
    return _along("cumsum", x, axis, skip_nan=bool(skip_nan))


def logcumsumexp(x: Operand, axis: SupportsIndex | None = None, *, skip_nan: bool = False) -> Array:
    """The running `logsumexp`."""
    return _along("logcumsumexp", x, axis, skip_nan=bool(skip_nan))


def sort(x: Operand, axis: SupportsIndex | None = -1, *, descending: bool = False) -> Array:
    """The elements in order. NaN is the largest."""
    return _along("sort", x, axis, descending=bool(descending))


def argsort(x: Operand, axis: SupportsIndex | None = -1, *, descending: bool = False) -> Array:
    """The indices of a stable `sort`."""
    return _along("argsort", x, axis, descending=bool(descending))


def topk(x: Operand, k: SupportsIndex, axis: SupportsIndex | None = -1, *, largest: bool = True) -> tuple[Array, Array]:
    """The `k` largest or smallest elements, from the most extreme, and their indices."""
    values, indices = _along("topk", x, axis, k=operator.index(k), descending=bool(largest))
    return values, indices


def rankdata(
    x: Operand, method: str = "average", *, axis: SupportsIndex | None = None, skip_nan: bool = False
) -> Array:
    """Ranks from 1, as floats. Ties get the `average`, `min`, `max`, `dense` or `ordinal` rank."""
    return _along("rankdata", x, axis, ties=method, skip_nan=bool(skip_nan))


def false_discovery_control(p: Operand, *, axis: SupportsIndex | None = 0, skip_nan: bool = False) -> Array:
    """Benjamini and Hochberg's adjustment of p-values."""
    return _along("false_discovery_control", p, axis, skip_nan=bool(skip_nan))


def searchsorted(sorted: Operand, values: Operand, side: str = "left") -> Array:
    """For each value, the index at which inserting it would keep the last axis of `sorted` in order."""
    return evaluate({"search": {"side": side}}, *library_of((sorted, values)).promoted(sorted, values))


def _skipping_nan(statistic: Callable[_Options, Array]) -> Callable[_Options, Array]:
    @functools.wraps(statistic)
    def skipping(*args: _Options.args, **options: _Options.kwargs) -> Array:
        options.setdefault("skip_nan", True)
        return statistic(*args, **options)

    skipping.__name__ = skipping.__qualname__ = f"nan{statistic.__name__}"
    skipping.__doc__ = f"`{statistic.__name__}` of the elements that are not NaN."
    return skipping


nansum = _skipping_nan(sum)
nanmean = _skipping_nan(mean)
nanvar = _skipping_nan(var)
nanstd = _skipping_nan(std)
nanmin = _skipping_nan(min)
nanmax = _skipping_nan(max)
nanargmin = _skipping_nan(argmin)
nanargmax = _skipping_nan(argmax)
nanmedian = _skipping_nan(median)
nanquantile = _skipping_nan(quantile)
nanpercentile = _skipping_nan(percentile)
nancumsum = _skipping_nan(cumsum)
