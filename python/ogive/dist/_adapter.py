"""What PyTorch and NumPyro ask of a distribution beyond what ours have. It all follows from the catalogue."""

from collections.abc import Callable
from importlib import import_module
from math import inf
from typing import Any, ClassVar

import numpy as np

from .. import _native, dist
from .._arrays import Array, Operand
from .._dispatch import library_of
from ._distribution import Distribution, Regression

_OPS = {name: _native.describe(name) for name in _native.op_names() if name.endswith(("_lpdf", "_lpmf"))}


def shape_of(value: Any) -> tuple[int, ...]:
    return () if isinstance(value, int | float) else tuple(value.shape if hasattr(value, "shape") else np.shape(value))


class Adapter:
    """Comes first among the bases of a class that is both one of ours and one of the other library's."""

    _constraints: Any
    """The library's module. Both use the same names."""
    _broadcast: Any
    _public: ClassVar[Any]
    """Our class."""
    _batch_shape: Any
    _density: str
    _names: tuple[str, ...]
    _parameters: Callable[[], tuple[Any, ...]]
    _validate_args = False
    """Ours are checked when they are evaluated."""

    def _described(self) -> list[tuple[str, Any, dict[str, Any]]]:
        """The name, value and description of each parameter."""
        args, values = _OPS[self._density]["args"], self._parameters()
        return [(name, values[index], args[index + 1]) for index, name in enumerate(self._names)]

    def _is_mapped(self) -> bool:
        """Whether it is a GLM with an axis from `vmap` or `scan`. Its own axes have fixed meanings, so its family must answer."""
        return False

    def _outcome(self) -> dict[str, Any]:
        outcome: dict[str, Any] = _OPS[self._density]["args"][0]
        return outcome

    def _shapes(self) -> dict[str, tuple[int, ...]]:
        """The axes of each parameter that broadcast."""
        shapes = [(name, shape_of(value), arg["row_axes"]) for name, value, arg in self._described()]
        return {name: shape[: max(len(shape) - row_axes, 0)] for name, shape, row_axes in shapes}

    def _row_length(self) -> tuple[str, int]:
        """The last parameter of which a term takes a row, and that row's length."""
        name, value = [(name, value) for name, value, arg in self._described() if arg["row_axes"]][-1]
        if not shape_of(value):
            raise ValueError(f"{name} is a number, but must have an axis")
        return name, shape_of(value)[-1]

    def _batch(self) -> Any:
        return self._broadcast((), *self._shapes().values())

    @property
    def _event_shape(self) -> Any:
        rank = self._outcome()["row_axes"]
        return self._broadcast(tuple(self._draw_axes() or [self._row_length()[1]] * rank) if rank else ())  # type: ignore[attr-defined]

    @property
    def has_rsample(self) -> bool:
        return not self._outcome()["discrete"]

    @property
    def arg_constraints(self) -> dict[str, Any]:
        constraints = self._constraints
        return {
            name: constraints.lower_cholesky if name == "L" else self._constraint(arg, *arg["ends"])
            for name, _, arg in self._described()
        }

    @property
    def support(self) -> Any:
        constraints, outcome = self._constraints, self._outcome()
        values = {name: value for name, value, _ in self._described()}
        if outcome["row_axes"] == 2:
            return constraints.corr_cholesky
        if outcome["discrete"] and outcome["row_axes"]:
            return constraints.multinomial(self._bound(values["n"]))
        if outcome["discrete"] and _OPS[self._density]["kind"] == "Rows":
            name, length = self._row_length()
            # There is one more class than there are cut points.
            return constraints.integer_interval(0, length if name == "c" else length - 1)
        names = (self._of if isinstance(self, Regression) else self._public)._ends
        ends = [self._bound(values[name]) if name else outcome["ends"][side] for side, name in enumerate(names)]
        return self._constraint(outcome, *ends)

    def _bound(self, value: Operand) -> Array:
        args = (value, *self._parameters())
        return value if isinstance(value, int | float) else library_of(args).arrays(args)[0]

    def _constraint(self, arg: dict[str, Any], low: Any, high: Any) -> Any:
        constraints = self._constraints
        has_low, has_high = [not (isinstance(end, float) and abs(end) == inf) for end in (low, high)]
        is_fixed = isinstance(low, float) and isinstance(high, float) and (low, high) == tuple(arg["ends"])
        if arg["discrete"] and has_high:
            element = constraints.boolean if is_fixed else constraints.integer_interval(0, high)
        elif arg["discrete"]:
            element = constraints.nonnegative_integer
        elif has_high and is_fixed and arg["row_axes"]:
            return constraints.simplex
        elif has_high:
            element = constraints.unit_interval if is_fixed else constraints.interval(low, high)
        elif is_fixed and arg["domain"].startswith("positive"):
            element = constraints.positive
        elif has_low:
            element = constraints.nonnegative if is_fixed else constraints.greater_than_eq(low)
        else:
            element = constraints.real
        return constraints.independent(element, arg["row_axes"]) if arg["row_axes"] else element

    def __reduce__(self) -> tuple[Any, ...]:
        # This class has no name to import it by.
        return _restored, (type(self).__module__, self._public, vars(self))


