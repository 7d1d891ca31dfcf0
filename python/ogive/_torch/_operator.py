"""The operator `ogive::call`, with its rules for autograd and `vmap`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad

from .. import _native
from .._call import Call
from ._shapes import empty_outputs

Derivatives = list[Tensor | None]


def apply(call: Call, inputs: Sequence[Tensor]) -> Sequence[Tensor]:
    """The outputs of a call, by the cheapest route that autograd and any transformation can follow."""
    if any(map(torch._C._functorch.is_legacy_batchedtensor, inputs)):
        return _vectorized(call, inputs)
    tracked = tuple(
        [index for index, each in enumerate(inputs) if each.requires_grad] if torch.is_grad_enabled() else ()
    )
    # An operator's own rules do not serve `torch.func` or forward mode. PyTorch has no public test for either.
    if torch._C._are_functorch_transforms_active():
        function: Any = _Transformable
    elif tracked or forward_ad._current_level >= 0:
        function = _Differentiable
    else:
        return _forward(call, inputs)
    # A gradient in f16 could overflow before it is scaled, as that of a mean is.
    is_fused = tracked and not call.wanted and all([inputs[index].dtype != torch.float16 for index in tracked])
    fused = call.with_gradients(tracked) if is_fused else call
    outputs: Sequence[Tensor] = function.apply(fused, *inputs)
    return outputs if fused.wanted == call.wanted else outputs[:1]


def _forward(call: Call, inputs: Sequence[Tensor]) -> Sequence[Tensor]:
    """Skips the dispatcher, which costs more than a small kernel, unless something may be tracing the call."""
    is_plain = all([type(each) in (Tensor, torch.nn.Parameter) for each in inputs])
    if is_plain and not torch._C._len_torch_dispatch_stack() and not torch._C._is_tracing():
        return _run(call.json(), inputs)
    outputs: list[Tensor] = torch.ops.ogive.call(call.json(), inputs)
    return outputs


def _run(call: str, inputs: Sequence[Tensor]) -> list[Tensor]:
    arrays = [
        each.view(torch.int16).numpy(force=True).view("V2") if each.dtype == torch.bfloat16 else each.numpy(force=True)
        for each in inputs
    ]
    return [
        torch.from_numpy(each.view("i2")).view(torch.bfloat16) if each.dtype.kind == "V" else torch.from_numpy(each)
        for each in _native.run(call, tuple(arrays))
    ]


def _save(ctx: Any, call: Call, inputs: Sequence[Tensor], outputs: Sequence[Tensor]) -> None:
    ctx.call, ctx.count, ctx.types = call, len(inputs), [(each.shape, each.dtype) for each in outputs]
    ctx.set_materialize_grads(False)
    # A total keeps the gradients that came with it.
    ctx.save_for_backward(*inputs, *(outputs[1:] if call.value and call.wanted else ()))


@dataclass
class _Unknown:
    """The tangent of the input at a position."""

    position: int


def _backward(ctx: Any, needed: Sequence[bool], cotangents: Sequence[Tensor | None]) -> Derivatives:
    call, saved, cotangents = ctx.call, ctx.saved_tensors, [*cotangents]
    inputs, gradients = saved[: ctx.count], saved[ctx.count :]
    sums: Derivatives = [None] * ctx.count
    unknowns = [_Unknown(position) if is_needed else None for position, is_needed in enumerate(needed)]
    if gradients and all(index in call.wanted for index in call.differentiable(ctx.count) if needed[index]):
        scale, cotangents[0] = cotangents[0], None
        for index, gradient in zip(call.wanted, gradients, strict=True):
            if scale is not None and needed[index]:
                factor = (
                    scale.reshape(*scale.shape[: call.batch], *[1] * (gradient.ndim - call.batch))
                    if scale.ndim
                    else scale
                )
                _add(sums, index, (factor * gradient).sum_to_size(inputs[index].shape))
    for forward in call.jvp(inputs, unknowns) if any(each is not None for each in cotangents) else ():
        if term := forward.call.transposed(forward.inputs, _Unknown, [cotangents[each] for each in forward.targets]):
            for target, output in zip(term.targets, apply(term.call, term.inputs), strict=True):
                position = forward.inputs[target].position
                _add(sums, position, output.sum_to_size(inputs[position].shape) if call.batch else output)
    # To PyTorch, None would say that an argument such as a count was never used.
    flat = zip(sums, needed, inputs, strict=True)
    return [torch.zeros_like(each) if is_needed and total is None else total for total, is_needed, each in flat]


def _add(sums: Derivatives, index: int, term: Tensor) -> None:
    total = sums[index]
    sums[index] = term if total is None else total + term


def _batched(call: Call, axes: Sequence[int | None], inputs: Sequence[Tensor]) -> Sequence[Tensor]:
    fronted = [each[None] if axis is None else each.movedim(axis, 0) for each, axis in zip(inputs, axes, strict=True)]
    return apply(call.batched(), fronted)


def _vectorized(call: Call, inputs: Sequence[Tensor]) -> Sequence[Tensor]:
    """Under the older `vmap`, which autograd's `vectorize` and `is_grads_batched` use, and which takes no rules."""
    level = torch._C._vmapmode_decrement_nesting() + 1
    try:
        outputs = apply(call.batched(), [torch._remove_batch_dim(each, level, 1, 0) for each in inputs])
    finally:
        torch._C._vmapmode_increment_nesting()
    return [torch._add_batch_dim(each, 0, level) for each in outputs]


