"""All the tables of one distribution, from its density, its tails and one list of regions."""

import functools
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from draw import Draw
from mpmath import mp, mpf
from quantiles import FORMS, quantile_tables
from table import Edges, Real, Region, Table, inf

INTERVAL, INTERVAL_ARGS = "linterval", ("lower", "upper")
INVERSE, INVERSE_ARG = "icdf", "p"

Replace = Callable[..., Sequence[float] | None]
"""Gives the arguments that take the place of an outcome, or None if the type has none for it."""

MAX_DRAWS = 100
"""How often a region is drawn to make up for such outcomes."""


@dataclass
class Distribution:
    """`yield from Distribution(...).tables()` gives the density's table and, with `tails`, those of the cdfs.

    `tails` takes the arguments of `log_density`, and gives `P(Y <= y)` and `P(Y > y)`. One may be 1 minus the other,
    at the cost of a higher precision. Regions must stay where both are positive. `edges` and `more_regions` are
    keyed by the suffix of an op's name, such as `lpdf` or `icdf`.
    """

    name: str
    log_density: Callable[..., Real]
    regions: Sequence[Region]
    tails: Callable[..., tuple[Real, Real]] | None = None
    support: Callable[..., tuple[Any, Any]] = lambda *parameters: (-inf, inf)
    """The ends of the support, given the parameters."""
    edges: Mapping[str, Edges] = field(default_factory=dict)
    more_regions: Mapping[str, Sequence[Region]] = field(default_factory=dict)
    without: Sequence[str] = ()
    """Suffixes of ops that this family lacks. Without `icdf`, that op gets the small table of the other quantiles."""
    beyond_inverse: Sequence[str] = ()
    """Regions that the inverse's table leaves out, as there the type rounds the cdf to 0 or 1."""

    def __post_init__(self) -> None:
        self.outcome, *self.parameters = inspect.signature(self.log_density).parameters.values()
        self.discrete = self.outcome.annotation is int
        self.has_full_inverse = not self.discrete and INVERSE not in self.without
        self.thin_quantiles = [suffix for suffix in FORMS if suffix != INVERSE or not self.has_full_inverse]
        self.cached_tails = functools.cache(lambda precision, *args: self.tails and self.tails(*args))
        self.solutions: dict[tuple[float, ...], Real] = {}
        self.last = mpf(0)

    def tables(self) -> Iterator[Table]:
        yield from self.table("lpmf" if self.discrete else "lpdf", self.log_density, ["y"])
        if self.tails is None:
            return
        yield from self.table("cdf", lambda *args: self.both(*args)[0], ["y"])
        yield from self.table("lcdf", lambda *args: log_first(*self.both(*args)), ["y"])
        yield from self.table("lccdf", lambda *args: log_first(*self.both(*args)[::-1]), ["y"])
        yield from self.table(INTERVAL, self.log_interval, INTERVAL_ARGS, self.interval)
        if self.has_full_inverse:
            yield from self.table(INVERSE, self.inverse, [INVERSE_ARG], self.probability)
        yield from quantile_tables(self, self.thin_quantiles)

    def table(
        self, suffix: str, formula: Callable[..., Real], leading: Sequence[str], replace: Replace | None = None
    ) -> Iterator[Table]:
        if suffix not in self.without:
            reference: Any = functools.partial(formula)
            reference.__signature__ = inspect.Signature(
                [*(self.outcome.replace(name=name) for name in leading), *self.parameters]
            )
            regions = [*self.regions, *self.more_regions.get(suffix, ())]
            regions = [region for region in regions if suffix != INVERSE or region.name not in self.beyond_inverse]
            regions = [self.derived(region, leading, replace) if replace else region for region in regions]
            yield Table(f"{self.name}_{suffix}", reference, regions, self.edges.get(suffix, ()), seed_name=self.name)

    def both(self, *args: Real) -> Any:
        return self.cached_tails(mp.prec, *args)

    def log_interval(self, lower: Real, upper: Real, *parameters: Real) -> Real:
        if self.discrete and upper == lower + 1:
            return self.log_density(upper, *parameters)
        is_last = self.discrete and upper == self.support(*parameters)[1]
        below, not_below = self.both(lower, *parameters)
        not_above, above = (1, 0) if is_last else self.both(upper, *parameters)
        return log_first(not_above - below if below < above else not_below - above, below + above)

    def inverse(self, p: Real, *parameters: Real) -> Real:
        """Newton's method on the log of the smaller tail, from the last solution at this point."""
        key, (low, high) = (float(p), *map(float, parameters)), self.support(*parameters)
        side, target = (0, p) if p < 0.5 else (1, 1 - p)
        # A point that is not on record is a neighbour of the last one, as differences ask for.
        y = self.solutions.get(key, self.last if low < self.last < high else low + min(1, (high - low) / 2))
        for _ in range(300):
            tail = self.both(y, *parameters)[side]
            if not tail > 0:
                break
            miss, room = mp.log(target / tail), min(y - low, high - y)
            step = (1 - 2 * side) * miss * tail / mp.exp(self.log_density(y, *parameters))
            y = min(max(y + step, y - 0.9 * (y - low)), y + 0.9 * (high - y))
            if max(abs(miss), abs(step) / room) < mp.ldexp(1, -mp.prec // 2):
                self.solutions[key] = self.last = y
                return y
        return mp.nan

    def derived(self, region: Region, names: Sequence[str], replace: Replace) -> Region:
        """The region with any outcomes that it gives replaced by other arguments. It keeps its number of points."""
        kinds = [self.outcome, *self.parameters]
        all_names = [*names, *(parameter.name.rstrip("_") for parameter in self.parameters)]

        def sample(draw: Draw) -> Mapping[str, Any]:
            rows = []
            for _ in range(MAX_DRAWS):
                drawn = region.sample(draw)
                if "y" not in drawn:
                    return drawn
                points = np.broadcast(*(draw.rounded(drawn[kind.name.rstrip("_")]) for kind in kinds))
                for point in points:
                    args = [int(x) if kind.annotation is int else mpf(x) for x, kind in zip(point, kinds, strict=True)]
                    with mp.workprec(128 + max(abs(mp.frexp(x)[1]) for x in args)):
                        if leading := replace(draw, *args):
                            rows.append([*leading, *point[1:]])
                    if len(rows) == points.size:
                        return dict(zip(all_names, np.transpose(rows), strict=True))
            raise ValueError(f"{self.name}, {region.name}: too few outcomes in {draw.dtype} give {names}")

        return Region(region.name, sample)

    def interval(self, draw: Draw, y: Real, *parameters: Real) -> Sequence[float] | None:
        """From `y` up, by between a sliver and several times the distance over which the smaller tail changes."""
        scale = min(self.both(y, *parameters)) / mp.exp(self.log_density(y, *parameters))
        width = scale * 10 ** draw.rng.uniform(-3, 1)
        high = self.support(*parameters)[1]
        upper = float(draw.rounded(float(y + min(mp.floor(width) + 1 if self.discrete else width, (high - y) / 2))))
        # Far out, the narrowest interval that the type holds is wider than that.
        upper = max(upper, float(np.nextafter(draw.type(y), inf)))
        if self.discrete:
            return (float(y), max(float(np.floor(upper)), float(y + 1))) if upper < draw.max else None
        return (float(y), upper) if upper < min(high, draw.max) else None

    def probability(self, draw: Draw, y: Real, *parameters: Real) -> Sequence[float] | None:
        """The cdf at `y`, unless a rounding or a difference moves its inverse too far for `y` to serve as a start."""
        exact, (low, high) = self.both(y, *parameters)[0], self.support(*parameters)
        p = float(draw.rounded(float(exact)))
        steps = [
            [x * (1 + mpf(draw.step) * (i == j)) for j, x in enumerate(parameters)] for i in range(len(parameters))
        ]
        moved = max(abs(p - exact), p * draw.step, *(abs(self.both(y, *step)[0] - exact) for step in steps))
        if not draw.min <= p < 1 or moved > mp.exp(self.log_density(y, *parameters)) * min(y - low, high - y):
            return None
        self.solutions[p, *map(float, parameters)] = y
        return (p,)


def log_first(share: Real, rest: Real) -> Real:
    """The log of the first of two numbers that sum to 1."""
    return mp.log(share) if share < rest else mp.log1p(-rest)