def _restored(module: str, public: Any, fields: dict[str, Any]) -> Any:
    self = object.__new__(import_module(module).CLASSES[public])
    vars(self).update(fields)
    return self


class RegressionAdapter(Adapter):
    """A GLM answers for its family at the linear predictor."""

    _each: Callable[[Callable[[Any], Any]], Any]
    """If it is mapped, the distribution that a function makes of each along the first axis."""

    def distribution(self) -> Any:
        return self._each(type(self).distribution) if self._is_mapped() else super().distribution()  # type: ignore[misc]

    def log_likelihood(self, *args: Any, **options: Any) -> Array:
        return (self.distribution() if self._is_mapped() else super()).log_likelihood(*args, **options)  # type: ignore[union-attr]

    def _shapes(self) -> dict[str, tuple[int, ...]]:
        shapes = super()._shapes()
        if _OPS[self._density]["kind"] == "Rows":
            # An offset has the shape of the predictor, which may have an axis for the classes.
            return shapes | {"offset": ()}
        x, beta = shapes["x"], shapes["beta"]
        return shapes | ({"x": x[:-1], "beta": ()} if len(beta) == 1 else {"x": (*x[:-1], 1), "beta": (*beta[:-2], 1, *beta[-1:])})

    def expand(self, batch_shape: tuple[int, ...], *args: Any) -> Any:
        return self if tuple(batch_shape) == self._batch_shape else self.distribution().expand(batch_shape)

    def log_prob(self, y: Operand) -> Array:
        # The fused op takes only one `y` for each row.
        is_fused = len(shape_of(y)) <= len(self._batch_shape) and not self._is_mapped()
        return super().log_prob(y) if is_fused else self.distribution().log_prob(y)  # type: ignore[misc]

    def rsample(self, *args: Any, **options: Any) -> Array:
        return self.distribution().rsample(*args, **options)

    def sample(self, *args: Any, **options: Any) -> Array:
        return self.distribution().sample(*args, **options)

    def cdf(self, y: Operand) -> Array:
        return self.distribution().cdf(y)

    def icdf(self, p: Operand) -> Array:
        return self.distribution().icdf(p)

    def entropy(self) -> Array:
        return self.distribution().entropy()

    @property
    def mean(self) -> Array:
        return self.distribution().mean

    @property
    def variance(self) -> Array:
        return self.distribution().variance

    @property
    def mode(self) -> Array:
        return self.distribution().mode


def divergence(p: Distribution, q: Distribution) -> Array:
    """Either library can estimate one that is not implemented."""
    if p._family != q._family:
        raise NotImplementedError(f"Ogive has no divergence of {type(p).__name__} from {type(q).__name__}")
    return p.kl_divergence(q)


def subclasses(adapter: type[Adapter], theirs: type) -> dict[type, type]:
    """For each of our classes, one that is also the other library's."""
    publics = [getattr(dist, name) for name in dist.__all__ if name != "Distribution"]
    return {
        public: type(
            public.__name__,
            (*[RegressionAdapter] * (public is Regression), adapter, public, theirs),
            {"_public": public, "__doc__": public.__doc__, "__module__": adapter.__module__},
        )
        for public in publics
    }
