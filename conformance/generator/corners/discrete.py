"""Corners of the discrete families."""

from collections.abc import Iterator
from math import exp, factorial, log, log1p

from corner import Corner
from table import Edge, inf, nan

INFLATED = "zero_inflated_neg_binomial_2_log"


def limits(op: str, *edges: Edge) -> Iterator[Corner]:
    return (Corner(op, "f32 f64", edge) for edge in edges)


def always_zero(family: str, parameters: tuple[float, ...], **flat: float) -> Iterator[Corner]:
    """A point mass at 0. `flat` are the gradients that vanish wherever the probability is 1."""
    yield from limits(f"{family}_lpmf", Edge((0, *parameters), 0, **flat), Edge((1, *parameters), -inf))
    yield from limits(f"{family}_cdf", *(Edge((y, *parameters), 1, **flat) for y in (0, 2)), Edge((-1, *parameters), 0))
    yield from limits(f"{family}_lcdf", *(Edge((y, *parameters), 0, **flat) for y in (0, 2)))
    yield from limits(f"{family}_lccdf", *(Edge((y, *parameters), -inf) for y in (0, 2)))
    yield from limits(f"{family}_linterval", Edge((-1, 2, *parameters), 0, **flat), Edge((0, 2, *parameters), -inf))


def poisson(family: str, mean: float, parameters: tuple[float, ...], slope: str, stretch: float) -> Iterator[Corner]:
    """The Poisson distribution. The mean has the derivative `stretch` in the parameter whose gradient is `slope`."""

    def mass(y: int) -> float:
        return exp(-mean) * mean**y / factorial(y) if y >= 0 else 0

    def ln_between(lower: int, upper: int, *points: int) -> Edge:
        total = sum(map(mass, range(lower + 1, upper + 1)))
        gradient = {slope: stretch * (mass(lower) - mass(upper)) / total}
        return Edge((*points, *parameters), log(total), d_phi=0, **gradient)

    yield from limits(f"{family}_lpmf", *(ln_between(y - 1, y, y) for y in (0, 1, 5)))
    yield from limits(f"{family}_cdf", Edge((0, *parameters), mass(0), d_phi=0, **{slope: -stretch * mass(0)}))
    yield from limits(f"{family}_lcdf", ln_between(-1, 1, 1))
    yield from limits(f"{family}_lccdf", ln_between(4, 60, 4))
    yield from limits(f"{family}_linterval", ln_between(3, 6, 3, 6))


def masked(y: int, alpha: list[float], value: float, d_alpha: list[float] | float) -> Edge:
    return Edge((y, [[1.0]], alpha, [[0.0] * len(alpha)]), value, d_alpha=d_alpha, d_beta=d_alpha)


