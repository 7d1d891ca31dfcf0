"""Corners of the discrete families."""

from corner import Corner

CORNERS = [
    Corner("neg_binomial_2_log_lpmf", "f32", (1, -88.18379, 0.13809398)),
]
