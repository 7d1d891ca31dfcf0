"""Corners of the special functions and the continuous families."""

import math
from collections.abc import Iterator

from corner import Corner
from table import Edge, inf

# Products and ratios that leave the range of the type, and differences that cancel.
OUT_OF_RANGE = [
    Corner("beta_lpdf", "f32 f64", (1e-14, 1e-14, 1.5)),
    Corner("beta_lpdf", "f32 f64", (2.0389429e-5, 2.0121868e-5, 0.7664005)),
    Corner("beta_lpdf", "f32 f64", (0.9999, 3, 1e-4)),
    Corner("beta_proportion_lpdf", "f64", (0.5, 1e-200, 1e-200)),
    Corner("beta_proportion_lpdf", "f32", (0.5, 1e-25, 1e-25)),
    Corner("beta_lpdf", "f64", (3.151975182419993e-69, 3.1519751900157886e-69, 8.702173559378126e-61)),
    Corner("beta_lpdf", "f32", (3.019016e-36, 2.9138002e-36, 2)),
    *(Corner(f"beta_proportion_{tail}", "f32", (0.3, 1e-25, 1e-25)) for tail in ("cdf", "lcdf", "lccdf")),
    *(Corner(f"beta_proportion_{tail}", "f32", (0.3, 1e-30, 1e-15)) for tail in ("cdf", "lcdf", "lccdf")),
    Corner("beta_proportion_lccdf", "f64", Edge((0.3, 1e-200, 1e-200), math.log(1e-200), d_mu=1e200)),
    Corner("scaled_inv_chi_square_lpdf", "f32", (1.4677152e-2, 4.5779597e-8, 7.944802e18)),
    Corner("scaled_inv_chi_square_icdf", "f32", (6.787088e-2, 0.5, 3.3773218e-25)),
    Corner("double_exponential_lpdf", "f32", (3.9386007e-37, 0, 7.0365438e28)),
    Corner("exp_mod_normal_lccdf", "f32", (4.8389576e13, 0, 7.1858e-26, 1.1232232e-13)),
    Corner("pareto_type_2_lcdf", "f32", (3.4971922e-3, 0, 1.9275324e24, 6.790476e25)),
    Corner("pareto_type_2_cdf", "f32", (2.7994008e-34, 0, 2.402967e16, 9.958055e31)),
    Corner("pareto_type_2_icdf", "f32", (8.395915e-31, 0, 9.609226e34, 4.8395992e22)),
    Corner("student_t_lccdf", "f32", (0.5, 7e-38, 0, 3e20)),
    Corner("gamma_lpdf", "f32", Edge((1e37, 1e37, 1e34), -inf)),
    Corner("student_t_icdf", "f32", Edge((0.6, 1e-36, 0, 1e-31), inf)),
    Corner("weibull_icdf", "f32", Edge((0.1, 1e-28, 1), 0, d_p=0, d_alpha=0)),
    Corner("weibull_lpdf", "f32", (83.529, 19.5675, 0.990444)),
    Corner("gumbel_lpdf", "f32", (2.568199e4, 2.2564328e6, 2.5609393e4)),
    Corner("gumbel_lpdf", "f64", (-7.05e6, 0, 1e4)),
    Corner("frechet_lpdf", "f32", (0.990444e2, 19.5675, 83.529e2)),
    Corner("student_t_cdf", "f32", (1e-25, 6, 0, 1)),
    Corner("student_t_cdf", "f64", (1e-200, 6, 0, 1)),
    Corner("student_t_lccdf", "f32", (0, 1.9440458e-9, 2.2839937e-11, 9.7190085e10)),
    Corner("skew_double_exponential_lccdf", "f32", (1e12, 0, 1e-14, 1e-10)),
    Corner("exp_mod_normal_cdf", "f32", (1.2943504e11, 7.860393e7, 1.630724e11, 3.811309e11)),
    Corner("exp_mod_normal_lcdf", "f32", (-1.1924247e5, 6.9163494e-2, 2.5735531e-8, 2.22711e-8)),
    Corner("exp_mod_normal_lccdf", "f32 f64", (140.71425, 0, 2.472711e6, 2.9400883e8)),
]

