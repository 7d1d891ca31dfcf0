"""The tables of second derivatives, on the regions of the ops' own tables."""

import dataclasses
import functools
import itertools
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from draw import Draw
from mpmath import mp, mpf
from product import product_table
from table import Edge, Real, Region, Table, nan
from truth import MAX_BITS, Truth

WITHOUT = r".*_(cdf|il?c?cdf|linterval|mean|variance|mode|entropy|kl)|.*incinv"
"""The ops that have no second derivatives."""

ROWS = r"(dirichlet|multi_normal|ordered|categorical|multinomial|lkj)_.*"
"""The ops whose table holds the Hessian-vector product."""

ROUND = (-2, -1, 0, 0.5, 1, 2, 3)
"""Where formulas change their method, two arguments tie, and series end early."""

HARD = "(?!everyday|round numbers).*"
WIDE = [
    ("(log_)?betaincc?|log_gammaincc?", HARD),
    ("((scaled_)?(inv_)?(gamma|chi_square)|beta.*|student_t|pareto_type_2|.*binomial.*|poisson.*)_lc?cdf", HARD),
    ("(exp_mod_normal|skew_double_exponential)_lc?cdf", ".*"),
    ("binomial_logit_lpmf", "extreme"),
    ("beta_proportion_logit_lpdf", "wild mean"),
]
"""Ops and their regions that miss the budget, and are held to the wide scale of `docs/accuracy.md` instead."""
WIDE_SUFFIX = ", wide scale"


def hessian_tables(tables: Iterable[Table]) -> Iterator[Table]:
    for table in tables:
        if re.fullmatch(ROWS, table.op):
            yield product_table(table)
        elif not re.fullmatch(WITHOUT, table.op):
            regions = [*table.regions, Region("round numbers", functools.partial(round_numbers, table))]
            regions = [on_its_scale(table.op, region) for region in regions]
            yield dataclasses.replace(table, regions=regions, edges=functools.partial(refused, table), hessian=True)


def on_its_scale(op: str, region: Region) -> Region:
    is_wide = any(re.fullmatch(ops, op) and re.fullmatch(regions, region.name) for ops, regions in WIDE)
    name = region.name + (WIDE_SUFFIX if is_wide else "")
    return dataclasses.replace(region, name=name, ceilings={})


def round_numbers(table: Table, draw: Draw) -> dict[str, Any]:
    """Points whose arguments are all `ROUND`, and within the range of the everyday region."""
    everyday = table.regions[0].sample(Draw(draw.dtype, 500, 0, table.op))

    def values(name: str) -> list[float]:
        low, high = np.min(everyday[name]), np.max(everyday[name])
        if name in table.whole:
            return [x for x in ROUND if x == int(x) and low <= x <= high]
        return [x for x in ROUND if low < x < high]

    grid = itertools.product(*map(values, table.args))
    points = [point for point in grid if is_smooth(table.op, dict(zip(table.args, point, strict=True)))]
    return dict(zip(table.args, draw.rng.permutation(points)[: draw.n].T, strict=True))


def is_smooth(op: str, at: Mapping[str, float]) -> bool:
    """Whether a point is strictly inside the support, and off any kink or pole."""
    if op.startswith("uniform"):
        return at["alpha"] < at["y"] < at["beta"]
    if op.startswith("pareto"):
        return at["y"] > at.get("y_min", at.get("mu", 0))
    if "double_exponential" in op:
        return at["y"] != at["mu"]
    if op == "lchoose":
        return at["k"] < at["n"]
    if op == "powi_minus_2":
        return at["x"] != 0
    if "binomial" in op and "n" in at:
        return at["y"] < at["n"] + op.endswith("lpmf")
    return not re.fullmatch("(l|di|tri|poly)gamma", op) or at["x"] > 0


def refused(table: Table, draw: Draw) -> list[Edge]:
    """Where the value is NaN, so is every second derivative."""
    edges = table.edges(draw) if callable(table.edges) else table.edges
    undefined = dict.fromkeys(table.second_derivatives, nan)
    return [Edge(edge.args, nan, **undefined) for edge in edges if math.isnan(edge.outputs["value"])]


def second_truths(table: Table, region: Region, point: Sequence[Any], draw: Draw) -> Sequence[Truth | None]:
    """For each pair of real arguments. Nothing is promised outside the range of sizes in `docs/accuracy.md`."""
    limit = draw.by_type(1e100, 1e12)
    if any(x and not 1 / limit <= abs(x) <= limit for x in point):
        return [None] * len(table.second_derivatives)
    is_wide = region.name.endswith(WIDE_SUFFIX)
    return [
        (value, sensitivity + (wider if is_wide or value == 0 or abs(value) + sensitivity < draw.min else 0))
        for value, sensitivity, wider in second_differences(table, point, draw)
    ]


def second_differences(table: Table, point: Sequence[Any], draw: Draw) -> list[tuple[Real, Real, Real]]:
    """For each pair of real arguments, the second derivative, its sensitivity, and what the wide scale adds to that."""
    real = [i for i, name in enumerate(table.args) if name not in table.whole]
    start = [mpf(float(x)) if i in real else int(x) for i, x in enumerate(point)]
    step, floor = mpf(draw.step), mpf(draw.min) / draw.eps
    sizes = {i: max(abs(start[i]), 1 if table.args[i] in table.logarithms else 0) for i in real}
    sizes |= {i: min(sizes[i], 1) for i in real if table.args[i] in table.angles}
    steps = {i: step * (sizes[i] or min([1, *filter(None, sizes.values())])) for i in real}
    is_tail = re.fullmatch(".*cdf|log_.*inc+", table.op)
    pairs = list(itertools.combinations_with_replacement(real, 2))

    @functools.cache
    def difference(bits: int, along: tuple[int, ...], moved: tuple[int, ...] = ()) -> Real:
        """The forward difference along each of some arguments, from a point that is `moved` by a step in others."""
        with mp.workprec(bits):
            if not along:
                args = [x + steps[i] * moved.count(i) if i in moved else x for i, x in enumerate(start)]
                return mpf(table.reference(*args))
            further = tuple(sorted([*moved, along[0]]))
            return difference(bits, along[1:], further) - difference(bits, along[1:], moved)

    bits = (288 if draw.wide else 192) + max(abs(math.frexp(x)[1]) for x in point)
    while bits < MAX_BITS:
        with mp.workprec(bits):
            base = difference(bits, ())
            noise = abs(base - difference(bits + 64, ())) + mp.ldexp(abs(base) or 1, -bits)
            found, shortfall = [], mpf(0)
            for i, j in pairs:
                area = steps[i] * steps[j]
                value = difference(bits, (i, j)) / area
                sensitivity = sum(abs(difference(bits, (i, j, k))) for k in real if sizes[k]) / area / step
                # A difference that is no larger than its own bias stands for 0.
                if abs(value) * area <= 4 * (abs(difference(bits, (i, j, i))) + abs(difference(bits, (i, j, j)))):
                    value = mpf(0)
                slopes = {k: abs(difference(bits, (k,))) / steps[k] for k in (i, j)}
                wider = step * (slopes[i] / steps[j] + slopes[j] / steps[i])
                found.append((value, sensitivity, wider + (slopes[i] * slopes[j] if is_tail else 0)))
                shortfall = max(shortfall, 256 * noise / (step * area * (abs(value) + sensitivity + floor)))
        if mp.isfinite(noise) and shortfall < 1:
            return found
        bits *= 2
    raise ArithmeticError(f"{table.op} has no stable second derivatives at {dict(zip(table.args, point, strict=True))}")
