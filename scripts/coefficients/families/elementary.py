"""ln and exp."""

from collections.abc import Iterator

import mpmath as mp
from fitting import Constant, fit, parts

TARGET = "core/src/real/coefficients.rs"


def constants() -> Iterator[Constant]:
    yield parts("LN_2_PARTS", "ln 2, with room in the first part for any exponent.", mp.ln2, (12, 9))
    reach = (3 - 2 * mp.sqrt(2)) ** 2 * 1.001
    yield fit(
        "LN_TAIL",
        "(2 atanh(s) / s - 2) / s^2, in s^2.",
        lambda z: (2 * mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 2) / z,
        (0, reach),
        ((6, 0), (2, 0)),
        # Relative to ln(1 + f) - f, the smaller of the two results that use it.
        scale=lambda z: 2 / mp.sqrt(z),
    )
    yield fit(
        "EXP_TAIL",
        "(e^r - 1 - r) / r^2, for |r| up to ln(2) / 2.",
        lambda r: (mp.expm1(r) - r) / r**2,
        (-0.347, 0.347),
        ((9, 0), (4, 0)),
        scale=lambda r: mp.expm1(r) / r**2,
    )
