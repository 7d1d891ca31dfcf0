"""What a fit's tests and predictions return. With a matrix `y`, each field has a last axis of responses."""

from dataclasses import dataclass

from .. import _native
from .._arrays import Array


@dataclass(frozen=True, eq=False)
class Estimate:
    """A parameter or a contrast, with its two-sided Wald test against 0."""

    value: Array
    standard_error: Array
    statistic: Array
    p_value: Array
    degrees_of_freedom: Array
    """Those of the t test in the normal model with its `sigma` fitted, and otherwise infinity, for a z test."""

    def interval(self, level: float = 0.95) -> tuple[Array, Array]:
        """The lower and the upper end of the Wald interval with this coverage."""
        if not 0 < level < 1:
            raise ValueError(f"the level is {level}, but must be between 0 and 1")
        low, high = _native.wald_interval((self.value, self.standard_error, self.degrees_of_freedom), level)
        return low, high


@dataclass(frozen=True, eq=False)
class Test:
    """A chi-square test, or an F test, of several restrictions at once."""

    statistic: Array
    p_value: Array
    degrees_of_freedom: Array
    """The number of restrictions."""
    residual_degrees_of_freedom: Array
    """Those of an F test's denominator, and infinity for a chi-square test."""


@dataclass(frozen=True, eq=False)
class Prediction:
    """A fitted model at N rows. What the family lacks is None."""

    predictor: Array
    """`alpha + x @ beta + offset`: `(N,)`, or `(N, C)` for C categories."""
    mean: Array
    variance: Array
    probabilities: Array
    """For an ordered or a categorical outcome, that of each class: `(N, C)`."""
