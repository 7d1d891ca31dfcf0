"""The categorical distribution and the multinomial families. A point is a whole call, on one row."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from continuous import Sample, thinned
from draw import Draw, Points
from formulas import lgamma
from mpmath import mp
from table import Edge, Real, Region, Table, inf, nan


def categorical_logit(y: int, beta: Any) -> Real:
    return -mp.log1p(mp.fsum(mp.exp(logit - beta[y]) for k, logit in enumerate(beta) if k != y))


def log_mass(counts: Any, n: int, parameters: Any, term: Callable[[int, Real], Real]) -> Real:
    terms = (term(y, parameter) - lgamma(y + 1) for y, parameter in zip(counts, parameters, strict=True))
    return lgamma(n + 1) + mp.fsum(terms)


# `y` is a list of counts. Its annotation only says that it has no gradient.
def multinomial(y: int, n: int, theta: Any) -> Real:
    return log_mass(y, n, theta, lambda count, chance: count * mp.log(chance))


def multinomial_logit(y: int, n: int, gamma: Any) -> Real:
    return log_mass(y, n, gamma, lambda count, logit: count * logit) - n * mp.log(mp.fsum(map(mp.exp, gamma)))


def dirichlet_multinomial(y: int, n: int, alpha: Any) -> Real:
    def rising(count: int, x: Real) -> Real:
        return lgamma(x + count) - lgamma(x)

    return log_mass(y, n, alpha, rising) - rising(n, mp.fsum(alpha))


def rows(sample: Callable[[], Points], size: int) -> Points:
    return np.stack([sample() for _ in range(size)], 1)


def shares(sizes: Points) -> Points:
    return np.asarray(sizes / sizes.sum(1, keepdims=True))


def regions(name: str, form: Callable[[Draw, Points], Points]) -> list[Region]:
    """`form` gives the parameter of some chances."""

    def region(label: str, size: int, least: Callable[[Draw], float], counts: Callable[[Draw, Points], Any]) -> Region:
        def sample(d: Draw) -> Sample:
            sizes = rows(lambda: d.spread(least(d), 1), size)
            y = counts(d, shares(sizes))
            return {"y": y, "n": y.sum(1), name: form(d, shares(sizes))}

        return thinned(Region(label, sample))

    def drawn(low: float, high: float) -> Callable[[Draw, Points], Any]:
        return lambda d, chances: d.rng.multinomial(d.spread(low, high).astype(int), chances)

    def nearly_all(d: Draw, chances: Points) -> Any:
        most = np.floor(d.spread(1, 1e6))[:, None] * (chances == chances.max(1, keepdims=True))
        return most + d.choice(0, 1)[:, None] * (chances == np.sort(chances)[:, 1:2])

    return [
        region("everyday", 3, lambda d: 0.05, drawn(1, 100)),
        region("many trials", 3, lambda d: 0.01, drawn(1e3, 1e7)),
        region("nearly certain", 3, lambda d: 1 / d.big, nearly_all),
        region("unlikely", 2, lambda d: d.tiny**0.5, lambda d, _: rows(lambda: np.floor(d.spread(0.5, 1e4)), 2)),
        region("long", 9, lambda d: 1e-4, drawn(1, 1e5)),
    ]


def classes(label: str, size: int, reach: Callable[[Draw], float]) -> Region:
    def sample(d: Draw) -> Sample:
        return {"y": d.whole(0, size - 1), "beta": rows(lambda: d.even(-reach(d), reach(d)), size)}

    return thinned(Region(label, sample))


def tables() -> Iterator[Table]:
    yield Table(
        "categorical_logit_lpmf",
        categorical_logit,
        [
            classes("everyday", 3, lambda d: 3),
            classes("nearly certain", 2, lambda d: d.ln_range / 2),
            classes("wild logits", 4, lambda d: d.ln_range),
        ],
        [
            Edge((0, [1, -inf]), 0, d_beta=[0, 0]),
            Edge((1, [1, -inf]), -inf),
            *(Edge(args, nan) for args in [(0, [-inf, -inf]), (0, [0, inf]), (2, [0, 0])]),
        ],
        logarithms=["beta"],
    )
    yield Table(
        "multinomial_lpmf",
        multinomial,
        regions("theta", lambda _, chances: chances),
        [
            Edge(([0, 0], 0, [0.5, 0.5]), 0, d_theta=[0, 0]),
            Edge(([3, 0], 3, [1, 0]), 0, d_theta=[3, 0]),
            Edge(([2, 1], 3, [1, 0]), -inf, d_theta=[2, inf]),
            *(Edge(args, nan) for args in [([2, 1], 4, [0.5, 0.5]), ([2, 1], 3, [0.5, 0.75]), ([4, -1], 3, [1, 0])]),
        ],
    )
    yield Table(
        "multinomial_logit_lpmf",
        multinomial_logit,
        regions("gamma", lambda d, chances: np.log(chances) + d.even(-2, 2)[:, None]),
        [
            Edge(([0, 0], 0, [1, 2]), 0, d_gamma=[0, 0]),
            Edge(([3, 0], 3, [1, -inf]), 0, d_gamma=[0, 0]),
            Edge(([2, 1], 3, [1, -inf]), -inf, d_gamma=[-1, 1]),
            Edge(([0, 2], 2, [0, -1e4]), -2e4, d_gamma=[-2, 2]),
            *(Edge(args, nan) for args in [([2, 1], 4, [0, 0]), ([2, 1], 3, [-inf, -inf]), ([2, 1], 3, [0, inf])]),
        ],
        logarithms=["gamma"],
    )
    yield Table(
        "dirichlet_multinomial_lpmf",
        dirichlet_multinomial,
        regions("alpha", lambda d, chances: chances * d.either(d.spread(0.3, 100), d.spread(1e-4, d.big))[:, None]),
        [
            Edge(([0, 0], 0, [1, 2]), 0, d_alpha=[0, 0]),
            Edge(([3], 3, [2]), 0, d_alpha=[0]),
            *(Edge(args, nan) for args in [([2, 1], 4, [1, 1]), ([2, 1], 3, [1, 0])]),
        ],
    )
