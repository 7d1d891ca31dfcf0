"""The types and shapes of a call's outputs, from inputs whose lengths may be symbols."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import SymInt, Tensor

from .. import _native

_UNKNOWN = 1_000_003
"""Stands for a length that depends on data."""


def empty_outputs(call: str, inputs: Sequence[Tensor]) -> list[Tensor]:
    """Each length of an output is a constant or a length of an input. Planning with other lengths shows which."""
    _native.require_derivative(call)
    symbols: dict[str, Any] = {
        str(length): length for each in inputs for length in each.shape if isinstance(length, SymInt)
    }
    hints = {name: _UNKNOWN if symbol.node.hint is None else symbol.node.hint for name, symbol in symbols.items()}

    def plan(changed: Sequence[str]) -> list[tuple[str, list[Any]]]:
        def concrete(length: Any) -> int:
            return int(hints[str(length)] + 2 * (str(length) in changed) if isinstance(length, SymInt) else length)

        types = [(str(each.dtype).removeprefix("torch."), [*map(concrete, each.shape)]) for each in inputs]
        return _native.plan(call, types)

    outputs = plan([])
    planned = [[*shape] for _, shape in outputs]
    for name, symbol in symbols.items():
        # A length that must equal others can change only with them. One that must equal a constant cannot change.
        for changed in [name], [other for other in symbols if hints[other] == hints[name]]:
            try:
                moved = plan(changed)
            except ValueError:
                continue
            for (_, shape), before, (_, after) in zip(outputs, planned, moved, strict=True):
                for axis in (axis for axis, length in enumerate(after) if length != before[axis]):
                    if isinstance(shape[axis], SymInt):
                        torch._check(shape[axis] == symbol)
                    shape[axis] = symbol
            break
    return [inputs[0].new_empty(shape, dtype=getattr(torch, dtype)) for dtype, shape in outputs]
