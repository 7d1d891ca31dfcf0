"""Near-minimax polynomial and rational fits, and their spelling as Rust constants."""

import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import mpmath as mp

mp.mp.dps = 60

Number = Any  # mpmath has no type stubs
Function = Callable[[Number], Number]
PRECISIONS = ("f64", "f32")
ROUNDS = 12


@dataclass
class Constant:
    """One Rust constant: polynomials for each precision, constant term first."""

    name: str
    doc: str
    numerators: list[list[float]]
    denominators: list[list[float]] | None = None

    def rust(self) -> str:
        def polynomial(lists: list[list[float]]) -> str:
            return "Polynomial { " + ", ".join(f"{p}: &{c}" for p, c in zip(PRECISIONS, lists, strict=True)) + " }"

        kind, value = "Polynomial", polynomial(self.numerators)
        if self.denominators:
            kind = "Rational"
            value = f"Rational {{ numerator: {value}, denominator: {polynomial(self.denominators)} }}"
        return f"/// {self.doc}\npub const {self.name}: {kind} = {value};\n"


def rounded(value: Number, precision: str) -> float:
    return float(value) if precision == "f64" else float(struct.unpack("f", struct.pack("f", value))[0])


def value_at(coefficients: Sequence[Number], x: Number) -> Number:
    total = mp.mpf(0)
    for coefficient in reversed(coefficients):
        total = total * x + coefficient
    return total


def least_squares(rows: list[list[Number]], targets: list[Number]) -> list[Number]:
    """By the normal equations, which are safe at this many digits."""
    columns = list(zip(*rows, strict=True))
    gram = mp.matrix([[mp.fdot(a, b) for b in columns] for a in columns])
    return list(mp.lu_solve(gram, mp.matrix([mp.fdot(a, targets) for a in columns])))


def solve(
    points: list[tuple[Number, Number, Number]], degrees: tuple[int, int], precision: str
) -> tuple[list[float], list[float], float]:
    """P, Q with Q(0) = 1, and the worst error of P/Q in epsilons, over points (x, f(x), scale of the error)."""
    powers = [(k, False) for k in range(degrees[0] + 1)] + [(k, True) for k in range(1, degrees[1] + 1)]
    weights, denominators = [mp.mpf(1)] * len(points), [mp.mpf(1)] * len(points)
    basis = [[x**k * (-y if below else 1) for k, below in powers] for x, y, _ in points]

    def attempt(fixed: dict[int, float]) -> list[Number]:
        free = [j for j in range(len(powers)) if j not in fixed]
        factors = [mp.sqrt(w) / (q * s) for w, q, (_, _, s) in zip(weights, denominators, points, strict=True)]
        rows = [[row[j] * factor for j in free] for row, factor in zip(basis, factors, strict=True)]
        rests = [
            y - mp.fdot((row[j], c) for j, c in fixed.items()) for row, (_, y, _) in zip(basis, points, strict=True)
        ]
        targets = [rest * factor for rest, factor in zip(rests, factors, strict=True)]
        found = dict(zip(free, least_squares(rows, targets), strict=True)) | fixed
        return [found[j] for j in range(len(powers))]

    def errors(c: list[Number]) -> list[Number]:
        p, q = c[: degrees[0] + 1], [1, *c[degrees[0] + 1 :]]
        return [abs((value_at(p, x) / value_at(q, x) - y) / scale) for x, y, scale in points]

    # Lawson's reweighting moves least squares towards the smallest worst error.
    for turn in range(ROUNDS):
        found = attempt({})
        denominators = [abs(value_at([1, *found[degrees[0] + 1 :]], x)) for x, _, _ in points]
        if turn >= 3:
            weights = [w * e for w, e in zip(weights, errors(found), strict=True)]
    # Round one coefficient at a time, and let the others make up for it.
    fixed: dict[int, float] = {}
    for j in sorted(range(len(powers)), key=lambda j: powers[j]):
        fixed[j] = rounded(attempt(fixed)[j], precision)
    result = [fixed[j] for j in range(len(powers))]
    worst = max(errors(result)) * 2 ** (52 if precision == "f64" else 23)
    return result[: degrees[0] + 1], [1.0, *result[degrees[0] + 1 :]], float(worst)


def fit(
    name: str,
    doc: str,
    function: Function,
    interval: tuple[Number, Number],
    degrees: tuple[tuple[int, int], tuple[int, int]],
    scale: Function | None = None,
    warp: Function | None = None,
) -> Constant:
    """Fits `function` with the (numerator, denominator) degrees given for f64 and for f32.

    The error is relative to `scale(x)`, by default the function itself. The ends are never evaluated.
    With `warp`, the variable is `warp(t)` for `t` in the interval, which spreads the points over a long range.
    """
    low, high = map(mp.mpf, interval)
    count = 8 * (sum(degrees[0]) + 2)
    xs = [low + (high - low) * mp.sin(mp.pi * (2 * k + 1) / (4 * count)) ** 2 for k in range(count)]
    xs = [warp(x) for x in xs] if warp else xs
    points = [(x, y, scale(x) if scale else y) for x, y in ((x, function(x)) for x in xs)]
    fits = [solve(points, pair, precision) for pair, precision in zip(degrees, PRECISIONS, strict=True)]
    print(f"{name}: worst error in epsilons {fits[0][2]:.2g} (f64), {fits[1][2]:.2g} (f32)")
    return Constant(name, doc, [p for p, _, _ in fits], [q for _, q, _ in fits] if degrees[0][1] else None)


def parts(name: str, doc: str, value: Number, spare_bits: tuple[int, int] = (0, 0)) -> Constant:
    """A number as a leading part, whose last `spare_bits` are 0, and the rest."""
    lists = []
    for precision, bits, spare in zip(PRECISIONS, (53, 24), spare_bits, strict=True):
        with mp.workprec(bits - spare):
            high = +value
        lists.append([float(high), rounded(value - high, precision)])
    return Constant(name, doc, lists)
