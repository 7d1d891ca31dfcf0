"""The tables of a family's quantiles from either tail and from its logarithm, on the regions of its cdfs."""

import functools
import inspect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from draw import Draw
from mpmath import mp, mpf
from table import Edge, Real, Region, Table, inf, nan

if TYPE_CHECKING:
    from distribution import Distribution

FORMS = {"icdf": (0, False), "iccdf": (1, False), "ilcdf": (0, True), "ilccdf": (1, True)}
"""By suffix, which tail is given, and whether as its logarithm."""

POINTS = 2
"""From each region, as there are so many ops."""


@dataclass
class Quantiles:
    family: "Distribution"
    side: int
    is_log: bool

    def table(self, suffix: str) -> Table:
        family, given = self.family, "ln_p" if self.is_log else "p"
        reference: Any = functools.partial(self.solve)
        reference.__signature__ = inspect.Signature(
            [family.outcome.replace(name=given, annotation=Real), *family.parameters]
        )
        names = [name.rstrip("_") for name in reference.__signature__.parameters]

        def sample(draw: Draw) -> dict[str, Any]:
            return dict(zip(names, np.transpose([args for args, _ in self.points(draw)]), strict=True))

        regions = [] if family.discrete else [Region("each region of the cdfs", sample)]
        return Table(f"{family.name}_{suffix}", reference, regions, self.edges, seed_name=family.name)

    def ln_tails(self, *args: Real) -> list[Real]:
        tails = self.family.both(*args)
        return [mp.log(own) if own < other else mp.log1p(-other) for own, other in (tails, tails[::-1])]

    def ln_targets(self, given: Real) -> list[Real]:
        ln = given if self.is_log else mp.log(given)
        pair = [ln, mp.log(-mp.expm1(ln)) if ln > -1 else mp.log1p(-mp.exp(ln))]
        return pair[::-1] if self.side else pair

    def outcomes(self, draw: Draw, region: Region) -> Iterator[list[Real]]:
        """The region's points that are within the range where accuracy is promised."""
        kinds, drawn = [self.family.outcome, *self.family.parameters], region.sample(draw)
        for point in np.broadcast(*(draw.rounded(drawn[kind.name.rstrip("_")]) for kind in kinds)):
            if all(x == 0 or in_range(draw, x) for x in point):
                yield [int(x) if kind.annotation is int else mpf(x) for x, kind in zip(point, kinds, strict=True)]

    def points(self, draw: Draw) -> Iterator[tuple[list[float], Real]]:
        """Some arguments, each with the quantile or a start for its search."""
        for region in self.family.regions:
            found = 0
            for y, *parameters in self.outcomes(draw, region) if draw.dtype in region.dtypes else ():
                with mp.workprec(128 + max(abs(mp.frexp(x)[1]) for x in (y, *parameters))):
                    given = (self.between if self.family.discrete else self.near)(draw, y, *parameters)
                if given is not None:
                    yield [given, *map(float, parameters)], y
                    if (found := found + 1) == POINTS:
                        break

    def rounded(self, draw: Draw, ln: Real) -> float | None:
        given = float(draw.rounded(float(ln if self.is_log else mp.exp(ln))))
        return given if (in_range(draw, given) if self.is_log else draw.min <= given < 1) else None

    def near(self, draw: Draw, y: Real, *parameters: Real) -> float | None:
        """The tail at `y`, unless rounding it or a parameter moves the quantile by much of its way to an end."""
        logs, (low, high) = self.ln_tails(y, *parameters), self.family.support(*parameters)
        if (given := self.rounded(draw, logs[self.side])) is None:
            return None
        small = int(logs[1] < logs[0])
        hazard = mp.exp(self.family.log_density(y, *parameters) - logs[small])
        room = min(y - low, high - y)
        miss = abs(self.ln_targets(mpf(given))[small] - logs[small]) - draw.eps * logs[small]
        if 64 * miss > min(hazard * room, -logs[small]) or room < 64 * draw.eps * abs(y):
            return None
        self.family.solutions[given, *map(float, parameters)] = y
        return given

    def between(self, draw: Draw, y: int, *parameters: Real) -> float | None:
        """A level between the tails at the count `y` and at the one before, if no rounding moves it past either."""
        at = self.ln_tails(y, *parameters)
        before = self.ln_tails(y - 1, *parameters) if y else [2 * at[0] - 1, at[1] / 2]
        given = self.rounded(draw, (at[self.side] + before[self.side]) / 2)
        if given is None:
            return None
        ln, small = self.ln_targets(mpf(given))[self.side], min(at)
        slack = 256 * draw.eps * (y + 1 - small) * (abs(ln) if self.is_log else 1)
        return given if min(abs(ln - at[self.side]), abs(ln - before[self.side])) > slack else None

    def solve(self, given: Real, *parameters: Real) -> Real:
        """Newton's method on the log of the smaller tail, from the last solution at this point."""
        family, targets = self.family, self.ln_targets(given)
        key, (low, high) = (float(given), *map(float, parameters)), family.support(*parameters)
        small, y = int(targets[1] < targets[0]), family.solutions.get(key, family.last)
        for _ in range(100):
            ln = self.ln_tails(y, *parameters)[small]
            miss = targets[small] - ln
            step = (1 - 2 * small) * miss * mp.exp(ln - family.log_density(y, *parameters))
            y = min(max(y + step, y - 0.9 * (y - low)), y + 0.9 * (high - y))
            if max(abs(miss), abs(step) / min(y - low, high - y)) < mp.ldexp(1, -mp.prec // 2):
                family.solutions[key] = family.last = y
                return y
        return mp.nan

    def edges(self, draw: Draw) -> Sequence[Edge]:
        """The ends and bad levels. A count is exact and has no gradient, so its points are stated too."""
        family = self.family
        parameters = [float(x) for x in next(self.outcomes(draw, family.regions[0]))[1:]]
        ends = family.support(*parameters)
        empty, full, bad = (-inf, 0, [0.5, nan]) if self.is_log else (0, 1, [-0.5, 1.5, nan])
        edges = [Edge((empty, *parameters), ends[self.side]), Edge((full, *parameters), ends[1 - self.side])]
        edges += [Edge((given, *parameters), nan) for given in bad]
        if family.discrete:
            flat = {f"d_{kind.name.rstrip('_')}": 0 for kind in family.parameters if kind.annotation is not int}
            edges += [Edge(tuple(args), y, **flat) for _ in range(3) for args, y in self.points(draw)]
        return edges


def in_range(draw: Draw, x: float) -> bool:
    return draw.by_type(1e-100, 1e-12) <= abs(x) <= draw.by_type(1e100, 1e12)


def quantile_tables(family: "Distribution", suffixes: Sequence[str]) -> Iterator[Table]:
    return (Quantiles(family, *FORMS[suffix]).table(suffix) for suffix in suffixes)
