"""A kernel or one of its derivatives, and the rules of differentiation that PyTorch and JAX share.

A call is linear in its upstream gradient and in each of its directions, so each derivative of one is a sum of others.
"""

import functools
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

from . import _native
from ._arrays import Array, Kernel

Direction: TypeAlias = dict[int, Array]
"""The tangent of each argument that has one, by its position."""

# Under `torch.compile` an option may be a symbol. It becomes a constant of the graph, with a guard on its value.
_ENCODER = json.JSONEncoder(allow_nan=False, default=lambda s: int(s) if hasattr(s, "__index__") else float(s))


@dataclass(frozen=True)
class Call:
    """What `src/call` runs, which documents the fields.

    The inputs are the kernel's arguments, any upstream gradient, and the tangents of each direction. The outputs are
    the value if that is wanted, and then the gradients.
    """

    kernel: str
    """As JSON."""
    checked: bool
    float_bits: int
    integer_bits: int
    value: bool = True
    wanted: tuple[int, ...] = ()
    upstream: bool = False
    directions: tuple[tuple[int, ...], ...] = ()
    batch: int = 0

    @functools.lru_cache(1024)  # noqa: B019 - Equal calls share an entry, and hold no arrays.
    def json(self) -> str:
        return json.dumps(vars(self) | {"kernel": json.loads(self.kernel)})

    @staticmethod
    @functools.lru_cache(1024)
    def parse(text: str) -> "Call":
        fields = json.loads(text)
        fields |= {"kernel": json.dumps(fields["kernel"]), "wanted": tuple(fields["wanted"])}
        return Call(**fields | {"directions": tuple(map(tuple, fields["directions"]))})

    @functools.lru_cache(1024)  # noqa: B019
    def differentiable(self, count: int) -> tuple[int, ...]:
        """Those of the first `count` arguments in which the kernel has derivatives. In the others it is flat."""
        return tuple(_native.differentiable(self.json(), count))

    @functools.lru_cache(1024)  # noqa: B019
    def with_gradients(self, wanted: tuple[int, ...]) -> "Call":
        """For a total, the call that also gives its gradients in these arguments, in the same pass. Else this one."""
        if self.value and not self.directions and json.loads(self.kernel).get("op", {}).get("sum") == []:
            wanted = tuple(index for index in self.differentiable(max(wanted, default=0) + 1) if index in wanted)
            return replace(self, wanted=tuple(sorted({*self.wanted, *wanted})))
        return self

    def batched(self) -> "Call":
        """This call for inputs with one more axis at the front."""
        return replace(self, batch=self.batch + 1)

    def jvp(self, inputs: Sequence[Array], tangents: Sequence[Array | None]) -> Iterator["Term"]:
        """The terms that add up to the tangents of the outputs. None stands for a tangent of 0."""
        args, upstream, directions = self._split(inputs)
        of_args, of_upstream, of_directions = self._split(tangents)
        if moved := _given({index: of_args[index] for index in self.differentiable(len(args))}):
            if self.value:
                yield Term(*self._joined((), args, None, [*directions, moved]), range(1))
            if self.wanted:
                outputs = range(self.value, self.value + len(self.wanted))
                yield Term(*self._joined(self.wanted, args, upstream, [*directions, moved]), outputs)
        outputs = range(len(self.wanted) or 1)
        if of_upstream is not None:
            yield Term(*self._joined(self.wanted, args, of_upstream, directions), outputs)
        for index, direction in enumerate(map(_given, of_directions)):
            if direction:
                others = directions[:index] + directions[index + 1 :]
                yield Term(*self._joined(self.wanted, args, upstream, [*others, direction]), outputs)

    def transposed(self, inputs: Sequence[Any], unknown: type, cotangents: Sequence[Array | None]) -> "Term | None":
        """The term that gives the cotangents of the inputs of type `unknown`, unless those are all 0.

        Such inputs are the upstream gradient, or tangents of one direction. The term's targets are their positions.
        """
        if all(cotangent is None for cotangent in cotangents):
            return None
        args, upstream, directions = self._split(inputs)
        targets = [position for position, each in enumerate(inputs) if isinstance(each, unknown)]
        if self.wanted:
            directions.append(_given(dict(zip(self.wanted, cotangents, strict=True))))
        else:
            upstream = cotangents[0]
        if isinstance(upstream, unknown):
            return Term(*self._joined((), args, None, directions), targets)
        unknowns = [tuple(key for key, tangent in each.items() if isinstance(tangent, unknown)) for each in directions]
        (wanted,) = filter(None, unknowns)
        del directions[unknowns.index(wanted)]
        return Term(*self._joined(wanted, args, upstream, directions), targets)

    def _split(self, inputs: Sequence[Any]) -> tuple[Sequence[Any], Any, list[Direction]]:
        count = len(inputs) - self.upstream - sum(map(len, self.directions))
        rest = iter(inputs[count:])
        upstream = next(rest) if self.upstream else None
        directions = [dict(zip(moved, islice(rest, len(moved)), strict=True)) for moved in self.directions]
        return inputs[:count], upstream, directions

    def _joined(
        self, wanted: tuple[int, ...], args: Sequence[Array], upstream: Array | None, directions: list[Direction]
    ) -> tuple["Call", list[Array]]:
        """The call for these gradients, or with none for the value, and its inputs."""
        fields = not wanted, wanted, upstream is not None, tuple(map(tuple, directions)), self.batch
        factors = [] if upstream is None else [upstream]
        factors += [tangent for direction in directions for tangent in direction.values()]
        return Call(self.kernel, self.checked, self.float_bits, self.integer_bits, *fields), [*args, *factors]


class Term(NamedTuple):
    """A call with its inputs. Each output adds to the derivative at the position that `targets` gives.

    An output and its target may differ along the axes of a batch, where one of them then has length 1.
    """

    call: Call
    inputs: list[Array]
    targets: Sequence[int]


def as_json(kernel: Kernel) -> str:
    try:
        return _ENCODER.encode(kernel)
    except ValueError:
        raise ValueError(f"an option is not finite, in {kernel}") from None


def _given(direction: Direction) -> Direction:
    return {index: tangent for index, tangent in direction.items() if tangent is not None}