# Normal results with a subnormal factor, which most GPUs flush to zero.
UNDERFLOWING = [
    Corner("log_betainc", "f32", (2.7990491, 0.058285072, 2.2697121e-38)),
    Corner("zeta", "f32", (26119.203, 1.0033823)),
    Corner("betaincinv", "f32", (0.24136466, 17.924532, 6.908322e-10)),
    Corner("betaincinv", "f32", (6.831386e9, 3.6459495e-3, 0.21786967)),
    Corner("gammaincinv", "f32", (0.24917494, 8.262133e-12)),
    Corner("gammaincinv", "f32", (4.4300632e-5, 0.9959489)),
    Corner("beta_proportion_icdf", "f32", (4.199537e-8, 0.18124427, 1.0007025)),
    Corner("beta_proportion_lccdf", "f32", (2.3975788e-2, 0.5, 65.27328)),
    Corner("normal_lcdf", "f32", (2.8370628e-9, -3.697729e-8, 2.8370608e-9)),
    Corner("normal_cdf", "f64", (-3.9e-99, 0, 1e-100)),
    Corner("lognormal_icdf", "f32", (3.489988e-3, 0, 33.20988)),
    Corner("exp_mod_normal_cdf", "f32", (-12.111541, 0, 1.10531, 4.5794515e11)),
    Corner("exp_mod_normal_lpdf", "f32", (6.155415e-11, 4.034104e-11, 1.4730432e-12, 4.189162e-11)),
    Corner("logistic_cdf", "f32", (-9.129183e-7, 0, 9.404536e-9)),
    Corner("skew_double_exponential_lcdf", "f32", (0, -4.424777e-6, 8.836327e11, 3.805873e-12)),
    Corner("gumbel_lcdf", "f32", (0, -1.1829719e-7, 1.3515099e-9)),
    Corner("exponential_cdf", "f32", (1.6842214e7, 5.241484e-6)),
    Corner("gamma_lcdf", "f32", (5.076071e-9, 79.04995, 5.1208053e10)),
    Corner("inv_gamma_cdf", "f32", (3.0392622e-11, 1.0009866, 3.3045249e-9)),
    Corner("weibull_lcdf", "f32", (0.42878732, 0.20723368, 6.9809866e-11)),
    Corner("pareto_cdf", "f32", (0.23075436, 1.3594184e-10, 4.818803)),
    Corner("pareto_type_2_lcdf", "f32", (1.1420919e-9, 0, 2, 1.8268237e11)),
]

# Near the median, the slopes through the shape and through the scale cancel.
KNOWN_MISSES = [Corner("scaled_inv_chi_square_icdf", "f32", (0.4164939, 63.551834, 105.55953), ceilings={"d_nu": 256})]


def normal_limit() -> Iterator[Corner]:
    """Student's t with an infinite `nu`, at `z = 1.5` with `mu = 1` and `sigma = 2`."""
    z, parameters = 1.5, (inf, 1, 2)
    density = math.exp(-z * z / 2) / math.sqrt(2 * math.pi)
    upper = math.erfc(z / math.sqrt(2)) / 2

    def edge(op: str, args: tuple[float, ...], value: float, **gradients: float) -> Corner:
        return Corner(f"student_t_{op}", "f32 f64", Edge((*args, *parameters), value, d_nu=0, **gradients))

    def through_z(slope: float, outcome: str = "d_y") -> dict[str, float]:
        return {outcome: slope / 2, "d_mu": -slope / 2, "d_sigma": -slope * z / 2}

    yield edge("lpdf", (4,), math.log(density / 2), **through_z(-z) | {"d_sigma": (z * z - 1) / 2})
    yield edge("lpdf", (inf,), -inf)
    yield edge("cdf", (4,), 1 - upper, **through_z(density))
    yield edge("lcdf", (4,), math.log1p(-upper), **through_z(density / (1 - upper)))
    yield edge("lccdf", (4,), math.log(upper), **through_z(-density / upper))
    yield edge("linterval", (4, inf), math.log(upper), **through_z(-density / upper, "d_lower"))
    yield edge("linterval", (1, 4), math.log(0.5 - upper), d_upper=density / (1 - 2 * upper))
    yield edge("icdf", (0.5,), 1, d_p=2 * math.sqrt(2 * math.pi), d_mu=1, d_sigma=0)
    yield edge("icdf", (upper,), -2, d_mu=1, d_sigma=-z)


CORNERS = [*OUT_OF_RANGE, *UNDERFLOWING, *KNOWN_MISSES, *normal_limit()]
