"""Single points that are pinned beside an op's sampled table."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from draw import Draw
from table import Edge, Region, Table


@dataclass(frozen=True)
class Corner:
    """A point of an op, as in `Corner("lbeta", "f32", (1e-30, 2))`. `dtypes` is `f32`, `f64` or `f32 f64`.

    `point` is the arguments in the op's order, which are rounded to the type, or an `Edge` with a stated result.
    `strict` and `ceilings` are those of a `Region`.
    """

    op: str
    dtypes: str
    point: tuple[Any, ...] | Edge
    strict: bool = False
    ceilings: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.dtypes not in ("f32", "f64", "f32 f64"):
            raise ValueError(f"{self.op}: {self.dtypes} names no types")
        if isinstance(self.point, Edge) and (self.strict or self.ceilings):
            raise ValueError(f"{self.op}: an edge is neither strict nor has it ceilings")


def pinned(table: Table, corners: Sequence[Corner]) -> Table:
    """The table with only these corners."""

    def region(corner: Corner, point: tuple[Any, ...]) -> Region:
        args = {name: np.array([x], np.float64) for name, x in zip(table.args, point, strict=True)}
        return Region("corner", lambda d: args, corner.strict, corner.ceilings, corner.dtypes)

    def edges(draw: Draw) -> list[Edge]:
        return [c.point for c in corners if isinstance(c.point, Edge) and draw.dtype in c.dtypes]

    regions = [region(corner, corner.point) for corner in corners if not isinstance(corner.point, Edge)]
    return dataclasses.replace(table, regions=regions, edges=edges)
