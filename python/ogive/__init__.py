"""Special functions, distributions, statistics and GLM fits.

NumPy arrays, lists and numbers give NumPy results, PyTorch tensors give tensors with autograd, and JAX arrays give JAX
arrays. Everything runs on the CPU.
"""

import os

from . import _native, dist, special, stats
from ._fit import ConvergenceWarning, Fit, fit
from ._native import get_num_threads, set_num_threads

__all__ = ["ConvergenceWarning", "Fit", "dist", "fit", "get_num_threads", "set_num_threads", "special", "stats"]
__version__: str = _native.VERSION

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_native.forget_threads)
