"""Our distributions as NumPyro's."""

import copy
import functools
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from numpyro import distributions
from numpyro.distributions.batch_util import promote_batch_shape

from .. import _jax
from .._arrays import Array
from ._adapter import Adapter, divergence, shape_of, subclasses
from ._distribution import Distribution, Regression


class _NumPyro(Adapter):
    _constraints = distributions.constraints
    _broadcast = staticmethod(np.broadcast_shapes)

    def __init__(self, *args: Any, **named: Any) -> None:
        """`vmap` and `scan` put an axis before each parameter. So all need one rank, and the old shape is kept."""
        super().__init__(*args, **named)
        self._batch_shape, shapes = self._batch(), self._shapes()
        for name, value, array in zip(self._names, self._parameters(), _jax.arrays(self._parameters()), strict=True):
            lacking = 0 if isinstance(self, Regression) else len(self._batch_shape) - len(shapes[name])
            # A number must stay weak, to take the type of the outcome too.
            own = value if isinstance(value, int | float | jax.Array) else array
            vars(self)[name] = jax.numpy.reshape(own, (1,) * lacking + array.shape) if lacking else own
        if isinstance(self, Regression):
            self._rank_of_beta = len(shape_of(self.beta))

    def _is_mapped(self) -> bool:
        return isinstance(self, Regression) and len(shape_of(self.beta)) > self._rank_of_beta

    def _each(self, function: Callable[[Any], Any]) -> Any:
        return _after_scan(jax.vmap(function)(self))

    def rsample(self, *args: Any, **options: Any) -> Array:
        """Takes NumPyro's `(key, sample_shape)` as well as our `(shape, seed=)`."""
        if "key" in options or "sample_shape" in options or (args and _is_key(args[0])):
            args, options = _ours(*args, **options)
        return super().rsample(*args, **options)  # type: ignore[misc]

    def sample(self, *args: Any, **options: Any) -> Array:
        """As `rsample`. With NumPyro's arguments it keeps the gradients, as variational inference needs."""
        draws = self.rsample(*args, **options)
        return jax.lax.stop_gradient(draws) if "seed" in options else draws

    @property
    def reparametrized_params(self) -> list[str]:
        return [*self._names] if self.has_rsample else []

    # NumPyro has a method with the name of a parameter of ours. So the parameters are read from the fields.
    @property
    def shape(self) -> Any:
        return functools.partial(distributions.Distribution.shape, self)

    @shape.setter
    def shape(self, value: Any) -> None:
        vars(self)["shape"] = value

    def _parameters(self) -> tuple[Any, ...]:
        return tuple(vars(self)[name] for name in self._names)

    def get_args(self) -> dict[str, Any]:
        return dict(zip(self._names, self._parameters(), strict=True))

    def tree_flatten(self) -> tuple[Any, Any]:
        constants = tuple((name, value) for name, value in vars(self).items() if name not in self._names)
        return self._parameters(), (self._names, constants)

    @classmethod
    def tree_unflatten(cls, structure: Any, parameters: Any) -> Any:
        self, (names, constants) = object.__new__(cls), structure
        vars(self).update([*constants, *zip(names, parameters, strict=True)])
        return self


def _after_scan(law: Any) -> Any:
    """The distribution of all steps."""
    law = copy.copy(law.distribution() if law._is_mapped() else law)
    law._batch_shape = law._batch()
    return law


def _is_key(value: Any) -> bool:
    return isinstance(value, jax.Array) and (value.dtype == np.uint32 or not jax.numpy.issubdtype(value.dtype, np.number))


def _ours(key: Any, sample_shape: tuple[int, ...] = ()) -> tuple[tuple[Any, ...], dict[str, Any]]:
    if key is None:
        raise ValueError("a draw needs a key: run the model under `numpyro.handlers.seed`")
    return (sample_shape,), {"seed": key}


promote_batch_shape.register(_NumPyro, _after_scan)
distributions.kl_divergence.register(Distribution, Distribution)(divergence)
CLASSES = subclasses(_NumPyro, distributions.Distribution)
