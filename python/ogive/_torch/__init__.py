"""PyTorch as a `Library`."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad

from .. import _numpy
from .._arrays import Kernel, numeric
from .._call import Call, as_json
from ._operator import apply

_FLOATS, _INTEGERS = (float, torch.SymFloat), (int, torch.SymInt)


def evaluate(kernel: Kernel, args: tuple[Any, ...]) -> Any:
    _prepare_dynamo()
    return _evaluate(kernel, args)


def arrays(args: tuple[Any, ...]) -> list[Tensor]:
    _prepare_dynamo()
    return _tensors(args)


def _prepare_dynamo() -> None:
    if torch.compiler.is_dynamo_compiling():
        # Dynamo runs an import where it meets one. Eager code is spared this one, which takes seconds.
        from . import _dynamo  # noqa: F401


def _evaluate(kernel: Kernel, args: tuple[Any, ...]) -> Any:
    call = Call(as_json(kernel), True, 8 * torch.get_default_dtype().itemsize, 64)
    outputs = apply(call, _tensors(args))
    return outputs[0] if len(outputs) == 1 else tuple(outputs)


def _tensors(args: tuple[Any, ...]) -> list[Tensor]:
    """Python's floats, alone or in lists, take the type of the float arrays. Its integers stay exact."""
    tensors, widest, floats = [], None, []
    for index, arg in enumerate(args):
        if isinstance(arg, Tensor):
            if not arg.is_cpu:
                raise ValueError(f"a tensor is on {arg.device}, but Ogive runs only on the CPU: move it with `.cpu()`")
        elif isinstance(arg, _INTEGERS) and (isinstance(arg, torch.SymInt) or -(2**63) <= arg < 2**63):
            arg = torch.scalar_tensor(arg, dtype=torch.int64, device="cpu")
        elif type(arg) is int or type(arg) in _FLOATS:
            floats.append(index)
        else:
            array = numeric(arg)
            if array.dtype.kind == "f" and not hasattr(arg, "dtype"):
                floats.append(index)
            # PyTorch can share neither of these.
            is_shareable = array.flags.writeable and all(stride >= 0 for stride in array.strides)
            arg = torch.from_numpy(array if is_shareable else array.copy())
        if index not in floats and arg.is_floating_point():
            widest = arg.dtype if widest in (None, arg.dtype) else torch.promote_types(widest, arg.dtype)
        tensors.append(arg)
    for index in floats:
        arg, dtype = tensors[index], widest or torch.get_default_dtype()
        if isinstance(arg, Tensor):
            tensors[index] = arg.to(dtype)
        else:
            tensors[index] = torch.scalar_tensor(arg * 1.0, dtype=dtype, device="cpu")
    return tensors


def promoted(a: Any, b: Any) -> tuple[Tensor, Tensor]:
    a, b = arrays((a, b))
    dtype = torch.promote_types(a.dtype, b.dtype)
    return a.to(dtype), b.to(dtype)


def detached(array: Tensor) -> Tensor:
    return array.detach()


def require_constant(name: str, option: Tensor) -> None:
    """An option is read as plain numbers, so its derivative would seem to be 0."""
    (tensor,) = _tensors((option,))
    if tensor.requires_grad or forward_ad.unpack_dual(tensor).tangent is not None:  # type: ignore[no-untyped-call]
        raise NotImplementedError(f"there is no derivative in {name}: pass `{name}.detach()`")


def key(seed: Any) -> Tensor | int:
    if seed is None:
        # With a generator, even None, `torch.compile` would see another operator.
        return torch.randint(2**63 - 1, (), device="cpu")
    if type(seed) is torch.Generator:
        return torch.randint(2**63 - 1, (), device="cpu", generator=seed)
    if isinstance(seed, Tensor) and seed.dtype == torch.int64:
        return seed
    return _numpy.key(seed)
