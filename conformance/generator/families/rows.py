"""Densities with one term for each row. A point is a whole call, on one row."""

from collections.abc import Iterator
from typing import Any

import mpmath as mp
import numpy as np
from draw import Draw
from table import Edge, Real, Region, Table, inf


def dirichlet(y: Any, alpha: Any) -> Real:
    terms = ((a - 1) * mp.log(p) - mp.loggamma(a) for p, a in zip(y, alpha, strict=True))
    return mp.fsum(terms) + mp.loggamma(mp.fsum(alpha))


def multi_normal_cholesky(y: Any, mu: Any, L: Any) -> Real:
    z: list[Real] = []
    for i, row in enumerate(L):
        z.append((y[i] - mu[i] - mp.fsum(row[j] * z[j] for j in range(i))) / row[i])
    return -mp.fsum(z[i] ** 2 / 2 + mp.log(L[i][i] * mp.sqrt(2 * mp.pi)) for i in range(len(z)))


def ordered_logistic(y: int, eta: Real, c: Any) -> Real:
    def at_least(k: int) -> Real:
        return 1 if k == 0 else 0 if k > len(c) else 1 / (1 + mp.exp(c[k - 1] - eta))

    return mp.log(at_least(y) - at_least(y + 1))


def ordered_logistic_glm(y: int, x: Any, beta: Any, c: Any) -> Real:
    return ordered_logistic(y, mp.fdot(x[0], beta), c)


def categorical_logit_glm(y: int, x: Any, alpha: Any, beta: Any) -> Real:
    logits = [a + mp.fdot(x[0], column) for a, column in zip(alpha, zip(*beta, strict=True), strict=True)]
    return -mp.log1p(mp.fsum(mp.exp(logit - logits[y]) for k, logit in enumerate(logits) if k != y))


def simplex(d: Draw, low: float, high: float, size: int) -> dict[str, Any]:
    alpha = np.stack([d.spread(low, high) for _ in range(size)], 1)
    y = alpha * np.exp(d.rng.uniform(-2, 2, alpha.shape) / np.sqrt(np.maximum(alpha, 0.2)))
    return {"y": y / y.sum(1, keepdims=True), "alpha": alpha}


def gaussian(d: Draw, scale: Any, reach: float, size: int) -> dict[str, Any]:
    scale = np.reshape(scale, (-1, 1))
    factor = np.tril(d.rng.uniform(-0.5, 0.5, (d.n, size, size)), -1) + np.eye(size) * d.even(0.5, 2)[:, None, None]
    mu, z = d.rng.uniform(-3, 3, (2, d.n, size))
    y = mu + reach * np.einsum("nij,nj->ni", factor, z)
    return {"y": scale * y, "mu": scale * mu, "L": scale[:, None] * factor}


def classes(d: Draw, reach: float, gaps: tuple[float, float], cuts: int) -> dict[str, Any]:
    c = np.cumsum([d.even(-2, 0)] + [d.spread(*gaps) for _ in range(cuts - 1)], 0).T
    return {"y": d.whole(0, cuts), "eta": d.even(-reach, reach), "c": c}


def graded(d: Draw, reach: float, gaps: tuple[float, float], cuts: int) -> dict[str, Any]:
    point = classes(d, reach, gaps, cuts)
    x, beta = d.rng.uniform(-1, 1, (d.n, 1, 2)), d.rng.uniform(-reach, reach, (d.n, 2))
    return {"y": point["y"], "x": x, "beta": beta, "c": point["c"]}


def choices(d: Draw, reach: float, size: int, columns: int, lead: Any = 0) -> dict[str, Any]:
    """The outcome's own class gets `lead` on top of its intercept."""
    y = d.whole(0, size - 1)
    alpha = d.rng.uniform(-1, 1, (d.n, size)) + (lead * (np.arange(size)[:, None] == y)).T
    x, beta = d.rng.uniform(-1, 1, (d.n, 1, columns)), d.rng.uniform(-reach, reach, (d.n, columns, size))
    return {"y": y, "x": x, "alpha": alpha, "beta": beta}


def tables() -> Iterator[Table]:
    yield Table(
        "dirichlet_lpdf",
        dirichlet,
        [
            Region("everyday", lambda d: simplex(d, 0.3, 30, 3)),
            Region("sparse", lambda d: simplex(d, 1e-6, 0.3, 4)),
            Region("concentrated", lambda d: simplex(d, 1e3, d.by_type(1e10, 1e5), 3)),
        ],
        [
            Edge(([0.0, 0.5, 0.5], [1.0, 1.0, 1.0]), np.log(2)),
            Edge(([0.0, 0.5, 0.5], [2.0, 1.0, 1.0]), -inf),
            Edge(([0.0, 0.5, 0.5], [0.5, 1.0, 1.0]), inf),
        ],
    )
    yield Table(
        "multi_normal_cholesky_lpdf",
        multi_normal_cholesky,
        [
            Region("everyday", lambda d: gaussian(d, 1.0, 1, 3)),
            Region("any scale, far out", lambda d: gaussian(d, d.spread(1e-12, 1e12), 100, 2)),
            Region("long, any scale", lambda d: gaussian(d, d.spread(1e-12, 1e12), 3, 6)),
        ],
    )
    yield Table(
        "ordered_logistic_lpmf",
        ordered_logistic,
        [
            Region("everyday", lambda d: classes(d, 4, (0.2, 2), 3)),
            Region("close cuts", lambda d: classes(d, 4, (d.by_type(1e-12, 1e-5), 1e-2), 3)),
            Region("wild eta", lambda d: classes(d, d.by_type(1000, 120), (0.2, 50), 2)),
            Region("one cut", lambda d: classes(d, 30, (1, 1), 1)),
            Region("many cuts", lambda d: classes(d, 40, (d.by_type(1e-12, 1e-4), 5), 25)),
        ],
    )
    yield Table(
        "ordered_logistic_glm_lpmf",
        ordered_logistic_glm,
        [
            Region("everyday", lambda d: graded(d, 3, (0.2, 2), 3)),
            Region("close cuts", lambda d: graded(d, 3, (d.by_type(1e-12, 1e-5), 1e-2), 3)),
            Region("wild predictor", lambda d: graded(d, d.by_type(1000, 120), (0.2, 50), 3)),
        ],
    )
    yield Table(
        "categorical_logit_glm_lpmf",
        categorical_logit_glm,
        [
            Region("everyday", lambda d: choices(d, 2, 3, 2)),
            Region("nearly certain", lambda d: choices(d, 1, 3, 1, d.spread(5, d.by_type(600, 70)))),
            Region("wild logits", lambda d: choices(d, d.by_type(1000, 120), 3, 1)),
            Region("many, nearly certain", lambda d: choices(d, 3, 9, 1, d.spread(0.1, d.by_type(600, 70)))),
        ],
    )
