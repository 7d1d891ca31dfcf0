"""The modified Bessel functions."""

from collections.abc import Iterator

from mpmath import mp
from table import MINUS_ZERO, PLUS_ZERO, Edge, Region, Table, inf, nan


def tables() -> Iterator[Table]:
    regions = [
        Region("everyday", lambda d: {"x": d.even(-12, 12)}),
        Region("near 0", lambda d: {"x": d.signs() * d.spread(d.tiny, 1)}, strict=True),
        Region("middle", lambda d: {"x": d.even(4, 16)}),
        Region("large", lambda d: {"x": d.signs() * d.spread(8, d.by_type(712, 91))}),
        Region("switch", lambda d: {"x": d.around(-8, 8)}),
    ]
    scaled = [*regions, Region("huge", lambda d: {"x": d.signs() * d.spread(50, d.max)}, strict=True)]
    undefined = Edge(nan, nan, d_x=nan)
    odd = [Edge(0.0, PLUS_ZERO, d_x=0.5), Edge(-0.0, MINUS_ZERO, d_x=0.5), undefined]
    yield Table(
        "i0",
        lambda x: mp.besseli(0, x),
        regions,
        [Edge(0, 1, d_x=0), Edge(1e4, inf, d_x=inf), Edge(-inf, inf, d_x=-inf), undefined],
    )
    yield Table("i1", lambda x: mp.besseli(1, x), regions, [*odd, Edge(1e4, inf, d_x=inf), Edge(-inf, -inf, d_x=inf)])
    yield Table(
        "i0e",
        lambda x: mp.besseli(0, x) * mp.exp(-abs(x)),
        scaled,
        [Edge(0, 1, d_x=-1), Edge(inf, 0, d_x=0), Edge(-inf, 0, d_x=0), undefined],
    )
    yield Table(
        "i1e",
        lambda x: mp.besseli(1, x) * mp.exp(-abs(x)),
        scaled,
        [*odd, Edge(inf, PLUS_ZERO, d_x=0), Edge(-inf, MINUS_ZERO, d_x=0)],
    )
