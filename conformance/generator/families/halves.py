"""The half-normal and half-Cauchy distributions."""

import math
from collections.abc import Callable, Iterator

from continuous import half_line, in_range, tables_of
from distribution import Distribution
from draw import Draw, Points
from mpmath import mp
from table import Edge, Real, Region, Table, inf, nan


def half_normal(y: Real, sigma: Real) -> Real:
    return mp.log(mp.sqrt(2 / mp.pi) / sigma) - (y / sigma) ** 2 / 2


def half_normal_tails(y: Real, sigma: Real) -> tuple[Real, Real]:
    return mp.erf(y / sigma / mp.sqrt(2)), mp.erfc(y / sigma / mp.sqrt(2))


def half_cauchy(y: Real, sigma: Real) -> Real:
    return mp.log(2 * sigma / (mp.pi * (y**2 + sigma**2)))


def half_cauchy_tails(y: Real, sigma: Real) -> tuple[Real, Real]:
    return 2 * mp.atan(y / sigma) / mp.pi, 2 * mp.atan(sigma / y) / mp.pi


def regions(far: Callable[[Draw], Points]) -> list[Region]:
    def region(name: str, z: Callable[[Draw], Points], wide: bool = False) -> Region:
        def sample(d: Draw) -> dict[str, Points]:
            sigma = d.spread(d.tiny, d.huge) if wide else d.spread(0.1, 10)
            return {"y": in_range(d, z(d) * sigma), "sigma": sigma}

        return Region(name, sample)

    return [
        region("everyday", lambda d: d.spread(0.1, 4)),
        region("near zero", lambda d: d.either(d.spread(d.tiny, 1e-3), d.spread(1e-3, 0.1))),
        region("tail", far),
        region("any scale", lambda d: d.even(0.1, 2), wide=True),
    ]


def tables() -> Iterator[Table]:
    for name, density, tails, far, height in [
        ("half_normal", half_normal, half_normal_tails, lambda d: d.spread(3, 3 * d.depth), (2 / math.pi) ** 0.5),
        ("half_cauchy", half_cauchy, half_cauchy_tails, lambda d: d.spread(3, d.big), 2 / math.pi),
    ]:
        edges = {
            "lpdf": [Edge((0, 2), math.log(height / 2), d_y=0, d_sigma=-0.5), Edge((inf, 2), -inf), Edge((-1, 2), nan)],
            "cdf": [Edge((0, 2), 0, d_y=height / 2, d_sigma=0)],
        }
        family = Distribution(name, density, regions(far), tails, half_line, edges)
        yield from tables_of(family, [1.5, 2], [(0,), (inf,)])
