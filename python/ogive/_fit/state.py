"""What a pickle of a fit holds: a dictionary of strings, numbers, bytes and lists, with a version.

Every later release must open it. So a change of its fields, here or in `src/fit/state.rs`, needs a new `VERSION`, a
step that brings older states up to it, and another fixture beside those in the tests.
"""

from typing import Any

import numpy as np

from .. import _native
from .tables import Label

VERSION = 1


def save(fits: _native.Fits, labels: list[Label] | None, fixed: dict[str, Any]) -> dict[str, Any]:
    plain = {name: np.asarray(values, "<f8").tobytes() for name, values in fixed.items()}
    return {"version": VERSION, **fits.state(), "labels": labels, "fixed": plain}


def load(state: Any) -> tuple[_native.Fits, list[Label] | None, dict[str, Any]]:
    version = state.get("version") if isinstance(state, dict) else None
    if type(version) is not int or version < 1:
        raise ValueError("the stored fit is damaged: it has no version")
    if version > VERSION:
        raise ValueError(
            f"the stored fit has version {version} of the format, but Ogive {_native.VERSION} reads only up to "
            f"version {VERSION}: upgrade Ogive"
        )
    try:
        fits, labels = _native.Fits([state]), state["labels"]
        fixed = {name: np.frombuffer(values, "<f8").reshape(len(fits)) for name, values in state["fixed"].items()}
        if not fixed.keys() <= set(state["shape"]["given"]):
            raise ValueError("it holds a parameter that it was not given")
        if labels is not None and (type(labels) is not list or len(labels) != len(fits)):
            raise ValueError("its labels are not a list of one for each response")
        return fits, labels, {name: fits.result(name, {name: values}) for name, values in fixed.items()}
    except KeyError as error:
        raise ValueError(f"the stored fit is damaged: it has no field {error}") from error
    except (AttributeError, NotImplementedError, OverflowError, TypeError, ValueError) as error:
        raise ValueError(f"the stored fit is damaged: {error}") from error
