"""Sine, cosine, the inverse and hyperbolic tangents, and powers."""

import math
from collections.abc import Iterator

import numpy as np
from draw import Draw, Points
from mpmath import mp
from table import MINUS_ZERO, PLUS_ZERO, Edge, Region, Table, inf, nan


def nearest_to_axes(d: Draw) -> Points:
    """For some exponents, the number nearest to a multiple of pi / 2, from the continued fraction of their ratio."""
    bits, top = int(d.by_type(53, 24)), int(d.by_type(971, 104))
    hardest = (849, 797, -47) if d.wide else (72, 70, -16)
    found = []
    for exponent in (*hardest, *map(int, d.whole(-bits + 3, 0)[::2]), *map(int, d.whole(0, top)[::2])):
        with mp.workprec(1400):
            rest, before, mantissa = mp.frac(mp.ldexp(2 / mp.pi, exponent)), 0, 1
            while (following := int(1 / rest) * mantissa + before) < 2**bits:
                rest, before, mantissa = mp.frac(1 / rest), mantissa, following
        found.append(math.ldexp(mantissa, exponent))
    return np.array(found)


def in_range(d: Draw, x: Points) -> dict[str, Points]:
    """An exponent for which the power neither overflows nor underflows."""
    return {"x": x, "y": d.even(-0.45, 0.45) * d.ln_range / np.abs(np.log(x))}


POWER_EDGES = [
    *(Edge((x, 0), 1, d_x=0) for x in (0.0, -2, inf, nan)),
    *(Edge((1, y), 1) for y in (inf, -inf, nan, 1e30)),
    *(Edge((-1, y), 1) for y in (inf, -inf, 1e30)),
    *(Edge((0.0, y), 0, d_x=slope, d_y=0) for y, slope in [(0.5, inf), (1, 1), (2, 0)]),
    *(
        Edge((-0.0, y), value)
        for y, value in [(3, MINUS_ZERO), (2, PLUS_ZERO), (0.5, PLUS_ZERO), (-3, -inf), (-2, inf)]
    ),
    *(Edge((-inf, y), value) for y, value in [(3, -inf), (2, inf), (0.5, inf), (-3, MINUS_ZERO), (-2, PLUS_ZERO)]),
    *(Edge((x, y), value) for x, y, value in [(2, inf, inf), (2, -inf, 0), (-0.5, inf, 0), (0.5, -inf, inf)]),
    *(Edge((x, y), value) for x, y, value in [(2, 1e4, inf), (2, -1e4, 0), (-3, 1001, -inf), (inf, -1, 0)]),
    Edge((-2, 3), -8, d_x=12, d_y=nan),
    Edge((-2, -2), 0.25, d_x=0.25),
    *(Edge(args, nan, d_x=nan, d_y=nan) for args in [(-2, 0.5), (nan, 1), (2, nan)]),
]


def tables() -> Iterator[Table]:
    everyday = Region("everyday", lambda d: {"x": d.even(-5, 5)}, strict=True)
    any_size = Region("any size", lambda d: {"x": d.signs() * d.spread(d.min, d.max)}, strict=True)
    angles = [
        everyday,
        any_size,
        Region("many turns", lambda d: {"x": d.signs() * d.spread(5, 16 / d.eps)}, strict=True),
        Region("nearest to the axes", lambda d: {"x": nearest_to_axes(d)}, strict=True),
        Region(
            "switches",
            lambda d: {"x": d.around(math.pi / 4, d.by_type(2**20, 2**10), d.by_type(2.0**103, 2.0**45))},
            strict=True,
        ),
    ]
    undefined = [Edge(x, nan, d_x=nan) for x in (inf, -inf, nan)]
    odd = [Edge(0.0, PLUS_ZERO, d_x=1), Edge(-0.0, MINUS_ZERO, d_x=1)]

    def limits(limit: float) -> list[Edge]:
        return [*odd, Edge(inf, limit, d_x=0), Edge(-inf, -limit, d_x=0), Edge(nan, nan, d_x=nan)]

    yield Table("sin", lambda x: mp.sin(x), angles, [*odd, *undefined], angles=["x"])
    yield Table("cos", lambda x: mp.cos(x), angles, [Edge(0.0, 1, d_x=0), *undefined], angles=["x"])
    switch = Region("switch", lambda d: {"x": d.around(-1, 1)}, strict=True)
    yield Table("atan", lambda x: mp.atan(x), [everyday, any_size, switch], limits(math.pi / 2))
    rising = Region("any size", lambda d: {"x": d.signs() * d.spread(d.tiny, 1)}, strict=True)
    flat = Region("flat", lambda d: {"x": d.signs() * d.spread(1, d.ln_range / 2)}, strict=True)
    yield Table("tanh", lambda x: mp.tanh(x), [everyday, rising, flat], limits(1))
    yield Table(
        "powf",
        lambda x, y: x**y,
        [
            Region("everyday", lambda d: {"x": d.spread(0.1, 10), "y": d.even(-3, 3)}, strict=True),
            Region("any base", lambda d: {"x": d.spread(d.tiny, d.huge), "y": d.even(-1, 1)}, strict=True),
            Region("large exponents", lambda d: in_range(d, d.spread(0.01, 100))),
            Region("near 1", lambda d: in_range(d, d.near(1))),
            Region("small exponents", lambda d: {"x": d.spread(d.tiny, d.huge), "y": d.spread(d.tiny, 0.1)}),
            Region("subnormal", lambda d: {"x": d.spread(d.min * d.eps, d.min), "y": d.even(0.5, 1)}),
        ],
        POWER_EDGES,
    )
    # An exponent that is fixed in the formula cannot be an argument, so one of each sign stands for all.
    wide = Region("any size", lambda d: {"x": d.signs() * d.spread(d.tiny**0.2, d.huge**0.2)})
    yield Table(
        "powi_5",
        lambda x: x**5,
        [everyday, wide],
        [Edge(-0.0, MINUS_ZERO, d_x=0), Edge(-inf, -inf, d_x=inf), Edge(nan, nan, d_x=nan)],
    )
    yield Table(
        "powi_minus_2",
        lambda x: x**-2,
        [Region("everyday", lambda d: {"x": d.signs() * d.spread(0.1, 10)}, strict=True), wide],
        [Edge(0.0, inf, d_x=-inf), Edge(-inf, PLUS_ZERO, d_x=0), Edge(nan, nan, d_x=nan)],
    )
