"""The LKJ distribution of Cholesky factors. A point is a whole call, on one matrix."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from continuous import Sample, thinned
from draw import Draw, Points
from formulas import lbeta
from mpmath import mp
from table import Edge, Real, Region, Table, nan


def log_density(y: Any, eta: Real) -> Real:
    """The density of the correlation matrix, with its constant as a product of beta functions, times the Jacobian."""
    size = len(y)
    shapes = {k: eta + mp.mpf(size - 1 - k) / 2 for k in range(1, size)}
    constant = mp.fsum((size - k) * ((2 * b - 1) * mp.log(2) + lbeta(b, b)) for k, b in shapes.items())
    return mp.fsum((size - i - 3 + 2 * eta) * mp.log(y[i][i]) for i in range(1, size)) - constant


def factor(d: Draw, size: int, eta: Points, diagonal: Points) -> Sample:
    rows = np.tril(d.rng.normal(size=(d.n, size, size)), -1) + np.eye(size) * diagonal[:, None, None]
    return {"y": rows / np.linalg.norm(rows, axis=2, keepdims=True), "eta": eta}


REGIONS = [
    Region("everyday", lambda d: factor(d, 3, d.spread(0.3, 10), d.even(0.5, 3))),
    Region("nearly singular", lambda d: factor(d, 2, d.spread(1 / d.big, 1), d.spread(1 / d.big, 0.1))),
    Region("concentrated", lambda d: factor(d, 2, eta := d.spread(10, d.big), np.sqrt(2 * eta))),
    Region("larger", lambda d: factor(d, 5, d.spread(0.01, 100), d.even(0.5, 3))),
]
EDGES = [
    Edge(([[1]], 2), 0, d_y=[[0]], d_eta=0),
    Edge(([[1, 0], [0, 1]], 1), -math.log(2), d_y=[[0, 0], [0, 0]]),
    *(Edge((y, 1), nan) for y in ([[1, 0], [0, -1]], [[1, 0], [0.5, 1]], [[0.6, 0.8], [0, 1]])),
    Edge(([[1, 0], [0, 1]], 0), nan),
]


def tables() -> Iterator[Table]:
    yield Table("lkj_corr_cholesky_lpdf", log_density, [*map(thinned, REGIONS)], EDGES, logarithms=())
