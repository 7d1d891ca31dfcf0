"""What every distribution can do. Each method is one op of the catalogue."""

import sys
from typing import TYPE_CHECKING, Any, ClassVar, Self

from .._arrays import Array, Axes, Operand, Shape, integers
from .._dispatch import evaluate, library_names, library_of


class _Likelihood:
    _density: str
    """The name of the op."""
    _names: tuple[str, ...]
    """The attributes that hold that op's arguments, from after the outcome to before the weights."""

    def __new__(cls, *args: Any, **named: Any) -> Self:
        """With tensors it is also PyTorch's distribution. With JAX arrays, or in a model, it is also NumPyro's."""
        libraries, chosen = library_names((*args, *named.values())), cls
        if "torch" in libraries:
            from . import _torch

            chosen = _torch.CLASSES.get(cls, cls)
        elif (numpyro := sys.modules.get("numpyro.primitives")) and (libraries or numpyro._PYRO_STACK):
            from . import _numpyro

            chosen = _numpyro.CLASSES.get(cls, cls)
        return object.__new__(chosen)

    def _parameters(self) -> tuple[Any, ...]:
        return tuple([getattr(self, name) for name in self._names])

    def log_prob(self, y: Operand) -> Array:
        """The log density or log mass at each `y`."""
        return evaluate({"op": {"name": self._density}}, y, *self._parameters())

    def log_likelihood(
        self, y: Operand, axis: Axes = None, *, keepdims: bool = False, weights: Operand | None = None
    ) -> Array:
        """The sum of `log_prob` over `axis`, made in one pass with its gradients.

        Each term is multiplied by its weight. A weight of 0 removes its term, whatever the other arguments hold there.
        """
        axes = [] if axis is None else integers(axis) or None
        kernel = {"op": {"name": self._density, "sum": axes, "keepdims": bool(keepdims)}}
        if weights is None:
            return evaluate(kernel, y, *self._parameters())
        return evaluate(kernel, y, *self._before_weights(), weights)

    def _before_weights(self) -> tuple[Any, ...]:
        return self._parameters()

    def __repr__(self) -> str:
        parameters = ", ".join(f"{name}={value!r}" for name, value in zip(self._names, self._parameters(), strict=True))
        return f"{type(self).__name__}({parameters})"

    # A type checker that saw this would accept any name.
    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            advice = ""
            if name in ("batch_shape", "event_shape", "support", "expand", "to_event", "has_rsample"):
                advice = ": it is PyTorch's only with a tensor, and NumPyro's only with a JAX array or inside a model"
            elif not name.startswith("_") and hasattr(Distribution, name):
                advice = ": ask its `distribution()`"
            raise AttributeError(f"this {type(self).__name__} has no {name!r}{advice}", name=name, obj=self)