CORNERS = [
    # Intermediate results that leave the normal range.
    Corner("neg_binomial_2_log_lpmf", "f32", (1, -88.18379, 0.13809398)),
    Corner("neg_binomial_2_log_lpmf", "f32", (1e6, -80, 1e6)),
    Corner("neg_binomial_2_log_lpmf", "f32", (1, -120.9283, 6.180856e-12)),
    Corner("neg_binomial_2_log_lccdf", "f32", (0, -125.89243, 1.7164525e-11)),
    Corner("binomial_logit_lpmf", "f32", (0, 3.361813e11, -102.28481)),
    Corner("binomial_logit_lpmf", "f64", (8e91, 8e91, 799.6)),
    Corner("poisson_log_lccdf", "f32 f64", (1e13, -800)),
    Corner("poisson_log_lccdf", "f32", (1e13, -59.5)),
    Corner("poisson_log_lccdf", "f64", (1e60, -599)),
    Corner("neg_binomial_cdf", "f32", (8, 4.646738, 6.596741e-11)),
    Corner(f"{INFLATED}_cdf", "f32", (26, 3, 2.4161764e-3, 90)),
    # The slope in a large shape, near the median.
    Corner("neg_binomial_2_lcdf", "f32 f64", (1.6829115e10, 1.6826183e10, 2.3255186e7)),
    Corner("neg_binomial_2_lccdf", "f32 f64", (4398597, 4402990, 887061.6)),
    *(Corner("neg_binomial_2_lcdf", "f32 f64", (y, 1e4, phi)) for y in (5500, 9900, 14500) for phi in (16, 40)),
    # A mean of 0.
    *always_zero("neg_binomial", (2, inf), d_alpha=0, d_beta=0),
    *(corner for phi in (0.5, inf) for corner in always_zero("neg_binomial_2", (0, phi), d_phi=0)),
    *(corner for phi in (0.5, inf) for corner in always_zero("neg_binomial_2_log", (-inf, phi), d_eta=0, d_phi=0)),
    *always_zero(INFLATED, (-inf, 2, 0.5), d_eta=0, d_phi=0, d_zi=0),
    *always_zero(INFLATED, (1, 2, inf), d_eta=0, d_phi=0, d_zi=0),
    *always_zero("binomial_logit", (5, -inf), d_eta=0),
    *limits("binomial_logit_lpmf", Edge((3, 3, inf), 0, d_eta=0), Edge((1, 3, inf), -inf, d_eta=-2)),
    *limits("binomial_logit_lcdf", Edge((1, 3, inf), -inf, d_eta=-2)),
    *limits("binomial_logit_lccdf", Edge((1, 3, inf), 0, d_eta=0)),
    *limits("neg_binomial_lpmf", Edge((2, 1, inf), -inf, d_alpha=1.5, d_beta=0), Edge((1, 0, 1), nan)),
    *limits("neg_binomial_2_lpmf", *(Edge((0, zero, phi), 0, d_mu=-1) for zero in (0.0, -0.0) for phi in (2, inf))),
    *limits("neg_binomial_2_lpmf", *(Edge((2, zero, 1), -inf, d_mu=inf, d_phi=-0.5) for zero in (0.0, -0.0))),
    *limits("neg_binomial_2_cdf", Edge((0, 0, 2), 1, d_mu=-1), Edge((1, 0, 2), 1, d_mu=0)),
    *limits("neg_binomial_2_lcdf", Edge((0, 0, inf), 0, d_mu=-1), Edge((1, 0, inf), 0, d_mu=0)),
    *limits("neg_binomial_2_lccdf", *(Edge((1, zero, 1), -inf, d_mu=inf, d_phi=-0.5) for zero in (0.0, -0.0))),
    *limits("neg_binomial_2_linterval", Edge((-1, 0, 0, 2), 0, d_mu=-1), Edge((-1, 3, 0, 2), 0, d_mu=0)),
    *limits("neg_binomial_2_log_lpmf", Edge((2, -inf, 1), -inf, d_eta=2, d_phi=-0.5)),
    *limits("neg_binomial_2_log_lccdf", Edge((1, -inf, 1), -inf, d_eta=2, d_phi=-0.5)),
    # No overdispersion, and no extra zeros.
    *poisson("neg_binomial_2", 2.5, (2.5, inf), "d_mu", 1),
    *poisson("neg_binomial_2_log", exp(1), (1, inf), "d_eta", exp(1)),
    *poisson(INFLATED, exp(1), (1, inf, -inf), "d_eta", exp(1)),
    *limits(f"{INFLATED}_lpmf", Edge((0, 0, inf, 0), log1p(exp(-1)) - log(2)), Edge((0, 1e4, inf, -inf), -inf)),
    *limits("neg_binomial_2_log_lcdf", Edge((3, 1e4, inf), -inf, d_phi=0)),
    *limits("neg_binomial_2_log_lccdf", Edge((3, 1e4, inf), 0, d_eta=0, d_phi=0)),
    Corner("neg_binomial_2_lcdf", "f32", Edge((3, 2.0**120, inf), -(2.0**120), d_mu=-1, d_phi=0)),
    Corner("neg_binomial_2_lcdf", "f64", Edge((3, 1e300, inf), -1e300, d_mu=-1, d_phi=0)),
    # Masked classes, in a row that is unrolled and in one that is not.
    *(
        corner
        for rest in ([], [-inf] * 30)
        for zeros in [[0.0] * len(rest)]
        for corner in limits(
            "categorical_logit_glm_lpmf",
            masked(1, [-inf, 0, 0, *rest], -log(2), [0, 0.5, -0.5, *zeros]),
            masked(0, [-inf, 0, 0, *rest], -inf, [1, -0.5, -0.5, *zeros]),
            masked(1, [-inf, 7, -inf, *rest], 0, 0),
            masked(1, [-inf, -inf, -inf, *rest], nan, nan),
            masked(1, [inf, 0, 0, *rest], nan, nan),
        )
    ),
]
