"""The tables of Hessian-vector products, for ops whose term takes a whole row.

A product is the gradient of the derivative along the tangents. So the reference is that derivative, with each tangent
as one more argument, and the sensitivity counts the rounding of the tangents too.
"""

import dataclasses
import functools
import inspect
from typing import Any

import numpy as np
from draw import Draw
from mpmath import mp
from table import TANGENT, Real, Region, Table

LONGEST = 20
"""A region with more numbers in a point is left out. The product takes the same steps at any length of row."""


def product_table(table: Table) -> Table:
    real = [name for name in table.args if name not in table.whole]

    def derivative(*numbers: Any) -> Real:
        args = dict(zip(table.args, numbers, strict=False))
        tangents = dict(zip(real, numbers[len(args) :], strict=True))
        return mp.diff(lambda t: table.reference(*(moved(x, tangents.get(name), t) for name, x in args.items())), 0)

    own = inspect.signature(table.reference).parameters.values()
    added = [inspect.Parameter(TANGENT + name, inspect.Parameter.POSITIONAL_OR_KEYWORD) for name in real]
    reference: Any = derivative
    reference.__signature__ = inspect.Signature([*own, *added])
    short = [region for region in table.regions if size(region) <= LONGEST]
    regions = [Region(region.name, functools.partial(with_tangents, region, real)) for region in short]
    return dataclasses.replace(table, reference=reference, regions=regions, edges=())


def size(region: Region) -> int:
    return sum(np.size(numbers) for numbers in region.sample(Draw("f64", 1, 0, "")).values())


def moved(x: Any, tangent: Any, step: Real) -> Any:
    if tangent is None:
        return x
    if isinstance(x, list):
        return [moved(*pair, step) for pair in zip(x, tangent, strict=True)]
    return x + step * tangent


def with_tangents(region: Region, real: list[str], draw: Draw) -> dict[str, Any]:
    """Every other point moves all its numbers. The rest move the largest of one argument, and so give a column of the
    Hessian, whose small entries a dense tangent would hide."""
    point = dict(region.sample(draw))
    for turn, name in enumerate(real):
        sizes = np.abs(point[name]).reshape(draw.n, -1)
        # A zero moves too. Above the diagonal of a Cholesky factor, that must change nothing.
        tangent = np.where(sizes > 0, sizes, sizes.max(1, keepdims=True)) * draw.rng.uniform(-1, 1, sizes.shape)
        for index in range(1, draw.n, 2):
            is_kept = (np.arange(sizes.shape[1]) == sizes[index].argmax()) & (index // 2 % len(real) == turn)
            tangent[index] = np.where(is_kept, tangent[index], 0)
        point[TANGENT + name] = tangent.reshape(np.shape(point[name]))
    return point
