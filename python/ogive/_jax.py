"""JAX as a `Library`: one primitive, which runs concrete arrays at once and compiles to a call of the native code."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NoReturn

import jax
import jax.numpy as jnp
import numpy as np
from jax.core import ShapedArray, Tracer
from jax.dtypes import canonicalize_dtype
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from . import _native, _numpy
from ._arrays import Array, Kernel, numeric
from ._call import Call, as_json


def evaluate(kernel: Kernel, args: tuple[Any, ...]) -> Any:
    bits, is_traced = 8 * canonicalize_dtype(float).itemsize, any(isinstance(arg, Tracer) for arg in args)
    outputs = _bind(Call(as_json(kernel), not is_traced, bits, bits), arrays(args))
    return outputs[0] if len(outputs) == 1 else tuple(outputs)


def arrays(args: tuple[Any, ...]) -> list[Array]:
    """Python's floats, and JAX's weak ones, take the type of the other float arrays. Integers stay exact."""
    converted = [arg if isinstance(arg, jax.Array) else _narrowed(numeric(arg)) for arg in args]
    floats = [index for index, array in enumerate(converted) if jnp.issubdtype(array.dtype, jnp.floating)]
    weak = [index for index in floats if getattr(args[index], "weak_type", not hasattr(args[index], "dtype"))]
    if weak and len(weak) < len(floats):
        dtype = jnp.result_type(*(converted[index].dtype for index in floats if index not in weak))
        for index in weak:
            converted[index] = converted[index] if converted[index].dtype == dtype else converted[index].astype(dtype)
    return converted


def _narrowed(array: Array) -> Array:
    narrowed = array.astype(canonicalize_dtype(array.dtype), copy=False)
    if narrowed is not array and array.dtype.kind in "iu" and (narrowed != array).any():
        raise ValueError(f"an integer does not fit {narrowed.dtype}: give a float, or turn on `jax_enable_x64`")
    return narrowed


def promoted(a: Any, b: Any) -> tuple[Array, Array]:
    a, b = arrays((a, b))
    dtype = jnp.result_type(a, b)
    return jnp.asarray(a, dtype), jnp.asarray(b, dtype)


detached = jax.lax.stop_gradient


def key(seed: Any) -> Array:
    if seed is None:
        raise ValueError("a draw with JAX arrays needs a seed: give a key, as by `seed=jax.random.key(0)`")
    if not isinstance(seed, jax.Array):
        return np.array(divmod(_numpy.key(seed) % 2**64, 2**32), np.uint32)
    if seed.ndim == 0 and jnp.issubdtype(seed.dtype, jnp.integer):
        return jax.random.key_data(jax.random.key(seed, impl="threefry2x32"))
    return jax.random.bits(seed, (2,), np.uint32)


_PRIMITIVE: Any = Primitive("ogive")
_PRIMITIVE.multiple_results = True


def _bind(call: Call, inputs: Sequence[Array]) -> list[Array]:
    if jax.sharding.get_abstract_mesh().manual_axes:
        # Inside `shard_map`, all inputs and outputs must vary across the same devices.
        varying = [jax.typeof(each).manual_axis_type.varying for each in inputs]
        lacking = [tuple(frozenset().union(*varying) - own) for own in varying]
        inputs = [jax.lax.pcast(each, axes, to="varying") for each, axes in zip(inputs, lacking, strict=True)]
    return [*_PRIMITIVE.bind(*inputs, call=call)]


def _refuse(platform: str) -> NoReturn:
    raise ValueError(
        f"an array is on {platform}, but Ogive runs only on the CPU: "
        "move it with `jax.device_put(x, jax.devices('cpu')[0])`"
    )


def _run(*inputs: Array, call: Call) -> list[Array]:
    """Concrete arrays need no compilation for each shape, and get the errors that NumPy's do."""
    committed = None
    for each in inputs:
        for device in each.devices() if isinstance(each, jax.Array) else ():
            if device.platform != "cpu":
                _refuse(device.platform)
            committed = device if each.committed else committed
    views = [array.view("V2") if array.dtype == jnp.bfloat16 else array for array in map(np.asarray, inputs)]
    outputs = [
        each.view(jnp.bfloat16) if each.dtype.kind == "V" else each for each in _native.run(call.json(), (*views,))
    ]
    return [jax.device_put(each, committed) for each in outputs]