class Distribution(_Likelihood):
    """A family with its parameters, which broadcast, and are checked when it is evaluated.

    Asking for something that a family lacks, such as the mean of `Cauchy`, raises `NotImplementedError`.
    """

    _family: ClassVar[str]
    _ends: ClassVar[tuple[str | None, str | None]] = None, None
    """The parameters that are the ends of the support, where its domain does not give them."""

    def __init__(self) -> None:
        """For a family with no parameters, which must not inherit that of another library's class."""

    def _evaluate(self, suffix: str, *points: Operand) -> Array:
        return evaluate({"op": {"name": f"{self._family}_{suffix}"}}, *points, *self._parameters())

    def cdf(self, y: Operand) -> Array:
        """`P(Y <= y)`."""
        return self._evaluate("cdf", y)

    def log_cdf(self, y: Operand) -> Array:
        """`ln P(Y <= y)`, right even where the cdf underflows."""
        return self._evaluate("lcdf", y)

    def log_survival(self, y: Operand) -> Array:
        """`ln P(Y > y)`, right even where the probability underflows."""
        return self._evaluate("lccdf", y)

    def log_interval(self, lower: Operand, upper: Operand) -> Array:
        """`ln P(lower < Y <= upper)`, right in the tails and for narrow intervals."""
        return self._evaluate("linterval", lower, upper)

    def inverse_cdf(self, p: Operand) -> Array:
        """The least `y` with `P(Y <= y) >= p`. A count comes as a float."""
        return self._evaluate("icdf", p)

    icdf = inverse_cdf

    def inverse_survival(self, p: Operand) -> Array:
        """The least `y` with `P(Y > y) <= p`, right even where `1 - p` rounds to 1."""
        return self._evaluate("iccdf", p)

    def inverse_log_cdf(self, ln_p: Operand) -> Array:
        """The inverse of `log_cdf`."""
        return self._evaluate("ilcdf", ln_p)

    def inverse_log_survival(self, ln_p: Operand) -> Array:
        """The inverse of `log_survival`."""
        return self._evaluate("ilccdf", ln_p)

    @property
    def mean(self) -> Array:
        """The mean."""
        return self._evaluate("mean")

    @property
    def variance(self) -> Array:
        """The variance."""
        return self._evaluate("variance")

    @property
    def mode(self) -> Array:
        """The outcome with the highest density."""
        return self._evaluate("mode")

    def entropy(self) -> Array:
        """Minus the mean of the log density."""
        return self._evaluate("entropy")

    def kl_divergence(self, other: Self) -> Array:
        """The Kullback-Leibler divergence from another distribution of this family."""
        if not isinstance(other, Distribution) or other._family != self._family:
            raise TypeError(f"a divergence needs two of one family, not {type(self).__name__} and {type(other).__name__}")
        return evaluate({"op": {"name": f"{self._family}_kl"}}, *self._parameters(), *other._parameters())

    def rsample(self, shape: Shape = (), *, seed: Any = None) -> Array:
        """`sample`, with pathwise gradients in the parameters. Counts have none."""
        lengths = integers(shape)
        if lengths and min(lengths) < 0:
            raise ValueError(f"the shape {tuple(lengths)} has a negative length")
        kernel = {"draw": {"name": self._family, "shape": lengths, "event": self._draw_axes()}}
        parameters = self._parameters()
        return evaluate(kernel, *parameters, library_of((*parameters, seed)).key(seed))

    def sample(self, shape: Shape = (), *, seed: Any = None) -> Array:
        """Draws, with `shape` before the axes of the parameters. Counts are integers.

        The same integer `seed` gives the same draws. A generator of NumPy or PyTorch gives new ones each time, as does
        None, which for tensors follows `torch.manual_seed`. For JAX, give a key.
        """
        draws = self.rsample(shape, seed=seed)
        return library_of((draws,)).detached(draws)

    def _draw_axes(self) -> list[int]:
        """The last axes of a draw, where no parameter gives them."""
        return []


class Regression(_Likelihood):
    """A family whose linear predictor is `alpha + x @ beta + offset`: a GLM. A family's `glm` makes one.

    With a vector `beta`, `x` is `(N, K)` and the rest are `(N,)` or numbers. For G responses `x` is `(..., N, K)`,
    `beta` is `(..., K, G)`, and the rest broadcast with `(..., N, G)`. The arguments of `glm` are its attributes.
    """

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    def __init__(self, density: str, family: type[Distribution], offset: Operand | None, **arguments: Operand) -> None:
        self._density, self._of, self.offset = density, family, offset
        self._names = (*arguments, *(() if offset is None else ("offset",)))
        for name, value in arguments.items():
            setattr(self, name, value)

    def _before_weights(self) -> tuple[Any, ...]:
        return (*self._parameters(), *((0.0,) if self.offset is None else ()))

    def distribution(self) -> Distribution:
        """The family at each row's linear predictor, for its mean, its draws and the rest."""
        library, values = library_of(self._parameters()), dict(zip(self._names, self._parameters(), strict=True))
        arrays = dict(zip(self._names, library.arrays(self._parameters()), strict=True))
        # A product of integers could wrap around.
        x, beta = library.promoted(arrays["x"], arrays["beta"] * 1.0)
        predictor = x @ beta
        del values["beta"]
        for term in [values.pop(name) for name in ("alpha", "offset") if name in values]:
            predictor, term = (predictor, term) if isinstance(term, int | float) else library.promoted(predictor, term)
            predictor = predictor + term
        return self._of(*(values | {"x": predictor}).values())
