"""The tables of the constraints, by their textbook recurrences.

Each is that of the sum of a result times an upstream gradient, so its gradient in the latter is the result itself.
The log Jacobian comes from differences of the map itself, whose Jacobian is triangular.
"""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from draw import Draw
from formulas import expit
from mpmath import mp
from table import Real, Region, Table

Map = Callable[[Any], Any]
Matrix = list[list[Real]]

SIZE = 3
"""The K of vectors and matrices."""

POINTS = 6


def ordered(x: list[Real]) -> list[Real]:
    return [x[0] + mp.fsum(map(mp.exp, x[1 : i + 1])) for i in range(len(x))]


def log_gaps(y: list[Real]) -> list[Real]:
    return [mp.log(y[i] - y[i - 1]) for i in range(1, len(y))]


def simplex(x: list[Real]) -> list[Real]:
    y: list[Real] = []
    for i, free in enumerate(x):
        y.append((1 - mp.fsum(y)) * expit(free - mp.log(len(x) - i)))
    return [*y, 1 - mp.fsum(y)]


def free_simplex(y: list[Real]) -> list[Real]:
    shares = (y[i] / mp.fsum(y[i:]) for i in range(len(y) - 1))
    return [mp.log(z / (1 - z) * (len(y) - 1 - i)) for i, z in enumerate(shares)]


def covariance(x: list[Real]) -> Matrix:
    free = iter(x)
    return [[next(free) if j < i else mp.exp(next(free)) if j == i else 0 for j in range(SIZE)] for i in range(SIZE)]


def free_covariance(y: Matrix) -> list[Real]:
    return [mp.log(y[i][j]) if j == i else y[i][j] for i in range(SIZE) for j in range(i + 1)]


def correlation(x: list[Real]) -> Matrix:
    free, rows = iter(x), []
    for i in range(SIZE):
        row: list[Real] = []
        for j in range(i + 1):
            row.append((mp.tanh(next(free)) if j < i else 1) * mp.sqrt(1 - mp.fdot(row, row)))
        rows.append(row + [0] * (SIZE - 1 - i))
    return rows


def free_correlation(y: Matrix) -> list[Real]:
    return [mp.atanh(y[i][j] / mp.norm(y[i][j : i + 1])) for i in range(SIZE) for j in range(i)]


def flat(x: Any) -> list[Real]:
    return [number for part in x for number in flat(part)] if isinstance(x, list) else [x]


@dataclass
class Constraint:
    name: str
    shape: tuple[int, ...]
    """Of the free numbers."""
    constrain: Map
    unconstrain: Map
    coordinates: Map = flat
    """The numbers of a value that fix the others."""

    def log_jacobian(self, x: Any) -> Real:
        def at(*numbers: Real) -> list[Real]:
            return list(self.coordinates(self.constrain(list(numbers) if self.shape else numbers[0])))

        numbers, step = flat(x), mp.ldexp(1, -mp.prec)
        with mp.workprec(3 * mp.prec):
            moved = ([number + step * (i == j) for j, number in enumerate(numbers)] for i in range(len(numbers)))
            base = at(*numbers)
            return mp.log(abs(mp.fprod((at(*point)[i] - base[i]) / step for i, point in enumerate(moved))))

    def sample(self, result: Map, reach: float, is_inverse: bool, d: Draw) -> dict[str, Any]:
        """The input of an inverse stays where the type keeps it inside the set."""
        x = d.rng.uniform(-1, 1, (POINTS, *self.shape)) * (min(reach, 5) if is_inverse else reach)
        with mp.workprec(300):
            if is_inverse:
                x = np.array([self.constrain(point) for point in x.tolist()], float)
            shape = np.shape(result(x.tolist()[0]))
        return {"x": x, "upstream": d.rng.uniform(-2, 2, (POINTS, *shape))}

    def table(self, suffix: str, result: Map) -> Table:
        is_inverse = suffix == "unconstrain"
        reaches = {"everyday": 2.0, "near zero": 1e-4, "far out": 25.0}
        regions = [Region(name, functools.partial(self.sample, result, x, is_inverse)) for name, x in reaches.items()]
        # A free number is a log or a logit.
        logarithms = () if is_inverse else ("x",)
        return Table(
            f"{self.name}_{suffix}",
            lambda x, upstream: mp.fdot(flat(result(x)), flat(upstream)),
            regions,
            (),
            logarithms,
        )


def triangle(depth: int) -> Map:
    return lambda y: [y[i][j] for i in range(SIZE) for j in range(i + 1 - depth)]


CONSTRAINTS = [
    Constraint("lower", (), lambda x: 0.5 + mp.exp(x), lambda y: mp.log(y - 0.5)),
    Constraint("upper", (), lambda x: 0.5 - mp.exp(x), lambda y: mp.log(0.5 - y)),
    Constraint("between", (), lambda x: 4 * expit(x) - 1, lambda y: mp.log((y + 1) / (3 - y))),
    Constraint("ordered", (SIZE,), ordered, lambda y: [y[0], *log_gaps(y)]),
    Constraint("positive_ordered", (SIZE,), lambda x: ordered([0, *x])[1:], lambda y: log_gaps([0, *y])),
    Constraint("simplex", (SIZE,), simplex, free_simplex, lambda y: y[:-1]),
    Constraint("cholesky_factor_cov", (SIZE * (SIZE + 1) // 2,), covariance, free_covariance, triangle(0)),
    Constraint("cholesky_factor_corr", (SIZE * (SIZE - 1) // 2,), correlation, free_correlation, triangle(1)),
]


def constraint_tables() -> Iterator[Table]:
    for constraint in CONSTRAINTS:
        yield constraint.table("constrain", constraint.constrain)
        yield constraint.table("log_jacobian", constraint.log_jacobian)
        yield constraint.table("unconstrain", constraint.unconstrain)