def _plan(*inputs: Any, call: Call) -> list[ShapedArray]:
    outputs = _native.plan(call.json(), [(each.dtype.name, each.shape) for each in inputs])
    if jax.sharding.get_abstract_mesh().manual_axes:
        whole = inputs[0].sharding.update(spec=jax.P())  # type: ignore[no-untyped-call]
        return [inputs[0].update(shape, jnp.dtype(dtype), False, sharding=whole) for dtype, shape in outputs]
    return [ShapedArray(shape, jnp.dtype(dtype)) for dtype, shape in outputs]


def _lower(context: Any, *inputs: Any, call: Call) -> Any:
    _native.require_derivative(call.json())
    return jax.ffi.ffi_lowering("ogive")(context, *inputs, call=replace(call, checked=False).json())


def _or_none(derivatives: Sequence[Any]) -> list[Array | None]:
    return [None if type(each) is ad.Zero or each.dtype == jax.dtypes.float0 else each for each in derivatives]


def _jvp(inputs: Sequence[Array], tangents: Sequence[Any], *, call: Call) -> tuple[list[Array], list[Any]]:
    given = _or_none(tangents)
    moved = tuple(index for index, tangent in enumerate(given) if tangent is not None)
    # A gradient in f16 could overflow before it is scaled, as that of a mean is.
    is_fused = all(inputs[index].dtype != jnp.float16 for index in moved)
    fused = call.with_gradients(moved) if is_fused else call
    outputs, terms = _bind(fused, inputs), [*call.jvp(inputs, given)]
    parts: list[tuple[int, Array]] = []
    if is_fused and fused.value and fused.wanted:
        # A total's tangent follows from its gradients, so reverse mode needs no second pass.
        value, gradients = outputs[0], dict(zip(fused.wanted, outputs[1:], strict=True))
        outputs = [value, *(gradients[index] for index in call.wanted)]
        terms = [term for term in terms if term.call.wanted]
        for index, gradient in gradients.items():
            if given[index] is not None:
                products = (gradient * given[index]).sum(tuple(range(call.batch, gradient.ndim)))
                parts.append((0, products.reshape(value.shape).astype(value.dtype)))
    for term in terms:
        parts += zip(term.targets, _bind(term.call, term.inputs), strict=True)
    sums: list[Any] = [ad.Zero(jax.typeof(output).to_tangent_aval()) for output in outputs]
    for target, part in parts:
        part = jnp.broadcast_to(part, outputs[target].shape)
        sums[target] = part if type(sums[target]) is ad.Zero else sums[target] + part
    return outputs, sums


def _transpose(cotangents: Sequence[Any], *inputs: Any, call: Call) -> list[Array | None]:
    results: list[Array | None] = [None] * len(inputs)
    if term := call.transposed(inputs, ad.UndefinedPrimal, _or_none(cotangents)):
        for target, output in zip(term.targets, _bind(term.call, term.inputs), strict=True):
            shared = tuple(axis for axis in range(call.batch) if inputs[target].aval.shape[axis] != output.shape[axis])
            results[target] = output.sum(shared, keepdims=True) if shared else output
    return results


def _batch(inputs: Sequence[Array], axes: Sequence[int | None], *, call: Call) -> tuple[list[Array], list[int]]:
    pairs = zip(inputs, axes, strict=True)
    fronted = [jnp.expand_dims(each, 0) if axis is None else jnp.moveaxis(each, axis, 0) for each, axis in pairs]
    outputs = _bind(call.batched(), fronted)
    return outputs, [0] * len(outputs)


jax.ffi.register_ffi_target("ogive", _native.xla_handler(), platform="cpu")
_PRIMITIVE.def_impl(_run)
_PRIMITIVE.def_abstract_eval(_plan)
mlir.register_lowering(_PRIMITIVE, _lower, platform="cpu")
mlir.register_lowering(_PRIMITIVE, lambda context, *_, call: _refuse(" or ".join(context.module_context.platforms)))
ad.primitive_jvps[_PRIMITIVE] = _jvp
ad.primitive_transposes[_PRIMITIVE] = _transpose
batching.primitive_batchers[_PRIMITIVE] = _batch
