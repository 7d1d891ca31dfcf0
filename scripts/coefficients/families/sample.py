"""The normal quantile that draws use."""

from collections.abc import Iterator

import mpmath as mp
from fitting import Constant, Number, fit

TARGET = "core/src/sample/coefficients.rs"
FAR_TAIL = mp.mpf(2) ** -11


def excess(y: Number) -> Number:
    q = mp.sqrt(mp.mpf(1) / 4 - y)
    return (mp.sqrt(2) * mp.erfinv(2 * q) / q - mp.sqrt(2 * mp.pi)) / q**2


def constants() -> Iterator[Constant]:
    with mp.workdps(120):
        yield fit(
            "NDTRI_BULK",
            "(ndtri(1/2 + q) / q - sqrt(2 pi)) / q^2, in 1/4 - q^2, for tails down to 2^-11.",
            excess,
            (mp.ln(FAR_TAIL * (1 - FAR_TAIL)), -mp.ln(4)),
            ((16, 16), (7, 7)),
            scale=lambda y: excess(y) + 10,
            warp=mp.exp,
        )
