"""Writes `src/checks/counts.json`: results at counts that the float type cannot hold, from sums of masses."""

import functools
import inspect
import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from draw import Draw
from families.binomial import beta_binomial, binomial, binomial_logit
from families.neg_binomial import by_mean
from families.poisson import poisson
from mpmath import mp
from table import Real, Table
from truth import truths

Point = tuple[Any, ...]
"""An op's counts, then its parameters."""

MASSES: dict[str, Callable[..., Real]] = {
    "beta_binomial": beta_binomial,
    "binomial": binomial,
    "binomial_logit": binomial_logit,
    "neg_binomial_2": by_mean,
    "poisson": poisson,
}


def reference(op: str, *args: Any) -> Real:
    """The cdfs are for a `y` that is a few counts below `n`."""
    family, suffix = op.rsplit("_", 1)

    def between(lower: int, upper: int, *rest: Any) -> Real:
        last = min(upper, rest[0]) if family.startswith("binomial") else upper
        return mp.fsum(mp.exp(MASSES[family](y, *rest)) for y in range(lower + 1, last + 1))

    if suffix == "lpmf":
        return MASSES[family](*args)
    if suffix == "linterval":
        return mp.log(between(*args))
    above = between(args[0], args[1], *args[1:])
    return {"cdf": 1 - above, "lcdf": mp.log1p(-above), "lccdf": mp.log(above)}[suffix]


def case(op: str, dtype: str, types: str, points: Sequence[Point]) -> dict[str, Any]:
    """`types` are those of the counts."""
    draw, split = Draw(dtype, 1, 0, op), len(types.split())
    names = list(inspect.signature(MASSES[op.rsplit("_", 1)[0]]).parameters)

    def at(point: Point) -> dict[str, Any]:
        counts, parameters = point[:split], [float(draw.rounded(x)) for x in point[split:]]
        formula: Any = functools.partial(reference, op, *counts)
        kind = inspect.Parameter.POSITIONAL_ONLY
        formula.__signature__ = inspect.Signature([inspect.Parameter(name, kind) for name in names[-len(parameters) :]])
        found = truths(Table(op, formula, []), parameters, draw)
        results = [[float(value), float(mp.nstr(sensitivity, 3))] for value, sensitivity in found]
        return {"counts": counts, "parameters": parameters, "truths": results}

    return {"op": op, "dtype": dtype, "types": types.split(), "points": [at(point) for point in points]}


def cases() -> Iterator[dict[str, Any]]:
    # Some pairs lie on both sides of the end of a digit, or of a point where rounding turns.
    narrow = [(10**8 - 3, 10**8, 17), (2**24, 2**24 + 1, 16), (5 * 2**22 - 1, 5 * 2**22 + 1, 16), (3, 7, 0.5)]
    wide = [(2**53, 2**53 + 1, 36), (2**62 + 2**38 - 1, 2**62 + 2**38 + 2, 42), (2**44 - 1, 2**44 + 2, 30), *narrow[:1]]
    op = "binomial_logit_lpmf"
    yield case(op, "f32", "i32 i32", [*narrow, (2**31 - 2, 2**31 - 1, 21), (3, 10**8 + 1, -17), (0, 2**24 + 1, -17)])
    yield case(op, "f32", "u32 u32", [(2**32 - 3, 2**32 - 1, 22), (2**31 - 1, 2**31 + 1, 21)])
    yield case(op, "f32", "i32 f32", [(10**8 - 3, 10**8, 17), (3, 7, 0.5)])
    yield case(op, "f32", "f32 i32", [(10**8, 10**8 + 3, 17), (2**24 - 1, 2**24 + 1, 16)])
    for dtype in "f32", "f64":
        yield case(op, dtype, "i64 i64", wide)
        yield case(op, dtype, "u64 u64", [(2**64 - 4, 2**64 - 1, 44), (2**63 - 1, 2**63 + 1, 43)])

    for dtype, whole, n, gap in ("f32", "i32", 10**8 + 1, 2**-24), ("f64", "i64", 2**55 + 1, 2**-53):
        two, eta = f"{whole} {whole}", -float(mp.log(gap))
        yield case("beta_binomial_lpmf", dtype, two, [(n - 3, n, 1 / gap, 2), (n - 1, n, 0.5, 0.25)])
        yield case("binomial_lpmf", dtype, two, [(n - 3, n, 1 - gap), (n, n, 1 - gap), (n - 1, n, 1 - gap)])
        for op, chance in ("binomial_cdf", 1 - gap), ("binomial_logit_lcdf", eta), ("binomial_logit_lccdf", eta):
            yield case(op, dtype, two, [(n - 1, n, chance), (n - 6, n, chance)])
        ends = [(n - 1, n), (n, n + 1), (n + 2, n + 41), (n - 150, n + 150)]
        yield case("poisson_linterval", dtype, two, [*((*pair, n) for pair in ends), (-1, 3, 2.5)])
        yield case("neg_binomial_2_linterval", dtype, two, [(*pair, n, 3) for pair in ends])
        ends = [(n - 1, n), (n - 7, n - 6), (n - 9, n - 3), (n - 2, n + 5), (n - 30, n - 28)]
        many = [(n - 1400, n - 1100, n, eta - 5.35), (n - 1251, n - 1250, n, eta - 5.35)]
        yield case("binomial_logit_linterval", dtype, f"{two} {whole}", [*((*pair, n, eta) for pair in ends), *many])
    # Floats hold these ends, but not the counts between them.
    n = 10**8
    yield case("binomial_logit_linterval", "f32", "f32 f32 f32", [(n - 1256, n - 1248, n, 11.25), (n - 8, n, n, 12)])


if __name__ == "__main__":
    lines = ",\n".join(json.dumps(found, separators=(",", ":")) for found in cases())
    (Path(__file__).resolve().parent.parent / "src/checks/counts.json").write_text(f"[\n{lines}\n]\n")
