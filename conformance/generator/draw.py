"""Seeded samplers, scaled to the type under test."""

import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]


class Draw:
    """Gives `n` points at a time. Bounds may be numbers or arrays of points."""

    def __init__(self, dtype: str, n: int, seed: int, name: str) -> None:
        self.dtype, self.wide = dtype, dtype == "f64"
        self.type: Any = np.float64 if self.wide else np.float32
        self.n = n
        self.rng = np.random.default_rng([seed, zlib.crc32(f"{dtype} {name}".encode())])
        info = np.finfo(self.type)
        self.eps, self.min, self.max = float(info.eps), float(info.tiny), float(info.max)
        # Products of two of these stay in range.
        self.tiny, self.huge = self.by_type(1e-150, 1e-18), self.by_type(1e150, 1e18)
        # Large, but with a few bits left for a spread around it.
        self.big = self.by_type(1e12, 1e6)
        # exp(-ln_range) is still normal, as is a normal tail `depth` deviations out.
        self.ln_range, self.depth = self.by_type(700, 85), self.by_type(36, 12)
        # A forward difference is off by its relative step times the gradient's sensitivity, so this is small enough.
        self.step = self.by_type(2.0**-72, 2.0**-40)

    def by_type(self, for_f64: float, for_f32: float) -> float:
        return for_f64 if self.wide else for_f32

    def rounded(self, x: Any) -> Points:
        return np.asarray(x, np.float64).astype(self.type).astype(np.float64)

    def even(self, low: Any, high: Any) -> Points:
        """Uniform, with one point in each n-th of the range."""
        share = (self.rng.permutation(self.n) + self.rng.random(self.n)) / self.n
        return self.rounded(low + share * (high - low))

    def spread(self, low: Any, high: Any) -> Points:
        """Uniform in the logarithm."""
        share = (self.rng.permutation(self.n) + self.rng.random(self.n)) / self.n
        return self.rounded(np.exp(np.log(low) + share * (np.log(high) - np.log(low))))

    def whole(self, low: Any, high: Any) -> Points:
        """Whole numbers, both bounds included."""
        return np.minimum(np.floor(self.even(low, high + 1)), self.rounded(high))

    def choice(self, *values: float) -> Points:
        return self.rng.permutation(np.resize(np.array(values, np.float64), self.n))

    def signs(self) -> Points:
        return self.choice(-1, 1)

    def either(self, *samples: Any) -> Points:
        """Each point from one of the samples."""
        return np.asarray(np.choose(self.choice(*range(len(samples))).astype(int), samples), np.float64)

    def near(self, *centres: float) -> Points:
        """From a few roundings to a tenth away from the centres, on both sides."""
        return self.rounded(self.choice(*centres) + self.signs() * self.spread(16 * self.eps, 0.1))

    def around(self, *switches: float) -> Points:
        """Each switch between methods and its two neighbours: three points each, whatever `n` is."""
        at = np.array(switches, self.type)
        return np.concatenate([np.nextafter(at, -np.inf), at, np.nextafter(at, np.inf)]).astype(np.float64)

    def inside_unit(self, x: Any) -> Points:
        return self.rounded(np.clip(x, self.min, 1 - self.eps / 2))

    def beta_bulk(self, a: Any, b: Any, width: float) -> Points:
        """Within `width` deviations of a beta distribution's centre, on the logit scale."""
        logit = np.log(a) - np.log(b) + self.even(-width, width) * np.sqrt(1 / a + 1 / b)
        return self.inside_unit(np.exp(-np.logaddexp(0, -logit)))

    def counts(self, mean: Any, variance: Any, width: float = 3) -> Points:
        """Counts within `width` deviations of a mean."""
        return self.rounded(np.maximum(np.round(mean + self.even(-width, width) * np.sqrt(variance)), 0))
