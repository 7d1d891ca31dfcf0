"""Corners of the intervals, and the known misses."""

from corner import Corner

BOTH = "f32 f64"

# An interval near 0 keeps its width, though its distance from the location cannot show it.
FAR_FROM_THE_LOCATION = [
    Corner("normal_linterval", BOTH, (0, 1e-4, 1e4, 0.01)),
    Corner("normal_linterval", BOTH, (0, 1e-7, 1e10, 1)),
    Corner("normal_linterval", BOTH, (-0.01, 0.02, -30, 1)),
    Corner("normal_linterval", BOTH, (-1e-5, 1e-5, 1000, 1)),
    Corner("gumbel_linterval", BOTH, (-3.299e-5, 7.271e-5, 0.7752, 0.1203)),
    Corner("gumbel_linterval", BOTH, (0, 1e-9, 20, 1)),
    Corner("gumbel_linterval", BOTH, (0.01, 0.013, -6e5, 5e-3)),
    Corner("logistic_linterval", BOTH, (-0.005, 0.16, -1e10, 0.1)),
    Corner("double_exponential_linterval", BOTH, (-35, -2, 1.7e12, 8.5)),
    Corner("skew_double_exponential_linterval", BOTH, (-7e-12, 0.875, 2.4e10, 0.63, 0.25)),
    Corner("exp_mod_normal_linterval", BOTH, (-26, 1e-4, -5e9, 10, 0.34)),
    Corner("exp_mod_normal_linterval", BOTH, (0, 1e-4, 1e4, 1, 2)),
    Corner("student_t_linterval", BOTH, (0, 1.6e-6, 5e10, 584946.5, 2.15)),
    Corner("cauchy_linterval", BOTH, (0, 1e-4, 1e12, 0.01)),
    Corner("pareto_type_2_linterval", BOTH, (1.9, 6.2, -7e10, 5e-4, 2.5e10)),
]
DEEP_IN_A_TAIL = [
    Corner("lognormal_linterval", BOTH, (2e-12, 0.38, -1e5, 300)),
    Corner("lognormal_linterval", BOTH, (1.6167855e-11, 5.1371917e11, 6.6487443e8, 2.9324315e-7)),
    Corner("lognormal_linterval", BOTH, (5.268038e-4, 5.3636905e-2, -6.7616186, 2.9194164e-1)),
    Corner("lognormal_linterval", "f64", (6.331674295435991e-207, 6.600388036940431e-207, -482.8704859577, 0.548535)),
    Corner("chi_square_linterval", "f32", (6.312226e-05, 6.3122316e-05, 4.4e7)),
    Corner("pareto_linterval", "f32", (7.9623384, 7.962339, 1.3773099, 1.6816703e9)),
    Corner("poisson_log_linterval", BOTH, (24, 862, 28.898043)),
    Corner("poisson_log_linterval", BOTH, (24, 862, 50)),
    Corner("poisson_log_linterval", BOTH, (0, 9.999983e11, 84.832726)),
    Corner("pareto_linterval", "f64", (3.0000000015849935, 3.0000080555459157, 3, 9.329460352937428e-95)),
    Corner(
        "skew_double_exponential_linterval", BOTH, (4.728148e-10, 0.9957644, 7.104122e-05, 5.8889227, 2.0173193e-08)
    ),
    Corner("zero_inflated_neg_binomial_2_log_linterval", BOTH, (2, 3, 0.5, 0.5, 5e4)),
    Corner("zero_inflated_neg_binomial_2_log_linterval", BOTH, (0, 8, 0.18, 0.5, 7e10)),
]
# The share of the tail, the ratio of the tails or the density is tiny.
UNDERFLOWS = [
    Corner("normal_linterval", BOTH, (0, 1e-32, 0, 1e8)),
    Corner("normal_linterval", "f64", (0, 1e-300, 0, 1e30)),
    Corner("logistic_linterval", "f64", (0, 2.9171757331887177e-2, -3, 7.988195635587461e98)),
    Corner("frechet_linterval", BOTH, (2.8415006e-9, 8.876177e5, 3.9084685e-10, 1.6955613e11)),
    Corner("logistic_linterval", BOTH, (-1e-30, 1e-30, 1e15, 1e15)),
    Corner("gamma_linterval", BOTH, (1.122591e-05, 2.9392653, 7.611697, 0.0010058162)),
]
# The type does not hold each count of the interval, or the count after an end.
LARGE_COUNTS = [
    Corner("poisson_linterval", BOTH, (20000002, 20000004, 2e7)),
    Corner("poisson_linterval", "f64", (1e16, 1e16 + 2, 1e16)),
    Corner("neg_binomial_2_linterval", "f64", (6.292744285489586e78, 3.80600751657123e82, 5.8449576695e82, 0.1)),
    Corner("poisson_linterval", BOTH, (1e9, 1e9 + 192, 1e9)),
    Corner("poisson_log_linterval", BOTH, (27185500, 27185502, 17.118008)),
    Corner("binomial_linterval", BOTH, (3002369, 3002439, 26274666, 0.114231944)),
    Corner("binomial_logit_linterval", BOTH, (16189459, 16189461, 33463808, -0.069590636)),
]
# The density has a pole at each end of the support.
BETWEEN_POLES = [
    Corner("beta_linterval", BOTH, (0.25, 0.75, 1e-9, 1e-3)),
    Corner("beta_linterval", BOTH, (1e-30, 0.99999, 1e-3, 2e-3)),
    Corner("beta_proportion_linterval", BOTH, (0.094392166, 0.8782156, 0.20956197, 0.0018118528)),
    Corner("beta_proportion_linterval", BOTH, (0.007967441, 0.9710987, 0.99994445, 0.00042221235)),
]
# The distribution, or a part of it, is narrow beside the interval or the spacing of numbers.
SHARP = [
    Corner("gamma_linterval", BOTH, (1.2580912e14, 1.2580913e14, 4.001276e16, 318.0434)),
    Corner("inv_gamma_linterval", "f32", (2.9999998, 3, 4.001276e16, 1.2003828e17)),
    Corner("student_t_linterval", BOTH, (-0.8172105, 1.3983748e06, 3.0709078e-05, 4.9447813, 6.022852e-08)),
    Corner("student_t_linterval", BOTH, (0.12452991, 1.5587981e07, 7.357707e-05, 7722.1304, 0.00028751415)),
    Corner("student_t_linterval", BOTH, (0, 0.17278527, 0.012298464, 0, 2.3646455)),
    Corner("pareto_linterval", BOTH, (1.0147754e-14, 2.7e18, 1.0115775e-14, 5e-5)),
    Corner("pareto_linterval", BOTH, (475.9981, 475.99823, 475.9979, 0.15270862)),
    Corner("uniform_linterval", BOTH, (0, 3e-10, -1e-20, 1.1388335)),
    Corner("gamma_linterval", "f64", (1.2224193e-82, 1.3275036e68, 6.4437637e-55, 1.9684404e-95)),
    Corner("exp_mod_normal_linterval", BOTH, (14.82729, 23.991484, 13.450234, 0.20929345, 1.5911127e-10)),
    Corner("exp_mod_normal_linterval", BOTH, (5, 300, 0, 1, 1e-3)),
    Corner("exp_mod_normal_linterval", BOTH, (7, 1e4, 0, 1, 1e-10)),
    Corner("lognormal_linterval", "f64", (1e250, 1.2e250, 575.5, 0.4)),
    Corner("lognormal_linterval", "f64", (1e-250, 1.01e-250, -577, 0.4)),
]
# Each feels the rounding of a large log density or log tail. `docs/densities.md` lists them.
KNOWN_MISSES = [
    Corner(
        "neg_binomial_2_linterval",
        "f64",
        (2.055074792619724e60, 2.984299932535547e60, 5.3702099406136844e60, 0.41955122249860355),
        ceilings={"value": 24},
    ),
    Corner(
        "lognormal_linterval",
        "f64",
        (9.407959308599472e-57, 3.735261889749042e99, -0.23067191072539794, 3.735261897201477e99),
        ceilings={"d_lower": 100, "d_upper": 100, "d_mu": 100},
    ),
    Corner(
        "neg_binomial_linterval",
        "f64",
        (0, 1.8384803030761587e57, 3.575142524818936e-95, 4.383299029682966e-74),
        ceilings={"d_beta": 100},
    ),
    Corner(
        "weibull_linterval",
        "f64",
        (2.6495290151738613e-84, 9.402106095189907e78, 2.6495296835400785e-84, 4.961793958994445e-3),
        ceilings={"d_lower": 64, "d_upper": 64, "d_sigma": 3000},
    ),
    Corner(
        "lognormal_linterval", "f32", (9.518655e-12, 4.2698965e10, -0.16712852, 4.2698957e10), ceilings={"d_mu": 120}
    ),
    Corner(
        "rayleigh_linterval",
        "f64",
        (6.638596594076563e-69, 1.1235489408450338e-15, 7.342769473090553e85),
        ceilings={"d_lower": 240},
    ),
]

CORNERS = [*KNOWN_MISSES, *SHARP, *FAR_FROM_THE_LOCATION, *DEEP_IN_A_TAIL, *UNDERFLOWS, *LARGE_COUNTS, *BETWEEN_POLES]
