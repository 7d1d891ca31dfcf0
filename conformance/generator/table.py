"""What a family declares: a reference formula, regions to sample, and exact edge cases."""

import inspect
import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from draw import Draw

Real = Any
"""An mpmath number."""

inf, nan = float("inf"), float("nan")

TANGENT = "tangent_"
"""What the name of a tangent has before that of its argument."""


class SignedZero(float):
    """A zero whose sign is checked."""


PLUS_ZERO, MINUS_ZERO = SignedZero(0.0), SignedZero(-0.0)


@dataclass(frozen=True)
class Region:
    """A named part of a domain. `sample` gives each argument by name, as a number or an array of points.

    An array with more axes holds a vector or a matrix for each point. A `strict` region holds the value to a
    plain relative error, with no allowance for its conditioning.
    """

    name: str
    sample: Callable[[Draw], Mapping[str, Any]]
    strict: bool = False
    ceilings: Mapping[str, float] = field(default_factory=dict)
    """Known misses: for an output such as `d_phi`, the error on the CPU above which it fails."""
    dtypes: str = "f32 f64"


class Edge:
    """A stated result, as in `Edge((0.0, 1.0), inf, d_a=-inf)`. Gradients that are not named are not checked."""

    def __init__(self, args: Any, value: float, **gradients: Any) -> None:
        self.args = args if isinstance(args, tuple) else (args,)
        self.outputs = {"value": value, **gradients}


Edges = Sequence[Edge] | Callable[[Draw], Sequence[Edge]]


@dataclass(frozen=True)
class Table:
    """The cases of one op.

    `reference` is the textbook formula in mpmath. It is run at whatever precision survives its cancellation, so it
    must follow `mp.prec`. Its parameters are named as the op's arguments, and one annotated `int` has no gradient.
    """

    op: str
    reference: Callable[..., Real]
    regions: Sequence[Region]
    edges: Edges = ()
    logarithms: Sequence[str] = ("eta", "zi")
    """Arguments that are a log or a logit: one rounding of what they stand for moves them by at least epsilon."""
    angles: Sequence[str] = ()
    """Arguments in which the reference is periodic. Their size counts as at most 1, so a step is far below a turn."""
    seed_name: str = ""
    """Tables with the same one draw the same points, and so can share work."""
    hessian: bool = False
    """Whether the outputs are the second derivatives, in place of the value and the gradients."""

    @property
    def args(self) -> list[str]:
        return [name.rstrip("_") for name in inspect.signature(self.reference).parameters]

    @property
    def whole(self) -> list[str]:
        return [name for name, p in inspect.signature(self.reference).parameters.items() if p.annotation is int]

    @property
    def moved(self) -> list[str]:
        """The arguments that have a tangent. If there are any, the outputs are the Hessian-vector product in them."""
        return [name for name in self.args if TANGENT + name in self.args]

    @property
    def second_derivatives(self) -> list[str]:
        real = [name for name in self.args if name not in self.whole]
        return [f"d2_{a}_{b}" for a, b in itertools.combinations_with_replacement(real, 2)]