class _Differentiable(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, call: Call, *inputs: Tensor) -> tuple[Tensor, ...]:
        outputs = tuple(_forward(call, inputs))
        _Transformable.setup_context(ctx, (call, *inputs), outputs)
        return outputs

    @staticmethod
    def backward(ctx: Any, *cotangents: Tensor | None) -> tuple[Tensor | None, ...]:
        return None, *_backward(ctx, ctx.needs_input_grad[1:], cotangents)

    @staticmethod
    def jvp(ctx: Any, _: None, *tangents: Tensor | None) -> tuple[Tensor | None, ...]:
        sums: Derivatives = [None] * len(ctx.types)
        # PyTorch turns forward mode off here, and an enclosing `jvp` would then take this tangent for a constant.
        with forward_ad._set_fwd_grad_enabled(True):
            inputs = [forward_ad.unpack_dual(each).primal for each in ctx.saved_tensors]  # type: ignore[no-untyped-call]
            for term in ctx.call.jvp(inputs, tangents):
                for target, output in zip(term.targets, apply(term.call, term.inputs), strict=True):
                    _add(sums, target, output.expand(ctx.types[target][0]).contiguous())
        return tuple(
            torch.zeros(shape, dtype=dtype, device="cpu") if total is None and dtype.is_floating_point else total
            for total, (shape, dtype) in zip(sums, ctx.types, strict=True)
        )


class _Transformable(_Differentiable):
    """The same in the form that `torch.func` needs, which takes longer to call."""

    @staticmethod
    def forward(call: Call, *inputs: Tensor) -> tuple[Tensor, ...]:  # type: ignore[override]
        return tuple(_forward(call, inputs))

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, ...]) -> None:
        _save(ctx, inputs[0], inputs[1:], output)
        ctx.save_for_forward(*inputs[1:])

    @staticmethod
    def vmap(info: Any, axes: tuple[int | None, ...], call: Call, *inputs: Tensor) -> tuple[tuple[Tensor, ...], int]:
        return tuple(_batched(call, axes[1:], inputs)), 0


# An exported graph calls the operator itself, so it has the same rules.
_NAME = "ogive::call"
torch.library.define(_NAME, "(str call, Tensor[] inputs) -> Tensor[]", tags=[torch.Tag.pt2_compliant_tag])
torch.library.impl(_NAME, "cpu", _run)
torch.library.register_fake(_NAME, empty_outputs)
torch.library.register_autograd(
    _NAME,
    lambda ctx, cotangents: (None, _backward(ctx, ctx.needs_input_grad[1], cotangents)),
    setup_context=lambda ctx, inputs, output: _save(ctx, Call.parse(inputs[0]), inputs[1], output),
)
torch.library.register_vmap(_NAME, lambda _, axes, call, inputs: ([*_batched(Call.parse(call), axes[1], inputs)], 0))
