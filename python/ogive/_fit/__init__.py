"""`ogive.fit`: from the user's arrays and options to a `Fit`."""

import operator
import warnings
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Any

import numpy as np

from .. import _native
from . import chunks, families, sparse
from .cluster import Cluster
from .data import Data
from .progress import Progress, Reporter
from .result import ConvergenceWarning, Fit
from .tables import is_dask, is_sparse, read, read_design

__all__ = ["ConvergenceWarning", "Fit", "fit"]


def fit(
    family: str,
    y: Any,
    x: Any,
    offset: Any = None,
    *,
    weights: Any = None,
    intercept: bool = True,
    ridge: float = 0.0,
    cox_reid: bool = False,
    sandwich: bool = False,
    max_steps: int | None = None,
    names: Sequence[str] | None = None,
    progress: bool | Callable[[Progress], object] = True,
    **given: Any,
) -> Fit:
    """Fits a GLM by maximum likelihood. It warns with `ConvergenceWarning` unless every response converges.

    An array may be one of NumPy, of PyTorch or JAX on the CPU, a list, a data frame or series, a dictionary of columns,
    a sparse array of SciPy, or a Dask array, in which case the fit runs on the current scheduler.

    Parameters
    ----------
    family : such as "normal", "bernoulli_logit" or "neg_binomial_2_log". An unknown name gives the list.
    y : `(N,)`, or `(N, G)` for G responses on one design
    x : `(N, K)`, with no column of ones; `(N,)` for one column; or None for none
    offset : a known term of the linear predictor, such as the logarithm of an exposure
    weights : how many times each row counts. A row whose weight is 0 may hold anything.
    intercept : if false, `alpha` is held at 0
    ridge : adds this times the sum of squares of `beta` to the deviance
    cox_reid : fits the dispersion by the Cox-Reid adjusted profile likelihood
    sandwich : gives the HC0 covariance, and not the inverse of the observed information
    max_steps : the most Newton steps for one response, if not 100
    names : those of the columns of `x`, in place of any that it has
    progress : whether a long fit shows a bar on `sys.stderr`; or a function to call as it goes and when it ends, whose
        argument has `finished`, `responses` and `passes`
    given : the trials `n` of a binomial, or a parameter to hold fixed, such as `phi=2.5`

    `offset`, `weights` and `given` broadcast to `(N, G)`. A vector has a value for each row, but with a matrix `y`
    that of a fixed parameter has one for each response.
    """
    glm, outcomes = families.find(family), read("y", y)
    design = read_design(np.empty((outcomes.shape[0] if outcomes.shape else 0, 0)) if x is None else x)
    if names is not None:
        design.rename(names)
    if max_steps is not None and operator.index(max_steps) < 1:
        raise ValueError(f"max_steps is {max_steps}, but must be at least 1")
    others = glm.read_arguments(offset=offset, weights=weights, **given)
    data = Data(glm, {"x": design, "y": outcomes, **others}, outcomes.shape, outcomes.columns)
    options = {
        "op": glm.op,
        "intercept": bool(intercept),
        "ridge": float(ridge),
        "cox_reid": bool(cox_reid),
        "sandwich": bool(sandwich),
        "max_steps": max_steps,
        "names": None if design.columns is None else list(map(str, design.columns)),
    }
    with closing(Reporter(progress, data.responses)) as report:
        if any(map(is_dask, data.arrays.values())):
            fits = chunks.fit(options, Cluster(data), report)
        elif any(map(is_sparse, data.arrays.values())):
            fits = chunks.fit(options, sparse.grid(data), report)
        else:
            fits = _native.fit_in_memory(options, data.arrays, False, report)
    if intercept and (column := fits.dependent_column()) is not None:
        design.refuse_ones(column, "drop it, or pass intercept=False" if "alpha" in glm.roles else "drop it")
    result = Fit(fits, outcomes.columns, data.shared_parameters())
    if complaint := result._complaint():
        warnings.warn(complaint, ConvergenceWarning, stacklevel=2)
    return result
